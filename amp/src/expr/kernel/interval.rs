//! The arithmetic of dates, times and timestamps with intervals.

use super::call::Row;
use super::datetime::{Moment, truncate_interval};
use crate::decimal::multiply_divide;
use crate::temporal::{CivilDate, MAX_DAYS, MICROS_PER_DAY, MIN_DAYS};
use crate::{ArithmeticOp, Code, DataType, IntervalField, IntervalType, Result, Value};

/// One row of an operation that takes or gives an interval. A date or time, or else an interval,
/// is on the left.
pub fn arithmetic(op: ArithmeticOp, row: &Row) -> Result<Value> {
    let (left, right) = (row.exact(0), row.exact(1));
    let signed = if op == ArithmeticOp::Subtract { -right } else { right };
    let DataType::Interval(interval) = row.result_type() else { return shift(row, signed as i64) };
    let scale = i32::from(row.ty(1).scale().unwrap_or(0));
    let value = match op {
        _ if !matches!(row.ty(0), DataType::Interval(_)) => {
            difference(row.moment(0), row.moment(1), interval)
        }
        ArithmeticOp::Multiply => multiply_divide(left, right, -scale, 1)?,
        ArithmeticOp::Divide => multiply_divide(left, 1, scale, right)?,
        _ => left + signed,
    };
    let limit =
        if interval.is_months() { 12 * 10_000 } else { (MAX_DAYS - MIN_DAYS) * MICROS_PER_DAY };
    if value.unsigned_abs() > limit as u128 {
        return Err(Code::IntervalOverflow.into());
    }
    Ok(truncate_interval(value, interval).into())
}

fn shift(row: &Row, amount: i64) -> Result<Value> {
    let moment = row.moment(0);
    let shifted = match row.ty(1) {
        DataType::Interval(interval) if interval.is_months() => {
            let (month, day) = (moment.month_start(amount)?, moment.date().day);
            if day > month.days_in_month() {
                return Err(Code::InvalidDate.into());
            }
            moment.on_day(CivilDate { day, ..month }.days())
        }
        _ if row.ty(0) == DataType::Date => moment.on_day(moment.days() + amount / MICROS_PER_DAY),
        _ => Moment { local_micros: moment.local_micros + amount, ..moment },
    };
    shifted.to_value(row.result_type())
}

/// As in Teradata, fields below the interval's last are ignored in both operands, so a difference
/// in months counts the month boundaries crossed.
fn difference(later: Moment, earlier: Moment, interval: IntervalType) -> i128 {
    let position = |moment: Moment| {
        let date = moment.at_offset(0).date();
        let exact = if interval.is_months() {
            (date.year * 12 + date.month - 1).into()
        } else {
            moment.utc_micros()
        };
        if interval.end == IntervalField::Second {
            exact
        } else {
            exact - exact.rem_euclid(interval.end.unit())
        }
    };
    (position(later) - position(earlier)).into()
}
