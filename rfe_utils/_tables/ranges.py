"""The values that a column can have: beyond its range an input is a stray, and a prediction is impossible."""

import numpy as np

from .._checks import Array

RARE = 5  # a category or a gap in fewer rows than this teaches too little
_FAR = 5  # times the reach of the other values
_MOST_STRAYS = 5  # different values
_PILE = 0.02  # the share of rows at one end that shows it to be a limit
_MARGIN = 3  # spans


def fences(column: Array) -> tuple[float, float]:
    """The ends of the range outside which a value, such as −999, is a code or a slip and no measurement.

    A value is a stray if it is `_FAR` times as far from the median as all that are nearer. A long tail has
    wide gaps by nature, so there the factor is the tail's own length. Only different values count, so that
    neither a code in many rows nor a weight can move the fences.
    """
    values = np.unique(column[~np.isnan(column)])
    if len(values) < 2:
        return -np.inf, np.inf
    centre = np.median(values)
    distances = np.sort(abs(values - centre))
    reaches = distances * np.maximum(_FAR, distances / np.median(distances))
    last = len(values) - 1
    suspects = range(max(last - min(_MOST_STRAYS, 1 + len(values) // 20), 1), last)
    reach = next((reaches[i] for i in suspects if distances[i + 1] > reaches[i]), reaches[last])
    return centre - reach, centre + reach


def bounds(target: Array, weights: Array | None = None) -> Array:
    """The least and the most to predict, for each column of the target.

    An end at which rows pile up is a limit, and so is 0 for a target of one sign. Any other end leaves
    room, since new rows may follow a tail or a trend beyond it.
    """
    weights = np.ones(len(target)) if weights is None else weights
    low, high = target.min(axis=0), target.max(axis=0)
    room, pile = _MARGIN * (high - low), max(RARE, _PILE * weights.sum())
    least = np.where(low >= 0, np.maximum(low - room, 0), low - room)
    most = np.where(high <= 0, np.minimum(high + room, 0), high + room)
    ends = (low, least), (high, most)
    return np.array([np.where(weights @ (target == end) >= pile, end, loose) for end, loose in ends])
