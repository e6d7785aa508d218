//! No rewrite and no advised script changes an answer or a table's rows, on data that it was not
//! drawn from. The data have NULLs, duplicates and empty tables, and the expected answers are those
//! of the requests as they were written.

use std::collections::BTreeMap;

use ampsim::{Config, Session, System};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::Value;

use super::{SMALL, advise_with, folder};

/// Each has at least one rewrite, under some schema.
const REQUESTS: &[&str] = &[
    "SELECT id FROM a WHERE k NOT IN (SELECT k FROM b)",
    "SELECT id FROM a WHERE NOT (k IN (SELECT k FROM b WHERE n > 1 OR n IS NULL)) OR n = 2",
    "SELECT id FROM a WHERE k + 1 NOT IN (SELECT MAX(k) FROM b GROUP BY n)",
    "SELECT id FROM a WHERE (k, n) NOT IN (SELECT k, n FROM b)",
    "SELECT id FROM a WHERE k NOT IN (SELECT n FROM a WHERE id > 3)",
    "SELECT id FROM a x WHERE k IS NOT NULL AND k NOT IN (SELECT k FROM b WHERE b.n = x.n)",
    "SELECT a.id FROM a LEFT JOIN b ON b.id = a.k WHERE b.id NOT IN (SELECT n FROM a z)",
    "DELETE FROM a WHERE k NOT IN (SELECT k FROM b WHERE k IS NOT NULL)",
    "SELECT a.id, b.id FROM a JOIN b ON a.k = b.k OR a.n = b.n",
    "SELECT * FROM a, b WHERE (a.k = b.id OR a.n = b.n AND a.id > 2 OR a.id = b.k) AND b.id <> 3",
    "SELECT a.n AS k, COUNT(*), SUM(b.k) FROM a JOIN b ON a.k = b.k OR a.id = b.n GROUP BY a.n \
     HAVING MAX(b.id) > 1 ORDER BY k",
    "SELECT DISTINCT a.k FROM a LEFT JOIN b ON a.id = b.id WHERE a.k = b.k OR a.n = b.n",
    "SELECT COUNT(*) FROM a JOIN (SELECT k, n FROM b) AS d (p, q) ON a.k = p OR a.n = q",
    "SELECT a.id, z.n FROM a JOIN b ON a.k IN (b.k, b.n) LEFT JOIN a z ON z.id = b.id + 4",
    "SELECT id FROM a WHERE TRUNC(d, 'MM') >= CAST('2024-02-01' AS DATE) + 1",
    "SELECT id FROM a WHERE EXTRACT(YEAR FROM d) = 2024 AND n > 0 AND EXTRACT(MONTH FROM d) IN \
     (2, 12)",
    "SELECT id FROM a WHERE EXTRACT(YEAR FROM d) * 100 + EXTRACT(MONTH FROM d) > 202402",
    "SELECT id FROM a WHERE TO_CHAR(d, 'YYYY-MM') = '2024-02' OR d + 1 <= DATE '2024-01-01'",
    "SELECT id FROM a WHERE TRUNC(d, 'MM') = DATE '2024-03-01'",
    "SELECT id FROM a WHERE d / 100 = 12402",
    "SELECT id FROM a WHERE CAST(t AS DATE) BETWEEN DATE '2024-01-01' AND DATE '2024-02-29'",
    "SELECT id FROM a WHERE CAST(t AS DATE) = ADD_MONTHS(DATE '2024-01-29', 1)",
    "SELECT id FROM a WHERE d - 1 > ADD_MONTHS(DATE '2024-01-28', 1)",
    "SELECT id FROM a WHERE k / 2 = 0",
    "SELECT id FROM a WHERE 4 < k * 3 - 2",
    "SELECT id FROM a WHERE UPPER(w) = 'AB'",
    "SELECT id FROM a WHERE LOWER(TRIM(w)) IN ('ab', 'c')",
    "SELECT a.id, b.id FROM a JOIN b ON UPPER(a.w) = UPPER(b.w)",
    "SELECT a.id, b.id FROM a LEFT JOIN b ON b.id = COALESCE(a.k, -1)",
    "SELECT a.id, b.id FROM a LEFT JOIN b ON COALESCE(a.k, 0) = COALESCE(b.k, 0)",
    "SELECT a.id, b.id FROM a JOIN b ON ZEROIFNULL(a.k) = COALESCE(b.n, 1)",
    "SELECT a.id, b.id FROM a JOIN b ON b.w = COALESCE(a.w, 'c')",
    "SELECT id FROM a WHERE COALESCE(k, 0) = 2",
    "SELECT a.id, b.id FROM a JOIN b ON a.s = b.k",
    "SELECT a.id, b.id FROM a JOIN b ON CAST(a.s AS INTEGER) = b.k",
    "SELECT a.id, b.id FROM a JOIN b ON a.s = CAST(b.k AS VARCHAR(11))",
    "SELECT a.id, b.id FROM a JOIN b ON a.m = b.k",
    "SELECT a.id, b.id FROM a JOIN b ON a.s = TRIM(b.k)",
    "SELECT id FROM a WHERE s = 2",
    "SELECT id FROM a WHERE CAST(k AS VARCHAR(12)) = '2'",
    "UPDATE a FROM b x SET n = a.n + x.n WHERE x.id = a.id AND x.k > 0",
    "UPDATE a FROM (SELECT k, MAX(n) AS n FROM b GROUP BY 1) AS x SET n = x.n WHERE x.k = a.id",
    "UPDATE a SET n = (SELECT n FROM b WHERE b.id = a.id) WHERE EXISTS (SELECT 1 FROM b WHERE \
     a.id = b.id) AND k > 0",
    "UPDATE a SET n = n + (SELECT SUM(n) FROM b WHERE b.k = a.id) WHERE id IN (SELECT k FROM b)",
    "UPDATE a SET n = (SELECT COUNT(*) FROM b WHERE b.k = a.id AND n >= 0) WHERE id = 2",
    "UPDATE a SET n = (SELECT b.n + a.k FROM b WHERE b.id = a.id) WHERE id < 3",
    "CREATE MULTISET TABLE c AS (SELECT a.id, b.n FROM a JOIN b ON a.k = b.k OR a.id = b.id) \
     WITH DATA",
];
const TABLES: [&str; 3] = ["SELECT * FROM a", "SELECT * FROM b", "SELECT * FROM c"];

/// Two tables with the same columns, each of which may be NOT NULL.
struct Schema {
    definitions: String,
    nullable: [[bool; 7]; 2],
    has_unique_id: [bool; 2],
}

impl Schema {
    fn new(dice: &mut ChaCha8Rng, may_skew: bool) -> Self {
        let nullable = [(); 2].map(|()| [(); 7].map(|()| dice.random_bool(0.7)));
        let (has_unique_id, mut definitions) =
            ([(); 2].map(|()| dice.random_bool(0.6)), String::new());
        for (at, name) in ["a", "b"].into_iter().enumerate() {
            let case = ["CASESPECIFIC", "NOT CASESPECIFIC"].choose(dice).unwrap();
            let text = format!("w VARCHAR(8) {case}");
            let types = [
                "k INTEGER",
                "n INTEGER",
                "d DATE",
                "t TIMESTAMP(0)",
                &text,
                "s VARCHAR(8)",
                "m DECIMAL(6,1)",
            ];
            let column = |(ty, is_nullable): (&&str, bool)| {
                format!("{ty}{}", if is_nullable { "" } else { " NOT NULL" })
            };
            let columns: Vec<String> = types.iter().zip(nullable[at]).map(column).collect();
            let kind = ["SET", "MULTISET", "MULTISET"].choose(dice).unwrap();
            let index = match (has_unique_id[at], may_skew && dice.random_bool(0.6)) {
                (true, true) => "PRIMARY INDEX (w) UNIQUE INDEX (id)",
                (true, false) => "UNIQUE PRIMARY INDEX (id)",
                (false, true) => "PRIMARY INDEX (w)",
                (false, false) => "PRIMARY INDEX (id)",
            };
            definitions += &format!(
                "CREATE {kind} TABLE {name} (id INTEGER NOT NULL, {}, pad CHAR(40) DEFAULT 'x') \
                 {index};\n",
                columns.join(", ")
            );
        }
        Self { definitions, nullable, has_unique_id }
    }

    /// A few rows of few values. Tidy ones have no NULL and no odd spelling, so that assumptions
    /// hold.
    fn few_rows(&self, dice: &mut ChaCha8Rng) -> String {
        let mut script = String::new();
        for (at, name) in ["a", "b"].into_iter().enumerate() {
            let (is_tidy, mut rows) = (dice.random_bool(0.5), Vec::new());
            for number in 1..=*[0, 3, 7, 7, 7].choose(dice).unwrap() {
                let id = if self.has_unique_id[at] { number } else { dice.random_range(-1..5) };
                let mut pick = |values: &[&str], tidy: usize| {
                    (*values[..if is_tidy { tidy } else { values.len() }].choose(dice).unwrap())
                        .to_owned()
                };
                let days = [
                    "2023-12-31",
                    "2024-01-01",
                    "2024-02-01",
                    "2024-02-29",
                    "2024-03-01",
                    "2024-12-31",
                    "2025-02-01",
                ];
                let values = [
                    pick(&["1", "2", "3", "0", "-1"], 3),
                    pick(&["1", "2", "3", "0"], 4),
                    format!("DATE '{}'", pick(&days, 7)),
                    format!(
                        "TIMESTAMP '{} {}'",
                        pick(&days, 7),
                        pick(&["00:00:00", "23:59:59"], 2)
                    ),
                    pick(&["'AB'", "'C'", "'ab'", "' ab'", "'c '"], 2),
                    pick(&["'1'", "'2'", "'02'", "' 3'", "'2.0'"], 2),
                    pick(&["1.0", "2.0", "2.4", "1.5"], 2),
                ];
                let nulled = |(value, is_nullable): (String, bool)| {
                    if is_nullable && !is_tidy && dice.random_bool(0.25) {
                        "NULL".to_owned()
                    } else {
                        value
                    }
                };
                let row: Vec<String> =
                    values.into_iter().zip(self.nullable[at]).map(nulled).collect();
                rows.push(format!("SELECT {id}, {}, 'y'", row.join(", ")));
            }
            if !self.has_unique_id[at] {
                rows.extend(rows.first().cloned());
            }
            script.extend(rows.iter().map(|row| format!("INSERT INTO {name} {row};\n")));
        }
        script
    }
}

fn session(script: &str) -> Session {
    let mut session = System::new(Config::default().amps(2).threads(1)).unwrap().session();
    for sql in script.split_terminator(";\n") {
        session.execute(sql).into_result().unwrap_or_else(|error| panic!("{sql}\n{error}"));
    }
    session
}

/// Its rows in order, or `None` if it fails.
fn answer(session: &mut Session, sql: &str) -> Option<Vec<String>> {
    let outcome = session.execute(sql).into_result().ok()?;
    let mut rows: Vec<String> = outcome.rows().map(|row| format!("{row:?}")).collect();
    rows.sort();
    rows.push(outcome.activity_count().to_string());
    Some(rows)
}

/// Its answer, and the tables after it. Nothing stays.
fn effect(session: &mut Session, sql: &str) -> Option<Vec<Option<Vec<String>>>> {
    if sql.starts_with("SELECT") {
        return Some(vec![Some(answer(session, sql)?)]);
    }
    answer(session, "BT");
    let first = answer(session, sql)?;
    let made = sql.starts_with("CREATE");
    let effect = vec![Some(first), answer(session, TABLES[if made { 2 } else { 0 }])];
    answer(session, "ABORT");
    Some(effect)
}

fn rewrites_keep_answers(requests: &[&str]) {
    let mut compared: BTreeMap<&str, usize> = requests.iter().map(|sql| (*sql, 0)).collect();
    for seed in 0..3 {
        let dice = &mut ChaCha8Rng::seed_from_u64(seed);
        let schema = Schema::new(dice, false);
        let empty = session(&schema.definitions);
        let rewrites: Vec<_> =
            requests.iter().map(|sql| (*sql, ampsim::rewrites(&empty, sql))).collect();
        for _ in 0..4 {
            let script = schema.definitions.clone() + &schema.few_rows(dice);
            let session = &mut session(&script);
            for (sql, others) in &rewrites {
                let Some(expected) = effect(session, sql) else { continue };
                for (other, checks) in others {
                    let zero = Some(vec!["[Integer(0)]".to_owned(), "1".to_owned()]);
                    if checks.iter().all(|check| answer(session, check) == zero) {
                        assert_eq!(
                            effect(session, other).as_ref(),
                            Some(&expected),
                            "{script}{sql}\n{other}"
                        );
                        *compared.get_mut(sql).unwrap() += 1;
                    }
                }
            }
        }
    }
    compared.retain(|_, count| *count == 0);
    assert!(compared.is_empty(), "never rewritten: {compared:?}");
}

#[test]
fn not_in_and_or_joins_keep_their_answers() {
    rewrites_keep_answers(&REQUESTS[..14]);
}

#[test]
fn ranges_keep_their_answers() {
    rewrites_keep_answers(&REQUESTS[14..25]);
}

#[test]
fn equalities_keep_their_answers() {
    rewrites_keep_answers(&REQUESTS[25..40]);
}

#[test]
fn writes_keep_their_effects() {
    rewrites_keep_answers(&REQUESTS[40..]);
}

#[test]
fn what_no_other_wording_would_keep_is_left_alone() {
    let session = session(&Schema::new(&mut ChaCha8Rng::seed_from_u64(0), false).definitions);
    for sql in [
        "SELECT id FROM a WHERE NOT (n = 1 AND k NOT IN (SELECT k FROM b))",
        "SELECT CASE WHEN COALESCE(k, 0) = 2 THEN 1 END FROM a",
        "SELECT id FROM a WHERE COALESCE(k, 2) = 2",
        "SELECT id FROM a WHERE k NOT IN (SELECT k FROM b SAMPLE 1)",
        "SELECT a.id FROM a LEFT JOIN b ON a.k = b.k OR a.n = b.n",
        "SELECT a.id FROM a JOIN b ON a.k = b.k OR a.n = b.n RIGHT JOIN a z ON z.id = b.id",
        "SELECT a.id FROM a JOIN b ON a.k = b.k OR a.n = b.n WHERE RANDOM(1, 2) = 1",
        "SELECT id FROM a WHERE EXTRACT(MONTH FROM d) = 2",
        "SELECT id FROM a WHERE TO_CHAR(d, 'MM-YYYY') > '02-2024'",
        "SELECT id FROM a WHERE k * -1 > 2 AND n MOD 2 = 1",
        "UPDATE a SET n = (SELECT n FROM b WHERE b.id = a.id), k = (SELECT n FROM b WHERE b.k \
         = a.id)",
        "UPDATE a SET n = CASE WHEN n <> 5 THEN (SELECT n FROM b WHERE b.k = a.id) ELSE 0 END \
         WHERE EXISTS (SELECT 1 FROM b WHERE b.k = a.id)",
        "UPDATE a SET n = (SELECT SUM(n) FROM b WHERE b.k = a.id) \
         WHERE EXISTS (SELECT COUNT(*), 1 FROM b WHERE b.k = a.id)",
    ] {
        assert_eq!(ampsim::rewrites(&session, sql), [], "{sql}");
    }
}

/// The advice is drawn from many tidy rows, and then tried on a few untidy ones.
fn advice_keeps_answers(seed: u64) -> usize {
    let dice = &mut ChaCha8Rng::seed_from_u64(seed);
    let schema = Schema::new(dice, true);
    let many: String = [("a", 300), ("b", 200)]
        .map(|(name, rows)| {
            format!(
                "INSERT INTO {name} SELECT i, 1 + i * 7 MOD 199, 1 + i MOD 150, DATE '2023-11-01' \
                 + i, \
                 CAST(DATE '2023-11-01' + i AS TIMESTAMP(0)), 'AB', TRIM(i), i, 'x' FROM \
                 generate_series(1, {rows}) AS g (i);\n"
            )
        })
        .concat();
    let job = "CREATE VOLATILE TABLE v AS (SELECT w, k, n FROM a) WITH DATA ON COMMIT PRESERVE \
        ROWS;\n\
               SELECT v.n, COUNT(*) FROM v JOIN b ON b.id = v.k GROUP BY 1;\n";
    let requests: String = REQUESTS[..43].sample(dice, 3).map(|sql| format!("{sql};\n")).collect();
    let folder = folder(&(schema.definitions.clone() + &many), &(requests + job));
    let outputs = [
        "--emit",
        "advice.sql",
        "--emit-workload",
        "advised.sql",
        "--emit-undo",
        "undo.sql",
        "--format",
        "json",
    ];
    let advice = advise_with(&folder, &outputs).exits(0).json().remove(0);

    let folder = folder.with("other.sql", schema.definitions.clone() + &schema.few_rows(dice));
    let folder = folder.with("tables.sql", format!("{};\n{};\n", TABLES[0], TABLES[1]));
    let run = |files: &[&str], count: usize| {
        let mut outcomes = folder
            .ampsim(
                &[&["run", "other.sql"], files, &["tables.sql", "--format", "json"], &SMALL[..]]
                    .concat(),
            )
            .json();
        outcomes.retain(|outcome| !outcome["sql"].as_str().unwrap().starts_with("COLLECT"));
        let summary = |outcome: &Value| {
            let mut rows: Vec<String> =
                outcome["rows"].as_array().into_iter().flatten().map(Value::to_string).collect();
            rows.sort();
            (outcome.get("error").is_some(), outcome["activity_count"].clone(), rows)
        };
        outcomes[outcomes.len() - count..].iter().map(summary).collect::<Vec<_>>()
    };
    assert_eq!(run(&["advice.sql", "advised.sql"], 7), run(&["workload.sql"], 7), "{advice}");
    assert_eq!(run(&["advice.sql", "undo.sql"], 2), run(&[], 2), "{advice}");
    advice["changes"].as_array().unwrap().len()
}

#[test]
fn advice_keeps_answers_and_rows_on_other_data() {
    let cases = std::env::var("ADVICE_CASES").map_or(2, |cases| cases.parse().unwrap());
    assert!((0..cases).map(advice_keeps_answers).sum::<usize>() > 0);
}
