//! The HTML report, for a program's requests.

use std::path::Path;

use parser::script::mask_passwords;

use crate::engine::outcome::Outcome;
use crate::engine::session::Session;
use crate::error::Error;
use crate::frontend::script::commands::spreads;
use crate::render::report::{Recorder, Sent};

/// Gathers requests for the page that `.REPORT` writes. It lists the first 300 and draws the
/// costliest, so its memory does not grow with their number.
#[derive(Default)]
pub struct Report(Recorder);

impl Report {
    /// Adds a request that has run, in any session. `line` is where the program sent it.
    pub fn record(&mut self, sql: &str, line: usize, outcome: &Outcome) {
        self.0.record(Sent { sql: &mask_passwords(sql), line, outcome });
    }

    /// Writes the page, with the tables that the session sees. It replaces only another page.
    pub fn write(&self, path: &Path, title: &str, session: &mut Session) -> Result<(), Error> {
        session.refresh_catalog();
        self.0.page(title, session.system.amps(), None, &spreads(session)).write(path)
    }
}

impl Outcome {
    /// The pictures that a report has of this request, whose text was `sql`, as an HTML element
    /// that brings its own styles.
    pub fn html(&self, sql: &str) -> String {
        Sent { sql: &mask_passwords(sql), line: 0, outcome: self }.page().fragment()
    }
}
