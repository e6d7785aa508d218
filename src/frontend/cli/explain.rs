//! `ampsim explain`: EXPLAIN text as a table of steps, or two such texts side by side.

use std::path::{Path, PathBuf};

use super::{Common, Exit};
use crate::error::Result;
use crate::frontend::script::Source;
use crate::render::output::Format;
use crate::render::output::text::counted;
use crate::tools::reader::{self, Comparison, Plan};

#[derive(Debug, clap::Args)]
pub struct Arguments {
    /// EXPLAIN text from Teradata or from ampsim; - is standard input
    file: PathBuf,
    /// Another plan, to set beside the first
    #[arg(value_name = "OTHER")]
    other: Option<PathBuf>,
    /// Also draw the plan in an HTML file
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
}

pub fn run(Arguments { file, other, report }: &Arguments, common: &Common) -> Exit {
    let read = |path: &Path| -> Result<Vec<Plan>> {
        let source = Source::read(path, common.encoding)?;
        reader::read(&source.name, &source.text)
    };
    let mut plans = read(file)?;
    let in_first = plans.len();
    plans.extend(other.as_deref().map(read).transpose()?.into_iter().flatten());
    let (first, second) = plans.split_at(in_first);
    let comparisons: Vec<_> =
        first.iter().zip(second).map(|(a, b)| Comparison::new(a, b)).collect();

    if let Some(path) = report {
        reader::page(&plans, &comparisons).write(path)?;
    }
    let mut printer = common.printer();
    if comparisons.is_empty() || common.format == Format::Table {
        reader::print_plans(&mut printer, &plans);
    }
    if !comparisons.is_empty() {
        reader::print_comparisons(&mut printer, &comparisons);
        let unpaired = first.len().abs_diff(second.len());
        if unpaired > 0 {
            let left = counted(unpaired as u64, "plan");
            printer.note(format!(
                "The files' plans are paired in order, which leaves {left} with no partner."
            ));
        }
    }
    Ok(0)
}
