//! The statements that bring the tables to a design, and each change in words.
//!
//! Every trial is built by these statements, so what is measured is what is emitted. ALTER TABLE
//! keeps a table's rows, constraints, indexes and statistics. A UPI that moves leaves a USI behind.

use amp::SessionMode;
use parser::quote_identifier as quoted;

use super::design::{Alteration, Change, Design};
use super::key::{Key, collect_statistics, key_of, list, names};
use super::study::Study;
use super::tuned_table::spool_limits;
use crate::sql::catalog::{IndexKind, Table, qualified};
use crate::sql::strict::let_through;

/// Leaves room for a number, within the limit on names.
const NAME_CHARACTERS: usize = 120;

impl Study {
    /// Table by table, the largest first, so that designs which differ in a small table begin
    /// alike.
    pub fn statements(&self, design: &Design) -> Vec<String> {
        let mut statements: Vec<String> =
            (0..self.tables.len()).flat_map(|at| self.alter(design, at)).collect();
        statements.extend((0..self.tables.len()).filter_map(|at| self.collect(design, at)));
        if let Some([raise, restore]) =
            spool_limits(self.session.catalog()).filter(|_| !statements.is_empty())
        {
            statements.insert(0, raise);
            statements.push(restore);
        }
        self.committed(statements)
    }

    /// What declares a table's unique key, once the rest of the design is in place.
    pub fn declaration(&self, design: &Design, at: usize) -> Vec<String> {
        let table = &self.tables[at].table;
        let name = qualified(&table.database, &table.name);
        let declare = |alteration: &Alteration| match alteration {
            Alteration::Unique(key)
                if *key == design.primary(at, &self.tables) && self.is_upi(design, at) =>
            {
                self.modify(design, at)
            }
            Alteration::Unique(key) => {
                Some(format!("CREATE UNIQUE INDEX {} ON {name}", list(table, key)))
            }
            _ => None,
        };
        self.committed(design.alterations(at).filter_map(declare).collect())
    }

    pub fn is_ansi(&self) -> bool {
        self.session.settings.transaction_mode == SessionMode::Ansi
    }

    fn committed(&self, statements: Vec<String>) -> Vec<String> {
        if self.is_ansi() {
            return statements
                .into_iter()
                .flat_map(|statement| [statement, "COMMIT".to_owned()])
                .collect();
        }
        statements
    }

    fn alter(&self, design: &Design, at: usize) -> Vec<String> {
        let table = &self.tables[at].table;
        let name = qualified(&table.database, &table.name);
        let (primary, mut statements, mut additions) =
            (design.primary(at, &self.tables), Vec::new(), Vec::new());
        for alteration in design.alterations(at) {
            match alteration {
                Alteration::DropIndex(position) => statements.push(drop_index(table, *position)),
                Alteration::Unique(key) if *key != primary || !self.may_be_unique(design, at) => {
                    additions.push(format!("CREATE UNIQUE INDEX {} ON {name}", list(table, key)));
                }
                Alteration::Nusi(key) => {
                    additions.push(format!("CREATE INDEX {} ON {name}", list(table, key)))
                }
                Alteration::JoinIndex { key, included } => additions.push(format!(
                    "CREATE JOIN INDEX {} AS SELECT {} FROM {name} PRIMARY INDEX {}",
                    qualified(&table.database, &self.join_index_name(table, key)),
                    names(table, &[&key[..], included].concat()),
                    list(table, key),
                )),
                _ => {}
            }
        }
        statements.extend(self.modify(design, at));
        statements.extend(additions);
        statements
    }

    /// One statement, since a foreign key must never be without its parent's unique index.
    fn modify(&self, design: &Design, at: usize) -> Option<String> {
        let (tuned, primary) = (&self.tables[at], design.primary(at, &self.tables));
        let (table, old) = (&tuned.table, &tuned.table.layout.primary);
        let partitioning = design.alterations(at).find_map(|alteration| match alteration {
            Alteration::Partition(Some(new)) => {
                Some(format!("\n  PARTITION BY {}", new.expression))
            }
            Alteration::Partition(None) => Some(" NOT PARTITIONED".to_owned()),
            _ => None,
        });
        let is_unique = self.is_upi(design, at);
        if primary == tuned.primary() && partitioning.is_none() && (old.unique || !is_unique) {
            return None;
        }
        let index = match (primary.is_empty(), is_unique) {
            (true, _) => String::new(),
            (false, true) => format!(" UNIQUE PRIMARY INDEX {}", list(table, &primary)),
            (false, false) => format!(" NOT UNIQUE PRIMARY INDEX {}", list(table, &primary)),
        };
        let mut actions = format!("MODIFY{index}{}", partitioning.unwrap_or_default());
        // ALTER TABLE itself keeps a key that was declared as a constraint.
        if self.leaves_usi(design, at) && table.primary_constraint.is_none() {
            actions += &format!(", ADD UNIQUE {}", list(table, &key_of(old.columns())));
        }
        // Teradata makes most of these changes only to an empty table.
        let name = qualified(&table.database, &table.name);
        Some(let_through(&format!("ALTER TABLE {name} {actions}"), &self.session.settings))
    }

    fn is_upi(&self, design: &Design, at: usize) -> bool {
        let primary = design.primary(at, &self.tables);
        let is_asked = design
            .alterations(at)
            .any(|alteration| matches!(alteration, Alteration::Unique(key) if *key == primary));
        (is_asked || self.tables[at].is_declared_unique(&primary)) && self.may_be_unique(design, at)
    }

    fn leaves_usi(&self, design: &Design, at: usize) -> bool {
        let old = &self.tables[at].table.layout.primary;
        old.unique && !(self.is_upi(design, at) && old.is_on(&design.primary(at, &self.tables)))
    }

    /// A UPI must hold the partitioning columns.
    fn may_be_unique(&self, design: &Design, at: usize) -> bool {
        let changed = design.alterations(at).find_map(|alteration| match alteration {
            Alteration::Partition(new) => Some(key_of(new.iter().map(|new| new.column))),
            _ => None,
        });
        let levels = &self.tables[at].table.layout.primary.partitioning;
        let columns = changed.unwrap_or_else(|| {
            key_of(levels.iter().flat_map(|level| level.number.columns().copied()))
        });
        let primary = design.primary(at, &self.tables);
        columns.iter().all(|column| primary.contains(column))
    }

    fn collect(&self, design: &Design, at: usize) -> Option<String> {
        let keys = design.alterations(at).filter_map(|alteration| match alteration {
            Alteration::Collect(key) => Some(key),
            _ => None,
        });
        collect_statistics(&self.tables[at].table, keys)
    }

    fn join_index_name(&self, table: &Table, key: &Key) -> String {
        let columns: Vec<&str> = key.iter().map(|column| &*table.columns[*column].name).collect();
        let stem: String = format!("{}_by_{}", table.name, columns.join("_"))
            .chars()
            .take(NAME_CHARACTERS)
            .collect();
        let (catalog, database) = (self.session.catalog(), Some(table.database.as_str()));
        let is_free = |name: &String| {
            catalog.get(database, name).is_none()
                && catalog.join_index(database, name).is_none()
                && table.index_named(name).is_none()
        };
        let numbered = (2..).map(|number: u32| format!("{stem}_{number}"));
        std::iter::once(stem.clone()).chain(numbered).find(is_free).unwrap_or_default()
    }

    /// What a change of the design does, in a phrase.
    pub fn describe(&self, design: &Design, change: &Change) -> String {
        let (at, table) = (change.table, &self.tables[change.table].table);
        let old = &table.layout.primary;
        let kind = |is_unique| if is_unique { "UPI" } else { "NUPI" };
        let usi = if self.leaves_usi(design, at) { ", which stays as a USI" } else { "" };
        match &change.alteration {
            Alteration::Primary(key) if old.hash_columns.is_empty() => {
                format!(
                    "{} {}, not NO PRIMARY INDEX",
                    kind(self.is_upi(design, at)),
                    list(table, key)
                )
            }
            Alteration::Primary(key) => {
                let (new, was) =
                    (list(table, key), list(table, &old.columns().collect::<Vec<_>>()));
                format!("{} {new}, not {was}{usi}", kind(self.is_upi(design, at)))
            }
            Alteration::Partition(Some(new)) => {
                format!("partition by {}", list(table, &[new.column]))
            }
            Alteration::Partition(None) => "no partitioning".to_owned(),
            Alteration::Unique(key)
                if *key == design.primary(at, &self.tables) && self.is_upi(design, at) =>
            {
                format!("UPI {}", list(table, key))
            }
            Alteration::Unique(key) => format!("USI {}", list(table, key)),
            Alteration::Nusi(key) => format!("NUSI {}", list(table, key)),
            Alteration::JoinIndex { key, .. } => format!("join index by {}", list(table, key)),
            Alteration::DropIndex(position) => {
                format!(
                    "drop the index on {}",
                    list(table, &table.layout.indexes[*position].key.hash_columns)
                )
            }
            Alteration::Collect(key) => format!("statistics on {}", list(table, key)),
        }
    }
}

fn drop_index(table: &Table, position: usize) -> String {
    let (index, name) = (&table.indexes[position], qualified(&table.database, &table.name));
    match &index.name {
        Some(index_name) if index.kind == IndexKind::Join => {
            format!("DROP JOIN INDEX {}", qualified(&table.database, index_name))
        }
        Some(index_name) => format!("DROP INDEX {} ON {name}", quoted(index_name)),
        None => {
            let columns: Vec<usize> = table.layout.indexes[position].key.columns().collect();
            format!("DROP INDEX {} ON {name}", list(table, &columns))
        }
    }
}
