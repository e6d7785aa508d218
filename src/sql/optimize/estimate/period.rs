//! Carries the range of a filtered date dimension over a join.
//!
//! A calendar spans far more days than the facts do, so one year of 200 is not one 200th of the
//! facts. Statistics do not say which columns rise with the day, but a calendar shows it: a year, a
//! quarter, a month or a week has a telling number of rows. A condition on such a column keeps one
//! *period*, whose place in the calendar gives its range of keys.

use std::ops::{Bound, RangeInclusive};
use std::rc::Rc;

use amp::{DataType, Value};

use super::Confidence;
use super::cardinality::{CardinalityEstimate, ColumnEstimate, Origin};
use super::filter::constraint_share;
use super::table::Sampled;
use crate::sql::catalog::statistics::Histogram;
use crate::sql::optimize::constraint::{Constraint, constraints};
use crate::sql::plan::{ColumnId, Scalar};
use crate::sql::rewrite::implied_by_column;

const YEAR_DAYS: f64 = 365.25;
/// The mean days of each unit, and those of its longest, in civil and in retail calendars.
const UNITS: [(f64, RangeInclusive<u64>); 5] = [
    (YEAR_DAYS, 364..=371),
    (YEAR_DAYS / 2.0, 182..=189),
    (YEAR_DAYS / 4.0, 91..=98),
    (YEAR_DAYS / 12.0, 31..=35),
    (7.0, 7..=7),
];
/// How far the mean may be off, as in a year of 52 weeks.
const UNIT_SLACK: f64 = 0.01;
/// The values of columns that start again every week, month or year.
const CYCLES: [u64; 8] = [2, 4, 7, 12, 31, 53, 54, 366];
/// How far a period's place may be off: in days, or where values have gaps as a share of all days.
const EXACT_MARGIN_DAYS: f64 = 2.0;
const ROUGH_MARGIN: f64 = 0.01;
/// The rule of thumb for the days that facts span.
const GUESSED_FACT_DAYS: f64 = 10.0 * YEAR_DAYS;

/// The days of a calendar that its conditions on dates, years and the like keep.
#[derive(Clone, Debug)]
pub(super) struct Period {
    days: f64,
    /// Where it starts and ends, as shares of the calendar.
    place: Option<(f64, f64)>,
    /// It has every day between those, and they were not interpolated over gaps.
    is_exact: bool,
}

/// What conditions on a calendar come to.
pub(super) struct CalendarFilter {
    calendar: Rc<Sampled>,
    period: Period,
    /// By how much it is larger than if a year and its months were unrelated.
    pub correction: f64,
}

impl CalendarFilter {
    pub fn find(input: &CardinalityEstimate, constraints: &[Constraint<ColumnId>]) -> Option<Self> {
        let mut periods = constraints.iter().filter_map(|constraint| {
            let column = input.columns.get(&constraint.column)?;
            Some((&column.origin.as_ref()?.table, Period::of(column, constraint)?))
        });
        let (calendar, mut period) = periods.next()?;
        let all_days = calendar.base.rows.max(1.0);
        let mut if_unrelated = period.days;
        for (_, next) in periods.filter(|(table, _)| Rc::ptr_eq(table, calendar)) {
            if_unrelated *= next.days / all_days;
            period = period.within(next, all_days);
        }
        Some(Self { calendar: calendar.clone(), correction: period.days / if_unrelated, period })
    }

    /// The period within which all the terms of an OR lie, as three years do for one year and the
    /// months beside it.
    pub fn around(input: &CardinalityEstimate, conditions: &[Scalar]) -> Option<Self> {
        let implied: Vec<Scalar> = conditions.iter().flat_map(implied_by_column).collect();
        Self::find(input, &constraints(&implied))
    }

    /// Notes the period on each column that names a day.
    pub fn mark(self, input: &CardinalityEstimate, output: &mut CardinalityEstimate) {
        let period = Rc::new(self.period);
        for (before, column) in input.columns.values().zip(output.columns.values_mut()) {
            let is_key = |origin: &Origin| {
                let ty = origin.ty();
                Rc::ptr_eq(&origin.table, &self.calendar) && (ty == DataType::Date || ty.is_exact())
            };
            if before.origin.as_ref().is_some_and(is_key) && is_unique(before) {
                column.period = Some(period.clone());
            }
        }
    }
}

impl Period {
    fn of(column: &ColumnEstimate, constraint: &Constraint<ColumnId>) -> Option<Self> {
        let origin = column.origin.as_ref()?;
        if column.narrowed || !(counts_units(column) || counts_days(column, origin)) {
            return None;
        }
        let kept = constraint_share(column, constraint);
        if kept.confidence == Confidence::No || kept.share == 0.0 {
            return None;
        }
        let histogram = column.histogram().filter(|histogram| ends(histogram).is_some());
        let place = histogram.and_then(|histogram| place(histogram, constraint));
        let is_whole = place.is_some_and(|(start, end)| end - start < 1.1 * kept.share);
        let is_exact = is_whole && histogram.is_some_and(is_dense);
        Some(Self { days: (kept.share * origin.table.base.rows).max(1.0), place, is_exact })
    }

    /// The days that both keep. Where their places do not tell, one is taken to lie in the other.
    fn within(self, other: Self, all_days: f64) -> Self {
        let (shorter, longer) = if self.days <= other.days { (self, other) } else { (other, self) };
        let Some((ours, theirs)) = shorter.place.zip(longer.place) else { return shorter };
        let (start, end) = (ours.0.max(theirs.0), ours.1.min(theirs.1));
        if start >= end {
            return shorter;
        }
        let days = shorter.days.min((end - start) * all_days).max(1.0);
        Self { days, place: Some((start, end)), is_exact: shorter.is_exact && longer.is_exact }
    }

    /// The share of the facts with a day whose day is in the period.
    fn share_of(&self, day: &ColumnEstimate, facts: &ColumnEstimate) -> f64 {
        let all_days = day.origin.as_ref().map_or(day.domain, |origin| origin.table.base.rows);
        let fact_days =
            if facts.confidence > Confidence::No { facts.domain } else { GUESSED_FACT_DAYS };
        // People ask about the days for which they have facts.
        let if_inside = (self.days / fact_days.min(all_days)).min(1.0);
        let histograms = day.histogram().zip(facts.histogram().filter(|_| !facts.narrowed));
        let is_alike = || {
            let types = day.origin.as_ref().zip(facts.origin.as_ref());
            types.is_some_and(|(day, fact)| day.ty().compares_directly_with(fact.ty()))
        };
        let (Some((start, end)), Some((keys, values))) = (self.place, histograms) else {
            return if_inside;
        };
        let is_exact = self.is_exact && is_dense(keys);
        let margin = if is_exact { EXACT_MARGIN_DAYS / all_days } else { ROUGH_MARGIN };
        let range = quantile(keys, start - margin).zip(quantile(keys, end + margin));
        let Some((low, high)) = range.filter(|_| ends(values).is_some() && is_alike()) else {
            return if_inside;
        };
        let near = values.range_fraction(Bound::Included(&low), Bound::Included(&high))
            / (1.0 - values.null_fraction()).max(f64::MIN_POSITIVE);
        if is_exact {
            near * self.days / (self.days + 2.0 * EXACT_MARGIN_DAYS)
        } else {
            near.min(if_inside)
        }
    }
}

/// If one side of a join key is a calendar's period: the number of values over which the key is in
/// effect spread. That side's domain becomes the period.
pub(super) fn carry_period((left, right): &mut (ColumnEstimate, ColumnEstimate)) -> Option<f64> {
    let (day, facts) = match (&left.period, &right.period) {
        (Some(_), None) => (left, right),
        (None, Some(_)) => (right, left),
        _ => return None,
    };
    let period = day.period.clone()?;
    let share = period.share_of(day, facts).max(f64::EPSILON);
    day.domain = day.domain.min(period.days);
    Some(period.days / share)
}

impl CardinalityEstimate {
    /// The share of these rows whose `key` lies in the period that a calendar's `day` is kept to.
    pub fn share_in_period(&self, key: &Scalar, calendar: &Self, day: &Scalar) -> Option<f64> {
        let day = calendar.columns.get(day.as_column()?)?;
        Some(day.period.as_ref()?.share_of(day, &self.key_estimate(key)))
    }
}

impl Origin {
    fn ty(&self) -> DataType {
        self.table.table.columns[self.column].ty
    }
}

fn is_unique(column: &ColumnEstimate) -> bool {
    let has_all_rows = |origin: &Origin| column.domain >= 0.99 * origin.table.base.rows;
    column.confidence > Confidence::No && column.origin.as_ref().is_some_and(has_all_rows)
}

/// Whether it is a date or a number with one row for each, in a table that has such a date.
fn counts_days(column: &ColumnEstimate, origin: &Origin) -> bool {
    let table = &origin.table;
    let is_unique_date = |(position, column): (usize, &crate::sql::catalog::Column)| {
        let is_unique = |(distinct, _)| distinct >= 0.99 * table.base.rows;
        column.ty == DataType::Date && table.distinct(&[position]).is_some_and(is_unique)
    };
    (origin.ty() == DataType::Date || origin.ty().is_integer())
        && table.base.rows >= YEAR_DAYS
        && is_unique(column)
        && table.table.columns.iter().enumerate().any(is_unique_date)
}

/// Whether each of its values has the rows of one year, quarter, month or week.
fn counts_units(column: &ColumnEstimate) -> bool {
    let Some(histogram) = column.histogram() else { return false };
    let values = histogram.distinct as f64;
    let is_unit = |(days, longest): &(f64, RangeInclusive<u64>)| {
        // The first and the last may be short, and one more value may stand for an unknown day.
        let (whole_units, slack) = (histogram.rows as f64 / days, UNIT_SLACK * values);
        (values - 2.0 - slack..=values + slack).contains(&whole_units)
            && longest.contains(&histogram.mode_rows)
    };
    // In a calendar of twelve years, each month of the year has a year's rows too.
    let starts_again = CYCLES.contains(&histogram.distinct)
        && match histogram.min.first() {
            Some(lowest) => lowest.as_int().is_none_or(|lowest| (0..=1).contains(&lowest)),
            None => histogram.distinct == 366,
        };
    histogram.rows as f64 >= YEAR_DAYS && UNITS.iter().any(is_unit) && !starts_again
}

/// The lowest and the highest value, if they are known and are numbers or dates.
fn ends(histogram: &Histogram) -> Option<(i128, i128)> {
    histogram.min.first()?.as_int().zip(histogram.max.first()?.as_int())
}

/// Whether it has every value between its ends, as 2023 and 2024 do but not 202312 and 202401.
fn is_dense(histogram: &Histogram) -> bool {
    ends(histogram).is_some_and(|(low, high)| {
        high.saturating_sub(low) as f64 <= 1.01 * histogram.distinct as f64
    })
}

/// The shares of the rows that lie before the constraint's values, and up to the last of them.
fn place(histogram: &Histogram, constraint: &Constraint<ColumnId>) -> Option<(f64, f64)> {
    let (low, high) = match &constraint.values {
        Some(values) => (Bound::Included(values.first()?), Bound::Included(values.last()?)),
        None => (constraint.range.0.as_ref(), constraint.range.1.as_ref()),
    };
    let end = histogram.range_fraction(Bound::Unbounded, high);
    Some((end - histogram.range_fraction(low, high), end))
}

/// The lowest value up to which this share of the rows lie.
fn quantile(histogram: &Histogram, share: f64) -> Option<Value> {
    let (mut low, mut high) = ends(histogram)?;
    while low < high {
        let middle = (low >> 1) + (high >> 1) + (low & high & 1);
        if histogram.range_fraction(Bound::Unbounded, Bound::Included(&Value::Int(middle))) < share
        {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    Some(Value::Int(low))
}
