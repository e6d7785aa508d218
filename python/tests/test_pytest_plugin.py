"""The fixtures, their configuration and the manual's examples, each in a pytest run of its own."""

import re
from pathlib import Path

import pytest

import ampsim

pytest_plugins = ["pytester"]

MANUAL = Path(__file__).parents[2] / "docs/guide/testing.md"


@pytest.fixture
def run(pytester):
    def run(source=None, *options):
        if source:
            pytester.makepyfile(test_it="import pytest\n" + re.sub(r"(?m)^ {8}", "", source))
        return pytester.runpytest_inprocess("--strict-markers", "-Werror", *options)

    return run


def test_no_test_sees_what_another_did(run):
    result = run("""
        @pytest.mark.parametrize("turn", range(3))
        def test_create(ampsim_connection, turn):
            ampsim_connection.execute("CREATE TABLE t (n INTEGER)")
            ampsim_connection.autocommit = False
            ampsim_connection.execute("INSERT INTO t VALUES (1)")
            if turn == 0:
                ampsim_connection.rollback()
                ampsim_connection.close()
    """)
    result.assert_outcomes(passed=3)


def test_setups_run_once_and_in_order_and_each_test_has_a_copy(run, pytester):
    pytester.makeini("[pytest]\nampsim_setup = schema.sql")
    pytester.makefile(".sql", schema="CREATE TABLE t (n INTEGER);\n.LOAD t FROM first.csv")
    pytester.makefile(".csv", first="n\n1")
    result = run("""
        calls = []

        def append(digit):
            def setup(connection):
                calls.append(digit)
                connection.execute("UPDATE t SET n = n * 10 + ?", [digit])
            return setup

        @pytest.fixture(scope="session")
        def ampsim_setup():
            return append(2)

        pytestmark = pytest.mark.ampsim(setup=append(3))

        @pytest.mark.ampsim(setup=[append(4), append(5)])
        @pytest.mark.parametrize("turn", range(2))
        def test_inner(ampsim_connection, turn):
            assert ampsim_connection.execute("SELECT n FROM t").fetchall() == [(12345,)]
            ampsim_connection.execute("DELETE FROM t")

        def test_outer(ampsim_connection):
            assert ampsim_connection.execute("SELECT n FROM t").fetchall() == [(123,)]
            assert calls == [2, 3, 4, 5]
    """)
    result.assert_outcomes(passed=3)


def test_the_nearest_marker_wins_over_the_ini_file(run, pytester):
    pytester.makeini("[pytest]\nampsim_amps = 3\nampsim_strict = true\nampsim_settings =\n  row_us = 2\n  block_us=7")
    result = run("""
        def state(connection):
            names = ["strict", "row_us", "block_us"]
            return connection.amps, *(connection.execute(f"SHOW {name}").fetchone()[0] for name in names)

        def test_ini(ampsim_connection):
            assert state(ampsim_connection) == (3, "on", "2", "7")

        @pytest.mark.ampsim(amps=5, strict=False)
        class TestClass:
            @pytest.mark.ampsim(amps=6, settings={"row_us": 4})
            def test_marked(self, ampsim_connection):
                assert state(ampsim_connection) == (6, "off", "4", "7")
    """)
    result.assert_outcomes(passed=2)


def test_a_saved_system_is_copied_and_never_changed(run, pytester):
    saved = pytester.path / "shop.ampsim"
    with ampsim.connect(saved, amps=5) as connection:
        connection.execute("CREATE TABLE t AS (SELECT 7 AS n) WITH DATA")
    before = saved.read_bytes()
    result = run("""
        @pytest.mark.ampsim(database="shop.ampsim")
        @pytest.mark.parametrize("amps", [5, pytest.param(9, marks=pytest.mark.ampsim(amps=9))])
        def test_delete(ampsim_connection, amps):
            assert ampsim_connection.amps == amps
            assert ampsim_connection.execute("DELETE FROM t").rowcount == 1
    """)
    result.assert_outcomes(passed=2)
    assert saved.read_bytes() == before


def test_the_engine_is_on_the_system_of_the_connection(run):
    result = run("""
        def test_shared(ampsim_connection, ampsim_engine):
            ampsim_connection.execute("CREATE TABLE t (n INTEGER)")
            with ampsim_engine.begin() as connection:
                connection.exec_driver_sql("INSERT INTO t VALUES (4)")
            assert ampsim_connection.execute("SELECT n FROM t").fetchall() == [(4,)]
    """)
    result.assert_outcomes(passed=1)


@pytest.mark.parametrize(
    ("marker", "message"),
    [
        ("amp=4", "*takes only the keywords amps,*"),
        ("4", "*takes only the keywords amps,*"),
        ("setup=4", "*is a function or the path of a script, not 4*"),
        ("setup='bad.sql'", "*3807*"),
        ("setup='missing.sql'", "*missing.sql*"),
        ("database='missing.ampsim'", "*missing.ampsim*"),
        ("settings={'row_uss': 1}", "*row_uss*"),
    ],
)
def test_a_wrong_configuration_is_an_error(run, pytester, marker, message):
    pytester.makefile(".sql", bad="SELECT * FROM nothing;")
    result = run(f"@pytest.mark.ampsim({marker})\ndef test_it(ampsim_connection): pass")
    result.assert_outcomes(errors=1)
    result.stdout.fnmatch_lines([message])


def test_the_manual(run, pytester):
    page = MANUAL.read_text()
    for name, text in re.findall(r"```\w+ file=(\S+)\n(.*?)```", page, re.DOTALL):
        (pytester.path / name).write_text(text)
    result = run()
    result.assert_outcomes(passed=2, failed=1)
    shown = re.findall(r"```text\n(.*?)```", page, re.DOTALL)[0]
    result.stdout.fnmatch_lines([f"E *{line.strip()}*" for line in shown.splitlines() if line.strip(". ")])
