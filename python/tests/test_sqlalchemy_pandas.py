"""Frames go through `to_sql` and come back whole."""

import datetime as dt
from decimal import Decimal

import pandas as pd
import pytest
import sqlalchemy as sa


@pytest.fixture(params=["strict=true", "strict=false", "transaction_mode=teradata"])
def engine(request):
    return sa.create_engine(f"ampsim://?amps=3&{request.param}")


def read(engine, table):
    return pd.read_sql_table(table, engine, index_col="index").sort_index().rename_axis(None)


@pytest.mark.parametrize("method", [None, "multi"])
def test_an_ordinary_frame_comes_back_equal(engine, method):
    moments = pd.to_datetime(["2024-02-29 23:59:59.123456", None, "1700-01-01 00:00:00.000000"])
    frame = pd.DataFrame(
        {
            "title": ["Žluťoučký 東京 🐍" * 9000, None, " it's (a) 100% ?; "],
            "date": moments,
            "zoned": moments.tz_localize("UTC"),
            "value": [0.1 + 0.2, float("nan"), -1.5e300],
            "select": [2**63 - 1, -(2**63), 0],
            "flag": [True, False, True],
            'two "odd" words (%)': ["", "a", "A"],
            "größe": pd.Series([1, -128, 127], dtype="int8"),
        }
    )
    assert frame.to_sql("order", engine, method=method) == 3
    back = read(engine, "order")
    pd.testing.assert_frame_equal(back, frame, check_dtype=False, check_exact=True)
    assert back["flag"].dtype == bool


def test_duplicate_rows_are_kept(engine):
    frame = pd.DataFrame({"n": [1, 1, 1, 1], "word": ["a", "a", "A", "a "]})
    frame.to_sql("t", engine, index=False)
    frame.to_sql("t", engine, index=False, if_exists="append", chunksize=3)
    assert sorted(pd.read_sql("SELECT word FROM t", engine)["word"]) == sorted([*frame["word"]] * 2)
    frame.to_sql("t", engine, index=False, if_exists="replace")
    assert len(pd.read_sql("t", engine)) == 4


def test_objects_and_nullable_columns(engine):
    columns = {
        "day": [dt.date(1, 1, 1), None],
        "time": [dt.time(1, 2, 3, 4), None],
        "money": [Decimal("0.10"), None],
        "mixed": [0.1 + 0.2, "x"],
        "flag": pd.array([True, None], dtype="boolean"),
        "count": pd.array([2**53 + 1, None], dtype="Int64"),
        "kind": pd.Categorical(["a", None]),
        "empty": [None, None],
    }
    pd.DataFrame(columns, index=pd.Index(["x", "y"], name="key")).to_sql("t", engine)
    with engine.connect() as connection:
        rows = connection.exec_driver_sql("SELECT * FROM t ORDER BY 1").all()
    assert rows == [
        ("x", dt.date(1, 1, 1), dt.time(1, 2, 3, 4), "0.10", "0.30000000000000004", 1, 2**53 + 1, "a", None),
        ("y", None, None, None, "x", None, None, None, None),
    ]


@pytest.mark.parametrize(
    ("values", "dtype"),
    [(["ab", "abc"], sa.String(2)), ([1.0, float("inf")], sa.Float), ([1, 2**40], sa.Integer)],
)
def test_what_does_not_fit_is_an_error_and_no_row_is_written(values, dtype):
    engine = sa.create_engine("ampsim://")
    with pytest.raises((sa.exc.DataError, pd.errors.DatabaseError)):
        pd.DataFrame({"v": values}).to_sql("t", engine, dtype={"v": dtype})
    assert pd.read_sql("t", engine).empty
