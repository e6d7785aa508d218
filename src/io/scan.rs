//! Reads some columns of a file for a tool, with no table to store them in.

use amp::cluster::Workers;
use amp::{Column, DataType};

use super::input::{Input, STANDARD_INPUT};
use super::load::Source;
use super::names::column_named;
use super::options::Load;
use super::part::{BadRow, Reading, Wanted};
use super::spelling::Marks;
use crate::engine::outcome::Notice;
use crate::error::Result;
use crate::numbers::counted;
use crate::sql::catalog::Table;

/// Takes a file's rows, a stretch at a time.
pub trait RowSink: Default {
    /// One for each column of the table that was asked for, or `None` if the file lacks it.
    fn add(&mut self, columns: &[Option<&Column>], rows: usize) -> Result<()>;
}

/// Reads those fields of the file that name columns of `table`. A bad row is passed over, and a
/// warning tells of it without showing it. The path may be [`STANDARD_INPUT`].
pub fn scan<S: RowSink>(
    mut load: Load,
    table: &Table,
    threads: usize,
    notices: &mut Vec<Notice>,
) -> Result<S> {
    let reading = Reading { workers: Workers::new(threads), cancel: None };
    (load.options.rejects, load.options.rounds) = (u64::MAX, true);
    // A pipe could not be opened again for a second pass.
    let input = match load.path.as_str() {
        STANDARD_INPUT => Input::standard(&reading)?,
        path => Input::open(path, &reading)?,
    };
    loop {
        let mut found = Vec::new();
        match read_once(input.clone(), &load, table, &reading, &mut found)? {
            Pass::Done(sink) => {
                notices.append(&mut found);
                return Ok(sink);
            }
            Pass::Again(marks) => load.options.marks = Some(marks),
        }
    }
}

enum Pass<S> {
    Done(S),
    /// A value has shown how the file's numbers are spelled.
    Again(Marks),
}

fn read_once<S: RowSink>(
    input: Input,
    load: &Load,
    table: &Table,
    reading: &Reading,
    notices: &mut Vec<Notice>,
) -> Result<Pass<S>> {
    let source = Source::of_input(input, load, Some(table), reading, notices)?;
    let mut positions = vec![None; table.columns.len()];
    let mut wanted = Vec::new();
    for (field, name) in source.names().iter().enumerate() {
        // An export of a join may have a column twice.
        if let Some(column) = column_named(table, name).filter(|at| positions[*at].is_none()) {
            positions[column] = Some(wanted.len());
            wanted.push(Wanted { field, column: table.columns[column].clone() });
        }
    }
    let mut sink = S::default();
    let (mut bad_rows, mut first_fault) = (0, None);
    for part in source.parts(&wanted, reading)? {
        let part = part?;
        let mut ambiguous = part.bad_rows.iter().filter(|row| row.fault.is_ambiguous);
        if let Some(first) = ambiguous.clone().next() {
            let shown = ambiguous.find_map(|row| marks_of_count(row, table));
            let error = &first.fault.error;
            let refusal = error.clone().reworded(describe(first, load, &source));
            let refusal = refusal.with_hint(error.hint().unwrap_or_default());
            return shown.filter(|_| load.options.marks.is_none()).map(Pass::Again).ok_or(refusal);
        }
        bad_rows += part.bad_rows.len();
        first_fault =
            first_fault.or_else(|| part.bad_rows.first().map(|row| describe(row, load, &source)));
        let columns: Vec<_> =
            positions.iter().map(|at| at.map(|at: usize| &part.batch.columns[at])).collect();
        sink.add(&columns, part.batch.rows)?;
    }
    notices.extend(first_fault.map(|first| {
        let rows = counted(bad_rows as f64, "row");
        Notice::Warning(format!("Passed over {rows} that could not be read. The first: {first}"))
    }));
    Ok(Pass::Done(sink))
}

/// In a column of whole numbers, the mark of 7,573 must part thousands.
fn marks_of_count(row: &BadRow, table: &Table) -> Option<Marks> {
    let column = &table.columns[table.column_position(row.fault.column.as_ref()?)?];
    let value = row.fault.value.as_ref().filter(|value| !value.trim_end().ends_with("000"))?;
    let marks = if value.contains(',') { Marks::Point } else { Marks::Comma };
    (column.ty == DataType::BigInt).then_some(marks)
}

/// The row's text may hold a password, so only a value that is a number is shown.
fn describe(row: &BadRow, load: &Load, source: &Source) -> String {
    let column = row.fault.column.as_ref().map(|column| format!(", column {column}"));
    let value = row.fault.value.as_ref().filter(|_| row.fault.is_ambiguous);
    format!(
        "{}, {} {}{}{}: {}",
        load.path,
        source.row_word(),
        row.line,
        column.unwrap_or_default(),
        value.map(|value| format!(", value {}", super::shown(value))).unwrap_or_default(),
        row.fault.error.message()
    )
}
