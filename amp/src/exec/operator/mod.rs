//! The relational operators, as functions over batches.
//!
//! They know nothing of AMPs, spools or meters. Each reports the [`Work`] that it saw, for its
//! caller to charge.

mod aggregate;
mod join;
mod keys;
mod sort;
#[cfg(test)]
mod testing;
mod window;

use std::ops::AddAssign;

pub use aggregate::{Aggregator, Phase, partial_types};
pub use join::{
    BuildSide, FoundRows, JoinedRow, PairSummary, Probe, Summarizer, is_searchable, join_in_order,
};
pub use sort::{Sorter, merge_runs, sort_by_row_hash};
pub use window::{Edge, RangeKeys, SortedRows, SpanningWindow, cut_into_ranges};

use crate::{Batch, Result};

/// Takes an operator's output, in chunks that are bounded and never empty. An error stops the
/// operator.
pub type Emit<'a> = dyn FnMut(Batch) -> Result<()> + 'a;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Work {
    /// Rows handled.
    pub rows: u64,
    pub comparisons: u64,
}

impl Work {
    fn new(rows: usize, comparisons: usize) -> Work {
        Work { rows: rows as u64, comparisons: comparisons as u64 }
    }
}

impl AddAssign for Work {
    fn add_assign(&mut self, other: Work) {
        self.rows += other.rows;
        self.comparisons += other.comparisons;
    }
}
