//! Turns an outer join into an inner one when a condition above it discards the rows that it would
//! add.
//!
//! ```sql
//! FROM a LEFT JOIN b ON a.k = b.k WHERE b.y > 0   -- an unmatched row has NULL for b.y, so this is
//! FROM a JOIN b ON a.k = b.k WHERE b.y > 0
//! ```

use amp::step::JoinKind;

use super::inline::inline;
use crate::sql::plan::{Join, Plan, Scalar, deeper};

/// A row of the plan that does not pass all of `above` has no effect on the answer.
pub fn convert(plan: &mut Plan, mut above: Vec<Scalar>) {
    match plan {
        Plan::Filter { input, conditions } => {
            above.extend_from_slice(conditions);
            deeper(|| convert(input, above));
        }
        Plan::Project { input, columns } | Plan::Aggregate { input, groups: columns, .. } => {
            let below = above.iter().filter_map(|condition| inline(condition, columns)).collect();
            deeper(|| convert(input, below));
        }
        Plan::Sort { input, .. } => deeper(|| convert(input, above)),
        Plan::Join(join) => deeper(|| convert_join(join, above)),
        _ => plan.inputs_mut().into_iter().for_each(|input| deeper(|| convert(input, Vec::new()))),
    }
}

fn convert_join(join: &mut Join, mut above: Vec<Scalar>) {
    let needs_a_row_of = |side: &Plan| {
        let columns = side.column_set();
        above.iter().any(|condition| condition.rejects_nulls(&|column| columns.contains(column)))
    };
    if join.kind == JoinKind::Full && needs_a_row_of(&join.left) {
        join.kind = JoinKind::Left;
    } else if join.kind == JoinKind::Full && needs_a_row_of(&join.right) {
        std::mem::swap(&mut join.left, &mut join.right);
        join.kind = JoinKind::Left;
        join.written_as_right = true;
    }
    if join.kind == JoinKind::Left && needs_a_row_of(&join.right) {
        join.kind = JoinKind::Inner;
        join.written_as_right = false;
    }
    let (left, right) = match join.kind {
        JoinKind::Full => (Vec::new(), Vec::new()),
        JoinKind::Inner | JoinKind::Semi => {
            above.extend_from_slice(&join.conditions);
            (above.clone(), above)
        }
        _ => (above, join.conditions.clone()),
    };
    convert(&mut join.left, left);
    convert(&mut join.right, right);
}
