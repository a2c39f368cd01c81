"""A shortcut for a long file in which every line is a whole row: pandas reads it in place, on all cores."""

import warnings
from collections.abc import Collection
from copy import deepcopy
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from . import _lines
from ._reading import Reading

_SMALLEST = 10**6  # bytes; a shorter file is read line by line in no time


def read_regular(
    path: Path, target: str, header: bool | None, labels: Collection[str], reading: Reading
) -> pd.DataFrame | None:
    """What `read_text` gives, or None if any line needs a look of its own."""
    if path.stat().st_size < _SMALLEST:
        return None
    attempt = deepcopy(reading)
    try:
        table = _like_its_opening(path, target, header, labels, attempt)
    except ValueError:  # read line by line, the fault gets its number and its remedy
        return None
    if table is not None:
        vars(reading).update(vars(attempt))
    return table


def _like_its_opening(
    path: Path, target: str, header: bool | None, labels: Collection[str], reading: Reading
) -> pd.DataFrame | None:
    with path.open(encoding="utf-8-sig") as file:
        lines = [line.removesuffix("\n") for line in islice(file, _lines.HEAD)]
    opening = _lines.tabulate(lines.copy(), path, target, header, labels, 0, reading)
    above, width, delimiter = _lines.HEAD - len(opening), opening.shape[1], str(reading.delimiter)
    even = all(line.count(delimiter) == width - 1 for line in lines)
    if not even or above != opening.index[0] - 1 or above > 1 or reading.decimal is None:
        return None
    if not (delimiters := _count_unless_quoted(path, delimiter)):
        return None
    _lines.require_room(path, delimiters // (width - 1) * width)

    plain = [j for j, dtype in enumerate(opening.dtypes) if dtype.kind in "fiu"]
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        table = _lines.parse(path, width, plain, reading, skiprows=above, compression=None)
    # pandas pads a short line with gaps. If there is none, a long line shows in the count of delimiters.
    last = table[width - 1]
    padded = last.isna().any() or last.dtype == object and (last.str.strip() == "").any()
    numbers = all(table.dtypes[j].kind in "fiu" for j in plain)
    if padded or not numbers or delimiters != (above + len(table)) * (width - 1):
        return None
    numbering = pd.Index(above + 1 + np.arange(len(table)), name="line")
    return table.set_axis(opening.columns, axis="columns").set_axis(numbering)


def _count_unless_quoted(path: Path, delimiter: str) -> int:
    count = 0
    with path.open("rb") as file:
        for block in iter(partial(file.read, 2**18), b""):
            if b'"' in block or b"\0" in block:
                return 0
            count += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord(delimiter)))
    return count
