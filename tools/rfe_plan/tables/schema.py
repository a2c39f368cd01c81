"""What training found in each column, so that any later rows become numbers in the same way."""

import re
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from heapq import nlargest
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array, issparse

from rfe_utils import _checks
from rfe_utils._checks import Array

from . import cells, dates
from .columns import Kind, distinct, kind_of, typed, with_gaps
from .frames import Columns, as_frame, columns_at, plain_numbers
from .reading import SPELLING, Reading, as_names, require_names
from .wording import counted, listing, spelled

Table: TypeAlias = pd.DataFrame | NDArray | csr_array
Matrix: TypeAlias = NDArray | csr_array
Names: TypeAlias = Sequence[str | int] | str  # of columns

POOL = -1  # the code of a label that is too rare to have its own
_FEW_LABELS = 20  # among more, a label of one row is pooled, since it can teach no other row
_MOST_KEPT = 2_000  # labels of one column
_LEAST_COVERED = 0.2  # the share of rows whose label must recur, or the column names the rows
_FEWEST_COUNTED = 20  # in fewer rows, a quantity could look like a counter by chance
ID = re.compile(r"(?i:(.*[\W_])?(id|row_?names?|row|no|key)|(row[\W_]?)?index|unnamed: \d+)|.*[a-z]I[Dd]")
_NAMELESS = re.compile(r"\d+|\(column \d+\)|.*\[\d+\]")  # the names that we give by position
_CHANGED = "Column {} held {} in training; give it the same type."
_NAN_TO_PANDAS = "", "None", "NA"  # the labels that a NaN may stand for, likeliest first


def typed_table(X: Any, notes: list[str]) -> Table:
    """A training table with its text read. Each column then holds finite numbers, dates or categories."""
    if (frame := as_frame(X)) is None:
        try:
            return _checks.numbers("X", X, ndim=2)
        except ValueError as error:
            if "NaN" not in str(error):
                raise
            frame = pd.DataFrame(X.toarray() if issparse(X) else np.asarray(X, float))
    if frame.empty:
        raise ValueError(
            f"There are {len(frame)} rows and {frame.shape[1]} input columns; both must be at least 1."
        )
    reading = Reading.of(frame.attrs.get(SPELLING, {}))
    # `read_table` has turned its marks into NaN. So a -999 that is there now was computed, and is a value.
    unmarked = replace(reading, missing=[])  # it shares the list of obstacles
    table = typed(with_gaps(frame.copy(), unmarked), reading)  # a copy gathers the columns of one type
    reading.finish()
    notes += reading.notes
    return table


@dataclass
class Schema:
    """By column position. In the matrix a date is its day, a label its place in `levels`, and a gap NaN."""

    kinds: dict[int, Kind]  # of the columns that are inputs
    levels: dict[int, list[str]]
    pooled: list[int]
    counters: list[int]
    unmarked: list[int]  # columns in which the reader's marks for a gap were values
    spelling: dict[str, Any]

    @classmethod
    def of(cls, table: Table, keep: Names = (), ignore: Names = ()) -> "Schema":
        """Identifiers and free text are left out, and so are numbers that count the rows, but for `keep`."""
        spelling = getattr(table, "attrs", {}).get(SPELLING, {})
        kept, ignored = as_names(keep), as_names(ignore)
        names = list(map(str, getattr(table, "columns", np.arange(table.shape[1])).tolist()))
        inputs = [j for j, name in enumerate(names) if name not in ignored]
        schema = cls(dict.fromkeys(inputs, "numbers"), {}, [], [], [], spelling)
        if issparse(table):
            return schema
        require_names(kept, names)
        frame, marks = pd.DataFrame(table, copy=False), Reading.of(spelling).marked_numbers()
        is_frame = isinstance(table, pd.DataFrame)  # an array has no marks, and need not be converted whole
        numbers, is_odd = plain_numbers(frame if is_frame else frame[:_FEWEST_COUNTED], marks)
        dtypes = frame.dtypes.values
        rises = np.all(np.diff(numbers[:_FEWEST_COUNTED], axis=0) > 0, axis=0)
        for j in inputs:
            schema.kinds[j] = kind_of(dtypes[j])
            if not (is_odd[j] or rises[j] or ID.fullmatch(names[j])):
                continue
            column = frame.iloc[:, j]
            if schema.kinds[j] == "labels":
                schema._learn_labels(j, column)
            elif marks and column.dropna().isin(marks).any():
                schema.unmarked.append(j)
            elif names[j] not in kept and _counts_rows(column):
                schema.counters.append(j)
        if len(schema.counters) == len(schema.kinds):  # with no other input, the reader must mean to use them
            schema.counters = []
        schema.kinds = {j: kind for j, kind in schema.kinds.items() if j not in schema.counters}
        return schema

    def _learn_labels(self, j: int, column: pd.Series) -> None:
        codes, values = distinct(column)
        counts = Counter(np.array([*values, ""], object)[codes])
        labels = sorted(counts)
        if len(labels) > _FEW_LABELS and (1 in counts.values() or len(labels) > _MOST_KEPT):
            labels = [label for label in labels if counts[label] > 1]
            if sum(counts[label] for label in labels if label) < _LEAST_COVERED * column.count():
                del self.kinds[j]
                return
            labels = sorted(nlargest(_MOST_KEPT, labels, key=counts.__getitem__))
            self.pooled.append(j)
        self.levels[j] = labels

    def indicated(self, j: int) -> list[int]:
        """The codes that get an indicator. Two categories need one, so that yes/no is the same as 1/0."""
        return [1] if len(self.levels[j]) == 2 and j not in self.pooled else list(range(len(self.levels[j])))

    def on_counters(self, table: Table) -> list[str]:
        if not self.counters:
            return []
        names = [getattr(table, "columns", range(table.shape[1]))[j] for j in self.counters]
        remedy = f"To use it, say {spelled(keep=names)}."
        return [f"Left out {listing(names)}, which only counts or names the rows. {remedy}"]

    def new_matrix(self, X: Matrix | pd.DataFrame) -> Matrix:
        """For new rows, whose gaps, numbers and dates are read as they were in training."""
        if not isinstance(X, pd.DataFrame):
            if set(self.kinds.values()) <= {"numbers"} and not self.spelling.get("missing"):
                return X
            X = pd.DataFrame(X.toarray() if isinstance(X, csr_array) else X)
        reading, theirs = Reading.of(self.spelling), Reading.of(X.attrs.get(SPELLING, {}))
        reading.units = theirs.units
        numbers, is_odd = plain_numbers(X, reading.marked_numbers())
        if reading.pointed:
            is_odd |= X.columns.isin(reading.pointed)
        read = [j for j, kind in self.kinds.items() if kind == "dates" or kind == "numbers" and is_odd[j]]
        columns = self._conformed(columns_at(X, read), reading, theirs) if read else {}
        for name, unit in self.spelling.get("units", {}).items():
            if (new := reading.units.get(name, unit)) != unit:
                change = f"is in {new!r}, but in training it was in {unit!r}"
                reading.refuse(f"Column {listing([name])} {change}. Convert it.")
        reading.finish()
        return self._filled(numbers, columns | columns_at(X, self.levels))

    def _conformed(self, columns: Columns, reading: Reading, theirs: Reading) -> Columns:
        for j, column in columns.items():
            if isinstance(column.dtype, pd.CategoricalDtype):
                columns[j] = column = column.astype(object).infer_objects()
            if kind_of(column) not in ("labels", self.kinds[j]) and column.notna().any():
                raise ValueError(_CHANGED.format(listing([column.name]), self.kinds[j]))
            if column.dtype.kind == "M" and column.name in theirs.short_years:
                columns[j] = dates.in_century(column, reading.first_year)
            may_be_misread = column.name in reading.pointed and not theirs.decimal
            if may_be_misread and column.dtype.kind == "f" and (column % 1).any():
                name = listing([column.name])
                reading.refuse(f"In training, points in {name} group thousands. Use read_table.")
        known = {place: self.kinds[j] for place, j in enumerate(columns)}
        part = typed(with_gaps(pd.concat(columns.values(), axis=1), reading), reading, known=known)
        for j, (_, column) in zip(columns, part.items(), strict=True):
            if j not in self.unmarked or columns[j].dtype.kind == "O":
                columns[j] = column
        return columns

    def matrix(self, table: Table) -> Matrix:
        """A number for each cell of a table that is typed, and 0 in the columns that are no inputs."""
        if not isinstance(table, pd.DataFrame):
            return table
        numbers, is_odd = plain_numbers(frame := pd.DataFrame(table))  # or each column would copy `attrs`
        return self._filled(numbers, columns_at(frame, (j for j in self.kinds if is_odd[j])))

    def _filled(self, numbers: Array, columns: Columns) -> Array:
        if columns or len(self.kinds) < numbers.shape[1]:  # a copy, since `numbers` may be the frame's own
            numbers = np.where(np.isin(range(numbers.shape[1]), list(self.kinds)), numbers, 0)
        for j, column in columns.items():
            if self.kinds[j] == "labels":
                numbers[:, j] = self._codes(j, column)
            else:
                is_time = column.dtype.kind in "Mm"
                numbers[:, j] = dates.days(column) if is_time else column.to_numpy(float, na_value=np.nan)
        return numbers

    def _codes(self, j: int, column: pd.Series) -> NDArray:
        """A label that training did not have is unknown, as NaN, unless rare labels are pooled."""
        place = {cells.label(level): float(code) for code, level in enumerate(self.levels[j])}
        gap = next((place[label] for label in _NAN_TO_PANDAS if label in place), np.nan)
        marks = Reading(missing=self.spelling.get("missing", [])).marked_texts()
        gaps = dict.fromkeys([*cells.NO_VALUE, *marks], place.get("", np.nan))
        rows, values = distinct(column)
        by_value = {} if all(isinstance(value, str) for value in values) else self._by_value(place, column)
        by_label = gaps | place
        if not by_value and column.dtype.kind != "O" and values and j not in self.pooled and any(place):
            raise ValueError(_CHANGED.format(listing([column.name]), "categories"))

        found = [
            by_label.get(label, by_label.get(label.strip(), by_value.get(value, POOL)))
            for value, label in zip(values, map(cells.label, values), strict=True)
        ]
        codes = np.array([*found, gap])[rows]
        if j not in self.pooled and (unseen := codes == POOL).any():
            warnings.warn(
                f"Column {listing([column.name])} has labels that training did not have, in "
                f"{counted(int(unseen.sum()), 'row')}: {listing(column[unseen].unique())}. "
                "They count as unknown.",
                stacklevel=6,
            )
            codes[unseen] = np.nan
        return codes

    def _by_value(self, place: dict[str, float], column: pd.Series) -> dict[Any, float]:
        """The levels as a reader of tables may have converted them: "007" or "7 mg" to 7, or to dates."""
        if column.dtype.kind == "M":
            order = column.attrs.get(SPELLING, {}).get("dates") or min(dates.orders_possible(place))
            values = dates.parse(place, order, dates.FIRST_YEAR)
        else:
            units = cells.units(place, long=True)
            bare = (level.replace(unit, "").strip() for level, unit in zip(place, units, strict=True))
            numbers = (cells.FLAGS.get(cell.lower(), cells.number(cell, ".")) for cell in bare)
            values = pd.Series(list(numbers), list(place))
        return {value: place[level] for level, value in values.dropna().drop_duplicates(keep=False).items()}


def _counts_rows(column: pd.Series) -> bool:
    """Whole numbers, all different, named as an identifier. With no name, they must number the rows."""
    if column.dtype.kind not in "iuf" or len(column) < _FEWEST_COUNTED:
        return False
    values = column.to_numpy(float, na_value=np.nan)
    if (values != values.round()).any() or not column.is_unique:
        return False
    if _NAMELESS.fullmatch(str(column.name)):
        return column.is_monotonic_increasing and 0 <= values[0] < values[-1] < 2 * len(values)
    return ID.fullmatch(str(column.name)) is not None
