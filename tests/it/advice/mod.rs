//! `ampsim advise` and `.ADVISE`, driven as a user drives them.

mod equivalence;
mod fit;
mod generated;
mod jobs;
mod storage;

use serde_json::{Value, json};

use crate::front::{Folder, Ran};

/// Each table is hashed on a column of two values, and neither on the key that joins them.
const SHOP: &str = "\
CREATE MULTISET TABLE orders (id INTEGER NOT NULL, status INTEGER, note CHAR(60)) PRIMARY INDEX \
(status);
CREATE MULTISET TABLE item (order_id INTEGER, flag INTEGER, note CHAR(60)) PRIMARY INDEX (flag);
INSERT INTO orders SELECT n, n MOD 2, 'o' FROM generate_series(1, 1000) AS g (n);
INSERT INTO item SELECT 1 + n MOD 1000, n MOD 2, 'i' FROM generate_series(1, 2000) AS g (n);
";
const JOIN: &str =
    "SELECT MAX(o.note), MAX(i.note), COUNT(*) FROM orders o JOIN item i ON o.id = i.order_id;\n";
const EVENT: &str = "\
CREATE MULTISET TABLE event (id INTEGER NOT NULL, a INTEGER, b INTEGER, seen DATE, note \
CHAR(100)) PRIMARY INDEX (id);
INSERT INTO event SELECT n, n MOD 1000, n / 2, DATE '2024-01-01' + n MOD 360, 'e' FROM \
generate_series(1, 2000) AS g (n);
";
const SMALL: [&str; 6] = ["--amps", "4", "--set", "block_bytes=4096", "--threads", "1"];

struct Advised {
    folder: Folder,
    json: Value,
}

fn advise_with(folder: &Folder, flags: &[&str]) -> Ran {
    folder.ampsim(
        &[&["advise", "setup.sql", "--workload", "workload.sql"], &SMALL[..], flags].concat(),
    )
}

fn folder(setup: &str, workload: &str) -> Folder {
    Folder::new().with("setup.sql", setup).with("workload.sql", workload)
}

#[track_caller]
fn advise(setup: &str, workload: &str, only: &str) -> Advised {
    Advised::new(setup, workload, &["--only", only])
}

#[track_caller]
fn advise_yes(setup: &str, workload: &str, only: &str) -> Advised {
    Advised::new(setup, workload, &["--only", only, "--yes"])
}

impl Advised {
    #[track_caller]
    fn new(setup: &str, workload: &str, flags: &[&str]) -> Self {
        let folder = folder(setup, workload);
        let outputs =
            ["--emit", "advice.sql", "--emit-workload", "advised.sql", "--emit-undo", "undo.sql"];
        let flags = [&["--format", "json"], &outputs[..], flags].concat();
        let json = advise_with(&folder, &flags).exits(0).json().remove(0);
        Self { folder, json }
    }

    fn workload(&self) -> String {
        String::from_utf8(self.folder.read("advised.sql")).unwrap()
    }

    /// As in `orders primary_index id`, sorted.
    fn changes(&self) -> Vec<String> {
        let text = |change: &Value| {
            let words = [&change["table"], &change["kind"]]
                .into_iter()
                .chain(change["columns"].as_array().unwrap());
            words.map(|word| word.as_str().unwrap()).collect::<Vec<_>>().join(" ")
        };
        let mut changes: Vec<String> =
            self.json["changes"].as_array().unwrap().iter().map(text).collect();
        changes.sort();
        changes
    }

    /// The outcomes of these requests, one a line, after the set-up and the emitted script.
    fn then(&self, sql: &str) -> Vec<Value> {
        let arguments =
            [&["run", "setup.sql", "advice.sql", "-c", sql, "--format", "json"], &SMALL[..]]
                .concat();
        let mut outcomes = self.folder.ampsim(&arguments).json();
        let last_outcomes = outcomes.split_off(outcomes.len() - sql.lines().count());
        assert!(outcomes.iter().all(|outcome| outcome.get("error").is_none()), "{outcomes:?}");
        last_outcomes
    }
}

#[test]
fn both_tables_move_to_the_key_that_joins_them_and_the_figures_are_those_of_a_run() {
    let advised = advise(SHOP, JOIN, "primary");
    assert_eq!(advised.changes(), ["item primary_index order_id", "orders primary_index id"]);
    let (query, ran) = (&advised.json["queries"][0], &advised.then(JOIN)[0]);
    for counter in ["simulated_us", "block_reads", "messages", "spool_bytes"] {
        assert_eq!(
            query["after"][counter].as_f64(),
            ran["counters"][counter].as_f64(),
            "{counter}"
        );
    }
    assert_eq!((&query["answer"], &ran["rows"][0][2]), (&json!("same"), &json!(2000)));
    let is_skew = |finding: &&Value| finding["finding"] == "skewed primary index";
    assert_eq!(advised.json["findings"].as_array().unwrap().iter().filter(is_skew).count(), 2);
    // Only the AMPs' partial counts are left to move.
    assert!(query["after"]["rows_moved"].as_f64() < Some(4.0));
}

#[test]
fn the_script_keeps_rows_duplicates_constraints_defaults_indexes_statistics_and_views() {
    let setup = "\
SET enable_bnl = off;
CREATE SET TABLE \"my parent\" (code INTEGER NOT NULL, \"order\" INTEGER, note CHAR(200) DEFAULT \
'none', qty INTEGER CHECK (qty > 0))
  UNIQUE PRIMARY INDEX (code) INDEX by_qty (qty);
CREATE MULTISET TABLE child (code INTEGER REFERENCES \"my parent\" (code), \"order\" INTEGER, \
note CHAR(200)) PRIMARY INDEX (note);
INSERT INTO \"my parent\" SELECT n, n MOD 500, 'p', 1 FROM generate_series(1, 1000) AS g (n);
INSERT INTO child SELECT 1, n MOD 500, 'c' FROM generate_series(1, 1000) AS g (n);
COLLECT STATISTICS COLUMN (qty) ON \"my parent\";
CREATE VIEW pairs AS SELECT p.note AS a, c.note AS b FROM \"my parent\" p JOIN child c ON \
p.\"order\" = c.\"order\";
";
    let advised = advise(setup, "SELECT MAX(a), MAX(b) FROM pairs;", "primary");
    assert_eq!(advised.changes(), ["child primary_index order", "my parent primary_index order"]);
    let ran = advised.then(
        "SELECT COUNT(*) FROM pairs;
         INSERT INTO \"my parent\" VALUES (1, 7, 'x', 1);
         INSERT INTO \"my parent\" VALUES (2000, 7, 'x', 0);
         INSERT INTO child VALUES (5000, 7, 'x');
         INSERT INTO \"my parent\" (code, qty) VALUES (2000, 1);
         SELECT TRIM(note) FROM \"my parent\" WHERE code = 2000;
         DROP STATISTICS COLUMN (qty) ON \"my parent\";
         DROP INDEX by_qty ON \"my parent\";",
    );
    // Each of 500 values has two parents and two identical children.
    assert_eq!(ran[0]["rows"], json!([[2000]]));
    let failed: Vec<bool> = ran.iter().map(|outcome| outcome.get("error").is_some()).collect();
    assert_eq!(failed, [false, true, true, true, false, false, false, false]);
    assert_eq!(ran[5]["rows"], json!([["none"]]));
}

#[test]
fn weights_decide_between_two_keys_and_the_loser_is_named() {
    let workload = |a, b| {
        format!(
            "/* weight: {a} */ SELECT * FROM event WHERE id = 7;\r\nSELECT * FROM event WHERE b = \
             7; -- Weight = {b}\r\n"
        )
    };
    assert!(advise(EVENT, &workload(100, 1), "primary").changes().is_empty());
    let advised = advise(EVENT, &workload(1, 100), "primary");
    assert_eq!(advised.changes(), ["event primary_index b"]);
    let time =
        |query: usize| advised.json["queries"][query]["after"]["simulated_us"].as_f64().unwrap();
    assert_eq!(advised.json["after"]["simulated_us"], json!(time(0) + 100.0 * time(1)));
    advise_with(&advised.folder, &["--only", "primary"])
        .shows("Worse: line 1 (SELECT * FROM event WHERE id = 7)");
    advise_with(&folder(EVENT, "SELECT * FROM event WHERE id = 7;"), &[]).shows("Nothing helps");
}

#[test]
fn writes_count_against_an_index() {
    let workload = |inserts| {
        format!(
            "SELECT * FROM event WHERE a = 7;\n-- weight: {inserts}\nINSERT INTO event (id, a) \
             VALUES (0, 1);\n"
        )
    };
    let advised = advise(EVENT, &workload(1), "secondary");
    assert_eq!(advised.changes(), ["event nusi a"]);
    for price in ["reads_saved_us", "writes_added_us", "bytes_added"] {
        assert!(advised.json["changes"][0][price].as_f64() > Some(0.0), "{price}");
    }
    assert!(advise(EVENT, &workload(100), "secondary").changes().is_empty());
    let indexed = format!("{EVENT}CREATE INDEX (a) ON event;\n");
    assert_eq!(advise(&indexed, &workload(100), "secondary").changes(), ["event drop_index a"]);
}

#[test]
fn a_range_of_dates_gets_partitions_and_a_second_key_a_join_index() {
    let unique = EVENT.replace("PRIMARY INDEX", "UNIQUE PRIMARY INDEX");
    let march =
        "SELECT MAX(note) FROM event WHERE seen BETWEEN DATE '2024-03-01' AND DATE '2024-03-31';";
    let advised = advise(&unique, march, "partitioning");
    assert_eq!(advised.changes(), ["event partitioning seen"]);
    let ran = advised.then(
        "INSERT INTO event (id, seen) VALUES (0, DATE '2030-01-01');\nINSERT INTO event (id) \
         VALUES (1);",
    );
    assert_eq!([ran[0].get("error").is_some(), ran[1].get("error").is_some()], [false, true]);
    assert_eq!(
        advise(EVENT, "-- weight: 9\nSELECT b FROM event WHERE a = 7;", "join").changes(),
        ["event join_index a"]
    );
}

#[test]
fn statistics_are_advised_only_where_they_change_a_plan() {
    // The rule of thumb passes a tenth of the rows, where all pass.
    let other = EVENT.replace("event", "other");
    let sql = "SELECT MAX(e.note), MAX(o.note) FROM event e JOIN other o ON o.a = e.a \
        WHERE e.note = 'e' AND o.b = 0;";
    assert_eq!(
        advise(&format!("{EVENT}{other}"), sql, "statistics").changes(),
        ["event statistics note"]
    );
}

#[test]
fn uniqueness_in_the_data_is_a_question_and_not_in_the_script() {
    let setup = EVENT.replace("n / 2", "n + 5");
    let advised = advise(&setup, "SELECT * FROM event WHERE b = 7;", "secondary");
    let question = &advised.json["questions"][0];
    assert_eq!(question["index"], "USI (b)");
    let twice = "INSERT INTO event (id, b) VALUES (0, 7);";
    assert!(advised.then(twice)[0].get("error").is_none());
    let ran = advised.then(&format!("{}{twice}", question["sql"].as_str().unwrap()));
    assert_eq!([ran[0].get("error").is_some(), ran[1].get("error").is_some()], [false, true]);
    assert_eq!(
        advise(EVENT, "SELECT * FROM event WHERE b = 7;", "secondary").json["questions"],
        json!([])
    );
}

#[test]
fn assumed_tables_are_advised_on_from_estimates() {
    let setup: String = SHOP.lines().take(2).map(|line| format!("{line}\n")).collect::<String>()
        + ".ASSUME orders ROWS 2000000000\n.ASSUME orders COLUMN id DISTINCT 2000000000\n.ASSUME \
           orders COLUMN status DISTINCT 2\n\
           .ASSUME item ROWS 9000000000\n.ASSUME item COLUMN order_id DISTINCT \
           2000000000\n.ASSUME item COLUMN flag DISTINCT 2\n";
    let folder = folder(&setup, JOIN);
    let ran =
        folder.ampsim(&["advise", "setup.sql", "--workload", "workload.sql", "--amps", "2000"]);
    ran.exits(0)
        .shows("every figure is an estimate")
        .shows("NUPI (order_id), not (flag)")
        .shows("NUPI (id), not (status)");
    let totals = ran.lines().into_iter().find(|line| line.starts_with("total")).unwrap();
    assert_eq!(totals.matches('~').count(), 5, "{totals}");
    assert!(!ran.out.contains("Proved"));
}

#[test]
fn a_job_with_a_volatile_table_and_one_in_ansi_mode_are_advised_on() {
    let job = ".SET WIDTH 200\nCREATE VOLATILE MULTISET TABLE work AS (SELECT o.id, o.note AS a, \
        i.note AS b FROM orders o JOIN item i ON o.id = i.order_id) \
               WITH DATA ON COMMIT PRESERVE ROWS;\nSELECT COUNT(*) FROM work;\nDROP TABLE work;\n";
    assert_eq!(advise(SHOP, job, "primary").changes().len(), 2);
    let ansi = advise(
        &format!("{SHOP}SET transaction_mode = ansi;\nDELETE FROM item WHERE order_id = 1;\n"),
        JOIN,
        "primary",
    );
    assert_eq!((ansi.changes().len(), &ansi.then(JOIN)[0]["rows"][0][2]), (2, &json!(1998)));
}

#[test]
fn a_query_that_runs_out_of_spool_is_cured() {
    let advised = advise(&format!("{SHOP}MODIFY USER ampsim AS SPOOL = 40000;\n"), JOIN, "primary");
    assert_eq!(
        [&advised.json["before"]["failure"], &advised.json["after"]["failure"]],
        [&json!(2646), &Value::Null]
    );
    // The user's limit is back after the script, and after a script that finds its names taken.
    for (taken, status) in [("", 0), ("CREATE TABLE item_new (n INTEGER);", 8)] {
        let db = ["--db", if status == 0 { "done.ampsim" } else { "failed.ampsim" }];
        let folder = &advised.folder;
        folder.ampsim(&[&["run", "setup.sql", "-c", taken], &db[..], &SMALL].concat()).exits(0);
        folder.ampsim(&[&["run", "advice.sql"], &db[..], &SMALL].concat()).exits(status);
        let limit = "SELECT SpoolSpace FROM DBC.DatabasesV WHERE DatabaseName = 'ampsim';";
        folder.run(limit, &db).shows("40000");
    }
}

#[test]
fn the_command_advises_on_the_history_and_changes_nothing() {
    let folder = Folder::new();
    let script = format!(
        "{SHOP}{JOIN}{JOIN}.ADVISE ONLY primary EMIT 'a.sql' REPORT 'a.html'\nSHOW TABLE \
         item;\n{JOIN}"
    );
    let json = folder.run(&script, &[&["--format", "json"], &SMALL[..]].concat()).exits(0).json();
    let [.., first, advice, shown, again] = &json[..] else { panic!("{json:?}") };
    assert_eq!(
        (advice["queries"].as_array().unwrap().len(), &advice["queries"][0]["weight"]),
        (1, &json!(2.0))
    );
    assert_eq!(first["counters"], again["counters"]);
    assert!(shown["rows"][0][0].as_str().unwrap().contains("( flag )"), "{shown}");
    for file in ["a.sql", "a.html"] {
        assert!(
            String::from_utf8(folder.read(file)).unwrap().contains("PRIMARY INDEX ( order_id )")
        );
    }
}

#[test]
fn a_bad_workload_or_call_names_its_cause() {
    let refused = |workload: &str, flags: &[&str]| advise_with(&folder(EVENT, workload), flags);
    refused("SELECT 1 FROM event;\nSELECT nope FROM event;", &[])
        .exits(8)
        .complains("workload.sql:2:8");
    refused("-- weight: lots\nSELECT * FROM event;", &[])
        .exits(8)
        .complains("'lots' is not a weight");
    refused("-- nothing\n", &[]).exits(8).complains("holds no request");
    refused("SELECT 1;", &[]).exits(8).complains("uses no table");
    refused(&"SELECT 1;\n".repeat(1001), &[]).exits(8).complains("at most 1,000 requests");
    refused("SELECT * FROM event;", &["--emit", "./setup.sql"]).exits(2).complains("is an input");
}

#[test]
fn the_advice_is_near_the_best_of_every_choice_of_primary_indexes() {
    let cases: Vec<_> = (0..4).map(|seed| generated::Case::new(seed, 2, 1_000).times()).collect();
    assert!(cases.iter().all(|times| times.advised <= 1.1 * times.best), "{cases:?}");
    assert!(cases.iter().any(|times| times.given > 1.1 * times.best), "{cases:?}");
}

#[test]
fn an_assumed_table_keeps_the_primary_index_that_it_is_looked_up_by() {
    let setup =
        "CREATE MULTISET TABLE sale (id BIGINT NOT NULL, buyer INTEGER, note CHAR(90)) PRIMARY \
         INDEX (buyer);
        .ASSUME sale ROWS 900000000\n.ASSUME sale COLUMN id DISTINCT 900000000\n";
    let folder = folder(setup, "SELECT * FROM sale WHERE buyer = 7;");
    let advice = folder.ampsim(&[
        "advise",
        "setup.sql",
        "--workload",
        "workload.sql",
        "--amps",
        "200",
        "--format",
        "json",
    ]);
    assert_eq!(advice.exits(0).json()[0]["changes"], json!([]));
}

#[test]
fn nothing_is_proved_by_conditions_that_made_up_values_cannot_meet() {
    let setup = "CREATE MULTISET TABLE job (id INTEGER NOT NULL, state CHAR(4), due DATE, note \
        CHAR(90)) UNIQUE PRIMARY INDEX (id);
        .ASSUME job ROWS 3000\n.ASSUME job COLUMN state DISTINCT 2\n.GENERATE job\n";
    let workload = "SELECT * FROM job WHERE state = 'OPEN';\nSELECT * FROM job WHERE due > DATE \
        '2026-01-01';\n";
    let advice = advise(setup, workload, "primary,partitioning,secondary,join");
    assert_eq!(advice.changes(), [""; 0]);
    assert!(
        advice.json["notes"].to_string().contains("made-up values for (state, due)"),
        "{}",
        advice.json["notes"]
    );
}

#[test]
fn a_trigger_and_a_join_index_that_are_made_again_keep_their_comments_and_statistics() {
    let setup =
        "CREATE MULTISET TABLE item (shop INTEGER, id INTEGER, price INTEGER, note CHAR(80));
        INSERT INTO item SELECT 1, n, n MOD 5, '' FROM generate_series(1, 2000) AS g (n);
        CREATE TRIGGER guard BEFORE DELETE ON item FOR EACH ROW (ABORT;);
        COMMENT ON TRIGGER guard IS 'audit';
        CREATE JOIN INDEX priced AS SELECT price, COUNT(*) AS n FROM item GROUP BY price;
        COMMENT ON TABLE priced IS 'summary';
        COLLECT STATISTICS COLUMN (price) ON priced;";
    let advised = advise(setup, "SELECT * FROM item WHERE id = 7;", "primary");
    assert_eq!(advised.changes(), ["item primary_index id"]);
    let kept = advised
        .then("COMMENT ON TRIGGER guard;\nCOMMENT ON TABLE priced;\nHELP STATISTICS priced;");
    assert_eq!([&kept[0]["rows"][0][0], &kept[1]["rows"][0][0]], ["audit", "summary"]);
    assert!(kept[2]["rows"].to_string().contains("price"));
}
