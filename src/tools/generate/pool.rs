//! The values at the other end of a link: those that a table holds, or those that it is going to be
//! given.

use std::rc::Rc;
use std::sync::Arc;

use amp::key::value_key;
use amp::{DataType, Value};

use super::Generator;
use super::axis::carried;
use super::links::Link;
use crate::engine::statistics::distinct_values;
use crate::error::Result;
use crate::sql::catalog::Table;

/// An empty parent is imagined with at most this many rows, or twice its child's.
const IMAGINED_ROWS: usize = 2_000_000;

/// Distinct combinations of some columns, with no NULL.
pub type Keys = Vec<Vec<Value>>;

impl Generator<'_, '_> {
    /// What the child may refer to, in its own types and ascending. Empty if the links form a
    /// circle.
    pub(super) fn parent_keys(&mut self, link: &Link, child_rows: usize) -> Result<Keys> {
        let keys = if self.dispatcher.row_count(&link.parent) > 0 {
            self.held_keys(&link.parent, &link.parent_columns)?
        } else {
            self.imagined_keys(link, child_rows)?
        };
        Ok(converted(
            &keys,
            &types(&link.parent, &link.parent_columns),
            &types(&link.child, &link.columns),
        ))
    }

    /// What the child refers to already, in the parent's types and ascending.
    pub(super) fn child_keys(&mut self, link: &Link) -> Result<Keys> {
        if self.dispatcher.row_count(&link.child) == 0 {
            return Ok(Vec::new());
        }
        let keys = self.held_keys(&link.child, &link.columns)?;
        Ok(converted(
            &keys,
            &types(&link.child, &link.columns),
            &types(&link.parent, &link.parent_columns),
        ))
    }

    /// How many of the child's keys the parent lacks, and how many the child has.
    pub(super) fn orphans(&mut self, link: &Link) -> Result<(usize, usize)> {
        let (theirs, child_keys) =
            (self.parent_keys(link, 0)?, self.held_keys(&link.child, &link.columns)?);
        let types = types(&link.child, &link.columns);
        let child_keys = converted(&child_keys, &types, &types);
        Ok((
            child_keys.iter().filter(|key| theirs.binary_search(key).is_err()).count(),
            child_keys.len(),
        ))
    }

    fn held_keys(&mut self, table: &Arc<Table>, columns: &[usize]) -> Result<Rc<Keys>> {
        let name = (table.id(), columns.to_vec());
        if let Some(keys) = self.held.get(&name) {
            return Ok(keys.clone());
        }
        let values = distinct_values(self.dispatcher, table, columns)?;
        let keys = Rc::new((0..values.rows).map(|row| values.row(row)).collect::<Keys>());
        self.held.insert(name, keys.clone());
        Ok(keys)
    }

    fn imagined_keys(&mut self, link: &Link, child_rows: usize) -> Result<Rc<Keys>> {
        let name = (link.parent.id(), link.parent_columns.clone());
        if self.imagining.contains(&name) {
            return Ok(Rc::default());
        }
        self.imagining.push(name);
        let rows = self.rows_of(&link.parent).min(IMAGINED_ROWS.max(2 * child_rows));
        let keys = if let [column] = link.parent_columns[..] {
            self.tally(&link.parent, column, rows)?
                .values()
                .map(|value| vec![value.clone()])
                .collect()
        } else {
            let grid = self.make_rows(&link.parent, rows)?.grid;
            let key = |row| {
                link.parent_columns.iter().map(|column| grid.value(*column, row).clone()).collect()
            };
            (0..grid.rows).map(key).collect()
        };
        self.imagining.pop();
        Ok(Rc::new(keys))
    }
}

fn types(table: &Table, columns: &[usize]) -> Vec<DataType> {
    columns.iter().map(|column| table.columns[*column].ty).collect()
}

/// As comparison keys of the new types, without those that have a NULL or do not fit.
fn converted(keys: &Keys, from: &[DataType], to: &[DataType]) -> Keys {
    let part = |(value, (from, to)): (&Value, (&DataType, &DataType))| {
        carried(Some(value).filter(|value| !value.is_null())?, *from, *to)
            .map(|value| value_key(&value, *to))
    };
    let mut keys: Keys = keys
        .iter()
        .filter_map(|key| key.iter().zip(from.iter().zip(to)).map(part).collect())
        .collect();
    keys.sort_unstable();
    keys.dedup();
    keys
}
