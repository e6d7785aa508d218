//! Writes Parquet. What Parquet has no type for, such as an interval, a time with its zone or a
//! NUMBER with a floating point, is written as text.

use std::io;
use std::sync::Arc;

use amp::{Batch, Column, DataType};
use arrow_array::RecordBatch;
use arrow_schema::{Field, Schema, SchemaRef};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::WriterProperties;

use super::TYPES_KEY;
use crate::io::arrow::export::array;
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
