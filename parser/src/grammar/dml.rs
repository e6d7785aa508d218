//! INSERT, UPDATE, DELETE, MERGE and EXECUTE.

use super::Parser;
use super::query::{row_values, starts_query};
use crate::ast::{
    Assignment, ColumnName, Delete, Execute, Expr, ExprKind, Ident, Insert, InsertSource, Literal,
    MacroArgument, MatchedAction, Merge, MergeInsert, Query, QueryBody, TableRef, Target, Update,
};
use crate::error::Parsed;
use crate::{Feature, Span, Spelling, SyntaxError};

const DEFAULT_LOGGED_ERRORS: usize = 10;
const MAX_LOGGED_ERRORS: usize = 16_000_000;
const ISOLATED_LOADING: [&str; 1] = ["WITH NO? CONCURRENT? ISOLATED LOADING"];

impl Parser<'_> {
    pub fn insert(&mut self) -> Parsed<Insert> {
        if !self.eat("INS") {
            self.expect("INSERT")?;
        }
        self.refuse(&[("EXPLAIN", Feature::QueryCapture)])?;
        self.ignore(&ISOLATED_LOADING);
        self.eat("INTO");
        let table = self.object_name()?;
        if self.at("(") && self.ahead(2).text == "=" {
            let pairs = self.parenthesised_list(Self::assignment)?.into_iter();
            let (columns, row) = pairs.map(|pair| (pair.column, pair.value)).unzip();
            return Ok(Insert {
                table,
                columns,
                source: InsertSource::Values(vec![row]),
                error_limit: None,
            });
        }
        let columns = self.insert_columns()?;
        let source = if self.eat("DEFAULT VALUES") {
            InsertSource::DefaultValues
        } else if self.eat("VALUES") || (self.at("(") && !self.at_subquery()) {
            let mut rows = vec![self.insert_row()?];
            if self.eat(",") {
                let start = self.span();
                rows.extend(self.list(Self::insert_row)?);
                self.note(Spelling::FurtherRows, self.since(start));
            }
            InsertSource::Values(rows)
        } else if self.at("(") || starts_query(self.peek()) {
            InsertSource::Query(Box::new(self.query()?))
        } else {
            self.refuse(&[("JSON", Feature::Json)])?;
            return Err(self.expected("VALUES or SELECT"));
        };
        let is_query = matches!(source, InsertSource::Query(_));
        let error_limit = if is_query { self.error_logging()? } else { None };
        Ok(Insert { table, columns, source, error_limit })
    }

    /// `LOGGING [ALL] ERRORS [WITH NO LIMIT | WITH LIMIT OF n]`.
    fn error_logging(&mut self) -> Parsed<Option<usize>> {
        if !self.eat("LOGGING") {
            return Ok(None);
        }
        self.eat("ALL");
        self.expect("ERRORS")?;
        if self.eat("WITH NO LIMIT") {
            return Ok(Some(MAX_LOGGED_ERRORS));
        }
        if !self.eat("WITH LIMIT OF") {
            return Ok(Some(DEFAULT_LOGGED_ERRORS));
        }
        let (span, limit) = (self.span(), self.unsigned()?);
        if !(1..=MAX_LOGGED_ERRORS).contains(&limit) {
            return Err(SyntaxError::syntax(span, "the limit must be from 1 to 16,000,000"));
        }
        Ok(Some(limit))
    }

    /// Parentheses after the table hold columns if the rows come after them, and otherwise the row
    /// itself.
    fn insert_columns(&mut self) -> Parsed<Vec<Ident>> {
        let after = self.after_parentheses(self.position);
        let rows_follow = !matches!(after, "" | ";" | ")" | ",") && !self.at_subquery();
        if rows_follow { self.names() } else { Ok(Vec::new()) }
    }

    fn insert_row(&mut self) -> Parsed<Vec<Expr>> {
        if self.at("( )") {
            self.advance();
            return Err(self.expected("a value"));
        }
        self.parenthesised_list(|parser| parser.expr_or_omitted(ExprKind::Literal(Literal::Null)))
    }

    fn expr_or_omitted(&mut self, omitted: ExprKind) -> Parsed<Expr> {
        if matches!(self.peek(), "," | ")") {
            let place = self.span().start;
            return Ok(Expr { kind: omitted, span: Span::new(place, place) });
        }
        self.expr()
    }

    fn target(&mut self) -> Parsed<Target> {
        Ok(Target { table: self.object_name()?, alias: self.alias()? })
    }

    pub fn update(&mut self) -> Parsed<Update> {
        self.advance();
        self.ignore(&ISOLATED_LOADING);
        let mut target = self.target()?;
        let mut from = self.optional_from()?;
        let assignments = self.assignments()?;
        if self.at("FROM") {
            self.note(Spelling::FromAfterSet, self.span());
        }
        from.extend(self.optional_from()?);
        resolve_target(&mut target, &mut from, self.is_stored)?;
        let filter = self.filter_or_all()?;
        let else_insert = self.after("ELSE", Self::insert)?;
        Ok(Update { target, from, assignments, filter, else_insert })
    }

    fn assignments(&mut self) -> Parsed<Vec<Assignment>> {
        self.expect("SET")?;
        let item = |parser: &mut Self| {
            if parser.at("(") { parser.row_assignment() } else { Ok(vec![parser.assignment()?]) }
        };
        Ok(self.list(item)?.into_iter().flatten().collect())
    }

    fn assignment(&mut self) -> Parsed<Assignment> {
        let ColumnName { table, name: column } = self.column_name()?;
        if let Some(table) = &table {
            self.note(
                Spelling::QualifiedAssignment { column: column.span },
                table.span().to(column.span),
            );
        }
        self.expect("=")?;
        Ok(Assignment { table, column, value: self.expr()? })
    }

    /// `(a, b) = (1, 2)`.
    fn row_assignment(&mut self) -> Parsed<Vec<Assignment>> {
        let start = self.span();
        let columns = self.names()?;
        self.note(Spelling::RowAssignment, self.since(start));
        self.expect("=")?;
        let values = row_values(self.expr()?);
        if values.len() != columns.len() {
            return Err(SyntaxError::syntax(
                self.since(start),
                "list one value for each of these columns",
            ));
        }
        Ok(columns
            .into_iter()
            .zip(values)
            .map(|(column, value)| Assignment { table: None, column, value })
            .collect())
    }

    fn filter_or_all(&mut self) -> Parsed<Option<Expr>> {
        if self.eat_current_of()? {
            return Ok(None);
        }
        self.refuse(&[("WHERE CURRENT OF", Feature::Cursor)])?;
        if self.eat("ALL") { Ok(None) } else { self.after("WHERE", Self::expr) }
    }

    pub fn delete(&mut self) -> Parsed<Delete> {
        self.advance();
        self.ignore(&ISOLATED_LOADING);
        self.eat("FROM");
        let mut target = self.target()?;
        let has_others = self.eat_any(&["FROM", ","]) || self.eat_foreign("USING");
        let mut from = if has_others { self.list(Self::joined_table)? } else { Vec::new() };
        resolve_target(&mut target, &mut from, self.is_stored)?;
        Ok(Delete { target, from, filter: self.filter_or_all()? })
    }

    pub fn truncate(&mut self) -> Parsed<Delete> {
        let start = self.advance();
        self.eat("TABLE");
        let table = self.object_name()?;
        self.note(Spelling::Truncate { table: table.span() }, self.since(start));
        Ok(Delete { target: Target { table, alias: None }, from: Vec::new(), filter: None })
    }

    pub fn merge(&mut self) -> Parsed<Merge> {
        self.advance();
        self.ignore(&ISOLATED_LOADING);
        self.eat("INTO");
        let target = self.target()?;
        self.expect("USING")?;
        let source =
            if self.at("VALUES") { self.merge_values()? } else { self.nested(Self::table)? };
        self.expect("ON")?;
        let mut merge = Merge {
            target,
            source,
            on: self.expr()?,
            when_matched: None,
            when_not_matched: None,
            error_limit: None,
        };
        loop {
            let start = self.span();
            self.expect("WHEN")?;
            let matched = !self.eat("NOT");
            self.expect("MATCHED")?;
            self.refuse(&[("AND", Feature::ConditionalMerge)])?;
            self.expect("THEN")?;
            let repeated = if matched {
                merge.when_matched.replace(self.matched_action()?).is_some()
            } else {
                merge.when_not_matched.replace(self.merge_insert()?).is_some()
            };
            if repeated {
                return Err(SyntaxError::syntax(
                    start,
                    "this MERGE already has a WHEN clause of this kind",
                ));
            }
            if !self.at("WHEN") {
                return Ok(Merge { error_limit: self.error_logging()?, ..merge });
            }
        }
    }

    fn merge_values(&mut self) -> Parsed<TableRef> {
        let start = self.advance();
        let body = QueryBody::Values(vec![self.parenthesised_list(Self::expr)?]);
        let query =
            Query { with: None, body, order_by: Vec::new(), limit: None, span: self.since(start) };
        Ok(TableRef::Derived { query: Box::new(query), alias: self.table_alias()? })
    }

    fn matched_action(&mut self) -> Parsed<MatchedAction> {
        if self.eat_any(&["DELETE", "DEL"]) {
            Ok(MatchedAction::Delete)
        } else if self.eat_any(&["UPDATE", "UPD"]) {
            self.assignments().map(MatchedAction::Update)
        } else {
            Err(self.expected("UPDATE or DELETE"))
        }
    }

    fn merge_insert(&mut self) -> Parsed<MergeInsert> {
        if !self.eat("INS") {
            self.expect("INSERT")?;
        }
        let has_columns = matches!(self.after_parentheses(self.position), "VALUES" | "(");
        let column = |parser: &mut Self| Ok(parser.column_name()?.name);
        let columns = if has_columns { self.parenthesised_list(column)? } else { Vec::new() };
        self.eat("VALUES");
        Ok(MergeInsert { columns, values: self.insert_row()? })
    }

    pub fn execute(&mut self) -> Parsed<Execute> {
        self.advance();
        let name = self.object_name()?;
        let has_arguments = !self.eat("( )") && self.at("(");
        let arguments =
            if has_arguments { self.parenthesised_list(Self::macro_argument)? } else { Vec::new() };
        Ok(Execute { name, arguments })
    }

    fn macro_argument(&mut self) -> Parsed<MacroArgument> {
        let name = if self.ahead(1).text == "=" { self.optional_name()? } else { None };
        if name.is_some() {
            self.expect("=")?;
        }
        Ok(MacroArgument { name, value: self.expr_or_omitted(ExprKind::Default)? })
    }
}

/// Takes the target out of `from` if it is named again there, in the same way or by its alias.
fn resolve_target(target: &mut Target, from: &mut Vec<TableRef>, is_stored: bool) -> Parsed<()> {
    if let Some(index) = from.iter().position(|table| is_target(table, target))
        && let TableRef::Named { name, alias } = from.remove(index)
    {
        if let Some(column) = alias.iter().flat_map(|alias| &alias.columns).next()
            && !is_stored
        {
            let message = "the table to change cannot have other names for its columns";
            return Err(SyntaxError::syntax(column.span, message));
        }
        if let Some(alias) = alias {
            *target = Target { table: name, alias: Some(alias.name) };
        }
    }
    let mut pending: Vec<_> = from.iter().collect();
    while let Some(table) = pending.pop() {
        if let TableRef::Join(join) = table {
            pending.extend([&join.left, &join.right]);
        } else if is_target(table, target) {
            let message = "the table to change cannot be part of a JOIN; list it with commas and \
                join it in WHERE";
            return Err(SyntaxError::syntax(table.span(), message));
        }
    }
    Ok(())
}

fn is_target(table: &TableRef, target: &Target) -> bool {
    let TableRef::Named { name, alias } = table else { return false };
    let written = &target.table;
    let same_table = name.name == written.name && name.database == written.database;
    match (alias, &target.alias) {
        (None, None) => same_table,
        (Some(alias), None) => written.database.is_none() && alias.name == written.name,
        (Some(alias), Some(target_alias)) => same_table && alias.name == *target_alias,
        (None, Some(_)) => false,
    }
}
