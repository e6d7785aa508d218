"""The costliest requests of a run, as the text that ends it."""

import heapq
import re
import threading
from dataclasses import dataclass

import ampsim

from .escapes import without_comments

_SHOWN = 10
# Past this many different requests, the cheaper half is forgotten. The totals still have them.
_MAX_KEPT = 20_000
_MAX_SQL_CHARACTERS = 100
# dbt opens each request with a comment that names its model, test or seed.
_DBT_NODE = re.compile(r'"node_id": "([^"]+)"')


@dataclass
class _Cost:
    runs: int = 0
    simulated_us: float = 0.0
    block_accesses: int = 0
    skew: float = 0.0

    def add(self, request: ampsim.Request) -> None:
        self.runs += 1
        self.simulated_us += request.simulated_us
        self.block_accesses += request.counters.block_accesses
        self.skew = max(self.skew, request.skew)


class Summary:
    """Any thread may add to it. Requests of the same text count together."""

    def __init__(self) -> None:
        self._total = _Cost()
        # By the hash of the whole text, and what is shown of it.
        self._costs: dict[tuple[int, str], _Cost] = {}
        self._notes: dict[str, None] = {}
        self._lock = threading.Lock()

    def add(self, request: ampsim.Request) -> None:
        key = hash(request.sql), _label(request.masked_sql)
        with self._lock:
            self._total.add(request)
            if request.simulated_us and not _is_dbt_lookup(request.sql):
                self._costs.setdefault(key, _Cost()).add(request)
            if len(self._costs) > _MAX_KEPT:
                self._costs = dict(self._costliest(_MAX_KEPT // 2))

    def note(self, text: str) -> None:
        self._notes[text] = None

    def text(self, amps: int) -> str:
        total = self._total
        requests = f"{total.runs:,} request{'s' * (total.runs != 1)} on {amps:,} AMP{'s' * (amps != 1)}"
        milliseconds = f"{total.simulated_us / 1000:,.1f} simulated ms"
        lines = [f"ampsim: {requests}, {milliseconds}, {total.block_accesses:,} block accesses."]
        if self._costs:
            lines += ["The costliest requests:", f"{'ms':>12} {'blocks':>11} {'skew':>5} {'runs':>7}  request"]
        for (_, label), cost in self._costliest(_SHOWN):
            figures = f"{cost.simulated_us / 1000:12,.1f} {cost.block_accesses:11,} {cost.skew:5.0f} {cost.runs:7,}"
            lines.append(f"{figures}  {label}")
        return "\n".join(lines + [f"Note: {note}" for note in self._notes])

    def _costliest(self, count: int) -> list[tuple[tuple[int, str], _Cost]]:
        return heapq.nlargest(count, self._costs.items(), key=lambda item: item[1].simulated_us)


def _is_dbt_lookup(sql: str) -> bool:
    """The adapter reads the dictionary for each model, which in a small project would crowd the models out."""
    return '"app": "dbt"' in sql and "DBC." in sql


def _label(sql: str) -> str:
    """One line, with no character that a terminal would act on."""
    node = _DBT_NODE.search(sql)
    text = " ".join(without_comments(sql).split())
    if node:
        text = f"{node[1]}: {text}"
    if len(text) > _MAX_SQL_CHARACTERS:
        text = text[: _MAX_SQL_CHARACTERS - 3] + "..."
    return text if text.isprintable() else "".join(each if each.isprintable() else "?" for each in text)
