//! The answers to the 22 TPC-H queries must be SQLite's. Each engine gets its rows from the
//! generator.

use ampsim::{Cell, tpch};
use regex::Regex;
use rusqlite::types::Value;
use rusqlite::{Connection, params_from_iter};
use tpchgen::generators::{
    CustomerGenerator, LineItemGenerator, NationGenerator, OrderGenerator, PartGenerator,
    PartSuppGenerator, RegionGenerator, SupplierGenerator,
};

use crate::support::Db;

/// Large enough for every query to find rows. At 0.01, no part has the brand and container of query
/// 17.
const SCALE: f64 = 0.015;
/// SQLite holds amounts as floats, so its sums may be off by this share.
const FLOAT_ERROR: f64 = 1e-12;
/// The queries whose last column is a quotient of decimals, which ampsim rounds to the places that
/// it shows.
const QUOTIENTS: [usize; 3] = [8, 14, 17];

/// Each row as its values, with a `|` after each.
fn generated_rows(table: &str) -> Vec<String> {
    fn lines(rows: impl Iterator<Item = impl ToString>) -> Vec<String> {
        rows.map(|row| row.to_string()).collect()
    }
    match table {
        "region" => lines(RegionGenerator::new(SCALE, 1, 1).iter()),
        "nation" => lines(NationGenerator::new(SCALE, 1, 1).iter()),
        "supplier" => lines(SupplierGenerator::new(SCALE, 1, 1).iter()),
        "customer" => lines(CustomerGenerator::new(SCALE, 1, 1).iter()),
        "part" => lines(PartGenerator::new(SCALE, 1, 1).iter()),
        "partsupp" => lines(PartSuppGenerator::new(SCALE, 1, 1).iter()),
        "orders" => lines(OrderGenerator::new(SCALE, 1, 1).iter()),
        "lineitem" => lines(LineItemGenerator::new(SCALE, 1, 1).iter()),
        other => panic!("TPC-H has no table {other}"),
    }
}

fn loaded_sqlite() -> Connection {
    let sqlite = Connection::open_in_memory().unwrap();
    sqlite.execute_batch("PRAGMA case_sensitive_like = ON; BEGIN").unwrap();
    for table in &tpch::TABLES {
        let (name, names) = (table.name, Vec::from_iter(table.column_names()));
        let columns = table.columns("").replace("DECIMAL(15,2)", "REAL").replace("DATE", "TEXT");
        sqlite.execute_batch(&format!("CREATE TABLE {name} ({columns})")).unwrap();
        let places = vec!["?"; names.len()].join(", ");
        let mut insert = sqlite.prepare(&format!("INSERT INTO {name} VALUES ({places})")).unwrap();
        for row in generated_rows(name) {
            insert.execute(params_from_iter(row.split_terminator('|'))).unwrap();
        }
        for key in names.iter().filter(|column| column.ends_with("key")) {
            sqlite.execute_batch(&format!("CREATE INDEX by_{key} ON {name} ({key})")).unwrap();
        }
    }
    sqlite.execute_batch("COMMIT; ANALYZE").unwrap();
    sqlite
}

fn in_sqlite_dialect(query: &str) -> String {
    let respellings = [
        (r"date ('[\d-]+') ([+-]) interval '(\d+)' (\w+)", "date($1, '$2$3 $4')"),
        (r"\bdate ('[\d-]+')", "$1"),
        (r"extract\(year from (\w+)\)", "cast(strftime('%Y', $1) as integer)"),
        (r"substring\((\w+) from 1 for 2\)", "substr($1, 1, 2)"),
        // In floats, 0.06 + 0.01 is less than 0.07.
        (r"0\.06 [+-] 0\.01", "round($0, 2)"),
        // A derived table cannot be followed by the names of its columns.
        (r"count\(o_orderkey\)", "$0 as c_count"),
        (r"c_orders \(c_custkey, c_count\)", "c_orders"),
    ];
    respellings.iter().fold(query.to_owned(), |sql, (pattern, replacement)| {
        Regex::new(pattern).unwrap().replace_all(&sql, *replacement).into_owned()
    })
}

fn sqlite_answer(sqlite: &Connection, query: &str) -> Vec<Vec<Value>> {
    let mut statement = sqlite.prepare(&in_sqlite_dialect(query)).unwrap();
    let width = statement.column_count();
    let rows = statement.query_map([], |row| (0..width).map(|column| row.get(column)).collect());
    rows.unwrap().map(Result::unwrap).collect()
}

/// No answer holds a NULL, unless a sum found no rows.
fn agree(cell: &Cell, expected: &Value, is_rounded: bool) -> bool {
    let text = cell.to_string();
    match expected {
        Value::Integer(number) => text == number.to_string(),
        Value::Text(expected) => text.trim_end() == expected.trim_end(),
        Value::Real(number) => {
            let places = text.split_once('.').map_or(0, |(_, fraction)| fraction.len());
            let rounding = if is_rounded { 0.5 / 10_f64.powi(places as i32) } else { 0.0 };
            text.parse().is_ok_and(|found: f64| {
                (found - number).abs() <= rounding + FLOAT_ERROR * number.abs()
            })
        }
        Value::Null | Value::Blob(_) => false,
    }
}

#[test]
fn the_answers_are_those_of_sqlite() {
    let (mut db, sqlite) = (Db::new(5), loaded_sqlite());
    tpch::create(&mut db.0, SCALE, |_| {}).unwrap();
    for number in tpch::QUERIES {
        let query = tpch::query(number, SCALE).unwrap();
        let found: Vec<Vec<Cell>> = db.run(&query).rows().collect();
        let expected = sqlite_answer(&sqlite, &query);
        assert!(!expected.is_empty(), "query {number} finds no rows, so it shows nothing");
        assert_eq!(found.len(), expected.len(), "the rows of query {number}");
        for (row, expected) in found.iter().zip(&expected) {
            let is_rounded = |column: usize| QUOTIENTS.contains(&number) && column + 1 == row.len();
            let is_same = row.len() == expected.len()
                && (0..row.len())
                    .all(|column| agree(&row[column], &expected[column], is_rounded(column)));
            assert!(is_same, "query {number} gives {row:?}, and SQLite {expected:?}");
        }
    }
}
