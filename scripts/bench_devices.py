"""The benchmark's parts that vary the device: threads, what a step sends to a GPU, and a GPU's speed."""

import peers
from bench import Bench, heading, peer, row
from bench_sizes import assigned, generated

# A model, its kind of data and that data's size, and its epochs.
FAMILIES = [
    ("complex", "graph", 10, 2),
    ("rdf2vec", "graph", 2, 3),
    ("poincare", "hierarchy", 20, 30),
    ("skipgram", "text", 20, 3),
    ("relbert-a", "database", 10, 2),
]


def rate(bench: Bench, family: tuple[str, str, int, int], *flags: object, device: str = "cpu") -> float:
    model, kind, size, epochs = family
    data, settings = generated(bench.scratch, kind, size)
    return bench.train(model, data, "--epochs", epochs, *assigned(settings), *flags, device=device).output[
        "examples_per_second"
    ]


def threads(bench: Bench) -> None:
    """The best of three tries, taken in turns."""
    heading("Model", "One thread, examples/s", "Two", "Ratio")
    for family in FAMILIES:
        tries = [[rate(bench, family, "--threads", count) for count in (1, 2)] for _ in range(3)]
        one, two = map(max, zip(*tries, strict=True))
        row(family[0], f"{one:,.0f}", f"{two:,.0f}", f"{two / one:.2f}")


def steps(bench: Bench) -> None:
    """Counts, which a software adapter gives too. The launches are the difference that two more epochs make."""
    heading("Model", "Launches in a step", "Uploads", "Read-backs")
    short = ["relbert.word2vec_epochs=0", "relbert.pretraining_steps=0", "relbert.matching_steps=0", "relbert.layers=1"]
    for model, sample, settings in (
        ("complex", "world", ["data.hold_out=0"]),
        ("poincare", "animals", []),
        ("skipgram", "english", []),
        ("relbert-a", "library", short),
    ):
        counted = []
        for epochs in (1, 3):
            log = bench.scratch / f"{model}{epochs}.log"
            logging = {"CUBECL_DEBUG_LOG": str(log), "CUBECL_DEBUG_OPTION": "profile-medium"}
            small = ["device=wgpu", "dim=16", f"training.epochs={epochs}", *settings]
            found = bench.library(model, f"sample:{sample}", *small, env=logging)
            counted.append((found["steps"], sum(line.startswith("| ") for line in log.open())))
        (few_steps, few), (more_steps, more) = counted
        row(model, f"{(more - few) / (more_steps - few_steps):.0f}", found["uploads"], found["read_backs"])


def gpu(bench: Bench) -> None:
    """The table of docs/devices.md. Each GPU figure is of a second run, whose kernels are tuned already."""
    accelerator = peer(peers.torch_accelerator)
    adapter = bench.train("distmult", "sample:world", "--epochs", 1, device="wgpu").output["device"]
    if "software" in adapter:
        print(f"\n{adapter} is no GPU, so there is nothing to time.")
        return
    heading(f"Examples/s on {adapter}", "GPU", "CPU", f"PyTorch on {accelerator or 'no GPU'}")
    for batch, negatives in ((1024, 1024), (8192, 8192), (4096, None)):
        flags = [
            "--dim",
            peers.REALS,
            *assigned([f"training.batch_size={batch}", f"sampling.negatives={negatives or 'all'}"]),
        ]
        _, on_gpu, on_cpu = (
            bench.train("complex", bench.data / "kg/fb15k-237", *flags, "--epochs", epochs, device=device).output[
                "examples_per_second"
            ]
            for device, epochs in (("wgpu", 1), ("wgpu", 10), ("cpu", 1))
        )
        theirs = f"{peer(peers.torch_complex, 14541, 237, negatives, accelerator, batch):,.0f}" if accelerator else ""
        row(f"complex, batch {batch}, {negatives or 'all'} negatives", f"{on_gpu:,.0f}", f"{on_cpu:,.0f}", theirs)
    for family in FAMILIES:
        _, on_gpu, on_cpu = (rate(bench, family, device=device) for device in ("wgpu", "wgpu", "cpu"))
        row(f"{family[0]}, defaults", f"{on_gpu:,.0f}", f"{on_cpu:,.0f}", "")
