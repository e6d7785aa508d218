//! The part of the public API that is built on the engine: what a program calls in place of a dot
//! command.

mod advice;
mod findings;
mod load;
mod report;
mod script;
mod spread;

pub use advice::{Advice, AdviceOptions};
pub use findings::Finding;
pub use load::LoadOptions;
pub use report::Report;
pub use script::Script;
pub use spread::Spread;

use crate::error::{Code, Error, Result};
use crate::render::output::Failure;

/// Reads an option that is given as a word.
fn chosen<T>(
    word: &Option<String>,
    expected: &str,
    read: impl Fn(&str) -> Option<T>,
) -> Result<Option<T>> {
    let refusal =
        |word| Error::new(Code::BadSetting, format!("Expected {expected}, not '{word}'."));
    word.as_deref().map(|word| read(word).ok_or_else(|| refusal(word))).transpose()
}

/// The error, with its place in a script as part of its hint.
fn located(failure: Failure) -> Error {
    let Some((file, line, _)) = failure.position() else { return failure.error.unplaced() };
    let hint = format!("{} It is at line {line} of {file}.", failure.error.hint().unwrap_or(""));
    failure.error.unplaced().with_hint(hint.trim_start())
}
