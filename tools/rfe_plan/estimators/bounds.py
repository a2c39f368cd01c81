"""Keep predictions to what the target allows, without moving their mean."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq

from rfe_utils._checks import Array

from ..tables.encoding import RARE
from .members import Members

_PILE = 0.02  # the share of rows at one end that can show it to be a limit
_MOST_ROWS = 4_000  # training rows whose predictions are looked at


class Bounds(NamedTuple):
    """A prediction becomes `clip(prediction + shift, low, high)`.

    A floor alone would raise the mean prediction, by half or more for a target that is mostly 0. The shift
    takes that back.
    """

    low: Array
    high: Array
    shift: Array

    @classmethod
    def of(
        cls, members: Members, weights: Array, target: Array, row_weights: Array | None = None
    ) -> "Bounds":
        """For members fitted to the centred target. Each part has the shape of one row's predictions."""
        shape = weights.shape[2:]
        ends = (sign * np.apply_along_axis(_top, 0, sign * target, row_weights) + 0.0 for sign in (-1, 1))
        (low, high), shift = (np.broadcast_to(end, shape) for end in ends), np.zeros(shape)
        if np.isinf([low, high]).all():
            return cls(low, high, shift)

        rows = np.sort(np.random.default_rng(0).choice(members.P, min(members.P, _MOST_ROWS), replace=False))
        scores = members._replace(row_scale=None).on(rows).totals(weights)
        fitted = np.average(target, axis=0, weights=row_weights) + scores
        shares = np.ones(len(rows)) if row_weights is None else row_weights[rows]
        shares = shares / shares.sum()

        def holds(end: Array, crosses: NDArray) -> NDArray:
            """An end that no training prediction crosses is no bound: a profit may yet turn into a loss.

            Nor is a 0 that no row reaches, unless predictions would pile up there.
            """
            reached = (end >= target.min(axis=0)) & (end <= target.max(axis=0))
            return np.tensordot(shares, crosses, 1) > np.where(reached, 0, _PILE)

        low = np.where(holds(low, fitted < low), low, -np.inf)
        high = np.where(holds(high, fitted > high), high, np.inf)
        for at in np.ndindex(shape):
            shift[at] = _shift(fitted[:, *at], float(low[at]), float(high[at]), shares)
        return cls(low, high, shift)

    def apply(self, predicted: Array) -> Array:
        return (predicted + self.shift).clip(self.low, self.high)


def _top(target: Array, weights: Array | None) -> float:
    """The value that may be a ceiling: the highest if rows pile up there, or 0 for a negative target."""
    values, codes = np.unique(target, return_inverse=True)
    counts = np.bincount(codes, weights)
    if len(values) <= 2:
        return values[-1]
    if counts[-1] >= max(RARE, _PILE * counts.sum()) and (len(values) <= 5 or counts[-1] > 1.5 * counts[-2]):
        return values[-1]
    return 0.0 if values[-1] <= 0 else np.inf


def _shift(fitted: Array, low: float, high: float, shares: Array) -> float:
    """What to add to the predictions so that, once clipped, they have the mean that they had."""

    def gain(shift: float) -> float:
        return shares @ ((fitted + shift).clip(low, high) - fitted)

    span = np.ptp(fitted)
    if gain(0) == 0 or not gain(-span) < 0 < gain(span):
        return 0.0
    return brentq(gain, -span, span, xtol=1e-12 * span)
