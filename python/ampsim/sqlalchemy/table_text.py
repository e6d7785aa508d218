"""Reads the text that SHOW TABLE gives.

It is the only account of a table that has everything, for volatile tables too: the DBC views lack
those, and the bounds of an identity column. ampsim writes it in one fixed form.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

_TOKEN = re.compile(r"""--[^\n]*|/\*.*?\*/|(?:'[^']*')+|(?:"[^"]*")+|[\w$#]+|\S""", re.DOTALL)
_BOUNDS = {"WITH": "start", "BY": "increment", "MINVALUE": "minvalue", "MAXVALUE": "maxvalue"}


@dataclass
class Key:
    """A key constraint or an index."""

    name: str | None
    columns: list[str]
    unique: bool = True
    options: dict[str, Any] = field(default_factory=dict)


@dataclass
class ForeignKey:
    name: str | None
    columns: list[str]
    parent_database: str
    parent: str
    parent_columns: list[str]
    checked: bool


@dataclass
class Check:
    name: str | None
    condition: str
    #: The column that it was written on.
    column: str | None


@dataclass
class TableText:
    """All that a table's DDL says, but for the types and defaults of its columns."""

    primary_key: Key | None = None
    unique_constraints: list[Key] = field(default_factory=list)
    indexes: list[Key] = field(default_factory=list)
    foreign_keys: list[ForeignKey] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)
    #: The arguments of `Identity`, by column.
    identities: dict[str, dict[str, Any]] = field(default_factory=dict)
    #: The `ampsim_` keywords of `Table`.
    options: dict[str, Any] = field(default_factory=dict)


def read(text: str) -> TableText:
    table = TableText()
    create, *later = _Words.of(text).split(";")
    head = create.until("(")
    table.options["ampsim_multiset"] = head.has("MULTISET")
    table.options["ampsim_fallback"] = not head.has("NO", "FALLBACK")
    for element in create.group().split(","):
        _read_element(element, table)
    while create:
        _read_clause(create, table)
    # These are the ordered indexes, which CREATE TABLE has no clause for.
    for statement in later:
        if statement.take("CREATE"):
            unique = statement.take("UNIQUE")
            statement.take("INDEX")
            name = None if statement.at("ON") else statement.name()
            statement.until("(")
            table.indexes.append(Key(name, statement.names(), unique))
    return table


def _read_element(words: _Words, table: TableText) -> None:
    name = words.name() if words.take("CONSTRAINT") else None
    if words.take("PRIMARY", "KEY"):
        table.primary_key = Key(name, words.names())
    elif words.take("UNIQUE"):
        table.unique_constraints.append(Key(name, words.names()))
    elif words.take("CHECK"):
        table.checks.append(Check(name, words.group().text(), None))
    elif words.take("FOREIGN", "KEY"):
        columns = words.names()
        words.take("REFERENCES")
        checked = not words.take("WITH", "NO", "CHECK", "OPTION")
        database = words.name()
        words.take(".")
        table.foreign_keys.append(ForeignKey(name, columns, database, words.name(), words.names(), checked))
    else:
        _read_column(words, table)


def _read_column(words: _Words, table: TableText) -> None:
    column = words.name()
    while words:
        name = words.name() if words.take("CONSTRAINT") else None
        if words.take("CHECK"):
            table.checks.append(Check(name, words.group().text(), column))
        elif words.take("GENERATED"):
            always = words.until("(").has("ALWAYS")
            numbering = words.group().text()
            numbers = {_BOUNDS[word]: int(number) for word, number in re.findall(r"(\w+) (-?\d+)", numbering)}
            table.identities[column] = {"always": always, **numbers, "cycle": "CYCLE" in numbering}
        else:
            words.skip()


def _read_clause(words: _Words, table: TableText) -> None:
    unique = words.take("UNIQUE")
    if words.take("NO", "PRIMARY", "INDEX"):
        table.options["ampsim_primary_index"] = []
    elif words.take("PRIMARY"):
        words.until("(")
        table.options[f"ampsim_{'unique_' if unique else ''}primary_index"] = words.names()
    elif words.take("PARTITION", "BY"):
        table.options["ampsim_partition_by"] = words.until("UNIQUE", "INDEX", "ON").text()
    elif words.take("INDEX"):
        index = Key(None if words.at("(") else words.name(), words.names(), unique)
        if words.take("ORDER", "BY"):
            order = words.name().lower()
            index.options[f"ampsim_order_by_{order}"] = words.names()[0]
        table.indexes.append(index)
    elif words.take("ON", "COMMIT"):
        table.options["ampsim_preserve_rows"] = words.take("PRESERVE")
    else:
        words.skip()


class _Words:
    """A stretch of the text's tokens, which is used up from its start."""

    def __init__(self, tokens: list[re.Match[str]]) -> None:
        self._tokens = tokens
        self._next = 0

    @classmethod
    def of(cls, text: str) -> _Words:
        tokens = _TOKEN.finditer(text)
        return cls([token for token in tokens if not token[0].startswith(("--", "/*"))])

    def __bool__(self) -> bool:
        return self._next < len(self._tokens)

    def at(self, *words: str) -> bool:
        return [token[0] for token in self._tokens[self._next : self._next + len(words)]] == list(words)

    def has(self, *words: str) -> bool:
        return f" {' '.join(words)} " in f" {' '.join(token[0] for token in self._tokens)} "

    def take(self, *words: str) -> bool:
        is_there = self.at(*words)
        self._next += len(words) if is_there else 0
        return is_there

    def skip(self) -> None:
        """Passes a token, or a parenthesis with all that is in it."""
        depth = 0
        while self:
            depth += {"(": 1, ")": -1}.get(self._tokens[self._next][0], 0)
            self._next += 1
            if depth == 0:
                return

    def until(self, *stops: str) -> _Words:
        start = self._next
        while self and self._tokens[self._next][0] not in stops:
            self.skip()
        return _Words(self._tokens[start : self._next])

    def split(self, separator: str) -> Iterator[_Words]:
        while self:
            yield self.until(separator)
            self.take(separator)

    def group(self) -> _Words:
        """What is in the parenthesis that comes next."""
        start = self._next
        self.skip()
        return _Words(self._tokens[start + 1 : self._next - 1])

    def name(self) -> str:
        written = self._tokens[self._next][0]
        self._next += 1
        return written[1:-1].replace('""', '"') if written.startswith('"') else written

    def names(self) -> list[str]:
        """The columns of `(a, b)`, or of an ordered index's `((a) HASH, b DESC)`."""
        parts = self.group().split(",")
        return [name for part in parts for name in (part.names() if part.at("(") else [part.name()])]

    def text(self) -> str:
        first, last = self._tokens[0], self._tokens[-1]
        return first.string[first.start() : last.end()]
