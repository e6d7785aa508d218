"""A Teradata-style shared-nothing SQL simulator that counts every block access and message.

This is a PEP 249 driver whose database runs in the process::

    with ampsim.connect(amps=8) as connection:
        cursor = connection.execute("SELECT ? + 1", [2])
        cursor.fetchall(), cursor.counters.block_reads

PYTEST_DONT_REWRITE: without this word, pytest warns if the package was imported before it started.
"""

from ._native import __version__
from .connection import Connection, connect
from .cost import Counters, Plan, Request, StatementCost, Step
from .cursor import Cursor
from .description import BINARY, DATETIME, NUMBER, ROWID, STRING, Column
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
from .tools import Advice, Finding, Skew
from .values import Binary, Date, DateFromTicks, Time, TimeFromTicks, Timestamp, TimestampFromTicks

apilevel = "2.0"
# Threads may share a connection, whose requests then take turns, but not a cursor.
threadsafety = 2
paramstyle = "qmark"

__all__ = [
    "BINARY",
    "DATETIME",
    "NUMBER",
    "ROWID",
    "STRING",
    "Advice",
    "Binary",
    "Column",
    "Connection",
    "Counters",
    "Cursor",
    "DataError",
    "DatabaseError",
    "Date",
    "DateFromTicks",
    "Error",
    "Finding",
    "IntegrityError",
    "InterfaceError",
    "InternalError",
    "NotSupportedError",
    "OperationalError",
    "Plan",
    "ProgrammingError",
    "Request",
    "Skew",
    "StatementCost",
    "Step",
    "Time",
    "TimeFromTicks",
    "Timestamp",
    "TimestampFromTicks",
    "Warning",
    "__version__",
    "apilevel",
    "connect",
    "paramstyle",
    "threadsafety",
]
