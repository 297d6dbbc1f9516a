"""Times plonge beside its peers in one run, and prints the ratios as Markdown tables.

    pip install -r scripts/requirements-peers.txt .
    cargo build --release --bins --examples
    python scripts/benchmark.py DATA [PART ...]

DATA holds the public data sets, such as kg/fb15k-237. Run it on an idle machine.
"""

import argparse
import gzip
import json
import os
import random
import re
import statistics
import subprocess
import tempfile
from pathlib import Path

import bench_devices
import bench_evidence
import bench_python
import bench_sizes
import peers
import torch_peers
from bench import SHAPE, TRIPLE_MODELS, Bench, compare, heading, peer, row


def against_pytorch(bench: Bench) -> None:
    product = peer(peers.numpy_product)
    heading(
        "ComplEx, shared negatives", "plonge, queries/s", "PyTorch, queries/s", "Ratio", f"Of {product:.0f} GFLOP/s"
    )
    for negatives in (32, 256, 1024, None):
        ours = bench.epoch("complex", negatives or "all")["examples_per_second"]
        theirs = peer(torch_peers.complex_n3, 14541, 237, peers.REALS, peers.BATCH, negatives, "cpu")
        share = 6 * ours * (negatives or 14506) * peers.REALS / 1e9 / product
        row(negatives or "all entities", f"{ours:,.0f}", f"{theirs:,.0f}", f"{ours / theirs:.1f}", f"{share:.0%}")


def against_tranz(bench: Bench) -> None:
    """Needs `cargo install tranz --features burn-flex`. It counts complex numbers."""
    facts = peers.read_rows(bench.data / "kg/fb15k-237/train.txt")
    # One fact for each entity, so that both tools have them all, and an epoch is short.
    chosen = sorted({tuple(fact) for fact in {name: fact for fact in facts for name in fact[::2]}.values()})
    folder = bench.scratch / "few"
    folder.mkdir()
    for split, rows in (("train", chosen), ("valid", []), ("test", [])):
        (folder / f"{split}.txt").write_text("".join("\t".join(fact) + "\n" for fact in rows))
    theirs = peer(peers.tranz, folder, len(chosen))
    flags = [*SHAPE, "--epochs", 2, "--set", "sampling.negatives=all", "--set", "data.hold_out=0"]
    heading("Softmax over all entities", "plonge, queries/s", "tranz, queries/s", "Ratio")
    compare("complex", bench.train("complex", folder / "train.txt", *flags).output["examples_per_second"], theirs)


def against_pykeen(bench: Bench) -> None:
    folder = bench.data / "kg/fb15k-237"
    heading("32 negatives", "plonge, queries/s", "PyKEEN, triples/s", "Ratio")
    for model in TRIPLE_MODELS:
        theirs = peer(peers.pykeen_training, folder, model)
        for device in ("cpu", "ndarray"):
            compare(f"{model} on {device}", bench.epoch(model, 32, device)["examples_per_second"], theirs)
    heading("Filtered ranking", "plonge, queries/s", "PyKEEN, queries/s", "Ratio")
    test = bench.epoch("complex", 32)["test"]
    compare("complex", test["count"] / test["seconds"], peer(peers.pykeen_ranking, folder))


def questions(bench: Bench) -> None:
    bench.train("complex", bench.data / "kg/fb15k-237", "--epochs", 1)
    rate = subprocess.check_output([bench.binary.parent / "examples/speed", "questions", bench.scratch / "run"])
    heading("FB15k-237", "Single questions/s on one thread")
    row("complex", f"{float(rate):,.0f}")


def scale(bench: Bench) -> None:
    """Random graphs of 2,000,000 facts that differ only in their number of entities."""
    heading("Entities", "Step, ms", "Whole command, s", "Weights and state, MB", "Training peak, MB", "eval peak, MB")
    for entities in (15_000, 1_000_000):
        draw, path = random.Random(0).randrange, bench.scratch / "graph.tsv"
        with path.open("w") as graph:
            graph.writelines(f"e{i % entities}\tr{draw(237)}\te{draw(entities)}\n" for i in range(2_000_000))
        flags = [*SHAPE, "--epochs", 1, "--set", "sampling.negatives=32", "--set", "data.hold_out=0.0005"]
        trained = bench.train("complex", path, *flags)
        evaluated = bench.plonge("eval", bench.scratch / "run")
        step = 1000 * peers.BATCH / trained.output["examples_per_second"]
        state = (bench.scratch / "run/checkpoint.safetensors").stat().st_size / 1e6
        megabytes = (f"{size:,.0f}" for size in (state, trained.peak_megabytes, evaluated.peak_megabytes))
        row(f"{entities:,}", f"{step:.2f}", f"{trained.seconds:.1f}", *megabytes)


def hierarchy(bench: Bench) -> None:
    folder = bench.data / "hierarchy/wordnet-nouns"
    ours = bench.train("poincare", folder / "direct.tsv.gz", "--dim", 10)
    trained, theirs = ours.output["train_seconds"], peer(peers.gensim_poincare, folder / "closure.tsv")
    heading("WordNet nouns, d=10", "Measured")
    row(f"plonge, training all {ours.output['epochs']} epochs", f"{trained:.1f} s")
    row("plonge, ranking against all nodes", f"{ours.output['reconstruction']['seconds']:.1f} s")
    row("plonge, the whole command", f"{ours.seconds:.1f} s, {ours.peak_megabytes:,.0f} MB")
    row("gensim, one epoch", f"{theirs:.1f} s")
    row("Ratio for one epoch", f"{theirs * ours.output['epochs'] / trained:.0f}")


def word2vec(bench: Bench) -> None:
    """Both sides get the same tokens, and plonge scores both sides' vectors."""
    corpus, theirs_file = bench.scratch / "tokens.txt", bench.scratch / "gensim.bin"
    with gzip.open(bench.data / "words/wikipedia-en/corpus.txt.gz", "rt") as lines:
        corpus.write_text("".join(" ".join(re.findall(r"\w+", line.lower())) + "\n" for line in lines))

    def quality(vectors: Path) -> str:
        sets = bench.plonge("eval", vectors, "--file", bench.data / "words/similarity").output["similarity"]
        analogies = bench.plonge("eval", vectors, "--file", bench.data / "words/analogy").output["analogies"]
        return f"{statistics.mean(each['spearman'] for each in sets):.3f}, {analogies[0]['accuracy']:.3f}"

    heading("Model", "plonge, s", "gensim, s", "Ratio", "plonge's similarity, analogies", "gensim's")
    for model in ("skipgram", "cbow"):
        ours = bench.train(model, corpus, "--dim", 100, "--epochs", 5, "--set", "text.split=whitespace").seconds
        theirs = peer(peers.gensim_word2vec, corpus, model == "skipgram", theirs_file)
        qualities = quality(bench.scratch / "run"), quality(theirs_file)
        row(model, f"{ours:.1f}", f"{theirs:.1f}", f"{theirs / ours:.1f}", *qualities)
    heading("Copies of the text", "Whole command, s", "Peak, MB")
    for copies in (1, 10):
        with (bench.scratch / "copies.txt").open("wb") as out:
            out.writelines(corpus.read_bytes() for _ in range(copies))
        trained = bench.train("skipgram", Path(out.name), "--epochs", 1, "--set", f"text.min_count={5 * copies}")
        row(copies, f"{trained.seconds:.1f}", f"{trained.peak_megabytes:.0f}")


def cca(bench: Bench) -> None:
    """Two related random vocabularies of 200,000 by 300, and 20,000 pairs."""
    folder = bench.scratch
    peer(peers.make_vocabularies, folder)
    sources = ["--set", f"data.second={folder / '1.vec'}", "--set", f"data.pairs={folder / 'pairs.txt'}"]
    fitted = bench.train("cca", folder / "0.vec", *sources, "--set", "data.hold_out=0")
    export = ["export", folder / "run", "--format", "word2vec", "--out", folder / "out.vec"]
    ours = fitted.seconds + bench.plonge(*export).seconds + bench.plonge(*export, "--second").seconds
    theirs = peer(peers.numpy_cca, folder)
    expected = map(float, (folder / "correlations.txt").read_text().split())
    gap = max(abs(a - b) for a, b in zip(fitted.output["correlations"], expected, strict=True))
    heading("plonge, s", "Of which `train`", "NumPy, s", "Ratio", "Largest gap in a correlation")
    row(f"{ours:.1f}", f"{fitted.seconds:.1f}", f"{theirs:.1f}", f"{theirs / ours:.1f}", f"{gap:.0e}")


def rdf2vec(bench: Bench) -> None:
    graph = bench.data / "rdf/aifb/aifb_stripped.nt.gz"
    walks = ["--set", "walks.backwards=false", "--set", "walks.per_entity=100", "--set", "sampling.subsample=1e-3"]
    ours = bench.train("rdf2vec", graph, "--dim", 100, "--epochs", 5, *walks).seconds
    theirs = peer(peers.pyrdf2vec, graph)
    heading("plonge, whole command, s", "pyRDF2Vec, walks and training, s", "Ratio")
    row(f"{ours:.1f}", f"{theirs:.1f}", f"{theirs / ours:.0f}")


def rdf_scale(bench: Bench) -> None:
    """10,000,000 random triples over 1,000,000 entities, as N-Triples."""
    draw, path, base = random.Random(0).randrange, bench.scratch / "graph.nt", "http://example.org/resource"
    with path.open("w") as graph:
        triples = ((i % 1_000_000, draw(200), draw(1_000_000)) for i in range(10_000_000))
        graph.writelines(f"<{base}/e{s}> <{base}/p{p}> <{base}/e{o}> .\n" for s, p, o in triples)
    heading("10,000,000 triples", "Seconds", "Peak, MB")
    timer: list[str | Path] = [bench.binary.parent / "examples/speed", "rdf", path]
    for work, seconds in json.loads(subprocess.check_output(timer)).items():
        row(work, f"{seconds:.1f}", "")
    for model, flags in (("rdf2vec", []), ("complex", ["--set", "data.hold_out=0"])):
        trained = bench.train(model, path, "--epochs", 1, *flags)
        row(f"{model}, whole command with one epoch", f"{trained.seconds:.0f}", f"{trained.peak_megabytes:,.0f}")


def encoder(bench: Bench) -> None:
    heading("Encoder", "plonge, rows/s", "PyTorch, rows/s", "Ratio")
    ours = float(subprocess.check_output([bench.binary.parent / "examples/speed", "encoder", "cpu"]))
    compare("forward and backward", ours, peer(torch_peers.encoder, "cpu"))


def table_scale(bench: Bench) -> None:
    """1,000,000 sales whose product, one of 100,000, mostly follows from their customer."""
    draw, folder = random.Random(0).randrange, bench.scratch / "shop"
    folder.mkdir()
    with (folder / "customers.csv").open("w") as customers:
        customers.write("id,city,age\n")
        customers.writelines(f"{i},city{draw(500)},{draw(18, 90)}\n" for i in range(100_000))
    with (folder / "sales.csv").open("w") as sales:
        sales.write("id,customer_id,channel,amount,product\n")
        for i in range(1_000_000):
            customer = draw(100_000)
            sales.write(f"{i},{customer},c{draw(5)},{draw(9999) / 10},p{customer if draw(4) else draw(100_000)}\n")
    trained = bench.train("relbert-a", folder, "--set", "data.target=sales.product")
    heading("relbert-a, whole command, s", "Peak, MB", "Test MRR")
    row(f"{trained.seconds:.0f}", f"{trained.peak_megabytes:,.0f}", f"{trained.output['test']['mrr']:.3f}")


PARTS = {
    "pytorch": against_pytorch,
    "pykeen": against_pykeen,
    "tranz": against_tranz,
    "questions": questions,
    "evidence": bench_evidence.speed,
    "evidence-large": bench_evidence.large_sets,
    "evidence-small": bench_evidence.small_sets,
    "evidence-target": bench_evidence.target,
    "evidence-hubs": bench_evidence.hubs,
    "placement": bench_evidence.placement,
    "audit": bench_evidence.audit,
    "scale": scale,
    "hierarchy": hierarchy,
    "word2vec": word2vec,
    "cca": cca,
    "rdf2vec": rdf2vec,
    "rdf-scale": rdf_scale,
    "encoder": encoder,
    "table-scale": table_scale,
    "python-training": bench_python.training,
    "python-crossing": bench_python.crossing,
    "python-questions": bench_python.questions,
    "python-neighbours": bench_python.neighbours,
    "commands": bench_sizes.commands,
    "tenfold": bench_sizes.tenfold,
    "huge": bench_sizes.huge,
    "growth": bench_sizes.growth,
    "threads": bench_devices.threads,
    "gpu-steps": bench_devices.steps,
    "gpu-agreement": bench_devices.agreement,
    "gpu": bench_devices.gpu,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; all by default")
    parser.add_argument("--binary", type=Path, default=Path("target/release/plonge"))
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"unknown parts: {', '.join(unknown)}")
    # A pinned BLAS kernel would hold the peers back.
    for variable in [name for name in os.environ if name.startswith("OPENBLAS_")]:
        del os.environ[variable]
    with tempfile.TemporaryDirectory() as scratch:
        for part in arguments.parts or PARTS:
            PARTS[part](Bench(arguments.binary, arguments.data, Path(scratch)))


if __name__ == "__main__":
    main()
