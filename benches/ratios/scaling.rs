//! ampsim against itself: with more AMPs, more threads, more rows and more skew.

use std::process::Command;

use ampsim::{Session, tpch};

use crate::timing::{
    RUNS, THREADS, geometric_mean, interleaved, median, report, run, session, tpch_queries,
    tpch_session,
};

/// The argument with which the benchmark runs itself, so that each scale has a process and a peak
/// of its own.
pub const ONE_SCALE: &str = "one-scale";

/// The geometric means of the 22 queries on two systems.
fn suite(mut first: Session, mut second: Session) -> (f64, f64) {
    let time = |sql: &String| interleaved(|| run(&mut first, sql), || run(&mut second, sql));
    let (firsts, seconds): (Vec<f64>, Vec<f64>) = tpch_queries(1.0).iter().map(time).unzip();
    (geometric_mean(firsts.into_iter()), geometric_mean(seconds.into_iter()))
}

pub fn amps() {
    report(
        "TPC-H scale 1, 1,024 AMPs against 8",
        suite(tpch_session(1024, THREADS, 1.0), tpch_session(8, THREADS, 1.0)),
    );
}

pub fn threads() {
    report(
        "TPC-H scale 1, speed-up of 2 threads over 1",
        suite(tpch_session(8, 1, 1.0), tpch_session(8, 2, 1.0)),
    );
}

/// Prints the queries' geometric mean in seconds, and the process's peak memory in bytes.
pub fn one_scale(scale: f64) {
    let mut session = tpch_session(8, THREADS, scale);
    let times = tpch_queries(scale)
        .into_iter()
        .map(|sql| median((0..RUNS).map(|_| run(&mut session, &sql)).collect()));
    let mean = geometric_mean(times);
    let status = std::fs::read_to_string("/proc/self/status")
        .expect("peak memory is read from Linux's /proc");
    let peak = status.lines().find_map(|line| {
        line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB")?.parse::<f64>().ok()
    });
    println!("{mean} {}", 1024.0 * peak.expect("the peak is listed"));
}

pub fn scale() {
    let [small, one, large] = ["0.3", "1", "3"].map(|scale| {
        let output = Command::new(std::env::current_exe().expect("the benchmark has a path"))
            .args([ONE_SCALE, scale])
            .output();
        let printed = String::from_utf8(output.expect("the benchmark starts").stdout)
            .expect("it prints text");
        let figures: Vec<f64> =
            printed.split_whitespace().filter_map(|figure| figure.parse().ok()).collect();
        (figures[0], figures[1])
    });
    report("TPC-H time, scale 3 against 0.3", (large.0, small.0));
    let folder = tempfile::tempdir().expect("a folder can be made");
    let size = |table| {
        crate::duckdb::write_text(table, folder.path()).metadata().expect("the file is there").len()
            as f64
    };
    let text_bytes: f64 = tpch::TABLES.iter().map(size).sum();
    for (what, bytes, other) in [
        ("scale 3 against 0.3", large.1, small.1),
        ("scale 1 against the data as text", one.1, text_bytes),
    ] {
        println!(
            "peak memory, {what}: {:.2} ({:.0} MB against {:.0} MB)",
            bytes / other,
            bytes / 1e6,
            other / 1e6
        );
    }
}

pub fn redistribution() {
    let [mut many, mut few] = [4096, 8].map(|amps| {
        let mut session = session(amps, THREADS);
        run(
            &mut session,
            "CREATE MULTISET TABLE moved (id INTEGER NOT NULL, k INTEGER NOT NULL, \
            v BIGINT) PRIMARY INDEX (id)",
        );
        run(
            &mut session,
            "CREATE MULTISET TABLE met (k INTEGER NOT NULL) UNIQUE PRIMARY INDEX (k)",
        );
        run(
            &mut session,
            "INSERT INTO moved SELECT n, RANDOM(1, 100000000), n \
             FROM generate_series(1, 6000000) AS g(n)",
        );
        run(&mut session, "INSERT INTO met VALUES (1)");
        session
    });
    let sql = "/*+ HashJoin(moved met) Redistribute(moved) */ SELECT SUM(v) FROM moved JOIN met \
        ON moved.k = met.k";
    assert!(many.execute(sql).counters().rows_moved > 5_990_000);
    report(
        "redistributing 6 million rows, 4,096 AMPs against 8",
        interleaved(|| run(&mut many, sql), || run(&mut few, sql)),
    );
}

pub fn set_table() {
    let insert = |key: &str| {
        let mut session = session(8, THREADS);
        run(&mut session, "CREATE SET TABLE kept (k INTEGER, v INTEGER) PRIMARY INDEX (k)");
        run(
            &mut session,
            &format!("INSERT INTO kept SELECT {key}, n FROM generate_series(1, 1000000) AS g(n)"),
        )
    };
    report(
        "a million rows into a SET table, one index value against unique ones",
        interleaved(|| insert("1"), || insert("n")),
    );
}
