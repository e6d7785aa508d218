//! Arrow's types and arrays, in SQL's terms.

use amp::temporal::{MAX_DAYS, MICROS_PER_DAY, MIN_DAYS, pack_zoned};
use amp::{Column, DataType, IntervalField, IntervalType, NO_ROW, with_exact};
use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrayRef, BinaryViewArray, StringViewArray};
use arrow_schema::{DataType as Arrow, TimeUnit};

use crate::io::spelling::TextExtent;

const MAX_BYTES: u32 = 64_000;
const LONGEST_INTERVAL: IntervalType = IntervalType {
    start: IntervalField::Day,
    end: IntervalField::Second,
    precision: 4,
    fraction: 6,
};

/// The type that holds all of the Arrow type's values, if there is one.
pub fn sql_type(arrow: &Arrow, is_uuid: bool) -> Option<DataType> {
    let precision = |unit: &TimeUnit| {
        if matches!(unit, TimeUnit::Second | TimeUnit::Millisecond) { 3 } else { 6 }
    };
    Some(match arrow {
        Arrow::Null | Arrow::Int32 | Arrow::UInt16 => DataType::Integer,
        Arrow::Boolean => DataType::Boolean,
        Arrow::Int8 => DataType::ByteInt,
        Arrow::Int16 | Arrow::UInt8 => DataType::SmallInt,
        Arrow::Int64 | Arrow::UInt32 => DataType::BigInt,
        Arrow::UInt64 => DataType::decimal(20, 0),
        Arrow::Float16 | Arrow::Float32 | Arrow::Float64 => DataType::Float,
        &(Arrow::Decimal32(precision @ 1..=38, scale @ 0..)
        | Arrow::Decimal64(precision @ 1..=38, scale @ 0..)
        | Arrow::Decimal128(precision @ 1..=38, scale @ 0..)
        | Arrow::Decimal256(precision @ 1..=38, scale @ 0..))
            if scale as u8 <= precision =>
        {
            DataType::decimal(precision, scale as u8)
        }
        Arrow::Utf8 | Arrow::LargeUtf8 | Arrow::Utf8View => DataType::TEXT,
        Arrow::FixedSizeBinary(16) if is_uuid => DataType::Uuid,
        Arrow::Binary
        | Arrow::LargeBinary
        | Arrow::BinaryView
        | Arrow::FixedSizeBinary(1..=64_000) => DataType::VarByte(MAX_BYTES),
        Arrow::Date32 | Arrow::Date64 => DataType::Date,
        Arrow::Duration(_) => DataType::Interval(LONGEST_INTERVAL),
        Arrow::Dictionary(_, values) if !is_in_nanoseconds(values) => sql_type(values, is_uuid)?,
        Arrow::Time32(unit) | Arrow::Time64(unit) => {
            DataType::Time { precision: precision(unit), zoned: false }
        }
        Arrow::Timestamp(unit, zone) => {
            DataType::Timestamp { precision: precision(unit), zoned: zone.is_some() }
        }
        _ => return None,
    })
}

/// The column, in the type that [`sql_type`] gave. Its values are not yet checked against that
/// type. `target` is the type that it is to be loaded as.
pub fn column(array: &ArrayRef, ty: DataType, target: DataType) -> Column {
    let nulls = array.logical_nulls();
    match array.data_type() {
        Arrow::Boolean => Column::Bool(array.as_boolean().clone()),
        Arrow::Int8 => Column::Int32(array.as_primitive::<Int8Type>().unary(i32::from)),
        Arrow::Int16 => Column::Int32(array.as_primitive::<Int16Type>().unary(i32::from)),
        Arrow::Int32 => Column::Int32(array.as_primitive().clone()),
        Arrow::Int64 => Column::Int64(array.as_primitive().clone()),
        Arrow::UInt8 => Column::Int32(array.as_primitive::<UInt8Type>().unary(i32::from)),
        Arrow::UInt16 => Column::Int32(array.as_primitive::<UInt16Type>().unary(i32::from)),
        Arrow::UInt32 => Column::Int64(array.as_primitive::<UInt32Type>().unary(i64::from)),
        Arrow::UInt64 => Column::from_i128s(wide::<UInt64Type>(array), nulls),
        Arrow::Decimal128(..) => Column::Int128(array.as_primitive().clone()),
        Arrow::Decimal32(..) => Column::from_i128s(wide::<Decimal32Type>(array), nulls),
        Arrow::Decimal64(..) => Column::from_i128s(wide::<Decimal64Type>(array), nulls),
        Arrow::Decimal256(..) => {
            let values = array.as_primitive::<Decimal256Type>().values().iter();
            let narrowed = values.map(|value| value.to_i128().unwrap_or(i128::MAX));
            Column::from_i128s(narrowed.collect(), nulls)
        }
        Arrow::Float16 => Column::Float(array.as_primitive::<Float16Type>().unary(f64::from)),
        // 19.99 in 32 bits is 19.989999771118164 in 64, which is not the decimal that was meant.
        Arrow::Float32 if target != DataType::Float => {
            let as_written = |float: f32| float.to_string().parse().unwrap_or(f64::NAN);
            Column::Float(array.as_primitive::<Float32Type>().unary(as_written))
        }
        Arrow::Float32 => Column::Float(array.as_primitive::<Float32Type>().unary(f64::from)),
        Arrow::Float64 => Column::Float(array.as_primitive().clone()),
        Arrow::Utf8 => Column::Text(StringViewArray::from(array.as_string::<i32>())),
        Arrow::LargeUtf8 => Column::Text(StringViewArray::from(array.as_string::<i64>())),
        Arrow::Utf8View => Column::Text(array.as_string_view().clone()),
        Arrow::LargeBinary => Column::Bytes(BinaryViewArray::from(array.as_binary::<i64>())),
        Arrow::BinaryView => Column::Bytes(array.as_binary_view().clone()),
        Arrow::Dictionary(..) if array.logical_null_count() < array.len() => {
            let dictionary = array.as_any_dictionary();
            let keys = dictionary.normalized_keys().into_iter().enumerate();
            let row = |(row, key)| if array.is_null(row) { NO_ROW } else { key as u32 };
            column(dictionary.values(), ty, target).take_or_null(&keys.map(row).collect::<Vec<_>>())
        }
        Arrow::Date64 => {
            let day = |millis: i64| millis.div_euclid(MICROS_PER_DAY / 1000);
            Column::Int64(array.as_primitive::<Date64Type>().unary(day))
        }
        Arrow::Timestamp(TimeUnit::Microsecond, None) => {
            Column::Int64(array.as_primitive::<TimestampMicrosecondType>().reinterpret_cast())
        }
        Arrow::Binary => Column::Bytes(BinaryViewArray::from(array.as_binary::<i32>())),
        Arrow::FixedSizeBinary(_) if ty == DataType::Uuid => {
            let uuid = |bytes: Option<&[u8]>| {
                i128::from_be_bytes(
                    bytes.and_then(|bytes| bytes.try_into().ok()).unwrap_or_default(),
                ) ^ i128::MIN
            };
            Column::from_i128s(array.as_fixed_size_binary().iter().map(uuid).collect(), nulls)
        }
        Arrow::FixedSizeBinary(_) => Column::Bytes(array.as_fixed_size_binary().iter().collect()),
        Arrow::Date32 => Column::Int32(array.as_primitive::<Date32Type>().reinterpret_cast()),
        Arrow::Time32(unit)
        | Arrow::Time64(unit)
        | Arrow::Timestamp(unit, _)
        | Arrow::Duration(unit) => {
            let micros = ticks(array).into_iter().map(|ticks| match unit {
                TimeUnit::Second => ticks * 1_000_000,
                TimeUnit::Millisecond => ticks * 1000,
                TimeUnit::Microsecond => ticks,
                TimeUnit::Nanosecond => ticks.div_euclid(1000),
            });
            let held = |micros: i128| {
                if ty.is_zoned() {
                    pack_zoned(micros.try_into().unwrap_or(i64::MAX), 0)
                } else {
                    micros
                }
            };
            Column::from_i128s(micros.map(held).collect(), nulls)
        }
        _ => Column::Null(array.len()),
    }
}

/// The rows whose times [`column`] cuts to microseconds. `finest` is the array itself, or the same
/// times in nanoseconds that may have wrapped round.
pub fn rows_with_nanoseconds(array: &ArrayRef, finest: &ArrayRef) -> Vec<usize> {
    if !is_in_nanoseconds(finest.data_type()) {
        return Vec::new();
    }
    let is_in_nanos = array.data_type() == finest.data_type();
    let has_rest = |(ticks, nanos): (i128, i128)| match is_in_nanos {
        true => nanos % 1000 != 0,
        false => (ticks as i64).wrapping_mul(1000) != nanos as i64,
    };
    let rests = ticks(array).into_iter().zip(ticks(finest)).map(has_rest).enumerate();
    rests.filter(|&(row, has_rest)| has_rest && array.is_valid(row)).map(|(row, _)| row).collect()
}

fn is_in_nanoseconds(ty: &Arrow) -> bool {
    use TimeUnit::Nanosecond;
    matches!(
        ty,
        Arrow::Time64(Nanosecond) | Arrow::Timestamp(Nanosecond, _) | Arrow::Duration(Nanosecond)
    )
}

/// Takes in the values of an array of text.
pub fn measure_texts(array: &ArrayRef, extent: &mut TextExtent) {
    let add = |text| extent.add(text);
    match array.data_type() {
        Arrow::Utf8 => array.as_string::<i32>().iter().flatten().for_each(add),
        Arrow::LargeUtf8 => array.as_string::<i64>().iter().flatten().for_each(add),
        Arrow::Utf8View => array.as_string_view().iter().flatten().for_each(add),
        Arrow::Dictionary(..) => measure_texts(array.as_any_dictionary().values(), extent),
        _ => {}
    }
}

fn ticks(array: &ArrayRef) -> Vec<i128> {
    match array.data_type() {
        Arrow::Time32(TimeUnit::Second) => wide::<Time32SecondType>(array),
        Arrow::Time32(_) => wide::<Time32MillisecondType>(array),
        Arrow::Time64(TimeUnit::Microsecond) => wide::<Time64MicrosecondType>(array),
        Arrow::Time64(_) => wide::<Time64NanosecondType>(array),
        Arrow::Timestamp(TimeUnit::Second, _) => wide::<TimestampSecondType>(array),
        Arrow::Timestamp(TimeUnit::Millisecond, _) => wide::<TimestampMillisecondType>(array),
        Arrow::Timestamp(TimeUnit::Microsecond, _) => wide::<TimestampMicrosecondType>(array),
        Arrow::Duration(TimeUnit::Second) => wide::<DurationSecondType>(array),
        Arrow::Duration(TimeUnit::Millisecond) => wide::<DurationMillisecondType>(array),
        Arrow::Duration(TimeUnit::Microsecond) => wide::<DurationMicrosecondType>(array),
        Arrow::Duration(TimeUnit::Nanosecond) => wide::<DurationNanosecondType>(array),
        _ => wide::<TimestampNanosecondType>(array),
    }
}

fn wide<T: ArrowPrimitiveType<Native: Into<i128>>>(array: &ArrayRef) -> Vec<i128> {
    array.as_primitive::<T>().values().iter().map(|&value| value.into()).collect()
}

/// The rows whose values the type has no room for, such as NaN or the year 10000.
pub fn rows_out_of_range(column: &Column, ty: DataType) -> Vec<usize> {
    let (first, last) = (MIN_DAYS * MICROS_PER_DAY, (MAX_DAYS + 1) * MICROS_PER_DAY - 1);
    let range = match ty {
        DataType::Date => Some((MIN_DAYS.into(), MAX_DAYS.into())),
        DataType::Time { .. } => Some((0, i128::from(MICROS_PER_DAY) - 1)),
        DataType::Timestamp { zoned: false, .. } => Some((first.into(), last.into())),
        DataType::Timestamp { .. } => Some((pack_zoned(first, 0), pack_zoned(last, 0))),
        DataType::Interval(interval) => {
            let days = 10_i128.pow(interval.precision.into());
            let longest = days * i128::from(MICROS_PER_DAY) - 1;
            Some((-longest, longest))
        }
        _ => ty.range(),
    };
    let rows = 0..column.len();
    let mut rows: Vec<usize> = match (column, range) {
        (Column::Float(floats), _) => rows.filter(|&row| !floats.value(row).is_finite()).collect(),
        (_, Some(range)) => with_exact!(column, values => outside(values, range), _ => Vec::new()),
        _ => Vec::new(),
    };
    rows.retain(|&row| !column.is_null(row));
    rows
}

fn outside<T: Copy + Ord + Into<i128>>(values: &[T], (min, max): (i128, i128)) -> Vec<usize> {
    let is_inside = |value: T| (min..=max).contains(&value.into());
    let extremes = [values.iter().copied().min(), values.iter().copied().max()];
    if extremes.into_iter().flatten().all(is_inside) {
        return Vec::new();
    }
    (0..values.len()).filter(|&row| !is_inside(values[row])).collect()
}
