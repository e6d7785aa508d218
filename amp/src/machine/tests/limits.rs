//! Requests that fail, and leave the machine fit for the next.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::*;
use crate::Code;

/// Fails as `code`, after which the same machine runs a request as a fresh one does.
fn fails(steps: &[Step], options: &RunOptions, code: Code) -> Execution {
    let mut machine = Machine::new(4, 2).unwrap();
    let failed = machine.run(steps, options);
    assert_eq!(failed.answer.as_ref().unwrap_err().code, code);
    let next = [retrieve(numbers(100), to_spool(1, by_hash_of(column(0)))), answer(from_spool(1))];
    let small = RunOptions { real_memory_bytes: 100_000, ..RunOptions::default() };
    assert_eq!(machine.run(&next, &small).steps, run(4, &next).steps);
    failed
}

#[test]
fn a_system_has_from_1_to_4096_amps() {
    assert_eq!(
        [0, 1, 4096, 4097].map(|amps| Machine::new(amps, 1).is_ok()),
        [false, true, true, false]
    );
}

#[test]
fn the_spool_limit_covers_all_of_an_amps_spools() {
    let write = |spool| retrieve(numbers(40), to_spool(spool, Geography::Local));
    let options = RunOptions { spool_bytes_per_amp: Some(20 * ROW_BYTES), ..RunOptions::default() };
    assert!(
        run_with(4, &[write(1), write(2), answer(from_spool(1)), write(3)], &options)
            .answer
            .is_ok()
    );
    let failed = fails(&[write(1), write(2), write(3), write(4)], &options, Code::NoMoreSpool);
    assert_eq!(failed.steps.iter().map(|step| step.loops).collect::<Vec<_>>(), [1, 1, 1, 0]);
    assert_eq!(failed.steps[1].counters.spool_writes, 4 * 2);
}

#[test]
fn endless_rows_end_at_the_budget_of_real_memory() {
    let options = RunOptions { real_memory_bytes: 2 << 20, ..RunOptions::default() };
    let endless = |destination| retrieve(numbers(1 << 60), destination);
    let sorted = Step {
        then: vec![RowOp::Sort { keys: ascending(), keep: None }],
        ..endless(Destination::Answer)
    };
    let geographies = [Geography::Local, Geography::Duplicate, by_hash_of(column(0))];
    for step in geographies
        .map(|to| endless(to_spool(1, to)))
        .into_iter()
        .chain([sorted, answer(numbers(1 << 60))])
    {
        fails(&[step], &options, Code::OutOfMemory);
    }
}

#[test]
fn a_limit_stops_endless_rows() {
    let step = Step {
        then: vec![RowOp::Limit { skip: 0, keep: Some(2) }],
        ..retrieve(numbers(1 << 60), Destination::Answer)
    };
    assert_eq!(run(4, &[step]).activity_count, 4 * 2);
}

#[test]
fn an_endless_recursion_ends_at_its_limit() {
    let options = RunOptions { recursion_limit: 50, ..RunOptions::default() };
    fails(&operators::counting_up_to(i64::MAX), &options, Code::LimitExceeded);
    assert!(run_with(4, &operators::counting_up_to(51), &options).answer.is_ok());
}

#[test]
fn a_cancelled_request_stops() {
    let cancel = Arc::new(AtomicBool::new(false));
    let options = RunOptions { cancel: Some(cancel.clone()), ..RunOptions::default() };
    let canceller =
        std::thread::spawn(move || cancel.store(true, std::sync::atomic::Ordering::Relaxed));
    fails(
        &[retrieve(Input { ops: vec![below(0)], ..numbers(1 << 60) }, Destination::Answer)],
        &options,
        Code::Cancelled,
    );
    canceller.join().unwrap();
}

#[test]
fn a_panic_on_a_worker_fails_only_its_request() {
    let no_such_column = vec![RowOp::Project(vec![column(9)])];
    let step = Step { then: no_such_column, ..retrieve(numbers(100_000), Destination::Answer) };
    fails(&[step], &RunOptions::default(), Code::Internal);
}
