"""PEP 249: the module, cursors and errors."""

import datetime as dt
import pickle
import time
from decimal import Decimal

import pytest

import ampsim


def test_the_module_says_what_it_is():
    assert (ampsim.apilevel, ampsim.paramstyle, ampsim.threadsafety) == ("2.0", "qmark", 2)
    assert all(hasattr(ampsim, name) for name in ampsim.__all__)


def test_the_exceptions_form_the_standard_tree(connection):
    for name in ["Data", "Operational", "Integrity", "Internal", "Programming", "NotSupported"]:
        assert issubclass(getattr(ampsim, f"{name}Error"), ampsim.DatabaseError)
        assert getattr(connection, f"{name}Error") is getattr(ampsim, f"{name}Error")
    assert issubclass(ampsim.DatabaseError, ampsim.Error) and issubclass(ampsim.InterfaceError, ampsim.Error)
    assert not issubclass(ampsim.Warning, ampsim.Error)


def test_the_constructors_give_pythons_values():
    ticks = time.mktime((2021, 3, 4, 5, 6, 7, 0, 0, -1))
    assert ampsim.DateFromTicks(ticks) == ampsim.Date(2021, 3, 4) == dt.date(2021, 3, 4)
    assert ampsim.TimeFromTicks(ticks) == ampsim.Time(5, 6, 7)
    assert ampsim.TimestampFromTicks(ticks) == ampsim.Timestamp(2021, 3, 4, 5, 6, 7)
    assert ampsim.Binary(bytearray(b"a")) == b"a"


@pytest.mark.parametrize(
    ("sql", "kind", "code"),
    [
        ("SELEC 1", ampsim.ProgrammingError, 3706),
        ("SELECT * FROM nowhere", ampsim.ProgrammingError, 3807),
        ("SELECT ?", ampsim.ProgrammingError, 3939),
        ("INSERT INTO stock VALUES (1, 1)", ampsim.IntegrityError, 2801),
        ("INSERT INTO stock VALUES (NULL, 1)", ampsim.IntegrityError, 3811),
        ("SELECT 1 / (qty - 10) FROM stock", ampsim.DataError, 2618),
        ("ABORT 'no'", ampsim.OperationalError, 3514),
        ("EXPLAIN DROP TABLE stock", ampsim.NotSupportedError, 9900),
    ],
)
def test_a_failure_has_its_class_and_code(stock, sql, kind, code):
    with pytest.raises(kind) as raised:
        stock.execute(sql)
    assert raised.value.code == code
    assert str(raised.value).startswith(f"[Error {code}] ")


def test_a_failure_has_its_hint_and_place_and_can_be_pickled(stock):
    sql = "SELECT 'é€', qtty FROM stock"
    with pytest.raises(ampsim.Error) as raised:
        stock.execute(sql)
    error = pickle.loads(pickle.dumps(raised.value))
    assert (error.hint, sql[slice(*error.span)], str(error)) == ("Did you mean qty?", "qtty", str(raised.value))


def test_every_way_to_fetch_goes_on_from_the_last(connection):
    cursor = connection.execute("SELECT n FROM generate_series(1, 3000) AS s (n) ORDER BY n")
    assert (cursor.rowcount, cursor.fetchone(), cursor.fetchmany()) == (3000, (1,), [(2,)])
    cursor.arraysize = 2
    assert (cursor.fetchmany(), cursor.fetchmany(0), next(cursor)) == ([(3,), (4,)], [], (5,))
    assert cursor.fetchmany(1500) == [(n,) for n in range(6, 1506)]
    assert (cursor.fetchone(), cursor.rownumber) == ((1506,), 1506)
    assert list(cursor) == [(n,) for n in range(1507, 3001)]
    assert (cursor.fetchone(), cursor.fetchmany(5), cursor.fetchall()) == (None, [], [])


def test_there_is_nothing_to_fetch_before_a_query_or_after_a_failure(stock):
    cursor = stock.cursor()
    assert (cursor.description, cursor.rowcount, cursor.activity_name) == (None, -1, None)
    for call in [cursor.fetchone, cursor.fetchall, cursor.fetchmany, cursor.nextset]:
        with pytest.raises(ampsim.ProgrammingError):
            call()
    with pytest.raises(ampsim.ProgrammingError):
        cursor.execute("DELETE FROM stock WHERE id < 4").fetchall()
    assert (cursor.description, cursor.rowcount, cursor.activity_name) == (None, 3, "Delete")
    cursor.execute("SELECT * FROM stock")
    with pytest.raises(ampsim.Error):
        cursor.execute("SELECT * FROM nowhere")
    with pytest.raises(ampsim.ProgrammingError):
        cursor.fetchone()


def test_each_statement_is_a_result_set(stock):
    sql = "SELECT qty FROM stock WHERE id = ?; UPDATE stock SET qty = 0 WHERE id > ?; SELECT SUM(qty) FROM stock"
    cursor = stock.execute(sql, [2, 3])
    assert (cursor.fetchall(), cursor.nextset()) == ([(20,)], True)
    assert (cursor.description, cursor.rowcount, cursor.nextset()) == (None, 17, True)
    assert (cursor.fetchall(), cursor.nextset()) == ([(60,)], None)


def test_the_description_tells_types_sizes_and_nulls(connection):
    connection.execute(
        "CREATE TABLE t (a SMALLINT NOT NULL, b DECIMAL(9,2), c VARCHAR(12) TITLE 'C!', d DATE, e BYTE(3))"
    )
    columns = connection.execute("SELECT * FROM t").description
    assert columns == [
        ("a", int, None, 2, 5, 0, False),
        ("b", Decimal, None, 4, 9, 2, True),
        ("c", str, None, 12, None, None, True),
        ("d", dt.date, None, 4, None, None, True),
        ("e", bytes, None, 3, None, None, True),
    ]
    groups = [ampsim.NUMBER, ampsim.NUMBER, ampsim.STRING, ampsim.DATETIME, ampsim.BINARY]
    assert [column.type_code for column in columns] == groups
    assert columns[0].type_code != ampsim.STRING and columns[0].type_code != ampsim.ROWID
    assert (columns[1].type_name, columns[2].title) == ("DECIMAL(9,2)", "C!")


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT b.id FROM stock a LEFT JOIN stock b ON a.id = b.qty",
        "SELECT MAX(id) FROM stock WHERE id < 0",
        "SELECT id FROM stock GROUP BY ROLLUP (id)",
        "SELECT id FROM stock UNION ALL SELECT NULL FROM stock",
        "SELECT (SELECT id FROM stock WHERE id < 0)",
        "SELECT LAG(id) OVER (ORDER BY id) FROM stock",
    ],
)
def test_a_column_with_a_null_is_described_as_nullable(stock, sql):
    cursor = stock.execute(sql)
    assert (None,) in cursor.fetchall()
    assert cursor.description[0].null_ok


def test_explain_is_a_result(stock):
    [(text,)] = stock.execute("EXPLAIN SELECT * FROM stock WHERE id = ?", [3]).fetchall()
    assert "single-AMP RETRIEVE" in text


def test_executemany_costs_the_sum_of_its_records(stock):
    sql, records = "INSERT INTO stock VALUES (?, ?)", [(n, n) for n in range(100, 140)]
    with stock.copy() as copy:
        alone = [copy.execute(sql, record).counters for record in records]
    cursor = stock.executemany(sql, iter(records))
    assert (cursor.rowcount, cursor.nextset(), len(cursor.steps)) == (40, None, 1)
    for name in ["base_reads", "base_writes", "messages"]:
        assert getattr(cursor.counters, name) == sum(getattr(each, name) for each in alone)
    assert (cursor.steps[0].rows, cursor.steps[0].counters.base_writes) == (40, cursor.counters.base_writes)
    assert stock.executemany(sql, []).rowcount == 0


def test_executemany_succeeds_or_fails_as_a_whole(stock):
    with pytest.raises(ampsim.IntegrityError, match="record 3 of 4"):
        stock.executemany("INSERT INTO stock VALUES (?, 0)", [[31], [32], [5], [33]])
    assert stock.execute("SELECT COUNT(*) FROM stock").fetchone() == (20,)


def test_executemany_of_a_query_gives_a_result_set_each(stock):
    cursor = stock.executemany("SELECT qty FROM stock WHERE id = ?", [[4], [9]])
    assert (cursor.fetchall(), cursor.nextset(), cursor.fetchall()) == ([(40,)], True, [(90,)])


def test_executemany_fires_triggers_for_each_record(stock):
    stock.execute("CREATE MULTISET TABLE audit (id INTEGER)")
    stock.execute(
        "CREATE TRIGGER noted AFTER INSERT ON stock REFERENCING NEW AS n FOR EACH ROW (INSERT INTO audit VALUES (n.id);)"
    )
    cursor = stock.executemany("INSERT INTO stock VALUES (?, 0)", [[n] for n in range(50, 60)])
    assert (cursor.rowcount, [step.rows for step in cursor.steps if step.kind == "insert"]) == (10, [10, 10])
    assert [cost.executions for cost in cursor.request.statement_costs] == [10]
    assert stock.execute("SELECT SUM(id) FROM audit").fetchone() == (545,)


def test_callproc_returns_its_parameters_and_then_its_result_sets(stock):
    stock.execute(
        """CREATE PROCEDURE look (IN wanted INTEGER, OUT found INTEGER, INOUT day_ DATE) DYNAMIC RESULT SETS 1
        BEGIN
          DECLARE rest CURSOR WITH RETURN ONLY FOR SELECT id FROM stock WHERE id > 18 ORDER BY id;
          SELECT qty INTO found FROM stock WHERE id = wanted;
          SET day_ = day_ + 1;
          OPEN rest;
        END"""
    )
    cursor = stock.cursor()
    assert cursor.callproc("look", (7, None, dt.date(2020, 2, 28))) == [7, 70, dt.date(2020, 2, 29)]
    assert cursor.fetchall() == [(19,), (20,)]
    with pytest.raises(ampsim.ProgrammingError):
        cursor.callproc("look(1, a, b); DELETE FROM stock; --", [])


def test_what_is_closed_refuses_work(stock):
    with stock.cursor() as closed:
        closed.execute("SELECT 1")
    other = stock.execute("SELECT 1")
    with pytest.raises(ampsim.InterfaceError):
        closed.fetchone()
    stock.close()
    stock.close()
    for call in [other.fetchone, stock.cursor, stock.commit, stock.rollback, stock.session, stock.copy]:
        with pytest.raises(ampsim.InterfaceError):
            call()


def test_notices_are_the_cursors_messages(stock):
    cursor = stock.execute("/*+ Set(no_such_setting 1) */ SELECT 1")
    [(kind, warning)] = cursor.messages
    assert kind is ampsim.Warning and "no_such_setting" in str(warning)
    assert cursor.execute("SELECT 1").messages == []


def test_lastrowid_is_the_last_number_of_an_identity_column(connection):
    connection.execute("CREATE TABLE ticket (id BIGINT GENERATED BY DEFAULT AS IDENTITY (START WITH 40), n INTEGER)")
    assert connection.execute("INSERT INTO ticket (n) VALUES (1)").lastrowid == 40
    assert connection.executemany("INSERT INTO ticket (n) VALUES (?)", [(2,), (3,)]).lastrowid == 42
    assert connection.execute("INSERT INTO ticket VALUES (7, 4)").lastrowid is None
