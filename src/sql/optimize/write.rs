//! Plans an insert, update or delete: how its rows reach the table, and which foreign keys are
//! checked.

use std::rc::Rc;
use std::sync::Arc;

use amp::step::{self, Path, ReferenceCheck};
use amp::{Comparison, Expr, KeyLayout, Placement};

use super::cost::{Cost, bins_hit, fullest_bin};
use super::estimate::{Extent, Sampled};
use super::node::{Fetch, Geography, Node, Op, Place, Rows, Shape, Stage, Write};
use super::planner::{Planner, RequiredProperties};
use super::program::StepNote;
use crate::error::Result;
use crate::sql::catalog::{Catalog, ForeignKey, Table};
use crate::sql::plan::{self, Change, ColumnId, Plan, Scalar};
use crate::sql::settings::Settings;

impl Planner<'_> {
    pub fn write(&mut self, write: &plan::Write) -> Result<Rows> {
        let table = &write.table;
        let (parents, children) = self.reference_checks(write);
        let (mut freeing, mut deleted) = (Cost::default(), None);
        self.changes_every_row =
            matches!(write.change, Change::Update { .. } | Change::Delete) && is_whole_table(write);
        let (change, rows) = match &write.change {
            Change::Insert { duplicates } => {
                let is_driven = self.settings.pe_drives_writes || !parents.is_empty();
                let place = |planner: &Self, node: &Rc<Node>| match is_driven {
                    true => planner.gather(node, Fetch::Paged),
                    false => planner.beside_target(node, table, &write.rows.columns),
                };
                let together = if is_driven { None } else { self.branches_beside_target(write)? };
                let rows = together.map_or_else(|| self.best_rows(&write.rows, place), Ok)?;
                (step::Change::Insert { duplicates: *duplicates }, rows)
            }
            Change::Adjust(adjustment) => {
                let place = |planner: &Self, node: &Rc<Node>| {
                    planner.beside_target(node, table, &write.rows.columns)
                };
                (step::Change::Adjust(adjustment.clone()), self.best_rows(&write.rows, place)?)
            }
            Change::Update { columns } => (
                step::Change::Update { columns: columns.clone() },
                self.best_rows(&write.rows, Self::writable)?,
            ),
            Change::Delete
                if self.context.deletes_fast && children.is_empty() && is_whole_table(write) =>
            {
                return self.delete_all(write);
            }
            Change::Delete => {
                let rows = self.best_rows(&write.rows, Self::writable)?;
                match self.partition_delete(table, &rows) {
                    Some(delete) => {
                        (freeing, deleted) = (delete.cost, Some(rows.node.cardinality.clone()));
                        (delete.change, delete.rows)
                    }
                    None => (step::Change::Delete, rows),
                }
            }
        };
        let input = rows.node.clone();
        let cost = self.start(&input) + self.changed_blocks(table, &input, &change) + freeing;
        let write = Write {
            table: table.clone(),
            rows,
            change,
            checks: write.checks.clone(),
            parents,
            children,
            note: StepNote::default(),
        };
        let node = input.then(
            Op::Write(Box::new(write)),
            Shape::new(Stage::Running, input.shape.place),
            cost,
        );
        // The input leaves out the rows of the partitions that go whole.
        let node =
            Node { cardinality: deleted.unwrap_or_else(|| input.cardinality.clone()), ..node };
        Ok(Rows { node: Rc::new(node), columns: Vec::new() })
    }

    /// Teradata's fast path: each AMP writes one journal record, and opens no block.
    fn delete_all(&mut self, write: &plan::Write) -> Result<Rows> {
        let Rows { node: scan, columns } = self.best_rows(&write.rows, Self::writable)?;
        let Op::Read(read) = &scan.op else {
            return Err(amp::Error::internal("a whole table is not read").into());
        };
        let (op, shape) = (Op::Read(read.clone()), scan.shape.clone());
        let unread =
            Node::leaf(op, shape, scan.cardinality.clone(), scan.row_bytes, Cost::default());
        let (input, table) = (Rc::new(unread), write.table.clone());
        let cost = self.start(&input) + self.model.write(self.amps, 1.0);
        let (rows, change) = (Rows { node: input.clone(), columns }, step::Change::DeleteAll);
        let write = Write {
            table,
            rows,
            change,
            checks: Vec::new(),
            parents: Vec::new(),
            children: Vec::new(),
            note: StepNote::default(),
        };
        let node = input.then(
            Op::Write(Box::new(write)),
            Shape::new(Stage::Running, Place::AllAmps),
            cost,
        );
        Ok(Rows { node: Rc::new(node), columns: Vec::new() })
    }

    /// The rows where a write step can read them. It sends on those that another AMP owns.
    fn writable(&self, node: &Rc<Node>) -> Rc<Node> {
        if node.shape.place == Place::ParsingEngine { node.clone() } else { self.stored(node) }
    }

    /// New rows on the AMPs that will own them, as Teradata places them before it merges them in.
    fn beside_target(&self, node: &Rc<Node>, table: &Table, columns: &[ColumnId]) -> Rc<Node> {
        let is_few = node.shape.place.is_direct() || node.shape.place == Place::ParsingEngine;
        match self.way_to_target(node, table, columns) {
            Geography::Local => self.writable(node),
            _ if is_few => self.writable(node),
            geography => self.spool(node, geography, None),
        }
    }

    /// The same for the rows of a UNION ALL, each of whose branches goes straight there.
    fn branches_beside_target(&mut self, write: &plan::Write) -> Result<Option<Rows>> {
        let Plan::Union { columns, branches } = &write.rows.plan else { return Ok(None) };
        let place = |branch: &plan::Rows| {
            let in_branch = |id: &ColumnId| {
                Some(branch.columns[columns.iter().position(|listed| listed == id)?])
            };
            let inserted: Vec<ColumnId> = write.rows.columns.iter().filter_map(in_branch).collect();
            self.best_rows(branch, |planner, node| {
                planner.spool(node, planner.way_to_target(node, &write.table, &inserted), None)
            })
        };
        let branches = branches.iter().map(place).collect::<Result<_>>()?;
        let required =
            RequiredProperties { columns: columns.iter().copied().collect(), ..Default::default() };
        let node = self.spooled_together(columns, branches, &required).best()?;
        Ok(Some(Rows { node, columns: write.rows.columns.clone() }))
    }

    fn way_to_target(&self, node: &Node, table: &Table, columns: &[ColumnId]) -> Geography {
        let hashed = &table.layout.primary.hash_columns;
        let keys: Vec<Scalar> =
            hashed.iter().map(|column| self.columns.scalar(columns[*column])).collect();
        let is_numbered_later =
            hashed.iter().any(|column| table.layout.columns[*column].identity.is_some());
        if keys.is_empty() || node.is_placed_by(&keys, false) || is_numbered_later {
            return Geography::Local;
        }
        Geography::by_hash_of(keys.into())
    }

    /// Each block of the table and its indexes that gets a change is read and written once.
    pub fn changed_blocks(&self, table: &Arc<Table>, input: &Node, change: &step::Change) -> Cost {
        let sampled =
            Sampled::new(table, self.amps, |index| (self.context.size)(table.id(), index));
        let rows = input.cardinality.rows;
        let is_insert = matches!(change, step::Change::Insert { .. });
        let copies = if table.layout.fallback { 2.0 } else { 1.0 };
        let cost = |extent: &Extent| {
            let opened = bins_hit(extent.blocks, rows);
            let row_bytes =
                if extent.rows > 0.0 { extent.bytes / extent.rows } else { input.row_bytes };
            let added = if is_insert {
                rows * row_bytes / f64::from(table.layout.block_bytes)
            } else {
                0.0
            };
            let written = opened.max(bins_hit(self.amps, rows)) + added.floor();
            self.model.read(opened, fullest_bin(self.amps, opened))
                + self.model.write(written, fullest_bin(self.amps, written))
        };
        let updated = match change {
            step::Change::Update { columns } => Some(columns),
            step::Change::Merge(merge) if merge.unmatched.is_none() => {
                merge.matched.as_ref().and_then(|matched| matched.updated.as_ref())
            }
            _ => None,
        };
        let is_changed = |index: &amp::IndexLayout| match updated {
            Some(columns) => columns.iter().any(|column| {
                index.carries(amp::Field::Column(*column))
                    || table.layout.primary.columns().any(|indexed| indexed == *column)
            }),
            None => true,
        };
        let indexes = table
            .layout
            .indexes
            .iter()
            .zip(&sampled.indexes)
            .filter(|(index, _)| is_changed(index));
        // A DELETE only marks the rows of a column-partitioned table.
        let base = match &sampled.column_partitions[..] {
            [] => cost(&sampled.base),
            _ if matches!(change, step::Change::Delete) => {
                cost(&Extent { blocks: self.amps, ..Extent::default() })
            }
            partitions => partitions.iter().fold(Cost::default(), |sum, extent| sum + cost(extent)),
        };
        indexes.fold(base, |sum, (_, extent)| sum + cost(extent)).times(copies)
    }

    /// The checked foreign keys that the write can break: those of its own rows, and those that
    /// refer to them.
    pub fn reference_checks(
        &self,
        write: &plan::Write,
    ) -> (Vec<ReferenceCheck>, Vec<ReferenceCheck>) {
        let (catalog, table) = (self.context.catalog, &write.table);
        let changes = |key: &[usize], without_update: bool| match &write.change {
            Change::Update { columns } => key.iter().any(|column| columns.contains(column)),
            _ => without_update,
        };
        let adds = matches!(write.change, Change::Insert { .. });
        let parents =
            parent_checks(catalog, self.settings, table, |key| changes(&key.columns, adds));
        if adds {
            return (parents, Vec::new());
        }
        let children = catalog
            .references_to(table.id())
            .filter(|(_, key)| key.checked && changes(&key.parent_columns, true));
        let children = children.map(|(child, key)| {
            reference_check(
                self.settings,
                (table, &key.parent_columns),
                (child, &key.columns),
                label(child, key),
            )
        });
        (parents, children.collect())
    }
}

fn is_whole_table(write: &plan::Write) -> bool {
    let rows = match &write.rows.plan {
        Plan::Project { input, .. } => input,
        rows => rows,
    };
    matches!(rows, Plan::Scan(scan) if scan.table.id() == write.table.id())
}

/// The checks of the table's own foreign keys, for those that a write can break.
pub fn parent_checks(
    catalog: &Catalog,
    settings: &Settings,
    table: &Table,
    can_break: impl Fn(&ForeignKey) -> bool,
) -> Vec<ReferenceCheck> {
    let check = |key: &ForeignKey| {
        let parent = catalog.table_by_id(key.parent)?;
        Some(reference_check(
            settings,
            (table, &key.columns),
            (parent, &key.parent_columns),
            label(table, key),
        ))
    };
    table
        .foreign_keys
        .iter()
        .filter(|key| key.checked && can_break(key))
        .filter_map(check)
        .collect()
}

fn reference_check(
    settings: &Settings,
    (written, written_columns): (&Table, &[usize]),
    (other, other_columns): (&Table, &[usize]),
    label: String,
) -> ReferenceCheck {
    let starts_with_them = |key: &KeyLayout| {
        let leading: Vec<usize> = key.columns().take(other_columns.len()).collect();
        let covers = key.hash_columns.len() <= leading.len();
        (covers && other_columns.iter().all(|column| leading.contains(column))).then_some(leading)
    };
    let mut indexes: Vec<_> =
        other.layout.indexes.iter().filter(|index| index.condition.is_none()).collect();
    indexes.sort_by_key(|index| index.placement == Placement::Local);
    let keys = indexes.iter().map(|index| (Path::IndexOnly(index.id), index.stored_key()));
    // An index finds one value, and a FLOAT key may equal several.
    let equals_one_value = |(column, other_column): (&usize, &usize)| {
        let sought = other.columns[*other_column].ty;
        Comparison::between(written.columns[*column].ty, sought)
            .is_ok_and(|found| !found.merges_values_of(sought))
    };
    let can_seek = written_columns.iter().zip(other_columns).all(equals_one_value);
    let found = std::iter::once((Path::Base, &other.layout.primary))
        .chain(keys)
        .filter(|_| can_seek)
        .find_map(|(path, key)| Some((path, starts_with_them(key)?)));
    let (path, columns) =
        found.map_or((None, other_columns.to_vec()), |(path, columns)| (Some(path), columns));

    let partner = |column: &usize| {
        other_columns.iter().zip(written_columns).find(|(other, _)| *other == column)
    };
    let key: Vec<Expr> = columns
        .iter()
        .filter_map(partner)
        .map(|(_, column)| Expr::column(*column, written.columns[*column].ty))
        .collect();
    let same_types =
        key.iter().zip(&columns).all(|(key, column)| key.ty == other.columns[*column].ty);
    let batch_size = (same_types || settings.fk_batch_casts).then_some(settings.bnl_batch_size);
    ReferenceCheck { table: other.id(), columns, path, key, batch_size, label }
}

fn label(child: &Table, key: &ForeignKey) -> String {
    let columns: Vec<&str> =
        key.columns.iter().map(|column| &*child.columns[*column].name).collect();
    format!("{} ({})", child.qualified_name(), columns.join(", "))
}
