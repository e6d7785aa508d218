//! The public API that drivers are built on. The Python package's tests go through it in depth.

use std::sync::Arc;

use ampsim::arrow_array::cast::AsArray;
use ampsim::arrow_array::types::Float64Type;
use ampsim::arrow_array::{Float64Array, Int32Array, RecordBatch};
use ampsim::arrow_schema::{DataType, Field, Schema};
use ampsim::{Cell, Config, LoadOptions, Session, System, TypeKind};

fn session() -> Session {
    System::new(Config::default().amps(4)).unwrap().session()
}

#[test]
fn a_typed_value_keeps_its_type_where_text_would_stay_text() {
    let values = [
        (TypeKind::Decimal, "-1.50", "DECIMAL(3,2)"),
        (TypeKind::Date, "2024-02-29", "DATE"),
        (TypeKind::Time, "08:00:00.5+01:00", "TIME(1) WITH TIME ZONE"),
        (TypeKind::MonthInterval, "1-02", "INTERVAL YEAR(1) TO MONTH"),
        (TypeKind::Period, "('2024-01-01', '2024-02-01')", "PERIOD(DATE)"),
    ];
    let mut session = session();
    for (kind, text, type_name) in values {
        let outcome = session.execute_with("SELECT ?", &[Cell::Typed(kind, text.into())]);
        let column = &outcome.columns()[0];
        assert_eq!((column.kind(), &*column.type_name()), (kind, type_name));
        assert_eq!(outcome.rows().next(), Some(vec![text.into()]));
        let malformed = [Cell::Typed(kind, "1; --".into())];
        assert!(session.execute_with("SELECT ?", &malformed).error().is_some());
    }
}

#[test]
fn many_records_of_two_statements_keep_a_count_and_a_step_for_each_statement() {
    let mut session = session();
    session.execute("CREATE TABLE bin (id INTEGER, n INTEGER)").into_result().unwrap();
    let sql = "INSERT INTO bin VALUES (?, 0); UPDATE bin SET n = n + 1 WHERE id <= ?";
    let records: Vec<_> = (1..=10).map(|id| vec![id.into(), id.into()]).collect();
    let outcome = session.execute_many(sql, &records).into_result().unwrap();
    let counts: Vec<_> = outcome.responses().iter().map(|each| each.activity_count()).collect();
    assert_eq!(counts, [10, 55]);
    assert_eq!(outcome.steps().map(|step| step.rows().unwrap()).collect::<Vec<_>>(), [10, 55]);
}

#[test]
fn arrow_shares_the_memory_of_a_result() {
    let floats = Arc::new(Float64Array::from_iter_values((0..3).map(f64::from)));
    let batch = RecordBatch::try_from_iter([("f", floats as _)]).unwrap();
    let mut session = session();
    let options = LoadOptions::default();
    session.load_batches("t", batch.schema(), vec![batch], &options).into_result().unwrap();
    let outcome = session.execute("SELECT f FROM t ORDER BY f");
    let column = || {
        let batch = outcome.responses()[0].record_batches(1).next().unwrap().unwrap();
        batch.column(0).as_primitive::<Float64Type>().values().clone()
    };
    let (first, second) = (column(), column());
    assert_eq!(*first, [1.0, 2.0]);
    assert_eq!(first.as_ptr(), second.as_ptr());
}

#[test]
fn a_batch_must_have_the_types_of_its_schema() {
    let batch = RecordBatch::try_from_iter([("a", Arc::new(Int32Array::from(vec![1])) as _)]);
    let schema = Arc::new(Schema::new(vec![Field::new("a", DataType::Utf8, true)]));
    let outcome =
        session().load_batches("t", schema, vec![batch.unwrap()], &LoadOptions::default());
    assert_eq!(outcome.error().map(ampsim::Error::code), Some(9907));
}
