//! Requests and transactions: what commits, what is rolled back, and what a session keeps.

use ampsim::{Config, JoinMethod, StatementKind, StepKind};

use crate::support::Db;

fn with_account(config: Config) -> Db {
    let mut db = Db::with(config.amps(4).threads(1));
    db.script(
        "CREATE TABLE account (id INTEGER NOT NULL, balance INTEGER) UNIQUE PRIMARY INDEX (id) \
         INDEX (balance);
         INSERT INTO account VALUES (1, 100), (2, 200);",
    );
    db
}

fn balances(db: &mut Db) -> Vec<String> {
    db.rows("SELECT balance FROM account ORDER BY id")
}

#[test]
fn a_request_of_several_statements_succeeds_or_fails_as_a_whole() {
    let mut db = with_account(Config::default());
    let sql = "UPDATE account SET balance = 0; CREATE TABLE extra (a INTEGER); INSERT INTO account \
        VALUES (1, 5)";
    let error = db.error(sql);
    assert_eq!(
        (error.code(), &sql[error.span().unwrap()]),
        (2801, "INSERT INTO account VALUES (1, 5)")
    );
    assert_eq!(balances(&mut db), ["100", "200"]);
    assert_eq!(db.code("SELECT * FROM extra"), 3807);

    let outcome = db.run("INSERT INTO account VALUES (3, 300); SELECT COUNT(*) FROM account");
    let kinds: Vec<_> = outcome.responses().iter().map(|response| response.kind()).collect();
    assert_eq!(kinds, [StatementKind::Insert, StatementKind::Select]);
}

#[test]
fn only_the_outermost_et_commits() {
    let mut db = with_account(Config::default());
    db.script("BT;\nBT;\nDELETE FROM account WHERE id = 1;\nET;\n");
    assert_eq!(balances(&mut db), ["200"]);
    assert_eq!(db.code("ABORT"), 3514);
    assert_eq!(balances(&mut db), ["100", "200"]);
    assert_eq!(db.code("ET"), 3510);
    db.script("BT;\nDELETE FROM account WHERE id = 1;\nET;\nROLLBACK;\n");
    assert_eq!(balances(&mut db), ["200"]);
}

#[test]
fn a_failure_rolls_back_the_whole_transaction_in_teradata_mode_and_counts_the_work() {
    let mut db = with_account(Config::default());
    db.script("BT;\nUPDATE account SET balance = 7 WHERE id = 1;\n");
    let failed = db.0.execute("SELECT nothing FROM account");
    assert_eq!(failed.steps().map(|step| step.kind()).collect::<Vec<_>>(), [StepKind::Rollback]);
    assert!(failed.counters().journal_reads > 0 && failed.counters().base_writes > 0);
    assert_eq!(db.rows("SELECT id FROM account WHERE balance = 100"), ["1"]);
    assert_eq!(db.code("ET"), 3510);
}

#[test]
fn ansi_mode_waits_for_commit_and_a_failure_undoes_only_its_request() {
    let mut db = with_account(Config::default());
    db.script("SET transaction_mode = ansi;\nINSERT INTO account VALUES (3, 300);\n");
    assert_eq!(db.code("INSERT INTO account VALUES (4, 400), (1, 1)"), 2801);
    assert_eq!(db.code("SET transaction_mode = teradata"), 3706);
    assert_eq!(db.code("BT"), 3706);
    assert_eq!(balances(&mut db), ["100", "200", "300"]);
    db.script("COMMIT;\nDELETE FROM account;\nROLLBACK;\n");
    assert_eq!(balances(&mut db), ["100", "200", "300"]);
    db.script("CREATE TABLE extra (a INTEGER)");
    assert_eq!(db.code("SELECT 1"), 3722);
    db.script("COMMIT;\nSET transaction_mode = teradata;\n");
    assert_eq!(db.code("COMMIT"), 3706);
}

#[test]
fn ddl_must_end_a_teradata_transaction_but_not_a_postgres_one() {
    let mut db = with_account(Config::default());
    db.script("BT;\nDROP TABLE account;\n");
    assert_eq!(db.code("SELECT 1"), 3932);
    assert_eq!(balances(&mut db), ["100", "200"]);

    db.script(
        "BEGIN;
         ALTER TABLE account ADD note VARCHAR(5) DEFAULT 'new';
         DROP INDEX (balance) ON account;
         CREATE INDEX by_note ON account (note);
         INSERT INTO account VALUES (3, 300, 'x');
         ROLLBACK;",
    );
    assert_eq!(db.rows("SELECT * FROM account WHERE balance = 200"), ["2|200"]);
    assert_eq!(db.rows("HELP INDEX account").len(), 2);
}

#[test]
fn a_conditional_abort_fires_only_if_a_row_passes() {
    let mut db = with_account(Config::default());
    let withdraw = |amount: i32| {
        format!(
            "UPDATE account SET balance = balance - {amount}; ABORT 'overdrawn' FROM account \
             WHERE balance < 0"
        )
    };
    db.script(&withdraw(60));
    let error = db.error(&withdraw(60));
    assert_eq!((error.code(), error.message()), (3514, "overdrawn"));
    assert_eq!(balances(&mut db), ["40", "140"]);
}

#[test]
fn an_upsert_inserts_only_where_it_updates_nothing() {
    let mut db = with_account(Config::default());
    let upsert = "UPDATE account SET balance = balance + 1 WHERE id = 3 ELSE INSERT INTO account \
        VALUES (3, 0)";
    assert_eq!(db.run(upsert).responses()[0].kind(), StatementKind::Insert);
    assert_eq!(db.run(upsert).responses()[0].kind(), StatementKind::Update);
    assert_eq!(balances(&mut db), ["100", "200", "1"]);
}

#[test]
fn temporary_rows_last_until_commit_or_until_the_session_ends() {
    let mut db = with_account(Config::default());
    db.script(
        "CREATE VOLATILE TABLE brief AS (SELECT * FROM account) WITH DATA;
         CREATE VOLATILE TABLE kept AS (SELECT * FROM account) WITH DATA ON COMMIT PRESERVE ROWS;
         CREATE GLOBAL TEMPORARY TABLE scratch (a INTEGER) ON COMMIT PRESERVE ROWS;
         INSERT INTO scratch VALUES (1);
         BT;
         INSERT INTO brief VALUES (9, 9);",
    );
    assert_eq!(db.rows("SELECT id FROM brief"), ["9"]);
    db.script("ET");
    let counts = "SELECT (SELECT COUNT(*) FROM brief), (SELECT COUNT(*) FROM kept), \
        (SELECT COUNT(*) FROM scratch)";
    assert_eq!(db.row(counts), "0|2|1");

    db.script("BT;\nDELETE FROM account;\n");
    let mut db = Db(db.0.log_off().session());
    assert_eq!(db.code("SELECT * FROM kept"), 3807);
    assert_eq!(db.row("SELECT COUNT(*) FROM scratch"), "0");
    assert_eq!(balances(&mut db), ["100", "200"]);
}

#[test]
fn the_calendar_outlives_the_rollback_of_the_request_that_first_read_it() {
    let mut db = Db::new(2);
    let today = "SELECT * FROM sys_calendar.calendar WHERE calendar_date = DATE '2024-03-01'";
    assert_eq!(db.code(&format!("{today}; ABORT")), 3514);
    // A Friday, the 61st day of a leap year, and 124 years with 30 leap days after 1900-01-01.
    let outcome = db.run(today);
    assert_eq!(
        crate::support::rows_of(&outcome),
        ["2024-03-01|6|1|61|45351|1|0|8|6478|3|3|1491|1|497|2024"]
    );
    assert_eq!((outcome.counters().block_reads, outcome.counters().block_writes), (1, 0));
    assert_eq!(db.code("DELETE FROM sys_calendar.calendar"), 3523);
}

#[test]
fn a_set_hint_lasts_for_its_request_and_reset_returns_to_the_profile() {
    let mut db = with_account(Config::default().profile("teradata"));
    let join = "SELECT * FROM account a JOIN account b ON a.id = b.id";
    let hints =
        "/*+ Set(enable_mergejoin off) Set(enable_productjoin off) Set(enable_nestedjoin off) */";
    assert_eq!(db.joins(&format!("{hints} {join}")), [JoinMethod::Hash]);
    assert_eq!(db.joins(join), [JoinMethod::Merge]);
    db.script("SET enable_bnl = on");
    assert_eq!(db.row("SHOW enable_bnl"), "on");
    db.script("RESET enable_bnl");
    assert_eq!(db.row("SHOW enable_bnl"), "off");
    assert_eq!(db.run("SET enable_material = off").notices().len(), 1);
    assert_eq!(db.run("/*+ Set(no_such 1) */ SELECT 1").notices().len(), 1);
}

#[test]
fn explain_runs_nothing_and_explain_analyze_runs_everything() {
    let mut db = with_account(Config::default());
    let planned = db.run("EXPLAIN DELETE FROM account");
    assert!(planned.explain().is_some() && planned.steps().all(|step| step.rows().is_none()));
    assert_eq!(balances(&mut db).len(), 2);
    assert_eq!(db.run("EXPLAIN ANALYZE DELETE FROM account").activity_count(), 2);
    assert_eq!(db.code("EXPLAIN DROP TABLE account"), 9900);
    assert!(balances(&mut db).is_empty());
}

#[test]
fn a_cancel_before_a_request_does_not_touch_it() {
    let mut db = with_account(Config::default());
    db.0.cancel_handle().cancel();
    assert_eq!(balances(&mut db).len(), 2);
}
