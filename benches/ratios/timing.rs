//! Sessions to time, and the arithmetic of timings.

use std::time::Instant;

use ampsim::{Config, Session, System, tpch};

pub const THREADS: usize = 2;
pub const RUNS: usize = 5;

pub fn session(amps: usize, threads: usize) -> Session {
    System::new(Config::default().amps(amps).threads(threads))
        .expect("the configuration is valid")
        .session()
}

pub fn tpch_session(amps: usize, threads: usize, scale: f64) -> Session {
    let mut session = session(amps, threads);
    run(&mut session, "SET memory_limit_bytes = 16000000000; SET plan_cache = off");
    tpch::create(&mut session, scale, |_| {}).expect("TPC-H loads");
    session
}

pub fn tpch_queries(scale: f64) -> Vec<String> {
    tpch::QUERIES.filter_map(|number| tpch::query(number, scale)).collect()
}

pub fn seconds(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64()
}

/// The seconds that a request takes, its rows fetched.
pub fn run(session: &mut Session, sql: &str) -> f64 {
    seconds(|| {
        let outcome = session
            .execute(sql)
            .into_result()
            .unwrap_or_else(|error| panic!("{sql}\nfailed: {error}"));
        outcome.rows().for_each(|row| drop(std::hint::black_box(row)));
    })
}

pub fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

/// The medians of two timings that take turns, after one turn to warm up.
pub fn interleaved(first: impl FnMut() -> f64, second: impl FnMut() -> f64) -> (f64, f64) {
    interleaved_runs(RUNS, first, second)
}

pub fn interleaved_runs(
    runs: usize,
    mut first: impl FnMut() -> f64,
    mut second: impl FnMut() -> f64,
) -> (f64, f64) {
    let (firsts, seconds) = (0..=runs).map(|_| (first(), second())).skip(1).unzip();
    (median(firsts), median(seconds))
}

pub fn geometric_mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    (values.map(f64::ln).sum::<f64>() / count).exp()
}

pub fn report(what: &str, (first, second): (f64, f64)) {
    let shown = |seconds: f64| format!("{:.3?}", std::time::Duration::from_secs_f64(seconds));
    println!("{what}: {:.2} ({} against {})", first / second, shown(first), shown(second));
}
