//! Runs sqllogictest files on multiset, case-specific tables, which are the kind that the files
//! assume.

use std::collections::BTreeMap;
use std::error::Error;
use std::fmt;
use std::path::Path;
use std::sync::{Arc, Mutex};

use ampsim::{Cell, Config, Session, System};
use sqllogictest::{
    DB, DBOutput, DefaultColumnType as Type, QueryExpect, Record, RecordOutput, Runner, TestError,
    TestErrorKind,
};

/// The errors that Teradata raises where SQLite, whose answers the files hold, gives a result.
const RULES: &[(u16, &str)] = &[
    (2616, "INTEGER arithmetic is 32 bits wide, and overflows"),
    (2618, "division by zero is an error, not NULL"),
    (3504, "a column outside an aggregate must be grouped"),
];

/// What became of the statements and queries.
#[derive(Default)]
pub struct Tally {
    pub passed: usize,
    /// Those marked for another engine.
    pub skipped: usize,
    /// The places of the records that each rule explains.
    pub explained: BTreeMap<String, Vec<String>>,
    /// A report on each record that no rule explains.
    pub wrong: Vec<String>,
}

pub fn run_folder(folder: &Path, amps: usize) -> Result<Tally, Box<dyn Error>> {
    let mut paths =
        folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "test"));
    paths.sort();
    if paths.is_empty() {
        return Err(format!("{} holds no .test file", folder.display()).into());
    }
    let mut tally = Tally::default();
    for path in paths {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        tally.run_script(&name, &std::fs::read_to_string(&path)?, amps)?;
    }
    Ok(tally)
}

impl Tally {
    pub fn run_script(
        &mut self,
        name: &str,
        script: &str,
        amps: usize,
    ) -> Result<(), Box<dyn Error>> {
        let config = Config::default()
            .amps(amps)
            .set("default_table_kind", "multiset")
            .set("default_casespecific", "on");
        let wanted = Arc::new(Mutex::new(Vec::new()));
        let mut runner = Runner::new(|| {
            let wanted = Arc::clone(&wanted);
            let system = System::new(config.clone());
            std::future::ready(
                system.map(|system| Connection { session: system.session(), wanted }),
            )
        });
        runner.run_script("hash-threshold 8\n\ncontrol resultmode valuewise")?;
        for record in sqllogictest::parse_with_name(&without_remarks(script), name)? {
            match &record {
                Record::Halt { .. } => break,
                Record::Query { expected: QueryExpect::Results { types, .. }, .. } => {
                    wanted.lock().map_err(|error| error.to_string())?.clone_from(types);
                }
                Record::Query { .. } | Record::Statement { .. } => {}
                Record::HashThreshold { .. } | Record::Control(_) => {
                    runner.run(record)?;
                    continue;
                }
                Record::System { loc, .. }
                | Record::Include { loc, .. }
                | Record::Let { loc, .. } => {
                    return Err(format!("{loc}: only statements and queries are run").into());
                }
                _ => continue,
            }
            self.count(runner.run(record));
        }
        Ok(())
    }

    fn count(&mut self, result: Result<RecordOutput<Type>, TestError>) {
        match result {
            Ok(RecordOutput::Nothing) => self.skipped += 1,
            Ok(_) => self.passed += 1,
            Err(failure) => match rule_for(&failure.kind()) {
                Some(rule) => {
                    self.explained.entry(rule).or_default().push(failure.location().to_string())
                }
                None => self.wrong.push(failure.to_string()),
            },
        }
    }
}

fn rule_for(failure: &TestErrorKind) -> Option<String> {
    let TestErrorKind::Fail { err, .. } = failure else { return None };
    let code = err.downcast_ref::<ampsim::Error>()?.code();
    RULES.iter().find(|rule| rule.0 == code).map(|(code, rule)| format!("error {code}: {rule}"))
}

/// The `sqllogictest` crate does not read a remark after a condition, as SQLite's files have them.
fn without_remarks(script: &str) -> String {
    let lines = script.lines().map(|line| match line.split_once('#') {
        Some((condition, _)) if line.starts_with("skipif") || line.starts_with("onlyif") => {
            condition
        }
        _ => line,
    });
    lines.collect::<Vec<_>>().join("\n")
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for report in &self.wrong {
            writeln!(f, "{report}")?;
        }
        for (rule, places) in &self.explained {
            writeln!(f, "{} records, {rule}\n  {}", places.len(), places.join("\n  "))?;
        }
        let explained: usize = self.explained.values().map(Vec::len).sum();
        let run = self.passed + explained + self.wrong.len();
        writeln!(
            f,
            "{} of {run} records pass ({:.2}%); {explained} follow a Teradata rule; {} are wrong; \
             {} more are for other engines",
            self.passed,
            100.0 * self.passed as f64 / run.max(1) as f64,
            self.wrong.len(),
            self.skipped,
        )
    }
}

struct Connection {
    session: Session,
    /// The column types of the running record, by which its values are written.
    wanted: Arc<Mutex<Vec<Type>>>,
}

impl DB for Connection {
    type Error = ampsim::Error;
    type ColumnType = Type;

    fn run(&mut self, sql: &str) -> Result<DBOutput<Type>, ampsim::Error> {
        let outcome = self.session.execute(sql).into_result()?;
        if outcome.columns().is_empty() {
            return Ok(DBOutput::StatementComplete(outcome.activity_count()));
        }
        let mut types = self.wanted.lock().map(|types| types.clone()).unwrap_or_default();
        types.resize(outcome.columns().len(), Type::Any);
        let rows =
            outcome.rows().map(|row| row.iter().zip(&types).map(written).collect()).collect();
        Ok(DBOutput::Rows { types, rows })
    }

    fn engine_name(&self) -> &str {
        "ampsim"
    }
}

/// A value as SQLite's own runner writes it for a column of that type.
fn written((cell, ty): (&Cell, &Type)) -> String {
    let text = cell.to_string();
    match (cell, ty, text.parse::<f64>()) {
        (Cell::Integer(_), Type::Integer, _) => text,
        (_, Type::Integer, Ok(number)) => (number as i64).to_string(),
        (_, Type::FloatingPoint, Ok(number)) => format!("{number:.3}"),
        _ if text.is_empty() => "(empty)".to_owned(),
        _ => text,
    }
}
