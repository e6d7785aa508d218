//! What drivers send of their own accord, in PostgreSQL's words: the bounds of transactions, the
//! server's parameters, and queries of the catalog.

use parser::TokenClass;

use super::catalog;
use super::connection::{Block, Connection};
use super::reply::{self, Answer, Stop};
use crate::engine::outcome::Cell;

/// Clients choose their queries of the catalog by the version, and those for this one need no
/// arrays.
pub const SERVER_VERSION: &str = concat!("9.4.0 (ampsim ", env!("CARGO_PKG_VERSION"), ")");

/// Each client is told these when it logs on.
pub const REPORTED_PARAMETERS: [(&str, &str); 8] = [
    ("server_version", SERVER_VERSION),
    ("server_encoding", "UTF8"),
    ("client_encoding", "UTF8"),
    ("DateStyle", "ISO, MDY"),
    ("IntervalStyle", "postgres"),
    ("TimeZone", "UTC"),
    ("integer_datetimes", "on"),
    ("standard_conforming_strings", "on"),
];

const OTHER_PARAMETERS: [(&str, &str); 3] = [
    ("server_version_num", "90400"),
    ("max_identifier_length", "128"),
    ("transaction_read_only", "off"),
];
const ISOLATION: &str = "transaction_isolation";
const SEARCH_PATH: &str = "search_path";

pub enum DriverRequest {
    Empty,
    Begin,
    Commit,
    Rollback,
    Show(&'static str),
    /// One prepared statement, or all.
    Deallocate(Option<String>),
    DiscardAll,
    /// It ends what a session here never has, and this is its tag.
    Vacuous(&'static str),
    Catalog,
}

impl DriverRequest {
    /// By the first statement of the text.
    pub fn of(sql: &str) -> Option<Self> {
        const MAX_WORDS: usize = 5;
        let tokens = tokens(sql).skip_while(|token| *token == ";");
        let written: Vec<&str> = tokens.take_while(|token| *token != ";").take(MAX_WORDS).collect();
        let upper: Vec<String> = written.iter().map(|word| word.to_ascii_uppercase()).collect();
        let words: Vec<&str> = upper.iter().map(String::as_str).collect();
        Some(match words[..] {
            [] => Self::Empty,
            ["BEGIN"] | ["BEGIN" | "START", "TRANSACTION" | "WORK" | "ISOLATION" | "READ", ..] => {
                Self::Begin
            }
            ["COMMIT" | "END"] | ["COMMIT", "WORK" | "TRANSACTION"] => Self::Commit,
            ["ROLLBACK"] | ["ROLLBACK", "WORK" | "TRANSACTION"] => Self::Rollback,
            ["SHOW", "TRANSACTION", "ISOLATION", "LEVEL"] => Self::Show(ISOLATION),
            // The engine has the session's own.
            ["SHOW", "TIMEZONE"] => return None,
            ["SHOW", name] => {
                let fixed =
                    REPORTED_PARAMETERS.iter().chain(&OTHER_PARAMETERS).map(|(name, _)| *name);
                Self::Show(
                    fixed
                        .chain([ISOLATION, SEARCH_PATH])
                        .find(|known| known.eq_ignore_ascii_case(name))?,
                )
            }
            ["DEALLOCATE", .., "ALL"] => Self::Deallocate(None),
            ["DEALLOCATE", _] | ["DEALLOCATE", "PREPARE", _] => {
                Self::Deallocate(written.last().map(|name| name.trim_matches('"').to_owned()))
            }
            ["DISCARD", "ALL"] => Self::DiscardAll,
            ["CLOSE", "ALL"] => Self::Vacuous("CLOSE CURSOR ALL"),
            ["UNLISTEN", "*"] => Self::Vacuous("UNLISTEN"),
            ["SELECT" | "WITH", ..] if catalog::is_named_in(sql) => Self::Catalog,
            _ => return None,
        })
    }

    pub fn ends_transaction(&self) -> bool {
        matches!(self, Self::Commit | Self::Rollback)
    }

    pub fn returns_rows(&self) -> bool {
        matches!(self, Self::Show(_) | Self::Catalog)
    }
}

/// All but the comments.
pub fn tokens(sql: &str) -> impl Iterator<Item = &str> {
    let is_comment = |class| matches!(class, TokenClass::Comment | TokenClass::Hint);
    let tokens = parser::highlight(sql).filter(move |&(class, _)| !is_comment(class));
    tokens.map(|(_, span)| span.text(sql))
}

/// Whether the request is only ET, END TRANSACTION or ABORT.
pub fn is_teradata_ending(sql: &str) -> bool {
    let text = parser::without_comments(sql).to_ascii_uppercase().replace(';', " ");
    let words: Vec<&str> = text.split_whitespace().collect();
    matches!(words[..], ["ET" | "ABORT"] | ["END", "TRANSACTION"])
}

impl Connection<'_, '_> {
    pub fn driver_request(
        &mut self,
        request: DriverRequest,
        sql: &str,
        values: &[Cell],
    ) -> Result<Answer, Stop> {
        Ok(match request {
            DriverRequest::Empty => Answer::tagged(""),
            DriverRequest::Begin => {
                // In ANSI mode a transaction is always open, and a failure undoes only its request.
                if !self.session.is_ansi() {
                    let outcome = self.control(sql);
                    self.answers(outcome, None)?;
                    self.block = Block::Open;
                }
                Answer::tagged("BEGIN")
            }
            DriverRequest::Commit => self.end_transaction("COMMIT")?,
            DriverRequest::Rollback => self.end_transaction("ROLLBACK")?,
            DriverRequest::Show(name) => Answer::lines(name, [self.parameter(name)]),
            DriverRequest::Deallocate(name) => {
                self.prepared.deallocate(name.as_deref());
                Answer::tagged(if name.is_some() { "DEALLOCATE" } else { "DEALLOCATE ALL" })
            }
            DriverRequest::DiscardAll => {
                self.prepared.deallocate(None);
                self.session.start_afresh();
                self.block = Block::None;
                Answer::tagged("DISCARD ALL")
            }
            DriverRequest::Vacuous(tag) => Answer::tagged(tag),
            DriverRequest::Catalog => Answer::of(
                self.catalog.query(&mut self.session, sql, values).map_err(reply::Failure::from)?,
            ),
        })
    }

    fn end_transaction(&mut self, verb: &'static str) -> Result<Answer, Stop> {
        if std::mem::replace(&mut self.block, Block::None) == Block::Failed {
            return Ok(Answer::tagged("ROLLBACK"));
        }
        if self.session.is_in_transaction() {
            let outcome = self.control(verb);
            self.answers(outcome, None)?;
        } else if !self.session.is_ansi() {
            reply::send_notice(self.transport, "WARNING", "No transaction is open.")?;
        }
        Ok(Answer::tagged(verb))
    }

    fn parameter(&self, name: &str) -> &str {
        let mut fixed = REPORTED_PARAMETERS.iter().chain(&OTHER_PARAMETERS);
        match name {
            ISOLATION if self.session.settings.read_uncommitted => "read uncommitted",
            ISOLATION => "serializable",
            SEARCH_PATH => self.session.catalog().default_database(),
            _ => fixed.find(|(known, _)| *known == name).map_or("", |(_, value)| value),
        }
    }
}
