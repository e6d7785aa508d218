//! Numeric functions.

use super::datetime;
use super::definition::{ScalarFunction, function};
use super::signature::{FLOAT, INTEGER, Param, Returns, wrong_type};
use crate::decimal::{Rounding, divide};
use crate::expr::kernel::{Row, bad_argument};
use crate::{ArithmeticOp, Code, DataType, Expr, Result, Value};

const NUMBER: &[Param] = &[Param::Number];

/// A function from FLOAT to FLOAT.
const fn real(
    name: &'static str,
    doc: &'static str,
    kernel: fn(&Row) -> Result<Value>,
) -> ScalarFunction {
    function(name, "x", doc).typed(&[Param::Float], FLOAT).by_row(kernel)
}

pub static FUNCTIONS: &[ScalarFunction] = &[
    function("ABS", "x", "The absolute value of a number or an interval.")
        .example("ABS(-1.5)", "1.5")
        .typed(&[Param::NumberOrTemporal], Returns::Rule(abs_type))
        .by_row(|row| match row.ty(0) {
            DataType::Float => Ok(row.float(0).abs().into()),
            ty if ty.is_number() => row.number(0).abs().to_value(ty),
            _ => Ok(row.exact(0).abs().into()),
        }),
    function("SIGN", "x", "-1, 0 or 1.")
        .example("SIGN(-0.2)", "-1")
        .typed(NUMBER, INTEGER)
        .by_row(|row| Ok((i32::from(row.float(0) > 0.0) - i32::from(row.float(0) < 0.0)).into())),
    function("CEILING", "x", "The least whole number that is not less, in the same type.")
        .aliases(&["CEIL"])
        .example("CEILING(1.2)", "2.0")
        .typed(NUMBER, Returns::Rule(|args| Ok(with_room_to_round(args[0].ty))))
        .by_row(|row| round(row, Rounding::Ceiling)),
    function("FLOOR", "x", "The greatest whole number that is not greater, in the same type.")
        .example("FLOOR(-1.2)", "-2.0")
        .typed(NUMBER, Returns::Rule(|args| Ok(with_room_to_round(args[0].ty))))
        .by_row(|row| round(row, Rounding::Floor)),
    function(
        "ROUND",
        "x [, places]",
        "Rounds a number, halves away from zero; or a date to a unit, as `ROUND_DATE` does.",
    )
    .example("ROUND(2.345, 2)", "2.350")
    .typed(&[Param::NumberOrTemporal, Param::Any], Returns::First)
    .rewrites(|args| by_type(args, "ROUND_DATE", &ROUND)),
    function(
        "TRUNC",
        "x [, places]",
        "Cuts a number towards zero; or a date to a unit, as `TRUNC_DATE` does.",
    )
    .example("TRUNC(1999, -2)", "1900")
    .typed(&[Param::NumberOrTemporal, Param::Any], Returns::First)
    .rewrites(|args| by_type(args, "TRUNC_DATE", &TRUNC)),
    function("MOD", "x, y", "`x MOD y`: the remainder, with the sign of `x`.")
        .example("MOD(-7, 3)", "-1")
        .rewrites(|args| Expr::arithmetic(ArithmeticOp::Modulo, args[0].clone(), args[1].clone())),
    function("POWER", "x, y", "`x ** y`.")
        .aliases(&["POW"])
        .example("POWER(2, 10)", "1024")
        .rewrites(|args| Expr::arithmetic(ArithmeticOp::Power, args[0].clone(), args[1].clone())),
    function(
        "WIDTH_BUCKET",
        "x, low, high, buckets",
        "Which of that many equal buckets holds `x`: 0 below them, one more above.",
    )
    .example("WIDTH_BUCKET(35, 0, 100, 10)", "4")
    .typed(&[Param::Float, Param::Float, Param::Float, Param::Int], INTEGER)
    .by_row(|row| {
        let (buckets, width) = (row.ordinal_or(3, 1)? as f64, row.float(2) - row.float(1));
        // The bucket above the last must still be an INTEGER.
        if buckets >= i32::MAX.into() {
            return Err(bad_argument("WIDTH_BUCKET takes at most 2,147,483,646 buckets"));
        }
        if width == 0.0 {
            return Err(bad_argument("WIDTH_BUCKET's bounds are equal"));
        }
        let position = ((row.float(0) - row.float(1)) * buckets / width).floor();
        Ok(((position + 1.0).clamp(0.0, buckets + 1.0) as i64).into())
    }),
    real("SQRT", "The square root.", |row| defined(row.float(0).sqrt(), Code::BadSqrtArgument))
        .example("SQRT(2.25)", "1.5"),
    real("EXP", "e to the power `x`.", |row| Ok(row.float(0).exp().into())).example("EXP(0)", "1"),
    real("LN", "The natural logarithm.", |row| defined(row.float(0).ln(), Code::BadLnArgument))
        .example("LN(1)", "0"),
    real("LOG", "The logarithm to base 10.", |row| {
        defined(row.float(0).log10(), Code::BadLogArgument)
    })
    .aliases(&["LOG10"])
    .example("LOG(1000)", "3"),
    real("SIN", "The sine, of radians.", |row| Ok(row.float(0).sin().into()))
        .example("SIN(0)", "0"),
    real("COS", "The cosine, of radians.", |row| Ok(row.float(0).cos().into()))
        .example("COS(0)", "1"),
    real("TAN", "The tangent, of radians.", |row| Ok(row.float(0).tan().into()))
        .example("TAN(0)", "0"),
    real("ASIN", "The arcsine.", |row| defined(row.float(0).asin(), Code::BadArgument))
        .example("DEGREES(ASIN(1))", "90"),
    real("ACOS", "The arccosine.", |row| defined(row.float(0).acos(), Code::BadArgument))
        .example("ACOS(1)", "0"),
    real("ATAN", "The arctangent.", |row| Ok(row.float(0).atan().into()))
        .example("DEGREES(ATAN(1))", "45"),
    function("ATAN2", "x, y", "The angle of the point (x, y).")
        .example("DEGREES(ATAN2(0, 1))", "90")
        .typed(&[Param::Float], FLOAT)
        .by_row(|row| Ok(row.float(1).atan2(row.float(0)).into())),
    real("SINH", "The hyperbolic sine.", |row| Ok(row.float(0).sinh().into()))
        .example("SINH(0)", "0"),
    real("COSH", "The hyperbolic cosine.", |row| Ok(row.float(0).cosh().into()))
        .example("COSH(0)", "1"),
    real("TANH", "The hyperbolic tangent.", |row| Ok(row.float(0).tanh().into()))
        .example("TANH(0)", "0"),
    real("ASINH", "The inverse of SINH.", |row| Ok(row.float(0).asinh().into()))
        .example("ASINH(0)", "0"),
    real("ACOSH", "The inverse of COSH.", |row| defined(row.float(0).acosh(), Code::BadArgument))
        .example("ACOSH(1)", "0"),
    real("ATANH", "The inverse of TANH.", |row| defined(row.float(0).atanh(), Code::BadArgument))
        .example("ATANH(0)", "0"),
    real("DEGREES", "Radians as degrees.", |row| Ok(row.float(0).to_degrees().into()))
        .example("DEGREES(PI())", "180"),
    real("RADIANS", "Degrees as radians.", |row| Ok(row.float(0).to_radians().into()))
        .example("RADIANS(180) / PI()", "1"),
    function("PI", "", "The ratio of a circle to its diameter.")
        .example("PI()", "3.141592653589793")
        .rewrites(|_| Ok(Expr::constant(std::f64::consts::PI, DataType::Float))),
];

/// The numeric forms of ROUND and TRUNC, which the table's rows of those names choose by type.
static ROUND: ScalarFunction = function("ROUND", "x [, places]", "")
    .typed(&[Param::Number, Param::Int], Returns::Rule(|args| Ok(with_room_to_round(args[0].ty))))
    .by_row(|row| round(row, Rounding::HalfAwayFromZero));
static TRUNC: ScalarFunction = function("TRUNC", "x [, places]", "")
    .typed(&[Param::Number, Param::Int], Returns::First)
    .by_row(|row| round(row, Rounding::TowardZero));

fn by_type(args: Vec<Expr>, of_date: &str, of_number: &'static ScalarFunction) -> Result<Expr> {
    if datetime::has_date(args[0].ty) { Expr::call(of_date, args) } else { of_number.bind(args) }
}

fn defined(result: f64, otherwise: Code) -> Result<Value> {
    if result.is_finite() { Ok(result.into()) } else { Err(otherwise.into()) }
}

fn abs_type(args: &[Expr]) -> Result<DataType> {
    match args[0].ty {
        DataType::ByteInt | DataType::SmallInt => Ok(DataType::Integer),
        ty if ty.is_numeric() || matches!(ty, DataType::Interval(_)) => Ok(ty),
        ty => Err(wrong_type("ABS", ty)),
    }
}

fn with_room_to_round(ty: DataType) -> DataType {
    match ty {
        DataType::ByteInt | DataType::SmallInt => DataType::Integer,
        DataType::Decimal { precision, scale } => {
            DataType::decimal((precision + 1).min(DataType::MAX_PRECISION), scale)
        }
        DataType::ExactNumber { .. } => DataType::Number,
        _ => ty,
    }
}

fn round(row: &Row, rounding: Rounding) -> Result<Value> {
    let places = row.int_or(1, 0).clamp(-400, 400);
    match row.ty(0).scale() {
        Some(scale) => Ok(round_exact(row.exact(0), i64::from(scale) - places, rounding)?.into()),
        None if row.ty(0).is_number() => {
            row.number(0).rounded(places as i32, rounding).to_value(row.result_type())
        }
        None => Ok(round_float(row.float(0), places, rounding).into()),
    }
}

/// Rounds away the last `digits` digits.
fn round_exact(unscaled: i128, digits: i64, rounding: Rounding) -> Result<i128> {
    let Some(unit) = 10_i128.checked_pow(digits.max(0) as u32) else { return Ok(0) };
    Ok(divide(unscaled, unit, rounding)?.checked_mul(unit).ok_or(Code::NumericOverflow)?)
}

fn round_float(value: f64, places: i64, rounding: Rounding) -> f64 {
    let whole = |value: f64| match rounding {
        Rounding::Floor => value.floor(),
        Rounding::Ceiling => value.ceil(),
        Rounding::TowardZero => value.trunc(),
        Rounding::HalfAwayFromZero | Rounding::HalfEven => value.round(),
    };
    // Shifting the decimal spelling, not the binary value, makes 1.15 cut to two places stay 1.15.
    let shifted =
        |value: f64, places: i64| format!("{value}e{places}").parse().unwrap_or(f64::INFINITY);
    match places {
        0 => whole(value),
        _ => Some(shifted(value, places))
            .filter(|scaled| scaled.abs() < 1e16)
            .map_or(value, |scaled| shifted(whole(scaled), -places)),
    }
}
