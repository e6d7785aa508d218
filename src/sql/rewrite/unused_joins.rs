//! Join elimination: removes an input that adds no column, and neither adds nor removes a row.
//!
//! ```sql
//! SELECT a.x FROM a LEFT JOIN b ON a.k = b.unique_key   -- is SELECT x FROM a
//! SELECT c.x FROM c JOIN p ON c.fk = p.pk               -- is SELECT x FROM c WHERE fk IS NOT NULL
//! ```
//!
//! The second needs a foreign key. One declared WITH NO CHECK OPTION is trusted, as Teradata trusts
//! it.

use amp::step::JoinKind;
use amp::{CompareOp, ExprKind, Field};

use super::closure::{Facts, equal_columns};
use super::inline::inline;
use crate::sql::plan::{
    ColumnId, ColumnSet, Columns, Join, Plan, Scalar, Scan, can_be_null, deeper,
};

/// What can stand for the join when only `wanted` is read of it.
pub fn without_unused_input(
    join: &mut Join,
    wanted: &ColumnSet,
    columns: &Columns,
) -> Option<Plan> {
    let right_is_unused = || !join.right.columns().iter().any(|id| wanted.contains(id));
    let Join { kind, conditions, mark, .. } = &*join;
    let left_suffices = match kind {
        JoinKind::Mark => mark.is_none_or(|mark| !wanted.contains(&mark)),
        JoinKind::Single => right_is_unused(),
        JoinKind::Left => right_is_unused() && join.right.matches_at_most_once(conditions),
        JoinKind::Inner | JoinKind::Semi | JoinKind::Anti | JoinKind::Full => false,
    };
    let Join { kind, left, right, conditions, .. } = join;
    match kind {
        _ if left_suffices => Some(left.take()),
        JoinKind::Semi => without_parent(left, right, conditions, wanted, columns),
        JoinKind::Inner => without_parent(left, right, conditions, wanted, columns)
            .or_else(|| without_parent(right, left, conditions, wanted, columns)),
        _ => None,
    }
}

fn without_parent(
    children: &mut Plan,
    parents: &Plan,
    conditions: &[Scalar],
    wanted: &ColumnSet,
    columns: &Columns,
) -> Option<Plan> {
    let (parent, parent_conditions) = filtered_scan(parents)?;
    let is_parents = |id: ColumnId| parent.columns.iter().any(|(scanned, _)| *scanned == id);
    let pair = |condition: &Scalar| {
        let is_plain = matches!(condition.kind, ExprKind::Compare { op: CompareOp::Eq, .. });
        let (a, b) = equal_columns(condition)
            .filter(|(a, b)| is_plain && is_parents(*a) != is_parents(*b))?;
        Some(if is_parents(a) { (a, b) } else { (b, a) })
    };
    let pairs: Vec<(ColumnId, ColumnId)> = conditions.iter().map(pair).collect::<Option<_>>()?;
    let (_, first_child_column) = *pairs.first()?;
    let (child, _) = filtered_scan(table_of(children, first_child_column)?)?;
    if !is_foreign_key(child, parent, &pairs) || !parents.matches_at_most_once(conditions) {
        return None;
    }

    let from_child: Vec<_> =
        pairs.iter().map(|(key, reference)| (*key, columns.scalar(*reference))).collect();
    // Equal text may be spelled differently in the two tables.
    let is_identical = |(key, reference): &&(ColumnId, Scalar)| {
        columns.ty(*key) == reference.ty && !reference.ty.is_text() && !reference.ty.is_zoned()
    };
    let borrowed = parent.columns.iter().filter(|(id, _)| wanted.contains(id));
    let borrowed: Vec<_> = borrowed
        .map(|(id, _)| from_child.iter().filter(is_identical).find(|(key, _)| key == id).cloned())
        .collect::<Option<_>>()?;
    if !parent_conditions.iter().all(|condition| holds_for_child(condition, &from_child, children))
    {
        return None;
    }

    let child = table_of(children, first_child_column)?;
    let non_null = child.non_null_columns();
    let nullable = from_child
        .into_iter()
        .map(|(_, reference)| reference)
        .filter(|key| can_be_null(key, &non_null));
    *child =
        child.take().filter(nullable.map(|reference| reference.null_test().negated()).collect());
    Some(if borrowed.is_empty() {
        children.take()
    } else {
        children.take().extend(borrowed, columns)
    })
}

/// Whether a condition on the parent's key is one that closure has given to the child as well.
fn holds_for_child(condition: &Scalar, from_child: &[(ColumnId, Scalar)], children: &Plan) -> bool {
    let mut facts = Facts::default();
    facts.add_plan(children);
    inline(condition, from_child).is_some_and(|condition| {
        from_child
            .iter()
            .any(|(_, reference)| facts.restrictions_of(reference).contains(&condition))
    })
}

/// Each pair is a column of the parent and one of the child.
fn is_foreign_key(child: &Scan, parent: &Scan, pairs: &[(ColumnId, ColumnId)]) -> bool {
    let mut keys = child.table.foreign_keys.iter().filter(|key| key.parent == parent.table.id());
    keys.any(|key| {
        let mut declared =
            key.parent_columns.iter().zip(&key.columns).map(|(in_parent, in_child)| {
                parent
                    .column_of(Field::Column(*in_parent))
                    .zip(child.column_of(Field::Column(*in_child)))
            });
        key.columns.len() == pairs.len()
            && declared.all(|pair| pair.is_some_and(|pair| pairs.contains(&pair)))
    })
}

fn filtered_scan(plan: &Plan) -> Option<(&Scan, &[Scalar])> {
    match plan {
        Plan::Scan(scan) => Some((scan, &[])),
        Plan::Filter { input, conditions } => match &**input {
            Plan::Scan(scan) => Some((scan, conditions)),
            _ => None,
        },
        _ => None,
    }
}

/// The input of a tree of joins that gives this column, unless an outer join can make it NULL.
fn table_of(plan: &mut Plan, column: ColumnId) -> Option<&mut Plan> {
    let Plan::Join(join) = plan else { return Some(plan) };
    let side = match (join.kind, join.left.columns().contains(&column)) {
        (JoinKind::Full, _) => return None,
        (_, true) => &mut join.left,
        (JoinKind::Inner, false) => &mut join.right,
        _ => return None,
    };
    deeper(|| table_of(side, column))
}
