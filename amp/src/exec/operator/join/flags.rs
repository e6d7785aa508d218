//! Flags the left rows that have a match, for the kinds of join that emit no pairs: semi, anti and
//! mark joins.

use std::mem;

use super::CHUNK_ROWS;
use super::build_side::SHORT_LIST_ROWS;
use super::output::{Inputs, Pairs};
use super::pairs::pair_up;
use super::probe::Probe;
use super::row_lists::RowLists;
use super::search::Search;
use crate::exec::operator::keys::Found;
use crate::{Batch, EvalContext, Result};

/// A left row that needs only one match tries this many rows of its key, then this many times more,
/// and so on. Each such run is a *round*.
const ROUND_GROWTH: u32 = 4;

impl Probe<'_> {
    /// Notes which held left rows have a match among these right rows.
    pub(super) fn flag_build(
        &mut self,
        rows: &Batch,
        found: &Found,
        context: &mut EvalContext,
    ) -> Result<()> {
        let build = self.build;
        if self.pairing.residual.is_some() {
            self.charge_residual(build.lists.total(&found.ids));
            if self.indexes(found).is_some() {
                return self.flag_later(rows.take(&found.rows), context);
            }
            return pair_up(&build.lists, found, 0..u32::MAX, &mut |pairs| {
                let pairs = self.inputs(rows).passing(pairs, context)?;
                self.flag_build_rows(&pairs.build)
            });
        }
        // The rows of a key match together, so each key is visited once.
        for &id in &found.ids {
            if !self.build_matched[build.lists.first_row(id)] {
                build
                    .lists
                    .positions(id)
                    .for_each(|at| self.build_matched[build.lists.row(at) as usize] = true);
            }
        }
        Ok(())
    }

    /// Which of these left rows have a match. A row stops looking soon after its first.
    pub(super) fn flag_streamed(
        &mut self,
        rows: &Batch,
        mut found: Found,
        context: &mut EvalContext,
    ) -> Result<Vec<bool>> {
        let (build, mut matched) = (self.build, vec![false; rows.rows]);
        if self.pairing.residual.is_none() {
            found.rows.iter().for_each(|&row| matched[row as usize] = true);
            return Ok(matched);
        }
        let mut tried = 0..ROUND_GROWTH;
        while !found.rows.is_empty() {
            // Where matches are many, the first rounds find one without an index.
            if tried.start as usize == SHORT_LIST_ROWS
                && let Some(mut search) = self.search(rows, &found, context)
            {
                let (inputs, open) = (self.inputs(rows), (&found, tried.start));
                let pairs =
                    flag_by_search(inputs, &build.lists, open, &mut search, &mut matched, context)?;
                self.charge_residual(pairs);
                break;
            }
            pair_up(&build.lists, &found, tried.clone(), &mut |pairs| {
                self.charge_residual(pairs.len());
                flag_passing(self.inputs(rows), pairs, &mut matched, context)
            })?;
            found.retain(|row, id| {
                !matched[row as usize] && build.lists.positions(id).len() > tried.end as usize
            });
            tried = tried.end..tried.end.saturating_mul(ROUND_GROWTH);
        }
        Ok(matched)
    }
}

/// Flags the found rows that have a match, of which none is among the first `tried` of its list.
/// Returns how many more pairs their rounds hold. No pair beyond those is tried, since it might
/// fail.
fn flag_by_search(
    inputs: Inputs,
    lists: &RowLists,
    (found, tried): (&Found, u32),
    search: &mut Search,
    matched: &mut [bool],
    context: &mut EvalContext,
) -> Result<usize> {
    let mut in_rounds = 0;
    // Each undecided row's place among the found, and how much of its list is behind it.
    let mut open: Vec<(usize, u32)> = (0..found.rows.len()).map(|at| (at, tried)).collect();
    let mut most = 1_usize;
    while !open.is_empty() {
        let mut pairs = Pairs::default();
        for (at, passed) in &mut open {
            let list = lists.positions(found.ids[*at]);
            let candidates = search.first(*at, list.start + *passed..list.end, most);
            *passed = list.len() as u32;
            let Some(first) = candidates.first() else { continue };
            let end = list.start.saturating_add(round_end(first - list.start));
            for &position in candidates.iter().take_while(|&&position| position < end) {
                pairs.push(found.rows[*at], lists.row(position));
                *passed = position + 1 - list.start;
            }
            if pairs.len() >= CHUNK_ROWS {
                flag_passing(inputs, mem::take(&mut pairs), matched, context)?;
            }
        }
        flag_passing(inputs, pairs, matched, context)?;
        open.retain(|&(at, passed)| {
            let length = lists.count(found.ids[at]) as u32;
            let is_done = matched[found.rows[at] as usize] || passed == length;
            if is_done {
                in_rounds += (round_end(passed - 1).min(length) - tried) as usize;
            }
            !is_done
        });
        most = most.saturating_mul(ROUND_GROWTH as usize);
    }
    Ok(in_rounds)
}

/// Flags the streamed rows of the pairs that pass the residual.
fn flag_passing(
    inputs: Inputs,
    pairs: Pairs,
    matched: &mut [bool],
    context: &mut EvalContext,
) -> Result<()> {
    let passing = inputs.passing(pairs, context)?;
    passing.streamed.iter().for_each(|&row| matched[row as usize] = true);
    Ok(())
}

/// Where the round ends that tries this place in a list.
fn round_end(place: u32) -> u32 {
    let mut end = ROUND_GROWTH;
    while end <= place {
        end = end.saturating_mul(ROUND_GROWTH);
    }
    end
}
