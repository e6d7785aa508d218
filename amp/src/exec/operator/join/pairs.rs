//! Pairs streamed rows with the rows of their keys: with all of them, or with a search's
//! candidates.

use std::mem;
use std::ops::Range;

use super::CHUNK_ROWS;
use super::output::{Inputs, Pairs};
use super::row_lists::RowLists;
use super::search::Search;
use crate::exec::operator::keys::Found;
use crate::{EvalContext, Result};

/// A left row that needs only one match tries this many rows of its key, then this many times more,
/// and so on. Each such run is a *round*.
pub(super) const ROUND_GROWTH: u32 = 4;

/// Takes the next chunk of pairs.
pub(super) type Take<'a> = dyn FnMut(Pairs) -> Result<()> + 'a;

/// Hands over the pairs a chunk at a time.
pub(super) fn in_chunks(pairs: impl Iterator<Item = (u32, u32)>, take: &mut Take) -> Result<()> {
    let mut chunk = Pairs::default();
    for (streamed, build) in pairs {
        chunk.push(streamed, build);
        if chunk.len() == CHUNK_ROWS {
            take(mem::take(&mut chunk))?;
        }
    }
    take(chunk)
}

/// Pairs each found row with the `part` of its key's list.
pub(super) fn pair_up(
    lists: &RowLists,
    found: &Found,
    part: Range<u32>,
    take: &mut Take,
) -> Result<()> {
    let mut pairs = Pairs::default();
    for (row, id) in found.iter() {
        let list = lists.positions(id);
        let end = list.end.min(list.start.saturating_add(part.end));
        for position in list.start.saturating_add(part.start)..end {
            pairs.push(row, lists.row(position));
            if pairs.len() == CHUNK_ROWS {
                take(mem::take(&mut pairs))?;
            }
        }
    }
    take(pairs)
}

/// Pairs each found row with its candidates.
pub(super) fn pair_candidates(
    lists: &RowLists,
    found: &Found,
    search: &mut Search,
    take: &mut Take,
) -> Result<()> {
    let mut pairs = Pairs::default();
    for (at, (row, id)) in found.iter().enumerate() {
        for &position in search.all(at, lists.positions(id)) {
            pairs.push(row, lists.row(position));
            if pairs.len() == CHUNK_ROWS {
                take(mem::take(&mut pairs))?;
            }
        }
    }
    take(pairs)
}

/// Flags the found rows that have a match, of which none is among the first `tried` of its list.
/// Returns how many more pairs their rounds hold. No pair beyond those is tried, since it might
/// fail.
pub(super) fn flag_by_search(
    inputs: Inputs,
    lists: &RowLists,
    (found, tried): (&Found, u32),
    search: &mut Search,
    matched: &mut [bool],
    context: &mut EvalContext,
) -> Result<usize> {
    let mut in_rounds = 0;
    let mut open: Vec<(usize, u32)> = (0..found.rows.len()).map(|at| (at, tried)).collect();
    let mut most = 1_usize;
    while !open.is_empty() {
        let mut pairs = Pairs::default();
        let mut test = |pairs: Pairs| -> Result<()> {
            let passing = inputs.passing(pairs, context)?;
            passing.streamed.iter().for_each(|&row| matched[row as usize] = true);
            Ok(())
        };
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
                test(mem::take(&mut pairs))?;
            }
        }
        test(pairs)?;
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

/// Where the round ends that tries this place in a list.
fn round_end(place: u32) -> u32 {
    let mut end = ROUND_GROWTH;
    while end <= place {
        end = end.saturating_mul(ROUND_GROWTH);
    }
    end
}
