"""The cursor that a program holds. It keeps all the results of its last request."""

from __future__ import annotations

import itertools
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from types import FrameType
from typing import TYPE_CHECKING, Any

from . import parameters
from .errors import ProgrammingError
from .link import Link

if TYPE_CHECKING:
    from typing import Self

    from .connection import TeradataConnection

Row = list[Any]

# The standard library's modules that call installed code.
_RUNNERS = ("concurrent", "multiprocessing", "runpy", "threading")


class TeradataCursor:
    description: list[list[Any]] | None
    columntypename: list[str] | None
    activityname: str | None
    activitytype: int | None
    rowcount: int
    rownumber: int | None
    _rows: Iterator[Row]
    _later_results: list[dict[str, Any]]

    def __init__(self, connection: TeradataConnection, link: Link) -> None:
        self.connection = connection
        self.arraysize = 1
        self._link = link
        self._is_closed = False
        self._start([])

    def execute(self, sql: str, params: Any = None, ignoreErrors: int | Iterable[int] | None = None) -> TeradataCursor:
        """Runs a request. `params` is a value for each `?`, or else a batch of such rows."""
        return self._send(sql, parameters.row_or_batch(() if params is None else params), ignoreErrors)

    def executemany(
        self, sql: str, seqOfParams: Any, ignoreErrors: int | Iterable[int] | None = None
    ) -> TeradataCursor:
        """Runs one iterated request, whose rows succeed or fail together."""
        return self._send(sql, parameters.batch(seqOfParams), ignoreErrors)

    def callproc(self, name: str, params: Sequence[object] | None = None) -> None:
        """Calls a procedure. Its INOUT values are the first result, and its result sets follow."""
        markers = ", ".join("?" for _ in params or ())
        self.execute(f"CALL {name}({markers})", params)

    def fetchone(self) -> Row | None:
        return next(self, None)

    def fetchmany(self, size: int | None = None) -> list[Row]:
        return list(itertools.islice(self, self.arraysize if size is None else size))

    def fetchall(self) -> list[Row]:
        return list(self)

    def nextset(self) -> bool | None:
        """Goes on to the next statement's result, if there is one."""
        self._check_open()
        if self._later_results:
            self._start(self._later_results)
            return True
        self._rows = iter(())
        return None

    def setinputsizes(self, sizes: object) -> None:
        """Has no effect."""

    def setoutputsize(self, size: int, column: int | None = None) -> None:
        """Has no effect."""

    def close(self) -> None:
        self._is_closed = True
        self._rows, self._later_results = iter(()), []

    def __iter__(self) -> TeradataCursor:
        return self

    def __next__(self) -> Row:
        self._check_open()
        row = next(self._rows)
        self.rownumber = (self.rownumber or 0) + 1
        return row

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _send(self, sql: str, batch: list[Row], ignored: int | Iterable[int] | None) -> TeradataCursor:
        self._check_open()
        if not isinstance(sql, str):
            raise TypeError(f"A request is a str, not {type(sql).__name__}.")
        codes = [ignored] if isinstance(ignored, int) else [int(code) for code in ignored or ()]
        # Only an escape clause can name a file.
        folder = os.getcwd() if "{" in sql else ""
        self._start([])
        self._start(self._link.call("execute", str.__str__(sql), batch, codes, folder, _callers_line()))
        return self

    def _start(self, results: list[dict[str, Any]]) -> None:
        """Makes the first of the results the current one."""
        result = results[0] if results else {}
        self.description = result.get("description")
        self.columntypename = result.get("type_names")
        self.activityname = result.get("activity")
        self.activitytype = result.get("activity_type")
        self.rowcount = result.get("count", -1)
        self.rownumber = 0 if self.description else None
        self._rows = iter(result.get("rows", ()))
        self._later_results = results[1:]

    def _check_open(self) -> None:
        if self._is_closed:
            raise ProgrammingError("The cursor is closed.")


def _callers_line() -> int:
    """The line of the program that sent a request, for the report. It is 0 if only installed code took part."""
    frame: FrameType | None = sys._getframe(1)
    while frame and (frame.f_globals.get("__package__") == __package__ or "-packages" in frame.f_code.co_filename):
        frame = frame.f_back
    is_programs = frame and frame.f_globals.get("__name__", "").partition(".")[0] not in _RUNNERS
    return frame.f_lineno if frame and is_programs else 0
