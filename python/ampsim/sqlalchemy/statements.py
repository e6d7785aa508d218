"""Writes SQLAlchemy's SELECT, INSERT, UPDATE and DELETE as Teradata's."""

# Most methods of SQLAlchemy's compilers have no annotations.
# mypy: allow-untyped-calls

from __future__ import annotations

import enum
from typing import Any

import sqlalchemy
from sqlalchemy import exc, types
from sqlalchemy.sql import elements, selectable

from . import row_limits
from .expressions import ExpressionCompiler

_ONE_ROW = " FROM (SELECT 1 AS one) AS one_row"


class Place(enum.Enum):
    """Where a query stands, which decides whether it may have ORDER BY and TOP."""

    #: It may have either.
    OUTERMOST = enum.auto()
    #: A derived table, a view or an INSERT's source. It may have TOP, and ORDER BY with that.
    TABLE = enum.auto()
    #: A subquery, or a side of a set operation. It may have neither.
    OPERAND = enum.auto()


class StatementCompiler(ExpressionCompiler):
    #: The request is one INSERT for each row of VALUES.
    is_several_inserts = False
    _latest_with_clause = ""
    _lock = ""

    # SELECT

    def visit_select(self, select_stmt: Any, **kw: Any) -> str:  # type: ignore[override]
        place = self._place(kw)
        text: str = super().visit_select(select_stmt, **{**kw, "as_value": True, "place": place})
        return self._lock + text if place is Place.OUTERMOST else text

    def _place(self, kw: dict[str, Any]) -> Place:
        if kw.pop("is_stored", False):
            return Place.TABLE
        if not self.stack:
            return Place.OUTERMOST
        is_source = isinstance(self.stack[-1]["selectable"], sqlalchemy.Insert) and kw.get("insert_into")
        is_table = kw.get("compound_index") is None and (kw.get("asfrom") or is_source)
        return Place.TABLE if is_table else Place.OPERAND

    def translate_select_structure(self, select: Any, *, place: Place, asfrom: bool, **kw: Any) -> Any:
        if not select._has_row_limiting_clause:
            return select
        if place is not Place.OPERAND and not row_limits.needs_rows_first(select):
            return select
        # A derived table is not correlated unless it is told to be.
        if select._auto_correlate and self.stack and not asfrom and len(select.get_final_froms()) > 1:
            select = select.correlate(*self.stack[-1]["asfrom_froms"])
        if place is Place.OPERAND:
            return row_limits.limit_inside(select)
        return row_limits.limit_outside(select)

    def default_from(self) -> str:
        return _ONE_ROW if self._is_in_set_operation() else ""

    def visit_label(self, label: Any, **kw: Any) -> Any:  # type: ignore[override]
        # The first SELECT of a set operation types its columns, and a bare value is only as long
        # as it is written.
        value = label.element
        if isinstance(value, elements.BindParameter) and self._is_in_set_operation():
            kw["typed_parameter"] = value
        return super().visit_label(label, **kw)

    def visit_bindparam(self, bindparam: Any, *args: Any, **kw: Any) -> Any:
        is_typed = kw.pop("typed_parameter", None) is bindparam and not bindparam.type._isnull
        text = super().visit_bindparam(bindparam, *args, **kw)
        if not is_typed:
            return text
        return f"CAST({text} AS {self.dialect.type_compiler_instance.process(bindparam.type)})"

    def _is_in_set_operation(self) -> bool:
        return len(self.stack) > 1 and isinstance(self.stack[-2]["selectable"], selectable.CompoundSelect)

    def visit_join(self, join: Any, *args: Any, **kw: Any) -> Any:
        return super().visit_join(join, *args, **{**kw, "as_value": False})

    def get_select_precolumns(self, select: Any, **kw: Any) -> str:
        text = super().get_select_precolumns(select, **kw)
        if not _takes_top(select):
            return text
        count = self.process(_count(select), **{**kw, "literal_execute": True})
        options = select._fetch_clause_options or {}
        percent = " PERCENT" if options.get("percent") else ""
        return f"{text}TOP {count}{percent}{' WITH TIES' if options.get('with_ties') else ''} "

    def order_by_clause(self, select: Any, **kw: Any) -> Any:
        # With a limit, QUALIFY must come first.
        if select._has_row_limiting_clause or kw["place"] is not Place.OUTERMOST:
            return ""
        return self._order_by(select, **kw)

    def _order_by(self, select: Any, **kw: Any) -> Any:
        if not isinstance(select, selectable.CompoundSelect) or not select._order_by_clauses:
            return super().order_by_clause(select, **kw)
        keys = (key.on(_position(select, key.value)) for key in row_limits.sort_keys(select))
        return " ORDER BY " + ", ".join(self.process(key, **kw) for key in keys)

    def _row_limit_clause(self, cs: Any, **kw: Any) -> Any:
        if _takes_top(cs):
            return self._order_by(cs, **kw)
        text = self._qualify(cs, **kw)
        if isinstance(cs, selectable.CompoundSelect):
            text = f") AS combined{text}"
        return text + (self._order_by(cs, **kw) if kw["place"] is Place.OUTERMOST else "")

    def _qualify(self, select: Any, **kw: Any) -> str:
        keys = row_limits.sort_keys(select)
        if isinstance(select, selectable.CompoundSelect):
            order = [self.process(key.on(self._by_name(key.value)), **kw) for key in keys]
        else:
            order = [self.process(key.on(key.value), **kw) for key in keys]
        window = f"OVER (ORDER BY {', '.join(order) or '1'})"
        tests, last = [], []
        if select._offset_clause is not None:
            last.append(self.process(select._offset_clause.self_group(), **kw))
            tests.append(f"ROW_NUMBER() {window} > {last[0]}")
        if _count(select) is not None:
            options = select._fetch_clause_options or {}
            count = self.process(_count(select).self_group(), **kw)
            last.append(
                f"CEILING(COUNT(*) OVER () * CAST({count} AS NUMBER) / 100)" if options.get("percent") else count
            )
            number = "RANK()" if options.get("with_ties") else "ROW_NUMBER()"
            tests.append(f"{number} {window} <= {' + '.join(last)}")
        return f"\nQUALIFY {' AND '.join(tests)}"

    def _by_name(self, column: Any) -> Any:
        name = getattr(column, "name", None)
        return column if name is None else sqlalchemy.column(name)

    def visit_compound_select(self, cs: Any, **kw: Any) -> str:  # type: ignore[override]
        place = self._place(kw)
        text: str = super().visit_compound_select(cs, **{**kw, "as_value": True, "place": place})
        if cs._has_row_limiting_clause:
            # `_row_limit_clause` has closed the derived table that opens here.
            query = text.removeprefix(self._latest_with_clause)
            text = f"{text.removesuffix(query)}SELECT * FROM ({query}"
        return self._lock + text if place is Place.OUTERMOST else text

    def _render_cte_clause(self, *args: Any, **kw: Any) -> str:
        self._latest_with_clause = super()._render_cte_clause(*args, **kw)
        return self._latest_with_clause

    def for_update_clause(self, select: Any, **kw: Any) -> str:
        lock = select._for_update_arg
        if lock.skip_locked:
            raise exc.CompileError("Teradata cannot skip locked rows.")
        self._lock = f"LOCKING ROW FOR {'READ' if lock.read else 'WRITE'}{' NOWAIT' if lock.nowait else ''} "
        return ""

    def _render_values(self, element: Any, **kw: Any) -> str:
        kw.setdefault("literal_binds", element.literal_binds)

        def select(row: Any) -> str:
            values = elements.Tuple(*row, types=element._column_types).clauses
            items = []
            for value, column in zip(values, element._column_args, strict=True):
                typed = value if isinstance(column.type, types.NullType) else sqlalchemy.cast(value, column.type)
                items.append(f"{self.process(typed, **kw)} AS {self.preparer.quote(column.name)}")
            return f"SELECT {', '.join(items)}{_ONE_ROW}"

        return " UNION ALL ".join(select(row) for chunk in element._data for row in chunk)

    # Changes

    def visit_insert(self, insert_stmt: Any, *args: Any, **kw: Any) -> str:
        text: str = super().visit_insert(insert_stmt, *args, **{**kw, "as_value": True})
        if not insert_stmt._multi_values:
            return text
        self.is_several_inserts = True
        (_, columns_end), *rows = _outermost_parentheses(text)
        return ";\n".join(f"{text[:columns_end]} VALUES {text[start:end]}" for start, end in rows)

    def visit_update(self, update_stmt: Any, *args: Any, **kw: Any) -> Any:
        return super().visit_update(update_stmt, *args, **{**kw, "as_value": True})

    def update_tables_clause(self, update_stmt: Any, from_table: Any, extra_froms: Any, **kw: Any) -> Any:
        if not extra_froms:
            return super().update_tables_clause(update_stmt, from_table, extra_froms, **kw)
        if isinstance(from_table, selectable.Alias):
            target = self.process(from_table, ashint=True)
            return f"{target} FROM {self._tables([from_table, *extra_froms], **kw)}"
        return f"{self._tables([from_table], **kw)} FROM {self._tables(extra_froms, **kw)}"

    def update_from_clause(self, *args: Any, **kw: Any) -> None:
        """It is written before SET."""

    def delete_extra_from_clause(
        self, delete_stmt: Any, from_table: Any, extra_froms: Any, from_hints: Any, **kw: Any
    ) -> str:
        return f", {self._tables(extra_froms, **kw)}"

    def _tables(self, tables: Any, **kw: Any) -> str:
        return ", ".join(self.process(table, **{**kw, "asfrom": True}) for table in tables)

    def visit_savepoint(self, savepoint_stmt: Any, **kw: Any) -> str:
        raise exc.CompileError("Teradata has no savepoints.")


def _count(select: Any) -> Any:
    return select._limit_clause if select._fetch_clause is None else select._fetch_clause


def _takes_top(select: Any) -> bool:
    is_plain = select._offset_clause is None and select._simple_int_clause(_count(select))
    return bool(is_plain) and not isinstance(select, selectable.CompoundSelect)


def _position(compound: Any, value: Any) -> Any:
    """The number of the column that a set operation is sorted by, since Teradata takes no name."""
    if isinstance(value, elements.ColumnElement):
        columns = list(compound.selected_columns)
        name = getattr(value, "name", None)
        same = [at for at, column in enumerate(columns) if column.shares_lineage(value)]
        named = [at for at, column in enumerate(columns) if name and getattr(column, "name", None) == name]
        if same or named:
            return sqlalchemy.literal_column(str((same or named)[0] + 1))
    return value


def _outermost_parentheses(text: str) -> list[tuple[int, int]]:
    """Where each opens, and where it has closed."""
    spans, depth, start = [], 0, 0
    for token in row_limits.SYMBOL.finditer(text):
        if token[0] == "(":
            start = start if depth else token.start()
            depth += 1
        elif token[0] == ")":
            depth -= 1
            if depth == 0:
                spans.append((start, token.end()))
    return spans
