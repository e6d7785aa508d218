//! Makes the table's rows of a file's: adds the defaults, and finds the rows that break a rule of
//! the table.
//!
//! The AMPs would refuse such a row too, but could not say on which line it stood.

use amp::{Batch, Column, DataType, EvalContext, Expr, evaluate};

use super::keys::UniqueKeys;
use crate::engine::dictionary::with_binder;
use crate::engine::dispatch::Dispatcher;
use crate::error::{Code, Error, Result};
use crate::io::csv::CsvWriter;
use crate::io::part::{Fault, Faults, Part, Wanted};
use crate::sql::bind;
use crate::sql::catalog::Table;

pub struct RowMaker<'a> {
    table: &'a Table,
    /// One for each of the table's columns, over the file's.
    values: Vec<Expr>,
    context: EvalContext,
    /// Without them, repeated keys are left to the AMPs.
    pub keys: Option<UniqueKeys<'a>>,
}

impl<'a> RowMaker<'a> {
    pub fn new(dispatcher: &Dispatcher, table: &'a Table, wanted: &[Wanted]) -> Result<Self> {
        let given: Vec<usize> =
            wanted.iter().filter_map(|target| table.column_position(&target.column.name)).collect();
        let values = with_binder(dispatcher, |binder, _| bind::loaded_row(binder, table, &given))?;
        Ok(Self {
            table,
            values,
            context: dispatcher.statement.constants.for_step(0, None),
            keys: None,
        })
    }

    pub fn complete(&mut self, mut part: Part) -> Result<Part> {
        let columns =
            self.values.iter().map(|value| evaluate(value, &part.batch, &mut self.context));
        part.batch = Batch::new(columns.collect::<Result<_, _>>()?, part.batch.rows);
        let mut faults = self.faults(&part.batch)?;
        self.keys.iter_mut().for_each(|keys| keys.add(&part.batch, &part.lines, &mut faults));
        let types: Vec<DataType> = self.table.columns.iter().map(|column| column.ty).collect();
        Ok(part.set_apart(faults, |batch, row| CsvWriter::default().record(batch, row, &types)))
    }

    fn faults(&mut self, batch: &Batch) -> Result<Faults> {
        let (table, mut faults) = (self.table, Faults::new());
        let mut add = |row, error: Error, column: Option<usize>| {
            faults.entry(row).or_insert_with(|| {
                match column.map(|at| (&table.columns[at], batch.columns[at].value(row))) {
                    Some((column, value)) => Fault::from(error).of_value(
                        column,
                        (!value.is_null()).then(|| value.to_text(column.ty)).as_deref(),
                    ),
                    None => error.into(),
                }
            });
        };
        for (at, column) in table.columns.iter().enumerate() {
            if !column.nullable && column.identity.is_none() {
                null_rows(&batch.columns[at])
                    .for_each(|row| add(row, Code::NullInNotNull.into(), Some(at)));
            }
        }
        // An identity has no number yet, so what depends on it is left to the AMPs.
        let is_known = |expr: &Expr| expr.columns().all(|&at| table.columns[at].identity.is_none());
        for constraint in
            table.checks.iter().filter(|constraint| is_known(&constraint.check.condition))
        {
            let condition = &constraint.check.condition;
            let met = evaluate(condition, batch, &mut self.context)?;
            let message = format!("Check constraint violation: {}.", constraint.condition.text);
            for row in (!&met.true_rows()).set_indices().filter(|&row| !met.is_null(row)) {
                add(
                    row,
                    Error::new(Code::CheckViolation, &message),
                    condition.columns().next().copied(),
                );
            }
        }
        for level in
            table.layout.primary.partitioning.iter().filter(|level| is_known(&level.number))
        {
            for row in null_rows(&evaluate(&level.number, batch, &mut self.context)?) {
                let error = Error::new(
                    Code::PartitioningViolation,
                    "No partition of the table takes the row.",
                );
                add(row, error, level.number.columns().next().copied());
            }
        }
        Ok(faults)
    }
}

fn null_rows(column: &Column) -> impl Iterator<Item = usize> {
    let rows = if column.null_count() == 0 { 0 } else { column.len() };
    (0..rows).filter(|&row| column.is_null(row))
}
