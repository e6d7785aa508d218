//! The changes that are made in the workload's own text: rewrites, the design of the tables that it
//! creates, and statistics on those that it fills.

use std::collections::BTreeSet;

use parser::Span;
use parser::ast::{CreateTable, Definition, StatementKind, TableOrigin};

use super::design::{Alteration, Change, Design};
use super::study::Study;
use crate::sql::plan::Body;
use crate::tools::sql_text::{collect_statistics, column_list};
use crate::tools::workload::{Edit, edited, key_of, outer_tokens};

impl Study<'_> {
    pub fn is_in_job(&self, change: &Change) -> bool {
        self.request_of(change).is_some()
    }

    /// The request that the change edits, or goes before.
    pub fn request_of(&self, change: &Change) -> Option<usize> {
        match change {
            Change::Rewrite(at) => Some(self.rewrites[*at].request),
            Change::Table(at, Alteration::Collect(_)) => self.first_reader(*at),
            Change::Table(at, _) => self.tables[*at].created_by,
            Change::Summary(_) => None,
        }
    }

    /// The request before which statistics on a table that the workload fills can be collected.
    /// There they disturb no `.IF`, which has tested the request before.
    pub fn first_reader(&self, table: usize) -> Option<usize> {
        let mut later = self.tables[table].filled_by? + 1..self.requests.len();
        let reader = later.find(|at| self.requests[*at].demands.reads(table))?;
        let request = &self.requests[reader];
        let has_room = request.query.lead.is_some() && request.query.logon.is_none();
        // In ANSI mode they would need a COMMIT of their own.
        let is_teradata = |plan: &crate::engine::outcome::Planning| {
            plan.settings.transaction_mode == amp::SessionMode::Teradata
        };
        (has_room && !request.is_in_transaction && request.plans.iter().all(is_teradata))
            .then_some(reader)
    }

    /// The requests that go before this one, and its own text.
    pub fn revised(&self, request: usize, design: &Design) -> (Vec<String>, String) {
        let (mut edits, mut collected, mut created) =
            (Vec::new(), BTreeSet::new(), BTreeSet::new());
        for change in design.changes().filter(|change| self.request_of(change) == Some(request)) {
            match change {
                Change::Rewrite(at) => edits.extend_from_slice(&self.rewrites[*at].rewrite.edits),
                Change::Table(at, Alteration::Collect(_)) => _ = collected.insert(*at),
                Change::Table(at, _) => _ = created.insert(*at),
                Change::Summary(_) => {}
            }
        }
        edits.extend(created.into_iter().flat_map(|at| self.edits_of_create(design, at)));
        let collect = |at: usize| collect_statistics(&self.tables[at].table, design.collected(at));
        let before = collected.into_iter().filter_map(collect).collect();
        (before, edited(&self.requests[request].query.sql, &edits))
    }

    /// The workload as a script, with the design's changes in place.
    pub fn revised_workload(&self, design: &Design) -> String {
        let revised = (0..self.requests.len()).map(|at| {
            let (before, sql) = self.revised(at, design);
            (&self.requests[at].query, before, sql)
        });
        self.workload.script(revised)
    }

    /// The text of the request that creates a table, and its CREATE TABLE with that one's place.
    fn creation(&self, table: usize) -> Option<(&str, CreateTable, Span)> {
        let tuned = &self.tables[table];
        let query = Some(&self.requests[tuned.created_by?].query)
            .filter(|it| self.workload.can_edit(it))?;
        parser::parse_request(&query.sql).ok()?.statements.into_iter().find_map(|statement| {
            let StatementKind::Definition(definition) = statement.kind else { return None };
            let Definition::CreateTable(create) = *definition else { return None };
            create.name.name.is(&tuned.table.name).then_some((
                query.sql.as_str(),
                *create,
                statement.span,
            ))
        })
    }

    /// An index clause on a copy of another table would take the place of all its indexes.
    pub fn can_edit_create(&self, table: usize) -> bool {
        let created = &self.tables[table].table;
        self.creation(table).is_some_and(|(_, create, _)| {
            let is_copy =
                create.source.is_some_and(|it| matches!(it.origin, TableOrigin::Table(_)));
            let inherits = is_copy && create.layout.primary_index.is_none();
            !inherits || (created.indexes.is_empty() && created.partitioning.is_empty())
        })
    }

    /// Whether no two rows that the job gives the table can be equal, whatever the data.
    pub fn gets_distinct_rows(&self, table: usize) -> bool {
        let mut writers = (0..self.requests.len())
            .filter(|at| self.requests[*at].demands.written.contains(&table));
        let Some(writer) = writers.next().filter(|_| writers.next().is_none()) else {
            return false;
        };
        let [planning] = &self.requests[writer].plans[..] else { return false };
        let Body::Writes(writes) = &planning.request.body else { return false };
        let is_distinct = writes.iter().all(|write| {
            let (rows, non_null) = (&write.rows, write.rows.plan.non_null_columns());
            let keys = rows.plan.unique_keys();
            keys.iter()
                .any(|key| key.iter().all(|it| rows.columns.contains(it) && non_null.contains(it)))
        });
        is_distinct
            && self.tables[table].created_by == Some(writer)
            && self.workload.unrun.is_empty()
    }

    fn edits_of_create(&self, design: &Design, at: usize) -> Vec<Edit> {
        let Some((sql, create, span)) = self.creation(at) else { return Vec::new() };
        let (table, statement, mut edits) =
            (&self.tables[at].table, Tokens::new(sql, span), Vec::new());
        let primary = design.primary(at, self);
        let moves = primary != self.tables[at].primary();
        // With a primary index, a table that had none would be SET by default.
        let needs_word =
            moves && create.kind.is_none() && table.layout.primary.hash_columns.is_empty();
        if design.has(at, Alteration::Multiset) || needs_word {
            edits.extend(statement.make_multiset());
        }
        if moves {
            let unique = if self.is_upi(design, at) { "UNIQUE " } else { "" };
            let mut clause = format!("{unique}PRIMARY INDEX {}", column_list(table, &primary));
            let is_constraint =
                table.primary_constraint.is_some() && !create.constraints.is_empty();
            let old = key_of(table.layout.primary.columns());
            let last = (self.leaves_usi(design, at) && !is_constraint)
                .then(|| format!(" UNIQUE INDEX {}", column_list(table, &old)));
            let end = statement.start_of(&["ON"]);
            let place = statement.primary_index().unwrap_or_else(|| {
                clause.insert(0, ' ');
                let start = statement.start_of(&["PARTITION", "UNIQUE", "INDEX", "ON"]);
                Span::new(start, start)
            });
            edits.push(Edit::new(place, clause));
            edits.extend(last.map(|index| Edit::insertion(end, index)));
        }
        edits
    }
}

/// The outer tokens of a CREATE TABLE.
struct Tokens<'a> {
    sql: &'a str,
    spans: Vec<Span>,
}

impl<'a> Tokens<'a> {
    fn new(sql: &'a str, statement: Span) -> Self {
        let mut spans = outer_tokens(sql);
        spans.retain(|span| statement.range().contains(&span.start));
        Self { sql, spans }
    }

    fn is(&self, at: usize, words: &[&str]) -> bool {
        let text = self.spans.get(at).map_or("", |span| span.text(self.sql));
        words.iter().any(|word| text.eq_ignore_ascii_case(word))
    }

    fn find(&self, words: &[&str]) -> Option<usize> {
        (0..self.spans.len()).find(|at| self.is(*at, words))
    }

    /// Just after the token before the first of these words, or else after the last token.
    fn start_of(&self, words: &[&str]) -> usize {
        let mut at = self.find(words).unwrap_or(self.spans.len());
        at -= usize::from(at > 0 && self.is(at - 1, &[","]));
        self.spans.get(at.wrapping_sub(1)).map_or(0, |span| span.end)
    }

    fn primary_index(&self) -> Option<Span> {
        let word = self.find(&["PRIMARY"])?;
        let first = word - usize::from(self.is(word - 1, &["UNIQUE", "NO"]));
        let last = match self.is(first, &["NO"]) {
            true => self.spans.get(word + 1)?,
            false => self.spans[word..].iter().find(|span| span.text(self.sql).starts_with('('))?,
        };
        Some(self.spans[first].to(*last))
    }

    fn make_multiset(&self) -> Option<Edit> {
        let first = *self.spans.first()?;
        let kind = self.find(&["SET", "TABLE"]).filter(|at| self.is(*at, &["SET"]));
        Some(match kind {
            _ if self.is(0, &["CT"]) => Edit::new(first, "CREATE MULTISET TABLE"),
            Some(at) => Edit::new(self.spans[at], "MULTISET"),
            None => Edit::insertion(first.end, " MULTISET"),
        })
    }
}
