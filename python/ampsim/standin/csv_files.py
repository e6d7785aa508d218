"""The files of `{fn teradata_read_csv}` and `{fn teradata_write_csv}`.

An empty field is NULL and a quoted one is the empty text, which Python's `csv` cannot tell apart.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from .errors import DriverError


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str

    def __post_init__(self) -> None:
        marks = {self.separator, self.quote} - {"\r", "\n"}
        if [len(mark) for mark in marks] != [1, 1]:
            raise DriverError("field_sep and field_quote must be two different characters.")

    def read(self, path: Path) -> list[list[str | None]]:
        """The records after the header."""
        try:
            text = path.read_bytes().decode("utf-8-sig")
        except (OSError, UnicodeError) as error:
            raise DriverError(f"Cannot read {path}: {error}") from error
        separator, quote = re.escape(self.separator), re.escape(self.quote)
        quoted = f"{quote}([^{quote}]*(?:{quote}{quote}[^{quote}]*)*){quote}"
        field = re.compile(f"(?:{quoted}|([^{separator}{quote}\r\n]*))({separator}|\r?\n|\\Z)")
        records: list[list[str | None]] = []
        record: list[str | None] = []
        position = 0
        while position < len(text) or record:
            found = field.match(text, position)
            if found is None:
                line = text.count("\n", 0, position) + 1
                raise DriverError(f"Line {line} of {path} has a quote out of place.")
            if found[1] is None:
                record.append(found[2] or None)
            else:
                record.append(found[1].replace(self.quote * 2, self.quote))
            position = found.end()
            if found[3] != self.separator:
                records.append(record)
                record = []
        # A blank line is a NULL only in a file of one column.
        rows = [record for record in records[1:] if record != [None] or len(records[0]) == 1]
        if not rows:
            raise DriverError(f"{path} has no record after its header.")
        return rows

    def write(self, path: Path, records: Iterable[Sequence[object]]) -> None:
        lines = [self.separator.join(map(self._field, record)) + "\r\n" for record in records]
        try:
            path.write_bytes("".join(lines).encode())
        except OSError as error:
            raise DriverError(f"Cannot write {path}: {error}") from error

    def _field(self, value: object) -> str:
        if value is None:
            return ""
        if isinstance(value, bytes):
            raise DriverError("Bytes cannot be exported to a CSV file.")
        # str() would write 0.00000000 as 0E-8.
        text = format(value, "f") if isinstance(value, Decimal) else str(value)
        if text and not any(mark in text for mark in (self.separator, self.quote, "\r", "\n")):
            return text
        return self.quote + text.replace(self.quote, self.quote * 2) + self.quote
