//! Advice for the terminal, for programs and as a page. All three are made from the same sheets.

mod page;
mod terminal;

use super::advice::{Advice, Advised, Compared};
use super::proof::Answer;
use super::rating::Figures;
use crate::numbers::grouped;
use crate::render::output::text::{abridged, counted, duration, size};

const NAME_CHARACTERS: usize = 40;

/// A table of text: some columns of labels, and then columns of figures.
struct Sheet {
    labels: &'static [&'static str],
    figures: &'static [&'static str],
    rows: Vec<Vec<String>>,
}

impl Advice {
    /// How the figures were got, and what they come to.
    fn verdict(&self) -> Vec<String> {
        let (amps, estimated) =
            (counted(self.amps as u64, "AMP"), counted(self.designs_estimated as u64, "design"));
        let basis = if self.estimated {
            format!(
                "Estimated {estimated} on {amps}. Nothing was run: every figure is an estimate, \
                 marked ~."
            )
        } else {
            format!("Estimated {estimated} on {amps}, and measured {}.", self.designs_measured)
        };
        let (before, after) =
            (self.time(self.before.simulated_us), self.time(self.after.simulated_us));
        let ratio =
            self.marked(format!("{:.1}", self.before.simulated_us / self.after.simulated_us));
        let result = match (self.changes.is_empty(), self.before.failure, self.after.failure) {
            (true, Some(code), _) => format!(
                "Nothing helps: the workload fails with error {code} under every design that \
                 was tried."
            ),
            (true, None, _) => format!(
                "Nothing helps: no design that was tried saves 1% of the workload's {before}, \
                 once its space is counted."
            ),
            (false, _, Some(code)) => {
                format!(
                    "The advised design helps, but part of the workload still fails with error \
                     {code}."
                )
            }
            (false, Some(code), None) => format!(
                "The workload now fails with error {code}. With the advised design it runs, in \
                 {after}."
            ),
            (false, None, None) => format!(
                "The advised design takes the workload from {before} to {after}: {ratio} times \
                 as fast."
            ),
        };
        vec![basis, result]
    }

    /// What must not be overlooked.
    fn warnings(&self) -> Vec<String> {
        let worse = self.queries.iter().filter(|query| query.worse).map(|query| {
            let (before, after) =
                (self.time(query.before.simulated_us), self.time(query.after.simulated_us));
            format!("Worse: {} goes from {before} to {after}.", query.label())
        });
        let differing = self.queries.iter().filter_map(|query| {
            let why = match query.answer {
                Answer::Open => {
                    "It samples, draws random values or cuts among ties, so its \
                    answer depends on where rows lie."
                }
                Answer::Different => {
                    "Nothing in the request explains that, so do not rely on this advice."
                }
                Answer::Same | Answer::NotCompared => return None,
            };
            Some(format!("Another answer: {} gives other rows. {why}", query.label()))
        });
        worse.chain(differing).collect()
    }

    fn proof(&self) -> Option<String> {
        let same = self.queries.iter().filter(|query| query.answer == Answer::Same).count();
        Some(format!(
            "Proved on a copy: the script ran in {}, every table kept its rows, and {same} of {} \
             gave the same answer.",
            duration(self.script_us?),
            counted(self.queries.len() as u64, "request"),
        ))
    }

    fn change_sheet(&self) -> Sheet {
        let signed = |amount: Option<f64>, text: &dyn Fn(f64) -> String| match amount {
            None => "needed".to_owned(),
            Some(amount) if amount.abs() < 0.5 => self.marked("0".to_owned()),
            Some(amount) => self.marked(format!(
                "{}{}",
                if amount < 0.0 { "-" } else { "+" },
                text(amount.abs())
            )),
        };
        let row = |change: &Advised| {
            vec![
                change.table.clone(),
                change.description.clone(),
                signed(change.reads_saved_us.map(|saved| -saved), &duration),
                signed(change.writes_added_us, &duration),
                signed(change.bytes_added, &|bytes| size(bytes as u64)),
            ]
        };
        Sheet {
            labels: &["table", "change"],
            figures: &["reads", "writes", "space"],
            rows: self.changes.iter().map(row).collect(),
        }
    }

    fn query_sheet(&self) -> Sheet {
        let mut rows = Vec::new();
        let mut add =
            |name: String, weight: String, before: &Figures, after: &Figures, mark: &str| {
                if self.changes.is_empty() {
                    return rows
                        .push([vec![name, weight, "now".to_owned()], self.cells(before)].concat());
                }
                rows.push([vec![name, weight, "before".to_owned()], self.cells(before)].concat());
                rows.push(
                    [vec![String::new(), String::new(), mark.to_owned()], self.cells(after)]
                        .concat(),
                );
            };
        for query in &self.queries {
            add(
                query.short_name(),
                query.weight.to_string(),
                &query.before,
                &query.after,
                if query.worse { "WORSE" } else { "after" },
            );
        }
        add("total".to_owned(), String::new(), &self.before, &self.after, "after");
        Sheet {
            labels: &["request", "weight", ""],
            figures: &["blocks", "messages", "rows moved", "spool", "skew", "time"],
            rows,
        }
    }

    fn table_sheet(&self) -> Sheet {
        let rows = self.tables.iter().map(|table| {
            let sizes = [table.bytes_before, table.bytes_after]
                .map(|bytes| self.marked(size(bytes as u64)));
            let skews = [table.skew_before, table.skew_after]
                .map(|skew| self.marked(format!("{skew:.0}%")));
            [table.name.clone()].into_iter().chain(sizes).chain(skews).collect()
        });
        Sheet {
            labels: &["table"],
            figures: &["space before", "after", "skew before", "after"],
            rows: rows.collect(),
        }
    }

    /// Each with the SQL that answers yes.
    fn questions(&self) -> impl Iterator<Item = (String, &str)> {
        self.questions.iter().map(|question| {
            let text = format!(
                "Is {} ({}) always unique? Only its present values say so. If it is, a {} saves \
                 {} more:",
                question.table,
                question.columns.join(", "),
                question.index,
                self.time(question.saved_us),
            );
            (text, question.sql.as_str())
        })
    }

    fn cells(&self, figures: &Figures) -> Vec<String> {
        let counts = [figures.blocks(), figures.messages, figures.rows_moved].map(grouped);
        let mut cells: Vec<_> = counts
            .into_iter()
            .chain([size(figures.spool_bytes as u64)])
            .map(|text| self.marked(text))
            .collect();
        cells.push(figures.skew.map_or_else(|| "-".to_owned(), |skew| format!("{skew:.0}%")));
        cells.push(
            figures
                .failure
                .map_or_else(|| self.time(figures.simulated_us), |code| format!("error {code}")),
        );
        cells
    }

    fn time(&self, us: f64) -> String {
        self.marked(duration(us))
    }

    fn marked(&self, figure: String) -> String {
        if self.estimated { format!("~{figure}") } else { figure }
    }
}

impl Compared {
    fn short_name(&self) -> String {
        abridged(&self.name, NAME_CHARACTERS)
    }

    fn label(&self) -> String {
        format!("{} ({})", self.short_name(), abridged(&self.sql, NAME_CHARACTERS))
    }
}
