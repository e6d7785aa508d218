//! How SQL writes a set of a table's columns.

use parser::quote_identifier as quoted;

use crate::sql::catalog::{Table, qualified};
pub use crate::tools::workload::{Key, key_of};

pub fn names(table: &Table, columns: &[usize]) -> String {
    columns.iter().map(|column| quoted(&table.columns[*column].name)).collect::<Vec<_>>().join(", ")
}

/// As in `(a, b)`.
pub fn list(table: &Table, columns: &[usize]) -> String {
    format!("({})", names(table, columns))
}

pub fn collect_statistics<'a>(
    table: &Table,
    keys: impl IntoIterator<Item = &'a Key>,
) -> Option<String> {
    let targets: Vec<String> =
        keys.into_iter().map(|key| format!("COLUMN {}", list(table, key))).collect();
    let name = qualified(&table.database, &table.name);
    (!targets.is_empty()).then(|| format!("COLLECT STATISTICS {} ON {name}", targets.join(", ")))
}
