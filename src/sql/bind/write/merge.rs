//! MERGE. The source is joined to the target once, before any row changes, and each clause writes
//! its part.
//!
//! Teradata merges each source row on the one AMP that its key names. Hence its rules: ON equates
//! the target's primary index and partitioning columns, INSERT gives them those values, and UPDATE
//! leaves them.

use amp::step::JoinKind;
use amp::{CompareOp, ExprKind, Field};
use parser::{Span, ast};

use super::insert::INSERT_OR_FAIL;
use super::target::{Target, column_of};
use crate::error::{Code, Error, Result};
use crate::sql::bind::binder::Binder;
use crate::sql::bind::block::{Block, Clause, Env};
use crate::sql::bind::scope::Scope;
use crate::sql::plan::{Change, ColumnId, Join, Plan, Rows, Scalar, Write, uncast};
use crate::sql::strict::refusals;

/// The joined rows that one WHEN clause acts on.
struct Part {
    plan: Plan,
    scope: Scope,
    locator: Vec<ColumnId>,
    keys: Vec<Key>,
}

/// A column that places the target's rows, and the values that ON equates it to.
#[derive(Clone)]
struct Key {
    position: usize,
    column: ColumnId,
    values: Vec<Scalar>,
}

impl Binder<'_> {
    pub(in crate::sql::bind) fn merge(
        &mut self,
        merge: &ast::Merge,
        env: Env,
    ) -> Result<Vec<Write>> {
        let (target, mut rows) = self.target(&merge.target, env)?;
        rows.plan.visit_up(&mut |node| {
            if let Plan::Scan(scan) = node {
                scan.is_merge_target = scan.columns == rows.fields;
            }
        });
        let (source, source_scope) = self.table_reference(&merge.source, env)?;
        let mut scope = rows.scope;
        scope.append(source_scope.clone()).map_err(|error| error.at(merge.source.span()))?;
        let block = Block::new(env, &scope, Clause::On);
        let on = self.condition(&merge.on, &block)?;
        if target.table.layout.column_partitioning.is_some() {
            self.strict.refuse(refusals::merge_into_columns(), merge.on.span)?;
        }
        let keys = keys(&target, &rows.fields, &on)?;
        keys.iter().try_for_each(|key| self.check_key(&target, key, merge.on.span))?;
        let kind = match (&merge.when_matched, &merge.when_not_matched) {
            (_, None) => JoinKind::Inner,
            (None, Some(_)) => JoinKind::Anti,
            (Some(_), Some(_)) => JoinKind::Left,
        };
        let join = Join {
            kind,
            left: source,
            right: rows.plan,
            conditions: Vec::new(),
            mark: None,
            written_as_right: false,
        };
        let plan = self
            .join_on(join, on, &mut block.found.take())
            .map_err(|error| error.at(merge.on.span))?;
        let joined = Part { plan, scope, locator: target.locator(&rows.fields), keys };
        match (&merge.when_matched, &merge.when_not_matched) {
            (None, None) => Err(invalid("it needs a WHEN clause").at(merge.on.span)),
            (Some(action), None) => Ok(vec![self.when_matched(&target, joined, action, env)?]),
            (None, Some(insert)) => Ok(vec![self.when_not_matched(
                &target,
                Part { scope: source_scope, ..joined },
                insert,
                env,
            )?]),
            (Some(action), Some(insert)) => {
                let [matched, unmatched] = self.split(joined, source_scope);
                let change = self.when_matched(&target, matched, action, env)?;
                let insert = self.when_not_matched(&target, unmatched, insert, env)?;
                Ok(vec![change, self.with_subqueries_first(insert)])
            }
        }
    }

    fn check_key(&self, target: &Target, key: &Key, on: Span) -> Result<()> {
        let name = &target.table.columns[key.position].name;
        if key.values.is_empty() {
            self.strict.refuse(refusals::merge_key(name), on)?;
            let rule = format!(
                "ON must equate {name}, a primary index or partitioning column of the target, to \
                 a value"
            );
            return Err(invalid(&rule).at(on));
        }
        if key.values.iter().all(Scalar::is_volatile) {
            self.strict.refuse(refusals::merge_random_key(name), on)?;
        }
        Ok(())
    }

    /// An upsert, too, must find its row on one AMP.
    pub(super) fn check_upsert(
        &self,
        target: &Target,
        fields: &[(ColumnId, Field)],
        filter: Option<&Scalar>,
        span: Span,
    ) -> Result<()> {
        for key in keys(target, fields, filter.unwrap_or(&Scalar::boolean(true)))? {
            let column = &target.table.columns[key.position];
            if column.identity.is_some()
                && target.table.layout.primary.hash_columns.contains(&key.position)
            {
                self.strict.refuse(refusals::upsert_identity(&column.name), span)?;
            } else if key.values.is_empty() {
                self.strict.refuse(refusals::upsert_key(&column.name), span)?;
            }
        }
        Ok(())
    }

    /// Spools the outer join, and reads it for the rows that found a target row and for those that
    /// did not.
    fn split(&mut self, joined: Part, source_scope: Scope) -> [Part; 2] {
        let Part { plan, scope, locator, keys } = joined;
        let columns = plan.columns();
        let spool = self.shared.keep(Rows { plan, columns: columns.clone() });
        [(scope, true), (source_scope, false)].map(|(scope, matched)| {
            let (plan, ids) = self.read_shared(spool, &columns);
            let new_id = |id: ColumnId| {
                columns.iter().position(|listed| *listed == id).map_or(id, |at| ids[at])
            };
            let locator: Vec<_> = locator.iter().copied().map(new_id).collect();
            let row_id = locator.iter().take(1).map(|id| self.read(*id).null_test());
            let plan = plan.filter(
                row_id.map(|missing| if matched { missing.negated() } else { missing }).collect(),
            );
            let key = |key: &Key| Key {
                column: new_id(key.column),
                values: key
                    .values
                    .iter()
                    .map(|value| value.map_columns(|id| new_id(*id)))
                    .collect(),
                ..*key
            };
            Part {
                plan,
                scope: scope.renumbered(new_id),
                locator,
                keys: keys.iter().map(key).collect(),
            }
        })
    }

    /// The INSERT runs second, but its subqueries must not see what the other clause has changed.
    /// Shared plans are computed before any write.
    fn with_subqueries_first(&mut self, insert: Write) -> Write {
        if !insert.rows.plan.nodes().any(|node| matches!(node, Plan::Subquery(_))) {
            return insert;
        }
        let values = insert.rows.columns.clone();
        let spool = self.shared.keep(insert.rows);
        let (plan, columns) = self.read_shared(spool, &values);
        Write { rows: Rows { plan, columns }, ..insert }
    }

    fn when_matched(
        &mut self,
        target: &Target,
        part: Part,
        action: &ast::MatchedAction,
        env: Env,
    ) -> Result<Write> {
        let ast::MatchedAction::Update(list) = action else {
            return Ok(
                target.write(Rows { plan: part.plan, columns: part.locator }, Change::Delete)
            );
        };
        let block = Block::new(env, &part.scope, Clause::Value);
        let assignments = self.assignments(target, list, &block)?;
        for ((position, value), written) in
            assignments.columns.iter().zip(&assignments.values).zip(list)
        {
            let changes = |key: &Key| {
                !self.is_value_of(key, value, target)
                    && uncast(value).as_column() != Some(&key.column)
            };
            if part.keys.iter().any(|key| key.position == *position && changes(key)) {
                let rule = format!(
                    "{} is a primary index or partitioning column, and cannot be updated",
                    written.column
                );
                return Err(invalid(&rule).at(written.column.span));
            }
        }
        Ok(self.updating(target, part.plan, &part.locator, assignments, &mut block.found.take()))
    }

    fn when_not_matched(
        &mut self,
        target: &Target,
        part: Part,
        insert: &ast::MergeInsert,
        env: Env,
    ) -> Result<Write> {
        let block = Block::new(env, &part.scope, Clause::Value);
        let values = self.written_row(
            &target.table,
            &target.inserted(&insert.columns)?,
            &insert.values,
            &block,
        )?;
        for key in &part.keys {
            let column = &target.table.columns[key.position];
            if column.identity.is_none()
                && !column.uppercase
                && !self.is_value_of(key, &values[key.position], target)
            {
                let span = insert.values.first().map_or(Span::default(), |value| value.span);
                self.strict.refuse(refusals::merge_key(&column.name), span)?;
                let rule =
                    format!("the INSERT must give {} the value that ON equates it to", column.name);
                return Err(invalid(&rule).at(span));
            }
        }
        let plan = self.supply(part.plan, &mut block.found.take(), &values);
        Ok(target.write(self.table_rows(plan, &target.table, values), INSERT_OR_FAIL))
    }

    fn is_value_of(&self, key: &Key, value: &Scalar, target: &Target) -> bool {
        let ty = target.table.columns[key.position].ty;
        key.values.iter().any(|matched| {
            uncast(matched) == uncast(value)
                || matched.clone().convert(ty).is_ok_and(|matched| matched == *value)
        })
    }
}

fn keys(target: &Target, fields: &[(ColumnId, Field)], on: &Scalar) -> Result<Vec<Key>> {
    let primary = &target.table.layout.primary;
    let partitioning = primary.partitioning.iter().flat_map(|level| level.number.columns());
    let reads_target =
        |value: &Scalar| value.columns().any(|id| fields.iter().any(|(listed, _)| listed == id));
    let key = |position: &usize| {
        let column = column_of(fields, Field::Column(*position))
            .ok_or_else(|| Error::internal("a key is not scanned"))?;
        let sides = on.conjuncts().into_iter().filter_map(|term| match &term.kind {
            ExprKind::Compare { op: CompareOp::Eq, left, right } => {
                Some([(left, right), (right, left)])
            }
            _ => None,
        });
        let equated = sides.flatten().filter(|(target_side, other)| {
            uncast(target_side).as_column() == Some(&column) && !reads_target(other)
        });
        let values: Vec<Scalar> = equated.map(|(_, other)| (**other).clone()).collect();
        Ok(Key { position: *position, column, values })
    };
    primary.hash_columns.iter().chain(partitioning).map(key).collect()
}

fn invalid(rule: &str) -> Error {
    Error::new(Code::InvalidMerge, format!("Invalid MERGE-INTO statement: {rule}."))
}
