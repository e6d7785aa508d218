//! What a list of conditions says about each column alone: the values it may have, or their range.
//!
//! Seeks, partition elimination, sparse indexes and estimates all start from this.

use std::ops::{Bound, RangeBounds};

use crate::key::value_key;
use crate::{
    Batch, Column, CompareOp, Comparison, DataType, EvalContext, Expr, ExprKind, Value, evaluate,
};

/// Values are comparison keys, by the rules of `compared_as`.
#[derive(Clone, Debug)]
pub struct Constraint<C> {
    pub column: C,
    pub compared_as: DataType,
    /// Ascending, and within the range.
    pub values: Option<Vec<Value>>,
    pub range: (Bound<Value>, Bound<Value>),
    /// The positions of the conditions that it stands for.
    pub conditions: Vec<usize>,
}

/// One constraint for each column and rule of comparison, in the order of first mention.
pub fn constraints<'a, C: Copy + PartialEq + 'a>(
    conditions: impl IntoIterator<Item = &'a Expr<C>>,
) -> Vec<Constraint<C>> {
    let mut found: Vec<Constraint<C>> = Vec::new();
    for (position, condition) in conditions.into_iter().enumerate() {
        let Some(next) = Constraint::of(condition, position) else { continue };
        match found.iter_mut().find(|known| known.is_comparable_with(&next)) {
            Some(known) => known.narrow(next),
            None => found.push(next),
        }
    }
    found
}

/// One for each `x IS NULL`, alone or ORed with values of `x`, with NULL as the first of its
/// values. An index finds NULL like any value, but nothing else that reads constraints expects one.
pub fn null_constraints<C: Copy + PartialEq>(conditions: &[Expr<C>]) -> Vec<Constraint<C>> {
    let of = |(position, condition)| Constraint::allowing_null(condition, position);
    conditions.iter().enumerate().filter_map(of).collect()
}

/// Whether values that are equal under one type's rules are equal under the other's.
pub fn compare_alike(a: DataType, b: DataType) -> bool {
    a.hashes_like(b) && a.text().map(|text| text.case) == b.text().map(|text| text.case)
}

impl<C: Copy + PartialEq> Constraint<C> {
    fn of(condition: &Expr<C>, position: usize) -> Option<Self> {
        let open = |column: &Expr<C>, compared_as| {
            Some(Self {
                column: *column.as_column()?,
                compared_as,
                values: None,
                range: (Bound::Unbounded, Bound::Unbounded),
                conditions: vec![position],
            })
        };
        let (op, column, constant) = match &condition.kind {
            ExprKind::InList { expr, values } => {
                return Some(Self {
                    values: Some(values.keys().to_vec()),
                    ..open(expr, values.ty())?
                });
            }
            ExprKind::Compare { op, left, right } if left.as_constant().is_some() => {
                (op.flipped(), right, left)
            }
            ExprKind::Compare { op, left, right } => (*op, left, right),
            _ => return None,
        };
        let mut constraint = open(column, Comparison::between(column.ty, constant.ty).ok()?.ty())?;
        let value = value_key(
            constant.as_constant().filter(|value| !value.is_null())?,
            constraint.compared_as,
        );
        match op {
            CompareOp::Eq | CompareOp::IsNotDistinctFrom => constraint.values = Some(vec![value]),
            CompareOp::Gt => constraint.range.0 = Bound::Excluded(value),
            CompareOp::GtEq => constraint.range.0 = Bound::Included(value),
            CompareOp::Lt => constraint.range.1 = Bound::Excluded(value),
            CompareOp::LtEq => constraint.range.1 = Bound::Included(value),
            CompareOp::NotEq | CompareOp::IsDistinctFrom => return None,
        }
        Some(constraint)
    }

    fn allowing_null(condition: &Expr<C>, position: usize) -> Option<Self> {
        let terms = match &condition.kind {
            ExprKind::Or(terms) => &terms[..],
            _ => std::slice::from_ref(condition),
        };
        let tested = terms.iter().find_map(tested_for_null)?;
        let column = *tested.as_column()?;
        let mut values = vec![Value::Null];
        for term in terms.iter().filter(|term| tested_for_null(term) != Some(tested)) {
            let is_alike = |other: &Self| {
                other.column == column && compare_alike(other.compared_as, tested.ty)
            };
            values.extend(Self::of(term, position).filter(is_alike)?.values?);
        }
        values.sort_unstable();
        values.dedup();
        Some(Self {
            column,
            compared_as: tested.ty,
            values: Some(values),
            range: (Bound::Unbounded, Bound::Unbounded),
            conditions: vec![position],
        })
    }

    pub fn allows_null(&self) -> bool {
        self.values.iter().flatten().next().is_some_and(Value::is_null)
    }

    pub fn is_comparable_with(&self, other: &Self) -> bool {
        self.column == other.column && compare_alike(self.compared_as, other.compared_as)
    }

    fn narrow(&mut self, other: Self) {
        self.conditions.extend(other.conditions);
        if !admits_from(&other.range.0, &self.range.0, Value::lt) {
            self.range.0 = other.range.0;
        }
        if !admits_from(&other.range.1, &self.range.1, Value::gt) {
            self.range.1 = other.range.1;
        }
        match (&mut self.values, other.values) {
            (Some(ours), Some(theirs)) => ours.retain(|value| theirs.binary_search(value).is_ok()),
            (ours @ None, theirs) => *ours = theirs,
            (Some(_), None) => {}
        }
        if let Some(values) = &mut self.values {
            values.retain(|value| self.range.contains(value));
        }
    }

    pub fn single_value(&self) -> Option<&Value> {
        if let Some([value]) = self.values.as_deref() { Some(value) } else { None }
    }

    /// Whether every value that this allows, the other allows too. In doubt, false.
    pub fn implies(&self, other: &Self) -> bool {
        match (&self.values, &other.values) {
            (Some(values), _) => values.iter().all(|value| other.allows(value)),
            (None, Some(_)) => false,
            (None, None) => {
                admits_from(&other.range.0, &self.range.0, Value::lt)
                    && admits_from(&other.range.1, &self.range.1, Value::gt)
            }
        }
    }

    /// Whether no value passes both. In doubt, false.
    pub fn excludes(&self, other: &Self) -> bool {
        let mut both = self.clone();
        both.narrow(other.clone());
        match (&both.values, &both.range) {
            (Some(values), _) => values.is_empty(),
            (None, (Bound::Included(low), Bound::Included(high))) => low > high,
            (
                None,
                (
                    Bound::Included(low) | Bound::Excluded(low),
                    Bound::Included(high) | Bound::Excluded(high),
                ),
            ) => low >= high,
            (None, _) => false,
        }
    }

    fn allows(&self, value: &Value) -> bool {
        match &self.values {
            Some(values) => values.binary_search(value).is_ok(),
            None => self.range.contains(value),
        }
    }
}

fn tested_for_null<C>(condition: &Expr<C>) -> Option<&Expr<C>> {
    if let ExprKind::IsNull(tested) = &condition.kind { Some(tested) } else { None }
}

/// Whether the bound `wide` lets through all that `narrow` does. `outside` says which way is wider.
fn admits_from(
    wide: &Bound<Value>,
    narrow: &Bound<Value>,
    outside: fn(&Value, &Value) -> bool,
) -> bool {
    match (wide, narrow) {
        (Bound::Unbounded, _) => true,
        (_, Bound::Unbounded) => false,
        (Bound::Excluded(wide), Bound::Included(narrow)) => outside(wide, narrow),
        (
            Bound::Included(wide) | Bound::Excluded(wide),
            Bound::Included(narrow) | Bound::Excluded(narrow),
        ) => !outside(narrow, wide),
    }
}

/// The value of an expression over one column, where that column has the given value.
pub fn value_at<C: Clone>(expr: &Expr<C>, value: &Value) -> Option<Value> {
    let constant: Expr = expr.substitute(|_, ty| Expr::constant(value.clone(), ty));
    constant.fold_pure().as_constant().cloned()
}

/// [`value_at`] for many values at once. `None` if there is none for one of them.
pub fn values_at<C>(expr: &Expr<C>, values: &[&Value]) -> Option<Column> {
    let is_pure = |node: &Expr<C>| match &node.kind {
        ExprKind::Call { function, .. } => function.is_pure(),
        _ => true,
    };
    if !expr.nodes().all(is_pure) {
        return None;
    }
    let rows = Batch::new(vec![Column::from_values(values.iter().copied())], values.len());
    evaluate(&expr.map_columns(|_| 0), &rows, &mut EvalContext::default()).ok()
}

/// The one column that an expression depends on, if there is just one and nothing is random.
pub fn sole_column<C: Copy + PartialEq>(expr: &Expr<C>) -> Option<C> {
    let mut columns = expr.columns();
    let first = *columns.next()?;
    (columns.all(|column| *column == first) && !expr.is_volatile()).then_some(first)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn constraint(tests: &[(CompareOp, i32)]) -> Constraint<usize> {
        let condition = |(op, value): &(CompareOp, i32)| {
            let (left, right) =
                (Expr::column(0, DataType::Integer), Expr::constant(*value, DataType::Integer));
            Expr::new(
                ExprKind::Compare { op: *op, left: left.into(), right: right.into() },
                DataType::Boolean,
            )
        };
        constraints(&tests.iter().map(condition).collect::<Vec<_>>()).remove(0)
    }

    #[test]
    fn an_end_counts_only_where_it_is_included() {
        use CompareOp::{Eq, Gt, GtEq, Lt, LtEq};
        assert!(constraint(&[(Gt, 5)]).implies(&constraint(&[(GtEq, 5)])));
        assert!(!constraint(&[(GtEq, 5)]).implies(&constraint(&[(Gt, 5)])));
        assert!(constraint(&[(Lt, 5)]).excludes(&constraint(&[(GtEq, 5)])));
        assert!(!constraint(&[(LtEq, 5)]).excludes(&constraint(&[(GtEq, 5)])));
        assert_eq!(constraint(&[(Eq, 5), (Gt, 5)]).values, Some(vec![]));
    }
}
