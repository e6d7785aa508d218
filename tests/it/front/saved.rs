//! Saved systems, AMPs that fail, and reconfiguration.

use std::io::{BufRead, BufReader, Read};
use std::process::Stdio;

use serde_json::{Value, json};

use super::{Folder, PARTS, Ran, run};

pub const DB: &[&str] = &["--db", "db", "--format", "json"];
const JSON: &[&str] = &["--format", "json"];

pub fn with_parts() -> Folder {
    let folder = Folder::new();
    folder.run(PARTS, DB).exits(0);
    folder
}

pub fn rows(ran: &Ran) -> Vec<Value> {
    ran.exits(0).json().into_iter().map(|request| request["rows"].clone()).collect()
}

#[test]
fn a_file_of_format_version_1_opens_whole() {
    opens_whole(include_bytes!("../../saved/version-1.ampsim"));
}

#[test]
fn a_file_of_format_version_2_opens_whole() {
    let mut file = Vec::new();
    let packed = include_bytes!("../../saved/version-2.ampsim.gz");
    flate2::read::GzDecoder::new(&packed[..]).read_to_end(&mut file).unwrap();
    opens_whole(&file);
}

#[test]
fn definitions_of_version_1_that_create_would_refuse_are_kept() {
    let folder = Folder::new().with("db", include_bytes!("../../saved/version-1-altered.ampsim"));
    let script = "SELECT SUM(id) FROM ids;
        SELECT COUNT(*) FROM DBC.ColumnsV WHERE TableName = 'a_outer';
        SELECT id FROM ticket;
        SELECT n FROM line WHERE sale = 4;
        SELECT whole FROM page;
        SELECT COUNT(*) FROM tiny.t;
        INSERT INTO stock VALUES (1, 2);";
    let expected = [json!(3), json!(1), json!("1.00"), json!(5), json!("ab"), json!(0)];
    // The INSERT has the file written in today's format, which the second run reads.
    for _ in 0..2 {
        let found = rows(&folder.run(&format!("DELETE FROM stock WHERE id = 1;\n{script}"), DB));
        assert_eq!(found[1..7], expected.clone().map(|value| json!([[value]])));
        folder.run("INSERT INTO stock (id) VALUES (9)", DB).exits(8);
        folder.run("SELECT * FROM orphan", DB).exits(8).complains("does not exist");
    }
    assert!(!folder.read("db").windows(7).any(|bytes| bytes == b"hunter2"));
}

/// The file holds what `tests/saved/version-1.sql` makes.
fn opens_whole(file: &[u8]) {
    let folder = Folder::new().with("db", file);
    let script = "SELECT HASHAMP() + 1, COUNT(*), SUM(price), MAX(id) FROM shop.item;
        SELECT SUM(qty) FROM shop.total;
        SELECT COUNT(*) FROM shop.sale WHERE qty = 4;
        EXEC shop.cost('é4');
        SELECT * FROM kinds WHERE a = -7;
        SELECT CommentString FROM DBC.TablesV WHERE TableName = 'item';
        SELECT UniqueValueCount FROM DBC.StatsV WHERE ColumnName = 'sold';
        INSERT INTO shop.item (code) VALUES ('new');
        SELECT id, price FROM shop.item WHERE code = 'new';";
    let found = rows(&folder.run(script, DB));
    // Prices are a quarter of 1 to 30. Twelve sales have each quantity from 1 to 4.
    assert_eq!(
        found[..4],
        [json!([[4, 30, "116.25", 30]]), json!([[120]]), json!([[12]]), json!([["1.00"]])]
    );
    let kinds = json!([[
        -7,
        9_007_199_254_740_993_i64,
        "1234567890123456789012345678901234.5678",
        0.5,
        "2.25",
        "00FF",
        "23:59:58",
        "1999-12-31 23:59:59.125",
        "2026-06-01 12:00:00+02:00",
        "3 04:05",
        "1-02",
        "long text",
        true,
        "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
    ]]);
    assert_eq!((&found[4], &found[5]), (&kinds, &json!([["What is for sale"]])));
    assert_eq!((found[6][0][0].as_f64(), &found[8]), (Some(48.0), &json!([[31, "1.50"]])));
    for refused in [
        "INSERT INTO shop.sale VALUES ('none', DATE '2026-02-02', 1)",
        "UPDATE shop.item SET price = 0",
    ] {
        folder.run(refused, DB).exits(8);
    }
}

#[test]
fn number_keys_and_text_with_tabs_of_version_1_are_found_again() {
    let folder = Folder::new().with("db", include_bytes!("../../saved/version-1-keys.ampsim"));
    let script = "SELECT share, price FROM rate WHERE amount = 2.75;
        SELECT amount FROM rate WHERE share = -60;
        SELECT COUNT(*) FROM rate WHERE amount BETWEEN 9.5 AND 10.5;
        SELECT PARTITION FROM word WHERE spelling = 'm' || CHR(9);
        SELECT CHARACTER_LENGTH(spelling) FROM word WHERE shelf = 1 AND spelling < 'm' ORDER BY \
        spelling;
        INSERT INTO rate VALUES (1E30, 0, 0);";
    let expected = [
        json!([["-11", "11.00"]]),
        json!([["15"]]),
        json!([[5]]),
        json!([[1]]),
        json!([[2], [1], [2]]),
    ];
    assert_eq!(rows(&folder.run(script, DB))[..5], expected);
    // The INSERT had the file written again, in today's format.
    let again = folder
        .run("SELECT share FROM rate WHERE amount = 2.75;\nSHOW STATISTICS VALUES ON rate;", DB);
    assert_eq!(rows(&again)[0], json!([["-11"]]));
    assert!(rows(&again)[1].to_string().contains("14.75"));
}

#[test]
fn every_plan_and_count_is_the_same_after_reopening() {
    let queries = "SELECT * FROM shop.total ORDER BY 1; \n SELECT sold FROM shop.sale WHERE qty = \
        2; \n\
        SELECT id FROM shop.item JOIN shop.sale USING (code) WHERE sold < DATE '2026-03-01'; \n\
        UPDATE shop.item SET state = 'old' WHERE id < 9; \n SELECT COUNT(*) FROM shop.item WHERE \
        state = 'old';";
    let (folder, made) = (Folder::new(), include_str!("../../saved/version-1.sql"));
    let flags = ["--format", "json", "--per-amp", "--set", "block_bytes=400"];
    let figures = |ran: Ran| -> Vec<_> {
        let requests = ran.exits(0).json().into_iter().rev().take(5);
        requests
            .map(|request| ["rows", "steps", "per_amp"].map(|field| request[field].clone()))
            .collect()
    };
    let before = figures(folder.run(&format!("{made}.SAVE 'db'\n{queries}"), &flags));
    assert_eq!(figures(folder.run(&format!(".OPEN 'db'\n{queries}"), &flags)), before);
}

#[test]
fn a_value_ordered_nusi_is_reopened_in_its_order() {
    let folder = Folder::new();
    let made = "CREATE TABLE fee (id INTEGER, due INTEGER) INDEX (due) ORDER BY VALUES (due);
        INSERT INTO fee SELECT n, n MOD 100 FROM generate_series(1, 2000) AS g(n);";
    folder.run(made, &["--db", "db", "--set", "block_bytes=400"]).exits(0);
    folder.run("INSERT INTO fee VALUES (0, 41);", DB).exits(0);
    let range = "SELECT COUNT(*) FROM fee WHERE due BETWEEN 40 AND 42;";
    assert_eq!(rows(&folder.run(range, DB)), [json!([[61]])]);
    let explained = folder.run(&format!("EXPLAIN {range}"), DB).exits(0).json();
    assert!(explained[0].to_string().contains("constraint"));
}

#[test]
fn only_committed_permanent_rows_are_saved_and_a_reader_changes_nothing() {
    let folder = with_parts();
    let saved = folder.read("db");
    folder.run("SELECT COUNT(*) FROM part", DB).exits(0);
    assert_eq!(folder.read("db"), saved);
    folder
        .run("CREATE VOLATILE TABLE v (a INTEGER);\nBT;\nDELETE FROM part;\n.SAVE", DB)
        .complains("in a transaction");
    assert_eq!(rows(&folder.run("SELECT COUNT(*) FROM part", DB)), [json!([[100]])]);
    folder.run("SELECT * FROM v", DB).exits(8);
    folder.run("SELECT 1", &["--db", "db", "--amps", "4"]).exits(2).complains("8 AMPs, not 4");
}

#[test]
fn a_foreign_newer_or_damaged_file_is_refused_and_left_alone() {
    let saved = with_parts().read("db");
    let newer = [&saved[..8], &[99, 0, 0, 0], &saved[12..]].concat();
    let files = [
        (b"id,qty\n1,2\n".to_vec(), "db is not a saved ampsim system"),
        (newer, "db has format version 99"),
        (saved[..saved.len() / 4].to_vec(), "db is damaged"),
    ];
    for (bytes, reason) in files {
        let folder = Folder::new().with("db", &bytes);
        folder.run(PARTS, DB).exits(2).complains(reason);
        folder.run(".OPEN 'db'", &[]).exits(8).complains(reason);
        assert_eq!(folder.read("db"), bytes);
    }
}

#[test]
fn a_second_process_is_kept_out_until_the_first_ends() {
    let folder = with_parts();
    // Nobody reads its rows, so it stays in the middle of writing them.
    let script = "SELECT n FROM generate_series(1, 50000) AS g (n)";
    let mut first = folder
        .command(&["run", "--db", "db", "-c", script])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    BufReader::new(first.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    folder.run("DELETE FROM part", DB).exits(2).complains("in use by another ampsim");
    folder.run(".SAVE 'db'", &[]).exits(8).complains("in use by another ampsim");
    first.kill().and_then(|()| first.wait()).unwrap();
    assert_eq!(rows(&folder.run("SELECT COUNT(*) FROM part", DB)), [json!([[100]])]);
}

const PROTECTED: &str =
    "CREATE MULTISET TABLE safe, FALLBACK (id INTEGER NOT NULL) UNIQUE PRIMARY INDEX (id);
INSERT INTO safe SELECT n FROM generate_series(1, 8000) AS g (n);\n";

#[test]
fn a_neighbour_serves_the_fallback_rows_of_an_amp_that_is_down() {
    let script = format!(
        "{PARTS}{PROTECTED}SELECT COUNT(*) FROM safe;\n.AMP DOWN 2\nSELECT COUNT(*) FROM \
         safe;\nSELECT COUNT(*) FROM part;
        DELETE FROM safe WHERE id > 10;\n.AMP UP 2\nSELECT COUNT(*) FROM safe;\nSELECT COUNT(*) \
        FROM part;"
    );
    let requests = run(&script, &["--format", "json", "--per-amp"]).exits(8).json();
    let counts: Vec<_> = requests
        .iter()
        .filter(|request| request["sql"].as_str().unwrap().contains("COUNT"))
        .collect();
    let read = |at: usize, amp: usize| counts[at]["per_amp"][amp]["rows_read"].as_u64().unwrap();
    assert_eq!((read(1, 2), read(1, 3)), (0, read(0, 2) + read(0, 3)));
    assert_eq!(
        (&counts[1]["rows"], &counts[1]["counters"]["fallback_reads"]),
        (&json!([[8000]]), &json!(1))
    );
    assert!(counts[2]["error"]["message"].as_str().unwrap().contains("has no FALLBACK"));
    assert_eq!((&counts[3]["rows"], &counts[4]["rows"]), (&json!([[10]]), &json!([[100]])));
}

#[test]
fn a_scan_after_growing_reads_no_more_blocks_than_the_rows_need() {
    let script = format!(
        "SET block_bytes = 1000;\n{PROTECTED}SELECT MAX(id) FROM safe;\n.RECONFIG 32\nSELECT \
         MAX(id) FROM safe"
    );
    let requests = run(&script, JSON).exits(0).json();
    let [before, after] = [3, 5].map(|at| requests[at]["counters"]["base_reads"].as_u64().unwrap());
    // Only the last block of each AMP is not full.
    assert!(before > 100 && after < before + 32, "{before} blocks, and then {after}");
}

#[test]
fn growing_from_8_amps_to_10_moves_a_fifth_of_the_buckets_and_only_their_rows() {
    let on_new_amps = "SELECT COUNT(*) FROM safe WHERE HASHAMP(HASHBUCKET(HASHROW(id))) >= 8";
    let ran = run(&format!("{PROTECTED}.RECONFIG 10\n{on_new_amps}"), JSON);
    let requests = ran.exits(0).json();
    assert_eq!(requests[2]["activity_count"], requests[3]["rows"][0][0]);
    // The last two of ten AMPs get 1,048,576 / 10 buckets each, rounded down.
    assert!(
        requests[2]["notes"][0]
            .as_str()
            .unwrap()
            .starts_with("209,714 of 1,048,576 hash buckets moved")
    );
}

#[test]
fn no_output_goes_over_a_saved_system_nor_a_report_over_a_script() {
    let query = "SELECT id FROM part WHERE qty = 1;\n";
    let folder = with_parts().with("query.sql", query);
    let saved = folder.read("db");
    for slip in [
        ".REPORT db",
        ".UNLOAD part TO 'db'",
        ".EXPORT CSV FILE = db",
        ".EXPORT REPORT FILE = db",
        ".EXPORT DATA FILE = db",
        ".ADVISE EMIT 'db'",
        ".ADVISE REPORT 'db'",
    ] {
        let script = format!("{query}{slip}\n{query}");
        folder.run(&script, &["--db", "db"]).exits(8).complains("holds a saved system");
    }
    let advise = ["advise", "--db", "db", "--workload", "query.sql"];
    for (arguments, complaint) in [
        (vec!["run", "-c", "SELECT 1", "--report", "db"], "holds a saved system"),
        (vec!["run", "-c", "SELECT 1", "--report", "query.sql"], "is not HTML"),
        ([&advise[..], &["--emit", "db"]].concat(), "holds a saved system"),
        ([&advise[..], &["--emit", "both", "--report", "both"]].concat(), "a file each"),
    ] {
        folder.ampsim(&arguments).exits(2).complains(complaint);
    }
    folder
        .run(".ADVISE WORKLOAD 'query.sql' EMIT 'query.sql'", &["--db", "db"])
        .complains("is an input");
    assert!(folder.read("db") == saved && folder.read("query.sql") == query.as_bytes());
    folder.run(".REPORT page\n.REPORT page", &[]).exits(0);
}

#[test]
fn keys_generated_after_reopening_join_those_generated_before() {
    let folder = Folder::new();
    let first = "CREATE TABLE customer (id INTEGER NOT NULL) UNIQUE PRIMARY INDEX (id);
        CREATE MULTISET TABLE sale (n INTEGER, customer_id INTEGER);
        .ASSUME customer ROWS 1000000
        .ASSUME sale ROWS 5000000
        .ASSUME sale COLUMN customer_id DISTINCT 900000
        .GENERATE customer FRACTION 0.0002";
    folder.run(first, DB).exits(0);
    let second = ".GENERATE sale FRACTION 0.0002\nSELECT COUNT(*) FROM sale JOIN customer ON \
        customer_id = id;";
    assert_eq!(rows(&folder.run(second, DB)).pop(), Some(json!([[1000]])));
}

#[test]
fn a_column_partitioned_table_reopens_with_the_room_of_its_deleted_rows() {
    let folder = Folder::new();
    let made = "SET block_bytes = 512;
        CREATE TABLE t, FALLBACK (a INT, ROW(b INT, c INT), d INT) PRIMARY AMP (a) PARTITION BY \
        COLUMN;
        INSERT INTO t SELECT n, n, n, n * n FROM generate_series(1, 2000) AS g(n);
        DELETE FROM t WHERE a MOD 3 = 0;
        UPDATE t SET d = 0 WHERE a < 900;";
    let asked = "SHOW TABLE t; SELECT SUM(CurrentPerm) FROM DBC.TableSizeV WHERE TableName = 't';
        SELECT SUM(d) FROM t;"
        .replace("; ", ";\n");
    let before = folder.run(&format!("{made}\n{asked}"), DB).exits(0).json().split_off(5);
    let after = folder.run(&asked, DB).exits(0).json();
    assert_eq!((before.len(), after.len()), (3, 3));
    assert!(before.iter().zip(&after).all(|(before, after)| before["rows"] == after["rows"]));
    assert_eq!(
        before[2]["counters"]["base_reads"].as_u64().unwrap(),
        after[2]["counters"]["base_reads"]
    );
}

#[test]
fn privileges_and_the_comments_on_a_views_columns_are_saved() {
    let folder = Folder::new();
    let script = "CREATE TABLE lamp (id INTEGER);
        CREATE VIEW lit AS SELECT id FROM lamp;
        COMMENT ON COLUMN lit.id AS 'Serial';
        GRANT DELETE ON lamp TO ann WITH GRANT OPTION;
        GRANT SELECT ON lit TO bob;";
    folder.run(script, DB).exits(0);
    let queries = "SELECT TableName, UserName, AccessRight, GrantAuthority, GrantorName
        FROM DBC.AllRightsV ORDER BY 1;
        SELECT CommentString FROM DBC.ColumnsV WHERE TableName = 'lit';";
    let rights = json!([["lamp", "ann", "D", "Y", "ampsim"], ["lit", "bob", "R", "N", "ampsim"]]);
    assert_eq!(rows(&folder.run(queries, DB)), [rights, json!([["Serial"]])]);
}
