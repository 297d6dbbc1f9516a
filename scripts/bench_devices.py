"""The benchmark's parts that vary the device: threads, what a step sends to a GPU, and a GPU's results and speed."""

import itertools
import json
import os
import statistics
import subprocess
from dataclasses import dataclass

import torch_peers
from bench import Bench, assigned, heading, peer, row
from peers import REALS

FB15K = "kg/fb15k-237"
NOUNS = "hierarchy/wordnet-nouns/direct.tsv.gz"
WIKIPEDIA = "words/wikipedia-en/corpus.txt.gz"
SMALL_RELBERT = "relbert.layers=1 relbert.word2vec_epochs=0 relbert.pretraining_steps=0 relbert.matching_steps=0"


@dataclass
class Job:
    model: str
    data: str
    settings: str

    def log(self, bench: Bench, device: str, *flags: object) -> tuple[dict[str, float], list[dict[str, float]]]:
        """The run's metrics, with the seconds of the whole command, and a line for each epoch."""
        data = self.data if self.data.startswith("sample:") else bench.data / self.data
        trained = bench.train(self.model, data, *assigned(self.settings.split()), *flags, device=device)
        lines = (bench.scratch / "run/log.jsonl").read_text().splitlines()
        return trained.output | {"seconds": trained.seconds}, list(map(json.loads, lines))

    def rate(self, bench: Bench, device: str, *flags: object) -> float:
        """Examples a second in the median epoch after the first, which compiles a GPU's kernels."""
        metrics, epochs = self.log(bench, device, *flags)
        durations = [later["train_seconds"] - earlier["train_seconds"] for earlier, later in itertools.pairwise(epochs)]
        return metrics["examples"] / len(epochs) / statistics.median(durations)


FAMILIES = [
    Job("complex", FB15K, "evidence.enabled=false"),
    Job("rdf2vec", "rdf/mutag/mutag_stripped.nt.gz", ""),
    Job("poincare", NOUNS, ""),
    Job("skipgram", WIKIPEDIA, ""),
    Job("relbert-a", "db/chinook/chinook.sqlite", f"data.target=Track.GenreId {SMALL_RELBERT} relbert.layers=2"),
]
"""Each with its defaults."""


def speed_example(bench: Bench, part: str, job: Job, *flags: object) -> dict[str, float]:
    command = [bench.binary.parent / "examples/speed", part, job.model, bench.data / job.data, *flags]
    found: dict[str, float] = json.loads(subprocess.check_output([*map(str, command), *job.settings.split()]))
    return found


def threads(bench: Bench) -> None:
    """Examples a second in each family's first steps, the best of three tries that take turns."""
    counts = [count for count in (1, 2, 4, 8, 16, 32) if count <= len(os.sched_getaffinity(0))]
    heading("Model", *(f"{count} threads" for count in counts), "Ratio of the last to one", "Longest chain")
    for job in FAMILIES:
        tries = [[speed_example(bench, "steps", job, count)["rate"] for count in counts] for _ in range(3)]
        rates = [max(own) for own in zip(*tries, strict=True)]
        chain = speed_example(bench, "steps", job, "trace")["chain"]
        row(job.model, *(f"{rate:,.0f}" for rate in rates), f"{rates[-1] / rates[0]:.2f}", f"{chain:.1%}")


def steps(bench: Bench) -> None:
    """Counts, which a software adapter gives too. The launches are the difference that two more epochs make."""
    heading("Model", "Launches in a step", "Uploads", "Read-backs")
    for model, sample, settings in (
        ("complex", "world", ["data.hold_out=0"]),
        ("poincare", "animals", []),
        ("skipgram", "english", []),
        ("relbert-a", "library", SMALL_RELBERT.split()),
    ):
        counted = []
        for epochs in (1, 3):
            log = bench.scratch / f"{model}{epochs}.log"
            logging = {"CUBECL_DEBUG_LOG": str(log), "CUBECL_DEBUG_OPTION": "profile-medium"}
            small = ["device=wgpu", "dim=16", f"training.epochs={epochs}", *settings]
            found = bench.library(model, f"sample:{sample}", *small, env=logging)
            counted.append((found["steps"], sum(line.startswith("| ") for line in log.open())))
        (few_steps, few), (more_steps, more) = counted
        row(
            model,
            f"{(more - few) / (more_steps - few_steps):.0f}",
            f"{found['uploads']:.0f}",
            f"{found['read_backs']:.0f}",
        )


def agreement(bench: Bench) -> None:
    """Every trained model on wgpu and on a CPU. With one shard, both draw the same samples."""
    relbert = "relbert.word2vec_epochs=0 relbert.pretraining_steps=20 relbert.matching_steps=20"
    groups = [
        ("rescal distmult complex transe transh transd", "kg/kinship", "dim=32 training.batch_size=1024"),
        ("poincare euclidean translational", "hierarchy/wordnet-mammals/direct.tsv", "embedding.precision=f32"),
        ("skipgram cbow rnn", "sample:english", ""),
        ("rdf2vec", "sample:world", "walks.per_entity=10"),
        ("table2vec embdi", "sample:library", ""),
        ("relbert-a relbert-j", "sample:library", relbert),
    ]
    heading("Model", "Largest relative gap in an epoch's loss", "Whole command on wgpu, s")
    for models, data, settings in groups:
        for model in models.split():
            job = Job(model, data, f"training.epochs=3 training.shards=1 {settings}")
            (metrics, on_gpu), (_, on_cpu) = (job.log(bench, device) for device in ("wgpu", "cpu"))
            gap = max(abs(gpu["loss"] / cpu["loss"] - 1) for gpu, cpu in zip(on_gpu, on_cpu, strict=True))
            row(model, f"{gap:.0e}", f"{metrics['seconds']:.1f}")


def gpu(bench: Bench) -> None:
    """The table of docs/devices.md."""
    adapter = bench.train("distmult", "sample:world", "--epochs", 1, device="wgpu").output["device"]
    accelerator = peer(torch_peers.accelerator)
    if "software" in adapter or accelerator is None:
        print(f"\nThere is nothing to time: plonge has {adapter}, and PyTorch has {accelerator or 'no GPU'}.")
        return
    heading(f"Examples/s on {adapter}", "plonge", "PyTorch", "Ratio")

    def compare(work: str, ours: float, theirs: float) -> None:
        row(work, f"{ours:,.0f}", f"{theirs:,.0f}", f"{ours / theirs:.1f}")

    for batch, negatives in ((1024, 1024), (4096, 2048), (8192, 8192), (4096, None)):
        shape = f"dim={REALS} training.batch_size={batch} sampling.negatives={negatives or 'all'}"
        compare(
            f"`complex`, batch {batch:,}, {f'{negatives:,}' if negatives else 'all'} negatives",
            Job("complex", FB15K, f"{shape} training.epochs=5").rate(bench, "wgpu"),
            peer(torch_peers.complex_n3, 14541, 237, REALS, batch, negatives, accelerator),
        )
    compare(
        "`skipgram`, batch 4,096",
        Job("skipgram", WIKIPEDIA, "training.epochs=3 sampling.subsample=0").rate(bench, "wgpu"),
        peer(torch_peers.skipgram, 30_000, 100, 4096, accelerator),
    )
    compare(
        "`poincare`, batch 256",
        Job("poincare", NOUNS, "training.epochs=3").rate(bench, "wgpu"),
        peer(torch_peers.poincare, 82_115, 10, 256, accelerator),
    )
    ours = float(subprocess.check_output([bench.binary.parent / "examples/speed", "encoder", "wgpu"]))
    compare("RelBERT's encoder", ours, peer(torch_peers.encoder, accelerator))
