"""Find the columns by which rows depend on each other: holding out by one raises the model's error."""

from collections.abc import Callable
from functools import cache
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from rfe_utils._checks import Array

from ..estimators.members import Members
from ..tables.schema import POOL
from .candidates import candidates
from .copies import EQUAL_ROWS
from .holdout import Holdout
from .measure import MOST_OPERATIONS, Folds, Losses, bounds_of, on_new_rows, operations, refit
from .prepared import Prepared, Problem, Split

_RISE = 1.2
_CHANCE = 3  # standard errors
_NEGLIGIBLE = 1e-4  # as a share of a constant guess's error, a rise too small to report
_FOLDS = 10
_FEWEST_TRIED, _MOST_TRIED = 3, 12


def held_out(
    problem: Problem, split: Split, ridge: float, error: float, baseline: float
) -> dict[str | int, tuple[str, float]]:
    """For each column that raises the model's `error`: whether it names groups or times, and the error.

    Holding out takes rows from training too. So a column must also do worse than its own shuffle.
    """
    rows, ridges = Holdout.rows(len(problem.target), problem.seed).units, np.array([ridge])

    def losses(holdout: Holdout) -> Array:
        """Each unit's part in the mean loss."""
        found, folds = Losses(problem, rows, 1, 1), holdout.folds(_FOLDS)
        if holdout.kind == "time":
            refit(found, problem, [split], ridges, folds)
        else:
            _subtract(found, problem, members, whole, ridges, folds)
        return (found.squared if problem.codes is None else found.mistakes)[0, 0] / found.rows.sum()

    affordable = MOST_OPERATIONS / operations(problem, [split], "groups", _FOLDS, ridges=1)
    ranked = sorted(candidates(problem), key=lambda candidate: -candidate.promise)
    if not ranked:
        return {}
    (members,), found = problem.members([split]), {}
    whole = cache(lambda: members.moments(problem.centred_with_ones()))  # the same for every column
    for name, holdout, _ in islice(ranked, int(np.clip(affordable, _FEWEST_TRIED, _MOST_TRIED))):
        if name in found or (own := losses(holdout)).sum() < _RISE * error + _NEGLIGIBLE * baseline:
            continue
        units = np.random.default_rng(problem.seed).permutation(holdout.units)
        shuffled = losses(holdout._replace(units=units))
        rise = (own - shuffled) / baseline
        if own.sum() >= _RISE * shuffled.sum() and rise.sum() > _CHANCE * rise.std() * len(rise) ** 0.5:
            found[name] = holdout.kind, float(own.sum())
    return dict(sorted(found.items(), key=lambda item: (item[0] != EQUAL_ROWS, -item[1][1])))


def _subtract(
    losses: Losses, problem: Problem, members: Members, whole: Callable[[], list], ridges: Array, folds: Folds
) -> None:
    """To try many columns, hold the preparation fixed and take each fold from the Gram matrices."""
    target, Y, N = problem.target, problem.centred_with_ones(), members.parameters.shape[1]
    for train, test in folds:
        if len(train) < N:
            weights = members.on(train).train(Y[train], ridges)
        else:
            parts = zip(whole(), members.on(test).moments(Y[test]), strict=True)
            weights = members.train(Y, ridges, [(all_[0] - own[0], all_[1] - own[1]) for all_, own in parts])
        # Correct for the fold's own mean.
        weights = weights[..., :-1] - Y[train, :-1].mean(axis=0) * weights[..., -1:]
        scores = on_new_rows(members, problem.table, _as_new(problem.table, train, test)).totals(weights)
        bounds = bounds_of(members.on(train), weights, target[train])
        losses.add(0, test, (target[train].mean(axis=0) + scores).T, bounds)


def _as_new(table: Prepared, train: NDArray, test: NDArray) -> NDArray:
    """The test rows, with each label that is absent from the training rows marked as unknown."""
    matrix = table.matrix[test]
    for j in table.schema.levels:
        unseen = ~np.isin(matrix[:, j], table.matrix[train, j])
        matrix[unseen, j] = POOL if j in table.schema.pooled else np.nan
    return matrix
