//! Gives a file's text as UTF-8, whatever its encoding.
//!
//! Bytes that the encoding does not have fail the read. Decoding readers would put U+FFFD in their
//! place, and so load other text than the file's.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8};

use crate::error::Result;
use crate::io::cannot_read;
use crate::io::input::Input;

const MAX_MARK_BYTES: usize = 3;

/// A byte order mark wins over `named`. Bytes that claim to be UTF-8 pass unchecked, so that the
/// workers can check them.
pub fn decoded(input: &Input, named: Option<&'static Encoding>) -> Result<Box<dyn Read + Send>> {
    let marked = Encoding::for_bom(&input.start(MAX_MARK_BYTES as u64)?);
    let (encoding, mark_bytes) = marked.unwrap_or((named.unwrap_or(UTF_8), 0));
    let (mut reader, mut mark) = (input.reader()?, [0; MAX_MARK_BYTES]);
    reader.read_exact(&mut mark[..mark_bytes]).map_err(|error| cannot_read(input.path, error))?;
    if encoding == UTF_8 {
        return Ok(reader);
    }
    Ok(Box::new(Transcoder {
        source: BufReader::with_capacity(64 << 10, reader),
        decoder: encoding.new_decoder_without_bom_handling(),
        text: Cursor::default(),
        line: 1,
        has_ended: false,
    }))
}

struct Transcoder {
    source: BufReader<Box<dyn Read + Send>>,
    decoder: Decoder,
    /// The stretch that was decoded last.
    text: Cursor<String>,
    /// The one on which that stretch ends.
    line: usize,
    has_ended: bool,
}

impl Transcoder {
    fn decode_more(&mut self) -> io::Result<()> {
        let bytes = self.source.fill_buf()?;
        self.has_ended = bytes.is_empty();
        let room = self.decoder.max_utf8_buffer_length_without_replacement(bytes.len());
        let mut text = String::with_capacity(room.unwrap_or_default());
        let (result, length) =
            self.decoder.decode_to_string_without_replacement(bytes, &mut text, self.has_ended);
        self.source.consume(length);
        self.line += text.matches('\n').count();
        self.text = Cursor::new(text);
        if result == DecoderResult::InputEmpty {
            return Ok(());
        }
        let encoding = self.decoder.encoding().name();
        Err(io::Error::other(format!("line {} is not {encoding} text", self.line)))
    }
}

impl Read for Transcoder {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while !self.has_ended && self.text.fill_buf()?.is_empty() {
            self.decode_more()?;
        }
        self.text.read(buffer)
    }
}
