//! The lines around a result: BTEQ's banner, the cost, and each AMP's share of it.

use std::fmt;
use std::io::{self, Write};

use amp::{AmpReport, Counters};

use super::grid::Grid;
use super::text::{counted, duration, grouped, size};
use crate::engine::outcome::{Outcome, Response, StatementKind};

pub fn write_banner(out: &mut impl Write, response: &Response) -> io::Result<()> {
    let rows = spelled(response.activity_count, "row");
    write!(out, "*** {}", response.kind.banner())?;
    match response.kind {
        StatementKind::Select => {
            write!(
                out,
                " {rows} found. {} returned.",
                spelled(response.columns.len() as u64, "column")
            )?;
        }
        StatementKind::Insert => write!(out, " {rows} added.")?,
        StatementKind::Update | StatementKind::Merge => write!(out, " {rows} changed.")?,
        StatementKind::Delete => write!(out, " {rows} removed.")?,
        StatementKind::Help => write!(out, " {rows}.")?,
        StatementKind::CreateTable if response.activity_count > 0 => write!(out, " {rows} added.")?,
        _ => {}
    }
    writeln!(out)
}

/// As BTEQ spells a count, which jobs search their logs for.
fn spelled(count: u64, noun: &str) -> String {
    match count {
        0 => format!("No {noun}s"),
        1 => format!("One {noun}"),
        _ => format!("{count} {noun}s"),
    }
}

/// What one request or several cost. It is shown as one line.
#[derive(Debug, Default)]
pub struct Cost {
    counters: Counters,
    busy: Vec<AmpReport>,
    system_amps: usize,
    wall_us: u64,
}

impl Cost {
    pub fn of(outcome: &Outcome) -> Self {
        let Outcome { counters, system_amps, wall_us, .. } = *outcome;
        Self { counters, busy: outcome.busy_amps(), system_amps, wall_us }
    }

    pub fn add(&mut self, outcome: &Outcome) {
        self.counters.add_sequential(&outcome.counters);
        outcome.busy_amps().into_iter().for_each(|amp| amp.add_to(&mut self.busy));
        self.system_amps = outcome.system_amps;
        self.wall_us += outcome.wall_us;
    }
}

impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (counters, real) = (&self.counters, duration(self.wall_us as f64));
        if self.busy.is_empty() && counters.messages == 0 && counters.block_accesses() == 0 {
            return write!(f, "No blocks, no messages, no AMPs; {real} real.");
        }
        write!(
            f,
            "{} read, {} written; ",
            counted(counters.block_reads, "block"),
            grouped(counters.block_writes)
        )?;
        write!(f, "{}; ", counted(counters.messages, "message"))?;
        write!(
            f,
            "{} of {}, ",
            grouped(self.busy.len() as u64),
            counted(self.system_amps as u64, "AMP")
        )?;
        write!(
            f,
            "skew {}%; ",
            amp::cluster::skew_of(&self.busy, self.system_amps).round() as u64
        )?;
        write!(f, "{} simulated, {real} real.", duration(counters.simulated_us))
    }
}

/// A row for each AMP that took part, and one for the Parsing Engine.
pub fn per_amp_table(outcome: &Outcome) -> Grid {
    let mut grid = Grid::of(
        &[],
        &[
            "AMP",
            "block//reads",
            "block//writes",
            "rows//read",
            "messages//sent",
            "rows//moved",
            "spool",
            "memory",
            "simulated//time",
        ],
    );
    let amps =
        outcome.busy_amps().into_iter().map(|report| (report.amp.to_string(), report.counters));
    for (name, cost) in amps.chain([("PE".to_owned(), outcome.parsing_engine())]) {
        let counts =
            [cost.block_reads, cost.block_writes, cost.rows_read, cost.messages, cost.rows_moved];
        let amounts =
            [size(cost.spool_bytes), size(cost.peak_memory_bytes), duration(cost.simulated_us)];
        grid.row([name].into_iter().chain(counts.map(grouped)).chain(amounts));
    }
    grid
}
