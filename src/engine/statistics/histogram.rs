//! Builds a histogram from the distinct values of some columns and their counts.
//!
//! If there are no more values than intervals, each is listed with its count. Otherwise those that
//! stand out are listed, and the rest are cut into intervals of about equal numbers of rows.

use std::cmp::Reverse;

use amp::key::value_key;
use amp::{Batch, Column, DataType, Value};

use crate::sql::catalog::statistics::{Histogram, Interval};

const DEFAULT_INTERVALS: usize = 250;
/// A value that a sample met fewer times than this is no more frequent than many that it missed.
const WELL_SAMPLED: u64 = 4;
/// A column with more distinct values than this share of its rows gains values as it gains rows.
const NEARLY_UNIQUE: f64 = 0.9;

/// One distinct value: where it lies in the batch, and how many rows were seen to have it.
#[derive(Clone, Copy)]
struct Seen {
    position: usize,
    rows: u64,
}

/// `counts` holds the values in ascending order, then their counts. The histogram has its `rows`
/// and options.
pub fn fill(histogram: &mut Histogram, counts: &Batch, types: &[DataType]) {
    let Some((count_column, parts)) = counts.columns.split_last() else { return };
    let nullable: Vec<&Column> = parts.iter().filter(|part| part.null_count() > 0).collect();
    let (mut values, mut nulls, mut all_nulls) = (Vec::with_capacity(counts.rows), 0, 0);
    for position in 0..counts.rows {
        let rows = count_column.int(position) as u64;
        match nullable.iter().filter(|part| part.is_null(position)).count() {
            0 => values.push(Seen { position, rows }),
            null_parts => {
                nulls += rows;
                all_nulls += if null_parts == parts.len() { rows } else { 0 };
            }
        }
    }
    let scale = Scale::new(&values, nulls, histogram.rows);
    let key = |seen: &Seen| -> Vec<Value> {
        parts
            .iter()
            .zip(types)
            .map(|(part, ty)| value_key(&part.value(seen.position), *ty))
            .collect()
    };
    histogram.nulls = scale.rows(nulls);
    histogram.all_nulls = scale.rows(all_nulls);
    histogram.distinct = scale.values(values.len());
    histogram.mode_rows =
        scale.rows_of_value(values.iter().map(|seen| seen.rows).max().unwrap_or(0));
    histogram.min = values.first().map(key).unwrap_or_default();
    histogram.max = values.last().map(key).unwrap_or_default();

    let limit = histogram.max_intervals.unwrap_or(DEFAULT_INTERVALS);
    let frequent = take_frequent(&mut values, limit, histogram.distinct);
    histogram.frequent =
        frequent.iter().map(|seen| (key(seen), scale.rows_of_value(seen.rows))).collect();
    let runs = equal_heights(&values, limit - frequent.len());
    histogram.intervals = runs.into_iter().filter_map(|run| summarize(run, &scale, key)).collect();
}

/// Removes the values that are listed one by one, and returns them, most frequent first.
fn take_frequent(values: &mut Vec<Seen>, limit: usize, distinct: u64) -> Vec<Seen> {
    let mut frequent = if values.len() <= limit && values.len() as u64 == distinct {
        values.clone()
    } else {
        // It fills half an interval alone, and is twice as frequent as the average value.
        let total: u64 = values.iter().map(|seen| seen.rows).sum();
        let threshold =
            total.div_ceil(2 * limit as u64).max((2 * total).div_ceil(values.len().max(1) as u64));
        values.iter().filter(|seen| seen.rows >= threshold).copied().collect()
    };
    frequent.sort_by_key(|seen| Reverse(seen.rows));
    if frequent.len() < values.len() {
        frequent.truncate(limit / 2);
    }
    let mut taken: Vec<usize> = frequent.iter().map(|seen| seen.position).collect();
    taken.sort_unstable();
    values.retain(|seen| taken.binary_search(&seen.position).is_err());
    frequent
}

/// Cuts the values into at most `count` runs, each with its share of the rows that are left.
fn equal_heights(mut values: &[Seen], count: usize) -> Vec<&[Seen]> {
    let mut rows_left: u64 = values.iter().map(|seen| seen.rows).sum();
    let mut runs = Vec::new();
    while !values.is_empty() {
        let height = rows_left.div_ceil(count.saturating_sub(runs.len()).max(1) as u64);
        let mut rows = 0;
        let last = values.iter().position(|seen| {
            rows += seen.rows;
            rows >= height
        });
        let (run, rest) = values.split_at(last.map_or(values.len(), |last| last + 1));
        runs.push(run);
        (values, rows_left) = (rest, rows_left - rows);
    }
    runs
}

fn summarize(run: &[Seen], scale: &Scale, key: impl Fn(&Seen) -> Vec<Value>) -> Option<Interval> {
    let mode = run.iter().min_by_key(|seen| Reverse(seen.rows))?;
    let mode_rows = scale.rows_of_value(mode.rows);
    Some(Interval {
        max: key(run.last()?),
        mode: key(mode),
        mode_rows,
        low_rows: scale.rows_of_value(run.iter().map(|seen| seen.rows).min()?),
        other_values: scale.values(run.len()).saturating_sub(1),
        other_rows: scale.rows(run.iter().map(|seen| seen.rows).sum()).saturating_sub(mode_rows),
    })
}

/// How many rows and values of the table each one of a sample stands for. Both are 1 if all rows
/// were read.
struct Scale {
    rows: f64,
    values: f64,
}

impl Scale {
    fn new(values: &[Seen], nulls: u64, table_rows: u64) -> Self {
        let sampled: u64 = values.iter().map(|seen| seen.rows).sum();
        let rows = (table_rows as f64 / (sampled + nulls).max(1) as f64).max(1.0);
        // Haas and Stokes' first-order jackknife: values seen only once hint at others not seen at
        // all.
        let seen_once = values.iter().filter(|seen| seen.rows == 1).count() as f64;
        Scale { rows, values: 1.0 / (1.0 - (1.0 - 1.0 / rows) * seen_once / sampled.max(1) as f64) }
    }

    fn rows(&self, seen: u64) -> u64 {
        (seen as f64 * self.rows).round() as u64
    }

    fn values(&self, seen: usize) -> u64 {
        (seen as f64 * self.values).round() as u64
    }

    fn rows_of_value(&self, seen: u64) -> u64 {
        if seen < WELL_SAMPLED {
            (seen as f64 * self.rows / self.values).round() as u64
        } else {
            self.rows(seen)
        }
    }
}

/// What the histogram would be if the table had grown or shrunk evenly to so many rows.
pub fn extrapolate(histogram: &mut Histogram, rows: u64) {
    let growth = rows as f64 / histogram.rows.max(1) as f64;
    let gains_values = histogram.distinct as f64 > NEARLY_UNIQUE * histogram.rows as f64;
    let (per_value, values) = if gains_values { (1.0, growth) } else { (growth, 1.0) };
    let scale = |count: &mut u64, factor: f64| *count = (*count as f64 * factor).round() as u64;
    scale(&mut histogram.nulls, growth);
    scale(&mut histogram.all_nulls, growth);
    scale(&mut histogram.distinct, values);
    scale(&mut histogram.mode_rows, per_value);
    histogram.frequent.iter_mut().for_each(|(_, rows)| scale(rows, per_value));
    for interval in &mut histogram.intervals {
        scale(&mut interval.mode_rows, per_value);
        scale(&mut interval.low_rows, per_value);
        scale(&mut interval.other_values, values);
        scale(&mut interval.other_rows, growth);
    }
    histogram.distinct = histogram.distinct.min(rows);
    histogram.rows = rows;
}

#[cfg(test)]
mod tests {
    use std::ops::Bound::{Excluded, Included, Unbounded};

    use super::*;

    fn build(counts: impl IntoIterator<Item = (Option<i64>, u64)>, table_rows: u64) -> Histogram {
        let rows: Vec<Vec<Value>> =
            counts.into_iter().map(|(value, rows)| vec![value.into(), rows.into()]).collect();
        let mut histogram =
            Histogram { rows: table_rows, max_intervals: Some(10), ..Histogram::default() };
        fill(&mut histogram, &Batch::from_rows(2, &rows), &[DataType::BigInt]);
        histogram
    }

    fn rows(histogram: &Histogram, fraction: f64) -> u64 {
        (fraction * histogram.rows as f64).round() as u64
    }

    #[test]
    fn few_values_are_each_listed_exactly() {
        let histogram = build([(None, 10), (Some(1), 20), (Some(5), 70)], 100);
        assert_eq!((histogram.nulls, histogram.distinct, histogram.mode_rows), (10, 2, 70));
        assert_eq!(histogram.frequent, [(vec![5.into()], 70), (vec![1.into()], 20)]);
        assert_eq!(histogram.equal_fraction(&[3.into()]), 0.0);
        assert_eq!(rows(&histogram, histogram.range_fraction(Excluded(&1.into()), Unbounded)), 70);
    }

    #[test]
    fn ranges_over_evenly_spread_values_are_right_to_one_value() {
        let histogram = build((1..=1000).map(|value| (Some(value), 3)), 3000);
        assert!(histogram.frequent.is_empty());
        assert_eq!(histogram.intervals.len(), 10);
        assert_eq!(rows(&histogram, histogram.equal_fraction(&[555.into()])), 3);
        for (low, high) in [(1, 1000), (1, 100), (250, 749), (333, 334), (990, 2000)] {
            let estimate = rows(
                &histogram,
                histogram.range_fraction(Included(&low.into()), Included(&high.into())),
            );
            assert!(
                estimate.abs_diff(3 * (high.min(1000) - low + 1) as u64) <= 3,
                "{low}..={high}: {estimate}"
            );
        }
        assert_eq!(histogram.range_fraction(Unbounded, Excluded(&1.into())), 0.0);
        assert_eq!(histogram.range_fraction(Excluded(&1000.into()), Unbounded), 0.0);
    }

    #[test]
    fn a_frequent_value_is_kept_out_of_the_intervals() {
        let histogram =
            build((1..=100).map(|value| (Some(value), if value == 40 { 901 } else { 1 })), 1000);
        assert_eq!(histogram.frequent, [(vec![40.into()], 901)]);
        assert_eq!(
            histogram.intervals.iter().map(|it| it.mode_rows + it.other_rows).sum::<u64>(),
            99
        );
        assert_eq!(rows(&histogram, histogram.equal_fraction(&[41.into()])), 1);
    }

    #[test]
    fn a_sample_scales_values_only_if_they_do_not_repeat() {
        let unique = build((1..=100).map(|value| (Some(value * 50), 1)), 5000);
        assert_eq!((unique.distinct, unique.mode_rows), (5000, 1));
        let repeating = build((1..=5).map(|value| (Some(value), 20)), 5000);
        assert_eq!((repeating.distinct, repeating.mode_rows), (5, 1000));
    }
}
