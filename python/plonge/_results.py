"""Results that are no DataFrame and no dict."""

import html
import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from plonge.errors import Error, UnknownNameWarning

if TYPE_CHECKING:
    from plonge._model import Model


class Picture(str):
    """An SVG document, which a notebook draws."""

    def _repr_svg_(self) -> str:
        return str(self)


class Page(str):
    """An HTML page that needs no other file, which a notebook shows."""

    def _repr_html_(self) -> str:
        style = "width: 100%; height: 48rem; border: 0"
        return f'<div><iframe sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(self)}"></iframe></div>'

    def __repr__(self) -> str:
        return f"<plonge.Page of {len(self):,} characters>"


@dataclass(frozen=True, repr=False)
class Survey:
    """What `check` understood of the data."""

    notes: list[str]
    """In sentences."""
    figures: dict[str, Any]
    """As `plonge check --json` prints them."""

    def __repr__(self) -> str:
        return "\n".join(self.notes)


@dataclass(frozen=True)
class Sweep:
    """What `sweep` found."""

    trials: pd.DataFrame
    """A row for each trial, with its values, its `status` and its validation `figure`."""
    measure: str | None
    """What the figures are."""
    best: "Model | None"
    """None if no trial finished."""


@dataclass(frozen=True)
class Taxonomy:
    """What `Model.taxonomy` read from the vectors."""

    edges: pd.DataFrame
    """Each `child` with its `parent`."""
    figures: dict[str, Any]
    """As `plonge taxonomy --json` prints them."""


def frame(columns: dict[str, list[Any]], failures: list[Error], candidates: list[Error] | None = None) -> pd.DataFrame:
    """Warns of the questions and the `candidates` that failed, where the caller's caller stands."""
    if candidates:
        message = f"unknown candidates, which are left out: {len(candidates)}; the first: {candidates[0]}"
        warnings.warn(message, UnknownNameWarning, stacklevel=3)
    answers = pd.DataFrame(columns, copy=False)
    if not failures:
        return answers
    message = (
        f"questions that failed, and have a message in the column error: {len(failures)}; the first: {failures[0]}"
    )
    warnings.warn(message, UnknownNameWarning, stacklevel=3)
    return answers.astype({flag: "boolean" for flag in ("known", "held_out", "plausible") if flag in columns})
