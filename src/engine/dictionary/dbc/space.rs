//! The DBC views of space. Sizes are FLOAT, so that dividing one by another does not truncate.

use super::definition::*;
use crate::engine::dispatch::PlanContext;
use crate::sql::catalog::{Database, Object, Table, TableKind};

fn table_sizes<'a>(
    context: PlanContext<'a>,
    listed: Listed<'a>,
) -> impl Iterator<Item = (&'a Table, u32, u64)> {
    let sizes = context.sizes;
    listed.tables().filter(|table| table.kind == TableKind::Permanent).flat_map(move |table| {
        (0..).zip(sizes.table_bytes_per_amp(table)).map(move |(amp, bytes)| (table, amp, bytes))
    })
}

pub fn table_size() -> Definition {
    view!(|context, listed| for (table, amp, bytes) in table_sizes(context, listed) =>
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

fn shares<'a>(context: PlanContext<'a>, listed: Listed<'a>, with_tables: bool) -> Vec<Share<'a>> {
    let (sizes, mut shares) = (context.sizes, Vec::new());
    let kinds: [fn(TableKind) -> bool; 3] = [
        |kind| kind == TableKind::Permanent,
        |kind| matches!(kind, TableKind::Volatile(_)),
        |kind| matches!(kind, TableKind::GlobalTemporary(_)),
    ];
    for database in listed.databases() {
        if listed.may_seek_object("All") {
            let bytes_by_kind = kinds.map(|wanted| sizes.database_bytes_per_amp(database, wanted));
            let limits = [database.perm_bytes, database.spool_bytes, database.temporary_bytes]
                .map(|limit| limit.map(|bytes| (bytes / count(sizes.amps())) as f64));
            for amp in 0..sizes.amps() {
                let used = bytes_by_kind.each_ref().map(|bytes| bytes[amp] as f64);
                shares.push(Share { amp, database, table: "All", limits, used });
            }
        }
        let tables = listed.objects_in(database).into_iter().filter_map(Object::as_table);
        for table in tables.filter(|table| with_tables && table.kind == TableKind::Permanent) {
            for (amp, bytes) in sizes.table_bytes_per_amp(table).into_iter().enumerate() {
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
    view!(|context, listed| for Share {
            amp, database, table, limits: [max_perm, max_spool, max_temp], used: [perm, spool, temp]
        }
            in shares(context, listed, WITH_TABLES) =>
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
