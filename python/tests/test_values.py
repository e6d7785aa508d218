"""Python's values, into requests and out of results."""

import datetime as dt
import enum
from decimal import Decimal
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import ampsim

INDIA = dt.timezone(dt.timedelta(hours=5, minutes=30))

# Each with the type of a column that holds it.
VALUES = [
    (None, "INTEGER"),
    (True, "BOOLEAN"),
    (-(2**63), "BIGINT"),
    (0.1, "FLOAT"),
    (Decimal("-12.50"), "DECIMAL(4,2)"),
    (Decimal(7), "DECIMAL(3,0)"),
    (Decimal("0.00000000000000000000000000000000000001"), "DECIMAL(38,38)"),
    (Decimal("1.5E+60"), "NUMBER"),
    ("", "VARCHAR(3)"),
    ("'); DROP TABLE t; -- ? \\ é\U0001f600\0", "VARCHAR(40) CHARACTER SET UNICODE"),
    (b"\x00\xff", "VARBYTE(5)"),
    (b"", "VARBYTE(5)"),
    (dt.date(1, 1, 1), "DATE"),
    (dt.date(9999, 12, 31), "DATE"),
    (dt.time(0, 0), "TIME(0)"),
    (dt.time(23, 59, 59, 500000), "TIME(1)"),
    (dt.time(1, 2, 3, 4, INDIA), "TIME WITH TIME ZONE"),
    (dt.datetime(1969, 12, 31, 23, 59, 59, 999999), "TIMESTAMP"),
    (dt.datetime(2024, 2, 29, 1, 0, 0, 120000, INDIA), "TIMESTAMP(2) WITH TIME ZONE"),
    (dt.timedelta(days=9999, microseconds=10), "INTERVAL DAY(4) TO SECOND"),
    (-dt.timedelta(minutes=90, microseconds=1), "INTERVAL HOUR TO SECOND"),
    (dt.timedelta(seconds=75.25), "INTERVAL SECOND"),
    (-dt.timedelta(minutes=3), "INTERVAL MINUTE"),
    (UUID(int=2**127 + 5), "UUID"),
]


def described(value):
    zone = value.utcoffset() if isinstance(value, dt.datetime | dt.time) else None
    return type(value), value, zone


@pytest.mark.parametrize(("value", "type_name"), VALUES)
def test_a_value_comes_back_as_it_went(connection, value, type_name):
    [selected] = connection.execute("SELECT ?", [value]).fetchone()
    connection.execute(f"CREATE TABLE t (id INTEGER, v {type_name})")
    connection.execute("INSERT INTO t VALUES (1, ?)", [value])
    [stored] = connection.execute("SELECT v FROM t WHERE v = ? OR v IS NULL", [value]).fetchone()
    assert described(selected) == described(stored) == described(value)


class Size(enum.IntEnum):
    LARGE = 3


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (2**63, Decimal(2**63)),
        (-(10**37) - 1, Decimal(-(10**37) - 1)),
        (10**50, Decimal(10**50)),
        (Size.LARGE, 3),
        (bytearray(b"ab"), b"ab"),
        (memoryview(b"ab"), b"ab"),
        (np.int8(-3), -3),
        (np.uint64(2**64 - 1), Decimal(2**64 - 1)),
        (np.float32(19.99), 19.99),
        (np.bool_(True), True),
        (np.str_("x"), "x"),
        (np.datetime64("2020-01-02"), dt.date(2020, 1, 2)),
        (np.datetime64("2020-01-02T03:04:05.000006000"), dt.datetime(2020, 1, 2, 3, 4, 5, 6)),
        (np.timedelta64(90, "m"), dt.timedelta(minutes=90)),
        (np.timedelta64(14, "M"), "1-02"),
        (np.datetime64("NaT"), None),
        (pd.NA, None),
        (pd.NaT, None),
        (pd.Timestamp("2020-01-02 03:04"), dt.datetime(2020, 1, 2, 3, 4)),
        (pd.Timedelta(hours=-1), dt.timedelta(hours=-1)),
        (pa.scalar(5), 5),
        (pa.scalar(Decimal("1.5")), Decimal("1.5")),
    ],
)
def test_other_libraries_values_are_bound_too(connection, value, expected):
    assert described(connection.execute("SELECT ?", [value]).fetchone()[0]) == described(expected)


@pytest.mark.parametrize("year", [1880, 2024])
def test_a_named_zone_keeps_its_instant(connection, year):
    value = dt.datetime(year, 7, 1, 12, tzinfo=ZoneInfo("Europe/Paris"))
    assert connection.execute("SELECT ?", [value]).fetchone() == (value,)


@pytest.mark.parametrize(
    "value",
    [
        float("nan"),
        float("inf"),
        Decimal("NaN"),
        Decimal("1E+999999999"),
        10**40 + 1,
        pytest.param(10**5000, id="huge"),
        "\ud800",
        pd.Timestamp("2020-01-01 00:00:00.000000001"),
        np.datetime64("12020-01-01"),
        dt.timedelta.max,
    ],
)
def test_a_value_that_no_type_holds_is_refused(connection, value):
    with pytest.raises(ampsim.DataError):
        connection.execute("SELECT ?", [value])


@pytest.mark.parametrize("parameters", ["a", b"a", {"a": 1}, {1}, 1, [object()], [[1]], [1, 2], []])
def test_parameters_are_a_sequence_of_one_value_for_each_marker(connection, parameters):
    with pytest.raises(ampsim.ProgrammingError):
        connection.execute("SELECT ?", parameters)


def test_a_typed_value_takes_part_in_its_types_arithmetic(connection):
    values = [dt.date(2024, 2, 28), dt.datetime(2024, 1, 1), dt.timedelta(hours=36), Decimal("0.10")]
    row = connection.execute("SELECT ? + 2, ? + ?, ? * 3", values).fetchone()
    assert row == (dt.date(2024, 3, 1), dt.datetime(2024, 1, 2, 12), Decimal("0.30"))


def test_a_comparison_does_not_round_a_value_and_still_finds_its_amp(stock):
    sql = "SELECT qty FROM stock WHERE id = ?"
    assert stock.execute(sql, [Decimal("7.4")]).fetchall() == []
    cursor = stock.execute(sql, [Decimal(7)])
    assert (cursor.fetchall(), cursor.amps) == ([(70,)], 1)


def test_a_naive_time_is_on_the_sessions_clock(connection):
    connection.execute("SET TIME ZONE INTERVAL '02:00' HOUR TO MINUTE")
    noon = dt.datetime(2024, 1, 1, 12)
    sql = "SELECT ?, CASE WHEN ? = TIMESTAMP '2024-01-01 10:00:00+00:00' THEN 1 END"
    assert connection.execute(sql, [noon, noon]).fetchone() == (noon, 1)


def test_some_kinds_can_come_as_text(connection):
    connection.text_kinds.add("time_interval")
    cursor = connection.execute("SELECT INTERVAL '1:30' HOUR TO MINUTE")
    assert (cursor.fetchone(), cursor.description[0].type_code) == (("1:30",), str)
