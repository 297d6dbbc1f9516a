"""Wrong data and wrong calls."""

import pickle
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import plonge
import polars as pl
import pyarrow as pa
import pytest


def with_cell(table: pd.DataFrame, value: object, dtype: Any = object) -> pd.DataFrame:  # noqa: ANN401
    """Row 7 of `tail` holds `value`. The index says nothing of where rows are."""
    tails = list(range(len(table)))
    tails[7] = value  # type: ignore[call-overload]
    return table.assign(tail=pd.Series(tails, dtype=dtype)).set_axis(table.index[::-1])


FAULTS: dict[str, tuple[Callable[[pd.DataFrame], Any], str]] = {
    "None": (lambda table: with_cell(table, None), "the tail is missing"),
    "NA": (lambda table: with_cell(table, pd.NA), "the tail is missing"),
    "NaN": (lambda table: with_cell(table, np.nan, float), "the tail is missing"),
    "spaces": (lambda table: with_cell(table, " "), "the tail is missing"),
    "null in Polars": (lambda table: pl.from_pandas(with_cell(table, None, "Int64")), "the tail is missing"),
    "fraction": (lambda table: with_cell(table, 0.25, "float32"), "floating-point number 0.25"),
    "lost digits": (lambda table: with_cell(table, 2.0**60, float), "floating-point number"),
    "list": (lambda table: with_cell(table, ["a"]), "the type list"),
    "bytes": (lambda table: with_cell(table, b"a"), "the type bytes"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_wrong_cell_is_named_by_its_column_and_its_row(facts: pd.DataFrame, fault: str) -> None:
    make, problem = FAULTS[fault]
    with pytest.raises(plonge.DataError, match=rf'the facts, row 7 \(from 0\), column "tail": .*{problem}') as raised:
        plonge.train("complex", make(facts))
    assert (raised.value.row, raised.value.column) == (7, "tail")


def test_each_kind_of_data_names_the_row(edges: pd.DataFrame, graph: plonge.Model) -> None:
    lost = pd.concat([edges, pd.DataFrame({"child": ["lost"], "parent": [None]})])
    lists = pa.table({"x": ["a", "b"], "tags": [None, ["c"]]})
    weighted = pd.DataFrame({"head": "a", "relation": "r", "tail": ["b", "c"], "w": [1.0, None]})
    calls: list[tuple[Callable[[], object], int, str | None]] = [
        (lambda: plonge.check("poincare", lost), len(edges), "parent"),
        (lambda: plonge.check("relbert-a", {"t": lists}), 1, "tags"),
        (lambda: plonge.check("skipgram", pd.Series(["a b", None], name="text")), 1, "text"),
        (lambda: plonge.check("skipgram", ["a b", ["c"], None]), 2, None),
        (lambda: plonge.check("skipgram", [["a"], ["b", 3]]), 1, None),
        (lambda: plonge.check("complex", [("a", "r", "b"), ("a", "r", None)]), 1, "3"),
        (lambda: plonge.check("complex", [("a", "r", "b"), ("a", "r")]), 1, None),
        (lambda: plonge.check("complex", weighted, settings={"data.extra_column": "weight"}), 1, "w"),
        (lambda: graph.classify({"city1": "a", "city2": None}), 1, "label"),
        (lambda: graph.predict(pd.DataFrame({"head": ["city1", None], "relation": "speaks"})), 1, None),
    ]
    for call, row, column in calls:
        with pytest.raises(plonge.DataError) as raised:
            call()
        assert (raised.value.row, raised.value.column) == (row, column), raised.value


def test_a_wrong_column_is_named_and_the_advice_works(facts: pd.DataFrame) -> None:
    with pytest.raises(plonge.DataError, match=r'has no column "object".*"head", "relation", "tail"'):
        plonge.check("complex", facts, columns=["head", "relation", "object"])
    with pytest.raises(plonge.DataError, match=r'\["head", "tail"\], but needs one for each of head, relation, tail'):
        plonge.check("complex", facts[["head", "tail"]])
    wide = facts.assign(year=2020, source="x")[["year", "tail", "source", "head", "relation"]]
    with pytest.raises(plonge.DataError) as raised:
        plonge.check("complex", wide)
    advised = eval(raised.value.__notes__[0].split("settings=")[1].rstrip("."))
    assert 'head "city0", relation "speaks", tail "language0"' in repr(plonge.check("complex", wide, settings=advised))


def test_exceptions_have_a_kind_and_the_message_of_the_command(graph: plonge.Model) -> None:
    graph.save("run")
    Path("short.tsv").write_text("a\tr\tb\nb\tr\tc\nc\tr\n")
    train = "train --model complex --data"
    cases: list[tuple[type[Exception], Callable[[], object], str]] = [
        (KeyError, lambda: graph.similar("citty1"), "similar run citty1"),
        (plonge.DataError, lambda: plonge.train("complex", "short.tsv"), f"{train} short.tsv"),
        (plonge.SettingError, lambda: plonge.train("complex", "short.tsv", dim=0), f"{train} short.tsv --dim 0"),
        (plonge.UnsupportedError, graph.draw, "draw run --out a.svg"),
        (OSError, lambda: graph.export("gone/a.tsv"), "export run --out gone/a.tsv"),
    ]
    for kind, call, arguments in cases:
        with pytest.raises(kind) as raised:
            call()
        printed = subprocess.run([sys.executable, "-m", "plonge", *arguments.split()], capture_output=True, text=True)
        assert printed.stderr == f"error: {raised.value}\n"
        copy = pickle.loads(pickle.dumps(raised.value))
        assert isinstance(copy, plonge.Error) and vars(copy) == vars(raised.value)


def test_wrong_calls_say_what_would_work(graph: plonge.Model, facts: pd.DataFrame) -> None:
    with pytest.raises(plonge.UsageError, match="give two of head, relation and tail"):
        graph.predict(head="city1")
    with pytest.raises(plonge.UnsupportedError, match="give two of head, relation and tail"):
        graph.predict(child="city1")
    with pytest.raises(plonge.SettingError, match="the nearest is sampling.negatives"):
        plonge.train("complex", facts, settings={"negatives": 3})
    with pytest.raises(plonge.UsageError, match="the first argument names the model"):
        plonge.train(facts)  # type: ignore[arg-type]
    with pytest.raises(plonge.DivergedError):
        plonge.train("complex", facts, settings={"training.learning_rate": 1e30, "training.optimiser": "sgd"})


def test_no_file_is_lost(graph: plonge.Model, tree: plonge.Model, facts: pd.DataFrame) -> None:
    facts.to_csv("facts.tsv", sep="\t", index=False)
    model = plonge.train("complex", "facts.tsv", epochs=1, out="run")
    before = {path: path.read_bytes() for path in Path().rglob("*.*")}
    for call in (lambda: graph.save("run"), lambda: model.export("facts.tsv"), lambda: tree.draw("run/config.toml")):
        with pytest.raises(plonge.RefusedError):
            call()
    model.save("run", overwrite=True)
    plonge.open("run").save("run", overwrite=True)
    assert {path: path.read_bytes() for path in Path().rglob("*.*")} == before

    # The first model still answers, and never passes the second one's files off as its own.
    graph.save("run", overwrite=True)
    assert len(model.similar("city1")) == 10 and model.settings["training.epochs"] == 1
    with pytest.raises(plonge.DataError):
        model.save("copy")
    with pytest.raises(plonge.DataError):
        model.report()
