//! The arithmetic of choosing: which positions of a range, how many rows for each, and which value
//! for which.

use amp::Value;

/// A hash that never changes, unlike those of the hash maps. It is SplitMix64's finalizer, twice.
pub fn mix(seed: u64, input: u128) -> u64 {
    let round = |x: u64| {
        let x = x.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let x = (x ^ (x >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let x = (x ^ (x >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        x ^ (x >> 31)
    };
    round(round(round(seed) ^ input as u64) ^ (input >> 64) as u64)
}

/// The `count` most preferred positions from `low` to `high`, best first, and evenly spread.
///
/// Preference depends on the seed alone. So two columns that choose from overlapping ranges choose
/// the same positions as far as they can, however their ranges are cut, and a smaller choice is
/// part of a larger one. Each aligned block of positions has a favourite. Halving a block leaves
/// that to one half, and gives the other half a favourite of the next rank.
pub fn preferred(low: u128, high: u128, count: usize, seed: u64) -> Vec<u128> {
    let wide = |bits: u32, start: u128| {
        let first = mix(seed.wrapping_add(bits.into()), start);
        (u128::from(first) << 64) | u128::from(mix(first, start))
    };
    let is_inside = |position: &u128| (low..=high).contains(position);
    let mut favourites = vec![wide(u128::BITS, 0)];
    let mut chosen: Vec<u128> = favourites.iter().copied().filter(is_inside).collect();
    for bits in (0..u128::BITS).rev() {
        if chosen.len() >= count || low > high {
            break;
        }
        let mask = (1 << bits) - 1;
        let overlaps = |favourite: &u128| favourite & !mask <= high && favourite | mask >= low;
        let siblings = favourites.iter().map(|favourite| (favourite & !mask) ^ (1 << bits));
        let mut fresh: Vec<u128> =
            siblings.filter(overlaps).map(|start| start | (wide(bits, start) & mask)).collect();
        fresh.sort_by_cached_key(|position| mix(seed, *position));
        chosen.extend(fresh.iter().copied().filter(is_inside));
        favourites.retain(overlaps);
        favourites.extend(fresh);
    }
    chosen.truncate(count);
    chosen
}

/// Rounds amounts in turn, so that their sum stays right.
#[derive(Default)]
pub struct Rounding {
    exact: f64,
    given: usize,
}

impl Rounding {
    pub fn next(&mut self, amount: f64) -> usize {
        self.exact += amount.max(0.0);
        let before = std::mem::replace(&mut self.given, self.exact.round() as usize);
        self.given - before
    }
}

/// Splits `total` in proportion to the weights, with at least 1 for each while it lasts.
pub fn apportion(total: usize, weights: &[f64]) -> Vec<usize> {
    let Some(spare) = total.checked_sub(weights.len()) else {
        return (0..weights.len()).map(|position| usize::from(position < total)).collect();
    };
    let scale = total as f64 / weights.iter().sum::<f64>().max(f64::MIN_POSITIVE.sqrt());
    let beyond_one = |weight: &f64| (weight * scale - 1.0).max(1e-12);
    let scale_beyond = spare as f64 / weights.iter().map(beyond_one).sum::<f64>();
    let (mut rounding, mut left) = (Rounding::default(), spare);
    let share = |(position, weight)| {
        let is_last = position + 1 == weights.len();
        let more =
            if is_last { left } else { rounding.next(beyond_one(weight) * scale_beyond).min(left) };
        left -= more;
        1 + more
    };
    weights.iter().enumerate().map(share).collect()
}

/// For each of the ascending `values`, a position of its own among the ascending `places`, as near
/// as their order allows. If the places are too few, the last values get none.
pub fn nearest_places(values: &[&Value], places: &[&Value]) -> Vec<usize> {
    let count = values.len().min(places.len());
    let mut next = 0;
    let place = |(position, value): (usize, &&Value)| {
        let at = places
            .partition_point(|place| place < value)
            .clamp(next, places.len() - (count - position));
        next = at + 1;
        at
    };
    values[..count].iter().enumerate().map(place).collect()
}
