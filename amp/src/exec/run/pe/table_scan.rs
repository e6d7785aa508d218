//! A table read that the Parsing Engine drives, a page at a time and one AMP after another.
//!
//! A page is `fetch_rows` rows that pass the read's filters, and one read request. The order does
//! not matter between AMPs, so their first pages count as one wave, their second pages as another,
//! and so on.

use std::vec;

use super::{Pe, Pull};
use crate::bynet::{self, Cargo};
use crate::exec::access::{Access, Cursor, Locators};
use crate::exec::run::row_ops::RowOps;
use crate::exec::run::task::Task;
use crate::step::{Input, TableRead};
use crate::storage::RowBuffer;
use crate::{AmpId, Batch, Result, RowLayout};

pub struct TableScan<'a> {
    access: Access<'a>,
    /// Applied by the AMP, unless the rows that it sends are those of a global index.
    ops: RowOps<'a>,
    page_layout: RowLayout,
    unread: vec::IntoIter<(AmpId, Option<Batch>)>,
    reading: Option<(AmpId, Cursor)>,
    waves: Waves,
}

/// Counts the waves of an unordered scan: the most pages that any one AMP was asked for.
#[derive(Default)]
pub struct Waves {
    this_amp: u64,
    most: u64,
}

impl Waves {
    pub fn next_amp(&mut self) {
        self.this_amp = 0;
    }

    /// Whether another page from this AMP makes another wave.
    pub fn next_page(&mut self) -> bool {
        self.this_amp += 1;
        let is_new = self.this_amp > self.most;
        self.most = self.most.max(self.this_amp);
        is_new
    }
}

impl<'a> TableScan<'a> {
    pub fn new(task: &Task<'a>, read: &'a TableRead, input: &'a Input) -> Result<Self> {
        let access = Access::new(task.env, read)?;
        let page_layout = match access.leaves_amp() {
            true => access.located_layout(Locators::Alone),
            false => RowLayout::of_types(input.types.iter().copied()),
        };
        let (ops, unread) = (RowOps::for_input(task, input)?, access.starts(task.env).into_iter());
        Ok(Self { access, ops, page_layout, unread, reading: None, waves: Waves::default() })
    }

    /// The next page, which may be empty, or `None` after the last.
    fn next_page(&mut self, pe: &mut Pe, task: &Task) -> Result<Option<Batch>> {
        let env = task.env;
        let (id, mut cursor) = match self.reading.take() {
            Some(reading) => reading,
            None => {
                let Some((id, keys)) = self.unread.next() else { return Ok(None) };
                self.waves.next_amp();
                (
                    id,
                    self.access
                        .open(pe.cluster.amp(env, id), keys.as_ref(), None, task.context())?
                        .by_pages(),
                )
            }
        };
        bynet::request_page(pe.cluster, env, id, self.waves.next_page());
        let (amp, mut page, page_rows) =
            (pe.cluster.amp(env, id), RowBuffer::default(), env.options.fetch_rows.max(1));
        while page.rows() < page_rows && !cursor.is_done() {
            env.check_cancelled()?;
            let rows = self.access.next(amp, &mut cursor, page_rows - page.rows())?;
            let rows =
                if self.access.leaves_amp() { Some(rows) } else { self.ops.push(task, rows)? };
            rows.map_or(Ok(()), |rows| page.push(env, rows))?;
        }
        let reply = bynet::reply(amp, env, Cargo::rows(&self.page_layout).pack(page));
        self.reading = (!cursor.is_done()).then_some((id, cursor));
        reply.receive(pe.cluster).concat(env, 0).map(Some)
    }
}

impl Pull for TableScan<'_> {
    fn pull(&mut self, pe: &mut Pe, task: &Task) -> Result<Option<Batch>> {
        while let Some(page) = self.next_page(pe, task)? {
            if page.is_empty() {
                continue;
            }
            if !self.access.leaves_amp() {
                return Ok(Some(page));
            }
            // A page of row ids is a batch of keys, and so one more request.
            pe.cluster.pe().meter.request_reads(1);
            pe.cluster.pe().meter.wait(1);
            if let Some(rows) =
                self.ops.push(task, self.access.fetch_base_rows(pe.cluster, task.env, page)?)?
            {
                return Ok(Some(rows));
            }
        }
        Ok(None)
    }
}
