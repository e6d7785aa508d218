//! Where each sorted row stands: its partition, the rows that tie with it, and its frame.

use std::ops::Range;

use crate::exec::operator::keys::KeyComparer;
use crate::{Column, Frame, FrameBound};

pub(super) struct Places {
    pub partitions: Vec<Range<usize>>,
    /// The runs of rows that tie, none of which crosses a partition's border.
    ties: Vec<Range<usize>>,
}

pub(super) struct Place {
    pub row: usize,
    pub partition: Range<usize>,
    pub peers: Range<usize>,
    pub dense_rank: usize,
}

impl Places {
    pub fn new(partition_keys: &[Column], order_keys: &[Column], rows: usize) -> Self {
        let partitions = split(std::slice::from_ref(&(0..rows)), partition_keys);
        Places { ties: split(&partitions, order_keys), partitions }
    }

    /// One for each row, in order.
    pub fn iter(&self) -> impl Iterator<Item = Place> + '_ {
        let (mut partition, mut dense_rank) = (0, 0);
        self.ties.iter().flat_map(move |peers| {
            if peers.start == self.partitions[partition].end {
                (partition, dense_rank) = (partition + 1, 0);
            }
            dense_rank += 1;
            let partition = &self.partitions[partition];
            peers.clone().map(move |row| Place {
                row,
                partition: partition.clone(),
                peers: peers.clone(),
                dense_rank,
            })
        })
    }
}

/// Cuts each range wherever the keys change.
fn split(ranges: &[Range<usize>], keys: &[Column]) -> Vec<Range<usize>> {
    let (comparer, mut runs) = (KeyComparer::new(keys, keys), Vec::new());
    for range in ranges {
        let mut start = range.start;
        for end in range.start + 1..=range.end {
            if end == range.end || comparer.compare(end - 1, end).is_ne() {
                runs.push(start..end);
                start = end;
            }
        }
    }
    runs
}

impl Place {
    /// Neither end ever moves back from one row to the next.
    pub fn frame(&self, frame: Frame) -> Range<usize> {
        let shifted = |row: usize, by: i64| {
            row.saturating_add_signed(by as isize).clamp(self.partition.start, self.partition.end)
        };
        let start = match frame.start {
            FrameBound::Unbounded => self.partition.start,
            FrameBound::Rows(by) => shifted(self.row, by),
            FrameBound::Peers => self.peers.start,
        };
        let end = match frame.end {
            FrameBound::Unbounded => self.partition.end,
            FrameBound::Rows(by) => shifted(self.row + 1, by),
            FrameBound::Peers => self.peers.end,
        };
        start..end.max(start)
    }
}
