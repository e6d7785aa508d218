//! A way to write a listing as a table of its columns: each one's name, type and value.

use amp::{Charset, DataType, Value};

use crate::engine::outcome::Listing;

pub const INTEGER: DataType = DataType::Integer;
pub const BIGINT: DataType = DataType::BigInt;
pub const FLOAT: DataType = DataType::Float;
pub const TIMESTAMP: DataType = DataType::Timestamp { precision: 6, zoned: false };
/// A flag or a short code, with no pad.
pub const CODE: DataType = DataType::varchar(2);

/// Names and other text of users', compared without regard to case in either mode.
pub fn text(length: u32) -> DataType {
    DataType::varchar(length).with_charset(Charset::Unicode)
}

pub fn name() -> DataType {
    text(128)
}

pub fn flag(yes: bool) -> &'static str {
    if yes { "Y" } else { "N" }
}

pub fn count(number: usize) -> u64 {
    number as u64
}

/// `listing!(for pattern in items => "Name": type => value, ...)`.
macro_rules! listing {
    (for $item:pat in $items:expr => $($name:literal: $ty:expr => $value:expr),+ $(,)?) => {
        $crate::engine::dictionary::listing::build(
            &[$(($name, $ty)),+],
            IntoIterator::into_iter($items)
                .map(|$item| vec![$(amp::Value::from($value)),+])
                .collect(),
        )
    };
}
pub(crate) use listing;

pub fn build(columns: &[(&str, DataType)], rows: Vec<Vec<Value>>) -> Listing {
    Listing { columns: columns.iter().map(|(name, ty)| ((*name).to_owned(), *ty)).collect(), rows }
}
