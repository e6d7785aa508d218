"""Counters, plans, pictures, scripts, the findings and the advisor."""

from html.parser import HTMLParser

import pytest

import ampsim

HOSTILE = "<img src=x onerror=alert(1)>"


class Markup(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


@pytest.fixture
def sales(connection):
    """All 2,000 rows of `sale` have the same primary index value."""
    connection.executescript(
        """CREATE MULTISET TABLE sale (id INTEGER, shop INTEGER) PRIMARY INDEX (shop);
        INSERT INTO sale SELECT n, 1 FROM generate_series(1, 2000) AS s (n);"""
    )
    return connection


def test_a_lookup_reads_one_block_on_one_amp(stock):
    cursor = stock.execute("SELECT qty FROM stock WHERE id = ?", [7])
    assert (cursor.amps, cursor.counters.block_reads, cursor.counters.block_accesses, cursor.skew) == (1, 1, 1, 75)
    [step] = cursor.steps
    assert (step.kind, step.join_method, step.rows, step.counters) == ("retrieve", None, 1, cursor.counters)
    assert sorted(amp.block_reads for amp in step.per_amp) == [0, 0, 0, 1]
    assert cursor.simulated_us == cursor.counters.simulated_us > 0


def test_the_steps_add_up_to_the_request(stock):
    cursor = stock.execute("SELECT COUNT(*) FROM stock a, stock b WHERE a.qty < b.qty")
    assert [step.join_method for step in cursor.steps if step.kind == "join"] == ["product"]
    assert sum(step.counters.block_reads for step in cursor.steps) == cursor.counters.block_reads
    assert sum(amp.base_reads for amp in cursor.request.per_amp) == cursor.counters.base_reads


def test_a_plan_is_the_text_of_explain_analyze(stock):
    sql = "SELECT qty, COUNT(*) FROM stock GROUP BY 1"
    assert str(stock.execute(sql).plan) == stock.execute(f"EXPLAIN ANALYZE {sql}").fetchone()[0]
    assert {step.rows for step in stock.execute(f"EXPLAIN {sql}").steps} == {None}


def test_observers_see_failed_requests_too(stock):
    seen, cursor = [], stock.cursor()
    stock.observers.append(seen.append)
    with pytest.raises(ampsim.IntegrityError):
        cursor.execute("INSERT INTO stock VALUES (1, 1)")
    assert seen == [cursor.request]
    assert cursor.counters.base_reads == 1 and "INSERT" in str(cursor.plan)


def test_skew_is_shown_as_it_is_and_as_it_would_be(sales):
    skew = sales.skew("sale")
    assert (sorted(skew.rows_per_amp), skew.factor) == ([0, 0, 0, 2000], 75)
    assert "2,000" in str(skew)
    rehashed = sales.skew("sale", "id")
    assert sum(rehashed.rows_per_amp) == 2000 and rehashed.factor < 10


def test_pictures_show_names_as_text(connection, tmp_path):
    connection.execute(f'CREATE TABLE "{HOSTILE}" ("{HOSTILE}" VARCHAR(40))')
    with connection.session() as other:
        other.execute(f'INSERT INTO "{HOSTILE}" VALUES (?)', [HOSTILE])
    plan = connection.execute(f'SELECT * FROM "{HOSTILE}"').plan
    connection.report(tmp_path / "report.html")
    report = (tmp_path / "report.html").read_text()
    for html in [plan._repr_html_(), connection.skew(f'"{HOSTILE}"')._repr_html_(), report]:
        markup = Markup(html)
        assert "svg" in markup.tags and "img" not in markup.tags and HOSTILE in markup.text
    assert "INSERT INTO" in report


def test_a_script_runs_commands_and_stops_at_its_first_failure(connection, tmp_path):
    (tmp_path / "rows.csv").write_text("id\n1\n2\n")
    (tmp_path / "job.sql").write_text(".LOAD t FROM 'rows.csv'\nSELECT * FROM nowhere;\nDELETE FROM t;\n")
    with pytest.raises(ampsim.ProgrammingError, match="line 2 of .*job.sql"):
        connection.executescript(tmp_path / "job.sql")
    assert "2 rows" in connection.executescript(".SKEW t")
    for script, kind in [(".SWITCH other", ampsim.NotSupportedError), (".QUIT 4", ampsim.OperationalError)]:
        with pytest.raises(kind):
            connection.executescript(script)


def test_findings_are_of_the_tables_the_history_or_a_script(sales):
    def kinds(*script, **options):
        return {finding.kind for finding in sales.findings(*script, **options)}

    sql = "SELECT id FROM sale WHERE shop + 1 = ?"
    assert "skewed primary index" in kinds(table="sale") and "hidden index" not in kinds()
    assert "hidden index" in kinds(sql)
    assert "Teradata refuses" in kinds("SELECT id FROM sale LIMIT 1")
    sales.execute(sql, [2])
    assert "hidden index" in kinds()
    with pytest.raises(ampsim.ProgrammingError):
        sales.findings("SELECT * FROM nowhere")


def test_advice_changes_nothing_until_its_script_runs(sales):
    sql = "SELECT shop FROM sale WHERE id = ?"
    before = sales.execute(sql, [5]).amps
    advice = sales.advise(only="primary")
    assert [(change["table"], change["columns"]) for change in advice.changes] == [("sale", ["id"])]
    assert advice.after_us < advice.before_us and "sale" in str(advice) and "table" in Markup(advice._repr_html_()).tags
    assert sales.advise(sql, only=["primary"]).script == advice.script
    assert sales.execute(sql, [5]).amps == before == 4
    sales.executescript(advice.script)
    assert sales.execute(sql, [5]).amps == 1
