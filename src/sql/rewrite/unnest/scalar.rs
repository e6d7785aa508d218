//! Subqueries that give one value.
//!
//! ```sql
//! SELECT (SELECT COUNT(*) FROM s WHERE s.k = t.k) FROM t   -- is
//! SELECT COALESCE(g.n, 0) FROM t
//! LEFT JOIN (SELECT k, COUNT(*) AS n FROM s GROUP BY k) g ON g.k = t.k
//! ```
//!
//! The query's own expressions are evaluated after the join, so that they see that 0, and never see
//! a row that no outer row asked for.

use amp::step::JoinKind;
use amp::{DataType, Expr};

use super::correlation::{Decorrelator, is_correlated};
use super::{Outcome, Unnester, choose};
use crate::error::Result;
use crate::sql::plan::{ColumnId, Columns, Plan, Scalar, SubqueryTest};
use crate::sql::rewrite::inline::{inline, inline_all};

/// A subquery over an aggregate with no groups, which has one row whatever it reads.
pub struct Total {
    aggregate: Plan,
    /// The subquery's result, over the aggregate's columns and the outer ones.
    result: Scalar,
}

impl Total {
    /// `None` also for an uncorrelated value, which is best computed before it is joined.
    pub fn recognize(
        input: &Plan,
        query: &Plan,
        test: &SubqueryTest,
        columns: &Columns,
    ) -> Option<Total> {
        let (mut value, without_row) = match test {
            SubqueryTest::Exists => (Expr::boolean(true), Expr::boolean(false)),
            SubqueryTest::Any(condition) => (condition.clone(), Expr::boolean(false)),
            SubqueryTest::Value(_) if !is_correlated(query, &input.column_set()) => return None,
            SubqueryTest::Value(column) => {
                (columns.scalar(*column), Expr::null(columns.ty(*column)))
            }
        };
        let mut having = Vec::new();
        let mut plan = query;
        loop {
            plan = match plan {
                Plan::Project { input, columns } => {
                    value = inline(&value, columns)?;
                    having = inline_all(&having, columns)?;
                    input
                }
                Plan::Filter { input, conditions }
                    if !conditions.iter().any(Scalar::is_volatile) =>
                {
                    having.splice(..0, conditions.iter().cloned());
                    input
                }
                Plan::Sort { input, .. }
                | Plan::Limit { input, skip: 0, keep: None | Some(1..) } => input,
                Plan::Aggregate { groups, .. } if groups.is_empty() => {
                    return Some(Total {
                        aggregate: plan.clone(),
                        result: choose(Expr::and(having), value, without_row),
                    });
                }
                _ => return None,
            };
        }
    }
}

impl Unnester<'_> {
    pub(super) fn attach_total(
        &mut self,
        mut input: Plan,
        total: Total,
        outcome: Outcome,
    ) -> Result<Plan> {
        let Total { mut aggregate, result } = total;
        let joined = if is_correlated(&aggregate, &input.column_set()) {
            let mut grouped =
                Decorrelator::new(self, &mut input, &aggregate).group_by_outer_row(aggregate)?;
            self.unnest(&mut grouped.plan)?;
            self.join_totals(input, grouped.plan, grouped.conditions)
        } else {
            self.unnest(&mut aggregate)?;
            input.join(JoinKind::Inner, aggregate, Vec::new())
        };
        Ok(self.conclude(joined, result, outcome))
    }

    /// Gives each row its group of an aggregate, or with none what the aggregate gives for no rows.
    pub(super) fn join_totals(
        &mut self,
        rows: Plan,
        mut aggregate: Plan,
        conditions: Vec<Scalar>,
    ) -> Plan {
        use amp::AggregateFunction::{Count, RegrCount};
        let mut counts = Vec::new();
        if let Plan::Aggregate { calls, .. } = &mut aggregate {
            for (id, _) in
                calls.iter_mut().filter(|(_, call)| matches!(call.function, Count | RegrCount))
            {
                counts.push(crate::sql::rewrite::distinct::zero_if_null(id, self.context.columns));
            }
        }
        let joined = rows.join(JoinKind::Left, aggregate, conditions);
        if counts.is_empty() { joined } else { joined.extend(counts, self.context.columns) }
    }

    pub(super) fn attach_value(
        &mut self,
        mut input: Plan,
        mut query: Plan,
        column: ColumnId,
        result: ColumnId,
    ) -> Result<Plan> {
        let mut value = self.context.columns.scalar(column);
        if is_correlated(&query, &input.column_set()) {
            lift_projections(&mut query, &mut value);
        }
        let (mut query, conditions) = self.detach(&mut input, query)?;
        let inner_columns = query.column_set();
        let kind = if conditions.is_empty() && has_exactly_one_row(&query) {
            JoinKind::Inner
        } else if query.matches_at_most_once(&conditions) {
            JoinKind::Left
        } else {
            JoinKind::Single
        };
        if kind != JoinKind::Inner && !value.is_null_when(&|column| inner_columns.contains(column))
        {
            let columns = &mut *self.context.columns;
            let matched = columns.add(None, "matched".into(), DataType::Boolean);
            query = query.extend([(matched, Expr::boolean(true))], columns);
            let null = Expr::null(value.ty);
            value = choose(columns.scalar(matched), value, null);
        }
        Ok(input.join(kind, query, conditions).extend([(result, value)], self.context.columns))
    }
}

/// Takes the projections off the top of a query, into the one expression that reads it.
pub fn lift_projections(query: &mut Plan, reader: &mut Scalar) {
    while let Plan::Project { input, columns } = query
        && let Some(inlined) = inline(reader, columns)
    {
        *reader = inlined;
        *query = input.take();
    }
}

fn has_exactly_one_row(mut plan: &Plan) -> bool {
    while let Plan::Project { input, .. } | Plan::Sort { input, .. } = plan {
        plan = input;
    }
    match plan {
        Plan::Aggregate { groups, .. } => groups.is_empty(),
        Plan::Values { rows, .. } => rows.len() == 1,
        _ => false,
    }
}
