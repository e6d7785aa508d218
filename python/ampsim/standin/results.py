"""A request's results as the driver gives them, in the plain form that the link carries."""

import re
from typing import Any

import ampsim

from .escapes import without_comments

Result = dict[str, Any]

#: The kinds of column that the driver always gives as str, and those that it may be asked to.
TEXT_KINDS = frozenset({"time_interval", "uuid"})
NATIVE_KINDS = frozenset({"decimal", "date", "time", "timestamp"})

# Teradata's numbers for the commonest statements.
_ACTIVITY_TYPES = {"Select": 1, "Insert": 2, "Update": 3, "Delete": 5}
_CALL = re.compile(r"\s*CALL\b", re.IGNORECASE)
_TYPE_SIZE = re.compile(r"\([\d, ]*\)")


def of_request(cursor: ampsim.Cursor) -> list[Result]:
    """One for each statement."""
    results = [_of_statement(cursor)]
    while cursor.nextset():
        results.append(_of_statement(cursor))
    # A CALL has a result before its result sets, even with no value to put in it.
    if results[0]["activity"] == "Select" and _CALL.match(without_comments(cursor.request.sql)):
        results.insert(0, _without_rows("Call", 0))
    return results


def of_texts(activity: str, name: str, texts: list[str]) -> Result:
    """One VARCHAR column."""
    size = max((len(text.encode()) for text in texts), default=0)
    return _without_rows(activity, len(texts)) | {
        "description": [[name, str, None, size, None, None, False]],
        "type_names": ["VARCHAR"],
        "rows": [[text] for text in texts],
    }


def _without_rows(activity: str, count: int) -> Result:
    return {"activity": activity, "activity_type": _ACTIVITY_TYPES.get(activity), "count": count}


def _of_statement(cursor: ampsim.Cursor) -> Result:
    # An empty batch runs no statement.
    activity, columns = cursor.activity_name or "Null", cursor.description
    if columns is None:
        return _without_rows(activity, cursor.rowcount)
    rows = [list(row) for row in cursor.fetchall()]
    if activity == "Explain":
        return of_texts(activity, "Explanation", rows[0][0].splitlines())
    if activity == "Show":
        # Teradata ends these lines with carriage returns.
        return of_texts(activity, columns[0].name, [row[0].replace("\n", "\r") for row in rows])
    for at, column in enumerate(columns):
        if column.kind == "period":
            for row in rows:
                row[at] = row[at] and _period(row[at])
    return _without_rows(activity, cursor.rowcount) | {
        "description": [list(column) for column in columns],
        "type_names": [_TYPE_SIZE.sub("", column.type_name) for column in columns],
        "rows": rows,
    }


def _period(text: str) -> str:
    """From `('2024-01-01', '2024-02-01')` to `2024-01-01,2024-02-01`."""
    return ",".join(bound.strip("(') ") for bound in text.split(","))
