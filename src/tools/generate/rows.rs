//! Makes one table's rows in memory: first each column's values, then which of them go together.

use std::sync::Arc;

use amp::{Value, row_hash_of_values};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::Generator;
use super::arrange::{Group, arrange};
use super::column::scaled;
use super::composite::refer;
use super::describe::{column_groups, described, histogram_of, unique_keys};
use super::grid::Grid;
use super::links::Link;
use super::pick::mix;
use super::pool::Keys;
use super::repair::{Constraint, repair};
use super::rules::rules_of;
use super::tally::Tally;
use crate::error::{Code, Error, Result};
use crate::sql::catalog::Table;
use crate::sql::catalog::statistics::Histogram;

pub struct GeneratedRows {
    pub grid: Grid,
    pub aims: Vec<Aim>,
    /// The links that it drew on.
    pub links: Vec<Link>,
    /// The columns that have no statistics, and are no keys.
    pub fillers: Vec<usize>,
    /// The columns that join or place rows.
    pub keys: Vec<usize>,
    /// What rows were left out for, and how many.
    pub losses: Vec<(String, usize)>,
}

/// The figures that a histogram of the new rows should show.
pub struct Aim {
    pub columns: Vec<usize>,
    pub distinct: usize,
    pub nulls: usize,
}

impl Generator<'_, '_> {
    pub(super) fn make_rows(&mut self, table: &Arc<Table>, rows: usize) -> Result<GeneratedRows> {
        let composites = self.composite_links(table, rows)?;
        let all: Vec<usize> = (0..table.columns.len()).collect();
        let tallies = all.iter().map(|column| self.tally_in(table, *column, rows, &composites));
        let mut tallies = tallies.collect::<Result<Vec<Tally>>>()?;
        if let Some(column) = tallies.iter().position(|tally| tally.entries.is_empty()) {
            let (table, column) = (table.qualified_name(), &table.columns[column].name);
            let message =
                format!("No value was found that the constraints of {table}.{column} allow.");
            return Err(Error::new(Code::CheckViolation, message));
        }
        let dealt: Vec<usize> =
            composites.iter().flat_map(|(link, _)| link.columns.clone()).collect();
        let mut links: Vec<Link> = composites.iter().map(|(link, _)| link.clone()).collect();
        links.extend(
            all.iter().filter(|at| !dealt.contains(at)).filter_map(|at| self.link_of(table, *at)),
        );

        let mut groups: Vec<Group> = column_groups(table)
            .into_iter()
            .map(|group| self.group(table, group, &tallies, rows))
            .collect();
        let mut keys = unique_keys(table);
        if table.layout.is_set && keys.is_empty() {
            keys.push(all.clone());
        }
        let is_linked = |column: &usize| links.iter().any(|link| link.columns.contains(column));
        for key in &keys {
            self.make_room(table, key, rows, &mut tallies, is_linked);
        }

        let name = Value::from(table.name.to_lowercase());
        let name_hash = row_hash_of_values(&[(&name, amp::DataType::TEXT)]).0;
        let mut random = ChaCha8Rng::seed_from_u64(mix(self.dispatcher.seed(), name_hash.into()));
        let mut grid = Grid::new(rows, tallies);
        for (link, parent_keys) in &composites {
            let is_it = |group: &&mut Group| is_same_set(&group.columns, &link.columns);
            let mut distinct = parent_keys.len();
            if let Some((group, histogram)) =
                groups.iter_mut().find(is_it).zip(described(table).histogram(&link.columns))
            {
                let share =
                    self.share(table, rows).max(distinct as f64 / link.parent_values.max(1.0));
                distinct =
                    distinct.min((histogram.distinct as f64 * share).round() as usize).min(rows);
                group.distinct = distinct;
            }
            refer(&mut grid, &link.columns, parent_keys, distinct, &mut random);
        }
        arrange(&mut grid, dealt.clone(), &groups, &keys, &mut random);
        self.dispatcher.check_cancelled()?;

        let losses = self.enforce(table, &mut grid, &keys, &dealt, &mut random)?;
        let aims = aims(table, &grid, groups, rows);
        let is_key = |column: &usize| {
            let is_referred_to = |link: &Link| {
                link.parent.id() == table.id() && link.parent_columns.contains(column)
            };
            is_linked(column)
                || self.links.iter().any(is_referred_to)
                || table.layout.primary.hash_columns.contains(column)
        };
        let is_filler = |column: &usize| histogram_of(table, *column).is_none() && !is_key(column);
        let fillers = all.iter().copied().filter(is_filler).collect();
        let keys = all.iter().copied().filter(is_key).collect();
        Ok(GeneratedRows { grid, aims, links, fillers, keys, losses })
    }

    /// Mends or removes the rows that break a constraint, and leaves the `dealt` columns alone.
    /// Gives the rows that each constraint cost.
    fn enforce(
        &self,
        table: &Table,
        grid: &mut Grid,
        keys: &[Vec<usize>],
        dealt: &[usize],
        random: &mut ChaCha8Rng,
    ) -> Result<Vec<(String, usize)>> {
        let rules = rules_of(table);
        let joint_rules =
            rules.iter().filter(|rule| rule.columns.len() > 1 || dealt.contains(&rule.columns[0]));
        let unique = keys.iter().map(|key| Constraint::Unique(key));
        let constraints: Vec<Constraint> =
            joint_rules.map(Constraint::Rule).chain(unique).collect();
        let removed =
            repair(grid, &constraints, dealt, &self.dispatcher.statement.constants, random);
        let losses = constraints.iter().zip(removed).filter(|(_, rows)| *rows > 0);
        let losses: Vec<_> =
            losses.map(|(constraint, rows)| (label(table, constraint), rows)).collect();
        if let Some((constraint, _)) = losses.last().filter(|_| grid.rows == 0) {
            let message =
                format!("No row was found for {} that keeps {constraint}.", table.qualified_name());
            return Err(Error::new(Code::CheckViolation, message));
        }
        Ok(losses)
    }

    /// The table's links of several columns, as far as they do not overlap, each with its parent's
    /// keys.
    fn composite_links(&mut self, table: &Table, rows: usize) -> Result<Vec<(Link, Keys)>> {
        let table_links = self
            .links
            .iter()
            .filter(|link| link.child.id() == table.id() && link.columns.len() > 1);
        let mut chosen: Vec<(Link, Keys)> = Vec::new();
        for link in table_links.cloned().collect::<Vec<_>>() {
            if chosen
                .iter()
                .all(|(other, _)| !other.columns.iter().any(|column| link.columns.contains(column)))
            {
                let keys = self.parent_keys(&link, rows)?;
                chosen.extend((!keys.is_empty()).then_some((link, keys)));
            }
        }
        Ok(chosen)
    }

    fn tally_in(
        &mut self,
        table: &Arc<Table>,
        column: usize,
        rows: usize,
        composites: &[(Link, Keys)],
    ) -> Result<Tally> {
        for (link, keys) in composites {
            if let Some(part) = link.columns.iter().position(|other| *other == column) {
                let mut pool: Vec<Value> = keys.iter().map(|key| key[part].clone()).collect();
                pool.sort_unstable();
                pool.dedup();
                return self.tally_within(table, column, rows, Some((link, pool)));
            }
        }
        self.tally(table, column, rows)
    }

    /// The combinations shrink as much as the column that shrinks most.
    fn group(&self, table: &Table, histogram: &Histogram, tallies: &[Tally], rows: usize) -> Group {
        let nulls = scaled(histogram.nulls, histogram, rows).min(rows);
        let values = || histogram.columns.iter().map(|column| tallies[*column].aim);
        let kept = |(column, values): (&usize, usize)| {
            histogram_of(table, *column)
                .map_or(1.0, |alone| values as f64 / alone.distinct.max(1) as f64)
        };
        let share = histogram.columns.iter().zip(values()).map(kept).fold(1.0, f64::min);
        let distinct = ((histogram.distinct as f64 * share).round() as usize).min(rows - nulls);
        let growth = rows as f64 / histogram.rows.max(1) as f64;
        Group {
            columns: histogram.columns.clone(),
            distinct: distinct.min(values().fold(1, usize::saturating_mul)),
            nulls,
            frequent: histogram
                .frequent
                .iter()
                .map(|(value, rows)| (value.clone(), *rows as f64 * growth))
                .collect(),
        }
    }

    /// Adds values to a key's columns until all rows, and those of each frequent value, can differ
    /// in it.
    fn make_room(
        &self,
        table: &Table,
        key: &[usize],
        rows: usize,
        tallies: &mut [Tally],
        is_linked: impl Fn(&usize) -> bool,
    ) {
        let mut widened: Vec<usize> =
            key.iter().copied().filter(|column| !is_linked(column)).collect();
        widened.sort_by_key(|column| {
            (histogram_of(table, *column).is_some(), std::cmp::Reverse(tallies[*column].aim))
        });
        for column in widened {
            let combinations = |without: Option<usize>| -> f64 {
                key.iter()
                    .filter(|other| Some(**other) != without)
                    .map(|other| tallies[*other].entries.len() as f64)
                    .product()
            };
            let crowding = |other: &usize| {
                tallies[*other].entries.iter().map(|(_, rows)| *rows).max().unwrap_or(0) as f64
                    / combinations(Some(*other))
            };
            let others = key.iter().filter(|other| **other != column);
            let shortage = others.map(crowding).fold(rows as f64 / combinations(None), f64::max);
            if shortage > 1.0 {
                let count =
                    (tallies[column].entries.len() as f64 * (shortage - 1.0)).ceil() as usize;
                self.widen(table, column, &mut tallies[column], count.min(rows));
            }
        }
    }
}

/// For each column that has statistics, and for each group.
fn aims(table: &Table, grid: &Grid, groups: Vec<Group>, rows: usize) -> Vec<Aim> {
    let single = |column: usize| {
        let nulls = described(table)
            .histogram(&[column])
            .map(|histogram| scaled(histogram.nulls, histogram, rows))?;
        Some(Aim { columns: vec![column], distinct: grid.tallies[column].aim, nulls })
    };
    let joint = groups.into_iter().map(|Group { columns, distinct, nulls, .. }| Aim {
        columns,
        distinct,
        nulls,
    });
    (0..table.columns.len()).filter_map(single).chain(joint).collect()
}

fn is_same_set(a: &[usize], b: &[usize]) -> bool {
    a.len() == b.len() && a.iter().all(|column| b.contains(column))
}

/// As in `a, b`.
pub fn names(table: &Table, columns: &[usize]) -> String {
    columns.iter().map(|column| &*table.columns[*column].name).collect::<Vec<_>>().join(", ")
}

fn label(table: &Table, constraint: &Constraint) -> String {
    match constraint {
        Constraint::Rule(rule) => rule.label.clone(),
        Constraint::Unique(columns) => format!("the uniqueness of ({})", names(table, columns)),
    }
}
