//! What the compilers of all kinds of format share in reading its text.

use crate::{Code, DataType, Error};

/// The most characters that a format may describe.
pub(super) const MAX_WIDTH: usize = 64_000;

pub fn invalid(format: &str, ty: DataType) -> Error {
    Error::new(Code::InvalidFormat, format!("Invalid FORMAT string '{format}' for {ty}."))
}

/// Takes `token` off the front of `text`, in any case, and gives it as it was written.
pub(super) fn take<'a>(text: &mut &'a str, token: &str) -> Option<&'a str> {
    let (head, rest) =
        text.split_at_checked(token.len()).filter(|(head, _)| head.eq_ignore_ascii_case(token))?;
    *text = rest;
    Some(head)
}

/// The phrase in upper case with its repeats written out: `(n)`, or `(I)` and `(F)` for the
/// type's whole and fractional digits.
pub(super) fn expand(phrase: &str, ty: DataType) -> Option<Vec<char>> {
    let (precision, scale) = ty.digits().unwrap_or((15, 0));
    let phrase = phrase.trim().to_ascii_uppercase();
    let mut expanded = Vec::new();
    let mut rest = phrase.chars();
    while let Some(character) = rest.next() {
        if character != '(' {
            expanded.push(character);
            continue;
        }
        let (count, after) = rest.as_str().split_once(')')?;
        let count = match count {
            "I" => precision.saturating_sub(scale).into(),
            "F" => scale.into(),
            digits => digits
                .parse()
                .ok()
                .filter(|count: &usize| count.saturating_add(expanded.len()) <= MAX_WIDTH)?,
        };
        let repeated = expanded.pop()?;
        expanded.extend(std::iter::repeat_n(repeated, count));
        rest = after.chars();
    }
    (!expanded.is_empty()).then_some(expanded)
}
