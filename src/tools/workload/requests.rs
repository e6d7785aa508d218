//! The requests that a design is judged by, each with its weight.

use parser::TokenClass;
use parser::ast::StatementKind;
use parser::script::{ItemKind, split};

use crate::error::{Code, Error};
use crate::render::output::text::counted;
use crate::render::output::{Failure, Place};

const MAX_REQUESTS: usize = 1_000;
const WEIGHTS: std::ops::RangeInclusive<f64> = 0.0..=1e12;

#[derive(Debug, Default)]
pub struct Workload {
    /// What errors call its file. `None` is the session's history.
    file: Option<String>,
    text: String,
    pub(crate) queries: Vec<Query>,
    pub(crate) notes: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Query {
    pub name: String,
    pub sql: String,
    /// How often it runs, against the others.
    pub weight: f64,
    pub kind: Kind,
    line: usize,
    offset: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Read,
    /// It has a plan, and may change rows.
    Write,
    Statistics,
    /// DDL, a setting or transaction control, on which later requests may depend.
    Other,
}

impl Workload {
    /// A comment before a request, within it or on its last line may give `weight: n` or `name:
    /// text`.
    pub fn read(file: &str, text: &str) -> Result<Self, Failure> {
        let mut workload =
            Self { file: Some(file.to_owned()), text: text.to_owned(), ..Self::default() };
        let (mut items, mut start, mut commands) = (split(text).peekable(), 0, 0);
        while let Some(item) = items.next() {
            if item.kind == ItemKind::Command {
                commands += 1;
                continue;
            }
            let last = item.offset + item.text.len();
            let line_end = text[last..].find('\n').map_or(text.len(), |at| last + at);
            let end = items.peek().map_or(line_end, |next| next.offset.min(line_end));
            let mut query = Query::new(format!("line {}", item.line), item.text, Kind::Other);
            (query.line, query.offset) = (item.line, item.offset);
            kind_of(item.text)
                .map(|kind| query.kind = kind)
                .and_then(|()| query.annotate(&text[start..end]))
                .map_err(|error| workload.failure(&query, error))?;
            workload.queries.push(query);
            workload.check_size()?;
            start = end;
        }
        if commands > 0 {
            workload
                .notes
                .push(format!("Passed over {} in {file}.", counted(commands, "dot command")));
        }
        if workload.queries.is_empty() {
            return Err(Error::new(Code::BadData, format!("{file} holds no request.")).into());
        }
        Ok(workload)
    }

    /// The SELECTs, each once and weighted by how often it ran; and the changes to rows, if they
    /// are wanted.
    pub fn of_history<'a>(
        history: impl Iterator<Item = &'a str>,
        with_writes: bool,
    ) -> Result<Self, Failure> {
        let mut workload = Self::default();
        for sql in history {
            let kind = match kind_of(sql) {
                Ok(Kind::Read) => Kind::Read,
                Ok(Kind::Write) if with_writes => Kind::Write,
                _ => continue,
            };
            let name = format!("query {}", workload.queries.len() + 1);
            match workload.queries.iter_mut().find(|query| query.sql == sql) {
                Some(query) => query.weight += 1.0,
                None => workload.queries.push(Query::new(name, sql, kind)),
            }
            workload.check_size()?;
        }
        if workload.queries.is_empty() {
            let error = Error::new(Code::BadData, "The session has run no query to advise on.");
            return Err(error
                .with_hint("Run the slow queries first, or name a file: .ADVISE WORKLOAD 'f.sql'.")
                .into());
        }
        Ok(workload)
    }

    /// The tables may have changed since a request of the history ran, so it may no longer work.
    pub(crate) fn is_history(&self) -> bool {
        self.file.is_none()
    }

    pub(crate) fn failure(&self, query: &Query, error: Error) -> Failure {
        let Some(file) = &self.file else { return error.unplaced().into() };
        Failure::at(
            error,
            Place { file, line: query.line, before: &self.text[..query.offset], text: &query.sql },
        )
    }

    fn check_size(&self) -> Result<(), Error> {
        if self.queries.len() > MAX_REQUESTS {
            let message =
                format!("A workload has at most {}.", counted(MAX_REQUESTS as u64, "request"));
            return Err(Error::new(Code::LimitExceeded, message).with_hint(
                "Keep one request of each kind, with a comment such as -- weight: 500.",
            ));
        }
        Ok(())
    }
}

impl Query {
    fn new(name: String, sql: &str, kind: Kind) -> Self {
        Self { name, sql: sql.to_owned(), weight: 1.0, kind, line: 0, offset: 0 }
    }

    fn annotate(&mut self, text: &str) -> Result<(), Error> {
        let comments = parser::highlight(text).filter(|(class, _)| *class == TokenClass::Comment);
        for line in comments.flat_map(|(_, span)| span.text(text).lines()) {
            let words =
                line.trim_start_matches(['-', '/', '*', ' ', '\t']).trim_end_matches(['*', '/']);
            let Some((key, value)) = words.split_once([':', '=']) else { continue };
            match key.trim().to_ascii_lowercase().as_str() {
                "name" if !value.trim().is_empty() => self.name = value.trim().to_owned(),
                "weight" => {
                    let number = value.split_whitespace().next().unwrap_or_default();
                    let weight = number
                        .replace('_', "")
                        .parse()
                        .ok()
                        .filter(|weight| WEIGHTS.contains(weight));
                    self.weight = weight.ok_or_else(|| {
                        Error::new(Code::BadData, format!("'{number}' is not a weight."))
                            .with_hint("A weight is a number from 0 to 1e12, such as 1000 or 0.5.")
                    })?;
                }
                _ => {}
            }
        }
        Ok(())
    }
}

fn kind_of(sql: &str) -> Result<Kind, Error> {
    use StatementKind::*;
    let request = parser::parse_request(sql)?;
    if request.explain.is_some() || !request.using.is_empty() {
        return Err(Error::unsupported("EXPLAIN or USING in a workload")
            .with_hint("Give the request itself, with typical values."));
    }
    let all =
        |test: fn(&StatementKind) -> bool| request.statements.iter().all(|each| test(&each.kind));
    Ok(if request.statements.is_empty() {
        Kind::Other
    } else if all(|kind| matches!(kind, Query(_))) {
        Kind::Read
    } else if all(|kind| {
        matches!(kind, Query(_) | Insert(_) | Update(_) | Delete(_) | Merge(_) | Execute(_))
    }) {
        Kind::Write
    } else if all(|kind| matches!(kind, Statistics(_))) {
        Kind::Statistics
    } else {
        Kind::Other
    })
}
