//! Removes the join to a foreign key's parent, if nothing but its key is read. The child's columns
//! stand in for the key.
//!
//! ```sql
//! SELECT c.x, p.pk FROM c JOIN p ON c.fk = p.pk   -- is SELECT x, fk FROM c WHERE fk IS NOT NULL
//! ```
//!
//! A foreign key WITH NO CHECK OPTION is trusted, as Teradata trusts it: each child has a parent,
//! and only one, whether or not an index makes the parent's key unique.

use amp::step::JoinKind;
use amp::{CompareOp, DataType, ExprKind, Field};

use super::closure::{Facts, equal_columns};
use super::inline::inline;
use crate::sql::plan::{
    ColumnId, ColumnSet, Columns, Join, Plan, Scalar, Scan, can_be_null, deeper, reads_any,
};

/// A column of the parent's key, and the child's column that refers to it.
type Reference = (ColumnId, ColumnId);

/// What is left to do of a join once its parent has gone.
struct Elimination {
    references: Vec<Reference>,
    /// The parent's conditions, over the child's columns.
    child_conditions: Vec<Scalar>,
    /// The join's conditions, but for the foreign key's equalities.
    join_conditions: Vec<Scalar>,
    /// The parent's columns that are read above.
    stand_ins: Vec<(ColumnId, Scalar)>,
}

/// What can stand for an inner or an inclusion join when only `wanted` is read of it.
pub fn without_parent(join: &mut Join, wanted: &ColumnSet, columns: &Columns) -> Option<Plan> {
    let Join { kind, left, right, conditions, .. } = join;
    let without = |children: &mut Plan, parents: &mut Plan| {
        let mut tables = Vec::new();
        match kind {
            JoinKind::Inner => loose_tables(parents, &mut ColumnSet::new(), &mut tables),
            _ => tables.push(&*parents),
        }
        let elimination = tables
            .into_iter()
            .find_map(|table| Elimination::of(children, table, conditions, wanted, columns))?;
        elimination.apply(children, parents, columns)
    };
    let rows = without(left, right);
    if rows.is_none() && *kind == JoinKind::Inner { without(right, left) } else { rows }
}

/// The tables in a tree of inner joins that none of its conditions reads, as when a query lists
/// several parents before their child.
fn loose_tables<'a>(plan: &'a Plan, read: &mut ColumnSet, tables: &mut Vec<&'a Plan>) {
    match plan {
        Plan::Join(join) if join.kind == JoinKind::Inner => {
            read.extend(join.conditions.iter().flat_map(|condition| condition.columns()));
            deeper(|| loose_tables(&join.left, read, tables));
            deeper(|| loose_tables(&join.right, read, tables));
        }
        _ => {
            let is_loose =
                |(scan, _): (&Scan, _)| !scan.columns.iter().any(|(id, _)| read.contains(id));
            tables.extend(plan.as_filtered_scan().is_some_and(is_loose).then_some(plan));
        }
    }
}

impl Elimination {
    fn of(
        children: &mut Plan,
        parents: &Plan,
        conditions: &[Scalar],
        wanted: &ColumnSet,
        columns: &Columns,
    ) -> Option<Self> {
        let (parent, parent_conditions) = parents.as_filtered_scan()?;
        let equality = |condition: &Scalar| reference_in(condition, parent);
        let equalities: Vec<Reference> = conditions.iter().filter_map(equality).collect();
        let references = equalities.iter().find_map(|(_, column)| {
            let (child, _) = table_of(children, *column)?.as_filtered_scan()?;
            foreign_key_among(child, parent, &equalities)
        })?;

        let stand_in = |(key, reference): &Reference| {
            Some((*key, same_value_as(columns.scalar(*reference), columns.ty(*key))?))
        };
        let stand_ins: Vec<_> = references.iter().filter_map(stand_in).collect();
        let parent_columns = parents.column_set();
        let on_child = |condition: &Scalar| {
            inline(condition, &stand_ins)
                .filter(|moved| !moved.is_volatile() && !reads_any(moved, &parent_columns))
        };
        let is_reference = |condition: &&Scalar| {
            equality(condition).is_some_and(|pair| references.contains(&pair))
        };
        let others = conditions.iter().filter(|condition| !is_reference(condition));
        let from_child: Vec<_> =
            references.iter().map(|(key, reference)| (*key, columns.scalar(*reference))).collect();
        let untested = parent_conditions
            .iter()
            .filter(|condition| !holds_for_child(condition, &from_child, children));
        let borrowed = parent_columns.intersection(wanted);
        let borrowed = borrowed.map(|id| stand_ins.iter().find(|(key, _)| key == id).cloned());
        Some(Self {
            child_conditions: untested.map(on_child).collect::<Option<_>>()?,
            join_conditions: others.map(on_child).collect::<Option<_>>()?,
            stand_ins: borrowed.collect::<Option<_>>()?,
            references: references.clone(),
        })
    }

    fn apply(self, children: &mut Plan, parents: &mut Plan, columns: &Columns) -> Option<Plan> {
        let (key, reference) = *self.references.first()?;
        let child = table_of(children, reference)?;
        let non_null = child.non_null_columns();
        let nullable = (self.references.iter().map(|(_, reference)| columns.scalar(*reference)))
            .filter(|reference| can_be_null(reference, &non_null));
        let not_null = nullable.map(|reference| reference.null_test().negated());
        *child = child.take().filter(not_null.chain(self.child_conditions).collect());
        let rows = match without_table(parents.take(), key) {
            Some(others) => children.take().join(JoinKind::Inner, others, self.join_conditions),
            None => children.take().filter(self.join_conditions),
        };
        Some(if self.stand_ins.is_empty() { rows } else { rows.extend(self.stand_ins, columns) })
    }
}

/// What is left of a tree of inner joins without the loose table that has this column.
fn without_table(plan: Plan, column: ColumnId) -> Option<Plan> {
    let Plan::Join(join) = plan else { return None };
    let Join { left, right, conditions, .. } = *join;
    let (holder, other) =
        if left.columns().contains(&column) { (left, right) } else { (right, left) };
    Some(match deeper(|| without_table(holder, column)) {
        Some(rest) => rest.join(JoinKind::Inner, other, conditions),
        None => other.filter(conditions),
    })
}

/// The columns of a plain equality between the parent and another table.
fn reference_in(condition: &Scalar, parent: &Scan) -> Option<Reference> {
    let is_parents = |id: ColumnId| parent.columns.iter().any(|(scanned, _)| *scanned == id);
    let is_plain = matches!(condition.kind, ExprKind::Compare { op: CompareOp::Eq, .. });
    let (a, b) =
        equal_columns(condition).filter(|(a, b)| is_plain && is_parents(*a) != is_parents(*b))?;
    Some(if is_parents(a) { (a, b) } else { (b, a) })
}

/// A foreign key of the child, all of whose columns are equated to the parent's.
fn foreign_key_among(
    child: &Scan,
    parent: &Scan,
    equalities: &[Reference],
) -> Option<Vec<Reference>> {
    let equated = |(in_parent, in_child): (&usize, &usize)| {
        let key = parent.column_of(Field::Column(*in_parent));
        key.zip(child.column_of(Field::Column(*in_child))).filter(|pair| equalities.contains(pair))
    };
    let mut keys = child.table.foreign_keys.iter().filter(|key| key.parent == parent.table.id());
    keys.find_map(|key| key.parent_columns.iter().zip(&key.columns).map(equated).collect())
}

/// The child's column as the very value of a key of this type. Equal text may differ in case or in
/// trailing blanks, and equal times in their zones.
fn same_value_as(reference: Scalar, key: DataType) -> Option<Scalar> {
    if reference.ty == key {
        return (!key.has_equal_spellings()).then_some(reference);
    }
    let greatest =
        |ty: DataType| ty.range().filter(|_| ty.is_integer()).map(|(_, greatest)| greatest);
    let widens = greatest(reference.ty)? < greatest(key)?;
    reference.convert(key).ok().filter(|_| widens)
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
