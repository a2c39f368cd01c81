"""Reasons to doubt a forecast."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import rankdata

from .._checks import Array
from .._tables.wording import WARNING, listing, spelled
from .prepared import Prepared
from .splits import Splits

_FEW_INPUTS = 2
_MANY_REPEATS = 0.05
_GIVEN_AWAY = 0.02  # the share of the target's disorder that one input may leave
_EXACT = 1e-4  # the share of its variance that a linear mix of inputs may leave
_IMPRECISE = 0.1  # two standard errors, as a share of the forecast


def on_data(table: Prepared, target: Array, classes: bool, rows: NDArray) -> list[str]:
    frame, found = pd.DataFrame(table.matrix, columns=table.frame.columns, copy=False), []
    used = np.unique(table.encoding.source)
    if table.encoding.dimension <= _FEW_INPUTS + 1:
        found.append(f"With so few inputs the theory is often too hopeful; rely on {spelled(check=True)}.")
    rows = np.random.default_rng(0).permutation(rows)  # or a table sorted by its target would look leaky
    sample, y = frame.iloc[rows], target[rows]
    advice = "If that will not be known for new rows, drop it."
    numeric = [j for j in used if table.schema.kinds[j] == "numbers"]
    for j in used:
        column = sample.iloc[:, j]
        if j in numeric and (column == y).all():
            found.append(f"Column {listing([column.name])} equals the target, so it gives it away. {advice}")
        elif len(used) > 1 and _disorder(column, y, classes) < _GIVEN_AWAY:
            found.append(f"Column {listing([column.name])} alone gives the target away. {advice}")
    if not any(advice in text for text in found) and (mix := _exact_mix(sample.iloc[:, numeric], y)):
        found.append(f"A weighted sum of {listing(mix)} gives the target away. {advice}")
    hashes = pd.util.hash_pandas_object(frame.iloc[:, used], index=False)
    if (repeats := hashes.duplicated().mean()) > _MANY_REPEATS:
        found.append(
            f"{repeats:.0%} of the rows used repeat another's inputs. Unless new rows will too, the forecast "
            "and its check are too hopeful: remove the duplicates."
        )
    return [WARNING + text for text in found]


def _disorder(column: pd.Series, y: Array, classes: bool) -> float:
    """How much neighbouring rows' targets differ once sorted by the column, as a share of before."""
    order = np.argsort(pd.factorize(column, sort=True)[0], kind="stable")
    if classes:  # even in perfect order, each class has to end
        ends = len(np.unique(y)) - 1
        changes = np.count_nonzero(np.diff(y[order])) - ends, np.count_nonzero(np.diff(y)) - ends
        return changes[0] / changes[1] if changes[1] > 10 else 1
    ranks = rankdata(y)
    return np.sum(np.diff(ranks[order]) ** 2) / np.sum(np.diff(ranks) ** 2)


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


def on_precision(plan: Splits) -> list[str]:
    error, standard_error = plan.errors().loc[plan.recommended_K]
    if 2 * standard_error <= _IMPRECISE * error:
        return []
    P, n, classes = plan.n_rows, plan.n_sampled, plan.n_classes
    cause = "it rests on few mistakes" if classes else "the rows are few, or a few decide it"
    remedy = f" A larger sample would help, as with {spelled(sample_size=min(P, 2 * n))}." * (
        n < P and not classes
    )
    size = "more than its own size" if 2 * standard_error > error else f"{2 * standard_error / error:.0%}"
    return [f"{WARNING}The forecast may be off by {size} (two standard errors), since {cause}.{remedy}"]
