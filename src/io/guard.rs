//! Keeps a slip in a file's name from costing the user a saved system or a script.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::cannot_write;
use crate::engine::saved;
use crate::error::Result;

const HTML_START: &[u8] = b"<!doctype html";

/// Results may go over any file but a saved system.
pub fn check_output(path: &Path) -> Result<()> {
    if start_of(path).starts_with(&saved::MAGIC) {
        return Err(refusal(path, "it holds a saved system"));
    }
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
