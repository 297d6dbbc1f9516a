"""What a program gives as data, in the form that its model takes."""

import itertools
import json
import math
import os
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from plonge import _native, _networks, _tables
from plonge._model import Model
from plonge._settings import settings_json
from plonge.errors import DataError, _in_row

Data: TypeAlias = Any
"""A path, a table, a NetworkX graph, a dict of tables, or an iterable of sentences."""

GRAPH_PARTS = ("train", "valid", "test", "valid_negatives", "test_negatives", "nodes")
LANGUAGES = ("first", "second", "pairs")

SENTENCES_AT_ONCE = 32_768


def convert(job: _native.Job, data: Data) -> tuple[_native.Job, _native.Data]:
    """The job comes back with what the data itself says, such as that its edges have no direction."""
    kind = json.loads(job.data_kind())
    if kind == "graph":
        return job, _graph(job, data)
    if kind == "text":
        return job, _native.Data.of_text(_text(job, data, "the text"))
    if kind == "languages":
        return job, _languages(job, data)
    if kind == "database":
        return job, _database(data)
    if not _networks.is_network(data):
        return job, _native.Data.of_hierarchy(_tables.source(data, "the edges", 2))
    job = job.with_defaults(settings_json({"data.undirected": None if data.is_directed() else True}))
    return job, _native.Data.of_hierarchy(_networks.edges(data))


def _require_keys(given: Data, needed: tuple[str, ...], allowed: tuple[str, ...]) -> None:
    if not isinstance(given, Mapping) or not set(needed) <= set(given) <= set(allowed):
        found = f"the keys {list(given)}" if isinstance(given, Mapping) else f"a {type(given).__name__}"
        others = list(allowed[len(needed) :])
        raise DataError(f"the data: give a dict with {list(needed)}, and perhaps {others}, and not {found}")


def _graph(job: _native.Job, data: Data) -> _native.Data:
    def facts(part: Data, name: str) -> _native.Source:
        if _networks.is_network(part):
            return _networks.facts(part, job.has("data.columns"))
        return _tables.source(part, name, 3)

    if not (isinstance(data, Mapping) and set(data) & set(GRAPH_PARTS)):
        return _native.Data.of_graph(facts(data, "the facts"), {})
    _require_keys(data, GRAPH_PARTS[:1], GRAPH_PARTS)
    parts = {split: facts(part, f"the {split} split") for split, part in data.items() if split != "nodes"}
    if "nodes" in data:
        parts["nodes"] = _tables.source(data["nodes"], "the nodes", math.inf)
    return _native.Data.of_graph(parts.pop("train"), parts)


def _database(data: Data) -> _native.Data:
    def is_table(value: object) -> bool:
        if isinstance(value, list):
            return bool(value) and _tables.is_many(value[0])
        if isinstance(value, Mapping):
            return any(_tables.is_many(column) for column in value.values())
        return _tables.is_path(value) or hasattr(value, "columns")

    is_several = isinstance(data, Mapping) and any(is_table(value) for value in data.values())
    tables = {str(name): table for name, table in data.items()} if is_several else {"table": data}
    return _native.Data.of_database([(name, _tables.source(table, name, math.inf)) for name, table in tables.items()])


def _languages(job: _native.Job, data: Data) -> _native.Data:
    def language(side: str) -> _native.Language:
        given = data[side]
        name = f"the {side} language"
        if _tables.is_path(given):
            return _native.Language.at_path(os.fspath(given))
        given = given.vectors() if isinstance(given, Model) else getattr(given, "wv", given)
        has_matrix = isinstance(given, tuple) and len(given) == 2 and isinstance(given[1], np.ndarray)
        if has_matrix or hasattr(given, "index_to_key"):
            return _native.Language.of_vectors(*_tables.vectors(given, name))
        return _native.Language.of_text(_text(job, given, name))

    _require_keys(data, LANGUAGES[:2], LANGUAGES)
    pairs = data.get("pairs")
    dictionary = None if pairs is None else _tables.pairs(pairs, "the pairs", ["word", "translation"])
    return _native.Data.of_languages(language("first"), language("second"), dictionary)


def _text(job: _native.Job, sentences: Data, name: str) -> _native.Text:
    if _tables.is_typed(sentences):
        lists = _lists_of_words(sentences)
        if lists is None:
            return job.text(_tables.source(sentences, name))
        sentences = lists
    if not _tables.is_many(sentences) or isinstance(sentences, Mapping):
        raise DataError(f"{name}: a {type(sentences).__name__} is no path and no iterable of sentences")
    text = job.text(None)
    row = 0
    for is_whole, group in itertools.groupby(sentences, lambda sentence: isinstance(sentence, str)):
        while batch := list(itertools.islice(group, SENTENCES_AT_ONCE)):
            try:
                (text.add_sentences if is_whole else text.add_words)(batch)
            except (TypeError, UnicodeError):
                text.add_words([_words(sentence, name, number) for number, sentence in enumerate(batch, row)])
            row += len(batch)
    return text


def _lists_of_words(column: Data) -> Iterable[Any] | None:
    """The cells of a column whose sentences are already cut into words."""
    if isinstance(column, pd.Series):
        return column.tolist() if len(column) and _tables.is_many(column.iloc[0]) else None
    if isinstance(column, pa.Array | pa.ChunkedArray):
        return column.to_pylist() if pa.types.is_nested(column.type) else None
    is_of_polars = hasattr(column, "to_list") and hasattr(column.dtype, "is_nested")
    return column.to_list() if is_of_polars and column.dtype.is_nested() else None


def _words(sentence: Any, name: str, row: int) -> list[str]:  # noqa: ANN401
    if isinstance(sentence, str):
        words = [sentence]
    elif _tables.is_many(sentence):
        words = list(sentence)
    else:
        raise _in_row(name, row, f"the sentence is {sentence!r}; give text or a list of words, or remove the row")
    for word in words:
        if not isinstance(word, str) or any("\ud800" <= letter <= "\udfff" for letter in word):
            raise _in_row(name, row, f"{word!r} is not text; convert it, or remove the row")
    return words
