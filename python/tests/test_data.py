"""Each way of giving data, against the command line on a file of the same data."""

import collections
from collections.abc import Callable
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
import plonge
import polars as pl
import pyarrow as pa
import pytest
from conftest import command, weights

Fact = collections.namedtuple("Fact", ["object", "subject", "predicate"])

FORMS: dict[str, Callable[[pd.DataFrame], Any]] = {
    "pandas": lambda table: table,
    "objects": lambda table: table.astype(object),
    "categories": lambda table: table.astype("category"),
    "shuffled": lambda table: table.sample(frac=1, random_state=0)[["tail", "head", "relation"]],
    "indexed": lambda table: table.set_index("head"),
    "with an index of its own": lambda table: table.set_axis(["a", "b", "c"], axis=1).rename_axis("id"),
    "one known heading": lambda table: table[["head", "tail", "relation"]].set_axis(["a", "b", "relation"], axis=1),
    "dict of dicts": lambda table: table.to_dict(),
    "polars": lambda table: pl.DataFrame(table.to_dict("list")).cast({"relation": pl.Categorical}),
    "arrow": lambda table: pa.concat_tables([pa.table(table[:100]), pa.table(table[100:].reset_index(drop=True))]),
    "numpy": lambda table: table.to_numpy(str),
    "tuples": lambda table: list(table.itertuples(index=False, name=None)),
    "named tuples": lambda table: (Fact(tail, head, relation) for head, relation, tail in table.to_numpy()),
    "records": lambda table: table.to_dict("records"),
    "columns": lambda table: table.to_dict("list"),
    "networkx": lambda table: nx.from_pandas_edgelist(table, "head", "tail", "relation", nx.MultiDiGraph),
}


def of_command(model: str, data: object, *settings: str) -> bytes:
    flags = [flag for setting in settings for flag in ("--set", setting)]
    command("train", "--model", model, "--data", data, "--dim", 8, "--seed", 3, "--out", "cli", "--overwrite", *flags)
    return Path("cli/weights.safetensors").read_bytes()


def of_python(model: str, data: object, **options: Any) -> bytes:  # noqa: ANN401
    return weights(plonge.train(model, data, dim=8, seed=3, **options), Path("python"))


def test_every_form_of_a_table_gives_the_weights_of_its_file(facts: pd.DataFrame) -> None:
    facts.to_csv("facts.csv", index=False)
    expected = of_command("complex", "facts.csv", "training.epochs=2")
    assert of_python("complex", Path("facts.csv"), epochs=2) == expected
    assert [form for form, make in FORMS.items() if of_python("complex", make(facts), epochs=2) != expected] == []
    assert of_python("complex", facts[1:], epochs=2) != expected


def test_a_dict_of_splits_is_a_folder_of_splits(facts: pd.DataFrame) -> None:
    splits = {"train": facts[40:], "valid": facts[:20], "test": facts[20:40]}
    Path("splits").mkdir()
    for name, split in splits.items():
        split.to_csv(f"splits/{name}.csv", index=False)
    assert of_python("transe", splits, epochs=2) == of_command("transe", "splits", "training.epochs=2")
    assert plonge.open("python").metrics["test"]["count"] == 2 * 20


def test_named_columns_and_weights_count_as_in_a_file(facts: pd.DataFrame) -> None:
    wide = facts.set_axis(["a", "b", "c"], axis=1).assign(
        note=pd.Series([[1]] * len(facts)), w=np.arange(len(facts)) % 3 + 0.5
    )
    wide.to_csv("wide.csv", index=False)
    expected = of_command("distmult", "wide.csv", 'data.columns=["a","b","c","w"]', "data.extra_column=weight")
    settings = {"data.extra_column": "weight"}
    assert of_python("distmult", wide, columns=["a", "b", "c", "w"], settings=settings) == expected


def test_a_root_makes_floats_of_the_parents_and_no_second_node() -> None:
    Path("staff.csv").write_text("id,manager\n0,\n" + "".join(f"{node},{(node - 1) // 3}\n" for node in range(1, 40)))
    staff = pd.read_csv("staff.csv")
    assert staff["manager"].dtype == float
    assert of_python("poincare", staff, epochs=3) == of_command("poincare", "staff.csv", "training.epochs=3")
    assert sorted(map(int, plonge.open("python").names())) == list(range(40))


def test_an_undirected_graph_is_a_network_and_any_node_is_a_name() -> None:
    model = plonge.train("poincare", nx.grid_2d_graph(4, 4), epochs=2)
    assert model.settings["data.undirected"] is True
    known = model.predict(child="(0, 0)", top=16).query("known")
    assert sorted(known["name"]) == ["(0, 1)", "(1, 0)"]
    assert plonge.train("transe", nx.karate_club_graph(), epochs=1).names("relations") == ["edge"]


def test_every_form_of_a_text_gives_the_weights_of_its_file(sentences: list[str]) -> None:
    Path("text.txt").write_text("\n".join(sentences))
    expected = of_command("cbow", "text.txt", "training.epochs=1")
    tokens = [sentence.upper().split() for sentence in sentences]
    with open("text.txt") as lines:
        forms: list[Any] = [lines, iter(sentences), tokens, pd.Series(sentences), pd.Series(tokens), pl.Series(tokens)]
        forms += [pl.Series(sentences), pa.array(sentences), pd.DataFrame({"text": sentences})]
        assert [of_python("cbow", form, epochs=1) == expected for form in forms] == [True] * len(forms)
    cased = plonge.train("cbow", tokens, epochs=1, settings={"text.lowercase": False})
    assert "A1" in cased.names()


def test_a_dict_of_tables_is_a_folder_of_files(shop: dict[str, pd.DataFrame]) -> None:
    Path("shop").mkdir()
    for name, table in shop.items():
        table.to_csv(f"shop/{name}.csv", index=False, float_format="%g")
    expected = of_command("relbert-a", "shop", "data.target=sales.channel", "training.epochs=1")
    mixed = {"sales": pl.from_pandas(shop["sales"]), "customers": Path("shop/customers.csv")}
    for tables in (shop, mixed, {name: table.astype(object) for name, table in shop.items()}):
        assert of_python("relbert-a", tables, target="sales.channel", epochs=1) == expected


def test_two_languages_recover_a_rotation() -> None:
    draw = np.random.default_rng(0)
    first = draw.normal(size=(200, 8))
    rotation, _ = np.linalg.qr(draw.normal(size=(8, 8)))
    english, french = ([f"{language}{number}" for number in range(200)] for language in ("en", "fr"))
    pairs = pd.DataFrame({"a": english, "b": french})[:100]
    languages = {"first": (english, first), "second": (french, first @ rotation)}
    for dictionary in (pairs, dict(pairs.to_numpy())):
        model = plonge.train("procrustes", {**languages, "pairs": dictionary})
        assert model.predict(word=english[100:], top=1)["name"].tolist() == french[100:]
    assert model.predict(word="fr150", language="second", top=1)["name"].tolist() == ["en150"]
    np.testing.assert_allclose(model.project((["new"], first[7:8]))[1], model.vectors(["en7"])[1], atol=1e-6)


def test_two_texts_are_aligned_as_their_files_are(sentences: list[str]) -> None:
    other = [" ".join(f"x{word}" for word in sentence.split()) for sentence in sentences]
    Path("first.txt").write_text("\n".join(sentences))
    Path("second.txt").write_text("\n".join(other))
    expected = of_command("cca", "first.txt", "data.second=second.txt", "training.epochs=1")
    assert of_python("cca", {"first": sentences, "second": Path("second.txt")}, epochs=1) == expected


@pytest.mark.parametrize("model", plonge.models())
def test_every_model_trains_on_its_sample_and_has_neighbours(model: str) -> None:
    sample = next(line for line in plonge.init(model).splitlines() if line.startswith("path = ")).split('"')[1]
    keys = plonge.keys(model)
    target = "books.publisher_id" if sample == "sample:library" else None
    trained = plonge.train(model, sample, dim=8, epochs=1 if "training.epochs" in keys else None, target=target)
    names, matrix = trained.vectors()
    assert trained.metrics["model"] == model
    assert matrix.shape == (len(names), 8) and np.isfinite(matrix).all()
    assert len(trained.similar(names[0], top=3)) == 3
    assert list(Path().iterdir()) == []
