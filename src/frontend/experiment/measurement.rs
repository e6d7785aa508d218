//! What one query gave and cost at one point, and the table of the figures that results hold.

use std::collections::BTreeMap;

use amp::{AmpReport, Counters};
use serde::{Deserialize, Serialize};

use super::digest::digest;
use crate::engine::outcome::{Cell, Notice, Outcome, Response};
use crate::render::output::Failure;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Measurement {
    /// By the names in [`MEASURES`]. Empty after a failure, whose partial counts would mislead.
    pub figures: BTreeMap<String, serde_json::Number>,
    /// Of each join step, in order.
    pub join_methods: Vec<String>,
    /// A digest that equal answers share.
    pub answer: Option<String>,
    pub warnings: Vec<String>,
    pub fault: Option<Fault>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fault {
    pub code: u16,
    pub message: String,
    /// With its place, as a terminal shows it.
    pub shown: String,
    pub in_setup: bool,
}

pub struct Measure {
    pub name: &'static str,
    /// For an axis.
    pub label: &'static str,
    pub unit: Unit,
    read: fn(&Totals) -> f64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    Count,
    Bytes,
    Microseconds,
    Percent,
}

/// The sums over the requests of one query.
#[derive(Default)]
struct Totals {
    counters: Counters,
    busy: Vec<AmpReport>,
    system_amps: usize,
    result_rows: u64,
    steps: usize,
    wall_us: u64,
}

macro_rules! measures {
    ($($name:ident $unit:ident $label:literal $(= $read:expr)?;)*) => {
        pub const MEASURES: &[Measure] = &[$(Measure {
            name: stringify!($name),
            label: $label,
            unit: Unit::$unit,
            read: measures!(@read $name $($read)?),
        },)*];
    };
    (@read $name:ident) => { |totals| totals.counters.$name as f64 };
    (@read $name:ident $read:expr) => { $read };
}

measures! {
    result_rows Count "Rows returned or changed" = |totals| totals.result_rows as f64;
    steps Count "Steps" = |totals| totals.steps as f64;
    amps_used Count "AMPs that took part" = |totals| totals.busy.len() as f64;
    skew Percent "Skew" =
        |totals| (amp::cluster::skew_of(&totals.busy, totals.system_amps) * 100.0).round() / 100.0;
    simulated_us Microseconds "Simulated time" = |totals| totals.counters.simulated_us;
    cpu_us Microseconds "Simulated CPU time" = |totals| totals.counters.cpu_us;
    block_accesses Count "Blocks read and written" =
        |totals| totals.counters.block_accesses() as f64;
    block_reads Count "Blocks read";
    block_writes Count "Blocks written";
    physical_reads Count "Blocks read from disk";
    messages Count "Messages";
    cross_amp_messages Count "Messages between AMPs";
    message_bytes Bytes "Size of all messages";
    rows_moved Count "Rows moved between AMPs";
    read_requests Count "Read requests";
    write_requests Count "Write requests";
    rows_read Count "Rows read";
    rows_to_pe Count "Rows sent to the Parsing Engine";
    row_comparisons Count "Rows compared for duplicates";
    spool_bytes Bytes "Peak spool";
    peak_memory_bytes Bytes "Peak memory";
    base_reads Count "Base blocks read";
    index_reads Count "Index blocks read";
    fallback_reads Count "Fallback blocks read";
    spool_reads Count "Spool blocks read";
    journal_reads Count "Journal blocks read";
    base_writes Count "Base blocks written";
    index_writes Count "Index blocks written";
    fallback_writes Count "Fallback blocks written";
    spool_writes Count "Spool blocks written";
    journal_writes Count "Journal blocks written";
    wall_us Microseconds "Real time" = |totals| totals.wall_us as f64;
}

/// The columns of the results that follow the measures.
pub const OTHER_COLUMNS: [&str; 5] = ["join_method", "answer", "warnings", "error_code", "error"];

/// Whether every file's results have a column of this name.
pub fn is_column(name: &str) -> bool {
    ["point", "variant", "amps", "seed", "profile", "query"].contains(&name)
        || OTHER_COLUMNS.contains(&name)
        || Measure::named(name).is_some()
}

impl Measure {
    pub fn named(name: &str) -> Option<&'static Self> {
        MEASURES.iter().find(|measure| measure.name.eq_ignore_ascii_case(name))
    }

    /// A column keeps one type whatever its values, so that a reader's guess of it holds.
    fn number(&self, totals: &Totals) -> Option<serde_json::Number> {
        let figure = (self.read)(totals);
        match self.unit {
            Unit::Count | Unit::Bytes => Some((figure as u64).into()),
            Unit::Microseconds | Unit::Percent => serde_json::Number::from_f64(figure),
        }
    }
}

impl Measurement {
    pub fn of(outcomes: &[Outcome]) -> Self {
        let mut totals = Totals::default();
        let mut measurement = Self::default();
        for outcome in outcomes {
            totals.counters.add_sequential(outcome.counters());
            outcome.busy_amps().into_iter().for_each(|amp| amp.add_to(&mut totals.busy));
            totals.system_amps = totals.system_amps.max(outcome.system_amps);
            totals.steps += outcome.steps().count();
            totals.wall_us += outcome.wall_us();
            let methods = outcome.steps().filter_map(|step| step.join_method());
            measurement.join_methods.extend(methods.map(|method| method.name().to_owned()));
            measurement.warn_of(outcome);
        }
        let responses = outcomes.iter().flat_map(Outcome::responses);
        let (results, changes): (Vec<_>, Vec<_>) =
            responses.partition(|response| !response.columns().is_empty());
        let counted = if results.is_empty() { &changes } else { &results };
        totals.result_rows = counted.iter().map(|response| response.activity_count()).sum();

        let digests: Vec<u64> = results.into_iter().map(digest_rows).collect();
        measurement.answer = Some(format!("h{:016x}", digest((totals.result_rows, digests))));
        let figure = |measure: &Measure| Some((measure.name.to_owned(), measure.number(&totals)?));
        measurement.figures = MEASURES.iter().filter_map(figure).collect();
        measurement
    }

    pub fn failed(failure: &Failure, in_setup: bool) -> Self {
        let (code, message) = (failure.error.code(), failure.error.message().to_owned());
        Self {
            fault: Some(Fault { code, message, shown: failure.to_string(), in_setup }),
            ..Self::default()
        }
    }

    pub fn figure(&self, name: &str) -> Option<f64> {
        self.figures.get(name)?.as_f64()
    }

    pub fn error_code(&self) -> u16 {
        self.fault.as_ref().map_or(0, |fault| fault.code)
    }

    /// As in `merge` or `hash+nested`.
    pub fn join_method(&self) -> String {
        self.join_methods.join("+")
    }

    fn warn_of(&mut self, outcome: &Outcome) {
        for notice in outcome.notices() {
            if let Notice::Warning(text) = notice
                && !self.warnings.contains(text)
            {
                self.warnings.push(text.clone());
            }
        }
    }
}

/// Blind to what a change of design may alter in a right answer: the order of rows, the padding of
/// text, the type of a number, and the last digits of a float that was summed in another order.
fn digest_rows(response: &Response) -> u64 {
    let is_number: Vec<bool> =
        response.columns.iter().map(|column| column.ty.is_numeric()).collect();
    let plain = |(cell, is_number): (Cell, &bool)| match cell {
        Cell::Null => None,
        Cell::Float(number) => {
            Some((format!("{number:.9e}").parse().unwrap_or(number) + 0.0).to_string())
        }
        Cell::Text(text) if *is_number && text.contains('.') => {
            Some(text.trim_end_matches('0').trim_end_matches('.').to_owned())
        }
        other => Some(other.to_string().trim_end_matches(' ').to_owned()),
    };
    let rows = response
        .rows()
        .map(|row| digest(row.into_iter().zip(&is_number).map(plain).collect::<Vec<_>>()));
    rows.fold(0, u64::wrapping_add)
}
