//! The state of a running job, and the loop over a script's items.

use std::collections::VecDeque;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use encoding_rs::Encoding;
use parser::script::{ItemKind, split};

use super::commands::Tracing;
use super::flow::Flow;
use super::repeat::Repetition;
use super::rules::Rules;
use super::sessions::Sessions;
use super::source::{Source, find_file};
use super::status::{FAILED, RequestStatus, Status};
use crate::engine::outcome::Outcome;
use crate::engine::session::Session;
use crate::error::{Code, Error};
use crate::render::output::{Console, Failure, Options, Place, Printer, styles};
use crate::render::report::Recorder;
use crate::tools::lint::{self, Finding};

const HISTORY_REQUESTS: usize = 10_000;

/// A request that has run.
#[derive(Clone, Debug)]
pub struct Request {
    pub sql: String,
    pub line: usize,
    pub outcome: Outcome,
}

pub struct Shell<'a> {
    pub session: &'a mut Session,
    pub printer: Printer,
    pub status: Status,
    /// Of the text files that have no byte order mark.
    pub encoding: &'static Encoding,
    /// The last request, or every request if `keeps_requests`.
    pub requests: Vec<Request>,
    pub keeps_requests: bool,
    /// The line and the SQL of the latest requests that succeeded, oldest first.
    pub history: VecDeque<(usize, String)>,
    /// The latest places in the requests, failed ones included, that Teradata would refuse or
    /// answer differently.
    pub departures: VecDeque<Finding>,
    /// Set from another thread to give up the rest of the input.
    pub interrupted: Arc<AtomicBool>,
    /// The session is a program's, and must still be the same one afterwards.
    pub is_in_program: bool,
    /// Output could not be written, so some items did not run.
    is_cut_short: bool,
    /// Those that the system was opened from or saved in, and so may be saved in again.
    pub(super) files_of_system: Vec<PathBuf>,
    pub(super) echoes: bool,
    pub(super) tracing: Tracing,
    /// `None` unless a report is expected.
    pub(super) recorder: Option<Recorder>,
    pub(super) sessions: Sessions,
    pub(super) flow: Flow,
    pub(super) repetition: Repetition,
    /// The folder of each script that is running, outermost first.
    pub(super) folders: Vec<Option<PathBuf>>,
}

impl<'a> Shell<'a> {
    pub fn new(session: &'a mut Session, printer: Printer) -> Self {
        Self {
            session,
            printer,
            status: Status::default(),
            encoding: encoding_rs::UTF_8,
            requests: Vec::new(),
            keeps_requests: false,
            history: VecDeque::new(),
            departures: VecDeque::new(),
            interrupted: Arc::default(),
            is_in_program: false,
            is_cut_short: false,
            files_of_system: Vec::new(),
            echoes: false,
            tracing: Tracing::Off,
            recorder: None,
            sessions: Sessions::default(),
            flow: Flow::default(),
            repetition: Repetition::default(),
            folders: Vec::new(),
        }
    }

    /// One that shows nothing, and stops at the first failure.
    pub fn quiet(session: &'a mut Session) -> Self {
        let mut shell = Self::new(session, Printer::new(Options::default(), Console::silent()));
        shell.status.bail = true;
        shell
    }

    /// Runs a whole script: its `.IF` blocks and `.GOTO`s must end within it.
    pub fn run_script(&mut self, source: &Source) {
        self.run_items(source);
        if let Err(error) = self.flow.finish()
            && !self.is_stopped()
        {
            self.fail(error, source.end());
        }
    }

    /// Runs part of a script, such as one input at the prompt.
    pub fn run_items(&mut self, source: &Source) {
        self.run_items_of(source, true);
    }

    /// For whole lines to which more may be added: leaves an item that they may not hold all of.
    /// Returns how many bytes have run.
    pub(super) fn run_finished_items(&mut self, source: &Source) -> usize {
        self.run_items_of(source, false)
    }

    fn run_items_of(&mut self, source: &Source, is_all: bool) -> usize {
        let mut ran = 0;
        self.foresee_report(source);
        self.folders.push(source.folder.clone());
        let mut items = split(&source.text);
        while !self.is_stopped() {
            items.boundaries = self.rules().boundaries;
            let Some(mut item) = items.next() else { break };
            item.line += source.lines_before;
            match items.certain_end() {
                Some(end) => ran = end,
                None if is_all => {}
                None => break,
            }
            // A command may have replaced the session.
            self.session.recording.matrix = self.recorder.is_some();
            match item.kind {
                ItemKind::Sql if self.flow.runs() => {
                    self.run_sql(source.place(&item));
                    self.departures.extend(lint::departures::of_boundary(&item, &source.name));
                }
                ItemKind::Sql => {}
                ItemKind::Command => self.run_command(source.place(&item)),
            }
            self.resume_sessions();
        }
        let is_broken = self.printer.console.broken().is_some() && self.status.ended.is_none();
        self.is_cut_short |= is_broken && items.next().is_some();
        self.folders.pop();
        self.printer.console.idle();
        ran
    }

    pub(super) fn rules(&self) -> &'static Rules {
        Rules::of(&self.session.settings)
    }

    /// Whether items are being passed over, for an `.IF` or a `.GOTO`.
    pub fn is_skipping(&self) -> bool {
        !self.flow.runs()
    }

    pub fn is_stopped(&self) -> bool {
        self.status.ended.is_some()
            || self.interrupted.load(Ordering::Relaxed)
            || self.printer.console.broken().is_some()
    }

    /// Warns that the session's open transaction, if it has one, ends with it.
    pub(super) fn warn_of_rollback(&mut self) {
        if self.session.in_transaction() {
            self.printer.warn("The session ended in a transaction, which was rolled back.");
        }
    }

    /// Completes any export and the system's file, and gives the exit status. A reader that closes
    /// its pipe is no failure if the whole script ran, but a full disk is.
    pub fn finish(&mut self) -> u8 {
        self.end_other_sessions();
        self.printer.console.stop_holding();
        self.warn_of_rollback();
        self.session.save_logged_errors();
        let closed = self.session.system.store().map_or(Ok(()), |store| store.close());
        let endings = [self.printer.end_export(), closed];
        let has_failed = endings.iter().any(Result::is_err);
        for failure in endings.into_iter().filter_map(Result::err).map(Failure::from) {
            self.printer.failure(&failure);
            self.status.fail(failure, self.rules());
        }
        if has_failed {
            return FAILED;
        }
        let matters =
            |cause: &&std::io::Error| self.is_cut_short || cause.kind() != ErrorKind::BrokenPipe;
        match self.printer.console.broken().filter(matters) {
            Some(cause) => {
                let mut error =
                    Error::new(Code::File, format!("Cannot write the results: {cause}."));
                if self.is_cut_short {
                    error = error.with_hint("The rest of the script did not run.");
                }
                self.printer.failure(&error.into());
                FAILED
            }
            None => self.status.exit_status(),
        }
    }

    /// Where a file that the running script reads is.
    pub fn find_file(&self, path: &str) -> PathBuf {
        find_file(self.folders.last().and_then(Option::as_deref), path)
    }

    /// Shows the outcome of the request at `place`, and makes it the one that `.IF` and `.STEPS`
    /// look at.
    pub fn report(&mut self, place: Place, outcome: Outcome) {
        let mut shown = Ok(());
        if !self.printer.console.is_silent() || self.printer.export.is_some() {
            shown = self.printer.outcome(place.text, place.line, &outcome);
        }
        self.record(place, outcome);
        shown.unwrap_or_else(|error| self.fail(error, place));
    }

    /// As [`Shell::report`], but shows only a failure.
    pub(super) fn record(&mut self, place: Place, outcome: Outcome) {
        self.status.last = RequestStatus::of(&outcome);
        if let Some(error) = outcome.error() {
            self.fail(error.clone(), place);
        }
        self.departures.extend(lint::departures::of_outcome(&outcome, place));
        self.departures.drain(..self.departures.len().saturating_sub(HISTORY_REQUESTS));
        if !self.keeps_requests {
            self.requests.clear();
        }
        self.requests.push(Request { sql: place.text.to_owned(), line: place.line, outcome });
        self.record_for_report();
    }

    pub fn fail(&mut self, error: Error, place: Place) {
        self.fail_with(Failure::at(error, place));
    }

    /// The failure of a command that sent no request.
    pub(super) fn fail_command(&mut self, error: Error, place: Place) {
        let last_request = self.status.last;
        self.fail(error, place);
        if !self.rules().commands_set_status {
            self.status.last = last_request;
        }
    }

    pub fn fail_with(&mut self, failure: Failure) {
        self.printer.failure(&failure);
        self.status.fail(failure, self.rules());
        if self.status.ended.is_some() && !self.status.bail {
            self.printer
                .note("The job stops here, since the failure's severity is above MAXERROR.");
        }
    }

    pub(super) fn run_sql(&mut self, place: Place) {
        self.echo(place.text, ";");
        self.repetition.previous = Some(place.text.to_owned());
        self.run_repeated(place);
        if self.status.last.error_code == 0 {
            if self.history.len() == HISTORY_REQUESTS {
                self.history.pop_front();
            }
            self.history.push_back((place.line, place.text.to_owned()));
        }
    }

    pub(super) fn echo(&mut self, text: &str, ending: &str) {
        if self.echoes && !text.is_empty() {
            self.printer.say_styled(styles::ECHO, &format!("{text}{ending}"));
        }
    }
}
