//! Reads a command's arguments in turn. Each error is underlined, and shows the command's usage.

use std::str::FromStr;
use std::sync::Arc;

use parser::Span;
use parser::ast::{Ident, ObjectName};
use parser::script::{Argument, OtherCommand};

use super::DotCommand;
use crate::error::{Error, Result};
use crate::render::output::Place;
use crate::sql::catalog::{SessionCatalog, Table};

/// One use of a command.
pub struct Call<'a> {
    pub command: &'a OtherCommand,
    /// For [`Shell::report`](super::Shell::report).
    pub place: Place<'a>,
    definition: &'static DotCommand,
    unread: &'a [Argument],
}

impl<'a> Call<'a> {
    pub(super) fn new(
        definition: &'static DotCommand,
        command: &'a OtherCommand,
        place: Place<'a>,
    ) -> Self {
        Self { command, place, definition, unread: &command.arguments }
    }

    pub fn is_at_end(&self) -> bool {
        self.unread.is_empty()
    }

    pub fn end(&self) -> Result<()> {
        if self.is_at_end() { Ok(()) } else { Err(self.expected("the end of the command")) }
    }

    /// Takes a keyword or a symbol, or a phrase of them, if all of it comes next.
    pub fn eat(&mut self, phrase: &str) -> bool {
        let after = phrase.split(' ').try_fold(self.unread, |unread, word| {
            let (next, rest) = unread.split_first()?;
            (!next.quoted && next.text.eq_ignore_ascii_case(word)).then_some(rest)
        });
        after.inspect(|after| self.unread = after).is_some()
    }

    pub fn expect(&mut self, word: &str) -> Result<()> {
        if self.eat(word) { Ok(()) } else { Err(self.expected(word)) }
    }

    /// A name or a path, in quotes or not.
    pub fn word(&mut self, what: &str) -> Result<&'a Argument> {
        self.take(|next| (!is_punctuation(next)).then_some(next)).ok_or_else(|| self.expected(what))
    }

    pub fn number<T: FromStr>(&mut self, what: &str) -> Result<T> {
        self.take(|next| next.text.replace('_', "").parse().ok()).ok_or_else(|| self.expected(what))
    }

    /// An option's value, with or without `=` before it.
    pub fn value<T>(&mut self, what: &str, read: impl FnOnce(&str) -> Option<T>) -> Result<T> {
        self.eat("=");
        self.take(|next| read(&next.text)).ok_or_else(|| self.expected(what))
    }

    /// Names in parentheses.
    pub fn columns(&mut self) -> Result<Vec<Ident>> {
        self.expect("(")?;
        let mut names = Vec::new();
        while names.is_empty() || self.eat(",") {
            let name = self.word("a column")?;
            names.push(Ident::new(&name.text, name.span));
        }
        self.expect(")").map(|()| names)
    }

    pub fn table(&mut self, catalog: &SessionCatalog) -> Result<Arc<Table>> {
        let name = self.object_name()?;
        catalog.table_named(&name).cloned().map_err(|error| error.unplaced().at(name.span()))
    }

    /// The name of a table that need not exist.
    pub fn object_name(&mut self) -> Result<ObjectName> {
        let first = self.word("a table")?;
        let mut span = first.span;
        // Quotes part a name such as "my db"."t" into arguments that touch.
        while let Some(next) =
            self.take(|next| (next.span.start == span.end && !is_punctuation(next)).then_some(next))
        {
            span = span.to(next.span);
        }
        let written =
            Some(span.text(self.place.text)).filter(|text| !text.is_empty()).unwrap_or(&first.text);
        // The blanks make the name's spans those of the command.
        let name = parser::parse_object_name(&(" ".repeat(span.start) + written));
        name.map_err(|error| Error::from(error).unplaced().at(span))
    }

    /// All the arguments, as the text of a request.
    pub fn sql(&self) -> Result<&'a str> {
        if self.command.arguments.is_empty() {
            Err(self.expected("a request"))
        } else {
            Ok(&self.command.rest)
        }
    }

    /// Moves an error from its place in [`Call::sql`] to that place in the command.
    pub fn in_command(&self, error: Error) -> Error {
        let start = self.command.arguments.first().map_or(0, |first| first.span.start);
        match error.span() {
            Some(span) => error.unplaced().at(Span::new(start + span.start, start + span.end)),
            None => error,
        }
    }

    pub fn expected(&self, what: &str) -> Error {
        let end = Span::new(self.place.text.len(), self.place.text.len());
        let (found, span) = match self.unread.first() {
            Some(next) => (format!("'{}'", next.text), next.span),
            None => ("the end of the command".to_owned(), end),
        };
        let DotCommand { name, usage, .. } = self.definition;
        Error::syntax(format!("expected {what}, found {found}"))
            .with_hint(format!("Usage: .{name} {usage}"))
            .at(span)
    }

    fn take<T>(&mut self, read: impl FnOnce(&'a Argument) -> Option<T>) -> Option<T> {
        let (next, rest) = self.unread.split_first()?;
        read(next).inspect(|_| self.unread = rest)
    }
}

fn is_punctuation(argument: &Argument) -> bool {
    !argument.quoted && matches!(argument.text.as_str(), "=" | "," | "(" | ")")
}
