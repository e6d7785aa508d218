//! The moves of the search: the changes that the workload suggests, alone and in the company that
//! they need.

mod columns;
mod keys;
mod merges;
mod partitioning;
mod summaries;

use std::collections::{BTreeMap, BTreeSet};

pub use columns::{Compression, Narrowing};
pub use summaries::{Summary, SummaryKind};

use super::Progress;
use super::design::{Alteration, Change};
use super::options::Aspect;
use super::study::Study;
use crate::error::{Error, Result};
use crate::sql::catalog::{IndexKind, TableKind};
use crate::tools::limits::scratch_fork;
use crate::tools::workload::{Key, Usage};

/// Column partitioning is tried if some request reads no more than this share of the columns.
const FEW_COLUMNS: f64 = 0.5;

/// Changes that are made together.
pub type Move = Vec<Change>;

#[derive(Default)]
pub struct Candidates {
    /// Of one table, of two that join, and of all that join on one key.
    pub primaries: Vec<Move>,
    /// Rewrites, and MULTISET for a job's table.
    pub edits: Vec<Move>,
    pub others: Vec<Move>,
    /// Every statistic that the study found missing or stale.
    pub statistics: Move,
    /// Those on the tables that the workload fills. It pays for them in each run.
    pub job_statistics: Vec<Move>,
    /// Each table hashed on the key that the workload joins it by most.
    pub favourites: Move,
    /// Those that rest on an assumption which the user has not granted.
    pub questions: Vec<Move>,
}

/// Looks at the values of each table, on a copy, for what the candidates are made from.
pub fn prepare(study: &mut Study, progress: Progress) -> Result<()> {
    keys::gather(study);
    merges::note_targets(study);
    for at in 0..study.tables.len() {
        let tuned = &study.tables[at];
        progress(&format!("Looking at the values of {}", tuned.table.name))?;
        let copy = &mut scratch_fork(tuned.filled_copy.as_ref().unwrap_or(&study.session));
        keys::count(study, at, copy).map_err(Error::unplaced)?;
        partitioning::guess_dates(study, at);
        if can_copy(study, at) && !study.tables[at].starts_empty() {
            columns::study(study, at, copy).map_err(Error::unplaced)?;
        }
    }
    if study.options.allows(Aspect::Join) {
        study.summaries = summaries::propose(study);
    }
    Ok(())
}

/// Whether the script can give the table another layout. A copy would number an identity column
/// anew.
fn can_copy(study: &Study, at: usize) -> bool {
    let tuned = &study.tables[at];
    tuned.created_by.is_none() && tuned.table.identity_column().is_none()
}

impl Candidates {
    pub fn new(study: &Study) -> Self {
        let mut all = Self::default();
        (0..study.tables.len()).for_each(|at| all.add_table(study, at));
        all.primaries.extend(joint_moves(study, &all.primaries));
        let summaries = study.summaries.iter().enumerate();
        let summaries = summaries.filter(|(_, summary)| study.can_price_upkeep(summary.tables[0]));
        all.others.extend(summaries.map(|(at, _)| vec![Change::Summary(at)]));
        all.edits.extend((0..study.rewrites.len()).map(|at| vec![Change::Rewrite(at)]));
        let physical = all.primaries.iter().chain(&all.others);
        let accompanied: Vec<Move> = physical.filter_map(|it| with_rewrites(study, it)).collect();
        all.others.extend(accompanied);
        if !study.options.yes {
            let assumes = |changes: &mut Move| changes.iter().any(|it| study.needs_yes(it));
            for moves in [&mut all.edits, &mut all.others] {
                all.questions.extend(moves.extract_if(.., assumes));
            }
        }
        all
    }

    fn add_table(&mut self, study: &Study, at: usize) {
        let (tuned, allows) = (&study.tables[at], |aspect| study.options.allows(aspect));
        let change = |alteration| Change::Table(at, alteration);
        let can_edit = study.can_edit_create(at);
        let can_move =
            allows(Aspect::Primary) && !tuned.is_merged_into && (can_edit || can_copy(study, at));
        if can_move {
            let keys = tuned.keys.iter().filter(|key| is_fair(study, at, key));
            self.primaries.extend(keys.map(|key| vec![primary(at, key)]));
            self.favourites.extend(favourite(study, at).map(|key| primary(at, key)));
        }
        let checks_duplicates = tuned.table.layout.is_set && tuned.unique_keys().next().is_none();
        if can_edit && checks_duplicates && allows(Aspect::Primary) && !study.is_estimate {
            self.edits.push(vec![change(Alteration::Multiset)]);
        }
        if allows(Aspect::Statistics) && !study.is_estimate {
            let collect = |key: &Key| change(Alteration::Collect(key.clone()));
            if !tuned.starts_empty() {
                self.statistics.extend(tuned.collected.iter().map(collect));
            } else if study.first_reader(at).is_some() {
                let missed = study.missing_statistics(at);
                let all: Move = tuned.collected.intersection(&missed).map(collect).collect();
                self.job_statistics.extend(all.iter().map(|one| vec![one.clone()]));
                self.job_statistics.extend((all.len() > 1).then_some(all));
            }
        }
        if tuned.created_by.is_none() {
            self.others.extend(alterations(study, at).into_iter().map(|it| vec![change(it)]));
            self.others.extend(unique_keys(study, at, can_move));
        }
    }
}

/// Of a table of the set-up, other than to its primary index and its statistics.
fn alterations(study: &Study, at: usize) -> BTreeSet<Alteration> {
    let (tuned, allows) = (&study.tables[at], |aspect| study.options.allows(aspect));
    let reads: Vec<&Usage> = study.reads_of(at).map(|(_, read)| read).collect();
    let (table, mut found) = (&tuned.table, BTreeSet::new());
    let is_permanent = table.kind == TableKind::Permanent;
    if allows(Aspect::Partitioning) && can_copy(study, at) && !tuned.is_merged_into {
        found.extend(partitioning::propose(study, at, &reads));
    }
    let is_narrow =
        |read: &&Usage| read.columns.len() as f64 <= FEW_COLUMNS * table.columns.len() as f64;
    let has_rows_whole = !table.layout.is_set && table.layout.column_partitioning.is_none();
    if allows(Aspect::Columnar) && can_copy(study, at) && is_permanent && has_rows_whole {
        let is_promising = reads.iter().any(is_narrow) && study.can_price_upkeep(at);
        found.extend(is_promising.then_some(Alteration::Columnar));
    }
    found.extend((!tuned.compressions.is_empty()).then_some(Alteration::Compress));
    found.extend((!tuned.narrowings.is_empty()).then_some(Alteration::Narrow));
    if allows(Aspect::Secondary) && !table.is_volatile() {
        let keys = reads.iter().flat_map(|read| read.sought().chain(read.joined.iter().cloned()));
        let keys = keys.filter(|key| tuned.can_index(key) && is_fair(study, at, key));
        found.extend(keys.map(Alteration::Nusi));
    }
    if allows(Aspect::Join) && is_permanent {
        found.extend(join_indexes(study, at, &reads));
    }
    for (position, (index, layout)) in table.indexes.iter().zip(&table.layout.indexes).enumerate() {
        let aspect = if index.kind == IndexKind::Join { Aspect::Join } else { Aspect::Secondary };
        found.extend(
            (!layout.key.unique && allows(aspect)).then_some(Alteration::DropIndex(position)),
        );
    }
    found
}

/// An index would seem better than it is, if the values that the workload seeks are not among the
/// generated ones.
fn is_fair(study: &Study, at: usize, key: &Key) -> bool {
    !study.tables[at].has_few_made_up_values(key)
        || !study.reads_of(at).any(|(_, read)| read.sought().any(|sought| sought == *key))
}

/// For each key that only the present rows show to be unique: declaring it so, as it is indexed now
/// or as the primary index.
fn unique_keys(study: &Study, at: usize, can_move: bool) -> Vec<Move> {
    let (tuned, mut moves) = (&study.tables[at], Vec::new());
    let is_used =
        |key: &Key| study.reads_of(at).any(|(_, read)| read.keys().any(|useful| useful == *key));
    for key in tuned.keys.iter().filter(|key| tuned.looks_unique(key) && !tuned.starts_empty()) {
        let (unique, is_primary) =
            (Change::Table(at, Alteration::Unique(key.clone())), *key == tuned.primary());
        if !is_primary && is_used(key) && study.options.allows(Aspect::Secondary) {
            moves.push(vec![unique.clone()]);
        }
        if can_move && (is_primary || is_used(key)) {
            moves.push(vec![unique, primary(at, key)]);
        }
    }
    moves
}

fn primary(table: usize, key: &Key) -> Change {
    Change::Table(table, Alteration::Primary(key.clone()))
}

fn favourite<'a>(study: &'a Study, table: usize) -> Option<&'a Key> {
    let tuned = &study.tables[table];
    let merit = |key: &Key| {
        let joins = study.reads_of(table).filter(|(_, read)| read.joined.contains(key));
        let distinct = tuned.histogram(key).map_or(0, |histogram| histogram.distinct);
        (keys::spreads(study, table, key), joins.map(|(weight, _)| weight).sum::<f64>(), distinct)
    };
    let keys = tuned.keys.iter().filter(|key| is_fair(study, table, key));
    keys.max_by(|a, b| merit(a).partial_cmp(&merit(b)).unwrap_or(std::cmp::Ordering::Equal))
}

/// Moving one table of a join often gains nothing until its partner moves too.
fn joint_moves(study: &Study, single_moves: &[Move]) -> BTreeSet<Move> {
    let links = study.demands().flat_map(|(_, demands)| &demands.links);
    let is_candidate =
        |(table, key): &(usize, Key)| single_moves.contains(&vec![primary(*table, key)]);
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

/// An index or a partitioning on a column is of no use until the requests that hide the column are
/// rewritten, and those rewrites may be of none without it.
fn with_rewrites(study: &Study, changes: &Move) -> Option<Move> {
    let serves = |(table, column): &(usize, usize)| {
        let is_on = |change: &Change| matches!(change, Change::Table(at, new) if at == table && new.key().contains(column));
        changes.iter().any(is_on)
    };
    let mut helpful: Vec<usize> = (0..study.rewrites.len())
        .filter(|at| {
            let other = &study.rewrites[*at];
            let plain = study.requests[other.request].demands.useful_columns();
            other.demands.useful_columns().difference(&plain).any(serves)
        })
        .collect();
    // Those that assume nothing must not wait on the answer to a question.
    let is_sure = |at: &usize| study.rewrites[*at].rewrite.assumption.is_none();
    if !study.options.yes && helpful.iter().any(is_sure) {
        helpful.retain(is_sure);
    }
    (!helpful.is_empty())
        .then(|| changes.iter().cloned().chain(helpful.into_iter().map(Change::Rewrite)).collect())
}

/// For each key: one that covers each read that uses it, and one that covers them all.
fn join_indexes(study: &Study, at: usize, reads: &[&Usage]) -> Vec<Alteration> {
    let tuned = &study.tables[at];
    let identity = tuned.table.identity_column();
    let can_hold = |read: &&&Usage| {
        tuned.can_index(&read.columns)
            && identity.is_none_or(|column| !read.columns.contains(&column))
    };
    let mut covers: BTreeMap<Key, BTreeSet<BTreeSet<usize>>> = BTreeMap::new();
    for read in reads.iter().filter(can_hold) {
        for key in read.keys().filter(|key| keys::is_fit(study, at, key) && is_fair(study, at, key))
        {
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
