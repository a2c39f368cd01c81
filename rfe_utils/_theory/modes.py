"""Sums over the modes of a spectrum, at a cost that does not grow with their number.

Every summand is a smooth function of log η. Within a narrow band of eigenvalues it equals its Chebyshev
interpolant to rounding, so thousands of modes can be replaced by a few weighted stand-ins. The same holds
in log κ, so thousands of values of κ need the sums at only a few in each octave.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev

from .._checks import Array
from .task import Sums

# The summands' nearest poles lie at log(η/κ) = ±iπ, so the interpolation error is about 6.4**-STAND_INS.
BAND_WIDTH = 2.0
STAND_INS = 16
_NODES = chebyshev.chebpts1(STAND_INS)[::-1]
_MOMENTS_TO_WEIGHTS = np.linalg.inv(chebyshev.chebvander(_NODES, STAND_INS - 1))
_OCTAVE_NODES = chebyshev.chebpts1(13)  # an octave is narrower than a band: the error is about 18**-13
_VALUES_TO_SERIES = np.linalg.inv(chebyshev.chebvander(_OCTAVE_NODES, _OCTAVE_NODES.size - 1))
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

        def four(column: Array, _: Array) -> list[Array]:
            inverse = 1 / (self.eigenvalue + column)
            learned, unlearned = self.eigenvalue * inverse, column * inverse
            partial = learned * unlearned
            return [
                learned**2 @ self.count,
                partial @ self.count,
                unlearned**2 @ self.power,
                partial @ self.power,
            ]

        b, d, S, V = self._at_each(four, kappa)[0]
        return Sums(b, d, S + noise_var, V)

    def slack(self, size: Array, kappa: Array) -> Array:
        """`size` − Df₁(κ), accurate even where κ lies in a wide gap and Df₁ is all but a whole number."""

        def rest(column: Array, cut: Array) -> list[Array]:
            # A mode above the cut is counted as 1, so it gives back 1 − q; one below takes q.
            shares = np.where(self.band_top > cut, column, -self.eigenvalue)
            shares /= self.eigenvalue + column
            return [shares @ self.count]

        (shares,), cut = self._at_each(rest, kappa)
        return size - np.append(0, self.whole_count.cumsum())[np.searchsorted(-self.band_top, -cut)] + shares

    def _at_each(self, totals: Callable[[Array, Array], list[Array]], kappa: Array) -> tuple[Array, Array]:
        """`totals` at each κ, and the cut near κ that it was given. For one cut it must be smooth in κ."""

        def directly(kappa: Array, cut: Array) -> Array:
            step = max(1, _BLOCK // self.eigenvalue.size)
            blocks = (slice(start, start + step) for start in range(0, kappa.size or 1, step))
            return np.hstack([totals(kappa[block, None], cut[block, None]) for block in blocks])

        mantissa, octave = np.frexp(kappa)
        if kappa.size < 1000 or kappa.size < 2 * _OCTAVE_NODES.size * np.ptp(octave):
            return directly(kappa, kappa), kappa
        nodes = np.ldexp(2 ** ((_OCTAVE_NODES[:, None] - 1) / 2), np.arange(octave.min(), octave.max() + 1))
        cuts, index = nodes[len(nodes) // 2], octave - octave.min().astype(np.intp)
        values = directly(nodes.ravel(), np.tile(cuts, len(nodes))).reshape(-1, *nodes.shape)
        series = (_VALUES_TO_SERIES @ values).swapaxes(0, 1)
        # Clenshaw's recurrence, with each κ's own coefficients.
        twice, later, latest = 2 + 4 * np.log2(mantissa), 0.0, 0.0
        for coefficients in series[:0:-1]:
            later, latest = coefficients.take(index, axis=1, mode="clip") + twice * later - latest, later
        return series[0].take(index, axis=1) + twice / 2 * later - latest, cuts[index]


def compress(eigenvalue: Array, count: Array, power: Array) -> Modes:
    """Replace each crowded band of positive eigenvalues by `STAND_INS` modes with the same sums."""
    negated, position = np.unique(-eigenvalue, return_inverse=True)
    distinct = np.stack([-negated, np.bincount(position, count), np.bincount(position, power)])
    band = np.floor((np.log(distinct[0, 0]) - np.log(distinct[0])) / BAND_WIDTH)
    bands = np.split(distinct, np.flatnonzero(np.diff(band)) + 1, axis=1)
    return Modes(*np.hstack([_compress_band(members) for members in bands]))


def _compress_band(members: Array) -> Array:
    """The rows of `Modes` for one band, from its rows of eigenvalue, count and power."""
    top, total_count = members[0, 0], members[1].sum()
    if members.shape[1] > STAND_INS:
        half_width = np.log1p((top - members[0, -1]) / members[0, -1]) / 2
        moments = sum(
            part[1:] @ chebyshev.chebvander(1 + np.log(part[0] / top) / half_width, STAND_INS - 1)
            for part in np.array_split(members, 1 + members.shape[1] * 4 // _BLOCK, axis=1)
        )
        members = np.vstack([top * np.exp((_NODES - 1) * half_width), moments @ _MOMENTS_TO_WEIGHTS])
    whole_count = np.zeros(members.shape[1])
    whole_count[0] = total_count
    return np.vstack([members, np.full_like(whole_count, top), whole_count])
