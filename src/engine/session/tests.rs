//! What the front ends use of a session, beyond `execute`.

use amp::{Batch, Value};

use super::{Config, Session, System};
use crate::engine::outcome::{Cell, Outcome, Response, StatementKind, StepKind};
use crate::error::{Code, Error, Result};

fn session(sql: &str) -> Session {
    let mut session = System::new(Config::default().amps(3).threads(1)).unwrap().session();
    assert_eq!(session.execute(sql).error(), None);
    session
}

fn count(session: &mut Session, table: &str) -> Option<Vec<Cell>> {
    session.execute(&format!("SELECT COUNT(*) FROM {table}")).rows().next()
}

#[test]
fn packed_records_are_stored_together_or_not_at_all() {
    let mut session = session("CREATE TABLE t (a INTEGER, b DATE) UNIQUE PRIMARY INDEX (a)");
    let sql = "USING (a VARCHAR(5), b VARCHAR(10)) INSERT INTO t VALUES (:a, :b)";
    let record = |a: &str, b: Option<&str>| vec![Cell::from(a), Cell::from(b)];
    let stored = session.execute_using(sql, &[record("1", Some("2024-01-31")), record("2", None)]);
    assert_eq!((stored.responses().len(), stored.activity_count()), (1, 2));
    let code = |outcome: Outcome| outcome.error().map(Error::code);
    assert_eq!(
        code(session.execute_using(sql, &[record("3", None), record("1", None)])),
        Some(2801)
    );
    assert_eq!(code(session.execute_using(sql, &[vec![Cell::Null]])), Some(2673));
    assert_eq!(code(session.execute(sql)), Some(2673));
    assert_eq!(count(&mut session, "t"), Some(vec![Cell::Integer(2)]));
}

#[test]
fn a_load_is_held_to_the_tables_constraints_and_keeps_its_sources_error() {
    let mut session = session(
        "CREATE TABLE parent (id INTEGER PRIMARY KEY); INSERT INTO parent VALUES (1), (2), (7);
         CREATE SET TABLE t (up INTEGER REFERENCES parent CHECK (up < 5))",
    );
    let rows = |values: &[i32]| {
        Ok(Batch::from_rows(1, &values.iter().map(|n| vec![Value::from(*n)]).collect::<Vec<_>>()))
    };
    let mut load = |batches: Vec<Result<Batch>>| {
        session.perform(".LOAD", |dispatcher| {
            let table = dispatcher.catalog.table(None, "t")?.clone();
            Ok(Response::done(StatementKind::Insert, dispatcher.load(&table, batches)?))
        })
    };
    let unreadable = Error::from(Code::BadData).with_hint("Look at line 2.");
    assert_eq!(load(vec![rows(&[1]), Err(unreadable.clone())]).error(), Some(&unreadable));
    assert_eq!(load(vec![rows(&[1, 3])]).error().map(Error::code), Some(2700));
    assert_eq!(load(vec![rows(&[1, 7])]).error().map(Error::code), Some(5317));
    let loaded = load(vec![rows(&[1, 2]), rows(&[2])]);
    assert_eq!(
        (loaded.activity_count(), loaded.steps().next().map(|step| step.kind())),
        (2, Some(StepKind::Load))
    );
}

#[test]
fn logging_on_as_a_user_takes_its_default_database() {
    let mut session = session(
        "CREATE DATABASE shop AS PERM = 1e6; CREATE USER zoe AS PERM = 0, DEFAULT DATABASE = shop",
    );
    session.log_on("ZOE");
    assert_eq!((session.catalog().user(), session.catalog().default_database()), ("zoe", "shop"));
    assert_eq!(
        session
            .execute("CREATE VOLATILE TABLE v (a INTEGER); CREATE TABLE t AS v WITH DATA")
            .error(),
        None
    );
    assert_eq!(
        session.execute("CREATE TABLE zoe.t (a INTEGER)").error().map(Error::code),
        Some(2644)
    );
    session.log_on("nobody");
    assert_eq!(session.catalog().user(), "ampsim");
}

#[test]
fn a_cancelled_request_is_rolled_back() {
    let mut session = session("CREATE TABLE t (a INTEGER)");
    let handle = session.cancel_handle();
    let outcome = session.request("", |session, request| {
        session.run_text(request, "INSERT INTO t VALUES (1)", &[])?;
        handle.cancel();
        session.run_text(request, "INSERT INTO t VALUES (2)", &[])
    });
    assert!(outcome.error().is_some_and(|error| error.is(Code::Cancelled)));
    assert_eq!(count(&mut session, "t"), Some(vec![Cell::Integer(0)]));
}

#[test]
fn steps_name_their_inputs_across_statements_and_add_up_to_the_request() {
    let mut session = session(
        "CREATE TABLE t (a INTEGER, b INTEGER); INSERT INTO t SELECT n, n FROM generate_series(1, \
         99) g(n)",
    );
    let outcome = session
        .execute("SELECT 1; /*+ Set(enable_bnl off) */ SELECT x.a FROM t x JOIN t y ON x.b = y.b");
    let steps: Vec<_> = outcome.steps().collect();
    let join = steps.iter().position(|step| step.kind() == StepKind::Join).unwrap();
    assert!(
        !steps[join].inputs().is_empty()
            && steps[join].inputs().iter().all(|input| (1..join).contains(input))
    );
    let by_step: u64 =
        steps.iter().filter_map(|step| step.counters()).map(|counters| counters.messages).sum();
    let by_party: u64 = outcome
        .per_amp()
        .iter()
        .chain([&outcome.parsing_engine()])
        .map(|party| party.messages)
        .sum();
    assert_eq!([by_step, by_party], [outcome.counters().messages; 2]);
}
