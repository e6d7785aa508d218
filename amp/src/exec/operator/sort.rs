//! Stable sorts: by keys, by keys up to a limit, of sorted runs, and by row hash.
//!
//! A sort of n rows that keeps k reports n × ⌈log₂ k⌉ comparisons, so that the count does not
//! depend on the standard library's algorithm.

use std::ops::Range;

use super::Work;
use super::keys::evaluate_key;
use crate::key::compare_texts;
use crate::step::SortKey;
use crate::types::order_by_hash;
use crate::{Batch, Column, DataType, EvalContext, Result, RowHash, SortOrder};

/// A top-N sort lets this many rows gather, beyond twice its limit, before it drops the losers.
const TOP_SLACK_ROWS: usize = if cfg!(test) { 8 } else { 8192 };
/// Text is sorted eight bytes at a time up to here, and past that by comparing.
const MAX_PREFIX_BYTES: usize = 32;

/// A stable sort that is fed a batch at a time. With a limit, it holds only a few times that many
/// rows.
pub struct Sorter<'a> {
    keys: &'a [SortKey],
    keep: usize,
    width: usize,
    /// The rows' columns, then their keys, which are computed once since they may be random.
    parts: Vec<Batch>,
    rows_held: usize,
    rows_seen: usize,
}

impl<'a> Sorter<'a> {
    pub fn new(keys: &'a [SortKey], keep: Option<u64>) -> Self {
        let keep = keep.and_then(|keep| usize::try_from(keep).ok()).unwrap_or(usize::MAX);
        Sorter { keys, keep, width: 0, parts: Vec::new(), rows_held: 0, rows_seen: 0 }
    }

    pub fn push(&mut self, mut rows: Batch, context: &mut EvalContext) -> Result<()> {
        self.width = self.width.max(rows.columns.len());
        if rows.is_empty() {
            return Ok(());
        }
        let keys = sort_columns(self.keys, &rows, context)?;
        rows.columns.extend(keys.into_iter().map(|(key, _)| key));
        self.rows_seen += rows.rows;
        self.rows_held += rows.rows;
        self.parts.push(rows);
        if self.rows_held > self.keep.saturating_mul(2).saturating_add(TOP_SLACK_ROWS) {
            let (all, order) = self.order();
            (self.parts, self.rows_held) = (vec![all.take(&order)], order.len());
        }
        Ok(())
    }

    pub fn finish(self) -> (Batch, Work) {
        if self.parts.is_empty() {
            return (Batch::empty(self.width), Work::default());
        }
        let (mut all, order) = self.order();
        all.columns.truncate(self.width);
        (all.take(&order), sort_work(self.rows_seen, self.keep.max(2).min(self.rows_seen)))
    }

    fn order(&self) -> (Batch, Vec<u32>) {
        let all = Batch::concat(&self.parts);
        let keys =
            all.columns[self.width..].iter().cloned().zip(self.keys.iter().map(|key| key.order));
        let order = sort_order(&keys.collect::<Vec<_>>(), all.rows, self.keep);
        (all, order)
    }
}

/// Merges runs that are each in the order of `keys`. Ties go to the earlier run.
pub fn merge_runs(
    runs: &[Batch],
    types: &[DataType],
    keys: &[SortKey],
    context: &mut EvalContext,
) -> Result<(Batch, Work)> {
    let runs: Vec<&Batch> = runs.iter().filter(|run| !run.is_empty()).collect();
    let all = if runs.is_empty() { Batch::empty(types.len()) } else { Batch::concat(&runs) };
    let work = sort_work(all.rows, runs.len());
    if runs.len() < 2 {
        return Ok((all, work));
    }
    // Sorting on key prefixes outruns a heap of runs, and being stable gives the same order.
    let order = sort_order(&sort_columns(keys, &all, context)?, all.rows, all.rows);
    Ok((all.take(&order), work))
}

/// The rows and their hashes, in ascending order of hash.
pub fn sort_by_row_hash(rows: &Batch, hashes: &[RowHash]) -> (Batch, Vec<RowHash>, Work) {
    let work = sort_work(rows.rows, rows.rows);
    if hashes.is_sorted() {
        return (rows.clone(), hashes.to_vec(), work);
    }
    let order = order_by_hash(hashes);
    (rows.take(&order), order.iter().map(|&row| hashes[row as usize]).collect(), work)
}

/// The work of placing each row among that many others.
pub(super) fn sort_work(rows: usize, among: usize) -> Work {
    Work::new(rows, rows * among.next_power_of_two().ilog2() as usize)
}

pub(super) fn sort_columns(
    keys: &[SortKey],
    rows: &Batch,
    context: &mut EvalContext,
) -> Result<Vec<(Column, SortOrder)>> {
    keys.iter().map(|key| Ok((evaluate_key(&key.expr, rows, context)?, key.order))).collect()
}

/// Sorts as one integer: whether the row goes with the later of NULLs and values, a prefix of its
/// key, its number.
type Entry = u128;

/// The first `keep` rows in the order of the keys. Each key sorts only what the keys before it left
/// tied.
pub(super) fn sort_order(keys: &[(Column, SortOrder)], rows: usize, keep: usize) -> Vec<u32> {
    let mut entries: Vec<Entry> = (0..rows as Entry).collect();
    let mut ties: Vec<Range<usize>> = (keep > 0).then_some(0..rows).into_iter().collect();
    for (key, order) in keys {
        let (key, mut still_tied) = (ranked(key), Vec::new());
        for tie in ties {
            let (mut start, wanted) = (tie.start, keep - tie.start);
            sort_tie(&mut entries[tie], (&key, *order), 0, wanted, &mut |run| {
                if run > 1 && start < keep {
                    still_tied.push(start..start + run);
                }
                start += run;
            });
        }
        ties = still_tied;
    }
    entries.iter().take(keep).map(|&entry| entry as u32).collect()
}

/// A column that sorts as the key does, with numbers in the place of a dictionary's text.
fn ranked(key: &Column) -> Column {
    let Column::Dict(dict) = key else { return key.clone() };
    let texts: Vec<&str> = dict.values().iter().flatten().collect();
    if texts.len() > key.len() || !texts.is_sorted_by(|a, b| compare_texts(a, b).is_lt()) {
        return key.plain();
    }
    Column::from_i32s(dict.codes().iter().map(|&code| code.into()).collect(), key.nulls())
}

/// Sorts at least the first `wanted` entries by one key, and reports the length of each run of
/// equal keys. Text is known to agree in its first `skipped` bytes.
fn sort_tie(
    entries: &mut [Entry],
    (key, order): (&Column, SortOrder),
    skipped: usize,
    wanted: usize,
    report: &mut dyn FnMut(usize),
) {
    let row = |entry: &Entry| *entry as u32 as usize;
    let flip = if order.descending { u64::MAX } else { 0 };
    for entry in entries.iter_mut() {
        let is_null = key.is_null(row(entry));
        let prefix = if is_null { 0 } else { prefix(key, row(entry), skipped) ^ flip };
        *entry = Entry::from(is_null != order.nulls_first) << 96
            | Entry::from(prefix) << 32
            | row(entry) as Entry;
    }
    let contenders = contenders(entries, wanted);
    contenders.sort_unstable();
    let prefix_decides = !matches!(key, Column::Int128(_) | Column::Text(_) | Column::Bytes(_));
    let compare = |a: &Entry, b: &Entry| order.compare(key, row(a), key, row(b));
    let mut placed = 0;
    for run in contenders.chunk_by_mut(|a, b| a >> 32 == b >> 32) {
        if prefix_decides || run[1..].iter().all(|entry| compare(&run[0], entry).is_eq()) {
            report(run.len());
        } else if matches!(key, Column::Text(_)) && skipped < MAX_PREFIX_BYTES {
            sort_tie(run, (key, order), skipped + 8, wanted - placed, report);
        } else {
            run.sort_by(compare);
            run.chunk_by(|a, b| compare(a, b).is_eq()).for_each(|equal| report(equal.len()));
        }
        placed += run.len();
    }
}

/// Moves to the front the `wanted` lowest entries, and all whose prefix ties with the last of
/// those.
fn contenders(entries: &mut [Entry], wanted: usize) -> &mut [Entry] {
    if wanted >= entries.len() {
        return entries;
    }
    let last_prefix = *entries.select_nth_unstable(wanted - 1).1 >> 32;
    let mut count = wanted;
    for index in wanted..entries.len() {
        if entries[index] >> 32 == last_prefix {
            entries.swap(count, index);
            count += 1;
        }
    }
    &mut entries[..count]
}

/// A number that never orders two keys the wrong way round.
#[inline]
fn prefix(key: &Column, row: usize, skipped: usize) -> u64 {
    let leading = |bytes: &[u8], pad: u8| {
        let bytes = bytes.get(skipped..).unwrap_or_default();
        let padded = || std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(pad));
        u64::from_be_bytes(bytes.first_chunk().copied().unwrap_or_else(padded))
    };
    let signed = match key {
        Column::Bool(array) => array.value(row).into(),
        Column::Float(array) => {
            let bits = array.value(row).to_bits() as i64;
            if bits < 0 { bits ^ i64::MAX } else { bits }
        }
        Column::Text(array) => return leading(array.value(row).as_bytes(), b' '),
        Column::Bytes(array) => return leading(array.value(row), 0),
        _ => key.int(row).clamp(i64::MIN.into(), i64::MAX.into()) as i64,
    };
    (signed ^ i64::MIN) as u64
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::exec::operator::testing::{Dice, Table};

    #[test]
    fn sorts_limits_and_merges_agree_with_a_stable_sort_of_values() {
        for seed in 0..300 {
            let (dice, context) = (&mut Dice::new(seed), &mut EvalContext::default());
            let types = dice.types(3);
            let table = dice.table(&types, 60);
            let keys: Vec<SortKey> =
                (0..=dice.below(3)).map(|column| dice.sort_key(&table, column)).collect();
            let expected = table.sorted(&keys);

            let keep = (seed % 2 == 0).then(|| dice.below(20));
            let mut sorter = Sorter::new(&keys, keep.map(|keep| keep as u64));
            dice.batches(&table).into_iter().for_each(|rows| sorter.push(rows, context).unwrap());
            let kept = keep.unwrap_or(usize::MAX).min(expected.len());
            assert_eq!(Table::rows_of(&sorter.finish().0), expected[..kept], "seed {seed}");

            let run = |rows: &[_]| {
                let part = Table { types: table.types.clone(), rows: rows.to_vec() };
                Batch::from_rows(table.types.len(), &part.sorted(&keys))
            };
            let runs: Vec<Batch> = table.rows.chunks(9).map(run).collect();
            let (merged, _) = merge_runs(&runs, &table.types, &keys, context).unwrap();
            assert_eq!(Table::rows_of(&merged), expected, "seed {seed}");
        }
    }

    #[test]
    fn the_row_hash_sort_is_stable() {
        for (rows, levels) in [(100, 7), (2000, 11)] {
            let dice = &mut Dice::new(1);
            let hashes: Vec<RowHash> = (0..rows)
                .map(|_| RowHash((dice.below(700) as u32).wrapping_mul(0x9E37_79B9)))
                .collect();
            let mut expected: Vec<i32> = (0..rows).collect();
            let numbers = Batch::new(vec![Column::from_i32s(expected.clone(), None)], hashes.len());
            expected.sort_by_key(|&row| hashes[row as usize]);
            let (sorted, sorted_hashes, work) = sort_by_row_hash(&numbers, &hashes);
            assert!(sorted_hashes.into_iter().eq(expected.iter().map(|&row| hashes[row as usize])));
            assert_eq!(sorted.columns[0], Column::from_i32s(expected, None));
            assert_eq!(work.comparisons, rows as u64 * levels);
        }
    }
}
