"""What a request cost: its counters, its steps and its plan."""

import json
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

from . import _native


@dataclass(frozen=True, repr=False)
class Counters:
    """The cost of a request, of a step, or of one AMP's share of either. The manual defines each counter."""

    block_reads: int = 0
    block_writes: int = 0
    physical_reads: int = 0
    messages: int = 0
    cross_amp_messages: int = 0
    message_bytes: int = 0
    rows_moved: int = 0
    read_requests: int = 0
    write_requests: int = 0
    rows_read: int = 0
    rows_to_pe: int = 0
    row_comparisons: int = 0
    cpu_us: float = 0.0
    spool_bytes: int = 0
    peak_memory_bytes: int = 0
    simulated_us: float = 0.0
    base_reads: int = 0
    index_reads: int = 0
    fallback_reads: int = 0
    spool_reads: int = 0
    journal_reads: int = 0
    base_writes: int = 0
    index_writes: int = 0
    fallback_writes: int = 0
    spool_writes: int = 0
    journal_writes: int = 0

    @property
    def block_accesses(self) -> int:
        """Block reads and writes together: Teradata's logical I/O."""
        return self.block_reads + self.block_writes

    def __repr__(self) -> str:
        counts = ((each.name, getattr(self, each.name)) for each in fields(self))
        return f"Counters({', '.join(f'{name}={count}' for name, count in counts if count)})"


@dataclass(frozen=True)
class Step:
    """One step of a request. If it was only explained, ``rows`` is None and its counters are 0."""

    kind: str
    """retrieve, join, aggregate, window, sample, insert, update, delete, load, build or rollback."""
    join_method: str | None
    """nested, merge, rowkey_merge, bnl, nested_loop, hash, product or rowid, if it is a join."""
    summary: str
    inputs: list[int]
    """The positions of the earlier steps whose rows it reads."""
    amps: int
    estimated_rows: int | None
    rows: int | None
    skew: float
    counters: Counters
    _place: tuple[_native.Outcome, int] = field(repr=False, compare=False)

    @property
    def per_amp(self) -> list[Counters]:
        """Its cost on each AMP of the system, idle ones included."""
        outcome, position = self._place
        return _counters_list(outcome.per_amp_json(position))


@dataclass(frozen=True)
class StatementCost:
    """What one statement of a procedure or a trigger cost, over all the times that it ran."""

    routine: str
    line: int
    sql: str
    executions: int
    failures: int
    rows: int
    counters: Counters


class Plan:
    """A request's plan. As a str it is EXPLAIN's text, with what each step really did. A notebook draws it."""

    def __init__(self, request: "Request") -> None:
        self._request = request

    def __str__(self) -> str:
        return self._request._outcome.plan_text()

    __repr__ = __str__

    def _repr_html_(self) -> str:
        return self._request._outcome.html(self._request.sql)


class Request:
    """A request that has run, whether or not it succeeded."""

    def __init__(self, sql: str, outcome: _native.Outcome, has_results: bool) -> None:
        self.sql = sql
        self._outcome, self._has_results = outcome, has_results

    @property
    def masked_sql(self) -> str:
        """Its text with stars in place of any password, for showing."""
        return _native.mask_passwords(self.sql)

    @cached_property
    def counters(self) -> Counters:
        return Counters(**json.loads(self._outcome.counters_json()))

    @cached_property
    def steps(self) -> list[Step]:
        """Those of all its statements, in order."""
        steps = enumerate(json.loads(self._outcome.steps_json()))
        return [Step(**_with_counters(step), _place=(self._outcome, position)) for position, step in steps]

    @property
    def statement_costs(self) -> list[StatementCost]:
        """For each statement of the procedures and triggers that it ran."""
        return [StatementCost(**_with_counters(cost)) for cost in json.loads(self._outcome.statement_costs_json())]

    @property
    def per_amp(self) -> list[Counters]:
        """Its cost on each AMP of the system, idle ones included."""
        return _counters_list(self._outcome.per_amp_json(None))

    @property
    def amps(self) -> int:
        """How many AMPs took part."""
        return self._outcome.amps()

    @property
    def skew(self) -> float:
        """The skew factor of the AMPs' simulated time: 0 is even, and near 100 one AMP did it all."""
        return self._outcome.skew()

    @property
    def simulated_us(self) -> float:
        """The modelled elapsed time, in microseconds."""
        return self.counters.simulated_us

    @property
    def wall_us(self) -> int:
        """The real time, in microseconds. No two runs agree on it."""
        return self._outcome.wall_us()

    @property
    def plan(self) -> Plan:
        return Plan(self)

    def __repr__(self) -> str:
        return f"<Request of {self.simulated_us:,.0f} simulated us>"


def _with_counters(members: dict[str, Any]) -> dict[str, Any]:
    return members | {"counters": Counters(**members["counters"] or {})}


def _counters_list(text: str) -> list[Counters]:
    return [Counters(**counts) for counts in json.loads(text)]
