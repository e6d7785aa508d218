//! Mends the rows that break a CHECK on several columns, or repeat a unique key, and removes those
//! that stay broken.
//!
//! Values are first only exchanged between rows, which keeps each column's counts. Then they are
//! drawn again.

use amp::RequestContext;
use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};
use rand_chacha::ChaCha8Rng;

use super::grid::{Code, Grid};
use super::rules::Rule;

const EXCHANGING_ROUNDS: usize = 4;
const MAX_ROUNDS: usize = 60;

pub enum Constraint<'a> {
    Rule(&'a Rule),
    Unique(&'a [usize]),
}

impl Constraint<'_> {
    pub fn columns(&self) -> &[usize] {
        match self {
            Constraint::Rule(rule) => &rule.columns,
            Constraint::Unique(columns) => columns,
        }
    }

    fn broken_rows(&self, grid: &Grid, request: &RequestContext) -> Vec<usize> {
        let is_broken: Vec<bool> = match self {
            Constraint::Unique(columns) => grid.repeats(columns),
            Constraint::Rule(rule) => {
                let verdicts =
                    rule.verdicts(&grid.batch(&rule.columns), &mut request.for_step(0, None));
                verdicts.into_iter().map(|passes| !passes).collect()
            }
        };
        (0..grid.rows).filter(|row| is_broken[*row]).collect()
    }
}

/// Leaves the `fixed` columns alone. Returns how many rows were removed for each constraint.
pub fn repair(
    grid: &mut Grid,
    constraints: &[Constraint],
    fixed: &[usize],
    request: &RequestContext,
    random: &mut ChaCha8Rng,
) -> Vec<usize> {
    for round in 0..MAX_ROUNDS {
        let (mut is_sound, mut has_changed) = (true, false);
        for constraint in constraints {
            let broken = constraint.broken_rows(grid, request);
            is_sound &= broken.is_empty();
            let mut free = constraint.columns().to_vec();
            free.retain(|column| {
                !fixed.contains(column) && grid.tallies[*column].entries.len() > 1
            });
            // A value that is drawn again for a unique column would repeat another row's.
            if free.iter().any(|column| grid.tallies[*column].aim < grid.rows) {
                free.retain(|column| grid.tallies[*column].aim < grid.rows);
            }
            let Some(&column) = free.choose(random).filter(|_| !broken.is_empty()) else {
                continue;
            };
            has_changed = true;
            if round == 0 && matches!(constraint, Constraint::Rule(_)) {
                align(grid, constraint, column, broken.len(), request);
            } else if round < EXCHANGING_ROUNDS || grid.tallies[column].aim >= grid.rows {
                let codes = &mut grid.codes[column];
                let mut theirs: Vec<Code> = broken.iter().map(|row| codes[*row]).collect();
                theirs.shuffle(random);
                broken.into_iter().zip(theirs).for_each(|(row, code)| codes[row] = code);
            } else {
                let values = grid.tallies[column].entries.len() as Code;
                broken
                    .into_iter()
                    .for_each(|row| grid.codes[column][row] = random.random_range(0..values));
            }
        }
        if is_sound {
            return vec![0; constraints.len()];
        }
        if !has_changed {
            break;
        }
    }
    let remove = |constraint: &Constraint| {
        let (broken, mut is_removed) =
            (constraint.broken_rows(grid, request), vec![false; grid.rows]);
        broken.iter().for_each(|row| is_removed[*row] = true);
        grid.remove(&is_removed);
        broken.len()
    };
    constraints.iter().map(remove).collect()
}

/// Orders one column as another is ordered, if that mends rows. It does for such as `shipped >=
/// ordered`.
fn align(
    grid: &mut Grid,
    constraint: &Constraint,
    column: usize,
    broken: usize,
    request: &RequestContext,
) {
    let Some(&leader) = constraint.columns().iter().find(|other| **other != column) else { return };
    let is_valued =
        |row: &usize| !grid.value(column, *row).is_null() && !grid.value(leader, *row).is_null();
    let mut rows: Vec<usize> = (0..grid.rows).filter(is_valued).collect();
    rows.sort_by_key(|row| grid.codes[leader][*row]);
    let before = grid.codes[column].clone();
    let mut codes: Vec<Code> = rows.iter().map(|row| before[*row]).collect();
    codes.sort_unstable();
    rows.into_iter().zip(codes).for_each(|(row, code)| grid.codes[column][row] = code);
    if constraint.broken_rows(grid, request).len() >= broken {
        grid.codes[column] = before;
    }
}
