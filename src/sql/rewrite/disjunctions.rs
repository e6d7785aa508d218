//! Finds in an OR the conditions that an index, a scan or a join method can use.
//!
//! ```sql
//! (p.k = l.k AND p.size = 1) OR (p.k = l.k AND p.size = 2)   -- is, by the distributive law,
//! p.k = l.k AND p.size IN (1, 2)
//!
//! (a.x = 1 AND b.y = 2) OR (a.x = 3 AND b.y = 4)             -- cannot be true unless
//! a.x IN (1, 3)
//! ```

use std::sync::Arc;

use ahash::AHashMap;
use amp::{CompareOp, DataType, Expr, ExprKind, Value, ValueSet};

use crate::sql::plan::{ColumnSet, Scalar, compares_as_grouped, is_risky, reads_any, reads_only};

/// The OR of the terms, with what they all require taken out in front.
pub fn factor(terms: Vec<Scalar>) -> Scalar {
    let Some((first, others)) = terms.split_first() else { return Expr::boolean(false) };
    let is_common = |conjunct: &&Scalar| {
        others.iter().all(|term| term.conjuncts().contains(conjunct)) && can_stand_alone(conjunct)
    };
    let common: Vec<Scalar> = first.conjuncts().into_iter().filter(is_common).cloned().collect();
    if common.is_empty() {
        return gather_lists(terms);
    }
    let remainder = |term: Scalar| {
        Expr::and(term.into_conjuncts().into_iter().filter(|part| !common.contains(part)))
    };
    let remainders: Vec<Scalar> = terms.into_iter().map(remainder).collect();
    if remainders.iter().any(|remainder| remainder.conjuncts().is_empty()) {
        return Expr::and(common);
    }
    Expr::and(common.into_iter().chain([gather_lists(remainders)]))
}

/// What an OR requires of these columns alone, if each of its terms requires something.
pub fn implied(condition: &Scalar, columns: &ColumnSet) -> Vec<Scalar> {
    let ExprKind::Or(terms) = &condition.kind else { return Vec::new() };
    let required = |term: &Scalar| {
        let mut parts = term.conjuncts();
        parts.retain(|part| {
            reads_any(part, columns) && reads_only(part, columns) && can_stand_alone(part)
        });
        (!parts.is_empty()).then(|| Expr::and(parts.into_iter().cloned()))
    };
    terms
        .iter()
        .map(required)
        .collect::<Option<_>>()
        .map_or(Vec::new(), |terms| factor(terms).into_conjuncts())
}

/// What an OR requires of each of its columns alone.
pub fn implied_by_column(condition: &Scalar) -> Vec<Scalar> {
    let ExprKind::Or(terms) = &condition.kind else { return Vec::new() };
    let columns: ColumnSet = terms.iter().take(1).flat_map(Expr::columns).copied().collect();
    columns.into_iter().flat_map(|id| implied(condition, &ColumnSet::from([id]))).collect()
}

/// Whether a conjunct may be evaluated apart from the ones beside it, which may be its guards.
pub fn can_stand_alone(conjunct: &Scalar) -> bool {
    !conjunct.is_volatile() && !is_risky(conjunct)
}

/// The OR of the terms, in which equalities of one expression to constants are one IN list.
fn gather_lists(terms: Vec<Scalar>) -> Scalar {
    let mut lists: AHashMap<&Scalar, (usize, Vec<Value>)> = AHashMap::new();
    for (tested, values) in terms.iter().filter_map(membership) {
        let (term_count, list) = lists.entry(tested).or_default();
        *term_count += 1;
        list.extend(values);
    }
    Expr::or(terms.iter().filter_map(|term| {
        let Some((tested, _)) = membership(term) else { return Some(term.clone()) };
        Some(match lists.remove(tested)? {
            (1, _) => term.clone(),
            (_, list) => {
                let values = Arc::new(ValueSet::new(list, tested.ty));
                Expr::new(
                    ExprKind::InList { expr: Box::new(tested.clone()), values },
                    DataType::Boolean,
                )
            }
        })
    }))
}

/// The expression that a term tests under its own rule of comparison, and the values that pass.
fn membership(term: &Scalar) -> Option<(&Scalar, Vec<Value>)> {
    let (tested, ty, values) = match &term.kind {
        ExprKind::Compare { op: CompareOp::Eq, left, right } => {
            (left, right.ty, vec![right.as_constant()?.clone()])
        }
        ExprKind::InList { expr, values } if !values.has_null() => {
            (expr, values.ty(), values.keys().to_vec())
        }
        _ => return None,
    };
    (compares_as_grouped(tested.ty, ty) && !tested.is_volatile()).then_some((tested, values))
}
