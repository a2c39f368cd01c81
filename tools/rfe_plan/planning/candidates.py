"""The columns that may name groups of rows, or put the rows in order of time."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rfe_utils._checks import Array

from ..tables.columns import kind_of
from ..tables.schema import ID
from .copies import EQUAL_ROWS, equal_rows
from .holdout import Holdout, as_times
from .prepared import Prepared, Problem

_MANY, _SEVERAL = 10, 5  # groups; a column with fewer is more likely a category that new rows share
_REPEATED, _COPIED = 0.3, 0.01  # shares of the rows
_COMPARED = 300  # rows
_ONE_SCALE = 20  # if this many columns of whole numbers share a maximum, as pixels do, none names groups
_UNIT = re.compile("year|yr|date|day|week|month|quarter|period|timestamp|trend|wave|step")
_COUNTING = {"no", "num", "number", "index", "id"}  # as in week_number
_LONGEST_CYCLE = 53
_YEARS, _SECONDS = (1800, 2100), (9e8, 2.2e9)  # the seconds are since 1970


class Candidate(NamedTuple):
    name: str | int
    holdout: Holdout
    promise: float  # those with the most are tried first


def candidates(problem: Problem) -> Iterator[Candidate]:
    labels = equal_rows(problem.table)
    if labels.duplicated().mean() > _COPIED and labels.nunique() >= _MANY:
        yield Candidate(EQUAL_ROWS, Holdout.groups(labels, problem.seed), np.inf)
    columns = [(j, x) for j, (_, x) in enumerate(problem.table.frame.items()) if x.nunique() > 2]
    has_calendar = any(_is_calendar(column) for _, column in columns)
    tops = {j: column.max() for j, column in columns if _has_whole_numbers(column)}
    shared = (top for top, count in Counter(tops.values()).items() if count >= _ONE_SCALE)
    scale = max(shared, default=-np.inf)
    for j, column in columns:
        name = problem.table.frame.columns[j : j + 1].tolist()[0]
        if is_time := _is_calendar(column) or _is_named_time(column, has_calendar):
            yield Candidate(name, Holdout.time(column), np.inf)
        may_name = kind_of(column) == "labels" or j in tops and not scale / 2 < tops[j] <= scale
        if may_name and (promise := _as_groups(problem, j)):
            yield Candidate(name, Holdout.groups(column, problem.seed), promise)
        if not is_time and j in problem.table.schema.kinds and _ticks(column):
            yield Candidate(name, Holdout.time(column), 0.5)


def _ticks(column: pd.Series) -> bool:
    """Whether it rises down the table in equal steps, as a clock does and a sorted price does not."""
    if kind_of(column) != "numbers" or not column.dropna().is_monotonic_increasing:
        return False
    steps = np.diff(column.dropna().unique().astype(float))
    return len(steps) + 1 >= _MANY and np.ptp(steps) < 0.01 * steps.max()


def _has_whole_numbers(column: pd.Series) -> bool:
    if kind_of(column) != "numbers":
        return False
    values = column.to_numpy(float, na_value=np.nan)
    return np.array_equal(values, values.round(), equal_nan=True)


def _is_calendar(column: pd.Series) -> bool:
    if kind_of(column) != "numbers":
        return column.dtype.kind != "m" and as_times(column) is not None
    if not _has_whole_numbers(column) or ID.fullmatch(str(column.name)):
        return False
    values = column.dropna().astype(float)
    if any((values / unit).between(*_SECONDS).all() for unit in (1, 1000)):
        return True
    is_dated = (values % 100).between(1, _LONGEST_CYCLE).all()  # as 202001 and 20200131 are, and no price
    return any((values // unit).between(*_YEARS).all() for unit in ([1, 100, 10_000] if is_dated else [1]))


def _is_named_time(column: pd.Series, has_calendar: bool) -> bool:
    """`week_no` is a time. `model_year` is one if the rows follow it, since `sales_last_year` is none."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(column.name))
    words = [word for word in re.findall(r"[a-z]+", spaced.lower()) if word not in _COUNTING]
    is_named = words in (["time"], ["t"]) or words and _UNIT.fullmatch(words[-1])
    if not is_named or (times := as_times(column)) is None:
        return False
    fewer, more = sorted([(times.diff() < 0).sum(), (times.diff() > 0).sum()])
    if has_calendar and fewer and times.max() <= _LONGEST_CYCLE:
        return False  # beside a date or a year, a month goes round
    return len(words) == 1 or more > 2 * fewer


def _as_groups(problem: Problem, j: int) -> float:
    """How much column j looks like the names of groups, or 0.

    A handful of values must look designed: of one size, each in one stretch of rows, or fixing another input.
    So must whole numbers that look like a quantity: they crowd into a few common values, or the target
    depends on them smoothly.
    """
    column = problem.table.frame.iloc[:, j]
    codes, _ = pd.factorize(column, sort=True)
    sizes = np.bincount(codes[codes >= 0])
    recur = sizes[sizes > 1].sum() >= _REPEATED * len(codes)
    if len(sizes) < _SEVERAL or not recur or sizes.max() > len(codes) / 2:
        return 0
    is_designed = np.ptp(sizes) == 0 or 1 + np.count_nonzero(np.diff(codes)) == len(sizes)
    is_designed = is_designed or ID.fullmatch(str(column.name)) or _fixes_an_input(problem.table, j, codes)
    jumps, spread = _variances(codes, problem.target)
    is_crowded = sizes.sum() ** 2 / (sizes @ sizes) < min(len(sizes) / 1.5, 20)
    is_quantity = kind_of(column) == "numbers" and (is_crowded or jumps < spread / 2)
    if is_designed or len(sizes) >= _MANY and not is_quantity:
        return max(jumps, 1e-9) + bool(is_designed) + (kind_of(column) == "labels")
    return 0


def _fixes_an_input(table: Prepared, j: int, codes: NDArray) -> bool:
    rows = np.argsort(codes, kind="stable")
    pairs = np.flatnonzero(np.diff(codes[rows]) == 0)
    pairs = pairs[:: 1 + len(pairs) // _COMPARED]
    first, second = table.matrix[rows[pairs]], table.matrix[rows[pairs + 1]]
    is_fixed = (first == second).all(axis=0) & (np.mean(first != np.median(first, axis=0), axis=0) > 0.3)
    return bool(np.delete(is_fixed, j).any())


def _variances(codes: NDArray, target: Array) -> tuple[float, float]:
    """The share of the target's variance between groups, judged from neighbouring groups and from all."""
    grouped, total = pd.DataFrame(target).groupby(codes), target.var(axis=0).sum()
    sizes, jumps = grouped.size().to_numpy(), np.sum(np.diff(grouped.mean(), axis=0) ** 2, axis=1)
    weights = 1 / (1 / sizes[1:] + 1 / sizes[:-1])
    within = np.sum((target - grouped.transform("mean").to_numpy()) ** 2) / (len(target) - len(sizes))
    return np.sum(weights * jumps - within) / weights.sum() / 2 / total, 1 - within / total
