//! BTEQ jobs as workloads, and the rewrites that `--emit-workload` writes into them.

use serde_json::json;

use super::{EVENT, SHOP, advise, advise_with, advise_yes, folder};

const FEED: &str = "\
CREATE MULTISET TABLE feed (batch INTEGER NOT NULL, id INTEGER NOT NULL, note CHAR(60)) PRIMARY \
INDEX (id);
CREATE MULTISET TABLE kept (id INTEGER NOT NULL, note CHAR(60)) UNIQUE PRIMARY INDEX (id);
INSERT INTO feed SELECT 9, n, 'f' FROM generate_series(1, 600) AS g (n);
";
const CLUB: &str = "\
CREATE MULTISET TABLE guest (id INTEGER NOT NULL, card INTEGER NOT NULL, note CHAR(60)) UNIQUE \
PRIMARY INDEX (id);
CREATE MULTISET TABLE visit (id INTEGER NOT NULL, guest_id INTEGER, card INTEGER, seen DATE, note \
CHAR(200)) PRIMARY INDEX (guest_id);
INSERT INTO guest SELECT n, 5000 + n, 'g' FROM generate_series(1, 600) AS g (n);
INSERT INTO visit SELECT n, 1 + n MOD 500, 5000 + n MOD 700, DATE '2023-01-01' + n MOD 730, 'v' \
FROM generate_series(1, 1500) AS g (n);
";

#[test]
fn a_work_table_gets_its_primary_index_in_the_job_and_every_other_line_stays() {
    let job = ".SET ERRORLEVEL 3807 SEVERITY 0\r\nDROP TABLE work;\r\n.SET ERRORLEVEL 3807 \
        SEVERITY 8\r\n\
        /* Stage. */\r\nCREATE VOLATILE TABLE work AS (SELECT * FROM feed) WITH DATA ON COMMIT \
        PRESERVE ROWS;\r\n\
        .IF ERRORCODE <> 0 THEN .QUIT 8\r\nINSERT INTO kept SELECT id, note FROM \
        work;\r\n.QUIT 0\r\n";
    let advised = advise(FEED, job, "primary");
    assert_eq!(advised.changes(), ["work primary_index id"]);
    assert_eq!(advised.json["changes"][0]["line"], 5);
    assert_eq!(advised.workload(), job.replace("WITH DATA", "WITH DATA PRIMARY INDEX (id)"));
    assert!(advised.json["notes"].to_string().contains("is a SET table"));
    assert_eq!(advised.json["deployment"], json!(null));
}

#[test]
fn a_clause_is_replaced_and_a_table_with_no_index_stays_multiset() {
    let edited = |clauses: &str| {
        let job = format!(
            "CREATE TABLE work (batch INTEGER NOT NULL, id INTEGER NOT NULL, note CHAR(60)) \
             {clauses};\n\
             INSERT INTO work SELECT * FROM feed;\n-- weight: 9\nSELECT note FROM work WHERE \
             id = 7;\n"
        );
        advise(FEED, &job, "primary")
            .workload()
            .lines()
            .next()
            .unwrap()
            .replace("(batch INTEGER NOT NULL, id INTEGER NOT NULL, note CHAR(60))", "()")
    };
    assert_eq!(edited("NO PRIMARY INDEX"), "CREATE MULTISET TABLE work () PRIMARY INDEX (id);");
    assert_eq!(
        edited("UNIQUE PRIMARY INDEX both_of (batch, id)"),
        "CREATE TABLE work () PRIMARY INDEX (id) UNIQUE INDEX (batch, id);"
    );
}

#[test]
fn multiset_is_advised_only_where_no_row_can_repeat() {
    let job = |rows: &str| {
        format!("CREATE SET TABLE work AS ({rows}) WITH DATA PRIMARY INDEX (batch);\n")
    };
    // No column but the primary index could place the rows, since the other is a measure.
    let distinct =
        advise(FEED, &job("SELECT DISTINCT batch, id * 0.5 AS half FROM feed"), "primary");
    assert_eq!(distinct.changes(), ["work multiset"]);
    let plain = job("SELECT batch, id * 0.5 AS half FROM feed");
    let asked = advise(FEED, &plain, "primary");
    assert_eq!(
        (asked.changes().len(), &asked.json["questions"][0]["kind"]),
        (0, &json!("multiset"))
    );
    assert_eq!(advise_yes(FEED, &plain, "primary").workload(), plain.replace("SET", "MULTISET"));
    let repeating =
        advise_yes(FEED, &job("SELECT batch, id / 2 * 0.5 AS half FROM feed"), "primary");
    assert!(repeating.changes().is_empty());
}

#[test]
fn control_flow_decides_what_counts_and_no_file_is_written() {
    let job = ".EXPORT REPORT FILE = out.txt\nSELECT 1 FROM missing;\n.IF ERRORCODE = 3807 THEN \
        .GOTO later\n\
        SELECT * FROM item WHERE order_id = 7;\n.LABEL later\n.REPEAT 4\nSELECT * FROM orders \
        WHERE id = 7;\n\
        .IF ACTIVITYCOUNT = 1 THEN .QUIT 0\nSELECT * FROM item WHERE order_id = 8;\n";
    let advised = advise(SHOP, job, "primary");
    assert_eq!(advised.changes(), ["orders primary_index id"]);
    assert_eq!(advised.json["queries"][1]["weight"], 4.0);
    assert!(advised.json["notes"].to_string().contains("passed over 2 requests (line 4, 9)"));
    assert!(!advised.folder.path("out.txt").exists());
    for unexpected in [
        ".SET WIDTH 80\nSELECT 1 FROM missing;\nSELECT 1 FROM item;",
        "DROP TABLE missing;\n.IF ERRORCODE <> 0 THEN .QUIT 8\n",
    ] {
        advise_with(&folder(SHOP, unexpected), &[]).exits(8).complains("3807");
    }
}

#[test]
fn an_or_join_is_rewritten_and_keeps_its_pairs() {
    let sql =
        "SELECT COUNT(*) FROM visit v JOIN guest g ON g.id = v.guest_id OR g.card = v.card;\n";
    let advised = advise(&CLUB.replace("CHAR(200)", "CHAR(1)"), sql, "rewrites");
    assert_eq!(advised.changes(), ["line 1 rewrite"]);
    // Each visit has its guest, and a card that is some guest's unless it is 5000 or past 5600.
    let by_card =
        (1..=1500).filter(|n| (1..=600).contains(&(n % 700)) && n % 700 != 1 + n % 500).count();
    let rewritten = advised.workload().replace('\n', " ");
    assert_eq!(advised.then(&rewritten)[0]["rows"], json!([[1500 + by_card]]));
}

#[test]
fn a_rewrite_that_assumes_something_is_a_question_until_yes() {
    let club = &format!("SET enable_bnl = off;\n{CLUB}");
    let sql = "SELECT v.id, g.card FROM visit v LEFT JOIN guest g ON g.id = \
        COALESCE(v.guest_id, -1);\n";
    let asked = advise(club, sql, "rewrites");
    let question = &asked.json["questions"][0];
    assert_eq!(
        (asked.workload().as_str(), &question["question"]),
        (sql, &json!("Is guest.id never -1?"))
    );
    assert!(question["saved_us"].as_f64() > Some(0.0));
    let plain = sql.replace("COALESCE(v.guest_id, -1)", "v.guest_id");
    assert_eq!(advise_yes(club, sql, "rewrites").workload(), plain);
    let checked = club.replacen("id INTEGER NOT NULL", "id INTEGER NOT NULL CHECK (id > 0)", 1);
    assert_eq!(advise(&checked, sql, "rewrites").workload(), plain);
    let refuted =
        advise_yes(&format!("{club}INSERT INTO guest VALUES (-1, 0, 'x');\n"), sql, "rewrites");
    assert_eq!(refuted.workload(), sql);
    assert!(refuted.json["notes"].to_string().contains("the present rows answer no"));
}

#[test]
fn a_function_on_a_date_and_the_partitions_that_it_hides_are_advised_together() {
    let sql = "SELECT MAX(note) FROM visit WHERE EXTRACT(YEAR FROM seen) = 2024 AND EXTRACT(MONTH \
        FROM seen) = 2;\n";
    let advised = advise(CLUB, sql, "rewrites,partitioning");
    assert_eq!(advised.changes(), ["line 1 rewrite", "visit partitioning seen"]);
    assert_eq!(
        advised.workload(),
        "SELECT MAX(note) FROM visit WHERE seen BETWEEN DATE '2024-02-01' AND DATE '2024-02-29';\n"
    );
}

#[test]
fn requests_that_find_nothing_prove_nothing() {
    let workload = "SELECT * FROM item WHERE order_id = -1;\nSELECT MAX(note) FROM item WHERE \
        order_id = -1;\n\
        SELECT 'n', COUNT(*) FROM item WHERE order_id = -1;\nDELETE FROM item WHERE order_id \
        = -1;\n";
    let advised = advise(SHOP, workload, "primary");
    let reasons: Vec<_> = advised.json["queries"]
        .as_array()
        .unwrap()
        .iter()
        .map(|query| {
            assert_eq!(query["answer"], "not_proved");
            query["not_proved"].as_str().unwrap()
        })
        .collect();
    assert_eq!(
        reasons,
        [
            "its answer is empty",
            "its answer is all NULL",
            "it adds up no rows",
            "it changes no row"
        ]
    );
    let ran = advise_with(&advised.folder, &["--only", "primary"]);
    assert!(!ran.shows("Nothing is proved").shows("Not proved: line 4").out.contains("Proved on"));
}

#[test]
fn a_table_that_a_macro_or_a_skipped_request_merges_into_keeps_its_primary_index() {
    let merge = "MERGE INTO ampsim.orders USING VALUES (1) AS s (n) ON status = n WHEN MATCHED \
        THEN UPDATE SET note = 'm';";
    let sql = "SELECT * FROM orders WHERE id = 7;\n";
    assert_eq!(advise(SHOP, sql, "primary").changes().len(), 1);
    assert!(
        advise(&format!("{SHOP}CREATE MACRO mark AS ({merge});\n"), sql, "primary")
            .changes()
            .is_empty()
    );
    assert!(advise(SHOP, &format!("{sql}.QUIT 0\n{merge}\n"), "primary").changes().is_empty());
}

#[test]
fn statistics_on_a_work_table_go_after_the_test_of_its_load() {
    let fill = "CREATE MULTISET TABLE wk AS event WITH DATA;\n.IF ACTIVITYCOUNT = 0 THEN .QUIT 4\n";
    // The rule of thumb passes a tenth of the rows on each side, where all pass on one.
    let read = "-- weight: 50\nSELECT w.note, e.note FROM wk w JOIN wk e ON e.a = w.a \
        WHERE w.note = 'e' AND e.b = 0;\n";
    let workload = advise(EVENT, &format!("{fill}{read}"), "statistics").workload();
    let added = workload.strip_prefix(fill).and_then(|rest| rest.strip_suffix(read)).unwrap();
    assert!(
        added.starts_with("COLLECT STATISTICS") && added.ends_with(" ON ampsim.wk;\n"),
        "{added}"
    );
}

#[test]
fn the_emitted_job_keeps_its_variables() {
    let setup = "CREATE MULTISET TABLE s (id INTEGER, d DATE, note CHAR(80)) PRIMARY INDEX (id) \
          PARTITION BY RANGE_N(d BETWEEN DATE '2020-01-01' AND DATE '2024-12-31' EACH INTERVAL '1' YEAR);
        INSERT INTO s SELECT n, DATE '2020-01-01' + n MOD 1800, '' FROM generate_series(1, 4000) AS g (n);";
    let computed = "SELECT COUNT(*) FROM s WHERE EXTRACT(YEAR FROM d) = ${Y};\n";
    let job =
        format!("{computed}SELECT MAX(id) FROM ${{DB}}.s WHERE EXTRACT(YEAR FROM d) = 2022;\n");
    let flags = ["--only", "rewrites", "--var", "Y=2021", "--var", "DB=ampsim"];
    let reworded =
        "SELECT MAX(id) FROM ${DB}.s WHERE d BETWEEN DATE '2022-01-01' AND DATE '2022-12-31';\n";
    assert_eq!(
        super::Advised::new(setup, &job, &flags).workload(),
        format!("{computed}{reworded}")
    );
}
