//! Where ampsim is more lenient than Teradata: the tables of rules, and the check that applies
//! them.
//!
//! Whoever meets such a place names the rule to a [`Check`], and never asks about the `strict`
//! setting. Under `strict` the check fails the request, or says to answer as Teradata does. Either
//! way it keeps the place as a [`Departure`], for `.LINT`.

pub mod answers;
pub mod refusals;
mod syntax;
pub mod tables;
pub mod vocabulary;

use std::cell::RefCell;

use parser::Span;

pub use syntax::parts;

use crate::error::{Code, Error, Result};
use crate::sql::settings::Settings;

/// Of one request. Past this, places are still refused but no longer kept.
const MAX_DEPARTURES: usize = 200;

/// A row of a table of rules, with the user's own words filled in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rule {
    /// Teradata's error. `None` if it runs the request, and answers differently.
    pub code: Option<Code>,
    pub message: String,
    /// What to write for Teradata.
    pub hint: String,
}

/// Defines a table of rules. Each row, `name(words) [Code] "message" "hint";`, becomes a function
/// that fills in the words. A row with no code is one that Teradata answers differently.
macro_rules! rules {
    ($(
        $(#[$doc:meta])*
        $name:ident($($word:ident),*) $([$code:ident])? $message:literal $hint:literal;
    )*) => {
        $($(#[$doc])*
        pub fn $name($($word: impl std::fmt::Display),*) -> $crate::sql::strict::Rule {
            let codes: &[$crate::error::Code] = &[$($crate::error::Code::$code)?];
            $crate::sql::strict::Rule {
                code: codes.first().copied(),
                message: format!($message),
                hint: format!($hint),
            }
        })*

        /// Every row, with each word standing for itself.
        #[cfg(test)]
        pub fn all() -> Vec<$crate::sql::strict::Rule> {
            vec![$($name($(concat!("*", stringify!($word), "*")),*)),*]
        }
    };
}
use rules;

/// A place in a request's text that Teradata would refuse, or answer differently.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Departure {
    pub rule: Rule,
    pub span: Span,
}

/// The departures of one request.
#[derive(Debug, Default)]
pub struct Departures(RefCell<Vec<Departure>>);

impl Departures {
    /// In the order of the text.
    pub fn into_sorted(self) -> Vec<Departure> {
        let mut departures = self.0.into_inner();
        departures.sort_by_key(|departure| departure.span.start);
        departures
    }

    fn add(&self, departure: Departure) {
        let mut departures = self.0.borrow_mut();
        // An alias binds its text again, and so does each record of a USING request.
        if departures.len() < MAX_DEPARTURES && !departures.contains(&departure) {
            departures.push(departure);
        }
    }
}

/// Applies the rules to one piece of text. The default is lenient, and keeps nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct Check<'a> {
    is_strict: bool,
    /// `None` for text that is not the user's request.
    departures: Option<&'a Departures>,
    /// The place of every departure, if the text is a macro's.
    call: Option<Span>,
}

impl<'a> Check<'a> {
    pub fn new(is_strict: bool, departures: &'a Departures) -> Self {
        Self { is_strict, departures: Some(departures), call: None }
    }

    /// For ampsim's own SQL, and for a view, which was checked when it was made. Answers still
    /// follow the setting, but nothing is refused or kept.
    pub fn exempt(self) -> Self {
        Self { departures: None, ..self }
    }

    /// For the body of a macro, if the request calls one at `call`.
    pub fn called_at(self, call: Option<Span>) -> Self {
        Self { call, ..self }
    }

    /// The same check, with another list for its departures.
    pub fn keeping_in(self, departures: &'a Departures) -> Self {
        Self { departures: Some(departures), ..self }
    }

    pub fn has_departures(self) -> bool {
        self.departures.is_some_and(|departures| !departures.0.borrow().is_empty())
    }

    /// Reports what Teradata refuses. Under `strict` that is an error.
    pub fn refuse(self, rule: Rule, span: Span) -> Result<()> {
        let fails = self.is_strict && self.departures.is_some();
        let error = fails.then(|| rule.error().at(span));
        self.keep(rule, span);
        error.map_or(Ok(()), Err)
    }

    /// Reports what Teradata answers differently, and tells whether to answer as it does.
    #[must_use]
    pub fn follows(self, rule: Rule, span: Span) -> bool {
        self.keep(rule, span);
        self.is_strict
    }

    fn keep(self, rule: Rule, span: Span) {
        if let Some(departures) = self.departures {
            departures.add(Departure { rule, span: self.call.unwrap_or(span) });
        }
    }
}

/// One of ampsim's own requests that Teradata may refuse, so written that it runs under these
/// settings.
pub fn let_through(sql: &str, settings: &Settings) -> String {
    if settings.strict { format!("/*+ Set(strict off) */ {sql}") } else { sql.to_owned() }
}

impl Rule {
    fn error(&self) -> Error {
        let code = self.code.unwrap_or(Code::Syntax);
        let is_syntax = matches!(code, Code::Syntax | Code::SyntaxExpected);
        let message = if is_syntax {
            format!("Syntax error: {}", self.message)
        } else {
            self.message.clone()
        };
        Error::new(code, message).with_hint(&self.hint)
    }
}
