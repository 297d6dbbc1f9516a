"""Training, and the other calls that take a config."""

import contextlib
import json
import os
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypedDict

import pandas as pd

from plonge import _data, _native, _tables
from plonge._classes import on_disk
from plonge._data import Data
from plonge._model import Device, Model
from plonge._progress import Epoch, wait
from plonge._results import Survey, Sweep
from plonge._settings import Settings, StrPath, settings_json
from plonge.errors import UsageError

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Options(TypedDict, total=False):
    """The keywords of `train` that describe a run."""

    dim: int | None
    epochs: int | None
    seed: int | None
    device: Device | None
    threads: int | None
    columns: Sequence[str | int] | None
    target: str | None
    grow_from: Model | StrPath | None
    freeze: bool
    config: StrPath | None
    settings: Settings | None


KEYS = {
    "dim": "dim",
    "epochs": "training.epochs",
    "seed": "seed",
    "device": "device",
    "threads": "threads",
    "columns": "data.columns",
    "target": "data.target",
}
"""The key that each keyword sets."""


@contextlib.contextmanager
def _job(
    model: StrPath | None, data: Data, options: Options, further: Settings | None = None
) -> Iterator[tuple[_native.Job, _native.Data | None]]:
    """The data is None if the job names its path."""
    for keyword in options.keys() - Options.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {keyword!r}; set any key of a config with settings=")
    if not (model is None or _tables.is_path(model)):
        models = ", ".join(_native.models())
        raise UsageError(f"the first argument names the model, and the second is the data; the models are {models}")
    config = options.get("config")
    name = None if model is None else os.fspath(model)
    if config is None and name is not None and name.endswith(".toml"):
        config, name = name, None
    with on_disk(options.get("grow_from")) as earlier:
        named = {
            "model": name and name.lower(),
            "data.path": data if _tables.is_path(data) else None,
            "grow.from": earlier,
            "grow.freeze": options.get("freeze") or None,
            **{key: options.get(keyword) for keyword, key in KEYS.items()},
            **(further or {}),
        }
        given = {key: value for key, value in named.items() if value is not None}
        job = _native.Job(config, settings_json({**(options.get("settings") or {}), **given}))
        yield (job, None) if data is None or _tables.is_path(data) else _data.convert(job, data)


def train(
    model: StrPath | None = None,
    data: Data = None,
    *,
    dim: int | None = None,
    epochs: int | None = None,
    seed: int | None = None,
    device: Device | None = None,
    threads: int | None = None,
    columns: Sequence[str | int] | None = None,
    target: str | None = None,
    grow_from: Model | StrPath | None = None,
    freeze: bool = False,
    config: StrPath | None = None,
    settings: Settings | None = None,
    out: StrPath | None = None,
    overwrite: bool = False,
    on_epoch: Callable[[Epoch], object] | None = None,
    progress: bool | None = None,
) -> Model:
    """Trains a model and evaluates it on held-out data. The defaults follow from the shape of the data.

    Ctrl-C, or an exception in `on_epoch`, stops the training and is raised here.

    Args:
        model: One of `plonge.models()`, or the path of a config.
        data: A path, `"sample:NAME"`, or the data itself. A graph is a table of head, relation and tail, a NetworkX
            graph, or a dict of `train`, `valid` and `test` tables. A hierarchy is a table of child and parent, or a
            NetworkX graph. Text is an iterable of sentences, each a string or a list of words. Two languages are a
            dict of `first`, `second` and perhaps `pairs`. A database is a table, or a dict of tables by name. A table
            is one of pandas, Polars or Arrow, or a list of tuples.
        dim: The real numbers in each vector.
        epochs: Passes over the training data.
        seed: Decides the split, the start and every sample.
        device: Where to train. By default a long job on a graph or a database takes a GPU if there is one.
        threads: CPU threads, which never change a result. By default there is one for each core.
        columns: The columns that hold the head, the relation and the tail, or the child and the parent. Each is a
            heading, or a number from 1.
        target: In a database, the column to predict, as `"TABLE.COLUMN"`. In a graph, the relation to predict.
        grow_from: A model or a run folder whose vectors to start from, matched by name. Give the old data with the new,
            since the new model has only the entities or nodes of `data`.
        freeze: Keeps those vectors as they are.
        config: A TOML file, which `settings` and the other keywords override.
        settings: Any key of a config, as in `{"sampling.negatives": 32}`. `plonge.keys(model)` lists them.
        out: A run folder to train in, so that `plonge.resume` can go on after an interruption.
        overwrite: Replaces the run that is there.
        on_epoch: Is called with an `Epoch` after each one, on the calling thread.
        progress: Whether to show a bar and the notes on the data. By default a terminal or a notebook gets them.
    """
    options = Options(
        dim=dim,
        epochs=epochs,
        seed=seed,
        device=device,
        threads=threads,
        columns=columns,
        target=target,
        grow_from=grow_from,
        freeze=freeze,
        config=config,
        settings=settings,
    )
    with _job(model, data, options) as (job, given):
        folder = job.out if out is None else out
        path = None if folder is None else os.path.abspath(folder)
        task = job.train(given or _native.Data.at_path(), path, overwrite, on_epoch is not None)
        return _trained(wait(task, progress, on_epoch, path)[0])


def _trained(native: _native.Model | None) -> Model:
    assert native is not None, "a training that ends without an error has a model"
    return Model(native)


def resume(
    path: StrPath,
    *,
    device: Device | None = None,
    threads: int | None = None,
    on_epoch: Callable[[Epoch], object] | None = None,
    progress: bool | None = None,
) -> Model:
    """Continues an interrupted run from its last checkpoint, to the same weights as if it had never stopped."""
    job = _native.Job(None, settings_json({"threads": threads}))
    task = _native.resume(job, os.path.abspath(path), device, on_epoch is not None)
    return _trained(wait(task, progress, on_epoch, os.fspath(path))[0])


def check(model: StrPath | None = None, data: Data = None, **options: "Unpack[Options]") -> Survey:
    """Reads the data and says what was understood, without training. The arguments are those of `train`."""
    with _job(model, data, options) as (job, given):
        return Survey(**json.loads(job.check(given or _native.Data.at_path())))


def sweep(
    model: StrPath | None = None,
    data: Data = None,
    space: Mapping[str, Any] | None = None,
    *,
    trials: int | None = None,
    out: StrPath | None = None,
    progress: bool | None = None,
    **options: "Unpack[Options]",
) -> Sweep:
    """Tries several settings, and keeps the best on validation data. The other arguments are those of `train`.

    Args:
        space: For each key, a list of values or a range such as `{"min": 0.01, "max": 1.0, "log": True}`.
        trials: How many combinations to draw. Without it, all are tried.
        out: A folder that keeps every trial as a run. A sweep on files goes on there after an interruption.
    """
    with (
        _job(model, data, options, {"sweep.space": space, "sweep.trials": trials}) as (job, given),
        tempfile.TemporaryDirectory(prefix="plonge-", ignore_cleanup_errors=True) as scratch,
    ):
        folder = out or job.out
        task = job.sweep(given, os.path.abspath(folder or scratch))
        best, text = wait(task, progress, None, os.fspath(folder) if folder else None)
    results = json.loads(text or "")
    rows = [{"trial": trial.pop("number"), **trial.pop("values"), **trial} for trial in results["trials"]]
    return Sweep(pd.DataFrame(rows).set_index("trial"), results["measure"], best and Model(best))


def init(model: str, data: Data = None, out: StrPath | None = None, **options: "Unpack[Options]") -> str:
    """Gives a config in which every key has a comment and its default for this data, and writes it to `out`."""
    with _job(model, data, options) as (job, given):
        if out is None:
            return job.commented_config(given or _native.Data.at_path())
        job.write_config(given or _native.Data.at_path(), out)
    with open(out, encoding="utf-8") as written:
        return written.read()


def keys(model: str) -> dict[str, str]:
    """Gives the meaning of each key that `settings` can set for this model."""
    return dict(_native.Job(None, settings_json({"model": model.lower()})).keys())
