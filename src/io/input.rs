//! The bytes of a file that is being loaded, decompressed, as often as a reader asks for them.

use std::fs::{self, File, FileType};
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::Arc;

use super::cannot_read;
use super::compression::Compression;
use super::guard::{note_input, note_standard_input};
use super::part::Reading;
use crate::error::Result;

/// What messages call it.
pub const STANDARD_INPUT: &str = "<stdin>";
/// A copy can be cancelled after each so many bytes.
const COPY_BYTES: u64 = 1 << 20;

#[derive(Clone)]
pub struct Input<'a> {
    pub path: &'a str,
    file: Arc<File>,
    compression: Compression,
}

impl<'a> Input<'a> {
    /// A pipe can be read only once, so it is copied to a temporary file.
    pub fn open(path: &'a str, reading: &Reading) -> Result<Self> {
        let failed = |error| cannot_read(path, error);
        let kind = fs::metadata(path).map_err(failed)?.file_type();
        if !kind.is_file() && !is_pipe(kind) {
            return Err(cannot_read(path, "it is not a regular file or a pipe"));
        }
        note_input(path.as_ref());
        let file = File::open(path).map_err(failed)?;
        let file = if kind.is_file() { file } else { temporary_copy(file, path, reading)? };
        Self::of_file(path, file).decompressed()
    }

    /// Not every system has a path that leads to standard input.
    pub fn standard(reading: &Reading) -> Result<Self> {
        note_standard_input();
        let copy = temporary_copy(io::stdin(), STANDARD_INPUT, reading)?;
        Self::of_file(STANDARD_INPUT, copy).decompressed()
    }

    fn decompressed(self) -> Result<Self> {
        Ok(Self { compression: Compression::of_start(&self.start(4)?), ..self })
    }

    /// `path` is what messages call it.
    pub fn of_file(path: &'a str, file: File) -> Self {
        Self { path, file: file.into(), compression: Compression::None }
    }

    /// From the first byte.
    pub fn reader(&self) -> Result<Box<dyn Read + Send>> {
        let cursor = FileCursor { file: Arc::clone(&self.file), position: 0 };
        self.compression.reader(cursor).map_err(|error| cannot_read(self.path, error))
    }

    pub fn start(&self, bytes: u64) -> Result<Vec<u8>> {
        let mut start = Vec::new();
        let read = self.reader()?.take(bytes).read_to_end(&mut start);
        read.map(|_| start).map_err(|error| cannot_read(self.path, error))
    }

    /// For a format that is not read from start to end.
    pub fn into_seekable(self, reading: &Reading) -> Result<Arc<File>> {
        match self.compression {
            Compression::None => Ok(self.file),
            _ => temporary_copy(self.reader()?, self.path, reading).map(Arc::new),
        }
    }
}

#[cfg(unix)]
fn is_pipe(kind: FileType) -> bool {
    std::os::unix::fs::FileTypeExt::is_fifo(&kind)
}

#[cfg(not(unix))]
fn is_pipe(kind: FileType) -> bool {
    !kind.is_dir()
}

/// It has no name, so it goes when it is closed, even by a kill.
fn temporary_copy(mut from: impl Read, path: &str, reading: &Reading) -> Result<File> {
    let failed =
        |error| cannot_read(path, format!("{error}, while copying it to a temporary file"));
    let mut copy = tempfile::tempfile().map_err(failed)?;
    while io::copy(&mut from.by_ref().take(COPY_BYTES), &mut copy).map_err(failed)? > 0 {
        reading.check_cancel()?;
    }
    Ok(copy)
}

/// Keeps its own place in the file, since one pass may start while another is under way.
struct FileCursor {
    file: Arc<File>,
    position: u64,
}

impl Read for FileCursor {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file.seek(SeekFrom::Start(self.position))?;
        let length = self.file.read(buffer)?;
        self.position += length as u64;
        Ok(length)
    }
}
