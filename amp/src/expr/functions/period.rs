//! The constructors, bounds, operators and predicates of periods. The parser makes a call of each
//! operator.

use super::definition::{ScalarFunction, function};
use super::signature::{Param, Returns, wrong_type};
use crate::expr::kernel::Row;
use crate::expr::kernel::datetime::Moment;
use crate::expr::kernel::period::Period;
use crate::{Code, Column, DataType, Error, Expr, PeriodType, Result, Value, common_type};

const BOUND: Returns = Returns::Rule(|args| Ok(period_argument(args)?.element()));
const BOTH: Returns = Returns::Rule(|args| {
    args.iter().try_for_each(|arg| period_argument(std::slice::from_ref(arg)).map(drop))?;
    shared_type(args).map(DataType::Period)
});

const fn operator(name: &'static str, doc: &'static str) -> ScalarFunction {
    function(name, "period, period", doc).typed(&[Param::Any], BOTH)
}

/// Either side may also be a date or a time, which counts as the shortest period that begins there.
macro_rules! predicate {
    ($name:literal, $doc:literal, $example:literal, |$a:ident, $b:ident| $test:expr) => {
        function($name, "a, b", concat!("`a ", $name, " b`: ", $doc))
            .example(
                concat!(
                    "CASE WHEN PERIOD '(2024-03-01, 2024-03-05)' ",
                    $name,
                    " PERIOD '(",
                    $example,
                    ")' THEN 'yes' END"
                ),
                "yes",
            )
            .typed(&[Param::Any], Returns::Rule(condition_type))
            .never_fails()
            .by_row(|row| {
                let bounds = [0, 1].map(|arg| span(row, arg).instants());
                let [$a, $b] = bounds.map(|(begin, end)| begin..end);
                Ok(Value::Bool($test))
            })
    };
}

pub static FUNCTIONS: &[ScalarFunction] = &[
    function("PERIOD", "begin [, end]", "From the begin up to the end, or else for one unit.")
        .example("PERIOD(DATE '2024-03-01')", "('2024-03-01', '2024-03-02')")
        .typed(&[Param::Any], Returns::Rule(constructed_type))
        .by_row(|row| {
            let (ty, begin) = (result_type(row), row.moment(0));
            let end = if row.arity() == 2 { row.moment(1) } else { Period::at(begin, ty).end };
            Period { begin, end }.to_value(ty)
        }),
    function("OPEN_PERIOD", "begin", "`PERIOD(begin, UNTIL_CHANGED)`.")
        .example("END(PERIOD(DATE '2024-03-01', UNTIL_CHANGED))", "9999-12-31")
        .typed(&[Param::Day], Returns::Rule(constructed_type))
        .by_row(|row| {
            let ty = result_type(row);
            Period { begin: row.moment(0), end: ty.until_changed() }.to_value(ty)
        }),
    function("IS_UNTIL_CHANGED", "bound", "`END(period) IS UNTIL_CHANGED`.")
        .example("CASE WHEN DATE '9999-12-31' IS UNTIL_CHANGED THEN 'open' END", "open")
        .typed(&[Param::Moment], Returns::Type(DataType::Boolean))
        .never_fails()
        .by_row(|row| {
            let last = PeriodType::of(row.ty(0)).map(|ty| ty.until_changed().utc_micros());
            Ok((last == Some(row.moment(0).utc_micros())).into())
        }),
    function("BEGIN", "period", "The first value in the period.")
        .example("BEGIN(PERIOD '(2024-03-01, 2024-03-05)')", "2024-03-01")
        .typed(&[Param::Any], BOUND)
        .never_fails()
        .by_row(|row| span(row, 0).begin.to_value(row.result_type())),
    function("END", "period", "The first value after the period.")
        .example("END(PERIOD '(2024-03-01, 2024-03-05)')", "2024-03-05")
        .typed(&[Param::Any], BOUND)
        .never_fails()
        .by_row(|row| span(row, 0).end.to_value(row.result_type())),
    function("LAST", "period", "The last value in the period.")
        .example("LAST(PERIOD '(2024-03-01, 2024-03-05)')", "2024-03-04")
        .typed(&[Param::Any], BOUND)
        .never_fails()
        .by_row(|row| span(row, 0).end.plus(-granule(row)).to_value(row.result_type())),
    function("PRIOR", "value", "The date or time that is one unit of its precision earlier.")
        .example("PRIOR(DATE '2024-03-01')", "2024-02-29")
        .typed(&[Param::Moment], Returns::First)
        .by_row(|row| row.moment(0).plus(-granule(row)).to_value(row.result_type())),
    function("NEXT", "value", "The date or time that is one unit of its precision later.")
        .example("NEXT(TIME '10:00:00.5')", "10:00:00.6")
        .typed(&[Param::Moment], Returns::First)
        .by_row(|row| row.moment(0).plus(granule(row)).to_value(row.result_type())),
    operator("P_INTERSECT", "`a P_INTERSECT b`: what two periods share, or NULL.")
        .example(
            "END(PERIOD '(2024-03-01, 2024-03-05)' P_INTERSECT PERIOD(DATE '2024-03-02'))",
            "2024-03-03",
        )
        .by_row(|row| combined(row, Period::intersection)),
    operator("LDIFF", "`a LDIFF b`: the part of `a` before `b`, if they overlap, or NULL.")
        .example(
            "END(PERIOD '(2024-03-01, 2024-03-05)' LDIFF PERIOD(DATE '2024-03-02'))",
            "2024-03-02",
        )
        .by_row(|row| {
            combined(row, |a, b| {
                a.intersection(b).and(a.intersection(Period { end: b.begin, ..a }))
            })
        }),
    operator("RDIFF", "`a RDIFF b`: the part of `a` after `b`, if they overlap, or NULL.")
        .example(
            "BEGIN(PERIOD '(2024-03-01, 2024-03-05)' RDIFF PERIOD(DATE '2024-03-02'))",
            "2024-03-03",
        )
        .by_row(|row| {
            combined(row, |a, b| {
                a.intersection(b).and(a.intersection(Period { begin: b.end, ..a }))
            })
        }),
    operator("P_NORMALIZE", "`a P_NORMALIZE b`: both as one, if they overlap or meet, or NULL.")
        .example(
            "END(PERIOD '(2024-03-01, 2024-03-05)' P_NORMALIZE PERIOD(DATE '2024-03-05'))",
            "2024-03-06",
        )
        .by_row(|row| combined(row, union)),
    predicate! {
        "OVERLAPS", "they share a value.", "2024-03-04, 2024-03-09",
        |a, b| a.start < b.end && b.start < a.end
    },
    predicate! {
        "CONTAINS", "all of `b` is in `a`.", "2024-03-02, 2024-03-05",
        |a, b| a.start <= b.start && b.end <= a.end
    },
    predicate! {
        "MEETS", "either ends where the other begins.", "2024-02-01, 2024-03-01",
        |a, b| a.end == b.start || b.end == a.start
    },
    predicate! {
        "PRECEDES", "all of `a` is before `b`.", "2024-03-07, 2024-03-09",
        |a, b| a.end <= b.start
    },
    predicate! {
        "SUCCEEDS", "all of `a` is after `b`.", "2024-02-01, 2024-02-09",
        |a, b| b.end <= a.start
    },
    predicate! {
        "IMMEDIATELY PRECEDES", "`b` begins as `a` ends.", "2024-03-05, 2024-03-09",
        |a, b| a.end == b.start
    },
    predicate! {
        "IMMEDIATELY SUCCEEDS", "`a` begins as `b` ends.", "2024-02-01, 2024-03-01",
        |a, b| b.end == a.start
    },
];

/// Whether the function is written between its two arguments.
pub fn is_infix(name: &str) -> bool {
    FUNCTIONS.iter().any(|function| function.name == name && function.doc.starts_with("`a "))
}

fn period_argument(args: &[Expr]) -> Result<PeriodType> {
    match args[0].ty {
        DataType::Period(ty) => Ok(ty),
        DataType::Null => Ok(PeriodType::Date),
        ty => Err(wrong_type("A function of periods", ty)),
    }
}

/// The type of a period, or of those that have such a bound.
fn period_type(ty: DataType) -> Option<PeriodType> {
    ty.period().or(PeriodType::of(ty))
}

/// The finest type of the arguments, which must all be of dates, of times or of timestamps.
fn shared_type(args: &[Expr]) -> Result<PeriodType> {
    let mut shared = DataType::Null;
    for ty in args.iter().map(|arg| arg.ty).filter(|ty| *ty != DataType::Null) {
        let period = period_type(ty).ok_or_else(|| wrong_type("A function of periods", ty))?;
        shared = common_type(shared, DataType::Period(period)).map_err(|_| {
            Error::new(Code::ArgumentTypes, format!("{ty} does not go with {shared}."))
        })?;
    }
    Ok(shared.period().unwrap_or(PeriodType::Date))
}

fn constructed_type(args: &[Expr]) -> Result<DataType> {
    match args.iter().find(|arg| arg.ty.period().is_some()) {
        Some(arg) => Err(wrong_type("PERIOD", arg.ty)),
        None => shared_type(args).map(DataType::Period),
    }
}

fn condition_type(args: &[Expr]) -> Result<DataType> {
    if args.iter().all(|arg| PeriodType::of(arg.ty).is_some()) {
        return Err(Error::new(
            Code::ArgumentTypes,
            "One side of this predicate must be a period.",
        ));
    }
    shared_type(args).map(|_| DataType::Boolean)
}

fn result_type(row: &Row) -> PeriodType {
    row.result_type().period().unwrap_or(PeriodType::Date)
}

fn granule(row: &Row) -> i64 {
    period_type(row.ty(0)).map_or(1, PeriodType::granule)
}

/// An argument as a period of the finest type among the arguments.
fn span(row: &Row, arg: usize) -> Period {
    let finest = finest_type((0..row.arity()).map(|arg| row.ty(arg)));
    match row.ty(arg) {
        DataType::Period(ty) => Period::decode(row.bytes(arg)).converted(ty, finest),
        _ => Period::at(row.moment(arg), finest),
    }
}

fn finest_type(types: impl IntoIterator<Item = DataType>) -> PeriodType {
    let periods = types.into_iter().filter_map(period_type);
    periods.min_by_key(|ty| ty.granule()).unwrap_or(PeriodType::Date)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PeriodEdge {
    Begin,
    End,
}

impl PeriodEdge {
    /// The instants that a predicate compares, for operands of type `ty` that face ones of `other`.
    pub(crate) fn instants(self, operands: &Column, ty: DataType, other: DataType) -> Column {
        let finest = finest_type([ty, other]);
        let instant = |row: usize| {
            let period = match (operands, ty) {
                _ if operands.is_null(row) => return 0,
                (Column::Bytes(periods), DataType::Period(ty)) => {
                    Period::decode(periods.value(row)).converted(ty, finest)
                }
                _ => Period::at(Moment::of(operands.int(row), ty), finest),
            };
            if self == Self::Begin { period.begin } else { period.end }.utc_micros()
        };
        Column::from_i64s((0..operands.len()).map(instant).collect(), operands.nulls())
    }
}

fn combined(row: &Row, combine: fn(Period, Period) -> Option<Period>) -> Result<Value> {
    let period = combine(span(row, 0), span(row, 1));
    period.map_or(Ok(Value::Null), |period| period.to_value(result_type(row)))
}

fn union(a: Period, b: Period) -> Option<Period> {
    let (first, second) = if a.instants() <= b.instants() { (a, b) } else { (b, a) };
    let end = std::cmp::max_by_key(first.end, second.end, |bound| bound.utc_micros());
    (second.instants().0 <= first.instants().1).then_some(Period { end, ..first })
}
