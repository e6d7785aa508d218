"""What the advisor, the findings and a table's skew give. Each shows itself in a terminal and in a notebook."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from . import _native


class Skew:
    """How a table's rows lie over the AMPs."""

    def __init__(self, spread: _native.Spread) -> None:
        self._spread = spread

    @property
    def rows_per_amp(self) -> list[int]:
        return self._spread.rows_per_amp()

    @property
    def factor(self) -> float:
        """100 * (1 - average / most): 0 is even, and near 100 one AMP has all the rows."""
        return self._spread.skew()

    def __repr__(self) -> str:
        return self._spread.text()

    def _repr_html_(self) -> str:
        return self._spread.html()


@dataclass(frozen=True, repr=False)
class Finding:
    """A fault of design, or a place that Teradata would refuse or answer differently."""

    kind: str
    """Such as ``product join`` or ``skewed primary index``."""
    subject: str
    evidence: str
    estimated: bool
    """The evidence rests on estimates, and was not counted in the rows."""
    question: str | None
    """What only you can know, and must answer with yes before the fix is right."""
    fix: str
    fix_sql: list[str]
    """The requests that carry the fix out. There are none if a query has to change."""
    line: int | None
    cost_us: float | None
    """The estimated time of the steps that it concerns."""
    text: str = field(compare=False)

    def __repr__(self) -> str:
        return self.text


class Advice:
    """What the advisor found."""

    def __init__(self, advice: _native.Advice) -> None:
        self._advice = advice

    @cached_property
    def details(self) -> dict[str, Any]:
        """All that ``ampsim advise --format json`` prints."""
        details: dict[str, Any] = json.loads(self._advice.json())
        return details

    @property
    def changes(self) -> list[dict[str, Any]]:
        """Each has a ``table``, ``kind``, ``columns`` and ``description``, and what it saves and adds."""
        return list(self.details["changes"])

    @property
    def before_us(self) -> float:
        """The workload's simulated time as the tables stand."""
        return float(self.details["before"]["simulated_us"])

    @property
    def after_us(self) -> float:
        """The same under the advice."""
        return float(self.details["after"]["simulated_us"])

    @property
    def script(self) -> str:
        """Changes the tables to the advised design, when it is given to :meth:`Connection.executescript`."""
        return str(self.details["script"])

    @property
    def undo(self) -> str:
        """The script that changes them back."""
        return str(self.details["undo"])

    @property
    def workload(self) -> str:
        """The workload, with the advised changes to its requests in place."""
        return self._advice.workload()

    def __repr__(self) -> str:
        return self._advice.text()

    def _repr_html_(self) -> str:
        return self._advice.html()
