"""The renormalised ridge: the root of κ(P − Df₁)(N − Df₁) = λN with Df₁ ≤ min(P, N). Arrays are flat."""

import numpy as np
from scipy.optimize.elementwise import find_root

from .._validate import Array
from .task import Task


def slack_from_ridge(P: Array, N: Array, ridge: Array, kappa: Array) -> Array:
    """min(P, N) − Df₁ as the fixed point gives it, with no subtraction that would fail at N = P.

    It is the positive root g of g(g + |P − N|) = λN/κ, divided through by N so that N may be infinite.
    """
    half_gap = np.where(np.isinf(N), 1.0, np.abs(P - N) / np.where(np.isinf(N), 1.0, N)) / 2
    ratio = ridge / kappa
    denominator = half_gap + np.hypot(half_gap, np.sqrt(ratio) / np.sqrt(N))
    return np.divide(ratio, denominator, out=np.zeros_like(ratio), where=ratio > 0)


def ridge_from_slack(P: Array, N: Array, slack: Array, kappa: Array) -> Array:
    """The ridge at which the fixed point is `kappa`, given min(P, N) − Df₁ there."""
    size = np.minimum(P, N)
    return kappa * (P - size + slack) * (1 - size / N + slack / N)


def solve(task: Task, P: Array, N: Array, ridge: Array) -> Array:
    """κ for each finite ridge. It is 0 where there is no ridge and the rank is at most min(P, N)."""
    size = np.minimum(P, N)
    # κ ≥ λ/P always; at `high`, Df₁ ≤ size/2 and so the left side exceeds the right.
    low = np.maximum(np.where(task._rank > size, task._kappa_floor(size), 0), ridge / P / 2)
    high = 2 * np.maximum(2 * task._trace / size, ridge / P * 4)

    def excess(log_kappa: Array, P: Array, N: Array, ridge: Array) -> Array:
        kappa, size = np.exp(log_kappa), np.minimum(P, N)
        # arcsinh tames exponential growth towards the bracket's ends and keeps the root's accuracy.
        return np.arcsinh((slack_from_ridge(P, N, ridge, kappa) - task._slack(size, kappa)) / size)

    kappa, positive = np.zeros_like(size), low > 0
    if positive.any():
        root = find_root(
            excess,
            (np.log(low[positive]), np.log(high[positive])),
            args=(P[positive], N[positive], ridge[positive]),
            tolerances={"xatol": 1e-13, "fatol": 0},
        )
        if not root.success.all():
            raise ValueError("P, N and ridge put κ outside double precision; bring them nearer to 1.")
        kappa[positive] = np.exp(root.x)
    return kappa
