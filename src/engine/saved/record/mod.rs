//! The records of format version 2, as bincode writes them. Saved files depend on every field and
//! variant here and on their order, and on those of [`amp::DataType`].

mod block;
mod column_partitioning;
mod join_index;
mod logon;
mod objects;
mod statistics;
mod table;

use std::io::{self, ErrorKind};

use bincode::{Decode, Encode};

pub use block::BlockRecord;
pub use logon::LogonRecord;
pub use objects::{DatabaseRecord, ObjectRecord};
pub use statistics::{StatisticsRecord, ValueRecord, values};

/// bincode counts a decoded value at its size in memory, and refuses a record of more than this.
const MAX_DECODED_BYTES: usize = 3 << 30;

#[derive(Encode, Decode)]
pub struct SystemRecord {
    /// The number of AMPs at first, and after each reconfiguration. It gives the hash map.
    pub amp_history: Vec<u32>,
    /// Keeps random values from repeating after reopening.
    pub plans_run: u64,
}

/// One AMP's part of a table or of an index. Fallback copies are made again from these.
/// That of a column-partitioned table is followed by an [`amp::storage::ColumnPartitionsRecord`].
#[derive(Encode, Decode)]
pub struct SubtableRecord {
    /// In the order of the blocks' rows.
    pub block_numbers: Vec<u32>,
    pub next_block_number: u32,
    pub highest_uniqueness: u32,
}

pub fn encode(record: &impl Encode) -> io::Result<Vec<u8>> {
    bincode::encode_to_vec(record, bincode::config::standard()).map_err(io::Error::other)
}

pub fn decode<T: Decode<()>>(bytes: &[u8]) -> io::Result<T> {
    let config = bincode::config::standard().with_limit::<MAX_DECODED_BYTES>();
    let decoded = bincode::decode_from_slice(bytes, config);
    Ok(decoded.map_err(|error| io::Error::new(ErrorKind::InvalidData, error))?.0)
}
