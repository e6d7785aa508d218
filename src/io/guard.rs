//! Keeps a slip in a file's name from costing the user a saved system, a script or data.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::cannot_write;
use super::compression::Compression;
use crate::engine::saved::{self, locked};
use crate::error::Result;
use crate::replace::{check_writable, names_descriptor, replace_file};

const HTML_START: &[u8] = b"<!doctype html";

/// How the process first used each file. It is not a session's, since an experiment or the advisor
/// reads in one session and writes outside any.
static FIRST_USES: Mutex<BTreeMap<PathBuf, Use>> = Mutex::new(BTreeMap::new());

#[derive(Clone, Copy, PartialEq)]
enum Use {
    Read,
    Written,
}

/// From now on no output may replace the file, unless this run wrote it.
pub fn note_input(path: &Path) {
    note(path, Use::Read);
}

/// It may be a file that the shell has opened. Only Unix can tell which.
pub fn note_standard_input() {
    note_input(Path::new("/dev/stdin"));
}

/// The run may read the file and then write it again, as a job does with a script that it makes.
pub fn note_output(path: &Path) {
    note(path, Use::Written);
}

fn note(path: &Path, used: Use) {
    if let Some(path) = path.canonicalize().ok().filter(|path| path.is_file()) {
        locked(&FIRST_USES).entry(path).or_insert(used);
    }
}

/// Results may go over any file but a saved system, an input of this run, or a read-only one.
pub fn check_output(path: &Path) -> Result<()> {
    if start_of(path).starts_with(&saved::MAGIC) {
        return Err(refusal(path, "it holds a saved system"));
    }
    if path.canonicalize().is_ok_and(|path| locked(&FIRST_USES).get(&path) == Some(&Use::Read)) {
        return Err(refusal(path, "it is an input of this run"));
    }
    check_writable(path).map_err(|cause| cannot_write(&path.to_string_lossy(), cause))
}

/// Writes a whole output, such as a report, compressed if its name says so. A device or a pipe is
/// written to, and any other file is replaced.
pub fn write_output(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    check_output(path)?;
    let name = path.to_string_lossy();
    let fill = |file: &File| {
        let mut out = Compression::of_path(&name).writer(file)?;
        write(&mut out)?;
        out.finish()
    };
    let is_stream = names_descriptor(path) || path.metadata().is_ok_and(|file| !file.is_file());
    let written = match is_stream {
        true => File::options().append(true).open(path).and_then(|file| fill(&file)),
        false => replace_file(path, fill),
    };
    written.map_err(|cause| cannot_write(&name, cause))?;
    note_output(path);
    Ok(())
}

/// A report may go only over another page.
pub fn check_page_output(path: &Path) -> Result<()> {
    check_output(path)?;
    let start = start_of(path);
    let is_named_html = path
        .extension()
        .is_some_and(|own| ["html", "htm"].iter().any(|html| own.eq_ignore_ascii_case(html)));
    if start.is_empty() || is_named_html || start.eq_ignore_ascii_case(HTML_START) {
        return Ok(());
    }
    Err(refusal(path, "the report would replace a file that is not HTML"))
}

/// Empty for a file that is missing, and for a pipe, which reading would disturb.
fn start_of(path: &Path) -> Vec<u8> {
    let mut start = Vec::new();
    if path.is_file() {
        let _ = File::open(path)
            .and_then(|file| file.take(HTML_START.len() as u64).read_to_end(&mut start));
    }
    start
}

fn refusal(path: &Path, cause: &str) -> crate::error::Error {
    cannot_write(&path.to_string_lossy(), cause)
        .with_hint("Name another file, or remove this one first.")
}
