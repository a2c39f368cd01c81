"""The chance of naming the wrong class, taking the score to be Gaussian: eqs. (13.2) and (13.3)."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betainc, betaincinv, ndtr, ndtri, roots_hermitenorm

from .. import _validate
from .._validate import Array
from .risk import checked, risk
from .task import Task

RULES = ("average", "vote")
_NODES, _WEIGHTS = roots_hermitenorm(64)


def error_rate(
    task: Task, *, P: ArrayLike, N: ArrayLike, K: ArrayLike = 1, ridge: ArrayLike, rule: str = "average"
) -> Array:
    """Predict how often an ensemble gives the wrong sign, for labels ±1.

    It takes label × score to be Gaussian over the examples, which fails for unbalanced classes; then use
    :func:`row_error_rate`. Both are too high at N ≈ P with next to no ridge. The four numbers are those of
    :func:`risk`, and broadcast together.

    Args:
        task: A :class:`Task` whose labels are ±1. One made from other labels, or by :func:`power_law`, is
            refused. If the task cannot tell, as from :func:`spectrum`, its mean square must be 1.
        rule: `"average"` for the sign of the mean score, or `"vote"` for the majority of the members' signs.
            A vote needs a whole K, and a tie is half an error.

    Returns:
        The error rate, from 0 to 1/2, as a float or an array of the broadcast shape.

    Example:
        >>> data = rfe.digits()
        >>> task = rfe.estimate_task(data.X[:400], data.y[:400])
        >>> rfe.error_rate(task, P=400, N=64, K=[1, 2, 9], ridge=0.01, rule="vote").round(2)
        array([0.11, 0.11, 0.06])
    """
    if not isinstance(rule, str) or rule not in RULES:
        raise ValueError(f'rule must be "average" or "vote", but got {rule!r}.')
    samples, features, members, ridges, _ = checked(task, P, N, K, ridge)
    if rule == "vote":
        _validate.whole("K", np.where(np.isinf(members), 1, members))
        _validate.require_memory(
            members.size * _NODES.size * 40, "This grid of votes", "Evaluate it in parts."
        )
    total = float(risk(task, P=1, N=1, ridge=np.inf).total)
    if task._signs is False or abs(total - 1) > 1e-6:
        raise ValueError(
            f"task must have one column of labels ±1, but its labels (of mean square {total:.3g}) are not. "
            "Code two classes as −1 and +1 for estimate_task, or use row_error_rate."
        )

    # A larger ridge only scales the scores down, until the differences below have no digits left.
    parts = risk(
        task, P=samples, N=features, ridge=np.minimum(ridges, task._faintest * task._trace * samples)
    )
    kappa = np.ravel(parts.kappa)
    missed = np.full_like(kappa, task._noise if (kappa == 0).any() else np.nan)
    if (inner := kappa > 0).any():
        missed[inner] = sum(task._sums(kappa[inner])[2:])
    mean, count = np.maximum(total - missed, 0), members.ravel()
    shared, own = np.maximum(np.ravel(parts.bias) - missed**2 / total, 0), np.ravel(parts.variance)

    own = np.where(np.isinf(count), 0, own)
    rate = _wrong(mean, shared + own / count)
    if rule == "vote" and (voting := (own > 0) & np.isfinite(own + shared)).any():
        rate[voting] = _vote(*(array[voting, None] for array in (mean, shared, own, np.ceil(count / 2))))
    return np.where(np.isinf(ridges), 0.5, rate.reshape(ridges.shape))[()]


def _wrong(mean: Array, variance: Array) -> Array:
    return ndtr(-mean / np.sqrt(np.maximum(variance, np.finfo(float).tiny)))


def _vote(mean: Array, shared: Array, own: Array, half: Array) -> Array:
    """The vote is the sign of the median score. Integrating over the narrower of its two parts is smooth."""
    member_wrong = _wrong(mean + _NODES * np.sqrt(shared), own)
    over_shared = betainc(half, half, member_wrong)
    median = -np.sign(_NODES) * ndtri(betaincinv(half, half, ndtr(-abs(_NODES))))
    over_median = _wrong(mean + median * np.sqrt(own), shared)
    return np.where(shared < own / half, over_shared, over_median) @ _WEIGHTS / _WEIGHTS.sum()
