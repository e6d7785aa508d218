//! A table in the making: for each column its distinct values, and for each row which of them it
//! has.

use ahash::AHashMap;
use amp::{Batch, Column, NO_ROW, Value};

use super::tally::Tally;

/// A row's value, as a position in its column's tally.
pub type Code = u32;
/// The row has no value yet.
pub const OPEN: Code = NO_ROW;

pub struct Grid {
    pub rows: usize,
    pub tallies: Vec<Tally>,
    pub codes: Vec<Vec<Code>>,
}

impl Grid {
    pub fn new(rows: usize, tallies: Vec<Tally>) -> Self {
        Self { rows, codes: vec![vec![OPEN; rows]; tallies.len()], tallies }
    }

    pub fn value(&self, column: usize, row: usize) -> &Value {
        self.tallies[column]
            .entries
            .get(self.codes[column][row] as usize)
            .map_or(&Value::Null, |(value, _)| value)
    }

    pub fn open_rows(&self, column: usize) -> Vec<usize> {
        (0..self.rows).filter(|row| self.codes[column][*row] == OPEN).collect()
    }

    /// How many more rows each of the column's values is to get.
    pub fn needs(&self, column: usize) -> Vec<usize> {
        let mut needs: Vec<usize> =
            self.tallies[column].entries.iter().map(|(_, rows)| *rows).collect();
        for code in &self.codes[column] {
            needs
                .get_mut(*code as usize)
                .into_iter()
                .for_each(|need| *need = need.saturating_sub(1));
        }
        needs
    }

    /// Numbers the rows' combinations of these columns from 0, in order of first appearance, and
    /// counts them.
    pub fn classes(&self, columns: &[usize]) -> (Vec<u32>, usize) {
        let (mut classes, mut count) = (vec![0; self.rows], self.rows.min(1));
        for column in columns {
            if count == self.rows {
                break;
            }
            let mut numbers: AHashMap<(u32, Code), u32> = AHashMap::new();
            for (class, code) in classes.iter_mut().zip(&self.codes[*column]) {
                let next = numbers.len() as u32;
                *class = *numbers.entry((*class, *code)).or_insert(next);
            }
            count = numbers.len();
        }
        (classes, count)
    }

    /// For each row, whether an earlier one agrees with it on these columns.
    pub fn repeats(&self, columns: &[usize]) -> Vec<bool> {
        let mut seen = 0;
        let is_repeat = |class: u32| {
            let is_new = class == seen;
            seen += u32::from(is_new);
            !is_new
        };
        self.classes(columns).0.into_iter().map(is_repeat).collect()
    }

    pub fn batch(&self, columns: &[usize]) -> Batch {
        let column = |column: &usize| {
            Column::from_values(self.tallies[*column].entries.iter().map(|(value, _)| value))
                .take_or_null(&self.codes[*column])
        };
        Batch::new(columns.iter().map(column).collect(), self.rows)
    }

    pub fn remove(&mut self, is_removed: &[bool]) {
        for codes in &mut self.codes {
            let mut verdicts = is_removed.iter();
            codes.retain(|_| verdicts.next() == Some(&false));
        }
        self.rows -= is_removed.iter().filter(|is_removed| **is_removed).count();
    }
}
