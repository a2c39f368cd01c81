"""The risk at the best ridge.

The search runs over κ, from which the ridge follows explicitly. Its coordinate is log(κ − κ₀), with κ₀ the
ridgeless value, which resolves an optimum however close to λ = 0 it lies.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize.elementwise import find_minimum

from .._checks import Array
from . import fixed_point
from .risk import Risk, bagged, checked, ensemble_total, risk
from .task import Task

_STEP = 0.25  # the sums vary on a scale of 1 in log κ, so no valley fits between two points of the scan
_TIE = 1e-12  # relative differences below this are rounding
_BATCH = 512


def optimal_risk(
    task: Task, *, P: ArrayLike, N: ArrayLike, K: ArrayLike = 1, bag: ArrayLike | None = None
) -> Risk:
    """Predict the risk at the ridge that minimises it, with one ridge for all members.

    The arguments are those of :func:`risk`. The minimum is the global one over 0 ≤ λ ≤ ∞.

    Returns:
        The :class:`Risk` there. Its `ridge` can be 0 or `inf`.

    Example:
        >>> import rfe_utils as rfe
        >>> task = rfe.power_law(alpha=1.5, r=0.5, noise_var=0.1)
        >>> best = rfe.optimal_risk(task, P=200, N=[256, 64, 16], K=[1, 4, 16])  # one budget, split K ways
        >>> best.total.round(3), best.ridge.round(2)
        (array([0.12 , 0.121, 0.136]), array([0.79, 0.46, 0.  ]))
    """
    samples, features, members, _, seen = checked(task, P, N, K, 0, bag)
    sizes = np.stack([seen.ravel(), features.ravel(), members.ravel(), samples.ravel()])
    batches = np.array_split(sizes, 1 + samples.size // _BATCH, axis=1)
    ridge = np.concatenate([_best_ridge(task, *batch) for batch in batches])
    return risk(task, P=P, N=N, K=K, ridge=ridge.reshape(samples.shape), bag=bag)


def _best_ridge(task: Task, P: Array, N: Array, K: Array, available: Array) -> Array:
    """Scan for every valley, descend each, and keep the lowest unless λ = 0 or λ = ∞ does as well.

    Each member sees P of the `available` samples.
    """

    def total(log_offset: Array, ridgeless: Array, P: Array, N: Array, K: Array, available: Array) -> Array:
        kappa = ridgeless + np.exp(log_offset)
        sums = task._sums(kappa)
        return ensemble_total(*bagged(sums, available, P, N, _slack(task, P, N, kappa)), K)

    ends = risk(task, P=available, N=N, K=K, ridge=np.array([[0], [np.inf]]), bag=P)
    ridgeless = ends.kappa[0]
    # Beyond these limits the risk is within rounding of its value at the nearer end.
    first = np.log(np.where(ridgeless > 0, 1e-10 * ridgeless, task._kappa_floor(np.minimum(P, N))))
    last = np.log(1e8 * task._trace)
    scan = np.linspace(first, last, 2 + int((last - first.min()) / _STEP), axis=1)
    fixed = np.stack([ridgeless, P, N, K, available])
    height = total(scan.ravel(), *np.repeat(fixed, scan.shape[1], axis=1)).reshape(scan.shape)

    left, middle, right = height[:, :-2], height[:, 1:-1], height[:, 2:]
    # Rounding makes false valleys on every plateau, so a flat valley counts only if it is the lowest point.
    is_lowest = np.arange(middle.shape[1]) == middle.argmin(axis=1, keepdims=True)
    matters = is_lowest | (middle * (1 + _TIE) < np.maximum(left, right))
    point, step = np.nonzero((middle <= np.minimum(left, right)) & matters)
    best, ridge = ends.total.min(axis=0), np.where(ends.total[0] < ends.total[1], 0.0, np.inf)
    if point.size:
        bracket = tuple(scan[point, step + shift] for shift in range(3))
        tolerances = {"xatol": 1e-7, "xrtol": 0, "fatol": 0, "frtol": 1e-15}
        floor = find_minimum(total, bracket, args=tuple(fixed[:, point]), tolerances=tolerances)
        # A floor that is flat to rounding may not look like a valley twice; the scan's point then stands.
        lost = np.isnan(floor.f_x)
        lowest, place = np.where(lost, (middle[point, step], bracket[1]), (floor.f_x, floor.x))
        best *= 1 - _TIE
        np.fmin.at(best, point, lowest)
        wins = lowest == best[point]
        won = point[wins]
        kappa = ridgeless[won] + np.exp(place[wins])
        ridge[won] = fixed_point.ridge_from_slack(P[won], N[won], _slack(task, P[won], N[won], kappa), kappa)
    return ridge


def _slack(task: Task, P: Array, N: Array, kappa: Array) -> Array:
    return np.maximum(task._slack(np.minimum(P, N), kappa), 0)  # rounding can dip below 0 next to κ₀
