//! EXPLAIN: puts the words of a request's plans in the place of its results.

use std::sync::Arc;

use parser::ast::{self, Definition, Explain, ExplainMode, TableOrigin};

use super::Session;
use super::request::Values;
use super::statement::has_plan;
use crate::engine::outcome::{Outcome, Planning, Response, Run, StatementKind, Work};
use crate::error::Result;
use crate::sql::explain::{self, Options};
use crate::sql::optimize::Program;

impl Session {
    /// The plans of a request's statements, as EXPLAIN WHY makes them, each with what the optimizer
    /// was given. Nothing runs. A statement that has no plan is passed over, and CREATE TABLE AS
    /// stands for its query, and a CALL for the statements of its procedure.
    pub(crate) fn plan(&mut self, sql: &str) -> Result<Vec<(Planning, Program)>> {
        let program = |run: Run| {
            if let Work::Planned(program) = run.work {
                Some(Arc::unwrap_or_clone(program))
            } else {
                None
            }
        };
        let was_recording = std::mem::replace(&mut self.recording.plans, true);
        let outcome = self.planned(sql);
        self.recording.plans = was_recording;
        let Outcome { plans, runs, .. } = outcome.into_result()?;
        Ok(plans.into_iter().zip(runs.into_iter().filter_map(program)).collect())
    }

    /// The outcome of [`Session::plan`].
    pub(crate) fn planned(&mut self, sql: &str) -> Outcome {
        self.request(sql, |session, request| {
            let mut parsed = parser::parse_request(sql)?;
            if let [ast::Statement { kind: ast::StatementKind::Call(call), .. }] =
                &parsed.statements[..]
            {
                request.explain = Some(ExplainMode::Why);
                return session.plan_call(request, call);
            }
            parsed.statements = plannable(parsed.statements);
            parsed.explain = Some(Explain { mode: ExplainMode::Why, options: Vec::new() });
            session.run_parsed(request, &parsed, sql, Values::Records(&[]))
        })
    }

    pub(super) fn word_plans(&self, outcome: &mut Outcome, asked: &Explain) {
        let options = Options {
            costs: asked
                .options
                .iter()
                .rfind(|option| option.name.is("COSTS"))
                .is_none_or(|option| option.on),
            why: asked.mode == ExplainMode::Why,
            helpstats: self.suggests_statistics,
        };
        let plans = outcome.runs.iter().filter_map(|run| match &run.work {
            Work::Planned(program) => {
                Some((&**program, (asked.mode == ExplainMode::Analyze).then_some(&*run.reports)))
            }
            Work::Unplanned(..) => None,
        });
        outcome.explain = Some(explain::explain_all(&plans.collect::<Vec<_>>(), options));
        outcome.responses = vec![Response::done(StatementKind::Explain, outcome.activity_count())];
    }
}

/// Those that have a plan, with CREATE TABLE AS standing for its query.
pub(super) fn plannable(mut statements: Vec<ast::Statement>) -> Vec<ast::Statement> {
    for statement in &mut statements {
        if let ast::StatementKind::Definition(definition) = &statement.kind
            && let Definition::CreateTable(create) = &**definition
            && let Some(source) = create.source.as_ref().filter(|source| source.with_data)
            && let TableOrigin::Query(query) = &source.origin
        {
            statement.kind = ast::StatementKind::Query(query.clone());
        }
    }
    statements.retain(|statement| has_plan(&statement.kind));
    statements
}
