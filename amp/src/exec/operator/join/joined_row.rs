//! The row over which a join's residual is written.

use crate::step::Side;
use crate::{Batch, Column, Expr};

/// The left columns followed by the right columns.
#[derive(Clone, Copy)]
pub struct JoinedRow {
    pub left_width: usize,
    pub right_width: usize,
}

impl JoinedRow {
    /// From the width of that side and of the other.
    pub fn of(side: Side, width: usize, other_width: usize) -> Self {
        match side {
            Side::Left => Self { left_width: width, right_width: other_width },
            Side::Right => Self { left_width: other_width, right_width: width },
        }
    }

    /// Whether the expression reads no column of the other side.
    pub fn is_of_side(self, expr: &Expr, side: Side) -> bool {
        expr.columns().all(|&column| (column < self.left_width) == (side == Side::Left))
    }

    /// One side's rows, with NULL for the other's columns.
    pub fn widen(self, side: Side, rows: &Batch) -> Batch {
        let mut columns = vec![Column::Null(rows.rows); self.left_width + self.right_width];
        let start = if side == Side::Left { 0 } else { self.left_width };
        columns[start..start + rows.columns.len()].clone_from_slice(&rows.columns);
        Batch::new(columns, rows.rows)
    }
}
