"""The driver's escape clauses, such as `{d '2024-01-31'}` and `{fn teradata_nativesql}`.

They are replaced before the database sees a request. Braces in quotes or comments are left alone.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from string import Formatter

from .errors import DriverError

#: Gives the text for `{fn teradata_...}` from its name, in lower case, and its arguments.
DriverFunction = Callable[[str, list[str]], str]

_OPAQUE = r"""'[^']*'|"[^"]*"|--[^\r\n]*|/\*.*?(?:\*/|\Z)"""
_SYMBOL = re.compile(_OPAQUE + r"|[{}(),?]", re.DOTALL)
_CLAUSE = re.compile(r"\s*(fn|call|oj|escape|ts|t|d)\b\s*(.*?)\s*", re.DOTALL | re.IGNORECASE)
_CALL = re.compile(r"(\w+)\s*(?:\((.*)\))?", re.DOTALL)
#: The argument is a file's name, in which a quote or `--` has no meaning.
_FILE_CLAUSE = re.compile(r"\{\s*fn\s+(teradata_(?:read|write)_\w+)\s*\((.*?)\)\s*\}", re.IGNORECASE)
_MAX_DEPTH = 100

_KEYWORDS = {
    "d": "DATE ",
    "t": "TIME ",
    "ts": "TIMESTAMP ",
    "escape": "ESCAPE ",
    "oj": "",
    "call": "CALL ",
}

#: Teradata has these under the same name.
_SAME = """ABS ACOS ASCII ASIN ATAN CEILING CHAR_LENGTH CHARACTER_LENGTH COS DEGREES EXP EXTRACT
    FLOOR LEFT LENGTH LTRIM OCTET_LENGTH POSITION POWER RADIANS RIGHT ROUND RTRIM SIGN SIN SOUNDEX
    SQRT TAN"""

_TEMPLATES = {
    "ATAN2": "ATAN2({1}, {0})",
    "CHAR": "CHR({0})",
    "CONCAT": "({0} || {1})",
    "COT": "(1 / TAN({0}))",
    "CURDATE": "CURRENT_DATE",
    "CURRENT_DATE": "CURRENT_DATE",
    "CURRENT_TIME": "CURRENT_TIME",
    "CURRENT_TIMESTAMP": "CURRENT_TIMESTAMP",
    "CURTIME": "CURRENT_TIME",
    "DATABASE": "DATABASE",
    "DAYOFMONTH": "EXTRACT(DAY FROM {0})",
    "HOUR": "EXTRACT(HOUR FROM {0})",
    "IFNULL": "COALESCE({0}, {1})",
    "INSERT": "(SUBSTR({0}, 1, ({1}) - 1) || {3} || SUBSTR({0}, ({1}) + ({2})))",
    "LCASE": "LOWER({0})",
    "LOCATE": "POSITION({0} IN {1})",
    "LOG": "LN({0})",
    "LOG10": "LOG({0})",
    "MINUTE": "EXTRACT(MINUTE FROM {0})",
    "MOD": "(({0}) MOD ({1}))",
    "MONTH": "EXTRACT(MONTH FROM {0})",
    "NOW": "CURRENT_TIMESTAMP",
    "PI": "3.141592653589793E0",
    "RAND": "(RANDOM(0, 999999999) / 1E9)",
    "REPEAT": "RPAD({0}, CHARACTER_LENGTH({0}) * ({1}), {0})",
    "REPLACE": "OREPLACE({0}, {1}, {2})",
    "SECOND": "CAST(FLOOR(EXTRACT(SECOND FROM {0})) AS INTEGER)",
    "SPACE": "SUBSTR(RPAD(' ', ({0}) + 1), 2)",
    "SUBSTRING": "SUBSTR({0}, {1}, {2})",
    "TIMESTAMPADD": "(({1}) * INTERVAL '1' {0} + ({2}))",
    "TIMESTAMPDIFF": "CAST(((({2}) - ({1})) {0}(4)) AS INTEGER)",
    "TRUNCATE": "TRUNC({0}, {1})",
    "UCASE": "UPPER({0})",
    "USER": "USER",
    "YEAR": "EXTRACT(YEAR FROM {0})",
    "CONVERT": "CAST({0} AS {1})",
}

#: CONVERT's types, where they are not Teradata's after `SQL_`.
_TYPES = {
    "BINARY": "BYTE",
    "DOUBLE": "FLOAT",
    "LONGVARBINARY": "VARBYTE(64000)",
    "LONGVARCHAR": "LONG VARCHAR",
    "NUMERIC": "NUMBER",
    "TINYINT": "BYTEINT",
    "VARBINARY": "VARBYTE",
}


def translate(sql: str, driver_function: DriverFunction) -> str:
    """The request with each escape clause replaced, the innermost first."""
    if "{" not in sql:
        return sql
    # The text so far of the request, and then of each clause that is open.
    levels: list[list[str]] = [[]]
    position = 0
    while symbol := _SYMBOL.search(sql, position):
        levels[-1].append(sql[position : symbol.start()])
        position = symbol.end()
        if symbol[0] == "{" and (named := _FILE_CLAUSE.match(sql, symbol.start())):
            levels[-1].append(driver_function(named[1].lower(), [named[2].strip()]))
            position = named.end()
        elif symbol[0] == "{":
            if len(levels) > _MAX_DEPTH:
                raise DriverError(f"Escape clauses nest at most {_MAX_DEPTH} deep.")
            levels.append([])
        elif symbol[0] == "}" and len(levels) > 1:
            clause = "".join(levels.pop())
            levels[-1].append(_replacement(clause, driver_function))
        else:
            levels[-1].append(symbol[0])
    if len(levels) > 1:
        raise DriverError("An escape clause has no closing brace.")
    return "".join(levels[0]) + sql[position:]


def cast_markers(sql: str, types: dict[int, str]) -> str:
    """Gives types to the `?` markers that have these numbers, counted from 1."""
    markers = list(_symbols(sql, "?"))
    for number in sorted(types, reverse=True):
        if not 1 <= number <= len(markers):
            raise DriverError(f"teradata_parameter names marker {number}, of {len(markers)}.")
        marker = markers[number - 1]
        sql = f"{sql[: marker.start()]}CAST(? AS {types[number]}){sql[marker.end() :]}"
    return sql


def without_comments(sql: str) -> str:
    return _SYMBOL.sub(lambda symbol: " " if symbol[0][0] in "-/" else symbol[0], sql)


def _symbols(sql: str, wanted: str) -> Iterator[re.Match[str]]:
    return (symbol for symbol in _SYMBOL.finditer(sql) if symbol[0] in wanted)


def _replacement(text: str, driver_function: DriverFunction) -> str:
    clause = _CLAUSE.fullmatch(text)
    if clause is None:
        raise DriverError("An escape clause must start with fn, call, oj, escape, d, t or ts.")
    keyword, rest = clause[1].lower(), clause[2]
    if keyword == "call" and not rest.endswith(")"):
        rest += "()"
    if keyword != "fn":
        return _KEYWORDS[keyword] + rest
    call = _CALL.fullmatch(rest)
    if call is None:
        raise DriverError("An escape function is written {fn name(arguments)}.")
    name, arguments = call[1], _arguments(call[2] or "")
    if name.lower().startswith("teradata_"):
        return driver_function(name.lower(), arguments)
    return _scalar_function(name.upper(), arguments)


def _arguments(text: str) -> list[str]:
    arguments, start, depth = [], 0, 0
    for symbol in _symbols(text, "(),"):
        depth += {"(": 1, ")": -1, ",": 0}[symbol[0]]
        if symbol[0] == "," and depth == 0:
            arguments.append(text[start : symbol.start()].strip())
            start = symbol.end()
    return [*arguments, text[start:].strip()] if text.strip() else []


def _scalar_function(name: str, arguments: list[str]) -> str:
    if name in _SAME.split():
        return f"{name}({', '.join(arguments)})"
    template = _TEMPLATES.get(name)
    if template is None:
        raise DriverError.unsupported(f"the escape function {name}")
    used = [int(field) for _, field, _, _ in Formatter().parse(template) if field]
    needed = max(used, default=-1) + 1
    # RAND may be given a seed, which the driver passes over.
    if len(arguments) != needed and name != "RAND":
        raise DriverError(f"The escape function {name} takes {needed} arguments.")
    with_markers = [at for at, argument in enumerate(arguments) if any(_symbols(argument, "?"))]
    if [at for at in used if at in with_markers] != with_markers:
        raise DriverError.unsupported(f"these ? markers in the escape function {name}")
    if name.startswith("TIMESTAMP"):
        arguments[0] = arguments[0].upper().removeprefix("SQL_TSI_")
    if name == "CONVERT":
        word, bracket, size = arguments[1].upper().removeprefix("SQL_").partition("(")
        arguments[1] = _TYPES.get(word.strip(), word) + bracket + size
    return template.format(*arguments)
