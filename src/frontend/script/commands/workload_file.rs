//! The file that names the advisor's workload: a script, or a query log.

use std::path::Path;

use encoding_rs::Encoding;

use super::Shell;
use crate::error::{Code, Error, Result};
use crate::frontend::script::Source;
use crate::render::output::Failure;
use crate::tools::advise::{Variable, Workload};
use crate::tools::parameters;
use crate::tools::triage::{LogFile, Ranking, Triage, is_log};

pub enum WorkloadFile {
    Script(Source, Vec<Variable>),
    Log(Triage),
}

impl WorkloadFile {
    pub fn read(path: &Path, encoding: &'static Encoding) -> Result<Self> {
        if !is_log(path) {
            let (source, variables) = Source::read_with_variables(path, encoding)?;
            return Ok(Self::Script(source, variables));
        }
        let file = LogFile { path, encoding, marks: None, sheet: None, threads: None };
        Triage::read(&file, Ranking::Cpu, None).map(Self::Log)
    }

    /// Parameters get values from the shell's tables, and a log's requests are tried on them, so
    /// they must exist by now.
    pub fn workload(&self, shell: &Shell) -> Result<Workload, Failure> {
        match self {
            Self::Script(source, variables) => {
                let mut workload = Workload::read(&source.name, &source.text)?;
                workload.variables.clone_from(variables);
                parameters::fill(&mut workload, shell.session);
                Ok(workload)
            }
            Self::Log(triage) => {
                shell.printer.console.working("Trying the log's requests");
                let script = triage.workload(None, Some(shell.session));
                if script.requests == 0 {
                    let message = format!("No request of {} can be advised on.", triage.file);
                    return Err(Error::new(Code::BadData, message)
                        .with_hint(script.notes.join(" "))
                        .into());
                }
                let mut workload =
                    Workload::read(&format!("{}, folded", triage.file), &script.text)?;
                workload.notes.extend(triage.summary().into_iter().chain(script.notes));
                Ok(workload)
            }
        }
    }
}
