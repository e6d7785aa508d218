//! `.REPORT` and `run --report`: the requests so far, as a page of pictures.

use std::path::Path;

use super::tables::{primary_index, shown_name};
use super::{Call, DotCommand, Shell};
use crate::engine::session::Session;
use crate::error::Result;
use crate::frontend::script::{Request, Source};
use crate::render::report::{Recorder, Sent, Spread};
use crate::sql::catalog::{Table, TableKind};

pub const REPORT: DotCommand = DotCommand {
    name: "REPORT",
    usage: "file",
    help: "Writes an HTML report of the requests so far. It draws their plans, each AMP's work \
           and messages, and each table's spread.",
    example: "SELECT qty, COUNT(*) FROM part GROUP BY 1;\n.REPORT report.html",
    run: Some(run),
};

fn run(shell: &mut Shell, call: &mut Call) -> Result<()> {
    let path = &call.word("a file, such as report.html")?.text;
    call.end()?;
    shell.write_report("The session so far", Path::new(path))?;
    shell.printer.banner(&format!("Wrote the report to {path}."));
    Ok(())
}

impl Shell<'_> {
    /// Keeps what a report needs of every request from here on. That takes time, so it is off until
    /// asked for.
    pub fn prepare_report(&mut self) {
        self.recorder.get_or_insert_default();
    }

    /// Prepares a report if a line of the script asks for one.
    pub fn foresee_report(&mut self, source: &Source) {
        let names_report =
            |word: &str| word.get(..7).is_some_and(|start| start.eq_ignore_ascii_case(".REPORT"));
        if source.text.match_indices('.').any(|(at, _)| names_report(&source.text[at..])) {
            self.prepare_report();
        }
    }

    pub fn write_report(&self, title: &str, path: &Path) -> Result<()> {
        let tables = spreads(self.session);
        let unprepared = Recorder::default();
        let recorder = self.recorder.as_ref().unwrap_or(&unprepared);
        recorder
            .page(title, self.session.system.amps(), self.requests.last().map(sent), &tables)
            .write(path)
    }

    pub(in crate::frontend::script) fn record_for_report(&mut self) {
        if let (Some(recorder), Some(request)) = (&mut self.recorder, self.requests.last()) {
            recorder.record(sent(request));
        }
    }
}

fn sent(Request { sql, line, outcome }: &Request) -> Sent<'_> {
    Sent { sql, line: *line, outcome }
}

/// Of each of the users' tables.
pub fn spreads(session: &Session) -> Vec<Spread> {
    let tables = session.catalog().tables().filter(|table| table.kind != TableKind::System);
    tables.map(|table| spread(session, table)).collect()
}

pub fn spread(session: &Session, table: &Table) -> Spread {
    Spread {
        name: shown_name(session, table),
        primary_index: primary_index(table),
        bytes: session.table_bytes_per_amp(table).iter().sum(),
        rows_per_amp: session.stored_rows(table),
    }
}
