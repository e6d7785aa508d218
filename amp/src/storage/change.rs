//! Writing: a step's removals and additions go into a subtable at once, so each block is written
//! once.
//!
//! A changed block is replaced, never altered, and the undo log keeps the block that it replaced.
//! Undoing therefore restores block boundaries as well as rows.

use std::ops::Range;
use std::sync::Arc;

use super::block::{Block, Fill};
use super::chunk::Selection;
use super::keys::{Key, first_not};
use super::subtable::{Header, Splice, Subtable};
use super::{Chunk, Disk, Keys, Reread, Role, RowId, Shape, SubtableId, address};
use crate::meter::BlockKind;
use crate::{Code, Error, Result};

/// A journal record's header and row id. For a row that is removed or changed, its old image
/// follows.
const JOURNAL_RECORD_BYTES: u64 = 24;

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

#[derive(Debug)]
pub(super) struct Undo {
    change: ChangeId,
    subtable: (SubtableId, Role),
    header: Header,
    splices: Vec<Splice>,
    journal_blocks: u64,
    journal_bytes: u64,
    /// Whether blocks were only let go, so that taking them back touches none of them.
    released: bool,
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
    pub fn apply(
        &mut self,
        shape: &Shape,
        role: Role,
        delta: &Delta,
        change: ChangeId,
    ) -> Result<()> {
        if delta.rows() == 0 {
            return Ok(());
        }
        let subtable = self.subtable_in(shape, role)?;
        let (mut splices, image_bytes) = rewrite(subtable, shape, delta)?;
        // Filling an empty subtable is undone by emptying it, which one record can say.
        let records = if subtable.blocks.is_empty() { 1 } else { delta.rows() };
        let mut header = subtable.header;
        let kind = self.kind(shape.id, role);
        self.open_in(
            shape,
            role,
            splices.iter().flat_map(|splice| splice.range.clone()),
            Reread::NotInThisStep,
        );

        let old = self.subtables.get(&(shape.id, role)).unwrap_or(Subtable::EMPTY);
        for Splice { range, blocks } in &mut splices {
            let mut freed = old.blocks[range.clone()].first().map(|block| block.number);
            for block in blocks {
                block.number = freed.take().unwrap_or_else(|| header.new_block_number());
                block.version = delta.version.0;
                self.meter.write_block(address(shape.id, kind, block.number), block.bytes);
            }
            if let Some(emptied) = freed {
                self.meter.write_block(address(shape.id, kind, emptied), 0);
            }
        }
        let added = (0..delta.added.keys.len()).map(|row| delta.added.keys.id(row).uniqueness);
        header.highest_uniqueness = added.fold(header.highest_uniqueness, u32::max);
        self.meter.handle_rows(delta.rows());
        // A local index is not journaled, since its base row's record is enough to undo it.
        let journal_bytes =
            if shape.local { 0 } else { records * JOURNAL_RECORD_BYTES + image_bytes };
        self.replace(shape, role, splices, header, change, journal_bytes);
        Ok(())
    }

    /// Lets go of all a subtable's blocks without opening them.
    pub fn clear(&mut self, shape: &Shape, role: Role, change: ChangeId) {
        let Some(Subtable { blocks, header }) = self.subtables.get(&(shape.id, role)) else {
            return;
        };
        let (all, header) = (Splice { range: 0..blocks.len(), blocks: Vec::new() }, *header);
        let journal_bytes = if shape.local { 0 } else { JOURNAL_RECORD_BYTES };
        self.replace(shape, role, vec![all], header, change, journal_bytes).released = true;
    }

    /// Makes the splices and logs their undoing.
    pub(super) fn replace(
        &mut self,
        shape: &Shape,
        role: Role,
        splices: Vec<Splice>,
        mut header: Header,
        change: ChangeId,
        journal_bytes: u64,
    ) -> &mut Undo {
        let key = (shape.id, role);
        let subtable = self.subtables.entry(key).or_default();
        let (gone, crossings_gone) = subtable.measure(&splices, shape);
        let splices = subtable.splice(splices);
        let (come, crossings_come) = subtable.measure(&splices, shape);
        header.size += come;
        header.size.distinct_hashes += crossings_gone;
        header.size -= gone;
        header.size.distinct_hashes -= crossings_come;
        let header = self.set_header(key, header);
        let journal_blocks = journal_bytes.div_ceil(shape.block_bytes);
        self.meter.write_transient(BlockKind::Journal, journal_blocks);
        let undo = Undo {
            change,
            subtable: key,
            header,
            splices,
            journal_blocks,
            journal_bytes,
            released: false,
        };
        self.undo_log.push_mut(undo)
    }

    /// Undoes this change and all later ones. It reads their journal, and reads and writes each
    /// block again.
    pub fn undo(&mut self, from: ChangeId) {
        while let Some(undo) = self.undo_log.pop_if(|undo| undo.change >= from) {
            let (id, role) = undo.subtable;
            let kind = self.kind(id, role);
            self.meter.read_transient(BlockKind::Journal, undo.journal_blocks, undo.journal_bytes);
            let subtable = self.subtables.entry(undo.subtable).or_default();
            for Splice { range, blocks } in
                subtable.splice(undo.splices).iter().filter(|_| !undo.released)
            {
                // Blocks that filled an empty subtable are let go unread.
                for block in blocks.iter().filter(|_| !range.is_empty()) {
                    self.meter.read_block(address(id, kind, block.number), block.bytes);
                }
                for block in &subtable.blocks[range.clone()] {
                    self.meter.write_block(address(id, kind, block.number), block.bytes);
                }
            }
            self.set_header(undo.subtable, undo.header);
        }
    }

    /// Makes this change and all later ones permanent.
    pub fn keep(&mut self, from: ChangeId) {
        self.undo_log.truncate(self.undo_log.partition_point(|undo| undo.change < from));
    }

    /// Returns the header that it replaces. A subtable with no blocks is not kept.
    fn set_header(&mut self, key: (SubtableId, Role), header: Header) -> Header {
        let subtable = self.subtables.entry(key).or_default();
        let old = std::mem::replace(&mut subtable.header, header);
        if subtable.blocks.is_empty() {
            self.subtables.remove(&key);
        }
        if key.1 == Role::Own {
            self.resized.push((key.0, old.size, header.size));
        }
        old
    }
}

impl Header {
    fn new_block_number(&mut self) -> u32 {
        let next = self.next_block_number.wrapping_add(1);
        std::mem::replace(&mut self.next_block_number, next)
    }
}

/// What each block that the delta touches becomes, and the bytes of the rows removed.
fn rewrite(subtable: &Subtable, shape: &Shape, delta: &Delta) -> Result<(Vec<Splice>, u64)> {
    let (removed, added, blocks) = (&delta.removed, &delta.added.keys, &subtable.blocks);
    if blocks.is_empty() {
        if removed.len() > 0 {
            return Err(super::missing_row(shape));
        }
        let mut all = Selection::default();
        all.push(&delta.added, 0..added.len());
        return Ok((vec![Splice { range: 0..0, blocks: Block::cut(all, Fill::Full, shape) }], 0));
    }
    let home = |keys: &Keys, row: usize| {
        let starts_no_later = |block: &Block| block.first().compare(keys.key(row), shape).is_le();
        (row < keys.len()).then(|| blocks.partition_point(starts_no_later).saturating_sub(1))
    };
    let fill = if shape.appends() { Fill::Full } else { Fill::Even };
    let (mut splices, mut image_bytes) = (Vec::new(), 0);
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
        let block = &blocks[index];
        let blocks = if removing.is_empty()
            && adding.len() == 1
            && let Some(grown) = block.with_row(&delta.added, adding.start, shape)
        {
            vec![grown]
        } else {
            Block::cut(
                merge(block, shape, delta, removing.clone(), adding.clone(), &mut image_bytes)?,
                fill,
                shape,
            )
        };
        splices.push(Splice { range: index..index + 1, blocks });
    }
    Ok((splices, image_bytes))
}

/// A block's rows, less and plus these of the delta's.
fn merge(
    block: &Block,
    shape: &Shape,
    delta: &Delta,
    removing: Range<usize>,
    adding: Range<usize>,
    image_bytes: &mut u64,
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
            *image_bytes += block.pieces[gone.0].chunk.size(gone.1);
            copied = block.after(gone);
        }
        block.select(copied, slot, &mut rows);
        rows.push(&delta.added, added);
        copied = slot;
    }
    if removals.next().is_some() { Err(super::missing_row(shape)) } else { Ok(rows) }
}
