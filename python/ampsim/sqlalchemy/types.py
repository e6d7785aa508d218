"""Teradata's own types, and how SQLAlchemy's types are written, bound and read."""

from __future__ import annotations

import datetime
import decimal
import json
from collections.abc import Callable
from typing import Any

from sqlalchemy import Column, exc
from sqlalchemy.engine import Dialect
from sqlalchemy.sql import compiler, sqltypes
from sqlalchemy.sql.type_api import NativeForEmulated, TypeEngine

from . import design

LONGEST_VARCHAR = 32_000
LONGEST_VARBYTE = 64_000

Processor = Callable[[Any], Any]


class BYTEINT(sqltypes.Integer):
    """An integer of one byte."""

    __visit_name__ = "BYTEINT"


class NUMBER(sqltypes.Numeric[Any]):
    """A decimal number of up to 38 significant digits, with a floating point."""

    __visit_name__ = "NUMBER"


class _CharacterType(sqltypes.String):
    def __init__(
        self,
        length: int | None = None,
        collation: str | None = None,
        *,
        latin: bool = False,
        casespecific: bool = True,
    ) -> None:
        super().__init__(length, collation)
        self.latin = latin
        self.casespecific = casespecific


class CHAR(_CharacterType, sqltypes.CHAR):
    """A CHAR that may be LATIN, or NOT CASESPECIFIC."""


class VARCHAR(_CharacterType, sqltypes.VARCHAR):
    """A VARCHAR that may be LATIN, or NOT CASESPECIFIC."""


class CLOB(_CharacterType, sqltypes.CLOB):
    """A CLOB that may be LATIN, or NOT CASESPECIFIC."""


class TIME(sqltypes.TIME):
    """A TIME with `precision` digits after the seconds' point."""

    def __init__(self, timezone: bool = False, precision: int = 6) -> None:
        super().__init__(timezone)
        self.precision = precision


class TIMESTAMP(sqltypes.TIMESTAMP):
    """A TIMESTAMP with `precision` digits after the seconds' point."""

    def __init__(self, timezone: bool = False, precision: int = 6) -> None:
        super().__init__(timezone)
        self.precision = precision


class INTERVAL(NativeForEmulated, sqltypes._AbstractInterval):
    """An INTERVAL, with its fields as SQL has them, such as `YEAR(2) TO MONTH`."""

    __visit_name__ = "INTERVAL"
    native = True

    def __init__(self, fields: str = "DAY(4) TO SECOND(6)") -> None:
        self.fields = fields

    @classmethod
    def adapt_emulated_to_native(cls, impl: Any, **kw: Any) -> INTERVAL:
        days = 4 if impl.day_precision is None else min(impl.day_precision, 4)
        fraction = 6 if impl.second_precision is None else min(impl.second_precision, 6)
        return cls(f"DAY({days}) TO SECOND({fraction})")

    @property
    def python_type(self) -> type:
        return str if self.fields.startswith(("YEAR", "MONTH")) else datetime.timedelta

    def literal_processor(self, dialect: Dialect) -> Processor:
        def write(value: datetime.timedelta) -> str:
            sign, size = "-" if value.days < 0 else "", abs(value)
            clock = (datetime.datetime.min + (size - datetime.timedelta(size.days))).time()
            return f"INTERVAL {sign}'{size.days} {clock}' DAY TO SECOND"

        return write


class PERIOD(TypeEngine[Any]):
    """A PERIOD, with the type of its bounds as SQL has it, such as `TIMESTAMP(0)`."""

    __visit_name__ = "PERIOD"

    def __init__(self, bound: str = "DATE") -> None:
        self.bound = bound


class _Integer(sqltypes.Integer):
    def result_processor(self, dialect: Dialect, coltype: object) -> Processor | None:
        if coltype is int:
            return None

        # In ANSI mode, Teradata's COUNT is a DECIMAL.
        def read(value: Any) -> Any:
            is_whole = isinstance(value, decimal.Decimal) and value == int(value)
            return int(value) if is_whole else value

        return read


class _String(sqltypes.String):
    def bind_processor(self, dialect: Dialect) -> Processor:
        # Teradata would write a number by its FORMAT, with blanks before it and digits lost.
        numbers = (int, float, decimal.Decimal)
        return lambda value: str(value) if type(value) in (*numbers, bool) else value


class _Date(sqltypes.Date):
    def literal_processor(self, dialect: Dialect) -> Processor:
        return lambda value: f"DATE '{datetime.date.isoformat(value)}'"


class _Time(sqltypes.Time):
    def literal_processor(self, dialect: Dialect) -> Processor:
        return lambda value: f"TIME '{value.isoformat()}'"


class _DateTime(sqltypes.DateTime):
    def literal_processor(self, dialect: Dialect) -> Processor:
        def write(value: datetime.date) -> str:
            if not isinstance(value, datetime.datetime):
                value = datetime.datetime.combine(value, datetime.time())
            return f"TIMESTAMP '{value.isoformat(' ')}'"

        return write


class _Binary(sqltypes._Binary):
    def literal_processor(self, dialect: Dialect) -> Processor:
        return lambda value: f"'{value.hex()}'XB"


class _JsonPath(sqltypes.JSON.JSONPathType):
    def bind_processor(self, dialect: Dialect) -> Processor:
        def write(value: Any) -> str:
            steps = [value] if isinstance(value, (str, int)) else value
            return "$" + "".join(f"[{json.dumps(step, ensure_ascii=False)}]" for step in steps)

        return write

    def literal_processor(self, dialect: Dialect) -> Processor:
        path, quote = self.bind_processor(dialect), self.string_literal_processor(dialect)
        return lambda value: quote(path(value)) if quote else None


class _JsonIndex(_JsonPath, sqltypes.JSON.JSONIndexType):
    """A path of one step."""


#: The classes that bind and read the values of SQLAlchemy's types.
IMPLEMENTATIONS: dict[type[TypeEngine[Any]], type[TypeEngine[Any]]] = {
    sqltypes.Integer: _Integer,
    sqltypes.String: _String,
    sqltypes.Enum: sqltypes.Enum,
    sqltypes.Date: _Date,
    sqltypes.Time: _Time,
    sqltypes.DateTime: _DateTime,
    sqltypes.Interval: INTERVAL,
    sqltypes._Binary: _Binary,
    sqltypes.JSON.JSONPathType: _JsonPath,
    sqltypes.JSON.JSONIndexType: _JsonIndex,
}


class TypeCompiler(compiler.GenericTypeCompiler):
    """Writes a type so that it holds all that its Python values can."""

    def visit_BYTEINT(self, type_: Any, **kw: Any) -> str:
        return "BYTEINT"

    visit_BOOLEAN = visit_BYTEINT

    def visit_FLOAT(self, type_: Any, **kw: Any) -> str:
        return "FLOAT"

    visit_DOUBLE = visit_DOUBLE_PRECISION = visit_REAL = visit_FLOAT

    def visit_NUMBER(self, type_: Any, **kw: Any) -> str:
        if type_.precision is None and type_.scale is None:
            return "NUMBER"
        return f"NUMBER({type_.precision or '*'}, {type_.scale or 0})"

    def visit_DECIMAL(self, type_: Any, **kw: Any) -> str:
        # A bare DECIMAL has five digits and no fraction.
        if type_.precision is None:
            return self.visit_NUMBER(type_)
        return f"DECIMAL({type_.precision}, {type_.scale or 0})"

    visit_NUMERIC = visit_DECIMAL

    def visit_CHAR(self, type_: Any, **kw: Any) -> str:
        return _character_type(f"CHAR({type_.length or 1})", type_, kw)

    visit_NCHAR = visit_CHAR

    def visit_VARCHAR(self, type_: Any, **kw: Any) -> str:
        length = type_.length or LONGEST_VARCHAR
        longest = LONGEST_VARCHAR * (2 if getattr(type_, "latin", False) else 1)
        name = "VARCHAR" if length <= longest else "CLOB"
        return _character_type(f"{name}({length})", type_, kw)

    visit_NVARCHAR = visit_VARCHAR

    def visit_CLOB(self, type_: Any, **kw: Any) -> str:
        # Teradata cannot index a CLOB.
        column = kw.get("type_expression")
        if isinstance(column, Column) and design.is_indexed(column):
            return self.visit_VARCHAR(type_, **kw)
        return _character_type(f"CLOB({type_.length})" if type_.length else "CLOB", type_, kw)

    visit_TEXT = visit_NCLOB = visit_CLOB

    def visit_UUID(self, type_: Any, **kw: Any) -> str:
        return "CHAR(32) CHARACTER SET LATIN"

    visit_uuid = visit_UUID

    def visit_BINARY(self, type_: Any, **kw: Any) -> str:
        return f"BYTE({type_.length or 1})"

    def visit_VARBINARY(self, type_: Any, **kw: Any) -> str:
        return f"VARBYTE({type_.length or LONGEST_VARBYTE})"

    def visit_BLOB(self, type_: Any, **kw: Any) -> str:
        return f"BLOB({type_.length})" if type_.length else "BLOB"

    def visit_TIME(self, type_: Any, **kw: Any) -> str:
        return _clock_type("TIME", type_)

    def visit_TIMESTAMP(self, type_: Any, **kw: Any) -> str:
        return _clock_type("TIMESTAMP", type_)

    visit_DATETIME = visit_TIMESTAMP

    def visit_INTERVAL(self, type_: INTERVAL, **kw: Any) -> str:
        return f"INTERVAL {type_.fields}"

    def visit_PERIOD(self, type_: PERIOD, **kw: Any) -> str:
        return f"PERIOD({type_.bound})"

    def visit_JSON(self, type_: Any, **kw: Any) -> str:
        return "JSON CHARACTER SET UNICODE"


def _character_type(name: str, type_: sqltypes.String, kw: dict[str, Any]) -> str:
    if type_.collation:
        raise exc.CompileError("Teradata has no collation for a column.")
    text = f"{name} CHARACTER SET {'LATIN' if getattr(type_, 'latin', False) else 'UNICODE'}"
    if not getattr(type_, "casespecific", True):
        return f"{text} NOT CASESPECIFIC"
    return f"{text} CASESPECIFIC" if isinstance(kw.get("type_expression"), Column) else text


def _clock_type(name: str, type_: sqltypes.Time | sqltypes.DateTime) -> str:
    return f"{name}({getattr(type_, 'precision', 6)}){' WITH TIME ZONE' if type_.timezone else ''}"
