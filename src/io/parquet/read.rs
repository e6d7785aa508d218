//! Reads Parquet. A value that its column's type does not plainly hold is read as its text would
//! be.

use std::fmt::Display;
use std::fs::File;
use std::sync::Arc;

use amp::{Batch, CastOptions, Column, DataType, NO_ROW, Value};
use arrow_array::ArrayRef;
use arrow_array::cast::AsArray;
use arrow_schema::{DataType as Arrow, FieldRef, Fields, TimeUnit};
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader,
};
use parquet::arrow::{ProjectionMask, parquet_to_arrow_field_levels};
use parquet::basic::{LogicalType, Type as PhysicalType};

use super::batches::{Decoded, Decoder, Rounds};
use super::pages::{CheckedFile, SharedFile};
use super::{TYPES_KEY, arrays};
use crate::error::{Code, Error, Result};
use crate::io::bad_data;
use crate::io::csv::CsvWriter;
use crate::io::options::Options;
use crate::io::panics::without_panic;
use crate::io::part::{Fault, Faults, Part, Reading, Wanted};
use crate::io::spelling::{
    Marks, Spelling, TextExtent, Written, is_as_stored, read_column, too_many_digits,
};
use crate::sql::catalog;

const BATCH_ROWS: usize = 16_384;
const BATCH_BYTES: usize = 16 << 20;

pub struct ParquetFile<'a> {
    path: &'a str,
    options: &'a Options,
    file: Arc<SharedFile>,
    metadata: ArrowReaderMetadata,
    names: Vec<String>,
    /// `None` for a field that is ignored.
    types: Vec<Option<DataType>>,
}

impl<'a> ParquetFile<'a> {
    pub fn open(path: &'a str, file: Arc<File>, options: &'a Options) -> Result<Self> {
        // Without Arrow's own schema, each Parquet type arrives in one form.
        let plain = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
        let metadata = guarded(path, || ArrowReaderMetadata::load(&*file, plain))?;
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
        let file = Arc::new(SharedFile::new(file));
        Ok(Self { path, options, file, metadata, names, types })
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
        let decoders = texts.iter().map(|&field| self.decoder(Some(field), BATCH_ROWS, None));
        let decoders = decoders.collect::<Result<_>>()?;
        for batch in Rounds::new(self.path, decoders, &reading.workers).flatten() {
            reading.check_cancel()?;
            for (array, extent) in batch?.columns.iter().zip(&mut extents) {
                array.as_string::<i32>().iter().flatten().for_each(|text| extent.add(text));
            }
        }
        texts
            .iter()
            .zip(extents)
            .for_each(|(&field, extent)| types[field] = Some(extent.data_type()));
        Ok(types)
    }

    /// `wanted` is in the order of the file's fields.
    pub fn parts<'p>(
        &'p self,
        wanted: &'p [Wanted],
        reading: &'p Reading,
    ) -> Result<impl Iterator<Item = Result<Part>>> {
        let fields: Vec<usize> = wanted.iter().map(|target| target.field).collect();
        // Room for values of a fixed length is taken before any is read.
        let schema = self.metadata.schema();
        let row_bytes: usize =
            fields.iter().map(|&at| fixed_bytes(schema.field(at).data_type())).sum();
        let rows = (BATCH_BYTES / row_bytes.max(1)).clamp(1, BATCH_ROWS);
        // The library's nanoseconds wrap round after the year 2262. So an INT96 is read in
        // microseconds, and again in nanoseconds to see whether that loses any.
        let retyped = |(at, field): (usize, &FieldRef)| {
            let ty = match field.data_type() {
                _ if self.is_int96(at) => Arrow::Timestamp(TimeUnit::Microsecond, None),
                // Views leave the texts where they lie in the pages.
                Arrow::Utf8 => Arrow::Utf8View,
                ty => ty.clone(),
            };
            (**field).clone().with_data_type(ty)
        };
        let types: Fields = schema.fields().iter().enumerate().map(retyped).collect();
        let values = fields.iter().map(|&at| self.decoder(Some(at), rows, Some(&types)));
        let int96 = fields.iter().filter(|&&at| self.is_int96(at));
        let nanos = int96.map(|&at| self.decoder(Some(at), rows, None));
        let rows_alone = fields.is_empty().then(|| self.decoder(None, rows, None));
        let decoders = values.chain(nanos).chain(rows_alone).collect::<Result<_>>()?;
        let part = move |Decoded { columns, rows_before, rows }| {
            let (values, nanos) = columns.split_at(wanted.len());
            self.part(
                values,
                nanos,
                wanted,
                (rows_before + 1..=rows_before + rows as u64).collect(),
            )
        };
        let rounds = Rounds::new(self.path, decoders, &reading.workers);
        Ok(rounds.flat_map(move |round| reading.workers.map(round, |batch| batch.map(part))))
    }

    /// The old form of a timestamp, which Spark, Hive and Impala still write.
    fn is_int96(&self, field: usize) -> bool {
        let stored = &self.metadata.parquet_schema().root_schema().get_fields()[field];
        stored.is_primitive() && stored.get_physical_type() == PhysicalType::INT96
    }

    /// Reads one field, or with `None` only counts the rows. `types` are those in which to read all
    /// the file's fields, if not the usual ones.
    fn decoder(
        &self,
        field: Option<usize>,
        rows: usize,
        types: Option<&Fields>,
    ) -> Result<Decoder<'a>> {
        let file = CheckedFile {
            file: Arc::clone(&self.file),
            metadata: Arc::clone(self.metadata.metadata()),
        };
        let mut reader = guarded(self.path, || {
            let schema = self.metadata.parquet_schema();
            let levels =
                parquet_to_arrow_field_levels(schema, ProjectionMask::roots(schema, field), types)?;
            ParquetRecordBatchReader::try_new_with_row_groups(&levels, &file, rows, None)
        })?;
        let path = self.path;
        let next = move || guarded(path, || reader.next().transpose()).transpose();
        Ok(Box::new(std::iter::from_fn(next)))
    }

    /// `int96_nanos` has each INT96 column again.
    fn part(
        &self,
        values: &[ArrayRef],
        int96_nanos: &[ArrayRef],
        wanted: &[Wanted],
        lines: Vec<u64>,
    ) -> Part {
        let mut faults = Faults::new();
        let types: Vec<DataType> =
            wanted.iter().filter_map(|target| self.types[target.field]).collect();
        let mut int96_nanos = int96_nanos.iter();
        let (mut stored, mut converted) = (Vec::new(), Vec::new());
        for ((array, target), &ty) in values.iter().zip(wanted).zip(&types) {
            let column = arrays::column(array, ty, target.column.ty);
            let column = in_range(column.narrowed(), ty, &target.column, &mut faults);
            let nanos = if self.is_int96(target.field) { int96_nanos.next() } else { None };
            if !self.options.rounds {
                for row in arrays::rows_with_nanoseconds(array, nanos.unwrap_or(array)) {
                    let value = column.value(row).to_text(ty);
                    let fault =
                        || too_many_digits(target.column.ty).of_value(&target.column, Some(&value));
                    faults.entry(row).or_insert_with(fault);
                }
            }
            converted.push(self.convert(&column, ty, &target.column, &mut faults));
            stored.push(column);
        }
        let (stored, batch) = (Batch::new(stored, lines.len()), Batch::new(converted, lines.len()));
        let part = Part { batch, lines, bad_rows: Vec::new(), remarks: Default::default() };
        part.set_apart(faults, |_, row| CsvWriter::default().record(&stored, row, &types))
    }

    fn convert(
        &self,
        column: &Column,
        from: DataType,
        to: &catalog::Column,
        faults: &mut Faults,
    ) -> Column {
        if from.is_text() && to.ty.text().is_some_and(|ty| is_as_stored(column, ty)) {
            return column.clone();
        }
        let is_plain = (from == to.ty && !from.is_bytes()) || keeps_all_digits(from, to.ty);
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
        let given = self.options.spelling();
        let marks = if from.is_text() { given.marks } else { Marks::Plain };
        read_column(fields, to, Spelling { marks, ..given }, faults)
    }
}

/// Whether a cast gives each number as it is, or else fails.
fn keeps_all_digits(from: DataType, to: DataType) -> bool {
    let Some((precision, scale)) = from.digits() else { return false };
    match to {
        DataType::Float => u32::from(precision) <= f64::DIGITS,
        DataType::Number => true,
        _ => to.fixed_point().scale().is_some_and(|kept| kept >= scale),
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

fn guarded<T, E: Display>(path: &str, read: impl FnOnce() -> Result<T, E>) -> Result<T> {
    let result = without_panic(read);
    let damaged = |cause: &str| {
        let cause = cause.rsplit("Parquet error: ").next().unwrap_or(cause).trim_end_matches('.');
        bad_data(format!("{path} cannot be read as Parquet: {cause}."))
    };
    result.ok_or_else(|| damaged("it is damaged"))?.map_err(|error| damaged(&error.to_string()))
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
