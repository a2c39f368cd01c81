"""Quick measurements of one model, to see whether other features or another target would serve better."""

import numpy as np
from scipy.stats import skew

from rfe_utils._models.features import FeatureMap, Fourier, Linear, ReLU

from .holdout import Holdout
from .measure import FOLDS, RIDGES, measure
from .prepared import Problem
from .tuning import tuned

_SCALES = 1 / 16, 1 / 4, 1, 4  # gamma, times the inputs' total variance
_MOST_ROWS, _WIDEST = 5_000, 2_048
_SKEWED = 2
_MUCH_EASIER = 0.1  # in the share of variance explained


def errors_by_features(problem: Problem, holdout: Holdout, budget: int) -> dict[FeatureMap, float]:
    """The best first. For classes the errors are rates."""
    few, holdout = _at_most(problem, holdout)
    spread = few.table.inputs(np.arange(len(few.target))).var(axis=0).sum() or 1
    gammas = (float(f"{scale / spread:.2g}") for scale in _SCALES)
    maps: list[FeatureMap] = [ReLU(), Linear(), *map(Fourier, gammas)]
    errors = {each: _errors(few._replace(features=each), holdout, min(budget, _WIDEST)) for each in maps}
    return {each: errors[each][0] for each in sorted(maps, key=errors.__getitem__)}


def easier_logarithm(
    problem: Problem, holdout: Holdout, budget: int, explained: float
) -> tuple[str, float] | None:
    """For a skewed target: its logarithm's formula and the share of its variance explained, if far more."""
    target = problem.target
    is_amount = problem.codes is None and target.min() >= 0
    if not is_amount or explained > 0.5 or skew(target[:, 0] / target.max()) < _SKEWED:
        return None
    formula, logarithm = ("log(y)", np.log(target)) if target.min() > 0 else ("log(1 + y)", np.log1p(target))
    few, holdout = _at_most(problem._replace(target=logarithm), holdout)
    share = 1 - _errors(few, holdout, min(budget, 256))[0] / logarithm.var()
    return (formula, float(share)) if share > max(explained, 0) + _MUCH_EASIER else None


def _at_most(problem: Problem, holdout: Holdout) -> tuple[Problem, Holdout]:
    if len(problem.target) <= _MOST_ROWS:
        return problem, holdout
    rows = np.random.default_rng(problem.seed).choice(len(problem.target), _MOST_ROWS, replace=False)
    firsts = np.unique(holdout.units, return_index=True)[1][: FOLDS[0]]  # so that no fold is empty
    rows = np.union1d(rows, firsts)
    return problem.on(rows), holdout._replace(units=holdout.units[rows])


def _errors(problem: Problem, holdout: Holdout, N: int) -> tuple[float, ...]:
    """The error on which a plan recommends, and then the risk, which settles a tie."""
    losses = measure(problem, [(1, N)], len(problem.target) * RIDGES, holdout, FOLDS[-1])
    kinds = [False] if problem.codes is None else [True, False]
    return tuple(float(tuned(losses, problem.seed, classes=classes).error[0]) for classes in kinds)
