"""Forecast the risk of each way to split a budget of features, from one eigendecomposition."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from .. import _validate
from .._estimation.estimate import EstimatedTask, estimate_task
from .._theory.optimum import optimal_risk
from .._theory.risk import risk
from .._validate import Array
from . import _members, _notes
from ._encoding import Encoding, Table, checked_table, encode_target
from ._plan import Plan

FEWEST_ROWS = 20
_ROUNDING = 1e-9  # as a share of the target's variance, an error that counts as none
_NARROWEST = 16  # the theory is asymptotic in N
_SAMPLE_LIMITS = 5_000, 10_000
_LARGEST_RIDGE = 1e9  # times P; the model then predicts the mean


def plan(
    X: ArrayLike | pd.DataFrame,
    y: ArrayLike,
    *,
    budget: int,
    K: int | Sequence[int] | None = None,
    tolerance: float = 0.01,
    check: bool = False,
    sample_size: int | None = None,
    seed: int = 0,
) -> Plan:
    """Forecast the test error and the best ridge of K members that share a budget of random ReLU features.

    Args:
        X: Inputs with a row for each example: an array, or a DataFrame, whose text and `category` columns
            are categories. They need no scaling.
        y: A number for each row, or one of two labels, which count as 0 and 1 in sorted order.
        budget: M, the number of features of all members together.
        K: The numbers of members to compare with a single model. The default is 2, 4, 8 and so on,
            down to members of 16 features.
        tolerance: Recommend the largest K whose risk exceeds the lowest by at most this fraction.
        check: Also train each ensemble on all rows, and set its leave-one-out error beside the risk.
        sample_size: The most rows to estimate from; time grows as its cube. P is still the full count.
            The default is 1.2 times the budget, but at least 5,000 and at most 10,000.
        seed: Seeds the sample and the ensembles' features.

    Returns:
        A :class:`Plan`: a DataFrame with a row for each K, which also recommends one.

    Example:
        >>> from sklearn.datasets import load_diabetes
        >>> X, y = load_diabetes(return_X_y=True)
        >>> plan = rfe.plan(X, y, budget=256)
        >>> plan.recommended_K, plan["risk"].round().tolist()
        (8, [2941.0, 2942.0, 2944.0, 2948.0, 2979.0])
        >>> model = plan.estimator().fit(X, y)
    """
    budget, seed = (
        int(_validate.whole("budget", budget, ndim=0)),
        int(_validate.whole("seed", seed, 0, ndim=0)),
    )
    tolerance = float(_validate.at_least("tolerance", tolerance, 0, ndim=0))
    if seed >= 2**32:
        raise ValueError(f"seed must be below 2**32, but got {seed}.")
    if sample_size is None:
        sample_size = int(np.clip(1.2 * budget, *_SAMPLE_LIMITS))
    table = checked_table(X)
    _validate.warn_of_kernel_matrix(table, stacklevel=2)
    target, labels = encode_target(y, len(table))
    P, n = len(table), min(len(table), int(_validate.whole("sample_size", sample_size, FEWEST_ROWS, ndim=0)))
    encoding = Encoding(table)
    _require_something_to_learn(encoding, target)

    members = _member_counts(K, budget)
    beyond = np.minimum(P, budget // members) > n
    if beyond.all():
        raise ValueError(
            f"A sample of {n:,} rows cannot forecast members of more than {n:,} features. Lower the budget, "
            f"or raise K or the sample size (--sample-size {min(P, budget // members[-1])})."
        )
    members, omitted = members[~beyond], members[beyond]
    widths = budget // members
    if check:
        _members.require_memory(P, int(widths[0]), int(members[0]), encoding.dimension)

    rows = np.sort(np.random.default_rng(seed).choice(P, n, replace=False))
    inputs = encoding.apply(table, rows)
    if np.ptp(target[rows]) == 0:
        raise ValueError(f"The target is constant on the sample of {n:,} rows. Raise --sample-size.")
    baseline = float(target.var())
    task = estimate_task(inputs, (target[rows] - target.mean()) / baseline**0.5)
    result = Plan(_forecast(task, P, widths, members, encoding.dimension))
    result[["risk", "std_error"]] *= baseline
    result.baseline, result._tolerance, result._seed = baseline, tolerance, seed
    result.notes = _notes.on_data(table, encoding, inputs, target, labels) + _notes.on_reach(
        result, P, n, omitted
    )
    if check:
        _check(result, table, target)
    return result


def _check(result: Plan, table: Table, target: Array) -> None:
    if isinstance(table, pd.DataFrame):  # scikit-learn refuses names that repeat or differ in type
        table = table.set_axis(range(table.shape[1]), axis="columns")
    result["loo_risk"] = [
        np.mean(result.estimator(K)._leave_one_out(table, target) ** 2) for K in result["K"]
    ]
    gap = abs(result["loo_risk"] - result["risk"])
    result["agrees"] = gap <= 2 * result["std_error"] + _ROUNDING * result.baseline


def _require_something_to_learn(encoding: Encoding, target: Array) -> None:
    if len(target) < FEWEST_ROWS:
        raise ValueError(f"A forecast needs at least {FEWEST_ROWS} rows, but there are {len(target)}.")
    if np.ptp(target) == 0:
        raise ValueError("The target is constant, so there is nothing to predict. Is it the right column?")
    if not 1e-100 < np.ptp(target) < 1e100:
        raise ValueError(f"The target spans {np.ptp(target):g}, too extreme to square. Change its units.")
    if not encoding.varies.any():
        raise ValueError("Every input column is constant, so there is nothing to predict from.")


def _member_counts(K: int | Sequence[int] | None, budget: int) -> NDArray[np.int64]:
    if K is None:
        return 2 ** np.arange(max(budget // _NARROWEST, 1).bit_length())
    members = np.union1d(1, _validate.as_list("K", _validate.whole("K", K)))
    if members[-1] > budget:
        raise ValueError(
            f"K = {members[-1]:,} members cannot share a budget of {budget:,} features. Lower K."
        )
    return members


def _forecast(task: EstimatedTask, P: int, N: NDArray, K: NDArray, dimension: int) -> dict[str, NDArray]:
    """The plan's columns, for a target of variance 1."""
    ridge = optimal_risk(task, P=P, N=N, K=K).ridge.clip(_members.SMALLEST_RIDGE * P, _LARGEST_RIDGE * P)
    best = risk(task, P=P, N=N, K=K, ridge=ridge)
    total = best.total

    def gain(P: int, N: NDArray) -> Array:
        known, fall = np.minimum(P, N) <= task._capacity, np.full(len(K), np.nan)
        if known.any():
            fall[known] = 1 - optimal_risk(task, P=P, N=N[known], K=K[known]).total / total[known]
        return fall

    return {
        "K": K,
        "N": N,
        "ridge": ridge,
        "risk": total,
        "std_error": task._standard_error(P, N, K, best.kappa),
        "split_cost": total / total.min() - 1,
        "member_mb": _members.member_bytes(P, N, dimension) / 1e6,
        "gain_2x_features": gain(P, 2 * N),
        "gain_2x_data": gain(2 * P, N),
    }
