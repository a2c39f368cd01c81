"""Train what a plan describes, and its rivals from scikit-learn, so that nothing rests on the theory."""

from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import ensemble, linear_model
from sklearn.base import clone
from sklearn.model_selection import KFold
from threadpoolctl import threadpool_limits

from .._checks import Array
from .._tables.encoding import Encoding
from .prepared import Prepared
from .splits import Splits

ROUNDING = 1e-9  # as a share of the target's variance, an error that counts as none
_FOLDS = 5
_ENOUGH_TESTED = 5_000  # rows; a larger table needs fewer of the folds
_MOST_ROWS, _MOST_CELLS = 100_000, 2e7
_MOST_IN_A_TREE = 10_000  # rows


def check(plan: Splits, table: Prepared, target: Array, codes: NDArray | None) -> None:
    """Add each ensemble's leave-one-out error, and the rivals' cross-validated ones."""
    centred = (target - target.mean(axis=0)).reshape(len(target), -1)
    risks, rates = [], []
    for row in plan.itertuples():
        members = table.members(plan.features, plan.seed, row.K, row.N)
        risks.append(np.mean(members.train_and_leave_out(centred, row.ridge)[1] ** 2))
        if codes is not None:
            rates.append(
                np.mean(members.classify_left_out(codes, row.class_ridge)[1].argmax(axis=1) != codes)
            )
    plan["loo_risk"] = risks
    plan["agrees"] = abs(plan["loo_risk"] - plan["risk"]) <= 2 * plan["std_error"] + ROUNDING * plan.baseline
    if codes is not None:
        plan["loo_error_rate"] = rates

    encoding = Encoding.of(table.matrix, table.schema, tame_tails=False)
    size = min(len(target), _MOST_ROWS, max(_ENOUGH_TESTED, int(_MOST_CELLS / encoding.dimension)))
    rows = np.random.default_rng(plan.seed).choice(len(target), size, replace=False)
    inputs, y = encoding.apply(table.matrix, rows)[:, :-1], (target if codes is None else codes)[rows]
    with threadpool_limits(1, "openmp"):  # its threads wait on each other for long when a core is busy
        rivals = _rivals(codes is not None, size, plan.seed)
        plan.rivals = {name: _cross_validated(model, inputs, y) for name, model in rivals.items()}
    if size < len(target):
        plan.notes.append(
            f"The rivals were trained on a subsample of {size:,} rows, which may handicap them."
        )


def _rivals(classes: bool, rows: int, seed: int) -> dict[str, Any]:
    forest = {"n_estimators": 50, "random_state": seed}
    forest |= {"max_samples": _MOST_IN_A_TREE} if rows > 2 * _MOST_IN_A_TREE else {}
    boosting = {"early_stopping": False, "random_state": seed}
    if classes:
        return {
            "a linear model": linear_model.LogisticRegression(max_iter=1000),
            "a random forest": ensemble.RandomForestClassifier(**forest),
            "gradient boosting": ensemble.HistGradientBoostingClassifier(**boosting),
        }
    return {
        "a linear model": linear_model.RidgeCV(np.logspace(-3, 5, 17)),
        "a random forest": ensemble.RandomForestRegressor(max_features=0.5, **forest),
        "gradient boosting": ensemble.HistGradientBoostingRegressor(**boosting),
    }


def _cross_validated(model: Any, X: Array, y: NDArray) -> float:
    """The mean squared error of numbers, or the error rate of class codes. The rows are shuffled already."""
    is_class = y.dtype.kind == "i"
    unit = 1 if is_class else y.std() or 1.0  # the trees work in single precision
    y = y if is_class else (y - y.mean()) / unit
    losses = []
    for train, test in islice(KFold(_FOLDS).split(X), -(-_FOLDS * _ENOUGH_TESTED // len(y))):
        guess = clone(model).fit(X[train], y[train]).predict(X[test]) if np.ptp(y[train]) else y[train[0]]
        losses.append(guess != y[test] if is_class else (guess - y[test]) ** 2)
    return float(np.concatenate(losses).mean() * unit**2)
