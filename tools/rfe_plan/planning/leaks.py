"""Warnings of inputs that give the target away."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import rankdata

from rfe_utils._checks import Array

from ..tables.wording import WARNING, listing
from .prepared import Prepared

LEAK = "If that will not be known for new rows, drop it."  # how each of these warnings ends
_GIVEN_AWAY = 0.02  # the share of the target's disorder that one input may leave
_MONOTONE = 0.95
_EXACT = 1e-4  # the share of its variance that a linear mix of inputs may leave


def leaks(table: Prepared, target: Array, classes: bool, rows: NDArray) -> list[str]:
    frame, found = pd.DataFrame(table.matrix, columns=table.frame.columns, copy=False), []
    used = np.unique(table.encoding.source)
    rows = np.random.default_rng(0).permutation(rows)  # or a table sorted by its target would look leaky
    sample, y = frame.iloc[rows], target[rows]
    numeric = [j for j in used if table.schema.kinds[j] == "numbers"]
    scale = y if classes else rankdata(y)
    for j in used:
        column = sample.iloc[:, j]
        if j in numeric and (column == y).all():
            found.append(f"Column {listing([column.name])} equals the target, so it gives it away. {LEAK}")
        elif len(used) > 1 and _decides(column.to_numpy(), table.schema.kinds[j], scale, classes):
            found.append(f"Column {listing([column.name])} alone gives the target away. {LEAK}")
    if not found and (mix := _exact_mix(sample.iloc[:, numeric], y)):
        found.append(f"A weighted sum of {listing(mix)} gives the target away. {LEAK}")
    return [WARNING + text for text in found]


def _decides(column: Array, kind: str, y: Array, classes: bool) -> bool:
    """A number counts only if the target is monotone in it, or time would give away any smooth series."""
    if kind == "dates" or not _disorder(column, y, classes) < _GIVEN_AWAY:
        return False
    return classes or kind == "labels" or abs(pd.Series(column).corr(pd.Series(y), "spearman")) > _MONOTONE


def _disorder(column: Array, y: Array, classes: bool) -> float:
    """How much neighbouring rows' classes or ranks differ once sorted by the column, as a share of before."""
    order = np.argsort(column, kind="stable")
    if classes:  # even a perfect order changes class once between each two classes
        ends = len(np.unique(y)) - 1
        changes = np.count_nonzero(np.diff(y[order])) - ends, np.count_nonzero(np.diff(y)) - ends
        return changes[0] / changes[1] if changes[1] > 10 else 1
    return np.sum(np.diff(y[order]) ** 2) / (np.sum(np.diff(y) ** 2) or np.nan)


def _exact_mix(numbers: pd.DataFrame, y: Array) -> list[str]:
    """The columns of which the target is a linear function, as a total is of its parts."""
    X = numbers.to_numpy(float, na_value=np.nan)
    whole = ~np.isnan(X).any(axis=1)
    if not 1 < X.shape[1] < min(whole.sum() / 4, 200):
        return []
    X, y = X[whole] - X[whole].mean(axis=0), y[whole] - y[whole].mean()
    X = X / np.maximum(abs(X).max(axis=0), np.finfo(float).tiny)
    weights = np.linalg.lstsq(X, y)[0]
    exact = np.var(y - X @ weights) < _EXACT * y.var()
    return list(numbers.columns[abs(weights) * X.std(axis=0) > 0.01 * y.std()]) if exact else []
