//! How every saved system begins: a magic number, then its format version, little-endian.

use std::io::{self, Read, Write};

use super::fault::Fault;

/// The first bytes of a saved system.
pub const MAGIC: [u8; 8] = *b"AMPSIMDB";
pub const VERSION: u32 = 2;
/// The header is padded to this, so that the pages after it lie on the disk's own.
pub const HEADER_BYTES: u64 = 4096;

pub fn write_header(mut out: impl Write) -> io::Result<()> {
    let mut header = [&MAGIC[..], &VERSION.to_le_bytes()].concat();
    header.resize(HEADER_BYTES as usize, 0);
    out.write_all(&header)
}

/// Returns the format version.
pub fn read_header(file: &mut impl Read) -> Result<u32, Fault> {
    let (mut magic, mut version) = (Vec::new(), [0; 4]);
    file.take(MAGIC.len() as u64).read_to_end(&mut magic)?;
    if !MAGIC.starts_with(&magic) {
        return Err(Fault::Foreign);
    }
    file.read_exact(&mut version)?;
    match u32::from_le_bytes(version) {
        0 => Err(Fault::damaged("its format version is 0")),
        version @ 1..=VERSION => Ok(version),
        version => Err(Fault::Newer(version)),
    }
}
