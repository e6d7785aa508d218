"""Reshapes a SELECT whose LIMIT or OFFSET Teradata cannot take where it stands."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

import sqlalchemy
from sqlalchemy import exc
from sqlalchemy.sql import elements, operators, visitors

#: A parenthesis or a comma, or else a quoted text or a comment, in which they mean nothing.
SYMBOL = re.compile(r"""'[^']*'|"[^"]*"|--[^\r\n]*|/\*.*?\*/|[(),]""", re.DOTALL)
_POSITION = re.compile(r"\s*(\d+)(?:\s+(asc|desc))?(?:\s+nulls\s+(first|last))?\s*", re.IGNORECASE)
_MODIFIERS = {"desc": operators.desc_op, "first": operators.nulls_first_op, "last": operators.nulls_last_op}


@dataclass(frozen=True)
class SortKey:
    """An item of ORDER BY: its value, and its DESC and NULLS LAST from the outermost inwards."""

    value: Any
    modifiers: tuple[Any, ...] = ()

    def on(self, value: Any) -> Any:
        """The same direction, on another value."""
        for modifier in reversed(self.modifiers):
            value = elements.UnaryExpression(value, modifier=modifier)
        return value


def sort_keys(select: Any) -> list[SortKey]:
    """The ORDER BY, with the select list's expressions in the place of names and positions."""
    return [key for clause in select._order_by_clauses for key in _resolve(clause, select, ())]


def is_directed(clause: Any) -> bool:
    """Whether it is ASC, DESC, NULLS FIRST or NULLS LAST of its `element`."""
    modifier: Any = getattr(clause, "modifier", None)
    return operators.is_ordering_modifier(modifier)


def _resolve(clause: Any, select: Any, modifiers: tuple[Any, ...]) -> list[SortKey]:
    if isinstance(clause, elements._label_reference):
        return _resolve(clause.element, select, modifiers)
    if is_directed(clause):
        return _resolve(clause.element, select, (*modifiers, clause.modifier))
    if isinstance(clause, elements._textual_label_reference):
        named = (it for it in select.selected_columns if clause.element in _names(it))
        return [SortKey(next(named, clause), modifiers)]
    text = clause.name if getattr(clause, "is_literal", False) else getattr(clause, "text", "")
    parts = _items(text)
    if not any(map(_POSITION.fullmatch, parts)):
        return [SortKey(clause, modifiers)]
    return [_positional(part, select, modifiers) for part in parts]


def _items(text: str) -> list[str]:
    """The parts between a list's own commas, without their comments."""
    text = SYMBOL.sub(lambda symbol: " " if symbol[0][0] in "-/" else symbol[0], text)
    items, depth, start = [], 0, 0
    for symbol in SYMBOL.finditer(text):
        depth += {"(": 1, ")": -1}.get(symbol[0], 0)
        if symbol[0] == "," and depth == 0:
            items.append(text[start : symbol.start()])
            start = symbol.end()
    return [*items, text[start:]]


def _names(column: Any) -> set[str | None]:
    inner = column.element if isinstance(column, elements.Label) else column
    return {getattr(column, "name", None), column.key, inner._tq_label}


def _positional(text: str, select: Any, modifiers: tuple[Any, ...]) -> SortKey:
    found = _POSITION.fullmatch(text)
    if found is None:
        return SortKey(sqlalchemy.text(text), modifiers)
    columns, position = list(select.selected_columns), int(found[1])
    if _has_unknown_columns(select) or not 1 <= position <= len(columns):
        raise exc.CompileError(f"The column of ORDER BY {position} is not known. Name it.")
    words = [(word or "").lower() for word in (found[3], found[2])]
    return SortKey(columns[position - 1], modifiers + tuple(_MODIFIERS[word] for word in words if word in _MODIFIERS))


def needs_rows_first(select: Any) -> bool:
    """Whether it has DISTINCT or sorts by a window function, which TOP and QUALIFY come before."""
    parts = (part for key in sort_keys(select) for part in visitors.iterate(key.value))
    return bool(select._distinct) or any(isinstance(part, elements.Over) for part in parts)


def limit_inside(select: Any) -> Any:
    """A SELECT of all of a derived table, which has the limit."""
    rows = select.subquery()
    return sqlalchemy.select(*_columns(select, rows)).select_from(rows)


def limit_outside(select: Any) -> Any:
    """A SELECT that has the order and the limit, of a derived table that has all else."""
    keys = sort_keys(select)
    if keys and _has_unknown_columns(select):
        raise exc.CompileError("A sorted and limited SELECT DISTINCT must list its columns.")
    carried = [key for key in keys if not isinstance(key.value, elements.TextClause)]
    labels = [elements.Label(None, key.value) for key in carried]
    rows = select.order_by(None).limit(None).offset(None).add_columns(*labels).subquery()
    columns = _columns(select, rows)
    shown = len(columns) - len(labels)
    sorted_by = dict(zip(map(id, carried), columns[shown:], strict=True))
    order = [key.on(sorted_by.get(id(key), key.value)) for key in keys]
    outer = sqlalchemy.select(*columns[:shown]).select_from(rows).order_by(*order)
    for part in ("_limit_clause", "_offset_clause", "_fetch_clause", "_fetch_clause_options"):
        setattr(outer, part, getattr(select, part))
    return outer


def _columns(select: Any, rows: Any) -> list[Any]:
    return [sqlalchemy.literal_column("*")] if _has_unknown_columns(select) else list(rows.c)


def _has_unknown_columns(select: Any) -> bool:
    return any(
        isinstance(column, elements.TextClause) or getattr(column, "name", "").endswith("*")
        for column in select._all_selected_columns
    )
