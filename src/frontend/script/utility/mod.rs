//! Scripts of Teradata's FastLoad, MultiLoad and FastExport. This file has what they share: the
//! loop over statements, conditions, plain SQL and return codes.

mod clauses;
mod fastexport;
mod fastload;
mod multiload;
mod recognize;
mod variables;
mod words;

use std::collections::HashMap;
use std::fs::File;
use std::io::Write;

use parser::script::mask_passwords;

pub use recognize::check_is_bteq;
pub(super) use recognize::{NamedFile, files_read};

use super::bteq::MAX_RUN_DEPTH;
use super::flow::Flow;
use super::shell::Shell;
use super::source::Source;
use super::status::FAILED;
use crate::engine::dispatch::Dispatcher;
use crate::engine::outcome::{Response, StatementKind};
use crate::error::{Code, Error, Result};
use crate::io::{cannot_write, check_output, note_output};
use crate::render::output::{Failure, Place};
use words::{Words, next_statement};

const WARNED: u8 = 4;
const FATAL: u8 = 12;
/// What `.DISPLAY` may name in the place of a file.
const SCREENS: [&str; 4] = ["SYSPRINT", "*", "con", "/dev/tty"];
const MAX_STATEMENTS: usize = 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
#[value(rename_all = "lower")]
pub enum Utility {
    FastLoad,
    MultiLoad,
    FastExport,
}

struct Job<'j, 'a> {
    shell: &'j mut Shell<'a>,
    utility: Utility,
    /// By their names in capitals.
    variables: HashMap<String, String>,
    flow: Flow,
    statements: usize,
    return_code: u8,
    has_ended: bool,
    /// DATE fields are text.
    has_ansi_dates: bool,
    fastload: fastload::State,
    multiload: multiload::State,
    export: Option<fastexport::Task>,
}

impl Shell<'_> {
    /// A return code of 8 or more ends the whole run.
    pub fn run_utility(&mut self, utility: Utility, source: &Source) {
        if self.session.in_transaction() {
            let error = Error::syntax("a utility cannot run inside a transaction");
            return self.fail_with(error.with_hint("End the transaction first.").into());
        }
        // A utility commits its own work.
        let mode = std::mem::replace(
            &mut self.session.settings.transaction_mode,
            amp::SessionMode::Teradata,
        );
        let mut job = Job {
            shell: self,
            utility,
            variables: HashMap::new(),
            flow: Flow::default(),
            statements: 0,
            return_code: 0,
            has_ended: false,
            has_ansi_dates: false,
            fastload: fastload::State::default(),
            multiload: multiload::State::default(),
            export: None,
        };
        match recognize::check_is_for(utility, source).and_then(|()| job.set_system_variables()) {
            Ok(()) => job.script(source),
            Err(error) => job.fail(error.into()),
        }
        if job.return_code < FAILED
            && let Err(error) = job.finish(source.end())
        {
            job.fail(Failure::at(error.unplaced(), source.end()));
        }
        let code = job.return_code;
        self.session.settings.transaction_mode = mode;
        self.printer.banner(&format!("Highest return code encountered = {code}."));
        self.status.end_utility(code);
    }
}

impl Job<'_, '_> {
    fn script(&mut self, source: &Source) {
        self.shell.folders.push(source.folder.clone());
        let (mut done, mut line) = (0, 1);
        while !self.has_ended
            && !self.shell.is_stopped()
            && let Some((start, end)) =
                next_statement(&source.text[done..], self.utility == Utility::FastLoad)
        {
            let (before, text) =
                (&source.text[..done + start], &source.text[done + start..done + end]);
            line += before[done..].matches('\n').count();
            let place = Place { file: &source.name, line, before, text };
            if let Err(error) = self.statement(place) {
                self.fail(Failure::at(error.unplaced(), place));
            }
            (done, line) = (done + end, line + text.matches('\n').count());
        }
        self.shell.folders.pop();
    }

    fn fail(&mut self, failure: Failure) {
        self.shell.printer.failure(&failure);
        self.stop(if failure.error.is(Code::File) { FATAL } else { FAILED });
    }

    fn stop(&mut self, code: u8) {
        (self.return_code, self.has_ended) = (self.return_code.max(code), true);
    }

    fn finish(&mut self, place: Place) -> Result<()> {
        if !self.has_ended {
            self.flow.finish()?;
        }
        if self.multiload.is_open() || self.export.is_some() {
            return Err(Error::syntax("a task has no .END MLOAD or .END EXPORT, and did not run"));
        }
        self.end_loading(place, false)
    }

    fn statement(&mut self, place: Place) -> Result<()> {
        self.statements += 1;
        if self.statements > MAX_STATEMENTS || self.shell.folders.len() > MAX_RUN_DEPTH {
            return Err(Error::new(Code::LimitExceeded, "The script is too long, or runs itself."));
        }
        let text = self.substituted(&parser::without_comments(place.text));
        let is_dotted = text.starts_with('.');
        let mut words = Words::new(text.trim_start_matches('.'));
        let name = words.word().to_ascii_uppercase();
        match name.as_str() {
            "IF" => {
                let holds = self.flow.runs() && self.holds(words.until("THEN"))?;
                self.flow.open(Some(holds));
                words.eat("THEN");
                return if words.is_empty() { Ok(()) } else { Err(words.expected("; after THEN")) };
            }
            "ELSE" => return self.flow.branch(true),
            "ENDIF" => return self.flow.close(),
            _ if !self.flow.runs() => return Ok(()),
            _ => {}
        }
        let is_command = match self.utility {
            Utility::FastLoad => self.fastload_command(&name, &mut words, place)?,
            Utility::MultiLoad => self.multiload_command(&name, &mut words, place)?,
            Utility::FastExport => self.fastexport_command(&name, &mut words, place)?,
        };
        if is_command || self.common_command(&name, is_dotted, &mut words)? {
            return if words.is_empty() { Ok(()) } else { Err(words.expected("a semicolon")) };
        }
        if is_dotted {
            return Err(Error::unsupported(format!(".{name} in a {:?} script", self.utility)));
        }
        let sql = mask_passwords(&text);
        if !self.multiload.keep(&sql)? && !self.export.as_mut().is_some_and(|task| task.keep(&sql))
        {
            self.sql(Place { text: &sql, ..place }, &name);
        }
        Ok(())
    }

    /// Whether it was one.
    fn common_command(&mut self, name: &str, is_dotted: bool, words: &mut Words) -> Result<bool> {
        match name {
            "LOGON" => {
                let account = words.rest().split(',').next().unwrap_or_default();
                let user = account.rsplit('/').next().unwrap_or_default().split_whitespace().next();
                self.shell.warn_of_rollback();
                self.shell.session.log_on(user.unwrap_or(crate::sql::catalog::DEFAULT_USER));
                self.set("SYSUSER", self.shell.session.catalog().user().to_owned());
                self.shell.printer.banner("Logon successfully completed.");
            }
            "LOGOFF" | "QUIT" | "EXIT" => {
                let code = words.optional_number().unwrap_or(0);
                self.stop(code.try_into().unwrap_or(u8::MAX));
            }
            "SET" if is_dotted && !words.at("SESSION") => {
                let variable = words.word();
                words.eat("TO =");
                let value = self.evaluate(words.rest())?;
                self.set(variable, value);
            }
            "ACCEPT" => self.accept(words)?,
            "RUN" => {
                words.eat("FILE");
                words.eat("=");
                let path = self.shell.find_file(&words.text());
                self.script(&Source::read(&path, self.shell.encoding)?);
            }
            "DISPLAY" => {
                let line = format!("{}\n", words.text());
                words.eat("TO");
                let path = words.eat("FILE").then(|| words.text());
                match path.filter(|path| !SCREENS.iter().any(|it| it.eq_ignore_ascii_case(path))) {
                    Some(path) => append(&path, &line)?,
                    None => self.shell.printer.say(&line),
                }
            }
            "DATEFORM" => {
                self.has_ansi_dates = words.at("ANSIDATE");
                let sql = format!("SET SESSION DATEFORM = {}", words.word());
                self.shell.session.execute(&sql).into_result()?;
            }
            "SYSTEM" | "OS" => {
                return Err(Error::unsupported(name).with_hint("ampsim runs no other programs."));
            }
            // These steer sessions, restarts and messages, none of which there are here.
            "LOGTABLE" | "LOGMECH" | "LOGDATA" | "ROUTE" | "SESSIONS" | "SLEEP" | "TENACITY"
            | "VERSION" | "RELEASE" => _ = words.rest(),
            "SET"
                if words.at("SESSION") && {
                    let mut next = *words;
                    next.word();
                    next.at("CHARSET")
                } =>
            {
                words.rest();
                self.shell
                    .printer
                    .note("CHARSET has no effect here. --encoding names that of the files.");
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// A job goes on after dropping what is not there, or, but for FastLoad, making what is.
    fn sql(&mut self, place: Place, verb: &str) {
        self.shell.printer.console.working(place.text);
        let outcome = self.shell.session.execute(place.text);
        self.set("SYSRC", outcome.error().map_or(0, Error::code));
        let Some(error) = outcome.error() else { return self.shell.report(place, outcome) };
        let is_harmless = (verb == "DROP" && error.is(Code::NoSuchObject))
            || (self.utility != Utility::FastLoad && error.is(Code::TableExists));
        match is_harmless {
            true => self.shell.printer.note(format!("{error} The job goes on.")),
            false => self.fail(Failure::at(error.clone(), place)),
        }
    }

    /// Runs a load as one request, and shows its cost. `work` also gives its activity count.
    fn perform<T>(
        &mut self,
        place: Place,
        work: impl FnOnce(&mut Dispatcher) -> Result<(T, Response)>,
    ) -> Result<T> {
        let mut result = None;
        self.shell.printer.console.working(place.text);
        let outcome = self.shell.session.perform(place.text, |dispatcher| {
            let (value, response) = work(dispatcher)?;
            result = Some(value);
            Ok(response)
        });
        self.shell.report(place, outcome.into_result()?);
        result.ok_or_else(|| Error::internal("a load gave no totals"))
    }

    fn show_totals(&mut self, totals: &[(&str, u64)]) {
        let line = |(name, count): &(&str, u64)| format!("    {name:<24} = {count}\n");
        self.shell.printer.say(&(totals.iter().map(line).collect::<String>() + "\n"));
    }
}

fn inserted(rows: u64) -> Response {
    let mut response = Response::done(StatementKind::Insert, rows);
    response.changes.inserted = rows;
    response
}

fn over_limit(limit: u64) -> Error {
    Error::new(Code::BadData, format!("More records were rejected than ERRLIMIT {limit} allows."))
        .with_hint(
            "Nothing was loaded. Read the first error table, drop it, and run the job again.",
        )
}

fn append(path: &str, text: &str) -> Result<()> {
    check_output(path.as_ref())?;
    let file = File::options().create(true).append(true).open(path);
    let written = file.and_then(|mut file| file.write_all(text.as_bytes()));
    written.map_err(|cause| cannot_write(path, cause))?;
    note_output(path.as_ref());
    Ok(())
}
