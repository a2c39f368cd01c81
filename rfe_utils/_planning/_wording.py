"""Pieces of messages. A reader's text goes through `repr`, so that it cannot break a line or a terminal."""

from collections.abc import Iterable

import pandas as pd


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def rounded(value: float, digits: int = 4) -> str:
    """`value` to that many significant digits, written out in full up to a billion."""
    text = f"{value:#.{digits}g}"
    return f"{float(text):,.0f}" if 10 ** (digits - 1) <= float(text) < 1e9 else text


def listing(items: Iterable[object], most: int = 6) -> str:
    quoted = [repr(str(item)[:60]) for item in items]
    return ", ".join(quoted[:most]) + (f" and {len(quoted) - most:,} more" if len(quoted) > most else "")


def first_cell(column: pd.Series, marked: pd.Series) -> str:
    """Where the first marked cell of a column is, and what it holds."""
    row = marked.to_numpy().argmax()
    place = f"{column.index.name or 'row'} {column.index[row]}"
    return f"column {listing([column.name])}, {place}, holds {listing([column.iloc[row]])}"
