//! The text of a script, and the reading of text files.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use encoding_rs::Encoding;
use parser::script::{Item, mask_passwords};

use super::variables::fill;
use crate::error::{Code, Error, Result};
use crate::io::{STANDARD_INPUT, cannot_read, note_input, note_standard_input};
use crate::render::output::Place;
use crate::tools::advise::Variable;

pub(super) const MAX_FILE_BYTES: u64 = 1 << 30;

#[derive(Clone, Debug)]
pub struct Source {
    /// What errors call it.
    pub name: String,
    pub text: String,
    /// The folder of its file.
    pub folder: Option<PathBuf>,
    /// Those of the same script that have already run.
    pub lines_before: usize,
}

impl Source {
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { name: name.into(), text: text.into(), folder: None, lines_before: 0 }.masked()
    }

    /// What the user has typed, with its variables filled.
    pub fn typed(name: &str, text: String) -> Result<Self> {
        Ok(Self::new(name, fill(text, name, 0)?.0))
    }

    /// A script, with its variables filled and its passwords masked. A listing of HELP STATISTICS
    /// is a script that assumes its figures.
    pub fn read(path: &Path, encoding: &'static Encoding) -> Result<Self> {
        Self::read_with_variables(path, encoding).map(|(source, _)| source)
    }

    /// Also gives the places of the variables' values.
    pub fn read_with_variables(
        path: &Path,
        encoding: &'static Encoding,
    ) -> Result<(Self, Vec<Variable>)> {
        let source = Self::read_verbatim(path, encoding)?;
        let (filled, variables) = fill(source.text, &source.name, 0)?;
        let (text, variables) = match super::help_statistics::as_script(&filled) {
            Some(script) => (script, Vec::new()),
            None => (filled, variables),
        };
        Ok((Self { text, ..source }.masked(), variables))
    }

    /// Every script passes through here, so nothing that shows or keeps its text sees a password.
    pub fn masked(mut self) -> Self {
        if let Cow::Owned(masked) = mask_passwords(&self.text) {
            self.text = masked;
        }
        self
    }

    /// For data, and other text that is not yet a script. `-` is standard input. A byte order mark
    /// wins over `encoding`.
    pub fn read_verbatim(path: &Path, encoding: &'static Encoding) -> Result<Self> {
        let is_piped = path == Path::new("-");
        let name = if is_piped { STANDARD_INPUT.to_owned() } else { path.display().to_string() };
        let bytes = if is_piped {
            note_standard_input();
            read_all(io::stdin())
        } else {
            note_input(path);
            File::open(path).and_then(read_all)
        };
        let bytes = bytes.map_err(|cause| cannot_read(&name, cause))?;
        let (text, used, is_malformed) = encoding.decode(&bytes);
        if let Some(at) =
            text.find(|c| c == '\0' || (is_malformed && c == char::REPLACEMENT_CHARACTER))
        {
            return Err(not_text(&name, 1 + text[..at].matches('\n').count(), used));
        }
        let folder = path.parent().filter(|_| !is_piped).map(Path::to_owned);
        Ok(Self { name, text: with_line_feeds(text.into_owned()), folder, lines_before: 0 })
    }

    /// Skipped lines are left empty, so that the others keep their numbers.
    pub(super) fn skipping(self, skip: u64) -> Self {
        let lines = self.text.split_inclusive('\n').zip(0..);
        let text = lines.map(|(line, number)| if number < skip { "\n" } else { line }).collect();
        // A quote in a skipped line may have hidden a password.
        Self { text, ..self }.masked()
    }

    pub(super) fn place<'a>(&'a self, item: &Item<'a>) -> Place<'a> {
        let before = self.text.get(..item.offset).unwrap_or_default();
        Place { file: &self.name, line: item.line, before, text: item.text }
    }

    pub(super) fn end(&self) -> Place<'_> {
        Place {
            file: &self.name,
            line: (self.lines_before + self.text.lines().count()).max(1),
            before: "",
            text: "",
        }
    }
}

/// In the working folder, or else in the folder of the script that names it.
pub(super) fn find_file(folder: Option<&Path>, path: &str) -> PathBuf {
    let beside = folder.map(|folder| folder.join(path));
    beside
        .filter(|beside| !Path::new(path).exists() && beside.exists())
        .unwrap_or_else(|| path.into())
}

pub(super) fn not_text(name: &str, line: usize, encoding: &'static Encoding) -> Error {
    Error::new(Code::BadData, format!("Line {line} of {name} is not {} text.", encoding.name()))
        .with_hint("Name its encoding, as in --encoding windows-1252.")
}

/// Some spreadsheets end lines with a carriage return alone.
pub(super) fn with_line_feeds(text: String) -> String {
    if text.contains('\n') { text } else { text.replace('\r', "\n") }
}

fn read_all(reader: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if reader.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_FILE_BYTES {
        return Err(io::Error::other("it is larger than the limit of 1 GiB"));
    }
    Ok(bytes)
}
