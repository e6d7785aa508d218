//! The partial results of many overlapping runs of rows, found in one pass.

use std::ops::Range;

use super::extreme::beats;
use super::total::ExactTotal;
use crate::key::{compare_rows, comparison_key};
use crate::{AggregateCall, AggregateFunction, Column, DataType, NO_ROW, Result};

/// Whether the call gives the same result however its rows are ordered and batched, which a sum
/// that rounds does not.
pub fn has_running_state(call: &AggregateCall) -> bool {
    use AggregateFunction::{Avg, Count, Max, Min, Sum};
    let is_exact = || call.args[0].ty != DataType::Float && !call.args[0].ty.is_number();
    !call.distinct
        && match call.function {
            Count | Min | Max => true,
            Sum => is_exact(),
            // The mean of wider values may have a total that no partial result holds.
            Avg => is_exact() && call.args[0].ty.fixed_bytes().is_some_and(|bytes| bytes <= 8),
            _ => false,
        }
}

/// Runs of rows, none empty. Runs that overlap have the same start.
pub struct Prefixes {
    /// Each row's place in the order in which an aggregate would have met it.
    pub ranks: Vec<u32>,
    pub ranges: Vec<Range<usize>>,
}

impl Prefixes {
    /// Combines the values of the rows of each run.
    pub fn fold<T: Copy>(&self, value: impl Fn(usize) -> T, combine: impl Fn(T, T) -> T) -> Vec<T> {
        let mut is_start = vec![false; self.ranks.len()];
        self.ranges.iter().for_each(|range| is_start[range.start] = true);
        let mut running: Vec<T> = Vec::with_capacity(is_start.len());
        for (row, is_start) in is_start.into_iter().enumerate() {
            let before = running.last().copied().filter(|_| !is_start);
            running.push(before.map_or_else(|| value(row), |before| combine(before, value(row))));
        }
        self.ranges.iter().map(|range| running[range.end - 1]).collect()
    }

    /// The columns of each run's partial result, for a call that [has one](has_running_state).
    pub fn states(&self, call: &AggregateCall, args: &[Column]) -> Result<Vec<Column>> {
        let is_present = |row: usize| args.first().is_none_or(|values| !values.is_null(row));
        match call.function {
            AggregateFunction::Count => {
                let counts = self.fold(|row| i64::from(is_present(row)), |a, b| a + b);
                Ok(vec![Column::from_i64s(counts, None)])
            }
            AggregateFunction::Min | AggregateFunction::Max => {
                let keys = comparison_key(&args[0], call.ty);
                let candidate = |row: usize| if is_present(row) { row as u32 } else { NO_ROW };
                let best = self.fold(candidate, |a, b| self.better(call.function, &keys, a, b));
                Ok(vec![args[0].take_or_null(&best)])
            }
            function => {
                let total = |row: usize| match is_present(row) {
                    true => ExactTotal::new(args[0].int(row), 1),
                    false => ExactTotal::default(),
                };
                let totals = self.fold(total, ExactTotal::plus);
                ExactTotal::state(&totals, function == AggregateFunction::Avg)
            }
        }
    }

    /// Of two values that compare equal, the one met first wins.
    fn better(&self, function: AggregateFunction, keys: &Column, a: u32, b: u32) -> u32 {
        if a == NO_ROW || b == NO_ROW {
            return if a == NO_ROW { b } else { a };
        }
        let (first, later) =
            if self.ranks[a as usize] < self.ranks[b as usize] { (a, b) } else { (b, a) };
        let ordering = compare_rows(keys, later as usize, keys, first as usize);
        if beats(function, ordering) { later } else { first }
    }
}
