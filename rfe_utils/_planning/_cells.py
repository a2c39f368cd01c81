"""How people spell a gap, a number, a date and a category."""

import re
import unicodedata
from collections.abc import Collection, Iterable

import numpy as np
import pandas as pd

from .._validate import Array

GAPS = {"", "NA", "N/A", "n/a", "na", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "?"}
# These are gaps too, unless they are plainly labels, as the dash is beside a plus.
SIGNS = {"-", "--", "---", "–", "—", "−", ".", "..", "...", "n.a.", "N.A.", "NaT", "#NA"}
SIGNS |= {"#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NULL!", "#NAME?"}
NO_VALUE = GAPS | SIGNS | {"None"}  # among numbers and dates; among labels, "None" is one
CURRENCIES = "$€£¥₹"
ORDERS = ("month-first", "day-first")

# A number as people write it, with a currency, brackets, separators or a unit.
_NUMERIC = re.compile(r"[-+−(<>~'$€£¥\s]*[.,]?\d[\d.,'\s]*(?:[eE][-+]?\d+)?[-)%$€£¥]?(?:(?<=\s)\S{1,4})?")
_WHOLE_PART = {
    ".": r"\d*|[1-9]\d{0,2}(?:[,'’\s]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3}",  # the last is India's 1,23,456
    ",": r"\d*|[1-9]\d{0,2}(?:[.'’\s]\d{3})+",
}
_NUMBER = {
    mark: re.compile(rf"([-+]?)(?=[{mark}]?\d)({whole})(?:[{mark}](\d*))?([eE][-+]?\d+)?")
    for mark, whole in _WHOLE_PART.items()
}
_SHORT_UNIT = re.compile(rf"[{CURRENCIES}%]|(?<=\d\s)[^\d\s]{{1,4}}$")
_ANY_UNIT = re.compile(rf"[{CURRENCIES}%]|(?<=\d)\s?[^\d\s.,)]+$")

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_TIME = re.compile(r"\d\d?:\d\d.*")
_YEAR_LAST = re.compile(r"(\d\d?)[-/.] ?(\d\d?)[-/.] ?(?:\d\d){1,2}(?:[ ,T].*)?")
_OTHER_DATE = re.compile(
    rf"[12]\d{{3}}[-/.]\d\d?(?:[-/.]\d.*)?|\d\d?[-/][12]\d{{3}}|(?=.*\d\d)[\w ,./-]{{0,16}}?{_MONTH}\W.*"
    rf"|\d\d?{_MONTH}\d\d.*|\d{{4}}\W{_MONTH}",
    re.IGNORECASE,
)


def looks_numeric(cell: str) -> bool:
    return _NUMERIC.fullmatch(cell) is not None


def gaps_among(cells: Collection[str]) -> set[str]:
    """Which of a column's different cells mark a gap."""
    others = set(cells) - GAPS - SIGNS
    return GAPS if "+" in others or len(others) < 2 else GAPS | SIGNS


def number(cell: str, decimal: str) -> float:
    """The cell's value with this decimal mark, or NaN."""
    signed = cell.replace("−", "-")
    if signed.endswith("-") or signed[:1] + signed[-1:] == "()":  # as accountants write a minus
        signed = "-" + signed.removeprefix("(")[:-1].strip()
    if not (match := _NUMBER[decimal].fullmatch(signed)):
        return np.nan
    sign, whole, fraction, exponent = match.groups("")
    return float(f"{sign}{''.join(filter(str.isdigit, whole))}.{fraction}{exponent}")


def marks_shown(cells: Iterable[str]) -> set[str]:
    """The decimal marks without which some cell would be no number. 1,234 shows neither."""
    fits = ([mark for mark in ".," if not np.isnan(number(cell, mark))] for cell in cells)
    return {marks[0] for marks in fits if len(marks) == 1}


def units(cells: Iterable[str], *, long: bool) -> list[str]:
    """Each cell's currency, percent sign or short unit, or "". With `long`, any letters after a number."""
    matches = map((_ANY_UNIT if long else _SHORT_UNIT).search, cells)
    return [match[0].strip() if match else "" for match in matches]


def looks_like_date(cell: str) -> bool:
    spelling = _dated(cell)
    return bool(_YEAR_LAST.fullmatch(spelling) or _OTHER_DATE.fullmatch(spelling))


def orders_possible(cells: Iterable[str]) -> set[str]:
    """Which orders of day and month most of these dates allow."""
    pairs = np.array([match.groups() for match in map(_YEAR_LAST.fullmatch, cells) if match], int)
    if not len(pairs):
        return set(ORDERS)
    beyond = (pairs > 12).sum(axis=0)
    if not beyond.any():  # monthly dates all have one day
        beyond = np.array([len(set(part)) == 1 for part in pairs.T]) * (len(pairs) > 12)
    return {order for order, count in zip(ORDERS, beyond, strict=True) if count == beyond.min()}


def shows_order(cell: str) -> bool:
    """Whether the cell's meaning hangs on the order of day and month."""
    return _YEAR_LAST.fullmatch(cell) is not None


def dates(cells: Iterable[str], order: str) -> pd.DatetimeIndex:
    """The cells as times in UTC, with NaT for any that is no date in this order of day and month."""

    def month_first(cell: str) -> str:
        if match := _YEAR_LAST.fullmatch(cell):
            month, day = match.groups()[:: 1 if order == "month-first" else -1]
            return f"{month}/{day}/{cell[match.end(2) + 1 :].lstrip()}" if int(month) <= 12 else ""
        return _dated(cell) if looks_like_date(cell) else ""

    found = pd.to_datetime(pd.Index(map(month_first, cells)), format="mixed", errors="coerce", utc=True)
    return found.tz_localize(None)


def _dated(cell: str) -> str:
    """Complete what pandas would complete from today's date, or misread."""
    if _TIME.fullmatch(cell):
        return f"1970-01-01 {cell}"
    if re.fullmatch(rf"{_MONTH}-\d\d", cell, re.IGNORECASE):
        return f"1-{cell}"
    return re.sub(r"^(\d{4})\W?Q([1-4])$", lambda match: f"{match[1]}-{3 * int(match[2]) - 2}", cell)


def days(column: pd.Series) -> Array:
    """Dates as days since 1970, and durations as days."""
    if column.dtype.kind == "M":
        column = pd.to_datetime(column, utc=True) - pd.Timestamp(0, tz="UTC").as_unit("s")
    return (column.dt.total_seconds() / 86_400).to_numpy(float, na_value=np.nan)


def category(value: object) -> str:
    """One spelling for 1 and 1.0, for Unicode's two ways to write é, and for a space that may not break."""
    text = unicodedata.normalize("NFC", str(value)).replace("\N{NO-BREAK SPACE}", " ")
    return re.sub(r"^(-?\d+)\.0+$", r"\1", text)


def name(text: str) -> str:
    """One spelling for a column's name, whatever its case."""
    return category(text).casefold()


def categories(column: pd.Series) -> pd.Series:
    """The column in that spelling, with "" for a gap."""
    codes, values = pd.factorize(column)
    return pd.Series(np.array([*map(category, values), ""], object)[codes], column.index, object, column.name)
