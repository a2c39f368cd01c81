"""The errors of an estimator's own members on rows that they were not trained on, at every ridge."""

import warnings
from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from rfe_utils._checks import Array

from ..estimators.bounds import Bounds
from ..estimators.members import LARGEST_RIDGE, SMALLEST_RIDGE, Members
from .holdout import BLOCKS, Holdout
from .prepared import Prepared, Problem, Split

Folds = Iterable[tuple[NDArray, NDArray]]

RIDGES = np.append(np.geomspace(SMALLEST_RIDGE, 10, 31), LARGEST_RIDGE)  # times P
MOST_OPERATIONS = 3e12  # about a minute on two cores
FOLDS = 20, 10, 5  # of groups: as many as the operations allow


class Losses:
    """Sums over the rows of each unit, by split, ridge and unit."""

    def __init__(self, problem: Problem, units: NDArray, splits: int, ridges: int) -> None:
        self._problem, self._units = problem, units
        self.rows = np.zeros((splits, 1, units.max() + 1))
        self.squared, self.unbounded, self.mistakes = np.zeros((3, splits, ridges, units.max() + 1))

    def add(self, split: int, rows: NDArray, predicted: Array, bounds: Bounds | None) -> None:
        """`predicted` is by column of the target, ridge and row."""
        target, codes = self._problem.target, self._problem.codes
        truth, count = target[rows].T[:, None], len(rows)
        by_unit = csr_array((np.ones(count), (self._units[rows], range(count))), (self.rows.shape[2], count))
        self.rows[split] += by_unit.sum(axis=1)
        squared = (by_unit @ np.mean((predicted - truth) ** 2, axis=0).T).T
        self.unbounded[split] += squared
        if bounds:
            squared = (by_unit @ (bounds.apply(predicted[0].T) - truth[0].T) ** 2).T
        self.squared[split] += squared
        if codes is not None:
            middle = (target.min() + target.max()) / 2
            named = predicted.argmax(axis=0) if len(truth) > 1 else predicted[0] > middle
            self.mistakes[split] += (by_unit @ (named != codes[rows]).T).T


def measure(
    problem: Problem, splits: Sequence[Split], ridges: Array, holdout: Holdout, folds: int = FOLDS[0]
) -> Losses:
    losses = Losses(problem, holdout.units, len(splits), len(ridges))
    if holdout.kind == "rows":
        for split, members in enumerate(problem.members(splits)):
            _leave_one_out(losses, split, problem, members, ridges)
    else:
        refit(losses, problem, splits, ridges, holdout.folds(folds))
    return losses


def operations(
    problem: Problem, splits: Sequence[Split], kind: str, folds: int = 1, ridges: int = len(RIDGES)
) -> float:
    """The arithmetic of :func:`measure`. Work that is no matrix product counts several times over."""
    (P, columns), (K, N) = problem.target.shape, np.transpose(splits).astype(float)
    rank, fits = np.minimum(P, N), BLOCKS if kind == "time" else folds
    gram, solve = K * P * N * rank, K * ((4 if ridges > 1 else 0.4) * rank**3 + 1e7)
    features = P * K * N * (4 * problem.table.encoding.dimension + 2 * ridges * (columns + 2))
    if kind == "rows":
        return float(np.sum(features + 3 * gram + 2.5 * solve + 100 * P * K * ridges * (columns + 1)))
    return float(fits * np.sum(features + gram + solve))


def _leave_one_out(losses: Losses, split: int, problem: Problem, members: Members, ridges: Array) -> None:
    Y, P = problem.centred_with_ones(), members.P
    solved = members.solved(Y, ridges)
    bounds = bounds_of(members, np.array([member.weights() for member in solved]), problem.target)
    for rows, residuals in members.left_out(solved, Y, len(ridges)):
        errors = residuals[:-1] + Y[rows, :-1].T[:, None] / (P - 1) * residuals[-1]
        losses.add(split, np.arange(*rows.indices(P)), problem.target[rows].T[:, None] - errors, bounds)


def refit(losses: Losses, problem: Problem, splits: Sequence[Split], ridges: Array, folds: Folds) -> None:
    """Prepare and train afresh on each fold.

    One far group, or the later rows, can set a column's scale. A model that has not met them has another.
    """
    for train, test in folds:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # of labels that are new
            part = problem.on(train)
            matrix = part.table.schema.matrix(problem.table.frame.iloc[test])
        mean = part.target.mean(axis=0)
        for split, members in enumerate(part.members(splits)):
            weights = members.train(part.target - mean, ridges)
            scores = on_new_rows(members, part.table, matrix).totals(weights)
            losses.add(split, test, (mean + scores).T, bounds_of(members, weights, part.target))


def bounds_of(members: Members, weights: Array, target: Array) -> Bounds | None:
    """The regressor's, at each ridge. The scores of more than two classes have none."""
    return Bounds.of(members, weights[..., 0], target[:, 0]) if target.shape[1] == 1 else None


def on_new_rows(members: Members, table: Prepared, matrix: NDArray) -> Members:
    return members._replace(inputs=partial(table.encoding.compact, matrix), P=len(matrix), held=None)
