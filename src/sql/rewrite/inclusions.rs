//! Turns an inner join into an inclusion join, where repeated rows make no difference.
//!
//! ```sql
//! WHERE k IN (SELECT a.k FROM a JOIN b ON a.k = b.k)   -- is
//! WHERE k IN (SELECT a.k FROM a WHERE EXISTS (SELECT * FROM b WHERE a.k = b.k))
//! ```
//!
//! An inclusion join has fewer orders and geographies, so whether it pays is for the optimizer to
//! say.

use amp::AggregateFunction::{Max, Min};
use amp::step::JoinKind;

use crate::sql::plan::{ColumnSet, Plan, Scalar, SharedId, deeper, is_risky};

/// A plan with the same distinct rows in the `wanted` columns, if there is a join to turn.
pub fn with_inclusion(plan: &Plan, wanted: &ColumnSet) -> Option<Plan> {
    if plan.expressions().into_iter().any(Scalar::has_effects) {
        return None;
    }
    match plan {
        Plan::Project { input, columns } => {
            let read = plan.reads().into_iter().collect();
            Some(deeper(|| with_inclusion(input, &read))?.project(columns.clone()))
        }
        Plan::Join(join)
            if join.kind == JoinKind::Inner && !join.conditions.iter().any(is_risky) =>
        {
            let only_repeats = |(_, other): &(&Plan, &Plan)| {
                other.column_set().is_disjoint(wanted)
                    && !other.matches_at_most_once(&join.conditions)
            };
            let sides = [(&join.left, &join.right), (&join.right, &join.left)];
            let (kept, other) = sides.into_iter().find(only_repeats)?;
            Some(kept.clone().join(JoinKind::Semi, other.clone(), join.conditions.clone()))
        }
        _ => None,
    }
}

/// Whether this kind of join asks only if a right row exists.
pub fn tests_existence(kind: JoinKind) -> bool {
    matches!(kind, JoinKind::Semi | JoinKind::Anti | JoinKind::Mark)
}

/// Whether the plan's rows can depend on how often a row of the shared plan is repeated.
pub fn counts_repeats_of(plan: &Plan, id: SharedId) -> bool {
    let mut pending = vec![(plan, true)];
    while let Some((node, repeats_count)) = pending.pop() {
        if repeats_count && node.columns_read_of(id).is_some() {
            return true;
        }
        let has_effects = node.expressions().into_iter().any(Scalar::has_effects);
        for (position, input) in node.inputs().into_iter().enumerate() {
            let count_below = match node {
                Plan::Join(join) if position == 1 && tests_existence(join.kind) => false,
                Plan::Join(join) => repeats_count || join.kind == JoinKind::Single,
                Plan::Filter { .. } | Plan::Project { .. } | Plan::Union { .. } => repeats_count,
                Plan::Aggregate { calls, .. } => !(calls.iter())
                    .all(|(_, call)| call.distinct || matches!(call.function, Min | Max)),
                _ => true,
            };
            pending.push((input, count_below || has_effects));
        }
    }
    false
}
