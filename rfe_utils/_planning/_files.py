"""Read a CSV, TSV or .npz file into inputs and a target. Whatever is left out is named in a note."""

import csv
import difflib
import zipfile
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from .. import _validate
from . import _cells
from ._wording import counted, listing

_DELIMITERS = "\t;|,"  # the comma is last because it may be a decimal mark
_HEAD = 50  # lines in which to look for the delimiter and the header
_BYTES_PER_CELL = 120


def read_table(
    path: str | PathLike[str],
    target: str,
    *,
    header: bool | None = None,
    decimal: str | None = None,
    categories: Sequence[str] = (),
    drop: Sequence[str] = (),
    drop_missing: bool = False,
) -> tuple[pd.DataFrame, pd.Series, list[str]]:
    """Read a table as `rfe plan` does. A flag named in a message is the argument of the same name.

    Args:
        path: UTF-8 text separated by commas, semicolons, tabs or bars, or a `.npz` file of arrays.
        target: The name of the column, or of the array, to predict.
        header: `False` if no line names the columns: they are then called "1", "2" and so on.
            `True` if the names are themselves numbers.
        decimal: "." or ",". Needed only if a value such as 1,234 could mean either.
        categories: Columns to read as categories although they hold numbers.
        drop: Columns to leave out.
        drop_missing: Leave out rows that have a missing cell, instead of refusing the file.

    Returns:
        The inputs as a DataFrame and the target as a Series, both ready for :func:`plan`, and a list with a
        sentence for each thing that was left out or interpreted.

    Raises:
        ValueError: If the file is missing, malformed or ambiguous. The message names the cause and the
            remedy. For a missing file the error is also a `FileNotFoundError`.

    Example:
        >>> pd.DataFrame({"rooms": [2, 3], "price": [1.5, 2.25]}).to_csv("flats.csv")
        >>> X, y, notes = rfe.read_table("flats.csv", "price")
        >>> notes
        ['Left out column 1, an unnamed index. Give it a name to use it as an input.']
    """
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ',', but got {decimal!r}.")
    path, target = Path(path), str(target)
    categories, drop = ([x] if isinstance(x, str) else list(map(str, x)) for x in (categories, drop))
    _validate.require_file(path)
    notes: list[str] = []
    is_npz = path.suffix.lower() == ".npz"
    table = _read_arrays(path, target, drop) if is_npz else _read_text(path, target, header, notes)
    _require_names([target, *categories, *([] if is_npz else drop)], list(table.columns))
    if target in drop:
        raise ValueError(f"{target!r} is the target, so it cannot be dropped.")
    if drop:
        notes.append(f"Left out as asked: {listing(drop)}.")
    table = table.drop(columns=drop, errors="ignore")
    table = _cells.convert(table, decimal, categories, drop_missing, notes).reset_index(drop=True)
    return table.drop(columns=target), table[target], notes


def _require_names(wanted: list[str], names: list[str]) -> None:
    for name in wanted:
        if name not in names:
            close = difflib.get_close_matches(name, names, 1) or [
                x for x in names if x.lower() == name.lower()
            ]
            guess = f" Did you mean {close[0]!r}?" if close else ""
            raise ValueError(f"There is no column {name!r}.{guess} The columns are {listing(names, 20)}.")


def _read_arrays(path: Path, target: str, drop: list[str]) -> pd.DataFrame:
    """Each vector is a column, and a matrix X gives the columns X[0], X[1] and so on."""
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        _validate.require_memory(4 * size, f"Reading {path.name}", "Save fewer rows or columns.")
        with np.load(path, allow_pickle=False) as stored:
            names = list(stored)
            arrays = {name: np.asarray(stored[name]) for name in names if name not in drop or name == target}
    except (zipfile.BadZipFile, EOFError) as error:
        raise ValueError(f"{path.name} is not a .npz archive ({error}). Save it with numpy.savez.") from None
    except ValueError as error:
        if "pickle" not in str(error):
            raise
        raise ValueError(
            f"{path.name} holds Python objects, and unpickling them is not safe. "
            "Save each array with astype(float) or astype(str)."
        ) from None

    _require_names([target], names)
    rows, columns = arrays[target].shape[:1], {}
    if arrays[target].shape[1:] not in [(), (1,)] or not rows:
        raise ValueError(f"The target {target!r} has shape {arrays[target].shape}; it must be a vector.")
    for name, array in arrays.items():
        if array.ndim > 2 or array.shape[:1] != rows or array.dtype.kind not in "biufUS":
            raise ValueError(
                f"The array {name!r} ({array.dtype}, shape {array.shape}) is not a vector or matrix of "
                f"numbers or text with the target's {rows[0]:,} rows. Reshape it, or pass it to --drop."
            )
        array = array.astype(str) if array.dtype.kind == "S" else array
        if array.ndim == 1 or name == target:
            columns[name] = array.ravel()
        else:
            columns.update({f"{name}[{j}]": column for j, column in enumerate(array.T)})
    _require_names(drop, names + list(columns))
    return pd.DataFrame(columns).rename_axis("row")


def _read_text(path: Path, target: str, header: bool | None, notes: list[str]) -> pd.DataFrame:
    """The cells as text under their columns' names, indexed by line number."""
    rows = _read_rows(path, notes)
    width = _usual_width(list(rows.values()))
    names = [str(j + 1) for j in range(width)]
    if header is not False:
        start = _header_line(rows, width, target, sure=bool(header))
        if title := [line for line in rows if line < start]:
            notes.append(f"Skipped {counted(len(title), 'line')} above the header, which is on line {start}.")
        names = rows[start]
        rows = {line: cells for line, cells in rows.items() if line > start}
    if not rows:
        raise ValueError(f"{path.name} has a header but no rows of data.")
    for line, cells in rows.items():
        if len(cells) < len(names) and not any(names[len(cells) :]):
            cells += [""] * (len(names) - len(cells))  # only the header ends in a delimiter
        if len(cells) < len(names) or any(cells[len(names) :]):
            raise ValueError(
                f"Line {line} has {counted(len(cells), 'cell')} for {len(names)} columns, and begins "
                f"{cells[0][:40]!r}. Give each column a name and a cell on every line, remove titles and "
                "footnotes, and quote any cell that holds the delimiter, such as a decimal comma."
            )
        del cells[len(names) :]
    if repeated := [name for name, count in Counter(names).items() if name and count > 1]:
        raise ValueError(f"More than one column is called {listing(repeated)}; give each its own name.")
    table = pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="line"), names, dtype=object)
    return _without_unnamed(table, notes)


def _read_rows(path: Path, notes: list[str]) -> dict[int, list[str]]:
    """The cells of each line that has any, by line number."""
    _validate.require_memory(3 * path.stat().st_size, f"Reading {path.name}", "Save fewer rows or columns.")
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise ValueError(f"{path.name} is not UTF-8 text. Save it as 'CSV UTF-8', or as .npz.")
    lines = [f"{line}\n" for line in text.removesuffix("\n").split("\n")]
    rows, ended = {}, 0
    try:
        delimiter = _delimiter(lines, path.name)
        needed = _BYTES_PER_CELL * (text.count(delimiter) + len(lines))
        _validate.require_memory(needed, f"Reading {path.name}", "Save it as .npz, which needs far less.")
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        for cells in reader:
            rows[ended + 1], ended = [cell.strip() for cell in cells], reader.line_num
    except csv.Error as error:
        raise ValueError(f"Cannot read on from line {ended + 1}: {error}. Is a quote left open?") from None
    filled = {line: cells for line, cells in rows.items() if any(cells)}
    if len(filled) < len(rows):
        notes.append(f"Skipped {counted(len(rows) - len(filled), 'empty row')}.")
    return filled


def _delimiter(lines: list[str], name: str) -> str:
    """The first delimiter that splits all the opening lines alike or, failing that, most of them."""
    head = list(islice(filter(str.strip, lines), _HEAD))
    if not head:
        raise ValueError(f"{name} is empty.")
    split = {mark: list(csv.reader(head, delimiter=mark, skipinitialspace=True)) for mark in _DELIMITERS}
    usable = [mark for mark, rows in split.items() if _usual_width(rows) > 1]
    if not usable:
        raise ValueError(
            f"{name} seems to have a single column. It needs inputs and a target, separated by commas, "
            "semicolons or tabs, in UTF-8 text."
        )
    return next((mark for mark in usable if len(set(map(len, split[mark]))) == 1), usable[0])


def _usual_width(rows: list[list[str]]) -> int:
    return Counter(map(len, reversed(rows))).most_common(1)[0][0] if rows else 0


def _header_line(rows: dict[int, list[str]], width: int, target: str, *, sure: bool) -> int:
    """The first line of the table proper, unless it holds data or a later line names the target."""
    head = dict(islice(rows.items(), _HEAD))
    full = [line for line, cells in head.items() if 2 * sum(map(bool, cells)) > width] or list(head)
    if not full:
        raise ValueError("The file has only empty cells.")
    first = head[full[0]]
    naming = [line for line in full if target in head[line]]
    data = [line for line in full if 2 * sum(map(_cells.looks_numeric, head[line])) >= len(head[line])]
    if naming == full[:1] and not _cells.looks_numeric(target):
        return naming[0]  # the other names may be numbers, such as wavelengths
    if not sure and full[0] in data:
        raise ValueError(
            f"Line {full[0]} looks like data ({listing(first, 4)}), so the file seems to have no header. "
            f"Pass --no-header and count columns from 1: --target {width} is the last. "
            "If that line does name the columns, pass --header."
        )
    return naming[0] if naming and data and naming[0] < data[0] else full[0]


def _without_unnamed(table: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Leave out empty columns and the index that pandas and R write; refuse any other without a name."""
    unnamed = [j for j, name in enumerate(table.columns) if name in ("", f"Unnamed: {j}")]
    for j in unnamed:
        if (table.iloc[:, j] == "").all():
            notes.append(f"Left out column {j + 1}, which is empty and has no name.")
        elif j == 0 and table.iloc[:, j].is_unique:
            notes.append("Left out column 1, an unnamed index. Give it a name to use it as an input.")
        else:
            raise ValueError(f"Column {j + 1} has values but no name in the header. Name it or remove it.")
    return table.iloc[:, [j for j in range(table.shape[1]) if j not in unnamed]]
