//! The moves of the search: the changes that the workload suggests, alone and in the company that
//! they need.

use std::collections::{BTreeMap, BTreeSet};

use amp::DataType;
use amp::temporal::CivilDate;
use parser::quote_identifier as quoted;

use super::design::{Alteration, Aspect, Change, Design, Partitioning};
use super::key::Key;
use super::study::Study;
use super::tuned_table::TunedTable;
use crate::sql::catalog::{IndexKind, TableKind};
use crate::tools::workload::Usage;

/// How many ranges a column of whole numbers is cut into.
const NUMBER_RANGES: i128 = 64;
/// Dates are cut into days up to the first span, into months up to the second, and else into years.
const DAYS_BY_DAY: i128 = 180;
const DAYS_BY_MONTH: i128 = 20 * 365;

/// Changes that are made together.
pub type Move = Vec<Change>;

pub struct Candidates {
    /// Of one table, of two that join, and of all that join on one key.
    pub primaries: Vec<Move>,
    /// Partitioning, and indexes to add or drop.
    pub others: Vec<Move>,
    /// Every statistic that the study found missing or stale.
    pub statistics: Move,
    /// Each table hashed on the key that the workload joins it by most.
    pub favourites: Move,
}

impl Candidates {
    pub fn new(study: &Study, aspects: &[Aspect]) -> Self {
        let allows = |aspect| aspects.is_empty() || aspects.contains(&aspect);
        let mut candidates = Self {
            primaries: Vec::new(),
            others: Vec::new(),
            statistics: Vec::new(),
            favourites: Vec::new(),
        };
        for (table, tuned) in study.tables.iter().enumerate() {
            let reads: Vec<&Usage> = study.reads_of(table).map(|(_, read)| read).collect();
            let change = |alteration| Change { table, alteration };
            let is_fair = |key: &Key| {
                !tuned.has_few_made_up_values(key)
                    || !reads.iter().any(|read| read.sought().any(|sought| sought == *key))
            };
            let mut alone = BTreeSet::new();
            if allows(Aspect::Primary) {
                candidates.primaries.extend(
                    tuned
                        .keys
                        .iter()
                        .filter(|key| is_fair(key))
                        .map(|key| vec![primary(table, key)]),
                );
                candidates.favourites.extend(
                    favourite(study, table)
                        .filter(|key| is_fair(key))
                        .map(|key| primary(table, key)),
                );
            }
            if allows(Aspect::Partitioning) {
                alone.extend(partitionings(tuned, &reads));
            }
            if allows(Aspect::Secondary) {
                let keys =
                    reads.iter().flat_map(|read| read.sought().chain(read.joined.iter().cloned()));
                alone.extend(keys.filter(|key| tuned.can_index(key)).map(Alteration::Nusi));
            }
            if allows(Aspect::Join) && tuned.table.kind == TableKind::Permanent {
                alone.extend(join_indexes(tuned, &reads));
            }
            alone.retain(|alteration| match alteration {
                Alteration::Nusi(key) | Alteration::JoinIndex { key, .. } => is_fair(key),
                Alteration::Partition(Some(ranges)) => !tuned.is_made_up(ranges.column),
                _ => true,
            });
            for (position, (index, layout)) in
                tuned.table.indexes.iter().zip(&tuned.table.layout.indexes).enumerate()
            {
                let aspect =
                    if index.kind == IndexKind::Join { Aspect::Join } else { Aspect::Secondary };
                alone.extend(
                    (!layout.key.unique && allows(aspect))
                        .then_some(Alteration::DropIndex(position)),
                );
            }
            candidates.others.extend(alone.into_iter().map(|alteration| vec![change(alteration)]));
            if allows(Aspect::Statistics) && !study.is_estimate {
                candidates.statistics.extend(
                    tuned.collected.iter().map(|key| change(Alteration::Collect(key.clone()))),
                );
            }
        }
        if allows(Aspect::Primary) {
            candidates.primaries.extend(joint_moves(study));
        }
        candidates
    }
}

/// For each key that only the present rows show to be unique: declaring it so, as it is indexed now
/// or as the primary index.
pub fn uniqueness(study: &Study, design: &Design, aspects: &[Aspect]) -> Vec<Vec<Move>> {
    let allows = |aspect| aspects.is_empty() || aspects.contains(&aspect);
    let mut questions = Vec::new();
    for (table, tuned) in study.tables.iter().enumerate() {
        let is_used = |key: &Key| {
            study.reads_of(table).any(|(_, read)| read.keys().any(|useful| useful == *key))
        };
        let present = design.primary(table, &study.tables);
        for key in tuned
            .keys
            .iter()
            .filter(|key| tuned.looks_unique(key) && (**key == present || is_used(key)))
        {
            let unique = Change { table, alteration: Alteration::Unique(key.clone()) };
            let as_secondary =
                (*key != present && allows(Aspect::Secondary)).then(|| vec![unique.clone()]);
            let as_primary = allows(Aspect::Primary).then(|| vec![unique, primary(table, key)]);
            questions.push(as_secondary.into_iter().chain(as_primary).collect());
        }
    }
    questions
}

fn primary(table: usize, key: &Key) -> Change {
    Change { table, alteration: Alteration::Primary(key.clone()) }
}

fn favourite(study: &Study, table: usize) -> Option<&Key> {
    let tuned = &study.tables[table];
    let merit = |key: &Key| {
        let joins = study.reads_of(table).filter(|(_, read)| read.joined.contains(key));
        let distinct = tuned.known.histogram(key).map_or(0, |histogram| histogram.distinct);
        (
            tuned.spreads(key, study.session.system.amps()),
            joins.map(|(weight, _)| weight).sum::<f64>(),
            distinct,
        )
    };
    tuned
        .keys
        .iter()
        .max_by(|a, b| merit(a).partial_cmp(&merit(b)).unwrap_or(std::cmp::Ordering::Equal))
}

/// Moving one table of a join often gains nothing until its partner moves too.
fn joint_moves(study: &Study) -> BTreeSet<Move> {
    let links = study.requests.iter().flat_map(|request| &request.demands.links);
    let is_candidate = |(table, key): &(usize, Key)| study.tables[*table].keys.contains(key);
    let links: BTreeSet<_> =
        links.filter(|link| link[0].0 != link[1].0 && link.iter().all(is_candidate)).collect();
    let mut classes: Vec<BTreeSet<&(usize, Key)>> = Vec::new();
    for link in &links {
        let met = classes.extract_if(.., |class| link.iter().any(|end| class.contains(end)));
        let merged = met.flatten().chain(link.iter()).collect();
        classes.push(merged);
    }
    let whole = classes.into_iter().map(Vec::from_iter);
    let pairs =
        links.iter().map(|link| BTreeSet::from_iter(link.iter()).into_iter().collect::<Vec<_>>());
    pairs
        .chain(whole)
        .map(|ends| ends.into_iter().map(|(table, key)| primary(*table, key)).collect())
        .collect()
}

fn partitionings(tuned: &TunedTable, reads: &[&Usage]) -> Vec<Alteration> {
    let columns: BTreeSet<usize> =
        reads.iter().flat_map(|read| read.ranged.union(&read.equal).copied()).collect();
    let by_column = columns.into_iter().filter_map(|column| partitioning(tuned, column)).map(Some);
    let none = (!tuned.table.partitioning.is_empty()).then_some(None);
    by_column.chain(none).map(Alteration::Partition).collect()
}

/// Ranges over the values that the column has now, and one more partition for any others.
fn partitioning(tuned: &TunedTable, column: usize) -> Option<Partitioning> {
    let (histogram, declared) = (tuned.known.histogram(&[column])?, &tuned.table.columns[column]);
    let (low, high) = (histogram.min.first()?.as_int()?, histogram.max.first()?.as_int()?);
    let span = high.checked_sub(low).filter(|span| *span > 0)?;
    let ranges = match declared.ty {
        DataType::Date => {
            let [low, high] = [low, high].map(|days| CivilDate::from_days(days as i64));
            let (unit, low, high) = match span {
                ..=DAYS_BY_DAY => ("DAY", low, high),
                _ if span <= DAYS_BY_MONTH => (
                    "MONTH",
                    CivilDate { day: 1, ..low },
                    CivilDate { day: high.days_in_month(), ..high },
                ),
                _ => (
                    "YEAR",
                    CivilDate { month: 1, day: 1, ..low },
                    CivilDate { month: 12, day: 31, ..high },
                ),
            };
            let [low, high] = [low, high].map(|CivilDate { year, month, day }| {
                format!("DATE '{year:04}-{month:02}-{day:02}'")
            });
            format!("{low} AND {high} EACH INTERVAL '1' {unit}")
        }
        ty if ty.is_integer() => format!("{low} AND {high} EACH {}", span / NUMBER_RANGES + 1),
        _ => return None,
    };
    let expression =
        format!("RANGE_N({} BETWEEN {ranges}, NO RANGE OR UNKNOWN)", quoted(&declared.name));
    Some(Partitioning { column, expression })
}

/// For each key: one that covers each read that uses it, and one that covers them all.
fn join_indexes(tuned: &TunedTable, reads: &[&Usage]) -> Vec<Alteration> {
    let mut covers: BTreeMap<Key, BTreeSet<BTreeSet<usize>>> = BTreeMap::new();
    for read in reads.iter().filter(|read| tuned.can_index(&read.columns)) {
        for key in read.keys() {
            let included =
                read.columns.iter().copied().filter(|column| !key.contains(column)).collect();
            covers.entry(key).or_default().insert(included);
        }
    }
    let mut indexes = Vec::new();
    for (key, mut covers) in covers {
        covers.insert(covers.iter().flatten().copied().collect());
        let index = |included: BTreeSet<usize>| Alteration::JoinIndex {
            key: key.clone(),
            included: Vec::from_iter(included),
        };
        indexes.extend(covers.into_iter().map(index));
    }
    indexes
}
