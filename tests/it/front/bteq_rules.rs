//! BTEQ's request boundaries, severities and status values, with and without `--strict`.

use super::{Folder, run};

const TILL: &str = "\
CREATE MULTISET TABLE till (id INTEGER NOT NULL, cash INTEGER CHECK (cash >= 0)) UNIQUE PRIMARY \
INDEX (id);
INSERT INTO till SELECT n, 10 * n FROM generate_series(1, 5) AS g (n);
";

/// The exit status of the script by default, and under `--strict`.
fn statuses(script: &str) -> [i32; 2] {
    [&[][..], &["--strict"]].map(|flags| run(&format!("{TILL}{script}"), flags).status)
}

#[test]
fn under_strict_only_a_semicolon_that_ends_a_line_ends_a_request() {
    // The five rows are left only if the failure of the INSERT undoes the DELETE.
    for (between, expected) in [
        ("; ", [3, 5]),
        ("; /* and */ ", [3, 5]),
        ("; -- and\n", [3, 5]),
        ("\n;", [5, 5]),
        (";\n", [3, 3]),
        ("; /* -- */\n", [3, 3]),
        (";\n-- and\n", [3, 3]),
        ("; -- and\n.REMARK 'next'\n", [3, 3]),
    ] {
        let script = format!(
            "DELETE FROM till WHERE id <= 2{between}INSERT INTO till VALUES (9, -1);
            SELECT id FROM till; .QUIT ACTIVITYCOUNT"
        );
        assert_eq!(statuses(&script), expected, "{between}");
    }
}

#[test]
fn under_strict_a_condition_governs_the_whole_line() {
    for (code, expected) in [(0, [3, 3]), (1, [4, 5])] {
        let script = format!(
            ".IF ERRORCODE = {code} THEN DELETE FROM till WHERE id = 1; DELETE FROM till WHERE id \
             = 2;
            SELECT id FROM till;
            .QUIT ACTIVITYCOUNT"
        );
        assert_eq!(statuses(&script), expected, "{script}");
    }
}

#[test]
fn strict_may_be_set_within_a_script() {
    let pair = "SELECT 1; SELECT 2;\n";
    let ran = run(
        &format!("{pair}SET strict = on;\n{pair}SET strict = off;\n{pair}"),
        &["--format", "json"],
    );
    let lines: Vec<_> =
        ran.json().iter().map(|request| request["line"].as_u64().unwrap()).collect();
    assert_eq!(lines, [1, 1, 2, 3, 4, 5, 5]);
}

#[test]
fn under_strict_making_what_is_there_is_only_a_warning() {
    let again = "CREATE TABLE till (id INTEGER);\n";
    for (script, expected) in [
        (again.to_owned(), [8, 4]),
        (format!("{again}DROP TABLE absent;"), [8, 8]),
        (format!(".SET MAXERROR 4\n{again}.QUIT 1"), [8, 1]),
        (format!(".SET ERRORLEVEL UNKNOWN SEVERITY 2\n{again}"), [2, 4]),
        (".SET ERRORLEVEL UNKNOWN SEVERITY 2\nSELECT 1 / 0;".to_owned(), [2, 2]),
        (
            format!(
                ".SET ERRORLEVEL 3807 SEVERITY 0, -- and\n  (3804,\n 3803) SEVERITY 1\n{again}"
            ),
            [1, 1],
        ),
        (
            format!("{again}SELECT 1;\n.IF BTEQRETURNCODE = 4 THEN .QUIT 1\n.QUIT BTEQRETURNCODE"),
            [8, 1],
        ),
    ] {
        assert_eq!(statuses(&script), expected, "{script}");
    }
}

#[test]
fn under_strict_status_values_describe_the_last_request_sent() {
    let second_round_fails = ".REPEAT 2\nUPDATE till SET cash = cash - 6;\n";
    for (script, expected) in [
        (".REPEAT 3\nUPDATE till SET cash = cash + 1;\n.QUIT ACTIVITYCOUNT".to_owned(), [15, 5]),
        ("UPDATE till SET cash = 0;\n= 2\n.QUIT UPDATECOUNT".to_owned(), [10, 5]),
        (format!("{second_round_fails}.IF ERRORCODE <> 0 THEN .QUIT ACTIVITYCOUNT"), [5, 0]),
        (".WIDHT 80\n.IF ERRORCODE = 0 THEN .QUIT ACTIVITYCOUNT".to_owned(), [8, 5]),
        (".WIDHT 80\n".to_owned(), [8, 8]),
        (".LOAD till FROM 'absent.csv'\n.IF ERRORCODE <> 0 THEN .QUIT 1".to_owned(), [1, 1]),
        (
            "UPDATE till SET cash = cash + 1;\n= 0\nSEL id FROM till WHERE cash = 12;\n.QUIT \
             ACTIVITYCOUNT"
                .to_owned(),
            [1, 1],
        ),
    ] {
        assert_eq!(statuses(&script), expected, "{script}");
    }
}

#[test]
fn a_merge_counts_each_kind_of_change() {
    let source = "CREATE TABLE float_in AS (SELECT n AS id FROM generate_series(4, 8) AS g (n)) \
        WITH DATA UNIQUE PRIMARY INDEX (id);\n";
    let merge = "MERGE INTO till AS t USING float_in AS s ON t.id = s.id WHEN MATCHED THEN";
    let upsert =
        format!("{merge} UPDATE SET cash = 0 WHEN NOT MATCHED THEN INSERT VALUES (s.id, 0)");
    for (request, [inserted, updated, deleted]) in [
        (upsert, [3, 2, 0]),
        (format!("{merge} DELETE"), [0, 0, 2]),
        ("DELETE FROM till".to_owned(), [0, 0, 5]),
        ("SELECT id FROM till".to_owned(), [0, 0, 0]),
    ] {
        let test = format!(
            "INSERTCOUNT = {inserted} AND UPDATECOUNT = {updated} AND DELETECOUNT = {deleted}"
        );
        let script = format!(
            "{source}{request};\n* what's changed\n.IF {test} AND ERRORLEVEL = 0 THEN .QUIT 1"
        );
        assert_eq!(statuses(&script), [1, 1], "{request}");
    }
}

#[test]
fn lint_reports_each_semicolon_that_bteq_would_pass() {
    let script = "SELECT 1; SELECT 2;\nSELECT\n3; -- three\nSELECT 4; /* four */\nSELECT \
        5\n;SELECT 6; -- six\n";
    let folder = Folder::new().with("job.sql", script);
    let places = |script: &str, flags: &[&str]| -> Vec<String> {
        let ran = folder.run(script, flags);
        let words: Vec<&str> = ran.out.split_whitespace().collect();
        words
            .windows(3)
            .filter(|three| three[2] == "of" && three[0] == "line")
            .map(|three| three[1].to_owned())
            .collect()
    };
    assert_eq!(places(".LINT FILE job.sql", &[]), ["1", "3"]);
    assert_eq!(places(&format!("{script}.LINT"), &[]), ["1", "3"]);
    assert_eq!(places(&format!("{script}.LINT"), &["--strict"]), [""; 0]);
}
