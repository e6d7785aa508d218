//! Joins. One input is the [`BuildSide`], which is held in memory, and the other streams past it
//! through a [`Probe`].
//!
//! ```text
//! streamed rows ─▶ find each row's key ─▶ pair with that key's rows ─▶ residual ─▶ match flags ─▶ gather
//!                  (hash table or merge)  └───────────────── the same for every method ───────────────┘
//! ```
//!
//! Either side may be held, for every kind of join. Rows come out in the streamed order, and held
//! rows that the kind still owes follow at the end. So with the right side held, left order is
//! kept.
//!
//! Where a key has many rows, as the one key of a product join does, a [`search`] leaves out
//! the pairs that cannot pass the residual. They are still charged for.

mod build_side;
mod flags;
mod hash_order;
mod inequality;
mod joined_row;
mod output;
mod pairs;
mod probe;
mod reversed;
mod row_lists;
mod search;
mod summary;
#[cfg(test)]
mod tests;

pub use build_side::BuildSide;
pub use joined_row::JoinedRow;
pub use probe::Probe;
pub use search::is_searchable;
pub use summary::{FoundRows, PairSummary, Summarizer};

use super::{Emit, Work};
use crate::step::{Pairing, Side};
use crate::{Batch, EvalContext, Result};

/// Pairs are made, tested and emitted about this many at a time.
const CHUNK_ROWS: usize = if cfg!(test) { 16 } else { 8192 };

/// Joins a batch of a nested loop to the rows that its keys fetched. Unmatched left rows stay in
/// their place.
pub fn join_in_order(
    pairing: &Pairing,
    left: &Batch,
    right: Batch,
    context: &mut EvalContext,
    emit: &mut Emit,
) -> Result<Work> {
    let build = BuildSide::hashed(pairing, Side::Right, right, context)?;
    let mut probe = Probe::of_width(&build, pairing, left.columns.len());
    probe.push(left, context, emit)?;
    let mut work = probe.finish(context, emit)?;
    work += build.work();
    Ok(work)
}
