//! The redb tables of format version 2, and the writing of changes to them.
//!
//! Every key and value is bincode, so that redb's code is compiled for one kind of table.

use std::collections::BTreeSet;

use amp::AmpId;
use amp::storage::SubtableId;
use bincode::Encode;
use redb::{Database, ReadableTable, TableDefinition, WriteTransaction};

use super::changes::Changes;
use super::record::{
    BlockRecord, DatabaseRecord, LogonRecord, ObjectRecord, SubtableRecord, SystemRecord, decode,
    encode,
};

pub type Table = TableDefinition<'static, &'static [u8], &'static [u8]>;

/// A table's id, an index's id or 0 for the base rows, and an AMP.
pub type SubtableKey = (u32, u32, u32);

/// One record, under `()`.
pub const SYSTEM: Table = Table::new("system");
/// A database's record and then its logon's, by folded name.
pub const DATABASES: Table = Table::new("databases");
/// By the folded names of the database and the object.
pub const OBJECTS: Table = Table::new("objects");
/// The next number of an identity column, as an `i128`, by its table's id.
pub const IDENTITIES: Table = Table::new("identities");
/// By [`SubtableKey`].
pub const SUBTABLES: Table = Table::new("subtables");
/// By [`SubtableKey`] and block number.
pub const BLOCKS: Table = Table::new("blocks");

struct Writer<'a>(redb::Table<'a, &'static [u8], &'static [u8]>);

impl<'a> Writer<'a> {
    fn of(transaction: &'a WriteTransaction, table: Table) -> Result<Self, redb::Error> {
        Ok(Self(transaction.open_table(table)?))
    }

    /// `None` removes the record.
    fn put(&mut self, key: impl Encode, record: Option<impl Encode>) -> Result<(), redb::Error> {
        self.put_bytes(&encode(&key)?, record.as_ref().map(encode).transpose()?)
    }

    fn put_bytes(&mut self, key: &[u8], record: Option<Vec<u8>>) -> Result<(), redb::Error> {
        match record {
            Some(record) => self.0.insert(key, &*record)?,
            None => self.0.remove(key)?,
        };
        Ok(())
    }
}

/// Once this returns the changes are on disk. Otherwise all or none of them are.
pub fn write(database: &Database, changes: &Changes) -> Result<(), redb::Error> {
    let mut transaction = database.begin_write()?;
    // With one phase, damage to the last commit would pass for a crash, and silently undo it.
    transaction.set_two_phase_commit(true);
    let amp_history = changes.amp_history.iter().map(|amps| *amps as u32).collect();
    let system = SystemRecord { amp_history, plans_run: changes.plans_run };
    Writer::of(&transaction, SYSTEM)?.put((), Some(system))?;
    write_catalog(&transaction, changes)?;
    write_subtables(&transaction, changes)?;
    Ok(transaction.commit()?)
}

fn write_catalog(transaction: &WriteTransaction, changes: &Changes) -> Result<(), redb::Error> {
    let mut databases = Writer::of(transaction, DATABASES)?;
    for (name, database) in &changes.databases {
        let records = |database| (DatabaseRecord::of(database), LogonRecord::of(database));
        databases.put(name, database.as_deref().map(records))?;
    }
    let mut objects = Writer::of(transaction, OBJECTS)?;
    for (name, object) in &changes.objects {
        objects.put(name, object.as_ref().map(ObjectRecord::of))?;
    }
    let mut identities = Writer::of(transaction, IDENTITIES)?;
    changes.identities.iter().try_for_each(|(table, next)| identities.put(table.0, *next))
}

fn write_subtables(transaction: &WriteTransaction, changes: &Changes) -> Result<(), redb::Error> {
    let mut subtables = Writer::of(transaction, SUBTABLES)?;
    let mut blocks = Writer::of(transaction, BLOCKS)?;
    for (&(id, amp), image) in &changes.subtables {
        let key = subtable_key(id, amp);
        let old_numbers = match subtables.0.get(&*encode(&key)?)? {
            Some(old) => decode::<SubtableRecord>(old.value())?.block_numbers,
            None => Vec::new(),
        };
        let kept: BTreeSet<u32> = image.block_numbers.iter().copied().collect();
        for gone in old_numbers.into_iter().filter(|number| !kept.contains(number)) {
            blocks.put((key, gone), None::<BlockRecord>)?;
        }
        for (number, block) in image.new_blocks.iter().filter(|(number, _)| kept.contains(number)) {
            let (ids, rows) = block.rows();
            blocks.put((key, *number), Some(BlockRecord::of(&ids, &rows)))?;
        }
        let record = SubtableRecord {
            block_numbers: image.block_numbers.clone(),
            next_block_number: image.next_block_number,
            highest_uniqueness: image.highest_uniqueness,
        };
        match image.column_partitions() {
            Some(columns) => subtables.put(key, Some((record, columns)))?,
            None => subtables.put(key, (!kept.is_empty()).then_some(record))?,
        }
    }
    Ok(())
}

fn subtable_key(id: SubtableId, amp: AmpId) -> SubtableKey {
    (id.table.0, id.index.map_or(0, |index| index.0), amp.index() as u32)
}
