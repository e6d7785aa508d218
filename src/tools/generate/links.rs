//! Finds the columns that join: which of them take their values from another table's.
//!
//! A foreign key says so. Warehouses seldom declare those, so a link is also inferred from names,
//! where the figures allow it, or from figures alone, where they agree exactly.

use std::cmp::Reverse;
use std::sync::Arc;

use amp::{DataType, Value};

use super::axis::carried;
use super::describe::{described, known_values, unique_keys};
use crate::sql::catalog::Table;
use crate::sql::catalog::statistics::Histogram;

/// Collected figures are often sampled or stale, so they are compared with this much slack.
const SLACK: f64 = 0.1;
/// Smaller counts agree by chance.
const TELLING_COUNT: f64 = 20.0;
const KEY_ENDINGS: [&str; 10] =
    ["id", "key", "no", "nr", "nbr", "num", "number", "code", "cd", "sk"];

#[derive(Clone)]
pub struct Link {
    pub child: Arc<Table>,
    pub columns: Vec<usize>,
    pub parent: Arc<Table>,
    /// One for each of `columns`.
    pub parent_columns: Vec<usize>,
    /// The parent's distinct values in production.
    pub parent_values: f64,
    /// A row with no parent is refused.
    pub is_checked: bool,
}

/// `tables` holds each table that has rows or statistics, with its rows in production. A child's
/// declared links come first.
pub fn find(tables: &[(Arc<Table>, u64)]) -> Vec<Link> {
    let facts: Vec<Vec<Facts>> =
        tables.iter().map(|(table, rows)| Facts::of(table, *rows as f64)).collect();
    let keys: Vec<&Facts> =
        facts.iter().flatten().filter(|column| column.may_be_parent()).collect();
    let mut links = Vec::new();
    for ((child, _), columns) in tables.iter().zip(&facts) {
        let link = |columns, parent: &Arc<Table>, parent_columns, parent_values, is_checked| Link {
            child: child.clone(),
            columns,
            parent: parent.clone(),
            parent_columns,
            parent_values,
            is_checked,
        };
        let mut table_links = Vec::new();
        for key in &child.foreign_keys {
            if let Some((parent, rows)) = tables.iter().find(|(table, _)| table.id() == key.parent)
            {
                table_links.push(link(
                    key.columns.clone(),
                    parent,
                    key.parent_columns.clone(),
                    *rows as f64,
                    key.checked,
                ));
            }
        }
        for parent in facts.iter().filter(|parent| parent[0].table.id() != child.id()) {
            for key in composite_keys(parent[0].table) {
                if let Some(matched) = matching(columns, parent, &key) {
                    table_links.push(link(matched, parent[0].table, key, parent[0].rows, false));
                }
            }
        }
        let mut inferred: Vec<_> =
            columns.iter().filter_map(|column| column.best_parent(&keys)).collect();
        inferred.sort_by_key(|(evidence, ..)| Reverse(*evidence));
        for (evidence, column, parent) in inferred {
            let is_explained = table_links.iter().any(|link| link.parent.id() == parent.table.id());
            if evidence > Evidence::Figures || !is_explained {
                table_links.push(link(
                    vec![column.position],
                    parent.table,
                    vec![parent.position],
                    parent.values(),
                    false,
                ));
            }
        }
        links.extend(table_links);
    }
    links
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Evidence {
    /// The same name as a key that is not unique either, as in two fact tables.
    Peer,
    Figures,
    Name,
    /// The name is also that of the parent's table.
    TableName,
}

/// What is known of one column.
struct Facts<'a> {
    table: &'a Arc<Table>,
    rows: f64,
    position: usize,
    ty: DataType,
    histogram: Option<&'a Histogram>,
    /// In small letters, without a prefix such as `o_`.
    name: String,
    /// The name without its ending, if that is one such as `_id`.
    stem: Option<String>,
    table_name: String,
    is_unique: bool,
    /// It is the whole of an index.
    is_indexed: bool,
}

impl<'a> Facts<'a> {
    fn of(table: &'a Arc<Table>, rows: f64) -> Vec<Self> {
        let (unique, layout) = (unique_keys(table), &table.layout);
        let describe = |(position, column): (usize, &crate::sql::catalog::Column)| {
            let histogram = described(table).histogram(&[position]);
            let name = without_prefix(&column.name.to_lowercase()).to_owned();
            let stem = KEY_ENDINGS.iter().find_map(|ending| name.strip_suffix(ending));
            let is_primary = layout.primary.hash_columns == [position];
            let mut facts = Facts {
                table,
                rows,
                position,
                ty: column.ty,
                histogram,
                stem: stem.map(|stem| stem.trim_end_matches('_').to_owned()),
                name,
                table_name: table.name.to_lowercase(),
                is_unique: unique.contains(&vec![position])
                    || histogram.is_some_and(is_nearly_unique),
                is_indexed: is_primary
                    || layout.indexes.iter().any(|index| index.key.is_on(&[position])),
            };
            facts.is_unique |= is_primary
                && histogram.is_none()
                && facts.stem.as_ref().is_some_and(|stem| stem.is_empty() || facts.is_table(stem));
            facts
        };
        table.columns.iter().enumerate().map(describe).collect()
    }

    fn may_be_parent(&self) -> bool {
        self.distinct().is_some() && (self.is_indexed || self.stem.is_some())
    }

    fn distinct(&self) -> Option<f64> {
        if self.is_unique {
            Some(self.rows)
        } else {
            self.histogram.map(|histogram| histogram.distinct as f64)
        }
    }

    fn values(&self) -> f64 {
        self.distinct().unwrap_or(self.rows)
    }

    fn range(&self) -> Option<(&Value, &Value)> {
        self.histogram.and_then(|histogram| histogram.min.first().zip(histogram.max.first()))
    }

    /// Whether the last word, such as `cust`, could stand for its table, such as `dim_customers`.
    fn is_table(&self, words: &str) -> bool {
        let word = words.rsplit('_').next().unwrap_or(words);
        let word = word.strip_suffix('y').filter(|stem| stem.len() > 3).unwrap_or(word);
        let mut parts =
            self.table_name.split('_').filter(|part| !matches!(*part, "dim" | "d" | "t" | "tbl"));
        word.len() >= 3 && parts.next_back().is_some_and(|part| part.starts_with(word))
    }

    fn best_parent<'b>(&'b self, keys: &[&'b Facts<'a>]) -> Option<(Evidence, &'b Self, &'b Self)> {
        let found = keys.iter().filter_map(|key| Some((self.evidence(key)?, self, *key)));
        found.max_by_key(|(evidence, _, key)| (*evidence, key.rank()))
    }

    /// A parent outranks its child, so that no links form a circle.
    fn rank(&self) -> (bool, u64, bool, Reverse<u32>) {
        let is_named_after_table =
            self.stem.as_ref().is_some_and(|stem| stem.is_empty() || self.is_table(stem));
        (
            self.is_unique,
            self.distinct().unwrap_or(0.0) as u64,
            is_named_after_table,
            Reverse(self.table.id().0),
        )
    }

    fn evidence(&self, parent: &Facts) -> Option<Evidence> {
        if parent.table.id() == self.table.id() || !are_comparable(self.ty, parent.ty) {
            return None;
        }
        let is_bare = parent.stem.as_deref() == Some("");
        let ends_alike =
            self.name.strip_suffix(&parent.name).is_some_and(|rest| rest.ends_with('_'));
        let is_same = !is_bare && (self.name == parent.name || ends_alike);
        let evidence = if !parent.is_unique {
            let is_all_listed = self
                .histogram
                .is_some_and(|histogram| histogram.frequent.len() as u64 >= histogram.distinct);
            Some(Evidence::Peer)
                .filter(|_| is_same && !is_all_listed && (self.is_indexed || self.stem.is_some()))?
        } else if parent.is_table(self.stem.as_ref().unwrap_or(&self.name))
            && (is_same || parent.is_indexed)
        {
            Evidence::TableName
        } else if is_same {
            Evidence::Name
        } else {
            let ranges_agree =
                self.range().zip(parent.range()).is_none_or(|(ours, theirs)| ours == theirs);
            let counts_agree = parent.rows >= TELLING_COUNT && self.distinct() == Some(parent.rows);
            Some(Evidence::Figures)
                .filter(|_| parent.is_indexed && !self.is_unique && counts_agree && ranges_agree)?
        };
        (self.rank() < parent.rank() && self.fits_in(parent)).then_some(evidence)
    }

    /// Whether the figures allow its values to be among the parent's, but for a few such as -1 for
    /// "unknown".
    fn fits_in(&self, parent: &Facts) -> bool {
        if self
            .distinct()
            .zip(parent.distinct())
            .is_some_and(|(ours, theirs)| ours > theirs * (1.0 + SLACK) + 1.0)
        {
            return false;
        }
        let Some((histogram, (low, high))) = self.histogram.zip(parent.range()) else {
            return true;
        };
        let mut known = known_values(histogram, 0);
        known.sort_unstable();
        known.dedup();
        let is_inside = |value: &Value| {
            let key = carried(value, self.ty, parent.ty)
                .map(|value| amp::key::value_key(&value, parent.ty));
            key.is_some_and(|key| (low..=high).contains(&&key))
        };
        let outside = known.iter().filter(|value| !is_inside(value)).count();
        outside as f64 <= (known.len() as f64 * SLACK).max(f64::from(known.len() > 3))
    }
}

fn is_nearly_unique(histogram: &Histogram) -> bool {
    histogram.distinct as f64 >= 0.99 * histogram.rows as f64
}

fn are_comparable(a: DataType, b: DataType) -> bool {
    if a.is_exact() { b.is_exact() } else { !b.is_exact() && a.hashes_like(b) }
}

fn without_prefix(name: &str) -> &str {
    match name.split_once('_') {
        Some((prefix, rest))
            if prefix.len() <= 2 && !rest.is_empty() && !KEY_ENDINGS.contains(&rest) =>
        {
            rest
        }
        _ => name,
    }
}

/// The groups of several columns that tell a table's rows apart.
fn composite_keys(table: &Table) -> Vec<Vec<usize>> {
    let histograms = described(table).histograms.iter();
    let collected =
        histograms.filter(|histogram| !histogram.with_partition && is_nearly_unique(histogram));
    let mut keys = unique_keys(table);
    keys.extend(collected.map(|histogram| histogram.columns.clone()));
    keys.retain(|key| key.len() > 1);
    keys
}

/// The child's columns with the names of a parent's key, if the figures allow that they refer to
/// it.
fn matching(child: &[Facts], parent: &[Facts], key: &[usize]) -> Option<Vec<usize>> {
    let namesake = |position: &usize| {
        let theirs = &parent[*position];
        let fits = |column: &&Facts| {
            column.name == theirs.name
                && are_comparable(column.ty, theirs.ty)
                && column.fits_in(theirs)
        };
        child.iter().find(fits).map(|column| column.position)
    };
    let columns: Vec<usize> = key.iter().map(namesake).collect::<Option<_>>()?;
    let (ours, theirs) = (&child[0], &parent[0]);
    let is_within = |key: &Vec<usize>| key.iter().all(|column| columns.contains(column));
    let fits = if composite_keys(ours.table).iter().chain(&unique_keys(ours.table)).any(is_within) {
        (ours.rows, Reverse(ours.table.id())) < (theirs.rows, Reverse(theirs.table.id()))
    } else {
        let histogram = described(ours.table).histogram(&columns);
        histogram.is_none_or(|histogram| histogram.distinct as f64 <= theirs.rows * (1.0 + SLACK))
    };
    fits.then_some(columns)
}
