"""Run by `test_standin.py` under the stand-in. It knows only the driver's name."""

import datetime as dt
import itertools
import threading
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest
import teradatasql

DATABASES = (f"orchard_{number}" for number in itertools.count())
both_modes = pytest.mark.parametrize("tmode", ["TERA", "ANSI"])


@pytest.fixture
def connect():
    database, opened = next(DATABASES), []
    with teradatasql.connect() as owner:
        owner.cursor().execute(f"CREATE DATABASE {database} AS PERM = 1e8")
        owner.cursor().execute(f"CREATE TABLE {database}.tree (id INTEGER NOT NULL PRIMARY KEY, kind VARCHAR(9))")

    def connect(**keywords):
        opened.append(teradatasql.connect(host="a.invalid", database=database, **keywords))
        return opened[-1]

    yield connect
    for connection in opened:
        connection.close()


@pytest.fixture
def cur(connect):
    return connect().cursor()


def fails(text):
    return pytest.raises(teradatasql.OperationalError, match=text)


def ids(connection):
    return [row[0] for row in connection.cursor().execute("SELECT id FROM tree ORDER BY 1")]


def test_keywords_win_over_json(cur):
    cur.execute("CREATE USER picker AS PERM = 0, PASSWORD = p")
    with teradatasql.connect('{"user": "picker", "tmode": "TERA"}', tmode="ANSI", dbs_port=1025) as con:
        assert con.nativeSQL("{fn teradata_provide(transaction_mode)} {fn teradata_amp_count}") == "ANSI 4"
        session = int(con.nativeSQL("{fn teradata_session_number}"))
        assert con.cursor().execute("SELECT USER, DATABASE, SESSION").fetchone() == ["picker", "picker", session]
    with fails("closed"):
        con.cursor().execute("SELECT 1")


@pytest.mark.parametrize(
    "keywords, text",
    [({"database": "nowhere"}, "Error 3802"), ({"tmode": "x"}, "tmode"), ({"fake_result_sets": True}, "fake_result")],
)
def test_a_logon_can_fail(keywords, text):
    with fails(text):
        teradatasql.connect(**keywords)


def test_errors_are_worded_and_ignored_as_by_the_driver(cur):
    with fails(r"^\[Version [\d.]+\] \[Session \d+\] \[Teradata Database\] \[Error 3807\] Object 'x' does not exist\."):
        cur.execute("DROP TABLE x")
    assert cur.execute("DROP TABLE x", ignoreErrors=[3807]).fetchall() == []
    cur.execute("DROP TABLE x", ignoreErrors=3807)
    with fails("Error 2618"):
        cur.execute("SELECT 1 / 0", ignoreErrors=[3807])


def test_each_statement_has_its_result(cur):
    cur.execute("INSERT INTO tree VALUES (?, 'fig'); SELECT kind FROM tree; DELETE FROM tree WHERE id < 0", [1])
    seen = [(cur.activityname, cur.rowcount, cur.fetchall())]
    while cur.nextset():
        seen.append((cur.activityname, cur.rowcount, cur.fetchall()))
    assert seen == [("Insert", 1, []), ("Select", 1, [["fig"]]), ("Delete", 0, [])]
    assert cur.nextset() is None


@both_modes
def test_a_batch_succeeds_or_fails_whole(connect, tmode):
    cur = connect(tmode=tmode).cursor()
    assert cur.execute("INSERT INTO tree (?, ?)", [(Decimal(1), "fig"), (True + 1, None)]).rowcount == 2
    with fails("Error 2801"):
        cur.executemany("INSERT INTO tree VALUES (?, ?)", [[3, "yew"], [1, "elm"]])
    with pytest.raises(TypeError):
        cur.execute("SELECT ?", {"id": 1})
    assert ids(connect()) == [1, 2]


@both_modes
def test_an_empty_batch_does_nothing(connect, tmode):
    assert connect(tmode=tmode).cursor().executemany("INSERT INTO tree VALUES (?, ?)", []).rowcount == 0


def test_values_come_back_with_their_types(cur):
    zone = dt.timezone(dt.timedelta(hours=-5))
    kept = {
        "BIGINT": (2**40, teradatasql.NUMBER),
        "DECIMAL(6,2)": (Decimal("1.50"), teradatasql.NUMBER),
        "FLOAT": (0.1, teradatasql.NUMBER),
        "VARBYTE(4)": (b"\x00\xff", teradatasql.BINARY),
        "DATE": (dt.date(2025, 9, 1), teradatasql.DATETIME),
        "TIME(1)": (dt.time(7, 8, 9, 500_000), teradatasql.DATETIME),
        "TIMESTAMP(0) WITH TIME ZONE": (dt.datetime(2025, 9, 1, 7, tzinfo=zone), teradatasql.DATETIME),
    }
    for type_name, (value, type_object) in kept.items():
        assert repr(cur.execute(f"SELECT CAST(? AS {type_name})", [value]).fetchone()) == repr([value])
        assert cur.description[0][1] is type(value) and cur.description[0][1] == type_object != teradatasql.STRING
    texts = "SELECT CAST('a' AS CHAR(3)), INTERVAL '2' DAY, PERIOD(DATE '2025-01-01', DATE '2025-02-01')"
    assert cur.execute(texts).fetchone() == ["a  ", "2", "2025-01-01,2025-02-01"]
    assert cur.execute("{fn teradata_values_off}SELECT 1.50, DATE '2025-09-01'").fetchone() == ["1.50", "2025-09-01"]
    cur.execute("SELECT id, CAST(id AS DECIMAL(6,2)) AS kg FROM tree")
    assert [cur.description[0][6], cur.description[1][:6]] == [False, ["kg", Decimal, None, 4, 6, 2]]
    assert cur.columntypename == ["INTEGER", "DECIMAL"]


@both_modes
def test_without_autocommit_work_waits_for_commit(connect, tmode):
    con = connect(tmode=tmode)
    cur = con.cursor().execute("{fn teradata_nativesql}{fn teradata_autocommit_off}")
    assert con.autocommit is False
    for number, end in enumerate([con.rollback, con.commit, con.close]):
        cur.execute("INSERT INTO tree VALUES (?, 'fig')", [number])
        end()
    assert ids(connect()) == [1]


@pytest.mark.parametrize("tmode, kept", [("TERA", [2]), ("ANSI", [1, 2])])
def test_a_failure_ends_the_transaction_only_in_teradata_mode(connect, tmode, kept):
    con = connect(tmode=tmode)
    con.autocommit = False
    cur = con.cursor().execute("INSERT INTO tree VALUES (1, 'fig')")
    cur.execute("INSERT INTO tree VALUES (1, 'elm')", ignoreErrors=[2801])
    cur.execute("INSERT INTO tree VALUES (2, 'yew')")
    con.commit()
    assert ids(connect()) == kept


def test_a_volatile_table_is_its_connections(connect):
    mine, other = connect().cursor(), connect().cursor()
    mine.execute("CREATE VOLATILE TABLE basket AS (SELECT 5 AS n) WITH DATA ON COMMIT PRESERVE ROWS")
    assert mine.execute("SELECT n FROM basket").fetchall() == [[5]]
    with fails("Error 3807"):
        other.execute("SELECT n FROM basket")


@both_modes
def test_procedures_and_macros(connect, tmode):
    cur = connect(tmode=tmode).cursor()
    listing = "DYNAMIC RESULT SETS 1 BEGIN DECLARE c CURSOR WITH RETURN ONLY FOR SELECT 'set'; OPEN c;"
    cur.execute(f"CREATE PROCEDURE grow (IN a INTEGER, INOUT b INTEGER) {listing} SET b = a + b; END")
    cur.execute(f"CREATE PROCEDURE listed () {listing} END")
    cur.execute("CREATE PROCEDURE halve (IN a INTEGER, OUT b INTEGER) BEGIN SET b = a / 2; END")
    cur.execute("CREATE MACRO plant (n INTEGER) AS (INSERT INTO tree VALUES (:n, 'fig'); SELECT id FROM tree;)")
    cur.callproc("grow", [2, 3])
    assert (cur.fetchall(), cur.nextset(), cur.fetchall()) == ([[5]], True, [["set"]])
    cur.callproc("listed")
    assert (cur.fetchall(), cur.nextset(), cur.fetchall()) == ([], True, [["set"]])
    assert cur.execute("{call halve(?, ?)}", [8]).fetchall() == [[4]]
    cur.execute("EXEC plant(?)", [6])
    assert (cur.rowcount, cur.nextset(), cur.fetchall()) == (1, True, [[6]])


@pytest.mark.parametrize(
    "expression, value",
    [
        ("'{fn x}' /* { */", "{fn x}"),
        ("{fn UCASE({fn CONCAT('a,', {fn CHAR(98)})})}", "A,B"),
        ("{fn YEAR({d '2025-09-01'})} + {fn MOD(7, 1 + 3)}", 2028),
        ("{fn LOCATE('c', 'abc')}", 3),
        ("{fn ATAN2(0, 1)} + {fn LOG10(100)} + {fn LOG(1)}", 2),
        ("{fn INSERT('pear', 2, 2, 'ie')} || {fn SPACE(2)} || {fn REPEAT('ab', 2)}", "pier  abab"),
        ("{fn CONVERT('12', SQL_DECIMAL(4,1))} + {fn CONVERT(1, SQL_TINYINT)}", 13),
        ("{fn TIMESTAMPADD(SQL_TSI_DAY, 40, {ts '2025-01-01 00:00:00'})}", dt.datetime(2025, 2, 10)),
        ("{fn TIMESTAMPDIFF(SQL_TSI_HOUR, {ts '2025-01-01 00:00:00'}, {ts '2025-01-02 01:00:00'})}", 25),
        ("CASE WHEN 'a_' LIKE 'a!_' {escape '!'} THEN {fn SECOND({t '01:02:03'})} END", 3),
    ],
)
def test_escape_clauses_become_sql(cur, expression, value):
    assert cur.execute(f"SELECT {expression}").fetchone() == [value]


@pytest.mark.parametrize(
    "sql, text",
    [
        ("{fn teradata_rpo(S)}DELETE FROM tree", r"teradata_rpo\(S\)"),
        ("SELECT {fn DIFFERENCE('a', 'b')}", "DIFFERENCE"),
        ("SELECT {fn ATAN2(?, ?)}", "markers"),
        ("SELECT {fn UCASE('a')", "closing brace"),
    ],
)
def test_other_escape_clauses_are_refused_by_name(cur, sql, text):
    with fails(text):
        cur.execute(sql)


def test_nativesql_runs_nothing_and_a_marker_can_be_typed(cur):
    assert cur.execute("{fn teradata_nativesql}DROP TABLE tree").fetchall() == [["DROP TABLE tree"]]
    assert ids(cur.connection) == []
    assert cur.execute("{fn teradata_parameter(2, DECIMAL(3,1))}SELECT '?', ?, ?", ["1", "2"]).fetchone() == [
        "?",
        "1",
        2,
    ]


def test_fastload_needs_an_empty_table_only_when_required(connect):
    con = connect()
    con.autocommit = False
    insert = "{fn teradata_require_fastload}INSERT INTO tree (?, ?)"
    cur = con.cursor().execute(insert, [[1, "fig"]]).execute(insert, [[2, "elm"]])
    assert con.nativeSQL("{fn teradata_get_errors}" + insert) == ""
    con.commit()
    with fails("Error 2636"):
        cur.execute(insert, [[3, "yew"]])
    cur.execute(insert.replace("require", "try"), [[4, "oak"]])
    assert ids(con) == [1, 2, 4]


def test_csv_files_tell_null_from_empty(cur, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = b'id;kind\r\n1;\r\n2;""\r\n3;"a;""b\n"\r\n'
    (tmp_path / "it's--in.csv").write_bytes(text)
    cur.execute("{fn teradata_field_sep(';')}{fn teradata_read_csv(it's--in.csv)}INSERT INTO tree (?, ?)")
    assert cur.execute("SELECT kind FROM tree ORDER BY id").fetchall() == [[None], [""], ['a;"b\n']]
    cur.execute("{fn teradata_field_sep(';')}{fn teradata_write_csv(o.csv)}SEL * FROM tree ORDER BY 1; SEL 7 AS n")
    assert [(tmp_path / name).read_bytes() for name in ("o.csv", "o_1.csv")] == [text, b"n\r\n7\r\n"]


@pytest.mark.filterwarnings("ignore:pandas only supports")
def test_pandas_frames_go_in_and_come_out(cur):
    pandas = pytest.importorskip("pandas")
    cur.executemany("INSERT INTO tree (?, ?)", pandas.DataFrame({"id": [1, 2], "kind": ["fig", None]}))
    frame = pandas.read_sql("SELECT * FROM tree WHERE id >= ? ORDER BY id", cur.connection, params=[1])
    assert frame.fillna("none").to_dict("list") == {"id": [1, 2], "kind": ["fig", "none"]}


@both_modes
def test_threads_lose_no_update(connect, tmode):
    shared = connect(tmode=tmode)
    shared.cursor().execute("INSERT INTO tree VALUES (0, 'fig')")

    def count(connection):
        for _ in range(10):
            connection.cursor().execute("UPDATE tree SET id = id + 1")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(count, [shared, shared, connect(tmode=tmode), connect(tmode=tmode)]))
    assert ids(shared) == [40]


def test_a_wait_ends_by_timeout_cancel_or_the_holders_going(connect):
    holder, waiter = teradatasql.connect(), connect()
    database = waiter.cursor().execute("SELECT DATABASE").fetchone()[0]
    holder.autocommit = False
    holder.cursor().execute(f"INSERT INTO {database}.tree VALUES (1, 'fig')")
    with fails("Error 9903"):
        waiter.cursor().execute("{fn teradata_request_timeout(1)}SELECT * FROM tree")
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(ids, waiter)
        while not waiting.done():
            waiter.cancel()
            threading.Event().wait(0.01)
    assert "Error 9903" in str(waiting.exception())
    del holder
    assert ids(waiter) == []


def test_a_csv_file_has_decimals_without_exponents(cur, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cur.execute("{fn teradata_write_csv(o.csv)}SELECT CAST(0 AS DECIMAL(9,8)) AS a, 0.00000012 AS b")
    assert (tmp_path / "o.csv").read_bytes() == b"a,b\r\n0.00000000,0.00000012\r\n"
