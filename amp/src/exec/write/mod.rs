//! Write steps: changing a table, and keeping its indexes, fallback copy and constraints true.
//!
//! ```text
//! input ─▶ check and place ─▶ BYNET ─▶ base rows ─▶ each index ─▶ foreign keys
//!                                          └────────────┴─▶ fallback copies
//! ```
//! The whole input is read first, and each subtable then takes all its removals and additions at
//! once. So every constraint is judged on the statement's end state, and each changed block is
//! written once. Nothing here undoes a failed step: the transient journal does.

mod adjust;
mod clear;
mod duplicates;
mod fallback;
mod indexes;
mod load;
mod merge;
mod place;
mod rebalance;
mod references;
mod sorted;
mod store;
mod transport;
mod whole_partitions;

pub use clear::{clear, delete_all};
pub use fallback::{catch_up, catch_up_copies};
pub use indexes::{build_indexes, index_rows};
pub use load::{LoadRules, load};
pub use merge::{Merged, merge};
pub use place::{Placed, partition_of};
pub use rebalance::rebalance;

use crate::bynet::Cargo;
use crate::cluster::{Amp, Cluster, Env, Spread, pair_up};
use crate::step::{Change, DuplicateRows, SpoolId, Write};
use crate::storage::{Keys, RowId, StoredTable};
use crate::{AmpId, Batch, Code, Error, Field, Result, RowLayout, TableId, TableLayout, host};
use duplicates::Uniqueness;
use place::{Homes, Placer};
use store::{Edit, Stored};

/// Each AMP's rows.
type Shares = Spread<Vec<Batch>>;

/// Where a write step's input lies.
pub enum Origin {
    /// These AMPs have the step, and report its completion themselves.
    Amps(Spread<Vec<Batch>>),
    ParsingEngine(Vec<Batch>),
}

/// What a write did.
#[derive(Default)]
pub struct Written {
    /// The rows that it inserted, updated or deleted.
    pub count: u64,
    /// The last number that it gave to an identity column.
    pub generated_key: Option<i128>,
    /// Placed, and only if the step captures them.
    pub old_rows: Spread<Batch>,
    pub new_rows: Spread<Batch>,
}

impl Written {
    fn of(write: &Write, count: u64, stored: &Spread<Stored>) -> Self {
        let Some(capture) = &write.capture else { return Self { count, ..Self::default() } };
        let rows = |spool: Option<SpoolId>, of: fn(&Stored) -> Batch| {
            let captured = stored.iter().filter(|_| spool.is_some());
            captured.map(|(amp, stored)| (*amp, of(stored))).collect()
        };
        let old_rows = rows(capture.old_rows, |stored| stored.removed.clone());
        Self {
            count,
            old_rows,
            new_rows: rows(capture.new_rows, Stored::added),
            generated_key: None,
        }
    }
}

pub fn run(cluster: &mut Cluster, env: Env, write: &Write, input: Origin) -> Result<Written> {
    let mut writer = Writer::new(cluster, env, write.table)?;
    if let Origin::Amps(shares) = &input {
        writer.answered.extend(shares.iter().map(|(amp, _)| *amp));
    }
    claim_room(&writer.table.layout, &input)?;
    let mut stale = None;
    let (stored, changed) = match &write.change {
        Change::Adjust(adjustment) => {
            let arrivals = writer.place_new(write, input)?;
            let (stored, stale_rows) = writer.adjust(arrivals, adjustment)?;
            stale = Some(stale_rows);
            (stored, None)
        }
        Change::Insert { duplicates } => (writer.insert(write, input, *duplicates)?, None),
        Change::Update { columns } => {
            (writer.change_located(write, input, Some(columns))?, Some(&columns[..]))
        }
        Change::DeleteAll | Change::DeletePartitions(_) if write.capture.is_some() => {
            return Err(Error::internal("rows that are not read cannot be kept"));
        }
        Change::Delete | Change::DeletePartitions(_) => {
            (writer.change_located(write, input, None)?, None)
        }
        Change::Merge(_) => return Err(Error::internal("a MERGE is joined before it is written")),
        Change::DeleteAll => {
            let count = delete_all(writer.cluster, env, write.table, &writer.answered)?;
            return Ok(Written { count, ..Written::default() });
        }
    };
    writer.keep_up_indexes(&stored, changed)?;
    writer.check_references(&stored, &write.parents, &write.children)?;
    let freed = match &write.change {
        Change::DeletePartitions(partitions) => writer.delete_partitions(partitions)?,
        _ => 0,
    };
    let generated_key = writer.generated_key;
    writer.finish();
    let count = freed + rows_changed(&stored);
    Ok(match stale {
        Some(new_rows) => Written { count, new_rows, ..Written::default() },
        None => Written { generated_key, ..Written::of(write, count, &stored) },
    })
}

/// Each row gets an id, and is copied as it is placed, moved and stored, and again for each index.
fn claim_room(table: &TableLayout, input: &Origin) -> Result<()> {
    let placed = |rows: &Batch| (rows.memory_bytes() + rows.rows * size_of::<RowId>()) as u64;
    let bytes: u64 = match input {
        Origin::Amps(shares) => shares.iter().flat_map(|(_, batches)| batches).map(placed).sum(),
        Origin::ParsingEngine(batches) => batches.iter().map(placed).sum(),
    };
    host::claim(bytes, bytes * (3 + table.indexes.len() as u64) / 2)
}

/// One step's work on one table.
struct Writer<'a, 'c> {
    cluster: &'c mut Cluster,
    env: Env<'a>,
    table: &'a StoredTable,
    /// The AMPs that have changed a subtable.
    involved: Vec<AmpId>,
    /// The AMPs whose completion the Parsing Engine gets anyway.
    answered: Vec<AmpId>,
    generated_key: Option<i128>,
}

impl<'a, 'c> Writer<'a, 'c> {
    fn new(cluster: &'c mut Cluster, env: Env<'a>, table: TableId) -> Result<Self> {
        Ok(Self {
            cluster,
            env,
            table: env.stored(table)?,
            involved: Vec::new(),
            answered: Vec::new(),
            generated_key: None,
        })
    }

    fn insert(
        &mut self,
        write: &Write,
        input: Origin,
        duplicates: DuplicateRows,
    ) -> Result<Spread<Stored>> {
        let (table, added) = (self.table, self.place_new(write, input)?);
        let rule = Uniqueness::of_base(&table.layout, duplicates);
        self.store(&table.base, edits(Vec::new(), added), rule)
    }

    /// New rows, placed and on the AMPs that will own them.
    fn place_new(&mut self, write: &Write, input: Origin) -> Result<Spread<Vec<Batch>>> {
        let (env, table, phase) = (self.env, self.table, self.cluster.next_phase());
        let (placer, homes) = (Placer { table, checks: &write.checks }, self.homes());
        let cargo = Cargo::rows(&table.base.row_layout);
        Ok(match input {
            Origin::Amps(mut shares) => {
                self.number_identities(shares.iter_mut().flat_map(|(_, batches)| batches))?;
                let rows = rows_in(&shares);
                let placed = self.cluster.phase(env, shares, rows, |amp, batches| {
                    let mut context = env.context(phase, 0, Some(amp.id));
                    let place = |rows| placer.place(rows, homes.on(amp.id), &mut context);
                    batches.into_iter().map(place).collect()
                })?;
                self.move_to_owners(cargo, placed, Placed::id_column)?
            }
            Origin::ParsingEngine(mut batches) => {
                self.number_identities(&mut batches)?;
                let Some(rows) = joined(batches) else { return Ok(Vec::new()) };
                let dealt = homes.dealt_from(self.cluster.totals.size(table.base.id).rows);
                let placed = placer.place(rows, dealt, &mut env.context(phase, 0, None))?;
                self.flush_to_owners(cargo, &placed, Placed::id_column)
            }
        })
    }

    /// Updates these columns of the rows that the input locates, or with none deletes the rows.
    fn change_located(
        &mut self,
        write: &Write,
        input: Origin,
        columns: Option<&[usize]>,
    ) -> Result<Spread<Stored>> {
        let (table, layout) = (self.table, RowLayout::of_types(write.input.types.iter().copied()));
        let located = match input {
            Origin::Amps(shares) => self.move_to_owners(Cargo::rows(&layout), shares, |_| 0)?,
            Origin::ParsingEngine(batches) => match joined(batches) {
                Some(rows) => self.flush_to_owners(Cargo::rows(&layout), &rows, |_| 0),
                None => Vec::new(),
            },
        };
        let (removed, added) = self.changes_of_located(write, located, columns)?;
        let rule = Uniqueness::of_base(&table.layout, DuplicateRows::Reject);
        self.store(&table.base, edits(removed, added), rule)
    }

    /// The rows that go and those that replace them, placed and on the AMPs that own them.
    fn changes_of_located(
        &mut self,
        write: &Write,
        located: Shares,
        columns: Option<&[usize]>,
    ) -> Result<(Shares, Shares)> {
        let (env, table, phase) = (self.env, self.table, self.cluster.next_phase());
        let (placer, rows) = (Placer { table, checks: &write.checks }, rows_in(&located));
        let changes = self.cluster.phase(env, located, rows, |amp, batches| {
            let Some(input) = joined(batches) else { return Ok((Vec::new(), Vec::new())) };
            let (input, old) =
                locate(amp, table, &input, columns.is_none() && write.capture.is_none())?;
            let Some(columns) = columns else { return Ok((vec![old], Vec::new())) };
            if old.rows < input.rows {
                return Err(Code::TargetRowUpdatedTwice.into());
            }
            let values = &input.columns[input.columns.len() - columns.len()..];
            let new =
                placer.replace(&old, columns, values, &mut env.context(phase, 0, Some(amp.id)))?;
            Ok((vec![old], vec![new]))
        })?;
        let (removed, added) =
            changes.into_iter().map(|(amp, (old, new))| ((amp, old), (amp, new))).unzip();
        let added =
            self.move_to_owners(Cargo::rows(&table.base.row_layout), added, Placed::id_column)?;
        Ok((removed, added))
    }

    fn homes(&mut self) -> Homes {
        let has_no_primary_index = self.table.base.hash_columns.is_empty();
        Homes(has_no_primary_index.then(|| self.cluster.totals.home_hashes(self.env.map)))
    }
}

/// The input in the order of its locators, and the placed rows that they name, each once.
fn locate(
    amp: &mut Amp,
    table: &StoredTable,
    input: &Batch,
    deletes: bool,
) -> Result<(Batch, Batch)> {
    let base = &table.base;
    let input = input.take(&Keys::of_locators(base, input).sorted_order(base));
    let fields: Vec<Field> = base.fields.iter().copied().chain([Field::RowId]).collect();
    let (disk, keys) = (&mut amp.disk, Keys::of_locators(base, &input));
    let found =
        if deletes { disk.inspect_to_delete(base, &keys) } else { disk.inspect(base, &keys) };
    let rows = found?.fields(base, &fields)?;
    let ids = &input.columns[0];
    let distinct = 1 + (1..input.rows).filter(|&row| ids.int(row) != ids.int(row - 1)).count();
    if rows.rows != distinct {
        return Err(Error::internal(format_args!(
            "a row to change is missing from {}",
            base.label
        )));
    }
    Ok((input, rows))
}

fn edits(removed: Spread<Vec<Batch>>, added: Spread<Vec<Batch>>) -> Spread<Edit> {
    let edit = |(amp, removed, added): (AmpId, Option<_>, Option<_>)| {
        (amp, Edit { removed: removed.unwrap_or_default(), added: added.unwrap_or_default() })
    };
    pair_up(removed, added).map(edit).collect()
}

fn rows_changed(stored: &Spread<Stored>) -> u64 {
    let (removed, added) = stored.iter().fold((0, 0), |(removed, added), (_, stored)| {
        (removed + stored.removed.rows, added + stored.delta.added.rows().rows)
    });
    removed.max(added) as u64
}

fn rows_in(shares: &Spread<Vec<Batch>>) -> u64 {
    shares.iter().flat_map(|(_, batches)| batches).map(|batch| batch.rows as u64).sum()
}

/// The batches end to end, if they have any rows.
fn joined(mut batches: Vec<Batch>) -> Option<Batch> {
    batches.retain(|batch| !batch.is_empty());
    if batches.len() > 1 { Some(Batch::concat(&batches)) } else { batches.pop() }
}
