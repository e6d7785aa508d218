//! `ampsim bench tpch`: the 22 queries, each with its median time and what it cost the simulated
//! machine.

use amp::{DataType, Value};

use super::{Common, Exit};
use crate::engine::outcome::{Listing, Outcome};
use crate::engine::session::{Session, System};
use crate::error::{Code, Error, Result};
use crate::tools::tpch;

/// The status of a run in which an answer was wrong, as of a script in which a request failed.
const WRONG_ANSWER: u8 = 8;

#[derive(Debug, clap::Args)]
pub struct Arguments {
    benchmark: Benchmark,
    /// The TPC-H scale; answers are checked at 1, the scale for which they are published
    #[arg(long, value_name = "F", default_value_t = 1.0)]
    scale: f64,
    /// The timed runs of each query, after one to warm up
    #[arg(long, value_name = "N", default_value_t = 3)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=10_000))]
    runs: u32,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Benchmark {
    Tpch,
}

struct Measured {
    query: usize,
    median_us: u64,
    outcome: Outcome,
    /// `None` at a scale with no published answers.
    check: Option<Result<(), String>>,
}

pub fn run(
    &Arguments { benchmark: Benchmark::Tpch, scale, runs }: &Arguments,
    common: &Common,
) -> Exit {
    if common.db.is_some() {
        return Err(Error::unsupported("--db with a benchmark").into());
    }
    let mut printer = common.printer();
    let mut session = System::new(common.config())?.session();
    // Each run is timed with its planning.
    session.settings.plan_cache = false;
    tpch::create(&mut session, scale, |table| {
        printer.console.working(&format!("Loading {table}"))
    })?;
    let measure = |query| {
        printer.console.working(&format!("Running query {query}"));
        measure(&mut session, query, scale, runs)
    };
    let measured = tpch::QUERIES.map(measure).collect::<Result<Vec<_>>>()?;
    printer.console.idle();

    printer.listing(listing(&measured));
    let mean_us = (measured
        .iter()
        .map(|measurement| (measurement.median_us.max(1) as f64).ln())
        .sum::<f64>()
        / measured.len() as f64)
        .exp();
    printer
        .say(&format!("The geometric mean is {}.", crate::render::output::text::duration(mean_us)));
    let faults = measured.iter().filter_map(|measurement| {
        Some(format!(
            "Query {} is wrong: {}.",
            measurement.query,
            measurement.check.clone()?.err()?
        ))
    });
    Ok(faults.fold(0, |_, fault| {
        printer.failure(&Error::new(Code::Internal, fault).into());
        WRONG_ANSWER
    }))
}

fn measure(session: &mut Session, query: usize, scale: f64, runs: u32) -> Result<Measured> {
    let sql =
        tpch::query(query, scale).ok_or_else(|| Error::internal("a TPC-H query is missing"))?;
    let sql = crate::sql::strict::let_through(&sql, &session.settings);
    let outcome = session.execute(&sql).into_result().map_err(Error::unplaced)?;
    let times = (0..runs)
        .map(|_| Ok(session.execute(&sql).into_result().map_err(Error::unplaced)?.wall_us()));
    let mut times = times.collect::<Result<Vec<u64>>>()?;
    times.sort_unstable();
    let check = (scale == 1.0).then(|| tpch::check_answer(query, &outcome));
    Ok(Measured { query, median_us: times[times.len() / 2], outcome, check })
}

fn listing(measured: &[Measured]) -> Listing {
    type Figure = fn(&Measured) -> u64;
    let figures: [(&str, Figure); 9] = [
        ("query", |measurement| measurement.query as u64),
        ("rows", |measurement| measurement.outcome.activity_count()),
        ("wall_us", |measurement| measurement.median_us),
        ("simulated_us", |measurement| measurement.outcome.counters().simulated_us.round() as u64),
        ("block_reads", |measurement| measurement.outcome.counters().block_reads),
        ("block_writes", |measurement| measurement.outcome.counters().block_writes),
        ("messages", |measurement| measurement.outcome.counters().messages),
        ("rows_moved", |measurement| measurement.outcome.counters().rows_moved),
        ("skew", |measurement| measurement.outcome.skew().round() as u64),
    ];
    let row = |measurement: &Measured| {
        let answer = measurement
            .check
            .as_ref()
            .map_or("unchecked", |check| if check.is_ok() { "right" } else { "wrong" });
        figures
            .iter()
            .map(|(_, figure)| Value::Int(figure(measurement).into()))
            .chain([answer.into()])
            .collect()
    };
    let columns = figures.iter().map(|(name, _)| (name.to_string(), DataType::BigInt));
    Listing {
        columns: columns.chain([("answer".into(), DataType::varchar(9))]).collect(),
        rows: measured.iter().map(row).collect(),
    }
}
