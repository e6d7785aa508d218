"""Times the Python package beside DuckDB's: a million rows from and to Arrow, `executemany`, and a new system.

Install an optimized wheel with duckdb, numpy and pyarrow, and run:

python3 benches/python.py [FRACTION OF THE ROWS]

Both engines work in memory on all cores, and take turns. Each figure is the best of several runs, but for
`executemany`, which runs once.
"""

import importlib
import sys
import time
from collections.abc import Callable
from typing import Any

# None of them is needed to check this file's types.
ampsim, duckdb, np, pa = (importlib.import_module(name) for name in ("ampsim", "duckdb", "numpy", "pyarrow"))

ARROW_ROWS = 1_000_000
MANY_ROWS = 100_000
RUNS = 7
COLUMNS = "(id BIGINT, qty INTEGER, weight FLOAT8, price DECIMAL(12,2), sold DATE, note VARCHAR(30))"
INSERT = "INSERT INTO sale VALUES (?, ?, ?, ?, ?, ?)"


class Ampsim:
    def __init__(self) -> None:
        self.connection = ampsim.connect()
        self.connection.execute(f"CREATE MULTISET TABLE sale {COLUMNS} PRIMARY INDEX (id)")

    def load(self, table: Any) -> None:
        self.connection.load("sale", table)

    def read(self) -> Any:
        return self.connection.execute("SELECT * FROM sale").arrow()

    def insert(self, records: list[tuple[Any, ...]]) -> None:
        self.connection.executemany(INSERT, records)


class DuckDB:
    def __init__(self) -> None:
        self.connection = duckdb.connect()
        self.connection.execute(f"CREATE TABLE sale {COLUMNS}")

    def load(self, table: Any) -> None:
        self.connection.from_arrow(table).insert_into("sale")

    def read(self) -> Any:
        return self.connection.sql("SELECT * FROM sale").to_arrow_table()

    def insert(self, records: list[tuple[Any, ...]]) -> None:
        # One transaction, as ampsim's is.
        self.connection.begin()
        self.connection.executemany(INSERT, records)
        self.connection.commit()


def sales(rows: int) -> Any:
    random = np.random.default_rng(1)
    cents = pa.array(random.integers(1, 10**7, rows)).cast(pa.decimal128(19, 0))
    columns = {
        "id": np.arange(rows),
        "qty": random.integers(1, 50, rows, dtype="int32"),
        "weight": random.random(rows),
        "price": cents.view(pa.decimal128(12, 2)),
        "sold": pa.array(random.integers(18_000, 20_000, rows, dtype="int32")).view(pa.date32()),
        "note": [f"customer {number}" for number in random.integers(0, 10**6, rows)],
    }
    return pa.table(columns)


def timed(work: Callable[..., Any], *arguments: object) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - start, result


def check(result: Any, expected: Any) -> None:
    if not result.sort_by("id").equals(expected):
        sys.exit("The rows that came out are not those that went in.")


def main() -> None:
    fraction = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
    table, few = sales(int(ARROW_ROWS * fraction)), sales(int(MANY_ROWS * fraction))
    records = [tuple(row.values()) for row in few.to_pylist()]
    seconds: dict[str, dict[type, list[float]]] = {}

    def note(task: str, engine: type, taken: float) -> None:
        seconds.setdefault(task, {}).setdefault(engine, []).append(taken)

    for run in range(RUNS):
        for engine in (Ampsim, DuckDB):
            system = engine()
            loading, _ = timed(system.load, table)
            reading, result = timed(system.read)
            if run == 0:
                check(result, table)
            note(f"{len(table):,} rows from Arrow", engine, loading)
            note(f"{len(table):,} rows to Arrow", engine, reading)
            note("both ways", engine, loading + reading)
            system.connection.close()
    for engine, module in ((Ampsim, ampsim), (DuckDB, duckdb)):
        system = engine()
        note(f"executemany of {len(records):,} rows", engine, timed(system.insert, records)[0])
        check(system.read(), few)
        for _ in range(10 * RUNS):
            taken, connection = timed(module.connect)
            note("a new system", engine, taken)
            connection.close()

    print(f"| task | ampsim {ampsim.__version__} | DuckDB {duckdb.__version__} | ratio |\n|---|--:|--:|--:|")
    for task, times in seconds.items():
        ours, theirs = min(times[Ampsim]), min(times[DuckDB])
        print(f"| {task} | {ours * 1000:,.2f} ms | {theirs * 1000:,.2f} ms | {ours / theirs:.2f} |")


if __name__ == "__main__":
    main()
