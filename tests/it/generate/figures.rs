//! Takes TPC-H from a loaded system to an empty one as text, as a user would, and measures what
//! survives.
//!
//! The tests run it at a small scale, and `benches/production.rs` at a large one.

use std::path::Path;
use std::process::Command;

use ampsim::tpch;
use serde_json::Value;

const AMPS: usize = 8;
const JOIN_QUERIES: [usize; 3] = [3, 5, 10];
/// Tables with a skewed primary index: a power law, one value in a crowd, NULLs, and two columns
/// together.
const SKEWED: [(&str, &str, &str); 4] = [
    ("power_law", "a", "6000 / n"),
    ("one_value", "a", "CASE WHEN n MOD 10 = 0 THEN 77 ELSE n END"),
    ("null_key", "a", "CASE WHEN n MOD 4 > 0 THEN n END"),
    ("two_columns", "a, b", "CASE WHEN n MOD 50 < 5 THEN 1 ELSE n MOD 997 END"),
];

/// A figure on the real rows, and the same figure from statistics alone.
pub struct Pair {
    pub name: String,
    pub real: f64,
    pub rebuilt: f64,
}

impl Pair {
    /// How many times the smaller the larger is. Nothing counts as one.
    pub fn ratio(&self) -> f64 {
        self.real.max(self.rebuilt).max(1.0) / self.real.min(self.rebuilt).max(1.0)
    }
}

pub struct Figures {
    /// The queries whose EXPLAIN or estimates differ after the import.
    pub changed_plans: Vec<usize>,
    /// For each query, the measured and the estimated blocks, and rows moved.
    pub estimates: Vec<[Pair; 2]>,
    /// Rows, distinct values and NULLs of each histogram.
    pub counts: Vec<Pair>,
    pub skews: Vec<Pair>,
    pub rows_moved: Vec<Pair>,
}

/// Each request's JSON, from one run of the binary.
fn run(folder: &Path, script: &str) -> Vec<Value> {
    std::fs::write(folder.join("script.sql"), script).expect("the folder is writable");
    let arguments =
        ["run", "script.sql", "--bail", "--format", "json", "--amps", &AMPS.to_string()];
    let ran =
        Command::new(env!("CARGO_BIN_EXE_ampsim")).args(arguments).current_dir(folder).output();
    let ran = ran.expect("the binary runs");
    assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));
    let lines = String::from_utf8_lossy(&ran.stdout);
    lines.lines().map(|line| serde_json::from_str(line).expect("each line is JSON")).collect()
}

/// The answers to the requests that begin so.
fn answers<'a>(run: &'a [Value], start: &str) -> Vec<&'a Value> {
    run.iter()
        .filter(|answer| answer["sql"].as_str().is_some_and(|sql| sql.starts_with(start)))
        .collect()
}

fn each(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn number(value: &Value) -> f64 {
    value.as_f64().or_else(|| value.as_str()?.parse().ok()).unwrap_or(0.0)
}

fn skew(answer: &Value) -> f64 {
    let rows = || each(&answer["rows"]).map(|row| number(&row[1]));
    100.0 * (1.0 - rows().sum::<f64>() / AMPS as f64 / rows().fold(0.0, f64::max))
}

pub fn measure(scale: f64) -> Figures {
    let folder = tempfile::tempdir().expect("there is a temporary folder");
    let query = |number| tpch::query(number, scale).expect("the query exists");
    let explains: String =
        tpch::QUERIES.map(|number| format!("EXPLAIN {};\n", query(number))).collect();
    let queries: String = tpch::QUERIES.map(|number| format!("{};\n", query(number))).collect();
    let joins: String = JOIN_QUERIES.map(|number| format!("{};\n", query(number))).concat();
    let (mut load, mut export) = (format!(".TPCH {scale}\n"), String::new());
    let mut survey =
        "SELECT TableName, ColumnName, RowCount, UniqueValueCount, NullCount FROM DBC.StatsV \
                      WHERE ColumnName IS NOT NULL ORDER BY 1, 2;\n"
            .to_owned();
    for (name, key, value) in SKEWED {
        load += &format!(
            "CREATE MULTISET TABLE {name} (a INTEGER, b INTEGER) PRIMARY INDEX ({key});
             INSERT INTO {name} SELECT {value}, n MOD 50 / 5 FROM generate_series(1, 6000) AS g (n);
             COLLECT STATISTICS COLUMN ({key}) ON {name};\n"
        );
        survey += &format!(
            "SELECT HASHAMP(HASHBUCKET(HASHROW({key}))), COUNT(*) FROM {name} GROUP BY 1;\n"
        );
    }
    for name in tpch::TABLES.iter().map(|table| table.name).chain(SKEWED.map(|(name, ..)| name)) {
        export += &format!("SHOW TABLE {name};\nSHOW STATISTICS VALUES ON {name};\n");
    }
    let real = format!(
        "{load}.EXPORT REPORT FILE = captured.sql\n{export}.EXPORT \
         RESET\n{explains}{survey}{queries}"
    );
    let real = run(folder.path(), &real);
    let rebuilt = run(
        folder.path(),
        &format!(".RUN FILE = captured.sql\n{explains}.GENERATE *\n{survey}{joins}"),
    );

    let (real_plans, plans) = (answers(&real, "EXPLAIN"), answers(&rebuilt, "EXPLAIN"));
    let differs = |number: &usize| {
        ["explain", "steps"]
            .iter()
            .any(|field| real_plans[number - 1][field] != plans[number - 1][field])
    };
    let counters = |number: usize| &real[real.len() - tpch::QUERIES.end() + number - 1]["counters"];
    let estimates = |query: usize| {
        let pair = |counted: &[&str], estimated: &str| Pair {
            name: format!("Q{query}"),
            real: counted.iter().map(|counter| number(&counters(query)[counter])).sum(),
            rebuilt: each(&plans[query - 1]["steps"]).map(|step| number(&step[estimated])).sum(),
        };
        [
            pair(&["block_reads", "block_writes"], "estimated_blocks"),
            pair(&["rows_moved"], "estimated_rows_moved"),
        ]
    };
    let [real_counts, counts] =
        [&real, &rebuilt].map(|run| &answers(run, "SELECT TableName")[0]["rows"]);
    let counts = each(real_counts).zip(each(counts)).flat_map(|(real, rebuilt)| {
        [(2, "rows"), (3, "distinct values"), (4, "NULLs")].map(|(field, noun)| Pair {
            name: format!("{noun} of {} ({})", real[0], real[1]).replace('"', ""),
            real: number(&real[field]),
            rebuilt: number(&rebuilt[field]),
        })
    });
    let skews = SKEWED
        .iter()
        .zip(answers(&real, "SELECT HASHAMP"))
        .zip(answers(&rebuilt, "SELECT HASHAMP"));
    let skews = skews.map(|(((name, ..), real), rebuilt)| Pair {
        name: (*name).to_owned(),
        real: skew(real),
        rebuilt: skew(rebuilt),
    });
    let joined = JOIN_QUERIES.iter().zip(&rebuilt[rebuilt.len() - JOIN_QUERIES.len()..]);
    let rows_moved = joined.map(|(query, answer)| Pair {
        name: format!("Q{query}"),
        real: number(&counters(*query)["rows_moved"]),
        rebuilt: number(&answer["counters"]["rows_moved"]),
    });
    Figures {
        changed_plans: tpch::QUERIES.filter(differs).collect(),
        estimates: tpch::QUERIES.map(estimates).collect(),
        counts: counts.collect(),
        skews: skews.collect(),
        rows_moved: rows_moved.collect(),
    }
}
