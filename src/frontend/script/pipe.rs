//! A script that comes through a pipe. Each request runs as soon as its last line has come, so a
//! program can write one and wait for its answer.

use std::io::{self, ErrorKind, Read};
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::time::Duration;

use encoding_rs::{Decoder, DecoderResult};

use super::shell::Shell;
use super::source::{MAX_FILE_BYTES, Source, not_text, with_line_feeds};
use super::utility::check_is_bteq;
use super::variables::fill;
use crate::error::Result;
use crate::io::{STANDARD_INPUT, cannot_read, note_standard_input};

const CHUNK_BYTES: usize = 1 << 16;
/// So much is taken in at once, if it is there.
const MAX_GATHERED_CHUNKS: usize = 64;
/// A request that has not ended is scanned again after each pause in the input. Waiting this long
/// for each of its bytes keeps that from taking more time than the reading.
const PATIENCE_PER_BYTE: Duration = Duration::from_nanos(20);

struct Pipe {
    chunks: Receiver<io::Result<Vec<u8>>>,
    decoder: Decoder,
    /// What has come and has not run.
    text: String,
    lines_before: usize,
    /// The bytes at the end of `text` whose variables have not been filled.
    unfilled: usize,
}

impl Shell<'_> {
    /// Runs standard input as a script.
    pub fn run_pipe(&mut self) {
        note_standard_input();
        let decoder = self.encoding.new_decoder();
        let mut pipe = Pipe {
            chunks: read_in_background(),
            decoder,
            text: String::new(),
            lines_before: 0,
            unfilled: 0,
        };
        while !self.is_stopped() {
            let mut gathered = pipe.gather();
            let checked = |pipe: &Pipe| check_is_bteq(&pipe.whole_lines());
            if let Err(error) = pipe.fill_variables(gathered == Ok(false)) {
                gathered = Err(error);
            } else if pipe.lines_before == 0
                && let Err(error) = checked(&pipe)
            {
                pipe.text.clear();
                gathered = Err(error);
            }
            if gathered == Ok(false) {
                return self.run_script(&pipe.rest());
            }
            // A later line may ask for a report of these requests.
            self.prepare_report();
            let lines = pipe.whole_lines();
            let ran = self.run_finished_items(&lines);
            pipe.lines_before +=
                pipe.text.drain(..ran).filter(|character| *character == '\n').count();
            if let Err(error) = gathered {
                self.fail_with(error.into());
                self.status.ended = Some(self.status.exit_status());
            }
        }
    }
}

impl Pipe {
    /// Waits for more text, and returns whether still more may follow.
    fn gather(&mut self) -> Result<bool> {
        let patience = PATIENCE_PER_BYTE * self.text.len() as u32;
        let mut next = self.chunks.recv().map_err(|_| RecvTimeoutError::Disconnected);
        for gathered in 1.. {
            match next {
                Ok(chunk) => {
                    self.decode(&chunk.map_err(|cause| cannot_read(STANDARD_INPUT, cause))?, false)?
                }
                Err(RecvTimeoutError::Timeout) => break,
                Err(RecvTimeoutError::Disconnected) => {
                    return self.decode(&[], true).map(|()| false);
                }
            }
            if gathered >= MAX_GATHERED_CHUNKS && gathered * CHUNK_BYTES * 2 > self.text.len() {
                break;
            }
            next = self.chunks.recv_timeout(patience);
        }
        Ok(true)
    }

    /// On a fault, the text before it is kept.
    fn decode(&mut self, bytes: &[u8], is_last: bool) -> Result<()> {
        let start = self.text.len();
        if start as u64 > MAX_FILE_BYTES {
            return Err(cannot_read(STANDARD_INPUT, "a request is larger than the limit of 1 GiB"));
        }
        let room = self.decoder.max_utf8_buffer_length_without_replacement(bytes.len());
        let mut decoded = String::with_capacity(room.unwrap_or_default());
        let (result, _) =
            self.decoder.decode_to_string_without_replacement(bytes, &mut decoded, is_last);
        let before_nul = decoded.split('\0').next().unwrap_or_default();
        self.text += before_nul;
        self.unfilled += before_nul.len();
        if result == DecoderResult::InputEmpty && before_nul.len() == decoded.len() {
            return Ok(());
        }
        let line = 1 + self.lines_before + self.text.matches('\n').count();
        Err(not_text(STANDARD_INPUT, line, self.decoder.encoding()))
    }

    /// In whole lines, since a name may be cut in two. On a fault, the lines before it are kept.
    fn fill_variables(&mut self, is_last: bool) -> Result<()> {
        let new = self.text.split_off(self.text.len() - std::mem::take(&mut self.unfilled));
        let lines_before = self.lines_before + self.text.matches('\n').count();
        for (line, lines_before) in new.split_inclusive('\n').zip(lines_before..) {
            if is_last || line.ends_with('\n') {
                self.text += &fill(line.to_owned(), STANDARD_INPUT, lines_before)?.0;
            } else {
                self.text += line;
                self.unfilled = line.len();
            }
        }
        Ok(())
    }

    fn whole_lines(&self) -> Source {
        let end = self.text.rfind('\n').map_or(0, |at| at + 1);
        Source { lines_before: self.lines_before, ..Source::new(STANDARD_INPUT, &self.text[..end]) }
    }

    fn rest(self) -> Source {
        let is_all = self.lines_before == 0;
        let text = if is_all { with_line_feeds(self.text) } else { self.text };
        Source { lines_before: self.lines_before, ..Source::new(STANDARD_INPUT, text) }
    }
}

/// Only a thread of its own can tell that no more input is there without waiting for it.
fn read_in_background() -> Receiver<io::Result<Vec<u8>>> {
    let (sender, chunks) = sync_channel(MAX_GATHERED_CHUNKS);
    std::thread::spawn(move || {
        let mut buffer = vec![0; CHUNK_BYTES];
        loop {
            let chunk = match io::stdin().read(&mut buffer) {
                Ok(0) => return,
                Err(cause) if cause.kind() == ErrorKind::Interrupted => continue,
                read => read.map(|length| buffer[..length].to_vec()),
            };
            if sender.send(chunk).is_err() {
                return;
            }
        }
    });
    chunks
}
