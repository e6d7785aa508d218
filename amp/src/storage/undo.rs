//! Undo records: what it takes to reverse one change to one subtable.
//!
//! A record holds the keys of the rows added and the before-images of the rows removed, so its size
//! follows the rows changed, and it can be applied whatever other transactions have since done to
//! the same blocks. If none has touched the subtable, the old block boundaries come back too.

use std::ops::Range;
use std::sync::Arc;

use super::block::Block;
use super::change::{JOURNAL_RECORD_BYTES, journaled_bytes, merge};
use super::chunk::Selection;
use super::columnar::ColumnPartitions;
use super::keys::first_not;
use super::subtable::{Header, Splice, Subtable};
use super::{ChangeId, Chunk, Delta, Disk, Keys, Role, RowId, Shape, SubtableId, address};
use crate::meter::BlockKind;
use crate::{Batch, Column, Error, Result, Value};

/// Up to this many rows are kept as plain values, since a column takes hundreds of bytes by itself.
const FEW_ROWS: usize = 8;
/// Removed rows are copied if they are less than one in this many of their blocks' rows. Sharing
/// them would keep all the others in memory.
const SPARSE: u64 = 4;

#[derive(Clone, Debug)]
pub struct Undo {
    pub subtable: SubtableId,
    role: Role,
    reversal: Reversal,
}

#[derive(Clone, Debug)]
enum Reversal {
    Rows(Box<RowChange>),
    Insert(OneInsert),
    Whole(Box<WholeChange>),
}

/// A [`RowChange`] that added one row to one block, in less room. Long transactions are mostly
/// made of these.
#[derive(Clone, Debug)]
struct OneInsert {
    change: ChangeId,
    previous: ChangeId,
    next_block_number: u32,
    highest_uniqueness: u32,
    added: (RowId, Box<[Value]>),
    old_block: OldBlock,
}

#[derive(Clone, Debug)]
struct RowChange {
    change: ChangeId,
    /// The subtable's last change before this one.
    previous: ChangeId,
    next_block_number: u32,
    highest_uniqueness: u32,
    /// Of few rows, only the ordering columns.
    added: Images,
    removed: Option<Box<Images>>,
    /// It removed every row, and added none.
    has_emptied: bool,
    old_blocks: Box<[OldBlock]>,
    journal_bytes: u64,
    /// As they were before it.
    columns: Option<Arc<ColumnPartitions>>,
}

/// The subtable was emptied or replaced, which no other transaction can come between.
#[derive(Clone, Debug)]
struct WholeChange {
    old: Subtable,
    journal_bytes: u64,
    journal_blocks: u64,
    /// Whether blocks were only let go, so that taking them back touches none of them.
    released: bool,
}

/// A block that a change replaced. It has no rows if the subtable was empty.
#[derive(Clone, Debug)]
struct OldBlock {
    /// Where the blocks that took its place lie.
    became: Range<u32>,
    rows: u32,
    number: u32,
    version: u64,
}

/// Rows in their subtable's order.
#[derive(Clone, Debug)]
enum Images {
    Few(Box<[(RowId, Box<[Value]>)]>),
    Many(Box<Selection>),
}

impl Images {
    fn of(rows: Selection, columns: impl Iterator<Item = usize> + Clone) -> Self {
        if rows.rows > FEW_ROWS {
            return Self::Many(Box::new(rows));
        }
        let mut images = Vec::with_capacity(rows.rows);
        for piece in &rows.pieces {
            for row in piece.rows.clone() {
                let value = |column: usize| piece.chunk.rows.columns[column].value(row);
                images.push((piece.chunk.keys.id(row), columns.clone().map(value).collect()));
            }
        }
        Self::Few(images.into())
    }

    /// The ids, and the columns that [`Images::of`] was given.
    fn read(&self, shape: &Shape, columns: &[usize]) -> (Vec<RowId>, Batch) {
        match self {
            Self::Few(rows) => {
                let column = |at| Column::from_values(rows.iter().map(|(_, values)| &values[at]));
                let batch = Batch::new((0..columns.len()).map(column).collect(), rows.len());
                (rows.iter().map(|(id, _)| *id).collect(), batch)
            }
            Self::Many(rows) => (rows.ids().collect(), rows.stored(shape).project(columns)),
        }
    }
}

fn ordering_columns(shape: &Shape) -> impl Iterator<Item = usize> + Clone {
    shape.order_columns.iter().map(|(column, _)| *column)
}

impl Undo {
    /// `replaced` holds the old blocks, each with the place of the new ones.
    pub(super) fn of_rows(
        (shape, role): (&Shape, Role),
        (before, columns): (Header, Option<Arc<ColumnPartitions>>),
        delta: &Delta,
        mut removed: Selection,
        replaced: &[Splice],
        journal_bytes: u64,
    ) -> Self {
        let old_block = |Splice { range, blocks }: &Splice| {
            let (rows, number, version) =
                blocks.first().map_or((0, 0, 0), |old| (old.rows as u32, old.number, old.version));
            OldBlock { became: range.start as u32..range.end as u32, rows, number, version }
        };
        let old_blocks: Box<[OldBlock]> = replaced.iter().map(old_block).collect();
        let rows_in_blocks: u64 = old_blocks.iter().map(|old| u64::from(old.rows)).sum();
        if removed.rows > FEW_ROWS && removed.rows as u64 * SPARSE < rows_in_blocks {
            let ids: Vec<RowId> = removed.ids().collect();
            removed = Selection::all_of(&Chunk::new(shape, removed.stored(shape), &ids));
        }
        let change = RowChange {
            change: delta.version,
            previous: before.last_change,
            next_block_number: before.next_block_number,
            highest_uniqueness: before.highest_uniqueness,
            added: Images::of(Selection::all_of(&delta.added), ordering_columns(shape)),
            has_emptied: delta.added.keys.len() == 0 && removed.rows as u64 == before.size.rows,
            removed: (removed.rows > 0).then(|| Images::of(removed, 0..shape.fields.len()).into()),
            old_blocks,
            journal_bytes,
            columns,
        };
        Self { subtable: shape.id, role, reversal: change.into_reversal() }
    }

    pub(super) fn of_whole(
        (shape, role): (&Shape, Role),
        old: Subtable,
        journal_bytes: u64,
        released: bool,
    ) -> Self {
        let journal_blocks = journal_bytes.div_ceil(shape.block_bytes);
        let change = WholeChange { old, journal_bytes, journal_blocks, released };
        Self { subtable: shape.id, role, reversal: Reversal::Whole(Box::new(change)) }
    }

    /// Whether it changed the AMP's own rows, rather than a fallback copy.
    pub fn is_of_own_rows(&self) -> bool {
        self.role == Role::Own
    }
}

impl Disk {
    /// Reads the change's journal, and reads and writes each of its blocks again. `shape` is the
    /// subtable's at the time of the change.
    pub fn undo(&mut self, undo: Undo, shape: Option<&Shape>) -> Result<()> {
        let Undo { subtable: id, role, reversal } = undo;
        let shape = shape.ok_or_else(|| Error::internal("a change to undo has no table"));
        let change = match reversal {
            Reversal::Rows(change) => *change,
            Reversal::Insert(insert) => insert.into_change(shape.clone()?),
            Reversal::Whole(change) => {
                let WholeChange { old, journal_bytes, journal_blocks, released } = *change;
                self.meter.read_transient(BlockKind::Journal, journal_blocks, journal_bytes);
                let range = 0..old.blocks.len();
                let blocks = self.put_subtable((id, role), old).blocks;
                if !released {
                    self.meter_reversal((id, role), &[Splice { range, blocks }]);
                }
                return Ok(());
            }
        };
        let (shape, journal_bytes) = (shape?, change.journal_bytes);
        let journal_blocks = journal_bytes.div_ceil(shape.block_bytes);
        self.meter.read_transient(BlockKind::Journal, journal_blocks, journal_bytes);
        let (inverse, subtable) = (change.inverse(shape), self.stored(id, role));
        if !change.is_latest_of(subtable) {
            return self.write_delta(shape, role, &inverse).map(drop);
        }
        let splices = change.old_blocks_again(subtable, shape, &inverse)?;
        let RowChange { next_block_number, highest_uniqueness, previous: last_change, .. } = change;
        let header =
            Header { next_block_number, highest_uniqueness, last_change, ..subtable.header };
        let undone_columns = subtable.columns.clone();
        let undone = self.splice(shape, role, splices, header);
        if shape.columns.is_some() {
            self.restore_columns((id, role), undone_columns, change.columns);
        } else {
            self.meter_reversal((id, role), &undone);
        }
        Ok(())
    }

    /// Each splice has the blocks that were undone, and the place of those that are back.
    fn meter_reversal(&mut self, (id, role): (SubtableId, Role), undone: &[Splice]) {
        let kind = self.kind(id, role);
        let subtable = self.subtables.get(&(id, role)).unwrap_or(Subtable::EMPTY);
        for Splice { range, blocks } in undone {
            // Blocks that filled an empty subtable are let go unread.
            for block in blocks.iter().filter(|_| !range.is_empty()) {
                self.meter.read_block(address(id, kind, block.number), block.bytes);
            }
            for block in &subtable.blocks[range.clone()] {
                self.meter.write_block(address(id, kind, block.number), block.bytes);
            }
        }
    }
}

impl OneInsert {
    fn into_change(self, shape: &Shape) -> RowChange {
        let Self { change, previous, next_block_number, highest_uniqueness, .. } = self;
        let (added, old_blocks) = (Images::Few([self.added].into()), [self.old_block].into());
        RowChange {
            change,
            previous,
            next_block_number,
            highest_uniqueness,
            added,
            removed: None,
            has_emptied: false,
            old_blocks,
            journal_bytes: journaled_bytes(shape, JOURNAL_RECORD_BYTES),
            columns: None,
        }
    }
}

impl RowChange {
    fn into_reversal(mut self) -> Reversal {
        let Self { change, previous, next_block_number, highest_uniqueness, .. } = self;
        if let (Images::Few(rows), None, None) = (&mut self.added, &self.removed, &self.columns)
            && let ([row], [old_block]) = (&mut **rows, &*self.old_blocks)
        {
            let (added, old_block) = (std::mem::take(row), old_block.clone());
            let insert = OneInsert {
                change,
                previous,
                next_block_number,
                highest_uniqueness,
                added,
                old_block,
            };
            return Reversal::Insert(insert);
        }
        Reversal::Rows(Box::new(self))
    }

    fn inverse(&self, shape: &Shape) -> Delta {
        let (ids, order) = self.added.read(shape, &ordering_columns(shape).collect::<Vec<_>>());
        let all_columns: Vec<usize> = (0..shape.fields.len()).collect();
        let (old_ids, old_rows) = match &self.removed {
            Some(removed) => removed.read(shape, &all_columns),
            None => (Vec::new(), Batch::empty(all_columns.len())),
        };
        Delta {
            removed: Keys::whole(shape, &ids, &order.columns),
            added: Chunk::new(shape, old_rows, &old_ids),
            version: self.change.reversed(),
        }
    }

    fn is_latest_of(&self, subtable: &Subtable) -> bool {
        // A subtable that has lost all its rows has no header to tell.
        subtable.header.last_change == self.change
            || (subtable.blocks.is_empty() && self.has_emptied)
    }

    /// For a subtable that is as the change left it.
    fn old_blocks_again(
        &self,
        subtable: &Subtable,
        shape: &Shape,
        inverse: &Delta,
    ) -> Result<Vec<Splice>> {
        let (mut removing, mut adding) = (0..0, 0..0);
        let mut splices = Vec::with_capacity(self.old_blocks.len());
        for old in &self.old_blocks {
            let range = old.became.start as usize..old.became.end as usize;
            if old.rows == 0 {
                splices.push(Splice { range, blocks: Vec::new() });
                continue;
            }
            let mut rows = Selection::default();
            for block in &subtable.blocks[range.clone()] {
                block.select(block.start(), block.end(), &mut rows);
            }
            let joined = (rows.rows > 0).then(|| Block::new(rows, shape));
            let is_within = |row: usize| {
                let key = inverse.removed.key(row);
                joined.as_ref().is_some_and(|block| key.compare(block.last(), shape).is_le())
            };
            removing = removing.end..first_not(removing.end..inverse.removed.len(), is_within);
            let kept = joined.as_ref().map_or(0, |block| block.rows as usize) - removing.len();
            adding = adding.end..adding.end + (old.rows as usize - kept);
            let mut rows = Selection::default();
            match &joined {
                Some(block) => {
                    let parts = (removing.clone(), adding.clone());
                    rows = merge(block, shape, inverse, parts, &mut Selection::default())?;
                }
                None => rows.push(&inverse.added, adding.clone()),
            }
            let block = Block::new(rows, shape).folded(shape);
            let blocks = vec![Block { number: old.number, version: old.version, ..block }];
            splices.push(Splice { range, blocks });
        }
        Ok(splices)
    }
}
