//! The advisor, for a program.

use std::sync::atomic::Ordering;

use clap::ValueEnum;

use super::{Script, chosen, located};
use crate::engine::session::Session;
use crate::error::{Code, Error, Result};
use crate::frontend::script::commands::WorkloadFile;
use crate::frontend::script::{Shell, follow_job};
use crate::render::output::{Console, Failure, Printer};
use crate::tools::advise::{self, Aspect, Workload};
use crate::tools::parameters;

/// What the advisor is allowed, under the names of `ampsim advise`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct AdviceOptions {
    /// The kinds of change to consider, such as `primary` or `rewrites`. With none, all are.
    pub only: Vec<String>,
    /// Take the assumption of each question as true.
    pub yes: bool,
    /// The most space that the design may add, as in `40%` or `500GB`.
    pub space: Option<String>,
    /// The AMPs of the real system, if this one has fewer.
    pub production_amps: Option<u32>,
    /// With no workload given, count the session's changes to rows as well as its queries.
    pub writes: bool,
}

/// What the advisor found. It is displayed as `ampsim advise` prints it.
#[derive(Debug)]
pub struct Advice(advise::Advice);

impl Session {
    /// Tries other designs of the tables and other wordings for a workload, and proves the best. It
    /// works on copies, and changes nothing.
    ///
    /// A file may also be a query log. With no workload, it is the queries that this session has
    /// run. Each `?` gets a typical value.
    pub fn advise(
        &mut self,
        workload: Option<Script>,
        options: &AdviceOptions,
    ) -> Result<Advice, Error> {
        let search = options.read()?;
        self.in_shell(|shell| {
            let workload = read_workload(shell, workload, options.writes).map_err(located)?;
            let job = follow_job(shell.session, &workload, shell.encoding).map_err(located)?;
            let progress = |_: &str| match shell.interrupted.load(Ordering::Relaxed) {
                true => Err(Code::Cancelled.into()),
                false => Ok(()),
            };
            let workload = job.as_ref().unwrap_or(&workload);
            advise::advise(shell.session, workload, &search, &progress).map(Advice).map_err(located)
        })
    }
}

fn read_workload(shell: &Shell, script: Option<Script>, writes: bool) -> Result<Workload, Failure> {
    let file = match script {
        Some(Script::File(path)) => WorkloadFile::read(path, shell.encoding)?,
        Some(text) => WorkloadFile::Script(text.source()?, Vec::new()),
        None => {
            let history = shell.session.history();
            let texts = history.iter().map(|logged| &*logged.text);
            let mut workload = Workload::of_history(texts, writes).map_err(|failure| {
                failure.error.with_hint("Run the slow queries first, or give a workload.")
            })?;
            parameters::fill(&mut workload, shell.session);
            return Ok(workload);
        }
    };
    file.workload(shell)
}

impl AdviceOptions {
    fn read(&self) -> Result<advise::Options> {
        let kinds = "a kind of change, such as primary, join or rewrites";
        let aspect = |word: &String| {
            chosen(&Some(word.clone()), kinds, |word| Aspect::from_str(word, true).ok()).transpose()
        };
        if self.production_amps == Some(0) {
            return Err(Error::new(Code::BadSetting, "A system has at least one AMP."));
        }
        Ok(advise::Options {
            only: self.only.iter().filter_map(aspect).collect::<Result<_>>()?,
            yes: self.yes,
            space: chosen(&self.space, "a budget such as 40% or 500GB", |text| text.parse().ok())?,
            production_amps: self.production_amps,
        })
    }
}

impl Advice {
    /// The script that changes the tables to the advised design.
    pub fn script(&self) -> &str {
        &self.0.script
    }

    /// The script that changes them back.
    pub fn undo(&self) -> &str {
        &self.0.undo
    }

    /// The workload, with the advised changes to its requests in place.
    pub fn workload(&self) -> &str {
        &self.0.workload
    }

    /// All its changes and figures, as `ampsim advise --format json` prints them.
    pub fn json(&self) -> String {
        serde_json::json!(self.0).to_string()
    }

    /// Its report, as an HTML element that brings its own styles.
    pub fn html(&self) -> String {
        self.0.page().fragment()
    }
}

impl std::fmt::Display for Advice {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut printer = Printer::new(Default::default(), Console::captured());
        self.0.print(&mut printer);
        f.write_str(printer.console.take_captured().trim_end())
    }
}
