//! A table that the workload uses, and what is known of its values.

use std::collections::BTreeSet;
use std::sync::Arc;

use amp::SubtableSize;

use super::candidates::{Compression, Narrowing};
use crate::engine::session::Session;
use crate::error::Result;
use crate::sql::catalog::statistics::{Histogram, is_large_object};
use crate::sql::catalog::{Statistics, Table};
use crate::sql::optimize::Widths;
use crate::tools::sql_text::collect_statistics;
use crate::tools::workload::{Key, key_of};

const FEW_VALUES: u64 = 100;

pub struct TunedTable {
    pub table: Arc<Table>,
    size: SubtableSize,
    /// The request that creates it, if it is one of the job's own.
    pub created_by: Option<usize>,
    /// If it starts with no rows: the request after which it has the most. It is studied as it is
    /// then.
    pub filled_by: Option<usize>,
    /// A copy of the system in which it has those rows, for counting its values.
    pub filled_copy: Option<Session>,
    /// The table's own statistics, and those that the study added.
    pub known: Statistics,
    /// The keys of the added ones.
    pub collected: BTreeSet<Key>,
    /// The keys by which it, or a join index, may be hashed.
    pub keys: BTreeSet<Key>,
    /// The date columns whose first and last day in `known` are a guess.
    pub guessed_ranges: BTreeSet<usize>,
    /// By a request that no trial runs.
    pub is_merged_into: bool,
    pub compressions: Vec<Compression>,
    pub narrowings: Vec<Narrowing>,
}

impl TunedTable {
    pub fn new(session: &Session, table: &Arc<Table>) -> Self {
        Self {
            table: Arc::clone(table),
            size: session.subtable_size(table.id(), None),
            created_by: None,
            filled_by: None,
            filled_copy: None,
            known: table.statistics.clone(),
            collected: BTreeSet::new(),
            keys: BTreeSet::new(),
            guessed_ranges: BTreeSet::new(),
            is_merged_into: false,
            compressions: Vec::new(),
            narrowings: Vec::new(),
        }
    }

    /// Takes note of the table after a request, if it has never had more rows.
    pub fn note_rows(&mut self, copy: &Session, now: &Arc<Table>, request: usize) {
        let seen = Self::new(copy, now);
        if self.filled_by.is_none() || seen.rows() > self.rows() {
            (self.size, self.known) = (seen.size, seen.known);
            (self.filled_by, self.filled_copy) = (Some(request), Some(copy.fork()));
            if self.created_by.is_some() {
                self.table = seen.table;
            }
        }
    }

    /// Those that it holds, or else those that its statistics assume.
    pub fn rows(&self) -> u64 {
        if self.is_assumed() { self.known.rows.unwrap_or(0) } else { self.size.rows }
    }

    pub fn row_bytes(&self) -> f64 {
        match self.holds_rows() {
            true => self.size.whole_row_bytes as f64 / self.size.rows as f64,
            false => self
                .known
                .row_bytes
                .unwrap_or_else(|| Widths::new(&self.table, &self.known, None).row_bytes()),
        }
    }

    pub fn holds_rows(&self) -> bool {
        self.size.rows > 0
    }

    /// Its statistics describe rows that it does not hold.
    pub fn is_assumed(&self) -> bool {
        self.known.assumed && !self.holds_rows()
    }

    /// Its rows come from the workload.
    pub fn starts_empty(&self) -> bool {
        self.filled_by.is_some() || !(self.holds_rows() || self.is_assumed())
    }

    /// The statistics of the real table, if its rows here are only a model of it.
    pub fn modelled(&self) -> Option<&Statistics> {
        let statistics = &self.table.statistics;
        let imported = statistics.source.as_deref().or(statistics.assumed.then_some(statistics));
        imported.filter(|_| self.holds_rows())
    }

    /// How many of the real table's rows each of its own stands for.
    pub fn scale(&self) -> f64 {
        let real_rows = self.modelled().and_then(|statistics| statistics.rows);
        real_rows.map_or(1.0, |rows| rows as f64 / self.size.rows as f64)
    }

    /// The real table's, where that is known.
    pub fn histogram(&self, key: &[usize]) -> Option<&Histogram> {
        self.modelled().and_then(|real| real.histogram(key)).or_else(|| self.known.histogram(key))
    }

    pub fn primary(&self) -> Key {
        key_of(self.table.layout.primary.hash_columns.iter().copied())
    }

    pub fn unique_keys(&self) -> impl Iterator<Item = Key> + '_ {
        let layout = &self.table.layout;
        let whole =
            layout.indexes.iter().filter(|index| index.condition.is_none()).map(|index| &index.key);
        whole.chain([&layout.primary]).filter(|key| key.unique).map(|key| key_of(key.columns()))
    }

    pub fn is_declared_unique(&self, columns: &[usize]) -> bool {
        self.unique_keys().any(|key| key.iter().all(|column| columns.contains(column)))
    }

    /// Whether only the present rows suggest that the key is unique.
    pub fn looks_unique(&self, key: &Key) -> bool {
        let is_unique =
            |histogram: &Histogram| histogram.rows > 1 && histogram.distinct == histogram.rows;
        !self.is_declared_unique(key) && self.histogram(key).is_some_and(is_unique)
    }

    /// Whether the column's values were generated with no real one to go by.
    pub fn is_made_up(&self, column: usize) -> bool {
        let source = self.table.statistics.source.as_ref().filter(|_| self.holds_rows());
        source.is_some_and(|source| {
            !source
                .histograms
                .iter()
                .any(|histogram| histogram.columns.contains(&column) && !histogram.min.is_empty())
        })
    }

    /// A real value of such a key would find a large share of the rows, but finds none among the
    /// generated ones.
    pub fn has_few_made_up_values(&self, key: &Key) -> bool {
        key.iter().any(|column| self.is_made_up(*column))
            && self.known.histogram(key).is_some_and(|histogram| histogram.distinct < FEW_VALUES)
    }

    pub fn can_index(&self, columns: &[usize]) -> bool {
        !columns.is_empty()
            && columns.iter().all(|column| !is_large_object(self.table.columns[*column].ty))
    }

    /// What the optimizer needs in order to plan for this table with its rows elsewhere.
    pub fn portrait(&self) -> Statistics {
        let known = Statistics { real_primary: Some(self.primary()), ..self.known.clone() };
        if self.is_assumed() {
            return known;
        }
        let row_bytes = self.holds_rows().then(|| self.row_bytes());
        Statistics { rows: Some(self.size.rows), row_bytes, assumed: true, ..known }
    }

    /// The statistics that the table would have after collecting on these keys.
    pub fn after_collecting(&self, keys: &BTreeSet<Key>) -> Statistics {
        if keys.is_empty() {
            return self.table.statistics.clone();
        }
        let is_collected =
            |histogram: &&Histogram| keys.iter().any(|key| histogram.is_on(key, false));
        let old =
            self.table.statistics.histograms.iter().filter(|histogram| !is_collected(histogram));
        let histograms =
            old.chain(self.known.histograms.iter().filter(is_collected)).cloned().collect();
        Statistics { histograms, ..self.known.clone() }
    }

    /// Unless the table has fresh statistics on the key.
    pub fn collect(&mut self, copy: &mut Session, key: &Key) -> Result<()> {
        let is_fresh =
            self.known.histogram(key).is_some_and(|histogram| histogram.rows == self.size.rows);
        if is_fresh || !self.holds_rows() || !self.can_index(key) {
            return Ok(());
        }
        let sql = collect_statistics(&self.table, [key]).unwrap_or_default();
        copy.execute(&sql).into_result()?;
        self.known = self.find(copy)?.statistics.clone();
        self.collected.insert(key.clone());
        Ok(())
    }

    /// The table of its name in a copy of the system.
    pub fn find<'a>(&self, copy: &'a Session) -> Result<&'a Arc<Table>> {
        copy.catalog().table(Some(&self.table.database), &self.table.name)
    }

    /// Does nothing if the copy's table of that name has other columns.
    pub fn put_statistics(&self, copy: &mut Session, statistics: Statistics) {
        let found = self.find(copy).ok().filter(|it| it.columns.len() == self.table.columns.len());
        if let Some(table) = found.map(|table| Table { statistics, ..Table::clone(table) }) {
            copy.edit_catalog(|catalog| catalog.put_table(table));
        }
    }
}
