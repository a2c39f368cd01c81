"""The state of reading one table: what was asked, what was decided, and what stands in the way."""

import difflib
from collections.abc import Iterable
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

from .cells import label, marks_shown, number
from .dates import FIRST_YEAR
from .wording import listing, spelled

SPELLING = "rfe_spelling"  # the key in a DataFrame's attrs under which a typed table says how it was spelled
_PASSING = "from_file", "notes", "obstacles", "remedy"  # the fields of a `Reading` that a table does not keep
_MOST_SHOWN = 40


class Obstacles(ValueError):
    """All that is unclear in a table. `remedy` has the options that get past it, if any can."""

    def __init__(self, found: list[str], remedy: dict[str, Any] | None) -> None:
        self.found, self.remedy = found, remedy
        super().__init__(found, remedy)

    def __str__(self) -> str:
        return self.message(f"pass {spelled(**self.remedy)}" if self.remedy else "")

    def message(self, action: str) -> str:
        if len(self.found) == 1:
            return f"{self.found[0]} To go on, {action}" if action else self.found[0]
        lines = [f"- {text}" for text in self.found[:_MOST_SHOWN]]
        if len(self.found) > _MOST_SHOWN:
            lines.append(f"- And {len(self.found) - _MOST_SHOWN:,} more.")
        if action:
            lines.append(f"To get past them all, {action}")
        return "\n".join([f"{len(self.found)} things stand in the way:", *lines])


@dataclass
class Reading:
    decimal: str | None = None  # as asked, or else as the cells show
    dates: str | None = None  # likewise: "day-first" or "month-first"
    first_year: int = FIRST_YEAR
    missing: list[str] = field(default_factory=list)  # the reader's own marks for a gap
    categories: list[str] = field(default_factory=list)  # columns that hold labels, whatever those look like
    units: dict[str, str] = field(default_factory=dict)  # by column
    left_out: list[str] = field(default_factory=list)  # columns of the file that are no inputs
    short_years: list[str] = field(default_factory=list)  # columns whose years have two digits
    pointed: list[str] = field(default_factory=list)  # columns of whole numbers, in which 4.512 is over 4,000
    delimiter: str | None = None
    from_file: bool = False
    notes: list[str] = field(default_factory=list)
    obstacles: list[str] = field(default_factory=list)
    remedy: dict[str, Any] | None = field(default_factory=dict)

    @classmethod
    def of(cls, spelling: dict[str, Any]) -> "Reading":
        """To read more rows that are spelled as some before were."""
        return cls(**deepcopy(spelling))

    def spelling(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in _PASSING}

    def infer_decimal(self, numbers: Iterable[str]) -> None:
        """Settle the decimal mark, if some of these cells can be read with only one of the two."""
        if self.decimal is None and (shown := marks_shown(numbers)):
            self.decimal = "." if "." in shown else ","
            if self.decimal == ",":
                self.notes.append("Read commas in numbers as decimal marks.")

    def marked_texts(self) -> list[str]:
        """The marks for a gap, spelled as the cells are when they are compared."""
        return [label(mark).strip() for mark in self.missing]

    def marked_numbers(self) -> list[float]:
        """The marks for a gap, as a column of numbers would hold them."""
        decimal = self.decimal or "."
        return [float(mark) if mark in ("inf", "-inf") else number(mark, decimal) for mark in self.missing]

    def refuse(self, obstacle: str, **remedy: Any) -> None:
        """Record an obstacle and the options that get past it, and read on as if they had been given."""
        self.obstacles.append(obstacle)
        self.remedy = merged(self.remedy, remedy) if remedy and self.remedy is not None else None

    def finish(self) -> None:
        if self.obstacles:
            raise Obstacles(self.obstacles, self.remedy if self.from_file else None)


def merged(options: dict[str, Any], more: dict[str, Any]) -> dict[str, Any]:
    """Lists are joined, and any other option is replaced."""
    lists = {name: [*options.get(name, []), *more[name]] for name in more if isinstance(more[name], list)}
    return options | more | {name: list(dict.fromkeys(values)) for name, values in lists.items()}


def as_names(given: Iterable[object]) -> list[str]:
    return [given] if isinstance(given, str) else list(map(str, given))


def require_names(wanted: list[str], names: list[str]) -> None:
    for name in wanted:
        if name not in names:
            close = [x for x in names if x.lower() == name.lower()] or difflib.get_close_matches(name, names)
            guess = f" Did you mean {close[0]!r}?" if close else ""
            raise ValueError(f"There is no column {name!r}.{guess} The columns are {listing(names, 20)}.")
