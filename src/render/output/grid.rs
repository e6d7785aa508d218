//! Text in aligned columns. All cells share one buffer, so a million rows cost little more than
//! their text.

use std::borrow::Cow;
use std::fmt;

use unicode_width::UnicodeWidthChar;

use super::text::{counted, printable, width};

/// A wider cell runs over its column, so that one long value does not pad every row.
const MAX_COLUMN_WIDTH: usize = 200;
/// Text is not wrapped to less than this, to fit a window.
const MIN_WRAPPED_WIDTH: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Align {
    Left,
    Right,
}

pub struct Grid {
    pub(super) separator: String,
    pub(super) dashes: bool,
    /// Lines are cut at this width.
    pub(super) line_width: Option<usize>,
    columns: Vec<GridColumn>,
    /// The columns that a window had no room for.
    hidden_columns: usize,
    text: String,
    /// Where each cell ends in `text`, row by row.
    ends: Vec<usize>,
}

struct GridColumn {
    heading: Vec<String>,
    align: Align,
    width: usize,
}

impl Grid {
    /// `//` breaks a heading into lines, as it does a TITLE.
    pub fn new<'a>(headings: impl IntoIterator<Item = (&'a str, Align)>) -> Self {
        let column = |(heading, align): (&str, Align)| {
            let lines = heading.split("//").filter(|line| !line.is_empty());
            let heading: Vec<String> = lines.map(|line| printable(line).into_owned()).collect();
            let widest = heading.iter().map(|line| width(line)).max().unwrap_or(0);
            GridColumn { heading, align, width: widest.min(MAX_COLUMN_WIDTH) }
        };
        let columns = headings.into_iter().map(column).collect();
        Self {
            separator: "  ".into(),
            dashes: true,
            line_width: None,
            columns,
            hidden_columns: 0,
            text: String::new(),
            ends: Vec::new(),
        }
    }

    /// Columns of text, and then columns of figures.
    pub fn of(labels: &[&str], figures: &[&str]) -> Self {
        let labels = labels.iter().map(|heading| (*heading, Align::Left));
        Self::new(labels.chain(figures.iter().map(|heading| (*heading, Align::Right))))
    }

    /// Cells that are left out are empty.
    pub fn row<S: AsRef<str>>(&mut self, cells: impl IntoIterator<Item = S>) {
        let mut cells = cells.into_iter().fuse();
        for column in 0..self.columns.len() {
            self.add_cell(column, cells.next().as_ref().map_or("", S::as_ref));
        }
    }

    fn add_cell(&mut self, column: usize, cell: &str) {
        let (column, cell) = (&mut self.columns[column], printable(cell));
        column.width = column.width.max(width(&cell).min(MAX_COLUMN_WIDTH));
        self.text.push_str(&cell);
        self.ends.push(self.text.len());
    }

    /// The memory that its cells take.
    pub(super) fn bytes(&self) -> usize {
        self.text.len() + size_of_val(&self.ends[..])
    }

    /// Fits a window so many characters wide. Text wraps within its column, and if that is not
    /// enough, the last columns give way to a count.
    pub fn fitted(mut self, window: Option<usize>) -> Self {
        let Some(widths) = window.map(|window| self.widths_within(window)) else {
            return self;
        };
        let (text, ends) = (std::mem::take(&mut self.text), std::mem::take(&mut self.ends));
        let all = self.columns.len();
        self.columns.truncate(widths.len());
        self.columns.iter_mut().zip(&widths).for_each(|(column, width)| column.width = *width);
        self.hidden_columns = all - widths.len();
        let mut start = 0;
        for ends in ends.chunks(all.max(1)) {
            let cells: Vec<&str> =
                ends.iter().map(|end| &text[std::mem::replace(&mut start, *end)..*end]).collect();
            let wrapped: Vec<_> =
                cells.into_iter().zip(&widths).map(|(cell, room)| wrapped(cell, *room)).collect();
            for line in 0..wrapped.iter().map(Vec::len).max().unwrap_or(0) {
                self.row(wrapped.iter().map(|lines| lines.get(line).map_or("", |line| &**line)));
            }
        }
        self
    }

    /// The widths of as many columns as fit, and at least one. The widest text narrows first.
    fn widths_within(&self, window: usize) -> Vec<usize> {
        let total = |widths: &[usize]| {
            widths.iter().sum::<usize>() + widths.len().saturating_sub(1) * width(&self.separator)
        };
        let least: Vec<usize> = self.columns.iter().map(GridColumn::least_width).collect();
        let shown = (1..=least.len())
            .take_while(|count| *count == 1 || total(&least[..*count]) <= window)
            .count();
        let mut widths: Vec<usize> =
            self.columns[..shown].iter().map(|column| column.width).collect();
        while total(&widths) > window
            && let Some(widest) =
                (0..shown).filter(|at| widths[*at] > least[*at]).max_by_key(|at| widths[*at])
        {
            widths[widest] -= 1;
        }
        widths
    }

    fn write_line<'a>(
        &self,
        f: &mut fmt::Formatter,
        line: &mut String,
        cells: impl Iterator<Item = &'a str>,
    ) -> fmt::Result {
        line.clear();
        for (position, (column, cell)) in self.columns.iter().zip(cells).enumerate() {
            line.push_str(if position > 0 { &self.separator } else { "" });
            let pad = std::iter::repeat_n(' ', column.width.saturating_sub(width(cell)));
            if column.align == Align::Right {
                line.extend(pad);
                line.push_str(cell);
            } else {
                line.push_str(cell);
                line.extend(pad);
            }
        }
        let kept = self.line_width.map_or(line.as_str(), |limit| start_of(line, limit));
        line.truncate(kept.trim_end_matches(' ').len());
        line.push('\n');
        f.write_str(line)
    }
}

impl GridColumn {
    fn least_width(&self) -> usize {
        match self.align {
            Align::Left => self
                .heading
                .iter()
                .map(|line| width(line))
                .fold(MIN_WRAPPED_WIDTH, usize::max)
                .min(self.width),
            Align::Right => self.width,
        }
    }
}

impl fmt::Display for Grid {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let line = &mut String::new();
        let height = self.columns.iter().map(|column| column.heading.len()).max().unwrap_or(0);
        for above in (0..height).rev() {
            let headings = self.columns.iter().map(|column| column.heading.iter().nth_back(above));
            self.write_line(f, line, headings.map(|heading| heading.map_or("", String::as_str)))?;
        }
        if self.dashes && height > 0 {
            let dashes: Vec<String> =
                self.columns.iter().map(|column| "-".repeat(column.width)).collect();
            self.write_line(f, line, dashes.iter().map(String::as_str))?;
        }
        let mut start = 0;
        for ends in self.ends.chunks(self.columns.len().max(1)) {
            self.write_line(
                f,
                line,
                ends.iter().map(|end| &self.text[std::mem::replace(&mut start, *end)..*end]),
            )?;
        }
        if self.hidden_columns > 0 {
            let hidden = counted(self.hidden_columns as u64, "more column");
            writeln!(f, "... and {hidden}. Widen the window, or .SET WIDTH 1000.")?;
        }
        Ok(())
    }
}

fn wrapped(cell: &str, room: usize) -> Vec<Cow<'_, str>> {
    if width(cell) <= room { vec![cell.into()] } else { textwrap::wrap(cell, room) }
}

/// As much of a line as fits in so many columns.
fn start_of(line: &str, columns: usize) -> &str {
    let mut used = 0;
    let past = line.char_indices().find(|(_, character)| {
        used += character.width().unwrap_or(0);
        used > columns
    });
    past.map_or(line, |(end, _)| &line[..end])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_characters_and_tall_headings_line_up() {
        let mut grid = Grid::of(&["name"], &["row//count"]);
        grid.row(["日本語", "7"]);
        grid.row(["a"]);
        assert_eq!(
            grid.to_string(),
            "          row\nname    count\n------  -----\n日本語      7\na\n"
        );
        grid.line_width = Some(5);
        assert_eq!(grid.to_string(), "\nname\n-----\n日本\na\n");
    }
}
