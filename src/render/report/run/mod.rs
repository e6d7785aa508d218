//! The report of a run: its requests, pictures of the costliest, and the spread of its tables.

mod bins;
mod heat;
mod matrix;
mod profile;
mod recorder;
mod request;
mod spread;
mod timeline;

use amp::Counters;

pub use recorder::{Recorder, Sent};
pub use spread::Spread;

use super::{Page, Table};
use crate::render::output::text::{counted, duration, grouped, size};
use profile::Profile;

/// What the requests' sections may take. The lists and the tables' figures are capped well below 1
/// MB.
const PICTURE_BYTES: usize = 3_500_000;

impl Recorder {
    /// `last` is the latest request, which is drawn whatever it cost.
    pub fn page(&self, title: &str, amps: usize, last: Option<Sent>, tables: &[Spread]) -> Page {
        let last =
            last.filter(|_| self.requests > 0).and_then(|last| Profile::new(self.requests, last));
        let drawn = within_budget(last.iter().chain(self.costliest()));

        let mut page = Page::new(title);
        let system = [("AMPs", grouped(amps as u64)), ("Requests", grouped(self.requests))];
        page.facts(system.into_iter().chain(cost_facts(&self.total)));
        if self.failures > 0 {
            page.warning(format!("{} failed.", counted(self.failures, "request")));
        }
        page.section("Requests");
        self.list(&mut page, &drawn);
        // The changes before a query are mostly its set-up, so their figures make way for it.
        let last_query = drawn.iter().rposition(|profile| profile.is_query).unwrap_or(0);
        for (position, profile) in drawn.iter().enumerate() {
            request::describe(&mut page, profile, !profile.is_query && position < last_query);
        }
        spread::describe(&mut page, tables);
        page
    }

    fn list(&self, page: &mut Page, drawn: &[&Profile]) {
        if self.requests == 0 {
            page.paragraph("No request has run.");
            return;
        }
        let later = drawn
            .iter()
            .map(|profile| &profile.entry)
            .filter(|entry| entry.number > self.first.len() as u64);
        let entries: Vec<_> = self.first.iter().chain(later).collect();
        let mut text =
            "The costliest requests and the last are drawn below; their numbers are links."
                .to_owned();
        if let left_out @ 1.. = self.requests - entries.len() as u64 {
            text += &format!(
                " The list leaves out {}, which the totals include.",
                counted(left_out, "later request")
            );
        }
        let mut table = Table::new([
            "Request",
            "Line",
            "SQL",
            "Result",
            "Block reads",
            "Block writes",
            "Messages",
            "Simulated time",
        ]);
        for entry in entries {
            // The list is itself the first section.
            let link = drawn
                .iter()
                .position(|profile| profile.entry.number == entry.number)
                .map(|at| at + 2);
            let cost = &entry.counters;
            let what = [
                entry.number.to_string(),
                entry.line.to_string(),
                entry.opening.clone(),
                entry.result.clone(),
            ];
            let counts = [cost.block_reads, cost.block_writes, cost.messages].map(grouped);
            table.linked_row(
                link,
                what.into_iter().chain(counts).chain([duration(cost.simulated_us)]),
            );
        }
        page.paragraph(text).table(table);
    }
}

/// As many of the requests as the budget holds, in the order in which they ran.
fn within_budget<'a>(by_priority: impl Iterator<Item = &'a Profile>) -> Vec<&'a Profile> {
    let (mut chosen, mut left): (Vec<&Profile>, _) = (Vec::new(), PICTURE_BYTES);
    for profile in by_priority {
        if chosen.iter().any(|other| other.entry.number == profile.entry.number) {
            continue;
        }
        let mut trial = Page::new("");
        request::describe(&mut trial, profile, true);
        if let Some(rest) = left.checked_sub(trial.to_string().len()) {
            left = rest;
            chosen.push(profile);
        }
    }
    chosen.sort_by_key(|profile| profile.entry.number);
    chosen
}

fn cost_facts(cost: &Counters) -> [(&'static str, String); 6] {
    [
        ("Simulated time", duration(cost.simulated_us)),
        ("Block reads", grouped(cost.block_reads)),
        ("Block writes", grouped(cost.block_writes)),
        ("Messages", grouped(cost.messages)),
        ("Rows moved", grouped(cost.rows_moved)),
        ("Peak spool", size(cost.spool_bytes)),
    ]
}
