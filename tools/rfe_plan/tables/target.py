"""The column to predict, as numbers or as classes."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from rfe_utils import _checks
from rfe_utils._checks import Array

from . import cells
from .columns import typed, with_gaps
from .frames import as_column
from .reading import Reading
from .wording import listing, spelled

MOST_CLASSES = 100


class Target(NamedTuple):
    """The rows that have a target, and theirs."""

    name: str
    known: NDArray[np.bool_]
    values: Array  # numbers, or positions in `labels`
    labels: list[str] | None
    is_classes: bool  # unless the reader says otherwise

    def quantity(self) -> Array:
        """The numbers to regress on. Two labels count as 0 and 1."""
        if self.labels and len(self.labels) > 2:
            raise ValueError(
                f"The target {self.name} has {len(self.labels):,} classes ({listing(self.labels)}), so a "
                "squared error means nothing. Use RandomFeatureClassifier, or a plan's classifier()."
            )
        return self.values

    def matched(self, labels: Iterable[object]) -> NDArray[np.intp]:
        """Each row's place among `labels`, however each is spelled, or −1."""

        def key(label: object) -> str:
            text = cells.label(label).strip()
            return cells.label(cells.FLAGS.get(text.lower(), text))

        places = {key(label): place for place, label in enumerate(labels)}
        return np.array([places.get(key(label), -1) for label in self.labels or []])[self.values.astype(int)]

    def classes(self) -> tuple[NDArray[np.intp], list[str]]:
        """Each row's class, and the classes' names."""
        values, codes = np.unique(self.values, return_inverse=True)
        if len(values) > min(MOST_CLASSES, max(2, len(codes) // 2)):
            hint = "Is it the right column?" if self.labels else f"Leave out {spelled(classes=True)}."
            raise ValueError(
                f"The target {self.name} has {len(values):,} different values in {len(codes):,} rows. "
                f"Classes can be at most {MOST_CLASSES}, and half as many as the rows. {hint}"
            )
        return codes, self.labels or list(map(cells.label, values))


def read_target(y: ArrayLike, rows: int, *, as_labels: bool = False, missing: Sequence[str] = ()) -> Target:
    """Its gaps, numbers and labels are found as an input's are."""
    if np.shape(y) not in [(rows,), (rows, 1)]:
        raise ValueError(f"y must have one value for each of X's {rows:,} rows, but has shape {np.shape(y)}.")
    column = as_column(y)
    reading = Reading(missing=list(missing))
    frame = with_gaps(column.to_frame(), reading)
    if as_labels:
        column = typed(frame.astype(object), reading, known={0: "labels"}).iloc[:, 0]
    else:
        column = typed(frame, reading, target=column.name).iloc[:, 0]
    reading.finish()
    name, known = listing([column.name]), column.notna().to_numpy()
    if not known.any():
        raise ValueError(f"The target {name} is missing (NaN) in every row.")
    if column.dtype.kind in "Mm":
        raise ValueError(f"The target {name} holds times. Convert it to numbers, such as days from a start.")
    if column.dtype.kind != "O":
        return Target(name, known, column[known].to_numpy(float), None, column.dtype.kind == "b")
    codes, labels = pd.factorize(column[known].astype(object), sort=True)
    return Target(name, known, codes.astype(float), list(labels), True)


def several_targets(y: ArrayLike, rows: int) -> Array:
    """Several targets, which must all be numbers."""
    if len(targets := _checks.numbers("y", y, ndim=2)) != rows:
        raise ValueError(f"y must have a row for each of X's {rows:,} rows, but has shape {targets.shape}.")
    return targets.astype(float)
