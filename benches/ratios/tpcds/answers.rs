//! Compares ampsim's answer to a query with DuckDB's, row by row and in order.

use std::path::Path;

use serde_json::Value;

use super::shell::Shell;
use crate::duckdb::DuckDb;

/// Sums of FLOATs depend on the order of the rows.
const RELATIVE_ERROR: f64 = 1e-7;
/// A FLOAT such as 0.575 is a tie for ampsim's ROUND, and just under one for DuckDB's.
const ROUNDING_ERROR: f64 = 0.0101;

/// Fails with the first difference. DuckDB's answer comes by way of a file in `folder`.
pub fn compare(
    sql: &str,
    ampsim: &mut Shell,
    duckdb: &mut DuckDb,
    folder: &Path,
) -> Result<(), String> {
    let file = folder.join("answer.csv");
    duckdb.run(&format!("COPY ({sql}\n) TO '{}' (HEADER, NULLSTR '\\N')", file.display()));
    let records = csv::Reader::from_path(file).and_then(|mut reader| reader.records().collect());
    let theirs: Vec<csv::StringRecord> = records.map_err(|error| error.to_string())?;
    let ours: Vec<Vec<Value>> =
        serde_json::from_value(ampsim.run(sql).1).map_err(|error| error.to_string())?;
    if ours.len() != theirs.len() {
        return Err(format!("{} rows against {}", ours.len(), theirs.len()));
    }
    let rounds = sql.to_ascii_lowercase().contains("round(");
    let differs = |(ours, theirs): &(&Vec<Value>, &csv::StringRecord)| {
        ours.len() != theirs.len()
            || !ours.iter().zip(*theirs).all(|(ours, theirs)| agree(ours, theirs, rounds))
    };
    match ours.iter().zip(&theirs).find(differs) {
        Some((ours, theirs)) => Err(format!("{ours:?} against {theirs:?}")),
        None => Ok(()),
    }
}

fn agree(ours: &Value, theirs: &str, rounds: bool) -> bool {
    let is_near = |ours: f64, slack: f64| {
        let most = RELATIVE_ERROR * ours.abs() + slack;
        theirs.parse().is_ok_and(|theirs: f64| (ours - theirs).abs() <= most)
    };
    match ours {
        Value::Null => theirs == "\\N",
        Value::Number(number) if number.is_f64() => {
            let slack = if rounds { ROUNDING_ERROR } else { 0.0 };
            number.as_f64().is_some_and(|ours| is_near(ours, slack))
        }
        Value::Number(number) => theirs.parse().ok() == number.as_f64(),
        Value::String(text) => {
            text.trim_end() == theirs.trim_end()
                || text.parse().is_ok_and(|ours| is_near(ours, 0.0))
        }
        _ => false,
    }
}
