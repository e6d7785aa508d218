//! `.LINT`, for a program.

use std::collections::HashMap;

use parser::quote_identifier;
use parser::script::{ItemKind, split};

use super::Script;
use crate::engine::outcome::StatementKind;
use crate::engine::session::Session;
use crate::error::{Error, Result};
use crate::frontend::script::commands::review_script;
use crate::tools::lint::{self, Focus, Request};
use crate::tools::parameters;

/// A fault of design, or a place that Teradata would refuse or answer differently. It is displayed
/// as `.LINT` prints it.
#[derive(Clone, Debug)]
pub struct Finding(lint::Finding);

impl Session {
    /// The faults of the tables and of the requests that this session has run, dearest first. The
    /// name of a table narrows the search to it. Nothing is run or changed.
    pub fn findings(&mut self, table: Option<&str>) -> Result<Vec<Finding>, Error> {
        self.in_shell(|shell| {
            let session = &*shell.session;
            let name = table.map(parser::parse_object_name).transpose()?;
            let table = name.map(|name| session.catalog().table_named(&name)).transpose()?;
            let history = weighted_history(session);
            let requests: Vec<_> = (history.iter())
                .map(|(sql, weight)| Request { sql, line: None, weight: *weight })
                .collect();
            let focus = table.map_or(Focus::Everything, |table| Focus::Table(table));
            Ok(lint::review(session, &requests, focus)?.findings.into_iter().map(Finding).collect())
        })
    }

    /// The same for the requests of a script, which are tried on a copy of the system. It also
    /// lists where Teradata would refuse them or answer differently, and fails if one fails here.
    pub fn findings_in(&mut self, script: Script) -> Result<Vec<Finding>, Error> {
        let mut source = script.source()?;
        self.in_shell(|shell| {
            source.text = with_typical_values(shell.session, &source.text);
            let (review, departures, failures) = review_script(shell.session, &source)?;
            match failures.into_iter().next() {
                Some(error) => Err(error.unplaced()),
                None => Ok(review.findings.into_iter().chain(departures).map(Finding).collect()),
            }
        })
    }
}

fn with_typical_values(session: &Session, script: &str) -> String {
    let (mut text, mut copied) = (String::new(), 0);
    for item in split(script).filter(|item| item.kind == ItemKind::Sql) {
        let Some(filled) = parameters::filled(session, item.text) else { continue };
        text.extend([&script[copied..item.offset], &filled]);
        copied = item.offset + item.text.len();
    }
    text + &script[copied..]
}

/// Each request once, with how often it ran, after a change to the default database that it ran in.
fn weighted_history(session: &Session) -> Vec<(String, f64)> {
    let (history, mut positions) = (session.history(), HashMap::new());
    let mut requests: Vec<(String, f64)> = Vec::new();
    let mut database = session.catalog().default_database();
    for logged in &history {
        if matches!(logged.kind, Some(StatementKind::Set | StatementKind::Database)) {
            continue;
        }
        let ran_in = &*logged.origin.database;
        let position = *positions.entry((ran_in, &*logged.text)).or_insert_with(|| {
            if ran_in != std::mem::replace(&mut database, ran_in) {
                requests.push((format!("DATABASE {}", quote_identifier(ran_in)), 1.0));
            }
            let filled = parameters::filled(session, &logged.text);
            requests.push((filled.unwrap_or_else(|| logged.text.to_string()), 0.0));
            requests.len() - 1
        });
        requests[position].1 += 1.0;
    }
    requests
}

impl Finding {
    /// Such as `product join` or `skewed primary index`.
    pub fn kind(&self) -> &'static str {
        self.0.kind.name()
    }

    /// The table, index or columns that it is about.
    pub fn subject(&self) -> &str {
        &self.0.subject
    }

    /// What shows it.
    pub fn evidence(&self) -> &str {
        &self.0.evidence
    }

    /// Whether the evidence rests on estimates, and was not counted in the rows.
    pub fn is_estimated(&self) -> bool {
        self.0.estimated
    }

    /// What only the user can know, and must answer with yes before the fix is right.
    pub fn question(&self) -> Option<&str> {
        self.0.question.as_deref()
    }

    /// What to do about it.
    pub fn fix(&self) -> &str {
        &self.0.fix.advice
    }

    /// The requests that do that. There are none if a query has to change.
    pub fn fix_sql(&self) -> &[String] {
        &self.0.fix.sql
    }

    /// Where the dearest request that shows it starts, if it is a script's.
    pub fn line(&self) -> Option<usize> {
        self.0.line
    }

    /// The estimated time of the steps that it concerns, in microseconds.
    pub fn cost_us(&self) -> Option<f64> {
        self.0.cost_us
    }
}

impl std::fmt::Display for Finding {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let numbered = lint::text(std::slice::from_ref(&self.0));
        f.write_str(numbered.trim_start_matches("1. ").trim_end())
    }
}
