"""A cursor: sends requests, and holds the results and the cost of the last."""

from collections import deque
from collections.abc import Iterable, Sequence
from types import TracebackType
from typing import TYPE_CHECKING, Any, Self

from . import _native, frames, values
from .cost import Counters, Plan, Request, Step
from .description import Column, describe
from .errors import InterfaceError, ProgrammingError, Warning

if TYPE_CHECKING:
    from .connection import Connection

Row = tuple[Any, ...]

# How many rows become Python objects at a time.
_CHUNK_ROWS = 1024


class _Result:
    """What one statement gave back, and how far it has been fetched."""

    def __init__(self, response: _native.Response, text_kinds: set[str]) -> None:
        self.response = response
        self.columns = describe(response, text_kinds)
        self._readers = [values.reader(column.type_code, column.type_name) for column in self.columns]
        self._ready: deque[Row] = deque()
        self.fetched = 0

    def next_row(self) -> Row | None:
        if not self._ready:
            self._ready.extend(self.response.rows(self.fetched, _CHUNK_ROWS, self._readers))
            if not self._ready:
                return None
        self.fetched += 1
        return self._ready.popleft()

    def take(self, most: int) -> list[Row]:
        if most < _CHUNK_ROWS:
            return [row for _ in range(most) if (row := self.next_row()) is not None]
        self._ready.clear()
        rows: list[Row] = []
        while chunk := self.response.rows(self.fetched + len(rows), min(most - len(rows), 1 << 16), self._readers):
            rows += chunk
        self.fetched += len(rows)
        return rows

    def skip_rest(self) -> int:
        """Gives the number of rows that had been fetched."""
        fetched, self.fetched = self.fetched, self.response.activity_count
        self._ready.clear()
        return fetched


class Cursor:
    """Made by :meth:`Connection.cursor`. A request starts on the result of its first statement."""

    def __init__(self, connection: "Connection") -> None:
        self.connection = connection
        self.arraysize = 1
        """The rows that :meth:`fetchmany` gives unless it is told otherwise."""
        self.messages: list[tuple[type[Warning], Warning]] = []
        """The last request's notes and warnings."""
        self._request: Request | None = None
        self._result: _Result | None = None
        self._later: deque[_native.Response] = deque()
        # The count when there is no statement: 0 after an executemany of no records.
        self._idle_count = -1
        self._is_closed = False

    def execute(self, operation: str, parameters: Iterable[Any] | None = None) -> Self:
        """Runs one request, with a value for each ``?``. Its statements succeed or fail together."""
        return self._run(operation, _native.Session.execute, parameters)

    def executemany(self, operation: str, seq_of_parameters: Iterable[Iterable[Any]]) -> Self:
        """Runs the request for each sequence of values, as one request. ``rowcount`` and the counters are totals."""
        return self._run(operation, _native.Session.execute_many, seq_of_parameters)

    def callproc(self, procname: str, parameters: Sequence[Any] = ()) -> list[Any]:
        """Calls a procedure, and gives its parameters with the OUT and INOUT ones replaced.

        The cursor is then on the procedure's first result set, if it has any.
        """
        self._check_open()
        values.check_sequence(parameters)
        is_returned = self.connection._session.returned_parameters(procname)
        given = list(parameters)
        self.execute(f"CALL {procname}\n({', '.join('?' * len(given))})", given)
        outputs = iter(self.fetchall()[0] if any(is_returned) else ())
        if self._later:
            self.nextset()
        return [next(outputs) if returned else value for value, returned in zip(given, is_returned, strict=True)]

    def fetchone(self) -> Row | None:
        """The next row, or None after the last."""
        return self._rows().next_row()

    def fetchmany(self, size: int | None = None) -> list[Row]:
        """The next ``size`` rows, or as many as are left."""
        size = self.arraysize if size is None else size
        if size < 0:
            raise ProgrammingError(f"Cannot fetch {size} rows.")
        return self._rows().take(size)

    def fetchall(self) -> list[Row]:
        """The rows that are left."""
        return self._rows().take(1 << 62)

    def arrow(self) -> Any:
        """The rows that are left, as a ``pyarrow.Table``."""
        return frames.require("pyarrow", "arrow").table(self)

    def df(self) -> Any:
        """The rows that are left, as a ``pandas.DataFrame``."""
        frames.require("pandas", "pandas")
        return frames.to_pandas(self.arrow())

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """Fetches the rows that are left, for any library that reads Arrow streams, as in ``polars.DataFrame(cursor)``."""
        result = self._rows()
        return result.response.arrow_stream(result.skip_rest())

    def nextset(self) -> bool | None:
        """Moves to the next statement's result. Gives None, and stays with no rows left, if there is none."""
        self._check_open()
        if self._request is None:
            raise ProgrammingError("The cursor has run no request.")
        if not self._later:
            if self._result:
                self._result.skip_rest()
            return None
        self._result = _Result(self._later.popleft(), self.connection.text_kinds)
        return True

    @property
    def description(self) -> list[Column] | None:
        """The present result's columns, or None if its statement returns no rows."""
        return (self._result.columns or None) if self._result else None

    @property
    def rowcount(self) -> int:
        """The rows that the present statement returned or changed, or -1 if there is none."""
        if self._result:
            return self._result.response.activity_count
        return self._idle_count

    @property
    def lastrowid(self) -> int | None:
        """The last number that the present statement gave to an identity column, if it gave any."""
        return self._result.response.generated_key if self._result else None

    @property
    def rownumber(self) -> int | None:
        """How many rows of the present result have been fetched."""
        return self._result.fetched if self._result and self._result.columns else None

    @property
    def activity_name(self) -> str | None:
        """The kind of the present statement, such as ``Select`` or ``Create Table``."""
        return self._result.response.activity_name if self._result else None

    @property
    def request(self) -> Request:
        """The last request, even if it failed or the cursor is closed. It stays good after later ones."""
        if self._request is None:
            raise ProgrammingError("The cursor has run no request.")
        return self._request

    @property
    def counters(self) -> Counters:
        """The cost of the whole last request."""
        return self.request.counters

    @property
    def steps(self) -> list[Step]:
        """The last request's steps, each with its cost."""
        return self.request.steps

    @property
    def amps(self) -> int:
        """How many AMPs took part in the last request."""
        return self.request.amps

    @property
    def skew(self) -> float:
        """The last request's skew factor: 0 is even, and near 100 one AMP did it all."""
        return self.request.skew

    @property
    def simulated_us(self) -> float:
        """The last request's modelled elapsed time, in microseconds."""
        return self.request.simulated_us

    @property
    def plan(self) -> Plan:
        """The last request's plan, with what each step really did."""
        return self.request.plan

    def setinputsizes(self, sizes: object) -> None:
        """Does nothing, since each value carries its type."""

    def setoutputsize(self, size: int, column: int | None = None) -> None:
        """Does nothing, since each value comes whole."""

    def close(self) -> None:
        self._is_closed, self._result = True, None
        self._later.clear()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Row:
        row = self._rows().next_row()
        if row is None:
            raise StopIteration
        return row

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, error: object, traceback: TracebackType | None) -> None:
        self.close()

    def _run(self, text: str, method: Any, *arguments: object) -> Self:
        self._check_open()
        self._request, self._result, self._idle_count = None, None, -1
        self._later.clear()
        self.messages.clear()
        request, responses, error = self.connection._send(text, method, *arguments)
        self._request = request
        self.messages += [(Warning, Warning(notice)) for _, notice in request._outcome.notices()]
        if error is not None:
            try:
                raise error
            finally:
                # The traceback holds this frame, and a cycle would keep the connection open.
                del error
        self._idle_count = 0
        self._later.extend(responses)
        self.nextset()
        return self

    def _rows(self) -> _Result:
        self._check_open()
        if self._result is None or not self._result.columns:
            error = ProgrammingError("There are no rows to fetch, since the present statement is not a query.")
            error.hint = "nextset() moves to the next statement." if self._later else None
            raise error
        return self._result

    def _check_open(self) -> None:
        if self._is_closed or self.connection.closed:
            raise InterfaceError(f"The {'connection' if self.connection.closed else 'cursor'} is closed.")
