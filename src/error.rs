//! Why a request failed: a code from the one table of errors, the place in the text, and a way out.

use std::fmt;
use std::ops::Range;

pub(crate) use amp::Code;
use parser::{Span, SyntaxError, SyntaxErrorKind};

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, with Teradata's error code where one exists.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Detail>);

/// Boxed, so that a `Result` is no larger than its value.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Detail {
    code: Code,
    message: String,
    span: Option<Range<usize>>,
    hint: Option<String>,
}

impl Error {
    /// Teradata's number for the failure, or one of ampsim's own, from 9900 up.
    pub fn code(&self) -> u16 {
        self.0.code.number()
    }

    /// The five characters by which the SQL standard knows it, or else T and its code.
    pub fn sqlstate(&self) -> String {
        self.0.code.sqlstate()
    }

    /// What went wrong, without the code.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The bytes of the request's text that are at fault.
    pub fn span(&self) -> Option<Range<usize>> {
        self.0.span.clone()
    }

    /// What might put it right, such as the name that was probably meant.
    pub fn hint(&self) -> Option<&str> {
        self.0.hint.as_deref()
    }

    pub(crate) fn new(code: Code, message: impl Into<String>) -> Self {
        Self(Box::new(Detail { code, message: message.into(), span: None, hint: None }))
    }

    /// Refuses a feature by name.
    pub(crate) fn unsupported(feature: impl fmt::Display) -> Self {
        amp::Error::unsupported(feature).into()
    }

    /// Reports a bug in ampsim rather than in the request.
    pub(crate) fn internal(detail: impl fmt::Display) -> Self {
        amp::Error::internal(detail).into()
    }

    /// A statement that parses, but breaks a rule for which Teradata has no code of its own.
    pub(crate) fn syntax(detail: impl fmt::Display) -> Self {
        let mut message = format!("Syntax error: {detail}");
        if !message.ends_with('?') {
            message.push('.');
        }
        Self::new(Code::Syntax, message)
    }

    pub(crate) fn is(&self, code: Code) -> bool {
        self.0.code == code
    }

    /// Places the error, unless a narrower place is already known.
    pub(crate) fn at(mut self, span: Span) -> Self {
        self.0.span.get_or_insert(span.range());
        self
    }

    /// Forgets the place, which lies in other text than the request's: a view's, say, or a macro's.
    pub(crate) fn unplaced(mut self) -> Self {
        self.0.span = None;
        self
    }

    /// The same code, with another message.
    pub(crate) fn reworded(&self, message: String) -> Self {
        Self::new(self.0.code, message)
    }

    pub(crate) fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.0.hint = Some(hint.into());
        self
    }

    /// Hints at the candidate nearest to a mistyped name, if one is near.
    pub(crate) fn suggesting<S: AsRef<str>>(
        self,
        name: &str,
        candidates: impl IntoIterator<Item = S>,
    ) -> Self {
        match nearest(name, candidates) {
            Some(meant) => self.with_hint(format!("Did you mean {}?", meant.as_ref())),
            None => self,
        }
    }
}

/// The first of the candidates that the fewest slips turn into `name`, allowing one in three
/// letters.
pub(crate) fn nearest<S: AsRef<str>>(
    name: &str,
    candidates: impl IntoIterator<Item = S>,
) -> Option<S> {
    let name = name.to_lowercase();
    let allowed = name.chars().count().div_ceil(3).min(4);
    candidates
        .into_iter()
        .filter(|candidate| candidate.as_ref().len().abs_diff(name.len()) <= 4 * allowed)
        .map(|candidate| {
            (strsim::osa_distance(&name, &candidate.as_ref().to_lowercase()), candidate)
        })
        .filter(|(slips, _)| *slips <= allowed)
        .min_by_key(|(slips, _)| *slips)
        .map(|(_, candidate)| candidate)
}

impl From<amp::Error> for Error {
    fn from(error: amp::Error) -> Self {
        Self::new(error.code, error.message)
    }
}

impl From<SyntaxError> for Error {
    fn from(SyntaxError { span, message, kind }: SyntaxError) -> Self {
        let sentence = |code| {
            if message.starts_with("ampsim") {
                return Self::new(code, format!("{message}."));
            }
            let mut letters = message.chars();
            let first = letters.next().into_iter().flat_map(char::to_uppercase);
            Self::new(code, first.chain(letters).chain(['.']).collect::<String>())
        };
        match kind {
            SyntaxErrorKind::Syntax => Self::syntax(&message),
            SyntaxErrorKind::Unsupported => sentence(Code::Unsupported),
            SyntaxErrorKind::Limit => sentence(Code::LimitExceeded),
        }
        .at(span)
    }
}

/// An error whose message is the code's meaning.
impl From<Code> for Error {
    fn from(code: Code) -> Self {
        Self::new(code, code.meaning())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.code(), self.message())
    }
}

impl std::error::Error for Error {}

#[cfg(test)]
mod tests {
    use super::nearest;

    #[test]
    fn a_near_name_is_suggested_and_a_far_one_is_not() {
        assert_eq!(nearest("ORDRES", ["part", "orders", "order_lines"]), Some("orders"));
        assert_eq!(nearest("customer", ["part", "orders"]), None);
    }
}
