//! A design: a set of changes to the tables as they stand, and to the requests as they are written.

use std::collections::BTreeSet;

use super::study::Study;
use crate::tools::workload::Key;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Design(BTreeSet<Change>);

/// Each names its subject by its position in the study.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Change {
    Table(usize, Alteration),
    /// A join index that joins tables or aggregates.
    Summary(usize),
    Rewrite(usize),
}

/// In the order in which they are listed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Alteration {
    /// By its position among the table's indexes.
    DropIndex(usize),
    Primary(Key),
    Multiset,
    /// `None` takes the partitioning away.
    Partition(Option<Partitioning>),
    Columnar,
    /// The lists and the types are those that the table's study found.
    Compress,
    Narrow,
    /// A UPI if these are the primary index's columns, and else a USI.
    Unique(Key),
    Nusi(Key),
    /// On this table alone.
    JoinIndex {
        key: Key,
        included: Key,
    },
    Collect(Key),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Partitioning {
    pub column: usize,
    /// What one partition holds, as in `month`.
    pub unit: String,
    pub expression: String,
}

impl Change {
    pub fn is_statistics(&self) -> bool {
        matches!(self, Self::Table(_, Alteration::Collect(_)))
    }

    pub fn alters_same_table(&self, other: &Self) -> bool {
        matches!((self, other), (Self::Table(a, _), Self::Table(b, _)) if a == b)
    }

    /// Whether a design that gets this has no place, or no use, for the other.
    fn displaces(&self, other: &Self, study: &Study) -> bool {
        match (self, other) {
            (Self::Table(a, new), Self::Table(b, old)) => a == b && new.displaces(old),
            (Self::Rewrite(a), Self::Rewrite(b)) => {
                study.rewrites[*a].overlaps(&study.rewrites[*b])
            }
            _ => false,
        }
    }
}

impl Alteration {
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

    /// Whether every row of the table is written again.
    pub fn rewrites_rows(&self) -> bool {
        use Alteration::*;
        matches!(self, Primary(_) | Partition(_) | Columnar | Compress | Narrow)
    }

    /// The columns that it is about, if it names any.
    pub fn key(&self) -> Key {
        use Alteration::*;
        match self {
            Primary(key) | Unique(key) | Nusi(key) | JoinIndex { key, .. } | Collect(key) => {
                key.clone()
            }
            Partition(new) => new.iter().map(|new| new.column).collect(),
            DropIndex(_) | Multiset | Columnar | Compress | Narrow => Key::new(),
        }
    }
}

impl Design {
    pub fn changes(&self) -> impl Iterator<Item = &Change> {
        self.0.iter()
    }

    pub fn alterations(&self, table: usize) -> impl Iterator<Item = &Alteration> {
        self.changes().filter_map(move |change| match change {
            Change::Table(at, alteration) if *at == table => Some(alteration),
            _ => None,
        })
    }

    pub fn has(&self, table: usize, alteration: Alteration) -> bool {
        self.0.contains(&Change::Table(table, alteration))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A change to the primary index that a table already has takes back any other.
    pub fn with<'a>(&self, changes: impl IntoIterator<Item = &'a Change>, study: &Study) -> Self {
        let mut design = self.0.clone();
        for change in changes {
            design.retain(|old| !change.displaces(old, study));
            let restores_primary = match change {
                Change::Table(at, Alteration::Primary(key)) => *key == study.tables[*at].primary(),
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

    pub fn without_statistics(&self) -> Self {
        self.only(|change| !change.is_statistics())
    }

    pub fn primary(&self, table: usize, study: &Study) -> Key {
        let changed = self.alterations(table).find_map(|alteration| match alteration {
            Alteration::Primary(key) => Some(key.clone()),
            _ => None,
        });
        changed.unwrap_or_else(|| study.tables[table].primary())
    }

    /// `None` if the table keeps the partitioning that it has.
    pub fn partitioning(&self, table: usize) -> Option<Option<&Partitioning>> {
        self.alterations(table).find_map(|alteration| match alteration {
            Alteration::Partition(new) => Some(new.as_ref()),
            _ => None,
        })
    }

    pub fn collected(&self, table: usize) -> impl Iterator<Item = &Key> {
        self.alterations(table).filter_map(|alteration| match alteration {
            Alteration::Collect(key) => Some(key),
            _ => None,
        })
    }
}
