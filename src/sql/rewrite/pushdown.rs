//! Moves each condition down to the lowest operator that has its columns.
//!
//! ```sql
//! FROM a LEFT JOIN b ON a.k = b.k AND b.y = 1 AND a.z = 2 WHERE a.x = 3
//! ```
//!
//! `a.x = 3` filters `a`, and `b.y = 1` filters `b`. `a.z = 2` stays, since a row of `a` that fails
//! it is still in the answer. Nothing passes a limit or a sample, and a volatile condition never
//! moves.
//!
//! Conditions keep their order, inner query first, so one that guards another is still evaluated
//! before it.

use amp::step::JoinKind;
use amp::{DataType, ExprKind};

use super::closure::Facts;
use super::inline::inline;
use super::simplify::{drop_repeats, split_conjuncts};
use super::{contradictions, disjunctions, empty};
use crate::sql::plan::{
    ColumnId, ColumnSet, Columns, Join, Plan, Scalar, can_be_null, compares_as_grouped, deeper,
    is_risky, reads_only,
};

/// Makes the plan emit only the rows that pass `conditions`.
pub fn push(plan: &mut Plan, mut conditions: Vec<Scalar>, columns: &Columns) {
    while let Plan::Filter { input, conditions: below } = plan {
        below.append(&mut conditions);
        conditions = std::mem::take(below);
        *plan = input.take();
    }
    split_conjuncts(&mut conditions);
    drop_repeats(&mut conditions);
    if contradictions::are_unsatisfiable(&conditions)
        || is_decided_by_not_null(plan, &mut conditions)
    {
        *plan = Plan::empty(plan.columns());
        return;
    }
    let held = deeper(|| push_into(plan, conditions, columns));
    empty::propagate(plan, columns);
    if !held.is_empty() && !plan.is_empty() {
        *plan = plan.take().filter(held);
    }
}

pub fn has_join(plan: &Plan) -> bool {
    plan.nodes().any(|node| matches!(node, Plan::Join(_)))
}

/// Whether evaluating the expression inside `input`, and not after it, could raise an error that a
/// join of the inner query would have prevented.
pub fn would_lose_its_guard(expr: &Scalar, input: &Plan) -> bool {
    is_risky(expr) && has_join(input)
}

/// Drops each IS NOT NULL of a NOT NULL column, and says whether there is an IS NULL of one.
fn is_decided_by_not_null(plan: &Plan, conditions: &mut Vec<Scalar>) -> bool {
    let is_never_true = |test: &Scalar| match (&test.kind, plan) {
        (ExprKind::IsNull(tested), Plan::Scan(_)) => !can_be_null(tested, &plan.non_null_columns()),
        _ => false,
    };
    conditions
        .retain(|condition| !matches!(&condition.kind, ExprKind::Not(test) if is_never_true(test)));
    conditions.iter().any(is_never_true)
}

/// Returns the conditions that must stay above the operator.
fn push_into(plan: &mut Plan, conditions: Vec<Scalar>, columns: &Columns) -> Vec<Scalar> {
    match plan {
        Plan::Project { input, columns: definitions } => {
            let (moved, held) =
                divide(conditions, |condition| cross(condition, definitions, input));
            push(input, moved, columns);
            held
        }
        Plan::Aggregate { input, groups, .. } if !groups.is_empty() => {
            let keys = groups.iter().map(|(id, _)| *id).collect();
            let (moved, held) = divide(conditions, |condition| {
                inline(condition, groups).filter(|_| keeps_whole_groups(condition, &keys))
            });
            push(input, moved, columns);
            held
        }
        Plan::Window { input, partition, .. } => {
            let keys = partition.iter().filter_map(Scalar::as_column).copied().collect();
            let (moved, held) = divide(conditions, |condition| {
                keeps_whole_groups(condition, &keys).then(|| condition.clone())
            });
            push(input, moved, columns);
            held
        }
        Plan::Expand { input, .. } => {
            let available = input.column_set();
            let (moved, held) = divide(conditions, |condition| {
                // A row that makes no value must not meet a condition that can fail.
                (reads_only(condition, &available) && !is_risky(condition))
                    .then(|| condition.clone())
            });
            push(input, moved, columns);
            held
        }
        Plan::Sort { input, .. } => {
            push(input, conditions, columns);
            Vec::new()
        }
        Plan::Union { columns: ids, branches } => {
            let (moved, held) = divide(conditions, |condition| {
                let is_guarded =
                    branches.iter().any(|branch| would_lose_its_guard(condition, &branch.plan));
                (!is_guarded).then(|| condition.clone())
            });
            for branch in branches {
                let sources: Vec<_> = ids
                    .iter()
                    .zip(&branch.columns)
                    .map(|(id, source)| (*id, columns.scalar(*source)))
                    .collect();
                let renamed =
                    moved.iter().filter_map(|condition| inline(condition, &sources)).collect();
                push(&mut branch.plan, renamed, columns);
            }
            held
        }
        Plan::Join(join) => push_into_join(join, conditions, columns),
        _ => {
            plan.inputs_mut().into_iter().for_each(|input| push(input, Vec::new(), columns));
            conditions
        }
    }
}

/// The conditions that `moved` gives a form below the operator, and the others.
fn divide(
    mut conditions: Vec<Scalar>,
    moved: impl Fn(&Scalar) -> Option<Scalar>,
) -> (Vec<Scalar>, Vec<Scalar>) {
    let mut below = Vec::new();
    conditions.retain(|condition| {
        let form = if condition.is_volatile() { None } else { moved(condition) };
        let stays = form.is_none();
        below.extend(form);
        stays
    });
    (below, conditions)
}

fn cross(condition: &Scalar, definitions: &[(ColumnId, Scalar)], input: &Plan) -> Option<Scalar> {
    inline(condition, definitions).filter(|inlined| !would_lose_its_guard(inlined, input))
}

/// Whether a condition on the keys passes all the rows of a group or none, and may run before a
/// HAVING.
fn keeps_whole_groups(condition: &Scalar, keys: &ColumnSet) -> bool {
    reads_only(condition, keys) && !is_risky(condition) && ignores_spelling(condition)
}

/// Whether the expression treats alike the values that are equal but not identical, such as `'a'`
/// and `'A '`.
fn ignores_spelling(expr: &Scalar) -> bool {
    let is_compared = |operand: &Scalar, other: DataType| match operand.kind {
        ExprKind::Column(_) => compares_as_grouped(operand.ty, other),
        _ => ignores_spelling(operand),
    };
    deeper(|| match &expr.kind {
        ExprKind::Column(_) => !expr.ty.has_equal_spellings(),
        ExprKind::Compare { left, right, .. } => {
            is_compared(left, right.ty) && is_compared(right, left.ty)
        }
        ExprKind::InList { expr, values } => is_compared(expr, values.ty()),
        ExprKind::IsNull(tested) => is_compared(tested, tested.ty),
        _ => expr.children().into_iter().all(ignores_spelling),
    })
}

/// One input of a join, and the conditions on their way to it.
struct Side {
    columns: ColumnSet,
    conditions: Vec<Scalar>,
}

impl Side {
    fn of(plan: &Plan) -> Self {
        Side { columns: plan.column_set(), conditions: Vec::new() }
    }

    /// Takes the conditions that it covers, and what the others imply about it.
    fn take_from(&mut self, conditions: &mut Vec<Scalar>) {
        let is_covered = |condition: &mut Scalar| {
            reads_only(condition, &self.columns) && !condition.is_volatile()
        };
        self.conditions.extend(conditions.extract_if(.., is_covered));
        self.conditions.extend(
            conditions.iter().flat_map(|other| disjunctions::implied(other, &self.columns)),
        );
    }
}

fn push_into_join(join: &mut Join, mut above: Vec<Scalar>, columns: &Columns) -> Vec<Scalar> {
    let (mut left, mut right) = (Side::of(&join.left), Side::of(&join.right));
    if join.kind == JoinKind::Inner {
        join.conditions.extend(above.extract_if(.., |condition| !condition.is_volatile()));
    }
    split_conjuncts(&mut join.conditions);
    drop_repeats(&mut join.conditions);
    if join.kind != JoinKind::Full {
        if contradictions::are_unsatisfiable(&join.conditions) {
            join.right = Plan::empty(join.right.columns());
        }
        left.take_from(&mut above);
        right.take_from(&mut join.conditions);
        if !join.kind.keeps_unmatched_left() {
            left.take_from(&mut join.conditions);
        }
        close(join, &mut left, &mut right);
    }
    push(&mut join.left, left.conditions, columns);
    push(&mut join.right, right.conditions, columns);
    above
}

/// Restricts the join columns of each input whose unmatched rows are of no use.
fn close(join: &Join, left: &mut Side, right: &mut Side) {
    let mut facts = Facts::default();
    for conditions in [&join.conditions, &left.conditions, &right.conditions] {
        facts.add_conditions(conditions);
    }
    facts.add_plan(&join.left);
    facts.add_plan(&join.right);
    right.conditions.extend(facts.restrictions_of_keys(&join.conditions, &right.columns));
    if !join.kind.keeps_unmatched_left() {
        left.conditions.extend(facts.restrictions_of_keys(&join.conditions, &left.columns));
    }
}
