"""Waiting for a training: its progress bar, its notes, its callback, and Ctrl-C."""

import json
import logging
import math
import sys
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from plonge import _native

LOG = logging.getLogger("plonge")

REFRESH_SECONDS = 0.1
# A training in memory has nothing to save, and may be in a long stage that has no steps.
PATIENCE_SECONDS = 2.0


@dataclass(frozen=True)
class Epoch:
    """What `on_epoch` is told. It is also a row of `Model.history`."""

    stage: int
    """From 0. RelBERT has several, and each counts its own epochs."""
    epoch: int
    """From 1."""
    loss: float
    learning_rate: float
    train_seconds: float
    """Since training began, without reading, validation and saving."""
    validation: float | None = None
    """The figure that decides which weights are kept, on the epochs that measure it."""


def is_watched() -> bool:
    """Whether a person sees standard error, in a terminal or in a notebook."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return hasattr(shell, "kernel") or (sys.stderr is not None and sys.stderr.isatty())


def note(message: str, is_shown: bool) -> None:
    LOG.info("%s", message)
    if is_shown:
        print(message, file=sys.stderr)


class _Bar:
    """Appears with the first step, so that the notes on the data stand above it."""

    def __init__(self) -> None:
        self.bar: Any = None
        self.figures = ""

    def show(self, steps: int, total_steps: int, epoch: int, epochs: int, _examples_per_second: float) -> None:
        if self.bar is None:
            with warnings.catch_warnings():
                # Without ipywidgets, a notebook gets a bar of text and a warning about it.
                warnings.simplefilter("ignore")
                from tqdm.auto import tqdm
            layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"
            self.bar = tqdm(total=total_steps, initial=steps, bar_format=layout, leave=False)
        if self.bar.total != total_steps or steps < self.bar.n:
            self.bar.reset(total_steps)
        self.bar.set_description_str(f"epoch {epoch}/{epochs}", refresh=False)
        self.bar.set_postfix_str(self.figures, refresh=False)
        self.bar.update(min(steps, total_steps) - self.bar.n)

    def close(self) -> None:
        if self.bar is not None:
            self.bar.close()
        self.bar = None


def wait(
    task: _native.Task, progress: bool | None, on_epoch: Callable[[Epoch], object] | None, saved_in: str | None
) -> tuple[_native.Model | None, str | None]:
    """Any exception, KeyboardInterrupt included, stops the task and is raised again."""
    is_shown = is_watched() if progress is None else progress
    bar = _Bar()
    validation = ""
    shown = None
    try:
        while (event := task.next_event(REFRESH_SECONDS))[0] != "done":
            kind, text = event
            if kind == "note":
                bar.close()
                note(text, is_shown)
            elif kind == "epoch":
                epoch = Epoch(**json.loads(text))
                validation = validation if epoch.validation is None else f", validation {epoch.validation:.4f}"
                bar.figures = f"loss {epoch.loss:.4f}{validation}"
                if on_epoch is not None:
                    on_epoch(epoch)
            if is_shown and (reached := task.progress()) is not None and reached != shown:
                shown = reached
                bar.show(*reached)
    except BaseException:
        task.stop()
        deadline = time.monotonic() + (PATIENCE_SECONDS if saved_in is None else math.inf)
        while task.next_event(REFRESH_SECONDS)[0] != "done" and time.monotonic() < deadline:
            pass
        bar.close()
        if saved_in is not None and task.progress() is not None:
            note(f"interrupted, and saved in {saved_in}", is_shown)
        raise
    finally:
        task.abandon()
        bar.close()
    return task.outcome()
