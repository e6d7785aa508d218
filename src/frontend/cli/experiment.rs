//! `ampsim experiment`.

use std::path::{Path, PathBuf};

use super::{Common, Exit};
use crate::engine::session::System;
use crate::error::Error;
use crate::frontend::experiment::{Experiment, Shard};
use crate::frontend::script::{FAILED, Source, WRONG_CALL};
use crate::render::output::text::counted;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// The experiment
    #[arg(value_name = "FILE.toml")]
    file: PathBuf,
    /// The folder for the results and the report; a run resumes from what it holds [default:
    /// FILE-results]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Run only part I of N, from 1; the last part to end writes the results
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Run nothing, and write the results from the shards in the output folder and in these
    #[arg(long, value_name = "DIR", num_args = 0.., conflicts_with = "shard")]
    merge: Option<Vec<PathBuf>>,
    /// Only check the file, and say how much it would run
    #[arg(long, conflicts_with_all = ["shard", "merge"])]
    check: bool,
}

pub fn run(arguments: &Arguments, common: &Common) -> Exit {
    if common.db.is_some() {
        return Err(Error::unsupported("--db with an experiment")
            .with_hint("Put .OPEN in its set-up.")
            .into());
    }
    if common.per_amp {
        return Err(Error::unsupported("--per-amp with an experiment")
            .with_hint("Its results have skew.")
            .into());
    }
    // Refuses a bad flag in the words of any other command.
    let threads = System::new(common.config())?.threads();
    let mut printer = common.printer();
    let source = Source::read_verbatim(&arguments.file, common.encoding)?;
    let profile = if common.strict { "teradata" } else { "default" };
    let experiment = match Experiment::read(source, &overrides(common), profile, common.encoding) {
        Ok(experiment) => experiment,
        Err(mistakes) => {
            mistakes.iter().for_each(|mistake| printer.failure(mistake));
            printer.note(format!(
                "Nothing was run, because of {}.",
                counted(mistakes.len() as u64, "mistake")
            ));
            return Ok(WRONG_CALL);
        }
    };
    let out = arguments.out.clone().unwrap_or_else(|| default_out(&arguments.file));
    let status = match &arguments.merge {
        _ if arguments.check => {
            printer.say(&format!(
                "*** No mistake was found. The experiment has {}.",
                experiment.extent()
            ));
            Ok(0)
        }
        Some(others) => experiment.merge(&out, others, &mut printer),
        None => {
            experiment.run(&out, arguments.shard.unwrap_or(Shard::WHOLE), threads, &mut printer)
        }
    };
    Ok(status.unwrap_or_else(|error| {
        printer.failure(&error.into());
        FAILED
    }))
}

fn overrides(common: &Common) -> Vec<(String, String)> {
    let flags = [
        ("amps", common.amps.map(|amps| amps.to_string())),
        ("seed", common.seed.map(|seed| seed.to_string())),
        ("profile", common.profile.clone()),
        ("strict", common.strict.then(|| "on".to_owned())),
    ];
    let flags = flags.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?)));
    flags.chain(common.settings.iter().cloned()).collect()
}

/// In the working folder.
fn default_out(file: &Path) -> PathBuf {
    let mut name =
        file.file_stem().filter(|stem| *stem != "-").unwrap_or("experiment".as_ref()).to_owned();
    name.push("-results");
    name.into()
}
