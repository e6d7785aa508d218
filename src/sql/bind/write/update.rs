//! UPDATE and DELETE, of one table or joined to others.

use std::sync::Arc;

use parser::ast;

use super::target::Target;
use crate::error::{Error, Result};
use crate::sql::bind::binder::Binder;
use crate::sql::bind::block::{Block, Clause, Env, Found};
use crate::sql::bind::build::product;
use crate::sql::bind::context::Object;
use crate::sql::catalog::Generated;
use crate::sql::plan::{Change, ColumnId, Plan, Rows, Scalar, Write};

/// The columns that SET names, and their new values.
pub(super) struct Assignments {
    pub columns: Vec<usize>,
    pub values: Vec<Scalar>,
}

impl Binder<'_> {
    pub(in crate::sql::bind) fn update(&mut self, update: &ast::Update, env: Env) -> Result<Write> {
        let (target, rows) = self.target(&update.target, env)?;
        if let Some(insert) = &update.else_insert
            && self.insert_target(&insert.table, env)?.table.id() != target.table.id()
        {
            return Err(Error::syntax(
                "the UPDATE and the INSERT of an upsert must name one table",
            )
            .at(insert.table.span()));
        }
        let others = self.other_tables(&update.target, &update.from, env);
        let (plan, scope) = self.tables(Some((rows.plan, rows.scope)), &others, env)?;
        let block = Block::new(env, &scope, Clause::Where);
        let filter =
            update.filter.as_ref().map(|filter| self.condition(filter, &block)).transpose()?;
        if update.else_insert.is_some() {
            self.check_upsert(&target, &rows.fields, filter.as_ref(), update.target.table.span())?;
        }
        let assignments =
            block.within(Clause::Set, || self.assignments(&target, &update.assignments, &block))?;
        let found = &mut block.found.take();
        let plan = self.chosen_rows(plan, found, filter);
        Ok(self.updating(&target, plan, &target.locator(&rows.fields), assignments, found))
    }

    pub(in crate::sql::bind) fn delete(&mut self, delete: &ast::Delete, env: Env) -> Result<Write> {
        let (target, rows) = self.target(&delete.target, env)?;
        let others = self.other_tables(&delete.target, &delete.from, env);
        let (plan, scope) = self.tables(Some((rows.plan, rows.scope)), &others, env)?;
        let block = Block::new(env, &scope, Clause::Where);
        let filter =
            delete.filter.as_ref().map(|filter| self.condition(filter, &block)).transpose()?;
        let plan = self.chosen_rows(plan, &mut block.found.take(), filter);
        Ok(target.write(Rows { plan, columns: target.locator(&rows.fields) }, Change::Delete))
    }

    /// FROM, less an entry that names the target again with or without its database.
    fn other_tables(
        &self,
        target: &ast::Target,
        from: &[ast::TableRef],
        env: Env,
    ) -> Vec<ast::TableRef> {
        let is_same_object = |name| match (self.find(name, env), self.find(&target.table, env)) {
            (Ok(Object::Table(named)), Ok(Object::Table(changed))) => named.id() == changed.id(),
            (Ok(Object::View(named)), Ok(Object::View(changed))) => Arc::ptr_eq(&named, &changed),
            _ => false,
        };
        let mut others = from.to_vec();
        let again = from.iter().position(|table| match table {
            ast::TableRef::Named { name, alias } => {
                alias.as_ref().map(|alias| &alias.name) == target.alias.as_ref()
                    && alias.iter().all(|alias| alias.columns.is_empty())
                    && is_same_object(name)
            }
            _ => false,
        });
        if let Some(again) = again {
            others.remove(again);
        }
        others
    }

    fn chosen_rows(&self, plan: Plan, found: &mut Found, filter: Option<Scalar>) -> Plan {
        let plan = found.implied_plans.drain(..).fold(plan, product);
        self.restrict(plan, found, filter)
    }

    pub(super) fn assignments(
        &mut self,
        target: &Target,
        list: &[ast::Assignment],
        block: &Block,
    ) -> Result<Assignments> {
        for table in list.iter().filter_map(|assignment| assignment.table.as_deref()) {
            let is_target = match block.scope.relations.iter().position(|it| it.is_called(table)) {
                Some(position) => position == 0,
                None => table.database.is_none() && table.name.is(&target.table.name),
            };
            if !is_target {
                let message = format!("SET names {table}, which is not the table to change");
                return Err(Error::syntax(message).at(table.span()));
            }
        }
        let columns = target.positions(list.iter().map(|assignment| &assignment.column))?;
        let value = |(at, assignment): (&usize, &ast::Assignment)| {
            let column = &target.table.columns[*at];
            if column.identity == Some(Generated::Always) {
                let message = format!("{} is GENERATED ALWAYS, and cannot be updated", column.name);
                return Err(Error::syntax(message).at(assignment.column.span));
            }
            self.assigned(&assignment.value, column, block)
        };
        let values = columns.iter().zip(list).map(value).collect::<Result<_>>()?;
        Ok(Assignments { columns, values })
    }

    pub(super) fn updating(
        &mut self,
        target: &Target,
        plan: Plan,
        locator: &[ColumnId],
        Assignments { columns, values }: Assignments,
        found: &mut Found,
    ) -> Write {
        let plan = self.supply(plan, found, &values);
        let names = columns.iter().map(|at| &*target.table.columns[*at].name);
        let emitted = locator
            .iter()
            .map(|id| (self.read(*id), "ROWID"))
            .chain(values.into_iter().zip(names))
            .collect();
        let (plan, ids) = self.project(plan, emitted);
        target.write(Rows { plan, columns: ids }, Change::Update { columns })
    }
}
