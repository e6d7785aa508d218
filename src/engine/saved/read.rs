//! Makes a system again from a file, which is never changed by this.

use std::fs::File;
use std::io::BufReader;
use std::panic::{AssertUnwindSafe, catch_unwind};

use amp::storage::SubtableRecord as Subtable;
use amp::{AmpId, Batch, IndexId, Machine, RequestContext, ShareRecord, TableId};
use bincode::{Decode, Encode};
use redb::{ReadOnlyTable, ReadTransaction, ReadableDatabase, ReadableTable};

use super::backend::Unchanged;
use super::fault::Fault;
use super::header::{HEADER_BYTES, read_header};
use super::record::{
    BlockRecord, DatabaseRecord, LogonRecord, ObjectRecord, SubtableRecord, SystemRecord, decode,
    encode,
};
use super::tables::{
    BLOCKS, DATABASES, IDENTITIES, OBJECTS, SUBTABLES, SYSTEM, SubtableKey, Table,
};
use super::version_1;
use crate::engine::session::{System, SystemState};
use crate::sql::catalog::{Catalog, Edit, Object};

/// The rows are in memory as they are read, so redb need keep little of the file.
pub const CACHE_BYTES: usize = 16 << 20;

/// Also returns the file's format version. The settings, seed and threads are those of `like`.
pub fn read_system(mut file: File, like: &System) -> Result<(System, u32), Fault> {
    let version = read_header(&mut file)?;
    let state = match version {
        1 => version_1::read_system(&mut BufReader::new(file), like)?,
        _ => read_current(file, like)?,
    };
    Ok((like.like(state), version))
}

fn read_current(file: File, like: &System) -> Result<SystemState, Fault> {
    // redb would take nothing for a new database.
    if file.metadata()?.len() <= HEADER_BYTES {
        return Err(Fault::damaged("it is cut short"));
    }
    let backend = Unchanged::of(file)?;
    let read = || {
        let mut builder = redb::Builder::new();
        builder.set_cache_size(CACHE_BYTES).set_check_integrity_on_open(true);
        let database = builder.create_with_backend(backend).map_err(redb::Error::from)?;
        read_tables(&database.begin_read().map_err(redb::Error::from)?, like)
    };
    catch_unwind(AssertUnwindSafe(read))
        .unwrap_or_else(|_| Err(Fault::damaged("its records do not fit together")))
}

/// Gives a `?` the one conversion that redb's several kinds of error need.
fn stored<T>(result: Result<T, impl Into<redb::Error>>) -> Result<T, Fault> {
    result.map_err(|error| error.into().into())
}

struct Reader(ReadOnlyTable<&'static [u8], &'static [u8]>);

impl Reader {
    fn of(file: &ReadTransaction, table: Table) -> Result<Self, Fault> {
        Ok(Self(stored(file.open_table(table))?))
    }

    fn get<R: Decode<()>>(&self, key: impl Encode) -> Result<Option<R>, Fault> {
        let found = stored(self.0.get(&*encode(&key)?))?;
        Ok(found.map(|record| decode(record.value())).transpose()?)
    }

    fn all<K: Decode<()>, R: Decode<()>>(&self) -> Result<Vec<(K, R)>, Fault> {
        let mut records = Vec::new();
        for entry in stored(self.0.iter())? {
            let (key, record) = stored(entry)?;
            records.push((decode(key.value())?, decode(record.value())?));
        }
        Ok(records)
    }
}

fn read_tables(file: &ReadTransaction, like: &System) -> Result<SystemState, Fault> {
    let system = Reader::of(file, SYSTEM)?.get(())?;
    let SystemRecord { amp_history, plans_run } = system.ok_or_else(|| missing("a record"))?;
    let history: Vec<usize> = amp_history.into_iter().map(|amps| amps as usize).collect();
    let mut state = like.blank_state(Machine::with_history(&history, like.threads())?);
    state.runtime.plans_run = plans_run;
    let (machine, catalog) = (&mut state.runtime.machine, &mut state.catalog);
    read_catalog(file, machine, catalog)?;
    read_subtables(file, machine, catalog)?;
    machine.commit();
    Ok(state)
}

fn read_catalog(
    file: &ReadTransaction,
    machine: &mut Machine,
    catalog: &mut Catalog,
) -> Result<(), Fault> {
    let databases = Reader::of(file, DATABASES)?.all::<String, (DatabaseRecord, LogonRecord)>()?;
    for (_, (record, logon)) in databases {
        let mut database = record.into_database();
        logon.apply_to(&mut database);
        catalog.apply(Edit::PutDatabase(database.into()));
    }
    let constants = RequestContext::new(0, 0, 0, machine.bucket_map().clone());
    let identities = Reader::of(file, IDENTITIES)?;
    for (_, record) in Reader::of(file, OBJECTS)?.all::<(String, String), ObjectRecord>()? {
        let object = record.into_object(&constants)?;
        // A file may hold the calendar's definition, with none of its rows.
        if catalog.database(object.database()).is_ok_and(|database| database.is_system()) {
            continue;
        }
        if let Object::Table(table) = &object {
            machine.create_table(table.layout.clone())?;
            if let Some(column) = table.identity_column() {
                machine.set_next_identity(table.id(), column, identities.get(table.id().0)?);
            }
        }
        catalog.apply(Edit::Put(object));
    }
    Ok(())
}

fn read_subtables(
    file: &ReadTransaction,
    machine: &mut Machine,
    catalog: &Catalog,
) -> Result<(), Fault> {
    let blocks = Reader::of(file, BLOCKS)?;
    let subtables = Reader::of(file, SUBTABLES)?;
    for (key, record) in subtables.all()? {
        let (table, index, amp): SubtableKey = key;
        let SubtableRecord { block_numbers, next_block_number, highest_uniqueness } = record;
        let (mut ids, mut parts, mut block_rows) = (Vec::new(), Vec::new(), Vec::new());
        let mut held_bytes = 0;
        for &number in &block_numbers {
            let block: BlockRecord =
                blocks.get((key, number))?.ok_or_else(|| missing("a block"))?;
            let (block_ids, rows) =
                block.into_rows().ok_or_else(|| Fault::damaged("a block is not whole"))?;
            let bytes = (rows.memory_bytes() + size_of_val(&*block_ids)) as u64;
            held_bytes += bytes;
            // The blocks are joined, and then made compact, so they are held three times over.
            amp::host::claim(3 * bytes, 2 * held_bytes)?;
            block_rows.push(rows.rows as u32);
            ids.extend(block_ids);
            parts.push(rows);
        }
        if parts.is_empty() || amp as usize >= machine.amps() {
            return Err(Fault::damaged("some rows do not fit their table"));
        }
        let rows = Batch::concat(&parts);
        drop(parts);
        let blocks = block_numbers.into_iter().zip(block_rows).collect();
        let layout = catalog.table_by_id(TableId(table)).map(|table| &table.layout);
        let mut column_partitions = None;
        if index == 0 && layout.is_some_and(|layout| layout.column_partitioning.is_some()) {
            column_partitions = subtables.get(key)?.map(|(_, rest): (SubtableRecord, _)| rest);
        }
        let subtable = Subtable {
            rows,
            ids,
            blocks,
            next_block_number,
            highest_uniqueness,
            column_partitions,
        };
        let (amp, index) = (AmpId::new(amp as usize), (index != 0).then_some(IndexId(index)));
        machine.import(TableId(table), &ShareRecord { amp, index, subtable })?;
    }
    Ok(())
}

fn missing(what: &str) -> Fault {
    Fault::damaged(format!("{what} is missing"))
}
