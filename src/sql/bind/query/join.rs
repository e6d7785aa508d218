//! Joins written with JOIN: ON, USING and NATURAL.

use amp::CompareOp;
use amp::step::JoinKind;
use parser::ast;

use super::from::joined_scope;
use crate::error::{Error, Result};
use crate::sql::bind::binder::Binder;
use crate::sql::bind::block::{Block, Clause, Env, Found, Pending, Work};
use crate::sql::bind::scope::{Column, Scope, find_column};
use crate::sql::plan::{ColumnId, Join, Plan, Scalar};

impl Binder<'_> {
    pub(super) fn join(&mut self, join: &ast::Join, env: Env) -> Result<(Plan, Scope)> {
        let (left, mut left_scope) = self.table_reference(&join.left, env)?;
        let (right, mut right_scope) = self.table_reference(&join.right, env)?;
        if matches!(join.kind, ast::JoinKind::Right | ast::JoinKind::Full) {
            left_scope.make_nullable();
        }
        if matches!(join.kind, ast::JoinKind::Left | ast::JoinKind::Full) {
            right_scope.make_nullable();
        }
        let (kind, left, right) = match join.kind {
            ast::JoinKind::Inner => (JoinKind::Inner, left, right),
            ast::JoinKind::Left => (JoinKind::Left, left, right),
            ast::JoinKind::Right => (JoinKind::Left, right, left),
            ast::JoinKind::Full => (JoinKind::Full, left, right),
        };
        let written_as_right = join.kind == ast::JoinKind::Right;
        let plan = Join { kind, left, right, conditions: Vec::new(), mark: None, written_as_right };
        match &join.condition {
            ast::JoinCondition::Cross => {
                let mut plan = Plan::Join(Box::new(plan));
                plan.visit_up(&mut |node| {
                    if let Plan::Scan(scan) = node {
                        scan.is_cross_joined = true;
                    }
                });
                Ok((plan, joined_scope(left_scope, right_scope)?))
            }
            ast::JoinCondition::On(condition) => {
                let scope = joined_scope(left_scope, right_scope)?;
                let block = Block::new(env, &scope, Clause::On);
                let bound = self.condition(condition, &block)?;
                let plan = self
                    .join_on(plan, bound, &mut block.found.take())
                    .map_err(|e| e.at(condition.span))?;
                Ok((plan, scope))
            }
            ast::JoinCondition::Using(names) => {
                self.join_using(plan, names, left_scope, right_scope)
            }
            ast::JoinCondition::Natural => {
                let mut names = Vec::new();
                for name in
                    left_scope.visible().map(|column| ast::Ident::new(&*column.name, join.span))
                {
                    if find_column(right_scope.visible(), &name)?.is_some() {
                        names.push(name);
                    }
                }
                self.join_using(plan, &names, left_scope, right_scope)
            }
        }
    }

    /// An outer join must decide its matches itself, so each subquery is computed on the input that
    /// it reads.
    pub(in crate::sql::bind) fn join_on(
        &mut self,
        mut join: Join,
        condition: Scalar,
        found: &mut Found,
    ) -> Result<Plan> {
        if join.kind == JoinKind::Inner && !found.pending.is_empty() {
            return Ok(self.restrict(Plan::Join(Box::new(join)), found, Some(condition)));
        }
        while !found.pending.is_empty() {
            let mut pending = found.pending.remove(0);
            let sides = |pending: &Pending| {
                let reads = pending.reads();
                let touches = |side: &Plan| side.columns().iter().any(|id| reads.contains(id));
                (touches(&join.left), touches(&join.right))
            };
            // Only the conditions of its branch may be what reads the other side.
            if sides(&pending) == (true, true)
                && let (Some(unguarded), Work::Subquery(query, _)) =
                    (pending.unguarded.take(), &mut pending.work)
            {
                *query = unguarded;
            }
            // One that reads neither side goes where it is needed.
            let reader = found.pending.iter().find(|later| later.reads().contains(&pending.id));
            let place = match (sides(&pending), reader.map(sides)) {
                ((false, false), Some((true, false))) => (true, false),
                (sides_read, _) => sides_read,
            };
            match place {
                (true, true) => {
                    return Err(Error::unsupported(
                        "In the ON clause of an outer join, a subquery that reads both sides",
                    ));
                }
                (true, false) => join.left = pending.over(join.left, &self.columns),
                (false, _) => join.right = pending.over(join.right, &self.columns),
            }
        }
        join.conditions = condition.into_conjuncts();
        Ok(Plan::Join(Box::new(join)))
    }

    /// Each named pair of columns shows as one, ahead of all the others.
    fn join_using(
        &mut self,
        mut join: Join,
        names: &[ast::Ident],
        left: Scope,
        right: Scope,
    ) -> Result<(Plan, Scope)> {
        let mut merged = Vec::new();
        let mut coalesced: Vec<(ColumnId, Scalar)> = Vec::new();
        for (at, name) in names.iter().enumerate() {
            if names[..at].contains(name) {
                return Err(Error::syntax(format!("USING names {name} twice")).at(name.span));
            }
            let (from_left, from_right) = (left.require(name)?, right.require(name)?);
            let (a, b) = (self.read(from_left.id), self.read(from_right.id));
            join.conditions.push(
                Scalar::compare(CompareOp::Eq, a.clone(), b.clone())
                    .map_err(|e| Error::from(e).at(name.span))?,
            );
            merged.push(match join.kind {
                JoinKind::Full => {
                    let either = Scalar::coalesce(vec![a, b])?;
                    let id = self.computed(from_left.name.clone(), either.ty);
                    coalesced.push((id, either));
                    Column { id, ..from_left.clone() }
                }
                _ if join.written_as_right => from_right.clone(),
                _ => from_left.clone(),
            });
        }
        let unmerged = |column: &&Column| !names.iter().any(|name| name.is(&column.name));
        merged.extend(left.visible().chain(right.visible()).filter(unmerged).cloned());
        let plan = Plan::Join(Box::new(join));
        let plan = if coalesced.is_empty() { plan } else { plan.extend(coalesced, &self.columns) };
        Ok((plan, Scope { merged: Some(merged), ..joined_scope(left, right)? }))
    }
}
