//! Steps built by hand and run on a machine. Every row is one BIGINT, which takes 14 + 8 = 22
//! bytes.

mod driven;
mod limits;
mod movement;
mod operators;
mod stored;

use crate::step::*;
use crate::{ArithmeticOp, CompareOp, DataType, Execution, Expr, Machine, RunOptions, SortOrder};

const ROW_BYTES: u64 = 22;

fn column(at: usize) -> Expr {
    Expr::column(at, DataType::BigInt)
}

fn arithmetic(op: ArithmeticOp, left: Expr, right: i64) -> Expr {
    Expr::arithmetic(op, left, Expr::constant(right, DataType::BigInt)).unwrap()
}

fn modulo(divisor: i64) -> Expr {
    arithmetic(ArithmeticOp::Modulo, column(0), divisor)
}

fn below(limit: i64) -> RowOp {
    RowOp::Filter(Expr::compare(CompareOp::Lt, column(0), Expr::integer(limit)).unwrap())
}

fn ascending() -> Vec<SortKey> {
    vec![SortKey { expr: column(0), order: SortOrder::ASCENDING }]
}

fn input(source: Source) -> Input {
    Input { source, ops: Vec::new(), types: vec![DataType::BigInt] }
}

/// The numbers from 0 up to `count`, shared among the AMPs in order.
fn numbers(count: u64) -> Input {
    input(Source::Series(Series { start: 0, increment: 1, count }))
}

fn spool_read(spool: u32) -> SpoolRead {
    SpoolRead { spool: SpoolId(spool), last_use: true, paged: false, merge_by: Vec::new() }
}

fn from_spool(spool: u32) -> Input {
    input(Source::Spool(spool_read(spool)))
}

fn to_spool(spool: u32, geography: Geography) -> Destination {
    Destination::Spool(SpoolWrite { spool: SpoolId(spool), geography, sort_by_hash_of: Vec::new() })
}

fn by_hash_of(key: Expr) -> Geography {
    Geography::Redistribute(Redistribution { keys: vec![key], ..Redistribution::default() })
}

fn on_amps(action: Action, destination: Destination) -> Step {
    Step {
        site: Site::Amps,
        action,
        then: Vec::new(),
        types: vec![DataType::BigInt],
        destination,
        repeat_from: None,
    }
}

fn retrieve(input: Input, destination: Destination) -> Step {
    on_amps(Action::Retrieve(input), destination)
}

fn answer(input: Input) -> Step {
    Step { site: Site::ParsingEngine, ..retrieve(input, Destination::Answer) }
}

fn run_with(amps: usize, steps: &[Step], options: &RunOptions) -> Execution {
    Machine::new(amps, 1).unwrap().run(steps, options)
}

fn run(amps: usize, steps: &[Step]) -> Execution {
    run_with(amps, steps, &RunOptions::default())
}

/// One column of the answer, with -1 for NULL.
fn values(execution: &Execution, at: usize) -> Vec<i128> {
    let batches = execution.answer.as_ref().unwrap();
    batches
        .iter()
        .flat_map(|batch| batch.columns[at].values())
        .map(|value| value.as_int().unwrap_or(-1))
        .collect()
}

fn sorted_values(execution: &Execution) -> Vec<i128> {
    let mut values = values(execution, 0);
    values.sort();
    values
}
