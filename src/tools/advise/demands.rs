//! What a request asks of the tables: the columns by which it joins, groups and filters, and those
//! it reads.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use amp::{CompareOp, ExprKind, Field};

use super::key::{Key, key_of};
use crate::sql::catalog::Table;
use crate::sql::plan::{
    Body, Change, ColumnId, Plan, Request, Rows, Scalar, SharedId, Write, deeper,
};

/// More columns than this seldom make a better index, and their statistics are dear.
const MAX_KEY_COLUMNS: usize = 4;

#[derive(Debug, Default)]
pub struct Demands {
    /// One for each time that a table is read.
    pub reads: Vec<Read>,
    pub links: Vec<Link>,
    pub written: BTreeSet<usize>,
}

#[derive(Debug, Default)]
pub struct Read {
    pub table: usize,
    pub columns: Key,
    /// Compared with a constant, or a list of them.
    pub equal: BTreeSet<usize>,
    pub ranged: BTreeSet<usize>,
    pub joined: BTreeSet<Key>,
    pub grouped: BTreeSet<Key>,
}

/// Two tables whose rows would meet without moving, if each were hashed on its key.
pub type Link = [(usize, Key); 2];

/// A stored column, within one of the reads.
#[derive(Clone, Copy)]
struct Origin {
    read: usize,
    column: usize,
}

struct Walk<'a> {
    demands: &'a mut Demands,
    position: &'a dyn Fn(&Table) -> Option<usize>,
    /// A column of a UNION has one for each branch.
    origins: HashMap<ColumnId, Vec<Origin>>,
    shared: HashMap<SharedId, &'a [ColumnId]>,
}

impl Demands {
    /// `position` finds a table among those whose design may change.
    pub fn add(&mut self, request: &Request, position: &dyn Fn(&Table) -> Option<usize>) {
        let mut walk =
            Walk { demands: self, position, origins: HashMap::new(), shared: HashMap::new() };
        for (id, rows) in &request.shared {
            walk.visit(&rows.plan);
            walk.shared.insert(*id, &rows.columns);
        }
        match &request.body {
            Body::Query(rows) => walk.visit(&rows.plan),
            Body::Writes(writes) => writes.iter().for_each(|write| walk.write(write)),
        }
    }
}

impl Walk<'_> {
    fn visit(&mut self, plan: &Plan) {
        plan.inputs().into_iter().for_each(|input| deeper(|| self.visit(input)));
        match plan {
            Plan::Scan(scan) => {
                let Some(table) = (self.position)(&scan.table) else { return };
                let (read, mut columns) = (self.demands.reads.len(), Vec::new());
                for (id, field) in &scan.columns {
                    if let Field::Column(column) = *field {
                        self.origins.insert(*id, vec![Origin { read, column }]);
                        columns.push(column);
                    }
                }
                self.demands.reads.push(Read {
                    table,
                    columns: key_of(columns),
                    ..Read::default()
                });
            }
            Plan::Project { columns, .. } => self.rename(columns),
            Plan::Aggregate { groups, .. } => {
                self.group(groups.iter().map(|(_, expr)| expr));
                self.rename(groups);
            }
            Plan::Window { partition, .. } => self.group(partition.iter()),
            Plan::Filter { conditions, .. } => self.conditions(conditions),
            Plan::Join(join) => self.conditions(&join.conditions),
            Plan::Shared { id, columns, .. } => {
                for (column, position) in columns {
                    let source = self.shared.get(id).and_then(|columns| columns.get(*position));
                    self.origins.insert(*column, self.origins_of(source));
                }
            }
            Plan::Union { columns, branches } => {
                for (position, column) in columns.iter().enumerate() {
                    let sources = branches.iter().map(|branch| branch.columns.get(position));
                    let origins = sources.flat_map(|source| self.origins_of(source)).collect();
                    self.origins.insert(*column, origins);
                }
            }
            _ => {}
        }
    }

    /// An INSERT ... SELECT moves no row if its source and its target are hashed alike.
    fn write(&mut self, write: &Write) {
        let Rows { plan, columns } = &write.rows;
        self.visit(plan);
        let Some(table) = (self.position)(&write.table) else { return };
        self.demands.written.insert(table);
        if matches!(write.change, Change::Insert { .. }) {
            for (target, id) in columns.iter().enumerate() {
                for Origin { read, column } in self.origins_of(Some(id)) {
                    self.demands.links.push([
                        (table, vec![target]),
                        (self.demands.reads[read].table, vec![column]),
                    ]);
                }
            }
        }
    }

    fn origins_of(&self, column: Option<&ColumnId>) -> Vec<Origin> {
        column.and_then(|column| self.origins.get(column)).cloned().unwrap_or_default()
    }

    /// The stored columns whose hash an expression has.
    fn stored(&self, mut expr: &Scalar) -> Vec<Origin> {
        while let ExprKind::Cast { expr: inner, .. } = &expr.kind
            && inner.ty.hashes_like(expr.ty)
        {
            expr = inner;
        }
        self.origins_of(expr.as_column())
    }

    fn rename(&mut self, columns: &[(ColumnId, Scalar)]) {
        for (id, expr) in columns {
            self.origins.insert(*id, self.stored(expr));
        }
    }

    fn group<'e>(&mut self, exprs: impl Iterator<Item = &'e Scalar>) {
        let mut by_read: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        for Origin { read, column } in exprs.flat_map(|expr| self.stored(expr)) {
            by_read.entry(read).or_default().push(column);
        }
        for (read, columns) in by_read {
            let grouped = &mut self.demands.reads[read].grouped;
            grouped.extend(columns.iter().take(MAX_KEY_COLUMNS).map(|column| vec![*column]));
            grouped.extend((columns.len() <= MAX_KEY_COLUMNS).then(|| key_of(columns)));
        }
    }

    fn conditions(&mut self, conditions: &[Scalar]) {
        let mut pairs: BTreeMap<[usize; 2], Vec<[usize; 2]>> = BTreeMap::new();
        for node in conditions.iter().flat_map(Scalar::nodes) {
            let (op, left, right) = match &node.kind {
                ExprKind::Compare { op, left, right } => (*op, left, right),
                ExprKind::InList { expr, .. } => {
                    self.note(expr, |read, column| read.equal.insert(column));
                    continue;
                }
                _ => continue,
            };
            for (own, other) in [(left, right), (right, left)] {
                match (op, other.columns().next().is_none()) {
                    (CompareOp::NotEq | CompareOp::IsDistinctFrom, _) => {}
                    (CompareOp::Eq | CompareOp::IsNotDistinctFrom, true) => {
                        self.note(own, |read, column| read.equal.insert(column));
                    }
                    (CompareOp::Eq | CompareOp::IsNotDistinctFrom, false) => {
                        self.note(own, |read, column| read.joined.insert(vec![column]));
                        let partners = self.stored(other);
                        for own in self.stored(own) {
                            for other in partners.iter().filter(|other| own.read < other.read) {
                                pairs
                                    .entry([own.read, other.read])
                                    .or_default()
                                    .push([own.column, other.column]);
                            }
                        }
                    }
                    (_, true) => self.note(own, |read, column| read.ranged.insert(column)),
                    (_, false) => {}
                }
            }
        }
        for (reads, pairs) in pairs {
            let whole = (2..=MAX_KEY_COLUMNS).contains(&pairs.len()).then_some(&pairs[..]);
            for pairs in pairs.chunks(1).chain(whole) {
                let link = [0, 1].map(|side| {
                    let (read, key) = (
                        &mut self.demands.reads[reads[side]],
                        key_of(pairs.iter().map(|pair| pair[side])),
                    );
                    read.joined.insert(key.clone());
                    (read.table, key)
                });
                self.demands.links.push(link);
            }
        }
    }

    fn note(&mut self, expr: &Scalar, add: fn(&mut Read, usize) -> bool) {
        for Origin { read, column } in self.stored(expr) {
            add(&mut self.demands.reads[read], column);
        }
    }
}

impl Read {
    /// The keys of an index through which its conditions would find their rows.
    pub fn sought(&self) -> impl Iterator<Item = Key> + '_ {
        let together = (2..=MAX_KEY_COLUMNS)
            .contains(&self.equal.len())
            .then(|| key_of(self.equal.iter().copied()));
        self.equal.iter().map(|column| vec![*column]).chain(together)
    }

    /// The keys by which it would gain from having the table hashed.
    pub fn keys(&self) -> impl Iterator<Item = Key> + '_ {
        self.joined.iter().cloned().chain(self.sought()).chain(self.grouped.iter().cloned())
    }
}
