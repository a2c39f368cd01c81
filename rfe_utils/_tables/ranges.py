"""The values that a column can have: beyond its range an input is a stray, and a prediction is impossible."""

import numpy as np
from numpy.typing import NDArray

from .._checks import Array

RARE = 5  # a category or a gap in fewer rows than this teaches too little
_FAR = 5  # times the reach of the other values
_FEW_VALUES = 30  # they tell little of a column's range, so new rows get up to three times the room
_PILE = 0.02  # the share of rows at one end that can show it to be a limit
_MARGIN = 3  # spans


def fences(column: Array, target: Array | None = None) -> tuple[float, float]:
    """The ends of the range outside which a value, such as −999, is a code or a slip and no measurement.

    A value is a stray if it is `_FAR` times as far from the median as all nearer ones on its side. A long
    tail has wide gaps by nature, so there the factor is the tail's own length. Only different values count,
    so that neither a code in many rows nor a weight can move the fences.
    """
    values = np.unique(column[~np.isnan(column)])
    if len(values) < 2:
        return -np.inf, np.inf
    centre = np.median(values)
    typical, most = np.median(abs(values - centre)), max(min(1 + len(values) // 20, 5), len(values) // 50)

    def reach(sign: int) -> float:
        distances = np.sort(np.maximum(sign * (values - centre), typical))
        reaches = distances * np.maximum(_FAR, distances / typical)
        for last in range(len(values) - 1 - most, len(values) - 1):
            is_gap = distances[last + 1] > reaches[last]
            if is_gap and (target is None or not _follows(target, sign * (column - centre) > reaches[last])):
                return reaches[last]
        return reaches[-1] * (1 + 2 * min(_FEW_VALUES / len(values), 1))

    return centre - reach(-1), centre + reach(1)


def _follows(target: Array, far: NDArray[np.bool_]) -> bool:
    """If the target is far out in the same rows, their values are real."""
    distances = abs(target - target[~far].mean(axis=0)).reshape(len(target), -1)
    return bool(np.mean((distances[far] > 1.5 * distances[~far].max(axis=0)).any(axis=1)) > 0.5)


def bounds(target: Array, weights: Array | None = None) -> Array:
    """The least and the most to predict, for each column of the target."""
    return np.array([sign * np.apply_along_axis(_most, 0, sign * target, weights) + 0.0 for sign in (-1, 1)])


def _most(target: Array, weights: Array | None) -> float:
    """The top is a limit if rows pile up there, or on a short scale; and 0 is one for a target of one sign.

    Any other top leaves room, since new rows may follow a trend or a long tail beyond it.
    """
    values, codes = np.unique(target, return_inverse=True)
    counts, top = np.bincount(codes, weights), values[-1]
    if len(values) <= 2:
        return top
    if counts[-1] >= max(RARE, _PILE * counts.sum()) and (len(values) <= 5 or counts[-1] > 1.5 * counts[-2]):
        return top
    distances = values - np.median(values)
    loose = top + (top - values[0]) * max(_MARGIN, distances[-1] / np.median(abs(distances)))
    return loose if top > 0 else min(loose, 0)
