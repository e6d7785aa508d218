"""A connection: one session of a system, and its transactions."""

import atexit
import json
import os
import re
import sys
import threading
import warnings
import weakref
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from types import FrameType, TracebackType
from typing import Any, Self

from . import _native, errors, frames, systems
from .cost import Request
from .cursor import Cursor
from .systems import SharedSystem
from .tools import Advice, Finding, Skew

StrPath = str | os.PathLike[str]

# The statements that leave nothing to commit or to undo.
_READS = frozenset(
    {"Select", "Explain", "Help", "Show", "Set Session", "Database", "Null"}
    | {"Begin Transaction", "End Transaction", "Commit Work", "Rollback"}
)
# A rollback that the program asked for, unlike a trigger's or a macro's.
_ABORT = re.compile(r"\s*(ABORT|ROLLBACK)\b", re.IGNORECASE)


@dataclass(frozen=True)
class _Options:
    """What a session logs on with."""

    profile: str | None
    strict: bool
    settings: Mapping[str, object]
    user: str | None = None

    def config(self, amps: int | None = None, threads: int | None = None, seed: int | None = None) -> _native.Config:
        for name, number in {"amps": amps, "threads": threads, "seed": seed}.items():
            if number is not None and not (hasattr(number, "__index__") and 0 <= number < 2**64):
                raise errors.from_code(errors.BAD_SETTING, f"{name} must be a whole number from 0 up, not {number!r}.")
        settings = [(name, _setting_text(value)) for name, value in self.settings.items()]
        return _native.Config(amps, threads, seed or 0, self.profile, self.strict, settings, self.user)


def _setting_text(value: object) -> str:
    return ("on" if value else "off") if isinstance(value, bool) else str(value)


def connect(
    database: StrPath | None = None,
    *,
    amps: int | None = None,
    threads: int | None = None,
    seed: int | None = None,
    profile: str | None = None,
    strict: bool = False,
    settings: Mapping[str, object] | None = None,
    read_only: bool = False,
    autocommit: bool | None = None,
) -> "Connection":
    """Logs on to the system that is saved in a file, or to a new one in memory.

    A missing file is made by the first commit. Connections to one file in one process are sessions of one system.
    The options are those of the command line, and ``settings`` holds what ``SET`` would. Autocommit is on unless it
    is switched off.
    """
    path = None if database is None else os.fsdecode(database)
    if path in ("", ":memory:"):
        path = None
    if read_only and path is None:
        raise errors.from_code(errors.BAD_SETTING, "Only a system in a file can be opened read-only.")
    options = _Options(profile, strict, dict(settings or {}))
    config = options.config(amps, threads, seed)
    system = systems.acquire(path, config, read_only=read_only, seed=seed)
    return _log_on(system, config, options, autocommit)


def _log_on(system: SharedSystem, config: _native.Config, options: _Options, autocommit: bool | None) -> "Connection":
    try:
        return Connection(system, system.native.session(config), options, autocommit)
    except BaseException:
        systems.release(system)
        raise


def _log_off(session: _native.Session, system: SharedSystem) -> None:
    session.close()
    systems.release(system)


class Connection:
    """A session of a system. Made by :func:`connect`.

    As a context manager it commits, or after an exception rolls back, and then closes.
    """

    Warning = errors.Warning
    Error = errors.Error
    InterfaceError = errors.InterfaceError
    DatabaseError = errors.DatabaseError
    DataError = errors.DataError
    OperationalError = errors.OperationalError
    IntegrityError = errors.IntegrityError
    InternalError = errors.InternalError
    ProgrammingError = errors.ProgrammingError
    NotSupportedError = errors.NotSupportedError

    def __init__(
        self, system: SharedSystem, session: _native.Session, options: _Options, autocommit: bool | None
    ) -> None:
        self.observers: list[Callable[[Request], object]] = []
        """Each is called with every request of this connection as it ends, whether or not it succeeded."""
        self.text_kinds: set[str] = set()
        """The kinds of column, such as ``uuid`` or ``time_interval``, whose values are to come as str."""
        self.line: int | None = None
        """The line that reports give for the next requests, in place of that of the code that sends them."""
        self.closed = False
        self._system, self._session, self._options = system, session, options
        # None stands for on, in a program that has not said so.
        self._autocommit = autocommit
        self._turn = threading.RLock()
        # The observers do not see a script's requests, so cost_limit has to know that there were some.
        self._scripts_run = 0
        self._has_uncommitted_changes = False
        # These two are since the last commit() or rollback().
        self._has_lost_changes = False
        self._has_committed_changes = False
        self._log_off = weakref.finalize(self, _log_off, session, system)
        self._log_off.atexit = False
        _open_connections.add(self)

    def cursor(self) -> Cursor:
        self._check_open()
        return Cursor(self)

    def execute(self, operation: str, parameters: Iterable[Any] | None = None) -> Cursor:
        """:meth:`Cursor.execute` on a new cursor."""
        return self.cursor().execute(operation, parameters)

    def executemany(self, operation: str, seq_of_parameters: Iterable[Iterable[Any]]) -> Cursor:
        """:meth:`Cursor.executemany` on a new cursor."""
        return self.cursor().executemany(operation, seq_of_parameters)

    def executescript(self, script: StrPath) -> str:
        """Runs requests and dot commands, and gives what ``ampsim run`` would print. It stops at the first failure.

        A str is the script itself, and a ``Path`` is its file.
        """
        self._check_open()
        with self._turn:
            self._scripts_run += 1
            has_succeeded = False
            try:
                printed = self._session.run_script(script, self.autocommit)
                has_succeeded = True
            finally:
                self._follow_transaction(has_changed=True, is_meant=has_succeeded)
        return printed

    def load(
        self,
        table: str,
        data: StrPath | frames.ArrowStream,
        *,
        primary_index: str | Sequence[str] | None = None,
        ignore: str | Sequence[str] = (),
        **options: object,
    ) -> Cursor:
        """Fills a table from a file, a frame or any Arrow stream. Gives a cursor with the ``rowcount`` and the cost.

        The table's name is written as in SQL. If it is missing, it is created with types that hold the values.
        The options are those of ``.LOAD`` in lower case: unique, rejects, error_table, round, dates, decimal, format,
        separator, encoding, skip, header, no_quotes, null, sheet and exact.
        """
        cursor, source = self.cursor(), frames.loadable(data)
        options |= {"primary_index": None if primary_index is None else _names(primary_index), "ignore": _names(ignore)}
        text = f".LOAD {table} FROM '{source if isinstance(source, str) else 'the data'}'"
        cursor._run(text, _native.Session.load, table, source, options)
        for is_warning, notice in cursor.request._outcome.notices():
            if is_warning:
                warnings.warn(notice, errors.Warning, stacklevel=2)
        return cursor

    def skew(self, table: str, columns: str | Sequence[str] = ()) -> Skew:
        """How the table's rows lie over the AMPs, or would with those columns as its primary index."""
        self._check_open()
        with self._turn:
            return Skew(self._session.spread(table, _names(columns)))

    def findings(self, script: StrPath | None = None, *, table: str | None = None) -> list[Finding]:
        """Faults of design, dearest first. Nothing is changed.

        They are those of the tables and this connection's requests so far, of one table, or of a script's requests.
        A str is the script itself, and a ``Path`` is its file.
        """
        self._check_open()
        if script is not None and table is not None:
            raise TypeError("findings() takes a script or a table, not both.")
        with self._turn:
            return [Finding(**finding) for finding in json.loads(self._session.findings_json(script, table))]

    def advise(
        self,
        workload: StrPath | None = None,
        *,
        only: str | Sequence[str] = (),
        yes: bool = False,
        space: str | None = None,
        production_amps: int | None = None,
        writes: bool = False,
    ) -> Advice:
        """Tries other designs and wordings on copies of the system, and proves the best. Nothing is changed.

        The workload is a str of requests, the ``Path`` of a script or a query log, or else this connection's queries
        so far, with its changes to rows if ``writes``. The other options are those of ``ampsim advise``.
        """
        self._check_open()
        options = {"only": _names(only), "yes": yes, "space": space, "production_amps": production_amps}
        with self._turn:
            return Advice(self._session.advise(workload, options | {"writes": writes}))

    @property
    def autocommit(self) -> bool:
        """Whether each request commits by itself. Switching it on commits what is open."""
        return self._autocommit is None or self._autocommit

    @autocommit.setter
    def autocommit(self, on: bool) -> None:
        self._check_open()
        with self._turn:
            if on and not self.autocommit:
                self.commit()
            self._autocommit = bool(on)

    @property
    def in_transaction(self) -> bool:
        """Whether a transaction is open, if only by holding locks."""
        return self._session.in_transaction

    def commit(self) -> None:
        """Commits any open transaction.

        If a failure has rolled back earlier changes since the last commit or rollback, it raises once instead.
        """
        self._check_open()
        with self._turn:
            if self._has_lost_changes:
                self._has_lost_changes = False
                message = "Nothing was committed, since a failure had rolled back the earlier changes."
                raise errors.from_code(errors.USER_ABORT, message, "Call rollback(), and run the transaction again.")
            if self.in_transaction:
                self._session.commit()
            self._has_uncommitted_changes = self._has_committed_changes = False

    def rollback(self) -> None:
        """Undoes any open transaction."""
        self._check_open()
        with self._turn:
            if self.in_transaction:
                self._session.rollback()
            elif self._has_committed_changes and self._autocommit is None:
                message = "rollback() undid nothing, since each request has committed. Connect with autocommit=False."
                warnings.warn(message, errors.Warning, stacklevel=2)
            self._has_uncommitted_changes = self._has_committed_changes = self._has_lost_changes = False

    def cancel(self) -> None:
        """From any thread, makes the running request fail with 9903. Later ones are not affected."""
        self._session.cancel()

    def close(self) -> None:
        """Rolls back any open transaction and logs off. The last connection to a file releases it."""
        was_open, self.closed = not self.closed, True
        self._log_off()
        if was_open and self._has_uncommitted_changes:
            warnings.warn("close() rolled back changes that were not committed.", errors.Warning, stacklevel=2)

    @property
    def number(self) -> int:
        """The session's number, which ``SELECT SESSION`` gives too."""
        return self._session.number

    @property
    def amps(self) -> int:
        """The number of AMPs in the system."""
        self._check_open()
        return self._system.native.amps()

    def session(
        self,
        *,
        user: str | None = None,
        strict: bool | None = None,
        settings: Mapping[str, object] | None = None,
        autocommit: bool | None = None,
    ) -> "Connection":
        """Another connection to the same system, with the options that this one was made with unless others are given.

        It logs on as ``user`` if the system has one of that name, and otherwise as ``ampsim``.
        """
        self._check_open()
        options = replace(
            self._options,
            user=self._options.user if user is None else user,
            strict=self._options.strict if strict is None else strict,
            settings={**self._options.settings, **(settings or {})},
        )
        config = options.config()
        return _log_on(systems.share(self._system), config, options, self._inherited(autocommit))

    def copy(self, *, autocommit: bool | None = None) -> "Connection":
        """A connection to an independent copy of the system, in memory. It is cheap at any size.

        It starts with this session's settings, default database and volatile tables. No transaction may have
        uncommitted changes.
        """
        self._check_open()
        with self._turn:
            native, session = self._session.copy()
        system = SharedSystem(native, None, False, self._system.seed)
        return Connection(system, session, self._options, self._inherited(autocommit))

    def report(self, path: StrPath, *, title: str = "The requests so far") -> None:
        """Writes an HTML report of the requests of all the system's connections, with pictures of the costliest."""
        self._check_open()
        with self._turn:
            self._session.write_report(path, title)

    def __enter__(self) -> Self:
        self._check_open()
        return self

    def __exit__(self, kind: type[BaseException] | None, error: object, traceback: TracebackType | None) -> None:
        try:
            if kind is None and not self.closed:
                self.commit()
        finally:
            # The exception says enough.
            self._has_uncommitted_changes = False
            self.close()

    def __repr__(self) -> str:
        return f"<ampsim.Connection to {self._system.path or 'a system in memory'}{', closed' * self.closed}>"

    def _inherited(self, autocommit: bool | None) -> bool | None:
        return self._autocommit if autocommit is None else autocommit

    def _send(
        self, text: str, method: Callable[..., _native.Outcome], *arguments: object
    ) -> tuple[Request, list[_native.Response], errors.Error | None]:
        if not isinstance(text, str):
            raise errors.ProgrammingError(f"A request must be a str, not {type(text).__name__}.")
        with self._turn:
            responses: list[_native.Response] = []
            is_meant = False
            try:
                line = _callers_line() if self.line is None else self.line
                outcome = method(self._session, (text, line, self.autocommit), *arguments)
                responses, error = outcome.responses(), outcome.error()
                is_meant = error is None or (error.code == errors.USER_ABORT and bool(_ABORT.match(text)))
            finally:
                has_changed = any(response.activity_name not in _READS for response in responses)
                has_lost_changes = self._follow_transaction(has_changed, is_meant)
        request = Request(text, outcome, has_results=bool(responses))
        for observer in self.observers:
            observer(request)
        if error is not None:
            error.span = _in_characters(text, outcome.error_span())
            if has_lost_changes:
                error.hint = f"{error.hint or ''} The whole transaction was rolled back.".lstrip()
        return request, responses, error

    def _follow_transaction(self, has_changed: bool, is_meant: bool) -> bool:
        """Notes what a request did to the transaction, and tells whether its failure undid earlier changes."""
        if self.in_transaction:
            self._has_uncommitted_changes |= has_changed
            return False
        has_lost_changes = self._has_uncommitted_changes and not is_meant
        self._has_lost_changes |= has_lost_changes and not self.autocommit
        self._has_committed_changes |= has_changed
        self._has_uncommitted_changes = False
        return has_lost_changes

    def _check_open(self) -> None:
        if self.closed:
            raise errors.InterfaceError("The connection is closed.")


_open_connections: weakref.WeakSet[Connection] = weakref.WeakSet()


@atexit.register
def _log_all_off() -> None:
    """All are cancelled first, since a daemon thread's request would hold up the logoff of every other session."""
    connections = list(_open_connections)
    for connection in connections:
        connection.cancel()
    for connection in connections:
        # By now a finalizer may refuse to run.
        if connection._log_off.detach():
            _log_off(connection._session, connection._system)


def _names(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _callers_line() -> int:
    """The line that sent a request, for reports. It is outside this package and the libraries that wrap it."""
    frame: FrameType | None = sys._getframe(1)
    while frame and str(frame.f_globals.get("__name__")).startswith(("ampsim.", "sqlalchemy.", "pandas.")):
        frame = frame.f_back
    return (frame and frame.f_lineno) or 0


def _in_characters(text: str, span: tuple[int, int] | None) -> tuple[int, int] | None:
    if span is None:
        return None
    encoded = text.encode()
    start, end = (len(encoded[:bound].decode(errors="ignore")) for bound in span)
    return start, end
