"""Times the Python package, which must be installed, beside the command, the Rust calls and the peers."""

import json
import statistics
import subprocess
import time
from collections.abc import Callable
from typing import Any

import peers
from bench import Bench, compare, heading, peer, row

# Evidence has parts of its own.
PLAIN = {"evidence.enabled": False}


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def read_splits(bench: Bench) -> dict[str, Any]:
    import pandas as pd

    folder = bench.data / "kg/fb15k-237"
    rows = {split: peers.read_rows(folder / f"{split}.txt") for split in ("train", "valid", "test")}
    return {split: pd.DataFrame(facts, columns=["head", "relation", "tail"]) for split, facts in rows.items()}


def training(bench: Bench) -> None:
    import plonge

    splits = read_splits(bench)
    pairs = [
        (
            bench.train("complex", bench.data / "kg/fb15k-237").seconds,
            seconds(lambda: plonge.train("complex", splits, device="cpu", settings=PLAIN, progress=False)),
        )
        for _ in range(3)
    ]
    command, python = (statistics.median(times) for times in zip(*pairs, strict=True))
    heading("FB15k-237, the median of three", "The command, s", "From DataFrames, s", "Ratio")
    row("complex", f"{command:.1f}", f"{python:.1f}", f"{python / command:.3f}")


def crossing(_: Bench) -> None:
    """10,000,000 random facts over 1,000,000 entities."""
    import numpy as np
    import plonge
    import pyarrow as pa
    from plonge._tables import source

    draw = np.random.default_rng(0)

    def column(prefix: str, count: int) -> Any:  # noqa: ANN401
        return pa.array([f"{prefix}/{number}" for number in range(count)]).take(draw.integers(count, size=10_000_000))

    table = pa.table({"head": column("e", 10**6), "relation": column("r", 200), "tail": column("e", 10**6)})
    heading("10,000,000 facts", "Crossing, s", "The whole of `check`, s")
    forms = {
        "Arrow": lambda: table,
        "pandas": table.to_pandas,
        "pandas, objects": lambda: table.to_pandas().astype(object),
    }
    for name, make in forms.items():
        facts = make()
        crossed = seconds(lambda facts=facts: source(facts, "facts"))  # type: ignore[misc]
        checked = seconds(lambda facts=facts: plonge.check("complex", facts, dim=8))  # type: ignore[misc]
        row(name, f"{crossed:.2f}", f"{checked:.1f}")


def questions(bench: Bench) -> None:
    import plonge

    splits = read_splits(bench)
    run = bench.scratch / "run"
    model = plonge.train(
        "complex", splits, dim=peers.REALS, epochs=1, settings=PLAIN, out=run, overwrite=True, progress=False
    )
    asked = splits["train"].sample(10_000, random_state=0)[["head", "relation"]]
    singles = asked[:2000].to_dict("records")
    in_rust = 1000 / json.loads(subprocess.check_output([bench.binary.parent / "examples/speed", "questions", run]))
    in_python = 1000 * seconds(lambda: [model.predict(**question) for question in singles]) / len(singles)
    heading("One question", "Rust, ms", "Python, ms", "Beyond Rust, ms")
    row("complex", f"{in_rust:.2f}", f"{in_python:.2f}", f"{in_python - in_rust:.2f}")
    heading("10,000 questions", "plonge, questions/s", "PyKEEN, questions/s", "Ratio")
    ours = len(asked) / seconds(lambda: model.predict(asked))
    compare("complex", ours, peer(peers.pykeen_questions, bench.data / "kg/fb15k-237", asked[:500].to_numpy().tolist()))


def neighbours(bench: Bench) -> None:
    import plonge

    model = plonge.train("skipgram", bench.data / "words/wikipedia-en/corpus.txt.gz", dim=100, progress=False)
    vectors = bench.scratch / "words.bin"
    count = model.export(vectors)["count"]
    heading(f"The neighbours of all {count:,} words", "plonge, words/s", "gensim, words/s", "Ratio")
    compare("skipgram", count / seconds(model.similar), peer(peers.gensim_neighbours, vectors))
