//! Reads Parquet. A value that its column's type does not plainly hold is read as its text would
//! be.

use std::cell::Cell;
use std::fmt::Display;
use std::fs::File;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Once};

use amp::{Batch, CastOptions, Column, DataType, NO_ROW, Value};
use arrow_array::RecordBatch;
use arrow_schema::DataType as Arrow;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader,
};
use parquet::arrow::{ProjectionMask, parquet_to_arrow_field_levels};
use parquet::basic::LogicalType;

use super::pages::CheckedFile;
use super::{TYPES_KEY, arrays};
use crate::error::{Code, Error, Result};
use crate::io::csv::CsvWriter;
use crate::io::options::Options;
use crate::io::part::{Fault, Faults, Part, Reading, Wanted};
use crate::io::spelling::{Marks, Spelling, TextExtent, Written, read_column};
use crate::io::{bad_data, cannot_read};
use crate::sql::catalog;

const BATCH_ROWS: usize = 16_384;
const BATCH_BYTES: usize = 16 << 20;

pub struct ParquetFile<'a> {
    path: &'a str,
    options: &'a Options,
    file: Arc<File>,
    metadata: ArrowReaderMetadata,
    names: Vec<String>,
    /// `None` for a field that is ignored.
    types: Vec<Option<DataType>>,
}

impl<'a> ParquetFile<'a> {
    pub fn open(path: &'a str, options: &'a Options) -> Result<Self> {
        let file = File::open(path).map_err(|error| cannot_read(path, error))?;
        // Without Arrow's own schema, each Parquet type arrives in one form.
        let plain = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
        let metadata = guarded(path, || ArrowReaderMetadata::load(&file, plain))?;
        let groups =
            metadata.metadata().row_groups().iter().map(|group| i128::from(group.num_rows()));
        if groups.sum::<i128>() != i128::from(metadata.metadata().file_metadata().num_rows()) {
            return Err(bad_data(format!(
                "{path} cannot be read as Parquet: its counts of rows disagree."
            )));
        }
        let stored = metadata.parquet_schema().root_schema().get_fields();
        let mut types = Vec::new();
        for (field, stored) in metadata.schema().fields().iter().zip(stored) {
            let is_uuid = stored.get_basic_info().logical_type_ref() == Some(&LogicalType::Uuid);
            types.push(match arrays::sql_type(field.data_type(), is_uuid) {
                _ if options.ignores(field.name()) => None,
                None => return Err(unsupported(path, field.name(), field.data_type())),
                ty => ty,
            });
        }
        let names = metadata.schema().fields().iter().map(|field| field.name().clone()).collect();
        Ok(Self { path, options, file: file.into(), metadata, names, types })
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The types that ampsim listed in the file, or else Parquet's, with text as long as the
    /// longest.
    pub fn infer(&self, reading: &Reading) -> Result<Vec<Option<DataType>>> {
        let pairs =
            self.metadata.metadata().file_metadata().key_value_metadata().into_iter().flatten();
        let mut lists =
            pairs.filter(|pair| pair.key == TYPES_KEY).filter_map(|pair| pair.value.as_deref());
        let listed = lists.find_map(listed_types);
        if let Some(listed) = listed.filter(|listed| listed.len() == self.types.len()) {
            return Ok(listed);
        }
        let mut types = self.types.clone();
        let texts: Vec<usize> =
            (0..types.len()).filter(|&field| types[field].is_some_and(DataType::is_text)).collect();
        let mut extents = vec![TextExtent::default(); texts.len()];
        for batch in self.batches(&texts)?.take_while(|_| !texts.is_empty()) {
            reading.check_cancel()?;
            for (array, extent) in batch?.columns().iter().zip(&mut extents) {
                arrow_array::cast::AsArray::as_string::<i32>(array)
                    .iter()
                    .flatten()
                    .for_each(|text| extent.add(text));
            }
        }
        texts
            .iter()
            .zip(extents)
            .for_each(|(&field, extent)| types[field] = Some(extent.data_type()));
        Ok(types)
    }

    /// `wanted` is in the order of the file's fields.
    pub fn parts<'p>(&'p self, wanted: &'p [Wanted]) -> Result<impl Iterator<Item = Result<Part>>> {
        let fields: Vec<usize> = wanted.iter().map(|own| own.field).collect();
        let mut rows_before = 0;
        Ok(self.batches(&fields)?.map(move |batch| {
            let batch = batch?;
            let first = rows_before + 1;
            rows_before += batch.num_rows() as u64;
            Ok(self.part(&batch, wanted, (first..=rows_before).collect()))
        }))
    }

    fn batches(
        &self,
        fields: &[usize],
    ) -> Result<impl Iterator<Item = Result<RecordBatch>> + use<'_>> {
        let file = CheckedFile {
            file: Arc::clone(&self.file),
            metadata: Arc::clone(self.metadata.metadata()),
        };
        let mut reader = guarded(self.path, || {
            let schema = self.metadata.parquet_schema();
            let levels = parquet_to_arrow_field_levels(
                schema,
                ProjectionMask::roots(schema, fields.iter().copied()),
                None,
            )?;
            // Room for values of a fixed length is taken before any is read.
            let row_bytes: usize = fields
                .iter()
                .map(|&field| fixed_bytes(self.metadata.schema().field(field).data_type()))
                .sum();
            let rows = (BATCH_BYTES / row_bytes.max(1)).clamp(1, BATCH_ROWS);
            ParquetRecordBatchReader::try_new_with_row_groups(&levels, &file, rows, None)
        })?;
        Ok(std::iter::from_fn(move || guarded(self.path, || reader.next().transpose()).transpose()))
    }

    fn part(&self, batch: &RecordBatch, wanted: &[Wanted], lines: Vec<u64>) -> Part {
        let mut faults = Faults::new();
        let types: Vec<DataType> = wanted.iter().filter_map(|own| self.types[own.field]).collect();
        let (mut stored, mut converted) = (Vec::new(), Vec::new());
        for ((array, own), &ty) in batch.columns().iter().zip(wanted).zip(&types) {
            let column = in_range(arrays::column(array, ty), ty, &own.column, &mut faults);
            converted.push(self.convert(&column, ty, &own.column, &mut faults));
            stored.push(column);
        }
        let (stored, batch) = (Batch::new(stored, lines.len()), Batch::new(converted, lines.len()));
        let part = Part { batch, lines, bad_rows: Vec::new() };
        part.set_apart(faults, |_, row| CsvWriter::default().record(&stored, row, &types))
    }

    fn convert(
        &self,
        column: &Column,
        from: DataType,
        to: &catalog::Column,
        faults: &mut Faults,
    ) -> Column {
        let drops_fraction = to.ty.is_integer() && from.scale() != Some(0);
        let is_plain = (from == to.ty && !from.is_bytes())
            || (from.is_numeric() && to.ty.is_numeric() && !drops_fraction);
        if is_plain && let Ok(cast) = amp::cast_column(column, from, to.ty, &CastOptions::default())
        {
            return cast;
        }
        let text = |value: Value| (!value.is_null()).then(|| value.to_text(from));
        let texts = if from.is_text() {
            column.clone()
        } else {
            Column::from_texts(column.values().map(text))
        };
        let fields = (0..texts.len()).map(|row| {
            (!texts.is_null(row)).then(|| Written { text: texts.text(row), quoted: true })
        });
        let Options { marks, dates, .. } = *self.options;
        let marks = marks.filter(|_| from.is_text()).unwrap_or(Marks::Plain);
        read_column(fields, to, Spelling { marks, dates, short_years: dates.is_some() }, faults)
    }
}

/// With a NULL and a fault in place of each value that is out of its type's range.
fn in_range(column: Column, ty: DataType, to: &catalog::Column, faults: &mut Faults) -> Column {
    let outside = arrays::rows_out_of_range(&column, ty);
    if outside.is_empty() {
        return column;
    }
    let mut rows: Vec<u32> = (0..column.len() as u32).collect();
    for row in outside {
        let value = column
            .value(row)
            .as_float()
            .map_or_else(|| column.int(row).to_string(), |float| float.to_string());
        let error = Error::new(Code::NumericOverflow, format!("It is out of the range of {ty}."));
        faults.entry(row).or_insert_with(|| Fault::from(error).of_value(to, Some(&value)));
        rows[row] = NO_ROW;
    }
    column.take_or_null(&rows)
}

/// They are checked as the table is created.
fn listed_types(list: &str) -> Option<Vec<Option<DataType>>> {
    serde_json::from_str(list).ok()
}

fn fixed_bytes(ty: &Arrow) -> usize {
    if let Arrow::FixedSizeBinary(bytes) = ty { bytes.unsigned_abs() as usize } else { 0 }
}

/// The Parquet library meets some kinds of damage with a panic. That is an error here, and is not
/// printed.
fn guarded<T, E: Display>(path: &str, read: impl FnOnce() -> Result<T, E>) -> Result<T> {
    thread_local!(static IS_READING: Cell<bool> = const { Cell::new(false) });
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !IS_READING.get() {
                usual(info)
            }
        }));
    });
    IS_READING.set(true);
    let result = panic::catch_unwind(AssertUnwindSafe(read));
    IS_READING.set(false);
    let damaged = |cause: &str| {
        let cause = cause.rsplit("Parquet error: ").next().unwrap_or(cause).trim_end_matches('.');
        bad_data(format!("{path} cannot be read as Parquet: {cause}."))
    };
    result.map_err(|_| damaged("it is damaged"))?.map_err(|error| damaged(&error.to_string()))
}

fn unsupported(path: &str, name: &str, ty: &Arrow) -> Error {
    let kind = match ty {
        Arrow::List(_) => "LIST".to_owned(),
        Arrow::Struct(_) => "STRUCT".to_owned(),
        Arrow::Map(..) => "MAP".to_owned(),
        Arrow::Interval(_) => "INTERVAL".to_owned(),
        other => other.to_string(),
    };
    Error::unsupported(format!("{path}, column {name}: Parquet's type {kind}")).with_hint(format!(
        "To leave the column out, add IGNORE ({}).",
        parser::quote_identifier(name)
    ))
}
