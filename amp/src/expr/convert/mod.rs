//! Conversions between types, and between values and text.

mod cast;
pub(super) mod parse;
pub(super) mod print;

pub(super) use cast::{Cast, check_castable, fit_interval};
pub use cast::{cast_column, cast_value, fit_text, is_latin};
pub use parse::parse_value;
