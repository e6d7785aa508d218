//! `--var`, the scripts of the load utilities, and error tables.

use super::{Folder, Ran, run};

const BIN: &str = "CREATE MULTISET TABLE bin (id INTEGER NOT NULL, label VARCHAR(8), \
    qty INTEGER CHECK (qty >= 0)) UNIQUE PRIMARY INDEX (id);";
const FASTLOAD: &str = "LOGON h/dbc,hunter2;\nSET RECORD VARTEXT ',';\n\
    DEFINE a (VARCHAR(9)), b (VARCHAR(9), NULLIF = '-'), c (VARCHAR(9)) FILE = in.txt;\n\
    BEGIN LOADING bin ERRORFILES e1, e2;\nINSERT INTO bin VALUES (:a, :b, :c);\n";

fn folder(setup: &str, data: &str) -> Folder {
    let folder = Folder::new().with("in.txt", data);
    folder.run(setup, &["--db", "db"]).exits(0);
    folder
}

fn job(folder: &Folder, utility: &str, script: &str) -> Ran {
    std::fs::write(folder.path("job"), script).unwrap();
    folder.ampsim(&["run", "--db", "db", "--as", utility, "job"])
}

fn rows(folder: &Folder, sql: &str) -> Vec<String> {
    folder.run(sql, &["--db", "db", "--format", "csv"]).exits(0).lines().split_off(1)
}

#[test]
fn variables_fill_scripts_and_keep_passwords_masked() {
    let folder = Folder::new().with("inner.sql", "SELECT ${N} + 1 AS x;");
    let script =
        ".SET ECHOREQ ON\n.RUN FILE = inner.sql\nCREATE USER u AS PERM = 0, PASSWORD = ${P};";
    let ran = folder.run(script, &["--var", "N=8640", "--var", "P=hunter2"]);
    assert!(!ran.exits(0).shows("8641").out.contains("hunter2"));
    run("SELECT '${N}';", &[]).shows("${N}");
    run("SELECT ${M};", &["--var", "N=1"]).exits(2).complains("${M}");
}

#[test]
fn fastload_accounts_for_every_record() {
    let folder = folder(BIN, "1,a,5\n1,a,5\n1,b,6\n2,-,7\n3,c,x\n4,d,-1\n5,e\n,f,1\n");
    let script = format!("{FASTLOAD}END LOADING;");
    job(&folder, "fastload", &script).exits(0).shows("Total Duplicate Rows     = 1");
    assert_eq!(rows(&folder, "SELECT * FROM bin ORDER BY 1"), ["1,a,5", "2,,7"]);
    assert_eq!(rows(&folder, "SELECT COUNT(*) FROM e1"), ["4"]);
    assert_eq!(rows(&folder, "SELECT * FROM e2"), ["1,b,6"]);
    job(&folder, "fastload", &script).exits(8).complains("already exists");
    folder.ampsim(&["run", "job"]).exits(2).complains("--as fastload");
}

#[test]
fn a_paused_fastload_locks_its_table_until_another_job_ends_it() {
    let folder = folder(BIN, "1,a,5\n");
    job(&folder, "fastload", FASTLOAD).exits(4);
    folder.run("SELECT * FROM bin", &["--db", "db"]).complains("2652");
    let folder = folder.with("in.txt", "2,b,6\n");
    job(&folder, "fastload", &format!("{FASTLOAD}END LOADING;")).exits(0);
    assert_eq!(rows(&folder, "SELECT id FROM bin ORDER BY 1"), ["1", "2"]);
}

#[test]
fn fastload_stops_at_its_limit_and_refuses_an_index_and_tpt() {
    let folder = folder(BIN, "1,a,5\n2,a,x\n3,a,-1\n");
    let script = format!("ERRLIMIT 1;\n{FASTLOAD}END LOADING;");
    job(&folder, "fastload", &script).exits(8).complains("ERRLIMIT");
    assert_eq!(rows(&folder, "SELECT COUNT(*) FROM bin"), ["0"]);
    folder.run("CREATE INDEX (qty) ON bin", &["--db", "db"]);
    job(&folder, "fastload", &script).exits(8).complains("secondary index");
    job(&folder, "fastload", "DEFINE JOB j (APPLY 'x');").exits(8).complains("TPT");
}

#[test]
fn multiload_applies_the_changes_to_a_key_in_file_order() {
    let setup = format!("{BIN} INSERT INTO bin VALUES (1, 'old', 10);");
    let folder = folder(&setup, "U1 5\nD1 0\nU1 2\nU2 3\nU2-9\nU2 4\nD7 0\nUx 1\n");
    let script = ".SET T TO 'bin';\n.BEGIN MLOAD TABLES &T;\n.LAYOUT l;\n\
        .FILLER op * CHAR(1); .FIELD k * CHAR(1); .FIELD n * CHAR(2); .FIELD tag op || k;\n\
        .DML LABEL up DO INSERT FOR MISSING UPDATE ROWS;\n\
        UPDATE &T SET qty = qty + :n WHERE id = :k; INSERT INTO &T VALUES (:k, :tag, :n);\n\
        .DML LABEL del; DELETE FROM &T WHERE id = :k;\n\
        .IMPORT INFILE in.txt FORMAT TEXT LAYOUT l APPLY up WHERE op = 'U' APPLY del WHERE op = \
        'D';\n\
        .END MLOAD;\n.IF &SYSUVCNT = 2 THEN; .LOGOFF 3; .ENDIF;";
    job(&folder, "multiload", script).exits(3);
    assert_eq!(rows(&folder, "SELECT * FROM bin ORDER BY 1"), ["1,U1,2", "2,U2,7"]);
    assert_eq!(rows(&folder, "SELECT SourceSeq FROM ET_bin"), ["8"]);
    assert_eq!(rows(&folder, "SELECT SourceSeq, id FROM UV_bin ORDER BY 1"), ["5,2", "7,7"]);
    let delete = "DROP TABLE ET_bin; DROP TABLE UV_bin;\n\
        .BEGIN DELETE MLOAD TABLES bin; DELETE FROM bin WHERE qty > 5; .END MLOAD;";
    job(&folder, "multiload", delete).exits(0);
    assert_eq!(rows(&folder, "SELECT id FROM bin"), ["1"]);
}

#[test]
fn a_format_after_a_field_says_how_its_column_reads_it() {
    let folder =
        folder("CREATE TABLE t (k INTEGER, d DATE)", "1|03/04/2021\n1|05/06/2022\n2|07/08/2023\n");
    let script = ".BEGIN MLOAD TABLES t; .LAYOUT l; .FIELD k*VARCHAR(2); .FIELD d * VARCHAR(10);\n\
        .DML LABEL u DO INSERT FOR MISSING UPDATE ROWS;\n\
        UPDATE t SET d = :d (FORMAT 'MM/DD/YYYY') WHERE k = :k;\n\
        INSERT INTO t VALUES (:k, :d (FORMAT 'DD/MM/YYYY'));\n\
        .IMPORT INFILE in.txt FORMAT VARTEXT LAYOUT l APPLY u; .END MLOAD;";
    job(&folder, "multiload", script).exits(0);
    assert_eq!(rows(&folder, "SELECT EXTRACT(MONTH FROM d) FROM t ORDER BY k"), ["5", "8"]);
}

#[test]
fn what_fastexport_writes_fastload_reads() {
    let setup = "CREATE TABLE a (i INTEGER, d DATE, m DECIMAL(7,2), v VARCHAR(5)); \n\
        INSERT INTO a VALUES (-3, DATE '2021-03-04', -1.25, NULL);\nCREATE TABLE b AS a WITH \
        NO DATA;";
    let folder = folder(setup, "");
    job(&folder, "fastexport", ".BEGIN EXPORT; .EXPORT OUTFILE out; SELECT * FROM a; .END EXPORT;")
        .exits(0);
    // The length, the indicators, three fields of 4 bytes, an empty text and the line feed.
    assert_eq!(folder.read("out").len(), 2 + 1 + 12 + 2 + 1);
    let load =
        "DEFINE FILE = out; BEGIN LOADING b ERRORFILES e1, e2 INDICATORS; INSERT b.*; END LOADING;";
    job(&folder, "fastload", load).exits(0);
    assert_eq!(
        rows(&folder, "SELECT COUNT(*) FROM (SELECT * FROM a INTERSECT SELECT * FROM b) t"),
        ["1"]
    );
}

#[test]
fn logged_errors_are_skipped_and_outlive_a_request_that_reaches_its_limit() {
    let setup = format!(
        "{BIN}\nCREATE ERROR TABLE FOR bin;\nCREATE TABLE s (k INTEGER, n INTEGER);\n\
         INSERT INTO bin VALUES (1, 'old', 1);\nINSERT INTO s VALUES (1, -5), (2, 5), (3, -5);"
    );
    let folder = folder(&setup, "");
    let merge = "MERGE INTO bin USING s ON id = k WHEN MATCHED THEN UPDATE SET qty = qty + n \
        WHEN NOT MATCHED THEN INSERT (k, 'new', n) LOGGING ERRORS";
    folder.run(&format!("{merge} WITH LIMIT OF 2"), &["--db", "db"]).exits(8);
    assert_eq!(rows(&folder, "SELECT id FROM bin"), ["1"]);
    let logged = "SELECT id, qty, ETC_DMLType FROM ET_bin ORDER BY 1";
    assert_eq!(rows(&folder, logged), ["1,-4,U", "3,-5,I"]);
    folder.run(merge, &["--db", "db"]).exits(0);
    assert_eq!(rows(&folder, "SELECT id FROM bin ORDER BY 1"), ["1", "2"]);
    assert_eq!(rows(&folder, "SELECT ETC_ErrSeq FROM ET_bin WHERE ETC_ErrorCode = 0"), ["2"]);
    folder.run("SHOW ERROR TABLE FOR bin", &["--db", "db"]).shows("ETC_ErrorCode");
    folder.run("DROP TABLE bin", &["--db", "db"]).complains("error table");
    folder.run("DROP ERROR TABLE FOR bin;\nDROP TABLE bin;", &["--db", "db"]).exits(0);
}

/// Of three rows, two break the CHECK. So a request that completes logs them and a marker row.
const LOGGED_INSERT: &str = "INSERT INTO bin SELECT n, 'new', 1 - n FROM generate_series(1, 3) \
    AS g (n) LOGGING ERRORS";

#[test]
fn logged_errors_outlast_every_kind_of_rollback() {
    let ansi = "SET transaction_mode = ansi;";
    for (script, logged) in [
        (format!("BT;\n{LOGGED_INSERT};\nROLLBACK;"), "3"),
        (format!("BT;\n{LOGGED_INSERT};\nABORT;"), "3"),
        (format!("BT;\n{LOGGED_INSERT};\nSELECT 1 / 0;"), "3"),
        (format!("BT;\n{LOGGED_INSERT};"), "3"),
        (format!("{LOGGED_INSERT}\n;SELECT 1 / 0;"), "3"),
        (format!("BT;\n{LOGGED_INSERT};\nDELETE FROM bin;\n{LOGGED_INSERT};\nROLLBACK;"), "6"),
        (format!("{LOGGED_INSERT};\nDELETE FROM bin;\nBT;\nROLLBACK;"), "3"),
        (format!("{ansi}\n{LOGGED_INSERT};\nROLLBACK;\nROLLBACK;"), "3"),
        (format!("{ansi}\n{LOGGED_INSERT};\nSELECT 1 / 0;\nROLLBACK;"), "3"),
        (format!("{ansi}\n{LOGGED_INSERT} WITH LIMIT OF 2;\nROLLBACK;"), "2"),
    ] {
        let folder = folder(&format!("{BIN}\nCREATE ERROR TABLE FOR bin;"), "");
        let ran = folder.run(&script, &["--db", "db"]);
        assert!(!ran.err.contains("not logged"), "{script}{}", ran.err);
        let counts = "SELECT (SELECT COUNT(*) FROM bin), COUNT(*) FROM ET_bin";
        assert_eq!(rows(&folder, counts), [format!("0,{logged}")], "{script}");
    }
}

#[test]
fn a_request_waits_for_its_error_table_and_logs_each_error_once() {
    for (limit, logged) in [("", "3"), ("WITH LIMIT OF 2", "2")] {
        let folder = folder(&format!("{BIN}\nCREATE ERROR TABLE FOR bin;"), "");
        let script = format!(
            "BT;\nSELECT * FROM ET_bin;\n.SWITCH load\n{LOGGED_INSERT} {limit};\n.SWITCH main\nET;"
        );
        folder.run(&script, &["--db", "db"]);
        assert_eq!(rows(&folder, "SELECT COUNT(*) FROM ET_bin"), [logged]);
    }
}

#[test]
fn display_adds_to_the_file_that_it_names() {
    let folder = folder(BIN, "");
    let script = ".DISPLAY 'one' TO FILE log.txt;\n.DISPLAY 'two' FILE log.txt;
        .DISPLAY 'three' TO FILE SYSPRINT;";
    job(&folder, "multiload", script).exits(0).shows("three");
    assert_eq!(folder.read("log.txt"), b"one\ntwo\n");
    job(&folder, "multiload", ".DISPLAY 'x' TO FILE db;").exits(12).complains("saved system");
}

#[test]
fn fastload_drops_only_rows_that_compare_equal() {
    let table = "CREATE MULTISET TABLE bin (id INTEGER, label VARCHAR(9), qty INTEGER);";
    let folder = folder(table, "1,maße,5\n1,masse,5\n1,MASSE ,5\n");
    job(&folder, "fastload", &format!("{FASTLOAD}END LOADING;")).exits(0);
    assert_eq!(rows(&folder, "SELECT label FROM bin ORDER BY 1"), ["masse", "maße"]);
}

#[test]
fn a_binary_decimal_with_too_many_digits_is_rejected() {
    let record = |unscaled: i32| [&[4, 0], &unscaled.to_le_bytes()[..], b"\n"].concat();
    let data = [99_999, 100_000, -100_000].map(record).concat();
    let folder = folder("CREATE MULTISET TABLE fee (due DECIMAL(5,2));", "").with("in.txt", data);
    let script = "DEFINE due (DECIMAL(5,2)) FILE = in.txt;\nBEGIN LOADING fee ERRORFILES e1, e2;\n\
        INSERT INTO fee VALUES (:due);\nEND LOADING;";
    job(&folder, "fastload", script).exits(0);
    assert_eq!(rows(&folder, "SELECT due FROM fee"), ["999.99"]);
    assert_eq!(rows(&folder, "SELECT COUNT(*) FROM e1"), ["2"]);
}

#[test]
fn ranges_of_records_share_out_a_file_that_has_an_empty_line() {
    let loaded = ["RECORD 1 THRU 3;", "RECORD 4;"].map(|range| {
        let folder = folder(BIN, "1,a,5\n\n2,b,5\n3,c,5\n4,d,5\n");
        let script = FASTLOAD.replace("BEGIN LOADING", &format!("{range}\nBEGIN LOADING"));
        job(&folder, "fastload", &format!("{script}END LOADING;")).exits(0);
        rows(&folder, "SELECT id FROM bin ORDER BY 1")
    });
    assert_eq!(loaded, [["1", "2"], ["3", "4"]]);
}
