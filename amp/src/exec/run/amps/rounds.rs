//! What a join inside a recursion keeps from round to round.
//!
//! Each round reads the same table again, and is charged for that. But once a recursion proves to
//! be deep, each AMP keeps its rows in a hash table, and a round's real work follows its own rows.

use std::sync::OnceLock;

use super::join::Built;
use crate::cluster::Env;
use crate::exec::run::task::Tally;
use crate::step::{Action, Input, Join, JoinMethod, Path, RowOp, Side, Source, Step, StepId};
use crate::{AmpId, Expr};

/// By this round, scans have cost about as much as a hash table does.
pub const FIRST_KEPT_ROUND: u64 = 8;
/// The kept rows may take one part in so many of a request's real memory.
const MEMORY_PARTS: u64 = 8;
/// About what a value takes in memory, besides its characters.
const REAL_VALUE_BYTES: u64 = 32;

/// The input of a hash or product join that is the same in every round.
pub struct KeptInput {
    pub side: Side,
    /// Each AMP's hash table, with the work of making it.
    per_amp: Vec<OnceLock<(Built, Tally)>>,
}

impl KeptInput {
    /// For the present step, if it has such an input and can do without reading all of it.
    pub fn of_step(env: Env, steps: &[Step]) -> Option<Self> {
        let step = &steps[env.step.0];
        let Action::Join(join) = &step.action else { return None };
        let (JoinMethod::Hash { right, build } | JoinMethod::Product { right, held: build }) =
            &join.method
        else {
            return None;
        };
        // A limit decides how much is read, and so do the rows that name partitions.
        if is_limited(step) || join.partitions.is_some() || has_effects(join) {
            return None;
        }
        let can_be_kept = |&(side, input): &(Side, &Input)| {
            (side == *build || emits_only_matches(join, side)) && is_fixed(input, env.step, steps)
        };
        let (side, _) =
            [(Side::Left, &join.left), (Side::Right, right)].into_iter().find(can_be_kept)?;
        Some(Self { side, per_amp: (0..env.map.amps()).map(|_| OnceLock::new()).collect() })
    }

    pub(super) fn on(&self, amp: AmpId) -> &OnceLock<(Built, Tally)> {
        &self.per_amp[amp.index()]
    }
}

/// Whether so many rows of the input can be kept with no risk to the request.
pub fn fits_in_memory(env: Env, input: &Input, rows: u64) -> bool {
    let widths = input.types.iter().map(|ty| REAL_VALUE_BYTES + u64::from(ty.format_width()));
    rows.saturating_mul(widths.sum()) <= env.options.real_memory_bytes / MEMORY_PARTS
}

pub fn is_limited(step: &Step) -> bool {
    step.then.iter().any(|op| matches!(op, RowOp::Limit { .. }))
}

pub fn has_effects(join: &Join) -> bool {
    let keys = join.pairing.keys.iter().flat_map(|key| [&key.left, &key.right]);
    keys.chain(&join.pairing.residual).any(Expr::has_effects)
}

/// Whether a row of that side gives nothing unless the other side has its key.
fn emits_only_matches(join: &Join, side: Side) -> bool {
    !join.pairing.kind.keeps_unmatched(side) && !join.pairing.keys.is_empty()
}

/// Whether the operator gives the same rows each time that it gets the same.
pub fn is_repeatable(op: &RowOp) -> bool {
    match op {
        RowOp::Filter(condition) => !condition.has_effects(),
        RowOp::Project(exprs) => !exprs.iter().any(Expr::has_effects),
        RowOp::Sort { .. } | RowOp::Limit { .. } => false,
    }
}

/// Whether the input gives the same rows each time that step `id` reads it.
fn is_fixed(input: &Input, id: StepId, steps: &[Step]) -> bool {
    let is_fixed_source = match &input.source {
        Source::Table(read) => {
            !matches!(read.path, Path::Index(_)) && !read.filter.iter().any(Expr::has_effects)
        }
        Source::Spool(read) => {
            let loops = steps
                .iter()
                .enumerate()
                .filter_map(|(last, step)| Some(step.repeat_from?.0..=last));
            let mut repeated = loops.filter(|range| range.contains(&id.0)).flatten();
            !repeated.any(|at| steps[at].writes_spool(read.spool))
        }
        Source::Stream(_) | Source::Values(_) | Source::Series(_) => false,
    };
    is_fixed_source && input.ops.iter().all(is_repeatable)
}
