//! Arrow's arrays, in and out: for Parquet files, and for programs that hold rows as Arrow.

pub(super) mod arrays;
mod batches;
pub(super) mod export;
mod parts;
mod result;

pub use batches::ArrowData;
pub(super) use batches::ArrowSource;
pub(super) use parts::Converter;
