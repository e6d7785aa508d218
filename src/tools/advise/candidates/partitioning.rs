//! Ranges on a column that the workload filters by. They reach well past the last row, so that new
//! rows do not pile up in the partition that takes all others.

use std::collections::BTreeSet;

use amp::temporal::CivilDate;
use amp::{DataType, ExprKind, Value};
use parser::quote_identifier as quoted;

use crate::sql::plan::Scalar;
use crate::tools::advise::design::{Alteration, Partitioning};
use crate::tools::advise::options::Aspect;
use crate::tools::advise::study::Study;
use crate::tools::workload::{Analysis, Usage};

/// How many ranges the present values of a whole number are cut into. As many again lie beyond.
const NUMBER_RANGES: i128 = 64;
/// After the later of the last row's year and this one.
const SPARE_YEARS: i32 = 5;
/// More would make each row's partition number 8 bytes, not 2.
const MAX_PARTITIONS: i128 = 65_000;
const MICROS_PER_DAY: i128 = amp::temporal::MICROS_PER_DAY as i128;
/// With its length in days.
const UNITS: [(&str, i128); 3] = [("DAY", 1), ("MONTH", 30), ("YEAR", 365)];

/// Of a date whose statistics give only the number of its values: they are taken to be consecutive
/// days, up to the latest one that the workload names.
pub fn guess_dates(study: &mut Study, at: usize) {
    let tuned = &study.tables[at];
    if !tuned.is_assumed() || tuned.starts_empty() || !study.options.allows(Aspect::Partitioning) {
        return;
    }
    for column in filtered(study.reads_of(at).map(|(_, read)| read)) {
        let last = latest_date(study, at, column).unwrap_or_else(|| today(study));
        let tuned = &mut study.tables[at];
        let is_date = tuned.table.columns[column].ty == DataType::Date;
        let histogram = tuned.known.histograms.iter_mut().find(|it| it.is_on(&[column], false));
        if let Some(histogram) =
            histogram.filter(|it| is_date && it.min.is_empty() && it.distinct > 1)
        {
            let first = last - i128::from(histogram.distinct).min(MAX_PARTITIONS) + 1;
            (histogram.min, histogram.max) = (vec![Value::Int(first)], vec![Value::Int(last)]);
            tuned.guessed_ranges.insert(column);
        }
    }
}

fn today(study: &Study) -> i128 {
    i128::from(study.session.settings.clock.now()).div_euclid(MICROS_PER_DAY)
}

fn latest_date(study: &Study, at: usize, column: usize) -> Option<i128> {
    let mut dates = Vec::new();
    for planning in study.requests.iter().flat_map(|request| &request.plans) {
        let analysis = Analysis::of(&planning.request);
        let is_column = |id: &_| {
            let stored = analysis.stored(*id);
            stored.is_some_and(|it| {
                it.table().id() == study.tables[at].table.id() && it.column == column
            })
        };
        let conditions = analysis.scans.iter().flat_map(|scan| &scan.conditions);
        for node in conditions
            .filter(|condition| condition.columns().any(is_column))
            .flat_map(Scalar::nodes)
        {
            if let (ExprKind::Constant(Value::Int(day)), DataType::Date) = (&node.kind, node.ty) {
                dates.push(*day);
            }
        }
    }
    // A date far ahead stands for "no end".
    dates.into_iter().filter(|day| *day <= today(study) + 365).max()
}

fn filtered<'a>(reads: impl Iterator<Item = &'a Usage>) -> BTreeSet<usize> {
    reads.flat_map(|read| read.ranged.union(&read.equal).copied()).collect()
}

pub fn propose(study: &Study, at: usize, reads: &[&Usage]) -> Vec<Alteration> {
    let tuned = &study.tables[at];
    let columns =
        filtered(reads.iter().copied()).into_iter().filter(|column| !tuned.is_made_up(*column));
    let by_column = columns.flat_map(|column| of_column(study, at, column).unwrap_or_default());
    let none = (!tuned.table.partitioning.is_empty()).then_some(None);
    by_column.map(Some).chain(none).map(Alteration::Partition).collect()
}

fn of_column(study: &Study, at: usize, column: usize) -> Option<Vec<Partitioning>> {
    let tuned = &study.tables[at];
    let histogram = tuned
        .histogram(&[column])
        .filter(|it| !it.min.is_empty())
        .or(tuned.known.histogram(&[column]))?;
    let (low, high) = (histogram.min.first()?.as_int()?, histogram.max.first()?.as_int()?);
    let declared = &tuned.table.columns[column];
    let ranges = match declared.ty {
        _ if high <= low => return None,
        DataType::Date => {
            let spare_days = if tuned.guessed_ranges.contains(&column) { 365 } else { 0 };
            calendar(low - spare_days, high, today(study), |day, _| format!("DATE '{day}'"))
        }
        DataType::Timestamp { zoned: false, precision } => {
            let fraction = if precision == 0 {
                String::new()
            } else {
                format!(".{}", "9".repeat(precision.into()))
            };
            let literal = |day: &str, is_end: bool| match is_end {
                true => format!("TIMESTAMP '{day} 23:59:59{fraction}'"),
                false => format!("TIMESTAMP '{day} 00:00:00'"),
            };
            calendar(
                low.div_euclid(MICROS_PER_DAY),
                high.div_euclid(MICROS_PER_DAY),
                today(study),
                literal,
            )
        }
        ty if ty.is_integer() => {
            let (each, greatest) = ((high - low) / NUMBER_RANGES + 1, ty.range()?.1);
            let end = (high + (high - low + 1)).min(greatest);
            vec![(format!("range of {each}"), format!("{low} AND {end} EACH {each}"))]
        }
        _ => return None,
    };
    let partitioning = |(unit, ranges)| Partitioning {
        column,
        unit,
        expression: format!(
            "RANGE_N({} BETWEEN {ranges}, NO RANGE OR UNKNOWN)",
            quoted(&declared.name)
        ),
    };
    Some(ranges.into_iter().map(partitioning).collect())
}

/// By the two finest units that give neither too many partitions nor only one.
fn calendar(
    low: i128,
    high: i128,
    today: i128,
    literal: impl Fn(&str, bool) -> String,
) -> Vec<(String, String)> {
    let date = |days: i128| CivilDate::from_days(days as i64);
    // A date such as 9999-12-31 marks a row as current, and is left to NO RANGE.
    let last_year = date(high.clamp(today, today + 50 * 365)).year + SPARE_YEARS;
    let (first, last) = (
        CivilDate { month: 1, day: 1, ..date(low) },
        CivilDate { year: last_year, month: 12, day: 31 },
    );
    let text = |day: CivilDate| Value::Int(day.days().into()).to_text(DataType::Date);
    let span = i128::from(last.days() - first.days());
    let units = UNITS
        .into_iter()
        .filter(|(_, days)| span > 0 && span / days < MAX_PARTITIONS && high - low >= *days);
    let ranges = |(unit, _): (&str, i128)| {
        let (first, last) = (literal(&text(first), false), literal(&text(last), true));
        (unit.to_lowercase(), format!("{first} AND {last} EACH INTERVAL '1' {unit}"))
    };
    units.take(2).map(ranges).collect()
}
