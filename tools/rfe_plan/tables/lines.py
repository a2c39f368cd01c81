"""Split a text file into a header and rows, so that each line is either a row, or noted, or refused."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice
from pathlib import Path

import pandas as pd

from . import cells as spelling
from .blocks import row_blocks
from .formats import read_text, require_room_to_read
from .reading import Reading
from .wording import counted, joined, listing, spelled

Rows = dict[int, list[str]]  # cells by line number

_DELIMITERS = "\t;|,"  # the comma is last because it may be a decimal mark
_ALIGNED = re.compile(r'"[^"]*"|\S+'), re.compile(r"\S+(?: \S+)*")  # a cell between spaces, or wider gaps
_PLAIN = {mark: re.compile(rf"[-+]?\d*[{mark}]?\d*(?:[eE][-+]?\d+)?") for mark in ".,"}
_HEAD = 50  # lines in which to look for the delimiter and the header
_MOST_SKIPPED = 50
_AT_ONCE = 2**13  # rows that a thread converts
_TOO_LONG = " Give each column a name, and quote any cell that holds the delimiter, such as a decimal comma."


def read_lines(
    path: Path, target: str | None, header: bool | None, labels: list[str], skip: list[int], reading: Reading
) -> pd.DataFrame:
    """The table indexed by line number. Plain numbers are converted, and other columns left as text."""
    lines = _lines(path, skip, reading)
    delimiter = _delimiter(lines)
    if delimiter is None and target is not None:
        raise ValueError(
            f"{path.name} seems to have a single column. It needs inputs and a target, separated by commas, "
            "semicolons, tabs or spaces, in UTF-8 text."
        )
    reading.delimiter = delimiter = delimiter or ","
    head = _head(lines, delimiter)
    width = _usual_width(head.values())
    names, start, end = [str(j + 1) for j in range(width)], 0, 0
    if header is not False and (start := _header_line(head, width, target or "", bool(header), reading)):
        if title := [line for line in head if line < start]:
            above = counted(len(title), "line")
            reading.notes.append(f"Skipped {above} above the header, which is on line {start}.")
        names, end = head[start], start - 1 + _record(lines, start, delimiter)[1]
    require_room_to_read(path, cells=len(names) * len(lines))

    rows = dict(_rows(lines, end + 1, names, reading))
    others = (lines[line - 1] for line in range(1, len(lines) + 1) if line not in rows)
    if empty := sum(not text.strip(f' \t"{delimiter}') for text in others) - len(skip):
        reading.notes.append(f"Skipped {counted(empty, 'empty row')}.")
    if not rows:
        reading.finish()
        raise ValueError(f"{path.name} has a header but no rows of data.")
    sample = [cells for line, cells in head.items() if line in rows and len(cells) == len(names)]
    plain = [j for j in _plain_columns(sample, rows, reading) if names[j] not in labels]
    # pandas would drop a postcode's leading zero, which may first show on any line.
    whole = {j for j in plain if any(cells[j].isdecimal() for cells in sample)}
    if whole and re.search(rf'0(?<![^\n" {delimiter}]0)\d+(?![^\n" {delimiter}])', "\n".join(rows.values())):
        plain = [j for j in plain if j not in whole]
    table = _parsed(list(rows.values()), len(names), plain, reading)
    if len(table) != len(rows):
        raise ValueError(f"The quotes in {path.name} do not pair up. Save it again from a spreadsheet.")
    return table.set_axis(names, axis="columns").set_axis(pd.Index(list(rows), name="line"))


def _parsed(rows: list[str], width: int, plain: list[int], reading: Reading) -> pd.DataFrame:
    """Numbers and text are read apart, since pandas is slow to take a setting for each of many columns."""
    options: dict = {"sep": reading.delimiter, "names": range(width), "decimal": reading.decimal or "."}
    options |= dict(skipinitialspace=True, skip_blank_lines=False, keep_default_na=False, low_memory=False)

    def read(some: slice, columns: list[int], **how: object) -> pd.DataFrame:
        return pd.read_csv(io.BytesIO("\n".join(rows[some]).encode()), usecols=columns, **how, **options)

    parts, blocks = [], row_blocks(len(rows), 1, _AT_ONCE)
    if plain:
        with ThreadPoolExecutor() as pool:
            pieces = pool.map(lambda some: read(some, plain, na_values=spelling.NO_VALUE), blocks)
        parts.append(pd.concat([x.select_dtypes("number") for x in pieces], join="inner", ignore_index=True))
    if texts := sorted(set(range(width)).difference(*parts)):  # with any column that has a word further down
        parts.append(read(slice(None), texts, dtype=object))
    return pd.concat([part.copy() for part in parts], axis=1).sort_index(axis=1)  # a copy gathers columns


def _lines(path: Path, skip: list[int], reading: Reading) -> list[str]:
    lines = read_text(path, reading).split("\n")
    if not lines[-1]:
        lines.pop()
    if skip:
        if not 1 <= min(skip) <= max(skip) <= len(lines):
            raise ValueError(f"{spelled(skip_lines=skip)}: the lines are numbered 1 to {len(lines):,}.")
        reading.notes.append(f"Skipped as asked: line {joined(skip)}.")
    for line in skip:
        lines[line - 1] = ""
    if not any(map(str.strip, lines)):
        raise ValueError(f"{path.name} is empty.")
    return lines


def _delimiter(lines: list[str]) -> str | None:
    """The first delimiter that splits all the opening lines alike or, failing that, most of them.

    Columns that are aligned with spaces are rewritten in place, with tabs.
    """
    opening = list(islice(filter(str.strip, lines), _HEAD))
    split: dict[str | re.Pattern, list[list[str]]] = {
        **{mark: list(_head(opening, mark, blank=True).values()) for mark in _DELIMITERS},
        **{cell: list(map(cell.findall, opening)) for cell in _ALIGNED},
    }
    usable = [way for way, rows in split.items() if _usual_width(rows) > 1]
    even = [way for way in usable if len(set(map(len, split[way]))) == 1]
    if usable and usable[0] in (";", "|", ",") and str(usable[0]) in opening[0]:
        even = [way for way in even if isinstance(way, str)]  # its spaces only follow the delimiter
    if not usable:
        return None
    if isinstance(way := (even or usable)[0], str):
        return way
    lines[:] = ["\t".join(way.findall(line)) for line in lines]
    return "\t"


def _record(lines: list[str], line: int, delimiter: str) -> tuple[list[str], int]:
    """The cells that start on this line, and the lines that they take. An open quote takes one too many."""
    rest = (lines[i] + "\n" for i in range(line - 1, len(lines)))
    reader = csv.reader(chain(rest, ["\n"]), delimiter=delimiter, skipinitialspace=True)
    try:
        return [cell.strip() for cell in next(reader)], reader.line_num
    except csv.Error:  # a cell of over 128 kB
        return [], len(lines) + 1


def _left_open(lines: list[str], line: int, taken: int, delimiter: str) -> bool:
    """Whether a quoted cell runs to the end of the file, or over lines that look like rows of their own."""
    if taken == 1 or line + taken - 1 > len(lines):
        return taken > 1
    marks = [text.count(delimiter) for text in lines[line - 1 : line - 1 + taken] if text.strip()]
    return min(marks) >= max(1, len(_record(lines, line, delimiter)[0]) - 1) and sum(marks) > 4


def _head(lines: list[str], delimiter: str, *, blank: bool = False) -> Rows:
    """The first rows. One whose quote is left open is read without it."""
    head: Rows = {}
    line = 1
    while line <= len(lines) and len(head) < _HEAD:
        cells, taken = _record(lines, line, delimiter)
        if _left_open(lines, line, taken, delimiter):
            cells, taken = lines[line - 1].split(delimiter), 1
        if blank or any(cells):
            head[line] = cells
        line += taken
    return head


def _usual_width(rows: Iterable[list[str]]) -> int:
    widths = Counter(reversed([len(cells) for cells in rows]))
    return widths.most_common(1)[0][0] if widths else 0


def _header_line(head: Rows, width: int, target: str, sure: bool, reading: Reading) -> int:
    """The first line of the table proper, unless a later line names the target. 0 if it holds data."""
    full = [line for line, cells in head.items() if 2 * sum(map(bool, cells)) > width] or list(head)
    if not full:
        raise ValueError("The file has only empty cells.")
    alike = [line for line in full if target and spelling.name(target) in map(spelling.name, head[line])]
    naming = [line for line in alike if target in head[line]] or alike
    if naming == full[:1] and not spelling.looks_numeric(target):
        return naming[0]  # the other names may be numbers, such as wavelengths
    data = [line for line in full if 2 * sum(map(spelling.looks_numeric, head[line])) >= len(head[line])]
    if not sure and full[0] in data:
        position = target if target.isdecimal() and 0 < int(target) <= width else str(width)
        reading.refuse(
            f"Line {full[0]} looks like data ({listing(head[full[0]], 4)}), so the file seems to have no "
            f"header. Columns then count from 1, and {width} is the last. If that line does name the "
            f"columns, say {spelled(header=True)}.",
            header=False,
            **{"target": position} if target else {},
        )
        return 0
    return naming[0] if naming and data and naming[0] < data[0] else full[0]


def _rows(lines: list[str], line: int, names: list[str], reading: Reading) -> Iterator[tuple[int, str]]:
    """The number and the text of each row from `line` on that has a cell for each name."""
    delimiter, width = str(reading.delimiter), len(names)
    named = max((j + 1 for j, name in enumerate(names) if name), default=0)  # a header may end in delimiters
    faults, long_rows, good, blank = {}, [], 0, f' \t"{delimiter}'
    while line <= len(lines):
        text, taken = lines[line - 1], 1
        pieces = text.split('"') if '"' in text else [text]  # every other one is within quotes
        # A quote opens a cell only at its start. Further in, it is text, such as an inch mark.
        stray = any(before and not before.rstrip(" ").endswith(delimiter) for before in set(pieces[:-1:2]))
        if not text.lstrip(blank):
            pass
        elif len(pieces) % 2 and not stray and "".join(pieces[::2]).count(delimiter) == width - 1:
            good += 1
            yield line, text
        else:
            cells, taken = _record(lines, line, delimiter)
            fits = len(cells) >= named and not any(cells[width:])
            if _left_open(lines, line, taken, delimiter) or taken > 1 and not fits:
                faults[line], taken = f"Line {line} opens a quote and does not close it.", 1
            elif not fits:
                found = f"{counted(len(cells), 'cell')} for {width} columns"
                faults[line] = f"Line {line} has {found}, and begins {cells[0][:40]!r}."
                if len(cells) > width:
                    faults[line] += _TOO_LONG
            else:
                good += 1
                if taken > 1:
                    long_rows.append(line)
                padded = (cells + [""] * width)[:width]
                yield line, delimiter.join('"' + cell.replace('"', '""') + '"' for cell in padded)
        line += taken

    if long_rows:
        reading.notes.append(f"A quoted cell runs over several lines from line {joined(long_rows)}.")
    if len(faults) > min(_MOST_SKIPPED, max(1, good)):  # skipping so many would be no remedy
        first = next(iter(faults.values()))
        rest = f"Nor do {len(faults) - 1:,} more lines fit."
        reading.refuse(f"{first} {rest} Give each a cell for each column.")
    else:
        for line, fault in faults.items():
            reading.refuse(fault, skip_lines=[line])


def _plain_columns(sample: list[list[str]], rows: dict[int, str], reading: Reading) -> list[int]:
    """The columns that pandas may convert, which is far faster. It can once the decimal mark is known."""
    filled = {j: set(cells) - spelling.NO_VALUE for j, cells in enumerate(zip(*sample, strict=True))}
    numeric = [j for j in filled if filled[j] and all(map(spelling.looks_numeric, filled[j]))]
    if reading.delimiter == "," and not any('"' in text for text in rows.values()):
        reading.decimal = reading.decimal or "."  # a decimal comma would have had to be quoted
    # A point on any later line could overrule the first lines' commas.
    mark = "." if any("." in text for text in rows.values()) else ","
    reading.infer_decimal(cell for j in numeric if _all_plain(filled[j], mark) for cell in filled[j])
    if reading.decimal is None and mark == ".":
        return []
    return [j for j in numeric if _all_plain(filled[j], reading.decimal or ".")]


def _all_plain(cells: Iterable[str], decimal: str) -> bool:
    return all(map(_PLAIN[decimal].fullmatch, cells))
