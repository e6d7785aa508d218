//! The requests that a design is judged by, each with its weight.

use parser::ast::StatementKind;
use parser::script::{ItemKind, split};
use parser::{Span, TokenClass};

use super::edit::{Edit, edited, starts_with_word};
use super::variables::{Variable, WrittenNames};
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
    /// Those that were filled in `text`.
    pub(crate) variables: Vec<Variable>,
    pub(crate) queries: Vec<Query>,
    pub(crate) notes: Vec<String>,
    /// It has dot commands, which decide what runs.
    is_job: bool,
    /// The requests that the job's control flow passed over.
    pub(crate) unrun: Vec<Query>,
}

#[derive(Clone, Debug)]
pub struct Query {
    pub name: String,
    pub sql: String,
    /// How often it runs, against the others.
    pub weight: f64,
    pub kind: Kind,
    pub line: usize,
    /// Where it starts in the workload's text, if it stands there as a request of its own.
    pub offset: Option<usize>,
    /// Where another request can go before it: ahead of its comments, and after any command.
    pub lead: Option<usize>,
    /// The job goes on if it fails.
    pub may_fail: bool,
    /// The user that logs on just before it.
    pub logon: Option<String>,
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
        let (mut items, mut start) = (split(text).peekable(), 0);
        while let Some(item) = items.next() {
            if item.kind == ItemKind::Command {
                workload.is_job = true;
                continue;
            }
            let last = item.offset + item.text.len();
            let line_end = text[last..].find('\n').map_or(text.len(), |at| last + at);
            let end = items.peek().map_or(line_end, |next| next.offset.min(line_end));
            let mut query = Query::new(format!("line {}", item.line), item.text, Kind::Other);
            (query.line, query.offset) = (item.line, Some(item.offset));
            query.lead = lead(text, item.offset);
            kind_of(item.text)
                .map(|kind| query.kind = kind)
                .and_then(|()| query.annotate(&text[start..end]))
                .map_err(|error| workload.failure(&query, error))?;
            workload.queries.push(query);
            workload.check_size()?;
            start = end;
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

    /// The name and text of its file, if that has dot commands.
    pub fn job(&self) -> Option<(&str, &str)> {
        Some((self.file.as_deref().filter(|_| self.is_job)?, &self.text))
    }

    /// The job with only these requests, which are those that its control flow ran.
    pub fn as_run(&self, queries: Vec<Query>) -> Self {
        let has_run = |query: &&Query| queries.iter().any(|run| run.offset == query.offset);
        let unrun: Vec<Query> =
            self.queries.iter().filter(|query| !has_run(query)).cloned().collect();
        let lines: Vec<String> = unrun.iter().map(|query| query.line.to_string()).collect();
        let mut notes = self.notes.clone();
        if !unrun.is_empty() {
            notes.push(format!(
                "The job's control flow passed over {} (line {}). The advice takes no account of \
                 what did not run.",
                counted(unrun.len() as u64, "request"),
                lines.join(", ")
            ));
        }
        let (file, text, variables) =
            (self.file.clone(), self.text.clone(), self.variables.clone());
        Self { file, text, variables, queries, notes, is_job: false, unrun }
    }

    /// Whether other words for the request can be written in its place.
    pub(crate) fn can_edit(&self, query: &Query) -> bool {
        let written = query.offset.and_then(|offset| self.text.get(offset..));
        let is_as_written = written.is_some_and(|text| text.starts_with(&query.sql));
        self.is_history() || (is_as_written && self.written_names(query).is_some())
    }

    fn written_names(&self, query: &Query) -> Option<WrittenNames> {
        WrittenNames::of(&query.sql, query.offset?, &self.variables)
    }

    /// The workload as a script. Each request comes with those that go before it, and with its new
    /// text.
    pub(crate) fn script<'a>(
        &self,
        revised: impl Iterator<Item = (&'a Query, Vec<String>, String)>,
    ) -> String {
        let newline = if self.text.contains("\r\n") { "\r\n" } else { "\n" };
        let (mut listed, mut edits) = (String::new(), Vec::new());
        let mut variables: Vec<&Variable> = self.variables.iter().collect();
        for (query, before, sql) in revised {
            let names = self.written_names(query).unwrap_or_default();
            let before: String =
                before.iter().map(|sql| format!("{};{newline}", names.restore(sql))).collect();
            if self.is_history() {
                listed += &format!("{before}-- weight: {}\n{sql};\n", query.weight);
            }
            let lead = query.lead.filter(|_| !before.is_empty());
            edits.extend(lead.map(|lead| Edit::insertion(lead, before)));
            if let Some(offset) = query.offset.filter(|_| sql != query.sql) {
                let text = names.restore(&sql).replace("\r\n", "\n").replace('\n', newline);
                let span = Span::new(offset, offset + query.sql.len());
                variables.retain(|variable| !variable.touches(span));
                edits.push(Edit::new(span, text));
            }
        }
        edits.extend(variables.into_iter().map(Variable::unfilled));
        if self.is_history() { listed } else { edited(&self.text, &edits) }
    }

    pub(crate) fn failure(&self, query: &Query, error: Error) -> Failure {
        let Some((file, offset)) = self.file.as_ref().zip(query.offset) else {
            return error.unplaced().into();
        };
        let before = &self.text[..offset];
        Failure::at(error, Place { file, line: query.line, before, text: &query.sql })
    }

    fn check_size(&self) -> Result<(), Error> {
        self.check_count(self.queries.len())
    }

    pub fn check_count(&self, requests: usize) -> Result<(), Error> {
        if requests > MAX_REQUESTS {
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
        Self {
            name,
            sql: sql.to_owned(),
            weight: 1.0,
            kind,
            line: 0,
            offset: None,
            lead: None,
            // Jobs drop what an earlier run may have left.
            may_fail: starts_with_word(sql, "DROP"),
            logon: None,
        }
    }

    /// A request that a job sends, but that is not one of its file's own items.
    pub fn sent(name: String, sql: &str) -> Result<Self, Error> {
        Ok(Self::new(name, sql, kind_of(sql)?))
    }

    fn annotate(&mut self, text: &str) -> Result<(), Error> {
        let comments = parser::highlight(text).filter(|(class, _)| *class == TokenClass::Comment);
        for line in comments.flat_map(|(_, span)| span.text(text).lines()) {
            let words =
                line.trim_start_matches(['-', '/', '*', ' ', '\t']).trim_end_matches(['*', '/']);
            let Some((key, value)) = words.split_once([':', '=']) else { continue };
            // SQL that is commented out may set a column of that name, as in `weight = kg * 2`.
            let is_sql = words[key.len()..].starts_with('=')
                && !value.trim_start().starts_with(|first: char| first.is_ascii_digit());
            match key.trim().to_ascii_lowercase().as_str() {
                "name" if !value.trim().is_empty() => self.name = value.trim().to_owned(),
                "weight" if !is_sql => {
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

/// The start of the request's line, or of the comment lines just above it.
fn lead(text: &str, offset: usize) -> Option<usize> {
    let line_start = |end: usize| text[..end].rfind('\n').map_or(0, |at| at + 1);
    let mut start = line_start(offset);
    if !text[start..offset].trim().is_empty() {
        return None;
    }
    while start > 0 {
        let line = text[line_start(start - 1)..start].trim();
        // A line that ends a block comment is not itself a comment.
        if !line.starts_with("--") || line.contains("*/") {
            break;
        }
        start = line_start(start - 1);
    }
    Some(start)
}

fn kind_of(sql: &str) -> Result<Kind, Error> {
    use StatementKind::*;
    let request = parser::parse_request(sql)?;
    if request.explain.is_some() {
        return Err(
            Error::unsupported("EXPLAIN in a workload").with_hint("Give the request itself.")
        );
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
