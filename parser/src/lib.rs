//! SQL and BTEQ text to a syntax tree with byte spans. It knows no catalog.
//!
//! [`script::split`] cuts a script into requests and dot commands; [`parse_request`] and
//! [`script::parse_command`] read them. Spans count from the start of the text given to each call.
//!
//! This crate is internal to ampsim: its API may change in any release.

pub mod ast;
mod error;
mod feature;
mod grammar;
mod highlight;
mod keywords;
mod lexer;
mod literals;
pub mod script;
mod shape;
mod span;
mod spelling;
#[cfg(test)]
mod tests;

pub use error::{SyntaxError, SyntaxErrorKind};
pub use feature::Feature;
pub use grammar::{
    parse_data_type, parse_expression, parse_object_name, parse_query, parse_request, stored,
};
pub use highlight::{TokenClass, highlight};
pub use keywords::{
    is_reserved, keywords, quote_identifier, quote_string, teradata_reserved_words,
};
pub use lexer::without_comments;
pub use literals::Literals;
pub use shape::Shape;
pub use span::Span;
pub use spelling::{Foreign, Spelling};

/// The most levels of nesting. Each parenthesis counts, and so does each link in a chain of joins
/// or of operators other than AND, OR and the set operators.
pub const MAX_DEPTH: usize = 2_000;

/// The most bytes in one request.
pub const MAX_REQUEST_BYTES: usize = 64 << 20;

/// The most words, literals and symbols in one request.
pub const MAX_TOKENS: usize = 8_000_000;
