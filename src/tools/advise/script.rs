//! The statements that bring the tables to a design, and those that bring them back.
//!
//! Teradata does not move the rows of a table in place. So a new table is filled and counted, and
//! only then takes the old one's name. Foreign keys and join indexes cannot follow a rename, so
//! they are dropped around it. Every trial is built by the same statements.

use std::collections::BTreeSet;
use std::sync::Arc;

use parser::script::split;
use parser::{quote_identifier as quoted, quote_string};

use super::design::{Change, Design};
use super::redesign::{Redesign, Reversible, existing_index, grouping, stored_join_index};
use super::study::Study;
use crate::engine::dictionary::{compress_list, foreign_key, object_text};
use crate::sql::catalog::{Column, ForeignKey, IndexKind, Object, Routine, Table, qualified};
use crate::tools::sql_text::{collect_statistics, column_list, comments, table_sql};
use crate::tools::workload::{Key, key_of};

/// Follows each statement, so that no rename comes after a copy that failed.
const GUARD: &str = ".IF ERRORCODE <> 0 THEN .QUIT 8";
const AMPLE_SPOOL_BYTES: u64 = 1_000_000_000_000_000;

pub struct Step {
    pub sql: String,
    pub role: Role,
    /// A request that does about as much work, and can be estimated.
    pub like: Option<String>,
    /// The table of the study that it works on.
    pub table: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Always,
    /// A trial can do without it.
    Deployment,
    /// It drops the old table, which the script keeps.
    Trial,
    /// It puts back the user's limit on spool, and so runs after a failure too.
    Restoration,
}

/// Gathers the steps for one table.
struct Writer<'a> {
    study: &'a Study<'a>,
    table: usize,
    /// Statistics that are yet to be collected. A copy gets them before it takes the table's name.
    uncollected: BTreeSet<Key>,
    steps: Vec<Step>,
}

impl Study<'_> {
    /// Those for the change's table under the design, or for its summary.
    pub fn steps_of(&self, design: &Design, change: &Change) -> Vec<Step> {
        match change {
            Change::Table(at, _) => {
                let Redesign { dropped, before, after, added } = self.redesign(design, *at);
                let mut writer = Writer::new(self, *at);
                writer.uncollected = self.collected_keys(design, *at);
                writer.drop(&dropped);
                writer.convert(&before, &after, ["new", "old"]);
                writer.create(&added);
                writer.collect(&after, &writer.uncollected.clone());
                writer.steps
            }
            Change::Summary(at) => {
                let mut writer = Writer::new(self, self.summaries[*at].tables[0]);
                writer.create(std::slice::from_ref(&self.summaries[*at].index));
                writer.steps
            }
            Change::Rewrite(_) => Vec::new(),
        }
    }

    /// One change for each table that the script alters, and each summary.
    fn subjects<'d>(&self, design: &'d Design) -> Vec<&'d Change> {
        let mut changes: Vec<&Change> = design.changes().filter(|it| !self.is_in_job(it)).collect();
        changes.dedup_by(|a, b| a.alters_same_table(b));
        changes
    }

    pub fn deployment(&self, design: &Design) -> Vec<Step> {
        let changes = self.subjects(design).into_iter();
        self.framed(changes.flat_map(|change| self.steps_of(design, change)).collect())
    }

    /// From one design to another, for the change's table or summary.
    pub fn further_steps(&self, from: &Design, to: &Design, change: &Change) -> Vec<Step> {
        let Change::Table(at, _) = change else { return self.framed(self.steps_of(to, change)) };
        let ([old, mut new], mut writer) =
            ([from, to].map(|it| self.redesign(it, *at)), Writer::new(self, *at));
        if writer.definition(&old.after) == writer.definition(&new.after) {
            new.added.retain(|index| old.added.iter().all(|made| made.create != index.create));
        } else {
            writer.drop(&old.added);
            writer.convert(&old.after, &new.after, ["next", "prior"]);
        }
        writer.create(&new.added);
        self.framed(writer.steps)
    }

    /// It copies the rows back, so those written since the deployment are kept.
    pub fn undoing(&self, design: &Design) -> Vec<Step> {
        let mut steps = Vec::new();
        for change in self.subjects(design).into_iter().rev() {
            let mut writer = Writer::new(self, 0);
            match change {
                Change::Table(at, _) => {
                    let Redesign { dropped, before, after, added } = self.redesign(design, *at);
                    let mut keys = self.collected_keys(design, *at);
                    keys.retain(|key| before.statistics.histogram(key).is_none());
                    if let Some(sql) =
                        collect_statistics(&before, &keys).filter(|_| self.tables[*at].holds_rows())
                    {
                        writer.push(sql.replacen("COLLECT", "DROP", 1), Role::Always);
                    }
                    writer.table = *at;
                    writer.drop(&added);
                    writer.convert(&after, &before, ["back", "undone"]);
                    writer.create(&dropped);
                }
                Change::Summary(at) => {
                    writer.drop(std::slice::from_ref(&self.summaries[*at].index))
                }
                Change::Rewrite(_) => {}
            }
            steps.extend(writer.steps);
        }
        self.framed(steps)
    }

    /// Copying a table may need more spool than any query, and ANSI mode needs a COMMIT after DDL.
    fn framed(&self, mut steps: Vec<Step>) -> Vec<Step> {
        let step = |sql| Step { sql, role: Role::Deployment, like: None, table: 0 };
        steps.retain(|step| step.role != Role::Trial);
        let catalog = self.session.catalog();
        let limit = catalog.database(catalog.user()).ok().and_then(|user| user.spool_bytes);
        if let Some(limit) = limit.filter(|_| steps.iter().any(|step| step.like.is_some())) {
            let set =
                |bytes| step(format!("MODIFY USER {} AS SPOOL = {bytes}", quoted(catalog.user())));
            steps.insert(0, set(limit.max(AMPLE_SPOOL_BYTES)));
            steps.push(Step { role: Role::Restoration, ..set(limit) });
        }
        if !self.is_ansi() || steps.is_empty() {
            return steps;
        }
        let commit = || step("COMMIT".to_owned());
        let committed = steps.into_iter().flat_map(|step| [step, commit()]);
        self.is_in_transaction.then(commit).into_iter().chain(committed).collect()
    }
}

/// As a BTEQ script that stops at the first failure.
pub fn guarded(steps: &[Step]) -> String {
    let with_guard = |steps: &[Step], guard: &str| -> String {
        steps.iter().map(|step| format!("{};\n{guard}\n", step.sql)).collect()
    };
    let Some(at) = steps.iter().position(|step| step.role == Role::Restoration) else {
        return with_guard(steps, GUARD);
    };
    let (changes, restoration) = steps.split_at(at);
    format!(
        "{}{}.GOTO ended\n.LABEL failed\n{}.QUIT 8\n.LABEL ended\n",
        with_guard(changes, ".IF ERRORCODE <> 0 THEN .GOTO failed"),
        with_guard(restoration, GUARD),
        unguarded(restoration)
    )
}

/// Plain statements, unless a copy that failed could go on to take its table's place.
pub fn guarded_if_copying(steps: &[Step]) -> String {
    let checks_copy = steps.iter().any(|step| step.sql.starts_with("ABORT"));
    if checks_copy { guarded(steps) } else { unguarded(steps) }
}

/// For reading.
pub fn unguarded(steps: &[Step]) -> String {
    steps.iter().map(|step| format!("{};\n", step.sql)).collect()
}

/// The select list of a copy. A CHAR would take its pad into a VARCHAR, and so save nothing.
fn copied_values(from: &Table, to: &Table) -> String {
    let columns = || from.columns.iter().zip(&to.columns);
    let loses_pad = |(old, new): (&Column, &Column)| {
        old.ty.is_text() && old.ty.fixed_bytes().is_some() && new.ty.fixed_bytes().is_none()
    };
    if !columns().any(loses_pad) {
        return "*".to_owned();
    }
    let value = |(old, new): (&Column, &Column)| match loses_pad((old, new)) {
        true => format!("TRIM(TRAILING FROM {})", quoted(&old.name)),
        false => quoted(&old.name).into_owned(),
    };
    columns().map(value).collect::<Vec<_>>().join(", ")
}

impl<'a> Writer<'a> {
    fn new(study: &'a Study, table: usize) -> Self {
        Self { study, table, uncollected: BTreeSet::new(), steps: Vec::new() }
    }

    fn push(&mut self, sql: String, role: Role) -> &mut Step {
        self.steps.push_mut(Step { sql, role, like: None, table: self.table })
    }

    fn drop(&mut self, objects: &[Reversible]) {
        objects.iter().for_each(|object| _ = self.push(object.drop.clone(), Role::Always));
    }

    fn create(&mut self, objects: &[Reversible]) {
        for object in objects {
            self.push(object.create.clone(), Role::Always).like = Some(object.like.clone());
            object.after.iter().for_each(|sql| _ = self.push(sql.clone(), Role::Deployment));
        }
    }

    fn collect(&mut self, table: &Table, keys: &BTreeSet<Key>) {
        let studied = &self.study.tables[self.table].table;
        if let Some(sql) = collect_statistics(table, keys) {
            self.push(sql, Role::Deployment).like =
                Some(grouping(studied, &key_of(keys.iter().flatten().copied())));
        }
    }

    /// `suffixes` name the table that is filled, and the one that is left behind.
    fn convert(&mut self, from: &Table, to: &Table, suffixes: [&str; 2]) {
        let uncompressed = |table: &Table| {
            let mut table = table.clone();
            table.columns.iter_mut().for_each(|column| column.compress = None);
            self.definition(&table)
        };
        if uncompressed(from) == uncompressed(to) {
            return self.compress(from, to);
        }
        let [filled, left] = suffixes
            .map(|suffix| self.study.free_name(&from.database, &format!("{}_{suffix}", from.name)));
        let left = Table { name: left, ..from.clone() };
        if from.is_volatile() {
            // A volatile table cannot be renamed.
            for (from, to) in [(from, &left), (&left, to)] {
                self.copy(from, to);
                self.push(format!("DROP TABLE {}", table_sql(from)), Role::Always);
            }
            return;
        }
        let (filled, dependents) = (Table { name: filled, ..to.clone() }, self.dependents(from));
        self.copy(from, &filled);
        let uncollected = std::mem::take(&mut self.uncollected);
        self.collect(&filled, &uncollected);
        self.drop(&dependents);
        for (old, new) in [(from, &left), (&filled, to)] {
            self.push(
                format!("RENAME TABLE {} TO {}", table_sql(old), table_sql(new)),
                Role::Always,
            );
        }
        self.push(format!("DROP TABLE {}", table_sql(&left)), Role::Trial);
        self.create(&dependents);
    }

    /// Teradata does change COMPRESS lists in place.
    fn compress(&mut self, from: &Table, to: &Table) {
        let changed = from
            .columns
            .iter()
            .zip(&to.columns)
            .filter(|(a, b)| compress_list(a) != compress_list(b));
        let actions: Vec<String> = changed
            .map(|(_, column)| match compress_list(column) {
                Some(values) => {
                    format!("ADD {} COMPRESS {values}", quoted(&column.name)).trim_end().to_owned()
                }
                None => format!("ADD {} NO COMPRESS", quoted(&column.name)),
            })
            .collect();
        if !actions.is_empty() {
            let sql = format!("ALTER TABLE {}\n  {}", table_sql(from), actions.join(",\n  "));
            self.push(sql, Role::Always).like = Some(self.copying());
        }
    }

    fn copying(&self) -> String {
        format!(
            "INSERT INTO {0} SELECT * FROM {0}",
            table_sql(&self.study.tables[self.table].table)
        )
    }

    /// Without the foreign keys, which are added once the table has its name.
    fn definition(&self, table: &Table) -> Vec<String> {
        let unkeyed = Object::Table(Arc::new(Table { foreign_keys: Vec::new(), ..table.clone() }));
        let text = object_text(self.study.session.catalog(), &unkeyed);
        split(&text).map(|item| item.text.to_owned()).collect()
    }

    fn copy(&mut self, from: &Table, to: &Table) {
        let (source, target) = (table_sql(from), table_sql(to));
        self.definition(to).into_iter().for_each(|sql| _ = self.push(sql, Role::Always));
        let values = copied_values(from, to);
        self.push(format!("INSERT INTO {target} SELECT {values} FROM {source}"), Role::Always)
            .like = Some(self.copying());
        let counts = format!("(SELECT COUNT(*) FROM {target}) <> (SELECT COUNT(*) FROM {source})");
        let message = quote_string(&format!(
            "The copy of {} lacks rows.",
            self.study.tables[self.table].table.name
        ));
        self.push(format!("ABORT {message}\n  WHERE {counts}"), Role::Deployment);
        self.copy_statistics(from, to);
        for sql in comments(to) {
            self.push(sql, Role::Deployment);
        }
    }

    /// Statistics on the partitions, or on a column that has a new type, are collected again.
    fn copy_statistics(&mut self, from: &Table, to: &Table) {
        let (source, target, histograms) =
            (table_sql(from), table_sql(to), &from.statistics.histograms);
        let keys = histograms.iter().filter(|it| !it.with_partition).map(|it| it.columns.clone());
        let keeps_type = |column: &usize| from.columns[*column].ty == to.columns[*column].ty;
        let (copied, collected): (BTreeSet<Key>, BTreeSet<Key>) =
            keys.partition(|key| key.iter().all(keeps_type));
        if let Some(sql) = collect_statistics(to, &copied) {
            self.push(format!("{sql} FROM {source}"), Role::Deployment);
        } else if from.statistics.rows.is_some() {
            self.push(
                format!("COLLECT SUMMARY STATISTICS ON {target} FROM {source}"),
                Role::Deployment,
            );
        }
        self.collect(to, &collected);
        if !to.partitioning.is_empty() && !self.study.tables[self.table].starts_empty() {
            self.push(
                format!("COLLECT STATISTICS COLUMN (PARTITION) ON {target}"),
                Role::Deployment,
            );
        }
    }

    /// The table's join indexes and triggers, and the foreign keys from it and to it.
    fn dependents(&self, table: &Table) -> Vec<Reversible> {
        let catalog = self.study.session.catalog();
        let constraint = |(child, key): (&Table, &ForeignKey)| {
            let (name, text) = (table_sql(child), foreign_key(catalog, child, key));
            let parent = catalog.table_by_id(key.parent)?;
            let dropped = match &key.name {
                Some(name) => format!("CONSTRAINT {}", quoted(name)),
                None => format!(
                    "FOREIGN KEY {} REFERENCES {} {}",
                    column_list(child, &key.columns),
                    table_sql(parent),
                    column_list(parent, &key.parent_columns)
                ),
            };
            Some(Reversible {
                create: format!("ALTER TABLE {name} ADD {text}"),
                drop: format!("ALTER TABLE {name} DROP {dropped}"),
                like: if key.checked {
                    grouping(child, &key.columns)
                } else {
                    "SELECT 1".to_owned()
                },
                after: Vec::new(),
            })
        };
        let children =
            catalog.references_to(table.id()).filter(|(child, _)| child.id() != table.id());
        let keys = table.foreign_keys.iter().map(|key| (table, key));
        let keys = keys.chain(children.map(|(child, key)| (&**child, key))).filter_map(constraint);
        let join_indexes =
            (0..table.indexes.len()).filter(|at| table.indexes[*at].kind == IndexKind::Join);
        // Where its text alone would not make it again, the trigger stays and the rename fails.
        let is_as_written = |trigger: &&Arc<Routine>| {
            trigger.default_database == catalog.default_database()
                && trigger
                    .as_trigger()
                    .is_some_and(|written| written.is_enabled == trigger.is_enabled)
        };
        let triggers = catalog.triggers(table).iter().filter(is_as_written).map(|trigger| {
            let name = qualified(&trigger.database, &trigger.name);
            let comment =
                |text: &String| format!("COMMENT ON TRIGGER {name} IS {}", quote_string(text));
            Reversible {
                create: trigger.source.trim_end_matches(';').to_owned(),
                drop: format!("DROP TRIGGER {name}"),
                like: "SELECT 1".to_owned(),
                after: trigger.comment.iter().map(comment).collect(),
            }
        });
        let stored =
            catalog.join_indexes_on(table.id()).map(|index| stored_join_index(catalog, index));
        keys.chain(join_indexes.map(|at| existing_index(table, at)))
            .chain(stored)
            .chain(triggers)
            .collect()
    }
}
