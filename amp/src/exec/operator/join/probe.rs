//! One AMP's pass over a build input: pairing and padding, for every method and kind.

use std::mem;
use std::ops::Range;

use super::CHUNK_ROWS;
use super::build_side::{BuildSide, Index, SHORT_LIST_ROWS, key_columns};
use super::joined_row::JoinedRow;
use super::output::{Inputs, Pairs};
use super::pairs::{Take, pair_candidates, pair_up};
use super::search::{Indexes, Search};
use crate::exec::operator::keys::Found;
use crate::exec::operator::{Emit, Work};
use crate::step::{JoinKind, Pairing, Side};
use crate::storage::Allowance;
use crate::{Batch, Code, Column, DataType, Error, EvalContext, NO_ROW, Result, RowHash};

/// Indexing a build row takes about as long as trying this many pairs.
const PAIRS_PER_INDEXED_ROW: usize = 32;

pub struct Probe<'a> {
    pub(super) build: &'a BuildSide,
    pub(super) pairing: &'a Pairing,
    streamed_width: usize,
    /// Which build rows have matched; empty if the kind does not care.
    pub(super) build_matched: Vec<bool>,
    /// Right rows that have yet to flag the held left rows, and how many they are.
    pub(super) waiting: Vec<Batch>,
    pub(super) waiting_rows: usize,
    /// How many passes like this one share the build side, and so the cost of indexing it.
    passes: usize,
    /// The pairs so far that a search might have spared.
    searchable_pairs: usize,
    pub(super) check_cancelled: &'a dyn Fn() -> Result<()>,
    /// What a search's indexes count against.
    pub(super) memory: Option<Allowance<'a>>,
    merge_cursor: usize,
    /// The build rows with which a product join is charged for comparing each streamed row.
    rows_compared: usize,
    pub(super) work: Work,
}

impl<'a> Probe<'a> {
    pub fn new(build: &'a BuildSide, pairing: &'a Pairing, streamed_types: &[DataType]) -> Self {
        Probe::of_width(build, pairing, streamed_types.len())
    }

    pub(super) fn of_width(
        build: &'a BuildSide,
        pairing: &'a Pairing,
        streamed_width: usize,
    ) -> Self {
        let flagged =
            if needs_match_flags(pairing.kind, build.side) { build.rows().rows } else { 0 };
        let build_matched = vec![false; flagged];
        Probe {
            build,
            pairing,
            streamed_width,
            build_matched,
            waiting: Vec::new(),
            waiting_rows: 0,
            passes: 1,
            searchable_pairs: 0,
            check_cancelled: &|| Ok(()),
            memory: None,
            merge_cursor: 0,
            rows_compared: build.rows().rows,
            work: Work::default(),
        }
    }

    /// For a product join by partitions, whose reader charges for the pairs.
    pub fn by_partitions(self) -> Self {
        Self { rows_compared: 0, ..self }
    }

    /// Says that about so many passes like this one share the build side.
    pub fn one_of(self, passes: usize) -> Self {
        Self { passes, ..self }
    }

    /// The check is made before each chunk of pairs is tested, and its error stops the pass.
    pub fn stopped_by(self, check_cancelled: &'a dyn Fn() -> Result<()>) -> Self {
        Self { check_cancelled, ..self }
    }

    /// A search whose indexes would not fit gives way to trying every pair.
    pub fn within(self, memory: Allowance<'a>) -> Self {
        Self { memory: Some(memory), ..self }
    }

    /// The next rows of a hash or product join.
    pub fn push(&mut self, rows: &Batch, context: &mut EvalContext, emit: &mut Emit) -> Result<()> {
        self.merge(rows, &[], context, emit)
    }

    /// As [`Probe::push`] of all the rows of `streamed`, in a kind of join that emits none of them
    /// unmatched. Those whose key the build side lacks are only charged for.
    pub fn push_indexed(
        &mut self,
        streamed: &BuildSide,
        context: &mut EvalContext,
        emit: &mut Emit,
    ) -> Result<()> {
        let (build_rows, all) = (self.build.rows(), streamed.rows());
        let table = match &streamed.index {
            Index::Hash(table) | Index::Product(table) if build_rows.rows < all.rows => table,
            _ => return self.push(all, context, emit),
        };
        let mut rows = Vec::new();
        if !build_rows.is_empty() {
            let keys = key_columns(self.pairing, self.build.side, build_rows, context)?;
            let listed = streamed.lists.rows_of(table.find(&keys, build_rows.rows).ids);
            rows.extend(listed.into_iter().map(|(row, _)| row));
        }
        self.charge_lookups(all.rows - rows.len());
        if rows.is_empty() { Ok(()) } else { self.push(&all.take(&rows), context, emit) }
    }

    /// The next rows of a merge join. Their hashes ascend, though they may start again with each
    /// partition.
    pub fn merge(
        &mut self,
        rows: &Batch,
        hashes: &[RowHash],
        context: &mut EvalContext,
        emit: &mut Emit,
    ) -> Result<()> {
        for Range { start, end } in chunks(rows.rows) {
            let rows =
                if end - start == rows.rows { rows } else { &rows.slice(start, end - start) };
            let found = self.find(rows, hashes.get(start..end), context)?;
            match (self.pairing.kind.emits_right(), self.build.side) {
                (true, _) => self.emit_pairs(rows, found, context, emit)?,
                (false, Side::Left) => self.flag_build(rows, &found, context)?,
                (false, Side::Right) => {
                    let matched = self.flag_streamed(rows, found, context)?;
                    self.emit_by_flag(rows, &matched, 0, Pairs::of_streamed, emit)?;
                }
            }
        }
        Ok(())
    }

    /// Emits the build rows that the kind still owes, and gives the work of the whole pass.
    pub fn finish(mut self, context: &mut EvalContext, emit: &mut Emit) -> Result<Work> {
        self.flag_now(context)?;
        let matched = mem::take(&mut self.build_matched);
        for chunk in chunks(matched.len()) {
            let (nothing, first_row) = (Batch::empty(self.streamed_width), chunk.start as u32);
            self.emit_by_flag(&nothing, &matched[chunk], first_row, Pairs::of_build, emit)?;
        }
        Ok(self.work)
    }

    fn streamed_side(&self) -> Side {
        self.build.side.other()
    }

    /// The build side's indexes, if the found rows have enough pairs to be worth a search.
    pub(super) fn indexes(&self, found: &Found) -> Option<&'a Indexes> {
        let (build, residual) = (self.build, self.pairing.residual.as_ref()?);
        if !build.has_long_lists()
            || build.lists.total(&found.ids) <= SHORT_LIST_ROWS * found.ids.len()
        {
            return None;
        }
        let joined = JoinedRow::of(build.side, build.rows().columns.len(), self.streamed_width);
        build.indexes(residual, joined)
    }

    /// A search for the found rows, once trying pairs would have cost as much as indexing does.
    pub(super) fn search(
        &mut self,
        rows: &Batch,
        found: &Found,
        context: &mut EvalContext,
    ) -> Option<Search<'a>> {
        let indexes = self.indexes(found)?;
        self.searchable_pairs += self.build.lists.total(&found.ids);
        let shared_pairs = self.searchable_pairs.saturating_mul(self.passes);
        if shared_pairs < PAIRS_PER_INDEXED_ROW * self.build.rows().rows {
            return None;
        }
        indexes.search(self.build, rows, found, self.memory, context)
    }

    pub(super) fn inputs<'b>(&self, streamed: &'b Batch) -> Inputs<'b>
    where
        'a: 'b,
    {
        Inputs {
            pairing: self.pairing,
            streamed,
            build: self.build.rows(),
            build_side: self.build.side,
            check_cancelled: self.check_cancelled,
        }
    }

    pub(super) fn find(
        &mut self,
        rows: &Batch,
        hashes: Option<&[RowHash]>,
        context: &mut EvalContext,
    ) -> Result<Found> {
        let keys = key_columns(self.pairing, self.streamed_side(), rows, context)?;
        let mut found = match &self.build.index {
            Index::Hash(table) | Index::Product(table) => table.find(&keys, rows.rows),
            Index::Merge(order) => {
                let hashes =
                    hashes.ok_or_else(|| Error::internal("a merge join has no row hashes"))?;
                let (found, comparisons) =
                    order.find(&self.build.lists, &keys, hashes, &mut self.merge_cursor);
                self.work.comparisons += comparisons as u64;
                found
            }
        };
        for (key, column) in self.pairing.keys.iter().zip(&keys) {
            if !key.nulls_match && column.null_count() > 0 {
                found.retain(|row, _| !column.is_null(row as usize));
            }
        }
        self.charge_lookups(rows.rows);
        Ok(found)
    }

    /// For finding the keys of so many streamed rows. A merge counts its own comparisons.
    pub(super) fn charge_lookups(&mut self, rows: usize) {
        let comparisons_per_row = match self.build.index {
            Index::Hash(_) => 1,
            Index::Product(_) => self.rows_compared,
            Index::Merge(_) => 0,
        };
        self.work += Work::new(rows, rows * comparisons_per_row);
    }

    /// A product join has already been charged for every pair.
    pub(super) fn charge_residual(&mut self, pairs: usize) {
        if self.pairing.residual.is_some() && !matches!(self.build.index, Index::Product(_)) {
            self.work.comparisons += pairs as u64;
        }
    }

    /// For the kinds that emit both sides.
    fn emit_pairs(
        &mut self,
        rows: &Batch,
        found: Found,
        context: &mut EvalContext,
        emit: &mut Emit,
    ) -> Result<()> {
        let (lists, search) = (&self.build.lists, self.search(rows, &found, context));
        if self.pairing.residual.is_some() {
            self.charge_residual(lists.total(&found.ids));
        }
        self.emit_matches(rows, context, emit, |take| match search {
            Some(mut search) => pair_candidates(lists, &found, &mut search, take),
            None if lists.ids_are_rows() => take(Pairs { streamed: found.rows, build: found.ids }),
            None => pair_up(lists, &found, 0..u32::MAX, take),
        })
    }

    /// Emits those of the pairs that pass the residual. `make_pairs` gives them in streamed order.
    pub(super) fn emit_matches(
        &mut self,
        rows: &Batch,
        context: &mut EvalContext,
        emit: &mut Emit,
        make_pairs: impl FnOnce(&mut Take) -> Result<()>,
    ) -> Result<()> {
        let pads_streamed = needs_match_flags(self.pairing.kind, self.streamed_side());
        let (mut ready, mut settled) = (Pairs::default(), 0);
        make_pairs(&mut |pairs| {
            let pairs = self.inputs(rows).passing(pairs, context)?;
            self.flag_build_rows(&pairs.build)?;
            if pads_streamed {
                self.pad_between(&pairs, &mut settled, &mut ready)?;
            } else {
                ready.append(pairs);
            }
            if ready.len() >= CHUNK_ROWS {
                self.emit(self.inputs(rows).output(&mem::take(&mut ready)), emit)?;
            }
            Ok(())
        })?;
        if pads_streamed {
            ready.append(Pairs::of_streamed((settled..rows.rows as u32).collect()));
        }
        self.emit(self.inputs(rows).output(&ready), emit)
    }

    /// Adds the matches to `ready`, each after the unmatched streamed rows before it. Rows below
    /// `settled` are done.
    fn pad_between(&self, matches: &Pairs, settled: &mut u32, ready: &mut Pairs) -> Result<()> {
        for (&row, &build_row) in matches.streamed.iter().zip(&matches.build) {
            if row < *settled && self.pairing.kind == JoinKind::Single {
                return Err(Code::SubqueryRows.into());
            }
            (*settled..row).for_each(|unmatched| ready.push(unmatched, NO_ROW));
            ready.push(row, build_row);
            *settled = row + 1;
        }
        Ok(())
    }

    pub(super) fn flag_build_rows(&mut self, rows: &[u32]) -> Result<()> {
        if self.build_matched.is_empty() {
            return Ok(());
        }
        for &row in rows {
            if mem::replace(&mut self.build_matched[row as usize], true)
                && self.pairing.kind == JoinKind::Single
            {
                return Err(Code::SubqueryRows.into());
            }
        }
        Ok(())
    }

    /// Emits rows of one side alone, by whether they matched. `matched` starts at `first_row`.
    fn emit_by_flag(
        &mut self,
        streamed: &Batch,
        matched: &[bool],
        first_row: u32,
        alone: fn(Vec<u32>) -> Pairs,
        emit: &mut Emit,
    ) -> Result<()> {
        let kind = self.pairing.kind;
        let is_emitted =
            |matched: bool| kind == JoinKind::Mark || matched == (kind == JoinKind::Semi);
        let rows = matched.iter().zip(first_row..).filter(|&(&matched, _)| is_emitted(matched));
        let mut output = self.inputs(streamed).output(&alone(rows.map(|(_, row)| row).collect()));
        if kind == JoinKind::Mark {
            output.columns.push(Column::from_bits(matched.into(), None));
        }
        self.emit(output, emit)
    }

    fn emit(&mut self, output: Batch, emit: &mut Emit) -> Result<()> {
        self.work.rows += output.rows as u64;
        if output.is_empty() { Ok(()) } else { emit(output) }
    }
}

/// Whether the output depends on which rows of that side have matched.
fn needs_match_flags(kind: JoinKind, side: Side) -> bool {
    kind == JoinKind::Full || (side == Side::Left && kind != JoinKind::Inner)
}

fn chunks(rows: usize) -> impl Iterator<Item = Range<usize>> {
    (0..rows).step_by(CHUNK_ROWS).map(move |start| start..rows.min(start + CHUNK_ROWS))
}
