"""Read arrays of objects and of pandas' own types: one JSON text for each entry, and a note of the type."""

import datetime as dt
import json
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd


def _time(text: str, zone: Any, unit: str) -> pd.Timestamp:
    time = pd.Timestamp(np.datetime64(text)).as_unit(unit)
    return time if zone is None else time.tz_localize("UTC").tz_convert(_zone(zone))


# For each tag, how to make an entry from its parts.
_KINDS: dict[str, Callable] = {
    "NA": lambda: pd.NA,
    "NaT": lambda: pd.NaT,
    "timestamp": _time,
    "datetime": pd.Timestamp.to_pydatetime,
    "date": dt.date.fromisoformat,
    "time": dt.time.fromisoformat,
    "duration": lambda *parts: pd.Timedelta(np.timedelta64(*parts)),
    "timedelta": dt.timedelta,
    "period": lambda ordinal, freq: pd.Period(ordinal=ordinal, freq=freq),
    "interval": pd.Interval,
    "decimal": Decimal,
    "complex": complex,
    "bytes": bytes.fromhex,
    "tuple": lambda *parts: parts,
}


def from_texts(texts: np.ndarray, note: Any) -> Any:
    entries = np.fromiter((_entry(json.loads(text)) for text in texts.flat), object, texts.size)
    if isinstance(dtype := _type(note), np.dtype):
        entries = np.asarray(pd.array(entries, dtype)) if dtype.kind in "mM" else entries  # for pd.NaT
        return entries.astype(dtype).reshape(texts.shape)
    array = pd.array(entries, dtype=dtype)
    is_zoned = isinstance(dtype, pd.DatetimeTZDtype)
    return pd.Index(array) if is_zoned else array  # or xarray makes objects of it


def _entry(plain: Any) -> Any:
    return _KINDS[plain[0]](*map(_entry, plain[1:])) if isinstance(plain, list) else plain


def _type(note: Any) -> Any:
    match note:
        case ["category", labels, kind, ordered]:
            index = pd.Index(list(map(_entry, labels)), _type(kind), tupleize_cols=False)
            return pd.CategoricalDtype(index, ordered)
        case ["zoned", unit, zone]:
            return pd.DatetimeTZDtype(unit, _zone(zone))
        case ["interval", kind, closed]:
            return pd.IntervalDtype(_type(kind), closed)
        case ["text", *gap]:
            return np.dtypes.StringDType(**{"na_object": _entry(gap[0])} if gap else {})
    dtype = pd.api.types.pandas_dtype(note)
    return np.dtype(object) if note == "str" and dtype.kind == "U" else dtype  # pandas 2 has no such type


def _zone(name: str | float) -> Any:
    return name if isinstance(name, str) else dt.timezone(dt.timedelta(seconds=name))
