//! `.LINT`: each finding fires with the figures that arithmetic gives, passes the harmless case,
//! and has a fix that runs and clears it.

use serde_json::Value;

use super::run;

const SKEW: &str = "skewed primary index";
const UNIQUE: &str = "unique NUPI";
const TYPES: &str = "mismatched types";
const HIDDEN: &str = "hidden index";
const COLLISIONS: &str = "SET table collisions";
const PRODUCT: &str = "product join";
const HOT: &str = "skewed redistribution";
const WINDOW: &str = "skewed window";
const SELF: &str = "large self-join";
const RANGE: &str = "range join";
const NOT_IN: &str = "NOT IN over NULLs";
const MISSING: &str = "missing statistics";
const STALE: &str = "stale statistics";
const UNUSED: &str = "unused index";
const BUILD: &str = "large build side";

/// A script, and the command that looks at what it leaves.
struct Case {
    setup: String,
    command: String,
}

struct Found<'a> {
    case: &'a Case,
    row: Value,
}

fn lint(setup: &str, command: &str) -> Case {
    Case { setup: setup.to_owned(), command: format!(".LINT ROWS {command}") }
}

/// A table, filled with `values` for each n from 1 to `rows`.
fn table(definition: &str, values: &str, rows: u32) -> String {
    let name = definition.split(" TABLE ").last().unwrap().split(" (").next().unwrap();
    format!(
        "CREATE {definition};\nINSERT INTO {name} SELECT {values} FROM generate_series(1, {rows}) \
         AS g (n);\n"
    )
}

fn customers(rows: u32) -> String {
    let definition =
        "MULTISET TABLE customer (id INTEGER NOT NULL, region INTEGER) UNIQUE PRIMARY INDEX (id)";
    table(definition, "n, n MOD 10", rows)
}

/// 2,000 sales, each to the customer that the expression gives.
fn sales(customer: &str) -> String {
    let definition =
        "MULTISET TABLE sale (id INTEGER NOT NULL, customer INTEGER) UNIQUE PRIMARY INDEX (id)";
    table(definition, &format!("n, {customer}"), 2000)
}

impl Case {
    #[track_caller]
    fn findings(&self, fix: &str) -> Vec<Value> {
        let script = format!("{}\n{fix}\n{}", self.setup, self.command);
        let ran = run(&script, &["--format", "json", "--threads", "1"]);
        ran.exits(0).json().into_iter().filter(|line| line.get("finding").is_some()).collect()
    }

    #[track_caller]
    fn finds(&self, kind: &str) -> Found<'_> {
        let all = self.findings("");
        let found: Vec<_> = all.iter().filter(|row| row["finding"] == kind).collect();
        assert_eq!(found.len(), 1, "{kind} in {all:#?}");
        Found { case: self, row: found[0].clone() }
    }

    #[track_caller]
    fn passes(&self, kind: &str) {
        self.passes_after("", kind);
    }

    #[track_caller]
    fn passes_after(&self, fix: &str, kind: &str) {
        let all = self.findings(fix);
        assert!(all.iter().all(|row| row["finding"] != kind), "{kind} after {fix:?} in {all:#?}");
    }
}

impl Found<'_> {
    #[track_caller]
    fn says(&self, field: &str, text: &str) -> &Self {
        assert!(
            self.row[field].as_str().is_some_and(|shown| shown.contains(text)),
            "no {text:?} in {:#}",
            self.row
        );
        self
    }

    #[track_caller]
    fn has(&self, field: &str, value: impl Into<Value>) -> &Self {
        assert_eq!(self.row[field], value.into(), "{:#}", self.row);
        self
    }

    #[track_caller]
    fn is_cleared_by_its_fix(&self) -> &Self {
        self.case.passes_after(self.sql(), self.row["finding"].as_str().unwrap());
        self
    }

    #[track_caller]
    fn sql(&self) -> &str {
        self.row["fix_sql"].as_str().unwrap_or_else(|| panic!("no SQL in {:#}", self.row))
    }
}

#[test]
fn a_primary_index_of_one_value_is_skewed_and_the_join_column_replaces_it() {
    let sale = |index: &str, rows| {
        let definition =
            "MULTISET TABLE sale (status CHAR(1), id INTEGER, customer INTEGER) PRIMARY INDEX";
        table(&format!("{definition} ({index})"), "'O', n, n MOD 500", rows)
    };
    let join = "SELECT COUNT(*) FROM sale JOIN customer c ON customer = c.id;\n";
    lint(&(sale("status", 2000) + &customers(500) + join), "")
        .finds(SKEW)
        .says("evidence", "2,000 of 2,000 rows, 8.0 times the average")
        .says("evidence", "'O' is in 2,000 rows")
        .has("estimated", false)
        .says("fix_sql", "PRIMARY INDEX (customer)")
        .is_cleared_by_its_fix();
    lint(&sale("customer", 2000), "").passes(SKEW);
    lint(&sale("status", 900), "").passes(SKEW);
}

#[test]
fn a_unique_nupi_is_put_as_a_question_where_it_costs_a_nested_join() {
    let sale = |id| {
        table("MULTISET TABLE sale (id INTEGER, customer INTEGER) PRIMARY INDEX (id)", id, 500)
            + &customers(500)
    };
    let lookup = "SELECT region FROM sale s JOIN customer c ON s.customer = c.id WHERE s.id = 7;";
    let case = lint(&sale("n, n"), lookup);
    let found = case.finds(UNIQUE);
    // One block of each table.
    found
        .says("question", "(id) always be unique?")
        .says("evidence", "where 2 blocks")
        .is_cleared_by_its_fix();
    let after =
        run(&format!("{}{}\n{lookup}", case.setup, found.sql()), &["--format", "json"]).json();
    assert!(
        after.last().unwrap()["steps"]
            .as_array()
            .unwrap()
            .iter()
            .any(|step| step["join_method"] == "nested")
    );

    lint(&sale("n, n"), "sale").finds(UNIQUE);
    lint(&sale("n MOD 499, n"), lookup).passes(UNIQUE);
    lint(&sale("n, n"), "SELECT COUNT(*) FROM sale s JOIN customer c ON s.customer = c.id;")
        .passes(UNIQUE);
    let declared = sale("n, n") + "CREATE UNIQUE INDEX (id) ON sale;\n";
    assert!(lint(&declared, "").findings("").iter().all(|row| row["question"].is_null()));
}

#[test]
fn join_columns_that_hash_differently_are_given_one_type_if_no_value_changes() {
    let sale = |ty: &str, value: &str| {
        let definition = format!(
            "MULTISET TABLE sale (id INTEGER, customer {ty} NOT NULL) UNIQUE PRIMARY INDEX (id)"
        );
        table(&definition, &format!("n, {value}"), 2000) + &customers(1000)
    };
    let join = "SELECT COUNT(*) FROM sale JOIN customer c ON customer = c.id;";
    for (ty, value, change) in [
        ("VARCHAR(9)", "CAST(n AS VARCHAR(9))", "sale ADD customer INTEGER"),
        ("DECIMAL(12,2)", "n", "customer ADD id DECIMAL(12,2)"),
    ] {
        let case = lint(&sale(ty, value), join);
        let found = case.finds(TYPES);
        found
            .says("evidence", &format!("is {ty} (2,000 rows)"))
            .says("evidence", "is INTEGER (1,000 rows)");
        found.says("fix_sql", change).is_cleared_by_its_fix();
        // Only text may one day hold what the new type cannot, but either computes otherwise.
        let question = found.row["question"].as_str().unwrap();
        assert_eq!(question.contains("fit"), ty == "VARCHAR(9)");
        assert!(question.contains("depend"));
        let after = format!("{}{}\n{join}\nSHOW TABLE sale;", case.setup, found.sql());
        run(&after, &["--format", "csv"]).shows("\n1000").shows(" NOT NULL");
    }
    lint(&sale("VARCHAR(9)", "'0' || CAST(n AS VARCHAR(8))"), join)
        .finds(TYPES)
        .has("fix_sql", Value::Null);
    lint(&sale("BIGINT", "n"), join).passes(TYPES);
}

#[test]
fn a_foreign_key_takes_the_type_of_its_parent() {
    let sale = |ty: &str, rows| {
        let definition = format!(
            "MULTISET TABLE sale (id INTEGER, buyer {ty} REFERENCES customer (id)) UNIQUE PRIMARY \
             INDEX (id)"
        );
        customers(100) + &table(&definition, "n, 1 + n MOD 100", rows)
    };
    lint(&sale("SMALLINT", 1000), "")
        .finds(TYPES)
        .says("evidence", "cannot hold every key")
        .is_cleared_by_its_fix();
    lint(&sale("BIGINT", 1000), "customer")
        .finds(TYPES)
        .says("fix_sql", "ADD buyer INTEGER")
        .is_cleared_by_its_fix();
    lint(&sale("INTEGER", 1000), "").passes(TYPES);
    lint(&sale("SMALLINT", 10), "").passes(TYPES);
}

fn accounts(rows: u32) -> String {
    table(
        "MULTISET TABLE acct (id INTEGER NOT NULL, code VARCHAR(9), opened DATE NOT NULL, note \
         INTEGER)
         PRIMARY INDEX (id) PARTITION BY RANGE_N(opened BETWEEN DATE '2020-01-01' AND DATE \
         '2025-12-31' EACH INTERVAL '1' YEAR)
         UNIQUE INDEX (code)",
        "n, CAST(n AS VARCHAR(9)), DATE '2020-01-01' + (n - 1), n",
        rows,
    )
}

#[test]
fn an_expression_that_hides_an_index_is_rewritten_to_the_same_answer() {
    let setup = accounts(2000);
    for (hiding, rows, bare) in [
        ("id + 1 = 8", "1", "acct.id = 8 - 1"),
        ("CAST(id AS VARCHAR(11)) = '7'", "1", "acct.id = 7"),
        ("code = 7", "1", "acct.code = '7'"),
        ("UPPER(code) = '7'", "1", "acct.code = '7'"),
        (
            "EXTRACT(YEAR FROM opened) = 2021",
            "365",
            "acct.opened BETWEEN DATE '2021-01-01' AND DATE '2021-12-31'",
        ),
    ] {
        let query =
            |condition| format!("SELECT COUNT(*), SUM(note) FROM acct WHERE {condition};\n");
        lint(&setup, &query(hiding))
            .finds(HIDDEN)
            .says("evidence", &format!("2,000 rows to find {rows}."))
            .says("fix", bare);
        let ran =
            run(&format!("{setup}{}{}", query(hiding), query(bare)), &["--format", "json"]).json();
        let [.., before, after] = &ran[..] else { panic!() };
        assert_eq!(before["rows"], after["rows"]);
        assert!(
            after["counters"]["rows_read"].as_u64() < before["counters"]["rows_read"].as_u64(),
            "{bare}"
        );
    }
    // The cast cuts 1200 to 1209 down to 120 as well.
    let cut = "SELECT note FROM acct WHERE CAST(id AS CHAR(3)) = '120';";
    lint(&setup, cut).finds(HIDDEN).says("fix", "itself");
    let join = "SELECT COUNT(*) FROM acct a JOIN acct b ON a.id + 1 = b.note;";
    lint(&setup, join)
        .finds(HIDDEN)
        .says("evidence", "a.id + 1 hides the column from the primary index");
}

#[test]
fn an_expression_passes_where_no_index_would_help() {
    let conditions = [
        "id = 7",
        "id = '7'",
        "note + 1 = 8",
        "id MOD 1000 = 0",
        "SIGN(id) = 1",
        "id + 1 > 8",
        "id = 7 AND code = 7",
    ];
    let history = conditions
        .map(|condition| format!("SELECT COUNT(*) FROM acct WHERE {condition};\n"))
        .concat();
    lint(&(accounts(2000) + &history), "").passes(HIDDEN);
    lint(&accounts(900), "SELECT * FROM acct WHERE id + 1 = 8;").passes(HIDDEN);
}

#[test]
fn a_set_table_with_many_rows_to_a_hash_becomes_multiset_and_keeps_the_rest() {
    let reading = |kind: &str, values: u32, more: &str| {
        let definition = format!(
            "{kind} TABLE reading (meter INTEGER REFERENCES customer (id), seq INTEGER) PRIMARY \
             INDEX (meter) {more}"
        );
        customers(100) + &table(&definition, &format!("1 + n MOD {values}, n"), 1200)
    };
    let more = "CREATE JOIN INDEX by_seq AS SELECT seq, meter FROM reading PRIMARY INDEX \
        (seq);\nCOLLECT STATISTICS COLUMN (seq) ON reading;\n";
    let case = lint(&(reading("SET", 6, "") + more), "");
    let found = case.finds(COLLISIONS);
    // 6 values of 200 rows: 6 × 200 × 199 / 2.
    found
        .says("evidence", "119,400 comparisons")
        .says("question", "duplicate rows?")
        .is_cleared_by_its_fix();
    let after = "SELECT COUNT(*) FROM reading;\nSHOW TABLE reading;\nSHOW JOIN INDEX \
        by_seq;\nSHOW STATISTICS ON reading;";
    let ran = run(&format!("{}{}\n{after}", case.setup, found.sql()), &["--format", "csv"]);
    ran.exits(0)
        .shows("\n1200")
        .shows("CREATE MULTISET TABLE ampsim.reading")
        .shows("FOREIGN KEY ( meter )")
        .shows("COLUMN ( seq )");

    lint(&reading("SET", 1, ""), "")
        .finds(COLLISIONS)
        .says("fix_sql", "PRIMARY INDEX (seq)")
        .is_cleared_by_its_fix();
    lint(&reading("SET", 100, ""), "").passes(COLLISIONS);
    lint(&reading("MULTISET", 6, ""), "").passes(COLLISIONS);
    lint(&reading("SET", 6, "UNIQUE INDEX (seq)"), "").passes(COLLISIONS);
    lint(&reading("SET", 6, "PARTITION BY RANGE_N(seq BETWEEN 1 AND 1200 EACH 60)"), "")
        .passes(COLLISIONS);
}

#[test]
fn a_product_join_is_reported_unless_the_query_says_that_it_is_meant() {
    let key = "ALTER TABLE sale ADD FOREIGN KEY (customer) REFERENCES customer (id);\n";
    let setup = customers(100) + &sales("1 + n MOD 100") + key;
    lint(&setup, "SELECT * FROM sale s, customer c;")
        .finds(PRODUCT)
        .says("evidence", "200,000 pairs")
        .says("fix", "s.customer = c.id");
    let slip =
        "SELECT * FROM sale s, customer c WHERE s.customer = c.id AND region = 1 OR region = 2;";
    lint(&setup, slip).finds(PRODUCT).says("fix", "parentheses");
    let meant = [
        "sale s, customer c WHERE s.customer = c.id",
        "sale s, customer c WHERE s.customer = c.region AND c.region = 5",
        "sale CROSS JOIN customer",
        "sale s, customer c WHERE s.customer < c.id",
        "sale s, customer c WHERE c.id = 7",
        "sale, (SELECT MAX(id) AS last_id FROM customer) m",
        "sale, generate_series(1, 12) AS g (n)",
        "sale WHERE customer NOT IN (SELECT region FROM customer)",
    ];
    lint(&(setup + &meant.map(|from| format!("EXPLAIN SELECT * FROM {from};\n")).concat()), "")
        .passes(PRODUCT);
}

#[test]
fn a_default_value_that_swamps_an_amp_is_shown_to_the_optimizer() {
    // Dear rows give so small a table the plans of a large one.
    let mostly = |value: &str| {
        customers(2000)
            + &sales(&format!("CASE WHEN n <= 1600 THEN {value} ELSE n END"))
            + "SET enable_bnl = off;\nSET row_us = 5;\n"
    };
    let join =
        |key: &str| format!("SELECT s.id, region FROM sale s LEFT JOIN customer c ON {key} = c.id");
    let setup = mostly("-1");
    lint(&setup, &join("customer"))
        .finds(HOT)
        .says("evidence", "-1 in 1,600 of 2,000 rows (80%)")
        .says("fix_sql", "COLLECT STATISTICS COLUMN (customer)")
        .is_cleared_by_its_fix();
    let restricted = setup.clone() + "SET skew_join = off;\nSET join_geography = redistribute;\n";
    lint(&restricted, &join("customer"))
        .finds(HOT)
        .says("fix_sql", "SET join_geography")
        .is_cleared_by_its_fix();
    lint(&setup, &(join("customer") + " WHERE customer <> -1")).passes(HOT);
    lint(&setup, "SELECT customer, COUNT(*) FROM sale GROUP BY 1").passes(HOT);

    let window = "SELECT RANK() OVER (PARTITION BY customer ORDER BY id) FROM sale";
    lint(&mostly("NULL"), window).finds(WINDOW).says("evidence", "NULL in 1,600 of 2,000 rows");
    lint(&mostly("NULL"), &join("COALESCE(customer, 0)"))
        .finds(HOT)
        .says("evidence", "0 in 1,600 of 2,000 rows");
    // A join leaves these rows where they are.
    lint(&mostly("NULL"), &join("customer")).passes(HOT);
    lint(&mostly("n"), window).passes(WINDOW);
}

#[test]
fn statistics_are_missing_only_where_a_choice_of_plan_needed_them() {
    let setup = customers(100) + &sales("n MOD 100");
    let join = "SELECT COUNT(*) FROM sale JOIN customer c ON customer = c.id WHERE region = 1;";
    lint(&setup, join)
        .finds(MISSING)
        .says(
            "evidence",
            "2,000 rows fall on (customer), which has 100 values, with up to 20 rows each",
        )
        .is_cleared_by_its_fix();
    lint(&setup, "SELECT * FROM sale WHERE customer = 1;").passes(MISSING);
    let indexed =
        |customer| customers(100) + &sales(customer) + "CREATE INDEX (customer) ON sale;\n";
    lint(&indexed("n MOD 100"), join).passes(MISSING);
    lint(&indexed("LEAST(n, 100)"), join).finds(MISSING).says("evidence", "up to 1,901 rows");
}

#[test]
fn statistics_are_stale_once_the_table_has_moved_by_a_tenth() {
    let grown = |rows: u32| {
        let more =
            format!("INSERT INTO sale SELECT -n, n FROM generate_series(1, {rows}) AS g (n);\n");
        sales("n")
            + "COLLECT STATISTICS COLUMN (customer) ON sale;\n"
            + &more
            + "COLLECT STATISTICS COLUMN (id) ON sale;\n"
    };
    lint(&grown(201), "")
        .finds(STALE)
        .says("evidence", "on (customer) describe 2,000 rows, and the table now has 2,201")
        .is_cleared_by_its_fix();
    lint(&grown(200), "").passes(STALE);
}

#[test]
fn an_index_is_unused_only_if_the_workload_reads_its_table_another_way() {
    let (scan, seek) = (
        "SELECT SUM(id) FROM sale WHERE id > 5;\n",
        "SELECT customer FROM sale WHERE customer = 7;\n",
    );
    for index in [
        "CREATE INDEX (customer) ON sale;\n",
        "CREATE INDEX \"by buyer\" ON sale (customer);\n",
        "CREATE JOIN INDEX by_buyer AS SELECT customer FROM sale PRIMARY INDEX (customer);\n",
    ] {
        let setup = sales("n") + index;
        lint(&(setup.clone() + scan), "")
            .finds(UNUSED)
            .says("evidence", "in 1 statement")
            .is_cleared_by_its_fix();
        lint(&(setup + scan + seek), "").passes(UNUSED);
    }
    let setup = sales("n") + "CREATE INDEX (customer) ON sale;\n";
    lint(&setup, "").passes(UNUSED);
    lint(&setup, scan).passes(UNUSED);
    lint(&(setup + "SELECT id FROM sale WHERE customer + 1 = 7;\n"), "").passes(UNUSED);
    lint(&(sales("n") + "CREATE UNIQUE INDEX (customer) ON sale;\n" + scan), "").passes(UNUSED);
}

#[test]
fn a_hash_join_that_builds_on_its_larger_input_or_overflows_is_reported() {
    let setup = customers(100)
        + &table(
            "MULTISET TABLE sale (id INTEGER, customer INTEGER) UNIQUE PRIMARY INDEX (id)",
            "n, n MOD 100",
            10_000,
        )
        + "SET enable_mergejoin = off;\nSET enable_productjoin = off;\nSET enable_bnl = off;\n";
    let join = "SELECT COUNT(s.id) FROM customer c LEFT JOIN sale s ON s.customer = c.id;";
    lint(&(setup.clone() + "SET swap_outer_join = off;\n"), join)
        .finds(BUILD)
        .says("evidence", "10,000 rows of sale, and probes it with 100 rows of customer")
        .has("fix_sql", "SET swap_outer_join = on;")
        .is_cleared_by_its_fix();
    lint(&setup, join).passes(BUILD);
    let both_large = "SELECT COUNT(*) FROM sale a JOIN sale b ON a.id = b.id;";
    lint(&(setup.clone() + "SET work_memory_bytes = 16384;\n"), both_large)
        .finds(BUILD)
        .says("evidence", "spills")
        .is_cleared_by_its_fix();
    lint(&setup, both_large).passes(BUILD);
}

#[test]
fn assumed_statistics_give_estimated_evidence() {
    let setup = "
        CREATE SET TABLE call_log (kind INTEGER, id BIGINT, caller INTEGER, cell INTEGER) PRIMARY \
        INDEX (kind);
        CREATE MULTISET TABLE phone (id INTEGER, tariff INTEGER) PRIMARY INDEX (id);
        .ASSUME call_log ROWS 8000000000
        .ASSUME call_log COLUMN kind DISTINCT 1
        .ASSUME call_log COLUMN id DISTINCT 8000000000
        .ASSUME call_log COLUMN caller DISTINCT 1000000 NULLS 6000000000
        .ASSUME phone ROWS 1000000
        .ASSUME phone COLUMN id DISTINCT 1000000
        EXPLAIN SELECT RANK() OVER (PARTITION BY caller ORDER BY id) FROM call_log;
        EXPLAIN SELECT cell, COUNT(*) FROM call_log GROUP BY 1;";
    let case = lint(setup, "");
    assert!(case.findings("").iter().all(|row| row["estimated"] == true));
    case.finds(SKEW)
        .says("evidence", "8.0 times the average")
        .says("fix_sql", "(id)")
        .is_cleared_by_its_fix();
    case.finds(COLLISIONS).is_cleared_by_its_fix();
    case.finds(UNIQUE).says("subject", "phone").is_cleared_by_its_fix();
    case.finds(WINDOW).says("evidence", "NULL in 6,000,000,000 of 8,000,000,000 rows (75%)");
    // The empty table has nothing to collect.
    case.finds(MISSING).says("fix", "COLUMN cell DISTINCT").has("fix_sql", Value::Null);
}

#[test]
fn a_fix_quotes_its_names_and_history_keeps_its_default_database() {
    let setup = "CREATE DATABASE \"my db\" AS PERM = 1e9;\nDATABASE \"my db\";\n".to_owned()
        + &table(
            r#"MULTISET TABLE "a"";b" ("order" INTEGER, "x y" INTEGER) PRIMARY INDEX ("order")"#,
            "0, n",
            1000,
        )
        + "SELECT * FROM \"a\"\";b\" l, \"a\"\";b\" r WHERE l.\"x y\" < 0;\nEXPLAIN SELECT * \
           FROM \"a\"\";b\" l, \"a\"\";b\" r;\nDATABASE ampsim;\n";
    let case = lint(&setup, r#""my db"."a"";b""#);
    case.finds(SKEW)
        .says("fix_sql", r#""my db"."a"";b""#)
        .says("fix_sql", r#"("x y")"#)
        .is_cleared_by_its_fix();
    case.finds(PRODUCT);
}

#[test]
fn a_table_or_a_request_narrows_the_search() {
    let skewed = |name: &str| {
        table(
            &format!("MULTISET TABLE {name} (a INTEGER, b INTEGER) PRIMARY INDEX (a)"),
            "0, n",
            1000,
        )
    };
    let setup = skewed("t") + &skewed("u");
    assert_eq!(lint(&setup, "").findings("").len(), 2);
    lint(&setup, "u\nSELECT 1;").finds(SKEW).says("subject", "ampsim.u");
    lint(&setup, "SELECT b\n  FROM t;").finds(SKEW).says("subject", "ampsim.t");
    run(".LINT", &[]).exits(0).shows("No findings in 0 tables and 0 statements.");
    let quiet = run(&(skewed("t") + ".LINT SELECT b\n  FROM t;"), &["--format", "json"]);
    assert_eq!(quiet.exits(0).complains("1. skewed primary index").json().len(), 2);
    run(".LINT nothing", &[]).exits(8).complains("'nothing' does not exist");
    run(".LINT SELECT a FROM nothing;", &[]).exits(8).complains("'nothing' does not exist");
    run(&(setup + "SELECT * FROM t;\nDROP TABLE t;\n.LINT"), &[])
        .exits(0)
        .shows("2 requests can no longer be planned");
}

#[test]
fn linting_changes_nothing() {
    let setup = table("SET TABLE t (a INTEGER, b INTEGER) PRIMARY INDEX (a)", "n MOD 6, n", 1200)
        + "BT;\nDELETE FROM t WHERE b = 1;\nSELECT COUNT(*) FROM t x JOIN t y ON x.b = y.b;\n";
    let after = ".STEPS\nSELECT QueryID, QueryText FROM DBC.QryLogV ORDER BY 1;\nSELECT RANDOM(1, \
        1000000), COUNT(*) FROM t;\nROLLBACK;\nSHOW TABLE t;\nSELECT COUNT(*) FROM t;\nSELECT \
        COUNT(*) FROM DBC.StatsV;";
    let shown = |commands: &str| {
        let ran = run(&format!("{setup}{commands}.REMARK 'mark'\n{after}"), &[]);
        ran.exits(0).lines().into_iter().skip_while(|line| line != "mark").collect::<Vec<_>>()
    };
    let plain = shown("");
    assert!(plain.contains(&"1200".to_owned()), "{plain:#?}");
    assert_eq!(shown(".LINT\n.LINT t\n.LINT DELETE FROM t;\n"), plain);
}

#[test]
fn helpstats_gives_statements_that_run_and_leave_nothing_to_ask_for() {
    let setup = table(
        "SET TABLE \"a b\" (id INTEGER, \"day\" DATE, n INTEGER, body CLOB) PRIMARY INDEX (id)",
        "n, DATE '2024-01-01' + n, n, 'x'",
        100,
    ) + "COLLECT STATISTICS COLUMN (n) ON \"a b\";\nDELETE FROM \"a b\" WHERE id > 50;\nCOLLECT \
         STATISTICS COLUMN (id) ON \"a b\";\nDIAGNOSTIC HELPSTATS ON FOR SESSION;\n";
    let query = "EXPLAIN SELECT id FROM \"a b\" JOIN Sys_Calendar.Calendar ON calendar_date \
        = \"day\" WHERE n = 1 AND body LIKE 'x%' AND day_of_week = 1;\n";
    let asked = |script: String| -> Vec<String> {
        run(&script, &[])
            .exits(0)
            .lines()
            .into_iter()
            .filter(|line| line.starts_with("COLLECT"))
            .collect()
    };
    let statements = asked(format!("{setup}{query}"));
    assert_eq!(statements.len(), 2, "{statements:?}");
    assert!(
        statements
            .iter()
            .any(|statement| statement.contains("(n)") && statement.ends_with("-- stale"))
    );
    assert_eq!(asked(format!("{setup}{}\n{query}", statements.join("\n"))), [""; 0]);
    assert_eq!(asked(format!("{setup}DIAGNOSTIC HELPSTATS NOT ON FOR SESSION;\n{query}")), [""; 0]);
}

#[test]
fn a_self_join_is_large_by_its_pairs() {
    let pairs =
        "SELECT COUNT(*) FROM sale a JOIN sale b ON a.customer = b.customer AND a.id < b.id";
    // Ten customers have 200 sales each.
    lint(&sales("n MOD 10"), pairs).finds(SELF).says("evidence", "400,000 pairs from 2,000 rows");
    lint(&sales("n MOD 500"), pairs).passes(SELF);
    lint(&sales("CASE WHEN n > 1500 THEN n END"), pairs).passes(SELF);
    lint(&sales("n MOD 10"), &format!("{pairs} WHERE a.id = 7")).passes(SELF);
    let exists = "SELECT id FROM sale a WHERE EXISTS (SELECT 1 FROM sale b WHERE b.customer = \
        a.customer AND b.id > a.id)";
    lint(&sales("n MOD 10"), exists).passes(SELF);
}

#[test]
fn a_range_join_is_large_by_its_comparisons() {
    let bands =
        "SELECT COUNT(*) FROM sale s JOIN customer c ON s.customer BETWEEN c.region AND c.id";
    let setup = |bands| sales("n") + &customers(bands);
    lint(&setup(600), bands).finds(RANGE).says("evidence", "1,200,000 comparisons");
    lint(&setup(100), bands).passes(RANGE);
    lint(&setup(600), &format!("{bands} AND s.id = c.id")).passes(RANGE);
}

#[test]
fn a_window_is_skewed_by_few_partitions_too() {
    let window = "SELECT RANK() OVER (PARTITION BY customer ORDER BY id) FROM sale";
    lint(&sales("n MOD 2"), window).finds(WINDOW).says("evidence", "1,000 of 2,000 rows");
    lint(&sales("n MOD 40"), window).passes(WINDOW);
}

#[test]
fn not_in_is_found_over_a_column_that_may_be_null() {
    let idle = |rest| format!("SELECT id FROM customer WHERE id NOT IN (SELECT {rest})");
    let setup = sales("NULLIF(n MOD 100, 0)") + &customers(200);
    lint(&setup, &idle("customer FROM sale")).finds(NOT_IN).says("evidence", "NULL in 20 of 2,000");
    lint(&setup, &idle("customer FROM sale WHERE id < 50"))
        .finds(NOT_IN)
        .says("evidence", "may be");
    lint(&setup, &idle("customer FROM sale s WHERE s.id > region")).finds(NOT_IN);
    lint(&setup, &idle("customer FROM sale WHERE customer IS NOT NULL")).passes(NOT_IN);
    lint(&setup, &idle("id FROM sale")).passes(NOT_IN);
    lint(&setup, &idle("customer FROM sale").replace("NOT ", "")).passes(NOT_IN);
}

#[test]
fn findings_have_their_lines_and_costs_and_the_dearest_comes_first() {
    let requests = |repeats| {
        let product =
            "EXPLAIN SELECT s.id FROM sale s, customer c WHERE c.id < 20;\n".repeat(repeats);
        format!(
            "EXPLAIN SELECT a.id FROM sale a JOIN sale b ON a.customer = b.customer;\n{product}"
        )
    };
    let tables = sales("n MOD 2") + &customers(20) + "ANALYZE;\n";
    let once = lint(&(tables.clone() + &requests(1)), "").findings("");
    let places: Vec<_> =
        once.iter().map(|row| (row["finding"].clone(), row["line"].clone())).collect();
    assert_eq!(places.first(), Some(&(SELF.into(), 6.into())));
    assert!(places.contains(&(PRODUCT.into(), 7.into())), "{places:?}");
    let cost = |rows: &[Value]| {
        rows.iter().find(|row| row["finding"] == PRODUCT).unwrap()["cost_us"].as_f64().unwrap()
    };
    let often = lint(&(tables.clone() + &requests(200)), "").findings("");
    assert_eq!(often[0]["finding"], PRODUCT);
    assert!((cost(&often) / cost(&once) - 200.0).abs() < 1.0);
    let folder =
        super::Folder::new().with("job.sql", tables + &requests(1).replace("EXPLAIN ", ""));
    folder
        .run(".LINT FILE job.sql", &[])
        .shows("1. large self-join: ampsim.sale (customer) [line 6, ~");
}

#[test]
fn a_table_that_becomes_multiset_keeps_its_comments() {
    let setup = table("SET TABLE tick (gate INTEGER, seq INTEGER)", "n MOD 6, n", 1200)
        + "COMMENT ON TABLE tick IS 'turnstiles';\nCOMMENT ON COLUMN tick.seq IS 'it''s rising';\n";
    // On one AMP there is no skew, so no other primary index is offered.
    let flags = ["--amps", "1", "--format", "json"];
    let found = run(&format!("{setup}.LINT ROWS"), &flags).exits(0).json().pop().unwrap();
    let fix = found["fix_sql"].as_str().unwrap();
    assert!(fix.starts_with("CREATE MULTISET"), "{fix}");
    let after = "COMMENT ON TABLE tick;\nCOMMENT ON COLUMN tick.seq;";
    let ran = run(&format!("{setup}{fix}\n{after}"), &["--format", "csv"]);
    ran.exits(0).shows("turnstiles").shows("it's rising");
}
