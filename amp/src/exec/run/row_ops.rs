//! A step's filters, projections, sorts and limits, run a batch at a time.

use super::task::Task;
use crate::cluster::Env;
use crate::exec::operator::Sorter;
use crate::step::{Input, RowOp, SortKey, Step};
use crate::storage::Reservation;
use crate::{
    Batch, Column, DataType, Error, EvalContext, Expr, Result, RowLayout, evaluate, select,
};

pub struct RowOps<'a> {
    stages: Vec<Stage<'a>>,
    /// `None` with no stages.
    context: Option<EvalContext>,
}

enum Stage<'a> {
    /// `needed` lists the columns that the next stage reads, if that is a projection.
    Filter {
        condition: &'a Expr,
        needed: Option<Vec<usize>>,
    },
    Project(&'a [Expr]),
    Sort(SortStage<'a>),
    Limit {
        skip: u64,
        keep: u64,
    },
}

impl<'a> RowOps<'a> {
    /// `types` are those of the rows that go in. Only a sort needs them.
    pub fn new(task: &Task, ops: &'a [RowOp], types: &[DataType]) -> Self {
        let stage = |(at, op): (usize, &'a RowOp)| match op {
            RowOp::Filter(condition) => {
                Stage::Filter { condition, needed: ops.get(at + 1).and_then(projected) }
            }
            RowOp::Project(exprs) => Stage::Project(exprs),
            RowOp::Sort { keys, keep } => {
                Stage::Sort(SortStage::new(keys, *keep, &types_after(&ops[..at], types)))
            }
            RowOp::Limit { skip, keep } => {
                Stage::Limit { skip: *skip, keep: keep.unwrap_or(u64::MAX) }
            }
        };
        let stages = ops.iter().enumerate().map(stage).collect();
        Self { stages, context: (!ops.is_empty()).then(|| task.context()) }
    }

    /// An input only filters and projects, so it holds no rows back.
    pub fn for_input(task: &Task, input: &'a Input) -> Result<Self> {
        if input.ops.iter().any(|op| matches!(op, RowOp::Sort { .. } | RowOp::Limit { .. })) {
            return Err(Error::internal("an input cannot sort or limit"));
        }
        Ok(Self::new(task, &input.ops, &[]))
    }

    pub fn is_empty(&self) -> bool {
        self.stages.is_empty()
    }

    /// Whether further input could not change the output.
    pub fn is_satisfied(&self) -> bool {
        self.stages.iter().any(|stage| matches!(stage, Stage::Limit { keep: 0, .. }))
    }

    /// The rows that would satisfy a limit, if one comes before any sort.
    pub fn rows_wanted(&self) -> Option<u64> {
        match self
            .stages
            .iter()
            .find(|stage| matches!(stage, Stage::Sort(_) | Stage::Limit { .. }))?
        {
            Stage::Limit { skip, keep } => Some(skip.saturating_add(*keep)),
            _ => None,
        }
    }

    /// The rows that come out at once, if any.
    pub fn push(&mut self, task: &Task, rows: Batch) -> Result<Option<Batch>> {
        self.push_from(0, task, rows)
    }

    /// The rows that sorts held back, if any.
    pub fn finish(&mut self, task: &Task) -> Result<Option<Batch>> {
        let mut out = None;
        for at in 0..self.stages.len() {
            if let Stage::Sort(sort) = &mut self.stages[at] {
                let sorted = sort.finish(task);
                out = self.push_from(at + 1, task, sorted)?;
            }
        }
        Ok(out)
    }

    fn push_from(&mut self, first: usize, task: &Task, mut rows: Batch) -> Result<Option<Batch>> {
        if let Some(context) = &mut self.context {
            for stage in &mut self.stages[first..] {
                if !rows.is_empty() {
                    rows = stage.apply(task, rows, context)?;
                }
            }
        }
        Ok((!rows.is_empty()).then_some(rows))
    }
}

impl Stage<'_> {
    fn apply(&mut self, task: &Task, mut rows: Batch, context: &mut EvalContext) -> Result<Batch> {
        match self {
            Stage::Filter { condition, needed } => {
                let kept = select(condition, &rows, context)?;
                if kept.len() == rows.rows {
                    return Ok(rows);
                }
                for (at, column) in rows.columns.iter_mut().enumerate() {
                    let is_needed = needed.as_ref().is_none_or(|needed| needed.contains(&at));
                    *column = if is_needed { column.take(&kept) } else { Column::Null(kept.len()) };
                }
                Ok(Batch::new(rows.columns, kept.len()))
            }
            Stage::Project(exprs) => {
                let columns = exprs.iter().map(|expr| evaluate(expr, &rows, context));
                Ok(Batch::new(columns.collect::<Result<_>>()?, rows.rows))
            }
            Stage::Sort(sort) => sort.push(task, rows, context).map(|()| Batch::default()),
            Stage::Limit { skip, keep } => {
                let skipped = (*skip).min(rows.rows as u64);
                let kept = (*keep).min(rows.rows as u64 - skipped);
                (*skip, *keep) = (*skip - skipped, *keep - kept);
                Ok(rows.slice(skipped as usize, kept as usize))
            }
        }
    }
}

/// The columns of a step's action, if its row operators need them.
pub fn types_to_sort(env: Env, step: &Step) -> Result<Vec<DataType>> {
    let sorts = step.then.iter().any(|op| matches!(op, RowOp::Sort { .. }));
    if sorts { step.action.types(|table| env.table(table)) } else { Ok(Vec::new()) }
}

fn projected(op: &RowOp) -> Option<Vec<usize>> {
    let RowOp::Project(exprs) = op else { return None };
    Some(exprs.iter().flat_map(Expr::columns).copied().collect())
}

fn types_after(ops: &[RowOp], types: &[DataType]) -> Vec<DataType> {
    let last_projection = ops
        .iter()
        .rev()
        .find_map(|op| if let RowOp::Project(exprs) = op { Some(exprs) } else { None });
    match last_projection {
        Some(exprs) => exprs.iter().map(|expr| expr.ty).collect(),
        None => types.to_vec(),
    }
}

struct SortStage<'a> {
    sorter: Option<Sorter<'a>>,
    layout: RowLayout,
    /// With no limit on the rows kept, all that goes in is held.
    memory: Option<Reservation>,
}

impl<'a> SortStage<'a> {
    fn new(keys: &'a [SortKey], keep: Option<u64>, types: &[DataType]) -> Self {
        let layout = RowLayout::of_types(types.iter().copied());
        let holds_all = keep.is_none_or(|keep| keep > 1 << 20);
        Self {
            sorter: Some(Sorter::new(keys, keep)),
            layout,
            memory: holds_all.then(Reservation::default),
        }
    }

    fn push(&mut self, task: &Task, rows: Batch, context: &mut EvalContext) -> Result<()> {
        if let Some(memory) = &mut self.memory {
            // Once for the rows, and once for their sorted copy.
            memory.cover(task.env, &rows)?;
            memory.cover(task.env, &rows)?;
        }
        self.sorter.as_mut().map_or(Ok(()), |sorter| sorter.push(rows, context))
    }

    fn finish(&mut self, task: &Task) -> Batch {
        let Some(sorter) = self.sorter.take() else { return Batch::default() };
        let (rows, work) = sorter.finish();
        task.charge(work);
        if !rows.is_empty() {
            task.hold(self.layout.total_bytes(&rows));
        }
        rows
    }
}
