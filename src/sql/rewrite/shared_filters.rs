//! Keeps out of a shared spool the rows that none of its readers wants.
//!
//! ```sql
//! WITH t AS (SELECT y, SUM(x) AS s FROM sale GROUP BY y)
//! SELECT * FROM t a, t b WHERE a.y = 2020 AND b.y = 2021   -- needs only the sales with
//! y IN (2020, 2021)
//! ```
//!
//! Each reader still tests its own conditions.

use amp::Expr;

use super::disjunctions::{can_stand_alone, factor, implied_by_column};
use crate::sql::plan::{ColumnId, Plan, Rows, Scalar, SharedId};

/// `readers` are all the plans that may read it, with their conditions pushed down.
pub fn push<'a>(id: SharedId, rows: &mut Rows, readers: impl Iterator<Item = &'a Plan>) {
    let (mut reads, mut filters) = (0, Vec::new());
    for node in readers.flat_map(Plan::nodes) {
        reads += usize::from(node.columns_read_of(id).is_some());
        if let Plan::Filter { input, conditions } = node
            && let Some(read) = input.columns_read_of(id)
        {
            let usable = conditions
                .iter()
                .filter(|condition| can_stand_alone(condition) && !condition.has_effects());
            let renamed: Vec<Scalar> =
                usable.filter_map(|condition| over_spool(condition, read, rows)).collect();
            filters.extend((!renamed.is_empty()).then(|| Expr::and(renamed)));
        }
    }
    // A plan with one reader is spooled only because it is MATERIALIZED or volatile.
    if reads > 1 && filters.len() == reads {
        let conditions = factor(filters).into_conjuncts().into_iter().flat_map(by_column);
        rows.plan = rows.plan.take().filter(conditions.collect());
    }
}

/// A reader's expression, over the columns of the shared plan itself.
pub fn over_spool(expr: &Scalar, read: &[(ColumnId, usize)], rows: &Rows) -> Option<Scalar> {
    let spooled = |column: &ColumnId| {
        let (_, position) = read.iter().find(|(id, _)| id == column).ok_or(())?;
        rows.columns.get(*position).copied().ok_or(())
    };
    expr.try_map_columns(spooled).ok()
}

/// What an OR asks of each column alone can go further down than the whole.
fn by_column(condition: Scalar) -> Vec<Scalar> {
    let parts = implied_by_column(&condition);
    if parts.is_empty() { vec![condition] } else { parts }
}
