"""What a `Table` and its `ampsim_` options say about how its rows are stored and indexed."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Column, Index, Table, UniqueConstraint, exc, types
from sqlalchemy.schema import ForeignKeyConstraint
from sqlalchemy.sql.type_api import TypeEngine


@dataclass(frozen=True)
class PrimaryIndex:
    """A PRIMARY INDEX clause. With no columns, it is NO PRIMARY INDEX."""

    columns: tuple[str, ...]
    unique: bool = False


def option(item: Any, name: str) -> Any:
    """The value of the keyword `ampsim_<name>` of a table, an index or a constraint."""
    return item.dialect_options["ampsim"][name]


def primary_index(table: Table) -> PrimaryIndex | None:
    """The table's primary index, or `None` to leave it to Teradata's rule."""
    declared = _declared_primary_index(table)
    if declared is not None:
        return declared
    keys = [key for key in (table.primary_key, *unique_constraints(table)) if _is_key(key)]
    if keys:
        # A unique primary index would have to hold the partitioning columns.
        return PrimaryIndex(_names(keys[0])) if option(table, "partition_by") else None
    numbered = [column.name for column in table.columns if column.identity is not None]
    if numbered:
        return PrimaryIndex((numbered[0],))
    first = next(iter(table.columns), None)
    if first is None:
        return None
    has_index = any(_names(index) == (first.name,) for index in table.indexes)
    return PrimaryIndex(() if has_index or _is_large(first.type) else (first.name,))


def unique_constraints(table: Table) -> list[UniqueConstraint]:
    """Those that say more than the primary key does."""
    return [
        constraint
        for constraint in table._sorted_constraints
        if isinstance(constraint, UniqueConstraint)
        and set(_names(constraint)) not in (set(), set(_names(table.primary_key)))
    ]


def needs_index(constraint: UniqueConstraint) -> bool:
    """Whether it must be a UNIQUE INDEX, as Teradata's UNIQUE takes only NOT NULL columns."""
    return any(column.nullable for column in constraint.columns)


def is_redundant(index: Index) -> bool:
    """Whether a key or the primary index already is this index. Teradata refuses a second."""
    table, columns = index.table, set(_names(index))
    if table is None or option(index, "order_by_values") or option(index, "order_by_hash"):
        return False
    if any(columns == set(_names(key)) for key in (table.primary_key, *unique_constraints(table))):
        return True
    declared = _declared_primary_index(table)
    if declared is None or option(table, "partition_by") or columns != set(declared.columns):
        return False
    return declared.unique or not index.unique


def is_indexed(column: Column[Any]) -> bool:
    """Whether the column is in a key, a foreign key or an index."""
    table = getattr(column, "table", None)
    if not isinstance(table, Table):
        return False
    kinds = (UniqueConstraint, ForeignKeyConstraint)
    keys = [constraint for constraint in table.constraints if isinstance(constraint, kinds)]
    declared = _declared_primary_index(table) or PrimaryIndex(())
    indexed = [declared.columns, *map(_names, (table.primary_key, *keys, *table.indexes))]
    return any(column.name in names for names in indexed)


def _declared_primary_index(table: Table) -> PrimaryIndex | None:
    columns, unique = option(table, "primary_index"), option(table, "unique_primary_index")
    if columns is not None and unique is not None:
        raise exc.CompileError(f"Table {table.name} names two primary indexes.")
    given = unique if columns is None else columns
    if given is None:
        return None
    listed = [given] if isinstance(given, (str, Column)) else given
    names = tuple(column if isinstance(column, str) else column.name for column in listed)
    return PrimaryIndex(names, unique is not None)


def _names(key: Any) -> tuple[str, ...]:
    return tuple(column.name for column in key.columns)


def _is_key(constraint: Any) -> bool:
    return len(constraint.columns) > 0 and not needs_index(constraint)


def _is_large(type_: TypeEngine[Any]) -> bool:
    while isinstance(type_, types.TypeDecorator):
        type_ = type_.impl_instance
    return isinstance(type_, (types.Text, types.LargeBinary, types.JSON))
