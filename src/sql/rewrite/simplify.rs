//! Constant folding and boolean algebra, under SQL's three truth values.
//!
//! ```sql
//! WHERE NOT (DATE '1998-12-01' - 90 < shipped OR 1 = 0)   -- becomes
//! WHERE shipped <= DATE '1998-09-02'
//! ```
//!
//! A constant that fails to evaluate is left as it is: the error is due only if a row reaches it.

use ahash::AHashSet;
use amp::{DataType, EvalContext, Expr, ExprKind, Value};

use super::disjunctions;
use crate::sql::plan::{Plan, Scalar, deeper};

/// Simplifies the operator's own expressions, and splits its conditions at each AND.
pub fn simplify_operator(plan: &mut Plan, context: &mut EvalContext) {
    plan.expressions_mut().into_iter().for_each(|expr| simplify(expr, context));
    match plan {
        Plan::Filter { conditions, .. } => split_conjuncts(conditions),
        Plan::Join(join) => split_conjuncts(&mut join.conditions),
        _ => {}
    }
}

pub fn split_conjuncts(conditions: &mut Vec<Scalar>) {
    if conditions
        .iter()
        .any(|condition| matches!(condition.kind, ExprKind::And(_) | ExprKind::Constant(_)))
    {
        *conditions =
            std::mem::take(conditions).into_iter().flat_map(Expr::into_conjuncts).collect();
    }
}

/// Drops each term that repeats an earlier one.
pub fn drop_repeats(terms: &mut Vec<Scalar>) {
    if terms.len() > 1 {
        let mut seen = AHashSet::new();
        let is_first: Vec<bool> =
            terms.iter().map(|term| seen.insert(term) || term.is_volatile()).collect();
        let mut is_first = is_first.into_iter();
        terms.retain(|_| is_first.next() == Some(true));
    }
}

/// For an expression into which others were put. What depends on the request is left for the steps.
pub fn simplify_again(expr: &mut Scalar) {
    let is_impure = |node: &Scalar| match &node.kind {
        ExprKind::Call { function, .. } => !function.is_pure(),
        _ => false,
    };
    if !expr.nodes().any(is_impure) {
        simplify(expr, &mut EvalContext::default());
    }
}

fn simplify(expr: &mut Scalar, context: &mut EvalContext) {
    let is_leaf = |expr: &Scalar| matches!(expr.kind, ExprKind::Column(_) | ExprKind::Constant(_));
    let is_simple = match &expr.kind {
        ExprKind::Compare { left, right, .. } => {
            left.as_column().is_some()
                && is_leaf(right)
                && right.as_constant() != Some(&Value::Null)
        }
        _ => is_leaf(expr),
    };
    if !is_simple {
        *expr = std::mem::replace(expr, Expr::null(DataType::Null))
            .fold(context)
            .transform(&mut normalize);
    }
}

/// The operands are already in normal form.
fn normalize(expr: Scalar) -> Scalar {
    match expr.kind {
        ExprKind::Compare { op, left, right } if left.as_constant().is_some() => {
            Expr::new(ExprKind::Compare { op: op.flipped(), left: right, right: left }, expr.ty)
        }
        ExprKind::And(terms) => conjunction(terms),
        ExprKind::Or(terms) => disjunction(terms),
        ExprKind::Not(inner) => negation(*inner),
        _ => expr,
    }
}

fn conjunction(terms: Vec<Scalar>) -> Scalar {
    let mut terms: Vec<Scalar> = terms.into_iter().flat_map(Expr::into_conjuncts).collect();
    drop_repeats(&mut terms);
    Expr::and(terms)
}

fn disjunction(terms: Vec<Scalar>) -> Scalar {
    match Expr::or(terms) {
        Expr { kind: ExprKind::Or(mut terms), .. } => {
            drop_repeats(&mut terms);
            disjunctions::factor(terms)
        }
        single => single,
    }
}

fn negation(condition: Scalar) -> Scalar {
    let negate_each =
        |terms: Vec<Scalar>| terms.into_iter().map(|term| deeper(|| negation(term))).collect();
    match condition.kind {
        ExprKind::And(terms) => disjunction(negate_each(terms)),
        ExprKind::Or(terms) => conjunction(negate_each(terms)),
        _ => condition.negated(),
    }
}
