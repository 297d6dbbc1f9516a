"""A trained model."""

import dataclasses
import html
import json
import logging
import math
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np
import numpy.typing as npt
import pandas as pd

from plonge import _native, _tables
from plonge._classes import Baseline, Classes
from plonge._progress import LOG, Epoch, is_watched, note, wait
from plonge._results import Page, Picture, frame
from plonge._settings import Settings, StrPath, settings_json, to_json
from plonge._tables import Name, Table
from plonge.errors import RefusedError, UnsupportedError, UsageError

Device: TypeAlias = Literal["auto", "cpu", "gpu", "flex", "ndarray", "wgpu"] | str
"""Or one card of `devices()`, such as "wgpu:1"."""
Language: TypeAlias = Literal["first", "second"]
VectorSet: TypeAlias = Literal["entities", "relations", "second", "rows"]
Names: TypeAlias = Name | Iterable[Name]
Matrix: TypeAlias = npt.NDArray[np.floating[Any]]

HOW_TO_ASK = {
    "graph": "give two of head, relation and tail to ask for the third, all three to judge a triple, or a table",
    "walks": "rdf2vec scores no triples, so use similar(), label() or vectors(), or train complex",
    "hierarchy": "give child for its ancestors, parent for its descendants, both to grade the pair, or a table of them",
    "words": "give word for its neighbours, analogy=(a, b, c), or a table of either",
    "languages": "give word for its translations, analogy=(a, b, c), or a table of either",
    "database": "give no question to fill the target's blanks, or a table of new rows",
}

WITHOUT_A_RUN = {"words": "of word vectors", "graph": "with further facts"}

SHOWN_NAMES = 10


class Model(Classes):
    """A trained model of any family, from `plonge.train` or `plonge.open`.

    It never changes, so threads can share it. Names are text: a number that is given as a name comes back as text.
    """

    def __init__(self, native: _native.Model) -> None:
        self._native = native
        self._has_told_of_known = False
        # Its folder may be moved or replaced later.
        self._settings = native.settings() if native.has_run() else None

    @cached_property
    def kind(self) -> Literal["graph", "walks", "hierarchy", "words", "languages", "database"]:
        """What the model is of, which decides what it can be asked."""
        return json.loads(self._native.kind())

    @property
    def metrics(self) -> dict[str, Any]:
        """The figures of its training and its evaluation, as in the run's `metrics.json`."""
        return dict(json.loads(self._native.metrics()))

    @property
    def settings(self) -> dict[str, Any]:
        """Every key that it was trained with, defaults included."""
        return dict(json.loads(self._settings or self._native.settings()))

    @property
    def history(self) -> pd.DataFrame:
        """A row for each epoch, with the fields of `Epoch`."""
        headings = [field.name for field in dataclasses.fields(Epoch)]
        return pd.DataFrame(json.loads(self._native.epochs()), columns=headings)

    @property
    def path(self) -> Path | None:
        """The run folder that it was trained in or opened from, if there is one."""
        return self._native.path()

    def predict(
        self,
        questions: Table | None = None,
        *,
        head: Names | None = None,
        relation: Names | None = None,
        tail: Names | None = None,
        child: Names | None = None,
        parent: Names | None = None,
        word: Names | None = None,
        analogy: Sequence[Name] | None = None,
        language: Language = "first",
        top: int = 10,
        include_known: bool = False,
        exclude_known: bool = False,
        candidates: Table | None = None,
        reasons: int = 0,
        evidence: bool = True,
        settings: Settings | None = None,
    ) -> pd.DataFrame:
        """Gives the best answers to one question or to many, best first.

        A graph takes two of `head`, `relation` and `tail` to ask for the third, all three to judge the triple, or
        one `relation` alone for its best new facts. A hierarchy takes `child`, `parent` or both. Words take `word` or
        `analogy`. A database takes nothing, to fill the blanks of its target, or new rows as `questions`. Any name but
        those of an analogy may be a list of names, and in a graph a label can stand for its name.

        With many questions, each answer begins with its question and with that question's `row`, from 0. One with an
        unknown name has a single row, with its message under `error`.

        Args:
            questions: A table or a file with a question on each row. A missing cell or column is what is asked for.
            analogy: `(a, b, c)`, for "a is to b as c is to what?"
            language: Which of two languages the question is in.
            top: How many answers each question gets.
            include_known: Facts that were trained on may be answers, as they are by default in a hierarchy.
            exclude_known: They may not, as is the default in a graph.
            candidates: Only these names may be answers.
            reasons: In a graph, how many of the paths and rules that raise its score most to give with each answer.
            evidence: In a graph, False answers from the embedding alone.
            settings: Keys such as `data.columns`, which say how to read `questions`.

        Raises:
            UnknownNameError: If a single question has an unknown name.
        """
        flags = {"include_known": include_known, "exclude_known": exclude_known, "evidence": evidence}
        wanted = _wanted(top, candidates, reasons=reasons, **flags)
        named = {"head": head, "relation": relation, "tail": tail, "child": child, "parent": parent, "word": word}
        given = {role: name for role, name in named.items() if name is not None}
        if questions is not None and (given or analogy is not None):
            raise UsageError("give a table of questions or the names of one question, and not both")
        if any(_tables.is_many(name) for name in given.values()):
            questions = _spread(given)
        if questions is not None:
            if isinstance(questions, str) and not os.path.exists(questions):
                raise UsageError(f"there is no file of questions {questions!r}; {HOW_TO_ASK[self.kind]}")
            source = _tables.source(questions, "the questions", math.inf if self.kind == "database" else 0)
            table, unknown = self._native.predict_rows(source, language, settings_json(settings), wanted)
            return frame(*table, unknown)
        parts: dict[str, object] = {role: _tables.one_name(name, role) for role, name in given.items()}
        words = None if analogy is None else _tables.names(analogy, "the analogy")
        question = to_json({**parts, "analogy": words, "language": language})
        try:
            answered = self._native.predict(question, wanted)
        except UnsupportedError as error:
            raise UnsupportedError(f"{error}; {HOW_TO_ASK[self.kind]}") from None
        if answered is None:
            raise UsageError(HOW_TO_ASK[self.kind])
        if self.kind == "graph" and not (include_known or exclude_known or self._has_told_of_known):
            self._tell_of_known(question)
        return frame(*answered[0], answered[1])

    def _tell_of_known(self, question: str) -> None:
        """Someone who asks for a fact that they trained on, and does not get it, should learn why."""
        is_shown = is_watched()
        known = self._native.known_answers(question) if is_shown or LOG.isEnabledFor(logging.INFO) else []
        if known:
            self._has_told_of_known = True
            note(f"already known from training, and left out without include_known=True: {_some_of(known)}", is_shown)

    def similar(
        self,
        names: Names | None = None,
        top: int = 10,
        *,
        of: VectorSet = "entities",
        candidates: Table | None = None,
        baseline: Baseline | None = None,
        words: "Model | StrPath | None" = None,
    ) -> pd.DataFrame:
        """Lists the names whose vectors are nearest: by cosine, or in a hierarchy by the negated distance.

        Args:
            names: One name, many, or with None all. With more than one, each row begins with its `query`.
            top: How many neighbours each name gets.
            of: The main set of any model, a graph's `"relations"`, the `"second"` language, or a database's `"rows"`.
            candidates: Only these names may be neighbours.
            baseline: For a graph, compares entities by their facts or by the `words` of their labels.
        """
        is_one = names is not None and not _tables.is_many(names)
        asked = _tables.asked_names(names)
        if baseline is None:
            (columns, failures), unknown = self._native.similar(asked, of, _wanted(top, candidates))
        elif of != "entities" or candidates is not None:
            raise UsageError("a baseline compares all the entities; leave out of and candidates")
        else:
            listed = self.names() if asked is None else asked
            (columns, failures), unknown = self._study(baseline, words, None).similar(listed, top), []
        if is_one and failures:
            raise failures[0]
        if is_one:
            del columns["query"]
        return frame(columns, failures, unknown)

    def with_facts(self, facts: Table, *, settings: Settings | None = None) -> "Model":
        """For a graph, gives a copy that also knows these facts, and has a vector for each entity that is new in them.

        It takes a moment and changes no other vector. The copy cannot be saved or pickled, so keep the facts.

        Args:
            settings: Keys such as `data.columns`, where this table is not read as the training data was.
        """
        native, placed = self._native.with_facts(_tables.source(facts, "the facts", 3), settings_json(settings))
        note(f"new entities: {_some_of(placed) or 'none'}", is_watched())
        return Model(native)

    def audit(
        self, top: int | None = None, *, relation: Name | None = None, progress: bool | None = None
    ) -> pd.DataFrame:
        """For a graph, lists the training facts that are most likely wrong, worst first.

        Each is judged by models that did not train on it, so this takes longer than the training did. A `score` below
        0 means that the rest of the graph speaks against the fact.

        Args:
            top: How many facts to list. None lists all.
            relation: Only facts of this relation.
        """
        if top is not None and top < 1:
            raise UsageError("top must be at least 1")
        task = _native.audit(self._native, None if relation is None else _tables.one_name(relation, "relation"), top)
        suspects = pd.DataFrame(json.loads(wait(task, progress, None, None)[1] or "[]"))
        first = ["head", "relation", "tail", "score"]
        return suspects.reindex(columns=first + [column for column in suspects if column not in first])

    def ask(self, queries: Iterable[Mapping[str, Any] | str], **wanted: object) -> list[dict[str, Any]]:
        """Answers the library's own queries with plain dicts, as a service may want them.

        >>> model.ask([{"tails": {"head": "Lyon", "relation": "city_in"}}], top=3)  # doctest: +SKIP

        A question that fails has its message under `"error"`. The keywords are `top`, `include_known`,
        `exclude_known`, `candidates`, `reasons` and `evidence`.
        """
        return list(json.loads(self._native.ask(to_json(list(queries)), to_json(wanted))))

    def names(self, of: VectorSet = "entities") -> list[str]:
        """The names that have a vector, in the order of `vectors`."""
        return self._native.names(of)

    def __contains__(self, name: Name) -> bool:
        return self._native.knows([_tables.one_name(name, "the name")], "entities")[0]

    def vectors(self, names: Iterable[Name] | None = None, *, of: VectorSet = "entities") -> tuple[list[str], Matrix]:
        """Gives `names`, or else all names, and a new matrix with a row for each. `of` is as in `similar`."""
        asked = _tables.asked_names(names)
        return self.names(of) if asked is None else asked, _matrix(*self._native.vectors(asked, of))

    def project(self, vectors: object, language: Language = "first") -> tuple[list[str], Matrix]:
        """Maps other vectors of one of two languages into their shared space.

        Args:
            vectors: Names with their matrix, or gensim's `KeyedVectors`, from the same source as that language's.
        """
        words, values, dim = _tables.vectors(vectors, "the vectors")
        return words, _matrix(*self._native.project(words, values, dim, {"first": "entities"}.get(language, language)))

    def to_gensim(self, of: VectorSet = "entities") -> Any:  # noqa: ANN401
        """Gives the vectors as gensim's `KeyedVectors`, or those of `poincare` as its `PoincareKeyedVectors`."""
        from gensim.models import KeyedVectors
        from gensim.models.poincare import PoincareKeyedVectors

        names, matrix = self.vectors(of=of)
        is_in_ball = self.kind == "hierarchy" and self.settings["model"] == "poincare"
        keyed = (PoincareKeyedVectors if is_in_ball else KeyedVectors)(matrix.shape[1], 0, dtype=matrix.dtype.type)
        keyed.add_vectors(names, matrix)
        return keyed

    def evaluate(
        self,
        table: Table | None = None,
        *,
        split: Literal["test", "valid"] = "test",
        negatives: Table | None = None,
        senses: Table | None = None,
        settings: Settings | None = None,
    ) -> dict[str, Any]:
        """Evaluates on a held-out split, and gives the figures as `plonge eval --json` prints them.

        Args:
            table: In place of the split: triples, rated pairs of words, analogies or a dictionary.
            negatives: For a graph, false triples to classify beside the true ones.
            senses: For a hierarchy, a word of `table` and one of its nodes on each row.
            settings: Keys such as `data.columns`, where these tables are not read as the training data was.
        """
        sources = (
            _tables.optional_source(table, "the table"),
            _tables.optional_source(negatives, "the negatives"),
            _tables.optional_source(senses, "the senses"),
        )
        return dict(json.loads(self._native.evaluate(split, *sources, settings_json(settings))))

    def save(self, path: StrPath, *, overwrite: bool = False) -> None:
        """Writes a run folder, which `plonge.open` and the command line read."""
        self._native.save(path, overwrite)

    def export(
        self,
        out: StrPath,
        format: Literal["tsv", "word2vec", "word2vec-bin", "npy", "safetensors"] | None = None,
        *,
        of: VectorSet = "entities",
        apply_to: StrPath | None = None,
    ) -> dict[str, Any]:
        """Writes the vectors for other tools, in the `format` that the ending of `out` names unless it is given.

        Args:
            apply_to: For two languages, a file of other vectors to write as they come out of the map.
        """
        return dict(json.loads(self._native.export(out, format, of, apply_to)))

    def write_filled(
        self,
        out: StrPath,
        rows: Table | None = None,
        *,
        top: int = 10,
        candidates: Table | None = None,
        settings: Settings | None = None,
    ) -> int:
        """For a database, writes new `rows` or else the target's own file with the blanks filled.

        `out` ends in `.csv` or `.tsv`, or is a copy of the SQLite file. Returns how many rows were answered.
        """
        if rows is None and self.kind == "database" and self.settings["data.path"] == "memory:":
            raise UsageError("these tables have no file to copy; give new rows, or fill your own from predict()")
        source = _tables.optional_source(rows, "the new rows", math.inf)
        return self._native.write_filled(source, settings_json(settings), _wanted(top, candidates), out)

    def draw(self, out: StrPath | None = None, *, centre: Name | None = None, zoom: float | None = None) -> Picture:
        """Draws the Poincaré disk, or RelBERT's attention.

        Args:
            out: A file to write it to as well.
            centre: The node to move to the middle.
            zoom: Multiplies every distance from the origin. 1 gives the true positions.
        """
        return Picture(self._native.draw(None if centre is None else _tables.one_name(centre, "centre"), zoom, out))

    def report(self, out: StrPath | None = None) -> Page:
        """Gives one HTML page with the figures, the curves and a map of the vectors, and writes it to `out`."""
        return report([self], out)

    def __repr__(self) -> str:
        name = self.settings["model"] if self._native.has_run() else WITHOUT_A_RUN[self.kind]
        return f"<plonge.Model {name}{'' if self.path is None else f' in {self.path}'}>"

    def _repr_html_(self) -> str | None:
        try:
            return f"<div><p><code>{html.escape(repr(self))}</code></p>{self._native.metrics_html()}</div>"
        except (RefusedError, UnsupportedError):
            return None

    def __reduce__(self) -> tuple[Callable[..., "Model"], tuple[object, ...]]:
        if self._native.has_run() or self.kind != "words":
            return _of_files, (self._native.files(),)
        return _of_vectors, _tables.vectors(self.vectors(), "the vectors")

    def __copy__(self) -> "Model":
        return self

    def __deepcopy__(self, memo: object) -> "Model":
        return self


def _some_of(names: list[str]) -> str:
    rest = f", and {len(names) - SHOWN_NAMES} more" if len(names) > SHOWN_NAMES else ""
    return ", ".join(names[:SHOWN_NAMES]) + rest


def _of_files(files: list[tuple[str, bytes]]) -> Model:
    return Model(_native.Model.of_files(files))


def _of_vectors(words: list[str], values: bytes, dim: int) -> Model:
    return Model(_native.Model.of_vectors(words, values, dim))


def _matrix(values: bytearray, dtype: str, dim: int) -> Matrix:
    return np.frombuffer(values, dtype).reshape(-1, dim)


def _wanted(top: int, candidates: Table | None, **others: int) -> str:
    if isinstance(candidates, str) and not os.path.exists(candidates):
        candidates = [candidates]
    listed = None if candidates is None else _tables.names(candidates, "the candidates")
    return to_json({"top": top, "candidates": listed, **others})


def _spread(given: Mapping[str, Any]) -> dict[str, list[Any]]:
    """Lists of names as columns, beside which each single name is repeated."""
    lists = {role: _tables.names(names, role) for role, names in given.items() if _tables.is_many(names)}
    rows = len(next(iter(lists.values())))
    return {role: lists.get(role, [name] * rows) for role, name in given.items()}


def open(path: StrPath, *, device: Device = "cpu", encoding: str | None = None) -> Model:
    """Opens a run folder, or a file of word vectors that any tool wrote.

    Args:
        device: Where the model evaluates and answers. All but a model of triples use a GPU only for large batches.
        encoding: That of a file of vectors, if it is not UTF-8.
    """
    return Model(_native.Model.open(os.path.abspath(path), device, encoding))


def report(models: Iterable[Model | StrPath], out: StrPath | None = None) -> Page:
    """Gives the HTML page of one model or run folder, or the one that compares several, and writes it to `out`."""
    listed = models if _tables.is_many(models) else [models]
    opened = [model if isinstance(model, Model) else open(model) for model in listed]  # type: ignore[arg-type]
    return Page(_native.report([model._native for model in opened], out))
