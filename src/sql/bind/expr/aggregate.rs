//! Calls of aggregate functions, and GROUPING.

use std::sync::Arc;

use amp::{AggregateCall, AggregateFunction, DataType};
use parser::ast;

use super::{Operand, default_title};
use crate::error::{Error, Result};
use crate::sql::bind::binder::{Binder, past_limit};
use crate::sql::bind::block::{Block, Clause};
use crate::sql::bind::query::sort_order;
use crate::sql::plan::Scalar;

/// The bits of an INTEGER.
const MAX_GROUPING_ARGUMENTS: usize = 31;

impl Binder<'_> {
    pub(super) fn aggregate_function(
        &mut self,
        function: AggregateFunction,
        call: &ast::Call,
        whole: &ast::Expr,
        block: &Block,
    ) -> Result<Operand> {
        if block.clause.get() == Clause::AggregateArgument {
            block.clause.get().check_aggregate()?;
        }
        let (function, args, format) = block.within(Clause::AggregateArgument, || {
            self.aggregate_arguments(function, call, block)
        })?;
        let owner = owner_of(&args, block);
        owner.clause.get().check_aggregate()?;
        let condition = owner.found.borrow().pivot_condition.clone();
        let args = only_where(condition, args)?;
        let argument_type = args.first().map(|arg| arg.ty);
        let exact = self.strict_percentile(function, &args, whole.span)?;
        let mut call = AggregateCall::new(function, args, call.distinct)?;
        if let Some(value) = exact {
            (call.ty, call.args[0]) = (value.ty, value);
        }
        let aggregates = &mut owner.found.borrow_mut().aggregates;
        let id =
            aggregates.iter().find(|(_, known)| *known == call).map(|(id, _)| *id).unwrap_or_else(
                || {
                    let id = self.computed(default_title(whole), call.ty);
                    aggregates.push((id, call));
                    id
                },
            );
        let result = self.strict_aggregate(function, argument_type, self.read(id))?;
        Ok(Operand {
            format,
            nullable: function != AggregateFunction::Count,
            ..Operand::of(result)
        })
    }

    /// The arguments, with WITHIN GROUP and FILTER folded in, and the FORMAT that the result
    /// inherits.
    pub(super) fn aggregate_arguments(
        &mut self,
        function: AggregateFunction,
        call: &ast::Call,
        block: &Block,
    ) -> Result<(AggregateFunction, Vec<Scalar>, Option<Arc<str>>)> {
        use AggregateFunction::*;
        if call.star != (function == Count && call.args.is_empty()) {
            return Err(Error::syntax(format!("{} takes a value; only COUNT takes *", call.name)));
        }
        if let StringAgg(_) = function {
            return self
                .string_agg_arguments(call, block)
                .map(|(function, args)| (function, args, None));
        }
        let (function, ordered) = match (function, call.within_group.as_slice(), call.args.len()) {
            (PercentileCont(_), [], 1) if call.name.is("MEDIAN") => (function, None),
            (PercentileCont(_), [key], 1) => (PercentileCont(sort_order(key)), Some(&key.expr)),
            (PercentileDisc(_), [key], 1) => (PercentileDisc(sort_order(key)), Some(&key.expr)),
            (PercentileCont(_) | PercentileDisc(_), ..) => {
                return Err(Error::syntax(
                    "write MEDIAN(value), or PERCENTILE_CONT(fraction) WITHIN GROUP (ORDER \
                     BY value)",
                ));
            }
            (_, [], _) => (function, None),
            _ => return Err(Error::syntax(format!("{} takes no ORDER BY", call.name))),
        };
        let operands: Vec<_> = ordered
            .into_iter()
            .chain(&call.args)
            .map(|arg| self.operand(arg, block))
            .collect::<Result<_>>()?;
        let format = operands
            .first()
            .filter(|_| matches!(function, Min | Max))
            .and_then(|first| first.format.clone());
        let condition =
            call.filter.as_ref().map(|filter| self.condition(filter, block)).transpose()?;
        Ok((
            function,
            only_where(condition, operands.into_iter().map(|operand| operand.scalar).collect())?,
            format,
        ))
    }

    fn string_agg_arguments(
        &mut self,
        call: &ast::Call,
        block: &Block,
    ) -> Result<(AggregateFunction, Vec<Scalar>)> {
        let (value, separator) = match (call.args.as_slice(), call.name.is("XMLAGG")) {
            ([value], is_xml) => (value, self.text(if is_xml { " " } else { "" })),
            ([value, separator], false) => (value, self.scalar(separator, block)?),
            _ => return Err(Error::syntax("write STRING_AGG(text, separator) or XMLAGG(text)")),
        };
        let value = self.operand(value, block)?;
        let mut orders = [amp::SortOrder::ASCENDING; _];
        let mut keys = Vec::new();
        for item in &call.within_group {
            let most = orders.len();
            *orders
                .get_mut(keys.len())
                .ok_or_else(|| past_limit(most, "keys in an aggregate's ORDER BY"))? =
                sort_order(item);
            keys.push(self.scalar(&item.expr, block)?);
        }
        let function = AggregateFunction::StringAgg(orders);
        if call.distinct && keys.iter().any(|key| *key != value.scalar) {
            return Err(Error::syntax(
                "an aggregate with DISTINCT can only be ordered by its value",
            ));
        }
        let condition =
            call.filter.as_ref().map(|filter| self.condition(filter, block)).transpose()?;
        let text = value.formatted()?;
        // A number is not right-aligned in a list.
        let text = if text.ty.is_text() { text } else { text.convert(DataType::TEXT)? };
        let args = [text, separator].into_iter().chain(keys).collect();
        Ok((function, only_where(condition, args)?))
    }

    pub(super) fn grouping(&mut self, call: &ast::Call, block: &Block) -> Result<Scalar> {
        block.clause.get().check_aggregate()?;
        if !(1..=MAX_GROUPING_ARGUMENTS).contains(&call.args.len()) {
            return Err(Error::syntax(format!(
                "GROUPING takes 1 to {MAX_GROUPING_ARGUMENTS} expressions of GROUP BY"
            )));
        }
        let args = block.within(Clause::GroupBy, || self.scalars(&call.args, block))?;
        let groupings = &mut block.found.borrow_mut().groupings;
        let id =
            groupings.iter().find(|(_, known)| *known == args).map(|(id, _)| *id).unwrap_or_else(
                || {
                    let id = self.computed("GROUPING", DataType::Integer);
                    groupings.push((id, args));
                    id
                },
            );
        Ok(self.read(id))
    }
}

/// Aggregates skip NULLs, so a row is left out by making its first argument NULL.
fn only_where(condition: Option<Scalar>, args: Vec<Scalar>) -> Result<Vec<Scalar>> {
    let Some(condition) = condition else { return Ok(args) };
    let mut args = args.into_iter();
    let first =
        Scalar::case(vec![(condition, args.next().unwrap_or_else(|| Scalar::integer(1)))], None)?;
    Ok(std::iter::once(first).chain(args).collect())
}

/// An aggregate of nothing but an outer query's columns belongs to that query.
fn owner_of<'b>(args: &[Scalar], block: &'b Block) -> &'b Block<'b> {
    if block.env.outer.is_none() {
        return block;
    }
    let reads: Vec<_> = args.iter().flat_map(Scalar::columns).collect();
    let has_any = |around: &&Block| {
        let found = around.found.borrow();
        let implied =
            found.implied.iter().flat_map(|relation| &relation.columns).map(|column| column.id);
        around
            .scope
            .ids()
            .chain(implied)
            .chain(found.pending.iter().map(|pending| pending.id))
            .any(|id| reads.contains(&&id))
    };
    block.outwards().find(has_any).unwrap_or(block)
}
