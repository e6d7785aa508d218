//! Drops a DISTINCT that removes nothing, and turns a DISTINCT aggregate into two plain ones.
//!
//! ```sql
//! SELECT DISTINCT id, name FROM t                    -- needs no work if id is unique and NOT NULL
//!
//! SELECT g, COUNT(DISTINCT x), SUM(y) FROM t GROUP BY g   -- is
//! SELECT g, COUNT(x), SUM(s) FROM (SELECT g, x, SUM(y) AS s FROM t GROUP BY g, x) d GROUP BY g
//! ```
//!
//! The second spreads the values of `x` over all AMPs, however few groups there are.

use amp::{AggregateCall, AggregateFunction, Expr, ExprKind, Function};

use super::context::column_for;
use crate::sql::plan::{ColumnId, ColumnSet, Columns, Plan, Scalar};

/// A GROUP BY that computes something keeps its step, which a reader of EXPLAIN looks for.
pub fn drop_if_unique(plan: &mut Plan) {
    let Plan::Aggregate { input, groups, calls } = plan else { return };
    if !calls.is_empty() || groups.is_empty() {
        return;
    }
    let non_null = input.non_null_columns();
    let grouped: ColumnSet =
        groups.iter().filter_map(|(_, expr)| expr.as_column()).copied().collect();
    if input.unique_keys().iter().any(|key| key.is_subset(&grouped) && key.is_subset(&non_null)) {
        *plan = input.take().project(std::mem::take(groups));
    }
}

pub fn split_aggregate(plan: &mut Plan, columns: &mut Columns) {
    let Plan::Aggregate { input, groups, calls } = plan else { return };
    let Some(argument) = shared_distinct_argument(calls).cloned() else { return };
    let mut inner_groups = Vec::new();
    let mut group_by = |expr: &Scalar, columns: &mut Columns| {
        let known = inner_groups.iter().find(|(_, known)| known == expr).map(|(id, _)| *id);
        let id = known.unwrap_or_else(|| {
            let id = expr.as_column().copied().unwrap_or_else(|| column_for(expr, columns));
            inner_groups.push((id, expr.clone()));
            id
        });
        columns.scalar(id)
    };
    for (_, expr) in groups.iter_mut() {
        *expr = group_by(expr, columns);
    }
    let value = group_by(&argument, columns);
    let mut inner_calls = Vec::new();
    let mut totals_of_counts = Vec::new();
    for (id, call) in calls.iter_mut() {
        if call.distinct {
            *call = AggregateCall { args: vec![value.clone()], distinct: false, ..*call };
            continue;
        }
        let partial = columns.add_like(*id);
        let function = combining_function(call.function).unwrap_or(call.function);
        let total = AggregateCall { function, args: vec![columns.scalar(partial)], ..*call };
        if call.function == AggregateFunction::Count && groups.is_empty() {
            totals_of_counts.push(zero_if_null(id, columns));
        }
        inner_calls.push((partial, std::mem::replace(call, total)));
    }
    **input =
        Plan::Aggregate { input: Box::new(input.take()), groups: inner_groups, calls: inner_calls };
    if !totals_of_counts.is_empty() {
        *plan = plan.take().extend(totals_of_counts, columns);
    }
}

/// Gives a count another id, and returns the definition of its own: the count, or 0 if that is
/// NULL.
pub fn zero_if_null(count: &mut ColumnId, columns: &mut Columns) -> (ColumnId, Scalar) {
    let id = std::mem::replace(count, columns.add_like(*count));
    let ty = columns.ty(id);
    let args = vec![columns.scalar(*count), Expr::constant(0, ty)];
    (id, Expr::new(ExprKind::Call { function: Function::Coalesce, args }, ty))
}

/// The one argument of all the DISTINCT calls, if the other calls can be computed in two stages.
fn shared_distinct_argument(calls: &[(ColumnId, AggregateCall<ColumnId>)]) -> Option<&Scalar> {
    let (_, first) = calls.iter().find(|(_, call)| call.distinct)?;
    let [argument] = &first.args[..] else { return None };
    let fits = |call: &AggregateCall<ColumnId>| {
        if call.distinct {
            call.args == first.args
        } else {
            combining_function(call.function).is_some()
        }
    };
    (calls.iter().all(|(_, call)| fits(call)) && !argument.is_volatile()).then_some(argument)
}

fn combining_function(function: AggregateFunction) -> Option<AggregateFunction> {
    match function {
        AggregateFunction::Count | AggregateFunction::Sum => Some(AggregateFunction::Sum),
        AggregateFunction::Min | AggregateFunction::Max => Some(function),
        _ => None,
    }
}
