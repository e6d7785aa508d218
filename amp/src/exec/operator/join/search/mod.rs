//! Finds the pairs that may pass a residual, without trying the others.
//!
//! The residual is read as an OR of [alternatives](mod@alternatives), each an AND of simple tests.
//! For each alternative the build rows get an [`index`]. A streamed row's *candidates* are the rows
//! of its key that some index returns. They include all its matches, in the order of the key's
//! list, and the residual still decides. So a search changes only real time.

mod alternatives;
mod bound;
mod forest;
mod index;
mod sum;

use std::ops::Range;
use std::sync::OnceLock;

use super::build_side::BuildSide;
use super::joined_row::JoinedRow;
use crate::exec::operator::keys::Found;
use crate::step::Side;
use crate::storage::{Allowance, Reservation};
use crate::{Batch, Column, EvalContext, Expr};
use alternatives::{Alternative, alternatives};
use forest::Candidates;
use index::{Index, Queries, SideValues};

/// Enough for NOT IN over four columns, each of which is equal or NULL on either side.
const MOST_ALTERNATIVES: usize = 81;
/// However many the rows, there is room for an OVERLAPS.
const FEWEST_ALTERNATIVES: usize = 6;
/// Limits the memory of one build side's indexes.
const MOST_INDEX_ENTRIES: usize = 1 << 24;
/// Indexes are made only while a request holds under one part in so many of its memory. The rest is
/// for its rows, which it cannot do without.
const MEMORY_PARTS: u64 = 2;

/// Whether a search could rule out any pair.
pub fn is_searchable(residual: &Expr, joined: JoinedRow) -> bool {
    alternatives(residual, joined, MOST_ALTERNATIVES).is_some()
}

type ReservedIndex = (Index, Reservation);

/// The indexes of one build side. Each is made when a streamed row first needs it.
pub(super) struct Indexes {
    joined: JoinedRow,
    /// Whether the residual reads each column of the joined row.
    is_read: Vec<bool>,
    /// An index is `None` if some row's bound fails, or if memory is short.
    each: Vec<(Alternative, OnceLock<Option<ReservedIndex>>)>,
}

impl Indexes {
    /// `None` if the residual is not searchable.
    pub fn new(residual: &Expr, joined: JoinedRow, build_rows: usize) -> Option<Self> {
        let affordable = MOST_INDEX_ENTRIES / build_rows.max(1);
        let most = affordable.clamp(FEWEST_ALTERNATIVES, MOST_ALTERNATIVES);
        let unbuilt = |tests| (tests, OnceLock::new());
        let each = alternatives(residual, joined, most)?.into_iter().map(unbuilt).collect();
        let mut is_read = vec![false; joined.left_width + joined.right_width];
        residual.columns().for_each(|&column| is_read[column] = true);
        Some(Self { joined, is_read, each })
    }

    /// Prepares to search for the found rows. `None` if memory is short, or if a bound fails on
    /// some row, which is an error only if the residual reaches it.
    pub fn search<'a>(
        &'a self,
        build: &BuildSide,
        rows: &Batch,
        found: &Found,
        memory: Option<Allowance>,
        context: &mut EvalContext,
    ) -> Option<Search<'a>> {
        let side = build.side.other();
        let rows = self.joined_rows(side, rows, &found.rows);
        let key_ids = (build.lists.keys > 1).then_some(&found.ids[..]);
        let mut queries = Vec::new();
        for (tests, index) in &self.each {
            let values = SideValues::of(tests, side, &rows, key_ids, context).ok()?;
            if !values.is_empty() {
                let (index, _) =
                    index.get_or_init(|| self.index(tests, build, memory, context)).as_ref()?;
                queries.extend(index.queries(&values, rows.rows));
            }
        }
        Some(Search { queries, candidates: Candidates::default() })
    }

    fn index(
        &self,
        tests: &Alternative,
        build: &BuildSide,
        memory: Option<Allowance>,
        context: &mut EvalContext,
    ) -> Option<ReservedIndex> {
        let lists = &build.lists;
        let listed: Vec<u32> = (0..build.rows().rows as u32).map(|at| lists.row(at)).collect();
        let rows = self.joined_rows(build.side, build.rows(), &listed);
        let id_of_each = |id: u32| lists.positions(id).map(move |_| id);
        let key_ids: Option<Vec<u32>> =
            (lists.keys > 1).then(|| (0..lists.keys as u32).flat_map(id_of_each).collect());
        let values = SideValues::of(tests, build.side, &rows, key_ids.as_deref(), context).ok()?;
        let mut reserved = Reservation::default();
        if let Some(memory) = memory {
            let part = Allowance { limit_bytes: memory.limit_bytes / MEMORY_PARTS, ..memory };
            reserved.grow(part, values.index_bytes()).ok()?;
        }
        Some((Index::new(values), reserved))
    }

    /// The picked rows of one side as joined rows, with only the columns that the residual reads.
    fn joined_rows(&self, side: Side, rows: &Batch, picked: &[u32]) -> Batch {
        let column = |(column, &is_read): (&Column, &bool)| match is_read {
            true => column.take(picked),
            false => Column::Null(picked.len()),
        };
        let widened = self.joined.widen(side, rows);
        Batch::new(widened.columns.iter().zip(&self.is_read).map(column).collect(), picked.len())
    }
}

/// A search for some streamed rows, which are numbered by their place among the found ones.
pub(super) struct Search<'a> {
    queries: Vec<Queries<'a>>,
    candidates: Candidates,
}

impl Search<'_> {
    /// The positions of a row's candidates within its key's `list`, ascending.
    pub fn all(&mut self, row: usize, list: Range<u32>) -> &[u32] {
        self.first(row, list, usize::MAX)
    }

    /// The first `most` of those.
    pub fn first(&mut self, row: usize, list: Range<u32>, most: usize) -> &[u32] {
        self.candidates.restart(list, most);
        for queries in &self.queries {
            queries.collect(row, &mut self.candidates);
        }
        self.candidates.in_order()
    }
}
