//! An index that no plan of the workload reads, though every write keeps it up.
//!
//! A unique index enforces a rule, and one on a foreign key serves the parent's deletes, so those
//! pass.

use amp::step::{Path, TableRead};
use parser::quote_identifier;

use super::finding::{Finding, Fix, Kind};
use super::linter::{LEAST_ROWS, Linter};
use super::names;
use super::query::Query;
use crate::render::output::text::{counted, size};
use crate::sql::catalog::Table;
use crate::tools::sql_text::drop_index;

pub fn check<'q>(linter: &mut Linter, table: &Table, readers: &[&'q Query]) {
    if readers.is_empty() || linter.rows(table) < LEAST_ROWS {
        return;
    }
    for (position, (index, layout)) in table.indexes.iter().zip(&table.layout.indexes).enumerate() {
        let columns: Vec<usize> = layout.key.columns().collect();
        let reads = readers.iter().flat_map(|query| query.table_reads());
        let bit_maps = |read: &'q TableRead| read.seek.iter().flat_map(|seek| &seek.bit_maps);
        let is_read = reads.flat_map(|read| bit_maps(read).chain([read])).any(|read| {
            read.table == table.id()
                && matches!(read.path, Path::Index(id) | Path::IndexOnly(id) if id == index.id)
        });
        let checks_key = table.foreign_keys.iter().any(|key| {
            key.checked && layout.key.hash_columns.iter().all(|column| key.columns.contains(column))
        });
        if is_read
            || layout.key.unique
            || checks_key
            || linter.hidden_indexes.contains(&(table.id(), index.id))
        {
            continue;
        }
        let bytes = linter.session.subtable_size(table.id(), Some(index.id)).bytes;
        let estimated = linter.is_assumed(table);
        let space = if estimated { String::new() } else { format!(" It takes {}.", size(bytes)) };
        let name = index
            .name
            .as_deref()
            .map(|name| format!("{} on ", quote_identifier(name)))
            .unwrap_or_default();
        linter.findings.push(Finding {
            kind: Kind::UnusedIndex,
            line: None,
            cost_us: None,
            subject: format!("{name}{}", names::key(table, &columns)),
            tables: vec![table.id()],
            evidence: format!(
                "The workload reads the table's {} in {}, and never through this index. Every \
                 write keeps it up.{space}",
                linter.size(table),
                counted(readers.len() as u64, "statement"),
            ),
            estimated,
            question: Some("Is that all the work that the table gets?".into()),
            fix: dropping(table, position, &columns),
        });
    }
}

fn dropping(table: &Table, position: usize, columns: &[usize]) -> Fix {
    let on_columns = table.layout.indexes.iter().filter(|index| index.key.is_on(columns));
    if table.indexes[position].name.is_none() && on_columns.count() > 1 {
        return Fix::by_hand("Drop it. It has no name, and another index has the same columns.");
    }
    Fix::by_request("Drop it.", drop_index(table, position) + ";")
}
