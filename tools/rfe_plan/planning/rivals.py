"""scikit-learn's usual models, cross-validated on the rows that the plan holds out."""

from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import ensemble, linear_model
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from rfe_utils._checks import Array

from ..tables.encoding import Encoding
from .holdout import Holdout
from .prepared import Problem

_FOLDS = 5
_ENOUGH_TESTED = 5_000  # rows; a larger table of independent rows needs fewer of the folds
_MOST_ROWS, _MOST_CELLS = 100_000, 2e7
_MOST_IN_A_TREE = 10_000  # rows


def rivals(problem: Problem, holdout: Holdout, notes: list[str]) -> dict[str, float]:
    table, codes, P = problem.table, problem.codes, len(problem.target)
    encoding = Encoding.of(table.matrix, table.schema, problem.target, shrink=False)
    size = min(P, _MOST_ROWS, max(_ENOUGH_TESTED, int(_MOST_CELLS / encoding.dimension)))
    rows = np.random.default_rng(problem.seed).choice(P, size, replace=False)
    if size < P:
        notes.append(f"The rivals were trained on a subsample of {size:,} rows, which may handicap them.")
    X = encoding.apply(table.matrix, rows)[:, :-1]
    y = (problem.target[:, 0] if codes is None else codes)[rows]
    sampled = holdout._replace(units=holdout.units[rows])
    folds = (fold for fold in sampled.folds(_FOLDS) if all(map(len, fold)))
    used = list(islice(folds, -(-_FOLDS * _ENOUGH_TESTED // size) if holdout.kind == "rows" else None))
    with threadpool_limits(1, "openmp"):  # its threads wait on each other for long when a core is busy
        models = _models(codes is not None, size, problem.seed)
        return {name: _cross_validated(model, X, y, used) for name, model in models.items()}


def _models(classes: bool, rows: int, seed: int) -> dict[str, Any]:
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


def _cross_validated(model: Any, X: Array, y: NDArray, folds: list[tuple[NDArray, NDArray]]) -> float:
    """The mean squared error of numbers, or the error rate of class codes."""
    is_class = y.dtype.kind == "i"
    unit = 1 if is_class else y.std() or 1.0  # the trees work in single precision
    y = y if is_class else (y - y.mean()) / unit
    losses = []
    for train, test in folds:
        guess = clone(model).fit(X[train], y[train]).predict(X[test]) if np.ptp(y[train]) else y[train[0]]
        losses.append(guess != y[test] if is_class else (guess - y[test]) ** 2)
    return float(np.concatenate(losses).mean() * unit**2)
