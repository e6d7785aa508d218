//! Deals each column's values to the rows, so that columns together have as many combinations as
//! they should.
//!
//! Columns are dealt one at a time. The rows that agree on a group's earlier columns form a class,
//! and the number of different values that each class gets decides the group's distinct count.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use amp::Value;
use rand::RngExt;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use super::grid::{Code, Grid, OPEN};
use super::pick::{Rounding, apportion};

/// Several columns whose combinations are counted.
pub struct Group {
    pub columns: Vec<usize>,
    /// Combinations with no NULL.
    pub distinct: usize,
    /// Rows with a NULL in any of the columns.
    pub nulls: usize,
    /// Combinations that are known, with their rows.
    pub frequent: Vec<(Vec<Value>, f64)>,
}

/// `dealt` are the columns that have their values already. No two rows are to agree on any of the
/// `keys`.
pub fn arrange(
    grid: &mut Grid,
    mut dealt: Vec<usize>,
    groups: &[Group],
    keys: &[Vec<usize>],
    random: &mut ChaCha8Rng,
) {
    let mut pinned = dealt.clone();
    for group in groups.iter().filter(|group| !group.frequent.is_empty()) {
        if !group.columns.iter().any(|column| pinned.contains(column)) {
            pin(grid, group, random);
            pinned.extend(&group.columns);
        }
    }
    let all: Vec<usize> = (0..grid.tallies.len()).collect();
    let mut order = Vec::new();
    for columns in groups.iter().map(|group| &group.columns).chain(keys).chain([&all]) {
        // The column with the most values comes first, since it may decide the others. Only the
        // last can use spares.
        let mut columns = columns.clone();
        columns.retain(|column| !order.contains(column) && !dealt.contains(column));
        columns.sort_by_key(|column| {
            (grid.tallies[*column].has_spares(), Reverse(grid.tallies[*column].aim))
        });
        order.extend(columns);
    }
    let mut unmet: Vec<&Vec<usize>> = keys.iter().collect();
    for column in order {
        let earlier = |columns: &[usize]| -> Vec<usize> {
            dealt.iter().copied().filter(|other| columns.contains(other)).collect()
        };
        let completes = |columns: &[usize]| {
            columns.contains(&column) && earlier(columns).len() + 1 == columns.len()
        };
        unmet.retain(|key| !key.contains(&column) || grid.classes(&earlier(key)).1 < grid.rows);
        let has_begun =
            |columns: &[usize]| columns.contains(&column) && !earlier(columns).is_empty();
        if let Some(key) = unmet.iter().find(|key| key.len() > 1 && completes(key)) {
            let classes = classes_of(grid, grid.open_rows(column), &earlier(key), random);
            let needs = grid.needs(column);
            combine(&mut grid.codes[column], &classes, needs, usize::MAX, random);
        } else if let Some(group) = groups.iter().find(|group| completes(&group.columns)) {
            complete(grid, column, group, &earlier(&group.columns), random);
        } else if let Some(group) = groups.iter().find(|group| has_begun(&group.columns)) {
            // The group's later columns multiply the combinations, so some room is left for them.
            let (before, later) =
                (earlier(&group.columns), group.columns.len() - earlier(&group.columns).len());
            let so_far = grid.classes(&before).1 as f64;
            let distinct = (so_far * libm::pow(group.distinct as f64 / so_far, 1.0 / later as f64))
                .ceil() as usize;
            let widest_later =
                group.columns.iter().filter(|other| **other != column && !before.contains(other));
            let room: f64 =
                widest_later.map(|other| grid.tallies[*other].aim.max(1) as f64).product();
            let distinct =
                distinct.max((group.distinct as f64 / room * 2.0) as usize).min(group.distinct);
            let part = Group { columns: Vec::new(), distinct, nulls: 0, frequent: Vec::new() };
            complete(grid, column, &part, &before, random);
        } else if let Some(key) = unmet.iter().find(|key| has_begun(key)) {
            spread(grid, column, &earlier(key), random);
        } else {
            let (rows, mut bag) = (grid.open_rows(column), bag(&grid.needs(column)));
            bag.shuffle(random);
            rows.into_iter().zip(bag).for_each(|(row, code)| grid.codes[column][row] = code);
        }
        dealt.push(column);
    }
}

/// Each code, as many times as it is needed.
pub fn bag(needs: &[usize]) -> Vec<Code> {
    (0..).zip(needs).flat_map(|(code, need)| std::iter::repeat_n(code, *need)).collect()
}

/// Gives the group's frequent combinations their rows.
fn pin(grid: &mut Grid, group: &Group, random: &mut ChaCha8Rng) {
    let mut rows: Vec<usize> = (0..grid.rows).collect();
    rows.shuffle(random);
    let mut needs: Vec<Vec<usize>> =
        group.columns.iter().map(|column| grid.needs(*column)).collect();
    let (mut rows, mut rounding) = (rows.into_iter(), Rounding::default());
    for (values, count) in &group.frequent {
        let nearest = |(column, value): (&usize, &Value)| grid.tallies[*column].nearest(value);
        let codes: Vec<usize> = group.columns.iter().zip(values).map(nearest).collect();
        let count = needs
            .iter()
            .zip(&codes)
            .map(|(needs, code)| needs[*code])
            .fold(rounding.next(*count), usize::min);
        for row in rows.by_ref().take(count) {
            for ((column, needs), code) in group.columns.iter().zip(&mut needs).zip(&codes) {
                grid.codes[*column][row] = *code as Code;
                needs[*code] -= 1;
            }
        }
    }
}

/// Rows that agree on some columns. The largest classes come first.
struct Classes {
    rows: Vec<usize>,
    sizes: Vec<usize>,
}

impl Classes {
    fn iter(&self) -> impl Iterator<Item = &[usize]> {
        let mut rest = &self.rows[..];
        self.sizes.iter().filter_map(move |size| rest.split_off(..*size))
    }
}

fn classes_of(
    grid: &Grid,
    mut rows: Vec<usize>,
    columns: &[usize],
    random: &mut ChaCha8Rng,
) -> Classes {
    let (classes, count) = grid.classes(columns);
    let mut ranks: Vec<_> =
        (0..count as u32).map(|class| (Reverse(0), random.random::<u32>(), class)).collect();
    rows.iter().for_each(|row| ranks[classes[*row] as usize].0.0 += 1_u32);
    rows.sort_by_cached_key(|row| ranks[classes[*row] as usize]);
    let sizes = rows.chunk_by(|a, b| classes[*a] == classes[*b]).map(<[usize]>::len).collect();
    Classes { rows, sizes }
}

/// Gives each class values from all over the column, which keeps every value's rows and splits the
/// classes most.
fn spread(grid: &mut Grid, column: usize, earlier: &[usize], random: &mut ChaCha8Rng) {
    let classes = classes_of(grid, grid.open_rows(column), earlier, random);
    let mut places: Vec<(f64, usize)> = Vec::with_capacity(classes.rows.len());
    for class in classes.iter() {
        let offset: f64 = random.random();
        places.extend(
            class
                .iter()
                .enumerate()
                .map(|(at, row)| ((at as f64 + offset) / class.len() as f64, *row)),
        );
    }
    places.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    let mut needs: Vec<(Code, usize)> = (0..).zip(grid.needs(column)).collect();
    needs.shuffle(random);
    let codes = needs.into_iter().flat_map(|(code, need)| std::iter::repeat_n(code, need));
    places.into_iter().zip(codes).for_each(|((_, row), code)| grid.codes[column][row] = code);
}

/// Deals the last column of a group. Rows with a NULL are no part of its distinct count, and so
/// come first.
fn complete(
    grid: &mut Grid,
    column: usize,
    group: &Group,
    earlier: &[usize],
    random: &mut ChaCha8Rng,
) {
    let mut open = grid.open_rows(column);
    open.shuffle(random);
    let has_null = |row: &usize| earlier.iter().any(|other| grid.value(*other, *row).is_null());
    let (mut uncounted, mut counted): (Vec<usize>, Vec<usize>) =
        open.into_iter().partition(has_null);
    let is_pinned = |row: &usize| grid.codes[column][*row] != OPEN;
    let (combinations, _) = grid.classes(&[earlier, &[column]].concat());
    let mut pinned: Vec<u32> =
        (0..grid.rows).filter(is_pinned).map(|row| combinations[row]).collect();
    pinned.sort_unstable();
    pinned.dedup();

    let mut needs = grid.needs(column);
    let (codes, is_nullable) =
        (&mut grid.codes[column], grid.tallies[column].entries[0].0.is_null());
    let nulls = if is_nullable { std::mem::take(&mut needs[0]) } else { 0 };
    let alone = group
        .nulls
        .saturating_sub(uncounted.len())
        .clamp(nulls.saturating_sub(uncounted.len()), nulls);
    let alone = alone.min(counted.len());
    let together = (nulls - alone).min(uncounted.len());
    counted.drain(..alone).chain(uncounted.drain(..together)).for_each(|row| codes[row] = 0);
    let mut bag = bag(&needs);
    bag.shuffle(random);
    for (row, code) in uncounted.into_iter().zip(bag) {
        codes[row] = code;
        needs[code as usize] -= 1;
    }
    let classes = classes_of(grid, counted, earlier, random);
    combine(
        &mut grid.codes[column],
        &classes,
        needs,
        group.distinct.saturating_sub(pinned.len()),
        random,
    );
}

/// Makes so many pairs of a class and a value, or as many as there can be. Each class takes the
/// values that still need the most rows, as in Ryser's construction of a 0-1 matrix from its row
/// and column sums.
fn combine(
    codes: &mut [Code],
    classes: &Classes,
    needs: Vec<usize>,
    pairs: usize,
    random: &mut ChaCha8Rng,
) {
    // Only a unique key draws on the spare values, which need no rows.
    let is_offered = |need: usize| need > 0 || pairs == usize::MAX;
    let offers = (0..).zip(needs).filter(|(_, need)| is_offered(*need));
    let offers = offers.map(|(code, need): (Code, _)| (need as i64, random.random::<u32>(), code));
    let (mut unused, mut used): (BinaryHeap<_>, BinaryHeap<_>) =
        offers.partition(|(need, ..)| *need > 0);
    let offered = unused.len() + used.len();
    if offered == 0 {
        return;
    }
    let room = |size: &usize| size.min(&offered) - 1;
    let all_room: usize = classes.sizes.iter().map(room).sum();
    let extra = pairs.saturating_sub(classes.sizes.len()).min(all_room);
    let (mut rounding, mut pairs_left) = (Rounding::default(), classes.sizes.len() + extra);
    for class in classes.iter() {
        let room = room(&class.len());
        let count =
            1 + rounding.next(room as f64 * (extra as f64 / all_room.max(1) as f64)).min(room);
        let mut take = || {
            // Every value must get a row before the pairs run out.
            let takes_unused =
                unused.peek() > used.peek() || (!unused.is_empty() && unused.len() >= pairs_left);
            pairs_left = pairs_left.saturating_sub(1);
            if takes_unused { unused.pop() } else { used.pop() }
        };
        let taken: Vec<_> = (0..count).filter_map(|_| take()).collect();
        let weights: Vec<f64> = taken.iter().map(|(need, ..)| *need.max(&1) as f64).collect();
        let mut rows = class.iter();
        for ((need, _, code), share) in taken.into_iter().zip(apportion(class.len(), &weights)) {
            rows.by_ref().take(share).for_each(|row| codes[*row] = code);
            used.push((need - share as i64, random.random(), code));
        }
    }
}
