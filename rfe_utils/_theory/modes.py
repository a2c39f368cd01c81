"""Sums over the modes of a spectrum, at a cost that does not grow with their number.

Every summand is a smooth function of log η. Within a narrow band of eigenvalues it equals its Chebyshev
interpolant to rounding, so thousands of modes can be replaced by a few weighted stand-ins.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev

from .._validate import Array
from .task import Sums

# The summands' nearest poles lie at log(η/κ) = ±iπ, so the interpolation error is about 6.4**-STAND_INS.
BAND_WIDTH = 2.0
STAND_INS = 16
_NODES = chebyshev.chebpts1(STAND_INS)[::-1]
_MOMENTS_TO_WEIGHTS = np.linalg.inv(chebyshev.chebvander(_NODES, STAND_INS - 1))
_BLOCK = 32_768  # array entries worked on at once: small enough to stay in cache


class Modes(NamedTuple):
    """Weighted modes in falling order of eigenvalue."""

    eigenvalue: Array
    count: Array  # type: ignore[assignment]
    power: Array  # w̄²η, summed over the modes stood for
    band_top: Array  # the largest eigenvalue of the band that each belongs to
    whole_count: Array  # the band's count on its first stand-in and 0 on the rest: free of rounding

    def sums(self, kappa: Array, noise_var: float) -> Sums:
        """The four sums, each added up from positive terms so that none loses digits."""
        b, d, S, V = np.empty((4, kappa.size))
        for block in self._blocks(kappa.size):
            inverse = 1 / (self.eigenvalue + kappa[block, None])
            learned, unlearned = self.eigenvalue * inverse, kappa[block, None] * inverse
            partial = learned * unlearned
            b[block], d[block] = learned**2 @ self.count, partial @ self.count
            S[block], V[block] = unlearned**2 @ self.power, partial @ self.power
        return Sums(b, d, S + noise_var, V)

    def slack(self, size: Array, kappa: Array) -> Array:
        """`size` − Df₁(κ), accurate even where κ lies in a wide gap and Df₁ is all but a whole number."""
        above = np.searchsorted(-self.band_top, -kappa)
        slack = size - np.append(0, self.whole_count.cumsum())[above]
        for block in self._blocks(kappa.size):
            # A mode above κ was just counted as 1, so it gives back 1 − q; one below takes q.
            column = kappa[block, None]
            shares = np.where(self.band_top > column, column, -self.eigenvalue)
            shares /= self.eigenvalue + column
            slack[block] += shares @ self.count
        return slack

    def _blocks(self, length: int) -> Iterator[slice]:
        step = max(1, _BLOCK // self.eigenvalue.size)
        return (slice(start, start + step) for start in range(0, length, step))


def compress(eigenvalue: Array, count: Array, power: Array) -> Modes:
    """Replace each crowded band of positive eigenvalues by `STAND_INS` modes with the same sums."""
    negated, position = np.unique(-eigenvalue, return_inverse=True)
    distinct = np.stack([-negated, np.bincount(position, count), np.bincount(position, power)])
    band = (np.log(distinct[0, 0]) - np.log(distinct[0])) // BAND_WIDTH
    bands = np.split(distinct, np.flatnonzero(np.diff(band)) + 1, axis=1)
    return Modes(*np.hstack([_compress_band(members) for members in bands]))


def _compress_band(members: Array) -> Array:
    """The rows of `Modes` for one band, from its rows of eigenvalue, count and power."""
    top, total_count = members[0, 0], members[1].sum()
    if members.shape[1] > STAND_INS:
        half_width = np.log1p((top - members[0, -1]) / members[0, -1]) / 2
        moments = sum(
            part[1:] @ chebyshev.chebvander(1 + np.log(part[0] / top) / half_width, STAND_INS - 1)
            for part in np.array_split(members, 1 + members.shape[1] // _BLOCK, axis=1)
        )
        members = np.vstack([top * np.exp((_NODES - 1) * half_width), moments @ _MOMENTS_TO_WEIGHTS])
    whole_count = np.zeros(members.shape[1])
    whole_count[0] = total_count
    return np.vstack([members, np.full_like(whole_count, top), whole_count])
