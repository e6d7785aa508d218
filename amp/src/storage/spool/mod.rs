//! Spool: the rows that one step leaves for another.
//!
//! A spool is open on every AMP in its scope. Each pays one header write, and one header read for
//! each use, with or without rows; data blocks are written once and read once for each use. Rows
//! that are duplicated exist once in memory, and are charged to every AMP.
//!
//! As with a table's blocks, no function here gives a spool's rows without charging a [`Disk`], and
//! rows enter only by [`Spools::write`], which charges too.

mod cursor;

use std::collections::BTreeMap;

pub use cursor::{MergeStep, Page, PagedMerge, SpoolCursor};

use super::{Allowance, Disk, RowBuffer};
use crate::meter::BlockKind;
use crate::step::SpoolId;
use crate::{AmpId, Batch, Code, DataType, Error, Result, RowLayout};

/// How a request's spool is cut into blocks, and how much of it there may be.
#[derive(Clone, Copy)]
pub struct SpoolSpace<'a> {
    pub block_bytes: u64,
    /// On each AMP.
    pub limit_bytes: Option<u64>,
    pub memory: Allowance<'a>,
}

impl SpoolSpace<'_> {
    fn blocks(self, bytes: u64) -> u64 {
        bytes.div_ceil(self.block_bytes.max(1))
    }

    fn check_limit(self, bytes: u64) -> Result<()> {
        match self.limit_bytes {
            Some(limit) if bytes > limit => {
                let message =
                    format!("No more spool space: an AMP needs more than its {limit} bytes.");
                Err(Error::new(Code::NoMoreSpool, message))
            }
            _ => Ok(()),
        }
    }
}

/// Lends the disk of any AMP, for work that is charged to it.
pub trait Disks {
    fn disk(&mut self, amp: AmpId) -> &mut Disk;
}

/// The rows of a spool on one AMP, and their size on paper. Once written, it is out of reach.
#[derive(Debug, Default)]
pub struct Share {
    rows: RowBuffer,
    bytes: u64,
    /// If `rows` is only a summary, how many rows it stands for.
    summarized_rows: Option<usize>,
}

impl Share {
    /// Rows that were counted and measured, of which the one reader needs only this summary.
    pub fn of_summary(space: SpoolSpace, summary: Batch, rows: usize, bytes: u64) -> Result<Self> {
        space.check_limit(bytes)?;
        Ok(Self { rows: RowBuffer::of(space.memory, summary)?, bytes, summarized_rows: Some(rows) })
    }

    /// Stops a runaway step as soon as this share alone passes the limit.
    pub fn push(&mut self, space: SpoolSpace, layout: &RowLayout, rows: Batch) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        self.bytes += layout.total_bytes(&rows);
        space.check_limit(self.bytes)?;
        self.rows.push(space.memory, rows)
    }

    pub fn rows(&self) -> usize {
        self.summarized_rows.unwrap_or(self.rows.rows())
    }

    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// Replaces the rows with the same rows in another order.
    pub fn reorder(
        &mut self,
        space: SpoolSpace,
        reorder: impl FnOnce(&Batch) -> Result<Batch>,
    ) -> Result<()> {
        if self.rows() > 0 {
            self.rows = RowBuffer::of(space.memory, reorder(&self.rows.concat(space.memory, 0)?)?)?;
        }
        Ok(())
    }

    pub fn append(&mut self, space: SpoolSpace, more: Share) -> Result<()> {
        self.bytes += more.bytes;
        self.rows.append(space.memory, more.rows)
    }
}

#[derive(Debug)]
pub struct Spool {
    types: Vec<DataType>,
    /// One for each AMP in the scope.
    shares: Vec<(AmpId, Share)>,
    /// The rows that every AMP has besides its share.
    duplicated: Share,
}

impl Spool {
    pub fn scope(&self) -> impl Iterator<Item = AmpId> + '_ {
        self.shares.iter().map(|(amp, _)| *amp)
    }

    pub fn types(&self) -> &[DataType] {
        &self.types
    }

    /// On all AMPs together.
    pub fn rows(&self) -> u64 {
        self.shares.iter().map(|(_, share)| (share.rows() + self.duplicated.rows()) as u64).sum()
    }

    /// If a read on that AMP gives a [summary](Share::of_summary), how many rows it stands for.
    pub fn summarized_rows(&self, amp: AmpId) -> Option<usize> {
        self.share(amp)?.summarized_rows
    }

    /// Whether every AMP has the same rows.
    pub fn is_duplicated(&self) -> bool {
        self.duplicated.rows() > 0 && self.shares.iter().all(|(_, share)| share.rows() == 0)
    }

    /// Works on the rows once, if the spool [is duplicated](Self::is_duplicated). The job is `Fn`,
    /// so that what it makes comes out only through [`Prepared::read`].
    pub fn prepare<T>(
        &self,
        job: impl Fn(&[Batch]) -> Result<T>,
    ) -> Result<Option<Prepared<'_, T>>> {
        if !self.is_duplicated() {
            return Ok(None);
        }
        Ok(Some(Prepared { spool: self, made: job(self.duplicated.rows.batches())? }))
    }

    /// An AMP's rows, for a header read and a read of each data block. Outside the scope there are
    /// none.
    pub fn read(
        &self,
        space: SpoolSpace,
        amp: AmpId,
        disk: &mut Disk,
    ) -> impl Iterator<Item = &Batch> + use<'_> {
        let share = self.share(amp);
        if let Some(share) = share {
            let bytes = share.bytes + self.duplicated.bytes;
            disk.meter.read_transient(BlockKind::Spool, 1 + space.blocks(bytes), bytes);
            disk.meter.handle_rows((share.rows() + self.duplicated.rows()) as u64);
        }
        share
            .into_iter()
            .flat_map(|share| share.rows.batches().iter().chain(self.duplicated.rows.batches()))
    }

    /// A cursor on each AMP's rows, for the Parsing Engine. It takes duplicated rows from the first
    /// AMP only.
    pub fn cursors(&self) -> Vec<(AmpId, SpoolCursor)> {
        let mut duplicated = Some(&self.duplicated);
        let cursor = |(amp, share): &(AmpId, Share)| {
            let parts = [Some(share), duplicated.take()].into_iter().flatten();
            let batches = parts.clone().flat_map(|part| part.rows.batches()).cloned().collect();
            (*amp, SpoolCursor::new(batches, parts.map(Share::bytes).sum()))
        };
        self.shares.iter().map(cursor).collect()
    }

    fn position(&self, amp: AmpId) -> Result<usize, usize> {
        match self.shares.get(amp.index()) {
            Some((id, _)) if *id == amp => Ok(amp.index()),
            _ => self.shares.binary_search_by_key(&amp, |(id, _)| *id),
        }
    }

    fn share(&self, amp: AmpId) -> Option<&Share> {
        self.position(amp).ok().map(|at| &self.shares[at].1)
    }

    fn bytes_on(&self, amp: AmpId) -> Option<u64> {
        self.share(amp).map(|share| share.bytes + self.duplicated.bytes)
    }
}

/// What was made of a duplicated spool's rows, once for all AMPs.
pub struct Prepared<'s, T> {
    spool: &'s Spool,
    made: T,
}

impl<T> Prepared<'_, T> {
    /// Each AMP that uses it pays for reading the spool.
    pub fn read(&self, space: SpoolSpace, amp: AmpId, disk: &mut Disk) -> &T {
        drop(self.spool.read(space, amp, disk));
        &self.made
    }
}

/// What one step adds to a spool.
pub struct Addition {
    pub types: Vec<DataType>,
    /// One for each AMP that opens the spool: every AMP, if any rows are duplicated.
    pub shares: Vec<(AmpId, Share)>,
    pub duplicated: Share,
}

/// The spools of a request.
#[derive(Debug, Default)]
pub struct Spools(BTreeMap<SpoolId, Spool>);

impl Spools {
    pub fn get(&self, id: SpoolId) -> Result<&Spool> {
        self.0.get(&id).ok_or_else(|| {
            Error::internal(format_args!("spool {} is read before it is built", id.0))
        })
    }

    /// Opens the spool where it is not open, and appends. An append writes a part-filled last block
    /// again.
    pub fn write(
        &mut self,
        disks: &mut impl Disks,
        space: SpoolSpace,
        id: SpoolId,
        addition: Addition,
    ) -> Result<()> {
        let Addition { types, shares, duplicated } = addition;
        for (amp, share) in &shares {
            let (before, added) = (
                self.0.get(&id).and_then(|spool| spool.bytes_on(*amp)),
                share.bytes + duplicated.bytes,
            );
            let unfilled = before.unwrap_or(0) % space.block_bytes.max(1);
            let data = if added > 0 { space.blocks(unfilled + added) } else { 0 };
            let meter = &mut disks.disk(*amp).meter;
            meter.write_transient(BlockKind::Spool, u64::from(before.is_none()) + data);
            meter.handle_rows((share.rows() + duplicated.rows()) as u64);
            let held = self.bytes_on(*amp) + added;
            meter.hold_spool(held);
            space.check_limit(held)?;
        }
        let Some(spool) = self.0.get_mut(&id) else {
            self.0.insert(id, Spool { types, shares, duplicated });
            return Ok(());
        };
        for (amp, share) in shares {
            match spool.position(amp) {
                Ok(at) => spool.shares[at].1.append(space, share)?,
                Err(at) => spool.shares.insert(at, (amp, share)),
            }
        }
        spool.duplicated.append(space, duplicated)
    }

    pub fn free(&mut self, id: SpoolId) {
        self.0.remove(&id);
    }

    /// All the spool that an AMP holds.
    pub fn bytes_on(&self, amp: AmpId) -> u64 {
        self.0.values().filter_map(|spool| spool.bytes_on(amp)).sum()
    }
}
