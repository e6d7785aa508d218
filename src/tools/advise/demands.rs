//! The analysis of a request's statements, for the tables whose design may change. A table is named
//! by its position among those.

use std::collections::BTreeSet;

use amp::TableId;

use crate::sql::plan::Request;
use crate::tools::workload::{Analysis, Link, Usage};

#[derive(Debug, Default)]
pub struct Demands {
    /// One for each time that a table is read.
    pub reads: Vec<(usize, Usage)>,
    pub links: Vec<Link<usize>>,
    pub written: BTreeSet<usize>,
}

impl Demands {
    pub fn add(&mut self, request: &Request, position: &dyn Fn(TableId) -> Option<usize>) {
        let analysis = Analysis::of_tables(request, &|table| position(table).is_some());
        let tables = analysis.scans.iter().filter_map(|source| position(source.scan.table.id()));
        self.reads.extend(tables.zip(analysis.usages));
        let by_position =
            |[(a, a_key), (b, b_key)]: Link| Some([(position(a)?, a_key), (position(b)?, b_key)]);
        self.links.extend(analysis.links.into_iter().filter_map(by_position));
        self.written.extend(analysis.written.into_iter().filter_map(position));
    }

    pub fn reads_of(&self, table: usize) -> impl Iterator<Item = &Usage> {
        self.reads.iter().filter(move |(read, _)| *read == table).map(|(_, usage)| usage)
    }
}
