//! RANGE_N: numbering the ranges of a value, and finding the numbers that a range of values can
//! have.

use std::borrow::Cow;
use std::ops::{Bound, RangeInclusive};

use serde::Serialize;

use crate::decimal::Rounding;
use crate::key::{comparison_key, value_key};
use crate::temporal::{CivilDate, MICROS_PER_DAY, unpack_zoned};
use crate::{Code, Column, DataType, Error, Number, Result, Value};

/// The partitions after the ranges, for the rows that fit none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub enum Extra {
    #[default]
    None,
    NoRange,
    Unknown,
    /// `NO RANGE, UNKNOWN`: two partitions.
    NoRangeAndUnknown,
    /// `NO RANGE OR UNKNOWN`: one partition.
    NoRangeOrUnknown,
}

impl Extra {
    /// The numbers of the NO RANGE and the UNKNOWN partition, after `ranges` others.
    pub fn numbers(self, ranges: u64) -> (Option<u64>, Option<u64>) {
        let next = Some(ranges + 1);
        match self {
            Extra::None => (None, None),
            Extra::NoRange => (next, None),
            Extra::Unknown => (None, next),
            Extra::NoRangeAndUnknown => (next, Some(ranges + 2)),
            Extra::NoRangeOrUnknown => (next, next),
        }
    }
}

/// Consecutive partitions of one size. Bounds are comparison keys, or for a NUMBER its fixed-point
/// form.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct PartitionRange {
    pub start: Option<Value>,
    pub end: Bound<Value>,
    /// The numbers of its partitions, which count from 1.
    pub numbers: RangeInclusive<u64>,
    step: Step,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub(super) enum Step {
    Whole,
    /// In the physical unit of the type.
    Units(i128),
    Months(i128),
}

/// The ranges of one RANGE_N, ascending and disjoint.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct RangeN {
    ty: DataType,
    ranges: Vec<PartitionRange>,
    extra: Extra,
}

pub(super) fn invalid(detail: &str) -> Error {
    Error::new(Code::Syntax, format!("Invalid RANGE_N: {detail}."))
}

impl RangeN {
    pub(super) fn empty(ty: DataType, extra: Extra) -> RangeN {
        RangeN { ty, ranges: Vec::new(), extra }
    }

    pub(super) fn push(
        &mut self,
        start: Option<Value>,
        end: Bound<Value>,
        step: Step,
    ) -> Result<()> {
        let first = self.range_partitions() + 1;
        let mut range = PartitionRange { start, end, numbers: first..=first, step };
        let ascends = match &range.start {
            Some(start) => {
                !range.ends_before(start) && self.ranges.last().is_none_or(|r| r.ends_before(start))
            }
            None => self.ranges.is_empty(),
        };
        if !ascends {
            return Err(invalid("the ranges must ascend and not overlap"));
        }
        if step != Step::Whole {
            let last = match (&range.start, &range.end) {
                (Some(_), Bound::Included(Value::Int(end))) => *end,
                (Some(_), Bound::Excluded(Value::Int(end))) => *end - 1,
                _ => return Err(invalid("a range with EACH needs both its bounds")),
            };
            let last = range.steps_to(last, self.ty).saturating_add(first.into());
            let last = i64::try_from(last).map_err(|_| invalid("there are too many ranges"))?;
            range.numbers = first..=last as u64;
        }
        self.ranges.push(range);
        Ok(())
    }

    pub fn ranges(&self) -> &[PartitionRange] {
        &self.ranges
    }

    fn range_partitions(&self) -> u64 {
        self.ranges.last().map_or(0, |range| *range.numbers.end())
    }

    /// How many partitions there are, NO RANGE and UNKNOWN included.
    pub fn partitions(&self) -> u64 {
        let (no_range, unknown) = self.extra.numbers(self.range_partitions());
        no_range.max(unknown).unwrap_or(self.range_partitions())
    }

    /// The partition of a value of the tested type, which may be NULL.
    pub fn partition_of(&self, value: &Value) -> Option<u64> {
        self.partition_of_key(&value_key(value, self.ty))
    }

    fn partition_of_key(&self, key: &Value) -> Option<u64> {
        let (no_range, unknown) = self.extra.numbers(self.range_partitions());
        if key.is_null() {
            // `BETWEEN * AND *` takes every row.
            let takes_all =
                |range: &PartitionRange| range.start.is_none() && range.end == Bound::Unbounded;
            return if self.ranges.iter().any(takes_all) { Some(1) } else { unknown };
        }
        let (floor, ceiling) =
            (self.as_bound(key, Rounding::Floor), self.as_bound(key, Rounding::Ceiling));
        let range = self.ranges.get(self.ranges.partition_point(|range| range.ends_before(&floor)));
        let holds = |range: &&PartitionRange| {
            !range.starts_after(&floor)
                && !matches!(&range.end, Bound::Included(end) if *end < *ceiling)
        };
        range.filter(holds).map(|range| range.number_of(&floor, self.ty)).or(no_range)
    }

    /// A key in the form of the ranges' bounds. A NUMBER may lie between two of those, or beyond
    /// them all.
    fn as_bound<'k>(&self, key: &'k Value, rounding: Rounding) -> Cow<'k, Value> {
        let Some(number) = Number::of(key, self.ty).filter(|_| self.ty.is_number()) else {
            return Cow::Borrowed(key);
        };
        let unscaled = number.to_unscaled(self.ty.fixed_point().scale().unwrap_or(0), rounding);
        Cow::Owned(Value::Int(unscaled.unwrap_or(number.digits().signum() * i128::MAX)))
    }

    /// The partitions that may hold a value between the bounds, ascending. NULL is between none.
    pub fn partitions_between(
        &self,
        low: Bound<&Value>,
        high: Bound<&Value>,
    ) -> Vec<RangeInclusive<u64>> {
        let inclusive = |bound: Bound<&Value>, inwards: i128, outwards: Rounding| match bound {
            Bound::Unbounded => None,
            Bound::Excluded(Value::Int(value)) if !self.ty.is_zoned() => {
                Some(Value::Int(value.saturating_add(inwards)))
            }
            Bound::Included(value) | Bound::Excluded(value) => {
                Some(self.as_bound(&value_key(value, self.ty), outwards).into_owned())
            }
        };
        let (low, high) =
            (inclusive(low, 1, Rounding::Floor), inclusive(high, -1, Rounding::Ceiling));
        if low.is_some() && high.is_some() && low > high {
            return Vec::new();
        }
        let mut touched = Vec::new();
        let mut within_one_range = false;
        for range in &self.ranges {
            if low.as_ref().is_some_and(|low| range.ends_before(low))
                || high.as_ref().is_some_and(|high| range.starts_after(high))
            {
                continue;
            }
            let low = low.as_ref().filter(|low| !range.starts_after(low));
            let high = high.as_ref().filter(|high| !range.ends_before(high));
            within_one_range |= (low.is_some() || range.start.is_none())
                && (high.is_some() || range.end == Bound::Unbounded);
            let number = |key: Option<&Value>, edge: u64| {
                key.map_or(edge, |key| range.number_of(key, self.ty))
            };
            touched.push(number(low, *range.numbers.start())..=number(high, *range.numbers.end()));
        }
        let no_range = self.extra.numbers(self.range_partitions()).0.filter(|_| !within_one_range);
        touched.extend(no_range.map(|number| number..=number));
        touched
    }

    pub(super) fn partition_numbers(&self, column: &Column) -> Column {
        comparison_key(column, self.ty)
            .values()
            .map(|key| self.partition_of_key(&key).into())
            .collect()
    }
}

impl PartitionRange {
    fn starts_after(&self, key: &Value) -> bool {
        self.start.as_ref().is_some_and(|start| start > key)
    }

    fn ends_before(&self, key: &Value) -> bool {
        match &self.end {
            Bound::Included(end) => end < key,
            Bound::Excluded(end) => end <= key,
            Bound::Unbounded => false,
        }
    }

    /// The partition of a key in this range.
    fn number_of(&self, key: &Value, ty: DataType) -> u64 {
        self.numbers.start() + key.as_int().map_or(0, |key| self.steps_to(key, ty) as u64)
    }

    /// How many whole steps lie between the start and `key`.
    fn steps_to(&self, key: i128, ty: DataType) -> i128 {
        let start = self.start.as_ref().and_then(Value::as_int).unwrap_or(key);
        match self.step {
            Step::Whole => 0,
            Step::Units(size) => key.saturating_sub(start) / size,
            Step::Months(size) => {
                let ((month, within), (start_month, start_within)) =
                    (month_of(key, ty), month_of(start, ty));
                i128::from(month - start_month - i64::from(within < start_within)) / size
            }
        }
    }
}

/// A date or timestamp's month, counted from year 0, and its microseconds into that month.
fn month_of(key: i128, ty: DataType) -> (i64, i64) {
    let micros = match ty {
        DataType::Date => key as i64 * MICROS_PER_DAY,
        _ if ty.is_zoned() => unpack_zoned(key).0,
        _ => key as i64,
    };
    let date = CivilDate::from_days(micros.div_euclid(MICROS_PER_DAY));
    let within = i64::from(date.day - 1) * MICROS_PER_DAY + micros.rem_euclid(MICROS_PER_DAY);
    ((date.year * 12 + date.month).into(), within)
}
