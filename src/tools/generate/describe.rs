//! What the catalog tells of a table's rows, and what is guessed where it is silent.

use std::collections::{BTreeMap, BTreeSet};

use amp::Value;

use crate::sql::catalog::statistics::Histogram;
use crate::sql::catalog::{Statistics, Table};

/// The statistics of production, even after a table's own have come to describe generated rows.
pub fn described(table: &Table) -> &Statistics {
    table.statistics.source.as_deref().unwrap_or(&table.statistics)
}

/// The columns of each unique index. An identity column counts as one.
pub fn unique_keys(table: &Table) -> Vec<Vec<usize>> {
    let layout = &table.layout;
    let keys =
        std::iter::once(&layout.primary).chain(layout.indexes.iter().map(|index| &index.key));
    let is_numbered = |column: &usize| {
        layout.columns[*column].identity.is_some()
            && described(table).histogram(&[*column]).is_none()
    };
    let identities = (0..layout.columns.len()).filter(is_numbered).map(|column| vec![column]);
    keys.filter(|key| key.unique).map(|key| key.columns().collect()).chain(identities).collect()
}

/// The histograms of several columns, narrowest first.
pub fn column_groups(table: &Table) -> Vec<&Histogram> {
    let histograms = described(table).histograms.iter();
    let mut groups: Vec<_> =
        histograms.filter(|group| group.columns.len() > 1 && !group.with_partition).collect();
    groups.sort_by_key(|group| group.columns.len());
    groups
}

/// One part of every value that a histogram spells out, with repeats.
pub fn known_values(histogram: &Histogram, part: usize) -> Vec<&Value> {
    let frequent = histogram.frequent.iter().map(|(value, _)| value);
    let ends = histogram.intervals.iter().flat_map(|interval| [&interval.mode, &interval.max]);
    let values = frequent.chain(ends).chain([&histogram.min, &histogram.max]);
    values.filter_map(|value| value.get(part)).filter(|value| !value.is_null()).collect()
}

/// The column's own histogram, or what one of several columns shows of it.
pub fn histogram_of(table: &Table, column: usize) -> Option<Histogram> {
    let statistics = described(table);
    if let Some(collected) = statistics.histogram(&[column]) {
        return Some(collected.clone());
    }
    let with_it = statistics.histograms.iter().filter(|group| group.columns.contains(&column));
    let group = with_it.min_by_key(|group| group.distinct)?;
    let position = group.columns.iter().position(|other| *other == column)?;
    let first_nullable = group.columns.iter().find(|other| table.columns[**other].nullable);
    let nulls = if first_nullable == Some(&column) { group.nulls } else { group.all_nulls };
    Some(projection(group, position + usize::from(group.with_partition), nulls))
}

/// The spelled values are a sample. If they repeat much, they are taken to be all that there are.
fn projection(group: &Histogram, part: usize, nulls: u64) -> Histogram {
    let mut listed: BTreeMap<&Value, u64> = BTreeMap::new();
    for (value, rows) in &group.frequent {
        *listed.entry(&value[part]).or_default() += rows;
    }
    let sampled: BTreeSet<&Value> =
        group.intervals.iter().map(|interval| &interval.max[part]).collect();
    let is_complete =
        group.frequent.len() as u64 >= group.distinct || 2 * sampled.len() < group.intervals.len();
    for interval in group.intervals.iter().filter(|_| is_complete) {
        *listed.entry(&interval.max[part]).or_default() += interval.mode_rows + interval.other_rows;
    }
    let known = known_values(group, part);
    let whole = |value: Option<&&Value>| value.map_or(Vec::new(), |value| vec![(*value).clone()]);
    let (min, max) = (whole(known.iter().min()), whole(known.iter().max()));
    let room = match (&min[..], &max[..]) {
        ([Value::Int(low)], [Value::Int(high)]) => {
            u64::try_from(high.abs_diff(*low)).unwrap_or(u64::MAX)
        }
        _ => u64::MAX,
    };
    let distinct =
        if is_complete { listed.len() as u64 } else { group.distinct.min(room.saturating_add(1)) };
    let mut frequent: Vec<_> =
        listed.into_iter().map(|(value, rows)| (vec![value.clone()], rows)).collect();
    frequent.sort_by_key(|(_, rows)| std::cmp::Reverse(*rows));
    Histogram { rows: group.rows, nulls, distinct, min, max, frequent, ..Histogram::default() }
}
