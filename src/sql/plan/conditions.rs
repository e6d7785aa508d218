//! What the rewrites and the optimizer ask about one condition.

use amp::{ArithmeticOp, CompareOp, DataType, ExprKind, Function, Number, Value};

use super::{ColumnSet, Scalar};

pub fn reads_only(expr: &Scalar, columns: &ColumnSet) -> bool {
    expr.columns().all(|column| columns.contains(column))
}

pub fn reads_any(expr: &Scalar, columns: &ColumnSet) -> bool {
    expr.columns().any(|column| columns.contains(column))
}

/// The value without the conversions around it.
pub fn uncast(mut value: &Scalar) -> &Scalar {
    while let ExprKind::Cast { expr, .. } = &value.kind {
        value = expr;
    }
    value
}

/// Whether comparing a value of type `ty` with one of type `other` follows the rule by which `ty`
/// is grouped and kept unique. It does not when `other` makes the comparison CASESPECIFIC.
pub fn compares_as_grouped(ty: DataType, other: DataType) -> bool {
    ty.text().zip(other.text()).is_none_or(|(ty, other)| ty.case >= other.case)
}

/// An equality between an expression over some columns, and one over none of them.
#[derive(Clone, Copy)]
pub struct Equality<'a> {
    pub local: &'a Scalar,
    pub other: &'a Scalar,
    /// `Eq` or `IsNotDistinctFrom`.
    pub op: CompareOp,
}

impl<'a> Equality<'a> {
    /// Either side of a condition may be the one that reads `columns`.
    pub fn split(condition: &'a Scalar, columns: &ColumnSet) -> Option<Self> {
        Self::both_ways(condition).find(|Self { local, other, .. }| {
            reads_any(local, columns) && reads_only(local, columns) && !reads_any(other, columns)
        })
    }

    /// The condition read from left to right, and from right to left.
    pub fn both_ways(condition: &'a Scalar) -> impl Iterator<Item = Self> {
        let ways = match &condition.kind {
            ExprKind::Compare {
                op: op @ (CompareOp::Eq | CompareOp::IsNotDistinctFrom),
                left,
                right,
            } if !condition.is_volatile() => Some([
                Self { local: left, other: right, op: *op },
                Self { local: right, other: left, op: *op },
            ]),
            _ => None,
        };
        ways.into_iter().flatten()
    }

    /// Whether one value of `other` picks exactly one group of `local`.
    pub fn picks_one_group(self) -> bool {
        compares_as_grouped(self.local.ty, self.other.ty)
    }
}

/// Whether an expression fails on values that a query would be written to keep from it: a zero
/// divisor, text that is not a number. It must not be evaluated before the joins and filters that
/// stand below it.
///
/// Overflow of a sum or product does not count, or no arithmetic could move at all.
pub fn is_risky(expr: &Scalar) -> bool {
    expr.nodes().any(|node| match &node.kind {
        ExprKind::Cast { expr, options } => {
            !options.null_on_error && !options.saturate && !always_converts(expr.ty, node.ty)
        }
        ExprKind::Call { function: Function::Arithmetic(op), args } => match op {
            ArithmeticOp::Add | ArithmeticOp::Subtract | ArithmeticOp::Multiply => false,
            ArithmeticOp::Divide | ArithmeticOp::Modulo => {
                !args.last().is_some_and(is_nonzero_constant)
            }
            ArithmeticOp::Power => true,
        },
        ExprKind::Call { function, .. } => *function != Function::Negate && function.can_fail(),
        _ => false,
    })
}

fn is_nonzero_constant(expr: &Scalar) -> bool {
    let is_zero = |value: &Value| {
        *value == Value::Int(0)
            || value.as_float() == Some(0.0)
            || Number::of(value, expr.ty) == Some(Number::default())
    };
    expr.as_constant().is_some_and(|value| !is_zero(value))
}

fn always_converts(from: DataType, to: DataType) -> bool {
    let whole_digits =
        |ty: DataType| ty.digits().map(|(precision, scale)| precision.saturating_sub(scale));
    let is_moment = |ty| matches!(ty, DataType::Date | DataType::Timestamp { .. });
    let widens = whole_digits(from).zip(whole_digits(to)).is_some_and(|(from, to)| from <= to);
    widens
        || from == DataType::Null
        || to.is_text()
        || (to.is_numeric() && to.holds_all_of(from))
        || (is_moment(from) && is_moment(to))
}
