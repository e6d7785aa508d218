//! `.STEPS` and `.AMPS`: where the last request's cost went.

use super::{Call, DotCommand, Shell};
use crate::engine::outcome::Outcome;
use crate::error::{Error, Result};
use crate::render::output::text::{abridged, duration, grouped};
use crate::render::output::{Align, Cost, Grid, chart, per_amp_table};

/// Past this, only the chart is drawn.
const MAX_LISTED_AMPS: usize = 64;

pub const STEPS: DotCommand = DotCommand {
    name: "STEPS",
    usage: "",
    help: "Shows what each step of the last request cost.",
    example: "SELECT qty, COUNT(*) FROM part GROUP BY 1;\n.STEPS",
    run: Some(steps),
};

pub const AMPS: DotCommand = DotCommand {
    name: "AMPS",
    usage: "",
    help: "Shows what the last request cost on each AMP.",
    example: "SELECT qty, COUNT(*) FROM part GROUP BY 1;\n.AMPS",
    run: Some(amps),
};

fn steps(shell: &mut Shell, call: &mut Call) -> Result<()> {
    let outcome = last_outcome(shell, call)?;
    let figures = [
        "AMPs",
        "estimated//rows",
        "rows",
        "block//reads",
        "block//writes",
        "messages",
        "skew",
        "simulated//time",
    ];
    let figures = ["step"].into_iter().chain(figures).map(|name| (name, Align::Right));
    let mut grid = Grid::new(figures.chain([("does", Align::Left)]));
    for (position, step) in outcome.steps().enumerate() {
        let estimated = step.estimated_rows().map(grouped).unwrap_or_default();
        let planned = [(position + 1).to_string(), grouped(step.amps() as u64), estimated];
        let actual = step.report().map(|report| {
            let cost = &report.counters;
            let [rows, reads, writes, messages] =
                [report.rows, cost.block_reads, cost.block_writes, cost.messages].map(grouped);
            [
                rows,
                reads,
                writes,
                messages,
                format!("{:.0}%", report.skew.round()),
                duration(cost.simulated_us),
            ]
        });
        grid.row(
            planned
                .into_iter()
                .chain(actual.unwrap_or_default())
                .chain([abridged(&step.summary(), 90)]),
        );
    }
    let text = if outcome.steps().next().is_none() {
        "The last request had no steps.\n\n".to_owned()
    } else {
        format!("{}\n", grid.fitted(shell.printer.options.table.window()))
    };
    shell.printer.say(&text);
    Ok(())
}

fn amps(shell: &mut Shell, call: &mut Call) -> Result<()> {
    let outcome = last_outcome(shell, call)?;
    let times: Vec<u64> =
        outcome.per_amp().iter().map(|cost| cost.simulated_us.round() as u64).collect();
    let chart = chart::per_amp("simulated us", &times);
    let text = match outcome.amps() {
        0 => "The last request used no AMPs.\n\n".to_owned(),
        1..=MAX_LISTED_AMPS => format!("{}\n{chart}\n", per_amp_table(outcome)),
        _ => format!("{chart}\n{}\n--per-amp lists every AMP.\n\n", Cost::of(outcome)),
    };
    shell.printer.say(&text);
    Ok(())
}

fn last_outcome<'a>(shell: &'a Shell, call: &Call) -> Result<&'a Outcome> {
    call.end()?;
    let last = shell.requests.last().map(|request| &request.outcome);
    last.ok_or_else(|| {
        Error::syntax(format!(".{} looks at the last request, and none has run", call.command.name))
    })
}
