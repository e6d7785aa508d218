//! The ledger: what the machine knows about its tables as a whole, and the one undo log.
//!
//! Each AMP's disk keeps the blocks that a change replaced. The ledger keeps which AMPs those are,
//! so a commit or a rollback costs nothing for the others.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Amp, Cluster, Env, Spread};
use crate::storage::{ChangeId, StoredTable, SubtableId};
use crate::{AmpId, Bucket, BucketMap, Result, RowHash, SubtableSize, TableId};

/// A point in a transaction that it can be rolled back to. Two are equal if nothing changed between
/// them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Savepoint(usize);

/// A table's layout before a change, or `None` if there was no such table.
pub type OldLayout = (TableId, Option<Box<StoredTable>>);

#[derive(Debug)]
enum Entry {
    Disks(ChangeId, Vec<AmpId>),
    Identity((TableId, usize), Option<i128>),
    Layout(OldLayout),
}

#[derive(Debug, Default)]
pub struct Ledger {
    undo_log: Vec<Entry>,
    last_change: ChangeId,
    sizes: BTreeMap<SubtableId, SubtableSize>,
    /// The next number of each identity column that has given one.
    identities: BTreeMap<(TableId, usize), i128>,
    home_hashes: Option<Arc<[RowHash]>>,
}

impl Ledger {
    /// A copy with nothing to undo.
    pub fn fork(&self) -> Self {
        Self {
            undo_log: Vec::new(),
            last_change: self.last_change,
            sizes: self.sizes.clone(),
            identities: self.identities.clone(),
            home_hashes: self.home_hashes.clone(),
        }
    }

    pub fn savepoint(&self) -> Savepoint {
        Savepoint(self.undo_log.len())
    }

    /// The sum of the AMPs' own subtables.
    pub fn size(&self, id: SubtableId) -> SubtableSize {
        self.sizes.get(&id).copied().unwrap_or_default()
    }

    pub fn next_identity(&self, table: TableId, column: usize) -> Option<i128> {
        self.identities.get(&(table, column)).copied()
    }

    /// `None` starts the column again.
    pub fn set_next_identity(&mut self, table: TableId, column: usize, next: Option<i128>) {
        let old = self.put_identity((table, column), next);
        self.undo_log.push(Entry::Identity((table, column), old));
    }

    pub fn log_layout(&mut self, old: OldLayout) {
        self.undo_log.push(Entry::Layout(old));
    }

    /// A row hash that each AMP owns, which it gives to the rows of tables with no primary index.
    pub fn home_hashes(&mut self, map: &BucketMap) -> Arc<[RowHash]> {
        let find = || {
            let mut lowest = vec![None; map.amps()];
            let mut missing = map.amps();
            for bucket in 0..Bucket::COUNT {
                lowest[map.amp_of_bucket(Bucket(bucket)).index()].get_or_insert_with(|| {
                    missing -= 1;
                    RowHash(bucket << (u32::BITS - Bucket::BITS))
                });
                if missing == 0 {
                    break;
                }
            }
            lowest.into_iter().map(Option::unwrap_or_default).collect()
        };
        self.home_hashes.get_or_insert_with(find).clone()
    }

    pub fn forget_map(&mut self) {
        self.home_hashes = None;
    }

    fn put_identity(&mut self, column: (TableId, usize), next: Option<i128>) -> Option<i128> {
        match next {
            Some(next) => self.identities.insert(column, next),
            None => self.identities.remove(&column),
        }
    }

    /// Brings the totals up to date with one AMP's changes.
    pub fn settle(&mut self, amp: &mut Amp) {
        for (id, old, new) in amp.disk.take_resized() {
            let total = self.sizes.entry(id).or_default();
            *total += new;
            *total -= old;
            if total.blocks == 0 {
                self.sizes.remove(&id);
            }
        }
    }
}

impl Cluster {
    /// As [`Cluster::phase`], for a job that changes its AMP's disk.
    pub fn change_disks<T: Send, U: Send>(
        &mut self,
        env: Env,
        work: Spread<T>,
        rows: u64,
        job: impl Fn(&mut Amp, T, ChangeId) -> Result<U> + Sync,
    ) -> Result<Spread<U>> {
        if work.is_empty() {
            return Ok(Vec::new());
        }
        self.ledger.last_change.0 += 1;
        let (change, amps) = (self.ledger.last_change, work.iter().map(|(amp, _)| *amp).collect());
        self.ledger.undo_log.push(Entry::Disks(change, amps));
        let results = self.phase(env, work, rows, |amp, item| job(amp, item, change))?;
        // After a failure, the rollback settles the totals.
        results.iter().for_each(|(amp, _)| self.ledger.settle(&mut self.amps[amp.index()]));
        Ok(results)
    }

    /// Undoes all changes to rows since a savepoint, and returns the layouts to put back, in that
    /// order.
    pub fn roll_back_to(&mut self, env: Env, savepoint: Savepoint) -> Vec<OldLayout> {
        let mut layouts = Vec::new();
        for entry in self.entries_since(savepoint).into_iter().rev() {
            match entry {
                Entry::Disks(change, amps) => {
                    for id in amps {
                        self.amp(env, id).disk.undo(change);
                        self.ledger.settle(&mut self.amps[id.index()]);
                    }
                }
                Entry::Identity(column, next) => drop(self.ledger.put_identity(column, next)),
                Entry::Layout(old) => layouts.push(old),
            }
        }
        layouts
    }

    /// Makes the changes since a savepoint permanent.
    pub fn keep_since(&mut self, savepoint: Savepoint) {
        for entry in self.entries_since(savepoint) {
            if let Entry::Disks(change, amps) = entry {
                amps.into_iter().for_each(|amp| self.amps[amp.index()].disk.keep(change));
            }
        }
    }

    fn entries_since(&mut self, Savepoint(entries): Savepoint) -> Vec<Entry> {
        let log = &mut self.ledger.undo_log;
        log.split_off(entries.min(log.len()))
    }
}
