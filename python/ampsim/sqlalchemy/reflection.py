"""Reflection: names come from the DBC views, columns from HELP, and the rest from SHOW TABLE."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection, exc, types
from sqlalchemy.engine import default, reflection
from sqlalchemy.sql.type_api import TypeEngine

from . import table_text
from .table_text import Check, TableText
from .types import BYTEINT, CHAR, CLOB, INTERVAL, NUMBER, PERIOD, TIME, TIMESTAMP, VARCHAR

# In ANSI mode a value is case-specific, but names never are.
_ANY_CASE = "(? (NOT CASESPECIFIC))"
_OBJECTS = (
    "SELECT TableName, TableKind, CommitOpt, CommentString FROM DBC.TablesV "
    f"WHERE DatabaseName = {_ANY_CASE} AND TableKind IN ('T', 'O', 'V')"
)
_LONGEST_LOB = 2_097_088_000

_PLAIN_TYPES: dict[str, type[TypeEngine[Any]]] = {
    "I1": BYTEINT,
    "I2": types.SMALLINT,
    "I": types.INTEGER,
    "I8": types.BIGINT,
    "F": types.FLOAT,
    "DA": types.DATE,
    "JN": types.JSON,
    "BL": types.BOOLEAN,
    "UU": types.Uuid,
}
_CHARACTER_TYPES = {"CF": CHAR, "CV": VARCHAR, "CO": CLOB}
_BYTE_TYPES = {"BF": types.BINARY, "BV": types.VARBINARY, "BO": types.BLOB}
_INTERVAL_FIELDS = {
    "YR": "YEAR({})",
    "YM": "YEAR({}) TO MONTH",
    "MO": "MONTH({})",
    "DY": "DAY({})",
    "DH": "DAY({}) TO HOUR",
    "DM": "DAY({}) TO MINUTE",
    "DS": "DAY({}) TO SECOND({})",
    "HR": "HOUR({})",
    "HM": "HOUR({}) TO MINUTE",
    "HS": "HOUR({}) TO SECOND({})",
    "MI": "MINUTE({})",
    "MS": "MINUTE({}) TO SECOND({})",
    "SC": "SECOND({}, {})",
}
_PERIOD_BOUNDS = {
    "PD": "DATE",
    "PT": "TIME({})",
    "PZ": "TIME({}) WITH TIME ZONE",
    "PS": "TIMESTAMP({})",
    "PM": "TIMESTAMP({}) WITH TIME ZONE",
}


class ReflectingDialect(default.DefaultDialect):
    """The dialect's answers to an `Inspector`. A schema is a database."""

    @reflection.cache
    def get_schema_names(self, connection: Connection, **kw: Any) -> list[str]:
        return sorted(connection.exec_driver_sql("SELECT DatabaseName FROM DBC.DatabasesV").scalars())

    @reflection.cache
    def has_schema(self, connection: Connection, schema_name: str, **kw: Any) -> bool:
        return schema_name.upper() in map(str.upper, self.get_schema_names(connection, **kw))

    @reflection.cache
    def get_table_names(self, connection: Connection, schema: str | None = None, **kw: Any) -> list[str]:
        objects = self._objects(connection, schema)
        return sorted(it.TableName for it in objects if it.TableKind != "V" and it.CommitOpt == "N")

    @reflection.cache
    def get_view_names(self, connection: Connection, schema: str | None = None, **kw: Any) -> list[str]:
        names = [it.TableName for it in self._objects(connection, schema) if it.TableKind == "V"]
        return sorted(names + self._dictionary_views(connection, schema))

    @reflection.cache
    def get_temp_table_names(self, connection: Connection, schema: str | None = None, **kw: Any) -> list[str]:
        objects = self._objects(connection, schema)
        names = [it.TableName for it in objects if it.CommitOpt != "N"]
        return sorted(names + self._volatile_tables(connection, schema))

    @reflection.cache
    def has_table(self, connection: Connection, table_name: str, schema: str | None = None, **kw: Any) -> bool:
        self._ensure_has_table_connection(connection)
        try:
            self._find(connection, table_name, schema)
        except exc.NoSuchTableError:
            return False
        return True

    @reflection.cache
    def get_view_definition(self, connection: Connection, view_name: str, schema: str | None = None, **kw: Any) -> str:
        kind, _ = self._find(connection, view_name, schema, info_cache=kw.get("info_cache"))
        if kind != "V":
            raise exc.NoSuchTableError(view_name)
        return self._show(connection, "VIEW", view_name, schema)

    def get_table_comment(self, connection: Connection, table_name: str, schema: str | None = None, **kw: Any) -> Any:
        _, comment = self._find(connection, table_name, schema, info_cache=kw.get("info_cache"))
        return {"text": comment or None}

    def get_table_options(
        self, connection: Connection, table_name: str, schema: str | None = None, **kw: Any
    ) -> dict[str, Any]:
        return dict(self._table(connection, table_name, schema, kw).options)

    @reflection.cache
    def get_columns(self, connection: Connection, table_name: str, schema: str | None = None, **kw: Any) -> list[Any]:
        table = self._table(connection, table_name, schema, kw)
        booleans = {check.column for check in table.checks if self._marks_boolean(check)}
        listed = connection.exec_driver_sql(f"HELP COLUMN {self._qualified(table_name, schema)}.*")
        columns = []
        for row in listed.mappings():
            name = row["Column Name"]
            is_boolean = name in booleans and row["Type"] == "I1"
            column = {
                "name": name,
                "type": types.BOOLEAN() if is_boolean else _column_type(row),
                "nullable": row["Nullable"] == "Y",
                "default": row["Default value"],
                "comment": row["Comment"] or None,
                "autoincrement": name in table.identities,
            }
            if name in table.identities:
                column["identity"] = dict(table.identities[name])
            columns.append(column)
        return columns

    def get_pk_constraint(self, connection: Connection, table_name: str, schema: str | None = None, **kw: Any) -> Any:
        key = self._table(connection, table_name, schema, kw).primary_key
        return {"name": key and key.name, "constrained_columns": list(key.columns) if key else []}

    def get_foreign_keys(
        self, connection: Connection, table_name: str, schema: str | None = None, **kw: Any
    ) -> list[Any]:
        def referred_schema(database: str) -> str | None:
            is_own = database.upper() == (schema or self.default_schema_name or "").upper()
            return schema if is_own else database

        return [
            {
                "name": key.name,
                "constrained_columns": list(key.columns),
                "referred_schema": referred_schema(key.parent_database),
                "referred_table": key.parent,
                "referred_columns": list(key.parent_columns),
                "options": {} if key.checked else {"ampsim_checked": False},
            }
            for key in _by_name(self._table(connection, table_name, schema, kw).foreign_keys)
        ]

    def get_indexes(self, connection: Connection, table_name: str, schema: str | None = None, **kw: Any) -> list[Any]:
        table = self._table(connection, table_name, schema, kw)
        indexes = []
        for key in _by_name(table.indexes + table.unique_constraints):
            index = {"name": key.name, "column_names": list(key.columns), "unique": key.unique}
            if key.options:
                index["dialect_options"] = dict(key.options)
            if key in table.unique_constraints:
                index["duplicates_constraint"] = key.name or "UNIQUE"
            indexes.append(index)
        return indexes

    def get_unique_constraints(
        self, connection: Connection, table_name: str, schema: str | None = None, **kw: Any
    ) -> list[Any]:
        # A unique index counts, since a constraint on columns that may be NULL is made as one.
        table = self._table(connection, table_name, schema, kw)
        constraints = []
        for key in _by_name(table.unique_constraints + [it for it in table.indexes if it.unique]):
            constraint = {"name": key.name, "column_names": list(key.columns)}
            if key in table.indexes:
                constraint["duplicates_index"] = key.name or "UNIQUE INDEX"
            constraints.append(constraint)
        return constraints

    def get_check_constraints(
        self, connection: Connection, table_name: str, schema: str | None = None, **kw: Any
    ) -> list[Any]:
        checks = _by_name(self._table(connection, table_name, schema, kw).checks)
        return [{"name": it.name, "sqltext": it.condition} for it in checks if not self._marks_boolean(it)]

    def _marks_boolean(self, check: Check) -> bool:
        found = re.fullmatch(r'"?(.+?)"? IN \(0, 1\)', check.condition, re.DOTALL)
        return check.name is None and found is not None and found[1].replace('""', '"') == check.column

    def _table(self, connection: Connection, name: str, schema: str | None, kw: dict[str, Any]) -> TableText:
        return self._read_table(connection, name, schema, info_cache=kw.get("info_cache"))

    @reflection.cache
    def _read_table(self, connection: Connection, name: str, schema: str | None, **kw: Any) -> TableText:
        kind, _ = self._find(connection, name, schema, **kw)
        if kind == "V":
            return TableText()
        return table_text.read(self._show(connection, "TABLE", name, schema))

    @reflection.cache
    def _find(self, connection: Connection, name: str, schema: str | None, **kw: Any) -> tuple[str, str | None]:
        """The object's kind and comment. No request fails, as that may undo the transaction."""
        if name.upper() in map(str.upper, self._volatile_tables(connection, schema, **kw)):
            return "T", None
        if name.upper() in map(str.upper, self._dictionary_views(connection, schema)):
            return "V", None
        named = f"{_OBJECTS} AND TableName = {_ANY_CASE}"
        found = connection.exec_driver_sql(named, (schema or self.default_schema_name, name)).first()
        if found is None:
            raise exc.NoSuchTableError(f"{schema}.{name}" if schema else name)
        return found.TableKind, found.CommentString

    def _objects(self, connection: Connection, schema: str | None) -> list[Any]:
        return list(connection.exec_driver_sql(_OBJECTS, (schema or self.default_schema_name,)))

    @reflection.cache
    def _volatile_tables(self, connection: Connection, schema: str | None, **kw: Any) -> list[str]:
        return [] if schema else list(connection.exec_driver_sql("HELP VOLATILE TABLE").scalars())

    def _dictionary_views(self, connection: Connection, schema: str | None) -> list[str]:
        """DBC.TablesV does not list itself and its like."""
        if (schema or "").upper() != "DBC":
            return []
        return [name for name, kind, _ in connection.exec_driver_sql("HELP DATABASE DBC") if kind == "V"]

    def _show(self, connection: Connection, kind: str, name: str, schema: str | None) -> str:
        return "".join(connection.exec_driver_sql(f"SHOW {kind} {self._qualified(name, schema)}").scalars())

    def _qualified(self, name: str, schema: str | None) -> str:
        return ".".join(map(self.identifier_preparer.quote_identifier, filter(None, (schema, name))))


def _by_name(constraints: list[Any]) -> list[Any]:
    return sorted(constraints, key=lambda constraint: constraint.name or "")


def _column_type(column: Mapping[Any, Any]) -> TypeEngine[Any]:
    """The type in a row of HELP COLUMN."""
    code, size = column["Type"], column["Max Length"]
    digits, fraction = column["Decimal Total Digits"], column["Decimal Fractional Digits"]
    if code in _CHARACTER_TYPES:
        latin, casespecific = column["Char Type"] == 1, column["UpperCase"] in ("C", "B")
        if size is None or size >= _LONGEST_LOB:
            return CLOB(latin=latin, casespecific=casespecific)
        return _CHARACTER_TYPES[code](size if latin else size // 2, latin=latin, casespecific=casespecific)
    if code in _BYTE_TYPES:
        return _BYTE_TYPES[code](None if size >= _LONGEST_LOB else size)
    if code in ("D", "N"):
        return (types.DECIMAL if code == "D" else NUMBER)(digits, fraction)
    if code in ("AT", "TZ"):
        return TIME(code == "TZ", fraction)
    if code in ("TS", "SZ"):
        return TIMESTAMP(code == "SZ", fraction)
    if code in _INTERVAL_FIELDS:
        return INTERVAL(_INTERVAL_FIELDS[code].format(digits, fraction))
    if code in _PERIOD_BOUNDS:
        return PERIOD(_PERIOD_BOUNDS[code].format(fraction))
    return _PLAIN_TYPES[code]()
