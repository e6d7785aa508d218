"""Python's values as parameters, and the texts of results as Python's values.

The native module binds None, bool, int, float, str and bytes itself, and asks here about the rest.
"""

import datetime as dt
import numbers
import re
import sys
from collections.abc import Callable, Mapping
from collections.abc import Set as AbstractSet
from decimal import Decimal
from typing import Any
from uuid import UUID

from .errors import BAD_DATA, NUMERIC_OVERFLOW, TYPE_MISMATCH, Error, ProgrammingError, from_code

Date = dt.date
Time = dt.time
Timestamp = dt.datetime
Binary = bytes


def DateFromTicks(ticks: float) -> dt.date:
    """The local date at that many seconds since 1970."""
    return TimestampFromTicks(ticks).date()


def TimeFromTicks(ticks: float) -> dt.time:
    """The local time of day at that many seconds since 1970."""
    return TimestampFromTicks(ticks).time()


def TimestampFromTicks(ticks: float) -> dt.datetime:
    """The local date and time at that many seconds since 1970."""
    return dt.datetime.fromtimestamp(ticks)


# A value that the native module binds itself, or the kind of a type with the text of its literal.
Bindable = None | bool | int | float | str | bytes | tuple[str, str]

# Beyond NUMBER's range either way, so that no huge exponent is ever written out.
_MAX_EXPONENT = 130
_MAX_INTEGER_BITS = 500


def check_sequence(parameters: object) -> None:
    """Refuses what could be iterated, but cannot have been meant as the values of ? markers."""
    is_iterable = hasattr(parameters, "__iter__") or hasattr(parameters, "__getitem__")
    if not is_iterable or isinstance(parameters, str | bytes | bytearray | Mapping | AbstractSet):
        error = ProgrammingError(f"Parameters must be a sequence, such as a list, not {type(parameters).__name__}.")
        error.hint = "Give one value for each ? in the request, in order."
        raise error


def bindable(value: object) -> Bindable:
    """The value in a form that the native module can bind."""
    if isinstance(value, Decimal):
        return "decimal", _decimal_text(value)
    if isinstance(value, dt.date):
        return _date_or_timestamp(value)
    if isinstance(value, dt.time):
        return "time", _moment_text(value)
    if isinstance(value, dt.timedelta):
        return "time_interval", _interval_text(value)
    if isinstance(value, UUID):
        return "uuid", str(value)
    if isinstance(value, bytearray | memoryview):
        return bytes(value)
    return _library_scalar(value)


def _library_scalar(value: Any) -> Bindable:
    """A large int, or a scalar of NumPy, pandas or pyarrow. None of them is imported for this."""
    numpy, pandas, pyarrow = (sys.modules.get(name) for name in ("numpy", "pandas", "pyarrow"))
    if pandas and value is pandas.NA:
        return None
    if numpy and isinstance(value, numpy.datetime64 | numpy.timedelta64):
        return _numpy_time(numpy, value)
    if numpy and isinstance(value, numpy.bool_):
        return bool(value)
    if numpy and isinstance(value, numpy.floating):
        # In 32 bits, 19.99 would otherwise become 19.989999771118164.
        return float(str(value))
    if isinstance(value, numbers.Integral):
        return _integer(int(value))
    if pyarrow and isinstance(value, pyarrow.Scalar):
        plain = value.as_py()
        return plain if plain is None or isinstance(plain, bool | float | str | bytes) else bindable(plain)
    hint = "Give None, a bool, int, float, Decimal, str, bytes, date, time, datetime, timedelta or UUID."
    raise from_code(TYPE_MISMATCH, f"A parameter cannot be of the type {type(value).__name__}.", hint)


def _integer(value: int) -> Bindable:
    if value.bit_length() > _MAX_INTEGER_BITS:
        raise _too_large()
    return value if -(2**63) <= value < 2**63 else ("decimal", str(value))


def _too_large() -> Error:
    return from_code(NUMERIC_OVERFLOW, "A parameter is outside the range of NUMBER.")


def _decimal_text(value: Decimal) -> str:
    if not value.is_finite():
        raise from_code(BAD_DATA, f"A DECIMAL cannot be {value}.")
    if abs(value.adjusted()) > _MAX_EXPONENT:
        if value:
            raise _too_large()
        return "0"
    return format(value, "f")


def _date_or_timestamp(value: dt.date) -> Bindable:
    if not isinstance(value, dt.datetime):
        return "date", value.isoformat()
    if type(value) is not dt.datetime:
        # pandas has a datetime that is none, and one that is finer than a TIMESTAMP.
        if value is getattr(sys.modules.get("pandas"), "NaT", None):
            return None
        _refuse_nanoseconds(value, getattr(value, "nanosecond", 0))
    return "timestamp", _moment_text(value)


def _refuse_nanoseconds(value: object, nanoseconds: object) -> None:
    if nanoseconds:
        raise from_code(BAD_DATA, f"{value} has a part of a microsecond, which no type holds.", "Round it first.")


def _moment_text(value: dt.datetime | dt.time) -> str:
    """With no more digits than it needs, so that 08:00:00.5 fits a TIME(1)."""
    offset = value.utcoffset()
    if offset is not None and offset % dt.timedelta(minutes=1):
        # A zone's offset is whole minutes. Local mean times of the past are not.
        if isinstance(value, dt.time):
            raise from_code(BAD_DATA, f"The zone of {value} is not a whole number of minutes from UTC.")
        value = value.astimezone(dt.UTC)
    if offset is None and value.tzinfo is not None:
        raise from_code(BAD_DATA, f"The zone {value.tzinfo} gives {value} no offset.", "Use a datetime.timezone.")
    text = value.isoformat(" ") if isinstance(value, dt.datetime) else value.isoformat()
    if value.microsecond % 10 or not value.microsecond:
        return text
    seconds, _, rest = text.partition(".")
    return f"{seconds}.{rest[:6].rstrip('0')}{rest[6:]}"


def _interval_text(value: dt.timedelta) -> str:
    _refuse_nanoseconds(value, getattr(value, "nanoseconds", 0))
    size = abs(value)
    minutes, seconds = divmod(size.seconds, 60)
    fraction = f".{size.microseconds:06}".rstrip("0").rstrip(".")
    return f"{'-' if value.days < 0 else ''}{size.days} {minutes // 60:02}:{minutes % 60:02}:{seconds:02}{fraction}"


def _numpy_time(numpy: Any, value: Any) -> Bindable:
    if numpy.isnat(value):
        return None
    unit, _ = numpy.datetime_data(value.dtype)
    if isinstance(value, numpy.timedelta64) and unit in ("Y", "M"):
        months = int(value.astype("timedelta64[M]").astype("int64"))
        return "month_interval", f"{'-' if months < 0 else ''}{abs(months) // 12}-{abs(months) % 12:02}"
    if unit in ("ns", "ps", "fs", "as"):
        in_microseconds = value.astype(f"{value.dtype.char}8[us]")
        _refuse_nanoseconds(value, in_microseconds != value)
        value = in_microseconds
    plain = value.item()
    if isinstance(plain, int):
        raise from_code(BAD_DATA, f"{value} is outside the range of dates and intervals.")
    return bindable(plain)


_INTERVAL_FIELDS = ["DAY", "HOUR", "MINUTE", "SECOND"]


def _interval_reader(type_name: str) -> Callable[[str], dt.timedelta]:
    first = next(at for at, field in enumerate(_INTERVAL_FIELDS) if field in type_name)
    units = [f"{field.lower()}s" for field in _INTERVAL_FIELDS[first:]]

    def read(text: str) -> dt.timedelta:
        whole, _, fraction = text.partition(".")
        fields = dict(zip(units, map(int, re.findall(r"\d+", whole)), strict=False))
        size = dt.timedelta(**fields, microseconds=int(fraction.ljust(6, "0")))
        return -size if text.lstrip().startswith("-") else size

    return read


# By the kind of a column. Any other kind's values are str.
TYPES: dict[str, type] = {
    "boolean": bool,
    "integer": int,
    "float": float,
    "decimal": Decimal,
    "bytes": bytes,
    "uuid": UUID,
    "date": dt.date,
    "time": dt.time,
    "timestamp": dt.datetime,
    "time_interval": dt.timedelta,
}

_READERS: dict[type, Callable[[str], object]] = {
    Decimal: Decimal,
    bytes: bytes.fromhex,
    UUID: UUID,
    dt.date: dt.date.fromisoformat,
    dt.time: dt.time.fromisoformat,
    dt.datetime: dt.datetime.fromisoformat,
}


def reader(python_type: type, type_name: str) -> Callable[[str], object] | None:
    """What makes a value of that type from a column's text, if it is not one already."""
    return _interval_reader(type_name) if python_type is dt.timedelta else _READERS.get(python_type)
