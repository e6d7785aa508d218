//! What the names in one FROM clause stand for, and the means to ask the engine about SQL text.

use std::cell::{OnceCell, RefCell};
use std::sync::Arc;

use amp::DataType;
use parser::ast::{self, Expr, ExprKind, Ident, JoinCondition, JoinKind, Select, TableRef};
use parser::{Span, quote_identifier as quoted};

use super::has_subquery;
use crate::engine::dictionary::{describe_query, with_binder};
use crate::engine::outcome::{Cell, Response, StatementKind};
use crate::engine::session::Session;
use crate::sql::catalog::{Column, Table, same_name};
use crate::sql::strict::parts::{Part, expressions};
use crate::tools::advise::assumption::Assumption;
use crate::tools::limits::unlimited_fork;
use crate::tools::workload::{Edit, edited, outer_tokens};

/// The words that end FROM and WHERE.
const LATER_CLAUSES: [&str; 9] =
    ["GROUP", "HAVING", "QUALIFY", "SAMPLE", "ORDER", "WINDOW", "LIMIT", "OFFSET", "FETCH"];

/// One request.
pub struct Context<'a> {
    pub sql: &'a str,
    pub session: &'a Session,
    common_tables: Vec<&'a ast::CommonTable>,
    /// Made when first asked, since most requests need none.
    copy: OnceCell<RefCell<Session>>,
}

pub struct Scope<'a> {
    pub context: &'a Context<'a>,
    /// The target of an UPDATE or DELETE is the first.
    pub sources: Vec<Source>,
    pub join_conditions: Vec<&'a Expr>,
    /// Those of the inner joins whose rows no outer join pads with NULLs.
    pub inner_conditions: Vec<&'a Expr>,
}

/// A table, view or derived table in FROM.
pub struct Source {
    name: Ident,
    /// What qualifies its columns.
    pub qualifier: String,
    /// As FROM would name it alone.
    pub text: String,
    pub table: Option<Arc<Table>>,
    /// `None` if they are not known.
    pub columns: Option<Vec<Column>>,
    /// An outer join may put NULLs in the place of its row.
    is_optional: bool,
}

/// A column that an expression names.
#[derive(Clone, Copy)]
pub struct Named<'a> {
    pub source: &'a Source,
    /// The source's position in FROM, and the column's in the source.
    pub place: (usize, usize),
    pub column: &'a Column,
}

impl<'a> Context<'a> {
    /// `None` if a WITH hides one of the catalog's names.
    pub fn new(session: &'a Session, sql: &'a str, parts: &[Part<'a>]) -> Option<Self> {
        let withs = parts.iter().filter_map(|part| match part {
            Part::Query(query, _) => query.with.as_ref(),
            _ => None,
        });
        let common_tables: Vec<_> = withs.flat_map(|with| &with.tables).collect();
        let is_taken = |name: &Ident| {
            session.catalog().get(None, name.as_str()).is_some()
                || common_tables.iter().filter(|table| table.name == *name).count() > 1
        };
        (!common_tables.iter().any(|table| is_taken(&table.name))).then(|| Self {
            sql,
            session,
            common_tables: common_tables.clone(),
            copy: OnceCell::new(),
        })
    }

    pub fn text(&self, expr: &Expr) -> &'a str {
        expr.span.text(self.sql)
    }

    /// Part of the request, after edits within that part.
    pub fn edited(&self, span: Span, edits: &[Edit]) -> String {
        let edits: Vec<Edit> = edits.iter().map(|edit| edit.from(span.start)).collect();
        edited(span.text(self.sql), &edits)
    }

    fn copy(&self) -> std::cell::RefMut<'_, Session> {
        self.copy.get_or_init(|| RefCell::new(unlimited_fork(self.session))).borrow_mut()
    }

    /// `None` if the query fails.
    pub fn rows(&self, query: &str) -> Option<Vec<Vec<Cell>>> {
        Some(self.copy().execute(query).into_result().ok()?.rows().collect())
    }

    /// Whether a condition on constants is true. `None` if it fails.
    pub fn holds(&self, condition: &str) -> Option<bool> {
        let rows = self.rows(&format!("SELECT CASE WHEN {condition} THEN 1 ELSE 0 END"))?;
        Some(rows == [[Cell::Integer(1)]])
    }

    /// Of an expression that names no column.
    pub fn type_of(&self, value: &str) -> Option<DataType> {
        Some(self.describe(&parser::parse_query(&format!("SELECT {value}")).ok()?)?.first()?.ty)
    }

    fn describe(&self, query: &ast::Query) -> Option<Vec<Column>> {
        let mut columns = None;
        drop(self.copy().perform("", |dispatcher| {
            columns = with_binder(dispatcher, |binder, _| describe_query(binder, query, &[])).ok();
            Ok(Response::done(StatementKind::Help, 0))
        }));
        columns
    }

    /// Where a SELECT's tables stand, after the word FROM; and where they end with any WHERE.
    pub fn tables_of(&self, select: &Select) -> Option<(Span, usize)> {
        let start = select.span.start;
        let tokens = outer_tokens(select.span.text(self.sql));
        let tokens = tokens.iter().map(|span| Span::new(start + span.start, start + span.end));
        let is = |span: &Span, word: &str| span.text(self.sql).eq_ignore_ascii_case(word);
        let last_item_end = select.items.last().map(|item| match item {
            ast::SelectItem::Expr { expr, .. } => expr.span.end,
            ast::SelectItem::Wildcard { span, .. } => span.end,
        })?;
        let clause: Vec<Span> = tokens
            .skip_while(|span| span.start < last_item_end || !is(span, "FROM"))
            .skip(1)
            .take_while(|span| !LATER_CLAUSES.iter().any(|word| is(span, word)))
            .collect();
        let tables_end = clause.iter().take_while(|span| !is(span, "WHERE")).last()?.end;
        let end = clause.last()?.end;
        // Teradata takes the clauses in any order.
        let is_whole = select.filter.as_ref().is_none_or(|filter| filter.span.end == end);
        is_whole.then(|| (Span::new(clause[0].start, tables_end), end))
    }
}

impl<'a> Scope<'a> {
    /// `None` if FROM has something that no rule knows.
    pub fn new(
        context: &'a Context<'a>,
        target: Option<&ast::Target>,
        from: &'a [TableRef],
    ) -> Option<Self> {
        let mut scope = Self {
            context,
            sources: Vec::new(),
            join_conditions: Vec::new(),
            inner_conditions: Vec::new(),
        };
        if let Some(target) = target {
            let alias =
                target.alias.clone().map(|name| ast::TableAlias { name, columns: Vec::new() });
            scope.add_named(&target.table, alias.as_ref(), false);
        }
        let mut pending: Vec<(&TableRef, bool)> =
            from.iter().rev().map(|table| (table, false)).collect();
        while let Some((table, is_optional)) = pending.pop() {
            match table {
                TableRef::Named { name, alias } => {
                    scope.add_named(name, alias.as_ref(), is_optional)
                }
                TableRef::Derived { query, alias: Some(alias) } => {
                    let text = format!("({})", query.span.text(context.sql));
                    let source =
                        Source::new(&alias.name, text, context.describe(query), is_optional);
                    scope.sources.push(source.aliased(alias));
                }
                TableRef::Join(join) => {
                    match &join.condition {
                        JoinCondition::On(condition) => {
                            scope.join_conditions.push(condition);
                            let is_inner = join.kind == JoinKind::Inner && !is_optional;
                            scope.inner_conditions.extend(is_inner.then_some(condition));
                        }
                        JoinCondition::Cross => {}
                        JoinCondition::Using(_) | JoinCondition::Natural => return None,
                    }

                    let is = |kind| is_optional || join.kind == kind || join.kind == JoinKind::Full;
                    pending.push((&join.right, is(JoinKind::Left)));
                    pending.push((&join.left, is(JoinKind::Right)));
                }
                _ => return None,
            }
        }
        Some(scope)
    }

    fn add_named(
        &mut self,
        name: &ast::ObjectName,
        alias: Option<&ast::TableAlias>,
        is_optional: bool,
    ) {
        let context = self.context;
        let table = context.session.catalog().table_named(name).ok();
        let mut common = context.common_tables.iter().filter(|_| name.database.is_none());
        let columns = match (table, common.find(|common| common.name == name.name)) {
            (Some(table), _) => Some(table.columns.clone()),
            (_, Some(common)) => {
                context.describe(&common.query).map(|columns| renamed(columns, &common.columns))
            }
            _ => context.describe(&crate::sql::catalog::select_all(name)),
        };
        let text = name.span().text(context.sql).to_owned();
        let source =
            Source { table: table.cloned(), ..Source::new(&name.name, text, columns, is_optional) };
        self.sources.push(match alias {
            Some(alias) => source.aliased(alias),
            None => source,
        });
    }

    /// The column that the expression is, if it is one of this scope's.
    pub fn column(&self, expr: &Expr) -> Option<Named<'_>> {
        let ExprKind::Column(name) = &expr.kind else { return None };
        let sources = self.sources.iter().enumerate();
        let mut found = sources
            .filter(|(_, source)| name.table.as_ref().is_none_or(|table| table.name == source.name))
            .filter_map(|(at, source)| {
                let mut columns = source.columns.iter().flatten().enumerate();
                let (position, column) = columns.find(|(_, column)| name.name.is(&column.name))?;
                Some(Named { source, place: (at, position), column })
            });
        found.next().filter(|_| found.next().is_none())
    }

    /// The text of an expression with every column qualified. `None` unless all are this scope's.
    pub fn qualified(&self, expr: &Expr) -> Option<String> {
        let edit = |named: &Expr| Some(Edit::new(named.span, self.column(named)?.sql()));
        let edits = column_names(expr).map(edit).collect::<Option<Vec<_>>>()?;
        (!has_subquery(expr)).then(|| self.context.edited(expr.span, &edits))
    }

    pub fn has_source(&self, name: &str) -> bool {
        self.sources.iter().any(|source| same_name(source.name.as_str(), name))
    }

    /// Whether one of its names would hide one of the other's.
    pub fn hides(&self, other: &Scope) -> bool {
        other.sources.iter().any(|source| self.has_source(source.name.as_str()))
    }

    /// A name for a derived table.
    pub fn free_name(&self, stem: &str) -> String {
        let sql = self.context.sql.to_lowercase();
        let numbered = (2..).map(|number: u32| format!("{stem}_{number}"));
        let mut names = std::iter::once(stem.to_owned()).chain(numbered);
        names.find(|name| !sql.contains(name)).unwrap_or_default()
    }
}

impl Source {
    fn new(name: &Ident, text: String, columns: Option<Vec<Column>>, is_optional: bool) -> Self {
        Self {
            name: name.clone(),
            qualifier: text.clone(),
            text,
            table: None,
            columns,
            is_optional,
        }
    }

    fn aliased(self, alias: &ast::TableAlias) -> Self {
        let qualifier = quoted(alias.name.as_str()).into_owned();
        let names: Vec<_> = alias.columns.iter().map(|name| quoted(name.as_str())).collect();
        let list =
            if names.is_empty() { String::new() } else { format!(" ({})", names.join(", ")) };
        Self {
            name: alias.name.clone(),
            text: format!("{} AS {qualifier}{list}", self.text),
            qualifier,
            columns: self.columns.map(|columns| renamed(columns, &alias.columns)),
            ..self
        }
    }

    pub fn is_named(&self, name: &Ident) -> bool {
        self.name == *name
    }

    /// As a question calls it.
    pub fn label(&self) -> &str {
        self.table.as_ref().map_or(self.name.as_str(), |table| &table.name)
    }
}

impl Named<'_> {
    pub fn sql(self) -> String {
        format!("{}.{}", self.source.qualifier, quoted(&self.column.name))
    }

    pub fn label(self) -> String {
        format!("{}.{}", self.source.label(), self.column.name)
    }

    pub fn ty(self) -> DataType {
        self.column.ty
    }

    pub fn may_be_null(self) -> bool {
        self.column.nullable || self.source.is_optional
    }

    /// That no row of its source meets the condition.
    pub fn assume_never(self, condition: &str, question: String) -> Assumption {
        let check = format!("SELECT COUNT(*) FROM {} WHERE {condition}", self.source.text);
        Assumption { question, checks: vec![check] }
    }

    /// `None` if an outer join can make it NULL, or its statistics have counted a NULL.
    pub fn assume_not_null(self) -> Option<Assumption> {
        let statistics = self.source.table.as_ref().map(|table| &table.statistics);
        let histogram = statistics.and_then(|statistics| statistics.histogram(&[self.place.1]));
        let has_nulls = self.source.is_optional || histogram.is_some_and(|found| found.nulls > 0);
        let question = format!("Is {} never NULL?", self.label());
        (!has_nulls).then(|| self.assume_never(&format!("{} IS NULL", self.sql()), question))
    }
}

fn renamed(mut columns: Vec<Column>, names: &[Ident]) -> Vec<Column> {
    columns.iter_mut().zip(names).for_each(|(column, name)| column.name = name.as_str().into());
    columns
}

/// Those outside its subqueries.
pub fn column_names(expr: &Expr) -> impl Iterator<Item = &Expr> {
    expressions(expr).filter(|part| matches!(part.kind, ExprKind::Column(_)))
}
