//! The DDL that makes an object again: SHOW's text, which the dictionary lists too.
//!
//! The text leaves nothing to a setting's default, so it makes the same table under any profile.

use amp::{IndexLayout, KeyLayout, TextKind};
use parser::{quote_identifier as quoted, quote_string as literal};

use super::column_partitions::partitioning_levels;
use crate::sql::catalog::{
    Catalog, CheckConstraint, ForeignKey, Generated, Index, IndexKind, KeyConstraint, Object,
    OnCommit, Table, TableKind, qualified,
};

const INDENT: &str = "\n      ";

pub fn object_text(catalog: &Catalog, object: &Object) -> String {
    match object {
        Object::Table(table) => table_text(catalog, table),
        Object::View(view) => view.text.statement(),
        Object::Macro(definition) => definition.text.statement(),
        Object::Routine(routine) => routine.source.clone(),
    }
}

/// Indexes that CREATE TABLE has no clause for follow as statements of their own.
fn table_text(catalog: &Catalog, table: &Table) -> String {
    let mut constraints: Vec<String> = indexes(table)
        .filter_map(|(index, layout)| index_constraint(table, index, layout))
        .collect();
    constraints.extend(table.foreign_keys.iter().map(|key| foreign_key(catalog, table, key)));
    let clauses: Vec<String> = indexes(table)
        .filter(|(index, _)| {
            index.constraint.is_none() && matches!(index.kind, IndexKind::Usi | IndexKind::Nusi)
        })
        .map(|(index, layout)| index_clause(table, index, layout))
        .collect();
    let ordered = indexes(table)
        .filter(|(index, _)| index.constraint.is_none() && index.kind == IndexKind::Ordered);
    let mut statements = vec![create_table(table, constraints, clauses)];
    statements.extend(ordered.map(|(index, _)| index_text(table, index)));
    statements.join("\n")
}

/// The statement that adds this index to its table.
pub fn index_text(table: &Table, index: &Index) -> String {
    let Some(layout) = table.layout.index(index.id) else { return String::new() };
    let table_name = qualified(&table.database, &table.name);
    if let Some(constraint) = index_constraint(table, index, layout) {
        return format!("ALTER TABLE {table_name} ADD {constraint};");
    }
    match index.kind {
        IndexKind::Usi | IndexKind::Nusi => {
            format!("CREATE {} ON {table_name};", index_clause(table, index, layout))
        }
        IndexKind::Ordered => {
            let (unique, name) = (unique(&layout.key), index_name(index.name.as_deref()));
            let included = match layout.included.as_slice() {
                [] => String::new(),
                columns => format!(" INCLUDE {}", column_list(table, columns)),
            };
            format!(
                "CREATE {unique}INDEX {name}ON {table_name} {}{included};",
                key_columns(table, &layout.key)
            )
        }
        IndexKind::Join => {
            let name = qualified(&table.database, index.name.as_deref().unwrap_or_default());
            let columns: Vec<usize> =
                layout.key.columns().chain(layout.included.iter().copied()).collect();
            let alias = index
                .alias
                .as_deref()
                .map(|alias| format!(" {}", quoted(alias)))
                .unwrap_or_default();
            let condition = index
                .condition
                .as_ref()
                .map(|sql| format!("\nWHERE {}", sql.text))
                .unwrap_or_default();
            format!(
                "CREATE JOIN INDEX {name} AS\nSELECT {}\nFROM \
                 {table_name}{alias}{condition}\n{}PRIMARY INDEX {};",
                column_names(table, &columns),
                unique(&layout.key),
                column_list(table, &layout.key.hash_columns),
            )
        }
    }
}

fn indexes(table: &Table) -> impl Iterator<Item = (&Index, &IndexLayout)> {
    table.indexes.iter().zip(&table.layout.indexes)
}

fn create_table(table: &Table, constraints: Vec<String>, index_clauses: Vec<String>) -> String {
    let (lifetime, on_commit) = match table.kind {
        TableKind::Permanent | TableKind::System => ("", None),
        TableKind::Volatile(on_commit) => ("VOLATILE ", Some(on_commit)),
        TableKind::GlobalTemporary(on_commit) => ("GLOBAL TEMPORARY ", Some(on_commit)),
    };
    let kind = if table.layout.is_set { "SET" } else { "MULTISET" };
    let name = if table.is_volatile() {
        quoted(&table.name).into_owned()
    } else {
        qualified(&table.database, &table.name)
    };
    let mut options = vec![fallback(table.layout.fallback).to_owned()];
    options.extend(table.options.iter().cloned());
    options.push(format!("DATABLOCKSIZE = {} BYTES", table.layout.block_bytes));

    let primary = &table.layout.primary;
    let mut elements: Vec<String> =
        (0..table.columns.len()).map(|column| column_text(table, column)).collect();
    elements.extend(
        table
            .primary_constraint
            .map(|kind| key_constraint(table, kind, &table.primary_name, primary)),
    );
    elements.extend(table.checks.iter().filter(|check| check.column.is_none()).map(check_text));
    elements.extend(constraints);

    let options = options.join(" ,\n     ");
    let mut lines = match &table.join_index {
        Some(index) => {
            vec![format!("CREATE JOIN INDEX {name} ,{options} AS"), index.origin.query.clone()]
        }
        None => vec![
            format!("CREATE {kind} {lifetime}TABLE {name} ,{options}"),
            format!("     ({INDENT}{})", elements.join(&format!(",{INDENT}"))),
        ],
    };
    if primary.hash_columns.is_empty() {
        lines.push("NO PRIMARY INDEX".to_owned());
    } else if primary.order_columns.is_empty() {
        let (name, columns) =
            (index_name(table.primary_name.as_deref()), column_list(table, &primary.hash_columns));
        let amp = if table.has_amp_index() { "AMP " } else { "" };
        lines.push(format!("{}PRIMARY {amp}INDEX {name}{columns}", unique(primary)));
    }
    match partitioning_levels(table).as_slice() {
        [] => {}
        [level] => lines.push(format!("PARTITION BY {level}")),
        levels => {
            lines.push(format!("PARTITION BY ({INDENT}{})", levels.join(&format!(",{INDENT}"))))
        }
    }
    lines.extend(index_clauses);
    lines.extend(on_commit.map(|on_commit| match on_commit {
        OnCommit::DeleteRows => "ON COMMIT DELETE ROWS".to_owned(),
        OnCommit::PreserveRows => "ON COMMIT PRESERVE ROWS".to_owned(),
    }));
    lines.join("\n") + ";"
}

fn column_text(table: &Table, position: usize) -> String {
    let column = &table.columns[position];
    let mut words = vec![quoted(&column.name).into_owned(), column.ty.to_string()];
    if let Some(text) = column.ty.text() {
        if text.kind != TextKind::Unbounded {
            words.push(format!("CHARACTER SET {}", text.charset));
        }
        words.extend(column.uppercase.then(|| "UPPERCASE".to_owned()));
        words.push(text.case.to_string());
    }
    if let amp::DataType::Json { charset, .. } = column.ty {
        words.push(format!("CHARACTER SET {charset}"));
    }
    words.extend(column.format.iter().map(|format| format!("FORMAT {}", literal(format))));
    words.extend(column.title.iter().map(|title| format!("TITLE {}", literal(title))));
    words.extend((!column.nullable).then(|| "NOT NULL".to_owned()));
    words.extend(column.default.iter().map(|default| format!("DEFAULT {}", default.text)));
    if let (Some(generated), Some(identity)) =
        (column.identity, table.layout.columns[position].identity)
    {
        let when = if generated == Generated::Always { "ALWAYS" } else { "BY DEFAULT" };
        let mut numbering =
            format!("START WITH {} INCREMENT BY {}", identity.start, identity.increment);
        numbering.extend(identity.min.map(|min| format!(" MINVALUE {min}")));
        numbering.extend(identity.max.map(|max| format!(" MAXVALUE {max}")));
        numbering.extend(identity.cycle.then_some(" CYCLE"));
        words.push(format!("GENERATED {when} AS IDENTITY ({numbering})"));
    }
    words
        .extend(compress_list(column).map(|list| format!("COMPRESS {list}").trim_end().to_owned()));
    words.extend(column.options.iter().cloned());
    words
        .extend(table.checks.iter().filter(|check| check.column == Some(position)).map(check_text));
    words.join(" ")
}

/// Empty where only NULL is compressed.
pub fn compress_list(column: &crate::sql::catalog::Column) -> Option<String> {
    let values: Vec<&str> =
        column.compress.as_ref()?.iter().map(|value| value.text.as_str()).collect();
    Some(if values.is_empty() { String::new() } else { format!("({})", values.join(", ")) })
}

fn named(name: &Option<String>, constraint: String) -> String {
    match name {
        Some(name) => format!("CONSTRAINT {} {constraint}", quoted(name)),
        None => constraint,
    }
}

pub fn check_text(check: &CheckConstraint) -> String {
    named(&check.name, format!("CHECK ( {} )", check.condition.text))
}

fn index_constraint(table: &Table, index: &Index, layout: &IndexLayout) -> Option<String> {
    Some(key_constraint(table, index.constraint?, &index.name, &layout.key))
}

pub fn key_constraint(
    table: &Table,
    kind: KeyConstraint,
    name: &Option<String>,
    key: &KeyLayout,
) -> String {
    let words = if kind == KeyConstraint::PrimaryKey { "PRIMARY KEY" } else { "UNIQUE" };
    let columns = if key.order_columns.is_empty() {
        column_list(table, &key.hash_columns)
    } else {
        key_columns(table, key)
    };
    named(name, format!("{words} {columns}"))
}

pub fn foreign_key(catalog: &Catalog, table: &Table, key: &ForeignKey) -> String {
    let Some(parent) = catalog.table_by_id(key.parent) else { return String::new() };
    let text = format!(
        "FOREIGN KEY {} REFERENCES {}{} {}",
        column_list(table, &key.columns),
        if key.checked { "" } else { "WITH NO CHECK OPTION " },
        qualified(&parent.database, &parent.name),
        column_list(parent, &key.parent_columns),
    );
    named(&key.name, text)
}

fn index_clause(table: &Table, index: &Index, layout: &IndexLayout) -> String {
    let (name, columns) =
        (index_name(index.name.as_deref()), column_list(table, &layout.key.hash_columns));
    let ordering = index.ordering.map(|(by, at)| {
        format!(" ORDER BY {by} {}", column_list(table, &layout.key.hash_columns[at..=at]))
    });
    format!("{}INDEX {name}{columns}{}", unique(&layout.key), ordering.unwrap_or_default())
}

/// As in `((a, b) HASH, c DESC)`.
fn key_columns(table: &Table, key: &KeyLayout) -> String {
    let mut parts = vec![format!("({}) HASH", column_names(table, &key.hash_columns))];
    parts.extend(key.order_columns.iter().map(|(column, order)| {
        format!(
            "{} {}",
            quoted(&table.columns[*column].name),
            if order.descending { "DESC" } else { "ASC" }
        )
    }));
    format!("( {} )", parts.join(", "))
}

fn column_list(table: &Table, columns: &[usize]) -> String {
    format!("( {} )", column_names(table, columns))
}

fn column_names(table: &Table, columns: &[usize]) -> String {
    columns.iter().map(|column| quoted(&table.columns[*column].name)).collect::<Vec<_>>().join(", ")
}

fn index_name(name: Option<&str>) -> String {
    name.map(|name| format!("{} ", quoted(name))).unwrap_or_default()
}

fn unique(key: &KeyLayout) -> &'static str {
    if key.unique { "UNIQUE " } else { "" }
}

fn fallback(has_fallback: bool) -> &'static str {
    if has_fallback { "FALLBACK" } else { "NO FALLBACK" }
}
