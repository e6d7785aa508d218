//! Rows written out with VALUES.

use amp::DataType;
use parser::ast;

use super::set_operation::widen;
use crate::error::Result;
use crate::sql::bind::binder::Binder;
use crate::sql::bind::block::{Block, Clause, Env, Found};
use crate::sql::bind::build::unit;
use crate::sql::bind::scope::{Column, Output, Scope};
use crate::sql::plan::{ColumnId, Plan, Rows, Scalar};

impl Binder<'_> {
    /// The columns are `column1`, `column2` and so on.
    pub(super) fn values_table(&mut self, rows: &[Vec<ast::Expr>], env: Env) -> Result<Output> {
        let scope = Scope::default();
        let block = Block::new(env, &scope, Clause::Value);
        let mut types = vec![DataType::Null; rows.first().map_or(0, Vec::len)];
        let mut bound = Vec::with_capacity(rows.len());
        for row in rows {
            let values: Vec<_> =
                row.iter().map(|value| self.scalar(value, &block)).collect::<Result<_>>()?;
            widen(&mut types, &values.iter().map(|value| value.ty).collect::<Vec<_>>())
                .map_err(|error| row.iter().fold(error, |error, value| error.at(value.span)))?;
            bound.push(values);
        }
        let convert = |row: Vec<Scalar>| {
            row.into_iter().zip(&types).map(|(value, ty)| value.convert(*ty)).collect()
        };
        let rows = bound.into_iter().map(convert).collect::<amp::Result<_>>()?;
        let column = |(at, ty): (usize, &DataType)| {
            let name = format!("column{}", at + 1);
            Column::new(self.computed(name.as_str(), *ty), name)
        };
        let columns: Vec<_> = types.iter().enumerate().map(column).collect();
        let plan = self.values(
            columns.iter().map(|column| column.id).collect(),
            rows,
            &mut block.found.take(),
        );
        Ok(Output { plan, columns })
    }

    /// Rows that read a subquery or an outer column are each a query of their own.
    pub(in crate::sql::bind) fn values(
        &mut self,
        columns: Vec<ColumnId>,
        rows: Vec<Vec<Scalar>>,
        found: &mut Found,
    ) -> Plan {
        let reads_columns =
            |value: &Scalar| value.as_constant().is_none() && value.columns().next().is_some();
        if !rows.iter().flatten().any(reads_columns) {
            return Plan::Values { columns, rows };
        }
        let mut branches: Vec<_> = (rows.into_iter())
            .map(|row| {
                let input = self.supply(unit(), found, &row);
                let (plan, columns) =
                    self.project(input, row.into_iter().map(|value| (value, "value")).collect());
                Rows { plan, columns }
            })
            .collect();
        match branches.pop() {
            Some(only) if branches.is_empty() => {
                let values = only.columns.iter().map(|id| self.read(*id));
                Plan::Project {
                    columns: columns.into_iter().zip(values).collect(),
                    input: Box::new(only.plan),
                }
            }
            last => {
                branches.extend(last);
                Plan::Union { columns, branches }
            }
        }
    }
}
