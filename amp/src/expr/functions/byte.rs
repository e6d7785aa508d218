//! Functions on bytes, and on the bits of integers.

use super::definition::{ScalarFunction, function};
use super::signature::{INTEGER, Param, Returns, wrong_type};
use crate::expr::convert::parse::parse_hexadecimal;
use crate::expr::convert::print::hexadecimal;
use crate::expr::kernel::{Row, bad_argument};
use crate::{DataType, Error, Expr, Result, Value, common_type};

const INTS: &[Param] = &[Param::Int];
const WIDER: Returns = Returns::Rule(|args| common_type(args[0].ty, args[1].ty));

pub static FUNCTIONS: &[ScalarFunction] = &[
    function("BYTES", "bytes", "The number of bytes.")
        .example("BYTES(HASHROW(1))", "4")
        .typed(&[Param::Bytes], INTEGER)
        .by_row(|row| Ok((row.bytes(0).len() as i64).into())),
    function("TO_BYTE", "integer", "An integer's bytes, the most significant first.")
        .example("TO_BYTE(258)", "0102")
        .typed(
            INTS,
            Returns::Rule(|args: &[Expr]| {
                args[0]
                    .ty
                    .fixed_bytes()
                    .map(DataType::Byte)
                    .ok_or_else(|| wrong_type("TO_BYTE", args[0].ty))
            }),
        )
        .by_row(|row| Ok(row.int(0).to_be_bytes()[8 - width(row) as usize / 8..].to_vec().into())),
    function("TO_BYTES", "text, encoding", "Decodes `base16`, `base10` or `ascii` text.")
        .example("TO_BYTES('AMP', 'ascii')", "414D50")
        .typed(&[Param::Text], Returns::Type(DataType::VarByte(64_000)))
        .by_row(to_bytes),
    function(
        "FROM_BYTES",
        "bytes, encoding",
        "Encodes bytes as `base16`, `base10` or `ascii` text.",
    )
    .example("FROM_BYTES(HASHROW(1), 'base16')", "79B69E37")
    .typed(&[Param::Bytes, Param::Text], Returns::LongText)
    .by_row(from_bytes),
    function("BITAND", "a, b", "Bitwise AND.")
        .example("BITAND(12, 10)", "8")
        .typed(INTS, WIDER)
        .by_row(|row| Ok((row.int(0) & row.int(1)).into())),
    function("BITOR", "a, b", "Bitwise OR.")
        .example("BITOR(12, 10)", "14")
        .typed(INTS, WIDER)
        .by_row(|row| Ok((row.int(0) | row.int(1)).into())),
    function("BITXOR", "a, b", "Bitwise exclusive OR.")
        .example("BITXOR(12, 10)", "6")
        .typed(INTS, WIDER)
        .by_row(|row| Ok((row.int(0) ^ row.int(1)).into())),
    function("BITNOT", "a", "Every bit flipped.")
        .example("BITNOT(0)", "-1")
        .typed(INTS, Returns::First)
        .by_row(|row| Ok((!row.int(0)).into())),
    function("SHIFTLEFT", "a, bits", "Shifts left within the type's width.")
        .example("SHIFTLEFT(3, 2)", "12")
        .typed(INTS, Returns::First)
        .by_row(|row| Ok(signed(row, bits(row).unbounded_shl(distance(row)?)))),
    function("SHIFTRIGHT", "a, bits", "Shifts right, filling with zeros.")
        .example("SHIFTRIGHT(-1, 4)", "15")
        .typed(INTS, Returns::First)
        .by_row(|row| Ok(signed(row, bits(row).unbounded_shr(distance(row)?)))),
    function("ROTATELEFT", "a, bits", "Rotates left within the type's width.")
        .example("ROTATELEFT(65, 2)", "5")
        .typed(INTS, Returns::First)
        .by_row(|row| Ok(rotated_left(row, row.exact(1)))),
    function("ROTATERIGHT", "a, bits", "Rotates right within the type's width.")
        .example("ROTATERIGHT(5, 2)", "65")
        .typed(INTS, Returns::First)
        .by_row(|row| Ok(rotated_left(row, -row.exact(1)))),
    function("GETBIT", "a, bit", "One bit, counting the lowest as 0.")
        .example("GETBIT(4, 2)", "1")
        .typed(INTS, Returns::Type(DataType::ByteInt))
        .by_row(|row| Ok(i32::from(bits(row) & chosen_bit(row)? != 0).into())),
    function("SETBIT", "a, bit [, value]", "Sets one bit to 1, or to `value`.")
        .example("SETBIT(4, 0)", "5")
        .typed(INTS, Returns::First)
        .by_row(|row| {
            let bit = chosen_bit(row)?;
            Ok(signed(row, if row.int_or(2, 1) == 0 { bits(row) & !bit } else { bits(row) | bit }))
        }),
    function("COUNTSET", "a [, value]", "How many bits are 1, or are `value`.")
        .example("COUNTSET(7)", "3")
        .typed(INTS, INTEGER)
        .by_row(|row| {
            let ones = bits(row).count_ones();
            Ok(if row.int_or(1, 1) == 0 { width(row) - ones } else { ones }.into())
        }),
];

/// The bits in the first argument's type.
fn width(row: &Row) -> u32 {
    8 * row.ty(0).fixed_bytes().unwrap_or(8)
}

/// The first argument, unsigned.
fn bits(row: &Row) -> u64 {
    row.int(0) as u64 & (u64::MAX >> (64 - width(row)))
}

fn signed(row: &Row, bits: u64) -> Value {
    let spare = 64 - width(row);
    (((bits << spare) as i64) >> spare).into()
}

fn distance(row: &Row) -> Result<u32> {
    row.int(1).min(64).try_into().map_err(|_| bad_argument("a bit count cannot be negative"))
}

fn chosen_bit(row: &Row) -> Result<u64> {
    let bit = Some(distance(row)?).filter(|&bit| bit < width(row));
    Ok(1 << bit
        .ok_or_else(|| bad_argument(format_args!("{} has no bit {}", row.ty(0), row.int(1))))?)
}

fn rotated_left(row: &Row, distance: i128) -> Value {
    let distance = distance.rem_euclid(width(row).into()) as u32;
    signed(row, bits(row) << distance | bits(row).unbounded_shr(width(row) - distance))
}

fn unknown_encoding(row: &Row) -> Error {
    Error::unsupported(format_args!("The encoding '{}'", row.text(1)))
}

fn to_bytes(row: &Row) -> Result<Value> {
    let text = row.text(0);
    let bytes = match row.text(1).trim().to_ascii_lowercase().as_str() {
        "base16" => parse_hexadecimal(&["0".repeat(text.len() % 2).as_str(), text].concat()),
        "ascii" => text.is_ascii().then(|| text.as_bytes().to_vec()),
        "base10" => text.trim().parse::<i128>().ok().map(|number| {
            let sign_bits = if number < 0 { number.leading_ones() } else { number.leading_zeros() };
            number.to_be_bytes()[(sign_bits as usize - 1) / 8..].to_vec()
        }),
        _ => return Err(unknown_encoding(row)),
    };
    Ok(bytes
        .ok_or_else(|| bad_argument(format_args!("the text is not in {}", row.text(1))))?
        .into())
}

fn from_bytes(row: &Row) -> Result<Value> {
    let bytes = row.bytes(0);
    let text = match row.text(1).trim().to_ascii_lowercase().as_str() {
        "base16" => Some(hexadecimal(bytes)),
        "ascii" => bytes.is_ascii().then(|| String::from_utf8_lossy(bytes).into_owned()),
        "base10" => (bytes.len() <= 16).then(|| {
            let sign = -i128::from(bytes.first().is_some_and(|&byte| byte >= 0x80));
            bytes.iter().fold(sign, |number, &byte| number << 8 | i128::from(byte)).to_string()
        }),
        _ => return Err(unknown_encoding(row)),
    };
    Ok(text
        .ok_or_else(|| {
            bad_argument(format_args!("the bytes cannot be written in {}", row.text(1)))
        })?
        .into())
}
