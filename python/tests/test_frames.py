"""Arrow, pandas and Polars, in and out, and files in."""

import datetime as dt
from decimal import Decimal
from uuid import UUID

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import ampsim

NOON = dt.datetime(2024, 2, 29, 12, 0, 1)
LONG = "a text of more than twelve bytes, é€"

# An Arrow type, a value, and the SQL type that holds it.
TYPES = [
    (pa.null(), None, "INTEGER"),
    (pa.bool_(), True, "BOOLEAN"),
    (pa.int8(), -128, "BYTEINT"),
    (pa.int16(), -(2**15), "SMALLINT"),
    (pa.int32(), -(2**31), "INTEGER"),
    (pa.int64(), -(2**63), "BIGINT"),
    (pa.uint8(), 255, "SMALLINT"),
    (pa.uint16(), 2**16 - 1, "INTEGER"),
    (pa.uint32(), 2**32 - 1, "BIGINT"),
    (pa.uint64(), 2**64 - 1, "DECIMAL(20,0)"),
    (pa.float32(), 0.5, "FLOAT"),
    (pa.float64(), 0.1, "FLOAT"),
    (pa.decimal32(5, 2), Decimal("-999.99"), "DECIMAL(5,2)"),
    (pa.decimal64(15, 2), Decimal("1.50"), "DECIMAL(15,2)"),
    (pa.decimal128(38, 1), Decimal("9" * 37 + ".9"), "DECIMAL(38,1)"),
    (pa.decimal256(30, 3), Decimal("-1.005"), "DECIMAL(30,3)"),
    (pa.string(), LONG, "VARCHAR"),
    (pa.large_string(), LONG, "VARCHAR"),
    (pa.string_view(), LONG, "VARCHAR"),
    (pa.dictionary(pa.int8(), pa.string()), LONG, "VARCHAR"),
    (pa.dictionary(pa.int32(), pa.int64()), 7, "BIGINT"),
    (pa.binary(), b"\0\xff", "VARBYTE"),
    (pa.large_binary(), b"", "VARBYTE"),
    (pa.binary_view(), b"x" * 20, "VARBYTE"),
    (pa.binary(2), b"ab", "VARBYTE"),
    (pa.date32(), dt.date(1, 1, 1), "DATE"),
    (pa.date64(), dt.date(1969, 12, 31), "DATE"),
    (pa.time32("s"), dt.time(23, 59, 59), "TIME"),
    (pa.time64("ns"), dt.time(1, 2, 3, 4), "TIME(6)"),
    (pa.timestamp("s"), NOON, "TIMESTAMP"),
    (pa.timestamp("us"), dt.datetime.max, "TIMESTAMP(6)"),
    (pa.timestamp("ns"), NOON, "TIMESTAMP(6)"),
    (pa.timestamp("us", "Asia/Tokyo"), NOON.replace(tzinfo=dt.UTC), "TIMESTAMP(6) WITH TIME ZONE"),
    (pa.duration("s"), -dt.timedelta(days=3, seconds=1), "INTERVAL DAY(4) TO SECOND"),
    (pa.duration("ns"), dt.timedelta(microseconds=1), "INTERVAL DAY(4) TO SECOND"),
]


@pytest.mark.parametrize(("arrow_type", "value", "type_name"), TYPES, ids=[str(each[0]) for each in TYPES])
def test_each_arrow_type_loads_and_comes_back(connection, arrow_type, value, type_name):
    # The slice gives the arrays an offset.
    table = pa.table({"id": [0, 1, 2], "v": pa.array([None, value, None], arrow_type)}).slice(1)
    assert connection.load("t", table).rowcount == 2
    cursor = connection.execute("SELECT v FROM t ORDER BY id")
    assert cursor.description[0].type_name.startswith(type_name)
    assert cursor.fetchall() == [(value,), (None,)]
    result = cursor.execute("SELECT v FROM t ORDER BY id").arrow()
    result.validate(full=True)
    assert result["v"].to_pylist() == [value, None]


def test_a_result_has_the_arrow_types_of_its_columns(connection):
    columns = {
        "CAST(1 AS BYTEINT)": (pa.int8(), 1),
        "CAST(1 AS BIGINT)": (pa.int64(), 1),
        "CAST(1.5 AS DECIMAL(4,2))": (pa.decimal128(4, 2), Decimal("1.50")),
        "CAST(-1.25 AS NUMBER)": (pa.decimal128(38, 2), Decimal("-1.25")),
        "CAST(1.25 AS NUMBER(6,3))": (pa.decimal128(6, 3), Decimal("1.25")),
        "CAST('1E50' AS NUMBER)": (pa.decimal256(76, 0), Decimal(10**50)),
        "CAST('a' AS CHAR(3))": (pa.string(), "a  "),
        "CAST(NULL AS FLOAT)": (pa.float64(), None),
        "TIMESTAMP '2024-01-01 02:00:00+02:00'": (pa.timestamp("us", "UTC"), dt.datetime(2024, 1, 1, tzinfo=dt.UTC)),
        "INTERVAL '1-02' YEAR TO MONTH": (pa.string(), "1-02"),
    }
    result = connection.execute(f"SELECT {', '.join(columns)}").arrow()
    assert [(column.type, column[0].as_py()) for column in result.columns] == list(columns.values())


def test_arrow_takes_the_rows_that_are_left_in_their_order(connection):
    cursor = connection.execute("SELECT n FROM generate_series(1, 70000) AS s (n) ORDER BY n")
    cursor.fetchmany(3)
    assert cursor.arrow()["n"].to_pylist() == list(range(4, 70_001))
    assert (cursor.fetchone(), cursor.arrow().num_rows, cursor.arrow().column_names) == (None, 0, ["n"])


def test_a_frame_keeps_large_integers_beside_nulls(connection):
    connection.load("t", pa.table({"id": [1, 2], "n": [2**62 + 1, None], "d": [dt.date.max, None]}))
    frame = connection.execute("SELECT id, n, d, n FROM t ORDER BY id").df()
    assert list(frame.columns) == ["id", "n", "d", "n"]
    assert (frame.iloc[0, 1], frame.iloc[0, 2], frame["id"].dtype) == (2**62 + 1, pd.Timestamp(dt.date.max), "int64")
    assert frame.iloc[1, 1:].isna().all()


def test_pandas_nan_is_null_and_only_a_named_index_is_a_column(stock):
    frame = pd.DataFrame({"id": [31, 32, 33], "qty": [1.0, np.nan, 3.0]})
    stock.load("stock", frame.iloc[[1, 0]])
    stock.load("stock", frame.iloc[2:].set_index("id"))
    assert stock.execute("SELECT * FROM stock WHERE id > 30 ORDER BY id").fetchall() == [(31, 1), (32, None), (33, 3)]


def test_polars_goes_both_ways(connection):
    frame = pl.DataFrame({"id": [1, 2], "name": [LONG, None], "at": [NOON, None], "kind": ["a", "b"]})
    connection.load("t", frame.with_columns(pl.col("kind").cast(pl.Categorical)))
    assert pl.DataFrame(connection.execute("SELECT * FROM t ORDER BY id")).equals(frame)


def test_a_uuid_loads_as_one(connection):
    value = UUID(int=2**127 + 1)
    connection.load("t", pa.table({"v": pa.array([value.bytes], pa.uuid())}))
    assert connection.execute("SELECT v FROM t").fetchall() == [(value,)]


@pytest.mark.parametrize("index", [["id"], []])
@pytest.mark.parametrize("rows", [1, 9000])
def test_a_table_does_not_change_with_the_array_that_filled_it(index, rows):
    numbers, floats = np.arange(rows, dtype="int32") + 2**30, np.ones(rows)
    with ampsim.connect(amps=1) as connection:
        connection.load("t", pa.table({"id": numbers, "f": floats}), primary_index=index)
        numbers[:], floats[:] = 0, 0
        assert connection.execute("SELECT MIN(id), SUM(f) FROM t").fetchone() == (2**30, rows)


def test_a_stream_may_be_fed_by_the_same_connection(stock):
    schema = pa.schema([("qty", pa.int32())])
    batches = (stock.execute("SELECT qty FROM stock WHERE id = ?", [n]).arrow().to_batches()[0] for n in [1, 2])
    assert stock.load("t", pa.RecordBatchReader.from_batches(schema, batches)).rowcount == 2
    assert stock.load("u", stock.execute("SELECT * FROM stock")).rowcount == 20
    assert stock.load("v", schema.empty_table()).rowcount == 0


def test_a_stream_that_fails_loads_nothing(stock):
    def batches():
        yield pa.record_batch({"id": [99]})
        raise RuntimeError("the source has gone")

    with pytest.raises(ampsim.DataError, match="the source has gone"):
        stock.load("stock", pa.RecordBatchReader.from_batches(pa.schema([("id", pa.int64())]), batches()))
    assert stock.execute("SELECT MAX(id) FROM stock").fetchone() == (20,)


def test_a_bad_row_is_named_or_set_aside(stock):
    ids = np.arange(100, 40_100)
    table = pa.table({"ID": ids, "qty": np.where(ids == 35_099, 2**40, 1)})
    with pytest.raises(ampsim.DataError, match="row 35000, column qty"):
        stock.load("stock", table)
    with pytest.warns(ampsim.Warning):
        assert stock.load("stock", table.slice(34_998, 3), rejects=1, error_table="bad").rowcount == 2
    assert stock.execute("SELECT line_number FROM bad").fetchall() == [(2,)]


@pytest.mark.parametrize(
    "array",
    [
        pa.array([1], pa.timestamp("ns")),
        pa.array([1], pa.duration("ns")),
        pa.array([2**62], pa.timestamp("s")),
        pa.array([10_000 * 86_400], pa.duration("s")),
        pa.array([float("inf")]),
    ],
)
def test_a_value_that_would_be_changed_is_refused(connection, array):
    with pytest.raises(ampsim.DataError):
        connection.load("t", pa.table({"id": [1], "v": array}))


def test_a_nested_column_is_refused_unless_it_is_ignored(connection):
    table = pa.table({"id": [1], "tags": [[1, 2]]})
    with pytest.raises(ampsim.NotSupportedError, match="column tags"):
        connection.load("t", table)
    assert connection.load("t", table, ignore="tags", primary_index="id", unique=True).rowcount == 1
    assert "UNIQUE PRIMARY INDEX" in connection.execute("SHOW TABLE t").fetchone()[0]


def test_a_file_loads_with_the_options_of_the_command(connection, tmp_path):
    path = tmp_path / "it's.csv"
    path.write_text("sold;price\n01/02/2024;1,5\n-;2,25\n")
    cursor = connection.load('"my sales"', path, dates="DMY", decimal=",", null="-")
    assert (cursor.rowcount, cursor.steps[-1].kind) == (2, "load")
    rows = connection.execute('SELECT * FROM "my sales" ORDER BY price').fetchall()
    assert rows == [(dt.date(2024, 2, 1), Decimal("1.50")), (None, Decimal("2.25"))]


def test_a_load_is_part_of_the_transaction(stock):
    stock.autocommit = False
    stock.load("stock", pa.table({"id": [77]}))
    stock.rollback()
    assert stock.execute("SELECT MAX(id) FROM stock").fetchone() == (20,)


@pytest.mark.parametrize(
    ("table", "data", "options", "kind"),
    [
        ("t", "missing.csv", {}, ampsim.OperationalError),
        ("t", [1, 2], {}, TypeError),
        ("t", pa.chunked_array([[1]]), {}, ampsim.DataError),
        ("t", pd.DataFrame({"a": [1, "x"]}), {}, ampsim.DataError),
        ("t", pd.DataFrame({"a": pd.period_range("2024-01", periods=1, freq="M")}), {}, ampsim.NotSupportedError),
        ("t", pa.table({"a": [1]}), {"colour": 1}, TypeError),
        ("t", pa.table({"a": [1]}), {"dates": "DDD"}, ampsim.ProgrammingError),
        ("t; DROP TABLE stock", pa.table({"a": [1]}), {}, ampsim.ProgrammingError),
        ("stock", pa.table({"a": [1]}), {}, ampsim.ProgrammingError),
    ],
)
def test_a_wrong_load_is_refused(stock, table, data, options, kind):
    with pytest.raises(kind):
        stock.load(table, data, **options)


def test_an_index_with_the_name_of_a_column_is_not_lost():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"id": [1, 2]})
    with ampsim.connect() as connection:
        assert connection.load("same", frame.set_index("id", drop=False)).rowcount == 2
        with pytest.raises(ampsim.DataError, match="both named id"):
            connection.load("other", frame.set_index(pandas.Index([7, 8], name="id")))
