"""Runs plonge and its peers for the benchmark, and prints rows of Markdown."""

import json
import multiprocessing
import os
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import peers

Result = TypeVar("Result")

TRIPLE_MODELS = ["rescal", "distmult", "complex", "transe", "transh", "transd"]
SHAPE = ["--dim", str(peers.REALS), "--set", f"training.batch_size={peers.BATCH}"]


@dataclass
class Finished:
    output: Any
    seconds: float
    peak_megabytes: float


@dataclass
class Bench:
    binary: Path
    data: Path
    scratch: Path

    def plonge(self, *arguments: object) -> Finished:
        began = time.perf_counter()
        with (self.scratch / "notes").open("w+") as notes:
            command = [str(self.binary), *map(str, arguments), "--json"]
            child = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=notes)
            assert child.stdout is not None
            output = child.stdout.read()
            _, status, usage = os.wait4(child.pid, 0)
            if status != 0:
                notes.seek(0)
                raise SystemExit(notes.read())
        return Finished(json.loads(output), time.perf_counter() - began, usage.ru_maxrss * 1024 / 1e6)

    def train(self, model: str, data: object, *flags: object, device: str = "cpu") -> Finished:
        """Without evidence, which has parts of its own."""
        return self.train_whole(model, data, *assigned(_without_evidence(model)), *flags, device=device)

    def train_whole(self, model: str, data: object, *flags: object, device: str = "cpu") -> Finished:
        out = ["--out", self.scratch / "run", "--overwrite"]
        return self.plonge("train", "--model", model, "--data", data, "--device", device, *out, *flags)

    def library(self, model: str, data: object, *settings: str, env: dict[str, str] | None = None) -> dict[str, Any]:
        command = [str(self.binary.parent / "examples/speed"), "library", model, str(data), *settings]
        command += _without_evidence(model)
        return json.loads(subprocess.check_output(command, env=os.environ | (env or {})).splitlines()[-1])

    def epoch(self, model: str, negatives: object, device: str = "cpu") -> dict[str, Any]:
        flags = [*SHAPE, "--epochs", 1, "--set", f"sampling.negatives={negatives}"]
        return self.train(model, self.data / "kg/fb15k-237", *flags, device=device).output


def _without_evidence(model: str) -> list[str]:
    return ["evidence.enabled=false"] if model in TRIPLE_MODELS else []


def assigned(settings: list[str]) -> list[str]:
    return [part for setting in settings for part in ("--set", setting)]


def peer(work: Callable[..., Result], *arguments: object) -> Result:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), peers.quiet) as process:
        return process.submit(work, *arguments).result()


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*cells: str) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))


def compare(work: str, ours: float, theirs: float) -> None:
    row(work, f"{ours:,.0f}", f"{theirs:,.0f}", f"{ours / theirs:,.1f}")
