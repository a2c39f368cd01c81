"""Turn a table's numbers into the inputs that the forecast and the trained ensemble both see."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import issparse
from sklearn.utils import gen_batches

from .. import _checks
from .._checks import Array
from .schema import RARE, Matrix, Schema, typed_table

CLIP = 4.0
_SPARSE_REACH = 2.0
_BLOCK_ENTRIES = 2**22
_LEAST_VARIANCE = 1e-16  # rounding can leave none where one row has nearly all the weight


def _unset() -> NDArray:
    return np.empty(0)


@dataclass
class Encoding:
    """Indicators for categories and gaps, standardised columns, and a constant in place of a bias.

    Standardising alone can make a few rows far longer than the rest, and the theory fails on such heavy
    tails. So a sparse column, in which most rows sit at one end, is shrunk to within `_SPARSE_REACH` of its
    mean, and every value is clipped at `clip`. A gap takes the mean.
    """

    numeric: list[int]
    indicated: dict[int, list[int]]  # for each column of labels, the codes that have an indicator
    gaps: list[int]  # the numeric columns in which a gap has an indicator
    clip: float
    varies: NDArray = field(default_factory=_unset)
    centre: Array = field(default_factory=_unset)
    scale: Array = field(default_factory=_unset)

    @classmethod
    def of(
        cls, X: Matrix, schema: Schema, weights: Array | None = None, *, tame_tails: bool = True
    ) -> "Encoding":
        """A row of weight w counts as w copies."""
        weights = np.ones(X.shape[0]) if weights is None else weights
        numeric = [j for j, kind in schema.kinds.items() if kind != "labels"]
        lacking = np.sum([weights[rows] @ np.isnan(_dense(X, rows)) for rows in row_blocks(*X.shape)], axis=0)
        # Two categories need one indicator, so that yes/no is the same as 1/0.
        indicated = {
            j: [1] if len(levels) == 2 and j not in schema.pooled else list(range(len(levels)))
            for j, levels in schema.levels.items()
        }
        encoding = cls(
            numeric, indicated, [j for j in numeric if lacking[j] >= RARE], CLIP if tame_tails else np.inf
        )
        encoding._learn_scales(X, weights, tame_tails)
        return encoding

    @property
    def dimension(self) -> int:
        return len(self.centre) + 1

    @property
    def source(self) -> NDArray:
        """The table's column for each input but the constant."""
        return self._columns()[self.varies]

    def apply(self, X: Matrix, rows: slice | NDArray) -> Array:
        """The encoded inputs of some rows."""
        scaled = (self._expanded(X, rows)[:, self.varies] - self.centre) / self.scale
        return np.column_stack([np.nan_to_num(scaled.clip(-self.clip, self.clip)), np.ones(len(scaled))])

    def _columns(self) -> NDArray:
        return np.array(
            [*self.numeric, *(j for j, codes in self.indicated.items() for _ in codes), *self.gaps], int
        )

    def _expanded(self, X: Matrix, rows: slice | NDArray) -> Array:
        block = _dense(X, rows)
        indicators = [
            np.where(np.isnan(block[:, [j]]), np.nan, block[:, [j]] == codes)
            for j, codes in self.indicated.items()
        ]
        numeric = block if len(self.numeric) == block.shape[1] else block[:, self.numeric]
        return np.hstack([numeric, *indicators, np.isnan(block[:, self.gaps])])

    def _learn_scales(self, X: Matrix, weights: Array, tame_tails: bool) -> None:
        width = len(self._columns())
        batches = list(row_blocks(X.shape[0], max(width, X.shape[1])))
        low, high = np.full(width, np.inf), np.full(width, -np.inf)
        for block in (self._expanded(X, batch) for batch in batches):
            low, high = np.fmin(low, np.fmin.reduce(block)), np.fmax(high, np.fmax.reduce(block))
        self.varies = high > low
        low, span = low[self.varies], (high - low)[self.varies]
        sums = np.zeros((5, len(low)))
        for batch in batches:  # on [0, 1], where no unit can overflow or cancel
            unit = (self._expanded(X, batch)[:, self.varies] - low) / span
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


def encode_table(
    X: ArrayLike | pd.DataFrame, *, tame_tails: bool = True, keep: Sequence[str | int] = ()
) -> Array:
    """Prepare a table as :func:`plan` and :class:`RandomFeatureEnsemble` do.

    Give the result to :func:`estimate_task`, with a centred target, to forecast the estimator's error with
    any features.

    Args:
        X: An array, or a frame, whose text and `category` columns are categories.
        tame_tails: If `False`, columns are only standardised: none is shrunk, and no value is clipped.
        keep: Columns to use although they seem only to count the rows.

    Returns:
        An array of the numeric columns that vary, then the indicators of categories and of gaps, then a
        constant 1.

    Example:
        >>> rfe.encode_table(pd.DataFrame({"kind": ["a", "b"], "mass": [70, 50]}))
        array([[ 1., -1.,  1.],
               [-1.,  1.,  1.]])
    """
    table = typed_table(X, [])
    schema = Schema.of(table, keep)
    for note in schema.on_counters(table):
        warnings.warn(note, stacklevel=2)
    matrix = schema.matrix(table)
    encoding = Encoding.of(matrix, schema, tame_tails=tame_tails)
    _checks.require_memory(32.0 * matrix.shape[0] * encoding.dimension, "Encoding X", "Use fewer rows.")
    return encoding.apply(matrix, slice(None))


def _dense(X: Any, rows: slice | NDArray) -> Array:
    return np.asarray(X[rows].toarray() if issparse(X) else X[rows], float)


def row_blocks(rows: int, width: int) -> Iterator[slice]:
    """Slices of rows that are small enough to hold at this width."""
    return gen_batches(rows, max(1, _BLOCK_ENTRIES // max(width, 1)))
