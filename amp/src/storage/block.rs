//! Blocks: runs of rows that fit `block_bytes` on paper, and how rows are cut into them.

use std::ops::Range;
use std::sync::Arc;

use super::Shape;
use super::chunk::{Chunk, Piece, Selection};
use super::keys::{Key, first_not};

/// A small change adds pieces to a block and copies no rows. Past this many, they are folded into
/// one.
const MAX_PIECES: usize = 128;

/// Never empty.
#[derive(Clone, Debug)]
pub(super) struct Block {
    pub pieces: Vec<Piece>,
    pub rows: u64,
    pub bytes: u64,
    /// Its distinct values, as [`Key::same_value`] tells them apart.
    pub values: u64,
    pub number: u32,
    /// The change that last wrote it.
    pub version: u64,
    /// The meter's period in which it was last opened.
    pub opened: Option<u64>,
}

/// A row of a block: a piece, and a row of that piece's chunk. The end is `(pieces.len(), 0)`.
pub(super) type Slot = (usize, usize);

/// How rows that outgrow a block are shared out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fill {
    /// Each block takes as many as it can.
    Full,
    /// As few blocks as will hold them take about the same number of bytes.
    Even,
}

impl Block {
    pub fn new(selection: Selection, shape: &Shape) -> Self {
        let (mut values, mut bytes) = (0, 0);
        let mut previous: Option<Key> = None;
        for piece in &selection.pieces {
            let repeats =
                previous.is_some_and(|previous| previous.same_value(piece.first(), shape));
            let (more_values, more_bytes) =
                piece.chunk.measure(piece.rows.start + 1..piece.rows.end, shape);
            values += u64::from(!repeats) + more_values;
            bytes += row_bytes(&piece.chunk, piece.rows.start, repeats, shape) + more_bytes;
            previous = Some(piece.last());
        }
        let Selection { pieces, rows } = selection;
        Self { pieces, rows: rows as u64, bytes, values, number: 0, version: 0, opened: None }
    }

    /// The blocks that these rows make. A row too large for any block gets one of its own.
    pub fn cut(selection: Selection, fill: Fill, shape: &Shape) -> Vec<Self> {
        let whole = Self::new(selection, shape);
        match whole.rows {
            0 => Vec::new(),
            _ if whole.bytes <= shape.block_bytes => vec![whole.folded(shape)],
            _ => whole.split(fill, shape),
        }
    }

    /// This block and a chunk of one row, without measuring or copying the other rows. They move to
    /// the new block, and this one keeps only its figures and its first and last row, which is all
    /// that replacing it needs. `None` if the row does not fit, or if its size depends on its
    /// neighbours.
    pub fn take_with_row(&mut self, chunk: &Arc<Chunk>, shape: &Shape) -> Option<Self> {
        let (key, bytes) = (chunk.keys.key(0), self.bytes + chunk.size(0));
        if shape.listed_bytes.is_some() || bytes > shape.block_bytes {
            return None;
        }
        let slot = self.search(|stored| stored.compare(key, shape).is_lt());
        let mut neighbours = self.key_before(slot).into_iter().chain(self.key(slot));
        let repeats = neighbours.any(|stored| stored.same_value(key, shape));

        let ends = vec![self.pieces.first()?.clone(), self.pieces.last()?.clone()];
        let mut pieces = std::mem::replace(&mut self.pieces, ends);
        let ((index, row), added) = (slot, Piece::new(Arc::clone(chunk), 0..1));
        match pieces.get_mut(index).filter(|piece| piece.rows.start < row) {
            Some(piece) => {
                let rest = Piece::new(Arc::clone(&piece.chunk), row..piece.rows.end);
                piece.end_at(row);
                pieces.splice(index + 1..index + 1, [added, rest]);
            }
            None => pieces.insert(index, added),
        }
        let (rows, values) = (self.rows + 1, self.values + u64::from(!repeats));
        Some(Self { pieces, rows, bytes, values, opened: None, ..*self }.folded(shape))
    }

    fn split(&self, fill: Fill, shape: &Shape) -> Vec<Self> {
        let fewest = self.bytes.div_ceil(shape.block_bytes);
        let share = if fill == Fill::Even { self.bytes / fewest } else { shape.block_bytes };
        let mut blocks = Vec::new();
        let (mut open, mut bytes) = (Selection::default(), 0);
        let mut previous: Option<Key> = None;
        for Piece { chunk, rows, .. } in &self.pieces {
            let mut start = rows.start;
            for row in rows.clone() {
                let key = chunk.keys.key(row);
                let repeats = shape.listed_bytes.is_some()
                    && previous.is_some_and(|p| p.same_value(key, shape));
                let size = row_bytes(chunk, row, repeats, shape);
                let has_its_share = bytes >= share && (blocks.len() as u64) < fewest - 1;
                if bytes > 0 && (bytes + size > shape.block_bytes || has_its_share) {
                    open.push(chunk, start..row);
                    blocks.push(Self::new(std::mem::take(&mut open), shape).folded(shape));
                    (start, bytes) = (row, chunk.size(row));
                } else {
                    bytes += size;
                }
                previous = Some(key);
            }
            open.push(chunk, start..rows.end);
        }
        blocks.push(Self::new(open, shape).folded(shape));
        blocks
    }

    pub fn folded(mut self, shape: &Shape) -> Self {
        if self.pieces.len() > MAX_PIECES {
            let selection = Selection { pieces: self.pieces, rows: self.rows as usize };
            let chunk =
                Chunk::new(shape, selection.stored(shape), &selection.ids().collect::<Vec<_>>());
            self.pieces = vec![Piece::new(chunk, 0..selection.rows)];
        }
        self
    }

    #[inline]
    pub fn first(&self) -> Key<'_> {
        self.pieces[0].first()
    }

    #[inline]
    pub fn last(&self) -> Key<'_> {
        self.pieces[self.pieces.len() - 1].last()
    }

    pub fn start(&self) -> Slot {
        (0, self.pieces[0].rows.start)
    }

    pub fn end(&self) -> Slot {
        (self.pieces.len(), 0)
    }

    #[inline]
    pub fn key(&self, (piece, row): Slot) -> Option<Key<'_>> {
        self.pieces.get(piece).map(|piece| piece.key(row))
    }

    /// The slot after one that holds a row.
    #[inline]
    pub fn after(&self, (piece, row): Slot) -> Slot {
        if row + 1 < self.pieces[piece].rows.end {
            return (piece, row + 1);
        }
        (piece + 1, self.pieces.get(piece + 1).map_or(0, |next| next.rows.start))
    }

    /// The key before a slot, unless that is the first.
    pub fn key_before(&self, (piece, row): Slot) -> Option<Key<'_>> {
        match self.pieces.get(piece) {
            Some(here) if row > here.rows.start => Some(here.key(row - 1)),
            _ => piece.checked_sub(1).map(|previous| self.pieces[previous].last()),
        }
    }

    /// The first slot whose key is not `before`.
    #[inline]
    pub fn search(&self, before: impl Fn(Key) -> bool) -> Slot {
        let index = self.pieces.partition_point(|piece| before(piece.last()));
        let Some(piece) = self.pieces.get(index) else { return self.end() };
        (index, first_not(piece.rows.clone(), |row| before(piece.key(row))))
    }

    /// The rows between two slots, piece by piece, each with the piece's number.
    #[inline]
    pub fn between(
        &self,
        from: Slot,
        to: Slot,
    ) -> impl Iterator<Item = (usize, &Piece, Range<usize>)> {
        let pieces = self.pieces.iter().enumerate().take(to.0 + 1).skip(from.0);
        pieces.map(move |(index, piece)| {
            let start = if index == from.0 { from.1 } else { piece.rows.start };
            (index, piece, start..if index == to.0 { to.1 } else { piece.rows.end })
        })
    }

    pub fn select(&self, from: Slot, to: Slot, into: &mut Selection) {
        self.between(from, to).for_each(|(_, piece, rows)| into.push(&piece.chunk, rows));
    }
}

#[inline]
fn row_bytes(chunk: &Chunk, row: usize, repeats_value: bool, shape: &Shape) -> u64 {
    shape.listed_bytes.filter(|_| repeats_value).map_or_else(|| chunk.size(row), u64::from)
}
