"""What a reader should know about how their data was used, and how far the forecast reaches."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._validate import Array
from ._encoding import CLIP, Encoding, Table
from ._wording import counted, listing

_FEW_INPUTS = 2
_FEW_VALUES = 20
_MANY_REPEATS = 0.05
_MANY_CLIPPED = 0.01


def on_data(
    X: Table, encoding: Encoding, sample: Array, target: Array, labels: list[str] | None
) -> list[str]:
    frame, notes = pd.DataFrame(X, copy=False), []
    if labels:
        notes.append(f"The target counts {listing(labels[:1])} as 0 and {listing(labels[1:])} as 1.")
    elif 2 < len(values := np.unique(target)) <= _FEW_VALUES and (values == values.round()).all():
        notes.append(f"The target's {len(values)} whole values are taken as quantities, not as classes.")
    for j, levels in encoding.levels.items():
        notes.append(f"Column {listing([frame.columns[j]])} holds categories: {listing(levels)}.")
    if len(constant := frame.columns[np.unique(encoding.source[~encoding.varies])]):
        notes.append(f"Left out {counted(len(constant), 'constant column')}: {listing(constant)}.")
    for j in encoding.numeric:
        column = frame.iloc[:, j].to_numpy(float)
        if (np.diff(column) == 1).all():
            notes.append(f"Column {listing([frame.columns[j]])} counts the rows; drop it if it is an index.")
        elif (column == target).all():
            notes.append(f"Column {listing([frame.columns[j]])} equals the target; drop it if it is a copy.")
    if encoding.dimension <= _FEW_INPUTS + 1:
        notes.append("With so few inputs the theory is often too hopeful; rely on the check (--check).")
    if (clipped := abs(sample[:, :-1]) == CLIP).any(axis=1).mean() > _MANY_CLIPPED:
        names = frame.columns[encoding.source[encoding.varies][clipped.any(axis=0)]]
        notes.append(
            f"{clipped.any(axis=1).mean():.0%} of the rows have a value beyond {CLIP:g} standard deviations, "
            f"which is clipped there (in {listing(names, 3)})."
        )
    if (repeats := pd.DataFrame(sample).duplicated().mean()) > _MANY_REPEATS:
        notes.append(
            f"{repeats:.0%} of the rows used repeat another's inputs. The forecast assumes new rows will."
        )
    return notes


def on_reach(table: pd.DataFrame, P: int, n: int, omitted: NDArray) -> list[str]:
    notes = []
    if n < P:
        notes.append(
            f"Estimated from a seeded subsample of {n:,} rows; the forecast is for training on all {P:,}."
        )
    if len(omitted):
        notes.append(
            f"No forecast for K = {', '.join(map(str, omitted))}: a member may have no more features than "
            f"the sample has rows (--sample-size). Costs are measured from K = {table['K'].iloc[0]}."
        )
    return notes
