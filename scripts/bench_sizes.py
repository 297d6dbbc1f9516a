"""The benchmark's parts that vary the input: each model and command, ten times the data, a huge graph, and growth."""

import itertools
import random
import zlib
from collections.abc import Callable
from pathlib import Path

from bench import TRIPLE_MODELS, Bench, assigned, heading, row

MODELS = {
    "graph": [*TRIPLE_MODELS, "rdf2vec"],
    "hierarchy": ["poincare", "euclidean", "translational"],
    "text": ["skipgram", "cbow", "rnn", "lsa"],
    "languages": ["cca", "procrustes"],
    "database": ["relbert-a", "relbert-j", "table2vec", "embdi"],
}


def generated(folder: Path, kind: str, size: int) -> tuple[Path, list[str]]:
    """Seeded random data, of which 1 is a small file, and the settings that it needs."""
    chance, path = random.Random(size), folder / f"{kind}{size}"
    draw = chance.randrange

    def write(path: Path, count: int, line: Callable[[int], str], header: str = "") -> Path:
        with path.open("w") as out:
            out.writelines(itertools.chain([header], (line(i) + "\n" for i in range(count))))
        return path

    def skewed(count: int) -> int:
        return int(count ** chance.random())

    if kind == "graph":
        entities = 2000 * size
        return write(path, 10 * entities, lambda i: f"e{i % entities}\tr{skewed(40)}\te{skewed(entities)}"), []
    if kind == "hierarchy":
        return write(path, 2000 * size, lambda i: f"n{i + 1}\tn{draw(i // 8 + 1)}"), []
    if kind == "text":
        return write(path, 10_000 * size, lambda _: " ".join(f"w{skewed(30_000)}" for _ in range(20))), []
    if kind == "languages":
        write(path, 2000 * size, lambda i: f"w{i} " + " ".join(f"{chance.gauss():.4f}" for _ in range(100)))
        pairs = write(folder / f"pairs{size}", 500 * size, lambda i: f"w{i} w{i}")
        return path, [f"data.second={path}", f"data.pairs={pairs}"]
    path.mkdir(exist_ok=True)
    write(path / "shops.csv", 100, lambda i: f"{i},town{i % 30}", "id,town\n")
    sale = lambda i: f"{i},{(shop := draw(100))},town{shop % 30},p{skewed(300)},{draw(9999) / 10}"  # noqa: E731
    write(path / "sales.csv", 2000 * size, sale, "id,shop_id,town,product,amount\n")
    return path, ["data.target=sales.shop_id"]


def one_epoch(model: str) -> list[str]:
    return [] if model in ("lsa", "cca", "procrustes") else ["training.epochs=1"]


def commands(bench: Bench) -> None:
    """Seconds on a small input and on one of ten times its size, with one epoch."""
    names = ["check", "train", "library train", "eval", "predict", "similar", "library similar", "export", "report"]
    heading("Model", *names)
    run = bench.scratch / "run"
    for kind, models in MODELS.items():
        inputs = [generated(bench.scratch, kind, size) for size in (1, 10)]
        for model in models:
            both = []
            for data, own in inputs:
                settings = own + one_epoch(model)
                library = bench.library(model, data, "device=cpu", *settings)
                name = library["name"]
                question = {
                    "graph": ["--head", name, "--relation", "r1"],
                    "hierarchy": ["--child", name],
                    "database": [],
                }
                both.append(
                    [
                        bench.plonge("check", "--model", model, "--data", data, *assigned(settings)).seconds,
                        bench.train(model, data, *assigned(settings)).seconds,
                        library["train"],
                        None if kind == "text" or model == "rdf2vec" else bench.plonge("eval", run).seconds,
                        None
                        if model == "rdf2vec"
                        else bench.plonge("predict", run, *question.get(kind, ["--word", name])).seconds,
                        bench.plonge("similar", run, name).seconds,
                        library["similar"],
                        bench.plonge("export", run, "--out", bench.scratch / "out.tsv").seconds,
                        bench.plonge("report", run).seconds,
                    ]
                )
            row(
                model,
                *(f"{small:.2f}, {large:.2f}" if small and large else "" for small, large in zip(*both, strict=True)),
            )


def tenfold(bench: Bench) -> None:
    """The best of three tries."""
    heading("Model", "Reading, s", "Its peak, MB", "One epoch, s", "Its peak, MB")
    for kind, model in zip(MODELS, ["complex", "poincare", "skipgram", "cca", "relbert-a"], strict=True):
        both = []
        for size in (10, 100):
            data, settings = generated(bench.scratch, kind, size)
            flags = assigned(settings + one_epoch(model))
            # What the data would change stays as it is, so that only the size differs.
            flags += ["--dim", "128", "--set", "data.hold_out=0"] if kind == "graph" else []
            tries = []
            for _ in range(3):
                read = bench.plonge("check", "--model", model, "--data", data, *flags)
                trained = bench.train(model, data, *flags)
                tries.append(
                    [read.seconds, read.peak_megabytes, trained.output["train_seconds"], trained.peak_megabytes]
                )
            both.append([min(figures) for figures in zip(*tries, strict=True)])
        row(model, *(f"{usual:.3g} to {large:.3g} (×{large / usual:.1f})" for usual, large in zip(*both, strict=True)))


def huge(bench: Bench) -> None:
    """10,000,000 entities and 50,000,000 random triples."""
    draw, path = random.Random(0).getrandbits, bench.scratch / "graph.tsv"
    with path.open("w") as graph:
        graph.writelines(f"{i % 10_000_000}\t{draw(7)}\t{draw(32) % 10_000_000}\n" for i in range(50_000_000))
    trained = bench.train("complex", path, "--dim", 64, "--epochs", 1)
    heading("Whole command, s", "The epoch, s", "Peak, MB")
    row(f"{trained.seconds:.0f}", f"{trained.output['train_seconds']:.0f}", f"{trained.peak_megabytes:,.0f}")


def growth(bench: Bench) -> None:
    """CoDEx-S with a tenth of its entities added later."""
    data, old, before = bench.data / "kg/codex-s", bench.scratch / "old", bench.scratch / "before"
    old.mkdir()
    for split in ("train.txt", "valid.txt", "test.txt"):
        lines = (data / split).read_text().splitlines(keepends=True)
        early = (line for line in lines if all(zlib.crc32(name.encode()) % 10 for name in line.split()[::2]))
        (old / split).write_text("".join(early))
    bench.plonge("train", "--model", "complex", "--data", old, "--device", "cpu", "--out", before)
    heading("Training", "Test MRR", "Whole command, s", "Calibration error")
    for name, flags in (
        ("From nothing", []),
        ("Grown", ["--from", before]),
        ("Frozen", ["--from", before, "--freeze"]),
    ):
        trained = bench.train("complex", data, *flags)
        test = trained.output["test"]
        row(name, f"{test['mrr']:.3f}", f"{trained.seconds:.1f}", f"{test['classification']['calibration_error']:.3f}")
