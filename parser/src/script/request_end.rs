//! Finds the `;` that ends a request, passing over those in the body of a macro or procedure.

use super::line_command::{command_name, first_word};
use crate::Span;
use crate::keywords::opens_conversion;
use crate::lexer::{Lexeme, lex, without_comments};

/// Which semicolons end a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Boundaries {
    /// Every one, unless it starts a line on which another statement follows.
    Semicolon,
    /// BTEQ's rule: only one that ends its line. A `--` comment after it keeps it from doing so.
    EndOfLine,
}

impl Boundaries {
    /// Whether a `;` with these gaps on either side joins the statements around it.
    fn joins(self, before: Gap, after: Gap) -> bool {
        match self {
            Self::Semicolon => before.breaks_line() && !after.breaks_line(),
            Self::EndOfLine => !after.breaks_line() || after.has_dashes_on_first_line(),
        }
    }
}

/// The blanks and comments between two tokens.
#[derive(Clone, Copy)]
struct Gap<'a>(&'a str);

impl Gap<'_> {
    /// A `/* */` comment counts as a blank, however many lines it has.
    fn first_line_break(self) -> Option<usize> {
        self.0.contains('\n').then(|| without_comments(self.0).find('\n')).flatten()
    }

    fn breaks_line(self) -> bool {
        self.first_line_break().is_some()
    }

    fn has_dashes_on_first_line(self) -> bool {
        let line = Span::new(0, self.first_line_break().unwrap_or(self.0.len())).text(self.0);
        lex(line).any(|(_, comment)| comment.text(line).starts_with("--"))
    }
}

pub(super) struct Ending {
    /// The length of the item's text.
    pub length: usize,
    /// Where the text after the item and its `;` starts.
    pub resume: usize,
    /// Whether the text ran out first.
    pub unfinished: bool,
    /// Whether BTEQ would go on into the next statement.
    pub bteq_goes_on: bool,
}

impl Ending {
    pub fn at(length: usize, resume: usize) -> Self {
        Self { length, resume, unfinished: false, bteq_goes_on: false }
    }
}

/// The end of the request that `text` starts with. It also ends before a line for which `breaks`
/// holds.
pub(super) fn request_end(text: &str, boundaries: Boundaries, breaks: fn(&str) -> bool) -> Ending {
    let mut body = Body::default();
    let mut length = 0;
    let mut previous = "";
    let mut tokens = lex(text).filter(|(kind, _)| *kind != Lexeme::Comment).peekable();
    while let Some((kind, span)) = tokens.next() {
        let token = span.text(text);
        let gap = Span::new(length, span.start).text(text);
        let line = text.get(span.start..).unwrap_or_default();
        if (steers_job(line) && gap.contains('\n'))
            || (gap.ends_with('\n') && !awaits_query(previous) && breaks(line))
        {
            return Ending::at(length, length);
        }
        if token == ";" && !body.is_open() {
            let next = tokens.peek().map(|(_, next)| next.start);
            let statement =
                next.filter(|start| starts_statement(text.get(*start..).unwrap_or_default()));
            let after = statement.map(|start| Gap(Span::new(span.end, start).text(text)));
            let joins = |boundaries: Boundaries| {
                after.is_some_and(|after| boundaries.joins(Gap(gap), after))
            };
            if !joins(boundaries) {
                return Ending {
                    bteq_goes_on: joins(Boundaries::EndOfLine),
                    ..Ending::at(length, span.end)
                };
            }
            body = Body::default();
        } else if kind != Lexeme::Hint && !is_period_bound(token, line) {
            body.read(previous, token);
            previous = token;
        }
        length = span.end;
    }
    Ending { unfinished: true, ..Ending::at(length, text.len()) }
}

/// A request whose `;` was forgotten must not swallow the test of its result, nor show a password
/// in its error.
fn steers_job(line: &str) -> bool {
    line.starts_with('.')
        && is_one_of(
            first_word(line),
            &["LOGON", "LOGDATA", "LOGOFF", "QUIT", "EXIT", "IF", "GOTO"],
        )
}

/// Whether the token that `text` starts with is the function of `BEGIN(period)` or `END(period)`.
fn is_period_bound(token: &str, text: &str) -> bool {
    if !is_one_of(token, &["BEGIN", "END"]) {
        return false;
    }
    let tokens = lex(text).filter(|(kind, _)| *kind != Lexeme::Comment);
    let mut later = tokens.skip(1).map(|(_, span)| span.text(text));
    later.next() == Some("(")
        && !later.next().is_some_and(|word| opens_conversion(&word.to_ascii_uppercase()))
}

fn starts_statement(text: &str) -> bool {
    command_name(text).is_none() && !text.starts_with([';', '*'])
}

fn awaits_query(previous: &str) -> bool {
    is_one_of(previous, &["COMPARE", "(", "UNION", "ALL", "INTERSECT", "EXCEPT", "MINUS"])
}

fn is_one_of(token: &str, words: &[&str]) -> bool {
    words.iter().any(|word| word.eq_ignore_ascii_case(token))
}

/// The statements that end with END and their own first word.
const CLOSED_BY_NAME: &[&str] = &["IF", "CASE", "WHILE", "LOOP", "FOR", "REPEAT"];

/// How deep a definition is in a body that holds statements. Even one that will be refused must
/// stay whole, so that its statements do not run by themselves.
#[derive(Default)]
struct Body {
    kind: BodyKind,
    parentheses: usize,
    blocks: usize,
    /// The last token was an END that was taken to close a block.
    has_just_closed: bool,
    /// The CASEs since the last `;` that have not met their END.
    open_cases: usize,
    /// The first word of a procedure's body that is not a block.
    bare_body: Option<&'static str>,
    in_dollar_quotes: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum BodyKind {
    /// The statement's first word is yet to come.
    #[default]
    Unread,
    /// After CREATE or REPLACE, before the word that says of what.
    Definition,
    None,
    Macro,
    Procedure,
    /// A function, a trigger or a DO.
    Routine,
}

impl Body {
    fn is_open(&self) -> bool {
        self.parentheses > 0 || self.blocks > 0 || self.in_dollar_quotes
    }

    fn read(&mut self, previous: &str, token: &str) {
        match self.kind {
            BodyKind::None => {}
            BodyKind::Unread | BodyKind::Definition => self.kind = self.kind_after(token),
            BodyKind::Macro => self.count_parentheses(token),
            BodyKind::Procedure | BodyKind::Routine => {
                self.read_routine(previous, token);
                // Within a block, a missing parenthesis must not hide its END.
                if self.blocks == 0 {
                    self.count_parentheses(token);
                }
            }
        }
    }

    fn count_parentheses(&mut self, token: &str) {
        match token {
            "(" => self.parentheses += 1,
            ")" => self.parentheses = self.parentheses.saturating_sub(1),
            _ => {}
        }
    }

    fn kind_after(&self, token: &str) -> BodyKind {
        let is = |words| is_one_of(token, words);
        match self.kind {
            _ if is(&["CREATE", "REPLACE", "OR", "EXPLAIN"]) => BodyKind::Definition,
            BodyKind::Definition if is(&["MACRO"]) => BodyKind::Macro,
            BodyKind::Definition if is(&["PROCEDURE"]) => BodyKind::Procedure,
            BodyKind::Definition if is(&["FUNCTION", "TRIGGER"]) => BodyKind::Routine,
            _ if is(&["CM"]) => BodyKind::Macro,
            _ if is(&["DO"]) => BodyKind::Routine,
            _ => BodyKind::None,
        }
    }

    fn read_routine(&mut self, previous: &str, token: &str) {
        let is = |words| is_one_of(token, words);
        if token.starts_with('$') && token.ends_with('$') {
            self.in_dollar_quotes = !self.in_dollar_quotes;
        }
        if self.in_dollar_quotes {
            // The quoted text is in another language.
            return;
        }
        let has_closed = std::mem::take(&mut self.has_just_closed);
        if is_one_of(previous, &["BEGIN"]) && is(&["TRANSACTION", "QUERY"]) {
            self.blocks = self.blocks.saturating_sub(1);
        } else if is_one_of(previous, &["END"]) && is(&["TRANSACTION", "QUERY"]) {
            self.blocks += usize::from(has_closed);
        } else if has_closed && is(CLOSED_BY_NAME) {
            self.blocks += usize::from(!self.counts(token));
        } else if is(&["BEGIN"]) {
            // A CASE that holds a block is a statement.
            (self.blocks, self.open_cases) = (self.blocks + 1, 0);
        } else if is(&["END"]) && self.open_cases > 0 {
            self.open_cases -= 1;
        } else if is(&["END"]) {
            self.has_just_closed = self.blocks > 0;
            self.blocks = self.blocks.saturating_sub(1);
        } else if self.opens_bare_body(previous, token) {
            self.blocks += 1;
        } else if is(&["CASE"]) && !is_one_of(previous, &["END"]) {
            self.open_cases += 1;
        } else if token == ";" {
            // A CASE that is still open is a statement, and END CASE will close it.
            self.open_cases = 0;
        }
    }

    fn counts(&self, word: &str) -> bool {
        self.bare_body.is_some_and(|bare| bare.eq_ignore_ascii_case(word))
    }

    /// A procedure's body may be one IF, CASE or loop with no BEGIN around it. Then statements of
    /// that kind are counted as blocks are.
    fn opens_bare_body(&mut self, previous: &str, token: &str) -> bool {
        const BEFORE_A_BODY: &[&str] = &[")", ":", "CREATOR", "DEFINER", "INVOKER", "OWNER"];
        const BEFORE_A_STATEMENT: &[&str] =
            &[";", ":", "BEGIN", "THEN", "ELSE", "DO", "LOOP", "REPEAT"];
        if self.kind == BodyKind::Procedure && !self.is_open() && is_one_of(previous, BEFORE_A_BODY)
        {
            self.bare_body =
                CLOSED_BY_NAME.iter().copied().find(|word| word.eq_ignore_ascii_case(token));
            return self.bare_body.is_some();
        }
        self.counts(token) && self.open_cases == 0 && is_one_of(previous, BEFORE_A_STATEMENT)
    }
}
