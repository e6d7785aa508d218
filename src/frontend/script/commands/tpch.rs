//! `.TPCH`: the benchmark's tables.

use std::time::Instant;

use super::{Call, DotCommand, Shell};
use crate::error::Result;
use crate::frontend::script::status::RequestStatus;
use crate::render::output::text::{counted, duration};
use crate::tools::tpch;

pub const TPCH: DotCommand = DotCommand {
    name: "TPCH",
    usage: "scale",
    help: "Creates and fills the eight TPC-H tables. It collects their statistics too. Scale 1 \
           has 6 million line items.",
    example: ".TPCH 0.01",
    run: Some(run),
};

fn run(shell: &mut Shell, call: &mut Call) -> Result<()> {
    let scale = call.number("a scale, such as 0.01")?;
    call.end()?;
    let (started, console) = (Instant::now(), &shell.printer.console);
    let rows =
        tpch::create(shell.session, scale, |table| console.working(&format!("Loading {table}")))?;
    shell.status.last = RequestStatus::done(rows);
    shell.printer.banner(&format!(
        "Created {} with {}, in {}.",
        counted(tpch::TABLES.len() as u64, "TPC-H table"),
        counted(rows, "row"),
        duration(started.elapsed().as_micros() as f64)
    ));
    Ok(())
}
