//! Writes Parquet. What Parquet has no type for, such as an interval, a time with its zone or a
//! NUMBER with a floating point, is written as text.

use std::io;
use std::sync::Arc;

use amp::decimal::Rounding;
use amp::{Batch, Column, DataType, Number, Value};
use arrow_array::types::{
    ArrowPrimitiveType, Date32Type, Decimal128Type, Int8Type, Int16Type, Int32Type, Int64Type,
    Time64MicrosecondType, TimestampMicrosecondType,
};
use arrow_array::{
    ArrayRef, BinaryArray, BooleanArray, Float64Array, PrimitiveArray, RecordBatch, StringArray,
};
use arrow_schema::{Field, Schema, SchemaRef};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;

use super::TYPES_KEY;
use crate::io::compression::Compressor;

/// Keeps a column's text well under the 2 GB that an array can hold.
const SLICE_ROWS: usize = 1024;
/// A row group is held in memory until it is full.
const ROW_GROUP_BYTES: usize = 64 << 20;

pub struct ParquetWriter {
    writer: ArrowWriter<Compressor>,
    schema: SchemaRef,
    types: Vec<DataType>,
}

impl ParquetWriter {
    pub fn new(file: Compressor, names: &[String], types: &[DataType]) -> io::Result<Self> {
        let field = |(name, ty): (&String, &DataType)| {
            Field::new(name, array(&Column::Null(0), *ty).data_type().clone(), true)
        };
        let schema = Arc::new(Schema::new(names.iter().zip(types).map(field).collect::<Vec<_>>()));
        let listed: Vec<_> = types
            .iter()
            .map(|&ty| if ty == DataType::Null { DataType::Integer } else { ty })
            .collect();
        let properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_max_row_group_bytes(Some(ROW_GROUP_BYTES))
            .set_key_value_metadata(Some(vec![KeyValue::new(
                TYPES_KEY.into(),
                serde_json::to_string(&listed)?,
            )]));
        let writer = ArrowWriter::try_new(file, schema.clone(), Some(properties.build()))?;
        Ok(Self { writer, schema, types: types.to_vec() })
    }

    pub fn write(&mut self, batch: &Batch) -> io::Result<()> {
        for start in (0..batch.rows).step_by(SLICE_ROWS) {
            let slice = batch.slice(start, SLICE_ROWS.min(batch.rows - start));
            let arrays = slice
                .columns
                .iter()
                .zip(&self.types)
                .map(|(column, ty)| array(column, *ty))
                .collect();
            self.writer.write(
                &RecordBatch::try_new(self.schema.clone(), arrays).map_err(io::Error::other)?,
            )?;
        }
        Ok(())
    }

    pub fn finish(self) -> io::Result<()> {
        self.writer.into_inner()?.finish()
    }
}

fn array(column: &Column, ty: DataType) -> ArrayRef {
    let valid = || (0..column.len()).map(|row| (!column.is_null(row)).then_some(row));
    match ty {
        DataType::Boolean => {
            Arc::new(column.values().map(|value| value.as_bool()).collect::<BooleanArray>())
        }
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
        DataType::Float => {
            Arc::new(column.values().map(|value| value.as_float()).collect::<Float64Array>())
        }
        DataType::Date => Arc::new(exact::<Date32Type>(column)),
        DataType::Time { zoned: false, .. } => Arc::new(exact::<Time64MicrosecondType>(column)),
        DataType::Timestamp { zoned: false, .. } => {
            Arc::new(exact::<TimestampMicrosecondType>(column))
        }
        DataType::Byte(_) | DataType::VarByte(_) | DataType::Blob(_) => {
            let bytes = |value| if let Value::Bytes(bytes) = value { Some(bytes) } else { None };
            Arc::new(column.values().map(bytes).collect::<BinaryArray>())
        }
        DataType::Text(_) => {
            Arc::new(valid().map(|row| row.map(|row| column.text(row))).collect::<StringArray>())
        }
        _ => Arc::new(
            valid()
                .map(|row| row.map(|row| column.value(row).to_text(ty)))
                .collect::<StringArray>(),
        ),
    }
}

fn exact<T: ArrowPrimitiveType<Native: TryFrom<i128>>>(column: &Column) -> PrimitiveArray<T> {
    let values =
        column.to_i128s().iter().map(|&value| value.try_into().unwrap_or_default()).collect();
    PrimitiveArray::new(values, column.nulls())
}
