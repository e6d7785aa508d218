//! Brings a limit next to the sort or the union that can use it, and drops sorts that order
//! nothing.
//!
//! ```sql
//! SELECT * FROM (SELECT x FROM a UNION ALL SELECT x FROM b) u LIMIT 5 OFFSET 2
//! ```
//!
//! needs no more than 7 rows of `a`, nor of `b`.

use crate::sql::plan::{Plan, deeper};

/// Looks at one operator, whose inputs are already done.
pub fn push(plan: &mut Plan) {
    let Plan::Limit { input, skip, keep } = plan else { return };
    let (skip, keep) = (*skip, *keep);
    match &mut **input {
        Plan::Limit { input: source, skip: inner_skip, keep: inner_keep } => {
            let left = inner_keep.map(|inner_keep| inner_keep.saturating_sub(skip));
            *plan = source
                .take()
                .limit(inner_skip.saturating_add(skip), keep.into_iter().chain(left).min());
        }
        Plan::Project { input: source, .. }
            if matches!(**source, Plan::Sort { .. } | Plan::Limit { .. } | Plan::Union { .. }) =>
        {
            **source = source.take().limit(skip, keep);
            push(source);
            *plan = input.take();
        }
        Plan::Union { branches, .. } if keep.is_some() => {
            for branch in branches {
                branch.plan =
                    branch.plan.take().limit(0, keep.map(|keep| keep.saturating_add(skip)));
                deeper(|| push(&mut branch.plan));
            }
        }
        _ => {}
    }
}

/// A sort matters at the top of a plan and below a limit, with only projections and filters
/// between.
pub fn drop_unneeded_sorts(plan: &mut Plan) {
    drop_sorts(plan, true);
}

fn drop_sorts(plan: &mut Plan, order_matters: bool) {
    while !order_matters && let Plan::Sort { input, .. } = plan {
        *plan = input.take();
    }
    let matters_below = match plan {
        Plan::Limit { .. } => true,
        Plan::Project { .. } | Plan::Filter { .. } => order_matters,
        _ => false,
    };
    plan.inputs_mut().into_iter().for_each(|input| deeper(|| drop_sorts(input, matters_below)));
}
