//! `.LINT`: the findings on the tables and the session's history, on one table, on one request or
//! on a script.

use std::collections::{HashMap, HashSet};

use parser::quote_identifier;
use parser::script::{ItemKind, split};

use super::{Call, DotCommand, Shell};
use crate::engine::outcome::StatementKind;
use crate::engine::query_log;
use crate::engine::session::Session;
use crate::error::{Error, Result};
use crate::frontend::script::source::Source;
use crate::render::output::Place;
use crate::render::output::text::counted;
use crate::tools::lint::{self, Finding, Focus, Request, Review};

pub const LINT: DotCommand = DotCommand {
    name: "LINT",
    usage: "[ROWS] [table | request | FILE path]",
    help: "Looks for faults of design in the tables and in the session's requests. It also lists \
           each place that Teradata would refuse or answer differently. Each finding has its \
           line, its cost, its evidence and its fix, and the dearest comes first. A table or a \
           request narrows the search, and FILE looks at a script. ROWS gives them as a result, \
           for CSV or JSON. Nothing is run or changed.",
    example: ".LINT SELECT * FROM part WHERE id + 1 = 8;",
    run: Some(run),
};

const ROWS: &str = "ROWS";

fn run(shell: &mut Shell, call: &mut Call) -> Result<()> {
    let as_rows = call.eat(ROWS);
    let (review, departures) = if call.is_at_end() {
        (review_history(shell, Focus::Everything)?, departures_so_far(shell))
    } else if call.command.arguments.len() > usize::from(as_rows) + 1 && call.eat("FILE") {
        return lint_file(shell, call, as_rows);
    } else if parser::script::starts_request(call.sql()?) {
        // Blanks in the keyword's place keep an error's position.
        let skipped = if as_rows { ROWS.len() } else { 0 };
        let sql = " ".repeat(skipped) + call.sql()?.get(skipped..).unwrap_or_default();
        let departures =
            lint::departures::of_request(shell.session, Place { text: &sql, ..call.place });
        let review = review_request(
            shell,
            Request::once(&sql, Some(call.place.line)),
            !departures.is_empty(),
        );
        (review.map_err(|error| call.in_command(error))?, departures)
    } else {
        let table = call.table(shell.session.catalog())?;
        call.end()?;
        (review_history(shell, Focus::Table(&table))?, Vec::new())
    };
    let mut summary = summary(&review);
    if !departures.is_empty() {
        summary = format!("{summary} {}", departures_summary(&departures));
    }
    show(shell, &[review.findings, departures].concat(), as_rows, &summary);
    Ok(())
}

fn lint_file(shell: &mut Shell, call: &mut Call, as_rows: bool) -> Result<()> {
    let path = call.value("a file", |path| Some(shell.find_file(path)))?;
    call.end()?;
    let source = Source::read(&path, shell.encoding)?;
    let (review, departures, failures) = review_script(shell.session, &source)?;
    let mut summary = departures_summary(&departures);
    if !review.findings.is_empty() {
        summary = format!("{} {summary}", self::summary(&review));
    }
    if let Some(first) = failures.first() {
        let failed = counted(failures.len() as u64, "request");
        summary += &format!(" {failed} failed here too, and may hide more: {}", first.message());
    }
    show(shell, &[review.findings, departures].concat(), as_rows, &summary);
    Ok(())
}

/// Also gives where Teradata would depart from the script, and the errors of its failed requests.
pub fn review_script(
    session: &Session,
    source: &Source,
) -> Result<(Review, Vec<Finding>, Vec<Error>)> {
    let mut copy = session.lenient_fork();
    let (departures, failures) =
        lint::departures::of_script(&mut copy, &source.name, &source.text)?;
    // The copy now has the tables that the script makes, and the default database that it ends in.
    copy.edit_catalog(|catalog| catalog.set_default_database(session.catalog().default_database()))
        .ok();
    let items = split(&source.text).filter(|item| item.kind == ItemKind::Sql);
    let requests: Vec<_> = items.map(|item| Request::once(item.text, Some(item.line))).collect();
    let review = lint::review(&copy, &requests, Focus::Requests)?;
    Ok((review, departures, failures))
}

fn show(shell: &mut Shell, findings: &[Finding], as_rows: bool, summary: &str) {
    if as_rows {
        shell.printer.listing(lint::listing(findings));
    } else if !findings.is_empty() {
        shell.printer.say(&lint::text(findings));
    }
    shell.printer.say(&format!("{summary}\n\n"));
}

/// A request that was repeated is listed once.
fn departures_so_far(shell: &Shell) -> Vec<Finding> {
    let mut seen = HashSet::new();
    shell
        .departures
        .iter()
        .filter(|finding| seen.insert((&finding.subject, &finding.evidence)))
        .cloned()
        .collect()
}

fn departures_summary(departures: &[Finding]) -> String {
    format!(
        "Teradata would refuse or answer differently in {}.",
        counted(departures.len() as u64, "place")
    )
}

fn review_request(shell: &Shell, request: Request, has_departures: bool) -> Result<Review> {
    let mut review = lint::review(shell.session, &[request], Focus::Requests)?;
    match review.failures.pop() {
        error if has_departures => {
            review.failures.extend(error);
            Ok(review)
        }
        Some(error) => Err(error),
        None if review.statements == 0 => Err(Error::syntax("the request has no plan to look at")),
        None => Ok(review),
    }
}

/// Each request is planned under today's settings, in the default database that it ran in.
fn review_history(shell: &Shell, focus: Focus) -> Result<Review> {
    let log = shell.session.logged_requests();
    let log = log.iter().filter(|logged| logged.error.is_none());
    let logged: HashMap<&str, _> = log.map(|logged| (&*logged.text, logged)).collect();
    let default_database = shell.session.catalog().default_database();
    let (mut workload, mut current) = (Vec::new(), default_database);
    for (line, sql) in &shell.history {
        let logged = logged.get(query_log::kept_text(sql));
        if logged.is_some_and(|logged| {
            matches!(logged.kind, Some(StatementKind::Set | StatementKind::Database))
        }) {
            continue;
        }
        let database = logged.map_or(default_database, |logged| &logged.origin.database);
        if database != std::mem::replace(&mut current, database) {
            workload.push((format!("DATABASE {}", quote_identifier(database)), None));
        }
        workload.push((sql.clone(), Some(*line)));
    }
    let requests: Vec<_> = workload.iter().map(|(sql, line)| Request::once(sql, *line)).collect();
    lint::review(shell.session, &requests, focus)
}

fn summary(review: &Review) -> String {
    let found = match review.findings.len() as u64 {
        0 => "No findings".to_owned(),
        findings => counted(findings, "finding"),
    };
    let passed_over = match review.failures.as_slice() {
        [] => String::new(),
        [first, ..] => format!(
            " {} can no longer be planned: {}",
            counted(review.failures.len() as u64, "request"),
            first.message()
        ),
    };
    let (tables, statements) =
        (counted(review.tables as u64, "table"), counted(review.statements as u64, "statement"));
    format!("{found} in {tables} and {statements}.{passed_over}")
}
