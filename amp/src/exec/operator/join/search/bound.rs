//! A bound: one side's operand in a comparison between the sides.

use super::sum::Sum;
use crate::key::comparison_key;
use crate::{Batch, Column, DataType, EvalContext, Expr, PeriodEdge, Result, evaluate};

/// Every expression is over the joined row.
#[derive(PartialEq)]
pub(super) enum Bound {
    Value {
        expr: Expr,
        compare_as: DataType,
    },
    /// An edge of an operand of a predicate of periods, whose other operand is of type `other`.
    Instant {
        expr: Expr,
        edge: PeriodEdge,
        other: DataType,
    },
    Sum(Sum),
}

impl Bound {
    /// Each row's bound, as a comparison key.
    pub fn evaluate(&self, rows: &Batch, context: &mut EvalContext) -> Result<Column> {
        match self {
            Bound::Value { expr, compare_as } => {
                Ok(comparison_key(&evaluate(expr, rows, context)?, *compare_as))
            }
            Bound::Instant { expr, edge, other } => {
                Ok(edge.instants(&evaluate(expr, rows, context)?, expr.ty, *other))
            }
            Bound::Sum(sum) => sum.evaluate(rows, context),
        }
    }
}
