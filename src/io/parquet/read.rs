//! Reads Parquet.

use std::fmt::Display;
use std::fs::File;
use std::sync::Arc;

use amp::DataType;
use arrow_schema::{DataType as Arrow, FieldRef, Fields, TimeUnit};
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader,
};
use parquet::arrow::{ProjectionMask, parquet_to_arrow_field_levels};
use parquet::basic::{LogicalType, Type as PhysicalType};
use parquet::schema::types::TypePtr;

use super::TYPES_KEY;
use super::batches::{Decoded, Decoder, Rounds};
use super::pages::{CheckedFile, SharedFile};
use crate::error::Result;
use crate::io::arrow::{Converter, arrays};
use crate::io::bad_data;
use crate::io::options::Options;
use crate::io::panics::without_panic;
use crate::io::part::{Part, Reading, Wanted};
use crate::io::spelling::TextExtent;

const BATCH_ROWS: usize = 16_384;
const BATCH_BYTES: usize = 16 << 20;

pub struct ParquetFile<'a> {
    path: &'a str,
    file: Arc<SharedFile>,
    metadata: ArrowReaderMetadata,
    names: Vec<String>,
    converter: Converter<'a>,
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
        let is_uuid = |stored: &TypePtr| {
            stored.get_basic_info().logical_type_ref() == Some(&LogicalType::Uuid)
        };
        let fields = metadata.schema().fields().iter().map(|field| &**field);
        let converter =
            Converter::new(path, "Parquet", options, fields.zip(stored.iter().map(is_uuid)))?;
        let names = metadata.schema().fields().iter().map(|field| field.name().clone()).collect();
        let file = Arc::new(SharedFile::new(file));
        Ok(Self { path, file, metadata, names, converter })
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
        if let Some(listed) = listed.filter(|listed| listed.len() == self.converter.types.len()) {
            return Ok(listed);
        }
        let mut types = self.converter.types.clone();
        let texts: Vec<usize> =
            (0..types.len()).filter(|&field| types[field].is_some_and(DataType::is_text)).collect();
        let mut extents = vec![TextExtent::default(); texts.len()];
        let decoders = texts.iter().map(|&field| self.decoder(Some(field), BATCH_ROWS, None));
        let decoders = decoders.collect::<Result<_>>()?;
        for batch in Rounds::new(self.path, decoders, &reading.workers).flatten() {
            reading.check_cancel()?;
            for (array, extent) in batch?.columns.iter().zip(&mut extents) {
                arrays::measure_texts(array, extent);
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
            let mut nanos = nanos.iter();
            let with_nanos = |(array, target): (_, &Wanted)| {
                (array, if self.is_int96(target.field) { nanos.next() } else { None })
            };
            let arrays: Vec<_> = values.iter().zip(wanted).map(with_nanos).collect();
            self.converter.part(
                &arrays,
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
