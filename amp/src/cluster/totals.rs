//! What is known of the tables over all AMPs: their sizes, and the next identity numbers.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Amp;
use crate::storage::{Resize, Role, SubtableId};
use crate::{Bucket, BucketMap, RowHash, SubtableSize, TableId};

#[derive(Clone, Debug, Default)]
pub struct Totals {
    sizes: BTreeMap<SubtableId, SubtableSize>,
    /// The next number of each identity column that has given one.
    identities: BTreeMap<(TableId, usize), i128>,
    home_hashes: Option<Arc<[RowHash]>>,
    pub growth: Growth,
}

/// Running totals that only ever rise. Between two readings, no AMP's disk has grown by more than
/// their difference.
#[derive(Clone, Copy, Debug, Default)]
pub struct Growth {
    pub bytes: u64,
    /// How often a subtable has grown, or a table has come or changed.
    pub times: u64,
}

impl Totals {
    /// The sum of the AMPs' own subtables.
    pub fn size(&self, id: SubtableId) -> SubtableSize {
        self.sizes.get(&id).copied().unwrap_or_default()
    }

    pub fn next_identity(&self, table: TableId, column: usize) -> Option<i128> {
        self.identities.get(&(table, column)).copied()
    }

    /// Returns the number that it replaces.
    pub fn put_identity(&mut self, column: (TableId, usize), next: Option<i128>) -> Option<i128> {
        match next {
            Some(next) => self.identities.insert(column, next),
            None => self.identities.remove(&column),
        }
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

    /// Brings the totals up to date with one AMP's changes.
    pub fn settle(&mut self, amp: &mut Amp) {
        for Resize { subtable, role, old, new } in amp.disk.take_resized() {
            if new.bytes > old.bytes {
                self.growth.bytes += new.bytes - old.bytes;
                self.growth.times += 1;
            }
            if role == Role::Own {
                let total = self.sizes.entry(subtable).or_default();
                *total += new;
                *total -= old;
                if total.blocks == 0 {
                    self.sizes.remove(&subtable);
                }
            }
        }
    }
}
