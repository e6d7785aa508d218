"""Writes SQLAlchemy's expressions as Teradata's.

Teradata keeps conditions and values apart, and SQLAlchemy does not. So the keyword `as_value`
goes down the tree, and a condition that stands where a value must is written as a CASE.
"""

# Most methods of SQLAlchemy's compilers have no annotations.
# mypy: allow-untyped-calls

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from sqlalchemy import case, cast, exc, types
from sqlalchemy.sql import compiler, elements, operators

_CONNECTIVES = (operators.and_, operators.or_, operators.inv)


def _call(name: str) -> Callable[..., str]:
    """The visitor of a binary operator that Teradata has as a function."""

    def visit(self: ExpressionCompiler, binary: Any, operator: Any, **kw: Any) -> str:
        return f"{name}({self.process(binary.left, **kw)}, {self.process(binary.right, **kw)})"

    return visit


def _renamed(name: str) -> Callable[..., str]:
    """The visitor of a function that has another name in Teradata."""

    def visit(self: ExpressionCompiler, function: Any, **kw: Any) -> str:
        return name + self.function_argspec(function, **kw)

    return visit


class ExpressionCompiler(compiler.SQLCompiler):
    def __init__(self, *args: Any, **kw: Any) -> None:
        # The left side of each `(a, b) IN` list, by its parameter's key.
        self._compared_tuples: dict[str, list[str]] = {}
        super().__init__(*args, **kw)

    # Conditions and values

    def visit_binary(self, binary: Any, *args: Any, **kw: Any) -> str:
        as_value = kw.pop("as_value", False)
        text = super().visit_binary(binary, *args, as_value=binary.operator not in _CONNECTIVES, **kw)
        return _value_of(text) if as_value and binary._is_implicitly_boolean else text

    def visit_expression_clauselist(self, clauselist: Any, **kw: Any) -> str:
        # The bounds of a BETWEEN are also a list of AND, but of another class.
        as_value, is_condition = kw.pop("as_value", False), isinstance(clauselist, elements.BooleanClauseList)
        text = super().visit_expression_clauselist(clauselist, as_value=not is_condition, **kw)
        return _value_of(text) if as_value and is_condition else text

    def visit_unary(self, unary: Any, *args: Any, **kw: Any) -> Any:
        if unary.operator not in (operators.inv, operators.exists, operators.is_true, operators.is_false):
            return super().visit_unary(unary, *args, **kw)
        as_value = kw.pop("as_value", False)
        text = super().visit_unary(unary, *args, as_value=False, **kw)
        if not as_value:
            return text
        return f"CASE WHEN {text} THEN 1 ELSE 0 END" if unary.operator is operators.exists else _value_of(text)

    def visit_is_true_unary_operator(self, element: Any, operator: Any, **kw: Any) -> str:
        if _is_condition(element.element):
            return self.process(element.element, **kw)
        return f"{self.process(element.element, **{**kw, 'as_value': True})} = 1"

    def visit_is_false_unary_operator(self, element: Any, operator: Any, **kw: Any) -> str:
        if _is_condition(element.element):
            return f"NOT ({self.process(element.element, **kw)})"
        return f"{self.process(element.element, **{**kw, 'as_value': True})} = 0"

    def _generate_delimited_and_list(self, clauses: Any, **kw: Any) -> Any:
        return super()._generate_delimited_and_list(clauses, **{**kw, "as_value": False})

    def visit_case(self, clause: Any, **kw: Any) -> str:
        kw["as_value"] = True
        words = ["CASE"] if clause.value is None else ["CASE", self.process(clause.value, **kw)]
        for test, result in clause.whens:
            if clause.value is None:
                words += ["WHEN", self.condition(test, **kw)]
            else:
                words += ["WHEN", self.process(test, **kw)]
            words += ["THEN", self.process(result, **kw)]
        if clause.else_ is not None:
            words += ["ELSE", self.process(clause.else_, **kw)]
        return " ".join([*words, "END"])

    def condition(self, element: Any, **kw: Any) -> str:
        """The element as a condition, even if it is a Boolean value."""
        return self.process(element.self_group(against=operators._asbool), **{**kw, "as_value": False})

    # Comparisons

    def visit_ne_binary(self, binary: Any, operator: Any, **kw: Any) -> str:
        return self._generate_generic_binary(binary, " <> ", **kw)

    def visit_is__binary(self, binary: Any, operator: Any, **kw: Any) -> str:
        if isinstance(binary.right, elements.Null):
            return f"{self.process(binary.left, **kw)} IS NULL"
        return f"{self._differ(binary, **kw)} = 0"

    def visit_is_not_binary(self, binary: Any, operator: Any, **kw: Any) -> str:
        if isinstance(binary.right, elements.Null):
            return f"{self.process(binary.left, **kw)} IS NOT NULL"
        return f"{self._differ(binary, **kw)} = 1"

    visit_is_not_distinct_from_binary = visit_is__binary
    visit_is_distinct_from_binary = visit_is_not_binary

    def _differ(self, binary: Any, **kw: Any) -> str:
        return f"DECODE({self.process(binary.left, **kw)}, {self.process(binary.right, **kw)}, 0, 1)"

    def visit_empty_set_op_expr(self, type_: Any, expand_op: Any, **kw: Any) -> str:
        return "NULL) OR (1 = 1" if expand_op is operators.not_in_op else "NULL) AND (1 = 0"

    def visit_in_op_binary(self, binary: Any, operator: Any, **kw: Any) -> str:
        return self._tuple_in(binary, **kw) or self._generate_generic_binary(binary, " IN ", **kw)

    def visit_not_in_op_binary(self, binary: Any, operator: Any, **kw: Any) -> Any:
        listed = self._tuple_in(binary, **kw)
        return f"(NOT {listed})" if listed else super().visit_not_in_op_binary(binary, operator, **kw)

    def _tuple_in(self, binary: Any, **kw: Any) -> str | None:
        """`(a, b) IN` a list as ORs of equalities, since Teradata takes only a subquery there."""
        listed = binary.right.element if isinstance(binary.right, elements.Grouping) else binary.right
        if not isinstance(binary.left, elements.Tuple):
            return None
        if not isinstance(listed, (elements.BindParameter, elements.ClauseList)):
            return None
        columns = [self.process(column.self_group(), **kw) for column in binary.left.clauses]
        if isinstance(listed, elements.ClauseList):
            rows = [[self.process(value, **kw) for value in row.clauses] for row in listed.clauses]
            return f"({_any_row(columns, rows)})"
        if any("%(" in column for column in columns):
            raise exc.CompileError("A tuple that is compared with a list cannot hold a parameter.")
        self._compared_tuples[listed.key] = columns
        return self.process(listed, **kw)

    def _literal_execute_expanding_parameter(self, name: str, parameter: Any, values: Any, **kw: Any) -> Any:
        bound, text = super()._literal_execute_expanding_parameter(name, parameter, values, **kw)
        columns = self._compared_tuples.get(parameter.key)
        if columns is None or parameter.literal_execute:
            return bound, text
        markers = [[self.bindtemplate % {"name": name}] * len(row) for row in values]
        return bound, _any_row(columns, markers)

    def _literal_execute_expanding_parameter_literal_binds(
        self, parameter: Any, values: Any, *args: Any, **kw: Any
    ) -> Any:
        columns = self._compared_tuples.get(parameter.key)
        if columns is None:
            return super()._literal_execute_expanding_parameter_literal_binds(parameter, values, *args, **kw)
        rows = [list(map(self.render_literal_value, row, parameter.type.types)) for row in values]
        return (), _any_row(columns, rows)

    def visit_regexp_match_op_binary(self, binary: Any, operator: Any, **kw: Any) -> str:
        return f"REGEXP_INSTR({self._regexp_arguments(binary, '1, 1, 0', **kw)}) > 0"

    def visit_not_regexp_match_op_binary(self, binary: Any, operator: Any, **kw: Any) -> str:
        return f"REGEXP_INSTR({self._regexp_arguments(binary, '1, 1, 0', **kw)}) = 0"

    def visit_regexp_replace_op_binary(self, binary: Any, operator: Any, **kw: Any) -> str:
        return f"REGEXP_REPLACE({self._regexp_arguments(binary, '1, 0', **kw)})"

    def _regexp_arguments(self, binary: Any, numbers: str, **kw: Any) -> str:
        # Occurrence 0 already replaces every match, which is what the flag `g` asks elsewhere.
        letters = (binary.modifiers["flags"] or "").replace("g", "") or "c"
        flags = self.render_literal_value(letters, types.String())
        return f"{self.process(binary.left, **kw)}, {self.process(binary.right, **kw)}, {numbers}, {flags}"

    # Arithmetic

    def visit_truediv_binary(self, binary: Any, operator: Any, **kw: Any) -> str:
        # Teradata cuts a quotient of integers, and rounds one of decimals to their scale.
        dividend, divisor = self.process(binary.left, **kw), binary.right
        if isinstance(divisor.type, types.Float):
            return f"{dividend} / {self.process(divisor, **kw)}"
        if isinstance(divisor.type, (types.Integer, types.Numeric)):
            return f"{dividend} / {self.process(cast(divisor, types.Numeric()), **kw)}"
        # Its type is not known, as with most functions. The product is a NUMBER unless it is a FLOAT.
        return f"{dividend} / (CAST(1 AS NUMBER) * ({self.process(divisor, **kw)}))"

    def visit_neg_unary_operator(self, element: Any, operator: Any, **kw: Any) -> str:
        # Without the blank, the sign of a negative literal would start a comment.
        return f"- {self.process(element.element, **kw)}"

    def visit_floordiv_binary(self, binary: Any, operator: Any, **kw: Any) -> Any:
        if all(isinstance(side.type, types.Integer) for side in (binary.left, binary.right)):
            return self._generate_generic_binary(binary, " / ", **kw)
        return f"FLOOR({self.visit_truediv_binary(binary, operator, **kw)})"

    def visit_sub_binary(self, binary: Any, operator: Any, **kw: Any) -> str:
        text = self._generate_generic_binary(binary, " - ", **kw)
        for kind, fields in ((types.DateTime, "DAY(4) TO SECOND"), (types.Time, "HOUR(2) TO SECOND")):
            if isinstance(binary.left.type, kind) and isinstance(binary.right.type, kind):
                return f"(({text}) {fields})"
        return text

    def visit_mod_binary(self, binary: Any, operator: Any, **kw: Any) -> str:
        return self._generate_generic_binary(binary, " MOD ", **kw)

    visit_bitwise_and_op_binary = _call("BITAND")
    visit_bitwise_or_op_binary = _call("BITOR")
    visit_bitwise_xor_op_binary = _call("BITXOR")
    visit_bitwise_rshift_op_binary = _call("SHIFTRIGHT")

    def visit_bitwise_lshift_op_binary(self, binary: Any, operator: Any, **kw: Any) -> str:
        # A shift stays within its operand's type, and a small value is a BYTEINT.
        shifted = self.process(cast(binary.left, types.BigInteger()), **kw)
        return f"SHIFTLEFT({shifted}, {self.process(binary.right, **kw)})"

    def visit_bitwise_not_op_unary_operator(self, element: Any, operator: Any, **kw: Any) -> str:
        return f"BITNOT({self.process(element.element, **kw)})"

    # Functions

    visit_pow_func = _renamed("POWER")
    visit_length_func = _renamed("CHARACTER_LENGTH")
    visit_replace_func = _renamed("OREPLACE")

    def visit_try_cast(self, element: Any, **kw: Any) -> str:
        return f"TRYCAST({self.process(element.clause, **kw)} AS {self.process(element.typeclause, **kw)})"

    def visit_now_func(self, function: Any, **kw: Any) -> str:
        return "CURRENT_TIMESTAMP"

    def visit_random_func(self, function: Any, **kw: Any) -> str:
        if len(function.clauses) > 0:
            return "RANDOM" + self.function_argspec(function, **kw)
        return "(RANDOM(0, 999999999) / 1E9)"

    def visit_aggregate_strings_func(self, fn: Any, **kw: Any) -> str:
        # XMLAGG joins with a blank, so U+001F marks where each value ends.
        value, separator = (self.process(argument, **kw) for argument in fn.clauses)
        order = getattr(fn.clauses, "aggregate_order_by", None)
        ordering = "" if order is None else f" ORDER BY {self.process(order, **kw)}"
        longest = self.dialect.type_compiler_instance.process(types.String())
        joined = f"CAST(XMLAGG({value} || CHR(31){ordering}) AS {longest})"
        return f"TRIM(TRAILING CHR(31) FROM OREPLACE({joined}, CHR(31) || ' ', {separator}))"

    def visit_funcfilter(self, funcfilter: Any, **kw: Any) -> str:
        function = funcfilter.func
        first, *others = list(function.clauses) or [elements.literal_column("*")]
        is_distinct = getattr(first, "operator", None) is operators.distinct_op
        value = first.element if is_distinct else first
        if "*" in (getattr(value, "name", None), getattr(value, "text", None)):
            value = elements.literal_column("1")
        passed = case((funcfilter.criterion, value))
        arguments = ", ".join(self.process(argument, **kw) for argument in (passed, *others))
        return f"{function.name}({'DISTINCT ' if is_distinct else ''}{arguments})"

    def visit_frame_clause(self, frameclause: Any, **kw: Any) -> Any:
        return super().visit_frame_clause(frameclause, **{**kw, "literal_execute": True})

    def _format_frame_clause(self, range_: Any, **kw: Any) -> Any:
        """SQLAlchemy 2.0's name for the above."""
        return super()._format_frame_clause(range_, **{**kw, "literal_execute": True})  # type: ignore[misc]

    def visit_json_getitem_op_binary(self, binary: Any, operator: Any, **kw: Any) -> str:
        document, path = self.process(binary.left, **kw), self.process(binary.right, **kw)
        if not isinstance(binary.left, elements.ColumnClause):
            document = f"({document})"
        if isinstance(binary.type, types.JSON):
            # JSONExtract puts the match in an array, and JSONExtractValue drops a string's quotes.
            array = f"CAST({document}.JSONExtract({path}) AS CLOB CHARACTER SET UNICODE)"
            return f"CAST(SUBSTR({array}, 2, CHARACTER_LENGTH({array}) - 2) AS JSON CHARACTER SET UNICODE)"
        if isinstance(binary.type, types.String):
            return f"{document}.JSONExtractLargeValue({path})"
        value = f"{document}.JSONExtractValue({path})"
        if isinstance(binary.type, types.Boolean):
            return f"CASE {value} WHEN 'true' THEN 1 WHEN 'false' THEN 0 ELSE CAST({value} AS BYTEINT) END"
        target = types.BigInteger() if isinstance(binary.type, types.Integer) else binary.type
        return f"CAST({value} AS {self.dialect.type_compiler_instance.process(target)})"

    visit_json_path_getitem_op_binary = visit_json_getitem_op_binary


def _is_condition(element: Any) -> bool:
    while isinstance(element, (elements.Grouping, elements.Label)):
        element = element.element
    operator = getattr(element, "operator", None)
    return bool(element._is_implicitly_boolean) or operator in (
        *_CONNECTIVES,
        operators.exists,
        operators.is_true,
        operators.is_false,
    )


def _value_of(condition: str) -> str:
    """1, 0 or NULL."""
    return f"CASE WHEN {condition} THEN 1 WHEN NOT ({condition}) THEN 0 END"


def _any_row(columns: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    def equals(row: Sequence[str]) -> str:
        return " AND ".join(f"{column} = {value}" for column, value in zip(columns, row, strict=True))

    return " OR ".join(map(equals, rows)) or "1 = 0"
