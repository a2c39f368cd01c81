"""What it does to the recommended model's error that rows depend on each other."""

from itertools import islice

import numpy as np

from .._checks import Array
from .candidates import EQUAL_ROWS, candidates
from .holdout import Holdout
from .measure import MOST_OPERATIONS, Losses, operations, refit, subtract
from .prepared import Problem, Split

_RISE = 1.2
_CHANCE = 3  # standard errors
_NEGLIGIBLE = 1e-4  # of the error of a constant guess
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
            subtract(found, 0, problem, members, ridges, folds)
        return (found.squared if problem.codes is None else found.mistakes)[0, 0] / found.rows.sum()

    affordable = MOST_OPERATIONS / 4 / operations(problem, [split], "groups", _FOLDS, ridges=1)
    ranked = sorted(candidates(problem), key=lambda candidate: -candidate.promise)
    if not ranked:
        return {}
    (members,), found = problem.members([split]), {}
    for name, holdout, _ in islice(ranked, int(np.clip(affordable, _FEWEST_TRIED, _MOST_TRIED))):
        if name in found or (own := losses(holdout)).sum() < _RISE * error + _NEGLIGIBLE * baseline:
            continue
        shuffled = losses(
            holdout._replace(units=np.random.default_rng(problem.seed).permutation(holdout.units))
        )
        rise = (own - shuffled) / baseline
        if own.sum() >= _RISE * shuffled.sum() and rise.sum() > _CHANCE * rise.std() * len(rise) ** 0.5:
            found[name] = holdout.kind, float(own.sum())
    return dict(sorted(found.items(), key=lambda item: (item[0] != EQUAL_ROWS, -item[1][1])))
