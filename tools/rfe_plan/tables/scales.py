"""The centre and the scale of each input, from sums over its values.

Standardising alone would let a rare value outweigh all the other inputs of its row. So a column in which most
rows sit at one end is shrunk to within `_SHRUNK_REACH` of its mean.
"""

import numpy as np
from numpy.typing import NDArray

from rfe_utils._checks import Array

_SHRUNK_REACH = 2.0
_ROUNDING, _SINGLE_ROUNDING = 1e-13, 1e-6  # as shares of a number's size, in double and single precision
_LEAST_VARIANCE = 1e-16  # rounding can leave none where one row has nearly all the weight


def column_sums(columns: Array, weights: Array) -> Array:
    """For each column, given as a row: its two ends; the weight of its gaps, of its values and of its fuller
    end; and the sums of its values and their squares on [0, 1], where no unit can overflow or cancel.
    """
    low, high = (end.reduce(columns, axis=1) for end in (np.fmin, np.fmax))
    unit, gaps = (columns - low[:, None]) / np.where(high > low, high - low, 1)[:, None], np.isnan(columns)
    at_one_end = np.maximum(np.vecdot(unit == 0, weights), np.vecdot(unit == 1, weights))
    unit[gaps] = 0
    lacking, known, first, second = (np.vecdot(term, weights) for term in (gaps, ~gaps, unit, unit**2))
    return np.array([low, high, lacking, known, at_one_end, first, second])


def indicator_sums(zeros: NDArray, ones: NDArray) -> Array:
    """The same for indicators that have these weights at 0 and at 1."""
    weights = np.column_stack([zeros, ones])
    return column_sums(np.where(weights > 0, [0, 1], np.nan), weights)


def scaling(sums: Array, shrink: bool) -> tuple[NDArray[np.bool_], Array, Array]:
    """Which inputs vary, and the centre and scale of those."""
    low, high, _, known, *moments = sums[:, varies := differ(*sums[:2])]
    at_one_end, mean, square = np.array(moments) / known
    spread = np.sqrt(np.maximum(square - mean**2, _LEAST_VARIANCE))
    least = (shrink & (2 * at_one_end > 1 + _ROUNDING)) * np.maximum(mean, 1 - mean) / _SHRUNK_REACH
    return varies, low + (high - low) * mean, (high - low) * np.maximum(spread, least)


def differ(low: Array, high: Array) -> NDArray[np.bool_]:
    """By more than rounding, which whole numbers do not have."""
    if (apart := high - low > _SINGLE_ROUNDING * abs(high)).all():
        return apart
    close = np.array([low[~apart], high[~apart]])
    with np.errstate(over="ignore"):
        is_single = (close.astype(np.float32) == close).all(axis=0)
    is_whole, gaps = (close == close.round()).all(axis=0), close[1] - close[0]
    apart[~apart] = np.where(is_whole, gaps > 0, ~is_single & (gaps > _ROUNDING * abs(close[1])))
    return apart
