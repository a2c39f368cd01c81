"""Decide whether each column of text holds numbers, dates or labels, and convert the first two."""

from collections import Counter
from collections.abc import Mapping
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from . import _cells
from ._reading import Reading
from ._wording import counted, first_cell, joined, listing, spelled

Kind: TypeAlias = Literal["numbers", "dates", "labels"]

_FEW = 20  # different values
_MOST_CATEGORIES = 200
_MOST_STRAYS = 10  # different words for which the remedy is to call them gaps
_MOST_UNITS = 5


def most_categories(rows: int) -> int:
    return min(_MOST_CATEGORIES, max(_FEW, rows // 2))


def is_text(column: pd.Series) -> bool:
    return column.dtype.kind == "O" and not isinstance(column.dtype, pd.CategoricalDtype)


class _Text(NamedTuple):
    """A column as stripped text, and how often it holds each cell that is no gap."""

    cells: pd.Series
    counts: Counter[str]
    unit: str
    mixed_units: bool

    @classmethod
    def of(cls, column: pd.Series, reading: Reading) -> "_Text":
        codes, values = pd.factorize(column)
        texts = np.array([*(str(value).strip() for value in values), ""], object)[codes]
        counts = Counter(texts)
        for gap in _cells.NO_VALUE.union(reading.missing):
            del counts[gap]
        units = Counter(_cells.units(counts, long=len(counts) > most_categories(len(column))))
        plain = units.pop("", 0)
        unit = next(iter(units)) if len(units) == 1 else ""
        # A currency may be left off some amounts, but 50% beside 0.5 is unclear.
        unit = unit if unit in _cells.CURRENCIES or 10 * plain <= units[unit] else ""
        mixed = 0 < len(units) <= _MOST_UNITS and units.total() > plain and not unit
        return cls(pd.Series(texts, column.index, object, column.name), counts, unit, mixed)

    def bare(self, cell: str) -> str:
        if self.unit in _cells.CURRENCIES:
            return cell.replace(self.unit, "", 1).strip().replace("- ", "-")
        return cell.removesuffix(self.unit).strip() if cell.endswith(self.unit) else "?"

    def numbers(self, decimal: str) -> dict[str, float]:
        values = {cell: _cells.number(self.bare(cell), decimal) for cell in self.counts}
        return {cell: value for cell, value in values.items() if np.isfinite(value)}


def typed(table: pd.DataFrame, reading: Reading, kinds: Mapping[int, Kind] | None = None) -> pd.DataFrame:
    """Convert the text that holds numbers or dates. `kinds` says by position what training found there."""
    texts = {
        j: _Text.of(column, reading)
        for j, (_, column) in enumerate(table.items())
        if is_text(column) and (kinds is None or kinds[j] != "labels")
    }
    kinds = kinds or {j: _kind(text, reading) for j, text in texts.items()}
    numbers, dates = ({j: texts[j] for j in texts if kinds[j] == kind} for kind in ("numbers", "dates"))
    converted = _numbers(numbers, reading) | _dates(dates, reading)
    table = table.copy(deep=False)
    for j, column in converted.items():
        table.isetitem(j, column)
    return table


def _kind(text: _Text, reading: Reading) -> Kind:
    counts = text.counts
    few = len(counts) <= most_categories(len(text.cells))
    # Few enough dates make categories, as they always have; so do "$5" and "$10" in a reader's DataFrame.
    if (reading.dates or not few) and sum(map(_cells.looks_like_date, counts)) > 0.8 * len(counts):
        sample = list(counts)[:: 1 + len(counts) // 200]
        if max(_cells.dates(sample, order).notna().mean() for order in _cells.ORDERS) > 0.8:
            return "dates"
    plain = (_cells.number(cell.replace(",", "."), ".") for cell in counts)
    if not counts or few and not reading.from_file and all(map(np.isnan, plain)):
        return "labels"

    numbers = text.numbers(".").keys() | text.numbers(",").keys()
    words = Counter({cell: count for cell, count in counts.items() if cell not in numbers})
    share = words.total() / counts.total()
    if not words or text.mixed_units and not few and sum(cell[0].isdigit() for cell in words) > _FEW:
        return "numbers"
    # 0, 1, 2, 3+ and 2, 4, more are labels, unless the odd ones are so rare as to be slips.
    has_digits = all(any(map(str.isdigit, word)) for word in words)
    if len(numbers) <= _FEW and words.total() >= 3 and (has_digits or share >= 0.15):
        return "labels"
    mostly_words = share > 0.5 and len(words) > len(numbers)
    # Some identifiers are all digits, as among ticket numbers, but none has a fraction.
    whole = all(value.is_integer() for value in text.numbers(".").values())
    return "labels" if mostly_words or whole and len(words) > _FEW and share > 0.1 else "numbers"


def _numbers(texts: dict[int, _Text], reading: Reading) -> dict[int, pd.Series]:
    if not texts:
        return {}
    reading.decimal = reading.decimal or _decimal_mark(list(texts.values()), reading)
    group = "," if reading.decimal == "." else "."
    values = {j: text.numbers(reading.decimal) for j, text in texts.items()}
    if grouped := [texts[j].cells.name for j in texts if any(group in cell for cell in values[j])]:
        reading.notes.append(f"Read {group!r} as a thousands separator in {listing(grouped)}.")
    for text in filter(lambda text: text.unit, texts.values()):
        reading.notes.append(f"Read {listing([text.cells.name])} as numbers, without {listing([text.unit])}.")
    _refuse_strays(texts, values, "numbers", reading)
    return {j: text.cells.map(values[j]).astype(float) for j, text in texts.items()}


def _decimal_mark(texts: list[_Text], reading: Reading) -> str:
    shown = _cells.marks_shown(text.bare(cell) for text in texts for cell in text.counts)
    if shown == {","}:
        reading.notes.append("Read commas in numbers as decimal marks.")
        return ","
    if shown or reading.delimiter == ",":
        return "."
    for text in texts:
        numbers = text.numbers(".")
        commas, points = ([cell for cell in numbers if mark in cell] for mark in ",.")
        if unclear := commas or len(points) < len(numbers) and points:
            mark, other = ",." if commas else ".,"
            where = first_cell(text.cells, text.cells.isin(unclear))
            advice = f"If it is a decimal mark, say {spelled(decimal=mark)}." * reading.from_file
            reading.refuse(
                f"A {'comma' if commas else 'point'} may group thousands or not: {where}. "
                + (advice or "Convert the column with pandas.to_numeric."),
                decimal=other,
            )
            return other
    return "."


def _dates(texts: dict[int, _Text], reading: Reading) -> dict[int, pd.Series]:
    orders = {j: _cells.orders_possible(text.counts) for j, text in texts.items()}
    shown = set(_cells.ORDERS).intersection(*orders.values())
    if len(shown) == 1:
        reading.dates = reading.dates or shown.pop()
    values, converted = {}, {}
    for j, text in texts.items():
        unclear = list(filter(_cells.shows_order, text.counts))
        if unclear and not reading.dates and len(orders[j]) > 1:
            where = first_cell(text.cells, text.cells.isin(unclear))
            advice = f"If it is the month, say {spelled(dates='month-first')}." * reading.from_file
            reading.refuse(
                f"The day or the month may come first: {where}. "
                + (advice or "Convert the column with pandas.to_datetime."),
                dates="day-first",
            )
        order = reading.dates or min(orders[j])
        found = pd.Series(_cells.dates(text.counts, order), list(text.counts)).dropna()
        values[j], converted[j] = found, found.reindex(text.cells).set_axis(text.cells.index)
        if len(found):
            example = f"{listing(found.index[:1])} is {found.iloc[0]}".removesuffix(" 00:00:00")
            reading.notes.append(f"Read {listing([text.cells.name])} as dates: {example}.")
    _refuse_strays(texts, values, "dates", reading)
    return converted


def _refuse_strays(texts: dict[int, _Text], values: Mapping, kind: Kind, reading: Reading) -> None:
    for j, text in texts.items():
        if not (strays := [cell for cell in text.counts if cell not in values[j]]):
            continue
        marked = text.cells.isin(strays)
        obstacle = f"Not one of the column's {kind}: {first_cell(text.cells, marked)}."
        if len(others := text.cells[marked].iloc[1:]):
            place = others.index.name or "row"
            cells = (f"{listing([cell])} on {place} {line}" for line, cell in others.items())
            obstacle += f" So {'is' if len(others) == 1 else 'are'} {joined(cells, 10)}."
        name = str(text.cells.name)
        if not reading.from_file:
            advice = f"Write the {kind} alike, with NaN for a gap, or convert it with astype('category')."
            reading.refuse(f"{obstacle} {advice}")
            continue
        obstacle += f" Mend {'it' if len(strays) == 1 else 'them'}, or say {spelled(categories=[name])}."
        if len(strays) <= _MOST_STRAYS:
            reading.refuse(obstacle, missing=strays)
        else:
            reading.refuse(f"{obstacle} It has {counted(len(strays), 'different such cell')}.", drop=[name])
