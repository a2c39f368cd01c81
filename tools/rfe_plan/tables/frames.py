"""A table in any usual container, as a pandas DataFrame of NumPy's plain types."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rfe_utils import _checks
from rfe_utils._checks import Array

Columns = dict[int, pd.Series]  # by position

_TEXT = pd.StringDtype | pd.CategoricalDtype


def as_frame(X: Any) -> pd.DataFrame | None:
    """None for a matrix of numbers, which needs no typing."""
    if not isinstance(X, pd.DataFrame):
        other = nw.from_native(X, pass_through=True)
        if isinstance(other, nw.DataFrame | nw.LazyFrame):
            columns = other.lazy().collect().iter_columns()
            X = pd.DataFrame({column.name: _from_narwhals(column) for column in columns})
        elif _holds_more_than_numbers(X):
            X = pd.DataFrame(X)
        else:
            return None
    plain = (x.kind != "O" if isinstance(x, np.dtype) else isinstance(x, _TEXT) for x in X.dtypes.values)
    odd = columns_at(X, (j for j, is_plain in enumerate(plain) if not is_plain))
    return replaced(X, {j: _plain(column.infer_objects()) for j, column in odd.items()})


def columns_at(frame: pd.DataFrame, places: Iterable[int]) -> Columns:
    return {j: frame.iloc[:, j] for j in places}


def replaced(frame: pd.DataFrame, columns: Columns) -> pd.DataFrame:
    """With these columns in the given places. `frame` itself is never changed."""
    frame = frame.copy(deep=False) if columns else frame
    for j, column in columns.items():
        frame.isetitem(j, column)
    return frame


def of_kind(frame: pd.DataFrame, kinds: str) -> NDArray[np.bool_]:
    return np.array([dtype.kind in kinds for dtype in frame.dtypes.values], bool)


def rewritten(frame: pd.DataFrame, chosen: NDArray[np.bool_], change: Callable) -> pd.DataFrame:
    """With the chosen columns changed together, which is far faster than one by one."""
    if not chosen.any():
        return frame
    joined = pd.concat([frame.loc[:, ~chosen], change(frame.loc[:, chosen])], axis=1)
    return joined.iloc[:, chosen.argsort(stable=True).argsort()]


def plain_numbers(frame: pd.DataFrame, marks: Sequence[float] = ()) -> tuple[Array, NDArray[np.bool_]]:
    """The columns of NumPy's real numbers, converted at once, with 0 for the rest; and which columns need a
    closer look: the rest, and those that hold infinity or one of the `marks`.
    """
    _checks.require_memory(8.0 * frame.size, "Encoding X", "Use fewer rows.")
    is_plain = np.array([isinstance(each, np.dtype) and each.kind in "biuf" for each in frame.dtypes.values])
    if is_plain.all():
        numbers = frame.to_numpy(float)
    else:
        numbers = np.zeros(frame.shape, order="F")
        numbers[:, is_plain] = frame.iloc[:, is_plain].to_numpy(float)
    is_odd = np.isinf(numbers) | np.isin(numbers, marks) if marks else np.isinf(numbers)
    return numbers, ~is_plain | is_odd.any(axis=0)


def as_column(y: Any) -> pd.Series:
    """One column, from a Series of any library, a list or an array."""
    other = y if isinstance(y, pd.Series) else nw.from_native(y, pass_through=True, allow_series=True)
    y = _from_narwhals(other) if isinstance(other, nw.Series) else y
    if isinstance(y, pd.Series) or np.ndim(y) == 1 and isinstance(y, np.ndarray) and not y.dtype.names:
        column = pd.Series(y)
    else:
        column = (pd.DataFrame(y) if (frame := as_frame(y)) is None else frame).iloc[:, 0]
    return _plain(column.infer_objects()).rename(column.name if isinstance(column.name, str) else "y")


def _holds_more_than_numbers(X: Any) -> bool:
    if isinstance(X, list | tuple) and len(X):
        return isinstance(X[0], dict) or np.asarray(X, object).ndim == 2 and np.asarray(X).dtype.kind in "OU"
    if isinstance(X, np.ndarray):
        return bool(X.dtype.names) or X.ndim == 2 and X.dtype.kind in "OUMm"
    return type(X) is dict


def _from_narwhals(column: Any) -> pd.Series:
    """By way of NumPy, since polars' own conversion needs pyarrow."""
    if column.dtype in (nw.Categorical, nw.Enum):
        return _categories(column.to_list()).rename(column.name)
    return pd.Series(column.to_list() if column.dtype.is_nested() else column.to_numpy(), name=column.name)


def _categories(values: list) -> pd.Series:
    """Arrow holds an interval as a dict."""
    return pd.Series([str(value) if isinstance(value, dict) else value for value in values], dtype="category")


def _plain(column: pd.Series) -> pd.Series:
    if isinstance(column.dtype, pd.ArrowDtype):
        array = column.array.__arrow_array__()
        converted = _categories(array.to_pylist()) if hasattr(array.type, "index_type") else array.to_pandas()
        column = converted.set_axis(column.index).rename(column.name)
    if isinstance(column.dtype, pd.SparseDtype):
        return column.sparse.to_dense()
    if isinstance(column.dtype, pd.PeriodDtype):
        return column.dt.to_timestamp()
    if isinstance(column.dtype, pd.IntervalDtype):
        return column.astype("category")
    if column.dtype == object and pd.api.types.infer_dtype(column) == "boolean":  # bools with a gap
        return column.astype("boolean")
    return column
