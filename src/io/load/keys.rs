//! Finds the rows that repeat a unique key of an earlier row of the file.
//!
//! It keeps every key in memory, so it runs only if such rows may be set aside, or to place one
//! that failed.

use ahash::{AHashMap, RandomState};
use amp::key::value_key;
use amp::{Batch, Value};

use crate::error::{Code, Error};
use crate::io::part::{Fault, Faults};
use crate::sql::catalog::Table;

pub struct UniqueKeys<'a> {
    table: &'a Table,
    keys: Vec<Key>,
    row_word: &'static str,
}

struct Key {
    columns: Vec<usize>,
    code: Code,
    /// The line of the row that has each value, and a hash of that row.
    seen: AHashMap<Vec<Value>, (u64, u64)>,
}

impl<'a> UniqueKeys<'a> {
    pub fn of(table: &'a Table, row_word: &'static str) -> Self {
        let whole = table.layout.indexes.iter().filter(|index| index.condition.is_none());
        let secondary = whole.map(|index| (&index.key, Code::SecondaryIndexViolation));
        let all = [(&table.layout.primary, Code::DuplicatePrimaryKey)].into_iter().chain(secondary);
        let keys = all.filter(|(key, _)| key.unique).map(|(key, code)| {
            let ordering = key.order_columns.iter().map(|(column, _)| column);
            Key {
                columns: key.hash_columns.iter().chain(ordering).copied().collect(),
                code,
                seen: AHashMap::new(),
            }
        });
        // An identity has no number yet.
        let is_known =
            |key: &Key| key.columns.iter().all(|&at| table.columns[at].identity.is_none());
        Self { table, keys: keys.filter(is_known).collect(), row_word }
    }

    /// Rows that have a fault already are passed over, and so is a duplicate row, which a SET table
    /// drops.
    pub fn add(&mut self, batch: &Batch, lines: &[u64], faults: &mut Faults) {
        if self.keys.is_empty() {
            return;
        }
        let columns = &self.table.columns;
        let drops_duplicates =
            self.table.layout.is_set && columns.iter().all(|column| column.identity.is_none());
        let hasher = RandomState::with_seeds(1, 2, 3, 4);
        for (row, &line) in lines.iter().enumerate() {
            if faults.contains_key(&row) {
                continue;
            }
            let compared = |at: usize| value_key(&batch.columns[at].value(row), columns[at].ty);
            let whole: Vec<Value> = (0..columns.len()).map(compared).collect();
            let hash = hasher.hash_one(&whole);
            let values =
                |key: &Key| key.columns.iter().map(|&at| whole[at].clone()).collect::<Vec<_>>();
            match self.keys.iter().find_map(|key| Some((key, *key.seen.get(&values(key))?))) {
                None => {
                    for key in &mut self.keys {
                        key.seen.insert(values(key), (line, hash));
                    }
                }
                Some((_, (_, earlier))) if drops_duplicates && earlier == hash => {}
                Some((key, (first, _))) => {
                    let error = Error::new(
                        key.code,
                        format!("It repeats the unique key of {} {first}.", self.row_word),
                    );
                    let name = |&at: &usize| columns[at].name.to_string();
                    let text = |&at: &usize| batch.columns[at].value(row).to_text(columns[at].ty);
                    let column =
                        Some(key.columns.iter().map(name).collect::<Vec<_>>().join(", ").into());
                    let value = Some(key.columns.iter().map(text).collect::<Vec<_>>().join(", "));
                    faults.insert(row, Fault { column, value, ..error.into() });
                }
            }
        }
    }
}
