//! Transitive closure: a comparison with a constant holds for every column that equals the compared
//! one.
//!
//! ```sql
//! WHERE o.k = l.k AND o.k < 100   -- also gives
//! l.k < 100
//! ```
//!
//! The equality stays. Only columns that compare alike take part: that a NOT CASESPECIFIC column
//! equals `'a'` says too little about a CASESPECIFIC one.

use amp::step::JoinKind;
use amp::{CompareOp, Expr, ExprKind};

use crate::sql::plan::{ColumnId, ColumnSet, Equality, Plan, Scalar, compares_as_grouped, deeper};

/// What is true of every row at some point of a plan.
#[derive(Default)]
pub struct Facts {
    equal: Vec<(ColumnId, ColumnId)>,
    restrictions: Vec<(ColumnId, Scalar)>,
}

impl Facts {
    pub fn add_conditions(&mut self, conditions: &[Scalar]) {
        for condition in conditions {
            self.equal.extend(equal_columns(condition));
            self.restrictions
                .extend(restricted_column(condition).map(|column| (column, condition.clone())));
        }
    }

    /// Adds what is true of the rows that a plan emits.
    pub fn add_plan(&mut self, plan: &Plan) {
        deeper(|| match plan {
            Plan::Filter { input, conditions } => {
                self.add_conditions(conditions);
                self.add_plan(input);
            }
            Plan::Project { input, columns } | Plan::Aggregate { input, groups: columns, .. } => {
                let renames =
                    columns.iter().filter_map(|(id, expr)| Some((*id, *expr.as_column()?)));
                self.equal.extend(renames.filter(|(id, source)| id != source));
                self.add_plan(input);
            }
            Plan::Join(join) if join.kind == JoinKind::Full => {}
            Plan::Join(join) => {
                self.add_plan(&join.left);
                if !join.kind.keeps_unmatched_left() {
                    self.add_conditions(&join.conditions);
                    self.add_plan(&join.right);
                }
            }
            Plan::Window { input, .. } | Plan::Sort { input, .. } | Plan::Limit { input, .. } => {
                self.add_plan(input);
            }
            _ => {}
        });
    }

    /// The restrictions that follow for the columns of one input which a join's conditions equate.
    pub fn restrictions_of_keys(&self, conditions: &[Scalar], columns: &ColumnSet) -> Vec<Scalar> {
        if self.restrictions.is_empty() {
            return Vec::new();
        }
        let equalities =
            conditions.iter().filter_map(|condition| Equality::split(condition, columns));
        equalities.flat_map(|equality| self.restrictions_of(equality.local)).collect()
    }

    /// The restrictions that follow for an expression, if it is a bare column.
    pub fn restrictions_of(&self, key: &Scalar) -> Vec<Scalar> {
        let Some(&column) = key.as_column() else { return Vec::new() };
        let class = self.class_of(column);
        let restrictions =
            self.restrictions.iter().filter(|(restricted, _)| class.contains(restricted));
        restrictions.map(|(_, condition)| condition.substitute(|_, _| key.clone())).collect()
    }

    fn class_of(&self, column: ColumnId) -> ColumnSet {
        let mut class = ColumnSet::from([column]);
        let mut pending = vec![column];
        while let Some(member) = pending.pop() {
            for &(a, b) in self.equal.iter().filter(|(a, b)| *a == member || *b == member) {
                pending.extend([a, b].into_iter().filter(|other| class.insert(*other)));
            }
        }
        class
    }
}

/// The two columns of an equality between columns that compare alike.
pub fn equal_columns(condition: &Scalar) -> Option<(ColumnId, ColumnId)> {
    let Equality { local, other, .. } = Equality::both_ways(condition).next()?;
    let alike = compares_as_grouped(local.ty, other.ty) && compares_as_grouped(other.ty, local.ty);
    local.as_column().copied().zip(other.as_column().copied()).filter(|_| alike)
}

/// The column that a condition compares with constants, by that column's own rule.
pub fn restricted_column(condition: &Scalar) -> Option<ColumnId> {
    use CompareOp::{Eq, Gt, GtEq, Lt, LtEq};
    let (tested, ty) = match &condition.kind {
        ExprKind::Compare { op: Eq | Lt | LtEq | Gt | GtEq, left, right } => {
            (left, right.as_constant().map(|_| right.ty)?)
        }
        ExprKind::InList { expr, values } => (expr, values.ty()),
        _ => return None,
    };
    Expr::as_column(tested).copied().filter(|_| compares_as_grouped(tested.ty, ty))
}
