//! Tables, columns, values and shares, as a finding words them and as its SQL spells them.

use amp::{DataType, Value};

use crate::render::output::text::abridged;
use crate::sql::catalog::{Table, qualified};
use crate::tools::sql_text::{self, column_list, table_sql};
use crate::tools::workload::Key;

/// As in `orders.customer`.
pub fn column(table: &Table, column: usize) -> String {
    qualified(&table.name, &table.columns[column].name)
}

/// As in `sales.orders (region, day)`.
pub fn key(table: &Table, key: &[usize]) -> String {
    format!("{} {}", table_sql(table), column_list(table, key))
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

/// As a request of a fix.
pub fn collect_statistics(table: &Table, keys: &[Key]) -> String {
    sql_text::collect_statistics(table, keys).unwrap_or_default() + ";"
}
