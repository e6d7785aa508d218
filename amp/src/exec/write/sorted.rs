//! What reached one AMP for a subtable, put in that subtable's order.

use super::Placed;
use crate::storage::{Keys, RowId, Shape};
use crate::types::Permutation;
use crate::{Batch, Column};

pub struct Sorted {
    pub rows: Batch,
    pub ids: Vec<RowId>,
}

impl Sorted {
    pub fn new(shape: &Shape, mut placed: Vec<Batch>) -> Self {
        placed.retain(|part| !part.is_empty());
        if placed.iter().map(|part| part.rows).sum::<usize>() > 1 {
            return Self::of_many(shape, placed);
        }
        let nothing = || (Batch::empty(shape.fields.len()), Vec::new());
        let (rows, ids) = placed.pop().map_or_else(nothing, Placed::split);
        Self { rows, ids }
    }

    /// Frees each column of the parts once it is sorted, so that the rows are not in memory twice.
    fn of_many(shape: &Shape, placed: Vec<Batch>) -> Self {
        let (mut parts, mut ids) = (Vec::new(), Vec::new());
        for (rows, more_ids) in placed.into_iter().map(Placed::split) {
            parts.push(rows);
            ids.extend(more_ids);
        }
        let whole_column = |&(at, _): &(usize, _)| {
            Column::concat(&parts.iter().map(|part| &part.columns[at]).collect::<Vec<_>>())
        };
        let ordering: Vec<Column> = shape.order_columns.iter().map(whole_column).collect();
        let order = Keys::whole(shape, &ids, &ordering).sorted_order(shape);
        if order.is_sorted() {
            return Self { rows: Batch::concat(&parts), ids };
        }
        ids = order.iter().map(|&row| ids[row as usize]).collect();
        let (permutation, mut columns) = (Permutation::of_order(order), Vec::new());
        while !parts[0].columns.is_empty() {
            let last: Vec<Column> =
                parts.iter_mut().filter_map(|part| part.columns.pop()).collect();
            columns.push(permutation.column(&last.iter().collect::<Vec<_>>()));
        }
        columns.reverse();
        Self { rows: Batch::new(columns, ids.len()), ids }
    }

    pub fn take(&mut self, rows: &[u32]) {
        self.rows = self.rows.take(rows);
        self.ids = rows.iter().map(|&row| self.ids[row as usize]).collect();
    }
}
