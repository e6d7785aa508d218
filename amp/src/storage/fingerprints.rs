//! Fingerprints of whole rows, by which a write finds the few stored rows that may equal a new one.
//!
//! They exist only in memory. The blocks are read, and charged, as if there were none.

use std::ops::Range;
use std::sync::OnceLock;

use crate::key::comparison_key;
use crate::{Batch, Column, DataType, row_hashes};

/// A chunk is indexed so many rows at a time, so that a small write never indexes a large load.
const SEGMENT_ROWS: usize = 1024;

/// Equal rows of comparison keys have equal fingerprints.
pub fn fingerprints_of_keys(keys: &[Column], types: &[DataType], rows: usize) -> Vec<u64> {
    // The row hash of several columns ignores their order, so each is hashed apart.
    let mut fingerprints = vec![0_u64; rows];
    for (column, &ty) in keys.iter().zip(types) {
        for (mixed, part) in fingerprints.iter_mut().zip(row_hashes(&[(column, ty)], rows)) {
            let combined = *mixed ^ u64::from(part.0) ^ 1;
            *mixed = combined.wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(29);
        }
    }
    fingerprints
}

pub(super) fn fingerprints(rows: &Batch, types: &[DataType]) -> Vec<u64> {
    let keys = rows.columns.iter().zip(types).map(|(column, &ty)| comparison_key(column, ty));
    fingerprints_of_keys(&keys.collect::<Vec<_>>(), types, rows.rows)
}

/// A chunk's rows by fingerprint. Each segment is made when it is first searched.
#[derive(Debug, Default)]
pub(super) struct FingerprintIndex(OnceLock<Box<[OnceLock<Segment>]>>);

/// Fingerprints, cut to 32 bits, and their rows, in order.
type Segment = Box<[(u32, u32)]>;

impl FingerprintIndex {
    /// The rows of the chunk in this range that have one of the fingerprints, ascending.
    pub fn find(
        &self,
        (chunk, types): (&Batch, &[DataType]),
        within: Range<usize>,
        sought: &[u64],
    ) -> Vec<usize> {
        let unmade = |_| OnceLock::new();
        let segments =
            self.0.get_or_init(|| (0..chunk.rows.div_ceil(SEGMENT_ROWS)).map(unmade).collect());
        let mut found = Vec::new();
        for number in within.start / SEGMENT_ROWS..within.end.div_ceil(SEGMENT_ROWS) {
            let segment = segments[number].get_or_init(|| segment(chunk, types, number));
            for fingerprint in sought.iter().map(|&fingerprint| fingerprint as u32) {
                let first = segment.partition_point(|&(other, _)| other < fingerprint);
                let equal = segment[first..].iter().take_while(|&&(other, _)| other == fingerprint);
                let rows = equal.map(|&(_, row)| row as usize);
                found.extend(rows.filter(|row| within.contains(row)));
            }
        }
        found.sort_unstable();
        found.dedup();
        found
    }
}

fn segment(chunk: &Batch, types: &[DataType], number: usize) -> Segment {
    let start = number * SEGMENT_ROWS;
    let rows = chunk.slice(start, SEGMENT_ROWS.min(chunk.rows - start));
    let short = fingerprints(&rows, types).into_iter().map(|fingerprint| fingerprint as u32);
    let mut segment: Segment = short.zip(start as u32..).collect();
    segment.sort_unstable();
    segment
}
