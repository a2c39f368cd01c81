"""Turn a table into the inputs that the forecast and the trained ensemble both see."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array, issparse
from sklearn.utils import gen_batches

from .. import _validate
from .._validate import Array
from . import _cells
from ._columns import Kind, most_categories, typed
from ._reading import Reading
from ._wording import first_cell, listing

Table: TypeAlias = pd.DataFrame | NDArray | csr_array

CLIP = 4.0
RARE = 5  # a category or a gap in fewer rows than this teaches too little
_MOST_KEPT = 100  # categories of a column whose rare ones are pooled
_LEAST_COVERED = 0.1  # the share of rows that they must have
_SPARSE_REACH = 2.0
_BLOCK_ENTRIES = 2**22
_LEAST_VARIANCE = 1e-16  # rounding can leave none where one row has nearly all the weight


class Encoding:
    """Indicators for categories and gaps, standardised columns, and a constant in place of a bias.

    Standardising alone can make a few rows far longer than the rest, and the theory fails on such heavy
    tails. So a sparse column, in which most rows sit at one end, is shrunk to within `_SPARSE_REACH` of its
    mean, and every value is clipped at `CLIP`. A gap takes the mean. A row of weight w counts as w copies.
    """

    # The defaults serve pickles of release 0.1.0.
    clip = CLIP
    gaps: list[int] = []
    dates: list[int] = []
    pooled: list[int] = []
    spelling: tuple[str | None, str | None] = None, None

    def __init__(self, X: Table, weights: Array | None = None, *, tame_tails: bool = True) -> None:
        weights = np.ones(X.shape[0]) if weights is None else weights
        self.levels: dict[int, pd.Index] = {}
        if isinstance(X, pd.DataFrame):
            self._learn_types(X)
        self.numeric = [j for j in range(X.shape[1]) if j not in self.levels]
        blocks = row_blocks(X.shape[0], X.shape[1])
        lacking = np.sum([weights[rows] @ np.isnan(self._numeric(X, rows)) for rows in blocks], axis=0)
        self.gaps = np.flatnonzero(lacking >= RARE).tolist()  # as positions among the numeric columns
        widths = [len(levels) - self._shares_indicator(j) for j, levels in self.levels.items()]
        indicated = np.repeat(list(self.levels), widths), np.take(self.numeric, self.gaps)
        self.source = np.concatenate([self.numeric, *indicated]).astype(int)
        if not tame_tails:
            self.clip = np.inf
        self._learn_scales(X, weights, tame_tails)

    def _learn_types(self, X: pd.DataFrame) -> None:
        self.spelling = X.attrs.get("spelling", self.spelling)
        self.dates, self.pooled = [j for j, dtype in enumerate(X.dtypes) if dtype.kind in "Mm"], []
        for j in (j for j, dtype in enumerate(X.dtypes) if dtype.kind == "O"):
            counts = _cells.categories(X.iloc[:, j]).value_counts().sort_index()
            if len(counts) > most_categories(len(X)):
                self.pooled.append(j)
                counts = counts[counts >= RARE].nlargest(_MOST_KEPT)
                if counts.sum() < _LEAST_COVERED * len(X):  # identifiers, or free text
                    counts = counts[:0]
            self.levels[j] = counts.index.sort_values()

    def _learn_scales(self, X: Table, weights: Array, tame_tails: bool) -> None:
        batches = list(row_blocks(X.shape[0], len(self.source)))
        low, high = np.full(len(self.source), np.inf), np.full(len(self.source), -np.inf)
        for block in (self._numbers(X, batch) for batch in batches):
            low, high = np.fmin(low, np.fmin.reduce(block)), np.fmax(high, np.fmax.reduce(block))
        self.varies = high > low
        low, span = low[self.varies], (high - low)[self.varies]
        sums = np.zeros((5, len(low)))
        for batch in batches:  # on [0, 1], where no unit can overflow or cancel
            unit = (self._numbers(X, batch)[:, self.varies] - low) / span
            known = ~np.isnan(unit)
            filled = np.where(known, unit, 0)
            sums += [weights[batch] @ term for term in (known, filled, filled**2, unit == 0, unit == 1)]
        mean, square, at_low, at_high = sums[1:] / sums[0]
        sparse = tame_tails & (2 * np.maximum(at_low, at_high) > 1)
        self.centre = low + span * mean
        self.scale = span * np.maximum(
            np.sqrt(np.maximum(square - mean**2, _LEAST_VARIANCE)),
            sparse * np.maximum(mean, 1 - mean) / _SPARSE_REACH,
        )
        self.dimension = len(low) + 1

    def apply(self, X: Table, rows: slice | NDArray) -> Array:
        """The encoded inputs of some rows. A category that is pooled, or new, sets no indicator."""
        scaled = (self._numbers(X, rows)[:, self.varies] - self.centre) / self.scale
        return np.column_stack([np.nan_to_num(scaled.clip(-self.clip, self.clip)), np.ones(len(scaled))])

    def conform(self, X: Table) -> Table:
        """A table to predict from, with each column read as it was in training."""
        if not isinstance(X, pd.DataFrame):
            if not self.levels and not self.dates:
                return X
            X = pd.DataFrame(_dense(X))
        kinds: dict[int, Kind] = dict.fromkeys(self.numeric, "numbers")
        kinds.update(dict.fromkeys(self.dates, "dates"))
        kinds.update(dict.fromkeys(self.levels, "labels"))
        X = X.infer_objects()
        for j, (name, column) in enumerate(X.items()):
            if kinds[j] != "labels" and isinstance(column.dtype, pd.CategoricalDtype):
                X.isetitem(j, column.astype(object).infer_objects())
            elif not self._can_be(j, kinds[j], column):
                kind = kinds[j].replace("labels", "categories")
                raise ValueError(f"Column {listing([name])} held {kind} in training; give it the same type.")
        return checked_frame(X, Reading(*self.spelling), kinds)

    def _can_be(self, j: int, kind: Kind, column: pd.Series) -> bool:
        if column.dtype.kind == "O" or column.isna().all():
            return True
        if kind != "labels":
            return (column.dtype.kind in "Mm") == (kind == "dates")
        levels = self.levels[j]
        return j in self.pooled or any(_cells.looks_numeric(x) or x in ("True", "False") for x in levels)

    def _shares_indicator(self, j: int) -> bool:
        """Two categories need one indicator, so that yes/no is the same as 1/0."""
        return len(self.levels[j]) == 2 and j not in self.pooled

    def _numeric(self, X: Table, rows: slice | NDArray) -> Array:
        if not isinstance(X, pd.DataFrame):
            return np.asarray(_dense(X[rows]), dtype=float)
        block = X.iloc[rows]
        for j in self.dates:
            if block.dtypes.iloc[j].kind in "Mm":  # not so if all are missing
                block = block.copy(deep=False)
                block.isetitem(j, _cells.days(block.iloc[:, j]))
        return (block.iloc[:, self.numeric] if self.levels else block).to_numpy(float, na_value=np.nan)

    def _numbers(self, X: Table, rows: slice | NDArray) -> Array:
        numeric, parts = self._numeric(X, rows), []
        for j, levels in self.levels.items():
            if len(levels):
                indicators = _indicators(pd.DataFrame(X).iloc[rows, j], levels)
                parts.append(indicators[:, int(self._shares_indicator(j)) :])
        return np.hstack([numeric, *parts, np.isnan(numeric[:, self.gaps])])


def _indicators(column: pd.Series, levels: pd.Index) -> Array:
    """A gap is the category "". If training had none, it is NaN, and so takes the mean."""
    place = {_cells.category(level): i for i, level in enumerate(levels)}
    gap = place.get("", -2)
    codes, values = pd.factorize(column)
    found = [place.get(name, gap if name in _cells.NO_VALUE else -1) for name in map(_cells.category, values)]
    chosen = np.array([*found, gap])[codes, None]
    return np.where(chosen == -2, np.nan, chosen == np.arange(len(levels)))


def encode_table(X: ArrayLike | pd.DataFrame, *, tame_tails: bool = True) -> Array:
    """Prepare a table as :func:`plan` and :class:`RandomFeatureEnsemble` do.

    Give the result to :func:`estimate_task`, with a centred target, to forecast the estimator's error with
    any features.

    Args:
        X: An array, or a DataFrame, whose text and `category` columns are categories.
        tame_tails: If `False`, columns are only standardised: none is shrunk, and no value is clipped.

    Returns:
        An array of the numeric columns that vary, then the indicators of categories and of gaps, then a
        constant 1.

    Example:
        >>> rfe.encode_table(pd.DataFrame({"kind": ["a", "b"], "mass": [70, 50]}))
        array([[ 1., -1.,  1.],
               [-1.,  1.,  1.]])
    """
    table = checked_table(X)
    encoding = Encoding(table, tame_tails=tame_tails)
    _validate.require_memory(32.0 * len(table) * encoding.dimension, "Encoding X", "Use fewer rows.")
    return encoding.apply(table, slice(None))


def checked_table(X: ArrayLike | pd.DataFrame, notes: list[str] | None = None) -> pd.DataFrame | NDArray:
    if not isinstance(X, pd.DataFrame):
        try:
            return _validate.numbers("X", X, ndim=2)
        except ValueError as error:
            if "NaN" not in str(error):
                raise
            X = pd.DataFrame(np.asarray(_dense(X), float))
    return checked_frame(X, Reading(notes=[] if notes is None else notes))


def checked_frame(X: pd.DataFrame, reading: Reading, kinds: dict[int, Kind] | None = None) -> pd.DataFrame:
    """The table with its text read. Each column then holds finite numbers, dates or categories."""
    if X.empty:
        raise ValueError(f"There are {len(X)} rows and {X.shape[1]} input columns; both must be at least 1.")
    X = X.infer_objects()
    for j, (name, column) in enumerate(X.items()):
        if column.dtype.kind not in "biufOMm":
            reading.refuse(f"Column {listing([name])} has type {column.dtype}; convert it to real numbers.")
        elif column.dtype.kind == "f" and (infinite := column.abs() == np.inf).any():
            reading.refuse(f"A value is infinite: {first_cell(column, infinite.fillna(False))}. Make it NaN.")
        elif isinstance(column.dtype, pd.PeriodDtype) and column.nunique() > most_categories(len(X)):
            X.isetitem(j, column.dt.to_timestamp())
        elif kinds and kinds[j] == "numbers" and pd.api.types.infer_dtype(column) == "boolean":
            X.isetitem(j, column.astype("Float64"))  # with a gap, pandas holds them as objects
    X = typed(X, reading, kinds)
    reading.finish()
    X.attrs = {"spelling": (reading.decimal, reading.dates)}
    return X


def _dense(X: Any) -> Any:
    return X.toarray() if issparse(X) else X


def row_blocks(rows: int, width: int) -> Iterator[slice]:
    """Slices of rows that are small enough to hold at this width."""
    return gen_batches(rows, max(1, _BLOCK_ENTRIES // max(width, 1)))
