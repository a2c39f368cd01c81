"""The risk of members with any widths, ridges and weights: eq. (12.3)."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import roots_legendre

from .. import _checks
from .._checks import Array
from .risk import risk
from .task import Task

MAX_MEMBERS = 2000
_PANEL = 2.0  # in log κ; the sums' nearest poles are π away, so ten nodes a panel are exact to rounding
_NODES, _WEIGHTS = roots_legendre(10)
_ROUNDING = 2e-13  # of each κ and each cross bias, which the solver and the sums give to about 1e-13
_TOLERANCE = 1e-4  # the most that rounding may move an answer, as a share of it


def mixture_risk(
    task: Task, *, P: float, N: ArrayLike, ridge: ArrayLike, weights: ArrayLike | None = None
) -> float:
    """Predict the risk of a weighted sum of ridge models that have their own features and share P samples.

    `N`, `ridge` and `weights` have one entry for each of at most 2,000 members; a number serves for all.
    The error of the prediction fades as the members grow wide, and not as they grow many: for 200 members
    of two features it can be off by a factor of two.

    Args:
        task: A :class:`Task`. An estimated one is noisy, so do not optimise weights on it without bounds.
        P: The number of training samples, at least 1.
        N: Each member's number of features, from 1 to `inf`.
        ridge: Each member's λ, from 0 to `inf`, as in :func:`risk`.
        weights: Each member's factor, by default 1/K. They may be negative and need not sum to 1.

    Returns:
        The mean squared error on noisy labels.

    Raises:
        ValueError: If terms of opposite signs cancel so far that rounding could move the answer by 0.01%.
            That takes large weights on members that are nearly alike, or that predict nearly 0. Also if
            the noise in an estimated task makes the answer negative.

    Example:
        >>> import rfe_utils as rfe
        >>> task = rfe.power_law(alpha=1.5, r=0.5, noise_var=0.1)
        >>> round(rfe.mixture_risk(task, P=200, N=[200, 56], ridge=[0.1, 10], weights=[0.6, 0.4]), 3)
        0.135
    """
    samples = float(_checks.at_least("P", P, 1, ndim=0))
    widths, ridges, factors = _members(N, ridge, weights)
    alone = risk(task, P=samples, N=widths, ridge=ridges)
    nothing = risk(task, P=samples, N=1, ridge=np.inf)  # predicts zero, with the weight that is left

    # Members that share a κ share their mean fit, so for the bias they count as one.
    kappa, first, group = np.unique(np.append(alone.kappa, np.inf), return_index=True, return_inverse=True)
    shares = _totals(factors, group[:-1], kappa.size)
    learning = np.isfinite(alone.kappa)
    shares[-1] = np.mean(~learning) if weights is None else math.fsum([1, *-factors[learning]])
    products = _cross_biases(task, samples, kappa)
    np.fill_diagonal(products, np.append(alone.bias, nothing.bias)[first])

    used, weighted = shares != 0, factors != 0  # no weight removes even an infinite part
    shares, products = shares[used], products[np.ix_(used, used)]
    if np.isinf(products).any() or np.isinf(alone.variance[weighted]).any():
        return np.inf

    # Unlike members can round to one κ, and then their weights cancel in `shares` where their fits do not.
    _, one, kind = np.unique([widths, ridges], axis=1, return_index=True, return_inverse=True)
    rounded = (ridges[one] > 0) & (ridges[one] < np.inf)
    with np.errstate(over="ignore", invalid="ignore"):
        total = shares @ products @ shares + factors[weighted] * alone.variance[weighted] @ factors[weighted]
        reach = abs(_totals(factors, kind.ravel(), one.size)[rounded])
        drift = _ROUNDING * reach @ alone.bias[one][rounded] ** 0.5
        error = _ROUNDING * abs(shares) @ products @ abs(shares) + drift * (2 * abs(total) ** 0.5 + drift)
    if not error <= _TOLERANCE * abs(total) < np.inf:
        raise ValueError(
            f"weights of up to {abs(factors).max():.3g} give terms that cancel or overflow: the risk comes "
            f"to {total:.3g}, and rounding alone may move it by {error:.3g}. Use smaller weights, on members "
            "whose ridges are further apart."
        )
    if total < 0:
        raise ValueError(
            f"weights magnify the noise in task's sums so far that the risk comes to {total:.3g}. "
            "Use smaller weights, or estimate the task from more rows."
        )
    return float(total)


def _totals(factors: Array, group: NDArray, groups: int) -> Array:
    """The sum in each group, rounded only once."""
    return np.array([math.fsum(factors[group == each]) for each in range(groups)])


def _members(N: ArrayLike, ridge: ArrayLike, weights: ArrayLike | None) -> tuple[Array, ...]:
    _checks.same_axes(N=N, ridge=ridge, weights=weights)
    given = {
        "N": _checks.at_least("N", N, 1, infinite=True),
        "ridge": _checks.at_least("ridge", ridge, 0, infinite=True),
        "weights": _checks.at_least("weights", 1 if weights is None else weights, -np.inf),
    }
    if abs(given["weights"]).max() > 1e300:  # so that their sum cannot overflow
        raise ValueError("weights must be between -1e300 and 1e300; use smaller ones.")
    lengths = {name: _checks.as_list(name, array).size for name, array in given.items() if array.ndim}
    if len(set(lengths.values())) > 1:
        counts = ", ".join(f"{name} has {length}" for name, length in lengths.items())
        raise ValueError(f"Each list needs one entry for each member, but {counts}.")
    if (count := max(lengths.values(), default=1)) > MAX_MEMBERS:
        raise ValueError(
            f"{' and '.join(lengths)} may list at most {MAX_MEMBERS:,} members, not {count:,}. "
            "For equal members use risk."
        )
    widths, ridges, factors = (np.broadcast_to(array, count) for array in given.values())
    return widths, ridges, factors / count if weights is None else factors


def _cross_biases(task: Task, P: float, kappa: Array) -> Array:
    """The off-diagonal of eq. (12.2), for distinct rising κ. The last is ∞, and the first may be 0."""
    products = np.zeros((kappa.size, kappa.size))
    start = int(kappa[0] == 0)
    if start:  # a member that learns every mode shares only the noise with another
        products[0, -1] = task._noise
    if (inner := kappa[start:-1]).size:
        _, _, U, V = task._sums(inner)
        products[start:-1, -1] = missed = U + V
        if start:
            products[0, 1:-1] = task._noise * P / task._slack(np.full_like(inner, P), inner)
        pairs = zip(inner, inner[1:], strict=False)
        steps = np.array([_integrals(task, P, low, high) for low, high in pairs])
        for j in range(inner.size - 1):
            spare, length, unlearned, inverse_length = steps[j:].cumsum(axis=0).T
            ratios = inner[j] / inner[j + 1 :]
            shared = _blended(unlearned / inverse_length, ratios, missed[j], missed[j + 1 :])
            products[start + j, start + j + 1 : -1] = shared * P / (spare / length)
    return products + products.T


def _integrals(task: Task, P: float, low: float, high: float) -> Array:
    """From κ = low to high: the integrals of P − b and of 1 in κ, and of U and of 1 in −1/κ.

    The means that they give are the two cross sums, by eq. (12.5), with no difference that could cancel.
    """
    width = max(np.log(high) - np.log(low), np.finfo(float).eps)
    panels = int(np.ceil(width / _PANEL))
    step = width / panels
    kappa = np.exp(np.log(low) + step * (np.arange(panels)[:, None] + (_NODES + 1) / 2).ravel())
    _, d, U, _ = task._sums(kappa)
    spare = np.maximum(task._slack(np.full_like(kappa, P), kappa), 0) + d
    terms = np.array([spare * kappa, kappa, U / kappa, 1 / kappa])
    return terms @ np.tile(_WEIGHTS, panels) * step / 2


def _blended(mean: Array, ratio: Array, missed: float, others: Array) -> Array:
    """Move from the mean of U to eq. (12.4) as far as that does not cancel.

    The two are equal, except on an estimated task. There U + V is measured, and the better guide far apart.
    """
    gap = np.clip(1 - ratio * others / missed, 0, 1) if missed else np.zeros_like(ratio)
    direct = missed * gap / np.maximum(1 - ratio, np.finfo(float).eps)
    return mean * (1 - gap) * (1 + gap) + direct * gap**2
