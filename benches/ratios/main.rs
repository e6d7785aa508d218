//! ampsim's speed as ratios: against DuckDB and SQLite, and against itself with more AMPs, threads
//! or rows.
//!
//! `cargo bench --bench ratios` runs them all; names after `--` pick some. Those against DuckDB
//! need its Python package. Each pair of timings is interleaved, so that a drifting machine affects
//! both alike.

mod duckdb;
mod joins;
mod procedure;
mod requests;
mod saved;
mod scaling;
mod timing;
mod tpcds;
mod triage;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const RATIOS: &[(&str, fn())] = &[
    ("duckdb", duckdb::queries),
    ("tpcds", tpcds::queries),
    ("load", duckdb::load),
    ("amps", scaling::amps),
    ("threads", scaling::threads),
    ("scale", scaling::scale),
    ("redistribution", scaling::redistribution),
    ("set-table", scaling::set_table),
    ("joins", joins::without_equality),
    ("sqlite", requests::against_sqlite),
    ("procedure", procedure::cursor_loop),
    ("saved", saved::commits_and_opening),
    ("triage", triage::against_loading),
    ("start-up", requests::start_up),
];

fn main() {
    let names: Vec<String> =
        std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    if let [name, scale] = &names[..]
        && name == scaling::ONE_SCALE
    {
        return scaling::one_scale(scale.parse().expect("a scale is a number"));
    }
    for (_, run) in RATIOS
        .iter()
        .filter(|(name, _)| names.is_empty() || names.iter().any(|asked| asked == name))
    {
        run();
    }
}
