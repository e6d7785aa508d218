//! Conversions between types, and between values and text.

mod cast;
mod fit;
pub(super) mod parse;
pub(super) mod print;

pub(super) use cast::{Cast, check_castable};
pub use cast::{cast_column, cast_value};
pub(super) use fit::fit_interval;
pub use fit::{fit_text, is_latin, latin_code};
pub use parse::parse_value;
