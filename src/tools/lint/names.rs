//! Tables, columns, values and shares, as a finding words them and as its SQL spells them.

use amp::{DataType, Value};
use parser::quote_identifier;

use crate::render::output::text::abridged;
use crate::sql::catalog::{Table, qualified};

/// With its database, so that a fix runs from any other.
pub fn table_sql(table: &Table) -> String {
    qualified(&table.database, &table.name)
}

/// As in `orders.customer`.
pub fn column(table: &Table, column: usize) -> String {
    qualified(&table.name, &table.columns[column].name)
}

/// As in `(region, day)`.
pub fn columns(table: &Table, columns: &[usize]) -> String {
    let names: Vec<_> =
        columns.iter().map(|column| quote_identifier(&table.columns[*column].name)).collect();
    format!("({})", names.join(", "))
}

/// As in `sales.orders (region, day)`.
pub fn key(table: &Table, key: &[usize]) -> String {
    format!("{} {}", table_sql(table), columns(table, key))
}

/// As in `7` or `('north', 7)`.
pub fn values(values: &[Value], types: impl IntoIterator<Item = DataType>) -> String {
    let texts: Vec<_> =
        values.iter().zip(types).map(|(value, ty)| abridged(&value.to_sql(ty), 40)).collect();
    if let [only] = &texts[..] { only.clone() } else { format!("({})", texts.join(", ")) }
}

pub fn percent(part: u64, whole: u64) -> String {
    format!("{:.0}%", 100.0 * part as f64 / whole.max(1) as f64)
}

pub fn collect_statistics(table: &Table, groups: &[Vec<usize>]) -> String {
    let groups: Vec<_> =
        groups.iter().map(|group| format!("COLUMN {}", columns(table, group))).collect();
    format!("COLLECT STATISTICS {} ON {};", groups.join(", "), table_sql(table))
}
