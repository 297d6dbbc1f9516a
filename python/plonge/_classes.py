"""The methods of a model that study what a graph's vectors know about classes."""

import contextlib
import json
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Literal, TypeAlias

import pandas as pd

from plonge import _native, _tables
from plonge._native import Study
from plonge._results import Taxonomy, frame
from plonge._settings import Settings, StrPath, settings_json
from plonge._tables import Name, Table

Baseline: TypeAlias = Literal["jaccard", "words"]


@contextlib.contextmanager
def on_disk(model: "Classes | StrPath | None") -> Iterator[StrPath | None]:
    """The path of a model, which for one in memory lasts as long as the context."""
    if not isinstance(model, Classes):
        yield model
        return
    with tempfile.TemporaryDirectory(prefix="plonge-") as folder:
        if model._native.has_run():
            model._native.save(Path(folder, "run"), False)
        else:
            model._native.export(Path(folder, "run"), "word2vec-bin", "entities", None)
        yield Path(folder, "run")


class Classes:
    """Each method takes `baseline`, to use a simple baseline in place of the trained vectors, and `words`, the word
    vectors that the `"words"` baseline needs. `settings` says how to read the tables that are given."""

    _native: _native.Model

    def _study(
        self, baseline: Baseline | None, words: "Classes | StrPath | None", settings: Settings | None, seed: int = 0
    ) -> Study:
        with on_disk(words) as path:
            return Study(self._native, baseline, path, settings_json(settings), seed)

    def classify(
        self,
        labels: Table,
        test_labels: Table | None = None,
        *,
        baseline: Baseline | None = None,
        words: "Classes | StrPath | None" = None,
        settings: Settings | None = None,
    ) -> dict[str, Any]:
        """Measures how well a graph's vectors predict the labels of entities.

        Args:
            labels: An entity and its label on each row, or a dict or Series from entities to labels.
            test_labels: The labels to score on. Without them, a fifth of `labels` is held out.
        """
        test = None if test_labels is None else _tables.labels(test_labels, "the test labels")
        study = self._study(baseline, words, settings)
        return dict(json.loads(study.classify(_tables.labels(labels, "the labels"), test)))

    def label(
        self, labels: Table, names: Iterable[Name] | None = None, *, settings: Settings | None = None
    ) -> pd.DataFrame:
        """Learns from the `labels` of some entities, and labels those in `names`, or else all the others."""
        asked = _tables.asked_names(names)
        return frame(*self._study(None, None, settings).label(_tables.labels(labels, "the labels"), asked))

    def separability(
        self,
        classes: Table | None = None,
        *,
        type_relation: str | None = None,
        reference: Table | None = None,
        baseline: Baseline | None = None,
        words: "Classes | StrPath | None" = None,
        seed: int = 0,
        settings: Settings | None = None,
    ) -> dict[str, Any]:
        """Measures how well a graph's vectors tell classes apart.

        Args:
            classes: An entity and one of its classes on each row. Without it, the graph's facts of `type_relation`.
            type_relation: The relation from an entity to its class, if it is not `rdf:type`.
            reference: The true taxonomy, as child and parent pairs or as a file of RDF.
        """
        study = self._study(baseline, words, settings, seed)
        return dict(json.loads(study.separability(_class_source(classes, type_relation, reference))))

    def taxonomy(
        self,
        classes: Table | None = None,
        *,
        type_relation: str | None = None,
        reference: Table | None = None,
        mapping: Literal["soft", "hard"] = "soft",
        min_instances: int | None = None,
        per_class: int | None = None,
        out: StrPath | None = None,
        baseline: Baseline | None = None,
        words: "Classes | StrPath | None" = None,
        seed: int = 0,
        settings: Settings | None = None,
    ) -> Taxonomy:
        """Reads a taxonomy of classes from a graph's vectors. The first arguments are those of `separability`.

        Args:
            mapping: Whether a class is spread over the clusters, or takes one of its own.
            min_instances: Smaller classes are left out.
            per_class: How many entities are drawn for each class.
            out: A file for the edges, which is Turtle if it ends in `.ttl`.
        """
        source = _class_source(classes, type_relation, reference)
        study = self._study(baseline, words, settings, seed)
        edges, figures = study.taxonomy(source, mapping, min_instances, per_class, out)
        return Taxonomy(pd.DataFrame(edges, columns=["child", "parent"]), json.loads(figures))


def _class_source(
    classes: Table | None, type_relation: str | None, reference: Table | None
) -> tuple[_native.Source | None, str | None, _native.Source | None]:
    members = None if classes is None else _tables.labels(classes, "the classes")
    return members, type_relation, _tables.optional_source(reference, "the reference")
