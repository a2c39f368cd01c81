"""From the losses at every ridge to each split's best, with what the search itself has flattered."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._checks import Array
from .measure import Losses

_SAME_RISK = 1e-3
_RESAMPLES = 200


class Tuned(NamedTuple):
    """By split."""

    place: NDArray  # of the chosen ridge
    measured: Array
    std_error: Array
    optimism: float

    @property
    def error(self) -> Array:
        return self.measured + self.optimism


def tuned(losses: Losses, seed: int, *, classes: bool = False) -> Tuned:
    """For the risk, or for the error rate.

    The lowest of many noisy errors is too low. To see by how much, the search is repeated on units drawn with
    replacement: its choice then does worse on the real units than on those that chose it (Efron's optimism).
    """
    sums, rows = losses.mistakes if classes else losses.squared, losses.rows[0, 0]
    rng, units = np.random.default_rng(seed), np.flatnonzero(rows)
    draws = [np.bincount(rng.choice(units, len(units)), minlength=len(rows)) for _ in range(_RESAMPLES)]
    counts = np.vstack([rows > 0, *draws]).astype(float)  # the first is the table itself
    shares = counts / (counts @ rows)[:, None]
    errors, squared = (np.tensordot(shares, each, (1, 2)) for each in (sums, losses.squared))

    scatter = np.sum((sums - errors[0][..., None] * rows) ** 2, axis=2) + classes  # a rate is never certain
    std_error = np.sqrt(scatter * len(units) / max(len(units) - 1, 1)) / rows.sum()
    splits, place = np.arange(len(sums)), _best_ridges(errors[0], squared[0], rows.sum(), classes)
    best = np.argmin(errors[0, splits, place])
    best = best, place[best]

    # One wild row can rule a ridge out. A resample that lacks the row says nothing of the search that had it.
    is_rival = errors[0] <= errors[0][best] + 2 * std_error[best]
    places = _best_ridges(np.where(is_rival, errors, np.inf), squared, rows.sum(), classes)[..., None]
    lowest = np.take_along_axis(np.where(is_rival, errors, np.inf), places, 2)[..., 0].argmin(axis=1)
    luck, draw = errors[0] - errors, np.arange(len(errors))
    gained = luck[draw, lowest, places[draw, lowest, 0]] - luck[:, *best]
    return Tuned(place, errors[0, splits, place], std_error[splits, place], max(gained[1:].mean(), 0))


def _best_ridges(errors: Array, squared: Array, rows: float, classes: bool) -> NDArray:
    """The largest ridge that is as good as any. A count of mistakes is rough, so the squared error helps."""
    if classes:
        least = errors.min(axis=-1, keepdims=True)
        errors = np.where(errors <= least + np.sqrt(least / rows) / 4 + 1e-12, squared, np.inf)
    is_good = errors <= (1 + _SAME_RISK) * errors.min(axis=-1, keepdims=True)
    return errors.shape[-1] - 1 - is_good[..., ::-1].argmax(axis=-1)
