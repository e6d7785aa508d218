//! `.ASSUME`: statistics for a table with no rows.

use super::{Call, DotCommand, Shell};
use crate::engine::outcome::{Response, StatementKind};
use crate::engine::statistics::{Assumption, assume};
use crate::error::Result;

pub const ASSUME: DotCommand = DotCommand {
    name: "ASSUME",
    usage: "table ROWS n | table COLUMN name DISTINCT n [NULLS n] [MOST_FREQUENT n]",
    help: "Gives an empty table statistics, to plan without data. ROWS comes first. MOST_FREQUENT \
           is the number of rows that share the commonest value.",
    example: "CREATE TABLE sale (id BIGINT, shop INTEGER) PRIMARY INDEX (id);\n.ASSUME sale ROWS \
        5000000000\n.ASSUME sale COLUMN shop DISTINCT 1000\nEXPLAIN SELECT * FROM sale WHERE \
        shop = 7;",
    run: Some(run),
};

const COUNT: &str = "a whole number";

fn run(shell: &mut Shell, call: &mut Call) -> Result<()> {
    let table = call.table(shell.session.catalog())?;
    let assumption = if call.eat("ROWS") {
        Assumption::Rows(call.number(COUNT)?)
    } else if call.eat("COLUMN") {
        column(call)?
    } else {
        return Err(call.expected("ROWS or COLUMN"));
    };
    call.end()?;
    let outcome = shell.session.perform(call.place.text, |dispatcher| {
        assume(dispatcher, &table, &assumption).map(|()| Response::done(StatementKind::Accepted, 0))
    });
    drop(outcome.into_result()?);
    shell.printer.banner("Statistics have been assumed.");
    Ok(())
}

fn column(call: &mut Call) -> Result<Assumption> {
    let name = call.word("a column")?.text.clone();
    call.expect("DISTINCT")?;
    let (distinct, mut nulls, mut most_frequent) = (call.number(COUNT)?, 0, None);
    loop {
        if call.eat("NULLS") {
            nulls = call.number(COUNT)?;
        } else if call.eat("MOST_FREQUENT") {
            most_frequent = Some(call.number(COUNT)?);
        } else {
            return Ok(Assumption::Column { name, distinct, nulls, most_frequent });
        }
    }
}
