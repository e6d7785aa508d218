//! Reading a spool a page at a time, and paying only for the blocks that are reached.

use std::collections::VecDeque;

use super::SpoolSpace;
use crate::meter::BlockKind;
use crate::storage::Disk;
use crate::{AmpId, Batch, Column, Result, RowLayout};

/// A place in one AMP's rows.
pub struct SpoolCursor {
    /// Last first.
    unread: Vec<Batch>,
    bytes: u64,
    bytes_read: u64,
    pages_read: usize,
}

/// Rows that were read, and their size on paper.
pub struct Page {
    pub rows: Vec<Batch>,
    pub bytes: u64,
}

impl SpoolCursor {
    pub(super) fn new(mut unread: Vec<Batch>, bytes: u64) -> Self {
        unread.reverse();
        Self { unread, bytes, bytes_read: 0, pages_read: 0 }
    }

    pub fn is_done(&self) -> bool {
        self.unread.is_empty() && self.pages_read > 0
    }

    /// Up to `most` rows. The first read pays for the header too.
    pub fn read(
        &mut self,
        space: SpoolSpace,
        layout: &RowLayout,
        most: usize,
        disk: &mut Disk,
    ) -> Page {
        let (mut rows, mut wanted) = (Vec::new(), most);
        while let Some(mut batch) = self.unread.pop_if(|_| wanted > 0) {
            if batch.rows > wanted {
                self.unread.push(batch.slice(wanted, batch.rows - wanted));
                batch = batch.slice(0, wanted);
            }
            wanted -= batch.rows;
            rows.push(batch);
        }
        let (header, before) = (u64::from(self.pages_read == 0), self.bytes_read);
        let bytes = match self.unread.is_empty() {
            true => self.bytes.saturating_sub(before),
            false => rows.iter().map(|batch| layout.total_bytes(batch)).sum(),
        };
        self.bytes_read += bytes;
        self.pages_read += 1;
        let reached = space.blocks(before + bytes) - space.blocks(before);
        disk.meter.read_transient(BlockKind::Spool, header + reached, self.bytes);
        disk.meter.handle_rows((most - wanted) as u64);
        Page { rows, bytes }
    }
}

/// A merge of the AMPs' pages. It is worked out in one go, which is quicker, but gives each row
/// only once its page has been read.
pub struct PagedMerge {
    queue: VecDeque<Queued>,
}

enum Queued {
    /// What follows needs the cursor at this position to have read so many pages.
    Pages {
        at: usize,
        pages: usize,
    },
    Rows(Batch),
}

pub enum MergeStep {
    /// The cursor at this position must read a page, which may be its first.
    Read {
        at: usize,
        is_first: bool,
    },
    Rows(Batch),
}

impl PagedMerge {
    /// For cursors that have read nothing. `merge` gets each one's rows with one more INTEGER
    /// column, which it must keep.
    pub fn new(
        cursors: &[(AmpId, SpoolCursor)],
        page_rows: usize,
        merge: impl Fn(&[Batch]) -> Result<Batch>,
    ) -> Result<Self> {
        let (mut queue, mut runs, mut totals) = (VecDeque::new(), Vec::new(), Vec::new());
        for (at, (_, cursor)) in cursors.iter().enumerate() {
            queue.push_back(Queued::Pages { at, pages: 1 });
            let mut run = Batch::concat(&cursor.unread.iter().rev().collect::<Vec<_>>());
            totals.push(run.rows);
            run.columns.push(Column::from_i32s(vec![at as i32; run.rows], None));
            runs.extend((!run.is_empty()).then_some(run));
        }
        if runs.is_empty() {
            return Ok(Self { queue });
        }
        let mut merged = merge(&runs)?;
        let sources = merged.columns.pop().unwrap_or(Column::Null(0));
        let (mut taken, mut start) = (vec![0; totals.len()], 0);
        for row in 0..merged.rows {
            let at = sources.int(row) as usize;
            taken[at] += 1;
            if taken[at] % page_rows == 0 && taken[at] < totals[at] {
                queue.push_back(Queued::Rows(merged.slice(start, row + 1 - start)));
                queue.push_back(Queued::Pages { at, pages: taken[at] / page_rows + 1 });
                start = row + 1;
            }
        }
        queue.push_back(Queued::Rows(merged.slice(start, merged.rows - start)));
        Ok(Self { queue })
    }

    /// `None` after the last row.
    pub fn advance(&mut self, cursors: &[(AmpId, SpoolCursor)]) -> Option<MergeStep> {
        loop {
            if let Queued::Pages { at, pages } = *self.queue.front()?
                && cursors[at].1.pages_read < pages
            {
                return Some(MergeStep::Read { at, is_first: pages == 1 });
            }
            if let Queued::Rows(rows) = self.queue.pop_front()? {
                return Some(MergeStep::Rows(rows));
            }
        }
    }
}
