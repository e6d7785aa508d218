//! Statistics as rows: HELP STATISTICS.

use amp::{DataType, Value};

use super::column_group::ColumnGroup;
use super::export::TIMESTAMP;
use crate::engine::outcome::Listing;
use crate::sql::catalog::statistics::Histogram;
use crate::sql::catalog::{Statistics, Table};

fn columns<const N: usize>(columns: [(&str, DataType); N]) -> Vec<(String, DataType)> {
    columns.map(|(name, ty)| (name.to_owned(), ty)).to_vec()
}

/// With `whole_table`, a first row named `*` gives the row count.
pub fn help(table: &Table, statistics: &Statistics, whole_table: bool) -> Listing {
    let row = |time_us: i64, count: u64, names: String| {
        let time = Value::from(time_us).to_text(TIMESTAMP).replace('-', "/");
        let (date, time) = time.get(2..).and_then(|time| time.split_once(' ')).unwrap_or_default();
        vec![date.into(), time.into(), with_commas(count).into(), names.into()]
    };
    let summary = statistics
        .rows
        .filter(|_| whole_table)
        .map(|rows| row(statistics.time_us, rows, "*".to_owned()));
    let histograms = statistics.histograms.iter().map(|histogram| {
        let names = histogram.name.clone().unwrap_or_else(|| column_names(table, histogram));
        row(histogram.time_us, histogram.distinct, names)
    });
    Listing {
        columns: columns([
            ("Date", DataType::char(8)),
            ("Time", DataType::char(8)),
            ("Unique Values", DataType::varchar(26)),
            ("Column Names", DataType::TEXT),
        ]),
        rows: summary.into_iter().chain(histograms).collect(),
    }
}

/// With commas between them.
pub fn column_names(table: &Table, histogram: &Histogram) -> String {
    ColumnGroup::of(histogram).label(table)
}

fn with_commas(count: u64) -> String {
    match count / 1000 {
        0 => count.to_string(),
        thousands => format!("{},{:03}", with_commas(thousands), count % 1000),
    }
}
