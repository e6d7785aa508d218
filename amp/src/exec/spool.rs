//! Spool: the rows that one step leaves for another.
//!
//! A spool is open on every AMP in its scope. Each pays one header write, and one header read for
//! each use, with or without rows; data blocks are written once and read once for each use. Rows
//! that are duplicated exist once in memory, and are charged to every AMP.

use std::collections::BTreeMap;

use crate::cluster::{Cluster, Env, RowBuffer, Spread};
use crate::meter::{BlockKind, Meter};
use crate::step::SpoolId;
use crate::{AmpId, Batch, Code, DataType, Error, Result, RowLayout};

/// The rows of a spool on one AMP, and their size on paper.
#[derive(Debug, Default)]
pub struct Share {
    rows: RowBuffer,
    bytes: u64,
}

impl Share {
    /// Stops a runaway step as soon as this share alone passes the limit.
    pub fn push(&mut self, env: Env, layout: &RowLayout, rows: Batch) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        self.bytes += layout.total_bytes(&rows);
        check_limit(env, self.bytes)?;
        self.rows.push(env, rows)
    }

    pub fn rows(&self) -> usize {
        self.rows.rows()
    }

    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// Replaces the rows with the same rows in another order.
    pub fn reorder(
        &mut self,
        env: Env,
        reorder: impl FnOnce(&Batch) -> Result<Batch>,
    ) -> Result<()> {
        if self.rows() > 0 {
            self.rows = RowBuffer::of(env, reorder(&self.rows.concat(env, 0)?)?)?;
        }
        Ok(())
    }

    pub fn append(&mut self, env: Env, more: Share) -> Result<()> {
        self.bytes += more.bytes;
        self.rows.append(env, more.rows)
    }
}

fn check_limit(env: Env, bytes: u64) -> Result<()> {
    match env.options.spool_bytes_per_amp {
        Some(limit) if bytes > limit => {
            let message = format!("No more spool space: an AMP needs more than its {limit} bytes.");
            Err(Error::new(Code::NoMoreSpool, message))
        }
        _ => Ok(()),
    }
}

#[derive(Debug)]
pub struct Spool {
    types: Vec<DataType>,
    /// One for each AMP in the scope.
    shares: Spread<Share>,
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

    /// The rows, if every AMP has the same ones, so that work on them can be done once for all.
    /// Each AMP must still [`Spool::read`].
    pub fn same_everywhere(&self) -> Option<&[Batch]> {
        let same =
            self.duplicated.rows() > 0 && self.shares.iter().all(|(_, share)| share.rows() == 0);
        same.then(|| self.duplicated.rows.batches())
    }

    /// An AMP's rows, for a header read and a read of each data block. Outside the scope there are
    /// none.
    pub fn read(
        &self,
        env: Env,
        amp: AmpId,
        meter: &mut Meter,
    ) -> impl Iterator<Item = &Batch> + use<'_> {
        let share = self.share(amp);
        if let Some(share) = share {
            let bytes = share.bytes + self.duplicated.bytes;
            meter.read_transient(BlockKind::Spool, 1 + blocks(env, bytes), bytes);
            meter.handle_rows((share.rows() + self.duplicated.rows()) as u64);
        }
        share
            .into_iter()
            .flat_map(|share| share.rows.batches().iter().chain(self.duplicated.rows.batches()))
    }

    /// A cursor on each AMP's rows, for the Parsing Engine. It takes duplicated rows from the first
    /// AMP only.
    pub fn cursors(&self) -> Spread<SpoolCursor> {
        let mut duplicated = Some(&self.duplicated);
        let cursor = |(amp, share): &(AmpId, Share)| {
            let parts = [Some(share), duplicated.take()].into_iter().flatten();
            let batches =
                parts.clone().flat_map(|part| part.rows.batches()).rev().cloned().collect();
            (
                *amp,
                SpoolCursor {
                    unread: batches,
                    bytes: parts.map(Share::bytes).sum(),
                    bytes_read: None,
                },
            )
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

fn blocks(env: Env, bytes: u64) -> u64 {
    bytes.div_ceil(env.options.block_bytes.max(1))
}

/// Reads one AMP's rows a page at a time, and pays only for the blocks that it reaches.
pub struct SpoolCursor {
    /// Last first.
    unread: Vec<Batch>,
    bytes: u64,
    /// `None` before the header is read.
    bytes_read: Option<u64>,
}

impl SpoolCursor {
    pub fn is_done(&self) -> bool {
        self.unread.is_empty() && self.bytes_read.is_some()
    }

    /// The unread rows, so that a merge can tell which page it will need next.
    pub fn foresee(&self) -> impl Iterator<Item = &Batch> {
        self.unread.iter().rev()
    }

    /// Up to `rows` rows, and their size on paper.
    pub fn read(
        &mut self,
        env: Env,
        layout: &RowLayout,
        rows: usize,
        meter: &mut Meter,
    ) -> (Vec<Batch>, u64) {
        let (mut page, mut wanted) = (Vec::new(), rows);
        while let Some(mut batch) = self.unread.pop_if(|_| wanted > 0) {
            if batch.rows > wanted {
                self.unread.push(batch.slice(wanted, batch.rows - wanted));
                batch = batch.slice(0, wanted);
            }
            wanted -= batch.rows;
            page.push(batch);
        }
        let (header, before) = (u64::from(self.bytes_read.is_none()), self.bytes_read.unwrap_or(0));
        let bytes = match self.unread.is_empty() {
            true => self.bytes.saturating_sub(before),
            false => page.iter().map(|batch| layout.total_bytes(batch)).sum(),
        };
        self.bytes_read = Some(before + bytes);
        let reached = blocks(env, before + bytes) - blocks(env, before);
        meter.read_transient(BlockKind::Spool, header + reached, self.bytes);
        meter.handle_rows((rows - wanted) as u64);
        (page, bytes)
    }
}

/// What one step adds to a spool.
pub struct Addition {
    pub types: Vec<DataType>,
    /// One for each AMP that opens the spool: every AMP, if any rows are duplicated.
    pub shares: Spread<Share>,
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
        cluster: &mut Cluster,
        env: Env,
        id: SpoolId,
        addition: Addition,
    ) -> Result<()> {
        let Addition { types, shares, duplicated } = addition;
        for (amp, share) in &shares {
            let (before, added) = (
                self.0.get(&id).and_then(|spool| spool.bytes_on(*amp)),
                share.bytes + duplicated.bytes,
            );
            let unfilled = before.unwrap_or(0) % env.options.block_bytes.max(1);
            let data = if added > 0 { blocks(env, unfilled + added) } else { 0 };
            let meter = cluster.amp(env, *amp).meter();
            meter.write_transient(BlockKind::Spool, u64::from(before.is_none()) + data);
            meter.handle_rows((share.rows() + duplicated.rows()) as u64);
            let held = self.bytes_on(*amp) + added;
            meter.hold_spool(held);
            check_limit(env, held)?;
        }
        let Some(spool) = self.0.get_mut(&id) else {
            self.0.insert(id, Spool { types, shares, duplicated });
            return Ok(());
        };
        for (amp, share) in shares {
            match spool.position(amp) {
                Ok(at) => spool.shares[at].1.append(env, share)?,
                Err(at) => spool.shares.insert(at, (amp, share)),
            }
        }
        spool.duplicated.append(env, duplicated)
    }

    pub fn free(&mut self, id: SpoolId) {
        self.0.remove(&id);
    }

    /// All the spool that an AMP holds.
    pub fn bytes_on(&self, amp: AmpId) -> u64 {
        self.0.values().filter_map(|spool| spool.bytes_on(amp)).sum()
    }
}
