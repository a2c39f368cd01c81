"""Turn a table's numbers into the inputs that the forecast and the trained ensemble both see."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from rfe_utils import _checks
from rfe_utils._checks import Array

from .blocks import column_blocks, dense, row_blocks
from .indicators import Indicators, LabelledRows
from .schema import Matrix, Schema, typed_table
from .tails import Tail, may_have_tails, measured_tails, possible_tails

RARE = 5  # a category or a gap in fewer rows than this teaches too little
_SHRUNK_REACH = 2.0
_ROOM = 2  # a new value is unusual if it lies outside the training range by this many times its width
_ROUNDING, _SINGLE_ROUNDING = 1e-13, 1e-6  # as shares of a number's size, in double and single precision
_LEAST_VARIANCE = 1e-16  # rounding can leave none where one row has nearly all the weight


def _unset() -> NDArray:
    return np.empty(0)


@dataclass
class Encoding:
    """Indicators for categories and gaps, standardised columns, and a constant in place of a bias.

    Standardising alone would let a rare value outweigh all the other inputs of its row. So a column in which
    most rows sit at one end is shrunk to within `_SHRUNK_REACH` of its mean. A gap takes the mean.
    """

    numeric: list[int]
    indicated: dict[int, list[int]]  # for each column of labels, the codes that have an indicator
    usual: Array  # for the numeric columns, the least and then the most that a new row may have unremarked
    tails: list[Tail] = field(default_factory=list)
    gaps: list[int] = field(default_factory=list)  # the numeric columns in which a gap has an indicator
    varies: NDArray = field(default_factory=_unset)
    centre: Array = field(default_factory=_unset)
    scale: Array = field(default_factory=_unset)

    @classmethod
    def of(
        cls,
        X: Matrix,
        schema: Schema,
        target: Array | None = None,
        weights: Array | None = None,
        *,
        cut: bool = True,
        shrink: bool = True,
    ) -> Encoding:
        """A row of weight w counts as w copies. The target serves only to choose where to cut long tails."""
        weights = np.ones(X.shape[0]) if weights is None else weights
        numeric = [j for j, kind in schema.kinds.items() if kind != "labels"]
        # Two categories need one indicator, so that yes/no is the same as 1/0.
        indicated = {
            j: [1] if len(levels) == 2 and j not in schema.pooled else list(range(len(levels)))
            for j, levels in schema.levels.items()
        }
        encoding = cls(numeric, indicated, np.tile([[-np.inf], [np.inf]], len(numeric)))
        if cut and isinstance(X, np.ndarray):
            encoding._learn_ranges(X, target, weights)
        encoding._learn_scales(X, weights, shrink)
        return encoding

    @property
    def dimension(self) -> int:
        return len(self.centre) + 1

    @property
    def source(self) -> NDArray:
        """The table's column for each input but the constant."""
        labelled = (j for j, codes in self.indicated.items() for _ in codes)
        columns = [*self.numeric, *labelled, *self.gaps, *(tail.column for tail in self.tails)]
        return np.array(columns, int)[self.varies]

    def apply(self, X: Matrix, rows: slice | NDArray) -> Array:
        """The encoded inputs of some rows."""
        return np.asarray(self.compact(X, rows))

    def compact(self, X: Matrix, rows: slice | NDArray) -> Array | LabelledRows:
        """The same, but the indicators of labels are not written out."""
        block, (gaps, kept, centre, scale, indicators) = dense(X[rows]), self._layout
        numbers, beyond = self._numbers(block), self._tails.beyond(block[:, self._tails.column])
        inputs = np.column_stack([numbers, np.isnan(numbers[:, gaps]), beyond, np.ones(len(block))])
        inputs = inputs if kept.all() else inputs[:, kept]
        inputs -= centre
        inputs /= scale
        inputs[np.isnan(inputs)] = 0
        return LabelledRows(inputs, block[:, list(self.indicated)], indicators) if self.indicated else inputs

    def unusual_columns(self, X: Matrix) -> NDArray:
        """Those in which some value lies far outside the training range."""
        blocks = (dense(X[rows]) for rows in row_blocks(*X.shape))
        ends = np.array([end.reduce(block) for block in blocks for end in (np.fmin, np.fmax)])[
            :, self._columns
        ]
        return self._columns[((ends < self.usual[0]) | (ends > self.usual[1])).any(axis=0)]

    @cached_property
    def _columns(self) -> NDArray:
        return np.array(self.numeric, int)

    @cached_property
    def _tails(self) -> Tail:
        columns, cuts, widths = np.reshape(self.tails, (-1, 3)).T
        return Tail(columns.astype(int), cuts, widths)

    @cached_property
    def _cuts(self) -> Array:
        """For the numeric columns, where the low tail is cut and then where the high one is."""
        cuts = np.tile([[-np.inf], [np.inf]], len(self.numeric))
        cuts[(self._tails.width > 0).astype(int), self._columns.searchsorted(self._tails.column)] = (
            self._tails.cut
        )
        return cuts

    @cached_property
    def _layout(self) -> tuple[NDArray, NDArray, Array, Array, Indicators]:
        """The inputs that come from numbers, with the constant, apart from those that come from labels."""
        start, stop = np.cumsum([len(self.numeric), sum(map(len, self.indicated.values()))])
        span = slice(self.varies[:start].sum(), self.varies[:stop].sum())
        kept = np.append(np.delete(self.varies, slice(start, stop)), True)
        centre, scale = np.append(np.delete(self.centre, span), 0), np.append(np.delete(self.scale, span), 1)
        labels = Indicators.of(self.indicated, self.varies[start:stop], span, self.centre, self.scale)
        return np.searchsorted(self._columns, self.gaps), kept, centre, scale, labels

    def _numbers(self, block: Array) -> Array:
        numbers = block if len(self._columns) == block.shape[1] else block[:, self._columns]
        return numbers.clip(*self._cuts) if self.tails else numbers

    def _learn_ranges(self, X: NDArray, target: Array | None, weights: Array) -> None:
        sides, varying = [], []
        for some, ordered in column_blocks(X, self._columns):
            ordered.sort()
            low, high, columns = ordered[:, 0], np.fmax.reduce(ordered, axis=1), self._columns[some]
            varies, room = _differ(low, high), _ROOM * (high - low)
            np.copyto(self.usual[:, some], [low - room, high + room], where=varies)
            varying += columns[varies].tolist()
            for at in np.flatnonzero(varies & (may_have_tails(ordered) | (weights != 1).any())):
                if len(values := _different(ordered[at])) > 1:
                    sides += possible_tails(int(columns[at]), values, X[:, columns[at]], weights)
        self.tails = [side[0] for side in sides]
        if sides and target is not None:
            self.tails = measured_tails(X, varying, sides, target, weights)

    def _learn_scales(self, X: Matrix, weights: Array, shrink: bool) -> None:
        blocks = (rows.clip(*self._cuts[:, some, None]) for some, rows in column_blocks(X, self._columns))
        numbers = np.hstack([np.empty((7, 0)), *(_sums(rows, weights) for rows in blocks)])
        known, lacking = numbers[[2, -1]]
        self.gaps, labels = self._columns[marked := lacking >= RARE].tolist(), []
        for j, codes in self.indicated.items():
            is_known = ~np.isnan(X[:, j])
            counts = np.bincount(X[is_known, j].astype(int) + 1, weights[is_known], max(codes) + 2)
            labels.append(_indicator_sums(ones := counts[1:][codes], counts.sum() - ones))
        gaps = _indicator_sums(lacking[marked], known[marked])
        tails = (
            _sums(Tail(*(part[some] for part in self._tails)).beyond(rows.T).T, weights)
            for some, rows in column_blocks(X, self._tails.column)
        )
        sums = np.hstack([numbers[:-1], *labels, gaps, *(each[:-1] for each in tails)])
        self.varies = _differ(*sums[:2])
        low, high, total, *moments = sums[:, self.varies]
        mean, square, at_one_end = np.array(moments) / total
        self.centre = low + (high - low) * mean
        self.scale = (high - low) * np.maximum(
            np.sqrt(np.maximum(square - mean**2, _LEAST_VARIANCE)),
            (shrink & (2 * at_one_end > 1)) * np.maximum(mean, 1 - mean) / _SHRUNK_REACH,
        )


def _sums(columns: Array, weights: Array) -> Array:
    """For each column, given as a row: its two ends; the weighted sums of 1, u and u² over its values, which
    are put on [0, 1] so that no unit can overflow or cancel; the weight at the fuller end; and that of gaps.
    """
    low, high = (end.reduce(columns, axis=1) for end in (np.fmin, np.fmax))
    unit, gaps = (columns - low[:, None]) / np.where(high > low, high - low, 1)[:, None], np.isnan(columns)
    at_one_end = np.maximum(np.vecdot(unit == 0, weights), np.vecdot(unit == 1, weights))
    unit[gaps] = 0
    total, first, second, lacking = (np.vecdot(term, weights) for term in (~gaps, unit, unit**2, gaps))
    return np.array([low, high, total, first, second, at_one_end, lacking])


def _indicator_sums(ones: Array, zeros: Array) -> Array:
    """The same but the last, for indicators that have these weights at 1 and at 0."""
    return np.array([zeros == 0, ones > 0, ones + zeros, ones, ones, np.maximum(ones, zeros)])


def _differ(low: Array, high: Array) -> NDArray[np.bool_]:
    """By more than rounding, which whole numbers do not have."""
    differ = high - low > _SINGLE_ROUNDING * abs(high)
    if differ.all():
        return differ
    close = np.array([low[~differ], high[~differ]])
    with np.errstate(over="ignore"):
        is_single = (close.astype(np.float32) == close).all(axis=0)
    is_whole, gaps = (close == close.round()).all(axis=0), close[1] - close[0]
    differ[~differ] = np.where(is_whole, gaps > 0, ~is_single & (gaps > _ROUNDING * abs(close[1])))
    return differ


def _different(ordered: Array) -> Array:
    """The values of a sorted column, once each."""
    values = ordered[np.append(True, ordered[1:] > ordered[:-1])]
    return np.append(values[:1], values[1:][_differ(values[:-1], values[1:])])


def encode_table(
    X: ArrayLike | pd.DataFrame, *, tame_tails: bool = True, keep: Sequence[str | int] = ()
) -> Array:
    """Prepare a table as :func:`plan` and :class:`RandomFeatureEnsemble` do.

    Give the result to :func:`estimate_task`, with a centred target, to forecast the estimator's error with
    any features. Having no target, it cuts each long tail at the nearest place, where they measure how far
    the target follows it.

    Args:
        X: An array, or a frame, whose text and `category` columns are categories.
        tame_tails: If `False`, columns are only standardised: none is shrunk, and no tail is cut.
        keep: Columns to use although they seem only to count the rows.

    Returns:
        An array of the numeric columns that vary, then the indicators of categories and of gaps, then an
        input for each tail that is cut, then a constant 1.

    Example:
        >>> import pandas as pd
        >>> import rfe_utils as rfe
        >>> rfe.encode_table(pd.DataFrame({"kind": ["a", "b"], "mass": [70, 50]}))
        array([[ 1., -1.,  1.],
               [-1.,  1.,  1.]])
    """
    table = typed_table(X, [])
    schema = Schema.of(table, keep)
    for note in schema.on_counters(table):
        warnings.warn(note, stacklevel=2)
    matrix = schema.matrix(table)
    encoding = Encoding.of(matrix, schema, cut=tame_tails, shrink=tame_tails)
    _checks.require_memory(32.0 * matrix.shape[0] * encoding.dimension, "Encoding X", "Use fewer rows.")
    return encoding.apply(matrix, slice(None))
