//! Arithmetic on numbers.
//!
//! Exact arithmetic first runs the whole batch in 64 bits, with one overflow flag. Only if that
//! overflows does it run again, row by row in 128 bits, skipping NULLs.

use super::call::{Call, Row};
use super::columns::any_null;
use super::interval;
use crate::decimal::{Rounding, divide, multiply_divide};
use crate::temporal::{MAX_DAYS, MIN_DAYS};
use crate::{ArithmeticOp, Code, Column, DataType, Error, Result, Value, with_exact};

pub fn arithmetic(op: ArithmeticOp, call: &Call) -> Result<Column> {
    let is_interval = |ty: DataType| matches!(ty, DataType::Interval(_));
    if is_interval(call.ty) || call.args.iter().any(|arg| is_interval(arg.ty)) {
        return call.each_row(true, |row| interval::arithmetic(op, row));
    }
    match call.ty {
        DataType::Float => floats(op, call),
        DataType::Number => call.each_row(true, |row| numbers(op, row)),
        _ => exact(op, call),
    }
}

pub fn negate(call: &Call) -> Result<Column> {
    match &call.columns[0] {
        Column::Float(values) => Ok(Column::Float(values.unary(|value| 0.0 - value))),
        Column::Bytes(_) => call.each_row(true, |row| row.number(0).negated().to_value(call.ty)),
        column => {
            let negated = column.to_i128s().iter().map(|value| value.wrapping_neg()).collect();
            checked(Column::from_i128s(negated, column.nulls()), call.ty)
        }
    }
}

fn numbers(op: ArithmeticOp, row: &Row) -> Result<Value> {
    let (a, b) = (row.number(0), row.number(1));
    let result = match op {
        ArithmeticOp::Add => a.plus(b),
        ArithmeticOp::Subtract => a.plus(b.negated()),
        ArithmeticOp::Multiply => a.times(b),
        ArithmeticOp::Divide => a.divided_by(b)?,
        ArithmeticOp::Modulo => a.remainder(b)?,
        ArithmeticOp::Power => return Err(Error::internal("an exact power")),
    };
    result.to_value(DataType::Number)
}

fn exact(op: ArithmeticOp, call: &Call) -> Result<Column> {
    let (left, right) = (&call.columns[0], &call.columns[1]);
    let scale = |ty: DataType| i32::from(ty.scale().unwrap_or(0));
    let (result_scale, left_scale, right_scale) =
        (scale(call.ty), scale(call.args[0].ty), scale(call.args[1].ty));
    let narrow = match op {
        ArithmeticOp::Add => narrow(left, right, i64::overflowing_add),
        ArithmeticOp::Subtract => narrow(left, right, i64::overflowing_sub),
        ArithmeticOp::Multiply if result_scale == left_scale + right_scale => {
            multiply_narrow(left, right)
        }
        ArithmeticOp::Divide if call.ty.is_integer() => {
            narrow(left, right, |a, b| flagged(a.checked_div(b)))
        }
        ArithmeticOp::Modulo => narrow(left, right, |a, b| flagged(a.checked_rem(b))),
        _ => None,
    };
    if let Some(values) = narrow {
        return checked(Column::from_i64s(values, any_null([left, right], call.rows)), call.ty);
    }
    let overflow = || Error::from(Code::NumericOverflow);
    let wide = call.each_int(|row| {
        let (a, b) = (row.exact(0), row.exact(1));
        match op {
            ArithmeticOp::Add => a.checked_add(b).ok_or_else(overflow),
            ArithmeticOp::Subtract => a.checked_sub(b).ok_or_else(overflow),
            ArithmeticOp::Multiply => {
                multiply_divide(a, b, result_scale - left_scale - right_scale, 1)
            }
            ArithmeticOp::Divide if call.ty.is_integer() => divide(a, b, Rounding::TowardZero),
            ArithmeticOp::Divide => {
                multiply_divide(a, 1, result_scale - left_scale + right_scale, b)
            }
            ArithmeticOp::Modulo => Ok(a - divide(a, b, Rounding::TowardZero)? * b),
            ArithmeticOp::Power => Err(Error::internal("an exact power")),
        }
    })?;
    checked(wide, call.ty)
}

fn flagged(result: Option<i64>) -> (i64, bool) {
    (result.unwrap_or(0), result.is_none())
}

/// The products, if they all fit 64 bits.
pub fn multiply_narrow(left: &Column, right: &Column) -> Option<Vec<i64>> {
    narrow(left, right, i64::overflowing_mul)
}

fn narrow(left: &Column, right: &Column, op: impl Fn(i64, i64) -> (i64, bool)) -> Option<Vec<i64>> {
    match (left, right) {
        (Column::Int32(a), Column::Int32(b)) => zip_flagged(a.values(), b.values(), op),
        (Column::Int32(a), Column::Int64(b)) => zip_flagged(a.values(), b.values(), op),
        (Column::Int64(a), Column::Int32(b)) => zip_flagged(a.values(), b.values(), op),
        (Column::Int64(a), Column::Int64(b)) => zip_flagged(a.values(), b.values(), op),
        _ => None,
    }
}

/// Applies `op` to each pair, and gives `None` if it raised its flag for any.
#[inline]
fn zip_flagged<A, B, T>(left: &[A], right: &[B], op: impl Fn(T, T) -> (T, bool)) -> Option<Vec<T>>
where
    A: Copy + Into<T>,
    B: Copy + Into<T>,
{
    let mut failed = false;
    let mut apply = |a: A, b: B| {
        let (result, flag) = op(a.into(), b.into());
        failed |= flag;
        result
    };
    let results = match (left, right) {
        (&[a], _) => right.iter().map(|&b| apply(a, b)).collect(),
        (_, &[b]) => left.iter().map(|&a| apply(a, b)).collect(),
        _ => left.iter().zip(right).map(|(&a, &b)| apply(a, b)).collect(),
    };
    (!failed).then_some(results)
}

/// Whether every value of an exact column, NULLs aside, is within the inclusive range.
pub fn fits(column: &Column, (min, max): (i128, i128)) -> bool {
    fn all_within<T: Copy + PartialOrd + TryFrom<i128>>(
        values: &[T],
        min: i128,
        max: i128,
    ) -> bool {
        // A bound too wide for the values cannot be passed.
        T::try_from(min)
            .map_or(true, |min| values.iter().fold(true, |all, &value| all & (value >= min)))
            && T::try_from(max)
                .map_or(true, |max| values.iter().fold(true, |all, &value| all & (value <= max)))
    }
    with_exact!(column, values => all_within(values, min, max), _ => true)
        || (0..column.len())
            .all(|row| column.is_null(row) || (min..=max).contains(&column.int(row)))
}

fn checked(column: Column, ty: DataType) -> Result<Column> {
    match ty.range() {
        // Below the greatest precision, the typing rules leave room for every result.
        _ if matches!(ty, DataType::Decimal { precision: ..DataType::MAX_PRECISION, .. }) => {
            Ok(column)
        }
        Some(range) if !fits(&column, range) => Err(Code::NumericOverflow.into()),
        None if ty == DataType::Date && !fits(&column, (MIN_DAYS.into(), MAX_DAYS.into())) => {
            Err(Code::InvalidDate.into())
        }
        _ => Ok(column),
    }
}

fn floats(op: ArithmeticOp, call: &Call) -> Result<Column> {
    fn finite(left: &[f64], right: &[f64], op: impl Fn(f64, f64) -> f64) -> Option<Vec<f64>> {
        zip_flagged(left, right, |a, b| {
            let result = op(a, b);
            (result, !result.is_finite())
        })
    }
    let [Column::Float(left), Column::Float(right)] = call.columns else {
        return Err(Error::internal("float arithmetic on other columns"));
    };
    let whole_batch = match op {
        ArithmeticOp::Add => finite(left.values(), right.values(), |a, b| a + b),
        ArithmeticOp::Subtract => finite(left.values(), right.values(), |a, b| a - b),
        ArithmeticOp::Multiply => finite(left.values(), right.values(), |a, b| a * b),
        ArithmeticOp::Divide => finite(left.values(), right.values(), |a, b| a / b),
        ArithmeticOp::Modulo | ArithmeticOp::Power => None,
    };
    if let Some(values) = whole_batch {
        return Ok(Column::from_f64s(values, any_null(call.columns, call.rows)));
    }
    call.each_row(true, |row| {
        let (a, b) = (row.float(0), row.float(1));
        let result = match op {
            ArithmeticOp::Divide | ArithmeticOp::Modulo if b == 0.0 => {
                return Err(Code::DivisionByZero.into());
            }
            ArithmeticOp::Power if (a < 0.0 && b.fract() != 0.0) || (a == 0.0 && b < 0.0) => {
                return Err(Code::BadPowerArgument.into());
            }
            ArithmeticOp::Add => a + b,
            ArithmeticOp::Subtract => a - b,
            ArithmeticOp::Multiply => a * b,
            ArithmeticOp::Divide => a / b,
            ArithmeticOp::Modulo => a % b,
            ArithmeticOp::Power => a.powf(b),
        };
        Ok(Value::Float(result))
    })
}
