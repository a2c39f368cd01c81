"""Which rows are predicted from which others: single rows, new groups, or later rows."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..tables import dates
from ..tables.columns import kind_of
from ..tables.wording import listing

Kind = Literal["rows", "groups", "time"]

BLOCKS = 5  # the later half of the rows is cut into this many
MOST_UNITS = 2_000
# Such as 2020Q1 and 2001-02.
_PERIOD = re.compile(r"([QH]\d\W?)?((?:1[5-9]|20)\d\d)(\W?[QHMW]\d\d?|\W\d{1,4})?", re.IGNORECASE)


class Holdout(NamedTuple):
    """A unit is a group, a block of time, or a few rows. Different units' errors count as independent."""

    kind: Kind
    units: NDArray  # of each row, or −1 if it is never predicted

    @classmethod
    def rows(cls, count: int, seed: int) -> "Holdout":
        return cls("rows", np.random.default_rng(seed).permutation(count) % MOST_UNITS)

    @classmethod
    def groups(cls, labels: pd.Series, seed: int) -> "Holdout":
        """Units are numbered by size, so that folds are even. The rows with no label are one group."""
        codes, _ = pd.factorize(labels, use_na_sentinel=False)
        if not codes.any():
            raise ValueError(f"All rows are in one group of {listing([labels.name])}; there must be two.")
        sizes = np.bincount(codes) + np.random.default_rng(seed).random(codes.max() + 1)
        return cls("groups", np.argsort(np.argsort(-sizes))[codes] % MOST_UNITS)

    @classmethod
    def time(cls, column: pd.Series) -> "Holdout":
        """Rows of one time stay together, and those of no time count as the earliest."""
        name = listing([column.name])
        if (times := as_times(column)) is None:
            raise ValueError(f"{name} holds labels, which have no order. Give dates or numbers.")
        if times.nunique() < 2:
            raise ValueError(f"All rows have one time in {name}; there must be two.")
        middle = (times.rank(na_option="top").to_numpy() - 0.5) / len(times)
        blocks = np.floor(BLOCKS * (2 * middle - 1)).clip(-1)
        blocks[times == times.min()], blocks[times == times.max()] = -1, max(blocks.max(), 0)
        blocks[times.isna()] = -1
        return cls("time", np.unique(blocks, return_inverse=True)[1] - 1)

    def folds(self, most: int) -> Iterator[tuple[NDArray, NDArray]]:
        """The rows to train on, and the rows to predict."""
        fold = self.units if self.kind == "time" else self.units % most
        for i in range(fold.max() + 1):
            yield np.flatnonzero(fold < i if self.kind == "time" else fold != i), np.flatnonzero(fold == i)


def as_times(column: pd.Series) -> pd.Series | None:
    """Numbers that rise with a typed column's time, if it can be one."""
    if kind_of(column) == "dates":
        return pd.Series(dates.days(column))
    if kind_of(column) == "numbers":
        return pd.Series(column.to_numpy(float, na_value=np.nan))
    codes, labels = pd.factorize(column.astype(object))
    periods = list(takewhile(bool, map(_PERIOD.fullmatch, labels)))
    if len(periods) < len(labels):
        return None
    parts = [(each[2], re.sub(r"\D", "", each[1] or each[3] or "0")) for each in periods if each]
    return pd.Series(np.array([*(int(year) * 10_000 + int(part) for year, part in parts), np.nan])[codes])
