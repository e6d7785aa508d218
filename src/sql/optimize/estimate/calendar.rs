//! What is known of Sys_Calendar.CALENDAR, on which nobody can collect statistics. Each column
//! takes every value of its range about equally often.

use std::sync::LazyLock;

use amp::Value;

use super::table::Sampled;
use crate::sql::catalog::statistics::{Histogram, Interval};
use crate::sql::catalog::{SYS_CALENDAR, TableKind};

const DAYS: u64 = 73_414;
/// Each column's lowest and highest value, in the table's order.
const RANGES: [(i64, i64); 15] = [
    (-25_567, 47_846),
    (1, 7),
    (1, 31),
    (1, 366),
    (1, 73_414),
    (1, 5),
    (0, 5),
    (0, 53),
    (0, 10_487),
    (1, 3),
    (1, 12),
    (1, 2_412),
    (1, 4),
    (1, 804),
    (1900, 2100),
];
/// It gives the columns of days intervals of 367, a prime, so that a condition with MOD finds a
/// fair sample in their ends.
const INTERVALS: u64 = 200;

static HISTOGRAMS: LazyLock<Vec<Histogram>> =
    LazyLock::new(|| RANGES.into_iter().enumerate().map(even_histogram).collect());

impl Sampled {
    /// Of one column.
    pub(super) fn histogram(&self, column: usize) -> Option<&Histogram> {
        self.built_in_histogram(column).or_else(|| self.table.statistics.histogram(&[column]))
    }

    pub(super) fn built_in_histogram(&self, column: usize) -> Option<&Histogram> {
        // A trigger's transition tables are of the same kind.
        let is_calendar =
            self.table.kind == TableKind::System && self.table.database == SYS_CALENDAR;
        is_calendar.then(|| HISTOGRAMS.get(column))?
    }
}

fn even_histogram((column, (low, high)): (usize, (i64, i64))) -> Histogram {
    let distinct = high.abs_diff(low) + 1;
    let value = |offset: u64| vec![Value::Int(i128::from(low) + i128::from(offset))];
    let rows_before = |offset: u64| DAYS * offset / distinct;
    let rows_of = |offset: u64| rows_before(offset + 1) - rows_before(offset);
    let mut histogram = Histogram {
        columns: vec![column],
        rows: DAYS,
        distinct,
        mode_rows: DAYS.div_ceil(distinct),
        min: value(0),
        max: value(distinct - 1),
        ..Histogram::default()
    };
    let width = distinct / INTERVALS;
    if width < 2 {
        histogram.frequent = (0..distinct).map(|offset| (value(offset), rows_of(offset))).collect();
        return histogram;
    }
    let interval = |first: u64| {
        let after = (first + width).min(distinct);
        let middle = (first + after - 1) / 2;
        Interval {
            max: value(after - 1),
            mode: value(middle),
            mode_rows: rows_of(middle),
            low_rows: DAYS / distinct,
            other_values: after - first - 1,
            other_rows: rows_before(after) - rows_before(first) - rows_of(middle),
        }
    };
    histogram.intervals = (0..distinct).step_by(width as usize).map(interval).collect();
    histogram
}
