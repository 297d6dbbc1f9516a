"""plonge turns structured data into vectors and answers questions with them.

>>> import plonge
>>> model = plonge.train("complex", "sample:world", progress=False)
>>> model.predict(head="Lisbon", relation="city_in", top=1)["name"].tolist()
['Portugal']
"""

import importlib
from typing import TYPE_CHECKING

from plonge._native import VERSION, models
from plonge.errors import (
    DataError,
    DivergedError,
    Error,
    RefusedError,
    SettingError,
    UnknownNameError,
    UnknownNameWarning,
    UnsupportedError,
    UsageError,
    WriteError,
)

if TYPE_CHECKING:
    from plonge._devices import bench, devices
    from plonge._model import Model, open, report
    from plonge._progress import Epoch
    from plonge._results import Page, Picture, Survey, Sweep, Taxonomy
    from plonge._training import check, init, keys, resume, sweep, train

__version__ = VERSION
__all__ = [
    "DataError",
    "DivergedError",
    "Epoch",
    "Error",
    "Model",
    "Page",
    "Picture",
    "RefusedError",
    "SettingError",
    "Survey",
    "Sweep",
    "Taxonomy",
    "UnknownNameError",
    "UnknownNameWarning",
    "UnsupportedError",
    "UsageError",
    "WriteError",
    "bench",
    "check",
    "devices",
    "init",
    "keys",
    "models",
    "open",
    "report",
    "resume",
    "sweep",
    "train",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Imports pandas only once it is needed, so that the `plonge` command starts at once."""
        if name in __all__:
            for module in ("_devices", "_model", "_progress", "_results", "_training"):
                found = vars(importlib.import_module(f"plonge.{module}"))
                globals().update({own: found[own] for own in __all__ if own in found})
            return globals()[name]
        if name == "sklearn":
            return importlib.import_module("plonge.sklearn")
        raise AttributeError(f"module 'plonge' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
