"""Turn a table into the inputs and target that the forecast and the trained ensemble both see."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array, issparse
from sklearn.utils import gen_batches

from .. import _validate
from .._validate import Array
from ._wording import first_cell, listing

Table: TypeAlias = pd.DataFrame | NDArray | csr_array

MOST_CATEGORIES = 200
CLIP = 4.0
_SPARSE_REACH = 2.0
_BLOCK_ENTRIES = 2**22
_LEAST_VARIANCE = 1e-16  # rounding can leave none where one row has nearly all the weight


class Encoding:
    """Indicators for categories, standardised columns, and a constant in place of the features' bias.

    Standardising alone can make a few rows far longer than the rest, and the theory fails on such heavy
    tails. So a sparse column, in which most rows sit at one end, is shrunk to within `_SPARSE_REACH` of its
    mean, and every value is clipped at `CLIP`. A row of weight w counts as w copies of it.
    """

    clip = CLIP

    def __init__(self, X: Table, weights: Array | None = None, *, tame_tails: bool = True) -> None:
        weights = np.ones(X.shape[0]) if weights is None else weights
        total = weights.sum()
        self.levels = _levels(X) if isinstance(X, pd.DataFrame) else {}
        # Two categories need one indicator, so that yes/no is the same as 1/0.
        widths = [len(levels) if len(levels) != 2 else 1 for levels in self.levels.values()]
        self.numeric = [j for j in range(X.shape[1]) if j not in self.levels]
        self.source = np.append(self.numeric, np.repeat(list(self.levels), widths)).astype(int)
        batches = list(row_blocks(X.shape[0], len(self.source)))

        low, high = np.full(len(self.source), np.inf), np.full(len(self.source), -np.inf)
        for block in (self._numbers(X, batch) for batch in batches):
            low, high = np.minimum(low, block.min(axis=0)), np.maximum(high, block.max(axis=0))
        self.varies = high > low
        low, span = low[self.varies], (high - low)[self.varies]
        mean, square, at_low, at_high = np.zeros((4, len(low)))
        for batch in batches:  # on [0, 1], where no unit can overflow or cancel
            unit = (self._numbers(X, batch)[:, self.varies] - low) / span
            mean += (weights[batch, None] * unit).sum(axis=0) / total
            square += (weights[batch, None] * unit**2).sum(axis=0) / total
            at_low += weights[batch] @ (unit == 0)
            at_high += weights[batch] @ (unit == 1)
        sparse = tame_tails & (2 * np.maximum(at_low, at_high) > total)
        if not tame_tails:
            self.clip = np.inf
        self.centre = low + span * mean
        self.scale = span * np.maximum(
            np.sqrt(np.maximum(square - mean**2, _LEAST_VARIANCE)),
            sparse * np.maximum(mean, 1 - mean) / _SPARSE_REACH,
        )
        self.dimension = len(low) + 1

    def apply(self, X: Table, rows: slice | NDArray) -> Array:
        """The encoded inputs of some rows. A category that training did not have sets no indicator."""
        scaled = (self._numbers(X, rows)[:, self.varies] - self.centre) / self.scale
        return np.column_stack([scaled.clip(-self.clip, self.clip), np.ones(len(scaled))])

    def require_same_types(self, X: Table) -> None:
        """Refuse a table to predict from whose categories are not in the columns where training had them."""
        for j, (name, dtype) in enumerate(pd.DataFrame(_dense(X[:1])).dtypes.items()):
            if (dtype.kind == "O") != (j in self.levels):
                kind = "categories" if j in self.levels else "numbers"
                raise ValueError(f"Column {listing([name])} held {kind} in training; give it the same type.")

    def _numbers(self, X: Table, rows: slice | NDArray) -> Array:
        if not self.levels:
            return np.asarray(X.iloc[rows] if isinstance(X, pd.DataFrame) else _dense(X[rows]), dtype=float)
        block = pd.DataFrame(X).iloc[rows]
        parts = [block.iloc[:, self.numeric].to_numpy(float)]
        for j, levels in self.levels.items():
            indicators = levels.get_indexer(block.iloc[:, j].astype(str))[:, None] == np.arange(len(levels))
            parts.append(indicators[:, 1:] if len(levels) == 2 else indicators)
        return np.hstack(parts)


def encode_table(X: ArrayLike | pd.DataFrame, *, tame_tails: bool = True) -> Array:
    """Prepare a table as :func:`plan` and :class:`RandomFeatureEnsemble` do.

    Give the result to :func:`estimate_task`, with a centred target, to forecast the estimator's error with
    any features.

    Args:
        X: An array, or a DataFrame, whose text and `category` columns are categories.
        tame_tails: If `False`, columns are only standardised: none is shrunk, and no value is clipped.

    Returns:
        An array of the numeric columns that vary, then the categories' indicators, then a constant 1.

    Example:
        >>> rfe.encode_table(pd.DataFrame({"kind": ["a", "b"], "mass": [70, 50]}))
        array([[ 1., -1.,  1.],
               [-1.,  1.,  1.]])
    """
    table = checked_table(X)
    encoding = Encoding(table, tame_tails=tame_tails)
    _validate.require_memory(32.0 * len(table) * encoding.dimension, "Encoding X", "Use fewer rows.")
    return encoding.apply(table, slice(None))


def checked_table(X: ArrayLike | pd.DataFrame) -> pd.DataFrame | NDArray:
    return checked_frame(X) if isinstance(X, pd.DataFrame) else _validate.numbers("X", X, ndim=2)


def _dense(X: Any) -> Any:
    return X.toarray() if issparse(X) else X


def row_blocks(rows: int, width: int) -> Iterator[slice]:
    """Slices of rows that are small enough to hold at this width."""
    return gen_batches(rows, max(1, _BLOCK_ENTRIES // width))


def checked_frame(X: pd.DataFrame) -> pd.DataFrame:
    """Refuse a DataFrame with a cell or a column that is neither a finite number nor a category."""
    if X.empty:
        raise ValueError(f"There are {len(X)} rows and {X.shape[1]} input columns; both must be at least 1.")
    X = X.infer_objects()
    for _, column in X.items():
        _check_column(column)
    return X


def encode_target(y: ArrayLike, rows: int) -> tuple[Array, list[str] | None]:
    """The target as numbers. Two labels become 0 and 1 in sorted order, and are returned as well."""
    if np.shape(y) not in [(rows,), (rows, 1)]:
        raise ValueError(f"y must have one value for each of X's {rows:,} rows, but has shape {np.shape(y)}.")
    column = y if isinstance(y, pd.Series) else pd.Series(np.ravel(y))
    column = column.infer_objects().rename("y" if column.name is None else column.name)
    _check_column(column)
    if column.dtype.kind != "O":
        return _validate.numbers("y", column.to_numpy(float)), None
    codes, labels = pd.factorize(column.astype(str), sort=True)
    if len(labels) > 2:
        raise ValueError(
            f"The target {listing([column.name])} has {len(labels):,} classes ({listing(labels)}), but "
            "it must be a number or have two classes. Make a column that tells one class from the rest."
        )
    return codes.astype(float), list(labels)


def encode_targets(y: ArrayLike, rows: int) -> Array:
    """Several targets, which must all be numbers."""
    if isinstance(y, pd.DataFrame):
        y = checked_frame(y)
    if len(targets := _validate.numbers("y", y, ndim=2)) != rows:
        raise ValueError(f"y must have a row for each of X's {rows:,} rows, but has shape {targets.shape}.")
    return targets.astype(float)


def _check_column(column: pd.Series) -> None:
    if column.dtype.kind not in "biufO":
        raise ValueError(
            f"Column {listing([column.name])} has type {column.dtype}; convert it to real numbers."
        )
    if (missing := column.isna() | column.isin([np.inf, -np.inf])).any():
        raise ValueError(
            f"A value is missing (NaN) or infinite: {first_cell(column, missing)}. Fill it or drop the row."
        )
    if column.dtype.kind == "O" and not isinstance(column.dtype, pd.CategoricalDtype):
        values = pd.Series(column.astype(str).unique())
        if (numeric := pd.to_numeric(values.str.replace(",", "."), errors="coerce").notna()).any():
            example = first_cell(column, column.astype(str) == values[numeric.idxmin()])
            raise ValueError(
                f"Numbers are stored as text or mixed with it: {example}. "
                "Convert the column with pandas.to_numeric or, for categories, with astype('category')."
            )


def _levels(X: pd.DataFrame) -> dict[int, pd.Index]:
    """The sorted categories of each column that has them, by position."""
    levels = {}
    for j, (name, column) in enumerate(X.items()):
        if column.dtype.kind == "O":
            levels[j] = pd.Index(column.unique()).astype(str).unique().sort_values()
            if len(levels[j]) > min(MOST_CATEGORIES, max(20, len(X) // 2)):
                raise ValueError(
                    f"Column {listing([name])} has {len(levels[j]):,} different values in {len(X):,} rows "
                    f"({listing(levels[j], 3)}): too many for categories. Drop it (--drop) if it is an "
                    "identifier; otherwise convert it to numbers or merge its rare values."
                )
    return levels
