//! TPC-DS on ampsim and on DuckDB, with the same data, queries and threads.
//!
//! `TPCDS_QUERIES` names the folder of the queries, one to a `.sql` file. `TPCDS_SCALE` gives the
//! scale, and `TPCDS_ONLY` the numbers of some queries, with commas between them.

mod answers;
mod shell;
mod tables;

use std::env;
use std::path::Path;

use rayon::prelude::*;

use crate::duckdb::DuckDb;
use crate::timing::{geometric_mean, interleaved_runs, report};
use shell::Shell;
use tables::TABLES;

/// Fewer than elsewhere, since there are 99 queries.
const RUNS: usize = 3;

pub fn queries() {
    let Some(folder) = env::var_os("TPCDS_QUERIES") else {
        return println!("TPC-DS is skipped: set TPCDS_QUERIES to the folder of its queries");
    };
    let queries = read_queries(Path::new(&folder));
    assert!(!queries.is_empty(), "the folder has none of the queries that were asked for");
    let scale = env::var("TPCDS_SCALE").map_or(1.0, |text| text.parse().expect("it is a number"));
    let work = tempfile::tempdir().expect("a folder can be made");
    let (mut ampsim, mut duckdb) = load(scale, work.path());
    let time = |(number, sql): &(usize, String)| {
        answers::compare(sql, &mut ampsim, &mut duckdb, work.path())
            .unwrap_or_else(|difference| panic!("Q{number} differs from DuckDB: {difference}"));
        let times = interleaved_runs(RUNS, || ampsim.run(sql).0, || duckdb.run(sql));
        report(&format!("  Q{number}"), times);
        (*number, times)
    };
    let times: Vec<(usize, (f64, f64))> = queries.iter().map(time).collect();
    let means = (
        geometric_mean(times.iter().map(|(_, pair)| pair.0)),
        geometric_mean(times.iter().map(|(_, pair)| pair.1)),
    );
    report(&format!("TPC-DS scale {scale}, 8 AMPs, geometric mean against DuckDB"), means);
    let ratio = |(_, pair): &&(usize, (f64, f64))| pair.0 / pair.1;
    let worst = times.iter().max_by(|a, b| ratio(a).total_cmp(&ratio(b)));
    let (number, pair) = worst.expect("there are queries");
    report(&format!("the worst query against DuckDB, Q{number}"), *pair);
}

/// Each is numbered by the digits in its file's name.
fn read_queries(folder: &Path) -> Vec<(usize, String)> {
    let number = |text: &str| text.trim().parse::<usize>().expect("queries are named by numbers");
    let only: Option<Vec<usize>> =
        env::var("TPCDS_ONLY").ok().map(|list| list.split(',').map(number).collect());
    let mut queries = Vec::new();
    for entry in folder.read_dir().expect("TPCDS_QUERIES names a folder") {
        let path = entry.expect("the folder can be read").path();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if name.ends_with(".sql") {
            let sql = std::fs::read_to_string(&path).expect("a query is text");
            let digits: String = name.chars().filter(char::is_ascii_digit).collect();
            queries.push((number(&digits), dividing_as_floats(sql.trim().trim_end_matches(';'))));
        }
    }
    queries.retain(|(number, _)| only.as_ref().is_none_or(|only| only.contains(number)));
    queries.sort();
    queries
}

/// The queries expect `/` to divide in floating point, which Teradata's does only for a FLOAT.
fn dividing_as_floats(sql: &str) -> String {
    let part = |(at, part): (usize, &str)| match at % 2 {
        0 => part.replace('/', "* 1e0 /"),
        _ => part.to_owned(),
    };
    sql.split('\'').enumerate().map(part).collect::<Vec<_>>().join("'")
}

fn load(scale: f64, folder: &Path) -> (Shell, DuckDb) {
    let files: Vec<_> = TABLES.par_iter().map(|table| table.write_text(scale, folder)).collect();
    let (mut ampsim, mut duckdb) = (Shell::start(), DuckDb::start());
    ampsim.run("SET plan_cache = off");
    duckdb.run("SET default_null_order = 'nulls_first_on_asc_last_on_desc'");
    for (table, file) in TABLES.iter().zip(&files) {
        let (name, file) = (table.name, file.display());
        duckdb.run(&format!("CREATE TABLE {name} ({})", table.columns("")));
        duckdb.run(&format!("COPY {name} FROM '{file}' (HEADER)"));
        ampsim.run(&table.definition());
        ampsim.run(&format!(".LOAD {name} FROM '{file}'"));
        ampsim.run(&table.collect_statistics());
    }
    (ampsim, duckdb)
}
