//! A page: a title, then sections of text, tables and figures.

use std::path::Path;

use askama::Template;

use super::drawing::Drawing;
use crate::error::Result;
use crate::io::{check_page_output, write_output};
use crate::render::output::text::{counted, printable, printable_lines};

const MAX_TABLE_ROWS: usize = 2000;
const MAX_TEXT_CHARACTERS: usize = 100_000;

/// Each call appends a block to the last section, or to the introduction if none has begun.
#[derive(Debug, Template)]
#[template(path = "page.html")]
pub struct Page {
    title: String,
    blocks: Vec<Block>,
}

/// A page as one element of another, such as a notebook.
#[derive(Template)]
#[template(path = "fragment.html")]
struct Fragment<'a> {
    title: &'a str,
    blocks: &'a [Block],
    styles: String,
}

#[derive(Debug)]
enum Block {
    /// Its heading, and its number from 1.
    Section(String, usize),
    /// Its class, and its text.
    Paragraph(&'static str, String),
    Preformatted(String),
    /// Each has a name and a value.
    Facts(Vec<(String, String)>),
    Table(Table),
    Figure {
        title: String,
        caption: String,
        drawing: Drawing,
    },
    /// What follows is hidden behind this line, up to `Unfold`.
    Fold(String),
    Unfold,
}

#[derive(Debug, Default)]
pub struct Table {
    columns: Vec<Column>,
    rows: Vec<Row>,
    left_out: usize,
}

#[derive(Debug)]
struct Column {
    heading: String,
    /// Every cell is a figure or a blank, so they align to the right.
    numeric: bool,
}

#[derive(Debug)]
struct Row {
    cells: Vec<String>,
    /// The number of the section that its first cell leads to.
    link: Option<usize>,
}

impl Page {
    pub fn new(title: impl AsRef<str>) -> Self {
        Self { title: line(title), blocks: Vec::new() }
    }

    pub fn section(&mut self, heading: impl AsRef<str>) -> &mut Self {
        self.push(Block::Section(line(heading), self.sections().len() + 1))
    }

    pub fn paragraph(&mut self, text: impl AsRef<str>) -> &mut Self {
        self.push(Block::Paragraph("plain", lines(text)))
    }

    /// A paragraph that stands out.
    pub fn warning(&mut self, text: impl AsRef<str>) -> &mut Self {
        self.push(Block::Paragraph("warning", lines(text)))
    }

    pub fn preformatted(&mut self, text: impl AsRef<str>) -> &mut Self {
        self.push(Block::Preformatted(lines(text)))
    }

    /// A row of headline figures, each with its name and its value.
    pub fn facts(
        &mut self,
        facts: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
    ) -> &mut Self {
        self.push(Block::Facts(
            facts.into_iter().map(|(name, value)| (line(name), line(value))).collect(),
        ))
    }

    pub fn table(&mut self, table: Table) -> &mut Self {
        let left_out = table.left_out;
        self.push(Block::Table(table));
        if left_out > 0 {
            self.paragraph(format!(
                "The table leaves out {}.",
                counted(left_out as u64, "more row")
            ));
        }
        self
    }

    /// Narrow figures that follow one another stand side by side.
    pub fn figure(
        &mut self,
        title: impl AsRef<str>,
        caption: impl AsRef<str>,
        drawing: Drawing,
    ) -> &mut Self {
        self.push(Block::Figure { title: line(title), caption: line(caption), drawing })
    }

    /// Blocks that show when the reader clicks on `summary`.
    pub fn folded(&mut self, summary: impl AsRef<str>, fill: impl FnOnce(&mut Self)) -> &mut Self {
        fill(self.push(Block::Fold(line(summary))));
        self.push(Block::Unfold)
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        check_page_output(path)?;
        write_output(path, |out| write!(out, "{self}"))
    }

    /// The page as one element, whose styles reach nothing outside it.
    pub fn fragment(&self) -> String {
        let styles = include_str!("../../../templates/page.css");
        let styles = styles.replace(":root {", "& {").replace("\nbody {", "\n& {");
        Fragment { title: &self.title, blocks: &self.blocks, styles }.to_string()
    }

    fn push(&mut self, block: Block) -> &mut Self {
        self.blocks.push(block);
        self
    }

    fn sections(&self) -> Vec<&str> {
        let headings = self.blocks.iter().filter_map(|block| match block {
            Block::Section(heading, _) => Some(heading.as_str()),
            _ => None,
        });
        headings.collect()
    }
}

impl Table {
    pub fn new(headings: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let columns =
            headings.into_iter().map(|heading| Column { heading: line(heading), numeric: true });
        Self { columns: columns.collect(), ..Self::default() }
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = impl AsRef<str>>) {
        self.linked_row(None, cells);
    }

    /// A row whose first cell leads to the section of that number, from 1.
    pub fn linked_row(
        &mut self,
        link: Option<usize>,
        cells: impl IntoIterator<Item = impl AsRef<str>>,
    ) {
        self.push(link, cells.into_iter().map(lines).collect());
    }

    fn push(&mut self, link: Option<usize>, mut cells: Vec<String>) {
        if self.rows.len() == MAX_TABLE_ROWS {
            self.left_out += 1;
            return;
        }
        cells.resize(self.columns.len(), String::new());
        for (column, cell) in self.columns.iter_mut().zip(&cells) {
            let first = cell.trim_start_matches(['~', '-', '+', '−', '×']).chars().next();
            column.numeric &= cell.len() <= 32 && first.is_none_or(|first| first.is_ascii_digit());
        }
        self.rows.push(Row { cells, link });
    }
}

fn line(text: impl AsRef<str>) -> String {
    printable(text.as_ref()).into_owned()
}

fn lines(text: impl AsRef<str>) -> String {
    printable_lines(&cut(text.as_ref(), MAX_TEXT_CHARACTERS)).into_owned()
}

/// The start of a text, with a count of what is left out.
pub(super) fn cut(text: &str, characters: usize) -> String {
    match text.char_indices().nth(characters) {
        Some((end, _)) => {
            let more = counted(text[end..].chars().count() as u64, "more character");
            format!("{}… ({more})", &text[..end])
        }
        None => text.to_owned(),
    }
}
