//! Aggregation, whole or in two phases.
//!
//! Groups come out in the order first seen, spelled as first seen.

mod accumulator;
mod extreme;
mod moments;
mod percentile;
mod running;
mod strings;
#[cfg(test)]
pub(super) mod tests;
mod total;

use accumulator::Accumulator;
pub(super) use extreme::beats;
pub(super) use moments::Moments;
pub(super) use percentile::percentiles;
pub(super) use running::{Prefixes, has_running_state};
pub(super) use total::{ExactTotal, FloatTotal, NumberTotal, counts_column};

use super::Work;
use super::keys::{KeyTable, evaluate_all};
use crate::key::comparison_key;
use crate::{AggregateCall, Batch, Column, DataType, Error, EvalContext, Expr, Result};

/// With at most this many groups, listing each one's rows lets totals add up in registers.
const MAX_LISTED_GROUPS: usize = 16;
const MIN_LISTED_ROWS: usize = if cfg!(test) { 16 } else { 256 };

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// From rows to results.
    Complete,
    /// From rows to the columns of [`partial_types`].
    Partial,
    /// From partial results to results.
    Final,
}

/// The groups, then the state of each call.
pub fn partial_types(groups: &[Expr], calls: &[AggregateCall]) -> Vec<DataType> {
    groups
        .iter()
        .map(|group| group.ty)
        .chain(calls.iter().flat_map(accumulator::state_types))
        .collect()
}

/// Every phase is given the same groups and calls.
pub struct Aggregator<'a> {
    groups: &'a [Expr],
    calls: &'a [AggregateCall],
    phase: Phase,
    table: KeyTable,
    /// The groups that each batch brought.
    spellings: Vec<Batch>,
    accumulators: Vec<Accumulator>,
    /// For each DISTINCT call, the pairs of group and value that it has taken.
    taken: Vec<Option<KeyTable>>,
    work: Work,
}

/// The group of each row of a batch.
struct Membership {
    ids: Vec<u32>,
    /// How many groups there are so far.
    groups: usize,
    /// The rows of each group, if there are few groups.
    lists: Option<Vec<Vec<u32>>>,
}

impl Membership {
    fn new(ids: Vec<u32>, groups: usize) -> Self {
        let lists = (groups <= MAX_LISTED_GROUPS && ids.len() >= MIN_LISTED_ROWS).then(|| {
            if groups == 1 {
                return vec![(0..ids.len() as u32).collect()];
            }
            let mut lists = vec![Vec::new(); groups];
            ids.iter().zip(0..).for_each(|(&id, row)| lists[id as usize].push(row));
            lists
        });
        Membership { ids, groups, lists }
    }

    /// Visits the group and row of each value that is not NULL.
    #[inline]
    fn for_each_present(&self, values: &Column, mut visit: impl FnMut(usize, usize)) {
        match values.nulls() {
            None => self.ids.iter().enumerate().for_each(|(row, &id)| visit(id as usize, row)),
            Some(nulls) => nulls.valid_indices().for_each(|row| visit(self.ids[row] as usize, row)),
        }
    }

    /// The rows whose values their groups have not taken before.
    fn first_times(
        &self,
        taken: &mut KeyTable,
        values: &Column,
        ty: DataType,
    ) -> (Membership, Vec<u32>) {
        let ids = Column::from_i64s(self.ids.iter().map(|&id| id.into()).collect(), None);
        let rows = taken.insert(&[ids, comparison_key(values, ty)], self.ids.len()).first_rows;
        let ids = rows.iter().map(|&row| self.ids[row as usize]).collect();
        (Membership::new(ids, self.groups), rows)
    }
}

impl<'a> Aggregator<'a> {
    pub fn new(groups: &'a [Expr], calls: &'a [AggregateCall], phase: Phase) -> Self {
        Aggregator {
            groups,
            calls,
            phase,
            table: KeyTable::new(groups.len()),
            spellings: Vec::new(),
            accumulators: calls.iter().map(Accumulator::new).collect(),
            taken: calls.iter().map(|call| call.distinct.then(|| KeyTable::new(2))).collect(),
            work: Work::default(),
        }
    }

    pub fn push(&mut self, rows: &Batch, context: &mut EvalContext) -> Result<()> {
        if self.phase != Phase::Complete && !self.calls.iter().all(AggregateCall::splits) {
            return Err(Error::internal("an aggregate that needs all its values was split"));
        }
        if rows.is_empty() {
            return Ok(());
        }
        self.count_work(rows.rows);
        if self.phase == Phase::Final {
            self.push_states(rows);
            return Ok(());
        }
        let members = self.group(&evaluate_all(self.groups, rows, context)?, rows.rows);
        for ((call, accumulator), taken) in
            self.calls.iter().zip(&mut self.accumulators).zip(&mut self.taken)
        {
            let args = evaluate_all(&call.args, rows, context)?;
            if let (Some(taken), [values, ..]) = (taken, &args[..]) {
                let (members, firsts) = members.first_times(taken, values, call.args[0].ty);
                accumulator.add(
                    call,
                    &members,
                    &args.iter().map(|arg| arg.take(&firsts)).collect::<Vec<_>>(),
                );
            } else {
                accumulator.add(call, &members, &args);
            }
        }
        Ok(())
    }

    /// Takes partial results in the place of so many rows, whose work it reports.
    pub fn push_summary(&mut self, partials: &Batch, rows: usize) {
        self.count_work(rows);
        self.push_states(partials);
    }

    fn count_work(&mut self, rows: usize) {
        let tables = usize::from(!self.groups.is_empty()) + self.taken.iter().flatten().count();
        self.work += Work::new(rows, rows * tables);
    }

    fn push_states(&mut self, partials: &Batch) {
        let (groups, mut states) = partials.columns.split_at(self.groups.len());
        let members = self.group(groups, partials.rows);
        for (call, accumulator) in self.calls.iter().zip(&mut self.accumulators) {
            let (call_states, rest) = states.split_at(accumulator::state_types(call).len());
            accumulator.merge(call, &members, call_states);
            states = rest;
        }
    }

    fn group(&mut self, values: &[Column], rows: usize) -> Membership {
        let keys =
            values.iter().zip(self.groups).map(|(values, group)| comparison_key(values, group.ty));
        let numbered = self.table.insert(&keys.collect::<Vec<_>>(), rows);
        if !numbered.first_rows.is_empty() {
            let columns = values.iter().map(|values| values.take(&numbered.first_rows)).collect();
            self.spellings.push(Batch::new(columns, numbered.first_rows.len()));
            self.accumulators.iter_mut().for_each(|accumulator| accumulator.grow(self.table.len()));
        }
        Membership::new(numbered.ids, self.table.len())
    }

    /// The groups, and the values kept for DISTINCT and percentiles.
    pub fn rows_held(&self) -> usize {
        let distinct: usize = self.taken.iter().flatten().map(KeyTable::len).sum();
        self.table.len()
            + distinct
            + self.accumulators.iter().map(Accumulator::values_held).sum::<usize>()
    }

    /// Each row is handled once, and compared once for its group and once for each DISTINCT call.
    pub fn work(&self) -> Work {
        self.work
    }

    /// With no groups and no rows, a partial result has no row and any other has one.
    pub fn finish(self) -> Result<Batch> {
        let always_one_row = self.groups.is_empty() && self.phase != Phase::Partial;
        let rows = self.table.len().max(always_one_row.into());
        let mut columns = Batch::concat(&self.spellings).columns;
        columns.resize(self.groups.len(), Column::Null(0));
        for (call, mut accumulator) in self.calls.iter().zip(self.accumulators) {
            accumulator.grow(rows);
            match self.phase {
                Phase::Partial => columns.extend(accumulator.into_state(call)?),
                Phase::Complete | Phase::Final => columns.push(accumulator.finish(call, rows)?),
            }
        }
        Ok(Batch::new(columns, rows))
    }
}
