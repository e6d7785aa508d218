//! Searching the other way round: the streamed rows are indexed, and the held rows look them up.
//!
//! That is quicker for a duplicated spool, whose one index serves every AMP, and for held rows that
//! need only one match. The rows, their order and the charges are those of the usual way.

use std::mem;

use super::build_side::BuildSide;
use super::pairs::in_chunks;
use super::probe::Probe;
use crate::exec::operator::Emit;
use crate::exec::operator::keys::Found;
use crate::step::Side;
use crate::{Batch, EvalContext, Result};

/// Pairs must be held to be sorted. With more than this many for each row of the inputs, the usual
/// way costs little beside them.
const MOST_PAIRS_PER_ROW: usize = 4;

impl<'a> Probe<'a> {
    /// As [`Probe::push`] of all the rows of `streamed`, which so many `passes` share, in a kind of
    /// join that emits none of them unmatched. Does nothing, and returns false, if it is no
    /// quicker.
    pub fn push_reversed(
        &mut self,
        streamed: &BuildSide,
        passes: usize,
        context: &mut EvalContext,
        emit: &mut Emit,
    ) -> Result<bool> {
        let emits_pairs = self.pairing.kind.emits_right();
        if !emits_pairs && self.build.side == Side::Right {
            return Ok(false);
        }
        let (held, all) = (self.build.rows(), streamed.rows());
        let mut reversed = self.reversed(streamed).one_of(passes);
        let found = reversed.find(held, None, context)?;
        let key_pairs = streamed.lists.total(&found.ids);
        if emits_pairs {
            let Some(pairs) = reversed.sorted_pairs(held, &found, context) else {
                return Ok(false);
            };
            let pairs = pairs.into_iter().map(|pair| ((pair >> 32) as u32, pair as u32));
            self.emit_matches(all, context, emit, |take| in_chunks(pairs, take))?;
        } else {
            self.flag_by(reversed, found, context)?;
        }
        self.charge_lookups(all.rows);
        self.charge_residual(key_pairs);
        Ok(true)
    }

    /// Puts these right rows aside to flag the held left rows. Each pass over those waits for as
    /// many right rows, which keeps the time linear.
    pub(super) fn flag_later(&mut self, rows: Batch, context: &mut EvalContext) -> Result<()> {
        self.waiting_rows += rows.rows;
        self.waiting.push(rows);
        if self.waiting_rows < self.build.rows().rows { Ok(()) } else { self.flag_now(context) }
    }

    pub(super) fn flag_now(&mut self, context: &mut EvalContext) -> Result<()> {
        if mem::take(&mut self.waiting_rows) == 0 {
            return Ok(());
        }
        let rows = Batch::concat(&mem::take(&mut self.waiting));
        let streamed = BuildSide::hashed(self.pairing, self.build.side.other(), rows, context)?;
        let mut reversed = self.reversed(&streamed);
        let found = reversed.find(self.build.rows(), None, context)?;
        self.flag_by(reversed, found, context)
    }

    /// A pass of the held rows over `streamed`. Its work is not charged.
    fn reversed<'b>(&self, streamed: &'b BuildSide) -> Probe<'b>
    where
        'a: 'b,
    {
        let mut reversed = Probe::of_width(streamed, self.pairing, self.build.rows().columns.len());
        reversed.memory = self.memory;
        reversed.stopped_by(self.check_cancelled)
    }

    fn flag_by(
        &mut self,
        mut reversed: Probe,
        mut found: Found,
        context: &mut EvalContext,
    ) -> Result<()> {
        found.retain(|row, _| !self.build_matched[row as usize]);
        let matched = reversed.flag_streamed(self.build.rows(), found, context)?;
        self.build_matched.iter_mut().zip(matched).for_each(|(flag, matched)| *flag |= matched);
        Ok(())
    }

    /// The candidate pairs, ascending, each with its build row in the high half. `None` if there
    /// are too many.
    fn sorted_pairs(
        &mut self,
        rows: &Batch,
        found: &Found,
        context: &mut EvalContext,
    ) -> Option<Vec<u64>> {
        let (lists, mut pairs) = (&self.build.lists, Vec::new());
        let most = MOST_PAIRS_PER_ROW * (rows.rows + self.build.rows().rows);
        let mut search = self.search(rows, found, context);
        for (at, (row, id)) in found.iter().enumerate() {
            let pair = |position: u32| u64::from(lists.row(position)) << 32 | u64::from(row);
            match &mut search {
                Some(search) => {
                    pairs.extend(search.all(at, lists.positions(id)).iter().copied().map(pair));
                }
                None => pairs.extend(lists.positions(id).map(pair)),
            }
            if pairs.len() > most {
                return None;
            }
        }
        pairs.sort_unstable();
        Some(pairs)
    }
}
