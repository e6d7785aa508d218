"""What `import teradatasql` finds under `python -m ampsim.standin`.

This is ampsim's own code, written from that driver's public description. It holds no engine: each
connection is a link to the command that started the program. It needs only the standard library,
so the program may belong to another environment.
"""

from __future__ import annotations

import datetime
import decimal
import functools
from collections.abc import Callable

from .connection import TeradataConnection
from .cursor import TeradataCursor
from .errors import (
    DatabaseError,
    DataError,
    Error,
    IntegrityError,
    InterfaceError,
    InternalError,
    NotSupportedError,
    OperationalError,
    ProgrammingError,
    Warning,
)
from .link import DRIVER_VERSION

__all__ = [
    "BINARY",
    "DATETIME",
    "NUMBER",
    "ROWID",
    "STRING",
    "Binary",
    "DataError",
    "DatabaseError",
    "Date",
    "DateFromTicks",
    "Error",
    "IntegrityError",
    "InterfaceError",
    "InternalError",
    "NotSupportedError",
    "OperationalError",
    "ProgrammingError",
    "TeradataConnection",
    "TeradataCursor",
    "Time",
    "TimeFromTicks",
    "Timestamp",
    "TimestampFromTicks",
    "Warning",
    "apilevel",
    "connect",
    "factory",
    "paramstyle",
    "threadsafety",
]
__version__ = DRIVER_VERSION

apilevel = "2.0"
threadsafety = 2
paramstyle = "qmark"

connect = TeradataConnection


def factory(json_text: str | None = None, /, **keywords: object) -> Callable[[], TeradataConnection]:
    """A function that connects with these parameters each time that it is called."""
    return functools.partial(connect, json_text, **keywords)


class _TypeObject:
    """Equal to each of the Python classes that a cursor's description gives for its columns."""

    def __init__(self, *classes: type) -> None:
        self._classes = classes

    def __eq__(self, other: object) -> bool:
        return other is self or other in self._classes

    def __hash__(self) -> int:
        return hash(self._classes)


STRING = _TypeObject(str)
BINARY = _TypeObject(bytes)
NUMBER = _TypeObject(bool, int, float, decimal.Decimal)
DATETIME = _TypeObject(datetime.date, datetime.time, datetime.datetime)
ROWID = _TypeObject()

Binary = bytes
Date = datetime.date
Time = datetime.time
Timestamp = datetime.datetime
DateFromTicks = datetime.date.fromtimestamp
TimestampFromTicks = datetime.datetime.fromtimestamp


def TimeFromTicks(seconds: float) -> datetime.time:
    return TimestampFromTicks(seconds).time()
