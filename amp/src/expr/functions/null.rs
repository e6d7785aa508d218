//! Functions that choose among their arguments.

use super::definition::{ScalarFunction, function};
use super::signature::{Param, Returns};
use crate::expr::kernel::{Call, Row, broadcast, compare};
use crate::key::value_key;
use crate::{Column, CompareOp, Comparison, EvalContext, Expr, NO_ROW, Result, Value};

pub static FUNCTIONS: &[ScalarFunction] = &[
    function("COALESCE", "value, ...", "The first argument that is not NULL.")
        .aliases(&["NVL", "IFNULL"])
        .example("COALESCE(NULL, 2, 3)", "2")
        .rewrites(Expr::coalesce),
    function("NULLIF", "a, b", "NULL if the two are equal, else `a`.")
        .example("NULLIF(3, 3)", "NULL")
        .rewrites(bind_null_if),
    function("ZEROIFNULL", "x", "Zero in place of NULL.")
        .example("ZEROIFNULL(NULL)", "0")
        .typed(&[Param::Number], Returns::First)
        .rewrites(|args| Expr::coalesce(with_zero(args)?)),
    function("NULLIFZERO", "x", "NULL in place of zero.")
        .example("NULLIFZERO(0)", "NULL")
        .typed(&[Param::Number], Returns::First)
        .rewrites(|args| Expr::call("NULLIF", with_zero(args)?)),
    function(
        "NVL2",
        "tested, if_present, if_null",
        "One value or another, by whether the first is NULL.",
    )
    .example("NVL2(NULL, 'some', 'none')", "none")
    .rewrites(|args| {
        Expr::case(vec![(args[0].clone().null_test(), args[2].clone())], Some(args[1].clone()))
    }),
    function(
        "DECODE",
        "value, sought, result, ...",
        "The result after the first `sought` that equals the value, NULL included; else an odd \
         last argument.",
    )
    .example("DECODE(2, 1, 'one', 2, 'two', 'many')", "two")
    .rewrites(|args| {
        let (pairs, default) = args[1..].as_chunks::<2>();
        let branch = |[sought, result]: &[Expr; 2]| {
            Ok((
                Expr::compare(CompareOp::IsNotDistinctFrom, args[0].clone(), sought.clone())?,
                result.clone(),
            ))
        };
        Expr::case(pairs.iter().map(branch).collect::<Result<_>>()?, default.first().cloned())
    }),
    function("GREATEST", "value, ...", "The greatest argument, or NULL if any is.")
        .example("GREATEST(2, 7, 5)", "7")
        .typed(&[Param::Compared], Returns::First)
        .never_fails()
        .by_row(|row| Ok(keyed(row).max().map_or(Value::Null, |(_, value)| value))),
    function("LEAST", "value, ...", "The least argument, or NULL if any is.")
        .example("LEAST(2, 7, 5)", "2")
        .typed(&[Param::Compared], Returns::First)
        .never_fails()
        .by_row(|row| Ok(keyed(row).min().map_or(Value::Null, |(_, value)| value))),
];

/// NULLIF of two values of one physical form, and of two that must be converted to be compared.
static NULL_IF: ScalarFunction =
    function("NULLIF", "a, b", "").sees_nulls().never_fails().by_batch(null_if);
static CONVERTING_NULL_IF: ScalarFunction =
    function("NULLIF", "a, b", "").sees_nulls().by_batch(null_if);

fn bind_null_if(args: Vec<Expr>) -> Result<Expr> {
    let (value, unwanted) = (args[0].clone(), args[1].clone().adapted_to(args[0].ty));
    if value.as_constant().is_some() {
        let is_unwanted = Expr::compare(CompareOp::Eq, value.clone(), unwanted)?;
        return Expr::case(vec![(is_unwanted, Expr::null(value.ty))], Some(value));
    }
    let comparison = Comparison::between(value.ty, unwanted.ty)?;
    let converts = comparison.converts(value.ty) || comparison.converts(unwanted.ty);
    if converts { &CONVERTING_NULL_IF } else { &NULL_IF }.bind(vec![value, unwanted])
}

/// Adds a zero of the argument's own type.
fn with_zero(mut args: Vec<Expr>) -> Result<Vec<Expr>> {
    args.push(Expr::integer(0).convert(args[0].ty)?);
    Ok(args)
}

/// Each argument after its comparison key.
fn keyed(row: &Row) -> impl Iterator<Item = (Value, Value)> {
    (0..row.arity()).map(|arg| (value_key(&row.value(arg), row.result_type()), row.value(arg)))
}

fn null_if(call: &Call, _: &mut EvalContext) -> Result<Column> {
    let comparison = Comparison::between(call.args[0].ty, call.args[1].ty)?;
    let side = |arg: usize| comparison.column(&call.columns[arg], call.args[arg].ty);
    let equal = compare(CompareOp::Eq, &side(0)?, &side(1)?, comparison.ty()).true_rows();
    let rows: Vec<u32> =
        (0..).zip(&equal).map(|(row, equal)| if equal { NO_ROW } else { row }).collect();
    Ok(broadcast(call.columns[0].clone(), call.rows).take_or_null(&rows))
}
