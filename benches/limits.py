"""Runs oversized and runaway requests under a 2 GB cap on address space.

Each must be answered or refused within 10 seconds of CPU time, and leave the session usable.

python3 benches/limits.py target/release/ampsim [PART OF A NAME ...]
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator

CAP_BYTES = 2 * 10**9
MOST_SECONDS = 10
CAPPED = ["prlimit", f"--as={CAP_BYTES}", f"--cpu={2 * MOST_SECONDS}", "--core=0"]
REFUSED = 8
SETUP = """
CREATE MULTISET TABLE t (a INTEGER, b INTEGER) PRIMARY INDEX (a);
INSERT INTO t SELECT n, n MOD 100 FROM generate_series(1, 1000) AS g (n);
"""
AFTER = "SELECT 'still' || ' usable';"
BILLION = "t x, t y, t z"
ENDLESS = "generate_series(1, 1000000000000) AS g (n)"


def chain(link: str, count: int, term: Callable[[int], str]) -> str:
    return link.join(term(n) for n in range(count))


def cases() -> Iterator[tuple[str, str]]:
    many = 100_000
    yield "100,000 parentheses", f"SELECT {'(' * many}1{')' * many}"
    yield "100,000 ORs", "SELECT COUNT(*) FROM t WHERE " + chain(" OR ", many, lambda n: f"b = {n}")
    yield (
        "100,000 ORs of ranges",
        "SELECT COUNT(*) FROM t WHERE " + chain(" OR ", many, lambda n: f"(a > {n} AND b < {-n})"),
    )
    yield "100,000 ANDs", "SELECT COUNT(*) FROM t WHERE " + chain(" AND ", many, lambda n: f"b <> {-n}")
    yield "IN of a million", f"SELECT COUNT(*) FROM t WHERE a IN ({chain(',', 10**6, str)})"
    yield "EXPLAIN of IN of a million", f"EXPLAIN SELECT * FROM t WHERE b IN ({chain(',', 10**6, str)})"
    yield "product, counted", f"SELECT COUNT(*) FROM {BILLION}"
    yield "product, returned", f"SELECT x.a, y.a, z.a FROM {BILLION}"
    yield "product, inserted", f"INSERT INTO t SELECT x.a, y.a + z.a FROM {BILLION}"
    yield "product, sorted", f"SELECT x.a, y.a, z.a FROM {BILLION} ORDER BY 3, 2, 1"
    yield "product, grouped", f"SELECT DISTINCT x.a, y.a, z.a FROM {BILLION}"
    yield "product, ranked", f"SELECT RANK() OVER (ORDER BY x.a + y.a + z.a) FROM {BILLION}"
    yield "insert of 25 million", "INSERT INTO t SELECT n, n FROM generate_series(1, 25000000) AS g (n)"
    yield "inserts that double", "INSERT INTO t SELECT * FROM t;\n" * 18 + "SELECT 1"
    recursion = "WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT {}) SELECT COUNT(*) FROM r"
    yield "endless recursion", recursion.format("n + 1 FROM r")
    yield "multiplying recursion", recursion.format("n + 1 FROM r, t")
    yield "series, returned", f"SELECT n FROM {ENDLESS}"
    yield "series, distinct", f"SELECT COUNT(DISTINCT n) FROM {ENDLESS}"
    yield "series, inserted", f"INSERT INTO t SELECT n MOD 1000000, 1 FROM {ENDLESS}"
    for count in (4000, many):
        yield f"UNION of {count:,}", chain(" UNION ", count, lambda n: f"SELECT {n}")
    yield "UNION ALL of 2,000 tables", chain(" UNION ALL ", 2000, lambda n: f"SELECT a FROM t WHERE b = {n}")
    for count in (128, 10_000):
        joins = chain(" ", count - 1, lambda n: f"JOIN t t{n + 1} ON t{n}.a = t{n + 1}.a")
        yield f"join of {count:,}", f"SELECT COUNT(*) FROM t t0 {joins}"
    yield (
        "CASE of 100,000",
        f"SELECT SUM(CASE {chain(' ', many, lambda n: f'WHEN a = {n} THEN {n}')} END) FROM t",
    )
    yield "sum of 100,000", f"SELECT {chain(' + ', many, lambda _: 'a')} FROM t"
    yield "100,000 columns", f"SELECT {chain(', ', many, lambda n: f'a + {n}')} FROM t WHERE a = 1"
    yield "100,000 aggregates", f"SELECT {chain(', ', many, lambda n: f'MAX(a + {n})')} FROM t"
    yield "100,000 sort keys", f"SELECT a FROM t ORDER BY {chain(', ', many, lambda n: f'a + {n}')}"
    yield "VALUES of 500,000", f"INSERT INTO t VALUES {chain(',', 500_000, lambda n: f'({n},1)')}"
    yield "largest request", f"SELECT COUNT(*) FROM t WHERE a IN ({chain(',', 3_990_000, str)})"
    for depth in (60, many):
        yield f"subqueries {depth:,} deep", "SELECT a FROM t WHERE a IN (" * depth + "SELECT 1" + ")" * depth
    views = chain("", 60, lambda n: f"CREATE VIEW v{n + 1} AS SELECT * FROM v{n} UNION ALL SELECT * FROM v{n};\n")
    yield "views that double", f"CREATE VIEW v0 AS SELECT a FROM t;\n{views}SELECT COUNT(*) FROM v9"
    doubled = chain(", ", 60, lambda n: f"c{n + 1} AS (SELECT * FROM c{n} UNION ALL SELECT * FROM c{n})")
    yield "CTEs that double", f"WITH c0 AS (SELECT a FROM t), {doubled} SELECT COUNT(*) FROM c60"
    aliases = chain(", ", 60, lambda n: f"x{n} + x{n} AS x{n + 1}")
    yield "aliases that double", f"SELECT a AS x0, {aliases} FROM t"
    macros = chain("", 15, lambda n: f"CREATE MACRO m{n + 1} AS ({f'EXEC m{n};' * 10});\n")
    yield "macros that multiply", f"CREATE MACRO m0 AS (SELECT 1;);\n{macros}EXEC m15"
    text = "SELECT CAST(a AS TEXT) AS s FROM t"
    for _ in range(40):
        text = f"SELECT s || s AS s FROM ({text}) d"
    yield "strings that double", f"SELECT MAX(s) FROM ({text}) d"
    yield "one huge string", "SELECT LENGTH(RPAD(CAST('x' AS TEXT), 2000000000, 'x'))"
    yield "many huge strings", "SELECT MAX(RPAD(CAST(a AS TEXT), 50000000, 'x')) FROM t"
    yield "wide strings, returned", "SELECT CAST(x.a AS CHAR(60000)) FROM t x, t y WHERE y.a <= 20"
    # The joined rows share one copy of it, so returning them takes only the time to print 9 GB.
    huge = "(SELECT MAX(RPAD(CAST(a AS TEXT), 9000000, 'x')) s FROM t WHERE a = 1) d"
    yield "a huge string, joined", f"SELECT s || TRIM(a) FROM {huge}, t"
    yield "a huge string, joined, kept", f"CREATE MULTISET TABLE u AS (SELECT a, s FROM {huge}, t) WITH DATA"


def passes(binary: str, name: str, sql: str) -> bool:
    with tempfile.TemporaryFile() as script, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        script.write(f"{SETUP}{sql};\n{AFTER}".encode())
        script.seek(0)
        child = subprocess.Popen([*CAPPED, binary, "run", "-"], stdin=script, stdout=out, stderr=err)
        _, waited, usage = os.wait4(child.pid, 0)
        status = child.returncode = os.waitstatus_to_exitcode(waited)
        out.seek(max(0, out.tell() - 1000))
        err.seek(0)
        is_usable = b"still usable" in out.read()
        complaint = err.readline().decode(errors="replace").strip()
    seconds = usage.ru_utime + usage.ru_stime
    is_fine = is_usable and status in (0, REFUSED) and seconds <= MOST_SECONDS
    result = "answered" if status == 0 else complaint[:110] or f"status {status}"
    mark = "ok  " if is_fine else "FAIL"
    print(f"{mark} {name:28} {seconds:5.1f} s  {result}", flush=True)
    return is_fine


def main() -> int:
    if len(sys.argv) < 2:
        print(__doc__, file=sys.stderr)
        return 2
    binary, *wanted = sys.argv[1:]
    chosen = ((name, sql) for name, sql in cases() if not wanted or any(part in name for part in wanted))
    results = [passes(binary, name, sql) for name, sql in chosen]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
