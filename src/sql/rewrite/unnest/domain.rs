//! The domain of a correlated subquery: the distinct values of the outer columns that it names.
//!
//! ```sql
//! SELECT (SELECT SUM(y) FROM s WHERE s.x < t.x) FROM t   -- is
//! SELECT g.total FROM t LEFT JOIN (
//!     SELECT d.x, SUM(y) AS total FROM (SELECT DISTINCT x FROM t) d
//!     JOIN s ON s.x < d.x GROUP BY d.x) g
//! ON g.x IS NOT DISTINCT FROM t.x
//! ```
//!
//! A subquery can tell `'a'` from `'A '` even where DISTINCT cannot, so the domain keeps them
//! apart.

use amp::step::JoinKind;
use amp::{CaseRule, CompareOp, DataType, Expr, ExprKind, TextKind};

use super::{Unnester, compare};
use crate::error::Result;
use crate::sql::plan::{ColumnId, ColumnSet, Plan, Scalar, can_be_null};
use crate::sql::rewrite::context::column_for;

/// The columns of one reading of the domain. All readings of a subquery's domain list them in one
/// order.
#[derive(Clone)]
pub struct Domain {
    pub keys: Vec<Key>,
}

#[derive(Clone)]
pub struct Key {
    pub column: ColumnId,
    /// What the column is for a row of the outer query.
    outer: Scalar,
    /// The outer column whose value it holds. The other keys only keep values apart.
    stands_for: Option<ColumnId>,
    op: CompareOp,
}

impl Key {
    pub fn scalar(&self) -> Scalar {
        Expr::column(self.column, self.outer.ty)
    }
}

impl Domain {
    /// The expression, reading the domain in place of the outer query.
    pub fn localize(&self, expr: &Scalar) -> Scalar {
        expr.substitute(|column, ty| {
            match self.keys.iter().find(|key| key.stands_for == Some(*column)) {
                Some(key) => cast(key.scalar(), ty),
                None => Expr::column(*column, ty),
            }
        })
    }

    pub fn localize_all(&self, conditions: &[Scalar]) -> Vec<Scalar> {
        conditions.iter().map(|condition| self.localize(condition)).collect()
    }

    /// The conditions under which a row is meant for a row of the outer query.
    pub fn matches_outer(&self) -> Vec<Scalar> {
        self.keys.iter().map(|key| compare(key.op, key.scalar(), key.outer.clone())).collect()
    }

    pub fn matches(&self, other: &Domain) -> Vec<Scalar> {
        self.keys
            .iter()
            .zip(&other.keys)
            .map(|(key, other)| compare(key.op, key.scalar(), other.scalar()))
            .collect()
    }
}

impl Unnester<'_> {
    /// Reads the distinct values that these columns have in `input`.
    pub(super) fn read_domain(
        &mut self,
        input: &mut Plan,
        outer: &ColumnSet,
    ) -> Result<(Plan, Domain)> {
        let source = source_of(input, outer);
        let non_null = source.non_null_columns();
        let (rows, renaming) = self.second_reader(source)?;
        let (mut keys, mut groups) = (Vec::new(), Vec::new());
        for &id in outer {
            let value = self.context.columns.scalar(id);
            let op = if can_be_null(&value, &non_null) {
                CompareOp::IsNotDistinctFrom
            } else {
                CompareOp::Eq
            };
            let exact = cast(value.clone(), value.ty.with_case(CaseRule::Specific));
            for (outer, stands_for) in [(exact, Some(id))]
                .into_iter()
                .chain(spelling(&value)?.into_iter().map(|key| (key, None)))
            {
                let column = column_for(&outer, self.context.columns);
                groups.push((column, renaming.scalar(&outer)));
                keys.push(Key { column, outer, stands_for, op });
            }
        }
        Ok((Plan::Aggregate { input: Box::new(rows), groups, calls: Vec::new() }, Domain { keys }))
    }
}

/// The smallest part of a plan that has the same values in these columns.
fn source_of<'a>(mut plan: &'a mut Plan, columns: &ColumnSet) -> &'a mut Plan {
    loop {
        let keeps_every_row = match &*plan {
            Plan::Project { .. } => true,
            Plan::Join(join) => {
                matches!(join.kind, JoinKind::Left | JoinKind::Single | JoinKind::Mark)
            }
            _ => false,
        };
        if !keeps_every_row
            || !plan.inputs().first().is_some_and(|input| columns.is_subset(&input.column_set()))
        {
            return plan;
        }
        plan = match plan {
            Plan::Project { input, .. } => input,
            Plan::Join(join) => &mut join.left,
            other => return other,
        };
    }
}

/// What tells apart the values that are equal even when case matters: their trailing pad, or their
/// zone.
fn spelling(value: &Scalar) -> Result<Vec<Scalar>> {
    let functions: &[&str] = match value.ty {
        DataType::Text(text) if text.kind != TextKind::Char => &["CHARACTER_LENGTH"],
        DataType::VarByte(_) | DataType::Blob(_) => &["BYTES"],
        ty if ty.is_zoned() => &["TIMEZONE_HOUR", "TIMEZONE_MINUTE"],
        DataType::Period(_) if value.ty.has_equal_spellings() => {
            return Ok(vec![value.clone().into_varchar()?]);
        }
        _ => &[],
    };
    functions.iter().map(|name| Ok(Expr::call(name, vec![value.clone()])?)).collect()
}

fn cast(expr: Scalar, ty: DataType) -> Scalar {
    if expr.ty == ty {
        expr
    } else {
        Expr::new(ExprKind::Cast { expr: Box::new(expr), options: Default::default() }, ty)
    }
}
