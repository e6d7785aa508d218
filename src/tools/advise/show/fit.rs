//! The words and sheets of "Will it fit?".

use super::{NAME_CHARACTERS, Sheet};
use crate::numbers::grouped;
use crate::render::output::text::{abridged, counted, size};
use crate::tools::advise::fit::{Fit, FullStep, RequestSpool, SpoolUse, Verdict};

impl Fit {
    /// With real rows and no limit, the other sections have said it all.
    pub(super) fn is_worth_showing(&self) -> bool {
        self.estimated || self.spool_limit_bytes.is_some()
    }

    pub(super) fn basis(&self) -> String {
        let amps = counted(self.amps as u64, "AMP");
        let basis = match self.estimated {
            true => format!("Estimated at production's size, on {amps}."),
            false => format!("Measured on {amps}."),
        };
        match self.spool_limit_bytes {
            Some(limit) => {
                format!("{basis} The user's spool is {} on each AMP.", size(limit as u64))
            }
            None => format!(
                "{basis} The user has no limit on spool here: MODIFY USER ... AS SPOOL = n in the \
                 set-up gives it production's."
            ),
        }
    }

    /// A line for each request or database that has too little room.
    pub(super) fn shortages(&self, has_changes: bool) -> Vec<String> {
        let spools = self.requests.iter().filter_map(|request| self.shortage(request, has_changes));
        let databases = self.databases.iter().filter_map(|database| {
            let bytes = database.bytes_before.max(database.bytes_after);
            let when =
                if database.bytes_before > database.limit_bytes { "" } else { " as advised" };
            (bytes > database.limit_bytes).then(|| {
                format!(
                    "No room (2644): the tables of {}{when} take {} on the fullest AMP, whose \
                     share of its PERM is {}.",
                    database.name,
                    self.size(bytes),
                    size(database.limit_bytes as u64)
                )
            })
        });
        spools.chain(databases).collect()
    }

    fn shortage(&self, request: &RequestSpool, has_changes: bool) -> Option<String> {
        let RequestSpool { name, before, after, .. } = request;
        let (spool, when, later) = match (before.verdict, after.verdict) {
            (Verdict::Fits, Verdict::Fits) => return None,
            (Verdict::Fits, _) => (after, " as advised", ""),
            (_, Verdict::Fits) => (before, "", " As advised, it fits."),
            _ => (before, "", if has_changes { " The advice does not cure that." } else { "" }),
        };
        let (fails, doubt) = match spool.verdict {
            Verdict::MayFail => ("may fail", " That size is a guess, for lack of statistics."),
            _ => (if self.estimated { "would fail" } else { "fails" }, ""),
        };
        let place = spool.step.as_ref().map(|step| self.place(step)).unwrap_or_default();
        let name = abridged(name, NAME_CHARACTERS);
        Some(format!("No more spool: {name}{when} {fails} with 2646{place}.{doubt}{later}"))
    }

    fn place(&self, step: &FullStep) -> String {
        let key = if step.key.is_empty() {
            String::new()
        } else {
            format!(" by {}", step.key.join(", "))
        };
        let sizes = step.fullest_amp_bytes.zip(step.bytes).map(|(fullest, all)| {
            format!(
                ". The fullest AMP then holds {} of {}, and may have {}",
                self.size(fullest),
                self.size(all),
                size(self.spool_limit_bytes.unwrap_or_default() as u64)
            )
        });
        format!(" at step {}, {}{key}{}", step.number, step.summary, sizes.unwrap_or_default())
    }

    pub(super) fn guesses(&self) -> impl Iterator<Item = String> {
        self.tables.iter().filter(|table| !table.guessed_columns.is_empty()).map(|table| {
            format!(
                "The size of {} takes {} to be a third full. .ASSUME ... AVERAGE_BYTES gives the \
                 true average.",
                table.name,
                table.guessed_columns.join(", ")
            )
        })
    }

    /// Those that have rows.
    pub(super) fn sheets(&self, has_changes: bool) -> impl Iterator<Item = Sheet> + use<> {
        let sheets = [self.table_sheet(has_changes), self.spool_sheet(has_changes)];
        sheets.into_iter().filter(|sheet| !sheet.rows.is_empty())
    }

    fn table_sheet(&self, has_changes: bool) -> Sheet {
        const FIGURES: &[&str] =
            &["rows", "bytes a row", "indexes", "fallback", "in all", "fullest AMP", "as advised"];
        let rows = self.tables.iter().map(|table| {
            let sizes = [table.index_bytes, table.fallback_bytes, table.before.bytes];
            let sizes = sizes.into_iter().chain([table.before.fullest_amp_bytes]);
            let sizes = sizes.chain(has_changes.then_some(table.after.bytes));
            let start =
                [table.name.clone(), grouped(table.rows), format!("{:.0}", table.row_bytes)];
            start.into_iter().chain(sizes.map(|bytes| self.size(bytes))).collect()
        });
        let figures = &FIGURES[..FIGURES.len() - usize::from(!has_changes)];
        Sheet { labels: &["table"], figures, rows: rows.collect() }
    }

    /// Of the requests that use any spool.
    fn spool_sheet(&self, has_changes: bool) -> Sheet {
        let row = |name: String, design: &str, spool: &SpoolUse| {
            let verdict = match spool.verdict {
                Verdict::Fits if self.spool_limit_bytes.is_none() => "-",
                Verdict::Fits => "fits",
                Verdict::MayFail => "may fail",
                Verdict::Fails => "error 2646",
            };
            let [all, fullest] =
                [spool.bytes, spool.fullest_amp_bytes].map(|bytes| self.size(bytes));
            vec![name, design.to_owned(), all, fullest, verdict.to_owned()]
        };
        let mut rows = Vec::new();
        for RequestSpool { name, before, after, .. } in &self.requests {
            if before.bytes + after.bytes > 0.0 || before.verdict != Verdict::Fits {
                let name = abridged(name, NAME_CHARACTERS);
                rows.push(row(name, if has_changes { "before" } else { "now" }, before));
                rows.extend(has_changes.then(|| row(String::new(), "after", after)));
            }
        }
        Sheet { labels: &["request", ""], figures: &["peak spool", "fullest AMP", "verdict"], rows }
    }

    fn size(&self, bytes: f64) -> String {
        format!("{}{}", if self.estimated && bytes > 0.0 { "~" } else { "" }, size(bytes as u64))
    }
}
