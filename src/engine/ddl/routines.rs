//! CREATE, REPLACE and ALTER of stored procedures, SQL functions and triggers.

use std::sync::Arc;

use amp::DataType;
use parser::ast::{self, ObjectKind, RoutineBody};

use super::views::check_distinct;
use super::{Ddl, check_name, column, invalid};
use crate::engine::dictionary::with_binder;
use crate::engine::outcome::StatementKind;
use crate::error::{Code, Error, Result};
use crate::sql::bind;
use crate::sql::catalog::{Column, Object, Routine, qualified, written_database};

impl Ddl<'_, '_> {
    pub(super) fn create_routine(&mut self, create: &ast::CreateRoutine) -> Result<StatementKind> {
        use StatementKind::*;
        let database = self.home(&create.name)?.name.clone();
        let default_database = self.dispatcher.catalog.default_database().to_owned();
        let mut routine = Routine::new(self.definition(&create.name), default_database)?;
        let name = ast::Ident::new(&routine.name, create.name.name.span);
        check_name(&name)?;
        let kept = self.make_way(&database, &name, create.replace, routine.noun())?;
        let is_replaced = kept.is_some();
        routine.database = database;
        (routine.comment, routine.rights) = kept.unwrap_or_default();
        (routine.created, routine.authors) =
            (self.dispatcher.statement.now, self.dispatcher.authors());
        routine.mode = self.dispatcher.statement.settings.transaction_mode;
        routine.parameters =
            create.parameters.iter().map(|each| self.typed(each)).collect::<Result<_>>()?;
        check_distinct(routine.parameters.iter().map(|parameter| &*parameter.name), &create.name)?;
        let (created, replaced) = match &create.body {
            RoutineBody::Procedure(_) => (CreateProcedure, ReplaceProcedure),
            RoutineBody::Function(function) => {
                routine.result = Some(self.typed(&function.result)?);
                self.check_function(&routine, create)?;
                (CreateFunction, ReplaceFunction)
            }
            RoutineBody::Trigger(trigger) => {
                routine.sequence = self.check_trigger(trigger)?;
                (CreateTrigger, ReplaceTrigger)
            }
        };
        self.dispatcher.catalog.put(Object::Routine(Arc::new(routine)));
        Ok(if is_replaced { replaced } else { created })
    }

    fn typed(&self, definition: &ast::ColumnDef) -> Result<Column> {
        with_binder(self.dispatcher, |binder, _| column::parameter(binder, definition, self.source))
    }

    /// The function that it replaces is gone by now, so one that would call itself, however
    /// indirectly, fails.
    fn check_function(&self, function: &Routine, create: &ast::CreateRoutine) -> Result<()> {
        let types = || function.parameters.iter().map(|parameter| parameter.ty);
        let namesakes =
            self.dispatcher.catalog.functions(&function.database, create.name.name.as_str());
        if let Some(twin) = namesakes.iter().find(|other| takes(other, types())) {
            let message =
                format!("The function {} already takes parameters of these types.", twin.name);
            return Err(Error::new(Code::RoutineExists, message).at(create.name.span()));
        }
        // This copy's spans are those of the request.
        let mut as_written = function.clone();
        as_written.create = create.clone();
        with_binder(self.dispatcher, |binder, _| {
            bind::check_function(&bind::Context { parameters: &[], ..*binder }, &as_written)
        })
    }

    /// The one of that name whose parameters have these types.
    pub(super) fn function_taking(
        &self,
        name: &ast::ObjectName,
        signature: &[ast::DataType],
    ) -> Result<Object> {
        let types: Vec<DataType> = with_binder(self.dispatcher, |binder, _| {
            signature.iter().map(|ty| bind::data_type(binder, *ty, &Default::default())).collect()
        })?;
        let catalog = &self.dispatcher.catalog;
        let database = written_database(name).unwrap_or(catalog.default_database());
        let namesakes = catalog.functions(database, name.name.as_str());
        let found = namesakes.iter().find(|function| takes(function, types.iter().copied()));
        found.cloned().map(Object::Routine).ok_or_else(|| {
            let message = format!("No function '{name}' takes parameters of these types.");
            Error::new(Code::NoSuchFunction, message).at(name.span())
        })
    }

    /// Nothing is compiled ahead of a CALL, but the procedure now belongs to this session's mode.
    pub(super) fn compile_procedure(&mut self, name: &ast::ObjectName) -> Result<StatementKind> {
        let mut procedure =
            Routine::clone(self.dispatcher.catalog.routine(ObjectKind::Procedure, name)?);
        procedure.mode = self.dispatcher.statement.settings.transaction_mode;
        self.dispatcher.catalog.put(Object::Routine(Arc::new(procedure)));
        Ok(StatementKind::AlterRoutine)
    }

    /// A table's name stands for all its triggers.
    pub(super) fn alter_trigger(
        &mut self,
        name: &ast::ObjectName,
        is_enabled: bool,
    ) -> Result<StatementKind> {
        let catalog = &mut *self.dispatcher.catalog;
        let triggers = match catalog.object_named(name) {
            Ok(Object::Table(table)) => catalog.triggers(table).to_vec(),
            _ => vec![Arc::clone(catalog.routine(ObjectKind::Trigger, name)?)],
        };
        for mut trigger in triggers {
            Arc::make_mut(&mut trigger).is_enabled = is_enabled;
            catalog.put(Object::Routine(trigger));
        }
        Ok(StatementKind::AlterRoutine)
    }
}

pub(super) fn renamed(routine: &Routine, name: &ast::Ident) -> Result<Routine> {
    if routine.as_function().is_some_and(|function| function.specific_name.is_some()) {
        return Err(invalid("A function that has a SPECIFIC name cannot be renamed.")
            .with_hint("Drop it, and create it again."));
    }
    routine.renamed(qualified(&routine.database, name.as_str()))
}

/// Lengths and precisions do not tell functions apart.
fn takes(function: &Routine, types: impl ExactSizeIterator<Item = DataType>) -> bool {
    let kind = |ty: DataType| (std::mem::discriminant(&ty), ty.text().map(|text| text.kind));
    function.parameters.iter().map(|parameter| kind(parameter.ty)).eq(types.map(kind))
}
