"""The devices of this machine."""

import json
from collections.abc import Sequence

import pandas as pd

from plonge import _native
from plonge._model import Device
from plonge._progress import wait
from plonge._settings import settings_json


def devices() -> pd.DataFrame:
    """Lists the CPU backends and the graphics adapters, best first. `device` is what to give as that keyword.

    If there is no GPU among them, `attrs["reason"]` says why.
    """
    found = json.loads(_native.devices())
    return _with_attrs(found.pop("devices"), found)


def bench(
    devices: Device | Sequence[Device] = (),
    *,
    quick: bool = False,
    threads: int | None = None,
    progress: bool | None = None,
) -> pd.DataFrame:
    """Times each family of models on each device, and checks that their figures agree. `attrs` describes the machine.

    Args:
        devices: Only these, beside the CPU.
        quick: Only check that the figures agree.
    """
    job = _native.Job(None, settings_json({"threads": threads}))
    task = _native.bench(job, [devices] if isinstance(devices, str) else list(devices), quick)
    found = json.loads(wait(task, progress, None, None)[1] or "{}")
    return _with_attrs(found.pop("rows"), found)


def _with_attrs(rows: list[dict[str, object]], attrs: dict[str, object]) -> pd.DataFrame:
    frame = pd.DataFrame(rows)
    frame.attrs.update(attrs.items())
    return frame
