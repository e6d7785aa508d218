//! Spools, and the messages that fill them.

use std::collections::BTreeMap;

use super::*;
use crate::{BucketMap, MessageKind, Party, RowHash, TraceEvent, Value, row_hash_of_values};

fn hash(number: i64) -> RowHash {
    row_hash_of_values(&[(&Value::from(number), DataType::BigInt)])
}

fn rows_sent_to_pe(execution: &Execution) -> Vec<u64> {
    execution.steps.last().unwrap().per_amp.iter().map(|amp| amp.counters.rows_to_pe).collect()
}

#[test]
fn a_local_spool_costs_a_header_and_its_blocks_on_each_amp() {
    let steps = [retrieve(numbers(400), to_spool(1, Geography::Local)), answer(from_spool(1))];
    let options = RunOptions { block_bytes: 1000, message_bytes: 500, ..RunOptions::default() };
    let execution = run_with(4, &steps, &options);
    assert_eq!(values(&execution, 0), (0..400).collect::<Vec<_>>());
    // Each AMP has 100 rows, 2,200 bytes: 3 blocks, or 5 messages.
    let [build, send] = [0, 1].map(|step| execution.steps[step].counters);
    assert_eq!((build.spool_writes, build.block_reads, build.messages), (4 * (1 + 3), 0, 4 * 2));
    assert_eq!((send.spool_reads, send.block_writes, send.messages), (4 * (1 + 3), 0, 4 * (2 + 5)));
    assert_eq!(
        (execution.counters().spool_bytes, execution.counters().cross_amp_messages),
        (400 * ROW_BYTES, 0)
    );
    assert_eq!((execution.activity_count, execution.steps[1].rows_received_by_pe), (400, 400));
}

#[test]
fn an_append_writes_no_header_and_fills_the_last_block() {
    let write = retrieve(numbers(30), to_spool(1, Geography::Local));
    let steps = [write.clone(), write, answer(from_spool(1))];
    let execution = run_with(1, &steps, &RunOptions { block_bytes: 1000, ..RunOptions::default() });
    // 660 bytes, and then 1,320.
    let accesses: Vec<_> =
        execution.steps.iter().map(|step| step.counters.block_accesses()).collect();
    assert_eq!(accesses, [1 + 1, 2, 1 + 2]);
}

#[test]
fn a_redistribution_sends_what_each_amp_has_for_each_other() {
    for (amps, rows) in [(1, 100), (7, 7000), (64, 64_000), (4096, 12_288)] {
        let map = BucketMap::new(amps);
        let (mut loads, mut expected) = (BTreeMap::new(), vec![Vec::new(); amps]);
        for number in 0..rows {
            let (from, to) =
                (number as usize / (rows as usize / amps), map.amp_of(hash(number)).index());
            *loads.entry((from, to)).or_insert(0) += u64::from(from != to);
            expected[to].push(i128::from(number));
        }
        let steps = [
            retrieve(numbers(rows as u64), to_spool(1, by_hash_of(column(0)))),
            answer(from_spool(1)),
        ];
        let execution =
            run_with(amps, &steps, &RunOptions { message_bytes: 300, ..RunOptions::default() });
        assert_eq!(
            values(&execution, 0),
            expected.concat(),
            "rows arrive in the order of their senders"
        );
        let (step, moved) = (&execution.steps[0], loads.values().sum::<u64>());
        assert_eq!(step.counters.rows_moved, moved);
        assert_eq!(step.per_amp.iter().map(|amp| amp.rows_received()).sum::<u64>(), moved);
        let messages: u64 = loads.values().map(|rows| (rows * ROW_BYTES).div_ceil(300)).sum();
        assert_eq!(step.counters.cross_amp_messages, messages);
        assert_eq!(step.counters.messages, messages + 2 * amps as u64);
    }
}

#[test]
fn a_duplicated_row_counts_once_for_each_other_amp() {
    let steps = [
        retrieve(numbers(10), to_spool(1, Geography::Duplicate)),
        retrieve(from_spool(1), Destination::Answer),
    ];
    for matrix in [false, true] {
        let execution = run_with(5, &steps, &RunOptions { matrix, ..RunOptions::default() });
        let step = &execution.steps[0];
        assert_eq!(
            (step.rows, step.counters.rows_moved, step.counters.cross_amp_messages),
            (10, 10 * 4, 5 * 4)
        );
        assert_eq!(
            (step.counters.spool_writes, step.counters.spool_bytes),
            (5 * 2, 5 * 10 * ROW_BYTES)
        );
        assert!(step.per_amp.iter().all(|amp| amp.rows_received() == 8));
        assert_eq!(values(&execution, 0), (0..50).map(|row| row % 10).collect::<Vec<_>>());
    }
}

#[test]
fn frequent_values_stay_or_go_everywhere_and_nulls_stay() {
    let spread = |key: Expr, rule: Redistribution| {
        let geography = Geography::Redistribute(Redistribution { keys: vec![key], ..rule });
        let steps = [
            retrieve(numbers(8), to_spool(1, geography)),
            retrieve(from_spool(1), Destination::Answer),
        ];
        let mut rows = rows_sent_to_pe(&run(4, &steps));
        rows.sort();
        rows
    };
    let (seven, null, plain) =
        (Expr::integer(7), Expr::null(DataType::Integer), Redistribution::default());
    assert_eq!(spread(seven.clone(), plain.clone()), [0, 0, 0, 8]);
    assert_eq!(
        spread(seven.clone(), Redistribution { stay: vec![hash(7)], ..plain.clone() }),
        [2; 4]
    );
    assert_eq!(spread(seven, Redistribution { duplicate: vec![hash(7)], ..plain.clone() }), [8; 4]);
    assert_eq!(spread(null.clone(), plain.clone()), [0, 0, 0, 8]);
    assert_eq!(spread(null, Redistribution { nulls_stay: true, ..plain }), [2; 4]);
}

#[test]
fn the_parsing_engines_rows_open_a_spool_on_one_amp_or_on_all() {
    for (geography, amps) in
        [(Geography::Local, 1), (by_hash_of(column(0)), 16), (Geography::Duplicate, 16)]
    {
        let write =
            Step { site: Site::ParsingEngine, ..retrieve(numbers(3), to_spool(1, geography)) };
        let execution = run(16, &[write, answer(from_spool(1))]);
        assert_eq!(sorted_values(&execution), [0, 1, 2]);
        assert_eq!((execution.steps[0].amps(), execution.steps[1].amps()), (amps, amps));
        assert_eq!(execution.counters().cross_amp_messages, 0);
    }
}

#[test]
fn the_matrix_bins_senders_and_receivers() {
    let steps = [retrieve(numbers(1000), to_spool(1, by_hash_of(Expr::integer(7))))];
    let execution = run_with(1000, &steps, &RunOptions { matrix: true, ..RunOptions::default() });
    let matrix = execution.steps[0].matrix.as_ref().unwrap();
    assert_eq!((matrix.amps_per_bin, matrix.bins), (4, 250));
    let receiver = BucketMap::new(1000).amp_of(hash(7)).index() / 4;
    for (cell, &messages) in matrix.messages.iter().enumerate() {
        let (from, to) = (cell / 250, cell % 250);
        assert_eq!(messages, if to == receiver { 4 - u64::from(from == to) } else { 0 });
    }
}

#[test]
fn a_trace_follows_the_order_of_events() {
    let steps = [retrieve(numbers(1), to_spool(1, Geography::Local)), answer(from_spool(1))];
    let execution = run_with(1, &steps, &RunOptions { trace: true, ..RunOptions::default() });
    let summary = |event: &TraceEvent| match event {
        TraceEvent::Messages { from, load, .. } => Ok((*from == Party::ParsingEngine, load.kind)),
        TraceEvent::Blocks { event, .. } => Err(event.blocks),
    };
    let trace: Vec<_> = execution.steps[1].trace.iter().map(summary).collect();
    let [step, rows, completion] = [MessageKind::Step, MessageKind::Rows, MessageKind::Completion];
    assert_eq!(trace, [Ok((true, step)), Err(2), Ok((false, rows)), Ok((false, completion))]);
}

#[test]
fn the_slowest_amp_sets_the_time_and_shows_as_skew() {
    let steps =
        [retrieve(Input { ops: vec![below(100)], ..numbers(400) }, to_spool(1, Geography::Local))];
    let prices = crate::Prices {
        row_us: 0.0,
        message_us: 0.0,
        message_kb_us: 0.0,
        ..crate::Prices::default()
    };
    let execution =
        run_with(4, &steps, &RunOptions { block_bytes: 1000, prices, ..RunOptions::default() });
    // The first AMP writes 1 + 3 blocks, and each other a header: an average of 7/4 against 4.
    assert_eq!((execution.counters().simulated_us, execution.skew()), (800.0, 56.25));
}
