//! Whole subtables on the move: fallback copies that stand in or catch up, and saved systems.

use std::collections::{BTreeMap, BTreeSet};

use super::block::Block;
use super::chunk::Selection;
use super::columnar::ColumnPartitions;
use super::subtable::{Header, Splice, Subtable};
use super::{
    Chunk, ColumnPartitionsRecord, Disk, Reread, Resize, Role, RowId, Shape, SubtableId, address,
};
use crate::{Batch, Code, Error, Result, TableId};

/// Which blocks a copy of a subtable has, each by its number and the change that last wrote it.
pub struct Versions(BTreeSet<(u32, u64)>);

/// A subtable for another AMP. Only the blocks that its copy lacks were read, and travel.
pub struct Shipment {
    subtable: Subtable,
    lacking: Vec<usize>,
    pub rows: u64,
    pub bytes: u64,
}

/// The fallback copies that one AMP keeps for another.
pub struct Copies(BTreeMap<SubtableId, Subtable>);

/// Subtables that have been set aside.
pub struct Subtables {
    primaries: BTreeMap<SubtableId, Subtable>,
    copies: BTreeMap<SubtableId, Subtable>,
}

/// One AMP's subtable as plain data.
#[derive(Clone, Debug, PartialEq)]
pub struct SubtableRecord {
    /// The stored columns, in the subtable's order: see [`Shape::types`].
    pub rows: Batch,
    pub ids: Vec<RowId>,
    /// Each block's number, and how many rows it has.
    pub blocks: Vec<(u32, u32)>,
    pub next_block_number: u32,
    pub highest_uniqueness: u32,
    pub column_partitions: Option<ColumnPartitionsRecord>,
}

impl Subtable {
    /// The number and bytes of each block that is metered for the rows of these blocks.
    fn on_paper(&self, blocks: &[usize]) -> Vec<(u32, u64)> {
        let blocks = blocks.iter().map(|&index| &self.blocks[index]);
        match &self.columns {
            Some(columns) => columns
                .blocks_in(blocks.map(|block| block.first().id()..=block.last().id()).collect()),
            None => blocks.map(|block| (block.number, block.bytes)).collect(),
        }
    }
}

impl Disk {
    pub fn versions(&self, id: SubtableId, role: Role) -> Versions {
        Versions(
            self.stored(id, role)
                .blocks
                .iter()
                .map(|block| (block.number, block.version))
                .collect(),
        )
    }

    /// Reads the blocks that a copy with these versions lacks.
    pub fn ship(&mut self, shape: &Shape, role: Role, Versions(held): &Versions) -> Shipment {
        let mut subtable = self.stored(shape.id, role).clone();
        let (mut lacking, mut rows, mut bytes) = (Vec::new(), 0, 0);
        for (index, block) in subtable.blocks.iter_mut().enumerate() {
            block.opened = None;
            if !held.contains(&(block.number, block.version)) {
                lacking.push(index);
                rows += block.rows;
                bytes += block.bytes;
            }
        }
        if subtable.columns.is_some() {
            bytes = subtable.on_paper(&lacking).iter().map(|(_, bytes)| bytes).sum();
        }
        self.open_in(shape, role, lacking.iter().copied(), Reread::NotInThisStep);
        Shipment { subtable, lacking, rows, bytes }
    }

    /// Writes the blocks that were shipped, which brings this copy level with the sender's.
    pub fn install(&mut self, shape: &Shape, role: Role, shipment: Shipment) {
        let Shipment { subtable, lacking, .. } = shipment;
        let kind = self.kind(shape.id, role);
        for (number, bytes) in subtable.on_paper(&lacking) {
            self.meter.write_block(address(shape.id, kind, number), bytes);
        }
        self.replace(shape, role, subtable);
    }

    pub fn lend_copies(&mut self) -> Copies {
        Copies(self.take_out(|_, role| role == Role::Fallback))
    }

    pub fn take_back_copies(&mut self, copies: Copies) {
        self.put_in(copies.0, Role::Fallback);
    }

    /// Takes some tables' subtables off the disk, for as long as their session is away.
    pub fn set_aside(&mut self, is_wanted: impl Fn(TableId) -> bool) -> Subtables {
        let mut take = |wanted| self.take_out(|id, role| role == wanted && is_wanted(id.table));
        Subtables { primaries: take(Role::Own), copies: take(Role::Fallback) }
    }

    pub fn put_back(&mut self, subtables: Subtables) {
        self.put_in(subtables.primaries, Role::Own);
        self.put_in(subtables.copies, Role::Fallback);
    }

    /// Sets aside the subtables that have a fallback copy, and lets the copies stand in for them.
    pub fn go_down(&mut self, copies: Copies, has_fallback: impl Fn(SubtableId) -> bool) {
        self.offline = Some(self.take_out(|id, role| role == Role::Own && has_fallback(id)));
        self.put_in(copies.0, Role::Own);
        self.meter.configure(0, false);
    }

    /// Takes up its subtables as it left them, less any that were dropped, and returns those that
    /// stood in.
    pub fn come_up(&mut self, has_fallback: impl Fn(SubtableId) -> bool) -> Copies {
        let copies = self.take_out(|id, role| role == Role::Own && has_fallback(id));
        let offline = self.offline.take().unwrap_or_default();
        self.put_in(offline.into_iter().filter(|(id, _)| has_fallback(*id)), Role::Own);
        self.meter.configure(0, false);
        Copies(copies)
    }

    fn take_out(
        &mut self,
        wanted: impl Fn(SubtableId, Role) -> bool,
    ) -> BTreeMap<SubtableId, Subtable> {
        let mut taken = BTreeMap::new();
        for ((id, role), subtable) in
            self.subtables.extract_if(.., |&(id, role), _| wanted(id, role))
        {
            let (old, new) = (subtable.size(), Default::default());
            self.resized.push(Resize { subtable: id, role, old, new });
            taken.insert(id, subtable);
        }
        taken
    }

    fn put_in(&mut self, subtables: impl IntoIterator<Item = (SubtableId, Subtable)>, role: Role) {
        for (id, mut subtable) in subtables {
            subtable.blocks.iter_mut().for_each(|block| block.opened = None);
            self.put_subtable((id, role), subtable);
        }
    }

    /// For saving and checking a system, which happen outside the simulation and are not metered.
    pub fn export(&self, shape: &Shape, role: Role) -> SubtableRecord {
        let Subtable { blocks, header, columns } = self.stored(shape.id, role);
        let mut all = Selection::default();
        blocks.iter().for_each(|block| block.select(block.start(), block.end(), &mut all));
        SubtableRecord {
            rows: all.stored(shape),
            ids: all.ids().collect(),
            blocks: blocks.iter().map(|block| (block.number, block.rows as u32)).collect(),
            next_block_number: header.next_block_number,
            highest_uniqueness: header.highest_uniqueness,
            column_partitions: columns.as_deref().map(ColumnPartitions::record),
        }
    }

    /// Fills an empty subtable with what [`Disk::export`] gave.
    pub fn import(&mut self, shape: &Shape, record: &SubtableRecord) -> Result<()> {
        let role = Role::Own;
        let &SubtableRecord {
            ref rows,
            ref ids,
            ref blocks,
            next_block_number,
            highest_uniqueness,
            ref column_partitions,
        } = record;
        let damaged = || {
            Error::new(Code::BadData, format!("The saved rows of {} do not fit it.", shape.label))
        };
        let restored = |record| ColumnPartitions::of_record(shape, record);
        let columns = column_partitions.as_ref().and_then(restored).map(Into::into);
        let is_whole = columns.is_some() == shape.columns.is_some()
            && rows.columns.len() == shape.fields.len()
            && rows.columns.iter().all(|column| column.len() == rows.rows)
            && ids.len() == rows.rows
            && blocks.iter().map(|&(_, rows)| rows as usize).sum::<usize>() == rows.rows
            && blocks.iter().all(|&(number, rows)| rows > 0 && number < next_block_number);
        if !is_whole || !self.stored(shape.id, role).blocks.is_empty() {
            return Err(damaged());
        }
        let chunk = Chunk::new(shape, rows.clone(), ids);
        if !(1..rows.rows)
            .all(|row| chunk.keys.key(row - 1).compare(chunk.keys.key(row), shape).is_lt())
        {
            return Err(damaged());
        }
        let mut start = 0;
        let block = |&(number, rows): &(u32, u32)| {
            let mut selection = Selection::default();
            selection.push(&chunk, start..start + rows as usize);
            start += rows as usize;
            Block { number, ..Block::new(selection, shape) }
        };
        let blocks: Vec<Block> = blocks.iter().map(block).collect();
        let header = Header { next_block_number, highest_uniqueness, ..Header::default() };
        let mut subtable = Subtable { blocks: Vec::new(), header, columns };
        subtable.splice_and_measure(vec![Splice { range: 0..0, blocks }], shape);
        self.replace(shape, role, subtable);
        Ok(())
    }
}
