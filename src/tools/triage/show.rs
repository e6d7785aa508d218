//! The worst shapes: as a table with remarks for people, and with every figure as CSV or JSON.

use std::collections::BTreeMap;

use amp::{DataType, Value};
use serde::Serialize;

use super::fold::Group;
use super::patterns::Suggestion;
use super::{Ranking, Triage};
use crate::engine::outcome::Listing;
use crate::numbers;
use crate::render::output::text::{LINE_WIDTH, abridged, counted, grouped, paragraph, size};
use crate::render::output::{Align, Format, Grid, Printer, styles};

/// How many shapes a table shows, unless it is told.
const USUAL_TOP: usize = 20;
const SQL_WIDTH: usize = 44;

/// A figure that the log lacks is `None`.
#[derive(Serialize)]
struct Record<'a> {
    rank: usize,
    sql: &'a str,
    runs: u64,
    failures: u64,
    cpu_seconds: Option<f64>,
    cpu_percent: Option<f64>,
    io: Option<u64>,
    cpu_skew_percent: Option<f64>,
    io_skew_percent: Option<f64>,
    peak_spool_bytes: Option<u64>,
    errors: &'a BTreeMap<u32, u64>,
    cut_short: bool,
    suggestions: Vec<Suggestion>,
}

impl Ranking {
    fn name(self) -> &'static str {
        match self {
            Self::Cpu => "CPU",
            Self::Io => "I/O",
            Self::Skew => "skew",
            Self::Spool => "spool",
            Self::Runs => "runs",
        }
    }
}

/// A sum of many rounded figures has no more true digits than they had.
fn rounded(figure: f64, decimals: i32) -> f64 {
    (figure * 10_f64.powi(decimals)).round() / 10_f64.powi(decimals)
}

fn seconds(seconds: f64) -> String {
    match seconds {
        1000.0.. => numbers::grouped(seconds.round()),
        0.01.. | 0.0 => format!("{seconds:.2}"),
        _ => format!("{seconds:.4}"),
    }
}

impl Triage {
    pub fn print(&self, printer: &mut Printer, top: Option<usize>) {
        let records = |top| self.worst(top).map(|(rank, group)| self.record(rank, group));
        match printer.options.format {
            Format::Table => {
                let records: Vec<_> = records(top.or(Some(USUAL_TOP))).collect();
                self.print_table(printer, &records);
                print_suggestions(printer, &records);
                self.print_rest(printer, records.len());
            }
            Format::Csv => printer.listing(listing(records(top))),
            Format::Json => printer.json_lines(records(top)),
        }
    }

    fn record<'a>(&self, rank: usize, group: &'a Group) -> Record<'a> {
        let (totals, present) = (&group.totals, self.present);
        let percent = |percent: Option<f64>| percent.map(|percent| rounded(percent, 1));
        let share = (self.cpu_seconds > 0.0).then(|| 100.0 * totals.cpu_seconds / self.cpu_seconds);
        Record {
            rank,
            sql: group.instance.sql.trim(),
            runs: totals.runs,
            failures: totals.failures(),
            cpu_seconds: present.cpu.then(|| rounded(totals.cpu_seconds, 9)),
            cpu_percent: percent(share),
            io: present.io.then_some(totals.io as u64),
            cpu_skew_percent: percent(totals.cpu_spread.skew_percent(self.amps)),
            io_skew_percent: percent(totals.io_spread.skew_percent(self.amps)),
            peak_spool_bytes: present.spool.then_some(totals.peak_spool_bytes as u64),
            errors: &totals.errors,
            cut_short: group.instance.is_cut,
            suggestions: self.suggestions(group),
        }
    }

    fn print_table(&self, printer: &mut Printer, records: &[Record]) {
        let mut heading = format!(
            "{}: {} of {}",
            self.file,
            counted(self.runs, "run"),
            counted(self.groups.len() as u64, "shape")
        );
        heading
            .extend(self.present.cpu.then(|| format!(", {} s of CPU", seconds(self.cpu_seconds))));
        heading.extend(self.present.io.then(|| format!(", {}", counted(self.io as u64, "I/O"))));
        printer.say_styled(styles::HEADING, &heading);
        let figures = ["rank", "runs", "failed", "CPU s", "share", "I/O", "skew", "peak spool"];
        let figures = figures.map(|heading| (heading, Align::Right));
        let mut grid = Grid::new(figures.into_iter().chain([("request", Align::Left)]));
        let or_dash = |cell: Option<String>| cell.unwrap_or_else(|| "-".to_owned());
        let percent =
            |percent: Option<f64>| or_dash(percent.map(|percent| format!("{percent:.0}%")));
        for record in records {
            grid.row([
                record.rank.to_string(),
                grouped(record.runs),
                or_dash((record.failures > 0).then(|| grouped(record.failures))),
                or_dash(record.cpu_seconds.map(seconds)),
                percent(record.cpu_percent),
                or_dash(record.io.map(grouped)),
                percent(record.cpu_skew_percent.or(record.io_skew_percent)),
                or_dash(record.peak_spool_bytes.map(size)),
                abridged(&on_one_line(record.sql), SQL_WIDTH),
            ]);
        }
        printer.say(&format!("\n{grid}\n"));
    }

    /// Tells of what the table leaves out, or puts in another order.
    fn print_rest(&self, printer: &mut Printer, shown: usize) {
        let worst = |ranking: Ranking| {
            let scores = self.worst(None).map(|(rank, group)| (rank, self.score(group, ranking)));
            let first_best =
                |best: (usize, f64), next: (usize, f64)| if next.1 > best.1 { next } else { best };
            let (rank, score) = scores.fold((0, 0.0), first_best);
            (score > 0.0 && ranking != self.ranking)
                .then(|| format!("{rank} by {}", ranking.name()))
        };
        let others = [Ranking::Cpu, Ranking::Io, Ranking::Skew, Ranking::Spool].map(worst);
        let others: Vec<String> = others.into_iter().flatten().collect();
        if !others.is_empty() {
            printer.say(&format!(
                "The worst shape is {}. --by ranks by one of these.",
                others.join(", ")
            ));
        }
        let hidden = &self.groups[shown..];
        if !hidden.is_empty() {
            let failures: u64 = hidden.iter().map(|group| group.totals.failures()).sum();
            let failed =
                (failures > 0).then(|| format!(", with {}", counted(failures, "failed run")));
            printer.say(&format!(
                "Not shown: {}{}. --top shows more.",
                counted(hidden.len() as u64, "more shape"),
                failed.unwrap_or_default()
            ));
        }
    }
}

fn on_one_line(sql: &str) -> String {
    parser::without_comments(sql).split_whitespace().collect::<Vec<_>>().join(" ")
}

fn print_suggestions(printer: &mut Printer, records: &[Record]) {
    for record in records.iter().filter(|record| !record.suggestions.is_empty()) {
        let sql = abridged(&on_one_line(record.sql), LINE_WIDTH - 10);
        printer.say_styled(styles::HEADING, &format!("{}. {sql}", record.rank));
        for Suggestion { pattern, text } in &record.suggestions {
            printer.say(&paragraph(&format!("{pattern}: {text}"), 3, 5));
        }
        printer.say("");
    }
}

fn listing<'a>(records: impl Iterator<Item = Record<'a>>) -> Listing {
    use DataType::{BigInt, Float};
    let columns = [
        ("rank", BigInt),
        ("runs", BigInt),
        ("failures", BigInt),
        ("cpu_seconds", Float),
        ("cpu_percent", Float),
        ("io", BigInt),
        ("cpu_skew_percent", Float),
        ("io_skew_percent", Float),
        ("peak_spool_bytes", BigInt),
        ("patterns", DataType::TEXT),
        ("sql", DataType::TEXT),
    ];
    let count = |count: Option<u64>| Value::from(count.map(|count| count.min(i64::MAX as u64)));
    let row = |record: Record| {
        let patterns: Vec<_> = record.suggestions.iter().map(|each| each.pattern).collect();
        vec![
            count(Some(record.rank as u64)),
            record.runs.into(),
            record.failures.into(),
            record.cpu_seconds.into(),
            record.cpu_percent.into(),
            count(record.io),
            record.cpu_skew_percent.into(),
            record.io_skew_percent.into(),
            count(record.peak_spool_bytes),
            patterns.join("; ").into(),
            record.sql.into(),
        ]
    };
    let columns = columns.map(|(name, ty)| (name.to_owned(), ty)).to_vec();
    Listing { columns, rows: records.map(row).collect() }
}
