//! Streams a text file as pieces of whole records, which the worker threads share.
//!
//! A piece is cut at a line break, on the guess that the break is not inside quotes. Where that
//! proves wrong, the next piece is read again from the record that was left open. Pieces never
//! depend on the thread count.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::ops::Range;

use amp::cluster::Workers;

use super::TextFile;
use super::cells::Cells;
use super::delimited::line_breaks;
use super::encodings::decoded;
use crate::error::{Code, Error, Result};
use crate::io::options::Format;
use crate::io::{bad_data, cannot_read};

/// A piece is gone over once for each column, so it and its fields should fit a core's cache.
const PIECE_BYTES: usize = 256 << 10;
const ROUND_BYTES: usize = 64 * PIECE_BYTES;
const MAX_RECORD_BYTES: usize = 64 << 20;
/// The real bytes that a byte of text can take while it is cut and read.
const MEMORY_PER_BYTE: u64 = 16;

/// `line` is that on which the bytes start.
pub fn as_text<'a>(bytes: &'a [u8], path: &str, line: u64) -> Result<&'a str> {
    str::from_utf8(bytes).map_err(|error| {
        let (before, byte) = (&bytes[..error.valid_up_to()], bytes[error.valid_up_to()]);
        bad_data(format!(
            "{path}, line {}: byte 0x{byte:02X} is not UTF-8.",
            line + line_breaks(before)
        ))
        .with_hint("Name the file's encoding, as in ENCODING 'windows-1252'.")
    })
}

/// The length of the whole lines. A last CR does not count, since an LF may follow it.
pub fn whole_lines(bytes: &[u8]) -> usize {
    let bytes = bytes.strip_suffix(b"\r").unwrap_or(bytes);
    bytes.iter().rposition(|&byte| byte == b'\n' || byte == b'\r').map_or(0, |last| last + 1)
}

/// Gives what `job` makes of each piece, with the line on which the piece starts.
pub struct Pieces<'a, T> {
    file: &'a TextFile<'a>,
    workers: &'a Workers,
    job: Box<dyn Fn(Cells) -> T + Sync + 'a>,
    reader: Box<dyn Read + Send>,
    buffer: Vec<u8>,
    /// How many bytes the last read added to the buffer. `None` once all are cut.
    added: Option<io::Result<usize>>,
    /// The next round's buffer, which is filled while this round's is cut.
    ahead: Vec<u8>,
    line: u64,
    ready: VecDeque<Result<(u64, T)>>,
}

impl<'a, T: Send> Pieces<'a, T> {
    pub fn new(
        file: &'a TextFile,
        workers: &'a Workers,
        job: impl Fn(Cells) -> T + Sync + 'a,
    ) -> Result<Self> {
        let mut reader = decoded(&file.input, file.encoding)?;
        let mut header = reader.by_ref().take(file.head.bytes as u64);
        io::copy(&mut header, &mut io::sink()).map_err(|error| cannot_read(file.path, error))?;
        let (job, line) = (Box::new(job), file.head.lines + 1);
        let (mut buffer, ready) = (Vec::new(), VecDeque::new());
        let added = Some(read_round(&mut reader, &mut buffer));
        Ok(Self { file, workers, job, reader, buffer, added, ahead: Vec::new(), line, ready })
    }

    fn round(&mut self, added: io::Result<usize>) -> Result<()> {
        let (file, job) = (self.file, &self.job);
        let is_last = added.map_err(|error| cannot_read(file.path, error))? < ROUND_BYTES;
        if is_last {
            // A file that was cut short between two objects would otherwise look whole.
            if file.head.is_array && matches!(self.buffer.trim_ascii_end(), [.., b'}' | b',']) {
                return Err(bad_data(format!("{}: the array is never closed.", file.path)));
            }
            self.buffer.push(b'\n');
        }
        let (buffer, open_line) = self.buffer.split_at(whole_lines(&self.buffer));
        open_line.clone_into(&mut self.ahead);
        let path = file.path;
        let work = |range: Range<usize>, line| {
            let bytes = MEMORY_PER_BYTE * range.len() as u64;
            amp::host::check_room(bytes, format_args!("The rows of {path}"))?;
            let cells = file.cut(as_text(&buffer[range], path, line)?);
            Ok::<_, Error>((cells.bytes, cells.lines, job(cells)))
        };
        // The job of the first piece also reads ahead.
        let (mut added, ranges) = (None, ranges(buffer));
        let mut ahead = (!is_last).then_some((&mut self.reader, &mut self.ahead, &mut added));
        let jobs = ranges.into_iter().map(|range| (ahead.take(), range)).collect();
        let guesses = self.workers.map(jobs, |(ahead, range)| {
            if let Some((reader, buffer, added)) = ahead {
                *added = Some(read_round(reader, buffer));
            }
            (range.clone(), work(range, 0))
        });
        let (mut done, mut is_stuck) = (0, false);
        for (range, guess) in guesses {
            let (bytes, lines, result) = match guess {
                Ok(right) if range.start == done => right,
                // A record longer than a piece is not read again for each piece that it spans.
                _ if is_stuck && range.end < buffer.len() => continue,
                _ => work(done..range.end, self.line)?,
            };
            is_stuck = bytes == 0;
            self.ready.push_back(Ok((self.line, result)));
            (done, self.line) = (done + bytes, self.line + lines);
        }
        let open_bytes = self.buffer.len() - done;
        self.ahead.splice(..0, buffer[done..].iter().copied());
        std::mem::swap(&mut self.buffer, &mut self.ahead);
        let place = format!("{}, line {}", file.path, self.line);
        if is_last && open_bytes > 0 {
            let open = if file.format == Format::Json { "an object" } else { "a quote" };
            return Err(bad_data(format!("{place}: {open} is never closed.")));
        }
        if open_bytes > MAX_RECORD_BYTES {
            let message =
                format!("{place}: the row is longer than {} MiB.", MAX_RECORD_BYTES >> 20);
            return Err(Error::new(Code::LimitExceeded, message).with_hint("Is a quote left open?"));
        }
        self.added = (!is_last)
            .then(|| added.unwrap_or_else(|| read_round(&mut self.reader, &mut self.buffer)));
        Ok(())
    }
}

impl<T: Send> Iterator for Pieces<'_, T> {
    type Item = Result<(u64, T)>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.ready.is_empty() {
            let added = self.added.take()?;
            if let Err(error) = self.round(added) {
                self.ready.push_back(Err(error));
            }
        }
        self.ready.pop_front()
    }
}

fn read_round(reader: &mut impl Read, buffer: &mut Vec<u8>) -> io::Result<usize> {
    reader.take(ROUND_BYTES as u64).read_to_end(buffer)
}

fn ranges(lines: &[u8]) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    let mut start = 0;
    while start < lines.len() {
        let length = match lines.get(start..start + PIECE_BYTES).map(whole_lines) {
            Some(length @ 1..) => length,
            _ => lines.len() - start,
        };
        ranges.push(start..start + length);
        start += length;
    }
    ranges
}
