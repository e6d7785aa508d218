//! A TOML file whose values know their places, and the list of the mistakes found in it.
//!
//! A reader that meets a mistake records it and goes on, so that one run reports them all.

use std::cell::RefCell;
use std::ops::Range;

use parser::Span;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::error::{Code, Error};
use crate::frontend::script::Source;
use crate::render::output::{Failure, Place};

pub struct Document {
    pub source: Source,
    mistakes: RefCell<Vec<Failure>>,
}

/// One value of the document.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub document: &'a Document,
    /// The key under which it stands, or its list does.
    pub key: &'a str,
    pub key_span: Span,
    pub span: Span,
    pub value: &'a DeValue<'a>,
}

/// A table whose keys have been checked.
pub struct Fields<'a>(Vec<Node<'a>>);

/// More would only repeat themselves, and each costs a pass over the file.
const MAX_MISTAKES: usize = 25;

pub fn mistake(message: impl Into<String>) -> Error {
    Error::new(Code::BadExperiment, message)
}

impl Document {
    pub fn new(mut source: Source) -> Self {
        source.text = source.text.replace("\r\n", "\n");
        Self { source, mistakes: RefCell::default() }
    }

    /// `None` if the text is not TOML, or if `read` gives none.
    pub fn read<T>(&self, read: impl FnOnce(Node) -> Option<T>) -> Option<T> {
        match DeTable::parse(&self.source.text) {
            Ok(table) => {
                let (value, span) = (DeValue::Table(table.into_inner()), Span::default());
                read(Node { document: self, key: "The file", key_span: span, span, value: &value })
            }
            Err(cause) => {
                let error =
                    mistake(format!("This is not valid TOML: {}.", cause.message().trim_end()));
                self.refuse(cause.span().map(span).unwrap_or_default(), error);
                None
            }
        }
    }

    pub fn failure(&self, span: Span, error: Error) -> Failure {
        let Source { name, text, .. } = &self.source;
        let text = &parser::script::mask_quoted_passwords(text);
        Failure::at(error.unplaced().at(span), Place { file: name, line: 1, before: "", text })
    }

    pub fn refuse(&self, span: Span, error: Error) {
        if !self.is_hopeless() {
            self.record(self.failure(span, error));
        }
    }

    /// Keeps one mistake for each place, since a script is checked for each value of its variables.
    pub fn record(&self, failure: Failure) {
        let is_known =
            |known: &Failure| known.position().is_some() && known.position() == failure.position();
        if !self.is_hopeless() && !self.mistakes.borrow().iter().any(is_known) {
            self.mistakes.borrow_mut().push(failure);
        }
    }

    pub fn has_mistakes(&self) -> bool {
        !self.mistakes.borrow().is_empty()
    }

    pub fn is_hopeless(&self) -> bool {
        self.mistakes.borrow().len() >= MAX_MISTAKES
    }

    /// In the order of their lines.
    pub fn take_mistakes(&self) -> Vec<Failure> {
        let mut mistakes = self.mistakes.take();
        mistakes.sort_by(|a, b| a.position().cmp(&b.position()));
        mistakes
    }

    pub fn line(&self, span: Span) -> usize {
        1 + Span::new(0, span.start).text(&self.source.text).matches('\n').count()
    }
}

fn span(range: Range<usize>) -> Span {
    Span::new(range.start, range.end)
}

impl<'a> Node<'a> {
    /// Records a mistake in the value.
    pub fn refuse<T>(self, error: Error) -> Option<T> {
        self.document.refuse(self.span, error);
        None
    }

    pub fn refuse_key<T>(self, error: Error) -> Option<T> {
        self.document.refuse(self.key_span, error);
        None
    }

    pub fn expected<T>(self, what: &str) -> Option<T> {
        let found = match self.value {
            DeValue::String(_) => "text",
            DeValue::Integer(_) => "a whole number",
            DeValue::Float(_) => "a fraction",
            DeValue::Boolean(_) => "true or false",
            DeValue::Datetime(_) => "a date",
            DeValue::Array(_) => "a list",
            DeValue::Table(_) => "a table",
        };
        self.refuse(mistake(format!("{} takes {what}, not {found}.", self.key)))
    }

    pub fn text(self) -> Option<&'a str> {
        self.value.as_str().or_else(|| self.expected("text in quotes"))
    }

    /// The items of a list. Any other value stands for a list of one.
    pub fn items(self) -> Vec<Self> {
        let DeValue::Array(items) = self.value else { return vec![self] };
        items.iter().map(|item| self.holding(item)).collect()
    }

    /// The entries of a table, in the file's order.
    pub fn entries(self) -> Vec<Self> {
        let Some(table) = self.value.as_table().or_else(|| self.expected("a table")) else {
            return Vec::new();
        };
        let entries = table.iter().map(|(key, value)| Self {
            key: key.get_ref(),
            key_span: span(key.span()),
            ..self.holding(value)
        });
        let mut entries: Vec<Self> = entries.collect();
        entries.sort_by_key(|entry| entry.key_span.start);
        entries
    }

    /// A table that may hold these keys and no others.
    pub fn fields(self, known: &[&str]) -> Fields<'a> {
        let mut entries = self.entries();
        entries.retain(|entry| {
            let is_known = known.contains(&entry.key);
            if !is_known {
                let error = mistake(format!("There is no key named {}.", entry.key))
                    .with_hint(format!("The keys here are {}.", known.join(", ")));
                entry.refuse_key::<()>(error.suggesting(entry.key, known));
            }
            is_known
        });
        Fields(entries)
    }

    fn holding(self, value: &'a Spanned<DeValue<'a>>) -> Self {
        Self { span: span(value.span()), value: value.get_ref(), ..self }
    }
}

impl<'a> Fields<'a> {
    pub fn get(&self, key: &str) -> Option<Node<'a>> {
        self.0.iter().find(|entry| entry.key == key).copied()
    }

    pub fn items(&self, key: &str) -> Vec<Node<'a>> {
        self.get(key).map(Node::items).unwrap_or_default()
    }

    pub fn entries(&self, key: &str) -> Vec<Node<'a>> {
        self.get(key).map(Node::entries).unwrap_or_default()
    }
}
