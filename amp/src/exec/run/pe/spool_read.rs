//! The Parsing Engine reads a spool: all of it unasked, as an answer, or a page at a time.

use super::table_scan::Waves;
use super::{Pe, Pull, Rows, all_at_once};
use crate::bynet::{self, Packet};
use crate::cluster::Spread;
use crate::exec::operator::{Work, merge_runs};
use crate::exec::run::task::Task;
use crate::step::{SortKey, SpoolRead};
use crate::storage::RowBuffer;
use crate::storage::spool::{MergeStep, PagedMerge, Spool, SpoolCursor};
use crate::{AmpId, Batch, DataType, Result, RowLayout};

pub fn open<'a>(spool: &Spool, read: &'a SpoolRead) -> Rows<'a> {
    let pages = Pages {
        cursors: spool.cursors(),
        layout: RowLayout::of_types(spool.types().iter().copied()),
        types: spool.types().to_vec(),
    };
    match (read.paged, &read.merge_by[..]) {
        (false, order) => all_at_once(move |pe, task| pages.receive_all(pe, task, order)),
        (true, []) => Box::new(InTurn { pages, at: 0, waves: Waves::default() }),
        (true, order) => Box::new(Merged { pages, order, merge: None }),
    }
}

struct Pages {
    cursors: Spread<SpoolCursor>,
    layout: RowLayout,
    types: Vec<DataType>,
}

impl Pages {
    fn receive_all(mut self, pe: &mut Pe, task: &Task, order: &[SortKey]) -> Result<RowBuffer> {
        let env = task.env;
        bynet::dispatch(pe.cluster, env, self.cursors.iter().map(|(amp, _)| *amp));
        let mut runs = Vec::new();
        for at in 0..self.cursors.len() {
            let (amp, packet) = (self.cursors[at].0, self.read(pe, task, at, usize::MAX));
            if packet.rows() > 0 {
                runs.push(send(pe, task, amp, packet));
            }
            bynet::complete(&mut pe.cluster.amp(env, amp).port(), env);
        }
        if order.is_empty() || runs.len() < 2 {
            let mut rows = RowBuffer::default();
            return runs
                .into_iter()
                .flatten()
                .try_for_each(|batch| rows.push(env, batch))
                .map(|()| rows);
        }
        let runs: Vec<Batch> = runs.iter().map(|run| Batch::concat(run)).collect();
        let (merged, work) = merge_runs(&runs, &self.types, order, &mut task.context())?;
        task.charge(work);
        RowBuffer::of(env, merged)
    }

    /// Asks the AMP of the cursor at `at` for its next page.
    fn fetch(&mut self, pe: &mut Pe, task: &Task, at: usize, is_new_wave: bool) -> Vec<Batch> {
        let amp = self.cursors[at].0;
        bynet::request_page(pe.cluster, task.env, amp, is_new_wave);
        let packet = self.read(pe, task, at, task.env.options.fetch_rows.max(1));
        send(pe, task, amp, packet)
    }

    fn read(&mut self, pe: &mut Pe, task: &Task, at: usize, most: usize) -> Packet<Vec<Batch>> {
        let (amp, cursor) = &mut self.cursors[at];
        let disk = &mut pe.cluster.amp(task.env, *amp).disk;
        cursor.read(task.env.into(), &self.layout, most, disk).into()
    }
}

fn send(pe: &mut Pe, task: &Task, amp: AmpId, page: Packet<Vec<Batch>>) -> Vec<Batch> {
    bynet::reply(pe.cluster.amp(task.env, amp), task.env, page).receive(pe.cluster)
}

/// One AMP's pages after another's.
struct InTurn {
    pages: Pages,
    at: usize,
    waves: Waves,
}

impl Pull for InTurn {
    fn pull(&mut self, pe: &mut Pe, task: &Task) -> Result<Option<Batch>> {
        while let Some((_, cursor)) = self.pages.cursors.get(self.at) {
            if cursor.is_done() {
                self.at += 1;
                self.waves.next_amp();
                continue;
            }
            let page = self.pages.fetch(pe, task, self.at, self.waves.next_page());
            if !page.is_empty() {
                return Ok(Some(Batch::concat(&page)));
            }
        }
        Ok(None)
    }
}

/// A merge of the AMPs' pages. It needs every AMP's first page at once, and each further page when
/// the one before runs out.
struct Merged<'a> {
    pages: Pages,
    order: &'a [SortKey],
    /// `None` until the first row is needed.
    merge: Option<PagedMerge>,
}

impl Merged<'_> {
    fn start(&self, task: &Task) -> Result<PagedMerge> {
        let types = [&self.pages.types[..], &[DataType::Integer]].concat();
        PagedMerge::new(&self.pages.cursors, task.env.options.fetch_rows.max(1), |runs| {
            Ok(merge_runs(runs, &types, self.order, &mut task.context())?.0)
        })
    }
}

impl Pull for Merged<'_> {
    fn pull(&mut self, pe: &mut Pe, task: &Task) -> Result<Option<Batch>> {
        if self.merge.is_none() {
            self.merge = Some(self.start(task)?);
        }
        loop {
            match self.merge.as_mut().and_then(|merge| merge.advance(&self.pages.cursors)) {
                Some(MergeStep::Read { at, is_first }) => {
                    self.pages.fetch(pe, task, at, at == 0 || !is_first);
                }
                Some(MergeStep::Rows(rows)) => {
                    let depth = u64::from(self.pages.cursors.len().next_power_of_two().ilog2());
                    task.charge(Work {
                        rows: rows.rows as u64,
                        comparisons: rows.rows as u64 * depth,
                    });
                    return Ok(Some(rows));
                }
                None => return Ok(None),
            }
        }
    }
}
