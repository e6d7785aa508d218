//! Writes a log's shapes as a workload: one request of each, weighted by its runs.

use std::collections::BTreeMap;

use parser::TokenClass;
use parser::ast::{Definition, StatementKind};

use super::Triage;
use super::fold::Group;
use super::patterns::runs_out_of_spool;
use crate::engine::outcome::Notice;
use crate::engine::session::Session;
use crate::render::output::text::{abridged, counted};
use crate::sql::catalog::same_name;
use crate::tools::limits::is_shortage;
use crate::tools::parameters;

/// As many as a workload may hold, with room for the changes of database.
const MOST_SHAPES: usize = 500;
/// How many of the shapes that are left out for one reason a note names.
const NAMED_SHAPES: usize = 8;
const REASON_WIDTH: usize = 200;

pub struct Script {
    pub text: String,
    /// What was changed or left out, and why.
    pub notes: Vec<String>,
    pub requests: usize,
}

struct Entry<'a> {
    rank: usize,
    group: &'a Group,
    sql: String,
    makes_table: bool,
    /// Than those in the log.
    has_other_values: bool,
}

/// The ranks of the shapes that were left out, by the reason.
#[derive(Default)]
struct Omissions(BTreeMap<String, Vec<usize>>);

impl Triage {
    /// What a reader of the advice should know of the log.
    pub fn summary(&self) -> Vec<String> {
        let mut notes = vec![format!(
            "{} holds {} of {}, which are numbered by their CPU time and weighted by their runs. \
             ampsim triage shows them.",
            self.file,
            counted(self.runs, "run"),
            counted(self.groups.len() as u64, "shape")
        )];
        let warnings = self.notices.iter().filter_map(|notice| match notice {
            Notice::Warning(text) => Some(text.clone()),
            _ => None,
        });
        let out_of_spool = self.worst(None).filter_map(|(rank, group)| {
            let runs = counted(runs_out_of_spool(group)?, "run");
            Some(format!("In the log, {runs} of shape {rank} ended in 2646, no more spool."))
        });
        notes.extend(warnings.chain(out_of_spool.take(NAMED_SHAPES)));
        notes
    }

    /// With a session, parameters get values from its tables, and a request that fails on a copy of
    /// it is left out.
    pub fn workload(&self, top: Option<usize>, session: Option<&Session>) -> Script {
        let mut omissions = Omissions::default();
        let mut entries = Vec::new();
        for (rank, group) in self.worst(top) {
            let room = entries.len() < MOST_SHAPES;
            match room.then(|| Entry::new(rank, group)) {
                Some(Ok(entry)) => entries.push(entry),
                Some(Err(reason)) => omissions.add(reason, rank),
                None => omissions.add(format!("only the worst {MOST_SHAPES} are taken"), rank),
            }
        }
        // A volatile table must be made and filled before it is read.
        if entries.iter().any(|entry| entry.makes_table) {
            entries.sort_by_key(|entry| entry.group.order);
        }
        let mut trial = session.map(Session::fork);
        let mut script = Script { text: String::new(), notes: Vec::new(), requests: 0 };
        for mut entry in entries {
            if let Some(trial) = &mut trial {
                script.text.extend(change_database(trial, &entry.group.instance.database));
                if let Err(reason) = entry.try_on(trial) {
                    omissions.add(reason, entry.rank);
                    continue;
                }
            }
            let Entry { rank, group, sql, has_other_values, .. } = entry;
            if has_other_values {
                script.notes.push(format!(
                    "The logged values of shape {rank} are not among the generated rows, so it \
                     ran as: {}",
                    abridged(&sql, REASON_WIDTH)
                ));
            }
            let runs = group.totals.runs;
            script.text += &format!("-- name: shape {rank}\n-- weight: {runs}\n{sql};\n\n");
            script.requests += 1;
        }
        script.notes.extend(omissions.notes());
        script
    }
}

impl<'a> Entry<'a> {
    /// Only queries, changes to rows and the making of volatile tables belong in a workload.
    fn new(rank: usize, group: &'a Group) -> Result<Self, String> {
        use StatementKind::{Delete, Execute, Insert, Merge, Query, Update};
        if group.instance.is_cut {
            return Err("the log cuts the text short".to_owned());
        }
        let sql = tidied(&group.instance.sql);
        let request = parser::parse_request(&sql).map_err(|_| "the text cannot be parsed")?;
        let makes_table = |kind: &StatementKind| {
            matches!(kind, StatementKind::Definition(definition)
                if matches!(**definition, Definition::CreateTable(_)))
                && group
                    .shape
                    .split(' ')
                    .take_while(|word| *word != "TABLE")
                    .any(|word| word == "VOLATILE")
        };
        let belongs = |kind: &StatementKind| {
            matches!(kind, Query(_) | Insert(_) | Update(_) | Delete(_) | Merge(_) | Execute(_))
                || makes_table(kind)
        };
        let mut kinds = request.statements.iter().map(|statement| &statement.kind);
        if request.explain.is_some() || request.statements.is_empty() || !kinds.clone().all(belongs)
        {
            return Err("only queries and changes to rows are advised on".to_owned());
        }
        let makes_table = kinds.any(makes_table);
        Ok(Self { rank, group, sql, makes_table, has_other_values: false })
    }

    /// Another design may cure a lack of spool, so that is no reason to leave it out.
    fn try_on(&mut self, trial: &mut Session) -> Result<(), String> {
        if let Some(filled) = parameters::filled(trial, &self.sql) {
            self.sql = filled;
        }
        let outcome = trial.execute(&self.sql);
        match outcome.error() {
            Some(error) if !is_shortage(error) => {
                Err(format!("it fails here with {}", abridged(&error.to_string(), REASON_WIDTH)))
            }
            None if outcome.activity_count() == 0 => {
                self.look_for_rows(trial);
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// Generated rows have only some of production's keys. A request that finds none of them gets
    /// other values, if it finds rows with those.
    fn look_for_rows(&mut self, trial: &mut Session) {
        if self.makes_table
            || trial.catalog().tables().all(|table| table.statistics.source.is_none())
        {
            return;
        }
        let Some(sql) = parameters::filled(trial, &with_markers(&self.sql)) else { return };
        if trial.execute(&sql).into_result().is_ok_and(|outcome| outcome.activity_count() > 0) {
            (self.sql, self.has_other_values) = (sql, true);
        }
    }
}

/// With a `?` for each number or string that stands after `=` or in an IN list, from WHERE on.
fn with_markers(sql: &str) -> String {
    let (mut text, mut copied) = (String::new(), 0);
    let (mut is_in_conditions, mut is_in_list, mut last) = (false, false, "");
    for (class, span) in parser::highlight(sql) {
        let token = span.text(sql);
        let is_value = matches!(class, TokenClass::Number | TokenClass::String);
        is_in_conditions |= token.eq_ignore_ascii_case("WHERE");
        is_in_list = (token == "(" && last.eq_ignore_ascii_case("IN"))
            || (is_in_list && (is_value || token == ","));
        if is_in_conditions && is_value && (is_in_list || last == "=") {
            text += &sql[copied..span.start];
            text.push('?');
            copied = span.end;
        }
        last = token;
    }
    text + &sql[copied..]
}

/// The request that makes the logged database the default, if the system has it.
fn change_database(trial: &mut Session, database: &str) -> Option<String> {
    if same_name(trial.catalog().default_database(), database) {
        return None;
    }
    trial.catalog().database(database).ok()?;
    let request = format!("DATABASE {};", parser::quote_identifier(database));
    trial.execute(&request).into_result().ok().map(|_| format!("{request}\n"))
}

/// On one line, and without its comments, so that a script takes none of it for a dot command or a
/// weight. A later statement starts a line with its semicolon, which keeps it in the request.
fn tidied(sql: &str) -> String {
    let (mut text, mut last_end, mut is_after_statement) = (String::new(), 0, false);
    for (class, span) in parser::highlight(sql).filter(|(class, _)| *class != TokenClass::Comment) {
        let token = span.text(sql);
        if class == TokenClass::Symbol && token == ";" {
            is_after_statement = true;
            continue;
        }
        match std::mem::take(&mut is_after_statement) {
            _ if text.is_empty() => {}
            true => text += "\n; ",
            false if span.start > last_end => text.push(' '),
            false => {}
        }
        text += token;
        last_end = span.end;
    }
    text
}

impl Omissions {
    fn add(&mut self, reason: String, rank: usize) {
        self.0.entry(reason).or_default().push(rank);
    }

    fn notes(self) -> Vec<String> {
        let note = |(reason, mut ranks): (String, Vec<usize>)| {
            ranks.sort_unstable();
            let named: Vec<_> = ranks.iter().take(NAMED_SHAPES).map(usize::to_string).collect();
            let noun = if ranks.len() == 1 { "shape" } else { "shapes" };
            let more = ranks.len().checked_sub(NAMED_SHAPES).filter(|more| *more > 0);
            let more = more.map(|more| format!(" and {}", counted(more as u64, "other")));
            let reason = reason.trim_end_matches('.');
            format!("Left out {noun} {}{}: {reason}.", named.join(", "), more.unwrap_or_default())
        };
        self.0.into_iter().map(note).collect()
    }
}
