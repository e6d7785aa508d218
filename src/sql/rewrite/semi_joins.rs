//! Moves an inclusion or exclusion join down to the one input that it tests, as any other filter
//! would be.
//!
//! ```sql
//! FROM orders JOIN customer ON ... WHERE o_orderkey IN (SELECT ...)
//! ```
//!
//! tests `orders` alone, so it gives the same rows before the join to `customer` as after it. An
//! inclusion join to a single row becomes an inner join, so that the row can look its partners up.

use amp::step::JoinKind;

use super::pushdown::has_join;
use crate::sql::plan::{Join, Plan, deeper, is_risky, reads_any};

/// Looks at one operator, whose inputs are already done.
pub fn push(plan: &mut Plan) {
    let Plan::Join(test) = plan else { return };
    if !matches!(test.kind, JoinKind::Semi | JoinKind::Anti)
        || test.conditions.iter().any(|condition| condition.is_volatile() || is_risky(condition))
    {
        return;
    }
    if test.kind == JoinKind::Semi && !has_join(&test.right) && test.right.has_at_most_one_row() {
        test.kind = JoinKind::Inner;
        return;
    }
    let Join { kind, left: below, right: tested_against, conditions, .. } = &mut **test;
    let Plan::Join(join) = below else { return };
    let reads = |side: &Plan| {
        let columns = side.column_set();
        conditions.iter().any(|condition| reads_any(condition, &columns))
    };
    let reads_mark = conditions
        .iter()
        .flat_map(|condition| condition.columns())
        .any(|id| Some(*id) == join.mark);
    let (target, other) = match (join.kind, reads(&join.left), reads(&join.right) || reads_mark) {
        (JoinKind::Inner, false, true) => (&mut join.right, &join.left),
        (JoinKind::Inner | JoinKind::Left | JoinKind::Single | JoinKind::Mark, true, false) => {
            (&mut join.left, &join.right)
        }
        _ => return,
    };
    // A single row looks its partners up, and leaves few of them to be tested.
    if join.kind == JoinKind::Inner && other.has_at_most_one_row() {
        return;
    }
    *target = target.take().join(*kind, tested_against.take(), std::mem::take(conditions));
    deeper(|| push(target));
    *plan = below.take();
}
