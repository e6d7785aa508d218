//! Putting rows in another order: by bin, as an exchange does, or by row hash.
//!
//! Rows that lie in several batches are written straight to their new places, which spares joining
//! the batches first.

use std::borrow::Borrow;
use std::cell::OnceCell;

use super::{Batch, Column, RowHash};

/// A sort by hash has about a bin for each row, up to what stays in cache.
const MAX_BIN_BITS: u32 = 17;
/// So many rows are sorted by insertion.
const SHORT_RUN: usize = 32;

/// A new place for each row.
pub struct Permutation {
    places: Vec<u32>,
    /// The row that goes to each place.
    order: OnceCell<Vec<u32>>,
}

impl Permutation {
    /// `order` names each row once.
    pub fn of_order(order: Vec<u32>) -> Self {
        Self { places: inverse(&order), order: order.into() }
    }

    /// The stable order of rows by their bin, and where each bin ends.
    pub fn by_bin(bins: impl Iterator<Item = usize> + Clone, bin_count: usize) -> (Self, Vec<u32>) {
        // Ranking the rows first takes half the time of a loop that both counts and places them.
        let mut counts = vec![0_u32; bin_count];
        let rank = |bin: usize| {
            counts[bin] += 1;
            counts[bin] - 1
        };
        let mut places: Vec<u32> = bins.clone().map(rank).collect();
        let mut starts = counts;
        let rows =
            starts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        places.iter_mut().zip(bins).for_each(|(place, bin)| *place += starts[bin]);
        let ends = starts.iter().skip(1).copied().chain([rows]).collect();
        (Self { places, order: OnceCell::new() }, ends)
    }

    /// One value for each row, in the new order.
    pub fn values<T: Copy + Default>(&self, values: impl Iterator<Item = T>) -> Vec<T> {
        let mut placed = vec![T::default(); self.places.len()];
        values.zip(&self.places).for_each(|(value, &place)| placed[place as usize] = value);
        placed
    }

    /// The parts' rows, numbered end to end, in the new order.
    pub fn batch<P: Borrow<Batch>>(&self, parts: &[P]) -> Batch {
        Batch::combine(parts, self.places.len(), |columns| self.column(columns))
    }

    /// As [`Permutation::batch`], for one column.
    pub fn column(&self, parts: &[&Column]) -> Column {
        let narrow = || self.slices(parts, as_i32s).map(|values| Column::from_i32s(values, None));
        let wide = || self.slices(parts, as_i64s).map(|values| Column::from_i64s(values, None));
        narrow().or_else(wide).unwrap_or_else(|| {
            Column::concat(parts).take(self.order.get_or_init(|| inverse(&self.places)))
        })
    }

    /// `None` unless every part has values of this kind, and no NULL.
    fn slices<T: Copy + Default>(
        &self,
        parts: &[&Column],
        values_of: fn(&Column) -> Option<&[T]>,
    ) -> Option<Vec<T>> {
        parts.iter().all(|part| values_of(part).is_some() && part.null_count() == 0).then(|| {
            let (mut placed, mut places) =
                (vec![T::default(); self.places.len()], &self.places[..]);
            for values in parts.iter().filter_map(|part| values_of(part)) {
                for (&value, &place) in values.iter().zip(places) {
                    placed[place as usize] = value;
                }
                places = &places[values.len()..];
            }
            placed
        })
    }
}

fn as_i32s(column: &Column) -> Option<&[i32]> {
    if let Column::Int32(array) = column { Some(array.values()) } else { None }
}

fn as_i64s(column: &Column) -> Option<&[i64]> {
    if let Column::Int64(array) = column { Some(array.values()) } else { None }
}

fn inverse(permutation: &[u32]) -> Vec<u32> {
    let mut inverse = vec![0; permutation.len()];
    permutation.iter().zip(0..).for_each(|(&to, from)| inverse[to as usize] = from);
    inverse
}

/// The rows in ascending order of hash. Those with equal hashes keep their order.
pub fn order_by_hash(hashes: &[RowHash]) -> Vec<u32> {
    let entries = hashes.iter().zip(0..).map(|(hash, row)| u64::from(hash.0) << 32 | row);
    let mut sorted: Vec<u64>;
    if hashes.len() <= SHORT_RUN {
        sorted = entries.collect();
    } else {
        // Hashes are spread evenly, so binning by the top bits leaves little out of place.
        let bits = hashes.len().next_power_of_two().ilog2().min(MAX_BIN_BITS);
        let bins = hashes.iter().map(|hash| (hash.0 >> (u32::BITS - bits)) as usize);
        let (binned, ends) = Permutation::by_bin(bins, 1 << bits);
        sorted = binned.values(entries);
        let mut start = 0;
        for end in ends.into_iter().map(|end| end as usize) {
            if end - start > SHORT_RUN {
                sorted[start..end].sort_unstable();
            }
            start = end;
        }
    }
    insertion_sort(&mut sorted);
    sorted.iter().map(|&entry| entry as u32).collect()
}

fn insertion_sort(entries: &mut [u64]) {
    for next in 1..entries.len() {
        let (entry, mut place) = (entries[next], next);
        while place > 0 && entries[place - 1] > entry {
            entries[place] = entries[place - 1];
            place -= 1;
        }
        entries[place] = entry;
    }
}
