//! Writing: a step's removals and additions go into a subtable at once, so each block is written
//! once.
//!
//! A changed block is replaced, and its rows are never altered. Each change leaves an [`Undo`]
//! record.

use std::ops::Range;
use std::sync::Arc;

use super::block::{Block, Fill};
use super::chunk::Selection;
use super::keys::{Key, first_not};
use super::subtable::{Header, Splice, Subtable};
use super::{Chunk, Disk, Keys, Reread, Resize, Role, RowId, Shape, SubtableId, Undo, address};
use crate::meter::BlockKind;
use crate::{Code, Error, Result};

/// A journal record's header and row id. For a row that is removed or changed, its old image
/// follows.
pub(super) const JOURNAL_RECORD_BYTES: u64 = 24;

/// Numbers the changes to a machine's tables, in the order in which they are made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct ChangeId(pub u64);

/// What a step does to one subtable. A row that changes in place is both removed and added.
#[derive(Debug)]
pub struct Delta {
    /// Ascending.
    pub removed: Keys,
    pub added: Arc<Chunk>,
    /// The change that made it. The blocks that it writes bear this in both copies.
    pub version: ChangeId,
}

impl Delta {
    pub fn rows(&self) -> u64 {
        self.removed.len().max(self.added.keys.len()) as u64
    }

    /// The bytes that tell the fallback copy of it: the added rows, and a record for each removed
    /// one.
    pub fn bytes(&self) -> u64 {
        self.added.bytes(0..self.added.keys.len())
            + self.removed.len() as u64 * JOURNAL_RECORD_BYTES
    }
}

impl ChangeId {
    /// Names the undoing of this change, alike in a subtable and in its fallback copy.
    pub(super) fn reversed(self) -> Self {
        Self(self.0 | 1 << 63)
    }

    pub(super) fn is_reversal(self) -> bool {
        self == self.reversed()
    }
}

impl Disk {
    /// Numbers the unnumbered among these ids, which are in their rows' order: each gets one more
    /// than the highest of its row hash. Where ordering columns hide that row, it is the highest of
    /// the subtable.
    pub fn number(&self, shape: &Shape, ids: &mut [RowId]) -> Result<()> {
        let subtable = self.subtable(shape)?;
        for run in ids.chunk_by_mut(|a, b| a.row_key() == b.row_key()) {
            let row_key = run[0].row_key();
            let mut highest = if shape.order_columns.is_empty() {
                let last = subtable.key_before(subtable.search(|key| key.row_key() <= row_key));
                last.filter(|key| key.row_key() == row_key).map_or(0, |key| key.id().uniqueness)
            } else {
                subtable.header.highest_uniqueness
            };
            for id in run.iter_mut().filter(|id| id.uniqueness == RowId::UNNUMBERED) {
                highest += 1;
                if highest == RowId::UNNUMBERED {
                    let message =
                        format!("{} has run out of uniqueness values for a row hash.", shape.label);
                    return Err(Error::new(Code::LimitExceeded, message));
                }
                id.uniqueness = highest;
            }
        }
        Ok(())
    }

    /// Reads each block that the delta changes, unless the step has opened it, and writes what it
    /// becomes.
    pub fn apply(&mut self, shape: &Shape, role: Role, delta: &Delta) -> Result<()> {
        if delta.rows() == 0 {
            return Ok(());
        }
        if role == Role::Own {
            self.note_keys(shape, &delta.removed, true);
            self.note_keys(shape, &delta.added.keys, true);
        }
        let before = self.subtable_in(shape, role)?.header;
        let old_columns = self.stored(shape.id, role).columns.clone();
        let (replaced, removed) = self.write_delta(shape, role, delta)?;
        // Filling an empty subtable is undone by emptying it, which one record can say.
        let records = if before.size.blocks == 0 { 1 } else { delta.rows() };
        // A row that is only marked as deleted is its own old image.
        let image_bytes = if shape.columns.is_some() { 0 } else { removed.bytes() };
        let journal_bytes = self.journal(shape, records * JOURNAL_RECORD_BYTES + image_bytes);
        let old = (before, old_columns);
        self.undo.push(Undo::of_rows((shape, role), old, delta, removed, &replaced, journal_bytes));
        Ok(())
    }

    /// Returns the old blocks, each with the place of its new ones, and the rows removed.
    pub(super) fn write_delta(
        &mut self,
        shape: &Shape,
        role: Role,
        delta: &Delta,
    ) -> Result<(Vec<Splice>, Selection)> {
        let grown =
            self.subtables.get_mut(&(shape.id, role)).and_then(|old| grow(old, shape, delta));
        let subtable = self.stored(shape.id, role);
        let (mut splices, removed) = match grown {
            Some(splice) => (vec![splice], Selection::default()),
            None => rewrite(subtable, shape, delta)?,
        };
        let mut header = Header { last_change: delta.version, ..subtable.header };
        let (kind, old_columns) = (self.kind(shape.id, role), subtable.columns.clone());
        let stores_whole_rows = shape.columns.is_none();
        if stores_whole_rows {
            let changed = splices.iter().flat_map(|splice| splice.range.clone());
            self.open_in(shape, role, changed, Reread::NotInThisStep);
        }

        let old = self.subtables.get(&(shape.id, role)).unwrap_or(Subtable::EMPTY);
        for Splice { range, blocks } in &mut splices {
            let mut freed = old.blocks[range.clone()].first().map(|block| block.number);
            for block in blocks {
                block.number = freed.take().unwrap_or_else(|| header.new_block_number());
                block.version = delta.version.0;
                if stores_whole_rows {
                    self.meter.write_block(address(shape.id, kind, block.number), block.bytes);
                }
            }
            if let Some(emptied) = freed.filter(|_| stores_whole_rows) {
                self.meter.write_block(address(shape.id, kind, emptied), 0);
            }
        }
        let added = (0..delta.added.keys.len()).map(|row| delta.added.keys.id(row).uniqueness);
        header.highest_uniqueness = added.fold(header.highest_uniqueness, u32::max);
        self.meter.handle_rows(delta.rows());
        let replaced = self.splice(shape, role, splices, header);
        self.write_columns((shape, role), old_columns, delta)?;
        Ok((replaced, removed))
    }

    /// Lets go of all a subtable's blocks without opening them.
    pub fn clear(&mut self, shape: &Shape, role: Role) {
        if self.subtables.contains_key(&(shape.id, role)) {
            let old = self.put_subtable((shape.id, role), Subtable::default());
            let journal_bytes = self.journal(shape, JOURNAL_RECORD_BYTES);
            self.undo.push(Undo::of_whole((shape, role), old, journal_bytes, true));
        }
    }

    /// Puts a whole subtable in the place of what is there.
    pub(super) fn replace(&mut self, shape: &Shape, role: Role, subtable: Subtable) {
        let old = self.put_subtable((shape.id, role), subtable);
        self.undo.push(Undo::of_whole((shape, role), old, 0, false));
    }

    /// Charges for journal records, and returns their bytes.
    pub(super) fn journal(&mut self, shape: &Shape, bytes: u64) -> u64 {
        let bytes = journaled_bytes(shape, bytes);
        self.meter.write_transient(BlockKind::Journal, bytes.div_ceil(shape.block_bytes));
        bytes
    }

    /// Makes the splices under a new header, whose size it brings up to date. Returns the splices
    /// that would reverse them.
    pub(super) fn splice(
        &mut self,
        shape: &Shape,
        role: Role,
        splices: Vec<Splice>,
        header: Header,
    ) -> Vec<Splice> {
        let subtable = self.subtables.entry((shape.id, role)).or_default();
        let old = subtable.size();
        subtable.header = header;
        let reverse = subtable.splice_and_measure(splices, shape);
        self.resized.push(Resize { subtable: shape.id, role, old, new: subtable.size() });
        if subtable.blocks.is_empty() {
            self.subtables.remove(&(shape.id, role));
        }
        reverse
    }

    /// Returns the subtable that it replaces. One with no blocks is not kept.
    pub(super) fn put_subtable(&mut self, key: (SubtableId, Role), subtable: Subtable) -> Subtable {
        let new = subtable.size();
        let old = match subtable.blocks.is_empty() {
            true => self.subtables.remove(&key),
            false => self.subtables.insert(key, subtable),
        };
        let old = old.unwrap_or_default();
        self.resized.push(Resize { subtable: key.0, role: key.1, old: old.size(), new });
        old
    }
}

impl Header {
    fn new_block_number(&mut self) -> u32 {
        let next = self.next_block_number.wrapping_add(1);
        std::mem::replace(&mut self.next_block_number, next)
    }
}

/// A local index is not journaled, since its base row's record is enough to undo it.
pub(super) fn journaled_bytes(shape: &Shape, bytes: u64) -> u64 {
    if shape.local { 0 } else { bytes }
}

/// What a block becomes if the delta is one more row, and that fits.
fn grow(subtable: &mut Subtable, shape: &Shape, delta: &Delta) -> Option<Splice> {
    if (delta.removed.len(), delta.added.keys.len()) != (0, 1) {
        return None;
    }
    let index = home_block(&subtable.blocks, delta.added.keys.key(0), shape);
    let grown = subtable.blocks.get_mut(index)?.take_with_row(&delta.added, shape)?;
    Some(Splice { range: index..index + 1, blocks: vec![grown] })
}

/// The block that holds a key, or would.
fn home_block(blocks: &[Block], key: Key, shape: &Shape) -> usize {
    blocks.partition_point(|block| block.first().compare(key, shape).is_le()).saturating_sub(1)
}

/// What each block that the delta touches becomes, and the rows removed.
fn rewrite(subtable: &Subtable, shape: &Shape, delta: &Delta) -> Result<(Vec<Splice>, Selection)> {
    let (removed, added, blocks) = (&delta.removed, &delta.added.keys, &subtable.blocks);
    if blocks.is_empty() {
        if removed.len() > 0 {
            return Err(super::missing_row(shape));
        }
        let blocks = Block::cut(Selection::all_of(&delta.added), Fill::Full, shape);
        return Ok((vec![Splice { range: 0..0, blocks }], Selection::default()));
    }
    let home = |keys: &Keys, row: usize| {
        (row < keys.len()).then(|| home_block(blocks, keys.key(row), shape))
    };
    let fill = if shape.appends() { Fill::Full } else { Fill::Even };
    let (mut splices, mut gone) = (Vec::new(), Selection::default());
    let (mut removing, mut adding) = (0..0, 0..0);
    while let Some(index) =
        home(removed, removing.end).into_iter().chain(home(added, adding.end)).min()
    {
        let in_block = |keys: &Keys, from: usize| match blocks.get(index + 1).map(Block::first) {
            Some(next) => {
                from..first_not(from..keys.len(), |row| keys.key(row).compare(next, shape).is_lt())
            }
            None => from..keys.len(),
        };
        (removing, adding) = (in_block(removed, removing.end), in_block(added, adding.end));
        let changes = (removing.clone(), adding.clone());
        let rows = merge(&blocks[index], shape, delta, changes, &mut gone)?;
        splices.push(Splice { range: index..index + 1, blocks: Block::cut(rows, fill, shape) });
    }
    Ok((splices, gone))
}

/// A block's rows, less and plus these of the delta's. Those that go are added to `removed`.
pub(super) fn merge(
    block: &Block,
    shape: &Shape,
    delta: &Delta,
    (removing, adding): (Range<usize>, Range<usize>),
    removed: &mut Selection,
) -> Result<Selection> {
    let slot_of = |sought: Key| block.search(|key| key.compare(sought, shape).is_lt());
    let mut removals =
        removing.map(|row| delta.removed.key(row)).map(|key| (slot_of(key), key)).peekable();
    let additions = adding.map(|row| (slot_of(delta.added.keys.key(row)), row..row + 1));
    let mut rows = Selection { pieces: Vec::with_capacity(block.pieces.len() + 2), rows: 0 };
    let mut copied = block.start();
    for (slot, added) in additions.chain([(block.end(), 0..0)]) {
        while let Some((gone, key)) = removals.next_if(|(gone, _)| *gone < slot) {
            if gone < copied
                || !block.key(gone).is_some_and(|found| found.compare(key, shape).is_eq())
            {
                return Err(super::missing_row(shape));
            }
            block.select(copied, gone, &mut rows);
            removed.push(&block.pieces[gone.0].chunk, gone.1..gone.1 + 1);
            copied = block.after(gone);
        }
        block.select(copied, slot, &mut rows);
        rows.push(&delta.added, added);
        copied = slot;
    }
    if removals.next().is_some() { Err(super::missing_row(shape)) } else { Ok(rows) }
}
