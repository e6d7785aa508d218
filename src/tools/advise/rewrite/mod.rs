//! Other wordings of a request, as edits to its text.
//!
//! A rule proposes a wording only where it gives the same answer for any rows that the schema
//! allows, or else with the assumption under which it does. Whether it pays is for the search to
//! find. A rule that meets anything it does not know proposes nothing.

mod equality;
mod merge;
mod not_in;
mod or_join;
mod range;
mod scope;

use parser::ast::{self, Definition, Expr, ExprKind, OrderItem, QueryBody, Select, StatementKind};

use super::assumption::Assumption;
use crate::engine::session::Session;
use crate::sql::strict::parts::{Part, Position};
use crate::tools::workload::Edit;
use scope::{Context, Scope};

/// Of one request. Each costs a run of it.
const MAX_REWRITES: usize = 12;

#[derive(Clone, Debug)]
pub struct Rewrite {
    pub description: String,
    pub edits: Vec<Edit>,
    pub assumption: Option<Assumption>,
}

impl Rewrite {
    pub fn overlaps(&self, other: &Self) -> bool {
        self.edits.iter().any(|edit| other.edits.iter().any(|other| edit.overlaps(other)))
    }
}

/// The session is as the request will find it.
pub fn propose(session: &Session, sql: &str) -> Vec<Rewrite> {
    let Ok(request) = parser::parse_request(sql) else { return Vec::new() };
    let statements = request.statements.iter().filter(|statement| match &statement.kind {
        StatementKind::Definition(definition) => matches!(**definition, Definition::CreateTable(_)),
        _ => true,
    });
    let parts: Vec<Part> = statements.flat_map(|each| within(Part::Statement(each))).collect();
    let Some(context) = &Context::new(session, sql, &parts) else { return Vec::new() };
    let (mut rewrites, mut seen) = (Vec::new(), Vec::new());
    for part in &parts {
        match *part {
            Part::Statement(statement) => of_write(context, statement, &mut rewrites),
            Part::Query(ast::Query { body: QueryBody::Select(select), order_by, .. }, position) => {
                seen.push(select.span);
                of_select(context, select, order_by, position, &mut rewrites);
            }
            Part::Body(QueryBody::Select(select), position) if !seen.contains(&select.span) => {
                of_select(context, select, &[], position, &mut rewrites);
            }
            _ => {}
        }
        if rewrites.len() >= MAX_REWRITES {
            break;
        }
    }
    rewrites.truncate(MAX_REWRITES);
    rewrites
}

fn of_select(
    context: &Context,
    select: &Select,
    order_by: &[OrderItem],
    position: Position,
    rewrites: &mut Vec<Rewrite>,
) {
    let Some(scope) = &Scope::new(context, None, &select.from) else { return };
    of_conditions(scope, select.filter.as_ref(), rewrites);
    // A derived table cannot name the columns of an enclosing query.
    if position != Position::Subquery {
        rewrites.extend(or_join::propose(scope, select, order_by));
    }
}

fn of_write(context: &Context, statement: &ast::Statement, rewrites: &mut Vec<Rewrite>) {
    let (target, from, filter) = match &statement.kind {
        StatementKind::Update(update) if update.else_insert.is_none() => {
            (&update.target, &update.from, &update.filter)
        }
        StatementKind::Delete(delete) => (&delete.target, &delete.from, &delete.filter),
        _ => return,
    };
    // Such a table may be the target itself, with or without its database.
    let is_namesake = |table: &ast::TableRef| match table {
        ast::TableRef::Named { name, alias } => {
            name.name == target.table.name
                && alias.as_ref().map(|alias| &alias.name) == target.alias.as_ref()
        }
        _ => false,
    };
    if from.iter().any(is_namesake) {
        return;
    }
    let Some(scope) = &Scope::new(context, Some(target), from) else { return };
    of_conditions(scope, filter.as_ref(), rewrites);
    if let StatementKind::Update(update) = &statement.kind
        && statement.locks.is_empty()
    {
        rewrites.extend(merge::propose(scope, update, statement.span));
    }
}

/// Only terms that AND and OR lead to are reworded. There, false and unknown come to the same.
fn of_conditions(scope: &Scope, filter: Option<&Expr>, rewrites: &mut Vec<Rewrite>) {
    let mut pending: Vec<&Expr> = scope.join_conditions.iter().copied().chain(filter).collect();
    while let Some(condition) = pending.pop().filter(|_| rewrites.len() < MAX_REWRITES) {
        let terms = terms(condition);
        rewrites.extend(range::propose(scope, terms));
        for term in terms {
            match &term.kind {
                ExprKind::Or(choices) => pending.extend(choices),
                ExprKind::And(_) => pending.push(term),
                _ => {
                    rewrites.extend(not_in::propose(scope, term, terms));
                    rewrites.extend(equality::propose(scope, term));
                }
            }
        }
    }
}

/// The operands of an AND, or else the condition itself.
fn terms(condition: &Expr) -> &[Expr] {
    match &condition.kind {
        ExprKind::And(terms) => terms,
        _ => std::slice::from_ref(condition),
    }
}

/// The part and all that lies within it, subqueries included. Each comes before its children.
fn within(part: Part<'_>) -> impl Iterator<Item = Part<'_>> {
    let mut pending = vec![part];
    std::iter::from_fn(move || {
        let part = pending.pop()?;
        part.add_children(&mut pending);
        Some(part)
    })
}

/// Whether evaluating it twice, or for other rows, could give another result.
fn is_unrepeatable(part: Part) -> bool {
    within(part).any(|part| match part {
        Part::Query(query, _) => query.limit.is_some(),
        Part::Body(QueryBody::Select(select), _) => select.top.is_some() || select.sample.is_some(),
        Part::Value(Expr { kind: ExprKind::Call(call), .. }) => {
            let name = call.name.as_str().to_ascii_uppercase();
            call.over.is_some() || name.contains("RANDOM") || name.contains("UUID")
        }
        _ => false,
    })
}

fn has_subquery(expr: &Expr) -> bool {
    within(Part::Value(expr)).any(|part| matches!(part, Part::Query(..)))
}

/// The SELECT of a query that only picks rows and computes values from them.
fn plain_select(query: &ast::Query) -> Option<&Select> {
    let QueryBody::Select(select) = &query.body else { return None };
    let is_plain = query.with.is_none()
        && select.group_by.is_empty()
        && select.having.is_none()
        && select.qualify.is_none()
        && !select.from.is_empty()
        && !is_unrepeatable(Part::Query(query, Position::Subquery));
    is_plain.then_some(select)
}

/// The arguments of a call of one of these functions.
fn arguments_of<'a>(expr: &'a Expr, names: &[&str]) -> Option<&'a [Expr]> {
    match &expr.kind {
        ExprKind::Call(call)
            if call.over.is_none() && names.iter().any(|name| call.name.is(name)) =>
        {
            Some(&call.args)
        }
        _ => None,
    }
}
