//! A step in the making: where its rows come from, what has been done to them, and which column is
//! which.

use amp::step::{Action, Input, RowOp, Site, SortKey, Source};
use amp::{DataType, Expr};

use crate::error::Result;
use crate::sql::optimize::program::StepNote;
use crate::sql::plan::{self, ColumnId, Columns, Scalar};

pub struct OpenStep {
    pub site: Site,
    pub start: Start,
    pub ops: Vec<RowOp>,
    /// The column at each position, after `ops`.
    pub columns: Vec<ColumnId>,
    pub note: StepNote,
}

pub enum Start {
    /// Rows that a later action can still take as its input, with no step of their own.
    Source(Source),
    Action(Action),
}

/// Names columns by their position in a row.
pub struct Layout<'a>(pub &'a [ColumnId]);

impl Layout<'_> {
    pub fn position(&self, column: ColumnId) -> Result<usize> {
        let missing = || amp::Error::internal("a step reads a column that its input lacks").into();
        self.0.iter().position(|listed| *listed == column).ok_or_else(missing)
    }

    pub fn expr(&self, expr: &Scalar) -> Result<Expr> {
        expr.try_map_columns(|column| self.position(*column))
    }

    pub fn exprs<'e>(&self, exprs: impl IntoIterator<Item = &'e Scalar>) -> Result<Vec<Expr>> {
        exprs.into_iter().map(|expr| self.expr(expr)).collect()
    }

    pub fn conjunction(&self, conditions: &[Scalar]) -> Result<Option<Expr>> {
        Ok((!conditions.is_empty()).then_some(Expr::and(self.exprs(conditions)?)))
    }

    pub fn sort_keys(&self, keys: &[plan::SortKey]) -> Result<Vec<SortKey>> {
        keys.iter()
            .map(|key| Ok(SortKey { expr: self.expr(&key.expr)?, order: key.order }))
            .collect()
    }
}

impl OpenStep {
    pub fn layout(&self) -> Layout<'_> {
        Layout(&self.columns)
    }

    pub fn types(&self, columns: &Columns) -> Vec<DataType> {
        self.columns.iter().map(|column| columns.ty(*column)).collect()
    }

    /// Leaves exactly these columns, in this order.
    pub fn arrange(&mut self, wanted: &[ColumnId], columns: &Columns) -> Result<()> {
        if self.columns == wanted {
            return Ok(());
        }
        let positions = wanted
            .iter()
            .map(|column| self.layout().position(*column))
            .collect::<Result<Vec<_>>>()?;
        let is_each_once = positions
            .iter()
            .enumerate()
            .all(|(place, position)| !positions[..place].contains(position));
        match self.ops.last_mut() {
            Some(RowOp::Project(exprs)) if is_each_once => {
                *exprs = positions.iter().map(|position| exprs[*position].clone()).collect()
            }
            _ => {
                let read = |(position, column): (usize, &ColumnId)| {
                    Expr::column(position, columns.ty(*column))
                };
                self.ops
                    .push(RowOp::Project(positions.into_iter().zip(wanted).map(read).collect()));
            }
        }
        self.columns = wanted.to_vec();
        Ok(())
    }

    /// Adds a sort or a limit. An input cannot apply those as it reads, so they need a step.
    pub fn then(mut self, op: RowOp, columns: &Columns) -> Self {
        let types = self.types(columns);
        if let Start::Source(source) = self.start {
            self.start = Start::Action(Action::Retrieve(Input {
                source,
                ops: std::mem::take(&mut self.ops),
                types,
            }));
        }
        self.ops.push(op);
        self
    }
}
