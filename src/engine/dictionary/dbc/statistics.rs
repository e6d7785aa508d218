//! The DBC views of statistics. They differ only in which rows they have.

use amp::DataType;

use super::columns::column_id;
use super::definition::*;
use crate::engine::dictionary::codes::{self, ListedIndex};
use crate::engine::statistics::column_names;
use crate::sql::catalog::Table;
use crate::sql::catalog::statistics::Histogram;

/// A histogram, or with none the table's summary, which is its row count.
#[derive(Clone, Copy)]
struct Entry<'a> {
    table: &'a Table,
    /// From 1, and 0 for the summary.
    id: u32,
    histogram: Option<&'a Histogram>,
    rows: u64,
    time_us: i64,
}

fn entries(listed: Listed<'_>) -> impl Iterator<Item = Entry<'_>> {
    let counted = listed.tables_by_age().filter_map(|table| Some((table, table.statistics.rows?)));
    counted.flat_map(|(table, rows)| {
        let summary =
            Entry { table, id: 0, histogram: None, rows, time_us: table.statistics.time_us };
        let histograms =
            (1..).zip(&table.statistics.histograms).map(move |(id, histogram)| Entry {
                table,
                id,
                histogram: Some(histogram),
                rows: histogram.rows,
                time_us: histogram.time_us,
            });
        std::iter::once(summary).chain(histograms)
    })
}

impl<'a> Entry<'a> {
    fn column_count(self) -> usize {
        self.histogram
            .map_or(0, |histogram| histogram.columns.len() + usize::from(histogram.with_partition))
    }

    /// PARTITION's id is 0.
    fn column_ids(self) -> Option<String> {
        let histogram = self.histogram?;
        let ids = histogram.with_partition.then_some(0).into_iter();
        let ids = ids.chain(histogram.columns.iter().map(|position| column_id(*position)));
        Some(ids.map(|id| id.to_string()).collect::<Vec<_>>().join(","))
    }

    /// The index on exactly its columns.
    fn index(self) -> Option<ListedIndex<'a>> {
        let histogram = self.histogram.filter(|histogram| !histogram.with_partition)?;
        codes::indexes(self.table).find(|index| index.key.is_on(&histogram.columns))
    }

    fn figure(self, read: fn(&Histogram) -> u64) -> Option<f64> {
        self.histogram.map(|histogram| read(histogram) as f64)
    }

    /// In hundredths of a percent, and 0 if every row was read.
    fn sample_size(self) -> Option<u64> {
        self.histogram
            .map(|histogram| (histogram.sample_percent.unwrap_or(0.0) * 100.0).round() as u64)
    }
}

/// The view of the entries that pass a test.
macro_rules! statistics_view {
    ($is_listed:expr) => {
        view!(|_context, listed| for entry @ Entry { table, id, histogram, rows, time_us }
            in entries(listed).filter($is_listed) =>
            "DatabaseName": name() => table.database.as_str(),
            "TableName": name() => table.name.as_str(),
            "ColumnName": SQL => histogram.map(|histogram| column_names(table, histogram)),
            "FieldIdList": text(1000) => entry.column_ids(),
            "StatsName": name() => histogram.and_then(|histogram| histogram.name.as_deref()),
            "ExpressionCount": SMALLINT => count(entry.column_count()),
            "StatsId": INTEGER => id,
            "StatsType": LETTER => "T",
            "StatsSource": LETTER,
            "ValidStats": LETTER => "T",
            "DBSVersion": text(32),
            "IndexNumber": SMALLINT => entry.index().map(|index| index.number()),
            "SampleSignature": text(256),
            "SampleSizePct": DataType::decimal(5, 2) => entry.sample_size(),
            "ThresholdSignature": text(512),
            "MaxIntervals": SMALLINT =>
                histogram.and_then(|histogram| histogram.max_intervals).map(count),
            "MaxValueLength": INTEGER,
            "RowCount": FLOAT => rows as f64,
            "UniqueValueCount": FLOAT => entry.figure(|histogram| histogram.distinct),
            "PNullUniqueValueCount": FLOAT,
            "NullCount": FLOAT => entry.figure(|histogram| histogram.nulls),
            "AllNullCount": FLOAT => entry.figure(|histogram| histogram.all_nulls),
            "HighModeFreq": FLOAT => entry.figure(|histogram| histogram.mode_rows),
            "PNullHighModeFreq": FLOAT,
            "StatsSkipCount": INTEGER => 0,
            "CreateTimeStamp": TIMESTAMP_0,
            "LastCollectTimeStamp": TIMESTAMP_0 => whole_seconds(time_us),
            "LastAlterTimeStamp": TIMESTAMP_0 => whole_seconds(time_us),
            "BLCCompRatio": INTEGER,
            "IndexName": name() => entry.index().and_then(|index| index.name),
        )
    };
}

pub fn all() -> Definition {
    statistics_view!(|_context| true).without(&["IndexName"])
}

pub fn summaries() -> Definition {
    statistics_view!(|entry| entry.column_count() == 0)
}

pub fn on_one_column() -> Definition {
    statistics_view!(|entry| entry.column_count() == 1).without(&["IndexName"])
}

pub fn on_several_columns() -> Definition {
    statistics_view!(|entry| entry.column_count() > 1).without(&["IndexName"])
}

pub fn on_indexes() -> Definition {
    statistics_view!(|entry| entry.index().is_some())
}
