//! Tells the user what the generated rows rest on, and where they miss the statistics.

use super::Generator;
use super::describe::histogram_of;
use super::links::Link;
use super::rows::{Aim, GeneratedRows, names};
use crate::error::Result;
use crate::render::output::text::{counted, grouped};
use crate::sql::catalog::Table;

/// A count that is further than this share from its aim, and by more than one, gets a warning.
const TOLERANCE: f64 = 0.05;

pub const INDEPENDENCE: &str = "Columns are filled independently, so a correlation is kept only \
    where statistics on several columns, a key or a CHECK describe it.";

impl Generator<'_, '_> {
    pub(super) fn tell_of_rows(&mut self, table: &Table, generated: &GeneratedRows) {
        let name = &table.name;
        if !generated.links.is_empty() {
            let links: Vec<String> =
                generated.links.iter().map(|link| ends(link).join(" to ")).collect();
            self.dispatcher.notify(format!("Keys are made to join: {}.", links.join("; ")));
        }
        let is_guessed = |column: &usize| {
            histogram_of(table, *column).is_none()
                && !generated.links.iter().any(|link| link.columns.contains(column))
        };
        let guessed: Vec<usize> = (0..table.columns.len()).filter(is_guessed).collect();
        if !guessed.is_empty() {
            let columns = names(table, &guessed);
            self.dispatcher.notify(format!(
                "{name} has no statistics on {columns}, so their values are made up."
            ));
        }
        for (constraint, rows) in &generated.losses {
            let rows = counted(*rows as u64, "row");
            self.dispatcher.warn(format!(
                "{name} lacks {rows}, for which no values were found that keep {constraint}."
            ));
        }
    }

    /// `table` has the statistics of its new rows.
    pub(super) fn tell_of_misses(&mut self, table: &Table, aims: &[Aim]) {
        for aim in aims {
            let Some(made) = table.statistics.histogram(&aim.columns) else { continue };
            for (made, wanted, noun) in
                [(made.distinct, aim.distinct, "distinct value"), (made.nulls, aim.nulls, "NULL")]
            {
                if made.abs_diff(wanted as u64) as f64 > (wanted as f64 * TOLERANCE).max(1.0) {
                    self.dispatcher.warn(format!(
                        "{} ({}) has {} instead of {}: its type, constraints and other statistics \
                         did not allow that.",
                        table.name,
                        names(table, &aim.columns),
                        counted(made, noun),
                        grouped(wanted as u64)
                    ));
                }
            }
        }
    }

    /// Both tables hold rows.
    pub(super) fn tell_of_orphans(&mut self, link: &Link) -> Result<()> {
        let (orphans, keys) = self.orphans(link)?;
        if orphans as f64 > (keys as f64 * TOLERANCE).max(1.0) {
            let [child, parent] = ends(link);
            self.dispatcher.warn(format!(
                "{} of the {} of {child} are not in {parent}. Give both tables the same FRACTION, \
                 or generate {} first.",
                grouped(orphans as u64),
                counted(keys as u64, "value"),
                link.parent.name
            ));
        }
        Ok(())
    }
}

fn ends(link: &Link) -> [String; 2] {
    [(&link.child, &link.columns), (&link.parent, &link.parent_columns)]
        .map(|(table, columns)| format!("{} ({})", table.name, names(table, columns)))
}
