"""The columns of a result, and the type objects of PEP 249."""

import datetime as dt
from collections.abc import Container
from decimal import Decimal
from typing import NamedTuple
from uuid import UUID

from . import _native
from .values import TYPES


class _Fields(NamedTuple):
    name: str
    type_code: type
    display_size: None
    internal_size: int | None
    precision: int | None
    scale: int | None
    null_ok: bool


class Column(_Fields):
    """The seven items of PEP 249, and three more attributes.

    ``type_code`` is the class of the column's values. ``internal_size`` is the most characters of a text, or else
    the bytes of a value.
    """

    type_name: str
    """In Teradata's spelling, such as ``DECIMAL(15,2)``."""
    title: str
    """The heading for a report: its TITLE, or else its name."""
    kind: str
    """The family of its type, such as ``decimal`` or ``time_interval``."""


def describe(response: _native.Response, text_kinds: Container[str]) -> list[Column]:
    columns = []
    for name, title, kind, type_name, length, precision, scale, nullable in response.columns():
        python_type = str if kind in text_kinds else TYPES.get(kind, str)
        column = Column(name, python_type, None, length, precision, scale, nullable)
        column.type_name, column.title, column.kind = type_name, title, kind
        columns.append(column)
    return columns


class TypeObject:
    """Equals the ``type_code`` of each column of its group."""

    def __init__(self, name: str, *types: type) -> None:
        self._name, self._types = name, types

    def __eq__(self, other: object) -> bool:
        return other is self or any(other is known for known in self._types)

    def __hash__(self) -> int:
        return hash(self._name)

    def __repr__(self) -> str:
        return f"ampsim.{self._name}"


STRING = TypeObject("STRING", str, UUID)
BINARY = TypeObject("BINARY", bytes)
NUMBER = TypeObject("NUMBER", bool, int, float, Decimal)
DATETIME = TypeObject("DATETIME", dt.date, dt.time, dt.datetime, dt.timedelta)
# No result has a column of row ids.
ROWID = TypeObject("ROWID")
