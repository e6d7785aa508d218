//! A residual that is one `<`, `<=`, `>` or `>=` between the two sides.
//!
//! Each row's side of the comparison is its *bound*. Once one side's rows are in the order of their
//! bounds, those that match a row of the other side come first, and no pair need be tried.

use std::cmp::Ordering;

use super::JoinedRow;
use crate::key::{compare_rows, comparison_key};
use crate::step::{Pairing, Side};
use crate::{Batch, Column, CompareOp, EvalContext, Expr, ExprKind, Result, SortOrder, evaluate};

#[derive(Clone, Copy)]
pub struct Inequality<'a> {
    left: &'a Expr,
    op: CompareOp,
    right: &'a Expr,
    pub(super) joined: JoinedRow,
}

impl<'a> Inequality<'a> {
    pub fn of(pairing: &'a Pairing, joined: JoinedRow) -> Option<Self> {
        use CompareOp::{Gt, GtEq, Lt, LtEq};
        let residual = pairing.residual.as_ref()?;
        let ExprKind::Compare { op: op @ (Lt | LtEq | Gt | GtEq), left, right } = &residual.kind
        else {
            return None;
        };
        let ways = [
            Self { left, op: *op, right, joined },
            Self { left: right, op: op.flipped(), right: left, joined },
        ];
        ways.into_iter().find(|way| {
            joined.is_of_side(way.left, Side::Left)
                && joined.is_of_side(way.right, Side::Right)
                && !residual.has_effects()
        })
    }

    /// The bounds of one side's rows, as comparison keys.
    pub(super) fn bounds(
        self,
        side: Side,
        rows: &Batch,
        context: &mut EvalContext,
    ) -> Result<Column> {
        let bound = if side == Side::Left { self.left } else { self.right };
        let values = evaluate(bound, &self.joined.widen(side, rows), context)?;
        Ok(comparison_key(&values, self.left.ty.compared_with(self.right.ty)))
    }

    fn op_from(self, side: Side) -> CompareOp {
        if side == Side::Left { self.op } else { self.op.flipped() }
    }

    /// Orders two rows of one side: the first matches every row that the second does.
    pub(super) fn order(self, side: Side, bounds: &Column, a: u32, b: u32) -> Ordering {
        let descending = self.op_from(side).holds(Ordering::Greater);
        SortOrder { descending, nulls_first: false }.compare(bounds, a as usize, bounds, b as usize)
    }

    /// Whether a row of `side` matches a row of the other side. Each comes with its side's bounds.
    pub(super) fn holds(self, side: Side, row: (&Column, u32), other: (&Column, u32)) -> bool {
        let ((bounds, row), (other_bounds, other)) = (row, other);
        let (row, other) = (row as usize, other as usize);
        !bounds.is_null(row)
            && !other_bounds.is_null(other)
            && self.op_from(side).holds(compare_rows(bounds, row, other_bounds, other))
    }
}
