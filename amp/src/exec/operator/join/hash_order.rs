//! The merge: finds keys by walking two ascending lists of row hashes together.
//!
//! Different keys may share a hash, so the keys of one hash are sorted and searched. Time stays
//! near linear however many rows or keys one hash has.

use std::cmp::Ordering;
use std::ops::Range;

use super::row_lists::RowLists;
use crate::exec::operator::keys::{Found, KeyComparer};
use crate::{Column, RowHash};

/// The merge steps past this many keys one at a time before it starts to leap.
const SINGLE_STEPS: usize = 4;

pub(super) struct HashOrder {
    keys: Vec<Column>,
    /// The hash of each distinct key, by id.
    hashes: Vec<RowHash>,
}

impl HashOrder {
    pub fn new(keys: Vec<Column>, mut hashes: Vec<RowHash>) -> (HashOrder, RowLists) {
        let comparer = KeyComparer::new(&keys, &keys);
        let compare = |a: &u32, b: &u32| comparer.compare(*a as usize, *b as usize);
        let (total, mut start) = (hashes.len() as u32, 0);
        let (mut starts, mut moved) = (Vec::with_capacity(hashes.len() + 1), None);
        for run in hashes.chunk_by(RowHash::eq) {
            let end = start + run.len() as u32;
            starts.push(start);
            if (start + 1..end).any(|row| compare(&start, &row).is_ne()) {
                let rows: &mut Vec<u32> = moved.get_or_insert_with(|| (0..total).collect());
                rows[start as usize..end as usize].sort_by(compare);
                let starts_key =
                    |&at: &u32| compare(&rows[at as usize - 1], &rows[at as usize]).is_ne();
                starts.extend((start + 1..end).filter(starts_key));
            }
            start = end;
        }
        let repeats = starts.len() < hashes.len();
        if repeats {
            hashes = starts.iter().map(|&start| hashes[start as usize]).collect();
            starts.push(total);
        }
        let lists = RowLists { starts: repeats.then_some(starts), rows: moved, keys: hashes.len() };
        (HashOrder { keys, hashes }, lists)
    }

    /// Goes on from the key id `cursor`, or from the start if a hash steps back. Also gives the
    /// comparisons made.
    pub fn find(
        &self,
        lists: &RowLists,
        keys: &[Column],
        hashes: &[RowHash],
        cursor: &mut usize,
    ) -> (Found, usize) {
        let (Found { mut rows, mut ids }, mut comparisons) = self.merge(hashes, cursor);
        let (comparer, mut kept) = (KeyComparer::new(&self.keys, keys), 0);
        for candidate in 0..rows.len() {
            let (row, first) = (rows[candidate], ids[candidate]);
            let mut compare = |id| {
                comparisons += 1;
                comparer.compare(lists.first_row(id), row as usize)
            };
            let id = match self.synonyms_after(first as usize) {
                0 => compare(first).is_eq().then_some(first),
                others => search(first..first + 1 + others as u32, compare),
            };
            if let Some(id) = id {
                (rows[kept], ids[kept]) = (row, id);
                kept += 1;
            }
        }
        rows.truncate(kept);
        ids.truncate(kept);
        (Found { rows, ids }, comparisons)
    }

    /// The rows whose hashes are held, each with the first key of its hash, and the comparisons
    /// made. Those are the same as if every row called [`count_leading`].
    fn merge(&self, hashes: &[RowHash], cursor: &mut usize) -> (Found, usize) {
        let (held, capacity) = (&self.hashes[..], hashes.len());
        let mut found =
            Found { rows: Vec::with_capacity(capacity), ids: Vec::with_capacity(capacity) };
        let (mut at, mut comparisons, mut row) = (*cursor, 0, 0);
        while let Some(&hash) = hashes.get(row) {
            if at > 0 && held[at - 1] >= hash {
                at = 0;
            }
            at += count_leading(&held[at..], |build| build < hash, &mut comparisons);
            if held.get(at) != Some(&hash) {
                // The rows that fall between the same two keys are passed over together.
                let lowest = at.checked_sub(1).map_or(0, |before| held[before].0 + 1);
                let span = held.get(at).map_or(u32::MAX, |next| next.0 - 1) - lowest;
                let is_between = |later: &&RowHash| later.0.wrapping_sub(lowest) <= span;
                let passed = hashes[row + 1..].iter().take_while(is_between).count();
                (row, comparisons) = (row + 1 + passed, comparisons + passed);
                continue;
            }
            // While each row has this hash or the next, nothing need branch on which.
            loop {
                found.push(row as u32, at as u32);
                row += 1;
                let Some(&hash) = hashes.get(row) else { break };
                let step = usize::from(held[at] < hash);
                if held.get(at + step) != Some(&hash) {
                    break;
                }
                (at, comparisons) = (at + step, comparisons + step + 1);
            }
        }
        *cursor = at;
        (found, comparisons)
    }

    /// How many later keys have the same hash as this one.
    #[inline]
    fn synonyms_after(&self, id: usize) -> usize {
        let (hash, later) = (self.hashes[id], &self.hashes[id + 1..]);
        if later.first() == Some(&hash) {
            count_leading(later, |next| next == hash, &mut 0)
        } else {
            0
        }
    }
}

/// How many hashes at the front pass the test, in time logarithmic in that number.
#[inline]
fn count_leading(
    hashes: &[RowHash],
    passes: impl Fn(RowHash) -> bool,
    comparisons: &mut usize,
) -> usize {
    let stepped = hashes.iter().take(SINGLE_STEPS).take_while(|&&hash| passes(hash)).count();
    *comparisons += stepped + 1;
    if stepped < SINGLE_STEPS {
        return stepped;
    }
    let mut reach = 2 * SINGLE_STEPS;
    while hashes.get(reach).is_some_and(|&hash| passes(hash)) {
        reach *= 2;
    }
    *comparisons += 2 * (reach / SINGLE_STEPS).ilog2() as usize;
    reach / 2 + hashes[reach / 2..reach.min(hashes.len())].partition_point(|&hash| passes(hash))
}

#[inline]
fn search(mut ids: Range<u32>, mut compare: impl FnMut(u32) -> Ordering) -> Option<u32> {
    while !ids.is_empty() {
        let middle = ids.start.midpoint(ids.end - 1);
        match compare(middle) {
            Ordering::Less => ids.start = middle + 1,
            Ordering::Equal => return Some(middle),
            Ordering::Greater => ids.end = middle,
        }
    }
    None
}
