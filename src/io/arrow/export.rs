//! Columns as Arrow's arrays, in the types that Parquet has too. Any other type is written as text.

use std::sync::Arc;

use amp::decimal::Rounding;
use amp::{Column, DataType, Number, Value};
use arrow_array::builder::StringBuilder;
use arrow_array::types::{
    ArrowPrimitiveType, Date32Type, Decimal128Type, Int8Type, Int16Type, Int32Type, Int64Type,
    Time64MicrosecondType, TimestampMicrosecondType,
};
use arrow_array::{
    Array, ArrayRef, BinaryArray, BooleanArray, Float64Array, PrimitiveArray, StringArray,
};

pub fn array(column: &Column, ty: DataType) -> ArrayRef {
    match ty {
        DataType::Boolean => Arc::new(match column {
            Column::Bool(array) => array.clone(),
            _ => BooleanArray::new_null(column.len()),
        }),
        DataType::ByteInt => Arc::new(exact::<Int8Type>(column)),
        DataType::SmallInt => Arc::new(exact::<Int16Type>(column)),
        DataType::Integer | DataType::Null => Arc::new(exact::<Int32Type>(column)),
        DataType::BigInt => Arc::new(exact::<Int64Type>(column)),
        DataType::ExactNumber { precision: Some(_), .. } => {
            let unscaled = |value: Value| {
                Number::of(&value, ty)?.to_unscaled(ty.fixed_point().scale()?, Rounding::TowardZero)
            };
            array(
                &column.values().map(|value| Value::from(unscaled(value))).collect(),
                ty.fixed_point(),
            )
        }
        DataType::Decimal { precision, scale } => {
            let decimal = arrow_schema::DataType::Decimal128(precision, scale as i8);
            Arc::new(exact::<Decimal128Type>(column).with_data_type(decimal))
        }
        DataType::Float => Arc::new(match column {
            Column::Float(array) => array.clone(),
            _ => Float64Array::new_null(column.len()),
        }),
        DataType::Date => Arc::new(exact::<Date32Type>(column)),
        DataType::Time { zoned: false, .. } => Arc::new(exact::<Time64MicrosecondType>(column)),
        DataType::Timestamp { zoned: false, .. } => {
            Arc::new(exact::<TimestampMicrosecondType>(column))
        }
        DataType::Byte(_) | DataType::VarByte(_) | DataType::Blob(_) => {
            let bytes = |value| if let Value::Bytes(bytes) = value { Some(bytes) } else { None };
            Arc::new(column.values().map(bytes).collect::<BinaryArray>())
        }
        DataType::Text(_) | DataType::Json { .. } => Arc::new(match column.plain() {
            Column::Text(views) => {
                let bytes = views.lengths().map(|length| length as usize).sum();
                let mut texts = StringBuilder::with_capacity(views.len(), bytes);
                texts.extend(&views);
                texts.finish()
            }
            _ => StringArray::new_null(column.len()),
        }),
        _ => texts(column, ty),
    }
}

/// Each value as it is written out.
pub fn texts(column: &Column, ty: DataType) -> ArrayRef {
    let text = |value: Value| (!value.is_null()).then(|| value.to_text(ty));
    Arc::new(column.values().map(text).collect::<StringArray>())
}

/// Shares the column's memory if that has the width of the type.
pub fn exact<T: ArrowPrimitiveType<Native: TryFrom<i128>>>(column: &Column) -> PrimitiveArray<T> {
    let values = match (column, size_of::<T::Native>()) {
        (Column::Int32(array), 4) => array.values().inner().clone().into(),
        (Column::Int64(array), 8) => array.values().inner().clone().into(),
        (Column::Int128(array), 16) => array.values().inner().clone().into(),
        _ => amp::with_exact!(column, values => converted::<T>(values),
            _ => vec![T::default_value(); column.len()])
        .into(),
    };
    PrimitiveArray::new(values, column.nulls())
}

/// What lies under a NULL may not fit.
fn converted<T: ArrowPrimitiveType<Native: TryFrom<i128>>>(
    values: &[impl Copy + Into<i128>],
) -> Vec<T::Native> {
    values.iter().map(|&value| value.into().try_into().unwrap_or_default()).collect()
}
