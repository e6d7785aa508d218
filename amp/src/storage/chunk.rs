//! Rows in memory: immutable sorted chunks, and the pieces of them that blocks are made of.
//!
//! The rows that one step adds to a subtable are one chunk, however many blocks they fill.
//! Neighbouring pieces of a chunk join up again when they are read, so a scan copies nothing.

use std::ops::Range;
use std::sync::Arc;

use ahash::AHashMap;
use arrow_buffer::BooleanBuffer;

use super::fingerprints::FingerprintIndex;
use super::keys::Key;
use super::{Keys, RowId, Shape};
use crate::{Batch, Column, Error, Field, Result, RowHash};

/// Pieces shorter than this on average are gathered row by row.
const MIN_SLICE_ROWS: usize = 12;

#[derive(Debug)]
pub struct Chunk {
    pub(super) rows: Batch,
    pub(super) keys: Keys,
    sizes: Sizes,
    /// Set for each row whose value differs from that of the row before.
    opens_value: BooleanBuffer,
    pub(super) by_fingerprint: FingerprintIndex,
}

#[derive(Debug)]
enum Sizes {
    All(u32),
    Each(Vec<u32>),
}

impl Chunk {
    /// The rows are in their stored form and order.
    pub fn new(shape: &Shape, mut rows: Batch, ids: &[RowId]) -> Arc<Self> {
        // One column at a time, so that the rows are not in memory twice.
        rows.columns.iter_mut().for_each(|column| *column = column.compact());
        let keys = Keys::of_rows(shape, ids, &rows);
        let layout = &shape.row_layout;
        let sizes =
            layout.fixed_size().map_or_else(|| Sizes::Each(layout.row_sizes(&rows)), Sizes::All);
        let opens = |row: usize| row == 0 || !keys.key(row).same_value(keys.key(row - 1), shape);
        Arc::new(Self {
            opens_value: BooleanBuffer::collect_bool(rows.rows, opens),
            rows,
            keys,
            sizes,
            by_fingerprint: FingerprintIndex::default(),
        })
    }

    /// For the step that made the chunk. A disk never hands out one that it holds.
    pub fn rows(&self) -> &Batch {
        &self.rows
    }

    pub fn ids(&self) -> impl Iterator<Item = RowId> + '_ {
        (0..self.rows.rows).map(|row| self.keys.id(row))
    }

    /// The row's size if it shares nothing with the row before.
    #[inline]
    pub(super) fn size(&self, row: usize) -> u64 {
        match &self.sizes {
            Sizes::All(size) => u64::from(*size),
            Sizes::Each(sizes) => sizes[row].into(),
        }
    }

    pub(super) fn bytes(&self, rows: Range<usize>) -> u64 {
        match &self.sizes {
            Sizes::All(size) => u64::from(*size) * rows.len() as u64,
            Sizes::Each(sizes) => sizes[rows].iter().map(|&size| u64::from(size)).sum(),
        }
    }

    /// The values that begin in these rows, and the rows' bytes when each follows the row before
    /// it.
    pub(super) fn measure(&self, rows: Range<usize>, shape: &Shape) -> (u64, u64) {
        if rows.is_empty() {
            return (0, 0);
        }
        let values = self.opens_value.inner().count_set_bits_offset(rows.start, rows.len()) as u64;
        let Some(listed) = shape.listed_bytes else { return (values, self.bytes(rows)) };
        let opening = match self.sizes {
            Sizes::All(size) => values * u64::from(size),
            Sizes::Each(_) => {
                let opens = self.opens_value.slice(rows.start, rows.len());
                opens.set_indices().map(|row| self.size(rows.start + row)).sum()
            }
        };
        (values, opening + (rows.len() as u64 - values) * u64::from(listed))
    }
}

/// Consecutive rows of a chunk; at least one.
#[derive(Clone, Debug)]
pub(super) struct Piece {
    pub chunk: Arc<Chunk>,
    /// Only [`Piece::end_at`] moves its end.
    pub rows: Range<usize>,
    /// Kept here so that a search passes over the piece without reading its chunk.
    last_row_key: (u64, RowHash),
}

impl Piece {
    #[inline]
    pub fn new(chunk: Arc<Chunk>, rows: Range<usize>) -> Self {
        Self { last_row_key: chunk.keys.key(rows.end - 1).row_key, chunk, rows }
    }

    #[inline]
    pub fn end_at(&mut self, end: usize) {
        (self.rows.end, self.last_row_key) = (end, self.key(end - 1).row_key);
    }

    #[inline]
    pub fn key(&self, row: usize) -> Key<'_> {
        self.chunk.keys.key(row)
    }

    #[inline]
    pub fn first(&self) -> Key<'_> {
        self.key(self.rows.start)
    }

    #[inline]
    pub fn last(&self) -> Key<'_> {
        Key { keys: &self.chunk.keys, row: self.rows.end - 1, row_key: self.last_row_key }
    }
}

/// Rows picked from chunks, in order.
#[derive(Clone, Debug, Default)]
pub(super) struct Selection {
    pub pieces: Vec<Piece>,
    pub rows: usize,
}

impl Selection {
    pub fn all_of(chunk: &Arc<Chunk>) -> Self {
        let mut all = Self::default();
        all.push(chunk, 0..chunk.rows.rows);
        all
    }

    /// The rows' size if none shares anything with the row before.
    pub fn bytes(&self) -> u64 {
        self.pieces.iter().map(|piece| piece.chunk.bytes(piece.rows.clone())).sum()
    }

    #[inline]
    pub fn push(&mut self, chunk: &Arc<Chunk>, rows: Range<usize>) {
        self.rows += rows.len();
        match self.pieces.last_mut() {
            _ if rows.is_empty() => {}
            Some(last) if last.rows.end == rows.start && Arc::ptr_eq(&last.chunk, chunk) => {
                last.end_at(rows.end);
            }
            _ => self.pieces.push(Piece::new(chunk.clone(), rows)),
        }
    }

    pub fn ids(&self) -> impl Iterator<Item = RowId> + '_ {
        self.pieces.iter().flat_map(|piece| piece.rows.clone().map(|row| piece.chunk.keys.id(row)))
    }

    /// Every stored column.
    pub fn stored(&self, shape: &Shape) -> Batch {
        self.first_columns(shape.fields.len())
    }

    pub fn first_columns(&self, width: usize) -> Batch {
        let gather = Gather::new(self);
        Batch::new((0..width).map(|column| gather.column(column)).collect(), self.rows)
    }

    /// An index gives the id and the partition of each base row.
    pub fn fields(&self, shape: &Shape, fields: &[Field]) -> Result<Batch> {
        let gather = Gather::new(self);
        let partition = |id: RowId| id.partition as i64;
        let column = |field: &Field| match (field, shape.id.index) {
            (Field::Column(column), None) => Ok(gather.column(*column)),
            (Field::RowId, None) => Ok(RowId::column(self.ids())),
            (Field::Partition, None) => {
                Ok(Column::from_i64s(self.ids().map(partition).collect(), None))
            }
            (Field::Partition, Some(_)) => {
                let ids = RowId::of_column(&gather.column(shape.fields.len() - 1));
                Ok(Column::from_i64s(ids.into_iter().map(partition).collect(), None))
            }
            (_, Some(_)) => match shape.fields.iter().position(|stored| stored == field) {
                Some(column) => Ok(gather.column(column)),
                None => {
                    Err(Error::internal("an index was asked for a column that it does not carry"))
                }
            },
        };
        Ok(Batch::new(fields.iter().map(column).collect::<Result<_>>()?, self.rows))
    }
}

/// How to bring a selection's rows together, worked out once for all its columns.
enum Gather<'a> {
    Slices(&'a [Piece]),
    /// Take each chunk's rows, put them end to end, and then in this order.
    Picks(Vec<(&'a Chunk, Vec<u32>)>, Vec<u32>),
}

impl<'a> Gather<'a> {
    fn new(selection: &'a Selection) -> Self {
        let pieces = &selection.pieces;
        if pieces.len() <= 1 || selection.rows >= MIN_SLICE_ROWS * pieces.len() {
            return Self::Slices(pieces);
        }
        let mut sources: Vec<(&Chunk, Vec<u32>)> = Vec::new();
        let mut source_of = AHashMap::new();
        let mut places = Vec::with_capacity(pieces.len());
        for piece in pieces {
            let source = *source_of.entry(Arc::as_ptr(&piece.chunk)).or_insert_with(|| {
                sources.push((&piece.chunk, Vec::new()));
                sources.len() - 1
            });
            let picked = &mut sources[source].1;
            places.push((source, picked.len()..picked.len() + piece.rows.len()));
            picked.extend(piece.rows.clone().map(|row| row as u32));
        }
        let start_of = |next: &mut usize, (_, rows): &(_, Vec<u32>)| {
            Some(std::mem::replace(next, *next + rows.len()))
        };
        let starts: Vec<usize> = sources.iter().scan(0, start_of).collect();
        let order = places.into_iter().flat_map(|(source, rows)| {
            let start = starts[source];
            rows.map(move |row| (start + row) as u32)
        });
        Self::Picks(sources, order.collect())
    }

    fn column(&self, index: usize) -> Column {
        let slice = |piece: &Piece| {
            piece.chunk.rows.columns[index].slice(piece.rows.start, piece.rows.len())
        };
        match self {
            Self::Slices([only]) => slice(only),
            Self::Slices(pieces) => Column::concat(&pieces.iter().map(slice).collect::<Vec<_>>()),
            Self::Picks(sources, order) => {
                let mut parts: Vec<Column> = sources
                    .iter()
                    .map(|(chunk, rows)| chunk.rows.columns[index].take(rows))
                    .collect();
                if parts.len() == 1 {
                    parts.swap_remove(0)
                } else {
                    Column::concat(&parts).take(order)
                }
            }
        }
    }
}
