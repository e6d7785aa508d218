//! Pairs streamed rows with the rows of their keys: with all of them, or with a search's
//! candidates.

use std::mem;
use std::ops::Range;

use super::CHUNK_ROWS;
use super::output::Pairs;
use super::row_lists::RowLists;
use super::search::Search;
use crate::Result;
use crate::exec::operator::keys::Found;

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
