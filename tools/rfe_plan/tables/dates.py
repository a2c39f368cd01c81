"""How people spell a date."""

import re
from collections.abc import Collection, Iterable

import numpy as np
import pandas as pd

from rfe_utils._checks import Array

ORDERS = ("month-first", "day-first")
FIRST_YEAR = 1930  # a year of two digits lies in the century that starts here, as in Excel
_NEAR = 3  # years

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_TIME = re.compile(r"\d\d?:\d\d.*")
_YEAR_LAST = re.compile(r"(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d\d|\d{4})(?:[ ,T].*)?")
_MONTH_AND_YEAR = re.compile(rf"{_MONTH}[-/ ]\d\d", re.IGNORECASE)
_QUARTER = re.compile(r"^(\d{4})\W?Q([1-4])$")
_OTHER_DATE = re.compile(
    rf"[12]\d{{3}}[-/.]\d\d?(?:[-/.]\d.*)?|\d\d?[-/][12]\d{{3}}|(?=.*\d\d)[\w ,./-]{{0,16}}?{_MONTH}\W.*"
    rf"|\d\d?{_MONTH}\d\d.*|\d{{4}}\W{_MONTH}",
    re.IGNORECASE,
)
# Hours ahead of UTC. pandas knows no zone by its abbreviation.
_ZONES = dict(EST=-5, EDT=-4, CST=-6, CDT=-5, MST=-7, MDT=-6, PST=-8, PDT=-7, AKST=-9, AKDT=-8, HST=-10)
_ZONES |= dict(WET=0, WEST=1, BST=1, CET=1, CEST=2, EET=2, EEST=3, JST=9, AEST=10, AEDT=11, NZST=12, NZDT=13)
_ZONE = re.compile(rf"\b(?:{'|'.join(_ZONES)})\b")


def looks_like(cell: str) -> bool:
    spelling = _completed(cell)
    return bool(_YEAR_LAST.fullmatch(spelling) or _OTHER_DATE.fullmatch(spelling))


def are_seasons(cells: Iterable[str]) -> bool:
    """Such as 2001-02 and 2002-03, which are not February and March."""
    years = [re.fullmatch(r"\d\d(\d\d)[-/](\d\d)", cell) for cell in cells]
    return all(pair and (int(pair[2]) - int(pair[1])) % 100 == 1 for pair in years)


def orders_possible(cells: Iterable[str]) -> set[str]:
    """Which orders of day and month most of these dates allow."""
    if not (found := {match.groups() for match in map(_YEAR_LAST.fullmatch, cells) if match}):
        return set(ORDERS)
    pairs = np.array(list(found), int)[:, :2]
    beyond = (pairs > 12).sum(axis=0)
    if not beyond.any():  # among over 12 dates, a part that never changes is the day of monthly dates
        beyond = np.array([len(set(part)) == 1 for part in pairs.T]) * (len(pairs) > 12)
    return {order for order, count in zip(ORDERS, beyond, strict=True) if count == beyond.min()}


def shows_order(cell: str) -> bool:
    """Whether the cell's meaning hangs on the order of day and month."""
    return _YEAR_LAST.fullmatch(cell) is not None


def parse(cells: Collection[str], order: str, first_year: int) -> pd.Series:
    """For each cell that is a date in this order of day and month, its time in UTC."""

    def month_first(cell: str) -> str:
        cell = _ZONE.sub(lambda zone: f"{_ZONES[zone[0]]:+03}00", cell)
        cell = re.sub(r"\b(?:GMT|UTC)(?=[-+]\d)", "", cell)  # pandas reads GMT+2 as two hours behind
        if match := _YEAR_LAST.fullmatch(cell):
            month, day = match.group(1, 2)[:: 1 if order == "month-first" else -1]
            return f"{month}/{day}/{cell[match.end(2) + 1 :].lstrip()}" if int(month) <= 12 else ""
        return _completed(cell) if looks_like(cell) else ""

    texts = pd.Index(map(month_first, cells), object)
    times = pd.to_datetime(texts, format="mixed", errors="coerce", utc=True)
    found = pd.Series(times.tz_localize(None), list(cells)).dropna()
    short = short_years(found).index  # pandas took their century from today's date
    found[short] = in_century(found[short], first_year)
    return found


def in_century(times: pd.Series, first_year: int) -> pd.Series:
    years, moved = times.dt.year.to_numpy(), times.copy()
    shifts = first_year + (years - first_year) % 100 - years
    for shift in np.unique(shifts[np.isfinite(shifts)]):
        moved[shifts == shift] += pd.DateOffset(years=int(shift))
    return moved


def short_years(found: pd.Series) -> pd.Series:
    """The years of the parsed cells that spell them with two digits."""
    days = found.index.astype(str).str.replace(_TIME, "", regex=True)
    return found.dt.year[(days != "") & ~days.str.contains(r"\d{4}") & (found.dt.year > 1900)]


def straddle(years: pd.Series) -> bool:
    """Whether the rule for two digits tears neighbouring years a century apart."""
    return years.min() < FIRST_YEAR + _NEAR and years.max() >= FIRST_YEAR + 100 - _NEAR


def days(column: pd.Series) -> Array:
    """Dates as days since 1970, and durations as days."""
    if column.dtype.kind == "M":
        column = pd.to_datetime(column, utc=True) - pd.Timestamp(0, tz="UTC").as_unit("s")
    return (column.dt.total_seconds() / 86_400).to_numpy(float, na_value=np.nan)


def _completed(cell: str) -> str:
    """Complete what pandas would complete from today's date, or misread."""
    if _TIME.fullmatch(cell):
        return f"1970-01-01 {cell}"
    if _MONTH_AND_YEAR.fullmatch(cell):
        return f"1-{cell[:-3]}-{cell[-2:]}"
    return _QUARTER.sub(lambda match: f"{match[1]}-{3 * int(match[2]) - 2}", cell)
