"""Decide for each column of a file whether it holds numbers or categories, and refuse what is unclear."""

import re

import numpy as np
import pandas as pd

from ._wording import counted, first_cell, listing

_MISSING = ["", "NA", "N/A", "n/a", "na", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "?"]
# A number as people write it, with a currency, brackets, separators or a unit.
_NUMERIC = re.compile(r"[-+−(<>~'$€£¥\s]*[.,]?\d[\d.,'\s]*(?:[eE][-+]?\d+)?[-)%$€£¥]?(?:(?<=\s)\S{1,4})?")
_COMMA = r"[-+]?\d*,\d+(?:[eE][-+]?\d+)?"
_GROUPED = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"  # 1,234 may be just over one or just over a thousand
_SUMMARY = re.compile(r"((grand |sub)?totals?|sum|mean|average):?", re.IGNORECASE)


def looks_numeric(cell: str) -> bool:
    return _NUMERIC.fullmatch(cell) is not None


def convert(
    table: pd.DataFrame, decimal: str | None, categories: list[str], drop_missing: bool, notes: list[str]
) -> pd.DataFrame:
    """Give each column its type. The index holds the line or row numbers that messages cite."""
    missing = table.isna() | table.isin(_MISSING)
    missing[categories] = table[categories].isna() | (table[categories] == "")  # there "NA" is a value
    if (incomplete := missing.any(axis=1)).any():
        if not drop_missing or incomplete.all():
            name = missing.loc[incomplete.idxmax()].idxmax()
            raise ValueError(
                f"A value is missing: {first_cell(table[name], missing[name])}. In all, "
                f"{incomplete.sum():,} of {len(table):,} rows have missing cells. Fill them in, or leave out "
                "those rows with --drop-missing or the column with --drop."
            )
        notes.append(f"Left out {counted(incomplete.sum(), 'row')} with missing cells.")
        table = table[~incomplete]

    columns = {name: table[name].astype("category") for name in categories}
    written = {name: table[name] for name in table if name not in columns and table[name].dtype.kind == "O"}
    numbers = {name: _numbers(column, decimal or ".") for name, column in written.items()}
    if decimal is None and _has_decimal_commas(written, numbers):
        notes.append("Read commas in numbers as decimal marks.")
        numbers = {name: _numbers(column, ",") for name, column in written.items()}
    elif decimal is None:
        _refuse_unclear_points([column for name, column in written.items() if numbers[name].notna().all()])
    for name, column in written.items():
        columns[name] = numbers[name] if numbers[name].notna().all() else _categories(column, numbers[name])
    return pd.DataFrame({name: columns.get(name, table[name]) for name in table}, index=table.index)


def _numbers(column: pd.Series, decimal: str) -> pd.Series:
    """The cells as numbers, with NaN for each that is not a finite number."""
    if decimal == ",":  # a point would then group thousands, so it must not pass as a decimal mark
        column = column.str.replace(".", "?").str.replace(",", ".")
    values = pd.to_numeric(column, errors="coerce").astype(float)
    if values.notna().all():
        values = column.astype(float)  # to_numeric can be off in the last digits
    return values.where(np.isfinite(values))


def _has_decimal_commas(written: dict[str, pd.Series], numbers: dict[str, pd.Series]) -> bool:
    """Whether some number has a comma that cannot group thousands, and none has a decimal point."""
    for name, column in written.items():
        others = column[numbers[name].isna()]
        if (others.str.fullmatch(_COMMA) & ~others.str.fullmatch(_GROUPED)).any():
            return not any(
                written[x][numbers[x].notna()].str.contains(".", regex=False).any() for x in written
            )
    return False


def _refuse_unclear_points(columns: list[pd.Series]) -> None:
    """A column such as 980, 1.234 is unclear unless some point in the file cannot group thousands."""
    if all(re.fullmatch(_GROUPED, cell) for column in columns for cell in column.to_numpy() if "." in cell):
        for column in columns:
            if 0 < (pointed := column.str.contains(".", regex=False)).sum() < len(column):
                raise ValueError(
                    f"A point may group thousands here: {first_cell(column, pointed)}. If it does, remove "
                    "it from the file; if it is a decimal mark, pass --decimal ."
                )


def _categories(column: pd.Series, numbers: pd.Series) -> pd.Series:
    """A column that is not all numbers must have none."""
    if _SUMMARY.fullmatch(last := column.iloc[-1]) and (column == last).sum() == 1:
        raise ValueError(
            f"The last row looks like a summary: {first_cell(column, column == last)}. Remove it or, "
            "if it is an example, name the column with --categories."
        )
    if not any(map(looks_numeric, column.unique())):
        return column.astype(str).astype("category")
    stray = column[numbers.isna()]
    remedy = "Write numbers without units or thousands separators, and remove any other text."
    if re.fullmatch(_COMMA, stray.iloc[0]):
        remedy = (
            "If the comma is a decimal mark, pass --decimal , and write all numbers so; if not, remove it."
        )
    raise ValueError(
        f"Not a plain number: {first_cell(column, numbers.isna())} ({counted(len(stray), 'such cell')}). "
        f"{remedy} If {listing([column.name])} holds categories, name it with --categories."
    )
