//! PostgreSQL's types, and their values in the protocol's text and binary formats.

use amp::{DataType, TextKind, Value};
use jiff::SignedDuration;
use jiff::civil::{Date, DateTime, Time, date};

use super::reply::Failure;
use crate::engine::outcome::Cell;

const EPOCH: DateTime = date(2000, 1, 1).at(0, 0, 0, 0);
const MICROS_PER_DAY: i64 = 86_400_000_000;
/// A modifier counts the header of a value too.
const HEADER_BYTES: i32 = 4;
const NUMERIC_NEGATIVE: u16 = 0x4000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Text = 0,
    Binary = 1,
}

macro_rules! pg_types {
    ($($variant:ident $oid:literal $name:literal $size:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum PgType { $($variant,)* }

        impl PgType {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            pub fn oid(self) -> u32 {
                match self { $(Self::$variant => $oid,)* }
            }

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// In bytes, or -1 if it varies.
            pub fn size(self) -> i16 {
                match self { $(Self::$variant => $size,)* }
            }
        }
    };
}

pg_types! {
    Bool 16 "bool" 1,
    Bytea 17 "bytea" -1,
    Int8 20 "int8" 8,
    Int2 21 "int2" 2,
    Int4 23 "int4" 4,
    Text 25 "text" -1,
    Float4 700 "float4" 4,
    Float8 701 "float8" 8,
    Char 1042 "bpchar" -1,
    Varchar 1043 "varchar" -1,
    Date 1082 "date" 4,
    Time 1083 "time" 8,
    Timestamp 1114 "timestamp" 8,
    TimestampTz 1184 "timestamptz" 8,
    Interval 1186 "interval" 16,
    Numeric 1700 "numeric" -1,
    Uuid 2950 "uuid" 16,
}

impl Format {
    pub fn of(codes: &[i16], position: usize) -> Self {
        let code = if let [all] = codes { Some(all) } else { codes.get(position) };
        if code == Some(&1) { Self::Binary } else { Self::Text }
    }
}

impl PgType {
    pub fn with_oid(oid: u32) -> Option<Self> {
        Self::ALL.iter().copied().find(|ty| ty.oid() == oid)
    }

    /// A type that PostgreSQL lacks, or writes in another way, goes as text.
    pub fn of(ty: DataType) -> Self {
        match ty {
            DataType::Boolean => Self::Bool,
            DataType::ByteInt | DataType::SmallInt => Self::Int2,
            DataType::Integer => Self::Int4,
            DataType::BigInt => Self::Int8,
            DataType::Decimal { .. } | DataType::Number | DataType::ExactNumber { .. } => {
                Self::Numeric
            }
            DataType::Float => Self::Float8,
            DataType::Text(text) if text.kind == TextKind::Char => Self::Char,
            DataType::Text(text) if text.kind == TextKind::Varchar => Self::Varchar,
            DataType::Byte(_) | DataType::VarByte(_) | DataType::Blob(_) => Self::Bytea,
            DataType::Uuid => Self::Uuid,
            DataType::Date => Self::Date,
            DataType::Time { zoned: false, .. } => Self::Time,
            DataType::Timestamp { zoned: false, .. } => Self::Timestamp,
            DataType::Timestamp { zoned: true, .. } => Self::TimestampTz,
            _ => Self::Text,
        }
    }

    /// The length, precision and scale, as one number.
    pub fn modifier(ty: DataType) -> i32 {
        match ty {
            DataType::Text(text) if Self::of(ty) != Self::Text => text.length as i32 + HEADER_BYTES,
            DataType::Decimal { precision, scale }
            | DataType::ExactNumber { precision: Some(precision), scale } => {
                (i32::from(precision) << 16 | i32::from(scale)) + HEADER_BYTES
            }
            DataType::Time { precision, zoned: false } | DataType::Timestamp { precision, .. } => {
                precision.into()
            }
            _ => -1,
        }
    }

    /// `None` is NULL. The value may be of another type than the one that the client was told of.
    pub fn encode(
        self,
        value: Value,
        ty: DataType,
        format: Format,
    ) -> Result<Option<Vec<u8>>, Failure> {
        let text = match value {
            Value::Null => return Ok(None),
            Value::Bytes(bytes) if (self, format) == (Self::Bytea, Format::Binary) => {
                return Ok(Some(bytes));
            }
            Value::Bool(truth) => if truth { "t" } else { "f" }.to_owned(),
            bytes if self == Self::Bytea => format!("\\x{}", bytes.to_text(ty).to_lowercase()),
            other => other.to_text(ty),
        };
        if format == Format::Text {
            return Ok(Some(text.into_bytes()));
        }
        let unfit = || {
            Failure::new(
                "0A000",
                format!("The result has changed its type from {} to {ty}.", self.name()),
            )
        };
        self.binary_of(&text).map(Some).ok_or_else(unfit)
    }

    fn binary_of(self, text: &str) -> Option<Vec<u8>> {
        let micros = |moment: DateTime| moment.duration_since(EPOCH).as_micros() as i64;
        Some(match self {
            Self::Bool => vec![u8::from(text == "t")],
            Self::Int2 => text.parse::<i16>().ok()?.to_be_bytes().into(),
            Self::Int4 => text.parse::<i32>().ok()?.to_be_bytes().into(),
            Self::Int8 => text.parse::<i64>().ok()?.to_be_bytes().into(),
            Self::Float4 => text.parse::<f32>().ok()?.to_be_bytes().into(),
            Self::Float8 => text.parse::<f64>().ok()?.to_be_bytes().into(),
            Self::Numeric => binary_numeric(text)?,
            Self::Uuid => {
                u128::from_str_radix(&text.replace('-', ""), 16).ok()?.to_be_bytes().into()
            }
            Self::Date => ((micros(text.parse::<Date>().ok()?.into()) / MICROS_PER_DAY) as i32)
                .to_be_bytes()
                .into(),
            Self::Time => micros(EPOCH.date().to_datetime(text.parse().ok()?)).to_be_bytes().into(),
            Self::Timestamp => micros(text.parse().ok()?).to_be_bytes().into(),
            Self::TimestampTz => {
                let pieces = jiff::fmt::temporal::Pieces::parse(text).ok()?;
                let offset_us = i64::from(pieces.to_numeric_offset()?.seconds()) * 1_000_000;
                (micros(pieces.date().to_datetime(pieces.time()?)) - offset_us).to_be_bytes().into()
            }
            Self::Bytea | Self::Text | Self::Char | Self::Varchar => text.into(),
            Self::Interval => return None,
        })
    }

    /// A parameter's value, or `None` if the bytes are none of this type.
    pub fn decode(self, bytes: &[u8], format: Format) -> Option<Cell> {
        if format == Format::Binary {
            return self.decode_binary(bytes);
        }
        let text = str::from_utf8(bytes).ok()?;
        let is_one_of =
            |words: [&str; 5]| words.iter().any(|word| word.eq_ignore_ascii_case(text.trim()));
        Some(match self {
            Self::Bool if is_one_of(["t", "true", "1", "yes", "on"]) => true.into(),
            Self::Bool => is_one_of(["f", "false", "0", "no", "off"]).then_some(false)?.into(),
            Self::Int2 | Self::Int4 | Self::Int8 => text.trim().parse::<i64>().ok()?.into(),
            Self::Float4 | Self::Float8 => text.trim().parse::<f64>().ok()?.into(),
            Self::Bytea => from_hexadecimal(text.strip_prefix("\\x")?)?.into(),
            Self::Date | Self::Time | Self::Timestamp => without_zone(text).into(),
            _ => text.into(),
        })
    }

    fn decode_binary(self, bytes: &[u8]) -> Option<Cell> {
        let long = || bytes.try_into().ok().map(i64::from_be_bytes);
        let int = || bytes.try_into().ok().map(i32::from_be_bytes);
        let moment = |micros| EPOCH.checked_add(SignedDuration::from_micros(micros)).ok();
        let spelled = |moment: DateTime| format!("{} {}", moment.date(), moment.time());
        Some(match self {
            Self::Bool => (*<&[u8; 1]>::try_from(bytes).ok()? != [0]).into(),
            Self::Int2 => i16::from_be_bytes(bytes.try_into().ok()?).into(),
            Self::Int4 => int()?.into(),
            Self::Int8 => long()?.into(),
            Self::Float4 => f32::from_bits(int()? as u32).into(),
            Self::Float8 => f64::from_bits(long()? as u64).into(),
            Self::Numeric => numeric_text(bytes)?.into(),
            Self::Uuid => {
                let digits = format!("{:032x}", u128::from_be_bytes(bytes.try_into().ok()?));
                [0..8, 8..12, 12..16, 16..20, 20..32].map(|part| &digits[part]).join("-").into()
            }
            Self::Date => {
                moment(i64::from(int()?).checked_mul(MICROS_PER_DAY)?)?.date().to_string().into()
            }
            Self::Time => {
                Time::MIN.checked_add(SignedDuration::from_micros(long()?)).ok()?.to_string().into()
            }
            Self::Timestamp => spelled(moment(long()?)?).into(),
            Self::TimestampTz => (spelled(moment(long()?)?) + "+00:00").into(),
            Self::Interval => interval_text(bytes)?.into(),
            Self::Bytea => bytes.into(),
            Self::Text | Self::Char | Self::Varchar => str::from_utf8(bytes).ok()?.into(),
        })
    }
}

/// JDBC adds its own zone to dates and times, and relies on a type that has none to ignore it.
pub fn without_zone(text: &str) -> &str {
    let is_offset = |offset: &str| {
        matches!(offset.len(), 2 | 5 | 8)
            && offset.bytes().all(|byte| byte.is_ascii_digit() || byte == b':')
    };
    let is_moment = |moment: &str| {
        moment.parse::<DateTime>().is_ok()
            || (moment.contains(':') && moment.parse::<Time>().is_ok())
    };
    match text.rsplit_once(['+', '-']) {
        Some((moment, offset)) if is_offset(offset) && is_moment(moment.trim_end()) => {
            moment.trim_end()
        }
        _ => text,
    }
}

/// Whether a value of this type can be read in binary. One of no given type gets that of its place.
pub fn is_readable_in_binary(oid: u32) -> bool {
    /// No type, `name`, `json` and `unknown`. The binary form of the last three is their text.
    const OTHERS: [u32; 4] = [0, 19, 114, 705];
    PgType::with_oid(oid).is_some() || OTHERS.contains(&oid)
}

/// Microseconds, days and months, as DAY TO SECOND. That has no room for months.
fn interval_text(bytes: &[u8]) -> Option<String> {
    let (micros, rest) = bytes.split_first_chunk::<8>()?;
    let (days, months) = rest.split_first_chunk::<4>()?;
    if *months != [0_u8; 4] {
        return None;
    }
    let of_days = i64::from(i32::from_be_bytes(*days)).checked_mul(MICROS_PER_DAY)?;
    let total = of_days.checked_add(i64::from_be_bytes(*micros))?;
    let (sign, size) = (if total < 0 { "-" } else { "" }, total.checked_abs()?);
    let time = Time::MIN.checked_add(SignedDuration::from_micros(size % MICROS_PER_DAY)).ok()?;
    Some(format!("{sign}{} {time}", size / MICROS_PER_DAY))
}

fn from_hexadecimal(digits: &str) -> Option<Vec<u8>> {
    let byte = |at| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok();
    (0..digits.len()).step_by(2).map(byte).collect()
}

/// Groups of four digits, after their count, the first one's power of 10,000, the sign and the
/// scale.
fn binary_numeric(text: &str) -> Option<Vec<u8>> {
    let (sign, unsigned) =
        text.strip_prefix('-').map_or((0, text), |rest| (NUMERIC_NEGATIVE, rest));
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let (before, after) = (whole.len().next_multiple_of(4), fraction.len().next_multiple_of(4));
    let digits = format!("{whole:0>before$}{fraction:0<after$}");
    let group = |at| digits.get(at..at + 4)?.parse::<u16>().ok();
    let groups: Vec<u16> = (0..digits.len()).step_by(4).map(group).collect::<Option<_>>()?;
    let first = groups.iter().position(|group| *group > 0).unwrap_or(0);
    let kept =
        &groups[first..groups.iter().rposition(|group| *group > 0).map_or(0, |last| last + 1)];
    let weight = if kept.is_empty() { 0 } else { (before / 4) as i16 - 1 - first as i16 };
    let header = [kept.len() as u16, weight as u16, sign, fraction.len() as u16];
    Some(header.iter().chain(kept).flat_map(|word| word.to_be_bytes()).collect())
}

fn numeric_text(bytes: &[u8]) -> Option<String> {
    /// Far more than any type here holds.
    const MAX_GROUPS: i32 = 100;
    let words: Vec<u16> =
        bytes.as_chunks().0.iter().map(|word| u16::from_be_bytes(*word)).collect();
    let [count, weight, sign, scale, groups @ ..] = &words[..] else { return None };
    let (weight, scale) = (i32::from(*weight as i16), usize::from(*scale));
    let is_sound =
        usize::from(*count) == groups.len() && groups.iter().all(|group| *group < 10_000);
    (is_sound
        && weight < MAX_GROUPS
        && scale < 4 * MAX_GROUPS as usize
        && sign & !NUMERIC_NEGATIVE == 0)
        .then_some(())?;
    let group = |power: i32| {
        let given = usize::try_from(weight - power).ok().and_then(|at| groups.get(at));
        format!("{:04}", given.unwrap_or(&0))
    };
    let whole: String = (0..=weight.max(0)).rev().map(group).collect();
    let whole = &whole[whole.find(|digit| digit != '0').unwrap_or(whole.len() - 1)..];
    let fraction: String = (1..=scale.div_ceil(4) as i32).map(|place| group(-place)).collect();
    let (minus, point) = (if *sign == 0 { "" } else { "-" }, if scale == 0 { "" } else { "." });
    Some(format!("{minus}{whole}{point}{}", &fraction[..scale]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_numeric_is_in_base_10_000() {
        let words =
            |words: &[u16]| words.iter().flat_map(|word| word.to_be_bytes()).collect::<Vec<u8>>();
        for (text, binary) in [
            ("-12345.60", words(&[3, 1, NUMERIC_NEGATIVE, 2, 1, 2345, 6000])),
            ("0.00007", words(&[1, -2_i16 as u16, 0, 5, 7000])),
            ("100000000", words(&[1, 2, 0, 0, 1])),
            ("0.0", words(&[0, 0, 0, 1])),
        ] {
            assert_eq!(binary_numeric(text).as_ref(), Some(&binary), "{text}");
            assert_eq!(numeric_text(&binary).as_deref(), Some(text));
        }
    }

    #[test]
    fn only_a_zone_is_taken_off() {
        let cut =
            ["2020-01-02 +01", "2020-01-02 03:04:05.5-08:30", "03:04:05+00", "2020-01-02", "7-11"];
        let left = ["2020-01-02", "2020-01-02 03:04:05.5", "03:04:05", "2020-01-02", "7-11"];
        assert_eq!(cut.map(without_zone), left);
    }
}
