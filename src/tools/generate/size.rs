//! The sizes of generated rows: how wide they are made, and whether they fit in memory.

use amp::{DataType, RowLayout, Value};

use super::axis::{string, string_length, symbols};
use super::describe::described;
use super::grid::Grid;
use crate::error::{Code, Error, Result};
use crate::render::output::text::{grouped, size};
use crate::sql::catalog::Table;
use crate::sql::optimize::{declared_length, declared_row_bytes};

/// Real bytes: a stored row's id, a string's view, an index's row, and a value while it is being
/// dealt.
const ROW_ID_BYTES: f64 = 16.0;
const VIEW_BYTES: f64 = 16.0;
const INDEX_ROW_BYTES: f64 = 48.0;
const VALUE_BYTES: f64 = 64.0;
/// Real bytes for each row, and for each of its columns, while a table is being made.
const WORKING_BYTES: f64 = 80.0;
const CODE_BYTES: f64 = 4.0;
/// Rows are numbered in 32 bits.
const MAX_ROWS: f64 = 2e9;
/// The rows from which the average width is judged.
const SAMPLE_ROWS: usize = 4096;

fn row_bytes(table: &Table) -> f64 {
    described(table).row_bytes.unwrap_or_else(|| declared_row_bytes(table))
}

/// Refuses tables, each with its number of rows, that would pass the limit or the process's memory.
pub fn check_memory(tables: &[(&Table, usize)], fraction: f64, limit_bytes: u64) -> Result<()> {
    let (mut stored, mut working, mut rows) = (0.0, 0.0_f64, 0.0);
    for (table, count) in tables {
        let (count, columns) = (*count as f64, table.columns.len() as f64);
        let strings =
            table.columns.iter().filter(|column| string_length(column.ty).is_some()).count() as f64;
        let indexes = table.layout.indexes.len() as f64;
        let row =
            row_bytes(table) + ROW_ID_BYTES + strings * VIEW_BYTES + indexes * INDEX_ROW_BYTES;
        let values = |column| {
            described(table)
                .histogram(&[column])
                .map_or(count / 2.0, |histogram| count.min(histogram.distinct as f64))
        };
        let values: f64 = (0..table.columns.len()).map(values).sum();
        stored += count * row * if table.layout.fallback { 2.0 } else { 1.0 };
        working =
            working.max(count * (WORKING_BYTES + columns * CODE_BYTES) + values * VALUE_BYTES);
        rows += count;
    }
    let room_bytes = amp::host::room_bytes().filter(|&room| room < limit_bytes);
    let limit_bytes = room_bytes.unwrap_or(limit_bytes).max(1);
    let excess = ((stored + working) / limit_bytes as f64).max(rows / MAX_ROWS);
    if excess <= 1.0 {
        return Ok(());
    }
    let digits = libm::log10(excess / fraction).ceil().max(1.0) as usize;
    let message = format!(
        "{} rows would need about {} of memory, and the limit is {} and {} rows.",
        grouped(rows as u64),
        size((stored + working) as u64),
        size(limit_bytes),
        grouped(MAX_ROWS as u64)
    );
    let otherwise = match room_bytes {
        Some(_) => ". The limit is what is left of the real memory that this process may have",
        None => ", or if the machine has the memory, raise memory_limit_bytes",
    };
    let hint = format!("Add FRACTION 0.{:0>digits$}{otherwise}.", 1);
    Err(Error::new(Code::OutOfMemory, message).with_hint(hint))
}

/// Lengthens the strings of the `fillers`, columns of which nothing is known, until rows are as
/// wide as in production. Each gets the same share of its declared length.
pub fn pad(table: &Table, grid: &mut Grid, fillers: &[usize]) {
    let all: Vec<usize> = (0..table.columns.len()).collect();
    let sample = grid.batch(&all).slice(0, grid.rows.min(SAMPLE_ROWS));
    let layout = RowLayout::of_types(table.columns.iter().map(|column| column.ty));
    let missing = row_bytes(table) - layout.total_bytes(&sample) as f64 / sample.rows.max(1) as f64;
    let varying = || {
        fillers
            .iter()
            .map(|at| (*at, table.columns[*at].ty))
            .filter(|(_, ty)| ty.fixed_bytes().is_none())
    };
    let room: f64 = varying().map(|(_, ty)| declared_length(ty)).sum();
    for (column, ty) in varying() {
        let Some(length) = string_length(ty) else { continue };
        let symbol_bytes = ty.text().map_or(1, |text| text.charset.bytes_per_character());
        let extra =
            (missing / room * declared_length(ty) / f64::from(symbol_bytes)).round() as usize;
        for (value, _) in
            grid.tallies[column].entries.iter_mut().filter(|(value, _)| !value.is_null())
        {
            let mut text = symbols(value);
            text.resize(length.min(text.len() + extra), '.'.into());
            *value = string(&text, ty);
        }
    }
    for (tally, column) in grid.tallies.iter_mut().zip(&table.columns) {
        for (value, _) in &mut tally.entries {
            if let (Value::Bytes(bytes), DataType::Byte(length)) = (value, column.ty) {
                bytes.resize(length as usize, 0);
            }
        }
    }
}
