//! A failure with its place: the file, the line and column, and the text at fault underlined.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::text::printable;
use crate::error::Error;

/// The most characters shown before the fault, of it, and after it.
const CONTEXT_CHARACTERS: usize = 60;

/// Where a request or a command stands.
#[derive(Clone, Copy, Debug)]
pub struct Place<'a> {
    pub file: &'a str,
    pub line: usize,
    /// What comes before it in the file. It is counted, and not shown.
    pub before: &'a str,
    /// The text in which its errors' spans lie.
    pub text: &'a str,
}

/// An error that is ready to show.
#[derive(Clone, Debug)]
pub struct Failure {
    pub error: Error,
    location: Option<Box<Location>>,
}

#[derive(Clone, Debug)]
struct Location {
    file: String,
    line: usize,
    column: usize,
    /// Part of the line, and the bytes of it to underline.
    excerpt: Option<(String, Range<usize>)>,
}

impl Failure {
    pub fn at(error: Error, place: Place) -> Self {
        let parts = error.span().and_then(|span| {
            Some((
                place.text.get(..span.start)?,
                place.text.get(span.clone())?,
                place.text.get(span.end..)?,
            ))
        });
        let before = parts.map_or("", |(before, ..)| before);
        let indent = if before.contains('\n') { "" } else { last_line(place.before) };
        let location = Location {
            file: printable(place.file).into_owned(),
            line: place.line + before.matches('\n').count(),
            column: 1 + indent.chars().count() + last_line(before).chars().count(),
            excerpt: parts.map(|(before, fault, after)| excerpt(last_line(before), fault, after)),
        };
        Self { error, location: Some(Box::new(location)) }
    }

    /// Its file, line and column.
    pub fn position(&self) -> Option<(&str, usize, usize)> {
        self.location
            .as_deref()
            .map(|Location { file, line, column, .. }| (file.as_str(), *line, *column))
    }

    /// For a failure in text that was taken out of `file`: `lines` gives the file's line for each
    /// of the text's, and the first started `indent` columns in.
    pub fn moved(mut self, file: &str, lines: &[usize], indent: usize) -> Self {
        if let Some(location) =
            self.location.as_deref_mut().filter(|located| located.file == printable(file))
        {
            location.column += if location.line == 1 { indent } else { 0 };
            location.line =
                lines.get(location.line.saturating_sub(1)).copied().unwrap_or(location.line);
        }
        self
    }

    pub(super) fn headline(&self) -> String {
        format!("*** Failure {}", printable(&self.error.to_string()))
    }

    /// The lines that follow the headline.
    pub(super) fn detail(&self, coloured: bool) -> String {
        let mut detail = String::new();
        if let Some(Location { file, line, column, excerpt }) = self.location.as_deref() {
            // The renderer would count the column in the excerpt, which is only part of the line.
            detail += &format!(
                "{:indent$}--> {file}:{line}:{column}\n",
                "",
                indent = line.to_string().len()
            );
            if let Some((text, fault)) = excerpt {
                let underline = AnnotationKind::Primary.span(fault.clone());
                let snippet = Snippet::source(text).line_start(*line).annotation(underline);
                let renderer = if coloured { Renderer::styled() } else { Renderer::plain() };
                let group = Group::with_level(Level::ERROR).element(snippet);
                detail += &(renderer.term_width(4 * CONTEXT_CHARACTERS).render(&[group]) + "\n");
            }
        }
        if let Some(hint) = self.error.hint() {
            detail += &format!("    {}\n", printable(hint));
        }
        detail
    }
}

fn last_line(text: &str) -> &str {
    text.rsplit('\n').next().unwrap_or_default()
}

/// The fault's first line with its neighbours, cut to a length that suits any line.
fn excerpt(before: &str, fault: &str, after: &str) -> (String, Range<usize>) {
    let start = before.char_indices().nth_back(CONTEXT_CHARACTERS).map_or(0, |(at, _)| at);
    let mut text = if start > 0 { "...".to_owned() } else { String::new() };
    let mut add = |part: &str| {
        text.push_str(&printable(&part.replace('\t', "    ")));
        text.len()
    };
    let (shown, is_whole) = line_start(fault);
    let underlined = add(&before[start..])..add(shown);
    if is_whole {
        add(line_start(after).0);
    }
    (text, underlined)
}

/// The start of the first line, and whether that is all of the text.
fn line_start(text: &str) -> (&str, bool) {
    let mut characters = text.char_indices().enumerate();
    let end = characters.find(|(count, (_, character))| {
        *count == CONTEXT_CHARACTERS || matches!(character, '\n' | '\r')
    });
    end.map_or((text, true), |(_, (at, _))| (&text[..at], false))
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error, location: None }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}\n{}", self.headline(), self.detail(false).trim_end())
    }
}

#[cfg(test)]
mod tests {
    use parser::Span;

    use super::*;

    fn shown(text: &str, span: Range<usize>) -> String {
        let error = Error::syntax("bad").at(Span::new(span.start, span.end));
        Failure::at(error, Place { file: "job.sql", line: 3, before: "x;\né; ", text }).to_string()
    }

    #[test]
    fn the_column_counts_characters_and_the_underline_counts_cells() {
        let shown = shown("SEL\t'日本' oops", 13..17);
        assert!(shown.contains("job.sql:3:13"), "{shown}");
        assert!(shown.contains("3 | SEL    '日本' oops\n  |               ^^^^"), "{shown}");
    }

    #[test]
    fn a_huge_line_is_cut_around_the_fault() {
        let text = format!("SEL\n{0} oops {0}", "é".repeat(100_000));
        let shown = shown(&text, 200_005..200_009);
        assert!(
            shown.contains("job.sql:4:100002") && shown.contains(" oops ") && shown.len() < 600,
            "{shown}"
        );
    }

    #[test]
    fn any_span_can_be_shown() {
        let text = "é\r\n\u{1b}\t日\n";
        for (start, end) in (0..12).flat_map(|start| (0..12).map(move |end| (start, end))) {
            assert!(!shown(text, start..end).contains('\u{1b}'));
        }
    }
}
