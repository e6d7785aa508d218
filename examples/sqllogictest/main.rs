//! Runs a folder of sqllogictest files, and lists the records that do not pass by the rule that
//! explains them.
//!
//! ```text
//! cargo run --release --example sqllogictest -- FOLDER --amps 7
//! ```
//!
//! It fails if any record gives an answer or an error that no rule of Teradata explains.

mod runner;

use std::path::PathBuf;

use clap::Parser;

/// Runs every .test file of a folder, each on a new system.
#[derive(Parser)]
struct Arguments {
    folder: PathBuf,
    /// The number of AMPs.
    #[arg(long, default_value_t = 8)]
    amps: usize,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let Arguments { folder, amps } = Arguments::parse();
    let tally = runner::run_folder(&folder, amps)?;
    print!("{tally}");
    match tally.wrong.len() {
        0 => Ok(()),
        wrong => Err(format!("{wrong} records are wrong").into()),
    }
}
