//! Which designs are fit to advise, and the scripts that deploy them.

use serde_json::{Value, json};

use super::{EVENT, JOIN, SHOP, SMALL, advise, advise_with, advise_yes, folder};

/// Known only by its figures. The tally's `worth` has the most values, and `kind` is what is
/// sought.
const TALLIES: &str = "\
CREATE MULTISET TABLE tally (counted DATE NOT NULL, gate INTEGER NOT NULL, kind INTEGER NOT NULL, \
worth DECIMAL(12,2)) PRIMARY INDEX (counted);
.ASSUME tally ROWS 60000000
.ASSUME tally COLUMN counted DISTINCT 600
.ASSUME tally COLUMN gate DISTINCT 500
.ASSUME tally COLUMN kind DISTINCT 200
.ASSUME tally COLUMN worth DISTINCT 5000000
";

fn estimated(setup: &str, workload: &str, flags: &[&str]) -> Value {
    let arguments = [
        "advise",
        "setup.sql",
        "--workload",
        "workload.sql",
        "--amps",
        "4",
        "--production-amps",
        "300",
        "--format",
        "json",
    ];
    folder(setup, workload).ampsim(&[&arguments, flags].concat()).exits(0).json().remove(0)
}

#[test]
fn no_primary_index_is_on_a_measure_or_on_too_few_values_for_production() {
    let sql = "SELECT * FROM tally WHERE kind = 7;\nSELECT * FROM tally WHERE worth = 7.5;";
    // 200 kinds would do for the model's 4 AMPs, but not for production's 300.
    let advice = estimated(TALLIES, sql, &["--only", "primary,join", "--space", "300%"]);
    for change in advice["changes"].as_array().unwrap() {
        assert_eq!(change["columns"], json!(["counted", "gate", "kind"]));
    }
    let folder = folder(TALLIES, "SELECT kind, SUM(worth) FROM tally GROUP BY 1;");
    let arguments =
        ["advise", "setup.sql", "--workload", "workload.sql", "--amps", "200", "--only", "primary"];
    // 600 days, 500 gates and 200 kinds make 60,000,000 rows.
    folder.ampsim(&arguments).exits(0).shows("NUPI (counted, gate, kind), not (counted)");
}

#[test]
fn unknown_dates_are_asked_for_and_partitions_reach_years_ahead() {
    let sql = "SELECT SUM(worth) FROM tally WHERE counted BETWEEN DATE '2024-08-21' AND DATE \
        '2024-08-22';";
    let taken =
        estimated(TALLIES, sql, &["--only", "partitioning", "--set", "clock=2030-05-05 00:00:00"]);
    // The 600th day back from the last that is sought.
    let question = taken["questions"][0]["question"].as_str().unwrap();
    assert!(question.contains("from about 2023-01-01 to 2024-08-22"), "{question}");
    assert!(
        taken["script"].as_str().unwrap().contains("AND DATE '2035-12-31' EACH INTERVAL '1' DAY")
    );
    // The old table stays beside the new one.
    assert!(
        taken["deployment"]["peak_bytes"].as_f64() >= taken["tables"][0]["bytes_after"].as_f64()
    );
}

#[test]
fn space_has_a_budget_and_a_join_index_pays_for_loads() {
    let setup = "CREATE MULTISET TABLE sale (id BIGINT NOT NULL, buyer INTEGER, note CHAR(60)) \
        UNIQUE PRIMARY INDEX (id);
        .ASSUME sale ROWS 900000000\n.ASSUME sale COLUMN buyer DISTINCT 9000000\n";
    let advice = |weight: f64, flags: &[&str]| {
        let sql = format!("-- weight: {weight}\nSELECT note FROM sale WHERE buyer = 7;");
        estimated(setup, &sql, &[&["--only", "join"], flags].concat())
    };
    let refused = advice(100.0, &[]);
    assert_eq!(refused["changes"], json!([]));
    assert!(refused["notes"].to_string().contains("over the budget"));
    let allowed = advice(100.0, &["--space", "200GB"]);
    assert!(allowed["changes"][0]["writes_added_us"].as_f64() > Some(0.0));
    // A load of 1% touches every block of the index, which is dearer than one scan of the table.
    assert_eq!(advice(0.5, &["--space", "200GB"])["changes"], json!([]));
}

#[test]
fn the_script_and_its_way_back_run_under_strict_and_keep_what_depends_on_a_table() {
    let setup = format!(
        "{}CREATE MULTISET TABLE refund (order_id INTEGER CONSTRAINT of_order REFERENCES orders \
         (id));
        ALTER TABLE item ADD FOREIGN KEY (order_id) REFERENCES WITH NO CHECK OPTION orders (id);
        CREATE JOIN INDEX notes AS SELECT status, id FROM orders PRIMARY INDEX (status);
        COMMENT ON COLUMN orders.note IS 'the buyer''s';\nCREATE TABLE orders_old (a INTEGER);\n",
        SHOP.replacen("PRIMARY INDEX (status)", "PRIMARY INDEX (status) UNIQUE INDEX (id)", 1)
    );
    let advised = advise(&setup, JOIN, "primary");
    assert_eq!(advised.changes(), ["item primary_index order_id", "orders primary_index id"]);
    let shown = "SHOW TABLE orders;\nSHOW TABLE item;\nSHOW TABLE refund;\nSHOW JOIN INDEX \
        notes;\nCOMMENT ON COLUMN orders.note;\nSELECT COUNT(*) FROM orders;\n";
    let folder = advised
        .folder
        .with("show.sql", shown)
        .with("more.sql", "INSERT INTO orders VALUES (0, 0, 'new');\n");
    let run = |files: &[&str]| -> Vec<Value> {
        let arguments = [
            &["run", "setup.sql"],
            files,
            &["show.sql", "--strict", "--format", "json"],
            &SMALL[..],
        ]
        .concat();
        let outcomes = folder.ampsim(&arguments).exits(0).json();
        outcomes[outcomes.len() - 6..].iter().map(|outcome| outcome["rows"].clone()).collect()
    };
    let (before, after) = (run(&["more.sql"]), run(&["advice.sql", "more.sql"]));
    assert!(after[0].to_string().contains("UNIQUE PRIMARY INDEX ( id )"));
    assert!(after[1].to_string().contains("WITH NO CHECK OPTION ampsim.orders ( id )"));
    assert_eq!(before[2..], after[2..]);
    assert_eq!(run(&["advice.sql", "more.sql", "undo.sql"]), before);
}

#[test]
fn a_copy_that_fails_stops_the_script_before_any_rename() {
    let advised = advise(SHOP, JOIN, "primary");
    let folder = advised.folder.with("taken.sql", "CREATE TABLE item_new (a INTEGER);\n");
    let ran = folder.ampsim(&["run", "setup.sql", "taken.sql", "advice.sql"]);
    assert!(!ran.exits(8).out.contains("renamed"));
}

#[test]
fn frequent_values_are_compressed_as_they_are_spelled() {
    let setup = "CREATE MULTISET TABLE pot (id INTEGER NOT NULL, glaze CHAR(30) NOT NULL, chip \
        CHAR(20)) PRIMARY INDEX (id);
        INSERT INTO pot SELECT n, CASE WHEN n MOD 4 = 0 THEN 'Ash' ELSE 'it''s' END, CASE WHEN n \
        MOD 10 = 0 THEN TRIM(n) END
        FROM generate_series(1, 4000) AS g (n);\n";
    let advised = advise(setup, "SELECT glaze, COUNT(*) FROM pot GROUP BY 1;", "compression");
    assert_eq!(advised.changes(), ["pot compression glaze chip"]);
    assert!(
        advised.json["script"]
            .as_str()
            .unwrap()
            .contains("ADD glaze COMPRESS ('it''s', 'Ash'),\n  ADD chip COMPRESS;")
    );
    // 30 bytes of every row, and 20 of nine in ten.
    let saved = -advised.json["changes"][0]["bytes_added"].as_f64().unwrap() / 4000.0;
    assert!((47.0..=49.0).contains(&saved), "{saved}");
}

#[test]
fn a_narrower_type_is_a_question_and_never_of_a_column_that_is_computed_with() {
    let setup = "CREATE MULTISET TABLE part (id INTEGER NOT NULL, bin BIGINT, stock BIGINT, label \
        CHAR(50)) PRIMARY INDEX (id);
        INSERT INTO part SELECT n, n MOD 900, n MOD 800, TRIM(n) FROM generate_series(1, 3000) AS \
        g (n);\n";
    let sql = "SELECT bin, SUM(stock) FROM part GROUP BY 1;";
    let asked = advise(setup, sql, "types");
    assert_eq!(
        (asked.changes().len(), &asked.json["questions"][0]["index"]),
        (0, &json!("bin SMALLINT, label VARCHAR(50)"))
    );
    // If the copy that the question offers fails, the table stays as it is.
    let change = asked.json["questions"][0]["sql"].as_str().unwrap();
    let outgrown = format!("{setup}INSERT INTO part VALUES (0, 99999, 0, 'x');\n{change}");
    let ran = asked.folder.run(&outgrown, &[]);
    assert!(!ran.exits(8).out.contains("renamed"), "{}", ran.out);
    let taken = advise_yes(setup, sql, "types");
    assert_eq!(
        (taken.changes(), &taken.json["queries"][0]["answer"]),
        (vec!["part types bin label".to_owned()], &json!("same"))
    );
    // The labels are 1 to 3000, and take no pad with them.
    let longest = taken.then("SELECT MAX(CHARACTER_LENGTH(label)) FROM part;");
    assert_eq!(longest[0]["rows"], json!([[4]]));
}

#[test]
fn column_partitioning_is_a_question_unless_the_workload_has_the_loads() {
    let setup = EVENT.replace("'e'", "TRIM(n)");
    let sql = "-- weight: 50\nSELECT SUM(a) FROM event;\n";
    assert_eq!(advise(&setup, sql, "columnar").json["questions"][0]["kind"], "column_partitioning");
    let loaded = advise(
        &setup,
        &format!("{sql}INSERT INTO event SELECT * FROM event WHERE id < 20;\n"),
        "columnar",
    );
    assert_eq!(loaded.changes(), ["event column_partitioning"]);
    assert!(loaded.json["changes"][0]["writes_added_us"].as_f64() > Some(0.0));
}

#[test]
fn a_bad_budget_or_one_file_for_two_outputs_is_refused() {
    let folder = folder(SHOP, JOIN);
    advise_with(&folder, &["--space", "much"]).exits(2).complains("such as 40%");
    advise_with(&folder, &["--emit", "a.sql", "--emit-workload", "./a.sql"])
        .exits(2)
        .complains("a file each");
    advise_with(&folder, &["--emit-workload", "workload.sql"]).exits(2).complains("is an input");
}

const DEPOT: &str = "\
CREATE MULTISET TABLE crate (id INTEGER NOT NULL, bay INTEGER NOT NULL, kilos INTEGER, price \
DECIMAL(8,2), note CHAR(200)) UNIQUE PRIMARY INDEX (id);
CREATE MULTISET TABLE bay (bay INTEGER NOT NULL, shed INTEGER NOT NULL, note CHAR(200)) UNIQUE \
PRIMARY INDEX (bay);
INSERT INTO crate SELECT n, 1 + n MOD 500, n MOD 7, 2, TRIM(n) FROM generate_series(1, 1500) AS g \
(n);
INSERT INTO bay SELECT n, n MOD 5, TRIM(n) FROM generate_series(1, 500) AS g (n);
CREATE VIEW stock AS SELECT c.id, c.kilos, c.price, b.shed FROM crate c JOIN bay b ON b.bay = c.bay;
";

#[test]
fn totals_over_a_view_get_an_aggregate_join_index_unless_writes_outweigh_them() {
    let read = "-- weight: 60\nSELECT shed, SUM(kilos * price), COUNT(*) FROM stock GROUP BY 1;\n";
    let write = |weight| {
        format!("{read}-- weight: {weight}\nINSERT INTO crate VALUES (0, 1, 1, 1, 'new');\n")
    };
    let asked = advise(DEPOT, read, "join");
    assert!(
        asked.json["questions"].to_string().contains("aggregate_join_index"),
        "{}",
        asked.json["questions"]
    );
    let advised = advise(DEPOT, &write(1), "join");
    assert_eq!(advised.changes(), ["crate aggregate_join_index shed"]);
    assert!(advised.json["changes"][0]["writes_added_us"].as_f64() > Some(0.0));
    assert_eq!(advised.json["queries"][0]["answer"], "same");
    let under_writes = advise(DEPOT, &write(9000), "join").changes();
    assert!(under_writes.iter().all(|change| !change.starts_with("crate")), "{under_writes:?}");
}

#[test]
fn a_stored_join_index_follows_its_table_through_a_copy_or_goes_if_only_writes_meet_it() {
    let setup = format!(
        "{SHOP}CREATE JOIN INDEX flags AS SELECT flag, COUNT(*) AS n FROM item GROUP BY flag;\n"
    );
    let advised = advise(&setup, JOIN, "primary");
    assert_eq!(advised.changes().len(), 2);
    assert!(advised.then("SHOW JOIN INDEX flags;")[0].get("error").is_none());
    assert_eq!(
        advise(&setup, "INSERT INTO item VALUES (1, 1, 'x');", "join").changes(),
        ["item drop_index"]
    );
}

#[test]
fn an_index_ordered_by_value_stays_when_its_column_becomes_the_primary_index() {
    let setup = format!("{SHOP}CREATE INDEX (id) ORDER BY VALUES ON orders;\n");
    let advised = advise(&setup, JOIN, "primary");
    assert!(advised.changes().contains(&"orders primary_index id".to_owned()));
    let shown = advised.then("SHOW TABLE orders;")[0]["rows"].to_string();
    assert!(shown.contains("ORDER BY VALUES ( id )"), "{shown}");
}

#[test]
fn sql_that_is_commented_out_gives_no_weight() {
    let workload = "SELECT id\n-- weight = status * 2,\nFROM orders;\n-- weight = 7\nSELECT 1;\n";
    let queries = &advise(SHOP, workload, "statistics").json["queries"];
    assert_eq!([0, 1].map(|at| queries[at]["weight"].as_f64()), [Some(1.0), Some(7.0)]);
}

#[test]
fn json_escapes_what_would_drive_a_terminal() {
    let folder = folder(SHOP, &("-- name: a\u{9b}b\n".to_owned() + JOIN));
    let advice = advise_with(&folder, &["--only", "statistics", "--format", "json"]);
    advice.exits(0).shows(r"a\u009bb");
}

#[test]
fn a_table_that_no_copy_can_replace_gets_a_note() {
    let advised = advise(&format!("{SHOP}CREATE ERROR TABLE FOR orders;\n"), JOIN, "primary");
    let notes = advised.json["notes"].to_string();
    assert!(notes.contains("No other layout of orders was tried"), "{notes}");
    assert!(!notes.contains("layout of item"), "{notes}");
}
