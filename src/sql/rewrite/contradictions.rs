//! Finds conditions that no row can pass, so that no table is read for them.
//!
//! ```sql
//! WHERE a > 5 AND a < 3
//! WHERE a = 1 AND a IN (2, 3)
//! WHERE a = 1 AND a IS NULL
//! ```

use std::collections::BTreeMap;
use std::ops::{Bound, RangeBounds};

use amp::key::value_key;
use amp::{CompareOp, ExprKind, Value};

use super::closure::restricted_column;
use crate::sql::plan::{ColumnId, Scalar};

pub fn are_unsatisfiable(conditions: &[Scalar]) -> bool {
    if conditions
        .iter()
        .any(|condition| condition.as_constant().is_some_and(|truth| *truth != Value::Bool(true)))
    {
        return true;
    }
    if conditions.len() < 2 {
        return false;
    }
    let mut allowed: BTreeMap<ColumnId, Allowed> = BTreeMap::new();
    for condition in conditions {
        if let Some(column) = restricted_column(condition) {
            allowed.entry(column).or_default().restrict(condition);
        }
    }
    let requires_null = |condition: &Scalar| match &condition.kind {
        ExprKind::IsNull(tested) => {
            tested.as_column().is_some_and(|column| allowed.contains_key(column))
        }
        _ => false,
    };
    allowed.values().any(Allowed::is_nothing) || conditions.iter().any(requires_null)
}

/// The comparison keys that one column may still have.
#[derive(Default)]
struct Allowed {
    /// Each limit comes with whether it lies just after its value, rather than just before.
    low: Option<(Value, bool)>,
    high: Option<(Value, bool)>,
    /// Ascending.
    listed: Option<Vec<Value>>,
}

impl Allowed {
    fn restrict(&mut self, condition: &Scalar) {
        match &condition.kind {
            ExprKind::InList { values, .. } => {
                let listed = self.listed.get_or_insert_with(|| values.keys().to_vec());
                listed.retain(|key| values.keys().binary_search(key).is_ok());
            }
            ExprKind::Compare { op, left, right } => {
                let Some(key) = right.as_constant().map(|value| value_key(value, left.ty)) else {
                    return;
                };
                if matches!(op, CompareOp::Eq | CompareOp::Gt | CompareOp::GtEq) {
                    self.low = self.low.take().max(Some((key.clone(), *op == CompareOp::Gt)));
                }
                if matches!(op, CompareOp::Eq | CompareOp::Lt | CompareOp::LtEq) {
                    self.high =
                        self.high.take().into_iter().chain([(key, *op != CompareOp::Lt)]).min();
                }
            }
            _ => {}
        }
    }

    fn is_nothing(&self) -> bool {
        let Some(listed) = &self.listed else {
            return self
                .low
                .as_ref()
                .zip(self.high.as_ref())
                .is_some_and(|(low, high)| low >= high);
        };
        let range = (bound(&self.low, false), bound(&self.high, true));
        !listed.iter().any(|key| RangeBounds::<Value>::contains(&range, key))
    }
}

fn bound(limit: &Option<(Value, bool)>, included_if_after: bool) -> Bound<&Value> {
    match limit {
        Some((value, is_after)) if *is_after == included_if_after => Bound::Included(value),
        Some((value, _)) => Bound::Excluded(value),
        None => Bound::Unbounded,
    }
}
