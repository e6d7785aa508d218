//! `.GENERATE`: rows from statistics.

use std::time::Instant;

use super::{Call, DotCommand, Shell};
use crate::engine::outcome::{Response, StatementKind};
use crate::error::{Error, Result};
use crate::frontend::script::status::RequestStatus;
use crate::render::output::text::{counted, duration};
use crate::tools::generate::{candidates, generate};

pub const GENERATE: DotCommand = DotCommand {
    name: "GENERATE",
    usage: "table [, table ...] [FRACTION f] | * [FRACTION f]",
    help: "Fills empty tables with rows that fit their statistics. FRACTION makes that share of \
           the rows, and * is every empty table that has statistics.",
    example: "CREATE TABLE sale (id BIGINT NOT NULL, shop INTEGER) UNIQUE PRIMARY INDEX \
        (id);\n.ASSUME sale ROWS 5000000000\n.ASSUME sale COLUMN shop DISTINCT 100\n.GENERATE \
        sale FRACTION 0.000001\nSELECT COUNT(*), COUNT(DISTINCT shop) FROM sale;",
    run: Some(run),
};

fn run(shell: &mut Shell, call: &mut Call) -> Result<()> {
    let mut tables = Vec::new();
    if !call.eat("*") {
        tables.push(call.table(shell.session.catalog())?);
        while call.eat(",") {
            tables.push(call.table(shell.session.catalog())?);
        }
    }
    let fraction: f64 =
        if call.eat("FRACTION") { call.number("a fraction, such as 0.001")? } else { 1.0 };
    call.end()?;
    if !(fraction > 0.0 && fraction <= 1.0) {
        return Err(Error::syntax("a FRACTION is more than 0 and at most 1"));
    }
    let (started, console) = (Instant::now(), &shell.printer.console);
    let outcome = shell.session.perform(call.place.text, |dispatcher| {
        if tables.is_empty() {
            tables = candidates(dispatcher)?;
        }
        let rows = generate(dispatcher, &tables, fraction, |table| {
            console.working(&format!("Generating {table}"))
        })?;
        Ok(Response::done(StatementKind::Insert, rows))
    });
    let outcome = outcome.into_result()?;
    outcome.notices().iter().for_each(|notice| shell.printer.notice(notice));
    shell.status.last = RequestStatus::done(outcome.activity_count());
    shell.printer.banner(&format!(
        "Generated {} in {}, in {}.",
        counted(outcome.activity_count(), "row"),
        counted(tables.len() as u64, "table"),
        duration(started.elapsed().as_micros() as f64)
    ));
    Ok(())
}
