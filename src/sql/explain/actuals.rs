//! EXPLAIN ANALYZE: a step's estimate set beside what its meters read.

use amp::StepReport;

use super::step::Wording;
use crate::numbers::{counted, grouped, seconds};

const HEADINGS: [&str; 6] = ["rows", "reads", "writes", "messages", "rows moved", "time (us)"];

pub fn table(wording: &Wording, report: &StepReport, with_estimate: bool) -> String {
    let (estimate, counters) = (&wording.note.estimate, &report.counters);
    let cost = &estimate.cost;
    let estimated = [
        estimate.rows,
        cost.block_reads,
        cost.block_writes,
        cost.messages,
        cost.rows_moved,
        cost.time_us,
    ];
    let counts = [
        report.rows,
        counters.block_reads,
        counters.block_writes,
        counters.messages,
        counters.rows_moved,
    ];
    let actual = counts.into_iter().map(|count| count as f64).chain([counters.simulated_us]);
    let mut rows = vec![("", HEADINGS.map(String::from).to_vec())];
    rows.extend(with_estimate.then(|| ("estimated", estimated.map(grouped).to_vec())));
    rows.push(("actual", actual.map(grouped).collect()));

    let width =
        |column: usize| rows.iter().map(|(_, cells)| cells[column].len()).max().unwrap_or(0) + 2;
    let line = |(label, cells): &(&str, Vec<String>)| {
        let cells: String = cells
            .iter()
            .enumerate()
            .map(|(column, cell)| format!("{cell:>0$}", width(column)))
            .collect();
        format!("       {label:<9}{cells}")
    };
    let mut facts = vec![counted(report.amps() as f64, "AMP"), format!("skew {:.0}", report.skew)];
    facts.push(format!("memory {}", counted(counters.peak_memory_bytes as f64, "byte")));
    let seen = [
        (counters.read_requests, 1, "read request"),
        (counters.write_requests, 1, "write request"),
        (report.batches.max(report.loops), 2, "loop"),
        (report.spill_passes.into(), 1, "spill round"),
    ];
    facts.extend(
        seen.iter()
            .filter(|(count, least, _)| count >= least)
            .map(|(count, _, noun)| counted(*count as f64, noun)),
    );
    rows.iter()
        .map(line)
        .chain([format!("       {}", facts.join(", "))])
        .collect::<Vec<_>>()
        .join("\n")
}

pub fn total(reports: &[StepReport]) -> String {
    let sum = |count: fn(&StepReport) -> u64| reports.iter().map(count).sum::<u64>() as f64;
    format!(
        "The request took {}, {}, {} and {}, and {} of simulated time.",
        counted(sum(|report| report.counters.block_reads), "block read"),
        counted(sum(|report| report.counters.block_writes), "block write"),
        counted(sum(|report| report.counters.messages), "message"),
        counted(sum(|report| report.counters.read_requests), "read request"),
        seconds(reports.iter().map(|report| report.counters.simulated_us).sum()),
    )
}
