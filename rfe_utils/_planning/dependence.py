"""The columns by which rows depend on each other, and what that does to the recommended model's error."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from .._checks import Array
from .._tables.columns import kind_of
from .._tables.schema import ID, YEARS
from .holdout import Holdout, as_times
from .measure import MOST_OPERATIONS, Losses, operations, refit, subtract
from .prepared import Prepared, Problem, Split

EQUAL_ROWS = "equal rows"  # stands for a column that would give equal rows one label

_RISE = 1.2
_CHANCE = 3  # standard errors
_NEGLIGIBLE = 1e-4  # of the error of a constant guess
_FOLDS = 10
_MANY, _SEVERAL = 10, 5  # groups; fewer are more likely kinds that new rows will have too
_REPEATED, _COPIED = 0.3, 0.01  # shares of the rows
_FEWEST_TRIED, _MOST_TRIED = 3, 12
_TIME = r"year|yr|date|day|week|month|quarter|period|time|timestamp|trend|wave|step|t"


class Candidate(NamedTuple):
    name: str | int
    holdout: Holdout
    promise: float  # those with the most are tried first


def equal_rows(table: Prepared) -> pd.Series:
    """A label for each row, which rows with equal inputs share."""
    inputs = pd.DataFrame(table.matrix[:, np.unique(table.encoding.source)], copy=False)
    return pd.util.hash_pandas_object(inputs, index=False).rename(EQUAL_ROWS)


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
    ranked = sorted(_candidates(problem), key=lambda candidate: -candidate.promise)
    if not ranked:
        return {}
    (members,), found = problem.members([split]), {}
    for name, holdout, _ in islice(ranked, int(np.clip(affordable, _FEWEST_TRIED, _MOST_TRIED))):
        if name in found or (own := losses(holdout)).sum() < _RISE * error + _NEGLIGIBLE * baseline:
            continue
        shuffled = losses(
            holdout._replace(units=np.random.default_rng(problem.seed).permutation(holdout.units))
        )
        rise = own - shuffled
        if own.sum() >= _RISE * shuffled.sum() and rise.sum() > _CHANCE * rise.std() * len(rise) ** 0.5:
            found[name] = holdout.kind, float(own.sum())
    return dict(sorted(found.items(), key=lambda item: (item[0] != EQUAL_ROWS, -item[1][1])))


def _candidates(problem: Problem) -> Iterator[Candidate]:
    labels = equal_rows(problem.table)
    cases = pd.DataFrame(problem.target).assign(labels=labels)
    if cases.duplicated().mean() > _COPIED and labels.nunique() >= _MANY:
        yield Candidate(EQUAL_ROWS, Holdout.groups(labels, problem.seed), np.inf)
    columns = [(name, column, as_times(column)) for name, column in problem.table.frame.items()]
    columns = [each for each in columns if each[1].dtype.kind != "m" and each[1].nunique() > 2]
    # Beside a date or a year, a column such as `month` goes round, and is no time.
    timed = [name for name, column, times in columns if _is_calendar(str(name), column, times)]
    timed = timed or [name for name, _, times in columns if _is_named_time(str(name), times)]
    for name, column, _ in columns:
        if name in timed:
            yield Candidate(name, Holdout.time(column), np.inf)
        is_whole = kind_of(column) == "numbers" and _are_whole(column)
        if (is_whole or kind_of(column) == "labels") and _names_groups(str(name), column, is_whole):
            promise = _roughness(column, problem.target) + (not is_whole)
            yield Candidate(name, Holdout.groups(column, problem.seed), promise)
            if is_whole and column.dropna().is_monotonic_increasing and not ID.fullmatch(str(name)):
                yield Candidate(name, Holdout.time(column), promise)


def _are_whole(column: pd.Series) -> bool:
    values = column.to_numpy(float, na_value=np.nan)
    return np.array_equal(values, values.round(), equal_nan=True)


def _is_calendar(name: str, column: pd.Series, times: pd.Series | None) -> bool:
    if times is None or kind_of(column) != "numbers":
        return times is not None
    are_years = YEARS[0] <= times.min() and times.max() <= YEARS[1]
    return are_years and (_has_time_word(name) or _are_whole(times))


def _is_named_time(name: str, times: pd.Series | None) -> bool:
    """A name such as `travel_time` is not enough: the rows must then mostly be in its order."""
    if times is None or not _has_time_word(name):
        return False
    fewer, more = sorted([(times.diff() < 0).sum(), (times.diff() > 0).sum()])
    return bool(re.fullmatch(_TIME, name.lower())) or more > 2 * fewer


def _has_time_word(name: str) -> bool:
    words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    return any(re.fullmatch(f"({_TIME})s?", word) for word in words)


def _names_groups(name: str, column: pd.Series, is_whole: bool) -> bool:
    """A handful of values must look designed: of one size, or each in one stretch of rows.

    A quantity in whole numbers crowds into a few common values, so its groups are counted by their shares.
    """
    shares = column.value_counts(normalize=True).head(count := column.nunique())
    if count < _SEVERAL or column.dropna().duplicated(keep=False).sum() < _REPEATED * len(column):
        return False
    is_designed = shares.nunique() == 1 or 1 + np.count_nonzero(np.diff(pd.factorize(column)[0])) == count
    is_crowded = is_whole and not ID.fullmatch(name) and 1 / (shares @ shares) < min(count / 1.5, 2 * _MANY)
    return is_designed or count >= _MANY and not is_crowded


def _roughness(column: pd.Series, target: Array) -> float:
    """How much the target's mean jumps between neighbouring values, beyond chance. A trend hardly does."""
    grouped = pd.DataFrame(target).groupby(pd.factorize(column, sort=True)[0])
    sizes, jumps = grouped.size().to_numpy(), np.sum(np.diff(grouped.mean(), axis=0) ** 2, axis=1)
    weights = 1 / (1 / sizes[1:] + 1 / sizes[:-1])
    within = np.sum((target - grouped.transform("mean").to_numpy()) ** 2) / (len(target) - len(sizes))
    return float(np.sum(weights * jumps - within) / weights.sum() / target.var(axis=0).sum())
