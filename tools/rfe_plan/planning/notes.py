"""What a reader should know about how their data was used, and how far the measurement reaches."""

import numpy as np
from numpy.typing import NDArray

from rfe_utils._models.features import FeatureMap

from ..tables.encoding import RARE
from ..tables.target import Target
from ..tables.wording import WARNING, counted, listing, rounded, spelled
from .prepared import Prepared
from .splits import Measurement

_FEW_VALUES = 20


def on_target(target: Target, codes: NDArray | None, names: list[str], undecided: bool) -> list[str]:
    notes = []
    if target.labels and len(labels := target.labels) == 2:
        notes.append(f"The target counts {listing(labels[:1])} as 0 and {listing(labels[1:])} as 1.")
    if codes is not None:
        if len(names) > 2:
            notes.append(f"The target has {len(names)} classes: {listing(names)}.")
        if rare := [name for name, count in zip(names, np.bincount(codes), strict=True) if count < RARE]:
            notes.append(f"Some classes have under {RARE} rows, too few to learn: {listing(rare)}.")
    elif undecided and len(values := np.unique(target.values)) <= _FEW_VALUES and not (values % 1).any():
        notes.append(
            f"{WARNING}The target's {len(values)} whole values are taken as quantities. If they are classes, "
            f"say {spelled(classes=True)}."
        )
    return notes


def on_columns(table: Prepared) -> list[str]:
    frame, schema, _, encoding, _, ignore = table
    ignored = [j for j, name in enumerate(frame) if name in ignore]
    left_out = [j for j in range(frame.shape[1]) if j not in [*schema.kinds, *schema.counters, *ignored]]
    used = set(encoding.source)
    constant = [j for j in schema.kinds if j not in used]
    categories = [j for j in schema.levels if j in used]
    lacking = frame.isna().sum().to_numpy()
    gaps = [j for j in sorted(used) if lacking[j]]
    marked = [j for j in gaps if j in encoding.gaps or j in categories]

    as_gap = f"read the table with, for example, {spelled(missing=['-999'])}"

    def note(columns: list[int], text: str) -> list[str]:
        return [text.format(listing(frame.columns[columns]))] if columns else []

    return (
        note(ignored, "Column {} names the groups, so it is no input.")
        + note(left_out, "Left out as identifiers or free text, since few rows share a value: {}.")
        + note(constant, f"Left out {counted(len(constant), 'constant column')}: {{}}.")
        + note(categories, "Column {} holds categories." if len(categories) == 1 else "Categories: {}.")
        + note([j for j in schema.pooled if j in used], "Pooled the rare categories of {}.")
        + note(gaps, f"Filled {counted(int(lacking[gaps].sum()), 'gap')} in {{}}; a number takes the mean.")
        + note(marked, "The gap itself is an input for {}.")
        + note(
            sorted({tail.column for tail in encoding.tails}),
            f"Far values in {{}} get an input of their own. If one marks a gap, {as_gap}.",
        )
        + schema.on_counters(frame)
    )


def on_choice(errors: dict[FeatureMap, float], classes: bool) -> str:
    best = {type(features): features for features in reversed(errors)}.values()
    written = "{:.1%}".format if classes else rounded
    said = ", ".join(f"{written(errors[each])} with {each}" for each in errors if each in best)
    return f"Chose the features {next(iter(errors))}. In a trial, one model's error was {said}."


def on_reach(how: Measurement, asked: list[int], reached: list[int], P: int, n: int) -> list[str]:
    """`asked` and `reached` are values of K, and the theory saw n of the P rows."""
    notes = []
    if n < P:
        sample = f"a seeded subsample of {n:,} rows"
        notes.append(f"The theory saw {sample}; it forecasts for training on all {P:,}.")
    if not how["measured_all"]:
        notes.append(
            f"Measuring every split would take too long, so the theory chose K = {how['K'][0]}. That was "
            f"trained on up to {how['trained']:,} rows and tested on {how['tested']:,}; the other risks are "
            f"the theory's, in proportion. To measure all, say {spelled(check=True)}."
        )
    if omitted := [K for K in asked if K not in reached]:
        notes.append(
            f"No forecast for K = {', '.join(map(str, omitted))}: a member may have no more features than "
            f"the sample has rows (see {spelled(sample_size=n)}). "
            f"Costs are measured from K = {reached[0]}."
        )
    return notes
