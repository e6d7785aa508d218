//! Fills columns that together refer to another table's key, from the combinations that that table
//! has.

use amp::Value;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use super::arrange::bag;
use super::grid::{Code, Grid};
use super::pick::apportion;
use super::tally::Tally;

/// Rounds of iterative proportional fitting, which weighs combinations so that each column keeps
/// its counts.
const FITTING_ROUNDS: usize = 8;
/// The weight of a value that the column's own statistics have no place for.
const STRAY_ROWS: f64 = 0.5;

/// Uses `distinct` of the parent's `keys`, or all that there are. Each key has a value for each of
/// `columns`.
pub fn refer(
    grid: &mut Grid,
    columns: &[usize],
    keys: &[Vec<Value>],
    distinct: usize,
    random: &mut ChaCha8Rng,
) {
    let nulls = |tally: &Tally| {
        tally.entries.first().filter(|(value, _)| value.is_null()).map_or(0, |entry| entry.1)
    };
    let nulls: Vec<usize> = columns.iter().map(|column| nulls(&grid.tallies[*column])).collect();
    for (part, column) in columns.iter().enumerate() {
        grid.tallies[*column].add(keys.iter().map(|key| (key[part].clone(), 0)));
    }
    let tallies: Vec<&Tally> = columns.iter().map(|column| &grid.tallies[*column]).collect();
    let encode = |key: &Vec<Value>| {
        tallies.iter().zip(key).map(|(tally, value)| tally.nearest(value)).collect()
    };
    let mut keys: Vec<Vec<usize>> = keys.iter().map(encode).collect();
    let rows_of = |part: usize, key: &[usize]| tallies[part].entries[key[part]].1;

    // Keys of values that the columns want come first, and among them those that bring a new value.
    keys.shuffle(random);
    keys.sort_by_cached_key(|key| (0..key.len()).filter(|part| rows_of(*part, key) == 0).count());
    let mut is_met: Vec<Vec<bool>> =
        tallies.iter().map(|tally| vec![false; tally.entries.len()]).collect();
    let brings_value = |key: &Vec<usize>| {
        let is_new = |part: &usize| {
            rows_of(*part, key) > 0 && !std::mem::replace(&mut is_met[*part][key[*part]], true)
        };
        (0..key.len()).filter(is_new).count() > 0
    };
    let (mut keys, others): (Vec<_>, Vec<_>) = keys.into_iter().partition(brings_value);
    keys.extend(others);
    let valued = grid.rows - nulls.iter().max().unwrap_or(&0);
    keys.truncate(distinct.min(valued).max(1));

    let mut weights = vec![1.0; keys.len()];
    for part in (0..columns.len()).cycle().take(FITTING_ROUNDS * columns.len()) {
        let mut sums = vec![0.0; tallies[part].entries.len()];
        keys.iter().zip(&weights).for_each(|(key, weight)| sums[key[part]] += weight);
        for (key, weight) in keys.iter().zip(&mut weights) {
            *weight *= (rows_of(part, key) as f64).max(STRAY_ROWS) / sums[key[part]];
        }
    }
    let mut picks = bag(&apportion(valued, &weights));
    picks.shuffle(random);
    picks.extend((0..keys.len() as Code).cycle().take(grid.rows - valued));
    for (part, (column, nulls)) in columns.iter().zip(nulls).enumerate() {
        let codes = &mut grid.codes[*column];
        codes
            .iter_mut()
            .zip(&picks)
            .for_each(|(code, pick)| *code = keys[*pick as usize][part] as Code);
        codes[grid.rows - nulls..].fill(0);
    }
}
