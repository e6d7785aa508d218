"""What the driver does for one connection. The link calls the public methods by name."""

import contextlib
import re
import threading
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import ampsim

from . import escapes, md5_function, results
from .csv_files import Dialect
from .errors import DriverError
from .options import Options
from .results import Result
from .shadow.teradatasql.link import DRIVER_VERSION, driver_message
from .summary import Summary

_DATABASE_VERSION = "20.00.00.00"
_MODES = {"DEFAULT": "teradata", "TERA": "teradata", "ANSI": "ansi"}
_NAME = r'(?:"[^"]+"|[\w$#]+)'
_INSERTED_TABLE = re.compile(rf"\s*INS(?:ERT)?\s+(?:INTO\s+)?({_NAME}(?:\s*\.\s*{_NAME})?)", re.IGNORECASE)
_CANCEL_SECONDS = 0.05


class Session:
    _connection: ampsim.Connection
    _options: Options

    def __init__(self, system: ampsim.Connection, summary: Summary) -> None:
        self.is_closed = False
        self._system, self._summary = system, summary
        self._number = 0
        self._facts: dict[str, str] = {}
        self._warnings = ""
        self._fastload_table: str | None = None
        self._calls = 0
        self._running_call: int | None = None
        self._turn = threading.RLock()

    def answer(self, method: str, arguments: tuple[object, ...]) -> tuple[str | None, object]:
        """Makes a call, and gives the text of its failure or else its value."""
        with self._turn:
            self._calls += 1
            self._running_call = self._calls
            try:
                if self.is_closed:
                    raise DriverError("The program that the stand-in ran has ended.")
                return None, getattr(self, method)(*arguments)
            except DriverError as error:
                return driver_message(str(error)), None
            except ampsim.Error as error:
                if error.code is None:
                    return driver_message(str(error)), None
                source = f"[Version {DRIVER_VERSION}] [Session {self._number}] [Teradata Database]"
                hint = f"\n {error.hint}" if error.hint else ""
                return f"{source} [Error {error.code}] {error.message}{hint}", None
            except (ValueError, OverflowError) as error:
                # Such as a file's name with a NUL in it, or a time that Python cannot hold.
                return driver_message(str(error)), None
            finally:
                self._running_call = None

    def log_on(self, parameters: dict[str, str]) -> None:
        self._options = Options.of_connection(parameters)
        mode = _MODES.get(parameters.get("tmode", "DEFAULT").upper())
        if mode is None:
            raise DriverError(f"tmode must be ANSI, TERA or DEFAULT, not {parameters['tmode']}.")
        self._connection = self._system.session(
            user=parameters.get("user"), settings={"transaction_mode": mode}, autocommit=True
        )
        self._number = self._connection.number
        self._facts = {
            "database_version": _DATABASE_VERSION,
            "driver_version": DRIVER_VERSION,
            "session_number": str(self._number),
            "getloglevel": parameters.get("log", "0"),
            "provide(connection_id)": str(self._number),
            "provide(default_connection)": "false",
            "provide(host_id)": "1",
            "provide(java_charset_name)": "UTF8",
            "provide(lob_support)": "true",
            "provide(original_hostname)": parameters.get("host", ""),
            "provide(redrive_active)": "false",
            "provide(rnp_active)": "false",
            "provide(session_charset_code)": "191",
            "provide(session_charset_name)": "UTF8",
            "provide(sip_support)": "true",
            "provide(transaction_mode)": "ANSI" if mode == "ansi" else "TERA",
        }
        if database := parameters.get("database"):
            name = database if re.fullmatch(r'"[^"]+"', database) else '"' + database.replace('"', '""') + '"'
            self._connection.execute(f"DATABASE {name}")
        self._connection.observers.append(self._summary.add)

    def execute(
        self, sql: str, batch: list[list[Any]], ignored_codes: list[int], folder: str, line: int
    ) -> list[Result]:
        """`folder` is the program's current one, and `line` is where it sent the request."""
        options = replace(self._options)
        sql = escapes.translate(sql, lambda name, arguments: self._driver_function(name, arguments, options))
        if options.is_translated_only:
            return [results.of_texts("Select", "", [sql if options.batch_report is None else options.batch_report])]
        if options.marker_types:
            sql = escapes.cast_markers(sql, options.marker_types)
        if options.read_csv is not None:
            if any(batch):
                raise DriverError("A request with teradata_read_csv takes no other values.")
            batch = Dialect(options.separator, options.quote).read(Path(folder, options.read_csv))
        self._connection.line = line
        try:
            found = self._run(sql, batch, options)
        except ampsim.Error as error:
            if not self._connection.in_transaction:
                # The driver's next commit() does not mention what this failure has rolled back.
                self.rollback()
            if error.code in ignored_codes:
                return []
            raise
        if options.write_csv is not None:
            _export(found, Path(folder, options.write_csv), Dialect(options.separator, options.quote))
        return found

    def autocommit(self) -> bool:
        return self._connection.autocommit

    def set_autocommit(self, is_on: bool) -> None:
        self._connection.autocommit = is_on

    def commit(self) -> None:
        self._warnings = ""
        self._connection.commit()

    def rollback(self) -> None:
        self._warnings = ""
        self._connection.rollback()

    def cancel(self, call: int | None) -> None:
        """From another thread, stops the call of that number if it is the one that is running."""
        if self._number and call is not None and call == self._running_call:
            self._connection.cancel()

    def abandon(self) -> None:
        """From another thread, stops any running call and refuses all later ones."""
        self.is_closed = True
        while not self._turn.acquire(timeout=_CANCEL_SECONDS):
            self.cancel(self._running_call)
        self._turn.release()

    def close(self) -> None:
        with self._turn:
            self.is_closed = True
            if self._number and not self._connection.closed:
                self._connection.rollback()
                self._connection.close()

    def _driver_function(self, name: str, arguments: list[str], options: Options) -> str:
        """Does what `{fn teradata_...}` asks, and gives the text that takes its place."""
        name = name.removeprefix("teradata_")
        written = f"{name}({','.join(arguments).lower()})" if arguments else name
        match written:
            case "autocommit_on" | "autocommit_off":
                self.set_autocommit(name == "autocommit_on")
            case "amp_count":
                return str(self._connection.amps)
            case "get_warnings":
                options.batch_report = self._warnings
            case "get_errors" | "logon_sequence_number":
                # No request is a real FastLoad, and a batch that has a bad row fails whole.
                options.batch_report = ""
            case _ if written in self._facts:
                return self._facts[written]
            case _:
                options.apply(name, arguments)
        return ""

    def _run(self, sql: str, batch: list[list[Any]], options: Options) -> list[Result]:
        if md5_function.install_for(sql, self._system):
            self._summary.note(md5_function.NOTE)
        self._warnings = ""
        self._connection.text_kinds = set(results.TEXT_KINDS)
        if not options.native_values:
            self._connection.text_kinds |= results.NATIVE_KINDS
        cursor = self._connection.cursor()
        with self._deadline(options.timeout_seconds):
            if options.tries_fastload:
                self._check_fastload(sql, options)
            if len(batch) == 1:
                cursor.execute(sql, batch[0] or None)
            else:
                cursor.executemany(sql, batch)
        self._warnings = "\n".join(str(warning) for _, warning in cursor.messages)
        return results.of_request(cursor)

    def _check_fastload(self, sql: str, options: Options) -> None:
        self._summary.note("FastLoad ran as batches of INSERTs, which cost more, and neither drop nor set aside rows.")
        if not options.requires_fastload:
            return
        insert = _INSERTED_TABLE.match(escapes.without_comments(sql))
        if insert is None:
            raise DriverError("teradata_require_fastload needs an INSERT.")
        table = insert[1]
        is_later_batch = self._connection.in_transaction and table == self._fastload_table
        if not is_later_batch and self._connection.execute(f"SELECT TOP 1 1 FROM {table}").fetchone():
            raise ampsim.errors.from_code(2636, f"{table} must be empty for Fast Loading.")
        self._fastload_table = table

    @contextlib.contextmanager
    def _deadline(self, seconds: int) -> Iterator[None]:
        if not seconds:
            yield
            return
        timer = threading.Timer(seconds, self.cancel, [self._running_call])
        timer.daemon = True
        timer.start()
        try:
            yield
        finally:
            timer.cancel()


def _export(found: list[Result], path: Path, dialect: Dialect) -> None:
    """Moves each result's rows to a file: `a.csv`, then `a_1.csv` and so on."""
    for number, result in enumerate(result for result in found if "rows" in result):
        header = [column[0] for column in result["description"]]
        numbered = path.parent / f"{path.stem}_{number}{path.suffix}"
        dialect.write(numbered if number else path, [header, *result.pop("rows")])
