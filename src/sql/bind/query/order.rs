//! ORDER BY, and the clauses that keep only the first rows: TOP, LIMIT, OFFSET and FETCH.

use amp::{ArithmeticOp, CompareOp, DataType, Frame, SortOrder, Value, WindowCall, WindowFunction};
use parser::{Span, ast};

use super::grouping::replace_parts;
use super::results::{Item, Key, KeyValue, Results, named_item, ordinal};
use crate::error::{Code, Error, Result};
use crate::sql::bind::binder::Binder;
use crate::sql::bind::block::{Block, Clause, Env};
use crate::sql::bind::scope::{Output, Scope};
use crate::sql::plan::{ColumnId, Plan, Scalar, SortKey};

/// Whether whoever reads a query can see the order of its rows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::sql::bind) enum RowOrder {
    Seen,
    Unseen,
}

/// The clauses that follow a query's body.
#[derive(Clone, Copy)]
pub(super) struct Ending<'a> {
    pub order_by: &'a [ast::OrderItem],
    pub limit: Option<&'a ast::Limit>,
    pub order: RowOrder,
}

/// NULL is the lowest value.
pub(in crate::sql::bind) fn sort_order(item: &ast::OrderItem) -> SortOrder {
    SortOrder {
        descending: item.descending,
        nulls_first: item.nulls_first.unwrap_or(!item.descending),
    }
}

impl Binder<'_> {
    pub(super) fn order_keys(
        &mut self,
        order_by: &[ast::OrderItem],
        items: &[Item],
        block: &Block,
    ) -> Result<Vec<Key>> {
        let key = |key: &ast::OrderItem| {
            let item = match ordinal(&key.expr, items, Code::InvalidOrderByConstant)? {
                None => named_item(&key.expr, items)?,
                at => at,
            };
            let value = match item {
                Some(at) => KeyValue::Item(at),
                None => KeyValue::Scalar(self.scalar(&key.expr, block)?),
            };
            Ok(Key { value, order: sort_order(key), span: key.expr.span })
        };
        order_by.iter().map(key).collect()
    }

    /// The key in terms of the columns that hold these values.
    pub(super) fn key_over(
        &self,
        key: Key,
        values: &[Scalar],
        ids: &[ColumnId],
    ) -> Result<SortKey> {
        let expr = match key.value {
            KeyValue::Item(at) => self.read(ids[at]),
            KeyValue::Scalar(mut scalar) => {
                let parts: Vec<_> =
                    values.iter().cloned().zip(ids.iter().map(|id| self.read(*id))).collect();
                replace_parts(&mut scalar, &parts);
                if scalar.columns().any(|id| !ids.contains(id)) {
                    return Err(Error::syntax(
                        "with DISTINCT, ORDER BY can only use the select list",
                    )
                    .at(key.span));
                }
                scalar
            }
        };
        Ok(SortKey { expr, order: key.order })
    }

    /// Ends a query that is not a SELECT, so that ORDER BY sees only its columns.
    pub(super) fn order_output(
        &mut self,
        output: Output,
        env: Env,
        ending: Ending,
    ) -> Result<Output> {
        if ending.order_by.is_empty() {
            return Ok(Output {
                plan: self.sort_and_limit(output.plan, Vec::new(), None, ending)?,
                ..output
            });
        }
        let items: Vec<_> =
            output.columns.iter().map(|column| self.item_of(column, Span::default())).collect();
        let scope = Scope::unnamed(output.columns);
        let block = Block::new(env, &scope, Clause::OutputOrder);
        let results = Results {
            keys: self.order_keys(ending.order_by, &items, &block)?,
            ..Results::of(items)
        };
        let (output, keys) = self.project_items(output.plan, &mut block.found.take(), results);
        Ok(Output { plan: self.sort_and_limit(output.plan, keys, None, ending)?, ..output })
    }

    pub(super) fn sort_and_limit(
        &mut self,
        mut plan: Plan,
        keys: Vec<SortKey>,
        top: Option<&ast::Top>,
        ending: Ending,
    ) -> Result<Plan> {
        let (mut skip, mut keep) = (0, None);
        match (top, ending.limit) {
            (Some(top), Some(_)) => {
                let message = "TOP N Syntax error: TOP cannot be used with LIMIT, OFFSET or FETCH.";
                return Err(Error::new(Code::TopSyntax, message).at(top.count.span));
            }
            (Some(top), None) if top.percent => plan = self.top_percent(plan, top, &keys)?,
            (Some(top), None) => keep = self.row_count(&top.count)?,
            (None, Some(limit)) => {
                keep = limit.count.as_ref().map_or(Ok(None), |count| self.row_count(count))?;
                skip = limit
                    .offset
                    .as_ref()
                    .map_or(Ok(None), |offset| self.row_count(offset))?
                    .unwrap_or(0);
            }
            (None, None) => {}
        }
        let with_ties = top.is_some_and(|top| top.with_ties)
            || ending.limit.is_some_and(|limit| limit.with_ties);
        if let Some(count) = keep.take_if(|count| with_ties && *count > 0 && !keys.is_empty()) {
            let (ranked, rank) =
                self.numbered(plan, WindowFunction::Rank, Vec::new(), keys.clone())?;
            plan = ranked.filter(vec![Scalar::compare(
                CompareOp::LtEq,
                rank,
                big_integer(count.saturating_add(skip)),
            )?]);
        }
        let limited = skip > 0 || keep.is_some();
        if !keys.is_empty() && (limited || ending.order == RowOrder::Seen) {
            plan = Plan::Sort { input: Box::new(plan), keys };
        }
        Ok(if limited { plan.limit(skip, keep) } else { plan })
    }

    /// `None` for NULL, which sets no limit.
    fn row_count(&mut self, count: &ast::Expr) -> Result<Option<u64>> {
        let (value, ty) = self.constant_quantity(count)?;
        let whole_type = ty.fixed_point();
        match (amp::cast_value(&value, ty, whole_type, &Default::default())?, whole_type.scale()) {
            (Value::Null, _) => Ok(None),
            (Value::Int(rows @ 0..), Some(0)) => Ok(Some(rows.min(i64::MAX.into()) as u64)),
            _ => Err(Error::new(
                Code::TopSyntax,
                "A count of rows must be a whole number, and not negative.",
            )
            .at(count.span)),
        }
    }

    /// The share rounds up: a row is kept if those before it make less than the share.
    fn top_percent(&mut self, plan: Plan, top: &ast::Top, keys: &[SortKey]) -> Result<Plan> {
        let (value, ty) = self.constant_quantity(&top.count)?;
        let percent = Scalar::constant(value, ty);
        let share = self.evaluate(&percent.clone().convert(DataType::Float)?)?;
        if !share.as_float().is_some_and(|share| (0.0..=100.0).contains(&share)) {
            let message = "TOP N Syntax error: a percentage must be from 0 to 100.";
            return Err(Error::new(Code::TopSyntax, message).at(top.count.span));
        }
        let function = if top.with_ties && !keys.is_empty() {
            WindowFunction::Rank
        } else {
            WindowFunction::RowNumber
        };
        let (plan, place, rows) = self.placed(plan, function, Vec::new(), keys.to_vec())?;
        let before = Scalar::arithmetic(ArithmeticOp::Subtract, place, big_integer(1))?;
        let before = Scalar::arithmetic(ArithmeticOp::Multiply, before, big_integer(100))?;
        let rows = rows.convert(DataType::decimal(DataType::MAX_PRECISION, 0))?;
        let wanted = Scalar::arithmetic(ArithmeticOp::Multiply, rows, percent)?;
        Ok(plan.filter(vec![Scalar::compare(CompareOp::Lt, before, wanted)?]))
    }

    /// Adds a ranking function, and gives the expression that reads it.
    pub(super) fn numbered(
        &mut self,
        input: Plan,
        function: WindowFunction,
        partition: Vec<Scalar>,
        order: Vec<SortKey>,
    ) -> Result<(Plan, Scalar)> {
        let call = self.whole_partition_call(function)?;
        let number = self.read(call.0);
        Ok((Plan::Window { input: Box::new(input), partition, order, calls: vec![call] }, number))
    }

    /// As [`numbered`](Self::numbered), and also gives the count of the partition's rows.
    pub(super) fn placed(
        &mut self,
        input: Plan,
        function: WindowFunction,
        partition: Vec<Scalar>,
        order: Vec<SortKey>,
    ) -> Result<(Plan, Scalar, Scalar)> {
        let place = self.whole_partition_call(function)?;
        let rows =
            self.whole_partition_call(WindowFunction::Aggregate(amp::AggregateFunction::Count))?;
        let reads = (self.read(place.0), self.read(rows.0));
        Ok((
            Plan::Window { input: Box::new(input), partition, order, calls: vec![place, rows] },
            reads.0,
            reads.1,
        ))
    }

    fn whole_partition_call(
        &mut self,
        function: WindowFunction,
    ) -> Result<(ColumnId, WindowCall<ColumnId>)> {
        let call = WindowCall::new(function, Vec::new(), Frame::WHOLE_PARTITION, false)?;
        Ok((self.computed(function.name(), call.ty), call))
    }
}

pub(super) fn big_integer(number: u64) -> Scalar {
    Scalar::constant(i64::try_from(number).unwrap_or(i64::MAX), DataType::BigInt)
}
