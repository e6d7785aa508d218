//! Splits rows by the AMP that they are bound for.

use crate::cluster::Spread;
use crate::{AmpId, Batch};

/// Each AMP's rows, in their first order. AMPs with none are left out. The time grows with the rows
/// alone.
pub fn split_by_amp(rows: &Batch, to: &[AmpId]) -> Spread<Batch> {
    let (Some(&lowest), Some(&highest)) = (to.iter().min(), to.iter().max()) else {
        return Vec::new();
    };
    if lowest == highest {
        return vec![(lowest, rows.clone())];
    }
    let span = highest.index() - lowest.index() + 1;
    let (order, shares) =
        if span > 4 * to.len() { by_sorting(to) } else { by_counting(to, lowest, span) };
    let ordered = rows.take(&order);
    let mut start = 0;
    let share = |(amp, rows): (AmpId, usize)| {
        start += rows;
        (amp, ordered.slice(start - rows, rows))
    };
    shares.into_iter().map(share).collect()
}

fn by_sorting(to: &[AmpId]) -> (Vec<u32>, Spread<usize>) {
    let amp_of = |row: &u32| to[*row as usize];
    let mut order: Vec<u32> = (0..to.len() as u32).collect();
    order.sort_by_key(amp_of);
    let shares = order
        .chunk_by(|a, b| amp_of(a) == amp_of(b))
        .map(|run| (amp_of(&run[0]), run.len()))
        .collect();
    (order, shares)
}

fn by_counting(to: &[AmpId], lowest: AmpId, span: usize) -> (Vec<u32>, Spread<usize>) {
    let (order, counts) = counting_sort(to, span, |amp| amp.index() - lowest.index());
    let amps = (lowest.0..).map(AmpId);
    (order, amps.zip(counts).filter(|(_, rows)| *rows > 0).collect())
}

/// The stable order of rows by their bin, and the number of rows in each bin.
pub(super) fn counting_sort(
    to: &[AmpId],
    bins: usize,
    bin_of: impl Fn(AmpId) -> usize,
) -> (Vec<u32>, Vec<usize>) {
    let mut counts = vec![0; bins];
    to.iter().for_each(|&amp| counts[bin_of(amp)] += 1);
    let start_of = |next: &mut usize, count: &usize| Some(std::mem::replace(next, *next + count));
    let mut next: Vec<usize> = counts.iter().scan(0, start_of).collect();
    let mut order = vec![0; to.len()];
    for (row, &amp) in to.iter().enumerate() {
        let place = &mut next[bin_of(amp)];
        order[*place] = row as u32;
        *place += 1;
    }
    (order, counts)
}
