"""The connection that a program holds."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

from .cursor import TeradataCursor
from .errors import OperationalError
from .link import Link, driver_message

if TYPE_CHECKING:
    from typing import Self


class TeradataConnection:
    """A session of the command's one system, whatever host it names."""

    def __init__(self, json_text: str | None = None, /, **keywords: object) -> None:
        given = {**_json_parameters(json_text), **keywords}
        parameters = {name: str(value) for name, value in given.items() if value is not None}
        self._link = Link()
        try:
            self._link.call("log_on", parameters)
        except BaseException:
            self._link.close()
            raise

    @property
    def autocommit(self) -> bool:
        return bool(self._link.call("autocommit"))

    @autocommit.setter
    def autocommit(self, is_on: bool) -> None:
        self._link.call("set_autocommit", bool(is_on))

    def cursor(self) -> TeradataCursor:
        return TeradataCursor(self, self._link)

    def nativeSQL(self, sql: str) -> str:
        """The request as the database would get it, with its escape clauses replaced."""
        return str(self.cursor().execute("{fn teradata_nativesql}" + sql).fetchall()[0][0])

    def commit(self) -> None:
        self._link.call("commit")

    def rollback(self) -> None:
        self._link.call("rollback")

    def cancel(self) -> None:
        """Stops the request that another thread is running on this connection, if any."""
        self._link.cancel()

    def close(self) -> None:
        """Rolls back what is not committed, and logs off."""
        self._link.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _json_parameters(text: str | None) -> dict[str, object]:
    try:
        parameters = json.loads(text or "{}")
    except ValueError:
        parameters = None
    if not isinstance(parameters, dict):
        # The text may hold a password, so it is not repeated.
        raise OperationalError(driver_message("The connection string is not a JSON object."))
    return parameters
