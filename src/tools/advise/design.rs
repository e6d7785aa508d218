//! A design: a set of changes to the tables as they stand.

use std::collections::BTreeSet;

use super::key::Key;
use super::tuned_table::TunedTable;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Design(BTreeSet<Change>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Change {
    /// Its position among the study's tables.
    pub table: usize,
    pub alteration: Alteration,
}

/// In the order in which a script makes them.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Alteration {
    /// By its position among the table's indexes.
    DropIndex(usize),
    Primary(Key),
    /// `None` takes the partitioning away.
    Partition(Option<Partitioning>),
    /// A UPI if these are the primary index's columns, and else a USI. Only a question ever has it.
    Unique(Key),
    Nusi(Key),
    JoinIndex {
        key: Key,
        included: Key,
    },
    Collect(Key),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Partitioning {
    pub column: usize,
    pub expression: String,
}

/// The kinds of change that the user may allow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Aspect {
    /// Primary indexes
    Primary,
    /// Partitioning
    Partitioning,
    /// Secondary indexes
    Secondary,
    /// Single-table join indexes
    Join,
    /// Statistics
    Statistics,
}

impl Alteration {
    pub fn is_statistics(&self) -> bool {
        matches!(self, Self::Collect(_))
    }

    /// Whether a table that gets this has no place, or no use, for the other.
    fn displaces(&self, other: &Self) -> bool {
        use Alteration::*;
        match (self, other) {
            (Primary(_), Primary(_)) | (Partition(_), Partition(_)) => true,
            (Primary(present) | Unique(present), Nusi(key)) => present == key,
            (Primary(present) | JoinIndex { key: present, .. }, JoinIndex { key, .. }) => {
                present == key
            }
            _ => false,
        }
    }
}

impl Design {
    pub fn changes(&self) -> impl Iterator<Item = &Change> {
        self.0.iter()
    }

    pub fn alterations(&self, table: usize) -> impl Iterator<Item = &Alteration> {
        self.changes().filter(move |change| change.table == table).map(|change| &change.alteration)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A change to the primary index that a table already has takes back any other.
    pub fn with(&self, changes: &[Change], tables: &[TunedTable]) -> Self {
        let mut design = self.0.clone();
        for change in changes {
            design.retain(|old| {
                old.table != change.table || !change.alteration.displaces(&old.alteration)
            });
            let restores_primary = match &change.alteration {
                Alteration::Primary(key) => *key == tables[change.table].primary(),
                _ => false,
            };
            if !restores_primary {
                design.insert(change.clone());
            }
        }
        Self(design)
    }

    pub fn without(&self, change: &Change) -> Self {
        self.only(|kept| kept != change)
    }

    pub fn only(&self, keep: impl Fn(&Change) -> bool) -> Self {
        Self(self.changes().filter(|change| keep(change)).cloned().collect())
    }

    /// The changes to how rows are stored.
    pub fn storage(&self) -> Self {
        self.only(|change| !change.alteration.is_statistics())
    }

    pub fn primary(&self, table: usize, tables: &[TunedTable]) -> Key {
        let changed = self.alterations(table).find_map(|alteration| match alteration {
            Alteration::Primary(key) => Some(key.clone()),
            _ => None,
        });
        changed.unwrap_or_else(|| tables[table].primary())
    }
}
