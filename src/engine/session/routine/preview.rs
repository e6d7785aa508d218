//! Plans a procedure's statements and runs none, for the tools that judge a workload by its plans.
//!
//! Every branch is taken once. A variable has its DEFAULT or a typical value of its type, and a
//! statement in a cursor's loop is costed once for each row that the cursor is expected to give.
//! Dynamic SQL is passed over, and so is a statement that cannot be planned yet, such as one on a
//! table that the procedure creates.

use std::collections::HashMap;
use std::sync::Arc;

use amp::Value;
use parser::Span;
use parser::ast::{self, CursorSource, Instruction, InstructionKind, LoopKind};

use super::call::{MAX_DEPTH, find};
use super::frame::Frame;
use crate::engine::ddl;
use crate::engine::dictionary::with_binder;
use crate::engine::dispatch::Scope;
use crate::engine::outcome::{Response, RoutinePlace, Work};
use crate::engine::session::Session;
use crate::engine::session::explain::plannable;
use crate::engine::session::request::Request;
use crate::engine::session::statement::Text;
use crate::error::{Code, Result};
use crate::sql::bind::{self, Variable};
use crate::sql::catalog::{Column, Routine};
use crate::sql::plan::deeper;

/// Procedures that each call the next several times multiply.
const MAX_CALLS: usize = 1_000;

struct Preview<'a, 'system> {
    session: &'a mut Session,
    request: &'a mut Request<'system>,
    call: Span,
    /// The procedures that are being planned, outermost first.
    open: Vec<Arc<Routine>>,
    calls: usize,
    /// How often the present statement is expected to run.
    turns: f64,
    /// The rows that each cursor of the innermost procedure is expected to give.
    cursor_rows: HashMap<ast::Ident, f64>,
}

impl Session {
    /// The request must be an EXPLAIN, so that nothing runs.
    pub(in crate::engine::session) fn plan_call(
        &mut self,
        request: &mut Request,
        call: &ast::CallProcedure,
    ) -> Result<()> {
        let procedure = find(self.catalog(), call, None)?;
        let (open, cursor_rows) = Default::default();
        let mut preview = Preview {
            session: self,
            request,
            call: call.name.span(),
            open,
            calls: 0,
            turns: 1.0,
            cursor_rows,
        };
        preview.procedure(&procedure, &Frame::new(&procedure), call);
        if self.cancel.is_cancelled() { Err(Code::Cancelled.into()) } else { Ok(()) }
    }
}

impl Preview<'_, '_> {
    fn procedure(&mut self, routine: &Arc<Routine>, caller: &Frame, call: &ast::CallProcedure) {
        let is_recursive = self.open.iter().any(|open| Arc::ptr_eq(open, routine));
        let is_too_far = self.open.len() == MAX_DEPTH || self.calls == MAX_CALLS;
        let Some(procedure) = routine.as_procedure().filter(|_| !is_recursive && !is_too_far)
        else {
            return;
        };
        let mut frame = Frame::new(routine);
        for (parameter, argument) in routine.parameters.iter().zip(&call.arguments) {
            let value = self.value(caller, parameter, Some(argument));
            frame.push(Arc::new(Variable::new(parameter.clone(), Some(&routine.name))), value);
        }
        let catalog = &mut self.session.catalog;
        let outer_database = catalog.default_database().to_owned();
        _ = catalog.set_default_database(routine.body_database().unwrap_or(&outer_database));
        let outer_cursors = std::mem::take(&mut self.cursor_rows);
        self.calls += 1;
        self.open.push(Arc::clone(routine));
        self.instruction(&mut frame, &procedure.body);
        self.open.pop();
        self.cursor_rows = outer_cursors;
        _ = self.session.catalog.set_default_database(&outer_database);
    }

    fn with_binder<T>(
        &mut self,
        frame: &Frame,
        bind: impl FnOnce(&bind::Context) -> Result<T>,
    ) -> Result<T> {
        let scope = Scope { parameters: &frame.variables, ..Scope::default() };
        with_binder(&self.session.dispatcher(self.request, &[], scope), |binder, _| {
            bind(&binder.lenient())
        })
    }

    /// Never NULL if that can be helped, since a test against NULL needs no plan.
    fn value(&mut self, frame: &Frame, column: &Column, given: Option<&ast::Formula>) -> Value {
        let value = self.with_binder(frame, |binder| {
            match given.map(|given| bind::assigned_constant(binder, &given.expr, column)) {
                Some(Ok(value)) if !value.is_null() => Ok(value),
                _ => bind::assigned_constant(binder, &ddl::default_of_type(column.ty)?.ast, column),
            }
        });
        value.unwrap_or_default()
    }

    fn all<'r>(
        &mut self,
        frame: &mut Frame,
        instructions: impl IntoIterator<Item = &'r Instruction>,
    ) {
        deeper(|| instructions.into_iter().for_each(|each| self.instruction(frame, each)));
    }

    fn instruction(&mut self, frame: &mut Frame, instruction: &Instruction) {
        let variables = frame.variables.len();
        match &instruction.kind {
            InstructionKind::Sql(sql) | InstructionKind::SelectInto(sql, _) => {
                _ = self.plan(frame, sql)
            }
            InstructionKind::Call(call)
                if let Ok(called) = find(self.session.catalog(), call, None) =>
            {
                self.procedure(&called, frame, call);
            }
            InstructionKind::Set(target, value)
                if let Ok(at) = frame.position(target)
                    && let Ok(variable) = frame.variable(at) =>
            {
                frame.variables[at].value = self.value(frame, &variable.column, Some(value));
            }
            InstructionKind::Block(block) => self.block(frame, block),
            InstructionKind::Choice(choice) => {
                let branches =
                    choice.branches.iter().map(|(_, body)| body).chain(&choice.otherwise);
                self.all(frame, branches.flatten());
            }
            InstructionKind::Loop(repeated) => self.repeated(frame, repeated),
            _ => {}
        }
        frame.variables.truncate(variables);
    }

    fn block(&mut self, frame: &mut Frame, block: &ast::Block) {
        let (source, label) = (&frame.routine.source, block.label.as_ref().map(ast::Ident::as_str));
        for ast::VariableDeclaration { definition, initial } in &block.variables {
            if let Ok(column) =
                self.with_binder(frame, |binder| ddl::parameter(binder, definition, source))
            {
                let value = self.value(frame, &column, initial.as_ref());
                frame.push(Arc::new(Variable::new(column, label)), value);
            }
        }
        for cursor in &block.cursors {
            if let Some((name, (_, rows))) = cursor.name.as_ref().zip(self.cursor(frame, cursor)) {
                self.cursor_rows.insert(name.clone(), rows);
            }
        }
        self.all(
            frame,
            block.body.iter().chain(block.handlers.iter().map(|handler| &handler.action)),
        );
    }

    fn repeated(&mut self, frame: &mut Frame, repeated: &ast::Loop) {
        let mut rows = repeated.body.iter().find_map(|instruction| match &instruction.kind {
            InstructionKind::Fetch { cursor, .. } => self.cursor_rows.get(cursor).copied(),
            _ => None,
        });
        if let LoopKind::For(row, cursor) = &repeated.kind
            && let Some((answer, expected)) = self.cursor(frame, cursor)
        {
            rows = Some(expected);
            for column in answer.columns {
                let field = Column::new(column.name, column.ty);
                let value = self.value(frame, &field, None);
                frame.push(Arc::new(Variable::field(field, row.as_str())), value);
            }
        }
        let outer_turns = self.turns;
        self.turns *= rows.unwrap_or(1.0).max(1.0);
        self.all(frame, &repeated.body);
        self.turns = outer_turns;
    }

    /// Its columns, and the rows that it is expected to give.
    fn cursor(
        &mut self,
        frame: &Frame,
        cursor: &ast::CursorDeclaration,
    ) -> Option<(Response, f64)> {
        let CursorSource::Query(sql) = &cursor.source else { return None };
        let answer = self.plan(frame, sql)?;
        let last_step = self.request.outcome.programs().next_back()?.notes.last();
        Some((answer, last_step.map_or(0.0, |note| note.estimate.rows)))
    }

    fn plan(&mut self, frame: &Frame, sql: &ast::EmbeddedSql) -> Option<Response> {
        let statements = plannable(sql.statements.clone());
        let (source, hints) = (&*frame.routine.source, frame.routine.hints_of(sql));
        let scope =
            Scope { parameters: &frame.variables, call: Some(self.call), ..Scope::default() };
        let (runs, plans) = (self.request.outcome.runs.len(), self.request.outcome.plans.len());
        self.session.apply_hints(self.request, hints);
        let planned = self.session.run_statements(
            self.request,
            &statements,
            Text { source, hints, scope, depth: 0 },
        );
        let outcome = &mut self.request.outcome;
        let response = std::mem::take(&mut outcome.responses).pop();
        if planned.is_err() {
            outcome.runs.truncate(runs);
            outcome.plans.truncate(plans);
            return None;
        }
        let place =
            RoutinePlace { routine: Arc::clone(frame.routine), span: sql.span, turns: self.turns };
        outcome.plans[plans..].iter_mut().for_each(|planning| planning.place = Some(place.clone()));
        for run in &mut outcome.runs[runs..] {
            let Work::Planned(program) = &mut run.work else { continue };
            Arc::make_mut(program)
                .notes
                .iter_mut()
                .for_each(|note| note.estimate.cost = note.estimate.cost.times(self.turns));
        }
        response
    }
}
