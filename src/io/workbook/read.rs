//! Turns a sheet into delimited text, so that its title, header and types are found as in CSV.
//!
//! Each row is one record. Text cells are quoted and all others are bare, which keeps them apart.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Write};
use std::sync::Arc;

use amp::temporal::{MAX_DAYS, MIN_DAYS};
use amp::{DataType, Value};
use calamine::{
    DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx, XlsxFormulaMetadata,
};

use super::{
    FIRST_TRUE_SERIAL, MAX_COLUMNS, MAX_ROWS, MILLIS_PER_DAY, NO_VALUE, UNIX_EPOCH_SERIAL,
};
use crate::engine::outcome::Notice;
use crate::error::{Error, Result};
use crate::io::input::Input;
use crate::io::options::Load;
use crate::io::panics::without_panic;
use crate::io::part::Reading;
use crate::io::{bad_data, cannot_read, shown};
use crate::sql::catalog::same_name;

/// The count of days for 1970-01-01 in a workbook whose dates count from 1904.
const UNIX_EPOCH_SERIAL_1904: i64 = 24_107;
/// The real bytes that the library takes for each byte of the workbook's shared strings.
const MEMORY_PER_SHARED_BYTE: u64 = 4;

struct Workbook<'a> {
    book: Xlsx<BufReader<Arc<File>>>,
    load: &'a Load,
    reading: &'a Reading,
}

/// A row and a column, from 0.
type Place = (u32, u32);

pub fn sheet_as_text<'a>(
    input: Input,
    load: &'a Load,
    reading: &Reading,
    notices: &mut Vec<Notice>,
) -> Result<Input<'a>> {
    let path = &load.path;
    if load.options.separator.is_some() || load.options.no_quotes {
        return Err(Error::syntax("SEPARATOR and NO QUOTES are not for a workbook"));
    }
    let file = input.into_seekable(reading)?;
    check_memory(&file, path)?;
    let convert = || {
        let book = Xlsx::new(BufReader::new(file)).map_err(|error| damaged(path, error))?;
        let mut workbook = Workbook { book, load, reading };
        let sheet = workbook.chosen_sheet(notices)?;
        workbook.as_text(&sheet)
    };
    let text = without_panic(convert).ok_or_else(|| damaged(path, "it is damaged"))??;
    Ok(Input::of_file(path, text))
}

/// Sheets are streamed, but the other parts are held whole.
fn check_memory(file: &File, path: &str) -> Result<()> {
    let mut archive = zip::ZipArchive::new(file).map_err(|error| damaged(path, error))?;
    let (mut bytes, mut has_workbook) = (0_u64, false);
    for index in 0..archive.len() {
        let part = archive.by_index_raw(index).map_err(|error| damaged(path, error))?;
        let name = String::from_utf8_lossy(part.name_raw()).to_lowercase();
        has_workbook |= name.ends_with(".rels");
        if name.ends_with(".xml") && !name.contains("worksheets") {
            bytes = bytes.saturating_add(part.size().saturating_mul(MEMORY_PER_SHARED_BYTE));
        }
    }
    if !has_workbook {
        let what = format!("{path} is a zip archive but no .xlsx workbook, and loading one");
        return Err(Error::unsupported(what).with_hint("Unpack it, or save it as .xlsx or CSV."));
    }
    Ok(amp::host::check_room(bytes, format_args!("The text of {path}"))?)
}

impl Workbook<'_> {
    /// The one that the user named, or the one with the table's name, or the only one that is more
    /// than notes.
    fn chosen_sheet(&mut self, notices: &mut Vec<Notice>) -> Result<String> {
        let Load { path, options, table, .. } = self.load;
        let mut sheets = self.book.sheets_metadata().to_vec();
        sheets.retain(|sheet| sheet.typ == SheetType::WorkSheet);
        let listed =
            |names: &[String]| names.iter().map(|name| shown(name)).collect::<Vec<_>>().join(", ");
        if let Some(wanted) = &options.sheet {
            let names: Vec<String> = sheets.into_iter().map(|sheet| sheet.name).collect();
            return names.iter().find(|name| same_name(name, wanted)).cloned().ok_or_else(|| {
                bad_data(format!("{path} has no sheet {}.", shown(wanted)))
                    .with_hint(format!("Its sheets are {}.", listed(&names)))
            });
        }
        let (mut filled, mut tables) = (Vec::new(), Vec::new());
        for sheet in sheets.into_iter().filter(|sheet| sheet.visible == SheetVisible::Visible) {
            let columns = self.columns_up_to_two(&sheet.name)?;
            tables.extend((columns > 1).then(|| sheet.name.clone()));
            filled.extend((columns > 0).then_some(sheet.name));
        }
        let namesake = filled.iter().find(|name| same_name(name, table.name.as_str()));
        let chosen = match (&filled[..], namesake, &tables[..]) {
            ([], ..) => return Err(bad_data(format!("{path} has no visible sheet with values."))),
            ([sheet], ..) => return Ok(sheet.clone()),
            (_, Some(sheet), _) | (_, _, [sheet]) => sheet,
            _ => {
                return Err(bad_data(format!("{path} has several sheets: {}.", listed(&filled)))
                    .with_hint("Name one, as in SHEET 'name'."));
            }
        };
        notices.push(Notice::Note(format!(
            "{path} has the sheets {}, and {} was read. SHEET 'name' picks another.",
            listed(&filled),
            shown(chosen)
        )));
        Ok(chosen.clone())
    }

    /// How many columns have values. A sheet of notes has one.
    fn columns_up_to_two(&mut self, sheet: &str) -> Result<u8> {
        let failed = |error| damaged(&self.load.path, error);
        let mut cells = self.book.worksheet_cells_reader(sheet).map_err(failed)?;
        let mut first = None;
        while let Some(cell) = cells.next_cell().map_err(failed)? {
            let (_, column) = cell.get_position();
            if *cell.get_value() != DataRef::Empty && *first.get_or_insert(column) != column {
                return Ok(2);
            }
        }
        Ok(first.is_some().into())
    }

    /// Visits the cells that have values, in order, but for those in the rows that are skipped. One
    /// that says it has no value is given as empty.
    fn each_cell(
        &mut self,
        sheet: &str,
        mut visit: impl FnMut(Place, &DataRef) -> io::Result<()>,
    ) -> Result<()> {
        let Load { path, options, .. } = self.load;
        let failed = |error| damaged(path, error);
        let mut cells = self.book.worksheet_cells_reader(sheet).map_err(failed)?;
        let mut previous = None;
        while let Some(cell) = cells.next_cell_with_formula_metadata().map_err(failed)? {
            self.reading.check_cancel()?;
            let (row, column) = cell.pos;
            let is_on_sheet = row < MAX_ROWS && column < MAX_COLUMNS;
            if !is_on_sheet || previous.replace(cell.pos) >= Some(cell.pos) {
                return Err(damaged(path, "a cell is out of its place"));
            }
            match (&cell.value, cell.formula) {
                _ if u64::from(row) < options.skip.unwrap_or(0) => {}
                (DataRef::Empty, None) => {}
                (DataRef::Empty, Some(_)) => {
                    let name = rust_xlsxwriter::row_col_to_cell(row, column as u16);
                    let message = format!("{path}, cell {name}: the formula has no saved result.");
                    return Err(bad_data(message)
                        .with_hint("Open the workbook in a spreadsheet program, and save it."));
                }
                (_, Some(XlsxFormulaMetadata::Normal { formula })) if formula == NO_VALUE => {
                    visit(cell.pos, &DataRef::Empty).map_err(|error| copy_failed(path, error))?;
                }
                (value, _) => visit(cell.pos, value).map_err(|error| copy_failed(path, error))?,
            }
        }
        Ok(())
    }

    fn as_text(&mut self, sheet: &str) -> Result<File> {
        let Load { path, options, .. } = self.load;
        // The size that a sheet states for itself is often wrong.
        let (mut first, mut last) = (u32::MAX, 0);
        self.each_cell(sheet, |(_, column), _| {
            (first, last) = (first.min(column), last.max(column));
            Ok(())
        })?;
        let failed = |error| copy_failed(path, error);
        let mut out = BufWriter::new(tempfile::tempfile().map_err(failed)?);
        let repeat = |out: &mut BufWriter<File>, byte: u8, count: u32| {
            (0..count).try_for_each(|_| out.write_all(&[byte]))
        };
        let counts_from_1904 = self.book.has_1904_epoch();
        let mut previous: Option<Place> = None;
        self.each_cell(sheet, |(row, column), value| {
            let (at_row, mut at_column) = previous.replace((row, column)).unwrap_or((0, first));
            if row > at_row {
                repeat(&mut out, b',', last - at_column)?;
                repeat(&mut out, b'\n', row - at_row)?;
                at_column = first;
            }
            repeat(&mut out, b',', column - at_column)?;
            write_cell(&mut out, value, options.null.as_deref(), counts_from_1904)
        })?;
        repeat(&mut out, b',', previous.map_or(0, |(_, column)| last - column)).map_err(failed)?;
        out.into_inner().map_err(|error| failed(error.into_error()))
    }
}

fn write_cell(
    out: &mut impl Write,
    value: &DataRef,
    null: Option<&str>,
    counts_from_1904: bool,
) -> io::Result<()> {
    let text = match value {
        DataRef::Empty => return write!(out, "{}", crate::io::csv::NULL_MARK),
        DataRef::Int(number) => return write!(out, "{number}"),
        DataRef::Float(number) => return write!(out, "{}", number_text(*number)),
        DataRef::Bool(truth) => return write!(out, "{truth}"),
        DataRef::DateTime(moment) => {
            let text = moment_text(moment, counts_from_1904);
            return write!(out, "{}", text.unwrap_or_else(|| number_text(moment.as_f64())));
        }
        DataRef::Error(error) => &error.to_string(),
        DataRef::SharedString(text) => *text,
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text,
    };
    if Some(text) == null {
        return write!(out, "{}", crate::io::csv::NULL_MARK);
    }
    write!(out, "\"{}\"", text.replace('"', "\"\""))
}

/// The fewest digits that give the number back.
fn number_text(number: f64) -> String {
    let is_ordinary = number == 0.0 || (1e-10..1e16).contains(&number.abs());
    if is_ordinary { number.to_string() } else { format!("{number:e}") }
}

/// In ISO's form, to the millisecond, which is all that a sheet keeps. `None` if it is no date.
fn moment_text(moment: &ExcelDateTime, counts_from_1904: bool) -> Option<String> {
    let all_millis = (moment.as_f64() * MILLIS_PER_DAY as f64).round() as i64;
    let (serial, millis) = (all_millis / MILLIS_PER_DAY, all_millis % MILLIS_PER_DAY);
    let clock = |millis: u64| {
        let (seconds, fraction) = (millis / 1000, millis % 1000);
        let fraction = if fraction == 0 { String::new() } else { format!(".{fraction:03}") };
        format!("{:02}:{:02}:{:02}{fraction}", seconds / 3600, seconds / 60 % 60, seconds % 60)
    };
    if moment.is_duration() || (0..MILLIS_PER_DAY).contains(&all_millis) {
        let sign = if all_millis < 0 { "-" } else { "" };
        return Some(format!("{sign}{}", clock(all_millis.unsigned_abs())));
    }
    let days = match serial {
        _ if all_millis < 0 => return None,
        _ if counts_from_1904 => serial - UNIX_EPOCH_SERIAL_1904,
        FIRST_TRUE_SERIAL.. => serial - UNIX_EPOCH_SERIAL,
        60 => return Some("1900-02-29".to_owned()),
        _ => serial + 1 - UNIX_EPOCH_SERIAL,
    };
    (MIN_DAYS..=MAX_DAYS).contains(&days).then_some(())?;
    let date = Value::Int(days.into()).to_text(DataType::Date);
    Some(if millis == 0 { date } else { format!("{date} {}", clock(millis.unsigned_abs())) })
}

fn damaged(path: &str, cause: impl Display) -> Error {
    bad_data(format!("{path} cannot be read as an .xlsx workbook: {cause}."))
}

fn copy_failed(path: &str, error: io::Error) -> Error {
    cannot_read(path, format!("{error}, while copying its sheet to a temporary file"))
}
