"""The values for `?` markers, checked and reduced to the standard types that the link carries."""

from __future__ import annotations

import datetime
import decimal
from collections.abc import Sequence
from typing import Any

_PLAIN = frozenset({type(None), int, float, str, bytes, decimal.Decimal, datetime.date})


def row_or_batch(given: Any) -> list[list[Any]]:
    """`execute` takes either."""
    if _is_frame(given) or (_is_sequence(given) and given and _is_sequence(given[0])):
        return batch(given)
    return [_row(given)]


def batch(given: Any) -> list[list[Any]]:
    if _is_frame(given):
        frame = given.astype(object).where(given.notna(), None)
        given = list(frame.itertuples(index=False, name=None))
    if not _is_sequence(given):
        raise TypeError(f"A batch is a sequence of rows, not {type(given).__name__}.")
    return [_row(row) for row in given]


def _is_frame(given: object) -> bool:
    return hasattr(given, "itertuples")


def _is_sequence(given: object) -> bool:
    return isinstance(given, Sequence) and not isinstance(given, (str, bytes, bytearray, memoryview))


def _row(given: Any) -> list[Any]:
    if not _is_sequence(given):
        raise TypeError(f"Parameters are a sequence of values, not {type(given).__name__}.")
    return [value if type(value) in _PLAIN else _plain(value) for value in given]


def _plain(value: object) -> object:
    """A subclass, such as bool or pandas.Timestamp, becomes its base. Teradata has no BOOLEAN."""
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, (bytes, bytearray, memoryview)):
        return bytes(value)
    if isinstance(value, datetime.datetime):
        return datetime.datetime.combine(value.date(), value.time(), _fixed_zone(value))
    if isinstance(value, datetime.date):
        return datetime.date(value.year, value.month, value.day)
    if isinstance(value, datetime.time):
        fields = (value.hour, value.minute, value.second, value.microsecond)
        return datetime.time(*fields, _fixed_zone(value))
    if isinstance(value, datetime.timedelta):
        return datetime.timedelta(value.days, value.seconds, value.microseconds)
    for number in (int, float, decimal.Decimal):
        if isinstance(value, number):
            return number(value)
    raise TypeError(f"The driver cannot bind a value of {type(value)}.")


def _fixed_zone(value: datetime.datetime | datetime.time) -> datetime.timezone | None:
    offset = value.utcoffset()
    return None if offset is None else datetime.timezone(offset)
