"""The chance of naming the wrong class, from a sample's margins or else by eqs. (13.2) and (13.3)."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betainc, betaincinv, ndtr, ndtri, roots_hermitenorm, roots_legendre

from .. import _checks
from .._checks import Array
from .risk import checked, risk
from .task import Task

RULES = ("average", "vote")
_NODES, _WEIGHTS = roots_hermitenorm(64)
_FAINTEST = 1e4  # the largest κ, in units of Σ η, at which what little is learned is still resolved
_FAINT = 1e-3  # a mean margin below this has too few digits as the difference of two risks
_ROUNDING = 4e-15  # of such a margin, as a share of it, when it is integrated instead
_MANY = 500  # beyond twice as many voters, their median's variance falls as 1/K to three digits


def error_rate(
    task: Task, *, P: ArrayLike, N: ArrayLike, K: ArrayLike = 1, ridge: ArrayLike, rule: str = "average"
) -> Array:
    """Predict how often an ensemble gives the wrong sign, for labels ±1.

    A task from :func:`estimate_task` answers from its sample's own leave-one-out margins, label × score,
    whatever their shape. The forecast is checked for P from a quarter to four times the sample's rows.

    A task that is only a spectrum, as from :func:`spectrum` or :func:`plug_in_spectrum`, has no margins. They
    are then taken to be Gaussian over the examples. Balanced classes do not ensure that, and without it the
    rate can be many times too high or too low.

    Both are too high at N ≈ P with next to no ridge. The four numbers are those of :func:`risk`, and
    broadcast together.

    Args:
        task: A :class:`Task` whose labels are ±1. One made from other labels, or by :func:`power_law`, is
            refused. If the task cannot tell, as from :func:`spectrum`, its mean square must be 1.
        rule: `"average"` for the sign of the mean score, or `"vote"` for the majority of the members' signs.
            A vote needs a whole K, and a tie is half an error.

    Returns:
        The error rate, from 0 to 1, as a float or an array of the broadcast shape.

    Raises:
        ValueError: If an estimated task comes from a file of format 1, which holds no margins. Or if so
            little is learned, from so many samples, that rounding could move the rate by 0.001.

    Example:
        >>> import rfe_utils as rfe
        >>> data = rfe.digits()
        >>> task = rfe.estimate_task(data.X[:400], data.y[:400])
        >>> rfe.error_rate(task, P=400, N=64, K=[1, 2, 9], ridge=0.01, rule="vote").round(2)
        array([0.11, 0.11, 0.06])
    """
    if not isinstance(rule, str) or rule not in RULES:
        raise ValueError(f'rule must be "average" or "vote", but got {rule!r}.')
    samples, features, members, ridges, _ = checked(task, P, N, K, ridge)
    if rule == "vote":
        _checks.whole("K", np.where(np.isinf(members), 1, members))
    total = float(risk(task, P=1, N=1, ridge=np.inf).total)
    if task._signs is False or abs(total - 1) > 1e-6:
        raise ValueError(
            f"task must have one column of labels ±1, but its labels (of mean square {total:.3g}) are not. "
            "Code two classes as −1 and +1 for estimate_task, or use row_error_rate."
        )

    P, N, K, ridge = (argument.ravel() for argument in (samples, features, members, ridges))
    rate = task._error_rate(P, N, ridge, 1 / K if rule == "average" else _median_variance(K))
    if rate is None:
        rate = _gaussian_rate(task, total, P, N, K, ridge, rule)
    return np.where(np.isinf(ridges), 0.5, rate.reshape(ridges.shape))[()]


def _gaussian_rate(task: Task, total: float, P: Array, N: Array, K: Array, ridge: Array, rule: str) -> Array:
    if rule == "vote":
        _checks.require_memory(K.size * _NODES.size * 40, "This grid of votes", "Evaluate it in parts.")
    # A larger ridge only scales the scores down, until the differences below have no digits left.
    parts = risk(task, P=P, N=N, ridge=np.minimum(ridge, _FAINTEST * task._trace * P))
    kappa = parts.kappa
    missed = np.full_like(kappa, task._noise if (kappa == 0).any() else np.nan)
    if (inner := kappa > 0).any():
        missed[inner] = sum(task._sums(kappa[inner])[2:])
    mean, shared = np.maximum(total - missed, 0), np.maximum(parts.bias - missed**2 / total, 0)

    own = np.where(np.isinf(K), 0, parts.variance)
    if (faint := inner & (mean < _FAINT) & np.isfinite(ridge)).any():
        b, _, U, V = task._sums(kappa[faint])
        mean[faint] = learned = _learned(task, kappa[faint])
        sampling, uneven = parts.bias[faint] * b / P[faint], (U * (learned - V) - V**2) / total
        rounding = np.c_[[-1, 0, 1]] * _ROUNDING * learned
        least, shared[faint], most = sampling + np.maximum(uneven + rounding, 0)
        averaged = (own / K)[faint]
        if (_wrong(learned, most + averaged) - _wrong(learned, least + averaged)).max() > 1e-3:
            raise ValueError(
                "The scores are so faint that rounding could decide the error rate. Lower P or the ridge."
            )
    rate = _wrong(mean, shared + own / K)
    if rule == "vote" and (voting := (own > 0) & np.isfinite(own + shared)).any():
        rate[voting] = _vote(*(array[voting, None] for array in (mean, shared, own, np.ceil(K / 2))))
    return rate


def _learned(task: Task, kappa: Array) -> Array:
    """The mean margin Σ w̄²ηq, as the integral of V over log κ, in which nothing cancels."""
    nodes, weights = roots_legendre(12)
    top = 1e8 * np.maximum(kappa, task._trace)  # beyond it V falls as 1/κ, and is its own integral
    width = np.log(top) - np.log(kappa)
    step = width / (panels := int(width.max() / 2) + 1)
    learned = task._sums(top).V
    for panel in range(panels):
        at = kappa * np.exp(step * (panel + (nodes[:, None] + 1) / 2))
        learned = learned + weights @ task._sums(at.ravel()).V.reshape(at.shape) * step / 2
    return learned


def _wrong(mean: Array, variance: Array) -> Array:
    return ndtr(-mean / np.sqrt(np.maximum(variance, np.finfo(float).tiny)))


def _vote(mean: Array, shared: Array, own: Array, half: Array) -> Array:
    """The vote is the sign of the median score. Integrating over the narrower of its two parts is smooth."""
    member_wrong = _wrong(mean + _NODES * np.sqrt(shared), own)
    over_shared = betainc(half, half, member_wrong)
    over_median = _wrong(mean + _median(half) * np.sqrt(own), shared)
    return np.where(shared < own / half, over_shared, over_median) @ _WEIGHTS / _WEIGHTS.sum()


def _median(half: Array) -> Array:
    """The median of 2 half − 1 standard normal numbers, at the quantiles of the nodes."""
    return -np.sign(_NODES) * ndtri(betaincinv(half, half, ndtr(-abs(_NODES))))


def _median_variance(K: Array) -> Array:
    """The share of one member's variance that a vote keeps. An even K votes like K − 1."""
    half = np.ceil(K / 2)
    halves, index = np.unique(np.minimum(half, _MANY), return_inverse=True)
    variances = _median(halves[:, None]) ** 2 @ _WEIGHTS / _WEIGHTS.sum()
    return variances[index] * (halves[index] - 0.5) / (half - 0.5)
