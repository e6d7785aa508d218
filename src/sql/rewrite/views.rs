//! View folding: lifts projections above joins and merges them, so that the tables of a view and of
//! the query around it can be joined in any order.
//!
//! ```sql
//! SELECT v.s FROM (SELECT k, x + y AS s FROM a) v JOIN b ON v.k = b.k   -- is
//! SELECT a.x + a.y FROM a JOIN b ON a.k = b.k
//! ```
//!
//! On the side of an outer join that supplies NULLs, this holds only for expressions that give NULL
//! for an unmatched row: `x + y` does, and `COALESCE(x, 0)` does not.

use amp::step::JoinKind;

use super::inline::{inline, inline_all};
use super::pushdown::{push, would_lose_its_guard};
use crate::sql::plan::{ColumnId, Columns, Plan, Scalar, reads_any, reads_only};

type Definitions = Vec<(ColumnId, Scalar)>;

/// Looks at one operator, whose inputs are already done.
pub fn fold(plan: &mut Plan, columns: &Columns) {
    match plan {
        Plan::Project { .. } | Plan::Aggregate { .. } => while absorb_projection(plan) {},
        Plan::Filter { input, conditions } => {
            if let Plan::Project { input: source, columns: definitions } = &mut **input
                && let Some(inlined) = inline_all(&*conditions, definitions)
                && !definitions.iter().any(|(_, expr)| expr.is_volatile())
            {
                *plan = source.take().filter(inlined).project(std::mem::take(definitions));
            }
        }
        Plan::Join(_) => lift_over_join(plan, columns),
        _ => {}
    }
}

/// Makes an operator that defines all its columns read the input of the projection below it.
fn absorb_projection(plan: &mut Plan) -> bool {
    let (Plan::Project { input, .. } | Plan::Aggregate { input, .. }) = &*plan else {
        return false;
    };
    let Plan::Project { columns: definitions, .. } = &**input else { return false };
    let Some(inlined) = inline_all(plan.expressions(), definitions) else { return false };
    plan.expressions_mut().into_iter().zip(inlined).for_each(|(expr, inlined)| *expr = inlined);
    for input in plan.inputs_mut() {
        if let Plan::Project { input: source, .. } = input {
            *input = source.take();
        }
    }
    true
}

fn lift_over_join(plan: &mut Plan, columns: &Columns) {
    if !plan.inputs().iter().any(|input| matches!(input, Plan::Project { .. })) {
        return;
    }
    let emitted = plan.columns();
    let Plan::Join(join) = plan else { return };
    let left_supplies_nulls = join.kind == JoinKind::Full;
    let right_supplies_nulls =
        matches!(join.kind, JoinKind::Left | JoinKind::Full | JoinKind::Single);
    let mut lifted = lift(&mut join.left, &mut join.conditions, left_supplies_nulls);
    lifted.extend(lift(&mut join.right, &mut join.conditions, right_supplies_nulls));
    if join.kind != JoinKind::Full && lifted.iter().any(|(_, expr)| expr.is_constant()) {
        // With a constant in its place, a condition may concern the right input alone.
        let right_columns = join.right.column_set();
        let moves = |condition: &mut Scalar| {
            reads_any(condition, &right_columns)
                && reads_only(condition, &right_columns)
                && !condition.is_volatile()
        };
        let moved = join.conditions.extract_if(.., moves).collect();
        push(&mut join.right, moved, columns);
    }
    lifted.retain(|(id, expr)| expr.as_column() != Some(id) && emitted.contains(id));
    if !lifted.is_empty() {
        let define = |id| {
            let column = columns.scalar(id);
            (id, inline(&column, &lifted).unwrap_or(column))
        };
        *plan = plan.take().project(emitted.into_iter().map(define).collect());
    }
}

/// Takes the projection off one input of a join, if that is sound.
fn lift(side: &mut Plan, conditions: &mut Vec<Scalar>, supplies_nulls: bool) -> Definitions {
    let Plan::Project { input, columns: definitions } = side else { return Vec::new() };
    let must_stay =
        |expr: &Scalar| expr.is_volatile() || (supplies_nulls && !expr.is_null_when(&|_| true));
    if definitions.iter().any(|(_, expr)| must_stay(expr)) {
        return Vec::new();
    }
    let Some(inlined) = inline_all(&*conditions, definitions) else { return Vec::new() };
    if inlined.iter().any(|condition| would_lose_its_guard(condition, input)) {
        return Vec::new();
    }
    *conditions = inlined;
    let definitions = std::mem::take(definitions);
    *side = input.take();
    definitions
}
