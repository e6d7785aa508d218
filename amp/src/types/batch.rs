//! Rows held as columns: the unit of work of every operator.

use std::borrow::Borrow;

use arrow_buffer::BooleanBuffer;

use super::bits::kept_rows;
use super::{Column, DictColumn, Value};

/// Columns of `rows` values each. A batch with no columns still has a row count.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Batch {
    pub columns: Vec<Column>,
    pub rows: usize,
}

impl Batch {
    pub fn new(columns: Vec<Column>, rows: usize) -> Batch {
        debug_assert!(columns.iter().all(|column| column.len() == rows), "ragged batch");
        Batch { columns, rows }
    }

    /// No rows, in `width` columns.
    pub fn empty(width: usize) -> Batch {
        Batch::new(vec![Column::Null(0); width], 0)
    }

    pub fn from_rows(width: usize, rows: &[Vec<Value>]) -> Batch {
        let column = |index: usize| Column::from_values(rows.iter().map(move |row| &row[index]));
        Batch::new((0..width).map(column).collect(), rows.len())
    }

    pub fn is_empty(&self) -> bool {
        self.rows == 0
    }

    pub fn row(&self, row: usize) -> Vec<Value> {
        self.columns.iter().map(|column| column.value(row)).collect()
    }

    pub fn slice(&self, start: usize, rows: usize) -> Batch {
        self.map(rows, |column| column.slice(start, rows))
    }

    pub fn take(&self, rows: &[u32]) -> Batch {
        self.map(rows.len(), |column| column.take(rows))
    }

    /// As [`take`](Self::take), with a row of NULLs for each [`NO_ROW`](super::NO_ROW).
    pub fn take_or_null(&self, rows: &[u32]) -> Batch {
        self.map(rows.len(), |column| column.take_or_null(rows))
    }

    pub fn filter(&self, keep: &BooleanBuffer) -> Batch {
        kept_rows(keep).map_or_else(|| self.clone(), |rows| self.take(&rows))
    }

    pub fn project(&self, columns: &[usize]) -> Batch {
        Batch::new(columns.iter().map(|&index| self.columns[index].clone()).collect(), self.rows)
    }

    /// See [`Column::compact`].
    pub fn compact(&self) -> Batch {
        self.map(self.rows, Column::compact)
    }

    /// See [`Column::narrowed`].
    pub fn narrowed(&self) -> Batch {
        self.map(self.rows, Column::narrowed)
    }

    /// Gives text of few values a dictionary, if a join is to repeat it in about `joined_rows`
    /// rows. Later steps then work on each distinct text once.
    pub fn prepare_to_repeat(&mut self, joined_rows: u64) {
        const MIN_REPEATS: u64 = 8;
        if joined_rows < MIN_REPEATS * self.rows as u64 {
            return;
        }
        for column in &mut self.columns {
            if let Column::Text(array) = column
                && let Some(dict) = DictColumn::for_repeating(array)
            {
                *column = Column::Dict(dict);
            }
        }
    }

    /// The parts' rows end to end. No parts give a batch with no columns.
    pub fn concat<P: Borrow<Batch>>(parts: &[P]) -> Batch {
        if let [only] = parts {
            return only.borrow().clone();
        }
        let rows = parts.iter().map(|part| part.borrow().rows).sum();
        Self::combine(parts, rows, |columns| Column::concat(columns))
    }

    /// For each `(part, row)`, that row of that part.
    pub fn interleave<P: Borrow<Batch>>(parts: &[P], picks: &[(u32, u32)]) -> Batch {
        Self::combine(parts, picks.len(), |columns| Column::interleave(columns, picks))
    }

    pub fn memory_bytes(&self) -> usize {
        self.columns.iter().map(Column::memory_bytes).sum()
    }

    fn map(&self, rows: usize, change: impl Fn(&Column) -> Column) -> Batch {
        Batch::new(self.columns.iter().map(change).collect(), rows)
    }

    pub(super) fn combine<P: Borrow<Batch>>(
        parts: &[P],
        rows: usize,
        merge: impl Fn(&[&Column]) -> Column,
    ) -> Batch {
        let width = parts.first().map_or(0, |part| part.borrow().columns.len());
        let column = |index: usize| {
            merge(&parts.iter().map(|part| &part.borrow().columns[index]).collect::<Vec<_>>())
        };
        Batch::new((0..width).map(column).collect(), rows)
    }
}
