//! An AMP's block cache: it holds no data, only which blocks were used last.

use std::collections::BTreeMap;

use ahash::AHashMap;

use super::BlockAddress;

#[derive(Debug, Default)]
pub(super) struct Cache {
    capacity_bytes: u64,
    held_bytes: u64,
    clock: u64,
    last_use: AHashMap<BlockAddress, u64>,
    /// Each block and its bytes, least recently used first.
    by_age: BTreeMap<u64, (BlockAddress, u64)>,
}

impl Cache {
    pub fn capacity_bytes(&self) -> u64 {
        self.capacity_bytes
    }

    pub fn resize(&mut self, capacity_bytes: u64) {
        self.capacity_bytes = capacity_bytes;
        self.evict();
    }

    /// Makes a block the most recently used, and says whether it was there.
    pub fn touch(&mut self, block: BlockAddress, bytes: u64) -> bool {
        self.clock += 1;
        let held =
            self.last_use.insert(block, self.clock).and_then(|time| self.by_age.remove(&time));
        self.by_age.insert(self.clock, (block, bytes));
        self.held_bytes = self.held_bytes + bytes - held.map_or(0, |(_, bytes)| bytes);
        self.evict();
        held.is_some()
    }

    fn evict(&mut self) {
        while self.held_bytes > self.capacity_bytes
            && let Some((_, (block, bytes))) = self.by_age.pop_first()
        {
            self.last_use.remove(&block);
            self.held_bytes -= bytes;
        }
    }
}
