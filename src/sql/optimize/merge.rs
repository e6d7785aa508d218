//! Plans a MERGE as one step, which takes each source row to the target's block that it names.
//!
//! That needs the source on the target's AMPs and in its order. A table with the same primary index
//! and partitioning already is, and any other source is first spooled so. A MERGE that is not of
//! this form is planned as a join and the writes that follow it.

use std::rc::Rc;

use amp::step::{self, JoinKey, JoinKind, Matched, Pairing, RowOp};
use amp::{CastOptions, CompareOp, Comparison, Field};

use super::choices::best;
use super::lower::Layout;
use super::node::{Geography, Node, Op, Rows, Shape, Stage, Write};
use super::planner::{Context, Planner, RequiredProperties};
use super::program::{Decision, StepNote};
use crate::error::Result;
use crate::sql::plan::{
    self, Body, Change, ColumnId, ColumnSet, Equality, Join, Plan, Scalar, Scan, SharedId, is_risky,
};

/// A MERGE whose source rows each name one row hash of one partition of the target.
pub struct DirectMerge<'a> {
    writes: &'a [plan::Write],
    /// The shared plan that both WHEN clauses read, if there are two.
    joined: Option<&'a (SharedId, plan::Rows)>,
    join: &'a Join,
    target: &'a Scan,
    filter: &'a [Scalar],
    /// Over the source: the values of the target's hash columns, and its partition at each level.
    hashed: Vec<Scalar>,
    partitions: Vec<Scalar>,
}

impl<'a> DirectMerge<'a> {
    pub fn find(
        body: &'a Body,
        shared: &'a [(SharedId, plan::Rows)],
        context: &Context,
    ) -> Option<Self> {
        let Body::Writes(writes) = body else { return None };
        let first = writes.first().filter(|write| write.is_merge)?;
        if !context.settings.enable_direct_merge
            || context.settings.pe_drives_writes
            || context.has_join_hints()
        {
            return None;
        }
        let joined = match &writes[..] {
            [_] => None,
            [matched, unmatched] => {
                let id = shared_read(matched).filter(|id| Some(*id) == shared_read(unmatched))?;
                Some(shared.iter().find(|(listed, _)| *listed == id)?)
            }
            _ => return None,
        };
        let rows = joined.map_or(&first.rows, |(_, rows)| rows);
        let Plan::Join(join) = beneath_row_operators(&rows.plan) else { return None };
        let (target, filter) = join.right.as_filtered_scan()?;
        let is_of_merge = matches!(join.kind, JoinKind::Inner | JoinKind::Left | JoinKind::Anti);
        // One row is best taken to its AMP by a NESTED join.
        if !is_of_merge || !target.is_merge_target || join.left.has_at_most_one_row() {
            return None;
        }
        let (hashed, partitions) = (Vec::new(), Vec::new());
        Self { writes, joined, join, target, filter, hashed, partitions }.with_row_keys()
    }

    /// Whether the step does the work of this shared plan, which then needs no spool.
    pub fn computes(&self, shared: SharedId) -> bool {
        self.joined.is_some_and(|(id, _)| *id == shared)
    }

    fn with_row_keys(mut self) -> Option<Self> {
        let layout = Some(&self.target.table.layout)
            .filter(|layout| layout.column_partitioning.is_none())?;
        let hashed = layout.primary.hash_columns.iter().map(|column| self.value_of(*column));
        let hashed: Vec<Scalar> = hashed.collect::<Option<_>>()?;
        let partition = |level: &amp::PartitionLevel| {
            let options = CastOptions { null_on_error: true, ..CastOptions::default() };
            let mut has_values = !level.number.tells_equal_values_apart();
            let number = level.number.substitute(|column, ty| {
                let value =
                    self.value_of(*column).and_then(|value| value.cast(ty, options.clone()).ok());
                has_values &= value.is_some();
                value.unwrap_or_else(|| Scalar::null(ty))
            });
            let can_fail = is_risky(&level.number.map_columns(|_| ColumnId::default()));
            (has_values && !can_fail).then_some(number)
        };
        self.partitions =
            layout.primary.partitioning.iter().map(partition).collect::<Option<_>>()?;
        self.hashed = hashed;
        self.hashed.iter().any(|value| !value.is_constant()).then_some(self)
    }

    /// What ON equates a column of the target to, if that hashes as the column does.
    fn value_of(&self, column: usize) -> Option<Scalar> {
        let id = self.target.column_of(Field::Column(column))?;
        let (ty, of_target) = (self.target.table.columns[column].ty, self.join.right.column_set());
        let conditions = self.join.conditions.iter().chain(self.filter);
        let mut equalities =
            conditions.filter_map(|condition| Equality::split(condition, &of_target));
        let found = equalities.find(|Equality { local, other, op }| {
            *op == CompareOp::Eq && **local == Scalar::column(id, ty) && other.ty.hashes_like(ty)
        });
        found.map(|equality| equality.other.clone())
    }

    /// The source's columns that the step reads.
    fn source_columns(&self) -> Vec<ColumnId> {
        let rows = self.joined.map_or(&self.writes[0].rows, |(_, rows)| rows);
        let mut read: ColumnSet = rows.columns.iter().copied().collect();
        read.extend(self.join.conditions.iter().flat_map(Scalar::columns));
        read.extend(row_operators(&rows.plan).into_iter().flat_map(Plan::reads));
        self.join.left.columns().into_iter().filter(|id| read.contains(id)).collect()
    }

    fn step(&self, source: &[ColumnId], planner: &Planner) -> Result<step::Merge> {
        let (target, fields): (Vec<ColumnId>, _) = self.target.columns.iter().copied().unzip();
        let pairing = self.pairing(source, &target)?;
        let mut paired = [source, &target].concat();
        paired.truncate(pairing.output.len());
        let mut merge = step::Merge {
            hashed: Layout(source).exprs(&self.hashed)?,
            partitions: Layout(source).exprs(&self.partitions)?,
            fields,
            filter: Layout(&target).conjunction(self.filter)?,
            pairing,
            joined: Vec::new(),
            matched: None,
            unmatched: None,
        };
        if let Some((_, rows)) = self.joined {
            merge.joined = row_ops(rows, &paired, planner)?;
        }
        for write in self.writes {
            let ops = row_ops(&write.rows, &paired, planner)?;
            match &write.change {
                Change::Insert { .. } | Change::Adjust(_) => merge.unmatched = Some(ops),
                Change::Delete => merge.matched = Some(Matched { ops, updated: None }),
                Change::Update { columns } => {
                    merge.matched = Some(Matched { ops, updated: Some(columns.clone()) })
                }
            }
        }
        Ok(merge)
    }

    fn pairing(&self, source: &[ColumnId], target: &[ColumnId]) -> Result<Pairing> {
        let (of_target, both) = (self.join.right.column_set(), [source, target].concat());
        let (mut keys, mut residual) = (Vec::new(), Vec::new());
        for condition in &self.join.conditions {
            match Equality::split(condition, &of_target) {
                Some(Equality { local, other, op }) => keys.push(JoinKey {
                    left: Layout(source).expr(other)?,
                    right: Layout(target).expr(local)?,
                    compare_as: Comparison::between(other.ty, local.ty)?.ty(),
                    nulls_match: op.is_null_safe(),
                }),
                None => residual.push(condition.clone()),
            }
        }
        let kind = self.join.kind;
        let output = (0..if kind.emits_right() { both.len() } else { source.len() }).collect();
        Ok(Pairing { kind, keys, residual: Layout(&both).conjunction(&residual)?, output })
    }

    /// Whether these rows are a table's, which lie in the order of the target's.
    fn is_in_place(&self, source: &Node) -> bool {
        let Op::Read(read) = &source.op else { return false };
        let levels = read.source.table.layout.primary.partitioning.iter();
        let numbers = levels.map(|level| {
            level.number.try_map_columns(|column| read.source.id_of(*column).ok_or(())).ok()
        });
        let is_ordered = match self.partitions.is_empty() {
            true => source.shape.hash_ordered,
            false => {
                read.path == step::Path::Base
                    && numbers.eq(self.partitions.iter().cloned().map(Some))
            }
        };
        is_ordered && source.is_placed_by(&self.hashed, false)
    }
}

impl Planner<'_> {
    pub fn direct_merge(&mut self, merge: &DirectMerge) -> Result<Rows> {
        let columns = merge.source_columns();
        let required =
            RequiredProperties { columns: columns.iter().copied().collect(), ..Default::default() };
        let sources = self.plan(&merge.join.left, &required)?;
        let input = best(sources.iter().map(|source| self.in_target_order(source, merge)))?;
        let (first, last) = (&merge.writes[0], &merge.writes[merge.writes.len() - 1]);
        let change = step::Change::Merge(Box::new(merge.step(&columns, self)?));
        let cost = self.start(&input)
            + self.model.handle(3.0 * self.flow(&input).busiest)
            + self.changed_blocks(&first.table, &input, &change);
        let form = "the source merged into the target a block at a time".into();
        let note = StepNote {
            conditions: merge.join.conditions.iter().chain(merge.filter).cloned().collect(),
            decisions: vec![Decision::Chosen { form, time_us: (input.total + cost).time_us }],
            ..StepNote::default()
        };
        // Only a matched clause removes rows, and an INSERT is checked for all that an UPDATE is.
        let write = Write {
            table: first.table.clone(),
            rows: Rows { node: input.clone(), columns },
            change,
            checks: last.checks.clone(),
            parents: self.reference_checks(last).0,
            children: self.reference_checks(first).1,
            note,
        };
        let shape = Shape::new(Stage::Running, input.shape.place);
        let node = input.then(Op::Write(Box::new(write)), shape, cost);
        Ok(Rows { node: Rc::new(node), columns: Vec::new() })
    }

    fn in_target_order(&self, source: &Rc<Node>, merge: &DirectMerge) -> Rc<Node> {
        if merge.is_in_place(source) {
            return source.clone();
        }
        let keys: Rc<[Scalar]> = merge.hashed.as_slice().into();
        let geography = match source.is_placed_by(&keys, false) {
            true => Geography::Local,
            false => Geography::by_hash_of(keys.clone()),
        };
        self.spool(source, geography, Some(keys))
    }
}

fn shared_read(write: &plan::Write) -> Option<SharedId> {
    if let Plan::Shared { id, .. } = beneath_row_operators(&write.rows.plan) {
        Some(*id)
    } else {
        None
    }
}

/// The filters and projections at the top of a plan, from the top down.
fn row_operators(mut plan: &Plan) -> Vec<&Plan> {
    let mut operators = Vec::new();
    while let Plan::Filter { input, .. } | Plan::Project { input, .. } = plan {
        operators.push(plan);
        plan = input;
    }
    operators
}

fn beneath_row_operators(plan: &Plan) -> &Plan {
    row_operators(plan).last().map_or(plan, |lowest| lowest.below(&[0]))
}

/// What makes these rows of the join's, which have the columns `paired`, or of the shared plan's.
fn row_ops(rows: &plan::Rows, paired: &[ColumnId], planner: &Planner) -> Result<Vec<RowOp>> {
    let (mut ops, mut columns) = (Vec::new(), paired.to_vec());
    if let Plan::Shared { columns: read, .. } = beneath_row_operators(&rows.plan) {
        let column = |(id, at): &(ColumnId, usize)| amp::Expr::column(*at, planner.columns.ty(*id));
        ops.push(RowOp::Project(read.iter().map(column).collect()));
        columns = read.iter().map(|(id, _)| *id).collect();
    }
    for operator in row_operators(&rows.plan).into_iter().rev() {
        if let Plan::Filter { conditions, .. } = operator {
            ops.extend(Layout(&columns).conjunction(conditions)?.map(RowOp::Filter));
        } else {
            ops.push(RowOp::Project(Layout(&columns).exprs(operator.expressions())?));
            columns = operator.columns();
        }
    }
    let wanted: Vec<Scalar> = rows.columns.iter().map(|id| planner.columns.scalar(*id)).collect();
    ops.push(RowOp::Project(Layout(&columns).exprs(&wanted)?));
    Ok(ops)
}
