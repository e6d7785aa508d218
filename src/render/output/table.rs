//! A result as BTEQ's report: titles, dashes and aligned rows, with each column's FORMAT applied.

use std::io::{self, Write};

use amp::Format;

use super::grid::{Align, Grid};
use super::text::printable_lines;
use crate::engine::outcome::{Column, Response, StatementKind};

/// Cells are held until their columns' widths are known. Past so many bytes a new page starts, with
/// new titles.
const PAGE_BYTES: usize = 64 << 20;

/// BTEQ's settings for reports.
#[derive(Clone, Debug)]
pub struct TableStyle {
    pub null: String,
    pub separator: String,
    pub title_dashes: bool,
    /// Lines are cut at this width.
    pub width: Option<usize>,
    /// The width of the prompt's window. Rows are fitted to it, until the user sets a width.
    pub window: Option<usize>,
}

impl Default for TableStyle {
    fn default() -> Self {
        Self {
            null: "?".into(),
            separator: "  ".into(),
            title_dashes: true,
            width: None,
            window: None,
        }
    }
}

impl TableStyle {
    pub fn window(&self) -> Option<usize> {
        self.window.filter(|_| self.width.is_none())
    }
}

pub fn write(
    out: &mut dyn Write,
    response: &Response,
    style: &TableStyle,
    limit: u64,
) -> io::Result<()> {
    if is_prose(response) {
        return response.first_rows(limit).flatten().try_for_each(|(text, column)| {
            writeln!(out, "{}", printable_lines(text.to_text(column.ty).trim_end()))
        });
    }
    let align = |column: &Column| if column.ty.is_numeric() { Align::Right } else { Align::Left };
    let new_page = || {
        let mut grid =
            Grid::new(response.columns.iter().map(|column| (column.title(), align(column))));
        (grid.separator, grid.dashes, grid.line_width) =
            (style.separator.clone(), style.title_dashes, style.width);
        grid
    };
    let mut grid = new_page();
    let format = |column: &Column| Format::new(column.format.as_deref()?, column.ty).ok();
    let formats: Vec<Option<Format>> = response.columns.iter().map(format).collect();
    for row in response.first_rows(limit) {
        if grid.bytes() > PAGE_BYTES {
            writeln!(out, "{}", std::mem::replace(&mut grid, new_page()).fitted(style.window()))?;
        }
        grid.row(row.zip(&formats).map(|((value, column), format)| match format {
            _ if value.is_null() => style.null.clone(),
            Some(format) => format.write(&value),
            None => value.to_text(column.ty),
        }));
    }
    write!(out, "{}", grid.fitted(style.window()))
}

/// A plan or a definition is read as text, with its line breaks.
fn is_prose(response: &Response) -> bool {
    matches!(response.kind, StatementKind::Show | StatementKind::Explain)
        && response.columns.len() == 1
}
