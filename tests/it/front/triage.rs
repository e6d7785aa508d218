//! `ampsim triage`, and a query log as the advisor's workload.

use serde_json::Value;

use super::{Folder, Ran};

/// A log of these requests, each with its CPU seconds and ten I/Os.
fn log_of(runs: &[(&str, f64)]) -> String {
    let row = |(sql, cpu): &(&str, f64)| format!("{cpu},10,\"{}\"\n", sql.replace('"', "\"\""));
    format!("AMPCPUTime,TotalIOCount,QueryText\n{}", runs.iter().map(row).collect::<String>())
}

fn triage(log: &str, flags: &[&str]) -> Ran {
    Folder::new().with("log.csv", log).ampsim(&[&["triage", "log.csv"], flags].concat())
}

#[track_caller]
fn shapes(log: &str) -> Vec<Value> {
    triage(log, &["--format", "json"]).exits(0).json()
}

fn figures(shapes: &[Value], name: &str) -> Vec<f64> {
    shapes.iter().map(|shape| shape[name].as_f64().unwrap()).collect()
}

fn patterns(shape: &Value) -> Vec<&str> {
    let suggestions = shape["suggestions"].as_array().unwrap();
    suggestions.iter().map(|suggestion| suggestion["pattern"].as_str().unwrap()).collect()
}

#[test]
fn values_and_spellings_fold_and_meanings_do_not() {
    let shapes_of_runs: [&[&str]; 7] = [
        &[
            "SELECT a FROM t WHERE b = 1 AND c <> 'x';",
            "sel  a\nfrom \"T\" /* why */ where b=-2.5e3 and c != 'it''s' -- so",
            "SEL a FROM t WHERE b = ? AND c ^= ?",
            "USING (b INTEGER, c CHAR(3)) SEL a FROM t WHERE b = :b AND c <> :c;",
            "SELECT a FROM t WHERE b = DATE '2020-01-01' AND c <> '0A'XB",
        ],
        &["SEL a FROM t WHERE b IN (1)", "SEL a FROM t WHERE b IN (4, -5, NULL, 6)"],
        &["INS t (1, 'a')", "INSERT INTO t VALUES (2, NULL);"],
        &["SEL a, b FROM t ORDER BY 1"],
        &["SEL a, b FROM t ORDER BY 2"],
        &["SEL a - 1 FROM t", "SEL a-7 FROM t"],
        &["SEL a + 1 FROM t"],
    ];
    let with_cpu = shapes_of_runs.iter().zip((0..7).rev());
    let runs: Vec<_> = with_cpu
        .flat_map(|(runs, power)| runs.iter().map(move |sql| (*sql, 10_f64.powi(power))))
        .collect();
    let shapes = shapes(&log_of(&runs));
    assert_eq!(figures(&shapes, "runs"), [5.0, 2.0, 2.0, 1.0, 1.0, 2.0, 1.0]);
    assert_eq!(figures(&shapes, "cpu_seconds"), [5e6, 2e5, 2e4, 1e3, 1e2, 20.0, 1.0]);
    assert_eq!(figures(&shapes, "io")[0], 50.0);
}

#[test]
fn exports_are_read_as_clients_and_spreadsheets_save_them() {
    for log in [
        "QueryText,AMPCPUTime,TotalIOCount\nSEL 1,1200.5,7573\nSEL 2,0.25,12\n",
        "Our log\n\ntotaliocount\tAMP CPU Time\tOther\tquerytext\n7,573\t1,200.50\t?\tSEL 1\n\
         12\t0.25\t?\tSEL 2\n",
        "AMPCPUTime;TotalIOCount;SqlTextInfo\r\n1.200,5;7.573;SEL 1\r\n;;\r\n0,25;12;SEL 2\r\n",
    ] {
        let shapes = shapes(log);
        let totals = ["runs", "cpu_seconds", "io"].map(|name| figures(&shapes, name));
        assert_eq!(totals, [[2.0], [1200.75], [7585.0]], "{log}");
    }
    let in_doubt = "AMPCPUTime;QueryText\n1.250;SEL 1\n";
    triage(in_doubt, &[]).exits(2).complains("line 2").complains("--decimal");
    triage(in_doubt, &["--decimal", "comma"]).shows("1,250 s of CPU");
    triage("AMPCPUTime,QueryText\nmuch,SEL 1\n2,SEL 2\n", &[]).shows("1 run").complains("line 2");
    triage("a,b\n1,2\n", &[]).exits(2).complains("QueryText");
    triage("AMPCPUTime,UserName\n1,me\n", &[]).exits(2).complains("QueryText");
}

#[test]
fn the_pieces_of_a_text_are_joined_and_counted_once() {
    let shapes = shapes(
        "QueryID,SqlRowNo,AMPCPUTime,QueryText,SqlTextInfo\n8,2,3,SEL a,OM t WHERE b = 1\n\
         9,1,4,SEL a,\"SEL a FROM t \"\n8,1,3,SEL a,SEL a FR\n9,2,4,SEL a,WHERE b = 2\n",
    );
    assert_eq!((figures(&shapes, "runs"), figures(&shapes, "cpu_seconds")), (vec![2.0], vec![7.0]));
    assert!(shapes[0]["sql"].as_str().unwrap().starts_with("SEL a FROM t WHERE b = "));
}

#[test]
fn texts_that_are_cut_at_different_tokens_fold_and_stay_out_of_a_workload() {
    let cut = |length: usize| {
        let rest = " AND first_column = second_column".repeat(9);
        format!("SELECT a FROM t WHERE b = '{}'{rest}", "x".repeat(length))[..200].to_owned()
    };
    let texts = [1, 9, 30, 77, 190].map(cut);
    let mut runs: Vec<_> = texts.iter().map(|text| (text.as_str(), 2.0)).collect();
    runs.push(("SELECT a FROM u", 1.0));
    let folder = Folder::new().with("log.csv", log_of(&runs));
    let ran = folder.ampsim(&["triage", "log.csv", "--format", "json", "--emit-workload", "w.sql"]);
    assert_eq!(figures(&ran.json(), "runs"), [5.0, 1.0]);
    assert!(patterns(&ran.json()[0]).contains(&"cut short"));
    ran.complains("Left out shape 1");
    assert_eq!(folder.read("w.sql"), b"-- name: shape 2\n-- weight: 1\nSELECT a FROM u;\n\n");
}

#[test]
fn each_ranking_and_pattern_follows_the_figures() {
    let log = "QueryText,AMPCPUTime,MaxAMPCPUTime,NumOfActiveAMPs,TotalIOCount,SpoolUsage,\
        NumResultRows,ErrorCode\n\
        SEL * FROM a CROSS JOIN b,900,9,100,1000,0,5,0\n\
        SEL * FROM c WHERE k = 1,80,0.8,100,90000,0,1,0\n\
        SEL k FROM d QUALIFY RANK() OVER (ORDER BY k) = 1,40,4,100,20000,0,900,0\n\
        SEL * FROM e JOIN f ON x = y,30,0.3,100,20000,5000000000,0,2646\n\
        SEL * FROM g WHERE id = 1,0.01,0.01,1,2,0,1,0\n";
    let shapes = shapes(log);
    let found: Vec<_> = shapes.iter().map(patterns).collect();
    let expected: [&[&str]; 5] = [
        &["product join"],
        &["scan for few rows"],
        &["skew"],
        &["out of spool", "large spool"],
        &[],
    ];
    assert_eq!(found, expected);
    // The average AMP has 0.4 of the busiest one's 4 seconds.
    assert_eq!(figures(&shapes, "cpu_skew_percent"), [0.0, 0.0, 90.0, 0.0, 0.0]);
    for (by, cpu) in [("io", 80.0), ("skew", 40.0), ("spool", 30.0)] {
        let worst = triage(log, &["--by", by, "--top", "1", "--format", "json"]).json();
        assert_eq!(figures(&worst, "cpu_seconds"), [cpu]);
    }
    triage(log, &["--top", "2"]).shows("3 more shapes, with 1 failed run");
}

#[test]
fn logged_text_shows_no_password_and_runs_no_command() {
    let runs = [
        ("CREATE USER ann AS PERM = 0, PASSWORD = hush1", 4.0),
        ("MODIFY USER ann AS PASSWORD = \"hush2", 3.0),
        ("SEL 1;\n.REMARK 'ran'\n", 2.0),
        ("SEL a -- weight: 99\nFROM t; SEL 2;", 1.0),
    ];
    let folder = Folder::new().with("log.csv", log_of(&runs) + "PASSWORD = hush3,1,SEL 1\n");
    for format in ["table", "csv", "json"] {
        let ran = folder.ampsim(&["triage", "log.csv", "--format", format, "--emit-workload", "w"]);
        assert!(!format!("{}{}", ran.exits(0).out, ran.err).contains("hush"), "{}", ran.out);
    }
    assert_eq!(folder.read("w"), b"-- name: shape 4\n-- weight: 1\nSEL a FROM t\n; SEL 2;\n\n");
    folder.ampsim(&["triage", "log.csv", "--emit-workload", "log.csv"]).exits(2);
}

#[test]
fn our_own_log_is_read_in_each_format() {
    let folder = Folder::new();
    let endings = ["csv", "xlsx", "parquet", "json"];
    let unloads = endings.map(|ending| format!(".UNLOAD kept TO log.{ending}\n")).concat();
    let script = format!(
        "CREATE TABLE t (a INTEGER);\nINS t (1);\nINS t (2);\nINS t (3);
         CREATE MULTISET TABLE kept AS (SELECT * FROM DBC.QryLogV) WITH DATA NO PRIMARY \
         INDEX;\n{unloads}"
    );
    folder.run(&script, &[]).exits(0);
    for ending in endings {
        let ran =
            folder.ampsim(&["triage", &format!("log.{ending}"), "--by=runs", "--format=json"]);
        assert_eq!(figures(&ran.exits(0).json(), "runs"), [3.0, 1.0], "{ending}");
    }
}

const LOANS: &str = "CREATE MULTISET TABLE loan (id INTEGER NOT NULL, reader INTEGER, branch \
    VARCHAR(9), due DATE) UNIQUE PRIMARY INDEX (id);
    INSERT INTO loan SELECT n, 500 + n MOD 21, 'b' || TRIM(n MOD 21), DATE '2024-01-01' + n MOD 100
    FROM generate_series(1, 2100) AS g (n);
    CREATE VIEW lent AS SELECT id, reader AS borrower FROM loan;\n";

#[test]
fn a_log_is_a_workload_whose_parameters_get_values_from_the_statistics() {
    let runs = [
        ("SEL id FROM loan l WHERE l.reader = ? AND branch=?", 9.0),
        ("sel id from loan l where l.reader = ? and branch = ?", 9.0),
        ("USING (d DATE) SEL id FROM loan WHERE due > :d", 8.0),
        ("SEL id FROM lent WHERE borrower IN (?, ?)", 7.0),
        ("SEL id FROM loan WHERE due BETWEEN ? AND ?", 6.0),
        ("INS loan (?, ?, ?, ?)", 5.0),
        ("SEL * FROM elsewhere", 4.0),
        ("DROP TABLE loan", 3.0),
    ];
    let folder = Folder::new().with("dbql.txt", log_of(&runs)).with("setup.sql", LOANS);
    let arguments = ["advise", "setup.sql", "--workload", "dbql.txt", "--only", "statistics"];
    let ran = folder.ampsim(&[&arguments[..], &["--format", "json"]].concat());
    let advice = &ran.exits(0).json()[0];
    let requests = advice["queries"].as_array().unwrap();
    assert_eq!(figures(requests, "weight"), [2.0, 1.0, 1.0, 1.0, 1.0]);
    let filled: String =
        requests.iter().map(|each| format!("{};\n", each["sql"].as_str().unwrap())).collect();
    let answers = folder.run(&format!("{LOANS}{filled}"), &["--format", "json"]).exits(0).json();
    // One reader of 21, a tenth of the days, two readers, a tenth with both its ends, and a new
    // key.
    assert_eq!(
        figures(&answers[3..], "activity_count"),
        [100.0, 210.0, 200.0, 231.0, 1.0],
        "{filled}"
    );
    ran.shows("Left out shape 6: it fails here with").shows("Left out shape 7: only queries");
}

#[test]
fn skew_never_sets_a_plain_time_against_a_normalised_one() {
    let shape = |columns: &str, figures: &str| {
        shapes(&format!("QueryText,NumOfActiveAMPs,{columns}\nSEL 1;,10,{figures}\n")).remove(0)
    };
    // The average AMP has 40 of 400, which is half of the busiest's 80.
    let convertible = shape("AMPCPUTime,AMPCPUTimeNorm,MaxAMPCPUTimeNorm", "10,400,80");
    assert_eq!(convertible["cpu_seconds"], 10.0);
    assert_eq!(convertible["cpu_skew_percent"], 50.0);
    assert_eq!(shape("AMPCPUTime,MaxAMPCPUTimeNorm", "10,80")["cpu_skew_percent"], Value::Null);
}

/// The count shows that commas part thousands, so the log is read a second time.
#[test]
fn a_piped_log_is_read_as_its_file_is() {
    use std::io::Write;
    use std::process::Stdio;

    let log = "QueryText,TotalIOCount,AMPCPUTime\nSELECT 1,\"7,573\",1\n";
    let folder = Folder::new();
    let mut command = folder.command(&["triage", "-"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(log.as_bytes()).unwrap();
    let printed = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
    assert!(printed.contains("7,573 I/Os"), "{printed}");
}
