"""Turn a table's numbers into the inputs that the forecast and the trained ensemble both see."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from rfe_utils import _checks
from rfe_utils._checks import Array

from .blocks import column_blocks, dense, row_blocks
from .indicators import Indicators, LabelledRows
from .scales import column_sums, differ, indicator_sums, scaling
from .schema import Matrix, Schema, typed_table
from .tails import Tail, cuts_by_column, may_have_tails, measured_tails, possible_tails

RARE = 5  # a category or a gap in fewer rows than this teaches too little
_ROOM = 2  # a new value is unusual if it lies outside the training range by this many times its width


@dataclass
class Encoding:
    """Indicators for labels and gaps, standardised columns, and a constant 1. A gap takes the mean."""

    numeric: list[int]
    indicated: dict[int, list[int]]  # for each column of labels, the codes that have an indicator
    usual: Array  # for the numeric columns, the least and then the most that a new row may have unremarked
    tails: list[Tail]
    gaps: list[int]  # the numeric columns in which a gap has an indicator
    varies: NDArray
    centre: Array
    scale: Array

    def __post_init__(self) -> None:
        """Set the inputs that come from labels apart from the others, which end with the constant."""
        self._columns, codes = np.array(self.numeric, int), list(self.indicated.values())
        self._cuts, self._tails = cuts_by_column(self.tails, self._columns), Tail.stacked(self.tails)
        labels = slice(len(self.numeric), len(self.numeric) + sum(map(len, codes)))
        span = slice(self.varies[: labels.start].sum(), self.varies[: labels.stop].sum())
        self._labels = (
            Indicators(codes, self.varies[labels], span, self.centre, self.scale) if codes else None
        )
        self._kept = np.append(np.delete(self.varies, labels), True)
        self._centre, self._scale = np.c_[np.delete([self.centre, self.scale], span, axis=1), [0, 1]]
        self.dimension = len(self.centre) + 1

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
        numeric = np.array([j for j, kind in schema.kinds.items() if kind != "labels"], int)
        usual = np.tile([[-np.inf], [np.inf]], len(numeric))
        tails = _learn_ranges(X, numeric, usual, target, weights) if cut and isinstance(X, np.ndarray) else []
        cuts, sums = cuts_by_column(tails, numeric), [np.empty((7, 0))]
        sums += [
            column_sums(rows.clip(*cuts[:, at, None]), weights) for at, rows in column_blocks(X, numeric)
        ]
        lacking, known = np.hstack(sums)[2:4]
        indicated = {j: schema.indicated(j) for j in schema.levels}
        for j, codes in indicated.items():
            is_known = ~np.isnan(X[:, j])
            counts = np.bincount(X[is_known, j].astype(int) + 1, weights[is_known], max(codes) + 2)
            ones, least = counts[1:][codes], counts.min(where=counts > 0, initial=np.inf)
            # A tiny weight beside huge ones must not round to 0.
            zeros = np.maximum(counts.sum() - ones, least * (np.count_nonzero(counts) > 1))
            sums.append(indicator_sums(zeros, ones))
        sums.append(indicator_sums(known[marked := lacking >= RARE], lacking[marked]))
        for at, rows in column_blocks(X, [tail.column for tail in tails]):
            sums.append(column_sums(Tail.stacked(tails[at]).beyond(rows.T).T, weights))
        scales = scaling(np.hstack(sums), shrink)
        return cls(numeric.tolist(), indicated, usual, tails, numeric[marked].tolist(), *scales)

    @property
    def source(self) -> NDArray:
        """The table's column for each input but the constant."""
        labelled = (j for j, codes in self.indicated.items() for _ in codes)
        return np.array([*self.numeric, *labelled, *self.gaps, *self._tails.column], int)[self.varies]

    def apply(self, X: Matrix, rows: slice | NDArray) -> Array:
        """The encoded inputs of some rows."""
        return np.asarray(self.compact(X, rows))

    def compact(self, X: Matrix, rows: slice | NDArray) -> Array | LabelledRows:
        """The same, but the indicators of labels are not written out."""
        numbers = self._numbers(block := dense(X[rows]))
        gaps = np.isnan(numbers[:, self._columns.searchsorted(self.gaps)])
        beyond = self._tails.beyond(block[:, self._tails.column])
        inputs = np.column_stack([numbers, gaps, beyond, np.ones(len(block))])
        inputs = inputs if self._kept.all() else inputs[:, self._kept]
        inputs -= self._centre
        inputs /= self._scale
        inputs[np.isnan(inputs)] = 0
        return LabelledRows(inputs, block[:, list(self.indicated)], self._labels) if self._labels else inputs

    def unusual_columns(self, X: Matrix) -> NDArray:
        """Those in which some value lies far outside the training range."""
        blocks = (dense(X[rows]) for rows in row_blocks(*X.shape))
        ends = np.array([end.reduce(block)[self._columns] for block in blocks for end in (np.fmin, np.fmax)])
        return self._columns[((ends < self.usual[0]) | (ends > self.usual[1])).any(axis=0)]

    def _numbers(self, block: Array) -> Array:
        numbers = block if len(self._columns) == block.shape[1] else block[:, self._columns]
        return numbers.clip(*self._cuts) if self.tails else numbers


def _learn_ranges(X: NDArray, numeric: NDArray, usual: Array, y: Array | None, weights: Array) -> list[Tail]:
    """Fill in `usual`, and choose the tails to cut."""
    sides, varying, is_weighted = [], [], (weights != 1).any()
    for some, ordered in column_blocks(X, numeric):
        ordered.sort()
        low, high, columns = ordered[:, 0], np.fmax.reduce(ordered, axis=1), numeric[some]
        varies, room = differ(low, high), _ROOM * (high - low)
        np.copyto(usual[:, some], [low - room, high + room], where=varies)
        varying += columns[varies].tolist()
        for at in np.flatnonzero(varies & (is_weighted or may_have_tails(ordered))):
            sides += possible_tails(int(columns[at]), ordered[at], X[:, columns[at]], weights)
    if not sides or y is None:
        return [side[0] for side in sides]
    return measured_tails(X, varying, sides, y, weights)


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
