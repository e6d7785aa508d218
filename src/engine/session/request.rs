//! The life of one request: its hints and parameters, its statements in turn, and its end either
//! way.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Instant;

use amp::{DataType, RequestContext, RunOptions, Value};
use parser::ast::{self, ExplainMode, Hint, HintKind};

use super::statement::Text;
use super::system::Turn;
use super::{Session, parameters};
use crate::engine::ddl;
use crate::engine::dictionary::with_binder;
use crate::engine::dispatch::{Dispatcher, Purpose, Runtime, Scope, StatementContext};
use crate::engine::outcome::{Cell, Notice, Outcome, Response};
use crate::engine::plan_cache::CacheKey;
use crate::engine::query_log::Origin;
use crate::error::{Code, Error, Result};
use crate::sql::bind::Parameter;
use crate::sql::catalog::Column;
use crate::sql::locks::Modifier;
use crate::sql::settings::{Clock, Settings};
use crate::sql::strict::{self, Departures};

pub(super) struct Request<'a> {
    pub state: Turn<'a>,
    pub origin: Origin,
    pub outcome: Outcome,
    pub explain: Option<ExplainMode>,
    pub restoring: bool,
    /// It has done what no rollback undoes, such as a commit or a SET, and so cannot start again.
    pub is_past_undoing: bool,
    /// It reads what cannot be read again, such as a pipe.
    pub runs_once: bool,
    pub is_logged: bool,
    /// Its text is one statement and no more, and so can name a plan.
    pub is_one_statement: bool,
    /// Those of its LOCKING modifiers that apply to the present statement.
    pub modifiers: Vec<Modifier>,
    /// The session's settings with the request's `Set` hints, if it has any.
    hinted: Option<Box<Settings>>,
    now: i64,
    departures: Departures,
}

/// The values that come with a request.
#[derive(Clone, Copy)]
pub(super) enum Values<'a> {
    /// A program's, for `?` markers or USING fields.
    Records(&'a [Vec<Cell>]),
    /// A procedure's, for the `?` markers of its dynamic SQL.
    Computed(&'a [Parameter]),
}

impl Session {
    pub(super) fn request(
        &mut self,
        text: &str,
        mut work: impl FnMut(&mut Self, &mut Request) -> Result<()>,
    ) -> Outcome {
        let started = Instant::now();
        if !self.is_in_call {
            self.cancel.flag.store(false, Ordering::Relaxed);
        }
        let system = self.system.clone();
        let mut state = Turn::take(&system, self.id);
        state.runtime.locks.begin_request(self.id);
        self.catalog.refresh(&state.catalog);
        state.requests += 1;
        self.requests += 1;
        let (user, database) = self.catalog.shared_names();
        let origin = Origin {
            number: state.requests,
            session: self.id,
            number_in_session: self.requests,
            mode: self.settings.transaction_mode,
            logon: self.logon,
            user: Arc::clone(user),
            database: Arc::clone(database),
            band: self.bands.logged(),
            start: self.settings.clock.now(),
        };
        let outcome = Outcome {
            session: self.name.clone(),
            system_amps: state.runtime.machine.amps(),
            ..Outcome::default()
        };
        let mut request = Request {
            state,
            outcome,
            explain: None,
            restoring: false,
            is_past_undoing: false,
            runs_once: false,
            is_logged: true,
            is_one_statement: false,
            modifiers: Vec::new(),
            hinted: None,
            now: origin.start,
            departures: Departures::default(),
            origin,
        };

        self.begin_request(&request);
        let mut attempt = |session: &mut Self, request: &mut Request| {
            request.modifiers.clear();
            request.state.runtime.machine.check_sound()?;
            work(session, request)?;
            Ok(request.state.runtime.machine.check_sound()?)
        };
        let result =
            catch_unwind(AssertUnwindSafe(|| self.until_unblocked(&mut request, &mut attempt)))
                .unwrap_or_else(|_| Err(Error::internal("the Parsing Engine failed")));
        let kind = request.outcome.responses.last().map(|response| response.kind);
        if let Err(error) = result.and_then(|()| self.end_request(&mut request)) {
            self.fail_request(&mut request, &error);
            request.outcome.responses.clear();
            request.outcome.error = Some(error);
        }

        let mut outcome = request.outcome;
        outcome.departures = request.departures.into_sorted();
        request.state.catalog.reserve_ids_of(&self.catalog);
        if request.is_logged {
            request.state.runtime.log.add(request.origin, text, kind, &outcome);
        }
        outcome.wall_us = started.elapsed().as_micros().try_into().unwrap_or(u64::MAX);
        outcome
    }

    pub(super) fn run_text(
        &mut self,
        request: &mut Request,
        sql: &str,
        records: &[Vec<Cell>],
    ) -> Result<()> {
        if let Some(response) = self.run_without_parsing(request, sql, records)? {
            request.outcome.responses.push(response);
            return Ok(());
        }
        let parsed = parser::parse_request(sql)?;
        request.is_one_statement =
            parsed.statements.len() == 1 && parsed.using.is_empty() && parsed.explain.is_none();
        self.run_parsed(request, &parsed, sql, Values::Records(records))
    }

    /// `None` if the plan cache has no plan for the text.
    fn run_without_parsing(
        &mut self,
        request: &mut Request,
        sql: &str,
        records: &[Vec<Cell>],
    ) -> Result<Option<Response>> {
        let values = records.first().map_or(&[][..], Vec::as_slice);
        let may_run = records.len() <= 1 && self.check_not_after_ddl().is_ok();
        let Some(parameters) = parameters::unnamed(values).filter(|_| may_run) else {
            return Ok(None);
        };
        // An earlier try, which met a lock, may have left its hints.
        request.hinted = None;
        let ends_transaction = self.commits_at(None);
        let scope = Scope { parameters: &parameters, ends_transaction, ..Scope::default() };
        self.dispatcher(request, &[], scope).run_cached(CacheKey { text: sql, statement: None })
    }

    pub(super) fn run_parsed(
        &mut self,
        request: &mut Request,
        parsed: &ast::Request,
        sql: &str,
        values: Values,
    ) -> Result<()> {
        request.explain = parsed.explain.as_ref().map(|explain| explain.mode);
        // Those of an earlier record would otherwise pile up.
        request.modifiers.clear();
        for clause in &parsed.ignored {
            request.outcome.add_notice(Notice::Note(format!("{clause} has no effect here.")));
        }
        self.apply_hints(request, &parsed.hints);
        let dispatcher = self.dispatcher(request, &[], Scope::default());
        parsed
            .ignored
            .iter()
            .try_for_each(|clause| dispatcher.statement.strict.allow_ignoring(clause))?;
        dispatcher.statement.strict.request(
            parsed,
            sql,
            dispatcher.statement.settings.transaction_mode,
        )?;
        let text = Text { source: sql, hints: &parsed.hints, scope: Scope::default(), depth: 0 };
        if parsed.using.is_empty() {
            let parameters = self.marker_parameters(parsed, values)?;
            let scope = Scope { parameters: &parameters, ..text.scope };
            self.run_statements(request, &parsed.statements, Text { scope, ..text })?;
        } else {
            let records = if let Values::Records(records) = values { records } else { &[] };
            self.run_for_records(request, parsed, text, records)?;
        }
        if let Some(explain) = &parsed.explain {
            self.word_plans(&mut request.outcome, explain);
        }
        Ok(())
    }

    fn marker_parameters(&self, parsed: &ast::Request, values: Values) -> Result<Vec<Parameter>> {
        match values {
            Values::Records(records) => {
                let cells = records.first().map_or(&[][..], Vec::as_slice);
                let cells = self.with_out_markers(parsed, cells, || Cell::Null);
                parameters::for_markers(&parsed.markers, &cells)
            }
            Values::Computed(given) => {
                let null = || Parameter::declared(Parameter::COMPUTED, Value::Null, DataType::Null);
                let all = self.with_out_markers(parsed, given, null);
                parameters::check_count(&parsed.markers, all.len()).map(|()| all.into_owned())
            }
        }
    }

    /// A `Set` hint that cannot be followed gets a warning, as any other hint does.
    pub(super) fn apply_hints(&self, request: &mut Request, hints: &[Hint]) {
        request.hinted = None;
        for hint in hints {
            let HintKind::Set { name, value } = &hint.kind else { continue };
            let settings = request.hinted.get_or_insert_with(|| Box::new(self.settings.clone()));
            match settings.set(name.as_str(), value) {
                Ok(None) => {}
                Ok(Some(note)) => request.outcome.add_notice(Notice::Note(note)),
                Err(error) => {
                    let warning = format!(
                        "The hint Set({name} {value}) was not followed. {}",
                        error.message()
                    );
                    request.outcome.add_notice(Notice::Warning(warning));
                }
            }
        }
        if let Clock::Fixed(time) = request.hinted.as_deref().unwrap_or(&self.settings).clock {
            request.now = time.as_microsecond();
        }
    }

    fn run_for_records(
        &mut self,
        request: &mut Request,
        parsed: &ast::Request,
        text: Text,
        records: &[Vec<Cell>],
    ) -> Result<()> {
        let fields: Vec<Column> =
            with_binder(&self.dispatcher(request, &[], text.scope), |binder, _| {
                parsed
                    .using
                    .iter()
                    .map(|field| ddl::parameter(binder, field, text.source))
                    .collect()
            })?;
        let no_values = [vec![Cell::Null; fields.len()]];
        let records = match (records, request.explain) {
            ([], None) => {
                let error =
                    Error::new(Code::ParcelLength, "The request has a USING clause, but no data.");
                return Err(error.with_hint("Open a file with .IMPORT first."));
            }
            ([], Some(_)) => &no_values,
            _ => records,
        };
        for record in records {
            request.modifiers.clear();
            let parameters = parameters::for_fields(&fields, record)?;
            let scope = Scope { parameters: &parameters, ..text.scope };
            self.run_statements(request, &parsed.statements, Text { scope, ..text })?;
        }
        if records.len() > 1 {
            // A packed request is reported once, with the rows that all its records changed.
            request.outcome.responses.dedup_by(|next, first| {
                let merges = next.columns.is_empty() && first.columns.is_empty();
                if merges {
                    first.activity_count += next.activity_count;
                    first.changes += next.changes;
                }
                merges
            });
        }
        Ok(())
    }

    pub(super) fn dispatcher<'a>(
        &'a mut self,
        request: &'a mut Request,
        hints: &'a [Hint],
        scope: Scope<'a>,
    ) -> Dispatcher<'a> {
        let options = self.run_options(request);
        let settings = request.hinted.as_deref().unwrap_or(&self.settings);
        let check = strict::Check::new(settings.strict, &request.departures).called_at(scope.call);
        let runtime = &mut request.state.runtime;
        let map = runtime.machine.bucket_map().clone();
        let purpose = match request.explain {
            _ if request.restoring => Purpose::Restore,
            None | Some(ExplainMode::Analyze) => Purpose::Run,
            Some(ExplainMode::Why) => Purpose::ExplainWhy,
            Some(_) => Purpose::Explain,
        };
        let statement = StatementContext {
            settings,
            hints,
            scope,
            origin: &request.origin,
            now: request.now,
            purpose,
            keeps_plans: self.recording.plans,
            strict: if request.restoring { check.exempt() } else { check },
            constants: RequestContext::new(options.seed, runtime.plans_run, request.now, map),
            consulted: Default::default(),
        };
        let session = (&mut self.catalog, &mut self.upkeep);
        let mut dispatcher =
            Dispatcher::new(statement, session, (runtime, options), &mut request.outcome);
        dispatcher.modifiers.clone_from(&request.modifiers);
        dispatcher
    }

    fn run_options(&self, request: &Request) -> RunOptions {
        let (settings, catalog) =
            (request.hinted.as_deref().unwrap_or(&self.settings), self.catalog());
        let Runtime { machine, plans_run, .. } = &request.state.runtime;
        let spool_bytes = catalog.database(catalog.user()).ok().and_then(|user| user.spool_bytes);
        RunOptions {
            block_bytes: settings.block_bytes.into(),
            message_bytes: settings.message_bytes.into(),
            fetch_rows: settings.fetch_rows,
            work_memory_bytes: settings.work_memory_bytes,
            spill: settings.spill,
            cache_bytes: settings.cache_bytes,
            prices: settings.prices,
            seed: self.system.seed(),
            request: *plans_run,
            clock_us: request.now,
            spool_bytes_per_amp: spool_bytes.map(|bytes| bytes / machine.amps() as u64),
            real_memory_bytes: settings.memory_limit_bytes,
            recursion_limit: settings.recursion_limit,
            cancel: Some(Arc::clone(&self.cancel.flag)),
            footprint_beyond: None,
            matrix: self.recording.matrix,
            trace: self.recording.trace,
        }
    }
}
