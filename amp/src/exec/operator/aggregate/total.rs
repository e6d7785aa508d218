//! COUNT, SUM and AVG. Exact totals are kept wider than any type, and checked against theirs at the
//! end.

use arrow_buffer::{BooleanBuffer, NullBuffer};

use super::Membership;
use crate::decimal::power_of_ten;
use crate::{
    AggregateCall, AggregateFunction, CastOptions, Code, Column, DataType, IntervalField,
    IntervalType, Number, Result, Value, cast_column, with_exact,
};

/// Where at most one row in so many is NULL, all rows are added and those are taken back.
const MAX_LISTED_NULLS: usize = 6;

#[derive(Clone, Copy, Default)]
pub struct ExactTotal {
    sum: i128,
    /// How often `sum` has wrapped upward, less how often downward.
    wraps: i64,
    count: i64,
}

impl ExactTotal {
    #[inline]
    pub fn new(sum: i128, count: i64) -> Self {
        ExactTotal { sum, wraps: 0, count }
    }

    #[inline]
    pub fn plus(mut self, other: Self) -> Self {
        let (sum, wrapped) = self.sum.overflowing_add(other.sum);
        if wrapped {
            self.wraps += other.sum.signum() as i64;
        }
        ExactTotal { sum, wraps: self.wraps + other.wraps, count: self.count + other.count }
    }

    /// Each value stands for one row, unless `counts` says how many.
    pub(super) fn add_all(
        totals: &mut [Self],
        members: &Membership,
        values: &Column,
        counts: Option<&Column>,
    ) {
        let lists = members
            .lists
            .as_ref()
            .filter(|_| counts.is_none() && values.null_count() * MAX_LISTED_NULLS <= values.len());
        match (values, lists, counts) {
            (Column::Int32(array), Some(lists), _) => {
                Self::add_listed(totals, lists, array.values());
                Self::take_back_nulls(totals, members, values);
            }
            (Column::Int64(array), Some(lists), _) => {
                Self::add_listed(totals, lists, array.values());
                Self::take_back_nulls(totals, members, values);
            }
            (_, _, Some(counts)) => members.for_each_present(values, |group, row| {
                totals[group] =
                    totals[group].plus(Self::new(values.int(row), counts.int(row) as i64));
            }),
            _ => {
                with_exact!(values, exact => Self::add_scattered(totals, members, values, exact), _ => {})
            }
        }
    }

    fn add_scattered<T: Copy + Into<i128>>(
        totals: &mut [Self],
        members: &Membership,
        column: &Column,
        values: &[T],
    ) {
        members.for_each_present(column, |group, row| {
            totals[group] = totals[group].plus(Self::new(values[row].into(), 1));
        });
    }

    /// The values have at most 64 bits, so a batch of them cannot overflow.
    fn add_listed<T: Copy + Into<i128>>(totals: &mut [Self], lists: &[Vec<u32>], values: &[T]) {
        for (total, rows) in totals.iter_mut().zip(lists) {
            let sum = rows.iter().map(|&row| values[row as usize].into()).sum();
            *total = total.plus(Self::new(sum, rows.len() as i64));
        }
    }

    /// Undoes the adding of whatever lies under the NULLs.
    fn take_back_nulls(totals: &mut [Self], members: &Membership, values: &Column) {
        let Some(nulls) = values.nulls() else { return };
        for row in (!nulls.inner()).set_indices() {
            let total = &mut totals[members.ids[row] as usize];
            *total = total.plus(Self::new(-values.int(row), -1));
        }
    }

    pub(super) fn state(totals: &[Self], keeps_count: bool) -> Result<Vec<Column>> {
        let counts = keeps_count
            .then(|| Column::from_i64s(totals.iter().map(|total| total.count).collect(), None));
        Ok([Self::column(totals, None, |total| total.sum)?].into_iter().chain(counts).collect())
    }

    pub fn finish(totals: &[Self], call: &AggregateCall) -> Result<Column> {
        let values = match (call.function, call.ty) {
            (AggregateFunction::Sum, ty) => Self::column(totals, ty.range(), |total| total.sum)?,
            (_, DataType::Float) => {
                let scale = call.args[0].ty.scale().unwrap_or(0);
                let mean = |total: &Self| total.mean(scale);
                return floats_column(
                    totals.iter().map(|total| (total.count > 0).then(|| mean(total))),
                );
            }
            (_, DataType::Date) => {
                Self::column(totals, None, |total| total.sum.div_euclid(total.count.into()))?
            }
            _ => Self::column(totals, None, |total| total.sum / i128::from(total.count))?,
        };
        fit_temporal(values, call.ty)
    }

    fn mean(self, scale: u8) -> f64 {
        const EXACT_FLOATS: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;
        let sum = self.sum as f64 + self.wraps as f64 * 2_f64.powi(128);
        let divisor = self.count as f64 * power_of_ten(scale) as f64;
        // Only if both are exact does their quotient round once.
        if self.wraps != 0 || (sum.abs() < EXACT_FLOATS && divisor < EXACT_FLOATS) {
            return sum / divisor;
        }
        NumberTotal::new(Number::from_unscaled(self.sum, scale), self.count).mean()
    }

    /// NULL where nothing was added.
    fn column(
        totals: &[Self],
        range: Option<(i128, i128)>,
        value: impl Fn(&Self) -> i128,
    ) -> Result<Column> {
        let (min, max) = range.unwrap_or((i128::MIN, i128::MAX));
        if totals.iter().any(|total| total.wraps != 0 || total.sum < min || total.sum > max) {
            return Err(Code::NumericOverflow.into());
        }
        let values =
            totals.iter().map(|total| if total.count > 0 { value(total) } else { 0 }).collect();
        Ok(Column::from_i128s(values, nulls_unless(totals.len(), |group| totals[group].count > 0)))
    }
}

#[derive(Clone, Copy, Default)]
pub struct FloatTotal {
    sum: f64,
    count: i64,
}

impl FloatTotal {
    pub fn new(sum: f64, count: i64) -> Self {
        FloatTotal { sum, count }
    }

    #[inline]
    pub fn plus(self, other: Self) -> Self {
        FloatTotal { sum: self.sum + other.sum, count: self.count + other.count }
    }

    pub(super) fn add_all(
        totals: &mut [Self],
        members: &Membership,
        values: &Column,
        counts: Option<&Column>,
    ) {
        let Column::Float(array) = values else { return };
        members.for_each_present(values, |group, row| {
            let count = counts.map_or(1, |counts| counts.int(row) as i64);
            totals[group] = totals[group].plus(Self::new(array.value(row), count));
        });
    }

    pub(super) fn state(totals: &[Self], keeps_count: bool) -> Vec<Column> {
        let sums = Column::Float(
            totals.iter().map(|total| (total.count > 0).then_some(total.sum)).collect(),
        );
        let counts = keeps_count
            .then(|| Column::from_i64s(totals.iter().map(|total| total.count).collect(), None));
        [sums].into_iter().chain(counts).collect()
    }

    pub fn finish(totals: &[Self], call: &AggregateCall) -> Result<Column> {
        let divisor = |total: &Self| {
            if call.function == AggregateFunction::Avg { total.count as f64 } else { 1.0 }
        };
        floats_column(
            totals.iter().map(|total| (total.count > 0).then(|| total.sum / divisor(total))),
        )
    }
}

#[derive(Clone, Copy, Default)]
pub struct NumberTotal {
    sum: Number,
    count: i64,
}

impl NumberTotal {
    pub fn new(sum: Number, count: i64) -> Self {
        NumberTotal { sum, count }
    }

    pub fn plus(self, other: Self) -> Self {
        NumberTotal { sum: self.sum.plus(other.sum), count: self.count + other.count }
    }

    fn mean(self) -> f64 {
        self.sum.divided_by(Number::new(self.count.into(), 0)).unwrap_or_default().to_float()
    }

    pub(super) fn add_all(
        totals: &mut [Self],
        members: &Membership,
        values: &Column,
        counts: Option<&Column>,
    ) {
        let Column::Bytes(array) = values else { return };
        members.for_each_present(values, |group, row| {
            let count = counts.map_or(1, |counts| counts.int(row) as i64);
            totals[group] = totals[group].plus(Self::new(Number::decode(array.value(row)), count));
        });
    }

    pub(super) fn state(totals: &[Self], keeps_count: bool) -> Result<Vec<Column>> {
        let counts = keeps_count
            .then(|| Column::from_i64s(totals.iter().map(|total| total.count).collect(), None));
        Ok([Self::sums(totals)?].into_iter().chain(counts).collect())
    }

    pub fn finish(totals: &[Self], call: &AggregateCall) -> Result<Column> {
        match call.function {
            AggregateFunction::Sum => Self::sums(totals),
            _ => floats_column(totals.iter().map(|total| (total.count > 0).then(|| total.mean()))),
        }
    }

    fn sums(totals: &[Self]) -> Result<Column> {
        let sum = |total: &Self| match total.count {
            0 => Ok(Value::Null),
            _ => total.sum.to_value(DataType::Number),
        };
        totals.iter().map(sum).collect()
    }
}

/// Fails if a count is too large for its type.
pub fn counts_column(counts: Vec<i64>, ty: DataType) -> Result<Column> {
    let max = ty.range().map_or(i128::MAX, |(_, max)| max);
    if counts.iter().any(|&count| i128::from(count) > max) {
        return Err(Code::NumericOverflow.into());
    }
    Ok(Column::from_i64s(counts, None))
}

/// Fails if a value has overflowed.
pub(super) fn floats_column(values: impl Iterator<Item = Option<f64>>) -> Result<Column> {
    let finite = |value: Option<f64>| match value {
        Some(value) if !value.is_finite() => Err(Code::NumericOverflow.into()),
        _ => Ok(value),
    };
    values.map(finite).collect::<Result<_>>().map(Column::Float)
}

pub(super) fn nulls_unless(
    rows: usize,
    is_present: impl FnMut(usize) -> bool,
) -> Option<NullBuffer> {
    Some(NullBuffer::new(BooleanBuffer::collect_bool(rows, is_present)))
        .filter(|nulls| nulls.null_count() > 0)
}

/// Cuts computed months or microseconds to the fields and digits of their type.
pub(super) fn fit_temporal(values: Column, ty: DataType) -> Result<Column> {
    use IntervalField::*;
    let finest = match ty {
        DataType::Interval(interval) => {
            let (start, end) = if interval.is_months() { (Year, Month) } else { (Day, Second) };
            DataType::Interval(IntervalType { precision: u8::MAX, ..IntervalType::new(start, end) })
        }
        DataType::Timestamp { zoned, .. } => DataType::Timestamp { precision: 6, zoned },
        _ => return Ok(values),
    };
    cast_column(&values, finest, ty, &CastOptions::default())
}
