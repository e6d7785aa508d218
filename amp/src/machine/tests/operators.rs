//! Joins, aggregates, samples and recursion across AMPs.

use super::*;
use crate::{AggregateCall, AggregateFunction};

fn aggregate(input: Input, groups: Vec<Expr>, distinct: bool, reach: Reach) -> Step {
    let calls =
        vec![AggregateCall::new(AggregateFunction::Count, vec![column(0)], distinct).unwrap()];
    let types = groups.iter().map(|group| group.ty).chain([calls[0].ty]).collect();
    let action = Action::Aggregate(Box::new(Aggregate { input, groups, calls, reach }));
    Step { types, ..on_amps(action, Destination::Answer) }
}

/// Joins spool 1 to spool 2 on equality, and gives the left column.
fn join(kind: JoinKind, method: JoinMethod) -> Step {
    let key = JoinKey {
        left: column(0),
        right: column(0),
        compare_as: DataType::BigInt,
        nulls_match: false,
    };
    let pairing = Pairing { kind, keys: vec![key], residual: None, output: vec![0] };
    on_amps(
        Action::Join(Box::new(Join { left: from_spool(1), method, pairing, partitions: None })),
        Destination::Answer,
    )
}

fn in_hash_order(spool: u32, geography: Geography) -> Destination {
    Destination::Spool(SpoolWrite {
        spool: SpoolId(spool),
        geography,
        sort_by_hash_of: vec![column(0)],
    })
}

#[test]
fn every_join_method_and_geography_gives_the_same_rows() {
    let right = || from_spool(2);
    let methods = [Side::Left, Side::Right].into_iter().flat_map(|side| {
        [
            JoinMethod::Hash { right: right(), build: side },
            JoinMethod::Product { right: right(), held: side },
        ]
    });
    for method in methods.chain([JoinMethod::Merge { right: right(), hashed_keys: 1 }]) {
        let hashed = || by_hash_of(column(0));
        for (left, right) in [(hashed(), hashed()), (Geography::Local, Geography::Duplicate)] {
            for (kind, expected) in
                [(JoinKind::Inner, 0..20), (JoinKind::Left, 0..50), (JoinKind::Anti, 20..50)]
            {
                let steps = [
                    retrieve(numbers(50), in_hash_order(1, left.clone())),
                    retrieve(numbers(20), in_hash_order(2, right.clone())),
                    join(kind, method.clone()),
                ];
                assert_eq!(
                    sorted_values(&run(7, &steps)),
                    expected.collect::<Vec<_>>(),
                    "{kind:?} {method:?}"
                );
            }
        }
    }
}

#[test]
fn a_duplicated_hash_table_is_charged_to_every_amp_and_spills_there() {
    let steps = [
        retrieve(numbers(4), to_spool(1, Geography::Local)),
        retrieve(numbers(100), to_spool(2, Geography::Duplicate)),
        join(JoinKind::Inner, JoinMethod::Hash { right: from_spool(2), build: Side::Right }),
    ];
    let options = RunOptions { block_bytes: 100, work_memory_bytes: 1000, ..RunOptions::default() };
    let cost = |options: &RunOptions| {
        let step = run_with(4, &steps, options).steps.remove(2);
        (
            step.counters.peak_memory_bytes,
            step.spill_passes,
            step.counters.spool_writes,
            step.counters.spool_reads,
        )
    };
    // On each AMP: two headers, the left row's block, and 22 blocks that make the hash table.
    assert_eq!(cost(&RunOptions { spill: false, ..options.clone() }), (4 * 2200, 0, 0, 4 * 25));
    assert_eq!(cost(&options), (4 * 1000, 1, 4 * 22, 4 * (25 + 22)));
}

#[test]
fn partial_aggregation_moves_one_row_for_each_group_and_amp() {
    // Each of 10 groups has 25 rows on each of 4 AMPs, and meets on one of them.
    for (reach, moved) in [(Reach::LocalThenGlobal, 10 * 3), (Reach::Global, 10 * 75)] {
        let execution = run(4, &[aggregate(numbers(1000), vec![modulo(10)], false, reach)]);
        assert_eq!(sorted_values(&execution), (0..10).collect::<Vec<_>>());
        assert_eq!(
            (values(&execution, 1), execution.counters().rows_moved),
            (vec![100; 10], moved)
        );
    }
}

#[test]
fn with_no_groups_there_is_exactly_one_row() {
    for reach in [Reach::Local, Reach::LocalThenGlobal, Reach::Global] {
        for (rows, distinct) in [(0, false), (0, true), (80, false), (80, true)] {
            let execution = run(8, &[aggregate(numbers(rows), Vec::new(), distinct, reach)]);
            assert_eq!(values(&execution, 0), [i128::from(rows)]);
        }
    }
    let execution = run(8, &[aggregate(numbers(80), Vec::new(), false, Reach::LocalThenGlobal)]);
    assert_eq!((execution.counters().rows_moved, execution.counters().cross_amp_messages), (7, 7));
}

#[test]
fn rows_and_counts_are_the_same_on_any_number_of_threads() {
    let steps = [
        retrieve(numbers(30_000), in_hash_order(1, by_hash_of(modulo(5000)))),
        aggregate(from_spool(1), vec![modulo(700)], false, Reach::LocalThenGlobal),
    ];
    for amps in [3, 200] {
        let options = RunOptions { matrix: true, ..RunOptions::default() };
        let [one, many] =
            [1, 12].map(|threads| Machine::new(amps, threads).unwrap().run(&steps, &options));
        assert_eq!(values(&one, 1).iter().sum::<i128>(), 30_000);
        assert_eq!(
            (values(&one, 0), values(&one, 1), &one.steps),
            (values(&many, 0), values(&many, 1), &many.steps)
        );
    }
}

#[test]
fn samples_are_disjoint_and_in_proportion() {
    let sample = |sizes: Vec<SampleSize>, with_replacement| {
        let step = Sample { input: numbers(100), sampling: Sampling { sizes, with_replacement } };
        let types = vec![DataType::BigInt, DataType::Integer];
        run(4, &[Step { types, ..on_amps(Action::Sample(Box::new(step)), Destination::Answer) }])
    };
    let execution = sample(
        vec![SampleSize::Rows(20), SampleSize::Fraction(0.4), SampleSize::Rows(1000)],
        false,
    );
    assert_eq!(sorted_values(&execution), (0..100).collect::<Vec<_>>());
    let of_one_amp = [vec![1; 5], vec![2; 10], vec![3; 10]].concat();
    assert_eq!(values(&execution, 1), of_one_amp.repeat(4));
    assert_eq!(sample(vec![SampleSize::Rows(1000)], true).activity_count, 1000);
}

/// Adds 1 to the rows of spool 1 while they stay below `limit`, and gathers them in spool 3.
pub fn counting_up_to(limit: i64) -> Vec<Step> {
    let next =
        vec![RowOp::Project(vec![arithmetic(ArithmeticOp::Add, column(0), 1)]), below(limit)];
    let kept = input(Source::Spool(SpoolRead { last_use: false, ..spool_read(1) }));
    vec![
        retrieve(numbers(1), to_spool(1, Geography::Local)),
        retrieve(kept, to_spool(3, Geography::Local)),
        Step { then: next, ..retrieve(from_spool(1), to_spool(2, by_hash_of(column(0)))) },
        Step {
            repeat_from: Some(StepId(1)),
            ..retrieve(from_spool(2), to_spool(1, Geography::Local))
        },
        answer(from_spool(3)),
    ]
}

#[test]
fn a_recursion_repeats_until_a_round_gives_no_rows() {
    let execution = run(3, &counting_up_to(5));
    assert_eq!(sorted_values(&execution), [0, 1, 2, 3, 4]);
    let loops_and_rows: Vec<_> =
        execution.steps.iter().map(|step| (step.loops, step.rows)).collect();
    assert_eq!(loops_and_rows, [(1, 1), (5, 5), (5, 4), (5, 4), (1, 5)]);
}
