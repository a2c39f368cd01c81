"""`rfe.plan`: from a table to the errors of each split, with their notes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from rfe_utils import _checks
from rfe_utils._checks import Array
from rfe_utils._models.features import FeatureMap, named

from .. import BUDGET
from ..estimators.members import require_room_to_train
from ..tables.frames import as_column
from ..tables.reading import require_names
from ..tables.schema import typed_table
from ..tables.target import read_target
from ..tables.wording import spelled
from . import notes, trials
from .assess import Assessment, assess
from .copies import EQUAL_ROWS, equal_rows
from .dependence import held_out
from .forecast import sample_size_for
from .holdout import Holdout
from .leaks import leaks
from .plan import Plan
from .prepared import Prepared, Problem
from .rivals import rivals
from .splits import Measurement, best_K

FEWEST_ROWS = 20
_NARROWEST = 16  # the theory is asymptotic in N


def plan(
    X: ArrayLike | pd.DataFrame,
    y: ArrayLike,
    *,
    budget: int = BUDGET,
    K: int | Sequence[int] | None = None,
    tolerance: float = 0.01,
    check: bool = False,
    sample_size: int | None = None,
    seed: int = 0,
    classes: bool | None = None,
    features: FeatureMap | str = "relu",
    keep: Sequence[str | int] = (),
    groups: str | int | ArrayLike | None = None,
    time: str | int | ArrayLike | None = None,
) -> Plan:
    """Measure the test error and the best ridge of K members that share a budget of random features.

    Args:
        X: Inputs with a row for each example: an array, or a pandas, polars or Arrow table, which may hold
            categories and dates. They need no scaling, and may have gaps.
        y: A number or a label for each row. Rows that have none are left out.
        budget: M, the number of features of all members together.
        K: The numbers of members to compare with a single model. The default is 2, 4, 8 and so on,
            down to members of 16 features.
        tolerance: Recommend the largest K whose error exceeds the lowest by at most this fraction.
        check: Measure every split however long it takes, and cross-validate a linear model, a random forest
            and gradient boosting.
        sample_size: The most rows that the theory sees; time grows as its cube. P is still the full count.
            By default a table of up to 2,000 rows is used whole, and otherwise 600 to 10,000, by the budget.
        seed: Seeds the sample and the ensembles' features.
        classes: Whether to measure the error rate, and recommend on that. By default text, `category` and
            `bool` targets are classes, and numbers are quantities.
        features: A :class:`FeatureMap` or its name, or `"best"` to try ReLU, linear and Fourier features.
        keep: Columns to use although they seem only to count the rows.
        groups: Plan for groups not yet seen. It is a column's name, and that column is then no input; or a
            label for each row; or `"equal rows"`, which groups rows that are copies or near copies.
        time: Plan for later rows. It is a column's name, or a date or a number for each row.

    Returns:
        A :class:`Plan`: a DataFrame with a row for each K, which also recommends one.

    Example:
        >>> import rfe_utils as rfe
        >>> from sklearn.datasets import load_diabetes
        >>> X, y = load_diabetes(return_X_y=True)
        >>> plan = rfe.plan(X, y, budget=256)
        >>> plan.recommended_K, plan["risk"].round().tolist()
        (8, [2980.0, 2986.0, 2981.0, 2976.0, 3031.0])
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
    if groups is not None and time is not None:
        raise ValueError("Give groups or time, not both: a plan is for new groups, or for later rows.")
    if sample_size is not None:
        sample_size = int(_checks.whole("sample_size", sample_size, FEWEST_ROWS, ndim=0))
    splits = [(int(count), budget // int(count)) for count in _member_counts(K, budget)]

    said: list[str] = []
    typed = typed_table(X, said)
    _checks.warn_of_kernel_matrix(typed, stacklevel=2)
    column = read_target(y, typed.shape[0])
    name, labels = _labels(pd.DataFrame(typed, copy=False), groups, time)
    if not column.known.all():
        read, used = len(column.known), len(column.values)
        said.insert(0, f"Read {read:,} rows and used {used:,}. Left out {read - used:,} with no target.")
        typed, labels = typed[column.known], None if labels is None else labels[column.known]
    keep = (keep,) if isinstance(keep, str) else tuple(keep)
    _require_a_target(column.values)
    codes, names = column.classes() if (column.is_classes if classes is None else classes) else (None, [])
    target = column.quantity()[:, None] if codes is None or len(names) == 2 else np.eye(len(names))[codes]
    # The column of time stays an input, even if it is named like a counter. The column of groups does not.
    own = () if labels is None or name is None else (name,)
    keep, ignore = (keep, own) if time is None else (tuple(dict.fromkeys(keep + own)), ())
    table = Prepared.of(typed, target, keep, ignore)
    _require_inputs(table)
    P, D = len(target), table.encoding.dimension
    require_room_to_train(P, splits[-1][1], splits[-1][0], D, target.shape[1])
    said += notes.on_target(column, codes, names, classes is None) + notes.on_columns(table)

    if time is not None:
        holdout = Holdout.time(labels)
    elif groups is not None:
        holdout = Holdout.groups(equal_rows(table) if labels is None else labels, seed)
    else:
        holdout = Holdout.rows(P, seed)
    problem = Problem(table, target, codes, features, seed)
    if features == "best":
        errors = trials.errors_by_features(problem, holdout, budget)
        problem = problem._replace(features=next(iter(errors)))
        said.append(notes.on_choice(errors, codes is not None))

    n = min(P, sample_size or sample_size_for(budget, P))
    sample = np.sort(np.random.default_rng(seed).choice(P, n, replace=False))
    found = assess(problem, holdout, splits, sample, tolerance, check)
    how = found.measurement | Measurement(name=name, ignore=table.ignore)
    said += leaks(table, column.values, codes is not None, sample)
    said += notes.on_reach(how, [count for count, _ in splits], found.table["K"].tolist(), P, n)
    errors_of_rivals = rivals(problem, holdout, said) if check else {}
    errors_by_column, tried = _try_recommended(found, problem, holdout, budget, tolerance)
    return Plan.of(
        found.table,
        baseline=found.baseline,
        baseline_error_rate=found.baseline_error_rate,
        features=problem.features,
        keep=keep,
        rivals=errors_of_rivals,
        held_out=errors_by_column,
        measurement=how | tried,
        notes=said,
        tolerance=tolerance,
        seed=seed,
        n_rows=P,
        n_sampled=n,
        n_inputs=D,
        n_classes=len(names),
    )


def _try_recommended(
    found: Assessment, problem: Problem, holdout: Holdout, budget: int, tolerance: float
) -> tuple[dict[Any, float], Measurement]:
    """Its error with each dependent column held out, and the record of that and of a trial of log(y)."""
    K, how = best_K(found.table, tolerance), Measurement()
    row = found.table.set_index("K").loc[K]
    if logarithm := trials.easier_logarithm(problem, holdout, budget, 1 - row["risk"] / found.baseline):
        how["logarithm"] = logarithm
    if holdout.kind != "rows":
        return {}, how
    ridge, error = row[["ridge", "risk"] if problem.codes is None else ["class_ridge", "error_rate"]]
    raised = held_out(problem, (K, int(row["N"])), ridge, error, found.baseline_error_rate or found.baseline)
    how["kinds"], how["tried"] = {name: kind for name, (kind, _) in raised.items()}, K
    return {name: error for name, (_, error) in raised.items()}, how


def _labels(frame: pd.DataFrame, groups: Any, time: Any) -> tuple[Any, Any]:
    """The name of the column that says which rows, if it has one, and its values."""
    option, given = ("groups", groups) if time is None else ("time", time)
    names = list(map(str, frame.columns))
    if given is None or isinstance(groups, str) and groups == EQUAL_ROWS and groups not in names:
        return given, None
    if isinstance(given, str | int | np.integer):
        alike = [name for name in names if name.lower() == str(given).lower()]
        require_names([wanted := alike[0] if len(alike) == 1 else str(given)], names)
        column = frame.iloc[:, names.index(wanted)]
        return column.name, column
    if np.shape(given) != (len(frame),):
        raise ValueError(
            f"{option} must name a column, or have one value for each of X's {len(frame):,} rows, but has "
            f"shape {np.shape(given)}."
        )
    column = as_column(given).rename(option)
    return None, column if time is None else pd.DataFrame(typed_table(column.to_frame(), [])).iloc[:, 0]


def _require_name(features: str) -> None:
    try:
        named(features, 1)
    except ValueError as error:
        raise ValueError(f"{error} A plan can also choose, with {spelled(features='best')}.") from None


def _require_a_target(target: Array) -> None:
    if len(target) < FEWEST_ROWS:
        raise ValueError(f"A plan needs at least {FEWEST_ROWS} rows, but there are {len(target)}.")
    if np.ptp(target) == 0:
        raise ValueError("The target is constant, so there is nothing to predict. Is it the right column?")
    if not 1e-100 < np.ptp(target) < 1e100:
        raise ValueError(f"The target spans {np.ptp(target):g}, too extreme to square. Change its units.")


def _require_inputs(table: Prepared) -> None:
    if table.ignore and not table.schema.kinds:
        raise ValueError("The column of groups is no input, and there is no other to predict from.")
    if not table.encoding.varies.any():
        fault = "Every input column is constant, so there is nothing to predict from."
        raise ValueError(" ".join([fault, *table.schema.on_counters(table.frame)]))


def _member_counts(K: int | Sequence[int] | None, budget: int) -> NDArray[np.int64]:
    if K is None:
        return 2 ** np.arange(max(budget // _NARROWEST, 1).bit_length())
    members = np.union1d(1, _checks.as_list("K", _checks.whole("K", K)))
    if (most := members[-1]) > budget:
        raise ValueError(f"K = {most:,} members cannot share a budget of {budget:,} features. Lower K.")
    return members
