"""A scikit-learn transformer from names to vectors."""

from typing import Any, Literal

import numpy as np
import numpy.typing as npt
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from plonge import _tables
from plonge._model import Matrix, Model, VectorSet, open
from plonge._settings import StrPath
from plonge._tables import Table
from plonge.errors import DataError, UnknownNameError, UsageError

__all__ = ["Embedder"]


class Embedder(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Replaces each name by its vector. The vectors of several columns stand side by side.

    Fitting trains nothing, so the model should not have been trained on the labels that are to be predicted.

    Args:
        model: A trained model, or the path of a run or of word vectors.
        unknown: What a missing value or a name without a vector gives: an error, zeros, or NaN for an imputer.
        of: The set of vectors, as in `Model.similar`.
    """

    def __init__(
        self, model: Model | StrPath, *, unknown: Literal["error", "zero", "nan"] = "error", of: VectorSet = "entities"
    ) -> None:
        self.model = model
        self.unknown = unknown
        self.of = of

    def fit(self, X: Table, y: object = None) -> "Embedder":
        if self.unknown not in ("error", "zero", "nan"):
            raise UsageError(f'unknown must be "error", "zero" or "nan", not {self.unknown!r}')
        self.model_ = self.model if isinstance(self.model, Model) else open(self.model)
        headings = _frame(X).columns
        self.n_features_in_ = len(headings)
        if all(isinstance(heading, str) for heading in headings):
            self.feature_names_in_ = headings.to_numpy(object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        return self

    def transform(self, X: Table) -> Matrix:
        check_is_fitted(self)
        table = _frame(X)
        fitted = list(getattr(self, "feature_names_in_", []))
        if fitted and set(fitted) == set(table.columns):
            table = table[fitted]
        if table.shape[1] != self.n_features_in_:
            raise DataError(f"X: has {table.shape[1]} columns, and the Embedder was fitted on {self.n_features_in_}")
        return np.hstack([self._vectors(column) for _, column in table.items()])

    def _vectors(self, column: "pd.Series[Any]") -> Matrix:
        rows = np.arange(len(column)) if self.unknown == "error" else np.flatnonzero(column.notna())
        names = np.array(_tables.names(column.iloc[rows], "X"), dtype=object)
        is_known = np.array(self.model_._native.knows(names.tolist(), self.of), dtype=bool)
        try:
            _, known = self.model_.vectors((names if self.unknown == "error" else names[is_known]).tolist(), of=self.of)
        except UnknownNameError as error:
            place = f'X, row {is_known.argmin()} (from 0), column "{column.name}"'
            error.args = (f'{place}: {error}; correct it, or give the Embedder unknown="zero"',)
            raise
        matrix = np.full((len(column), known.shape[1]), 0.0 if self.unknown == "zero" else np.nan, known.dtype)
        matrix[rows[is_known]] = known
        return matrix

    def get_feature_names_out(self, input_features: Any = None) -> npt.NDArray[np.object_]:  # noqa: ANN401
        check_is_fitted(self)
        numbered = [f"x{number}" for number in range(self.n_features_in_)]
        headings = getattr(self, "feature_names_in_", numbered) if input_features is None else input_features
        dim = self.model_.vectors([], of=self.of)[1].shape[1]
        return np.array([f"{heading}_{number}" for heading in headings for number in range(dim)], dtype=object)

    def __sklearn_tags__(self) -> Any:  # noqa: ANN401
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.one_d_array = True
        tags.input_tags.allow_nan = self.unknown != "error"
        return tags


def _frame(table: Table) -> pd.DataFrame:
    converted = table.to_pandas() if hasattr(table, "to_pandas") else table
    return pd.DataFrame(converted)
