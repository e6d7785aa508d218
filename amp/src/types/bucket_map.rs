//! The hash map: which AMP owns each bucket.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Bucket, RowHash};

const CLUSTER_AMPS: usize = 2;

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct AmpId(pub u32);

impl AmpId {
    pub fn new(index: usize) -> AmpId {
        AmpId(index as u32)
    }

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl fmt::Display for AmpId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Cheap to make and to clone. A fresh map is a formula; a reconfigured one is a table.
#[derive(Clone, PartialEq, Eq)]
pub struct BucketMap {
    amps: usize,
    history: Arc<[usize]>,
    table: Option<Arc<[u16]>>,
    down: Vec<AmpId>,
}

impl BucketMap {
    /// The map of a fresh system of 1 to 65,536 AMPs.
    pub fn new(amps: usize) -> BucketMap {
        assert!((1..=1 << 16).contains(&amps), "the AMP count is checked by the caller");
        BucketMap { amps, history: Arc::new([amps]), table: None, down: Vec::new() }
    }

    #[inline]
    pub fn amps(&self) -> usize {
        self.amps
    }

    /// The AMP counts that the map has had. `new` with the first and `reconfigured` with each of
    /// the rest make it again.
    pub fn history(&self) -> &[usize] {
        &self.history
    }

    #[inline]
    pub fn amp_of(&self, hash: RowHash) -> AmpId {
        self.amp_of_bucket(hash.bucket())
    }

    #[inline]
    pub fn amp_of_bucket(&self, bucket: Bucket) -> AmpId {
        match &self.table {
            Some(table) => AmpId(table[bucket.0 as usize].into()),
            None => {
                AmpId(((u64::from(scramble(bucket.0)) * self.amps as u64) >> Bucket::BITS) as u32)
            }
        }
    }

    pub fn fallback_amp_of_bucket(&self, bucket: Bucket) -> AmpId {
        self.fallback_amp(self.amp_of_bucket(bucket))
    }

    /// The AMP that keeps this one's fallback copy: the next of its cluster. In a system of one,
    /// itself.
    pub fn fallback_amp(&self, owner: AmpId) -> AmpId {
        let cluster = self.cluster_of(owner);
        AmpId::new(cluster.start + (owner.index() - cluster.start + 1) % cluster.len())
    }

    #[inline]
    pub fn is_down(&self, amp: AmpId) -> bool {
        self.down.contains(&amp)
    }

    pub fn any_down(&self) -> bool {
        !self.down.is_empty()
    }

    pub(crate) fn set_down(&mut self, amp: AmpId, is_down: bool) {
        self.down.retain(|&other| other != amp);
        self.down.extend(is_down.then_some(amp));
    }

    /// The AMPs that hold each other's fallback copies. The last cluster takes in any left over.
    pub fn cluster_of(&self, amp: AmpId) -> Range<usize> {
        let last_start = (self.amps / CLUSTER_AMPS).saturating_sub(1) * CLUSTER_AMPS;
        let start = (amp.index() / CLUSTER_AMPS * CLUSTER_AMPS).min(last_start);
        start..if start == last_start { self.amps } else { start + CLUSTER_AMPS }
    }

    /// An even map for `amps` AMPs, in which only the buckets that must move have moved.
    pub fn reconfigured(&self, amps: usize) -> BucketMap {
        assert!((1..=1 << 16).contains(&amps), "the AMP count is checked by the caller");
        let mut table: Vec<u16> =
            (0..Bucket::COUNT).map(|b| self.amp_of_bucket(Bucket(b)).0 as u16).collect();
        let mut surplus = vec![0_i64; amps.max(self.amps)];
        table.iter().for_each(|&amp| surplus[usize::from(amp)] += 1);

        // The fullest AMPs take the odd buckets, which saves moving those.
        let mut by_load: Vec<usize> = (0..amps).collect();
        by_load.sort_by_key(|&amp| -surplus[amp]);
        for (rank, amp) in by_load.into_iter().enumerate() {
            surplus[amp] -= (table.len() / amps) as i64 + i64::from(rank < table.len() % amps);
        }

        // Scrambled order keeps the moved buckets from forming ranges, which would show as skew.
        let mut receiver = 0;
        for bucket in (0..Bucket::COUNT).map(scramble) {
            let owner = &mut table[bucket as usize];
            if surplus[usize::from(*owner)] > 0 {
                while surplus[receiver] >= 0 {
                    receiver += 1;
                }
                surplus[usize::from(*owner)] -= 1;
                surplus[receiver] += 1;
                *owner = receiver as u16;
            }
        }
        let history = self.history.iter().copied().chain([amps]).collect();
        BucketMap { amps, history, table: Some(table.into()), down: Vec::new() }
    }
}

impl fmt::Debug for BucketMap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("BucketMap").field(&self.history).finish()
    }
}

/// A permutation of the buckets. The hash of an integer is linear, so without it consecutive keys
/// would show false skew or false locality.
#[inline]
fn scramble(bucket: u32) -> u32 {
    let round =
        |x: u32, multiplier: u32| (x ^ (x >> 10)).wrapping_mul(multiplier) & (Bucket::COUNT - 1);
    let x = round(round(bucket, 0x9E375), 0x85EBD);
    x ^ (x >> 10)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fallback_is_on_another_amp_of_the_cluster() {
        for map in [2, 3, 5, 8, 11].map(BucketMap::new) {
            for bucket in (0..500).map(Bucket) {
                let (owner, fallback) =
                    (map.amp_of_bucket(bucket), map.fallback_amp_of_bucket(bucket));
                assert_ne!(owner, fallback);
                assert_eq!(map.cluster_of(owner), map.cluster_of(fallback));
            }
        }
    }

    #[test]
    fn growing_moves_only_the_buckets_of_the_added_amps() {
        let before = BucketMap::new(3);
        let after = before.reconfigured(4);
        let mut owned = [0; 4];
        for bucket in (0..Bucket::COUNT).map(Bucket) {
            let owner = after.amp_of_bucket(bucket);
            assert!(owner == AmpId(3) || owner == before.amp_of_bucket(bucket));
            owned[owner.index()] += 1;
        }
        assert_eq!(owned, [Bucket::COUNT / 4; 4]);
    }
}
