//! Splits rows by the AMP that they are bound for.

use crate::cluster::Spread;
use crate::types::Permutation;
use crate::{AmpId, Batch};

/// Each AMP's rows, in their first order. AMPs with none are left out. The time grows with the rows
/// alone.
pub fn split_by_amp(rows: &Batch, to: &[AmpId]) -> Spread<Batch> {
    split_parts_by_amp(std::slice::from_ref(rows), to)
}

/// As [`split_by_amp`], of the parts' rows end to end.
pub(super) fn split_parts_by_amp(parts: &[Batch], to: &[AmpId]) -> Spread<Batch> {
    let numbers = to.iter().map(|amp| amp.0);
    let (Some(lowest), Some(highest)) = (numbers.clone().min(), numbers.max()) else {
        return Vec::new();
    };
    if lowest == highest {
        return vec![(AmpId(lowest), Batch::concat(parts))];
    }
    let span = (highest - lowest) as usize + 1;
    let (permutation, shares) =
        if span > 4 * to.len() { by_sorting(to) } else { by_counting(to, lowest, span) };
    let ordered = permutation.batch(parts);
    let mut start = 0;
    let share = |(amp, rows): (AmpId, usize)| {
        start += rows;
        (amp, ordered.slice(start - rows, rows))
    };
    shares.into_iter().map(share).collect()
}

fn by_sorting(to: &[AmpId]) -> (Permutation, Spread<usize>) {
    let amp_of = |row: &u32| to[*row as usize];
    let mut order: Vec<u32> = (0..to.len() as u32).collect();
    order.sort_by_key(amp_of);
    let shares = order
        .chunk_by(|a, b| amp_of(a) == amp_of(b))
        .map(|run| (amp_of(&run[0]), run.len()))
        .collect();
    (Permutation::of_order(order), shares)
}

fn by_counting(to: &[AmpId], lowest: u32, span: usize) -> (Permutation, Spread<usize>) {
    let bins = to.iter().map(|amp| (amp.0 - lowest) as usize);
    let (permutation, ends) = Permutation::by_bin(bins, span);
    let shares = (lowest..).map(AmpId).zip(ranges(&ends).map(|rows| rows.len()));
    (permutation, shares.filter(|(_, rows)| *rows > 0).collect())
}

/// The rows of each bin, from where each ends.
pub(super) fn ranges(ends: &[u32]) -> impl Iterator<Item = std::ops::Range<usize>> {
    let starts = std::iter::once(&0).chain(ends);
    starts.zip(ends).map(|(&start, &end)| start as usize..end as usize)
}
