//! From the query of CREATE JOIN INDEX to the joins and columns of the index.
//!
//! An aggregate join index gets the further columns that its upkeep needs: the count of each
//! group's rows, the count of the values in each sum, and any grouping column that is not selected.
//! Saved systems depend on those columns and their order.

use std::collections::BTreeMap;

use amp::step::JoinKind;
use amp::{
    AggregateCall, AggregateFunction, BucketMap, DataType, Expr, ExprKind, Field, RequestContext,
};
use parser::ast;

use super::region::Region;
use crate::error::{Code, Error, Result};
use crate::sql::catalog::{
    Column, Content, JoinBlock, JoinIndex, JoinIndexOrigin, Source, SourceField, Term, same_name,
};
use crate::sql::plan::{Body, ColumnId, ColumnSet, Plan, Rows, Scalar, can_be_null, uncast};
use crate::sql::{bind, rewrite};

/// `query` is the origin's, parsed. Also returns the columns of the table that will hold the index.
pub fn define_join_index(
    origin: JoinIndexOrigin,
    query: &ast::Query,
    map: &BucketMap,
) -> Result<(JoinIndex, Vec<Column>)> {
    let constants = RequestContext::new(0, 0, origin.resolved_at, map.clone());
    let bound = bind::in_join_index(&origin, &constants, |binder| bind::query(binder, query))?;
    let Body::Query(Rows { mut plan, columns: selected }) = bound.request.body else {
        return Err(Error::internal("a join index is not a query"));
    };
    rewrite::normalize(&mut plan, &mut constants.for_step(0, None));
    check_operators(&plan)?;

    let mut values: Vec<Scalar> =
        selected.iter().map(|id| bound.request.columns.scalar(*id)).collect();
    while let Plan::Project { input, columns } = plan {
        values.iter_mut().for_each(|value| *value = inlined(value, &columns));
        plan = *input;
    }
    let (input, grouping) = match plan {
        Plan::Aggregate { input, groups, calls } => (*input, Some((groups, calls))),
        plan => (plan, None),
    };
    let index =
        JoinIndex { origin, sources: Vec::new(), joins: JoinBlock::default(), contents: vec![] };
    let mut definer = Definer {
        index,
        columns: Vec::new(),
        fields: BTreeMap::new(),
        non_null: input.non_null_columns(),
    };
    definer.index.joins = definer.block(region_of(input))?;
    let names = bound.columns.iter().map(|column| &*column.name);
    match grouping {
        Some((groups, calls)) => definer.add_grouped(names.zip(values), &groups, &calls)?,
        None => names.zip(&values).try_for_each(|(name, value)| definer.add_value(name, value))?,
    }
    if definer.index.contents[..selected.len()].iter().any(reads_no_column) {
        return Err(invalid("an expression that it selects must read a column"));
    }
    for (column, result) in definer.columns.iter_mut().zip(&bound.columns) {
        column.format = result.format.clone().filter(|_| column.ty == result.ty);
    }
    Ok((definer.index, definer.columns))
}

fn reads_no_column(content: &Content) -> bool {
    matches!(content, Content::Value(term) if term.is_constant() || term.ty == DataType::Null)
}

fn invalid(rule: &str) -> Error {
    Error::new(Code::InvalidJoinIndex, format!("Error in Join Index DDL: {rule}."))
}

fn check_operators(plan: &Plan) -> Result<()> {
    let is_impure = |node: &Scalar| matches!(&node.kind, ExprKind::Call { function, .. } if !function.is_pure());
    for operator in plan.nodes() {
        match operator {
            Plan::Join(join) if join.kind == JoinKind::Full => {
                return Err(invalid("a FULL OUTER JOIN is not allowed"));
            }
            Plan::Subquery(_) => return Err(invalid("a subquery is not allowed")),
            Plan::Window { .. } => return Err(invalid("a window function is not allowed")),
            Plan::Union { .. } => {
                return Err(invalid("ROLLUP, CUBE and GROUPING SETS are not allowed"));
            }
            _ if operator.expressions().into_iter().flat_map(Scalar::nodes).any(is_impure) => {
                return Err(invalid("an expression must always give a row the same value"));
            }
            _ => {}
        }
    }
    Ok(())
}

/// The WHERE clause belongs to the region, however risky it is.
fn region_of(plan: Plan) -> Region {
    let Plan::Filter { input, conditions } = plan else { return Region::of(plan) };
    let mut region = Region::of(*input);
    region.conditions.extend(conditions);
    region
}

fn inlined(value: &Scalar, definitions: &[(ColumnId, Scalar)]) -> Scalar {
    value.substitute(|id, ty| match definitions.iter().find(|(defined, _)| defined == id) {
        Some((_, definition)) => definition.clone(),
        None => Expr::column(*id, ty),
    })
}

struct Definer {
    index: JoinIndex,
    columns: Vec<Column>,
    fields: BTreeMap<ColumnId, SourceField>,
    /// Of the joined rows.
    non_null: ColumnSet,
}

impl Definer {
    fn block(&mut self, region: Region) -> Result<JoinBlock> {
        let mut block = JoinBlock::default();
        for leaf in region.leaves {
            let Plan::Scan(scan) = leaf else { return Err(invalid("it can join only tables")) };
            let source = self.index.sources.len();
            let table = self.index.table_ids().position(|id| id == scan.table.id());
            let table = table.ok_or_else(|| Error::internal("a join index lacks a table"))?;
            let alias = scan.names.first().unwrap_or(&scan.table.name).clone();
            self.index.sources.push(Source { table, alias });
            let fields =
                scan.columns.iter().map(|&(id, field)| (id, SourceField { source, field }));
            self.fields.extend(fields);
            block.sources.push(source);
        }
        for dependent in region.dependents {
            block.outer.push(self.block(dependent.right)?);
        }
        block.conditions = self.terms(&region.conditions)?;
        Ok(block)
    }

    fn term(&self, value: &Scalar) -> Result<Term> {
        value.try_map_columns(|id| match self.fields.get(id) {
            Some(read) if read.field == Field::Partition => {
                Err(invalid("it cannot read PARTITION"))
            }
            Some(read) => Ok(*read),
            None => Err(invalid("an aggregate cannot be a part of an expression")),
        })
    }

    fn terms(&self, values: &[Scalar]) -> Result<Vec<Term>> {
        values.iter().map(|value| self.term(value)).collect()
    }

    fn add_value(&mut self, name: &str, value: &Scalar) -> Result<()> {
        let nullable = can_be_null(value, &self.non_null);
        self.index.contents.push(Content::Value(self.term(value)?));
        self.columns.push(Column { nullable, ..Column::new(name, value.ty) });
        Ok(())
    }

    fn add_total(&mut self, name: &str, call: &AggregateCall<ColumnId>) -> Result<()> {
        let total = self.total(call)?;
        let nullable = call.function != AggregateFunction::Count && self.can_lack_values(call);
        self.columns.push(Column { nullable, ..Column::new(name, total.ty) });
        self.index.contents.push(Content::Total(total));
        Ok(())
    }

    fn can_lack_values(&self, call: &AggregateCall<ColumnId>) -> bool {
        call.args.iter().any(|arg| can_be_null(arg, &self.non_null))
    }

    /// Counts and sums are kept in types that are too wide for a write to overflow them.
    fn total(&self, call: &AggregateCall<ColumnId>) -> Result<AggregateCall<SourceField>> {
        use AggregateFunction::{Count, Max, Min, Sum};
        let ty = match (call.function, call.ty) {
            _ if call.distinct => return Err(invalid("an aggregate cannot have DISTINCT")),
            (Count, _) | (Sum, DataType::Integer) => DataType::BigInt,
            (Sum, DataType::BigInt) => DataType::decimal(DataType::MAX_PRECISION, 0),
            (Sum | Min | Max, ty) => ty,
            _ => return Err(invalid("its aggregates can only be SUM, COUNT, MIN and MAX")),
        };
        let args = self.terms(&call.args)?;
        Ok(AggregateCall { function: call.function, args, distinct: false, ty })
    }

    fn add_grouped<'a>(
        &mut self,
        selected: impl Iterator<Item = (&'a str, Scalar)>,
        groups: &[(ColumnId, Scalar)],
        calls: &[(ColumnId, AggregateCall<ColumnId>)],
    ) -> Result<()> {
        let mut keys: Vec<Scalar> = groups.iter().map(|(_, key)| key.clone()).collect();
        for (name, value) in selected {
            // Teradata's manuals write `SUM(x) (FLOAT)` against overflow. The exact total is kept
            // instead.
            match calls.iter().find(|(id, _)| uncast(&value).as_column() == Some(id)) {
                Some((_, call)) => self.add_total(name, call)?,
                None => self.add_value(name, keys.push_mut(inlined(&value, groups)))?,
            }
        }
        if keys.is_empty() {
            // The one row needs a primary index too.
            keys.push(Expr::constant(0, DataType::ByteInt));
        }
        for key in &keys {
            self.add_missing_value("GroupKey", key)?;
        }
        self.add_missing_count("CountStar", &[])?;
        for (_, call) in calls {
            if call.function == AggregateFunction::Sum && self.can_lack_values(call) {
                self.add_missing_count("CountOfValues", &call.args)?;
            }
        }
        Ok(())
    }

    fn add_missing_value(&mut self, name: &str, value: &Scalar) -> Result<()> {
        if self.index.contents.contains(&Content::Value(self.term(value)?)) {
            return Ok(());
        }
        self.add_value(&self.free_name(name), value)
    }

    fn add_missing_count(&mut self, name: &str, args: &[Scalar]) -> Result<()> {
        let call = AggregateCall::new(AggregateFunction::Count, args.to_vec(), false)?;
        if self.index.contents.contains(&Content::Total(self.total(&call)?)) {
            return Ok(());
        }
        self.add_total(&self.free_name(name), &call)
    }

    fn free_name(&self, stem: &str) -> String {
        let is_free = |name: &String| self.columns.iter().all(|used| !same_name(&used.name, name));
        let numbered = (2..).map(|number| format!("{stem}_{number}"));
        std::iter::once(stem.to_owned()).chain(numbered).find(is_free).unwrap_or_default()
    }
}
