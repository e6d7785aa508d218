//! A lock: a severity on a database, a table, some of its rows, or an object's definition.

use std::cmp::Ordering;
use std::fmt;
use std::num::NonZeroU64;
use std::sync::Arc;

use amp::{IndexId, RowHash};

use crate::sql::catalog::folded;
use crate::sql::locks::Severity;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lock {
    pub name: Name,
    pub part: Part,
    pub severity: Severity,
}

/// A database, or an object in one. Locks go by name, since a table that is altered or made again
/// keeps that and nothing else.
#[derive(Clone, Debug)]
pub struct Name {
    /// Folded. The object's is empty for the database itself, which so sorts before its objects.
    key: Arc<(String, String)>,
    shown: Arc<str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Whole,
    Rows(RowRange),
    /// Its rows in the dictionary.
    Definition,
}

/// A row hash, a partition, or one within the other. A `None` stands for any.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct RowRange {
    pub hash: Option<RowHash>,
    /// `None` for the table's own rows.
    pub index: Option<IndexId>,
    /// They are numbered from 1. A long transaction holds many ranges, so their size matters.
    pub partition: Option<NonZeroU64>,
}

impl Lock {
    pub fn on_database(database: &str, severity: Severity) -> Self {
        Self::on_object(database, "", severity)
    }

    pub fn on_object(database: &str, object: &str, severity: Severity) -> Self {
        let key = Arc::new((folded(database).into_owned(), folded(object).into_owned()));
        let shown =
            if object.is_empty() { database.into() } else { format!("{database}.{object}").into() };
        Self { name: Name { key, shown }, part: Part::Whole, severity }
    }

    pub fn of_rows(&self, rows: RowRange) -> Self {
        Self { part: Part::Rows(rows), ..self.clone() }
    }

    pub fn of_definition(self) -> Self {
        Self { part: Part::Definition, ..self }
    }

    pub fn conflicts_with(&self, other: &Self) -> bool {
        let overlaps = match self.is_on_database() || other.is_on_database() {
            true => self.name.is_in_database_of(&other.name),
            false => self.name == other.name && self.part.overlaps(other.part),
        };
        overlaps && !self.severity.allows(other.severity)
    }

    pub(super) fn is_on_database(&self) -> bool {
        self.name.key.1.is_empty() && self.part == Part::Whole
    }

    /// As Teradata names it.
    pub fn level(&self) -> &'static str {
        match self.part {
            Part::Whole if self.is_on_database() => "database",
            Part::Whole => "table",
            Part::Rows(RowRange { hash: None, .. }) => "partition",
            Part::Rows(RowRange { index: Some(_), .. }) => "index row hash",
            Part::Rows(_) => "row hash",
            Part::Definition => "definition",
        }
    }
}

/// As in "a WRITE lock on a row hash of shop.till".
impl fmt::Display for Lock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, severity, .. } = self;
        let article = |word: &str| if word.starts_with(['A', 'E', 'i']) { "an" } else { "a" };
        let level = self.level();
        write!(f, "{} {severity} lock on ", article(&severity.to_string()))?;
        match self.part {
            Part::Whole => write!(f, "the {level} {name}"),
            Part::Rows(_) => write!(f, "{} {level} of {name}", article(level)),
            Part::Definition => write!(f, "the {level} of {name}"),
        }
    }
}

impl Name {
    pub(super) fn is_in_database_of(&self, other: &Self) -> bool {
        self.key.0 == other.key.0
    }

    /// For looking up the locks on its database.
    pub(super) fn database(&self) -> Self {
        Self { key: Arc::new((self.key.0.clone(), String::new())), shown: Arc::clone(&self.shown) }
    }
}

impl PartialEq for Name {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

impl Eq for Name {}

impl PartialOrd for Name {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Name {
    fn cmp(&self, other: &Self) -> Ordering {
        self.key.cmp(&other.key)
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.shown)
    }
}

impl Part {
    pub(super) fn overlaps(self, other: Self) -> bool {
        fn meet<T: PartialEq>(a: Option<T>, b: Option<T>) -> bool {
            a.is_none() || b.is_none() || a == b
        }
        match (self, other) {
            (Self::Definition, _) | (_, Self::Definition) => self == other,
            (Self::Whole, _) | (_, Self::Whole) => true,
            (Self::Rows(a), Self::Rows(b)) => {
                a.index == b.index && meet(a.hash, b.hash) && meet(a.partition, b.partition)
            }
        }
    }

    pub(super) fn contains(self, other: Self) -> bool {
        match (self, other) {
            (Self::Whole, Self::Rows(_)) => true,
            (Self::Rows(all), Self::Rows(some)) => {
                all.index == some.index
                    && (all.hash.is_none() || all.hash == some.hash)
                    && (all.partition.is_none() || all.partition == some.partition)
            }
            _ => self == other,
        }
    }
}
