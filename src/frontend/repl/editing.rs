//! What the line editor asks as keys are pressed: how to colour the input, complete it, and when to
//! run it.

use std::borrow::Cow;
use std::fmt::Write;

use anstyle::{AnsiColor, Style};
use parser::{Span, TokenClass};
use rustyline::completion::{Completer, FilenameCompleter};
use rustyline::highlight::{CmdKind, Highlighter};
use rustyline::hint::{Hint, Hinter};
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{Context, Helper};

use super::completion::{self, Completion};
use super::shorthand;
use crate::render::output::styles;
use crate::sql::catalog::SessionCatalog;

pub struct Assistant {
    catalog: SessionCatalog,
}

impl Assistant {
    pub fn new(catalog: SessionCatalog) -> Self {
        Self { catalog }
    }
}

impl Helper for Assistant {}

impl Validator for Assistant {
    fn validate(&self, context: &mut ValidationContext) -> rustyline::Result<ValidationResult> {
        let is_complete = shorthand::expand(context.input()).is_some()
            || parser::script::is_complete(context.input());
        Ok(if is_complete { ValidationResult::Valid(None) } else { ValidationResult::Incomplete })
    }
}

impl Completer for Assistant {
    type Candidate = String;

    fn complete(
        &self,
        input: &str,
        cursor: usize,
        _: &Context,
    ) -> rustyline::Result<(usize, Vec<String>)> {
        match completion::complete(&self.catalog, input, cursor) {
            Completion::Words { start, words } => Ok((start, words)),
            Completion::Path => {
                let (start, paths) = FilenameCompleter::new().complete_path(input, cursor)?;
                Ok((start, paths.into_iter().map(|path| path.replacement).collect()))
            }
        }
    }
}

/// Shown on the empty line of a request that has not ended.
pub struct Reminder(&'static str);

impl Hint for Reminder {
    fn display(&self) -> &str {
        self.0
    }

    fn completion(&self) -> Option<&str> {
        None
    }
}

impl Hinter for Assistant {
    type Hint = Reminder;

    fn hint(&self, input: &str, cursor: usize, _: &Context) -> Option<Reminder> {
        if cursor < input.len() || !input.ends_with('\n') || parser::script::is_complete(input) {
            return None;
        }
        Some(Reminder(if parser::script::is_complete(&format!("{input};")) {
            "  (; runs it, Ctrl-C drops it)"
        } else {
            "  (a quote, comment or bracket is open; Ctrl-C drops it)"
        }))
    }
}

impl Highlighter for Assistant {
    fn highlight<'a>(&self, input: &'a str, _: usize) -> Cow<'a, str> {
        let (mut coloured, mut done) = (String::new(), 0);
        for (class, span) in parser::highlight(input) {
            let (gap, style) = (Span::new(done, span.start).text(input), style(class));
            let _ = write!(coloured, "{gap}{style}{}{style:#}", span.text(input));
            done = span.end;
        }
        (coloured + Span::new(done, input.len()).text(input)).into()
    }

    fn highlight_hint<'a>(&self, hint: &'a str) -> Cow<'a, str> {
        format!("{0}{hint}{0:#}", styles::FAINT).into()
    }

    fn highlight_char(&self, _: &str, _: usize, kind: CmdKind) -> bool {
        kind != CmdKind::MoveCursor
    }
}

fn style(class: TokenClass) -> Style {
    match class {
        TokenClass::Keyword | TokenClass::Command => AnsiColor::Cyan.on_default().bold(),
        TokenClass::String => AnsiColor::Green.on_default(),
        TokenClass::Number => AnsiColor::Magenta.on_default(),
        TokenClass::Hint => AnsiColor::Yellow.on_default(),
        TokenClass::Comment => styles::FAINT,
        TokenClass::Invalid => AnsiColor::Red.on_default(),
        TokenClass::Name | TokenClass::Symbol => Style::new(),
    }
}
