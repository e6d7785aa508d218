"""The dialect: its URLs, connections and transactions, and what Teradata's SQL can do."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy import URL, Connection, Index, Table, exc, pool, util
from sqlalchemy.engine import default
from sqlalchemy.schema import ForeignKeyConstraint
from sqlalchemy.sql import compiler

import ampsim
from ampsim import _native

from .ddl import DDLCompiler
from .reflection import ReflectingDialect
from .statements import StatementCompiler
from .types import IMPLEMENTATIONS, TypeCompiler

# A URL's other options are settings.
_CONNECT_OPTIONS = {
    "amps": int,
    "threads": int,
    "seed": int,
    "profile": str,
    "strict": util.asbool,
    "read_only": util.asbool,
}

# How the names of the kinds of DDL statement begin.
_DDL = ("Create ", "Replace ", "Alter", "Drop ", "Rename", "Comment", "Modify ", "Delete Database", "Collect ")


class IdentifierPreparer(compiler.IdentifierPreparer):
    def _requires_quotes(self, value: str) -> bool:
        # Teradata keeps a name's case and ignores it, with or without quotes.
        return _native.quote_identifier(value) != value


class ExecutionContext(default.DefaultExecutionContext):
    _lastrowid: Any = None

    def post_exec(self) -> None:
        # SQLAlchemy may ask for these only after it has closed the cursor.
        self._rowcount, self._lastrowid = self.cursor.rowcount, self.cursor.lastrowid
        while getattr(self.compiled, "is_several_inserts", False) and self.cursor.nextset():
            self._rowcount += self.cursor.rowcount

    def get_lastrowid(self) -> Any:
        return self._lastrowid


class AmpsimDialect(ReflectingDialect):
    name = "ampsim"
    driver = "ampsim"
    poolclass = pool.QueuePool

    statement_compiler = StatementCompiler
    ddl_compiler = DDLCompiler
    type_compiler_cls = TypeCompiler
    preparer = IdentifierPreparer
    execution_ctx_cls = ExecutionContext
    colspecs = IMPLEMENTATIONS

    max_identifier_length = 128
    supports_statement_cache = True
    supports_comments = True
    supports_default_values = True
    supports_default_metavalue = True
    supports_empty_insert = False
    supports_identity_columns = True
    supports_multivalues_insert = True
    supports_native_decimal = True
    cte_follows_insert = True
    if hasattr(compiler, "AggregateOrderByStyle"):
        aggregate_order_by_style = compiler.AggregateOrderByStyle.INLINE

    construct_arguments = [  # noqa: RUF012
        (
            Table,
            {
                "primary_index": None,
                "unique_primary_index": None,
                "partition_by": None,
                "multiset": True,
                "fallback": None,
                "preserve_rows": True,
            },
        ),
        (Index, {"order_by_values": None, "order_by_hash": None}),
        (ForeignKeyConstraint, {"checked": True}),
    ]

    def __init__(self, json_serializer: Any = None, json_deserializer: Any = None, **kw: Any) -> None:
        super().__init__(**kw)
        self._json_serializer = json_serializer
        self._json_deserializer = json_deserializer
        # It keeps a system in memory alive for as long as its engine, whatever the pool closes.
        self._system: ampsim.Connection | None = None
        self._system_lock = threading.Lock()
        #: Each is called with the request of every statement that the engine runs.
        self.observers: list[Callable[[ampsim.Request], object]] = []

    @classmethod
    def import_dbapi(cls) -> Any:
        return ampsim

    def create_connect_args(self, url: URL) -> Any:
        if url.host or url.port or url.username:
            raise exc.ArgumentError(
                "An ampsim URL has no host or user. Write ampsim:///shop.ampsim, with three slashes, "
                "or ampsim:// for a system in memory."
            )
        options: dict[str, Any] = {"settings": {}}
        for name, values in url.normalized_query.items():
            if name not in _CONNECT_OPTIONS:
                options["settings"][name] = values[-1]
                continue
            try:
                options[name] = _CONNECT_OPTIONS[name](values[-1])  # type: ignore[operator]
            except ValueError:
                raise exc.ArgumentError(f"The URL's {name} cannot be {values[-1]!r}.") from None
        return [url.database], options

    def connect(self, database: str | None = None, *, system: ampsim.Connection | None = None, **options: Any) -> Any:
        """`system`, from `connect_args`, is a connection whose system the engine is to share."""
        # In Teradata mode, a text that is too long is cut without a word, and any failure undoes
        # the whole transaction.
        settings = {"transaction_mode": "ansi", **options.pop("settings", {})}
        if system is not None:
            if database or options.keys() - {"strict"}:
                raise exc.ArgumentError("With a system, the URL can give only strict and settings.")
            return system.session(settings=settings, **options)
        if database not in (None, "", ":memory:"):
            return ampsim.connect(database, settings=settings, **options)
        with self._system_lock:
            self._system = self._system or ampsim.connect(settings=settings, **options)
        return self._system.session()

    def on_connect(self) -> Any:
        def wait_for_commits(connection: ampsim.Connection) -> None:
            connection.autocommit = False

        return wait_for_commits

    def is_disconnect(self, e: Exception, connection: Any, cursor: Any) -> bool:
        return isinstance(e, ampsim.InterfaceError) and connection is not None and connection.closed

    def do_commit(self, dbapi_connection: Any) -> None:
        try:
            dbapi_connection.commit()
        except ampsim.Error:
            # SQLAlchemy takes the transaction for ended, and would leave the rest of it to the next.
            dbapi_connection.rollback()
            raise

    def do_execute(self, cursor: Any, statement: str, parameters: Any, context: Any = None) -> None:
        """DDL commits, since Teradata takes nothing else after it."""
        compiled, connection = getattr(context, "compiled", None), cursor.connection
        if getattr(compiled, "is_needless", False):
            return
        allowed_error = getattr(compiled, "allowed_error", None)
        if allowed_error is not None:
            self.do_commit(connection)
        try:
            with self._observing(connection):
                cursor.execute(statement, parameters or None)
        except ampsim.Error as error:
            if allowed_error is None or error.code != allowed_error:
                raise
        if allowed_error is not None or (cursor.activity_name or "").startswith(_DDL):
            self.do_commit(connection)

    def do_execute_no_params(self, cursor: Any, statement: str, context: Any = None) -> None:
        self.do_execute(cursor, statement, None, context)

    def do_executemany(self, cursor: Any, statement: str, parameters: Any, context: Any = None) -> None:
        with self._observing(cursor.connection):
            cursor.executemany(statement, parameters)

    @contextmanager
    def _observing(self, connection: ampsim.Connection) -> Iterator[None]:
        """Not for the connection's whole life, which would show the dialect's own requests too."""
        added = list(self.observers)
        connection.observers += added
        try:
            yield
        finally:
            for observer in added:
                connection.observers.remove(observer)

    def get_isolation_level_values(self, dbapi_conn: Any) -> Any:
        return ["SERIALIZABLE", "READ UNCOMMITTED", "AUTOCOMMIT"]

    def get_isolation_level(self, dbapi_connection: Any) -> Any:
        setting = dbapi_connection.execute("SHOW read_uncommitted").fetchone()[0]
        return "READ UNCOMMITTED" if setting == "on" else "SERIALIZABLE"

    def set_isolation_level(self, dbapi_connection: Any, level: Any) -> None:
        if level != "AUTOCOMMIT":
            dbapi_connection.execute(f"SET SESSION CHARACTERISTICS AS TRANSACTION ISOLATION LEVEL {level}")
            dbapi_connection.commit()
        dbapi_connection.autocommit = level == "AUTOCOMMIT"

    def detect_autocommit_setting(self, dbapi_conn: Any) -> bool:
        return bool(dbapi_conn.autocommit)

    def _get_server_version_info(self, connection: Connection) -> tuple[int, ...]:
        return tuple(int(part) for part in ampsim.__version__.split(".") if part.isdigit())

    def _get_default_schema_name(self, connection: Connection) -> str:
        return str(connection.connection.execute("SELECT DATABASE").fetchone()[0])
