"""Assertions on what requests cost. Their failures show the plan. They need no test framework."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields
from typing import Any

from .connection import Connection
from .cost import Counters, Request
from .cursor import Cursor

# pytest then shows the test's own line as the place of a failure.
__tracebackhide__ = True

_COUNTERS = ["block_accesses", *(counter.name for counter in fields(Counters))]
# The limit of each of these holds for every request. That of any other holds for their sum.
_PEAKS = ("amps", "skew", "peak_memory_bytes")
_LIMITS = {f"max_{name}": name for name in ("requests", "amps", "skew", *_COUNTERS)}
_MOST_PLANS_SHOWN = 3
_MOST_SQL_SHOWN = 2_000


def assert_cost(request: object, *, no_product_join: bool = False, **limits: float) -> None:
    """Fails if a request cost more than a limit.

    ``request`` is a cursor, which stands for its last, a :class:`ampsim.Request` or a result of
    SQLAlchemy Core. A limit is ``max_amps``, ``max_skew``, or ``max_`` before the name of a
    counter, such as ``max_block_reads``.
    """
    _check_limits(limits, no_product_join)
    _check([_request_of(request)], limits, no_product_join)


@contextmanager
def cost_limit(source: object, *, no_product_join: bool = False, **limits: float) -> Iterator[list[Request]]:
    """Fails if the requests that are sent in the block together cost more than a limit.

    ``source`` is a connection, or SQLAlchemy's engine, for which one of its connections or sessions may stand.
    The limits are those of :func:`assert_cost`, and ``max_requests``. It gives the list of the requests.
    """
    _check_limits(limits, no_product_join)
    requests: list[Request] = []
    observers = _observers_of(source)
    scripts = _scripts_run(source)
    observers.append(requests.append)
    try:
        yield requests
    finally:
        observers.remove(requests.append)
    if _scripts_run(source) != scripts:
        raise AssertionError("The requests of executescript() are not measured. Send them with execute().")
    _check(requests, limits, no_product_join)


def _scripts_run(source: object) -> int:
    return source._scripts_run if isinstance(source, Connection) else 0


def _check_limits(limits: dict[str, float], no_product_join: bool) -> None:
    """A misspelt or missing limit must not make an assertion that cannot fail."""
    if not limits and not no_product_join:
        raise TypeError("Give a limit, such as max_block_reads=10 or no_product_join=True.")
    for name, limit in limits.items():
        if name not in _LIMITS:
            raise TypeError(f"{name} is no limit. The limits are no_product_join, {', '.join(_LIMITS)}.")
        if isinstance(limit, bool) or not isinstance(limit, int | float) or not limit >= 0:
            raise TypeError(f"{name} must be a number from 0 up, not {limit!r}.")
        if limit >= (100 if name == "max_skew" else math.inf):
            raise TypeError(f"Nothing can pass {name}={limit!r}. Give a lower limit.")


def _request_of(subject: Any) -> Request:
    if isinstance(subject, Request):
        return subject
    cursor = getattr(getattr(subject, "context", None), "cursor", subject)
    if not isinstance(cursor, Cursor):
        raise TypeError(f"A {type(subject).__name__} has no cost. Give a cursor, or use cost_limit.")
    return cursor.request


def _observers_of(source: Any) -> list[Callable[[Request], object]]:
    if isinstance(source, Connection):
        return source.observers
    bind = source.get_bind() if hasattr(source, "get_bind") else source
    dialect = getattr(bind, "dialect", None)
    if dialect is None or dialect.name != "ampsim":
        raise TypeError(f"A {type(source).__name__} is no connection to ampsim.")
    observers: list[Callable[[Request], object]] = dialect.observers
    return observers


def _check(requests: Sequence[Request], limits: dict[str, float], no_product_join: bool) -> None:
    if not requests:
        if limits.get("max_requests") == 0:
            return
        raise AssertionError("No request was sent, so there is no cost to check.")
    measured = limits.keys() - {"max_requests"}
    if measured and any(map(_is_only_explained, requests)):
        raise AssertionError("EXPLAIN runs nothing, so its counters are 0. Run the request itself.")
    if (measured or no_product_join) and all(map(_never_began, requests)):
        raise AssertionError("No statement ran, so there is no cost to check.")
    faults, blamed = [], []
    for keyword, limit in limits.items():
        name = _LIMITS[keyword]
        amounts = [_amount(request, name) for request in requests]
        amount = max(amounts) if name in _PEAKS else sum(amounts)
        if amount > limit:
            faults.append(f"{name} is {_number(amount)}, over the limit of {_number(limit)}")
            peak = requests[amounts.index(max(amounts))]
            blamed.append(peak if name in _PEAKS else _most_costly(requests, amounts))
    if no_product_join:
        joined = [request for request in requests if any(step.join_method == "product" for step in request.steps)]
        if joined:
            faults.append("the plan has a product join")
            blamed += joined
    if faults:
        shown = list({request.sql: request for request in blamed}.values())[:_MOST_PLANS_SHOWN]
        accounts = [_account(request, requests) for request in shown]
        raise AssertionError("\n\n".join(["; ".join(faults), *accounts]))


def _is_only_explained(request: Request) -> bool:
    return bool(request.steps) and all(step.rows is None for step in request.steps)


def _never_began(request: Request) -> bool:
    """It was an executemany of no records, or it failed before its first step."""
    return not (request._has_results or request.steps or request.amps)


def _amount(request: Request, name: str) -> float:
    if name == "requests":
        return 1
    amount: float = getattr(request if name in ("amps", "skew") else request.counters, name)
    return amount


def _most_costly(requests: Sequence[Request], amounts: Sequence[float]) -> Request:
    """A run of the text that added the most, so that a cheap request in a loop is found too."""
    by_text: dict[str, float] = {}
    for request, amount in zip(requests, amounts, strict=True):
        by_text[request.sql] = by_text.get(request.sql, 0) + amount
    return max(zip(requests, amounts, strict=True), key=lambda pair: (by_text[pair[0].sql], pair[1]))[0]


def _account(request: Request, requests: Sequence[Request]) -> str:
    sql = request.masked_sql.strip()
    lines = [sql if len(sql) <= _MOST_SQL_SHOWN else f"{sql[:_MOST_SQL_SHOWN]} ..."]
    if len(requests) > 1:
        runs = sum(other.sql == request.sql for other in requests)
        lines.insert(0, f"{runs:,} of the {len(requests):,} requests:")
    return "\n".join([*lines, "", str(request.plan)]).rstrip()


def _number(amount: float) -> str:
    return f"{amount:,.2f}".rstrip("0").rstrip(".")
