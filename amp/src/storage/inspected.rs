//! The stored rows that a write has looked up, before any of their columns are gathered.

use super::Shape;
use super::chunk::{Piece, Selection};
use super::fingerprints::fingerprints;
use super::keys::first_not;
use crate::{Batch, Field, Result, RowHash};

/// Fewer rows are as quickly compared as ruled out.
const MIN_NARROWED_ROWS: usize = 64;

/// Only [`Disk::inspect`](super::Disk::inspect), which charges for their blocks, makes these.
#[derive(Default)]
pub struct Inspected(pub(super) Selection);

impl Inspected {
    pub fn is_empty(&self) -> bool {
        self.0.rows == 0
    }

    pub fn append(&mut self, more: Inspected) {
        more.0.pieces.into_iter().for_each(|piece| self.0.push(&piece.chunk, piece.rows));
    }

    /// The partition and row hash of each run of rows that share them, with the run's length.
    pub fn runs(&self) -> Vec<((u64, RowHash), u64)> {
        let mut runs: Vec<((u64, RowHash), u64)> = Vec::new();
        for piece in &self.0.pieces {
            let mut start = piece.rows.start;
            while start < piece.rows.end {
                let row_key = piece.key(start).row_key();
                let end =
                    first_not(start..piece.rows.end, |row| piece.key(row).row_key() == row_key);
                match runs.last_mut() {
                    Some((last, rows)) if *last == row_key => *rows += (end - start) as u64,
                    _ => runs.push((row_key, (end - start) as u64)),
                }
                start = end;
            }
        }
        runs
    }

    /// Where it saves time, leaves out stored rows that equal none of `rows`.
    pub fn narrow_to(&mut self, shape: &Shape, rows: &Batch) {
        let Selection { pieces, rows: stored_rows } = &self.0;
        if *stored_rows < MIN_NARROWED_ROWS.max(rows.rows.saturating_mul(pieces.len())) {
            return;
        }
        let (sought, mut alike) = (fingerprints(rows, &shape.types), Selection::default());
        for Piece { chunk, rows, .. } in pieces {
            for row in chunk.by_fingerprint.find((&chunk.rows, &shape.types), rows.clone(), &sought)
            {
                alike.push(chunk, row..row + 1);
            }
        }
        self.0 = alike;
    }

    pub fn fields(&self, shape: &Shape, fields: &[Field]) -> Result<Batch> {
        self.0.fields(shape, fields)
    }
}
