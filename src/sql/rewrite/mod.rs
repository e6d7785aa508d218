//! The rewrites: rules that turn a bound plan into a simpler one with the same answer, whatever the
//! costs.
//!
//! Afterwards no subquery is left, a condition on one table is in the filter above its scan, a
//! condition on several is in the lowest join that covers them, projections lie above joins and not
//! between them, and every column is read by something.
//!
//! [`partial_groups`], [`union_branches`] and [`inclusions`] do not always pay, so the optimizer
//! calls them.

mod closure;
mod context;
mod contradictions;
mod disjunctions;
mod distinct;
mod early_values;
mod empty;
mod grouping_sets;
pub mod inclusions;
mod inline;
mod limits;
mod outer_joins;
mod parent_joins;
pub mod partial_groups;
mod prune;
mod pushdown;
mod reduce_aggregates;
mod runtime_constants;
mod semi_joins;
mod shared_filters;
mod simplify;
pub mod union_branches;
mod unnest;
mod unused_joins;
mod views;

use amp::EvalContext;

use crate::error::Result;
use crate::sql::plan::{ColumnSet, Columns, Plan, Request, Rows, is_risky};
use crate::sql::settings::Settings;
use context::Context;
pub use disjunctions::implied_by_column;
use prune::Pruner;

/// A question about a subquery that only statistics can answer.
pub type SubqueryJudge<'a> = &'a dyn Fn(&Plan, &Columns) -> bool;

/// `constants` gives the clock and the hash map with which constant expressions are folded.
pub fn rewrite(
    mut request: Request,
    settings: &Settings,
    constants: &mut EvalContext,
    suits_product_join: SubqueryJudge,
) -> Result<Request> {
    let mut has_subquery = false;
    for rows in request.rows_mut() {
        rows.plan.visit_up(&mut |plan| {
            has_subquery |= matches!(plan, Plan::Subquery(_));
            simplify::simplify_operator(plan, constants);
        });
    }
    let mut correlated_groups = ColumnSet::new();
    if has_subquery {
        for rows in request.body.rows_mut() {
            rows.plan.visit_up(&mut |plan| runtime_constants::isolate(plan, &mut request.columns));
        }
        correlated_groups = unnest::unnest_request(&mut request, suits_product_join)?;
    }
    if settings.enable_staged_rollup {
        grouping_sets::stage(&mut request);
    }
    // The WHEN clauses of a MERGE are planned together with the join that they share.
    let filters_shared = settings.enable_with_pushdown && !request.body.is_merge();

    // Readers come before what they read, which then knows the columns that are wanted of it.
    let Request { columns, shared, body } = &mut request;
    let mut context = Context { columns, correlated_groups };
    let mut pruner = Pruner::default();
    for rows in body.rows_mut() {
        rewrite_rows(rows, &mut context, &mut pruner)?;
    }
    for position in (0..shared.len()).rev() {
        let Some(((id, rows), later)) = shared[position..].split_first_mut() else { break };
        if filters_shared {
            let readers = later.iter().map(|(_, rows)| rows).chain(body.rows());
            shared_filters::push(*id, rows, readers.map(|rows| &rows.plan));
        }
        if pruner.keep_read_columns(*id, rows) {
            rewrite_rows(rows, &mut context, &mut pruner)?;
        } else {
            shared.remove(position);
        }
    }
    pruner.renumber_reads(&mut request);
    Ok(request)
}

/// Gives expressions and outer joins the form that they have in a rewritten plan, and moves
/// nothing.
pub fn normalize(plan: &mut Plan, constants: &mut EvalContext) {
    plan.visit_up(&mut |plan| simplify::simplify_operator(plan, constants));
    outer_joins::convert(plan, Vec::new());
}

/// Rewrites again a plan that has been changed since.
pub fn tidy(rows: &mut Rows, columns: &mut Columns) -> Result<()> {
    // The first rewrite dropped the projections that kept such filters above their joins.
    rows.plan.visit_up(&mut |plan| {
        if let Plan::Filter { input, conditions } = plan
            && matches!(**input, Plan::Join(_))
            && conditions.iter().any(is_risky)
        {
            let same = input.columns().into_iter().map(|id| (id, columns.scalar(id))).collect();
            **input = Plan::Project { input: Box::new(input.take()), columns: same };
        }
    });
    let mut context = Context { columns, correlated_groups: ColumnSet::new() };
    rewrite_rows(rows, &mut context, &mut Pruner::default())
}

fn rewrite_rows(rows: &mut Rows, context: &mut Context, pruner: &mut Pruner) -> Result<()> {
    let Rows { plan, columns: wanted } = rows;
    let has_join = pushdown::has_join(plan);
    if has_join {
        outer_joins::convert(plan, Vec::new());
    }
    pushdown::push(plan, Vec::new(), context.columns);
    if has_join {
        // An unused expression must not keep a view from being folded.
        Pruner::default().prune(plan, wanted, context.columns);
    }
    plan.visit_up(&mut |plan| {
        distinct::drop_if_unique(plan);
        views::fold(plan, context.columns);
        limits::push(plan);
    });
    if !context.correlated_groups.is_empty() {
        reduce_aggregates::reduce(plan, context)?;
    }
    plan.visit_up(&mut |plan| {
        semi_joins::push(plan);
        distinct::split_aggregate(plan, context.columns);
    });
    limits::drop_unneeded_sorts(plan);
    pruner.prune(plan, wanted, context.columns);
    Ok(())
}
