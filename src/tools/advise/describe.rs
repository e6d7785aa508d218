//! Each change in words, and what it assumes.

use amp::{DataType, Value};
use parser::quote_identifier as quoted;

use super::assumption::Assumption;
use super::candidates::SummaryKind;
use super::design::{Alteration, Change, Design};
use super::estimate::LOAD_SHARE;
use super::study::Study;
use crate::tools::sql_text::{column_list, quoted_names, table_sql};
use crate::tools::workload::Key;

impl Study<'_> {
    /// As JSON output spells it.
    pub fn kind(&self, change: &Change) -> &'static str {
        match change {
            Change::Rewrite(_) => "rewrite",
            Change::Summary(at) => match self.summaries[*at].kind {
                SummaryKind::Joined => "multi_table_join_index",
                SummaryKind::Aggregate => "aggregate_join_index",
                SummaryKind::Dropped => "drop_index",
            },
            Change::Table(_, alteration) => match alteration {
                Alteration::DropIndex(_) => "drop_index",
                Alteration::Primary(_) => "primary_index",
                Alteration::Multiset => "multiset",
                Alteration::Partition(_) => "partitioning",
                Alteration::Columnar => "column_partitioning",
                Alteration::Compress => "compression",
                Alteration::Narrow => "types",
                Alteration::Unique(_) => "unique_index",
                Alteration::Nusi(_) => "nusi",
                Alteration::JoinIndex { .. } => "join_index",
                Alteration::Collect(_) => "statistics",
            },
        }
    }

    /// The name of its table, or of the request that it rewrites.
    pub fn subject(&self, change: &Change) -> String {
        match change {
            Change::Table(at, _) => self.table_name(&self.tables[*at].table),
            Change::Summary(at) => {
                self.table_name(&self.tables[self.summaries[*at].tables[0]].table)
            }
            Change::Rewrite(at) => self.requests[self.rewrites[*at].request].query.name.clone(),
        }
    }

    pub fn column_names(&self, design: &Design, change: &Change) -> Vec<String> {
        match change {
            Change::Table(at, alteration) => {
                let columns = &self.tables[*at].table.columns;
                self.columns(design, *at, alteration)
                    .iter()
                    .map(|it| columns[*it].name.to_string())
                    .collect()
            }
            Change::Summary(at) => self.summaries[*at].columns.clone(),
            Change::Rewrite(_) => Vec::new(),
        }
    }

    fn columns(&self, design: &Design, at: usize, alteration: &Alteration) -> Key {
        match alteration {
            Alteration::DropIndex(position) => {
                self.tables[at].table.layout.indexes[*position].key.hash_columns.clone()
            }
            Alteration::Compress => {
                self.compressions(design, at).iter().map(|it| it.column).collect()
            }
            Alteration::Narrow => self.tables[at].narrowings.iter().map(|it| it.column).collect(),
            _ => alteration.key(),
        }
    }

    /// What a change of the design does, in a phrase.
    pub fn describe(&self, design: &Design, change: &Change) -> String {
        let (at, alteration) = match change {
            Change::Table(at, alteration) => (*at, alteration),
            Change::Summary(at) => return self.summaries[*at].description.clone(),
            Change::Rewrite(at) => return self.rewrites[*at].rewrite.description.clone(),
        };
        let table = &self.tables[at].table;
        let columns = column_list(table, &self.columns(design, at, alteration));
        let is_upi = self.is_upi(design, at);
        match alteration {
            Alteration::Primary(_) => {
                let old: Key = table.layout.primary.columns().collect();
                let was = if old.is_empty() {
                    "NO PRIMARY INDEX".to_owned()
                } else {
                    column_list(table, &old)
                };
                let usi = if self.leaves_usi(design, at) { ", which stays as a USI" } else { "" };
                format!("{} {columns}, not {was}{usi}", if is_upi { "UPI" } else { "NUPI" })
            }
            Alteration::Multiset => "MULTISET, not SET".to_owned(),
            Alteration::Partition(Some(new)) => {
                format!("partition by {columns}, each {}", new.unit)
            }
            Alteration::Partition(None) => "no partitioning".to_owned(),
            Alteration::Columnar => "PARTITION BY COLUMN".to_owned(),
            Alteration::Compress => format!("COMPRESS {columns}"),
            Alteration::Narrow => self.new_types(at).join(", "),
            Alteration::Unique(key) if is_upi && *key == design.primary(at, self) => {
                format!("UPI {columns}")
            }
            Alteration::Unique(_) => format!("USI {columns}"),
            Alteration::Nusi(_) => format!("NUSI {columns}"),
            Alteration::JoinIndex { .. } => format!("join index by {columns}"),
            Alteration::DropIndex(_) => format!("drop the index on {columns}"),
            Alteration::Collect(_) => format!("statistics on {columns}"),
        }
    }

    fn new_types(&self, at: usize) -> Vec<String> {
        let tuned = &self.tables[at];
        tuned
            .narrowings
            .iter()
            .map(|it| format!("{} {}", quoted_names(&tuned.table, &[it.column]), it.ty))
            .collect()
    }

    /// Partitions for the wrong dates are only slower, so they need not wait for an answer.
    pub fn needs_yes(&self, change: &Change) -> bool {
        !matches!(change, Change::Table(_, Alteration::Partition(_)))
            && self.assumption(change).is_some()
    }

    /// `None` if the change is right whatever the tables come to hold.
    pub fn assumption(&self, change: &Change) -> Option<Assumption> {
        let (at, alteration) = match change {
            Change::Table(at, alteration) => (*at, alteration),
            Change::Summary(at) if self.summaries[*at].kind == SummaryKind::Dropped => return None,
            Change::Summary(at) => return self.assume_bulk_loads(&self.summaries[*at].tables),
            Change::Rewrite(at) => return self.rewrites[*at].rewrite.assumption.clone(),
        };
        let (tuned, name) = (&self.tables[at], self.subject(change));
        let (table, sql) = (&tuned.table, table_sql(&tuned.table));
        let (question, checks) = match alteration {
            Alteration::Unique(key) => {
                let columns = quoted_names(table, key);
                let repeated =
                    format!("SELECT {columns} FROM {sql} GROUP BY {columns} HAVING COUNT(*) > 1");
                (
                    format!("Is {name} ({columns}) always unique? Only its present values say so."),
                    vec![format!("SELECT COUNT(*) FROM ({repeated}) AS repeated")],
                )
            }
            Alteration::Multiset if !self.gets_distinct_rows(at) => (
                format!("Is {name} never given two equal rows? As a SET table it keeps only one."),
                Vec::new(),
            ),
            Alteration::Narrow => {
                let outside = tuned.narrowings.iter().filter_map(|it| {
                    let [least, most] =
                        <[i128; 2]>::from(it.ty.range()?).map(|end| Value::Int(end).to_sql(it.ty));
                    let column = quoted(&table.columns[it.column].name);
                    Some(format!(
                        "SELECT COUNT(*) FROM {sql} WHERE {column} NOT BETWEEN {least} AND {most}"
                    ))
                });
                let question = format!(
                    "Will the values of {name} always fit {}, and does no other work depend on the \
                     present types?",
                    self.new_types(at).join(", ")
                );
                (question, outside.collect())
            }
            Alteration::Partition(Some(new)) if tuned.guessed_ranges.contains(&new.column) => {
                let histogram = tuned.known.histogram(&[new.column])?;
                let [first, last] =
                    [&histogram.min, &histogram.max].map(|end| end[0].to_text(DataType::Date));
                let column = quoted_names(table, &[new.column]);
                let question = format!(
                    "Does {name}.{column} run from about {first} to {last}? Its statistics give no \
                     dates; .ASSUME takes them as MIN and MAX."
                );
                (question, Vec::new())
            }
            Alteration::Columnar => return self.assume_bulk_loads(&[at]),
            _ => return None,
        };
        Some(Assumption { question, checks })
    }

    /// Column partitioning and join indexes that join or aggregate are dear to keep up a row at a
    /// time. A workload that never writes to the tables does not tell how they are loaded.
    fn assume_bulk_loads(&self, tables: &[usize]) -> Option<Assumption> {
        let name = self.table_name(&self.tables[tables[0]].table);
        let question = format!(
            "Is {name} changed only by INSERT ... SELECT, of about {:.0}% of its rows for each run \
             of this workload? The workload has no writes to it.",
            100.0 * LOAD_SHARE
        );
        (!self.is_written(tables[0])).then_some(Assumption { question, checks: Vec::new() })
    }
}
