//! MultiLoad's commands.

use parser::ast::{ObjectName, StatementKind as Written};

use super::clauses::{name_beside, record_format, with_all_fields};
use super::words::Words;
use super::{Job, over_limit};
use crate::engine::outcome::{Response, RowChanges, StatementKind};
use crate::error::{Error, Result};
use crate::io::utility::{
    self, AppliedImport, Field, FieldSource, Label, Marks, RecordFormat, Target, Totals,
};
use crate::render::output::Place;

const MAX_TARGETS: usize = 5;
/// The options of `.BEGIN MLOAD` that steer sessions and restarts, and their values.
const INERT_OPTIONS: &str = "SESSIONS CHECKPOINT TENACITY SLEEP TABLEWAIT AMPCHECK NONE APPLY ALL \
    NOTIFY OFF LOW MEDIUM HIGH DATAENCRYPTION ON *";

#[derive(Default)]
pub struct State {
    layouts: Vec<Layout>,
    labels: Vec<(String, Label)>,
    /// SQL belongs to the last label, until the next command.
    is_in_label: bool,
    task: Option<Task>,
}

struct Layout {
    name: String,
    has_indicators: bool,
    fields: Vec<Field>,
    fillers: Vec<String>,
}

#[derive(Default)]
struct Task {
    targets: Vec<Target>,
    error_limit: Option<u64>,
    imports: Vec<AppliedImport>,
    /// The statements of a DELETE task, or `None` in an import task.
    deletes: Option<Vec<String>>,
}

impl State {
    pub fn is_open(&self) -> bool {
        self.task.is_some()
    }

    /// Whether the SQL is part of a task, and so is not to run now.
    pub fn keep(&mut self, sql: &str) -> Result<bool> {
        let statements = match (&mut self.task, self.labels.last_mut()) {
            (Some(Task { deletes: Some(deletes), .. }), _) => deletes,
            (_, Some((_, label))) if self.is_in_label => &mut label.statements,
            (Some(_), _) if Words::new(sql).at("INSERT INS UPDATE UPD DELETE DEL") => {
                return Err(Error::syntax("a task's statement must follow a .DML LABEL"));
            }
            _ => return Ok(false),
        };
        statements.push(sql.to_owned());
        Ok(true)
    }

    fn layout(&mut self) -> Result<&mut Layout> {
        self.layouts.last_mut().ok_or_else(|| Error::syntax("no .LAYOUT has begun"))
    }
}

impl Job<'_, '_> {
    /// Whether it was one.
    pub(super) fn multiload_command(
        &mut self,
        name: &str,
        words: &mut Words,
        place: Place,
    ) -> Result<bool> {
        match name {
            "BEGIN" if words.at("IMPORT DELETE MLOAD") => self.begin_mload(words)?,
            "LAYOUT" => {
                let (name, has_indicators) = (words.text(), words.eat("INDICATORS"));
                let (fields, fillers) = (Vec::new(), Vec::new());
                self.multiload.layouts.push(Layout { name, has_indicators, fields, fillers });
            }
            "FIELD" | "FILLER" => {
                let (field, layout) = (field(words)?, self.multiload.layout()?);
                layout.fillers.extend((name == "FILLER").then(|| field.name.clone()));
                layout.fields.push(field);
            }
            "TABLE" => {
                let fields = self.fields_of(&words.table()?)?;
                self.multiload.layout()?.fields.extend(fields);
            }
            "DML" => self.multiload.labels.push(label(words)?),
            "IMPORT" => self.add_import(words)?,
            "END" if words.eat("MLOAD") => self.end_mload(place)?,
            _ => return Ok(false),
        }
        self.multiload.is_in_label = name == "DML";
        Ok(true)
    }

    fn begin_mload(&mut self, words: &mut Words) -> Result<()> {
        if self.multiload.is_open() {
            return Err(Error::syntax("the task before has no .END MLOAD"));
        }
        let mut task = Task { deletes: words.eat("DELETE").then(Vec::new), ..Task::default() };
        words.eat("IMPORT");
        words.expect("MLOAD")?;
        let [mut tables, mut work, mut errors]: [Vec<Vec<ObjectName>>; 3] = Default::default();
        while !words.is_empty() {
            if words.eat("TABLES TABLE") {
                tables = table_lists(words)?;
            } else if words.eat("WORKTABLES") {
                work = table_lists(words)?;
            } else if words.eat("ERRORTABLES") {
                errors = table_lists(words)?;
            } else if words.eat("ERRLIMIT") {
                task.error_limit = Some(words.number()?).filter(|limit| *limit > 0);
            } else if words.optional_number().is_none() && !words.eat(INERT_OPTIONS) {
                return Err(words.expected("an option of .BEGIN MLOAD"));
            }
        }
        if let [first, second] = &errors[..]
            && tables.len() == 1
        {
            errors = vec![[first.clone(), second.clone()].concat()];
        }
        for (at, table) in tables.into_iter().flatten().enumerate() {
            let name = |lists: &[Vec<ObjectName>], position: usize, prefix| {
                let written = lists.get(at).and_then(|names| names.get(position)).cloned();
                written.unwrap_or_else(|| name_beside(&table, prefix, ""))
            };
            let errors = [name(&errors, 0, "ET_"), name(&errors, 1, "UV_")];
            let target = Target { work: name(&work, 0, "WT_"), errors, table };
            self.check_ready(&target, false)?;
            task.targets.push(target);
        }
        if !(1..=MAX_TARGETS).contains(&task.targets.len()) {
            return Err(Error::syntax(format!("TABLES must name from 1 to {MAX_TARGETS} tables")));
        }
        self.multiload.task = Some(task);
        Ok(())
    }

    fn add_import(&mut self, words: &mut Words) -> Result<()> {
        let (mut path, mut layout, mut applied) = (None, None, Vec::new());
        let (mut format, mut first, mut last, mut count) =
            (RecordFormat::default(), 1, u64::MAX, u64::MAX);
        let state = &self.multiload;
        while !words.is_empty() {
            match words.word().to_ascii_uppercase().as_str() {
                "INFILE" => path = Some(words.text()),
                "FROM" => first = words.number()?,
                "THRU" => last = words.number()?,
                "FOR" => count = words.number()?,
                "FORMAT" => format = record_format(words)?,
                "LAYOUT" => {
                    let name = words.text();
                    layout = state.layouts.iter().rfind(|it| it.name.eq_ignore_ascii_case(&name));
                }
                "APPLY" => {
                    let name = words.text();
                    let label = state.labels.iter().rfind(|(it, _)| it.eq_ignore_ascii_case(&name));
                    let (_, label) =
                        label.filter(|(_, label)| !label.statements.is_empty()).ok_or_else(
                            || Error::syntax(format!("no .DML LABEL {name} has a statement")),
                        )?;
                    let condition = words.eat("WHERE").then(|| words.until("APPLY").to_owned());
                    applied.push((label.clone(), condition));
                }
                "FREE" | "HOLD" | "NOSTOP" => {}
                other => return Err(Error::unsupported(format!("{other} in .IMPORT"))),
            }
        }
        let (Some(path), Some(layout), Some(task)) = (path, layout, &state.task) else {
            return Err(Error::syntax(
                ".IMPORT needs .BEGIN MLOAD, an INFILE and a defined LAYOUT",
            ));
        };
        if task.deletes.is_some() {
            return Err(Error::unsupported(".IMPORT in a DELETE task").with_hint("Use .ACCEPT."));
        }
        if applied.is_empty() {
            return Err(words.expected("APPLY"));
        }
        let mut sent = layout.fields.clone();
        sent.retain(|field| !layout.fillers.contains(&field.name));
        for sql in applied.iter_mut().flat_map(|(label, _)| &mut label.statements) {
            *sql = with_all_fields(sql, &sent);
        }
        let range = first..=last.min(first.saturating_add(count).saturating_sub(1));
        let import =
            self.import(&path, (format, layout.has_indicators), layout.fields.clone(), range)?;
        if let Some(task) = &mut self.multiload.task {
            task.imports.push((import, applied));
        }
        Ok(())
    }

    fn end_mload(&mut self, place: Place) -> Result<()> {
        let task = self.multiload.task.take();
        let task = task.ok_or_else(|| Error::syntax(".END MLOAD has no .BEGIN MLOAD"))?;
        let limit = task.error_limit.unwrap_or(u64::MAX);
        let names: Vec<String> =
            task.targets.iter().map(|target| target.table.to_string()).collect();
        let text = format!("MultiLoad into {}", names.join(", "));
        let all = match &task.deletes {
            Some(statements) => vec![self.delete_task(statements, &task.targets, place)?],
            None if task.imports.is_empty() => {
                return Err(Error::syntax("the task has no .IMPORT"));
            }
            None => self.perform(Place { text: &text, ..place }, |dispatcher| {
                let all = utility::multiload(dispatcher, &task.targets, &task.imports, limit)?;
                let mut response = Response::done(StatementKind::Merge, 0);
                for &Totals { inserted, updated, deleted, .. } in &all {
                    response.changes +=
                        RowChanges { inserted, updated, deleted, generated_key: None };
                    response.activity_count += inserted + updated + deleted;
                }
                Ok((all, response))
            })?,
        };
        for (at, (totals, name)) in all.iter().zip(names).enumerate() {
            let counts = [
                ("SYSRCDCNT", "Records Read", totals.read),
                ("SYSINSCNT", "Inserts", totals.inserted),
                ("SYSUPDCNT", "Updates", totals.updated),
                ("SYSDELCNT", "Deletes", totals.deleted),
                ("SYSETCNT", "Acquisition Errors", totals.errors[0]),
                ("SYSUVCNT", "Application Errors", totals.errors[1]),
                ("SYSIGNORECNT", "Ignored by the Label", totals.ignored),
            ];
            for (variable, _, count) in counts {
                self.set(&format!("{variable}{}", at + 1), count);
                if at == 0 {
                    self.set(variable, count);
                }
            }
            self.shell.printer.banner(&format!("Target table {}: {name}", at + 1));
            self.show_totals(&counts.map(|(_, name, count)| (name, count)));
        }
        if all.iter().any(|totals| totals.is_over_limit) { Err(over_limit(limit)) } else { Ok(()) }
    }

    fn delete_task(
        &mut self,
        statements: &[String],
        targets: &[Target],
        place: Place,
    ) -> Result<Totals> {
        let wrong = || Error::syntax("a DELETE task has one table, and one DELETE from it");
        let ([sql], [target]) = (statements, targets) else { return Err(wrong()) };
        let (request, catalog) = (parser::parse_request(sql)?, self.shell.session.catalog());
        let Some(Written::Delete(delete)) = request.statements.first().map(|first| &first.kind)
        else {
            return Err(wrong());
        };
        if catalog.table_named(&delete.target.table)?.id()
            != catalog.table_named(&target.table)?.id()
        {
            return Err(wrong());
        }
        let outcome = self.shell.session.execute(sql).into_result()?;
        let deleted = outcome.activity_count();
        self.shell.report(Place { text: sql, ..place }, outcome);
        Ok(Totals { deleted, ..Totals::default() })
    }
}

/// Lists that commas part, of one or two names each.
fn table_lists(words: &mut Words) -> Result<Vec<Vec<ObjectName>>> {
    let mut lists = Vec::new();
    loop {
        let mut names = vec![words.table()?];
        let is_option =
            words.at(INERT_OPTIONS) || words.at("WORKTABLES ERRORTABLES ERRLIMIT TABLES ,");
        if !words.is_empty() && !is_option {
            names.push(words.table()?);
        }
        lists.push(names);
        if !words.eat(",") {
            return Ok(lists);
        }
    }
}

/// `name {start | *} type` or `name expression`, then `[NULLIF condition] [DROP ...] [KEY]`.
fn field(words: &mut Words) -> Result<Field> {
    // The star needs no blanks around it.
    let written = words.rest();
    let spaced = match written.split_once('*') {
        Some((name, rest)) if !name.trim().contains(' ') => format!("{name} * {rest}"),
        _ => written.to_owned(),
    };
    let words = &mut Words::new(&spaced);
    let (name, start) = (words.text(), words.optional_number());
    let is_stored = start.is_some() || words.eat("*");
    let text = words.until("NULLIF DROP KEY");
    let bare = text.strip_prefix('(').and_then(|text| text.strip_suffix(')'));
    let text = bare.filter(|_| is_stored).unwrap_or(text).to_owned();
    let null_if = words.eat("NULLIF").then(|| words.until("DROP KEY").to_owned());
    if words.at("DROP") {
        return Err(
            Error::unsupported("DROP in a .FIELD").with_hint("Write TRIM(:field) in the SQL.")
        );
    }
    words.eat("KEY");
    let source = match is_stored {
        true => FieldSource::Stored(text, start.map(|start| start as usize)),
        false => FieldSource::Derived(text),
    };
    Ok(Field { name, source, null_if })
}

fn label(words: &mut Words) -> Result<(String, Label)> {
    words.expect("LABEL")?;
    let (name, mut is_upsert) = (words.text(), false);
    // Duplicate inserts and updates, and missing updates and deletes.
    let mut marked = [None; 4];
    while !words.is_empty() {
        if words.eat("DO") {
            words.until("ROWS");
            is_upsert = true;
        } else {
            let is_marked = words.at("MARK");
            words.expect("MARK IGNORE")?;
            let is_duplicate = words.at("DUPLICATE");
            words.expect("DUPLICATE MISSING")?;
            let (first, kinds) =
                if is_duplicate { (0, ["INSERT", "UPDATE"]) } else { (2, ["UPDATE", "DELETE"]) };
            match kinds.iter().position(|kind| words.eat(kind)) {
                Some(kind) => marked[first + kind] = Some(is_marked),
                None => marked[first..first + 2].fill(Some(is_marked)),
            }
        }
        words.expect("ROWS")?;
    }
    let marks = Marks {
        duplicate_inserts: marked[0].unwrap_or(true),
        duplicate_updates: marked[1].unwrap_or(true),
        missing_updates: marked[2].unwrap_or(!is_upsert),
        missing_deletes: marked[3].unwrap_or(true),
    };
    Ok((name, Label { statements: Vec::new(), is_upsert, marks }))
}
