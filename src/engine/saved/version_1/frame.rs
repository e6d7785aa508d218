//! How records follow the format version: each has its length, a checksum and its bincode bytes.
//! Numbers outside a record are little-endian.

use std::io::{self, Read};

use super::record::Record;
use crate::engine::saved::fault::Fault;
use crate::engine::saved::record::decode;

const MAX_RECORD_BYTES: usize = 256 << 20;

pub fn read_record(file: &mut impl Read) -> Result<Record, Fault> {
    let (length, expected) = (read_word(file)?, read_word(file)?);
    // The buffer grows with what is really there, so a damaged length allocates nothing.
    let mut bytes = Vec::new();
    file.take(u64::from(u32::from_le_bytes(length)).min(MAX_RECORD_BYTES as u64))
        .read_to_end(&mut bytes)?;
    if bytes.len() < u32::from_le_bytes(length) as usize {
        return Err(Fault::damaged("it is cut short"));
    }
    if checksum(length, &bytes) != expected {
        return Err(Fault::damaged("a checksum does not match"));
    }
    Ok(decode(&bytes)?)
}

fn read_word(file: &mut impl Read) -> io::Result<[u8; 4]> {
    let mut word = [0; 4];
    file.read_exact(&mut word).map(|()| word)
}

fn checksum(length: [u8; 4], bytes: &[u8]) -> [u8; 4] {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(&length);
    hasher.update(bytes);
    hasher.finalize().to_le_bytes()
}
