//! The space that tables take on each AMP, and the limits on it.
//!
//! A limit is shared equally among the AMPs, so one full AMP fills a database.

use amp::Machine;

use crate::error::{Code, Error, Result};
use crate::sql::catalog::{Database, Table, TableKind};

/// Every AMP holds a copy of the table's header, so even an empty table takes space.
const HEADER_BYTES: u64 = 1024;
const SECTOR_BYTES: u64 = 512;

/// With its indexes and its fallback copy, in whole sectors.
pub fn table_bytes_per_amp(machine: &Machine, table: &Table) -> Vec<u64> {
    let mut sizes = machine.table_bytes_per_amp(table.id());
    sizes.resize(machine.amps(), 0);
    sizes.into_iter().map(|bytes| HEADER_BYTES + bytes.next_multiple_of(SECTOR_BYTES)).collect()
}

pub fn database_bytes_per_amp(
    machine: &Machine,
    database: &Database,
    wanted: impl Fn(TableKind) -> bool,
) -> Vec<u64> {
    let mut sums = vec![0; machine.amps()];
    for table in database.tables().filter(|table| wanted(table.kind)) {
        sums.iter_mut()
            .zip(table_bytes_per_amp(machine, table))
            .for_each(|(sum, bytes)| *sum += bytes);
    }
    sums
}

/// Permanent tables count against PERM, volatile ones against SPOOL, and global temporary ones
/// against TEMPORARY.
pub fn check_limits(machine: &Machine, database: &Database) -> Result<()> {
    let check = |limit: Option<u64>, wanted: fn(TableKind) -> bool, code, lack: &str| {
        let Some(share) = limit.map(|bytes| bytes / machine.amps() as u64) else { return Ok(()) };
        let sizes = database_bytes_per_amp(machine, database, wanted);
        let Some((amp, bytes)) = sizes.into_iter().enumerate().find(|(_, bytes)| *bytes > share)
        else {
            return Ok(());
        };
        Err(Error::new(code, format!("No more {lack} {}.", database.name)).with_hint(format!(
            "AMP {amp} would hold {bytes} bytes, and its share of the limit is {share}."
        )))
    };
    check(
        database.perm_bytes,
        |kind| kind == TableKind::Permanent,
        Code::NoMoreRoom,
        "room in database",
    )?;
    check(
        database.spool_bytes,
        |kind| matches!(kind, TableKind::Volatile(_)),
        Code::NoMoreSpool,
        "spool space in",
    )?;
    let is_temporary = |kind| matches!(kind, TableKind::GlobalTemporary(_));
    check(database.temporary_bytes, is_temporary, Code::NoMoreRoom, "temporary space in")
}
