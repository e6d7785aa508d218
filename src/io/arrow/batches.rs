//! Reads a program's record batches, as the Parquet reader reads a file's.

use amp::DataType;
use arrow_array::RecordBatch;
use arrow_schema::{Field, SchemaRef};

use super::{Converter, arrays};
use crate::error::Result;
use crate::io::bad_data;
use crate::io::options::Load;
use crate::io::part::{Part, Reading, Wanted};
use crate::io::spelling::TextExtent;

/// Enough to be worth a thread, and few enough that a cancellation is soon seen.
const PART_ROWS: usize = 32_768;

/// Rows in memory. The schema stands apart, since there may be no batch.
#[derive(Debug)]
pub struct ArrowData {
    pub schema: SchemaRef,
    pub batches: Vec<RecordBatch>,
}

pub struct ArrowSource<'a> {
    data: &'a ArrowData,
    names: Vec<String>,
    converter: Converter<'a>,
}

impl<'a> ArrowSource<'a> {
    pub fn open(load: &'a Load, data: &'a ArrowData) -> Result<Self> {
        let fields = data.schema.fields();
        let has_types = |batch: &RecordBatch| {
            let types = batch.columns().iter().map(|array| array.data_type());
            types.eq(fields.iter().map(|field| field.data_type()))
        };
        if !data.batches.iter().all(has_types) {
            return Err(bad_data("A record batch has other types than its schema."));
        }
        let typed = fields.iter().map(|field| (&**field, is_uuid(field)));
        Ok(Self {
            data,
            names: fields.iter().map(|field| field.name().clone()).collect(),
            converter: Converter::new(&load.path, "Arrow", &load.options, typed)?,
        })
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Arrow's types, with text as long as the longest.
    pub fn infer(&self, reading: &Reading) -> Result<Vec<Option<DataType>>> {
        let fitted = |(field, ty): (usize, Option<DataType>)| {
            if !ty.is_some_and(DataType::is_text) {
                return Ok(ty);
            }
            let mut extent = TextExtent::default();
            for batch in &self.data.batches {
                reading.check_cancel()?;
                arrays::measure_texts(batch.column(field), &mut extent);
            }
            Ok(Some(extent.data_type()))
        };
        let fields = self.converter.types.iter().copied().enumerate().collect();
        reading.workers.map(fields, fitted).into_iter().collect()
    }

    pub fn parts<'p>(
        &'p self,
        wanted: &'p [Wanted],
        reading: &'p Reading,
    ) -> impl Iterator<Item = Result<Part>> + 'p {
        let mut slices = self.slices();
        let part = move |(slice, rows_before): (RecordBatch, u64)| {
            let arrays: Vec<_> =
                wanted.iter().map(|target| (slice.column(target.field), None)).collect();
            let lines = (rows_before + 1..=rows_before + slice.num_rows() as u64).collect();
            Ok(self.converter.part(&arrays, wanted, lines))
        };
        let next_parts = move || {
            let group: Vec<_> = slices.by_ref().take(2 * reading.workers.threads()).collect();
            let rows = group.iter().map(|(slice, _)| slice.num_rows() as u64).sum();
            let parts: Vec<_> = match reading.workers.lanes(rows) {
                1 => group.into_iter().map(part).collect(),
                _ => reading.workers.map(group, part),
            };
            (!parts.is_empty()).then_some(parts)
        };
        std::iter::from_fn(next_parts).flatten()
    }

    /// Each with the number of rows before it.
    fn slices(&self) -> impl Iterator<Item = (RecordBatch, u64)> {
        let slices = self.data.batches.iter().flat_map(|batch| {
            let starts = (0..batch.num_rows()).step_by(PART_ROWS);
            starts.map(|start| batch.slice(start, PART_ROWS.min(batch.num_rows() - start)))
        });
        slices.scan(0, |rows, slice| {
            let before = std::mem::replace(rows, *rows + slice.num_rows() as u64);
            Some((slice, before))
        })
    }
}

fn is_uuid(field: &Field) -> bool {
    field.extension_type_name() == Some("arrow.uuid")
}
