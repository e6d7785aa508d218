//! The redb tables of format version 2, and the writing of changes to them.

use std::collections::BTreeSet;
use std::io;

use amp::AmpId;
use amp::storage::{SubtableId, SubtableImage};
use redb::{Database, ReadableTable, TableDefinition, WriteTransaction};

use super::changes::Changes;
use super::record::{
    BlockRecord, DatabaseRecord, ObjectRecord, SubtableRecord, SystemRecord, decode, encode,
};

/// A table's id, an index's id or 0 for the base rows, and an AMP.
pub type SubtableKey = (u32, u32, u32);

pub const SYSTEM: TableDefinition<(), &[u8]> = TableDefinition::new("system");
/// By folded name, as are objects with their databases.
pub const DATABASES: TableDefinition<&str, &[u8]> = TableDefinition::new("databases");
pub const OBJECTS: TableDefinition<(&str, &str), &[u8]> = TableDefinition::new("objects");
/// By table id.
pub const IDENTITIES: TableDefinition<u32, i128> = TableDefinition::new("identities");
pub const SUBTABLES: TableDefinition<SubtableKey, &[u8]> = TableDefinition::new("subtables");
/// By subtable and block number.
pub const BLOCKS: TableDefinition<(SubtableKey, u32), &[u8]> = TableDefinition::new("blocks");

/// Once this returns the changes are on disk. Otherwise all or none of them are.
pub fn write(database: &Database, changes: &Changes) -> Result<(), redb::Error> {
    let mut transaction = database.begin_write()?;
    // With one phase, damage to the last commit would pass for a crash, and silently undo it.
    transaction.set_two_phase_commit(true);
    let amp_history = changes.amp_history.iter().map(|amps| *amps as u32).collect();
    let system = encode(&SystemRecord { amp_history, plans_run: changes.plans_run })?;
    transaction.open_table(SYSTEM)?.insert((), &*system)?;
    write_catalog(&transaction, changes)?;
    write_subtables(&transaction, changes)?;
    Ok(transaction.commit()?)
}

fn write_catalog(transaction: &WriteTransaction, changes: &Changes) -> Result<(), redb::Error> {
    let mut databases = transaction.open_table(DATABASES)?;
    for (name, database) in &changes.databases {
        match database {
            Some(database) => {
                databases.insert(&**name, &*encode(&DatabaseRecord::of(database))?)?
            }
            None => databases.remove(&**name)?,
        };
    }
    let mut objects = transaction.open_table(OBJECTS)?;
    for ((database, name), object) in &changes.objects {
        let key = (&**database, &**name);
        match object {
            Some(object) => objects.insert(key, &*encode(&ObjectRecord::of(object))?)?,
            None => objects.remove(key)?,
        };
    }
    let mut identities = transaction.open_table(IDENTITIES)?;
    for (table, next) in &changes.identities {
        match next {
            Some(next) => identities.insert(table.0, next)?,
            None => identities.remove(table.0)?,
        };
    }
    Ok(())
}

fn write_subtables(transaction: &WriteTransaction, changes: &Changes) -> Result<(), redb::Error> {
    let mut subtables = transaction.open_table(SUBTABLES)?;
    let mut blocks = transaction.open_table(BLOCKS)?;
    for (&(id, amp), image) in &changes.subtables {
        let key = subtable_key(id, amp);
        let old =
            subtables.get(key)?.map(|old| decode::<SubtableRecord>(old.value())).transpose()?;
        let kept: BTreeSet<u32> = image.block_numbers.iter().copied().collect();
        for gone in old.iter().flat_map(|old| &old.block_numbers).filter(|old| !kept.contains(old))
        {
            blocks.remove((key, *gone))?;
        }
        for (&number, block) in image.new_blocks.iter().filter(|(number, _)| kept.contains(number))
        {
            let (ids, rows) = block.rows();
            blocks.insert((key, number), &*encode(&BlockRecord::of(&ids, &rows))?)?;
        }
        if kept.is_empty() {
            subtables.remove(key)?;
        } else {
            subtables.insert(key, &*subtable_bytes(image)?)?;
        }
    }
    Ok(())
}

fn subtable_key(id: SubtableId, amp: AmpId) -> SubtableKey {
    (id.table.0, id.index.map_or(0, |index| index.0), amp.index() as u32)
}

fn subtable_bytes(image: &SubtableImage) -> io::Result<Vec<u8>> {
    encode(&SubtableRecord {
        block_numbers: image.block_numbers.clone(),
        next_block_number: image.next_block_number,
        highest_uniqueness: image.highest_uniqueness,
    })
}
