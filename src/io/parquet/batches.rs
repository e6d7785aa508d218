//! Decodes a Parquet file's columns side by side on the worker threads, some batches at a time.
//!
//! Sharing out columns rather than row groups serves a file of one group too, and keeps no more in
//! memory however large the groups are.

use std::cmp::Reverse;

use amp::cluster::Workers;
use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, RecordBatch};

use crate::error::Result;
use crate::io::bad_data;

/// A round decodes about so many bytes, judging by the batch before it.
const ROUND_BYTES: usize = 32 << 20;
const MAX_ROUND_BATCHES: usize = 16;
/// A bad value is kept in its fault and in its row's text, beside the column.
const COPIES: u64 = 3;

pub type Decoder<'a> = Box<dyn Iterator<Item = Result<RecordBatch>> + Send + 'a>;

/// The same rows of every decoder's columns.
pub struct Decoded {
    pub columns: Vec<ArrayRef>,
    pub rows_before: u64,
    pub rows: usize,
}

/// Gives the batches of one round after another. An error is the last batch of the last round.
pub struct Rounds<'a> {
    path: &'a str,
    decoders: Vec<Decoder<'a>>,
    /// The size of what each decoder last gave.
    batch_bytes: Vec<usize>,
    round_bytes: usize,
    workers: &'a Workers,
    rows: u64,
}

impl<'a> Rounds<'a> {
    /// The decoders cut the same rows into the same batches.
    pub fn new(path: &'a str, decoders: Vec<Decoder<'a>>, workers: &'a Workers) -> Self {
        Self {
            path,
            batch_bytes: vec![0; decoders.len()],
            round_bytes: 0,
            decoders,
            workers,
            rows: 0,
        }
    }

    /// Each decoder's next batches.
    fn decode(&mut self) -> Vec<std::vec::IntoIter<Result<RecordBatch>>> {
        let last_bytes: usize = self.batch_bytes.iter().sum();
        let count = ROUND_BYTES.checked_div(last_bytes).unwrap_or(1).clamp(1, MAX_ROUND_BATCHES);
        let mut jobs: Vec<_> = self.decoders.iter_mut().enumerate().collect();
        // The largest start first, so that the threads end together.
        jobs.sort_by_key(|(at, _)| Reverse(self.batch_bytes[*at]));
        let mut decoded = self.workers.map(jobs, |(at, decoder)| {
            let mut batches = Vec::new();
            while batches.len() < count
                && batches.last().is_none_or(Result::is_ok)
                && let Some(batch) = decoder.next()
            {
                batches.push(batch);
            }
            (at, batches)
        });
        decoded.sort_by_key(|(at, _)| *at);
        decoded.into_iter().map(|(_, batches)| batches.into_iter()).collect()
    }

    /// Fails if a damaged file has given some columns more rows than others.
    fn aligned(&self, batches: Vec<RecordBatch>) -> Result<Vec<RecordBatch>> {
        let is_even = batches.windows(2).all(|pair| pair[0].num_rows() == pair[1].num_rows());
        if is_even && batches.len() == self.decoders.len() {
            return Ok(batches);
        }
        let path = self.path;
        Err(bad_data(format!("{path} cannot be read as Parquet: its counts of rows disagree.")))
    }

    /// Puts one batch of each decoder together.
    fn join(&mut self, batches: Vec<RecordBatch>) -> Result<Decoded> {
        for (bytes, batch) in self.batch_bytes.iter_mut().zip(&batches) {
            *bytes = batch.columns().iter().map(array_bytes).sum();
        }
        self.round_bytes += self.batch_bytes.iter().sum::<usize>();
        if self.round_bytes > 2 * ROUND_BYTES {
            let bytes = COPIES * self.round_bytes as u64;
            amp::host::check_room(bytes, format_args!("The rows of {}", self.path))?;
        }
        let (rows, rows_before) = (batches.first().map_or(0, RecordBatch::num_rows), self.rows);
        self.rows += rows as u64;
        let columns = batches.iter().flat_map(RecordBatch::columns).cloned().collect();
        Ok(Decoded { columns, rows_before, rows })
    }
}

impl Iterator for Rounds<'_> {
    type Item = Vec<Result<Decoded>>;

    fn next(&mut self) -> Option<Self::Item> {
        let (mut decoded, mut round) = (self.decode(), Vec::new());
        self.round_bytes = 0;
        while decoded.iter().any(|batches| batches.len() > 0) {
            let batches = decoded.iter_mut().filter_map(Iterator::next).collect::<Result<Vec<_>>>();
            let joined = batches.and_then(|batches| self.join(self.aligned(batches)?));
            if joined.is_err() {
                self.decoders.clear();
                decoded.clear();
            }
            round.push(joined);
        }
        (!round.is_empty()).then_some(round)
    }
}

/// A text counts for each row that has it, though the file may hold it once.
fn array_bytes(array: &ArrayRef) -> usize {
    match array.as_string_view_opt() {
        Some(texts) => size_of::<u128>() * texts.len() + texts.total_buffer_bytes_used(),
        None => array.get_buffer_memory_size(),
    }
}
