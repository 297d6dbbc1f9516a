"""Tables as sources of rows. Typed columns cross by Arrow's C interface, and Python's objects one by one."""

import datetime
import decimal
import enum
import numbers
import operator
import os
import uuid
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

from plonge._native import Source
from plonge.errors import DataError, _in_row

Table: TypeAlias = Any
"""A path, a pandas, Polars or Arrow table, a NumPy array, a dict of columns, or an iterable of rows."""

Name: TypeAlias = str | int

ROLES = ("head", "relation", "tail", "child", "parent")


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def is_many(value: object) -> bool:
    return isinstance(value, Iterable | pa.Array | pa.ChunkedArray) and not isinstance(value, str | bytes)


def is_typed(value: object) -> bool:
    """Whether it is a table or a column of a library, and no plain collection."""
    return isinstance(value, pd.DataFrame | pd.Series | pd.Index | pa.Array) or hasattr(value, "__arrow_c_stream__")


def plain(cell: object) -> object:
    """`cell` as text, a number or None, or else as it is."""
    if cell is pd.NA or cell is pd.NaT:
        return None
    if isinstance(cell, np.datetime64 | datetime.datetime):
        moment = pd.Timestamp(cell)
        return None if pd.isna(moment) else moment.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(cell, datetime.timedelta):
        return cell.total_seconds()
    if isinstance(cell, np.bool_):
        return bool(cell)
    if isinstance(cell, np.floating | decimal.Decimal):
        return float(str(cell))
    if isinstance(cell, enum.Enum):
        return cell.name
    if isinstance(cell, numbers.Integral | datetime.date | datetime.time | uuid.UUID | os.PathLike | pd.Period):
        return str(cell)
    return cell


def of_columns(name: str, headings: Iterable[object] | None, columns: Iterable[object]) -> Source:
    labels = None if headings is None else [str(heading) for heading in headings]
    return Source.of_columns(name, labels, list(columns), plain)


def source(table: Table, name: str, width: float = 0) -> Source:
    """`name` is what messages call it. A pandas table of less than this `width` takes in a named index."""
    if is_path(table):
        return Source.of_file(table)
    if isinstance(table, pd.DataFrame):
        return _of_pandas(table, name, width)
    if isinstance(table, pd.Series | pd.Index):
        return of_columns(name, None if table.name is None else [table.name], [_column(table)])
    if isinstance(table, pa.Array | pa.ChunkedArray):
        return of_columns(name, None, [pa.table({"": table})])
    if hasattr(table, "__arrow_c_stream__"):
        return Source.of_arrow(name, table.to_frame() if hasattr(table, "to_frame") else table)
    if isinstance(table, np.ndarray):
        return _of_pandas(pd.DataFrame(table), name, width)
    if isinstance(table, Mapping) and any(isinstance(column, Mapping | pd.Series) for column in table.values()):
        return _of_pandas(pd.DataFrame(dict(table)), name, width)
    if isinstance(table, Mapping) and all(is_many(column) for column in table.values()):
        return of_columns(name, table, (list(column) for column in table.values()))
    if is_many(table) and not isinstance(table, Mapping):
        return _of_rows(table if isinstance(table, list) else list(table), name)
    hint = "; call its collect() first" if hasattr(table, "collect") else ""
    raise DataError(f"{name}: a {type(table).__name__} is no path, table or list of rows{hint}")


def optional_source(table: Table | None, name: str, width: float = 2) -> Source | None:
    return None if table is None else source(table, name, width)


def _of_pandas(table: pd.DataFrame, name: str, width: float) -> Source:
    levels: list[Any] = [level for level in table.index.names if level is not None and level not in table.columns]
    if table.shape[1] >= width:
        levels = [level for level in levels if level in ROLES]
    labels = [*levels, *table.columns]
    columns: list[Any] = [*map(table.index.get_level_values, levels), *(column for _, column in table.items())]
    # pandas numbers the columns that have no names.
    is_numbered = all(isinstance(label, numbers.Integral) and label < 1000 for label in labels)
    return of_columns(name, None if is_numbered else labels, map(_column, columns))


def _column(column: "pd.Series[Any] | pd.Index[Any]") -> object:
    if column.dtype != object and not isinstance(column.dtype, pd.PeriodDtype):
        try:
            return pa.table({"": pa.array(column, from_pandas=True)})
        except (pa.ArrowException, TypeError):
            pass  # Arrow has no such type, and the cells go one by one.
    return column.tolist()


def _of_rows(rows: Sequence[Any], name: str) -> Source:
    if not rows:
        return of_columns(name, None, [])
    first = rows[0]
    if isinstance(first, Mapping) and all(isinstance(row, Mapping) for row in rows):
        headings = list(dict.fromkeys(key for row in rows for key in row))
        return of_columns(name, headings, ([row.get(key) for row in rows] for key in headings))
    if not is_many(first):
        return of_columns(name, None, [rows])
    width = len(first)
    kinds = set(map(type, rows))
    if not kinds <= {tuple, list} or set(map(len, rows)) != {width}:
        for number, row in enumerate(rows):
            if not is_many(row) or isinstance(row, Mapping | set) or len(row) != width:
                raise _in_row(name, number, f"{row!r} is not a row of {width} cells, as the first is; correct it")
    columns = (list(map(operator.itemgetter(place), rows)) for place in range(width))
    return of_columns(name, getattr(first, "_fields", None), columns)


def names(values: Table, name: str, encoding: str | None = None) -> list[str]:
    """Many names as text. A path is a file with one on each line."""
    if is_many(values) and not is_typed(values) and not isinstance(values, np.ndarray):
        values = list(values)
        if all(type(value) is str for value in values):
            return values
        return of_columns(name, None, [values]).names(None)
    return source(values, name).names(encoding)


def asked_names(given: Name | Iterable[Name] | None) -> list[str] | None:
    """One name or many as a list. None, which asks for all, stays None."""
    return None if given is None else names(given if is_many(given) else [given], "the names")


def one_name(value: object, role: str) -> str:
    return value if type(value) is str else names([value], role)[0]


def labels(table: Table, name: str) -> Source:
    """Entities and their labels, which may also be a dict or a Series from one to the other."""
    if isinstance(table, pd.Series):
        return of_columns(name, ["entity", "label"], [_column(table.index), _column(table)])
    return pairs(table, name, ["entity", "label"])


def pairs(table: Table, name: str, headings: list[str]) -> Source:
    """Two columns, which may also be a dict from the first to the second, and then get these `headings`."""
    if isinstance(table, Mapping) and not any(is_many(second) for second in table.values()):
        return of_columns(name, headings, [list(table), list(table.values())])
    return source(table, name, 2)


def vectors(given: Any, name: str) -> tuple[list[str], bytes, int]:  # noqa: ANN401
    """Names with their matrix, or gensim's `KeyedVectors`, as names, 32-bit floats and their width."""
    words, matrix = (given.index_to_key, given.vectors) if hasattr(given, "index_to_key") else given
    values = np.asarray(matrix, dtype=np.float32)
    if values.ndim != 2:
        raise DataError(f"{name}: the vectors have the shape {values.shape}; give a matrix with a row for each word")
    return names(words, name), values.tobytes(), values.shape[1]
