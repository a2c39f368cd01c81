"""How people spell a gap, a number and a label."""

import re
import unicodedata
from collections.abc import Collection, Iterable

import numpy as np

GAPS = {"", "NA", "N/A", "n/a", "na", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "?"}
# These are gaps too, unless they are plainly labels, as the dash is beside a plus.
SIGNS = {"-", "--", "---", "–", "—", "−", ".", "..", "...", "n.a.", "N.A.", "NaT", "#NA"}
SIGNS |= {"#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NULL!", "#NAME?"}
NO_VALUE = GAPS | SIGNS | {"None"}  # among numbers and dates; among labels, "None" is one
CURRENCIES = "$€£¥₹"
FLAGS = {"false": 0.0, "true": 1.0}
_CODE = re.compile("[A-Z]{2,5}")  # beside such a label, NA is one too: North America, or Namibia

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


def looks_numeric(cell: str) -> bool:
    return _NUMERIC.fullmatch(cell) is not None


def gaps_among(cells: Collection[str]) -> set[str]:
    """Which of a column's different cells mark a gap."""
    others = set(cells) - GAPS - SIGNS
    gaps = GAPS if "+" in others or len(others) < 2 else GAPS | SIGNS
    has_codes = any(_CODE.fullmatch(cell) and cell.lower() not in FLAGS for cell in others)
    return gaps - {"NA"} if has_codes else gaps


def are_padded(numbers: Collection[str]) -> bool:
    """Whether they are codes such as 02134 and 10001. Beside a bare 5, the zero of 05 is only a slip."""
    if not all(map(str.isdecimal, numbers)):
        return False
    padded = [len(cell) for cell in numbers if cell.startswith("0") and cell != "0"]
    return bool(padded) and all(len(cell) >= min(padded) for cell in numbers if cell != "0")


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


def label(value: object) -> str:
    """One spelling for 1 and 1.0, for Unicode's two ways to write é, and for a space that may not break."""
    text = unicodedata.normalize("NFC", str(value)).replace("\N{NO-BREAK SPACE}", " ")
    return re.sub(r"^(-?\d+)\.0+$", r"\1", text) if ".0" in text else text


def name(text: object) -> str:
    """One spelling for a column's name, whatever its case."""
    return label(text).strip().casefold()
