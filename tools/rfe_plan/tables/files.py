"""Read a file into inputs and a target. Whatever is left out is named in a note."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rfe_utils import _checks

from . import cells
from .arrays import read_arrays
from .columns import typed, with_gaps
from .dates import ORDERS
from .formats import COLUMNAR, read_columnar, require_file
from .frames import of_kind, rewritten
from .lines import read_lines
from .reading import Reading, as_names, merged, require_names
from .wording import counted, first_cell, joined, listing, spelled

_SUMMARY = re.compile(r"((grand |sub)?totals?|sum|mean|average):?", re.IGNORECASE)


def read_table(
    path: str | os.PathLike[str],
    target: str | None = None,
    *,
    header: bool | None = None,
    decimal: str | None = None,
    dates: str | None = None,
    categories: Sequence[str] = (),
    missing: Sequence[str] = (),
    drop: Sequence[str] = (),
    drop_missing: bool = False,
    skip_lines: Sequence[int] = (),
) -> tuple[pd.DataFrame, pd.Series | None, list[str]]:
    """Read a table as `rfe plan` does.

    Args:
        path: UTF-8 text separated by commas, semicolons, tabs, bars or spaces, which may be compressed; an
            Excel, Parquet or Feather file; or a `.npz` file of arrays.
        target: The name of the column, or of the array, to predict. Rows that lack it are left out. Give
            none for rows that are to be predicted.
        header: `False` if no line names the columns: they are then called "1", "2" and so on.
            `True` if the names are themselves numbers.
        decimal: "." or ",". Needed only if a value such as 1,234 could mean either.
        dates: "day-first" or "month-first". Needed only if every date is like 01/02/2024.
        categories: Columns to read as categories although they hold numbers.
        missing: More cells that mark a gap, such as "unknown" or "-999".
        drop: Columns to leave out.
        drop_missing: Leave out rows that lack an input, instead of filling it in.
        skip_lines: Lines to leave out, counted from 1.

    Returns:
        The inputs as a DataFrame, with NaN for a gap, and the target as a Series or `None`, both ready for
        :func:`plan`; and a list with a sentence for each thing that was left out or interpreted. The
        inputs remember how the file was spelled, and a model that is fitted to them reads new rows alike.

    Raises:
        ValueError: If the file is missing, malformed or ambiguous. The message names every obstacle, and the
            arguments that get past them all. For a missing file the error is also a `FileNotFoundError`.

    Example:
        >>> import pandas as pd
        >>> import rfe_utils as rfe
        >>> pd.DataFrame({"rooms": [2, 3, 4], "price": [1.5, None, 2.25]}).to_csv("flats.csv", index=False)
        >>> X, y, notes = rfe.read_table("flats.csv", "price")
        >>> notes
        ['Read 3 rows and used 2.', 'Left out 1 row with no target: line 3.']
    """
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ',', but got {decimal!r}.")
    if dates not in (None, *ORDERS):
        raise ValueError(f"dates must be 'day-first' or 'month-first', but got {dates!r}.")
    path, target = Path(os.path.expanduser(path)), None if target is None else str(target)
    categories, missing, drop = map(as_names, (categories, missing, drop))
    skip = np.unique(_checks.whole("skip_lines", skip_lines)).tolist() if np.size(skip_lines) else []
    require_file(path)

    reading = Reading(decimal, dates, missing=missing, categories=categories, left_out=[*drop])
    reading.from_file = True
    if (suffix := path.suffix.lower()) == ".npz":
        table = read_arrays(path, target, drop)
    else:
        labels = categories + drop
        is_text = suffix not in COLUMNAR
        table = read_lines(path, target, header, labels, skip, reading) if is_text else read_columnar(path)
        table = _named(table, target, reading)
        target = (reading.remedy or {}).get("target", target)
        table = _spelled_as(table, [*filter(None, [target]), *labels])
    targets = [] if target is None else [target]
    # Rows to be predicted need not have the columns that training left out.
    _require_columns(table, targets + categories + (drop if targets and suffix != ".npz" else []), reading)
    if target in drop:
        raise ValueError(f"{target!r} is the target, so it cannot be dropped.")
    if drop:
        reading.notes.append(f"Left out as asked: {listing(drop)}.")
    reading.left_out += targets

    table = table.drop(columns=drop, errors="ignore")
    table = rewritten(table, table.columns.isin(categories), lambda part: part.astype(object))
    table = with_gaps(table, reading)
    rows_read = len(table)
    table = _without_odd_rows(table, categories, reading)
    table = _without_rows(table, table[targets], "no target", reading)
    if drop_missing:
        table = _without_rows(table, table, "missing cells", reading)
    table = typed(table, reading, target=target)
    _refuse_sums(table, reading)
    if target and target not in categories and (is_na := table[target].astype(object) == "NA").any():
        fault = f"'NA' may be a class or a gap: {first_cell(table[target], is_na)}."
        reading.refuse(f"{fault} If it is a gap, say {spelled(missing=['NA'])}.", categories=[target])
    _finish(reading, target, {"missing": missing, "drop": drop, "skip_lines": skip, "categories": categories})
    table = _without_rows(table, table[targets], "no target", reading).reset_index(drop=True)

    table = rewritten(table, of_kind(table, "iu"), lambda part: part.astype(float))
    notes = [f"Read {counted(rows_read, 'row')} and used {len(table):,}.", *reading.notes]
    return table.drop(columns=targets), None if target is None else table[target], notes


def _named(table: pd.DataFrame, target: str | None, reading: Reading) -> pd.DataFrame:
    """Leave out empty columns and the index that pandas and R write, and tell the others apart."""
    names, seen = {}, Counter[str]()
    for j, name in enumerate(header := table.columns.tolist()):
        if name not in ("", f"Unnamed: {j}"):
            seen[name] += 1
            names[j] = name if seen[name] == 1 else f"{name} (column {j + 1})"
        elif ((column := table.iloc[:, j]).isna() | (column == "")).all():
            reading.notes.append(f"Left out column {j + 1}, which is empty and has no name.")
        elif j == 0 and column.is_unique:
            reading.notes.append("Left out column 1, an unnamed index. Give it a name to use it as an input.")
        else:
            names[j] = f"(column {j + 1})"
    if target and seen[target] > 1:
        raise ValueError(f"More than one column is called {target!r}; give each its own name.")
    if renamed := [name for j, name in names.items() if name != header[j]]:
        reading.notes.append(f"Columns with no name of their own are called {listing(renamed)}.")
    return table.iloc[:, list(names)].set_axis(list(names.values()), axis="columns")


def _spelled_as(table: pd.DataFrame, asked: list[str]) -> pd.DataFrame:
    """Give a column the name that was asked for, if it alone differs from that only in spelling."""
    renamed: dict[str, str] = {}
    for wanted in set(asked) - set(table.columns):
        alike = [name for name in table if cells.name(name) == cells.name(wanted) and name not in asked]
        renamed |= {alike[0]: wanted} if len(alike) == 1 else {}
    return table.rename(columns=renamed)


def _require_columns(table: pd.DataFrame, asked: list[str], reading: Reading) -> None:
    try:
        require_names(asked, list(table.columns))
    except ValueError as error:
        reading.refuse(str(error))
        reading.finish()


def _without_odd_rows(table: pd.DataFrame, categories: list[str], reading: Reading) -> pd.DataFrame:
    """Refuse a header that comes again, and a last row of totals."""
    text = table.loc[:, of_kind(table, "O")]
    grid, names = text.to_numpy(object), text.columns.to_numpy(object)
    again = 2 * (grid == names).sum(axis=1) > max(table.shape[1], 2)
    odd = {line: f"Line {line} repeats the header." for line in table.index[again]}
    for name, column in zip(names, grid.T, strict=True):
        if name not in categories and _SUMMARY.fullmatch(str(column[-1])) and sum(column == column[-1]) == 1:
            last = text[name].iloc[-1:]
            fault = f"The last row looks like a summary: {first_cell(last, last.notna())}."
            odd[last.index[0]] = f"{fault} If it is an example, say {spelled(categories=[name])}."
    for line, obstacle in odd.items():
        reading.refuse(obstacle, **{"skip_lines": [int(line)]} if reading.delimiter else {})
    return table.drop(index=list(odd))


def _refuse_sums(table: pd.DataFrame, reading: Reading) -> None:
    """A row of totals need not have a label."""
    if len(table) < 10 or not reading.delimiter:
        return
    numbers = table.loc[:, of_kind(table, "fiu")].to_numpy(float, na_value=np.nan)
    numbers = numbers[:, abs(numbers[-1]) > 0]
    last, rest = numbers[-1], np.nan_to_num(numbers[:-1], copy=False)
    if last.size and np.allclose(last, rest.sum(axis=0), 1e-4, 0) and all(abs(last) > abs(rest).max(axis=0)):
        line = int(table.index[-1])
        reading.refuse(f"Line {line} looks like a summary: it is the sum of the rest.", skip_lines=[line])


def _without_rows(table: pd.DataFrame, needed: pd.DataFrame, fault: str, reading: Reading) -> pd.DataFrame:
    if (marked := needed.isna().any(axis=1)).all():
        reading.finish()
        raise ValueError(f"Every row has {fault}, so none is left.")
    if not marked.any():
        return table
    where = f"{table.index.name} {joined(table.index[marked], 3)}"
    reading.notes.append(f"Left out {counted(marked.sum(), 'row')} with {fault}: {where}.")
    return table[~marked]


def _finish(reading: Reading, target: str | None, given: dict[str, Any]) -> None:
    """Refuse the file if need be. The remedy includes what was given, so that it can replace that."""
    if reading.remedy and target in reading.remedy.get("drop", []):
        reading.remedy = None
    if reading.remedy:
        earlier = {name: given[name] for name in reading.remedy if name in given}
        reading.remedy = merged(earlier, reading.remedy)
    reading.finish()
