//! The same TPC-H data and queries on ampsim and on DuckDB, both in memory and on the same threads.

use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use ampsim::tpch;
use tpchgen::generators::{
    CustomerGenerator, LineItemGenerator, NationGenerator, OrderGenerator, PartGenerator,
    PartSuppGenerator, RegionGenerator, SupplierGenerator,
};

use crate::timing::{
    THREADS, geometric_mean, interleaved, report, run, tpch_queries, tpch_session,
};

pub struct DuckDb {
    worker: Child,
    replies: BufReader<ChildStdout>,
}

impl DuckDb {
    pub fn start() -> Self {
        let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/duckdb_worker.py");
        let mut command = Command::new("python3");
        command.arg(script).arg(THREADS.to_string()).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut worker = command.spawn().expect("python3 starts");
        Self { replies: BufReader::new(worker.stdout.take().expect("its output is piped")), worker }
    }

    pub fn run(&mut self, sql: &str) -> f64 {
        let requests = self.worker.stdin.as_mut().expect("its input is piped");
        writeln!(requests, "{}", serde_json::Value::from(sql)).expect("the worker listens");
        let mut reply = String::new();
        self.replies.read_line(&mut reply).expect("the worker replies");
        reply.trim().parse().expect("DuckDB ran the query (is it installed? pip install duckdb)")
    }

    fn load(&mut self, table: &tpch::TpchTable, file: &Path) -> f64 {
        self.run(&format!("CREATE OR REPLACE TABLE {} ({})", table.name, table.columns("")));
        let is_text = file.extension().is_some_and(|ending| ending == "csv");
        let options = if is_text { "DELIMITER '|', HEADER" } else { "FORMAT parquet" };
        self.run(&format!("COPY {} FROM '{}' ({options})", table.name, file.display()))
    }
}

impl Drop for DuckDb {
    fn drop(&mut self) {
        drop(self.worker.stdin.take());
        self.worker.wait().expect("the worker ends");
    }
}

/// Writes a table at scale 1 as text with a header.
pub fn write_text(table: &tpch::TpchTable, folder: &Path) -> PathBuf {
    macro_rules! lines {
        ($($name:literal $generator:ident)*) => {
            match table.name {
                $($name => Box::new($generator::new(1.0, 1, 1).iter().map(|row| row.to_string()))
                    as Box<dyn Iterator<Item = String>>,)*
                other => panic!("TPC-H has no table {other}"),
            }
        };
    }
    let lines = lines!(
        "region" RegionGenerator "nation" NationGenerator "supplier" SupplierGenerator
        "customer" CustomerGenerator "part" PartGenerator "partsupp" PartSuppGenerator
        "orders" OrderGenerator "lineitem" LineItemGenerator
    );
    let path = folder.join(table.name).with_extension("csv");
    let mut file = BufWriter::new(File::create(&path).expect("the folder is writable"));
    for line in std::iter::once(table.column_names().collect::<Vec<_>>().join("|")).chain(lines) {
        writeln!(file, "{}", line.trim_end_matches('|')).expect("the disk has room");
    }
    path
}

pub fn queries() {
    let (mut ampsim, mut duckdb) = (tpch_session(8, THREADS, 1.0), DuckDb::start());
    let folder = tempfile::tempdir().expect("a folder can be made");
    for table in &tpch::TABLES {
        duckdb.load(table, &write_text(table, folder.path()));
    }
    let time = |(number, sql): (usize, &String)| {
        let outcome = ampsim.execute(sql);
        tpch::check_answer(number, &outcome)
            .unwrap_or_else(|fault| panic!("Q{number} is wrong: {fault}"));
        let times = interleaved(|| run(&mut ampsim, sql), || duckdb.run(sql));
        report(&format!("  Q{number}"), times);
        times
    };
    let times: Vec<(f64, f64)> = (1..).zip(&tpch_queries(1.0)).map(time).collect();
    let means = (
        geometric_mean(times.iter().map(|pair| pair.0)),
        geometric_mean(times.iter().map(|pair| pair.1)),
    );
    report("TPC-H scale 1, 8 AMPs, geometric mean against DuckDB", means);
    let slowest =
        times.iter().max_by(|a, b| (a.0 / a.1).total_cmp(&(b.0 / b.1))).expect("there are queries");
    report("the slowest query against DuckDB", *slowest);
}

pub fn load() {
    let folder = tempfile::tempdir().expect("a folder can be made");
    let table = tpch::TABLES.last().expect("lineitem is the last table");
    let text = write_text(table, folder.path());
    let mut duckdb = DuckDb::start();
    report(
        ".LOAD of lineitem from CSV against DuckDB's COPY",
        interleaved(|| load_seconds(table, &text), || duckdb.load(table, &text)),
    );
    let parquet = text.with_extension("parquet");
    duckdb.run(&format!("COPY {} TO '{}'", table.name, parquet.display()));
    report(
        ".LOAD of lineitem from Parquet against DuckDB's COPY",
        interleaved(|| load_seconds(table, &parquet), || duckdb.load(table, &parquet)),
    );
}

/// Loads lineitem in a new process.
fn load_seconds(table: &tpch::TpchTable, file: &Path) -> f64 {
    let script = format!("{};\n.LOAD lineitem FROM '{}'", table.definition(), file.display());
    let output = Command::new(env!("CARGO_BIN_EXE_ampsim"))
        .args(["run", "--format", "json", "--threads", &THREADS.to_string(), "-c", &script])
        .output()
        .expect("ampsim starts");
    let last = String::from_utf8_lossy(&output.stdout)
        .lines()
        .last()
        .map(serde_json::from_str::<serde_json::Value>);
    let record = last.expect("the load is reported").expect("the report is JSON");
    assert_eq!(record["activity_count"], 6_001_215, "{record}");
    record["wall_us"].as_f64().expect("the load is timed") / 1e6
}
