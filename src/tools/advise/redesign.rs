//! A table's definition under a design.

use std::collections::BTreeSet;
use std::sync::Arc;

use amp::{ColumnPartition, ColumnPartitioning, IndexId, IndexLayout, KeyLayout, Placement};

use super::candidates::{Compression, Narrowing};
use super::design::{Alteration, Design};
use super::study::Study;
use crate::engine::dictionary::{index_text, object_text};
use crate::sql::catalog::{Catalog, Index, IndexKind, Object, Sql, Statistics, Table, qualified};
use crate::tools::sql_text::{
    collect_statistics, column_list, comments, drop_index, quoted_names, table_sql,
};
use crate::tools::workload::{Key, key_of};

/// Leaves room for a number, within the limit on names.
const NAME_CHARACTERS: usize = 120;

/// The two tables are only for printing: their layouts are not bound again.
pub struct Redesign {
    /// They go first.
    pub dropped: Vec<Reversible>,
    pub before: Table,
    pub after: Table,
    /// They come last.
    pub added: Vec<Reversible>,
}

/// An index or a constraint.
pub struct Reversible {
    pub create: String,
    pub drop: String,
    /// A query that does about as much work as making it.
    pub like: String,
    /// What gives it back the comments and statistics that it had.
    pub after: Vec<String>,
}

impl Reversible {
    pub fn new(create: String, drop: String, like: String) -> Self {
        Self { create, drop, like, after: Vec::new() }
    }
}

impl Study<'_> {
    pub fn redesign(&self, design: &Design, at: usize) -> Redesign {
        let table = &self.tables[at].table;
        let (mut before, mut dropped, mut added) = (Table::clone(table), Vec::new(), Vec::new());
        for alteration in design.alterations(at) {
            match alteration {
                Alteration::DropIndex(position) => {
                    dropped.push(existing_index(table, *position));
                    remove_index(&mut before, table.indexes[*position].id);
                }
                Alteration::Unique(key)
                    if !(*key == design.primary(at, self) && self.is_upi(design, at)) =>
                {
                    added.push(new_index(table, "UNIQUE ", key));
                }
                Alteration::Nusi(key) => added.push(new_index(table, "", key)),
                Alteration::JoinIndex { key, included } => {
                    added.push(self.new_join_index(table, key, included))
                }
                _ => {}
            }
        }
        let mut after = before.clone();
        self.place_rows(design, at, &mut after);
        for Compression { column, values, .. } in self.compressions(design, at) {
            after.columns[*column].compress =
                Some(values.iter().filter_map(|it| parsed(it)).collect());
        }
        for Narrowing { column, ty, .. } in self.narrowings(design, at) {
            after.columns[*column].ty = *ty;
        }
        Redesign { dropped, before, after, added }
    }

    /// A UPI that moves leaves a USI behind, and a USI whose columns become the UPI goes.
    fn place_rows(&self, design: &Design, at: usize, table: &mut Table) {
        let (key, unique) = (design.primary(at, self), self.is_upi(design, at));
        let old = table.layout.primary.clone();
        if let Some(new) = design.partitioning(at) {
            table.partitioning = new.iter().filter_map(|new| parsed(&new.expression)).collect();
        }
        if design.has(at, Alteration::Columnar) {
            let alone = |column| ColumnPartition {
                columns: vec![column],
                format: None,
                auto_compress: true,
            };
            let partitions = (0..table.columns.len()).map(alone).collect();
            Arc::make_mut(&mut table.layout).column_partitioning = Some(ColumnPartitioning {
                partitions,
                level: 0,
                auto_compress: true,
                has_amp_index: false,
            });
        }
        if design.has(at, Alteration::Multiset) {
            Arc::make_mut(&mut table.layout).is_set = false;
        }
        if key == self.tables[at].primary()
            && (unique == old.unique || !old.order_columns.is_empty())
        {
            return;
        }
        let (constraint, name) = (table.primary_constraint.take(), table.primary_name.take());
        if self.leaves_usi(design, at) {
            let id = IndexId(table.indexes.iter().map(|index| index.id.0).max().unwrap_or(0) + 4);
            let key = KeyLayout {
                hash_columns: old.columns().collect(),
                unique: true,
                ..KeyLayout::default()
            };
            let layout = IndexLayout {
                id,
                placement: Placement::Global,
                key,
                reordered_key: None,
                included: Vec::new(),
                condition: None,
            };
            Arc::make_mut(&mut table.layout).indexes.push(layout);
            let kind = IndexKind::Usi;
            table.indexes.push(Index {
                id,
                name,
                kind,
                constraint,
                ordering: None,
                alias: None,
                condition: None,
            });
        } else {
            table.primary_name = name;
        }
        // An index in the order of its values serves ranges, which a primary index cannot.
        let repeats = |(index, layout): &(&Index, &IndexLayout)| {
            matches!(index.kind, IndexKind::Usi | IndexKind::Nusi)
                && !matches!(index.ordering, Some(("VALUES", _)))
                && !table.is_partitioned()
                && layout.key.is_on(&key)
                && (unique || !layout.key.unique)
        };
        let repeated = table.indexes.iter().zip(&table.layout.indexes).filter(repeats);
        for index in repeated.map(|(index, _)| index.clone()).collect::<Vec<_>>() {
            if index.constraint.is_some() {
                (table.primary_constraint, table.primary_name) = (index.constraint, index.name);
            }
            remove_index(table, index.id);
        }
        Arc::make_mut(&mut table.layout).primary =
            KeyLayout { hash_columns: key, unique, ..KeyLayout::default() };
    }

    pub fn is_upi(&self, design: &Design, at: usize) -> bool {
        let (tuned, primary) = (&self.tables[at], design.primary(at, self));
        let is_unique = design.has(at, Alteration::Unique(primary.clone()))
            || tuned.is_declared_unique(&primary);
        // A UPI must hold the partitioning columns.
        is_unique
            && self.partitioning_columns(design, at).iter().all(|column| primary.contains(column))
    }

    pub fn leaves_usi(&self, design: &Design, at: usize) -> bool {
        let old = &self.tables[at].table.layout.primary;
        old.unique && !(self.is_upi(design, at) && old.is_on(&design.primary(at, self)))
    }

    fn partitioning_columns(&self, design: &Design, at: usize) -> Key {
        let levels = &self.tables[at].table.layout.primary.partitioning;
        match design.partitioning(at) {
            Some(new) => key_of(new.map(|new| new.column)),
            None => key_of(levels.iter().flat_map(|level| level.number.columns().copied())),
        }
    }

    /// Teradata compresses no column that places a row.
    pub fn compressions(&self, design: &Design, at: usize) -> Vec<&Compression> {
        if !design.has(at, Alteration::Compress) {
            return Vec::new();
        }
        let placing = [design.primary(at, self), self.partitioning_columns(design, at)].concat();
        self.tables[at].compressions.iter().filter(|it| !placing.contains(&it.column)).collect()
    }

    pub fn narrowings(&self, design: &Design, at: usize) -> &[Narrowing] {
        if design.has(at, Alteration::Narrow) { &self.tables[at].narrowings } else { &[] }
    }

    /// From the average row.
    pub fn row_bytes_saved(&self, design: &Design, at: usize) -> f64 {
        let compressed = self.compressions(design, at).into_iter().map(|it| it.bytes_saved);
        compressed.chain(self.narrowings(design, at).iter().map(|it| it.bytes_saved)).sum()
    }

    /// Those that the design asks for, and those of a new primary index.
    pub fn collected_keys(&self, design: &Design, at: usize) -> BTreeSet<Key> {
        let (tuned, primary) = (&self.tables[at], design.primary(at, self));
        let is_new =
            primary != tuned.primary() && tuned.table.statistics.histogram(&primary).is_none();
        let keys = design.collected(at).cloned().chain(is_new.then_some(primary));
        keys.filter(|_| !tuned.starts_empty()).collect()
    }

    /// What the table has once the script has run.
    pub fn statistics_under(&self, design: &Design, at: usize) -> Statistics {
        let mut statistics = self.tables[at].after_collecting(&self.collected_keys(design, at));
        if design.partitioning(at).is_some() {
            statistics.histograms.retain(|histogram| !histogram.with_partition);
        }
        statistics
    }

    fn new_join_index(&self, table: &Table, key: &Key, included: &Key) -> Reversible {
        let columns: Vec<&str> = key.iter().map(|column| &*table.columns[*column].name).collect();
        let name =
            self.free_name(&table.database, &format!("{}_by_{}", table.name, columns.join("_")));
        let name = qualified(&table.database, &name);
        let rows = format!(
            "SELECT {} FROM {}",
            quoted_names(table, &[&key[..], included].concat()),
            table_sql(table)
        );
        Reversible {
            create: format!(
                "CREATE JOIN INDEX {name} AS {rows} PRIMARY INDEX {}",
                column_list(table, key)
            ),
            drop: format!("DROP JOIN INDEX {name}"),
            like: grouping(table, &[&key[..], included].concat()),
            after: Vec::new(),
        }
    }

    /// One that neither the database nor the job uses.
    pub fn free_name(&self, database: &str, wanted: &str) -> String {
        let skipped = wanted.chars().count().saturating_sub(NAME_CHARACTERS);
        let stem: String = wanted.chars().skip(skipped).collect();
        let catalog = self.session.catalog();
        let is_free = |name: &String| {
            catalog.get(Some(database), name).is_none()
                && catalog.join_index(Some(database), name).is_none()
                && self.tables.iter().all(|tuned| {
                    !tuned.table.name.eq_ignore_ascii_case(name)
                        && tuned.table.index_named(name).is_none()
                })
        };
        let numbered = (2..).map(|number: u32| format!("{stem}_{number}"));
        std::iter::once(stem.clone()).chain(numbered).find(is_free).unwrap_or_default()
    }
}

fn parsed(text: &str) -> Option<Sql<parser::ast::Expr>> {
    Some(Sql { text: text.to_owned(), ast: parser::parse_expression(text).ok()? })
}

fn remove_index(table: &mut Table, id: IndexId) {
    table.indexes.retain(|index| index.id != id);
    Arc::make_mut(&mut table.layout).indexes.retain(|index| index.id != id);
}

/// Reads, moves and sorts the columns, as an index or statistics on them would.
pub fn grouping(table: &Table, columns: &[usize]) -> String {
    let columns = quoted_names(table, columns);
    format!(
        "SELECT MAX(n) FROM (SELECT COUNT(*) AS n FROM {} GROUP BY {columns}) AS counts",
        table_sql(table)
    )
}

fn new_index(table: &Table, unique: &str, key: &Key) -> Reversible {
    let index = format!("INDEX {} ON {}", column_list(table, key), table_sql(table));
    Reversible::new(
        format!("CREATE {unique}{index}"),
        format!("DROP {index}"),
        grouping(table, key),
    )
}

pub fn existing_index(table: &Table, position: usize) -> Reversible {
    let columns: Vec<usize> = table.layout.indexes[position].key.columns().collect();
    let create = index_text(table, &table.indexes[position]).trim_end_matches(';').to_owned();
    let drop = drop_index(table, position);
    Reversible::new(create, drop, grouping(table, &columns))
}

/// One that joins or aggregates, and so is a table of its own.
pub fn stored_join_index(catalog: &Catalog, index: &Arc<Table>) -> Reversible {
    let text = object_text(catalog, &Object::Table(Arc::clone(index)));
    let histograms = index.statistics.histograms.iter().filter(|it| !it.with_partition);
    let statistics = collect_statistics(index, histograms.map(|it| &it.columns));
    Reversible {
        after: comments(index).into_iter().chain(statistics).collect(),
        create: text.trim_end_matches(';').to_owned(),
        drop: format!("DROP JOIN INDEX {}", table_sql(index)),
        like: index.join_index.iter().map(|definition| definition.origin.query.as_str()).collect(),
    }
}
