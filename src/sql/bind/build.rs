//! Small constructors of plans, which the binders of all clauses share.

use amp::step::JoinKind;

use crate::error::{Error, Result};
use crate::sql::plan::{ColumnId, ColumnSet, Plan, Scalar};

/// One row of no columns.
pub(super) fn unit() -> Plan {
    Plan::Values { columns: Vec::new(), rows: vec![Vec::new()] }
}

pub(super) fn product(left: Plan, right: Plan) -> Plan {
    match &left {
        Plan::Values { columns, rows } if columns.is_empty() && rows.len() == 1 => right,
        _ => left.join(JoinKind::Inner, right, Vec::new()),
    }
}

/// The columns that the plan reads from the queries around it.
pub(super) fn outer_columns(plan: &Plan) -> ColumnSet {
    let produced: ColumnSet = plan.nodes().flat_map(Plan::columns).collect();
    plan.nodes()
        .flat_map(Plan::expressions)
        .flat_map(Scalar::columns)
        .filter(|id| !produced.contains(id))
        .copied()
        .collect()
}

/// The expression over a row that has these columns.
pub(super) fn by_position(scalar: &Scalar, row: &[ColumnId]) -> Result<amp::Expr> {
    scalar.try_map_columns(|id| {
        row.iter().position(|listed| listed == id).ok_or_else(|| Error::internal("a stray column"))
    })
}

/// Lets hints call the plan's tables by the name of the view or derived table around them.
pub(super) fn add_hint_name(plan: &mut Plan, name: &str) {
    plan.visit_up(&mut |operator| match operator {
        Plan::Scan(scan) => scan.names.push(name.to_owned()),
        Plan::Shared { names, .. } => names.push(name.to_owned()),
        _ => {}
    });
}
