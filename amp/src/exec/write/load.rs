//! A bulk load: the Parsing Engine streams rows to the AMPs, and each writes its share once at the
//! end.
//!
//! Rows wait in their compact form, and an AMP frees its share as it sorts it, so the table is in
//! memory little more than once.

use super::duplicates::Uniqueness;
use super::place::Placer;
use super::store::Edit;
use super::transport::owners;
use super::{Placed, Writer, rows_changed};
use crate::bynet::{self, Cargo, Packet, split_by_amp};
use crate::cluster::{Cluster, Env, Spread};
use crate::step::{Check, DuplicateRows, ReferenceCheck};
use crate::storage::RowId;
use crate::{AmpId, Batch, Field, Result, TableId, host};

/// Rows are split among the AMPs in parcels of at least this many, and of at least this many an
/// AMP.
const PARCEL_ROWS: usize = 16_384;
const PARCEL_ROWS_PER_AMP: usize = 64;
/// The parcels that are split at once, by as many threads.
const PARCELS_AT_ONCE: usize = 8;
/// Once so many bytes have been split, each AMP's slices of them are copied together. The allocator
/// could not reuse what one AMP frees if it lay among the others' rows.
const GATHER_BYTES: usize = 24 << 20;
/// How often rows are copied while they are split among the AMPs, and while they are sorted.
const COPIES: u64 = 2;
const SORT_COPIES: f64 = 1.5;
const LOADED_ROWS: &str = "The rows that are being loaded";

/// The constraints on a load that the table's layout does not state.
#[derive(Clone, Copy, Debug)]
pub struct LoadRules<'a> {
    pub duplicates: DuplicateRows,
    pub checks: &'a [Check],
    pub parents: &'a [ReferenceCheck],
}

impl Default for LoadRules<'_> {
    fn default() -> Self {
        Self { duplicates: DuplicateRows::Skip, checks: &[], parents: &[] }
    }
}

/// Returns the number of rows stored. The counts do not depend on how the rows are cut into
/// batches.
pub fn load(
    cluster: &mut Cluster,
    env: Env,
    table: TableId,
    batches: &mut dyn Iterator<Item = Result<Batch>>,
    rules: LoadRules,
) -> Result<u64> {
    let mut writer = Writer::new(cluster, env, table)?;
    let (table, mut edits) = (writer.table, Vec::new());
    for (amp, packet) in writer.deal(batches, rules)? {
        writer.cluster.pe().meter.handle_rows(packet.rows());
        let added = bynet::send_to_amp(writer.cluster, env, amp, packet);
        edits.push((amp, Edit { removed: Vec::new(), added }));
    }
    let stored =
        writer.store(&table.base, edits, Uniqueness::of_base(&table.layout, rules.duplicates))?;
    writer.keep_up_indexes(&stored, None)?;
    writer.check_references(&stored, rules.parents, &[])?;
    writer.finish();
    Ok(rows_changed(&stored))
}

impl Writer<'_, '_> {
    /// Each AMP's placed rows, ready to send.
    fn deal(
        &mut self,
        batches: &mut dyn Iterator<Item = Result<Batch>>,
        rules: LoadRules,
    ) -> Result<Spread<Packet<Vec<Batch>>>> {
        let (env, table, homes) = (self.env, self.table, self.homes());
        let (placer, cargo) =
            (Placer { table, checks: rules.checks }, Cargo::rows(&table.base.row_layout));
        let mut shares: Spread<Packet<Vec<Batch>>> =
            (0..env.map.amps()).map(|amp| (AmpId::new(amp), Packet::default())).collect();
        let (mut dealt, mut batches) =
            (self.cluster.totals.size(table.base.id).rows, batches.fuse());
        let (mut row_bytes, mut index_bytes) = (0, 0);
        let (mut slices, mut gathered_bytes) = (vec![Vec::new(); env.map.amps()], 0);
        loop {
            let (mut parcels, mut waiting) = (Vec::new(), 0);
            while parcels.len() < PARCELS_AT_ONCE
                && let Some(mut parcel) = next_parcel(env, &mut batches)?
            {
                self.number_identities(&mut parcel.parts)?;
                index_bytes +=
                    parcel.parts.iter().map(|rows| self.index_bytes(rows)).sum::<usize>();
                parcels.push((parcel.parts, dealt, self.cluster.next_phase()));
                (dealt, waiting) = (dealt + parcel.rows as u64, waiting + parcel.bytes);
            }
            if parcels.is_empty() || row_bytes - gathered_bytes >= GATHER_BYTES {
                host::check_room((row_bytes - gathered_bytes) as u64, LOADED_ROWS)?;
                self.gather(&mut slices, cargo, &mut shares);
                gathered_bytes = row_bytes;
            }
            if parcels.is_empty() {
                shares.retain(|(_, packet)| packet.rows() > 0);
                let storing = self.sorting_bytes(&shares, row_bytes) + COPIES * index_bytes as u64;
                return host::check_room(storing, LOADED_ROWS).map(|()| shares);
            }
            host::check_room(COPIES * waiting as u64, LOADED_ROWS)?;
            row_bytes += waiting;
            let split = self.cluster.workers.map(parcels, |(parts, dealt, phase)| {
                let (rows, context) = (Batch::concat(&parts), &mut env.context(phase, 0, None));
                drop(parts);
                let placed = placer.place(rows, homes.dealt_from(dealt), context)?;
                let to: Vec<AmpId> =
                    owners(env.map, &placed.columns[Placed::id_column(&placed)]).collect();
                Ok(split_by_amp(&placed.narrowed(), &to))
            });
            for (amp, rows) in split.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten()
            {
                slices[amp.index()].push(rows);
            }
        }
    }

    /// Moves each AMP's slices to its share, as one compact batch.
    fn gather(
        &self,
        slices: &mut [Vec<Batch>],
        cargo: Cargo,
        shares: &mut Spread<Packet<Vec<Batch>>>,
    ) {
        let rows = slices.iter().flatten().map(|slice| slice.rows as u64).sum();
        let work = slices.iter_mut().zip(shares).filter(|(slices, _)| !slices.is_empty());
        self.cluster.workers.map_rows(rows, work.collect(), |(slices, (_, share))| {
            share.push(cargo.pack(Batch::concat(&std::mem::take(slices)).compact()));
        });
    }

    /// The real bytes of the index rows that these rows will bring.
    fn index_bytes(&self, rows: &Batch) -> usize {
        let id_bytes = rows.rows * size_of::<RowId>();
        let field_bytes = |field: &Field| match field {
            Field::Column(column) => rows.columns[*column].memory_bytes(),
            _ => id_bytes,
        };
        let fields = self.table.indexes.iter().flat_map(|index| &index.fields);
        self.table.indexes.len() * id_bytes + fields.map(field_bytes).sum::<usize>()
    }

    /// The real bytes that sorting takes beside the rows' own `bytes`. Each thread copies one share
    /// at a time, and frees it as it goes.
    fn sorting_bytes(&self, shares: &Spread<Packet<Vec<Batch>>>, bytes: usize) -> u64 {
        let mut rows: Vec<u64> = shares.iter().map(|(_, packet)| packet.rows()).collect();
        rows.sort_unstable();
        let at_once: u64 = rows.iter().rev().take(self.cluster.workers.threads()).sum();
        let part = at_once as f64 / rows.iter().sum::<u64>().max(1) as f64;
        (SORT_COPIES * part * bytes as f64) as u64
    }
}

fn placed_bytes(rows: &Batch) -> usize {
    rows.memory_bytes() + rows.rows * size_of::<RowId>()
}

/// Consecutive rows of the load; at least one.
#[derive(Default)]
struct Parcel {
    parts: Vec<Batch>,
    rows: usize,
    /// The real bytes of the rows, once they are placed.
    bytes: usize,
}

fn next_parcel(
    env: Env,
    batches: &mut impl Iterator<Item = Result<Batch>>,
) -> Result<Option<Parcel>> {
    let mut parcel = Parcel::default();
    while parcel.rows < PARCEL_ROWS.max(PARCEL_ROWS_PER_AMP * env.map.amps())
        && let Some(batch) = batches.next().transpose()?
    {
        env.check_cancelled()?;
        parcel.rows += batch.rows;
        parcel.bytes += placed_bytes(&batch);
        parcel.parts.extend((!batch.is_empty()).then_some(batch));
    }
    host::check_room(parcel.bytes as u64, LOADED_ROWS)?;
    Ok((parcel.rows > 0).then_some(parcel))
}
