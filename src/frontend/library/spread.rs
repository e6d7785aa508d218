//! `.SKEW`, for a program.

use amp::meter::skew_factor;

use crate::engine::session::Session;
use crate::error::{Error, Result};
use crate::frontend::script::commands::{placed_rows, spread, spread_text};
use crate::render::report;

/// How a table's rows lie over the AMPs. It is displayed as `.SKEW` prints it.
pub struct Spread {
    table: report::Spread,
    /// As in `with NUPI (region)`.
    placement: String,
}

impl Session {
    /// The table's rows on each AMP or, if columns are given, as they would lie with those as its
    /// primary index. The table's name is written as in SQL.
    pub fn spread(&mut self, table: &str, columns: &[String]) -> Result<Spread, Error> {
        self.refresh_catalog();
        let table = self.catalog().table_named(&parser::parse_object_name(table)?)?.clone();
        let columns = columns.iter().map(|name| table.find_column(name)).collect::<Result<_>>()?;
        // On a copy, the query that hashes the rows takes no lock and is not logged.
        let (rows_per_amp, placement) = placed_rows(&mut self.fork(), &table, columns)?;
        Ok(Spread { table: report::Spread { rows_per_amp, ..spread(self, &table) }, placement })
    }
}

impl Spread {
    /// One figure for each AMP.
    pub fn rows_per_amp(&self) -> &[u64] {
        &self.table.rows_per_amp
    }

    /// The skew factor of the rows: 0 is even, and near 100 one AMP has them all.
    pub fn skew(&self) -> f64 {
        skew_factor(self.rows_per_amp().iter().map(|rows| *rows as f64))
    }

    /// A chart, as an HTML element that brings its own styles.
    pub fn html(&self) -> String {
        let title = format!("{} {}: skew {:.1}%", self.table.name, self.placement, self.skew());
        self.table.page(&title).fragment()
    }
}

impl std::fmt::Display for Spread {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&spread_text(&self.table.name, &self.placement, self.rows_per_amp()))
    }
}
