//! BTEQ's commands.

use super::{Folder, PARTS, run};

const LOAD: &str = "USING (id VARCHAR(9), qty VARCHAR(9)) INSERT INTO part VALUES (:id, :qty);";

#[test]
fn a_password_is_never_shown() {
    let script = ".SET ECHOREQ ON\n.LOGON host/etl,hunter2; SELECT nope\n .LOGON \
        etl,hunter2\n.LOGON etl\nhunter2\n\
        .IF ERRORCODE = oops THEN .LOGON etl,hunter2\n.IF ERRORCODE <> 0 THEN .LOGON etl,hunter2\n\
        SELECT QueryText FROM DBC.QryLogV;";
    for format in ["table", "json"] {
        let ran = run(script, &["--format", format]);
        ran.shows("SELECT nope");
        assert!(!(ran.out + &ran.err).contains("hunter2"));
    }
}

#[test]
fn if_and_goto_follow_the_last_request() {
    let script = format!(
        "{PARTS}.IF ACTIVITYCOUNT = 100 THEN .REMARK 'loaded'
        DROP TABLE absent;
        .IF ERRORCODE = 3807 THEN .GOTO Recover
        .QUIT 1
        .LABEL other
        .QUIT 2
        .LABEL recover
        .IF ERRORCODE <> 0 THEN DELETE FROM part WHERE id <= 3;
        .IF ACTIVITYCOUNT = 0 THEN
          .IF ERRORCODE = 0 THEN
            .REMARK 'no'
          .ELSE
            .REMARK 'no'
          .ENDIF
        .ELSEIF ACTIVITYCOUNT = 3 THEN
          .REMARK 'three'
        .ELSEIF ACTIVITYCOUNT > 0 THEN
          .REMARK 'no'
        .ELSE
          .REMARK 'no'
        .ENDIF
        .QUIT 5
        .REMARK 'no'"
    );
    assert_eq!(run(&script, &[]).exits(5).lines(), ["loaded", "three"]);
}

#[test]
fn a_script_that_was_skipped_by_mistake_fails() {
    run(".GOTO nowhere\nSELECT 1;", &[]).exits(8).complains("no .LABEL nowhere");
    run(".IF ERRORCODE = 1 THEN\nSELECT 1;", &[]).exits(8).complains("no .ENDIF");
    assert_eq!(
        run(".IF ERRORCOD = 1 THEN\nSELECT 1;\n.ELSE\nSELECT 2;\n.ENDIF", &[]).exits(8).out,
        ""
    );
}

#[test]
fn severities_decide_the_exit_status_and_when_to_stop() {
    run(".SET ERRORLEVEL 3807 SEVERITY 0\nDROP TABLE t;\nSELECT 'on';", &["--bail"])
        .exits(0)
        .shows("on");
    run(".SET ERRORLEVEL UNKNOWN SEVERITY 4\n.SET MAXERROR 4\nDROP TABLE t;\nSELECT 'on';", &[])
        .exits(4)
        .shows("on");
    assert_eq!(run(".SET MAXERROR 4\nDROP TABLE t;\nSELECT 1;", &[]).exits(8).out, "");
    run("DROP TABLE t;\n.QUIT 0", &[]).exits(0);
    run("DROP TABLE t;\n.EXIT ERRORCODE", &[]).exits(3807 % 256);
    run(".QUIT 256", &[]).exits(255);
}

#[test]
fn run_finds_a_file_beside_its_script_and_has_a_depth_limit() {
    let folder = Folder::new()
        .with("job/main.sql", ".RUN FILE = inner.sql, SKIP = 1\n.REMARK 'back'")
        .with("job/inner.sql", "not SQL\nSELECT 1/0;")
        .with("self.sql", ".RUN FILE = self.sql\n.RUN FILE = self.sql");
    folder
        .ampsim(&["run", "job/main.sql"])
        .complains("2618")
        .complains("inner.sql:2:")
        .shows("back");
    folder.ampsim(&["run", "self.sql"]).exits(8).complains("more than 32 deep");
}

#[test]
fn imported_records_feed_using() {
    let folder = Folder::new().with("in.txt", "id|qty\r\n101|5\r\n7|1\r\n102|\r\n103\r\n104|6");
    let script = format!(
        "{PARTS}.IMPORT VARTEXT FILE = in.txt, SKIP = 1\n.REPEAT *\n{LOAD}
        .IF ERRORCODE <> 0 THEN SELECT * FROM part WHERE id > 100 ORDER BY 1;"
    );
    let ran = folder.run(&script, &[]);
    ran.shows("3 records accepted, 2 records rejected")
        .complains("2801")
        .complains("Record 3 of in.txt")
        .complains("2673");
    assert_eq!(ran.lines()[2..], ["101 5", "102 ?", "104 6"]);
}

#[test]
fn pack_sends_records_together_and_repeat_counts_records() {
    let folder = Folder::new()
        .with("in.csv", (101..=110).map(|id| format!("{id},\"1\"\n")).collect::<String>());
    let script = format!(
        "{PARTS}.IMPORT VARTEXT ',' QUOTE '\"' FILE = in.csv\n{LOAD}\n.REPEAT 7 PACK \
         3\n{LOAD}\n.PACK 5\n.REPEAT *\n{LOAD}\n{LOAD}"
    );
    let ran = folder.run(&script, &["--format", "json"]);
    let counts: Vec<_> =
        ran.json()[2..].iter().map(|record| record["activity_count"].as_u64().unwrap()).collect();
    assert_eq!(counts, [1, 3, 3, 1, 2]);
    ran.exits(0).complains("Out of data");
}

#[test]
fn an_equals_sign_repeats_the_last_request() {
    let script = format!(
        "{PARTS}UPDATE part SET qty = qty + 1 WHERE id = 2;\n= 3\n=\nSELECT qty FROM part WHERE \
         id = 2;"
    );
    assert_eq!(run(&script, &["--format", "csv"]).out, "qty\n5\n");
}

#[test]
fn a_report_is_exported_with_the_settings_for_reports() {
    let folder = Folder::new().with("out.txt", "kept\n");
    let script = format!(
        "{PARTS}.SET SEPARATOR '|'\n.SET NULL AS '-'\n.SET TITLEDASHES OFF\n.EXPORT REPORT FILE = \
         out.txt, LIMIT = 2
        SELECT id, NULLIFZERO(qty) AS q FROM part ORDER BY 1;\n.EXPORT RESET\nSELECT 'shown' \
        (TITLE '');"
    );
    assert_eq!(folder.run(&script, &[]).exits(0).lines(), ["shown"]);
    assert_eq!(folder.read("out.txt"), b"kept\nid|q\n 1|1\n 2|-\n");
}

#[test]
fn data_is_exported_in_fastload_records() {
    let folder = Folder::new();
    let query = "SELECT CAST(258 AS SMALLINT), CAST(NULL AS BYTEINT), CAST('a' AS CHAR(2)), \
        CAST('b' AS VARCHAR(5)), DATE '1900-01-02';";
    folder
        .run(&format!(".EXPORT DATA FILE = d\n{query}\n.EXPORT INDICDATA FILE = i\n{query}"), &[])
        .exits(0);
    let fields = [2, 1, 0, b'a', b' ', 1, 0, b'b', 102, 0, 0, 0];
    assert_eq!(folder.read("d"), [&[12, 0][..], &fields, b"\n"].concat());
    assert_eq!(folder.read("i"), [&[13, 0, 0b0100_0000][..], &fields, b"\n"].concat());
}

#[test]
fn what_has_no_effect_says_so() {
    run(".SET FOLDLINE ON", &[]).exits(0).complains(".SET FOLDLINE has no effect");
    run(".SET WIDHT 80", &[]).exits(8).complains("Did you mean WIDTH?");
    run(".OS ls", &[]).exits(8).complains(".OS is not supported");
}

#[test]
fn any_script_and_line_ending_can_be_imported() {
    let folder = Folder::new().with("in.txt", "name\rЖ\r日本\r");
    let script =
        "CREATE TABLE t (name VARCHAR(2) CHARACTER SET UNICODE);\n.IMPORT VARTEXT FILE = in.txt, \
         SKIP = 1
        .REPEAT *\nUSING (n VARCHAR(2)) INSERT INTO t VALUES (:n);\nSELECT * FROM t ORDER BY 1;";
    assert_eq!(folder.run(script, &["--format", "csv"]).exits(0).out, "name\nЖ\n日本\n");
}

#[test]
fn the_dictionary_names_who_made_a_table_and_not_who_asks() {
    let script = "CREATE USER ann AS PERM = 1E6, PASSWORD = a;
        CREATE USER bob AS PERM = 0, PASSWORD = b;
        .LOGON ann,a
        CREATE TABLE t (a INTEGER);
        .LOGON bob,b
        ALTER TABLE ann.t ADD b INTEGER;
        .LOGOFF
        SELECT CreatorName, LastAlterName FROM DBC.TablesV WHERE TableName = 't';";
    run(script, &["--format", "csv"]).shows("ann,bob").exits(0);
}
