//! The SQL that advice and findings have in common. No statement ends in a semicolon.

use parser::{quote_identifier as quoted, quote_string};

use super::workload::Key;
use crate::sql::catalog::{IndexKind, Table, qualified};

/// With its database, so that a script runs from any other. A volatile table is always the user's.
pub fn table_sql(table: &Table) -> String {
    if table.is_volatile() {
        quoted(&table.name).into_owned()
    } else {
        qualified(&table.database, &table.name)
    }
}

/// As in `a, b`.
pub fn quoted_names(table: &Table, columns: &[usize]) -> String {
    columns.iter().map(|column| quoted(&table.columns[*column].name)).collect::<Vec<_>>().join(", ")
}

/// As in `(a, b)`.
pub fn column_list(table: &Table, columns: &[usize]) -> String {
    format!("({})", quoted_names(table, columns))
}

/// `None` if there are no keys.
pub fn collect_statistics<'a>(
    table: &Table,
    keys: impl IntoIterator<Item = &'a Key>,
) -> Option<String> {
    let targets: Vec<String> =
        keys.into_iter().map(|key| format!("COLUMN {}", column_list(table, key))).collect();
    let name = table_sql(table);
    (!targets.is_empty()).then(|| format!("COLLECT STATISTICS {} ON {name}", targets.join(", ")))
}

/// Of the index at this position among the table's.
pub fn drop_index(table: &Table, position: usize) -> String {
    let (index, name) = (&table.indexes[position], table_sql(table));
    let columns: Vec<usize> = table.layout.indexes[position].key.columns().collect();
    match &index.name {
        Some(index_name) if index.kind == IndexKind::Join => {
            format!("DROP JOIN INDEX {}", qualified(&table.database, index_name))
        }
        Some(index_name) => format!("DROP INDEX {} ON {name}", quoted(index_name)),
        None => format!("DROP INDEX {} ON {name}", column_list(table, &columns)),
    }
}

/// Those of the table and its columns, which neither its definition nor a copy of it has.
pub fn comments(table: &Table) -> Vec<String> {
    let name = table_sql(table);
    let comment =
        |object: String, text: &str| format!("COMMENT ON {object} IS {}", quote_string(text));
    let on_table = table.comment.iter().map(|text| comment(format!("TABLE {name}"), text));
    let on_columns = table.columns.iter().filter_map(|column| {
        let text = column.comment.as_ref()?;
        Some(comment(format!("COLUMN {name}.{}", quoted(&column.name)), text))
    });
    on_table.chain(on_columns).collect()
}
