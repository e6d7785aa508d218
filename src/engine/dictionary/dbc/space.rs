//! The DBC views of space. Sizes are FLOAT, so that dividing one by another does not truncate.

use super::definition::*;
use super::objects::listed_tables;
use crate::engine::dispatch::Dispatcher;
use crate::engine::space::{database_bytes_per_amp, table_bytes_per_amp};
use crate::sql::catalog::{Database, Table, TableKind};

fn table_sizes<'a>(dispatcher: &'a Dispatcher) -> impl Iterator<Item = (&'a Table, u32, u64)> {
    let machine = &*dispatcher.machine;
    listed_tables(dispatcher.catalog).filter(|table| table.kind == TableKind::Permanent).flat_map(
        move |table| {
            (0..)
                .zip(table_bytes_per_amp(machine, table))
                .map(move |(amp, bytes)| (table, amp, bytes))
        },
    )
}

pub fn table_size() -> Definition {
    view!(|dispatcher| for (table, amp, bytes) in table_sizes(dispatcher) =>
        "Vproc": INTEGER => amp,
        "DataBaseName": name() => table.database.as_str(),
        "AccountName": name() => ACCOUNT,
        "TableName": name() => table.name.as_str(),
        "CurrentPerm": FLOAT => bytes as f64,
        "PeakPerm": FLOAT => bytes as f64,
    )
}

pub fn disk_space() -> Definition {
    space::<false>().without(&["TableName"])
}

pub fn all_space() -> Definition {
    space::<true>()
}

/// One AMP's part of a database or a table. Each array has permanent, spool and temporary space.
struct Share<'a> {
    amp: usize,
    database: &'a Database,
    /// `All` for the whole database.
    table: &'a str,
    limits: [Option<f64>; 3],
    used: [f64; 3],
}

fn shares<'a>(dispatcher: &'a Dispatcher, with_tables: bool) -> Vec<Share<'a>> {
    let (machine, mut shares) = (&*dispatcher.machine, Vec::new());
    let kinds: [fn(TableKind) -> bool; 3] = [
        |kind| kind == TableKind::Permanent,
        |kind| matches!(kind, TableKind::Volatile(_)),
        |kind| matches!(kind, TableKind::GlobalTemporary(_)),
    ];
    for database in dispatcher.catalog.databases() {
        let sizes = kinds.map(|wanted| database_bytes_per_amp(machine, database, wanted));
        let limits = [database.perm_bytes, database.spool_bytes, database.temporary_bytes]
            .map(|limit| limit.map(|bytes| (bytes / count(machine.amps())) as f64));
        for amp in 0..machine.amps() {
            let used = sizes.each_ref().map(|bytes| bytes[amp] as f64);
            shares.push(Share { amp, database, table: "All", limits, used });
        }
        for table in
            database.tables().filter(|table| with_tables && table.kind == TableKind::Permanent)
        {
            for (amp, bytes) in table_bytes_per_amp(machine, table).into_iter().enumerate() {
                let used = [bytes as f64, 0.0, 0.0];
                shares.push(Share {
                    amp,
                    database,
                    table: &table.name,
                    limits: [Some(0.0); 3],
                    used,
                });
            }
        }
    }
    shares
}

fn space<const WITH_TABLES: bool>() -> Definition {
    view!(|dispatcher| for Share { amp, database, table, limits: [max_perm, max_spool, max_temp], used: [perm, spool, temp] }
            in shares(dispatcher, WITH_TABLES) =>
        "Vproc": INTEGER => count(amp),
        "DatabaseName": name() => database.name.as_str(),
        "AccountName": name() => ACCOUNT,
        "TableName": name() => table,
        "MaxPerm": FLOAT => max_perm,
        "MaxSpool": FLOAT => max_spool,
        "MaxTemp": FLOAT => max_temp,
        "CurrentPerm": FLOAT => perm,
        "CurrentSpool": FLOAT => spool,
        "CurrentPersistentSpool": FLOAT => 0.0,
        "CurrentTemp": FLOAT => temp,
        "PeakPerm": FLOAT => perm,
        "PeakSpool": FLOAT => spool,
        "PeakPersistentSpool": FLOAT => 0.0,
        "PeakTemp": FLOAT => temp,
        "MaxProfileSpool": FLOAT,
        "MaxProfileTemp": FLOAT,
        "TrustUserName": name(),
        "AppProxyUser": LETTER,
        // The skews are how far an AMP may go past its share of a limit. Here it may not, so it is
        // allotted just that.
        "AllocatedPerm": FLOAT => max_perm,
        "AllocatedSpool": FLOAT => max_spool,
        "AllocatedTemp": FLOAT => max_temp,
        "PermSkew": SMALLINT => 0,
        "SpoolSkew": SMALLINT => 0,
        "TempSkew": SMALLINT => 0,
    )
}
