//! Makes the rows of a series, a piece at a time.

use std::ops::Range;

use super::task::PIECE_ROWS;
use crate::step::Series;
use crate::{Batch, Column};

pub struct SeriesRows {
    series: Series,
    left: Range<u64>,
}

impl SeriesRows {
    /// One of `shares` equal, contiguous shares.
    pub fn share(series: Series, share: usize, shares: usize) -> Self {
        let start =
            |share: usize| (u128::from(series.count) * share as u128 / shares as u128) as u64;
        Self { series, left: start(share)..start(share + 1) }
    }
}

impl Iterator for SeriesRows {
    type Item = Batch;

    fn next(&mut self) -> Option<Batch> {
        let Series { start, increment, .. } = self.series;
        // Every value fits, though the product on the way to it may wrap.
        let value = |position: u64| start.wrapping_add(increment.wrapping_mul(position as i64));
        let values: Vec<i64> = self.left.by_ref().take(PIECE_ROWS).map(value).collect();
        let rows = values.len();
        (rows > 0).then(|| Batch::new(vec![Column::from_i64s(values, None)], rows))
    }
}
