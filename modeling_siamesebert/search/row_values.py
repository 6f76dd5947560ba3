"""An index's rows as JSON that gives back each value with its type. No pickle, so opening runs no code."""

from base64 import b64decode, b64encode
from collections.abc import Callable, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
from numpy.lib.format import descr_to_dtype, dtype_to_descr

from modeling_siamesebert.errors import InputError


def encode_rows(rows: Sequence[dict[Any, Any]]) -> list[Any]:
    def cell(place: int, column: Any, value: Any) -> list[Any]:
        try:
            return [_encode(column), _encode(value)]
        except (TypeError, RecursionError) as error:
            raise InputError(
                f"rows[{place}][{column!r}] cannot be saved ({error}); turn it into text, a number or a list"
            ) from error

    return [{"dict": [cell(place, *item) for item in row.items()]} for place, row in enumerate(rows)]


def decode(stored: Any) -> Any:
    if isinstance(stored, list):
        return list(map(decode, stored))
    if isinstance(stored, dict):
        [(name, parts)] = stored.items()
        return _KINDS[name][2](decode(parts))
    return stored


def _encode(value: Any) -> Any:
    """JSON's own scalars and lists stand for themselves; anything else is {its kind: its parts}."""
    kind = np.generic if isinstance(value, np.generic) else dict if isinstance(value, dict) else type(value)
    if value is None or kind in (bool, int, float, str):
        return value
    if kind is list:
        return list(map(_encode, value))
    if kind not in _NAMES:
        raise TypeError(f"an index keeps no {kind.__name__}")
    return {_NAMES[kind]: _encode(_KINDS[_NAMES[kind]][1](value))}


def _split_array(value: np.ndarray | np.generic) -> list[Any]:
    array = np.asarray(value)
    if array.dtype.hasobject and array.dtype != object:
        raise TypeError(f"an index keeps no array of {array.dtype}")
    items = list(array.flat) if array.dtype == object else array.tobytes()
    return [dtype_to_descr(array.dtype), list(array.shape), items]


def _join_array(parts: list[Any]) -> np.ndarray:
    dtype, shape, items = parts
    if isinstance(items, list):
        return np.fromiter(items, object).reshape(shape)
    return np.frombuffer(items, descr_to_dtype(dtype)).reshape(shape).copy()


def _split_moment(value: datetime | time) -> list[Any]:
    """Its text, which holds the offset from UTC, and the name of its time zone if it has one."""
    return [value.isoformat(), getattr(value.tzinfo, "key", None), value.fold]


def _join_moment(moment: Any, zone: str | None, fold: int) -> Any:
    return moment.replace(tzinfo=ZoneInfo(zone) if zone else moment.tzinfo, fold=fold)


def _join_timestamp(parts: list[Any]) -> pd.Timestamp:
    text, zone, _, unit = parts
    moment = pd.Timestamp(text).as_unit(unit)
    return moment.tz_convert(ZoneInfo(zone)) if zone else moment


# By stored name: the type, how to take a value apart, and how to put it together.
_KINDS: dict[str, tuple[type, Callable[[Any], Any], Callable[[Any], Any]]] = {
    "dict": (dict, lambda value: list(map(list, value.items())), dict),
    "tuple": (tuple, list, tuple),
    "set": (set, list, set),
    "frozenset": (frozenset, list, frozenset),
    "bytes": (bytes, lambda value: b64encode(value).decode(), b64decode),
    "bytearray": (bytearray, bytes, bytearray),
    "complex": (complex, str, complex),
    "decimal": (Decimal, str, Decimal),
    "fraction": (Fraction, str, Fraction),
    "uuid": (UUID, str, UUID),
    "path": (type(Path()), Path.as_posix, Path),
    "date": (date, date.isoformat, date.fromisoformat),
    "time": (time, _split_moment, lambda parts: _join_moment(time.fromisoformat(parts[0]), *parts[1:])),
    "datetime": (
        datetime,
        _split_moment,
        lambda parts: _join_moment(datetime.fromisoformat(parts[0]), *parts[1:]),
    ),
    "timedelta": (
        timedelta,
        lambda value: value // timedelta.resolution,
        lambda microseconds: microseconds * timedelta.resolution,
    ),
    "numpy.array": (np.ndarray, _split_array, _join_array),
    "numpy.scalar": (np.generic, _split_array, lambda parts: _join_array(parts)[()]),
    "pandas.timestamp": (pd.Timestamp, lambda value: [*_split_moment(value), value.unit], _join_timestamp),
    "pandas.timedelta": (pd.Timedelta, pd.Timedelta.to_numpy, pd.Timedelta),
    "pandas.nat": (type(pd.NaT), lambda _: None, lambda _: pd.NaT),
    "pandas.na": (type(pd.NA), lambda _: None, lambda _: pd.NA),
}
_NAMES = {kind: name for name, (kind, _, _) in _KINDS.items()}
