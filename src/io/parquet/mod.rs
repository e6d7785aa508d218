//! Parquet, in and out.

mod batches;
mod pages;
mod read;
mod write;

pub use read::ParquetFile;
pub use write::ParquetWriter;

/// The key under which a file's metadata lists its columns' SQL types, which Parquet's own types do
/// not keep.
const TYPES_KEY: &str = "ampsim.types";
