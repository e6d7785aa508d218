//! A value as a program sees it: in a result, or as a parameter.

use std::fmt;

use amp::{DataType, Value};

use super::TypeKind;

/// One value of a result, or of a parameter. `into()` makes one from a Rust value, and from `None`
/// makes NULL.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Cell {
    /// SQL's NULL.
    Null,
    /// A BOOLEAN.
    Boolean(bool),
    /// A BYTEINT, SMALLINT, INTEGER or BIGINT.
    Integer(i64),
    /// A FLOAT.
    Float(f64),
    /// Text, or a value of any other type written out exactly: `12.50`, `2024-01-31`.
    Text(String),
    /// A parameter for a BYTE, VARBYTE or BLOB. A result has these as text, in hexadecimal.
    Bytes(Vec<u8>),
    /// A parameter that keeps its type wherever it stands, written as in a literal of that kind:
    /// `12.50`, `2024-01-31 08:00:00+01:00`. An interval is `YEAR TO MONTH` or `DAY TO SECOND`.
    Typed(TypeKind, String),
}

impl Cell {
    pub(crate) fn new(value: Value, ty: DataType) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Bool(value) => Self::Boolean(value),
            Value::Int(value) if ty.is_integer() => Self::Integer(value as i64),
            Value::Float(value) => Self::Float(value),
            other => Self::Text(other.to_text(ty)),
        }
    }
}

macro_rules! cell_from {
    ($($variant:ident: $($source:ty),*;)*) => {$($(
        impl From<$source> for Cell {
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        }
    )*)*};
}

cell_from! {
    Boolean: bool;
    Integer: i8, i16, i32, i64, u8, u16, u32;
    Float: f32, f64;
    Text: &str, &String, String;
    Bytes: &[u8], Vec<u8>;
}

/// A number beyond BIGINT goes as text, as other decimals do.
macro_rules! cell_from_wide {
    ($($source:ty),*) => {$(
        impl From<$source> for Cell {
            fn from(value: $source) -> Self {
                i64::try_from(value).map_or_else(|_| Self::Text(value.to_string()), Self::Integer)
            }
        }
    )*};
}

cell_from_wide!(u64, usize, i128);

impl<const N: usize> From<&[u8; N]> for Cell {
    fn from(bytes: &[u8; N]) -> Self {
        Self::Bytes(bytes.to_vec())
    }
}

impl<T: Into<Cell>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.pad("NULL"),
            Self::Boolean(value) => value.fmt(f),
            Self::Integer(value) => value.fmt(f),
            Self::Float(value) => value.fmt(f),
            Self::Text(value) | Self::Typed(_, value) => value.fmt(f),
            Self::Bytes(bytes) => bytes.iter().try_for_each(|byte| write!(f, "{byte:02X}")),
        }
    }
}
