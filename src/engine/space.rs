//! The space that tables take on each AMP, and the limits on it.
//!
//! A limit is shared equally among the AMPs, so one full AMP fills a database.

use std::collections::HashMap;

use amp::{BucketMap, Growth, IndexId, Machine, SubtableSize, TableId};

use crate::error::{Code, Error, Result};
use crate::sql::catalog::{Database, Table, TableKind};

/// Every AMP holds a copy of the table's header, so even an empty table takes space.
const HEADER_BYTES: u64 = 1024;
const SECTOR_BYTES: u64 = 512;

/// All that planning may learn of the machine: its shape and the sizes of what it holds.
#[derive(Clone, Copy)]
pub struct Sizes<'a>(&'a Machine);

impl<'a> Sizes<'a> {
    pub fn of(machine: &'a Machine) -> Self {
        Self(machine)
    }

    pub fn amps(self) -> usize {
        self.0.amps()
    }

    pub fn threads(self) -> usize {
        self.0.threads()
    }

    pub fn bucket_map(self) -> &'a BucketMap {
        self.0.bucket_map()
    }

    /// What a dynamic AMP sample tells of a table, or of one of its indexes.
    pub fn subtable(self, table: TableId, index: Option<IndexId>) -> SubtableSize {
        self.0.subtable_size(table, index).unwrap_or_default()
    }

    pub fn subtable_per_amp(self, table: TableId, index: Option<IndexId>) -> Vec<SubtableSize> {
        self.0.subtable_size_per_amp(table, index)
    }

    /// With its indexes and its fallback copy, in whole sectors.
    pub fn table_bytes_per_amp(self, table: &Table) -> Vec<u64> {
        let sizes = self.0.table_bytes_per_amp(table.id()).into_iter();
        sizes.map(|bytes| HEADER_BYTES + bytes.next_multiple_of(SECTOR_BYTES)).collect()
    }

    pub fn database_bytes_per_amp(
        self,
        database: &Database,
        wanted: impl Fn(TableKind) -> bool,
    ) -> Vec<u64> {
        let mut sums = vec![0; self.amps()];
        for table in database.tables().filter(|table| wanted(table.kind)) {
            for (sum, bytes) in sums.iter_mut().zip(self.table_bytes_per_amp(table)) {
                *sum += bytes;
            }
        }
        sums
    }
}

/// Checks a session's databases against their limits. It adds up a database's tables again only
/// when the machine has grown enough that a limit could have been reached.
#[derive(Default)]
pub struct SpaceLimits {
    /// By database and limit: the fullest AMP's bytes, and the machine's growth at that time.
    last_sums: HashMap<(String, &'static str), (u64, Growth)>,
}

impl SpaceLimits {
    /// Permanent tables count against PERM, volatile ones against SPOOL, and global temporary ones
    /// against TEMPORARY.
    pub fn check(&mut self, machine: &Machine, database: &Database) -> Result<()> {
        let mut check = |limit: Option<u64>, wanted: fn(TableKind) -> bool, code, lack| {
            let Some(share) = limit.map(|bytes| bytes / machine.amps() as u64) else {
                return Ok(());
            };
            let (key, now) = ((database.name.clone(), lack), machine.growth());
            let most_by_now = |(fullest, then): &(u64, Growth)| {
                let overhead = (now.times - then.times) * (HEADER_BYTES + SECTOR_BYTES);
                fullest + (now.bytes - then.bytes) + overhead
            };
            if self.last_sums.get(&key).is_some_and(|last| most_by_now(last) <= share) {
                return Ok(());
            }
            let sizes = Sizes::of(machine).database_bytes_per_amp(database, wanted);
            self.last_sums.insert(key, (sizes.iter().copied().max().unwrap_or(0), now));
            match sizes.into_iter().enumerate().find(|(_, bytes)| *bytes > share) {
                None => Ok(()),
                Some((amp, bytes)) => {
                    let hint = format!(
                        "AMP {amp} would hold {bytes} bytes, and its share of the limit is {share}."
                    );
                    Err(Error::new(code, format!("No more {lack} {}.", database.name))
                        .with_hint(hint))
                }
            }
        };
        let is_permanent = |kind| kind == TableKind::Permanent;
        let is_volatile = |kind| matches!(kind, TableKind::Volatile(_));
        let is_temporary = |kind| matches!(kind, TableKind::GlobalTemporary(_));
        check(database.perm_bytes, is_permanent, Code::NoMoreRoom, "room in database")?;
        check(database.spool_bytes, is_volatile, Code::NoMoreSpool, "spool space in")?;
        check(database.temporary_bytes, is_temporary, Code::NoMoreRoom, "temporary space in")
    }
}
