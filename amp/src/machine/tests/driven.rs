//! Reads that the Parsing Engine drives: pages, waves, and stopping early.

use super::*;
use crate::Prices;

/// Pages of 10 rows from a spool, with a clock that counts only waves.
fn read_pages(
    geography: Geography,
    rows: u64,
    merge_by: Vec<SortKey>,
    keep: Option<u64>,
) -> Execution {
    let paged = input(Source::Spool(SpoolRead { paged: true, merge_by, ..spool_read(1) }));
    let steps = [
        retrieve(numbers(rows), to_spool(1, geography)),
        Step { site: Site::ParsingEngine, ..retrieve(paged, Destination::Stream) },
        Step {
            then: vec![RowOp::Limit { skip: 0, keep }],
            ..answer(input(Source::Stream(StepId(1))))
        },
    ];
    let prices = Prices {
        block_us: 0.0,
        row_us: 0.0,
        comparison_us: 0.0,
        message_us: 0.0,
        message_kb_us: 0.0,
        latency_us: 1.0,
    };
    run_with(3, &steps, &RunOptions { fetch_rows: 10, prices, ..RunOptions::default() })
}

fn requests_and_waves(execution: &Execution) -> (u64, f64) {
    assert_eq!(
        execution.steps[2].counters,
        Default::default(),
        "the reading step pays, not the one that asks"
    );
    (execution.counters().read_requests, execution.counters().simulated_us)
}

#[test]
fn a_scan_takes_a_request_for_each_page_and_at_least_one_for_each_amp() {
    for (rows, requests, waves) in [(0, 3, 1.0), (30, 3, 1.0), (33, 6, 2.0), (90, 9, 3.0)] {
        let execution = read_pages(Geography::Local, rows, Vec::new(), None);
        assert_eq!(values(&execution, 0), (0..rows.into()).collect::<Vec<_>>());
        assert_eq!(requests_and_waves(&execution), (requests, waves));
    }
}

#[test]
fn a_limit_fetches_no_page_that_it_does_not_need() {
    for (keep, requests) in [(0, 0), (10, 1), (11, 2), (31, 4)] {
        let execution = read_pages(Geography::Local, 90, Vec::new(), Some(keep));
        assert_eq!(
            (execution.activity_count, execution.counters().read_requests),
            (keep, requests)
        );
        assert_eq!(execution.counters().rows_to_pe, 10 * requests);
    }
}

#[test]
fn a_merge_needs_every_first_page_at_once_and_the_others_one_by_one() {
    for (keep, requests, waves) in [(10, 3, 1.0), (11, 4, 2.0), (90, 9, 7.0)] {
        let execution = read_pages(Geography::Local, 90, ascending(), Some(keep));
        assert_eq!(requests_and_waves(&execution), (requests, waves));
    }
    let execution = read_pages(by_hash_of(column(0)), 500, ascending(), None);
    assert_eq!(values(&execution, 0), (0..500).collect::<Vec<_>>());
}

#[test]
fn an_answer_is_merged_from_each_amps_sorted_rows() {
    let descending = vec![SortKey { expr: column(0), order: SortOrder::DESCENDING }];
    let top = vec![RowOp::Sort { keys: descending.clone(), keep: Some(4) }];
    let merged = input(Source::Spool(SpoolRead { merge_by: descending, ..spool_read(2) }));
    let steps = [
        retrieve(numbers(1000), to_spool(1, by_hash_of(column(0)))),
        Step { then: top, ..retrieve(from_spool(1), to_spool(2, Geography::Local)) },
        Step { then: vec![RowOp::Limit { skip: 1, keep: Some(3) }], ..answer(merged) },
    ];
    let execution = run(5, &steps);
    assert_eq!(values(&execution, 0), [998, 997, 996]);
    assert_eq!((execution.counters().rows_to_pe, execution.counters().read_requests), (5 * 4, 0));
}
