//! Lays the values of any type along a line of whole positions, in their order.

use amp::decimal::Rounding;
use amp::key::value_key;
use amp::temporal::{
    MAX_DAYS, MICROS_PER_DAY, MICROS_PER_SECOND, MIN_DAYS, pack_zoned, unpack_zoned,
};
use amp::{DataType, IntervalField, Number, Value, parse_value};

use super::spelling::{Spelling, Symbols};

/// 2020-01-01, where made-up dates begin.
const FIRST_DAY: i64 = 18_262;
/// A FLOAT holds every whole number up to this.
const EXACT_FLOATS: f64 = 1e15;
/// The position of zero.
const MIDDLE: u128 = 1 << 127;

pub struct Axis {
    ty: DataType,
    scale: Scale,
}

enum Scale {
    /// Multiples of a unit of the physical value.
    Steps(i128),
    /// So many positions from one whole number to the next.
    Float(f64),
    Spelled(Spelling),
}

impl Axis {
    /// Its values look like the `examples`, and lie close enough for `needed` to fit between them,
    /// if they can.
    pub fn new(ty: DataType, examples: &[&Value], needed: usize) -> Self {
        let scale = if let Some(length) = string_length(ty) {
            let examples: Vec<Symbols> = examples.iter().map(|example| symbols(example)).collect();
            Scale::Spelled(Spelling::new(&examples, length, needed))
        } else if ty == DataType::Float {
            Scale::Float(float_density(examples, needed))
        } else {
            Scale::Steps(unit(ty, examples, needed))
        };
        Self { ty, scale }
    }

    pub fn position(&self, value: &Value) -> u128 {
        let steps = match &self.scale {
            Scale::Steps(unit) => physical(value, self.ty).div_euclid(*unit),
            Scale::Float(density) => (value.as_float().unwrap_or(0.0) * density).round() as i128,
            Scale::Spelled(spelling) => return spelling.position(&symbols(value)),
        };
        steps as u128 ^ MIDDLE
    }

    /// As a comparison key. `None` if the type has no value there.
    pub fn value(&self, position: u128) -> Option<Value> {
        let steps = (position ^ MIDDLE) as i128;
        match &self.scale {
            Scale::Steps(unit) => {
                let (least, greatest) = limits(self.ty);
                let exact =
                    steps.checked_mul(*unit).filter(|exact| (least..=greatest).contains(exact))?;
                Some(match self.ty {
                    DataType::Boolean => Value::Bool(exact == 1),
                    ty if ty.is_number() => {
                        Number::from_unscaled(exact, ty.fixed_point().scale()?).to_value(ty).ok()?
                    }
                    ty if ty.is_zoned() => Value::Int(pack_zoned(exact as i64, 0)),
                    _ => Value::Int(exact),
                })
            }
            Scale::Float(density) => Some(Value::Float(steps as f64 / density)),
            Scale::Spelled(spelling) => Some(string(&spelling.string(position)?, self.ty)),
        }
    }

    /// Where made-up numbers and times begin.
    pub fn origin(&self) -> u128 {
        match (&self.scale, self.ty) {
            (_, DataType::Date) => MIDDLE + FIRST_DAY as u128,
            (Scale::Steps(unit), DataType::Timestamp { .. }) => {
                MIDDLE + (i128::from(FIRST_DAY * MICROS_PER_DAY) / unit) as u128
            }
            _ => MIDDLE + 1,
        }
    }
}

/// The most characters or bytes in a value, if the type is one of strings.
pub fn string_length(ty: DataType) -> Option<usize> {
    match ty {
        DataType::Text(text) => Some(text.length as usize),
        DataType::Byte(length) | DataType::VarByte(length) | DataType::Blob(length) => {
            Some(length as usize)
        }
        _ => None,
    }
}

pub fn symbols(value: &Value) -> Symbols {
    match value {
        Value::Text(text) => text.chars().map(u32::from).collect(),
        Value::Bytes(bytes) => bytes.iter().map(|byte| u32::from(*byte)).collect(),
        _ => Vec::new(),
    }
}

/// As a comparison key.
pub fn string(symbols: &[u32], ty: DataType) -> Value {
    let value = if ty.is_text() {
        Value::Text(symbols.iter().filter_map(|symbol| char::from_u32(*symbol)).collect())
    } else {
        Value::Bytes(symbols.iter().map(|symbol| *symbol as u8).collect())
    };
    value_key(&value, ty)
}

/// The equal value of another type, if that has one.
pub fn carried(value: &Value, from: DataType, to: DataType) -> Option<Value> {
    match value {
        Value::Text(text) if to.is_text() => {
            Some(value.clone()).filter(|_| Some(text.chars().count()) <= string_length(to))
        }
        Value::Bytes(bytes) if to.is_bytes() => {
            Some(value_key(value, to)).filter(|_| Some(bytes.len()) <= string_length(to))
        }
        _ if from == to => Some(value.clone()),
        Value::Int(exact) if from.scale().is_some() && from.scale() == to.scale() => to
            .range()
            .filter(|(least, greatest)| (least..=greatest).contains(&exact))
            .map(|_| value.clone()),
        _ => parse_value(&value.to_text(from), to).ok(),
    }
}

fn physical(value: &Value, ty: DataType) -> i128 {
    match value {
        Value::Int(packed) if ty.is_zoned() => unpack_zoned(*packed).0.into(),
        Value::Bool(truth) => (*truth).into(),
        Value::Bytes(number) => {
            let (number, (least, greatest)) = (Number::decode(number), limits(ty));
            let unscaled =
                number.to_unscaled(ty.fixed_point().scale().unwrap_or(0), Rounding::HalfEven);
            unscaled.unwrap_or(number.digits().signum() * greatest).clamp(least, greatest)
        }
        _ => value.as_int().unwrap_or(0),
    }
}

fn limits(ty: DataType) -> (i128, i128) {
    let (least, greatest) = match ty {
        DataType::Boolean => (0, 1),
        DataType::Date => (MIN_DAYS, MAX_DAYS),
        DataType::Time { .. } => (0, MICROS_PER_DAY - 1),
        DataType::Timestamp { .. } => {
            (MIN_DAYS * MICROS_PER_DAY, (MAX_DAYS + 1) * MICROS_PER_DAY - 1)
        }
        DataType::Interval(interval) => {
            let most = interval
                .start
                .unit()
                .saturating_mul(10_i64.saturating_pow(interval.precision.into()))
                - 1;
            (-most, most)
        }
        _ => return ty.fixed_point().range().unwrap_or((i128::MIN, i128::MAX)),
    };
    (least.into(), greatest.into())
}

/// The roundest unit, up to a whole number or second, that the examples are multiples of and that
/// leaves room.
fn unit(ty: DataType, examples: &[&Value], needed: usize) -> i128 {
    let second = i128::from(MICROS_PER_SECOND);
    let of_seconds = |digits: u8| (second, (second / 10_i128.pow(digits.min(6).into())).max(1));
    let (mut unit, finest) = match ty {
        DataType::Time { precision, .. } | DataType::Timestamp { precision, .. } => {
            of_seconds(precision)
        }
        DataType::Interval(interval) if interval.end == IntervalField::Second => {
            of_seconds(interval.fraction)
        }
        DataType::Interval(interval) => (interval.end.unit().into(), interval.end.unit().into()),
        _ => (10_i128.pow(ty.fixed_point().scale().unwrap_or(0).into()), 1),
    };
    let exact = || examples.iter().map(|example| physical(example, ty));
    let span = match exact().min().zip(exact().max()) {
        Some((least, greatest)) if least < greatest => greatest.saturating_sub(least),
        _ => limits(ty).1,
    };
    while unit > finest
        && (exact().any(|value| value % unit != 0) || span / unit < needed as i128 - 1)
    {
        unit /= 10;
    }
    unit
}

/// As [`unit`], for FLOAT.
fn float_density(examples: &[&Value], needed: usize) -> f64 {
    let floats = || examples.iter().filter_map(|example| example.as_float());
    let Some((least, greatest)) = floats().reduce(f64::min).zip(floats().reduce(f64::max)) else {
        return 1.0;
    };
    let suits = |density: &f64| {
        floats().all(|value| (value * density).round() / density == value)
            && (least == greatest || (greatest - least) * density >= needed as f64 - 1.0)
    };
    let finest = (EXACT_FLOATS / least.abs().max(greatest.abs())).min(f64::MAX);
    (0..=6)
        .map(|digits| 10_f64.powi(digits))
        .take_while(|density| *density <= finest)
        .find(suits)
        .unwrap_or(finest)
}
