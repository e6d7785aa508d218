//! Experiments: a TOML file of set-up SQL, queries, variants, sweeps and expectations, run to
//! tables and a report.
//!
//! The file is read into a `Definition`, and laid out as a `Design` of points and trials; every
//! mistake is found by then. Trials run in parallel into a journal. Results are always read back
//! from the journals, so one run, a resumed run and a set of shards end the same way.

mod charts;
mod condition;
mod definition;
mod design;
mod digest;
mod document;
mod expectation;
mod journal;
mod measurement;
mod operand;
mod parameter;
mod results;
mod review;
mod runner;
mod shard;
mod template;

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use encoding_rs::Encoding;
use indicatif::{ProgressBar, ProgressStyle};

pub use shard::Shard;

use crate::error::{Code, Error, Result};
use crate::frontend::script::{FAILED, Source};
use crate::io::{check_output, write_output};
use crate::render::output::text::{counted, grouped};
use crate::render::output::{Failure, Format, Printer};
use charts::Charts;
use definition::{Definition, TOP_KEYS};
use design::{Design, Trial};
use document::{Document, mistake};
use expectation::Expectation;
use journal::{Journal, Measurements, cannot};
use results::Results;
use review::Review;

const OUTPUTS: [&str; 3] = ["results.csv", "results.json", "report.html"];

pub struct Experiment {
    document: Document,
    design: Design,
    expectations: Vec<Expectation>,
    charts: Charts,
    encoding: &'static Encoding,
}

impl Experiment {
    /// `overrides` are parameters from the command line, which win over the top of the file. Fails
    /// with every mistake that it finds.
    pub fn read(
        source: Source,
        overrides: &[(String, String)],
        default_profile: &str,
        encoding: &'static Encoding,
    ) -> Result<Self, Vec<Failure>> {
        let document = Document::new(source);
        let parts = document.read(|file| {
            let fields = file.fields(TOP_KEYS);
            let mut definition = Definition::read(&fields, default_profile, encoding);
            for (name, value) in overrides {
                definition.fix(name, value).unwrap_or_else(|error| document.record(error.into()));
            }
            let design = Design::new(&document, definition, encoding);
            // Without points, every name in an expectation would seem unknown.
            let expects = fields.items("expect").into_iter().filter(|_| !design.points.is_empty());
            let expectations = expects.flat_map(|node| expectation::read(node, &design)).collect();
            Some((Charts::read(fields.get("charts"), &design), expectations, design))
        });
        match (parts, document.take_mistakes()) {
            (_, mistakes) if !mistakes.is_empty() => Err(mistakes),
            (Some((charts, expectations, design)), _) if !design.trials.is_empty() => {
                Ok(Self { document, design, expectations, charts, encoding })
            }
            _ => {
                let error = mistake(format!("{} has no queries.", document.source.name));
                Err(vec![
                    error
                        .with_hint(
                            "Add a [queries] table with lines such as total = \"SELECT ...\".",
                        )
                        .into(),
                ])
            }
        }
    }

    /// As in `24 rows at 12 points, on 6 set-ups`.
    pub fn extent(&self) -> String {
        let Design { points, trials, .. } = &self.design;
        let setups = runner::grouped(&self.distinct_trials(), 1).len();
        let [rows, points, setups] =
            [(trials.len(), "row"), (points.len(), "point"), (setups, "set-up")]
                .map(|(count, noun)| counted(count as u64, noun));
        format!("{rows} at {points}, on {setups}")
    }

    /// Runs the shard's trials that `out` does not hold yet, and concludes if no others are
    /// missing. Returns the exit status.
    pub fn run(
        &self,
        out: &Path,
        shard: Shard,
        threads: usize,
        printer: &mut Printer,
    ) -> Result<u8> {
        OUTPUTS.iter().try_for_each(|name| check_output(&out.join(name)))?;
        let journal = Journal::open(out, &shard.journal_name())?;
        let (share, earlier) = (shard.share(&self.distinct_trials()), journal::read([out])?);
        let is_pending =
            |trial: &&Trial| earlier.get(&trial.key).is_none_or(|made| made.fault.is_some());
        let pending: Vec<&Trial> = share.iter().copied().filter(is_pending).collect();
        if pending.len() < share.len() {
            let [kept, all] =
                [share.len() - pending.len(), share.len()].map(|count| grouped(count as u64));
            printer.note(format!(
                "{kept} of {all} measurements are kept from an earlier run in {}.",
                out.display()
            ));
        }
        if !pending.is_empty() {
            // A run that is cut short must not leave an older experiment's results looking like its
            // own.
            OUTPUTS.iter().for_each(|name| drop(fs::remove_file(out.join(name))));
        }
        let bar = progress_bar(share.len(), share.len() - pending.len());
        let ran = runner::run(&pending, threads, self.encoding, &|trial, measurement| {
            bar.inc(1);
            journal.append(trial.key, measurement)
        });
        bar.finish_and_clear();
        ran?;

        let mut measurements = journal::read([out])?;
        let missing = self.missing_rows(&measurements);
        if missing == 0 {
            return self.conclude(&measurements, out, printer);
        }
        // What other shards have done by now is a matter of timing, so it has no say in this one's
        // status.
        let keys: HashSet<u64> = share.iter().map(|trial| trial.key).collect();
        measurements.retain(|key, _| keys.contains(key));
        let results = Results { design: &self.design, measurements: &measurements };
        let review = Review::new(self, &results);
        review.print_problems(printer);
        let (Shard { number, count }, left) = (shard, counted(missing as u64, "row"));
        printer.say(&format!(
            "*** Shard {number} of {count} completed. The results wait for {left} from other \
             shards."
        ));
        Ok(if review.is_failure() { FAILED } else { 0 })
    }

    /// Concludes from what `out` and the other folders hold, and runs nothing.
    pub fn merge(&self, out: &Path, others: &[PathBuf], printer: &mut Printer) -> Result<u8> {
        for folder in others {
            fs::read_dir(folder).map_err(|cause| cannot("read", folder, cause))?;
        }
        let measurements = journal::read(others.iter().map(PathBuf::as_path).chain([out]))?;
        let missing = self.missing_rows(&measurements);
        if missing == 0 {
            return self.conclude(&measurements, out, printer);
        }
        let all = counted(self.design.trials.len() as u64, "row");
        let error = Error::new(
            Code::File,
            format!("The shards lack {} of {all}.", grouped(missing as u64)),
        )
        .with_hint(
            "A shard has not ended, or ran another version of the file. Without \
                --merge, the rest is run.",
        );
        printer.failure(&error.into());
        Ok(FAILED)
    }

    fn conclude(
        &self,
        measurements: &Measurements,
        out: &Path,
        printer: &mut Printer,
    ) -> Result<u8> {
        let results = Results { design: &self.design, measurements };
        let (review, exact) = (Review::new(self, &results), printer.options.exact_csv);
        let [csv, json, report] = OUTPUTS.map(|name| out.join(name));
        fs::create_dir_all(out).map_err(|cause| cannot("write", out, cause))?;
        write_output(&csv, |file| results.write_csv(file, exact))?;
        write_output(&json, |file| results.write_json(file, true))?;
        write_output(&report, |file| write!(file, "{}", review.page()))?;
        match printer.options.format {
            Format::Table => review.print_overview(printer),
            Format::Csv => printer.console.write(|out| results.write_csv(out, exact)),
            Format::Json => printer.console.write(|out| results.write_json(out, false)),
        }
        review.print_problems(printer);
        printer.say(&format!("*** {}. See {}.", review.tally(), report.display()));
        Ok(if review.is_failure() { FAILED } else { 0 })
    }

    /// Points that differ only in what a query does not use share its trial.
    fn distinct_trials(&self) -> Vec<&Trial> {
        let mut seen = HashSet::new();
        self.design.trials.iter().filter(|trial| seen.insert(trial.key)).collect()
    }

    fn missing_rows(&self, measurements: &Measurements) -> usize {
        self.design.trials.iter().filter(|trial| !measurements.contains_key(&trial.key)).count()
    }
}

/// It shows only on a terminal.
fn progress_bar(all: usize, done: usize) -> ProgressBar {
    let style = ProgressStyle::with_template(
        "{wide_bar} {human_pos}/{human_len}  {elapsed}, about {eta} left",
    );
    let bar = ProgressBar::new(all as u64).with_position(done as u64);
    bar.set_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    bar.reset_eta();
    bar.enable_steady_tick(std::time::Duration::from_millis(200));
    bar
}
