//! The keys that a table or a join index may be hashed on.
//!
//! Simulated time alone would accept some that no DBA would: an amount, a date, or a column of few
//! values. Those are ruled out here, by production's statistics and production's number of AMPs.

use std::collections::{BTreeMap, BTreeSet};

use amp::DataType;

use crate::engine::session::Session;
use crate::error::Result;
use crate::sql::optimize::fullest_bin;
use crate::tools::advise::study::Study;
use crate::tools::advise::tuned_table::TunedTable;
use crate::tools::workload::{Key, key_of};

/// A key has at least so many values, unless nearly every row has its own.
const FEWEST_VALUES: f64 = 100.0;
/// Its fullest AMP holds at most so many times what it would under a unique key: a skew of 40%.
const MOST_SKEW: f64 = 5.0 / 3.0;
/// Rows lie evenly enough if no value has more than this share of an AMP's due.
const EVEN_SHARE: f64 = 0.02;
/// How many columns that no query names are looked at, in search of one that spreads the rows.
const SPARE_COLUMNS: usize = 8;
const MAX_GRAIN_COLUMNS: usize = 4;
const NEARLY_UNIQUE: f64 = 0.9;
/// The words by which a column's name says that it is a measure.
const MEASURE_WORDS: [&str; 12] = [
    "amount", "amt", "balance", "cost", "count", "cnt", "price", "qty", "quantity", "sum", "total",
    "units",
];

/// How a key's values fall among the rows.
struct Values {
    rows: f64,
    distinct: f64,
    /// Of the most frequent, which may be NULL.
    top_share: f64,
}

/// Notes the keys that the workload uses, and those under which an INSERT would move no row.
pub fn gather(study: &mut Study) {
    let of_table = |(at, tuned): (usize, &TunedTable)| -> BTreeSet<Key> {
        let used = study.reads_of(at).flat_map(|(_, read)| read.keys());
        used.chain(tuned.unique_keys()).chain([tuned.primary()]).collect()
    };
    let mut keys: Vec<BTreeSet<Key>> = study.tables.iter().enumerate().map(of_table).collect();
    let mut copied: BTreeMap<[usize; 2], BTreeMap<usize, usize>> = BTreeMap::new();
    for demands in study.requests.iter().map(|request| &request.demands) {
        for [(a, a_key), (b, b_key)] in
            demands.links.iter().filter(|link| demands.written.contains(&link[0].0))
        {
            if let ([a_column], [b_column]) = (&a_key[..], &b_key[..]) {
                copied.entry([*a, *b]).or_default().insert(*a_column, *b_column);
                copied.entry([*b, *a]).or_default().insert(*b_column, *a_column);
            }
        }
    }
    // Twice, so that a key passes through a work table to the next.
    for ([from, to], columns) in copied.iter().chain(&copied) {
        let mapped = |key: &Key| {
            key.iter().map(|column| columns.get(column).copied()).collect::<Option<Key>>()
        };
        let found: Vec<Key> = keys[*from].iter().filter_map(mapped).map(key_of).collect();
        keys[*to].extend(found);
    }
    for (tuned, keys) in study.tables.iter_mut().zip(keys) {
        tuned.keys = keys.into_iter().filter(|key| tuned.can_index(key)).collect();
    }
}

/// Collects the statistics that the keys and the plans lack, and keeps the keys that are fit. If
/// none of them spreads the rows, it looks for one that does.
pub fn count(study: &mut Study, at: usize, copy: &mut Session) -> Result<()> {
    let tuned = &study.tables[at];
    let mut wanted = study.missing_statistics(at);
    wanted.extend(tuned.keys.iter().cloned());
    wanted
        .extend(study.reads_of(at).flat_map(|(_, read)| &read.ranged).map(|column| vec![*column]));
    let indexes = tuned.table.layout.indexes.iter();
    wanted.extend(indexes.map(|index| key_of(index.key.hash_columns.iter().copied())));
    wanted.retain(|key| key.iter().all(|column| *column < tuned.table.columns.len()));
    wanted.iter().try_for_each(|key| study.tables[at].collect(copy, key))?;

    let tuned = &study.tables[at];
    let keys = tuned.keys.iter().filter(|key| **key == tuned.primary() || is_fit(study, at, key));
    study.tables[at].keys = keys.cloned().collect();
    let is_served = |study: &Study| study.tables[at].keys.iter().any(|key| spreads(study, at, key));
    if is_served(study) {
        return Ok(());
    }
    let tuned = &study.tables[at];
    let mut spares: Vec<usize> =
        (0..tuned.table.columns.len()).filter(|column| is_spare(study, at, *column)).collect();
    let grain = (2..=spares.len().min(MAX_GRAIN_COLUMNS)).map(|length| spares[..length].to_vec());
    let grain: Vec<Key> = grain.collect();
    spares.sort_by_key(|column| {
        (!tuned.looks_unique(&vec![*column]), !tuned.table.columns[*column].ty.is_integer())
    });
    for key in spares.into_iter().take(SPARE_COLUMNS).map(|column| vec![column]) {
        study.tables[at].collect(copy, &key)?;
        if values(&study.tables[at], &key).is_some() && is_fit(study, at, &key) {
            study.tables[at].keys.insert(key);
        }
        if is_served(study) {
            return Ok(());
        }
    }
    add_grain(study, at, copy, grain)
}

/// The leading columns that tell the rows apart, or else the most of them.
fn add_grain(study: &mut Study, at: usize, copy: &mut Session, prefixes: Vec<Key>) -> Result<()> {
    let mut best = None;
    for key in prefixes {
        study.tables[at].collect(copy, &key)?;
        let Some(values) = values(&study.tables[at], &key).filter(|_| is_fit(study, at, &key))
        else {
            continue;
        };
        best = Some(key);
        if values.distinct >= NEARLY_UNIQUE * values.rows {
            break;
        }
    }
    study.tables[at].keys.extend(best);
    Ok(())
}

fn is_spare(study: &Study, at: usize, column: usize) -> bool {
    let tuned = &study.tables[at];
    let name = tuned.table.columns[column].name.to_lowercase();
    let is_named_as_measure = name.split('_').any(|word| MEASURE_WORDS.contains(&word));
    tuned.can_index(&[column]) && !is_named_as_measure && !is_measure(study, at, column)
}

/// By its type; or because the workload adds it up or changes it, and never looks it up.
fn is_measure(study: &Study, at: usize, column: usize) -> bool {
    let ty = study.tables[at].table.columns[column].ty;
    let has_fraction = ty == DataType::Float
        || (ty.is_numeric() && ty.fixed_point().scale().is_some_and(|it| it > 0));
    let is_sought = || {
        study
            .reads_of(at)
            .any(|(_, read)| read.equal.contains(&column) || read.joined.contains(&vec![column]))
    };
    let is_amount = || study.demands().any(|(_, demands)| demands.measures.contains(&(at, column)));
    has_fraction || (is_amount() && !is_sought())
}

pub fn is_fit(study: &Study, at: usize, key: &Key) -> bool {
    let tuned = &study.tables[at];
    let ty = |column: &usize| tuned.table.columns[*column].ty;
    if tuned.unique_keys().any(|unique| unique == *key) {
        return true;
    }
    // A day's load would all go to one AMP.
    if key.iter().any(|column| is_measure(study, at, *column))
        || key.iter().all(|it| ty(it) == DataType::Date)
    {
        return false;
    }
    let Some(Values { rows, distinct, top_share }) = values(tuned, key) else {
        let is_wide =
            key.iter().any(|column| ty(column).fixed_bytes().is_none_or(|bytes| bytes > 2));
        let only_groups = study.reads_of(at).any(|(_, read)| read.grouped.contains(key))
            && !study
                .reads_of(at)
                .any(|(_, read)| read.joined.contains(key) || read.sought().any(|it| it == *key));
        return is_wide && !only_groups;
    };
    let amps = study.production_amps();
    let fullest_share = |values: f64| fullest_bin(amps, values) / values;
    let fullest = fullest_share(distinct).max(top_share + (1.0 - top_share) / amps);
    distinct >= FEWEST_VALUES.min(rows / 2.0) && fullest <= MOST_SKEW * fullest_share(rows)
}

pub fn spreads(study: &Study, at: usize, key: &Key) -> bool {
    let tuned = &study.tables[at];
    let is_even = |values: Values| values.top_share <= EVEN_SHARE / study.production_amps();
    tuned.is_declared_unique(key)
        || (is_fit(study, at, key) && values(tuned, key).is_some_and(is_even))
}

/// Where only single columns have statistics, they are taken to be independent.
fn values(tuned: &TunedTable, key: &[usize]) -> Option<Values> {
    let counted = |key: &[usize]| {
        let histogram = tuned.histogram(key).filter(|histogram| histogram.rows > 0)?;
        let (rows, top) = (histogram.rows as f64, histogram.mode_rows.max(histogram.all_nulls));
        Some(Values {
            rows,
            distinct: histogram.distinct.max(1) as f64,
            top_share: top as f64 / rows,
        })
    };
    counted(key).or_else(|| {
        key.iter().filter_map(|column| counted(&[*column])).reduce(|a, b| Values {
            rows: a.rows,
            distinct: (a.distinct * b.distinct).min(a.rows),
            top_share: a.top_share * b.top_share,
        })
    })
}
