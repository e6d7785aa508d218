//! A hash table of ids, whose keys the caller keeps.
//!
//! A slot holds 32 bits of its key's hash beside the id. So a key is read only when it is all but
//! sure to match, and growing reads no key.

use std::hint::black_box;

use crate::NO_ROW;

const EMPTY: u64 = u64::MAX;
const MIN_SLOTS: usize = 8;
/// Up to this many keys and their slots stay in the processor's cache.
const CACHED_KEYS: usize = 4096;

/// At most half full, so a search always ends.
#[derive(Default)]
pub struct HashSlots {
    slots: Vec<u64>,
    len: usize,
}

impl HashSlots {
    /// Makes room for so many ids in all.
    #[inline]
    pub fn reserve(&mut self, ids: usize) {
        if 2 * ids > self.slots.len() {
            self.resize((2 * ids).next_power_of_two().max(MIN_SLOTS));
        }
    }

    fn resize(&mut self, slots: usize) {
        let old = std::mem::replace(&mut self.slots, vec![EMPTY; slots]);
        for slot in old.into_iter().filter(|&slot| slot != EMPTY) {
            if let Err(free) = self.search((slot >> 32) as u32, |_| false) {
                self.slots[free] = slot;
            }
        }
    }

    /// Reads the slots at which these hashes start, and then the keys there, which `read_key` may
    /// be asked for by any id in use. The reads do not wait for each other, as those of the
    /// searches that follow would.
    #[inline(always)]
    pub fn prefetch(&self, hashes: &[u32], read_key: impl Fn(u32) -> i64) {
        if self.len > CACHED_KEYS {
            let id_at =
                |&hash: &u32| (self.slots[self.start(hash)] as u32).min(self.len as u32 - 1);
            black_box(hashes.iter().map(id_at).fold(0, |all, id| all ^ read_key(id)));
        }
    }

    #[inline(always)]
    pub fn find(&self, hash: u32, is_key: impl Fn(u32) -> bool) -> u32 {
        if self.len == 0 { NO_ROW } else { self.search(hash, is_key).unwrap_or(NO_ROW) }
    }

    /// The key's id, which for a new key is the number of those before it.
    #[inline(always)]
    pub fn insert(&mut self, hash: u32, is_key: impl Fn(u32) -> bool) -> u32 {
        self.reserve(self.len + 1);
        self.search(hash, is_key).unwrap_or_else(|free| {
            self.slots[free] = u64::from(hash) << 32 | self.len as u64;
            self.len += 1;
            (self.len - 1) as u32
        })
    }

    /// By the hash's high bits, so that growing fills the new slots in order.
    #[inline(always)]
    fn start(&self, hash: u32) -> usize {
        ((u128::from(hash) * self.slots.len() as u128) >> 32) as usize
    }

    /// The key's id, or else the free slot for it.
    #[inline(always)]
    fn search(&self, hash: u32, is_key: impl Fn(u32) -> bool) -> Result<u32, usize> {
        let mut at = self.start(hash);
        loop {
            match self.slots[at] {
                EMPTY => return Err(at),
                slot if (slot >> 32) as u32 == hash && is_key(slot as u32) => {
                    return Ok(slot as u32);
                }
                _ => at = (at + 1) & (self.slots.len() - 1),
            }
        }
    }
}
