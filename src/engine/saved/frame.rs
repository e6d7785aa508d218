//! How records lie in a file: a magic number and a format version, then each record's length,
//! checksum and bincode bytes. Numbers outside a record are little-endian.

use std::io::{self, ErrorKind, Read, Write};

use super::MAGIC;
use super::record::Record;

const VERSION: u32 = 2;
const MAX_RECORD_BYTES: usize = 256 << 20;
/// bincode counts a decoded value at its size in memory, which can be several times that in the
/// file.
const MAX_DECODED_BYTES: usize = 4 * MAX_RECORD_BYTES;

/// Why a file is not a system that can be opened.
#[derive(Debug)]
pub enum Fault {
    Foreign,
    Newer(u32),
    Damaged(String),
    Unreadable(io::Error),
}

impl Fault {
    pub fn damaged(detail: impl ToString) -> Self {
        Self::Damaged(detail.to_string())
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        if error.kind() == ErrorKind::UnexpectedEof {
            Self::damaged("it is cut short")
        } else {
            Self::Unreadable(error)
        }
    }
}

impl From<crate::error::Error> for Fault {
    fn from(error: crate::error::Error) -> Self {
        Self::damaged(error.message().trim_end_matches('.'))
    }
}

pub fn write_header(out: &mut impl Write) -> io::Result<()> {
    out.write_all(&MAGIC)?;
    out.write_all(&VERSION.to_le_bytes())
}

pub fn write_record(out: &mut impl Write, record: &Record) -> io::Result<()> {
    let bytes =
        bincode::encode_to_vec(record, bincode::config::standard()).map_err(io::Error::other)?;
    if bytes.len() > MAX_RECORD_BYTES {
        return Err(io::Error::other("a row or the catalog takes more than 256 MiB"));
    }
    let length = (bytes.len() as u32).to_le_bytes();
    out.write_all(&length)?;
    out.write_all(&checksum(length, &bytes))?;
    out.write_all(&bytes)
}

/// Returns the format version.
pub fn read_header(file: &mut impl Read) -> Result<u32, Fault> {
    let mut magic = Vec::new();
    file.take(MAGIC.len() as u64).read_to_end(&mut magic)?;
    if !MAGIC.starts_with(&magic) {
        return Err(Fault::Foreign);
    }
    match u32::from_le_bytes(read_word(file)?) {
        version @ 1..=VERSION => Ok(version),
        0 => Err(Fault::damaged("its format version is 0")),
        version => Err(Fault::Newer(version)),
    }
}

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
    let config = bincode::config::standard().with_limit::<MAX_DECODED_BYTES>();
    Ok(bincode::decode_from_slice(&bytes, config).map_err(Fault::damaged)?.0)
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
