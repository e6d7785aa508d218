//! One column's values, and how many rows have each: its histogram, turned back into counts.

use amp::Value;

use super::pick::{Rounding, apportion, mix, nearest_places};
use super::supply::Supply;
use crate::sql::catalog::statistics::Histogram;

/// A value with this many times the average's rows is a cause of skew, and is kept when others are
/// not.
const HEAVY: f64 = 2.0;

#[derive(Clone, Default)]
pub struct Tally {
    /// Ascending, so NULL is first. A value with no rows is a spare, for a unique key that needs
    /// more.
    pub entries: Vec<(Value, usize)>,
    /// How many values it should have, NULL aside.
    pub aim: usize,
}

/// The size that a column is to have.
#[derive(Clone, Copy)]
pub struct Demand {
    /// Those that are not NULL.
    pub rows: usize,
    /// At most. There are fewer if the rows are too few.
    pub values: f64,
    pub is_unique: bool,
}

/// Some values that have about the same number of rows.
struct Part<'a> {
    place: Place<'a>,
    values: f64,
    rows: f64,
    /// How far a value's rows may be from their average, as a share of it.
    spread: f64,
}

enum Place<'a> {
    At(&'a Value),
    Between(&'a Value, &'a Value),
    Unknown,
}

impl<'a> Part<'a> {
    fn one(place: Place<'a>, rows: f64) -> Self {
        Part { place, values: 1.0, rows, spread: 0.0 }
    }
}

/// The values of the first column that stand out by their rows, most frequent first.
pub fn heavy_values(histogram: &Histogram) -> impl Iterator<Item = &Value> {
    let listed = histogram.frequent.iter().filter(|(_, rows)| is_heavy(histogram, *rows as f64));
    listed.filter_map(|(value, _)| value.first())
}

fn is_heavy(histogram: &Histogram, rows: f64) -> bool {
    rows >= HEAVY * histogram.rows.saturating_sub(histogram.nulls) as f64
        / histogram.distinct.max(1) as f64
}

/// `growth` is the rows to make for each row described, and `kept` the share of values that stay.
fn parts(histogram: &Histogram, growth: f64, kept: f64) -> Vec<Part<'_>> {
    let listed = histogram
        .frequent
        .iter()
        .map(|(value, rows)| Part::one(Place::At(&value[0]), *rows as f64));
    let mut parts: Vec<Part> = listed.collect();
    let least = histogram.min.first();
    let mut low = least;
    for interval in &histogram.intervals {
        let (max, mode) = (&interval.max[0], &interval.mode[0]);
        let (mut values, mut rows) = (interval.other_values as f64, interval.other_rows as f64);
        let each = rows / values.max(1.0);
        // Where most values go, those that stay are the preferred ones, which other tables keep
        // too.
        let is_thinned = kept.min(each.max(1.0) * growth) < 0.5;
        if is_thinned && !is_heavy(histogram, interval.mode_rows as f64) {
            (values, rows) = (values + 1.0, rows + interval.mode_rows as f64);
        } else {
            parts.push(Part::one(Place::At(mode), interval.mode_rows as f64));
            let is_listed =
                |end: &Value| histogram.frequent.iter().any(|(value, _)| value[0] == *end);
            for end in low.filter(|low| Some(*low) == least && *low != max).into_iter().chain([max])
            {
                if end != mode && values >= 1.0 && !is_listed(end) {
                    parts.push(Part::one(Place::At(end), each));
                    (values, rows) = (values - 1.0, rows - each);
                }
            }
        }
        let reach =
            (each - interval.low_rows as f64).min(interval.mode_rows as f64 - each).max(0.0);
        let place = Place::Between(low.unwrap_or(mode.min(max)), max);
        parts.push(Part { place, values, rows, spread: reach / each.max(1.0) });
        low = Some(max);
    }
    if histogram.intervals.is_empty() {
        let mut values = histogram.distinct.saturating_sub(parts.len() as u64) as f64;
        let listed: f64 = parts.iter().map(|part| part.rows).sum();
        let mut rows = histogram.rows.saturating_sub(histogram.nulls) as f64 - listed;
        let top = histogram.mode_rows as f64;
        if parts.is_empty() && values > 1.0 && top > (rows / values).ceil() {
            parts.push(Part::one(Place::Unknown, top));
            (values, rows) = (values - 1.0, rows - top);
        }
        parts.push(Part { place: Place::Unknown, values, rows, spread: 0.0 });
    }
    parts.retain(|part| part.values > 0.0 && part.rows > 0.0);
    parts
}

impl Tally {
    pub fn new(histogram: &Histogram, demand: Demand, supply: &mut Supply) -> Self {
        if demand.rows == 0 {
            return Self::default();
        }
        let described = histogram.rows.saturating_sub(histogram.nulls).max(1) as f64;
        let kept = demand.values / histogram.distinct.max(1) as f64;
        let parts = parts(histogram, demand.rows as f64 / described, kept);
        let growth = demand.rows as f64 / parts.iter().map(|part| part.rows).sum::<f64>();

        // Heavy values come first, and take at most half of the values.
        let mut room = (demand.values / 2.0).ceil();
        let (heavy, light): (Vec<_>, Vec<_>) = parts.into_iter().partition(|part| {
            let is_kept = part.values == 1.0 && is_heavy(histogram, part.rows) && room >= 1.0;
            room -= f64::from(is_kept);
            is_kept
        });
        let light_values: f64 = light.iter().map(|part| part.values).sum();
        let light_share = ((demand.values - heavy.len() as f64) / light_values.max(1.0)).min(1.0);

        let mut tally = Weighed::default();
        tally.add(&heavy, |part| (part.rows * growth).min(1.0), supply);
        let heavy_count = tally.values.len();
        let light_count = |part: &Part| {
            if demand.is_unique {
                part.rows * growth
            } else {
                (part.values * light_share).min(part.rows * growth)
            }
        };
        tally.add(&light, light_count, supply);
        let aim = if demand.is_unique { demand.rows } else { tally.aim.clamp(1, demand.rows) };
        tally.top_up(aim, heavy_count, supply);
        tally.reach_ends(histogram, heavy_count, supply);

        let (values, weights): (Vec<Value>, Vec<f64>) = tally.values.into_iter().unzip();
        let mut entries: Vec<_> =
            values.into_iter().zip(apportion(demand.rows, &weights)).collect();
        entries.sort_unstable();
        Self { entries, aim }
    }

    pub fn values(&self) -> impl Iterator<Item = &Value> {
        self.entries.iter().map(|(value, _)| value).filter(|value| !value.is_null())
    }

    pub fn has_spares(&self) -> bool {
        self.entries.iter().any(|(_, rows)| *rows == 0)
    }

    /// The position of the value, or of the next one.
    pub fn nearest(&self, value: &Value) -> usize {
        self.entries
            .partition_point(|(tallied, _)| tallied < value)
            .min(self.entries.len().saturating_sub(1))
    }

    fn holds(&self, value: &Value) -> bool {
        self.entries.get(self.nearest(value)).is_some_and(|(tallied, _)| tallied == value)
    }

    pub fn add(&mut self, entries: impl IntoIterator<Item = (Value, usize)>) {
        self.entries.extend(entries);
        self.entries.sort();
        self.entries.dedup_by(|(value, rows), (kept, total)| {
            *total += if value == kept { *rows } else { 0 };
            value == kept
        });
    }

    /// Makes it hold the ascending `wanted` values, each in the place of a near one that is not
    /// wanted and that nothing `keeps`.
    pub fn adopt(&mut self, wanted: &[Value], keeps: impl Fn(&Value) -> bool) {
        let missing: Vec<&Value> = wanted.iter().filter(|value| !self.holds(value)).collect();
        let free = self.positions(|value| wanted.binary_search(value).is_err() && !keeps(value));
        let places = nearest_places(&missing, &self.values_at(&free));
        for (value, place) in missing.into_iter().zip(places) {
            self.entries[free[place]].0 = value.clone();
        }
        self.entries.sort();
    }

    /// Replaces each value that the ascending `pool` lacks by a near one that it has, unless it
    /// `stays`. If the pool is too small, the rest keep their values, or under `is_strict` share
    /// the pool's.
    pub fn move_into(&mut self, pool: &[Value], stays: impl Fn(&Value) -> bool, is_strict: bool) {
        let strays = self.positions(|value| pool.binary_search(value).is_err() && !stays(value));
        let unused: Vec<&Value> = pool.iter().filter(|value| !self.holds(value)).collect();
        let places = nearest_places(&self.values_at(&strays), &unused);
        let shared = pool.iter().cycle().take(if is_strict { strays.len() } else { 0 });
        for (stray, value) in
            strays.into_iter().zip(places.into_iter().map(|at| unused[at]).chain(shared))
        {
            self.entries[stray].0 = value.clone();
        }
        self.add([]);
    }

    fn positions(&self, test: impl Fn(&Value) -> bool) -> Vec<usize> {
        (0..self.entries.len()).filter(|at| test(&self.entries[*at].0)).collect()
    }

    fn values_at(&self, positions: &[usize]) -> Vec<&Value> {
        positions.iter().map(|at| &self.entries[*at].0).collect()
    }
}

/// Values with the rows that they stand for, on the way to a tally.
#[derive(Default)]
struct Weighed {
    values: Vec<(Value, f64)>,
    aim: usize,
    rounding: Rounding,
}

impl Weighed {
    /// A part that gets no value leaves its rows to the next.
    fn add(&mut self, parts: &[Part], count: impl Fn(&Part) -> f64, supply: &mut Supply) {
        let counts: Vec<usize> = parts.iter().map(|part| self.rounding.next(count(part))).collect();
        self.aim += counts.iter().sum::<usize>();
        // Known values are claimed first, so that no range hands them out.
        let claim = |(part, count): (&Part, &usize)| match part.place {
            Place::At(value) if *count > 0 && supply.claim(value) => vec![value.clone()],
            _ => Vec::new(),
        };
        let claimed: Vec<Vec<Value>> = parts.iter().zip(&counts).map(claim).collect();
        let (first, mut rows) = (self.values.len(), 0.0);
        for ((part, count), claimed) in parts.iter().zip(counts).zip(claimed) {
            let values = match part.place {
                Place::At(_) => claimed,
                Place::Between(low, high) => supply.between(low, high, count),
                Place::Unknown => supply.any(count),
            };
            rows += part.rows;
            let (count, each) = (values.len(), rows / values.len().max(1) as f64);
            rows = if count > 0 { 0.0 } else { rows };
            for (position, value) in values.into_iter().enumerate() {
                // The two values of a pair differ from the average by opposite amounts.
                let swing = mix(0, (position / 2) as u128) as f64 / u64::MAX as f64 * part.spread;
                let sign = if position % 2 == 1 { -1.0 } else { f64::from(position + 1 < count) };
                self.values.push((value, each * (1.0 + sign * swing)));
            }
        }
        if let Some((_, last)) = self.values[first..].last_mut() {
            *last += rows;
        }
    }

    /// Makes up for ranges that had too little room. The new values take their rows from the light
    /// ones.
    fn top_up(&mut self, aim: usize, heavy_count: usize, supply: &mut Supply) {
        let more = supply.any(aim.saturating_sub(self.values.len()));
        let light = &mut self.values[heavy_count..];
        let count = (light.len() + more.len()).max(1) as f64;
        let each = light.iter().map(|(_, rows)| rows).sum::<f64>() / count;
        let share = light.len() as f64 / count;
        light.iter_mut().for_each(|(_, rows)| *rows *= share);
        self.values.extend(more.into_iter().map(|value| (value, each)));
        self.values.truncate(aim);
    }

    /// Moves the least and greatest light values to the ends of the range, if those were thinned
    /// out.
    fn reach_ends(&mut self, histogram: &Histogram, heavy_count: usize, supply: &mut Supply) {
        let Some(light) = self.values.get_mut(heavy_count..).filter(|light| light.len() > 1) else {
            return;
        };
        if let Some(min) = histogram.min.first().filter(|min| supply.claim(min))
            && let Some(least) = light.iter_mut().map(|(value, _)| value).min()
        {
            *least = min.clone();
        }
        if let Some(max) = histogram.max.first().filter(|max| supply.claim(max))
            && let Some(greatest) = light.iter_mut().map(|(value, _)| value).max()
        {
            *greatest = max.clone();
        }
    }
}
