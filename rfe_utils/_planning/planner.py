"""`rfe.plan`: from a table to a forecast, with its notes and its check."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from .. import _checks
from .._checks import Array
from .._estimators.members import require_memory
from .._models.features import FeatureMap, named
from .._tables.schema import typed_table
from .._tables.target import read_target
from .._tables.wording import spelled
from . import doubts, notes
from .check import check as add_check
from .forecast import Sample, best_forecast, forecast
from .plan import Plan
from .prepared import Prepared

FEWEST_ROWS = 20
_NARROWEST = 16  # the theory is asymptotic in N
_SAMPLE_LIMITS = 5_000, 10_000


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
    classes: bool | None = None,
    features: FeatureMap | str = "relu",
    keep: Sequence[str | int] = (),
) -> Plan:
    """Forecast the test error and the best ridge of K members that share a budget of random features.

    Args:
        X: Inputs with a row for each example: an array, or a pandas, polars or Arrow table, which may hold
            categories and dates. They need no scaling, and may have gaps.
        y: A number or a label for each row. Rows that have none are left out.
        budget: M, the number of features of all members together.
        K: The numbers of members to compare with a single model. The default is 2, 4, 8 and so on,
            down to members of 16 features.
        tolerance: Recommend the largest K whose error exceeds the lowest by at most this fraction.
        check: Also train each ensemble on all rows, and set its leave-one-out error beside the forecast,
            with the cross-validated errors of a linear model, a random forest and gradient boosting.
        sample_size: The most rows to estimate from; time grows as its cube. P is still the full count.
            The default is 1.2 times the budget, but at least 5,000 and at most 10,000.
        seed: Seeds the sample and the ensembles' features.
        classes: Whether to forecast the error rate, and recommend on that. By default text, `category` and
            `bool` targets are classes, and numbers are quantities.
        features: A :class:`FeatureMap` or its name, or `"best"` to compare ReLU with Fourier features.
        keep: Columns to use although they seem only to count the rows.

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
    budget = int(_checks.whole("budget", budget, ndim=0))
    tolerance = float(_checks.at_least("tolerance", tolerance, 0, ndim=0))
    if (seed := int(_checks.whole("seed", seed, 0, ndim=0))) >= 2**32:
        raise ValueError(f"seed must be below 2**32, but got {seed}.")
    if classes not in (None, True, False):
        raise ValueError(f"classes must be True, False or None, but got {classes!r}.")
    if isinstance(features, str) and features != "best":
        _require_name(features)
    if sample_size is None:
        sample_size = int(np.clip(1.2 * budget, *_SAMPLE_LIMITS))
    sample_size = int(_checks.whole("sample_size", sample_size, FEWEST_ROWS, ndim=0))

    said: list[str] = []
    typed = typed_table(X, said)
    _checks.warn_of_kernel_matrix(typed, stacklevel=2)
    column = read_target(y, typed.shape[0])
    if not column.known.all():
        said.insert(0, notes.on_rows(len(column.known), len(column.values)))
        typed = typed[column.known]
    keep = (keep,) if isinstance(keep, str) else tuple(keep)
    table = Prepared.of(typed, keep)
    _require_something_to_learn(table, column.values)
    classes = column.is_classes if classes is None else classes
    codes, names = column.classes() if classes else (None, [])
    target = column.quantity() if codes is None or len(names) == 2 else np.eye(len(names))[codes]

    P, n = len(table.matrix), min(len(table.matrix), sample_size)
    members, omitted = _within_reach(_member_counts(K, budget), budget, P, n)
    widths = budget // members
    if check:
        require_memory(P, int(widths[0]), int(members[0]), table.encoding.dimension, len(names) or 1)
    rows = np.sort(np.random.default_rng(seed).choice(P, n, replace=False))
    if np.ptp(column.values[rows]) == 0:
        more = spelled(sample_size=min(P, 2 * n))
        raise ValueError(f"The target is constant on the sample of {n:,} rows. Raise its size, as by {more}.")
    baseline = float(target.var(axis=0).mean())
    centred = (target[rows] - target.mean(axis=0)) / baseline**0.5
    sample = Sample(table, table.inputs(rows), centred, codes, seed)

    said += notes.on_target(column, codes, names) + notes.on_columns(table, sample.inputs)
    if features == "best":
        features, forecasts = best_forecast(sample, widths, members)
        result = Plan(forecasts[features])
        said.append(notes.on_choice(features, forecasts, baseline))
    else:
        result = Plan(forecast(sample, features, widths, members))
    result[["risk", "std_error"]] *= baseline
    result.baseline, result.features, result.rivals = baseline, features, {}
    result.baseline_error_rate = None if codes is None else float(1 - np.bincount(codes).max() / P)
    result.tolerance, result.seed, result.keep = tolerance, seed, keep
    result.n_rows, result.n_sampled, result.n_inputs, result.n_classes = (
        P,
        n,
        table.encoding.dimension,
        len(names),
    )
    said += doubts.on_data(table, column.values, classes, rows) + doubts.on_precision(result)
    result.notes = said + notes.on_reach(result, P, n, omitted)
    if check:
        add_check(result, table, target, codes)
    return result


def _require_name(features: str) -> None:
    try:
        named(features, 1)
    except ValueError as error:
        raise ValueError(f"{error} A plan can also choose, with {spelled(features='best')}.") from None


def _within_reach(members: NDArray, budget: int, P: int, n: int) -> tuple[NDArray, NDArray]:
    """The numbers of members for which a sample of n rows can forecast, and the rest."""
    if (beyond := np.minimum(P, budget // members) > n).all():
        raise ValueError(
            f"A sample of {n:,} rows cannot forecast members of more than {n:,} features. Lower the budget, "
            f"or raise K or the sample size ({spelled(sample_size=int(min(P, budget // members[-1])))})."
        )
    return members[~beyond], members[beyond]


def _require_something_to_learn(table: Prepared, target: Array) -> None:
    if len(target) < FEWEST_ROWS:
        raise ValueError(f"A forecast needs at least {FEWEST_ROWS} rows, but there are {len(target)}.")
    if np.ptp(target) == 0:
        raise ValueError("The target is constant, so there is nothing to predict. Is it the right column?")
    if not 1e-100 < np.ptp(target) < 1e100:
        raise ValueError(f"The target spans {np.ptp(target):g}, too extreme to square. Change its units.")
    if not table.encoding.varies.any():
        counters = table.schema.on_counters(table.frame)
        raise ValueError(
            " ".join(["Every input column is constant, so there is nothing to predict from.", *counters])
        )


def _member_counts(K: int | Sequence[int] | None, budget: int) -> NDArray[np.int64]:
    if K is None:
        return 2 ** np.arange(max(budget // _NARROWEST, 1).bit_length())
    members = np.union1d(1, _checks.as_list("K", _checks.whole("K", K)))
    if members[-1] > budget:
        raise ValueError(
            f"K = {members[-1]:,} members cannot share a budget of {budget:,} features. Lower K."
        )
    return members
