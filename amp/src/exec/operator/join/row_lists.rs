//! Where the rows of each key lie in the input that a join holds.

use std::ops::Range;

/// The build rows, arranged so that those of each key are together and in their own order.
pub(super) struct RowLists {
    /// Where each key's list starts, then the end of the last. `None` if every key has one row.
    pub starts: Option<Vec<u32>>,
    /// The row at each position. `None` if no row had to move.
    pub rows: Option<Vec<u32>>,
    pub keys: usize,
}

impl RowLists {
    pub fn by_id(ids: &[u32], keys: usize) -> RowLists {
        if keys == ids.len() {
            return RowLists { starts: None, rows: None, keys };
        }
        let mut starts = vec![0_u32; keys + 1];
        ids.iter().for_each(|&id| starts[id as usize + 1] += 1);
        (0..keys).for_each(|id| starts[id + 1] += starts[id]);
        let rows = (!ids.is_sorted()).then(|| {
            let (mut rows, mut next) = (vec![0; ids.len()], starts.clone());
            for (&id, row) in ids.iter().zip(0..) {
                rows[next[id as usize] as usize] = row;
                next[id as usize] += 1;
            }
            rows
        });
        RowLists { starts: Some(starts), rows, keys }
    }

    /// Whether each key's id is the number of its one row.
    pub fn ids_are_rows(&self) -> bool {
        self.starts.is_none() && self.rows.is_none()
    }

    #[inline]
    pub fn positions(&self, id: u32) -> Range<u32> {
        self.starts
            .as_ref()
            .map_or(id..id + 1, |starts| starts[id as usize]..starts[id as usize + 1])
    }

    #[inline]
    pub fn count(&self, id: u32) -> usize {
        self.positions(id).len()
    }

    /// The rows of these keys, with repeats.
    pub fn total(&self, ids: &[u32]) -> usize {
        if self.starts.is_none() { ids.len() } else { ids.iter().map(|&id| self.count(id)).sum() }
    }

    /// The most rows that one key has, or 1.
    pub fn longest(&self) -> usize {
        let starts = self.starts.as_deref().unwrap_or_default();
        starts.windows(2).map(|pair| (pair[1] - pair[0]) as usize).max().unwrap_or(1)
    }

    /// The rows of these keys, ascending and each once, with their keys' ids.
    pub fn rows_of(&self, mut ids: Vec<u32>) -> Vec<(u32, u32)> {
        ids.sort_unstable();
        ids.dedup();
        let listed = |id: u32| self.positions(id).map(move |at| (self.row(at), id));
        let mut rows: Vec<_> = ids.into_iter().flat_map(listed).collect();
        rows.sort_unstable();
        rows
    }

    #[inline]
    pub fn row(&self, position: u32) -> u32 {
        self.rows.as_ref().map_or(position, |rows| rows[position as usize])
    }

    #[inline]
    pub fn first_row(&self, id: u32) -> usize {
        self.row(self.positions(id).start) as usize
    }
}
