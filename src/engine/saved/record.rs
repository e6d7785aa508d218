//! The records of format versions 1 and 2. Saved files depend on every field and variant here, and
//! on their order.
//!
//! A file is `System`, then for each table a `Table` and its shares, then `End`. A share is one
//! AMP's part of the table or of an index: its `Rows`, then a `Share`.

use amp::storage::RowId;
use amp::{Batch, Column, RowHash, Value};
use bincode::{Decode, Encode};

use crate::sql::catalog::statistics::{Histogram, Interval, Statistics};

#[derive(Debug, Encode, Decode)]
pub enum Record {
    System {
        /// The number of AMPs at first, and after each reconfiguration. It gives the hash map.
        amp_history: Vec<u32>,
        /// The statements that make the catalog.
        definitions: Vec<String>,
        /// Keeps random values from repeating after reopening.
        plans_run: u64,
    },
    Table(Box<TableRecord>),
    Rows(RowsRecord),
    Share {
        amp: u32,
        /// A position among the table's indexes, or the base table.
        index: Option<u32>,
        block_rows: Vec<u32>,
        highest_uniqueness: u32,
    },
    End,
}

#[derive(Debug, Encode, Decode)]
pub struct TableRecord {
    pub database: String,
    pub name: String,
    pub created: i64,
    pub altered: i64,
    /// One for each column.
    pub next_identities: Vec<Option<i128>>,
    pub statistics: StatisticsRecord,
    /// Those from which its rows were generated.
    pub source_statistics: Option<StatisticsRecord>,
}

#[derive(Debug, Encode, Decode)]
pub struct RowsRecord {
    /// Partition, row hash and uniqueness value.
    ids: Vec<(u64, u32, u32)>,
    columns: Vec<Vec<ValueRecord>>,
}

#[derive(Debug, Encode, Decode)]
enum ValueRecord {
    Null,
    Bool(bool),
    Exact(i128),
    Float(f64),
    Text(String),
    Bytes(Vec<u8>),
}

#[derive(Debug, Encode, Decode)]
pub struct StatisticsRecord {
    rows: Option<u64>,
    assumed: bool,
    row_bytes: Option<f64>,
    rows_per_block: Option<f64>,
    time_us: i64,
    histograms: Vec<HistogramRecord>,
}

#[derive(Debug, Encode, Decode)]
struct HistogramRecord {
    columns: Vec<u32>,
    with_partition: bool,
    name: Option<String>,
    /// Rows, rows with a NULL, rows with only NULLs, distinct values, and the rows of the mode.
    counts: [u64; 5],
    min: Vec<ValueRecord>,
    max: Vec<ValueRecord>,
    frequent: Vec<(Vec<ValueRecord>, u64)>,
    intervals: Vec<IntervalRecord>,
    sample_percent: Option<f64>,
    max_intervals: Option<u32>,
    time_us: i64,
}

#[derive(Debug, Encode, Decode)]
struct IntervalRecord {
    max: Vec<ValueRecord>,
    mode: Vec<ValueRecord>,
    /// The rows of the mode and of the rarest value, then the other values and their rows.
    counts: [u64; 4],
}

fn records<V: std::borrow::Borrow<Value>>(values: impl IntoIterator<Item = V>) -> Vec<ValueRecord> {
    let record = |value: V| match value.borrow() {
        Value::Null => ValueRecord::Null,
        Value::Bool(value) => ValueRecord::Bool(*value),
        Value::Int(value) => ValueRecord::Exact(*value),
        Value::Float(value) => ValueRecord::Float(*value),
        Value::Text(value) => ValueRecord::Text(value.to_string()),
        Value::Bytes(value) => ValueRecord::Bytes(value.to_vec()),
    };
    values.into_iter().map(record).collect()
}

fn values(records: Vec<ValueRecord>) -> Vec<Value> {
    let value = |record| match record {
        ValueRecord::Null => Value::Null,
        ValueRecord::Bool(value) => Value::Bool(value),
        ValueRecord::Exact(value) => Value::Int(value),
        ValueRecord::Float(value) => Value::Float(value),
        ValueRecord::Text(value) => Value::Text(value),
        ValueRecord::Bytes(value) => Value::Bytes(value),
    };
    records.into_iter().map(value).collect()
}

impl RowsRecord {
    pub fn new(ids: &[RowId], rows: &Batch) -> Self {
        let ids = ids.iter().map(|id| (id.partition, id.hash.0, id.uniqueness)).collect();
        Self { ids, columns: rows.columns.iter().map(|column| records(column.values())).collect() }
    }

    /// `None` unless it has `width` columns, each with a value for every row.
    pub fn into_rows(self, width: usize) -> Option<(Vec<RowId>, Batch)> {
        let rows = self.ids.len();
        if self.columns.len() != width || self.columns.iter().any(|column| column.len() != rows) {
            return None;
        }
        let id =
            |(partition, hash, uniqueness)| RowId { partition, hash: RowHash(hash), uniqueness };
        let columns =
            self.columns.into_iter().map(|column| Column::from_values(&values(column))).collect();
        Some((self.ids.into_iter().map(id).collect(), Batch::new(columns, rows)))
    }
}

impl From<&Statistics> for StatisticsRecord {
    fn from(
        &Statistics { rows, assumed, row_bytes, rows_per_block, time_us, ref histograms, .. }: &Statistics,
    ) -> Self {
        let interval = |own: &Interval| IntervalRecord {
            max: records(&own.max),
            mode: records(&own.mode),
            counts: [own.mode_rows, own.low_rows, own.other_values, own.other_rows],
        };
        let histogram = |own: &Histogram| HistogramRecord {
            columns: own.columns.iter().map(|column| *column as u32).collect(),
            with_partition: own.with_partition,
            name: own.name.clone(),
            counts: [own.rows, own.nulls, own.all_nulls, own.distinct, own.mode_rows],
            min: records(&own.min),
            max: records(&own.max),
            frequent: own.frequent.iter().map(|(value, rows)| (records(value), *rows)).collect(),
            intervals: own.intervals.iter().map(interval).collect(),
            sample_percent: own.sample_percent,
            max_intervals: own.max_intervals.map(|intervals| intervals as u32),
            time_us: own.time_us,
        };
        Self {
            rows,
            assumed,
            row_bytes,
            rows_per_block,
            time_us,
            histograms: histograms.iter().map(histogram).collect(),
        }
    }
}

impl From<StatisticsRecord> for Statistics {
    fn from(
        StatisticsRecord { rows, assumed, row_bytes, rows_per_block, time_us, histograms }: StatisticsRecord,
    ) -> Self {
        let interval = |IntervalRecord {
                            max,
                            mode,
                            counts: [mode_rows, low_rows, other_values, other_rows],
                        }| {
            Interval {
                max: values(max),
                mode: values(mode),
                mode_rows,
                low_rows,
                other_values,
                other_rows,
            }
        };
        let histogram = |own: HistogramRecord| {
            let [rows, nulls, all_nulls, distinct, mode_rows] = own.counts;
            Histogram {
                columns: own.columns.into_iter().map(|column| column as usize).collect(),
                with_partition: own.with_partition,
                name: own.name,
                rows,
                nulls,
                all_nulls,
                distinct,
                mode_rows,
                min: values(own.min),
                max: values(own.max),
                frequent: own
                    .frequent
                    .into_iter()
                    .map(|(value, rows)| (values(value), rows))
                    .collect(),
                intervals: own.intervals.into_iter().map(interval).collect(),
                sample_percent: own.sample_percent,
                max_intervals: own.max_intervals.map(|intervals| intervals as usize),
                time_us: own.time_us,
            }
        };
        Self {
            rows,
            assumed,
            row_bytes,
            rows_per_block,
            time_us,
            histograms: histograms.into_iter().map(histogram).collect(),
            ..Self::default()
        }
    }
}
