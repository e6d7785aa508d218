//! An AMP's disk: its subtables, reachable only through reads and writes that its meter counts.
//!
//! One kind of subtable stores base rows, indexes and the fallback copies of both.
//! ```text
//! on paper    subtable ─▶ block │ block │ block       cut by the rows' size in Teradata's layout
//!                           │     │   └───┼──┐
//! in memory               ──▼─────▼───────▼  ▼        pieces of shared, immutable chunks of columns
//!                         a bulk load's rows  one inserted row
//! ```
//! A subtable with no rows does not exist, so empty tables cost an AMP nothing.

mod block;
mod change;
mod chunk;
mod columnar;
mod copy;
mod cursor;
mod fingerprints;
mod footprint;
mod image;
mod inspected;
mod keys;
mod memory;
mod shape;
pub mod spool;
mod subtable;
mod undo;
mod whole_partitions;

use std::collections::BTreeMap;

pub use change::{ChangeId, Delta};
pub use chunk::Chunk;
pub use columnar::{ColumnPartitionsRecord, Page};
pub use copy::{Shipment, SubtableRecord, Subtables};
pub use cursor::{Cursor, Partitions};
pub use fingerprints::fingerprints_of_keys;
pub use footprint::Reached;
pub use image::{BlockImage, BlockVersions, SubtableImage};
pub use inspected::Inspected;
pub use keys::{Keys, RowId};
pub use memory::{Allowance, MemoryBudget, Reservation, RowBuffer};
pub use shape::{Shape, StoredTable, SubtableId};

use crate::meter::{BlockAddress, BlockKind, Meter};
use crate::{Code, Error, Result, SubtableSize};
use subtable::Subtable;
pub use undo::Undo;

/// Whose rows a subtable holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// The AMP's own.
    Own,
    /// Those of the AMP whose fallback copy this one keeps.
    Fallback,
}

/// Whether opening a block that the step has already opened is another read.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reread {
    Always,
    NotInThisStep,
}

#[derive(Debug)]
pub struct Resize {
    pub subtable: SubtableId,
    pub role: Role,
    pub old: SubtableSize,
    pub new: SubtableSize,
}

#[derive(Debug, Default)]
pub struct Disk {
    meter: Meter,
    subtables: BTreeMap<(SubtableId, Role), Subtable>,
    /// For the latest changes, until the transaction's journal takes them.
    undo: Vec<Undo>,
    /// For the latest changes, until the totals take them.
    resized: Vec<Resize>,
    footprint: footprint::Footprint,
    /// While the AMP is down: its own subtables of FALLBACK tables as it left them. Their fallback
    /// copies stand in their place.
    offline: Option<BTreeMap<SubtableId, Subtable>>,
    /// A period of the meter, and the blocks of column partitions that were opened in it.
    opened_columns: (u64, BTreeMap<(SubtableId, Role), columnar::Paid>),
}

impl Disk {
    pub fn meter(&mut self) -> &mut Meter {
        &mut self.meter
    }

    /// A copy that shares the rows, and has nothing to undo.
    pub fn fork(&self) -> Self {
        let (subtables, offline) = (self.subtables.clone(), self.offline.clone());
        Self { meter: self.meter.fork(), subtables, offline, ..Self::default() }
    }

    pub fn is_down(&self) -> bool {
        self.offline.is_some()
    }

    /// Free, like anything in the cylinder indexes.
    pub fn size(&self, id: SubtableId, role: Role) -> SubtableSize {
        self.stored(id, role).size()
    }

    /// Each change of size since the last call.
    pub fn take_resized(&mut self) -> impl Iterator<Item = Resize> + '_ {
        self.resized.drain(..)
    }

    /// How to undo each change since the last call, oldest first.
    pub fn take_undo(&mut self) -> impl Iterator<Item = Undo> + '_ {
        self.undo.drain(..)
    }

    /// Fails if the AMP is down and the table has no fallback copy to stand in.
    pub fn check_available(&self, shape: &Shape) -> Result<()> {
        if self.is_down() && !shape.fallback {
            let message = format!(
                "The request needs an AMP that is down, and {} has no FALLBACK.",
                shape.label
            );
            return Err(Error::new(Code::AmpDown, message));
        }
        Ok(())
    }

    fn subtable(&self, shape: &Shape) -> Result<&Subtable> {
        self.subtable_in(shape, Role::Own)
    }

    fn subtable_in(&self, shape: &Shape, role: Role) -> Result<&Subtable> {
        self.check_available(shape)?;
        Ok(self.stored(shape.id, role))
    }

    fn stored(&self, id: SubtableId, role: Role) -> &Subtable {
        self.subtables.get(&(id, role)).unwrap_or(Subtable::EMPTY)
    }

    fn kind(&self, id: SubtableId, role: Role) -> BlockKind {
        match id.index {
            _ if role == Role::Fallback || self.is_down() => BlockKind::Fallback,
            Some(_) => BlockKind::Index,
            None => BlockKind::Base,
        }
    }

    fn open(&mut self, shape: &Shape, blocks: impl IntoIterator<Item = usize>, reread: Reread) {
        self.open_in(shape, Role::Own, blocks, reread);
    }

    fn open_in(
        &mut self,
        shape: &Shape,
        role: Role,
        blocks: impl IntoIterator<Item = usize>,
        reread: Reread,
    ) {
        if shape.columns.is_some() {
            return self.open_whole_rows((shape, role), blocks, reread);
        }
        let (kind, period) = (self.kind(shape.id, role), self.meter.period());
        let Some(subtable) = self.subtables.get_mut(&(shape.id, role)) else { return };
        for index in blocks {
            let block = &mut subtable.blocks[index];
            if block.opened.replace(period) != Some(period) || reread == Reread::Always {
                self.meter.read_block(address(shape.id, kind, block.number), block.bytes);
            }
        }
    }
}

fn address(id: SubtableId, kind: BlockKind, number: u32) -> BlockAddress {
    BlockAddress { table: id.table, index: id.index, kind, number }
}

fn missing_row(shape: &Shape) -> Error {
    Error::internal(format_args!("a row of {} is not where its id says", shape.label))
}
