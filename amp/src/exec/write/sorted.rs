//! What reached one AMP for a subtable, put in that subtable's order.

use super::{Placed, joined};
use crate::Batch;
use crate::storage::{Keys, RowId, Shape};

pub struct Sorted {
    pub rows: Batch,
    pub ids: Vec<RowId>,
}

impl Sorted {
    pub fn new(shape: &Shape, placed: Vec<Batch>) -> Self {
        let Some((rows, ids)) = joined(placed).map(Placed::split) else {
            return Self { rows: Batch::empty(shape.fields.len()), ids: Vec::new() };
        };
        let mut sorted = Self { rows, ids };
        if sorted.ids.len() > 1 {
            let order = Keys::of_rows(shape, &sorted.ids, &sorted.rows).sorted_order(shape);
            if !order.is_sorted() {
                sorted.take(&order);
            }
        }
        sorted
    }

    pub fn take(&mut self, rows: &[u32]) {
        self.rows = self.rows.take(rows);
        self.ids = rows.iter().map(|&row| self.ids[row as usize]).collect();
    }
}
