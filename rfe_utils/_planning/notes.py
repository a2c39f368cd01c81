"""What a reader should know about how their data was used, and how far the forecast reaches."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._checks import Array
from .._models.features import FeatureMap
from .._tables.encoding import CLIP
from .._tables.schema import RARE
from .._tables.target import Target
from .._tables.wording import counted, listing, rounded, spelled
from .error_rates import COUNTED_ROWS
from .forecast import Columns
from .prepared import Prepared

_FEW_VALUES = 20
_MANY_CLIPPED = 0.01


def on_rows(read: int, used: int) -> str:
    return f"Read {counted(read, 'row')} and used {used:,}. Left out {read - used:,} with no target."


def on_target(target: Target, codes: NDArray | None, names: list[str]) -> list[str]:
    notes = []
    if target.labels and len(labels := target.labels) == 2:
        notes.append(f"The target counts {listing(labels[:1])} as 0 and {listing(labels[1:])} as 1.")
    if codes is not None:
        if len(names) > 2:
            notes.append(f"The target has {len(names)} classes: {listing(names)}.")
        if rare := [name for name, count in zip(names, np.bincount(codes), strict=True) if count < RARE]:
            notes.append(f"Some classes have under {RARE} rows, too few to learn: {listing(rare)}.")
    elif not target.labels and len(values := np.unique(target.values)) <= _FEW_VALUES:
        notes += [
            f"The target's {len(values)} whole values are taken as quantities. If they are classes, say "
            f"{spelled(classes=True)}."
        ] * bool((values == values.round()).all())
    return notes


def on_columns(table: Prepared, sample: Array) -> list[str]:
    frame, schema, _, encoding = table
    left_out = [j for j in range(frame.shape[1]) if j not in schema.kinds and j not in schema.counters]
    used = set(encoding.source)
    constant = [j for j in schema.kinds if j not in used]
    categories = [j for j in schema.levels if j in used]
    lacking = frame.isna().sum().to_numpy()
    gaps = [j for j in sorted(used) if lacking[j]]
    marked = [j for j in gaps if j in encoding.gaps or j in categories]

    def note(columns: list[int], text: str) -> list[str]:
        return [text.format(listing(frame.columns[columns]))] if columns else []

    notes = (
        note(left_out, "Left out as identifiers or free text, since few rows share a value: {}.")
        + note(constant, f"Left out {counted(len(constant), 'constant column')}: {{}}.")
        + note(categories, "Column {} holds categories." if len(categories) == 1 else "Categories: {}.")
        + note([j for j in schema.pooled if j in used], "Pooled the rare categories of {}.")
        + note(gaps, f"Filled {counted(int(lacking[gaps].sum()), 'gap')} in {{}}; a number takes the mean.")
        + note(marked, "The gap itself is an input for {}.")
        + schema.on_counters(frame)
    )
    if (clipped := abs(sample[:, :-1]) == CLIP).any(axis=1).mean() > _MANY_CLIPPED:
        names = frame.columns[encoding.source[clipped.any(axis=0)]]
        notes.append(
            f"{clipped.any(axis=1).mean():.0%} of the rows have a value beyond {CLIP:g} standard deviations, "
            f"which is clipped there (in {listing(names, 3)})."
        )
    return notes


def on_choice(chosen: FeatureMap, forecasts: dict[FeatureMap, Columns], baseline: float) -> str:
    def lowest(columns: Columns) -> str:
        rates = columns.get("error_rate")
        return rounded(baseline * columns["risk"].min()) if rates is None else f"{rates.min():.1%}"

    errors = " and ".join(f"{lowest(columns)} with {features}" for features, columns in forecasts.items())
    return f"Chose the features {chosen}. The lowest forecast is {errors}, the best of four scales."


def on_reach(table: pd.DataFrame, P: int, n: int, omitted: NDArray) -> list[str]:
    notes = []
    if n < P:
        notes.append(
            f"Estimated from a seeded subsample of {n:,} rows; the forecast is for training on all {P:,}."
        )
    if n < P and "error_rate" in table:
        notes.append(
            "The table is larger than the sample, so the error rates are not from the theory. They count the "
            f"mistakes of solved members on {min(P, COUNTED_ROWS):,} rows, each left out in turn."
        )
    if len(omitted):
        notes.append(
            f"No forecast for K = {', '.join(map(str, omitted))}: a member may have no more features than "
            f"the sample has rows (see {spelled(sample_size=n)}). "
            f"Costs are measured from K = {table['K'].iloc[0]}."
        )
    return notes
