"""Type a table's columns, be it a file or a frame: find the gaps, then the numbers, dates and labels."""

import math
from collections import Counter
from collections.abc import Mapping
from decimal import Decimal
from numbers import Real
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
import pandas as pd

from . import cells, dates
from .frames import columns_at, of_kind, plain_numbers, replaced, rewritten
from .reading import SPELLING, Reading
from .wording import counted, first_cell, joined, listing, spelled

Kind: TypeAlias = Literal["numbers", "dates", "labels"]

_KINDS: dict[str, Kind] = {"O": "labels", "M": "dates", "m": "dates"}
_NUMBER = Real | Decimal
_FEW = 20  # different values
_MOST_CATEGORIES = 200
_MOST_STRAYS = 10  # different words for which the remedy is to call them gaps
_MOST_UNITS = 5
_MOSTLY = 0.8


def most_categories(rows: int) -> int:
    return min(_MOST_CATEGORIES, max(_FEW, rows // 2))


def kind_of(column: Any) -> Kind:
    """Of a column that is typed, or of its dtype."""
    return _KINDS.get(getattr(column, "dtype", column).kind, "numbers")


def with_gaps(table: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    """Strip the text, and put NaN for each gap."""
    marks, changed = reading.marked_numbers(), {}
    if marks:
        table = rewritten(table, of_kind(table, "iuf"), lambda part: part.mask(part.isin(marks)))
    for j, column in columns_at(table, np.flatnonzero(plain_numbers(table)[1]).tolist()).items():
        if column.dtype.kind == "O":
            changed[j] = _stripped(column, reading)
        elif column.dtype.kind in "iuf":
            if (infinite := np.isinf(column.to_numpy(float, na_value=np.nan))).any():
                obstacle = f"A value is infinite: {first_cell(column, pd.Series(infinite))}."
                words = list(map(str, column[infinite].unique()))
                reading.refuse(obstacle if reading.from_file else f"{obstacle} Make it NaN.", missing=words)
        elif column.dtype.kind not in "bMm":
            name = listing([column.name])
            reading.refuse(f"Column {name} has type {column.dtype}; convert it to real numbers.")
    return replaced(table, changed)


def distinct(column: pd.Series) -> tuple[np.ndarray, list]:
    """Each row's place among the column's different values, with −1 for a gap, and those values."""
    try:
        codes, values = pd.factorize(column.values if column.dtype.kind == "O" else column)
    except TypeError:
        name = listing([column.name])
        raise ValueError(f"Column {name} holds lists or the like; give each cell one value.") from None
    return codes, values.tolist()


def _stripped(column: pd.Series, reading: Reading) -> pd.Series:
    codes, values = distinct(column)
    texts = [cells.label(value).strip() for value in values]
    declared = isinstance(column.dtype, pd.CategoricalDtype) or column.name in reading.categories
    gaps = {"", "?", *reading.marked_texts()} | (set() if declared else cells.gaps_among(texts))
    # A number that Python holds is not spelled again, or 1.234 might be taken for over a thousand.
    stripped = [value if isinstance(value, _NUMBER) else str(value).strip() for value in values]
    read = texts if declared else stripped
    kept = [None if text in gaps else cell for text, cell in zip(texts, read, strict=True)]
    return pd.Series(np.array([*kept, None], object)[codes], column.index, "category" if declared else object)


class _Text:
    """A column as text, and how often it holds each cell that is no gap."""

    def __init__(self, column: pd.Series, known: bool) -> None:
        self.codes, self.values = distinct(column)
        texts = np.array([*map(str, self.values), ""], object)[self.codes]
        self.cells, self.name = pd.Series(texts, column.index, object, column.name), str(column.name)
        self.counts = counts = Counter(texts)
        for gap in cells.NO_VALUE:
            del counts[gap]
        # The cells that need no reading: Python's numbers, and true and false.
        self.exact = {str(value): float(value) for value in self.values if isinstance(value, _NUMBER)}
        if all(cell.lower() in cells.FLAGS for cell in counts):
            self.exact = {cell: cells.FLAGS[cell.lower()] for cell in counts}
        units = Counter(cells.units(counts, long=known or len(counts) > most_categories(len(column))))
        plain = units.pop("", 0)
        unit = next(iter(units)) if len(units) == 1 else ""
        # A currency may be left off some amounts, but 50% beside 0.5 is unclear.
        self.unit = unit if unit in cells.CURRENCIES or 10 * plain <= units[unit] else ""
        self.mixed_units = 0 < len(units) <= _MOST_UNITS and units.total() > plain and not self.unit
        self._written: dict[str, dict[str, float]] = {}

    def categories(self) -> pd.Series:
        labels, at = np.unique(np.array(list(map(cells.label, self.values)), object), return_inverse=True)
        return pd.Series(pd.Categorical.from_codes(np.append(at, -1)[self.codes], labels), self.cells.index)

    def bare(self, cell: str) -> str:
        if self.unit in cells.CURRENCIES:
            return cell.replace(self.unit, "", 1).strip().replace("- ", "-")
        return cell.removesuffix(self.unit).strip() if cell.endswith(self.unit) else "?"

    def written(self, decimal: str) -> dict[str, float]:
        if decimal not in self._written:
            values = {x: cells.number(self.bare(x), decimal) for x in self.counts if x not in self.exact}
            self._written[decimal] = {cell: value for cell, value in values.items() if math.isfinite(value)}
        return self._written[decimal]

    def numbers(self, decimal: str) -> dict[str, float]:
        return self.written(decimal) | {x: value for x, value in self.exact.items() if math.isfinite(value)}


def typed(
    table: pd.DataFrame, reading: Reading, *, known: Mapping[int, Kind] | None = None, target: object = None
) -> pd.DataFrame:
    """Convert the text of a table that has been through `with_gaps` to numbers, dates or categories.

    `known` says by position what training found there. The column named `target` is likelier to be labels.
    """
    known = known or {}
    columns = columns_at(table, np.flatnonzero(table.dtypes.values == np.dtype(object)).tolist())
    texts = {j: _Text(column, j in known) for j, column in columns.items()}
    kinds = {j: known.get(j) or _kind(text, text.cells.name == target) for j, text in texts.items()}
    numbers, times, labels = ({j: texts[j] for j in texts if kinds[j] == kind} for kind in get_args(Kind))
    converted = _numbers(numbers, reading) | _dates(times, reading)
    converted |= {j: text.categories() for j, text in labels.items()}
    table = replaced(table, converted).copy(deep=False)
    table.attrs = {SPELLING: reading.spelling()}
    return table


def _kind(text: _Text, is_target: bool) -> Kind:
    counts = text.counts
    few = len(counts) <= most_categories(len(text.cells))
    if not counts or is_target and all(cell.lower() in cells.FLAGS for cell in counts):
        return "labels"
    numbers = text.numbers(".").keys() | text.numbers(",").keys()
    words = Counter({cell: count for cell, count in counts.items() if cell not in numbers})
    if not (few and is_target) and _are_dates(words, counts):
        return "dates"

    # Labels that seldom recur could teach nothing, so those stay numbers.
    if not is_target and len(counts) <= max(_FEW, counts.total() / 2) and cells.are_padded(numbers):
        return "labels"
    share = words.total() / counts.total()
    if not words or text.mixed_units and not few and sum(cell[0].isdigit() for cell in words) > _FEW:
        return "numbers"
    # 0, 1, 2, 3+ and 2, 4, more are labels, unless the odd ones are so rare as to be slips.
    has_digits = all(any(map(str.isdigit, word)) for word in words)
    if not numbers or len(numbers) <= _FEW and words.total() >= 3 and (has_digits or share >= 0.15):
        return "labels"
    mostly_words = share > 0.5 and len(words) > len(numbers)
    # Some identifiers are all digits, as among ticket numbers, but none has a fraction.
    whole = all(value.is_integer() for value in text.numbers(".").values())
    return "labels" if mostly_words or whole and len(words) > _FEW and share > 0.1 else "numbers"


def _are_dates(words: Counter[str], counts: Counter[str]) -> bool:
    """Only `words`, the cells that are not numbers, can be dates. So 1013.12 is not December 1013."""
    alike = list(filter(dates.looks_like, words))
    share = max(len(alike) / len(counts), sum(words[cell] for cell in alike) / counts.total())
    if share <= _MOSTLY or dates.are_seasons(alike):
        return False
    sample = alike[:: 1 + len(alike) // 200]
    return max(len(dates.parse(sample, order, dates.FIRST_YEAR)) for order in dates.ORDERS) > len(sample) / 2


def _numbers(texts: dict[int, _Text], reading: Reading) -> dict[int, pd.Series]:
    if not texts:
        return {}
    written = {j: text.counts.keys() - text.exact for j, text in texts.items()}
    reading.infer_decimal(texts[j].bare(cell) for j in texts for cell in written[j])
    reading.decimal = reading.decimal or _mark_that_no_cell_shows(list(texts.values()), reading)
    group = "," if reading.decimal == "." else "."
    values = {j: text.numbers(reading.decimal) for j, text in texts.items()}
    if grouped := [texts[j].name for j in texts if any(group in x for x in written[j] & values[j].keys())]:
        reading.notes.append(f"Read {group!r} as a thousands separator in {listing(grouped)}.")
    if group == ".":
        whole = (texts[j].name for j in texts if all(map(float.is_integer, values[j].values())))
        reading.pointed += [name for name in whole if name in grouped]
    for text in filter(lambda text: text.unit, texts.values()):
        reading.notes.append(f"Read {listing([text.name])} as numbers, without {listing([text.unit])}.")
        reading.units[text.name] = text.unit
    _refuse_strays(texts, values, "numbers", reading)
    return {j: text.cells.map(values[j]).astype(float) for j, text in texts.items()}


def _mark_that_no_cell_shows(texts: list[_Text], reading: Reading) -> str:
    """A point, unless a cell such as 1,234 makes that a guess, which is refused."""
    if reading.delimiter == ",":
        return "."
    for text in texts:
        numbers = text.written(".")
        commas, points = ([cell for cell in numbers if mark in cell] for mark in ",.")
        if unclear := commas or len(points) < len(numbers) and points:
            mark, other = ",." if commas else ".,"
            where = first_cell(text.cells, text.cells.isin(unclear))
            advice = "Convert the column with pandas.to_numeric."
            if reading.from_file:
                advice = f"If it is a decimal mark, say {spelled(decimal=mark)}."
            sign = "comma" if commas else "point"
            reading.refuse(f"A {sign} may group thousands or not: {where}. {advice}", decimal=other)
            return other
    return "."


def _dates(texts: dict[int, _Text], reading: Reading) -> dict[int, pd.Series]:
    orders = {j: dates.orders_possible(text.counts) for j, text in texts.items()}
    shown = set(dates.ORDERS).intersection(*orders.values())
    if len(shown) == 1:
        reading.dates = reading.dates or shown.pop()
    values = {}
    for j, text in texts.items():
        name, unclear = text.name, list(filter(dates.shows_order, text.counts))
        if unclear and not reading.dates and len(orders[j]) > 1:
            advice = "Convert the column with pandas.to_datetime, or with astype('category')."
            if reading.from_file:
                month, labels = spelled(dates="month-first"), spelled(categories=[name])
                advice = f"If it is the month, say {month}, and if these are no dates, {labels}."
            where = first_cell(text.cells, text.cells.isin(unclear))
            reading.refuse(f"The day or the month may come first: {where}. {advice}", dates="day-first")
        values[j] = found = dates.parse(text.counts, reading.dates or min(orders[j]), reading.first_year)
        if len(found):
            example = f"{listing(found.index[:1])} is {found.iloc[0]}".removesuffix(" 00:00:00")
            reading.notes.append(f"Read {listing([name])} as dates: {example}.")
        if len(years := dates.short_years(found)):
            reading.short_years.append(name)
            span = f"{reading.first_year} to {reading.first_year + 99}"
            reading.notes.append(f"Took the two-digit years in {listing([name])} to lie from {span}.")
            if dates.straddle(years):
                ends = listing([years.idxmin(), years.idxmax()])
                fault = f"Two-digit years lie from {span}, so in column {listing([name])} these are a century"
                reading.refuse(f"{fault} apart: {ends}. Write the years with four digits.", drop=[name])
    _refuse_strays(texts, values, "dates", reading)
    return {j: values[j].reindex(text.cells).set_axis(text.cells.index) for j, text in texts.items()}


def _refuse_strays(texts: dict[int, _Text], values: Mapping, kind: Kind, reading: Reading) -> None:
    for j, text in texts.items():
        if not (strays := [cell for cell in text.counts if cell not in values[j]]):
            continue
        marked = text.cells.isin(strays)
        obstacle = f"Not one of the column's {kind}: {first_cell(text.cells, marked)}."
        if len(others := text.cells[marked].iloc[1:]):
            place = others.index.name or "row"
            more = (f"{listing([cell])} on {place} {line}" for line, cell in others.items())
            obstacle += f" So {'is' if len(others) == 1 else 'are'} {joined(more, 10)}."
        if not reading.from_file:
            advice = f"Write the {kind} alike, with NaN for a gap, or convert it with astype('category')."
            reading.refuse(f"{obstacle} {advice}")
            continue
        obstacle += f" Mend {'it' if len(strays) == 1 else 'them'}, or say {spelled(categories=[text.name])}."
        if len(strays) <= _MOST_STRAYS:
            reading.refuse(obstacle, missing=strays)
        else:
            reading.refuse(
                f"{obstacle} It has {counted(len(strays), 'different such cell')}.", drop=[text.name]
            )
