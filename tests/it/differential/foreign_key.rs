//! Random foreign keys, from numeric columns of any type to the unique keys of earlier tables.

use super::dice::{Dice, joined};
use super::schema::{Column, Table, names};

#[derive(Clone)]
pub struct ForeignKey {
    pub columns: Vec<Column>,
    pub parent: String,
    pub parent_key: Vec<Column>,
    /// The parent's first keys that these columns can hold. Most new rows take one of them.
    pub known_keys: Vec<Vec<String>>,
}

impl ForeignKey {
    /// `rows_of` answers a query on the parents' rows.
    pub fn random(
        dice: &Dice,
        child: &Table,
        parents: &[Table],
        rows_of: impl Fn(&str) -> Vec<Vec<f64>>,
    ) -> Option<Self> {
        let is_numeric = |column: &Column| column.kind.is_numeric();
        let keys =
            parents.iter().flat_map(|parent| parent.keys.iter().map(move |key| (parent, key)));
        let (parent, parent_key) =
            dice.pick_any(keys.filter(|(_, key)| key.iter().all(is_numeric)))?;
        let candidates: Vec<Column> =
            child.columns.iter().filter(|column| is_numeric(column)).cloned().collect();
        let columns = dice.some(&candidates, parent_key.len()..=parent_key.len());

        let whole = joined(parent_key, " AND ", |column| format!("{} IS NOT NULL", column.name));
        let keys =
            rows_of(&format!("SELECT {} FROM {} WHERE {whole}", names(parent_key), parent.name));
        let storable = keys
            .iter()
            .filter(|key| columns.iter().zip(*key).all(|(column, value)| column.holds(*value)));
        let known_keys =
            storable.map(|key| key.iter().map(|value| format!("({value})")).collect()).collect();
        Some(Self {
            columns,
            parent: parent.name.clone(),
            parent_key: parent_key.clone(),
            known_keys,
        })
    }

    pub fn declaration(&self, child: &str) -> String {
        let (columns, parent_key) = (names(&self.columns), names(&self.parent_key));
        format!(
            "ALTER TABLE {child} ADD FOREIGN KEY ({columns}) REFERENCES {} ({parent_key})",
            self.parent
        )
    }

    /// The condition that joins a child row to its parent, by their aliases.
    pub fn equalities(&self, child: &str, parent: &str) -> String {
        let pairs = self.columns.iter().zip(&self.parent_key);
        joined(pairs, " AND ", |(column, key)| {
            format!("{child}.{} = {parent}.{}", column.name, key.name)
        })
    }

    /// The FROM and WHERE clauses of the rows that have no parent. A key with a NULL in it needs
    /// none.
    pub fn orphans(&self, child: &str, parent: &str) -> String {
        let whole =
            joined(&self.columns, " AND ", |column| format!("c.{} IS NOT NULL", column.name));
        let equalities = self.equalities("c", "p");
        format!(
            "FROM {child} AS c WHERE {whole} \
             AND NOT EXISTS (SELECT 1 FROM {parent} p WHERE {equalities})"
        )
    }
}
