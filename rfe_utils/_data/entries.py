"""Arrays of objects and of pandas' own types, as one JSON text for each entry and a note of the type."""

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


# By tag: a class, its parts, and how to join them. A subclass comes before its base.
_KINDS: dict[str, tuple[type, Callable, Callable]] = {
    "NA": (type(pd.NA), lambda _: [], lambda: pd.NA),
    "NaT": (type(pd.NaT), lambda _: [], lambda: pd.NaT),
    "timestamp": (pd.Timestamp, lambda x: [str(x.asm8), _zone_name(x.tz), x.unit], _time),
    "datetime": (dt.datetime, lambda x: [pd.Timestamp(x)], pd.Timestamp.to_pydatetime),
    "date": (dt.date, lambda x: [x.isoformat()], dt.date.fromisoformat),
    "time": (dt.time, lambda x: [x.isoformat()], dt.time.fromisoformat),
    "duration": (
        pd.Timedelta,
        lambda x: [x.asm8.view("i8"), x.unit],
        lambda *x: pd.Timedelta(np.timedelta64(*x)),
    ),
    "timedelta": (dt.timedelta, lambda x: [x.days, x.seconds, x.microseconds], dt.timedelta),
    "period": (pd.Period, lambda x: [x.ordinal, x.freqstr], lambda n, freq: pd.Period(ordinal=n, freq=freq)),
    "interval": (pd.Interval, lambda x: [x.left, x.right, x.closed], pd.Interval),
    "decimal": (Decimal, lambda x: [str(x)], Decimal),
    "complex": (complex, lambda x: [x.real, x.imag], complex),
    "bytes": (bytes, lambda x: [x.hex()], bytes.fromhex),
    "tuple": (tuple, list, lambda *parts: parts),
}


def to_texts(values: Any) -> tuple[np.ndarray, Any]:
    """The texts and the note. Raises TypeError or ValueError unless `from_texts` gives `values` back."""
    if isinstance(values, np.ndarray) and values.dtype.kind == "V":
        raise TypeError("they are records")
    entries = values.ravel() if isinstance(values, np.ndarray) else values
    texts = np.array([json.dumps(_plain(entry)) for entry in entries], object).reshape(values.shape)
    note = _type_note(values.dtype)
    if [json.dumps(_plain(entry)) for entry in from_texts(texts.ravel(), note)] != list(texts.flat):
        raise ValueError("they would not come back as they are")
    return texts, note


def from_texts(texts: np.ndarray, note: Any) -> Any:
    entries = np.fromiter((_entry(json.loads(text)) for text in texts.flat), object, texts.size)
    if isinstance(dtype := _type(note), np.dtype):
        entries = np.asarray(pd.array(entries, dtype)) if dtype.kind in "mM" else entries  # for pd.NaT
        return entries.astype(dtype).reshape(texts.shape)
    array = pd.array(entries, dtype=dtype)
    return (
        pd.Index(array) if isinstance(dtype, pd.DatetimeTZDtype) else array
    )  # or xarray makes objects of it


def _plain(entry: Any) -> Any:
    if isinstance(entry, np.datetime64 | np.timedelta64):
        entry = pd.Timestamp(entry) if isinstance(entry, np.datetime64) else pd.Timedelta(entry)
    entry = entry.item() if isinstance(entry, np.generic) else entry
    if entry is None or isinstance(entry, str | int | float):
        return entry
    if isinstance(entry, dt.datetime):
        _zone_name(entry.tzinfo)  # refuses a zone that pandas would trip over
    for tag, (kind, parts, _) in _KINDS.items():
        if isinstance(entry, kind):
            return [tag, *map(_plain, parts(entry))]
    raise TypeError(f"one is a {type(entry).__name__}")


def _entry(plain: Any) -> Any:
    return _KINDS[plain[0]][2](*map(_entry, plain[1:])) if isinstance(plain, list) else plain


def _type_note(dtype: Any) -> Any:
    if isinstance(dtype, pd.CategoricalDtype):
        labels = dtype.categories
        return ["category", list(map(_plain, labels)), _type_note(labels.dtype), bool(dtype.ordered)]
    if isinstance(dtype, pd.DatetimeTZDtype):
        return ["zoned", dtype.unit, _zone_name(dtype.tz)]
    if isinstance(dtype, pd.IntervalDtype):
        return ["interval", _type_note(dtype.subtype), dtype.closed]
    if isinstance(dtype, np.dtypes.StringDType):
        return ["text", *([_plain(dtype.na_object)] if hasattr(dtype, "na_object") else [])]
    return str(dtype)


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


def _zone_name(zone: Any) -> str | float | None:
    """Its name, or its seconds from UTC if those are fixed."""
    if zone is None or (name := getattr(zone, "key", None) or getattr(zone, "zone", None)):
        return zone and name
    if (offset := zone.utcoffset(None)) is None:
        raise ValueError("their time zone has no name, such as `tz_convert('Europe/Paris')` gives")
    return offset.total_seconds()


def _zone(name: str | float) -> Any:
    return name if isinstance(name, str) else dt.timezone(dt.timedelta(seconds=name))
