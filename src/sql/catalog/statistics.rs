//! What is known about a table's rows without reading them: a row count, and histograms of columns.
//!
//! A histogram has Teradata's form: the frequent values, each with its count, and then intervals of
//! about equal height over all other values. Values are comparison keys, so equal values are
//! identical.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::sync::Arc;

use amp::{DataType, TextKind, Value};

/// The share of rows in a range whose place among the values is not known: open at one end, and
/// closed.
const UNKNOWN_OPEN_RANGE: f64 = 1.0 / 3.0;
const UNKNOWN_CLOSED_RANGE: f64 = 0.2;
/// Statistics are stale once the row count has moved by more than this share.
pub const STALE_CHANGE: f64 = 0.1;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Statistics {
    /// The row count at the last collection.
    pub rows: Option<u64>,
    /// The figures were assumed or imported, and describe rows that the table does not hold.
    pub assumed: bool,
    /// The average size of a stored row.
    pub row_bytes: Option<f64>,
    /// By column, the average size that was assumed for values of varying length.
    pub average_bytes: BTreeMap<usize, f64>,
    /// The average, on as many AMPs as this system has.
    pub rows_per_block: Option<f64>,
    /// When `rows` was counted, in microseconds from 1970 in UTC.
    pub time_us: i64,
    pub histograms: Vec<Histogram>,
    /// If these describe generated rows, the statistics from which those were made.
    pub source: Option<Arc<Statistics>>,
    /// If the table is a design on trial, the columns of the primary index that it really has.
    pub real_primary: Option<Vec<usize>>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Histogram {
    /// Positions in the table. Each value below has one part for each of them.
    pub columns: Vec<usize>,
    /// The partition number comes before `columns` in each value.
    pub with_partition: bool,
    pub name: Option<String>,
    pub rows: u64,
    /// Rows with a NULL in any of the columns. The figures below leave them out.
    pub nulls: u64,
    /// Rows with a NULL in all of them.
    pub all_nulls: u64,
    pub distinct: u64,
    /// The rows of the most frequent value, known even when that value is not.
    pub mode_rows: u64,
    /// Both are empty when no value is known.
    pub min: Vec<Value>,
    pub max: Vec<Value>,
    /// Most frequent first. No interval counts these.
    pub frequent: Vec<(Vec<Value>, u64)>,
    /// Ascending. Each starts just after the one before it, and the first at `min`.
    pub intervals: Vec<Interval>,
    /// `None` if every row was read.
    pub sample_percent: Option<f64>,
    /// The limit that was asked for, which a refresh keeps.
    pub max_intervals: Option<usize>,
    /// In microseconds from 1970 in UTC.
    pub time_us: i64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Interval {
    pub max: Vec<Value>,
    /// Its most frequent value.
    pub mode: Vec<Value>,
    pub mode_rows: u64,
    /// The rows of its least frequent value.
    pub low_rows: u64,
    /// Its values and rows apart from the mode.
    pub other_values: u64,
    pub other_rows: u64,
}

impl Statistics {
    /// The histogram of exactly these columns, in any order.
    pub fn histogram(&self, columns: &[usize]) -> Option<&Histogram> {
        self.histograms.iter().find(|histogram| histogram.is_on(columns, false))
    }
}

impl Histogram {
    /// Whether it describes exactly these columns, in any order.
    pub fn is_on(&self, columns: &[usize], with_partition: bool) -> bool {
        self.with_partition == with_partition
            && self.columns.len() == columns.len()
            && columns.iter().all(|column| self.columns.contains(column))
            && self.columns.iter().all(|column| columns.contains(column))
    }

    /// Whether a table that now has so many rows has changed too much since.
    pub fn is_stale(&self, rows: u64) -> bool {
        rows.abs_diff(self.rows) as f64 > STALE_CHANGE * self.rows as f64
    }

    pub fn null_fraction(&self) -> f64 {
        self.fraction(self.nulls as f64)
    }

    /// The share of all rows that have this value, which is given in the order of `columns`.
    pub fn equal_fraction(&self, value: &[Value]) -> f64 {
        if value.iter().any(Value::is_null) {
            return 0.0;
        }
        if let Some((_, rows)) = self.frequent.iter().find(|(frequent, _)| frequent == value) {
            return self.fraction(*rows as f64);
        }
        if !self.min.is_empty() && (value < &self.min[..] || value > &self.max[..]) {
            return 0.0;
        }
        let position = self.intervals.partition_point(|interval| &interval.max[..] < value);
        self.fraction(match self.intervals.get(position) {
            Some(interval) if interval.mode == value => interval.mode_rows as f64,
            Some(interval) => interval.rows_per_other_value(),
            None => self.rows_per_unlisted_value(),
        })
    }

    /// The share of all rows whose first column lies in this range.
    pub fn range_fraction(&self, low: Bound<&Value>, high: Bound<&Value>) -> f64 {
        if [low, high].iter().any(|bound| {
            matches!(bound, Bound::Included(Value::Null) | Bound::Excluded(Value::Null))
        }) {
            return 0.0;
        }
        let valued_rows = self.rows.saturating_sub(self.nulls) as f64;
        if self.min.is_empty() {
            return self.fraction(valued_rows)
                * match (low, high) {
                    (Bound::Unbounded, Bound::Unbounded) => 1.0,
                    (Bound::Unbounded, _) | (_, Bound::Unbounded) => UNKNOWN_OPEN_RANGE,
                    _ => UNKNOWN_CLOSED_RANGE,
                };
        }
        let up_to_high = match high {
            Bound::Included(value) => self.rows_before(Cut { value, is_after: true }),
            Bound::Excluded(value) => self.rows_before(Cut { value, is_after: false }),
            Bound::Unbounded => valued_rows,
        };
        let below_low = match low {
            Bound::Included(value) => self.rows_before(Cut { value, is_after: false }),
            Bound::Excluded(value) => self.rows_before(Cut { value, is_after: true }),
            Bound::Unbounded => 0.0,
        };
        self.fraction(up_to_high - below_low)
    }

    fn fraction(&self, rows: f64) -> f64 {
        (rows / self.rows.max(1) as f64).clamp(0.0, 1.0)
    }

    /// The rows that neither a frequent value nor an interval accounts for, as when only a count of
    /// distinct values was given.
    fn unlisted_rows(&self) -> f64 {
        if !self.intervals.is_empty() {
            return 0.0;
        }
        let listed: f64 = self.frequent.iter().map(|(_, rows)| *rows as f64).sum();
        (self.rows.saturating_sub(self.nulls) as f64 - listed).max(0.0)
    }

    fn rows_per_unlisted_value(&self) -> f64 {
        self.unlisted_rows()
            / self.distinct.saturating_sub(self.frequent.len() as u64).max(1) as f64
    }

    /// Their values are taken to be evenly spaced, from `min` to `max`.
    fn unlisted_rows_before(&self, cut: Cut) -> f64 {
        let (rows, each) = (self.unlisted_rows(), self.rows_per_unlisted_value());
        if cut.follows(&self.max) {
            return rows;
        }
        if !cut.follows(&self.min) {
            return 0.0;
        }
        let below_value = cut.share_of(&self.min, &self.max) * (rows - each);
        below_value + if cut.is_after { each } else { 0.0 }
    }

    fn rows_before(&self, cut: Cut) -> f64 {
        let frequent = self.frequent.iter().filter(|(value, _)| cut.follows(value));
        let mut rows: f64 = frequent.map(|(_, rows)| *rows as f64).sum();
        rows += self.unlisted_rows_before(cut);
        let count = self.intervals.partition_point(|interval| cut.follows(&interval.max));
        let (passed, later) = self.intervals.split_at(count);
        let rows_of = |interval: &Interval| interval.mode_rows as f64 + interval.other_rows as f64;
        rows += passed.iter().map(rows_of).sum::<f64>();
        let start = passed.last().map_or(Start::At(&self.min), |last| Start::After(&last.max));
        rows + later.first().map_or(0.0, |interval| interval.rows_before(start, cut))
    }
}

/// A CLOB, a BLOB or JSON can have no histogram.
pub fn is_large_object(ty: DataType) -> bool {
    matches!(ty, DataType::Blob(_) | DataType::Json { .. })
        || ty.text().is_some_and(|text| text.kind == TextKind::Clob)
}

/// Where an interval begins.
#[derive(Clone, Copy)]
enum Start<'a> {
    At(&'a [Value]),
    After(&'a [Value]),
}

impl Interval {
    fn rows_per_other_value(&self) -> f64 {
        self.other_rows as f64 / self.other_values.max(1) as f64
    }

    /// For a cut that does not follow `max`. The other values are taken to be evenly spaced, with
    /// the last of them at `max`.
    fn rows_before(&self, start: Start, cut: Cut) -> f64 {
        let mode = if cut.follows(&self.mode) { self.mode_rows as f64 } else { 0.0 };
        let others = self.other_rows as f64;
        let (low, at_low) = match start {
            Start::At(low) if low != self.mode => (low, self.rows_per_other_value()),
            Start::At(low) | Start::After(low) => (low, 0.0),
        };
        if !cut.follows(low) {
            return mode;
        }
        let through_value = at_low + cut.share_of(low, &self.max) * (others - at_low);
        let at_value = !cut.is_after && self.mode.first() != Some(cut.value);
        mode + (through_value - if at_value { self.rows_per_other_value() } else { 0.0 })
            .max(at_low)
    }
}

/// A place just before or just after one value of the first column.
#[derive(Clone, Copy)]
struct Cut<'a> {
    value: &'a Value,
    is_after: bool,
}

impl Cut<'_> {
    fn follows(self, value: &[Value]) -> bool {
        value
            .first()
            .is_some_and(|value| value < self.value || (self.is_after && value == self.value))
    }

    /// How much of the way from `low` to `high` lies before the cut.
    fn share_of(self, low: &[Value], high: &[Value]) -> f64 {
        match (low.first(), high.first()) {
            _ if self.follows(high) => 1.0,
            (Some(from), Some(to)) if self.follows(low) => interpolate(from, self.value, to),
            _ => 0.0,
        }
    }
}

/// Where `value` lies between `low` and `high`, from 0 to 1.
fn interpolate(low: &Value, value: &Value, high: &Value) -> f64 {
    let [low, value, high] = match (low.as_text(), value.as_text(), high.as_text()) {
        (Some(low), Some(value), Some(high)) => {
            let common = low.bytes().zip(high.bytes()).take_while(|(a, b)| a == b).count();
            [low, value, high].map(|text| {
                text.bytes()
                    .skip(common)
                    .take(6)
                    .rev()
                    .fold(0.0, |sum, byte| (sum + f64::from(byte)) / 256.0)
            })
        }
        _ => [low, value, high].map(|value| match value {
            Value::Int(exact) => *exact as f64,
            Value::Bytes(number) => amp::Number::decode(number).to_float(),
            _ => value.as_float().unwrap_or(0.0),
        }),
    };
    if high > low { ((value - low) / (high - low)).clamp(0.0, 1.0) } else { 0.5 }
}
