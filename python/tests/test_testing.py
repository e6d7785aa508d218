"""The assertions on cost."""

import pytest
import sqlalchemy as sa

import ampsim
from ampsim.testing import assert_cost, cost_limit

LOOKUP = "SELECT colour FROM tile WHERE id = ?"
SCAN = "SELECT COUNT(*) FROM tile WHERE colour = 1"


@pytest.fixture
def connection():
    with ampsim.connect(amps=4) as connection:
        connection.execute("CREATE TABLE tile (id INTEGER NOT NULL, colour INTEGER) UNIQUE PRIMARY INDEX (id)")
        connection.execute("INSERT INTO tile SELECT n, n MOD 3 FROM generate_series(1, 200) AS g (n)")
        yield connection


def test_a_limit_may_be_reached_but_not_passed(connection):
    cursor = connection.execute(LOOKUP, [5])
    # One AMP of four does all the work: 100 * (1 - 1/4).
    assert_cost(cursor, max_block_reads=1, max_amps=1, max_skew=75, max_block_writes=0, no_product_join=True)
    with pytest.raises(AssertionError) as failure:
        assert_cost(cursor.request, max_block_reads=0, max_amps=1, max_skew=74.5)
    first, sql, plan = str(failure.value).split("\n\n", 2)
    assert first == "block_reads is 1, over the limit of 0; skew is 75, over the limit of 74.5"
    assert sql == LOOKUP
    assert "single-AMP RETRIEVE" in plan


def test_a_product_join_is_found_even_in_a_procedure_or_an_explain(connection):
    join = "SELECT COUNT(*) AS n FROM tile a, tile b WHERE a.id {} b.id"
    assert_cost(connection.execute(join.format("=")), no_product_join=True)
    connection.execute(f"CREATE PROCEDURE p () BEGIN INSERT INTO tile SELECT n, 0 FROM ({join.format('<')}) AS d; END")
    for sql in (join.format("<"), f"EXPLAIN {join.format('<')}", "CALL p()"):
        with pytest.raises(AssertionError, match=r"(?s)has a product join.*using\s+a\s+product\s+join"):
            assert_cost(connection.execute(sql), no_product_join=True)


def test_a_block_sums_its_counters_and_blames_the_request_that_added_most(connection):
    def work():
        connection.execute(SCAN)
        for key in range(1, 51):
            connection.execute(LOOKUP, [key])

    with cost_limit(connection, max_requests=51, max_amps=4, max_base_reads=4 + 50) as requests:
        work()
    assert len(requests) == 51
    with (
        pytest.raises(AssertionError, match="base_reads is 54, .*\n\n50 of the 51 requests:\nSELECT colour"),
        cost_limit(connection, max_base_reads=53),
    ):
        work()
    with (
        pytest.raises(AssertionError, match="amps is 4, .*\n\n1 of the 51 requests:\nSELECT COUNT"),
        cost_limit(connection, max_amps=1),
    ):
        work()
    assert connection.observers == []


def test_an_exception_in_the_block_is_not_hidden(connection):
    with pytest.raises(ampsim.ProgrammingError), cost_limit(connection, max_requests=0):
        connection.execute("SELECT nothing FROM tile")


def test_an_assertion_that_could_not_fail_is_refused(connection):
    cursor = connection.execute(SCAN)
    for limits in ({}, {"max_blocks_read": 1}, {"max_amps": None}, {"max_amps": float("nan")}):
        with pytest.raises(TypeError):
            assert_cost(cursor, **limits)
    with pytest.raises(AssertionError, match="EXPLAIN runs nothing"):
        assert_cost(connection.execute(f"EXPLAIN {SCAN}"), max_block_reads=1)
    with pytest.raises(AssertionError, match="No request"), cost_limit(connection, max_amps=1):
        pass
    with cost_limit(connection, max_requests=0):
        pass


def test_sqlalchemy_is_measured_too(connection):
    engine = sa.create_engine("ampsim://", connect_args={"system": connection})
    with cost_limit(engine, max_requests=2) as requests, engine.begin() as alchemy:
        result = alchemy.exec_driver_sql(LOOKUP, (5,))
        alchemy.exec_driver_sql("INSERT INTO tile VALUES (?, 0)", [(301,), (302,)])
    assert [request.sql[:6] for request in requests] == ["SELECT", "INSERT"]
    assert result.scalar() == 2
    with pytest.raises(AssertionError, match="block_reads is 1,"):
        assert_cost(result, max_block_reads=0)


def test_a_limit_that_nothing_can_pass_is_refused(connection):
    for limits in ({"max_skew": 100}, {"max_block_reads": float("inf")}):
        with pytest.raises(TypeError, match="Nothing can pass"):
            assert_cost(connection.execute(SCAN), **limits)


def test_a_request_that_never_began_has_no_cost_to_check(connection):
    cursor = connection.executemany("DELETE FROM tile WHERE colour = ?", [])
    with pytest.raises(AssertionError, match="No statement ran"):
        assert_cost(cursor, max_amps=1)
    with pytest.raises(ampsim.ProgrammingError):
        cursor.execute("SELECT nothing FROM tile")
    with pytest.raises(AssertionError, match="No statement ran"):
        assert_cost(cursor, no_product_join=True)
    with pytest.raises(ampsim.IntegrityError):
        cursor.execute("INSERT INTO tile VALUES (1, 1)")
    assert_cost(cursor, max_amps=1)
    assert_cost(cursor.execute("SELECT 1"), max_block_reads=0)


def test_a_script_does_not_slip_past_a_limit(connection):
    with pytest.raises(AssertionError, match="executescript"), cost_limit(connection, max_amps=1):
        connection.execute(LOOKUP, [5])
        connection.executescript(f"{SCAN};")


def test_a_failure_shows_no_password(connection):
    with pytest.raises(AssertionError, match="CREATE USER") as failure, cost_limit(connection, max_requests=0):
        connection.execute("CREATE USER tiler AS PERM = 0, PASSWORD = grout77")
    assert "grout77" not in str(failure.value)
