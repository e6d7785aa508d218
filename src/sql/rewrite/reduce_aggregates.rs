//! Keeps an unnested aggregate from computing groups that no outer row will ask for.
//!
//! ```sql
//! FROM part p WHERE p.brand = 'X' AND p.size > (SELECT AVG(qty) FROM sale s WHERE s.part = p.id)
//! ```
//!
//! becomes a join to `sale` grouped by `part`. Only the groups of brand X can match, so `sale` is
//! first restricted to `part IN (SELECT id FROM part WHERE brand = 'X')`. That reads `part` again,
//! which pays only when statistics show `sale` to be the larger table.

use amp::step::JoinKind;

use super::closure::{equal_columns, restricted_column};
use super::context::Context;
use crate::error::Result;
use crate::sql::plan::{ColumnId, Equality, Join, Plan, Scalar, deeper};

/// Below this, an aggregate costs less than the steps that would reduce it.
const MIN_AGGREGATED_ROWS: u64 = 1000;

pub fn reduce(plan: &mut Plan, context: &mut Context) -> Result<()> {
    for input in plan.inputs_mut() {
        deeper(|| reduce(input, context))?;
    }
    match plan {
        Plan::Join(join) if join.kind != JoinKind::Full => reduce_right(join, context),
        _ => Ok(()),
    }
}

fn reduce_right(join: &mut Join, context: &mut Context) -> Result<()> {
    let mut right = &mut join.right;
    while let Plan::Filter { input, .. } = right {
        right = input;
    }
    let Plan::Aggregate { input, groups, .. } = right else { return Ok(()) };
    let Some(aggregated_rows) = largest_table(input).filter(|rows| *rows >= MIN_AGGREGATED_ROWS)
    else {
        return Ok(());
    };
    for condition in join.conditions.iter().filter(|condition| equal_columns(condition).is_some()) {
        for Equality { local, other, op } in Equality::both_ways(condition) {
            if op == amp::CompareOp::Eq
                && let Some((group, key)) =
                    groups.iter().find(|(id, _)| local.as_column() == Some(id))
                && context.correlated_groups.contains(group)
                && let Some((source, column)) =
                    other.as_column().and_then(|id| filtered_source(&join.left, *id))
                && largest_table(source).is_some_and(|rows| rows < aggregated_rows)
            {
                let (copy, renaming) = context.copy(source)?;
                let listed = context.columns.scalar(renaming.column(column));
                let is_listed = condition
                    .substitute(|id, _| if id == group { key.clone() } else { listed.clone() });
                **input = input.take().join(JoinKind::Semi, copy, vec![is_listed]);
                return Ok(());
            }
        }
    }
    Ok(())
}

fn largest_table(plan: &Plan) -> Option<u64> {
    let rows =
        |node: &Plan| if let Plan::Scan(scan) = node { scan.table.statistics.rows } else { None };
    plan.nodes().filter_map(rows).max()
}

/// A filtered table, and the column of it that holds every value that `column` has in the plan's
/// rows.
fn filtered_source(plan: &Plan, column: ColumnId) -> Option<(&Plan, ColumnId)> {
    deeper(|| match plan {
        Plan::Filter { input, conditions } if matches!(**input, Plan::Scan(_)) => {
            // Closure has already given the aggregate the restrictions of the column itself.
            let says_more =
                conditions.iter().any(|condition| restricted_column(condition) != Some(column));
            (says_more && !conditions.iter().any(Scalar::is_volatile)).then_some((plan, column))
        }
        Plan::Filter { input, .. } => filtered_source(input, column),
        Plan::Join(join) => {
            let (with_column, other) = if join.left.columns().contains(&column) {
                (&join.left, &join.right)
            } else {
                (&join.right, &join.left)
            };
            if !with_column.columns().contains(&column) {
                return None;
            }
            filtered_source(with_column, column).or_else(|| {
                let other_columns = other.column_set();
                let pairs = join
                    .conditions
                    .iter()
                    .filter_map(equal_columns)
                    .flat_map(|(a, b)| [(a, b), (b, a)]);
                let mut partners = pairs.filter(|(a, b)| *a == column && other_columns.contains(b));
                let (_, partner) = partners.next().filter(|_| !join.kind.keeps_unmatched_left())?;
                filtered_source(other, partner)
            })
        }
        _ => None,
    })
}
