//! Routines in scripts, saved systems and output.

use serde_json::json;

use crate::front::{Folder, run};

const FILL: &str = "REPLACE PROCEDURE fill (IN n INTEGER, OUT total INTEGER)
BEGIN
  DECLARE i INTEGER DEFAULT 0;
  WHILE i < n DO
    SET i = i + 1;
    INSERT INTO t VALUES (i);
  END WHILE;
  SELECT SUM(a) INTO total FROM t;
END;
";
const TABLE: &str = "CREATE MULTISET TABLE t (a INTEGER);";

#[test]
fn a_script_is_cut_after_each_body() {
    for body in [
        "BEGIN BEGIN TRANSACTION; INSERT t (1); END TRANSACTION; END",
        "BEGIN CASE WHEN 1 = 1 THEN INSERT t (CASE 1 WHEN 1 THEN 1 END); END CASE; END",
        "m: BEGIN DECLARE c CURSOR FOR SELECT a FROM t ORDER BY CASE WHEN a = 1 THEN 1 END FOR \
         READ ONLY; INSERT t (1); END m",
        "BEGIN BEGIN REQUEST DELETE t; INSERT t (1); END REQUEST; END",
        "IF 1 = 1 THEN IF 2 = 2 THEN DELETE t; END IF; BEGIN INSERT t (1); END; END IF",
        "FOR x AS SELECT 1 AS a DO DELETE t; INSERT t (x.a); END FOR",
        "CASE 1 WHEN 1 THEN DELETE t; INSERT t (1); END CASE",
        "BEGIN DECLARE d PERIOD(DATE); DELETE t WHERE a = CASE WHEN END(d) > BEGIN(d) THEN 1 END; \
         INSERT t (CASE WHEN 1 = 1 THEN '1' END (INTEGER)); END",
        "BEGIN CASE WHEN 1 = 2 THEN BEGIN END; ELSE INSERT t (1); END CASE; END",
        "INSERT t (1)",
    ] {
        let script = format!("{TABLE}\nCREATE PROCEDURE p () {body};\nCALL p();\nSELECT a FROM t;");
        let requests = run(&script, &["--format", "json"]).exits(0).json();
        assert_eq!((requests.len(), &requests[3]["rows"]), (4, &json!([[1]])), "{body}");
    }
}

#[test]
fn a_compiled_procedure_and_a_function_outlast_their_process() {
    let (folder, flags) =
        (Folder::new().with("fill.spl", FILL), ["--db", "db", "--format", "json"]);
    let function = "CREATE FUNCTION less (x INTEGER) RETURNS INTEGER SPECIFIC less_1 RETURN x - 1;";
    folder.run(&format!("{TABLE}\n.COMPILE FILE = fill.spl WITH SPL\n{function}"), &flags).exits(0);
    let call = &folder.run("CALL fill(less(5), total);", &flags).exits(0).json()[0];
    assert_eq!(call["rows"], json!([[10]]));
    let insert = &call["statements"][0];
    let shown = json!([insert["routine"], insert["line"], insert["executions"], insert["sql"]]);
    assert_eq!(shown, json!(["ampsim.fill", 6, 4, "INSERT INTO t VALUES (i)"]));
}

#[test]
fn triggers_outlast_their_process_with_their_order_and_state() {
    let (folder, flags) =
        (Folder::new().with("rows.csv", "a\n1\n"), ["--db", "db", "--format", "json"]);
    let trigger = |name, value| {
        format!(
            "CREATE TRIGGER {name} BEFORE INSERT ON t REFERENCING NEW AS r FOR EACH ROW (SET r.a \
             = {value};);\n"
        )
    };
    let triggers = [trigger("z", "r.a + 1"), trigger("y", "r.a * 10"), trigger("x", "0")].concat();
    let noted = "CREATE TABLE u (a INTEGER); CREATE TRIGGER w AFTER INSERT ON t REFERENCING \
        NEW_TABLE AS n (INSERT u SELECT * FROM n;);";
    folder.run(&format!("{TABLE}\n{triggers}{noted}\nALTER TRIGGER x DISABLED;"), &flags).exits(0);
    folder.run("INSERT t (2);", &flags).exits(0);
    assert_eq!(folder.run("SELECT a FROM u;", &flags).exits(0).json()[0]["rows"], json!([[30]]));
    folder.run(".LOAD t FROM rows.csv", &flags).complains("A load fires no triggers");
}

#[test]
fn a_mistake_is_shown_at_its_line_of_the_file() {
    let folder = Folder::new().with("fill.spl", FILL.replace("END WHILE", "END LOOP"));
    folder.run(".COMPILE FILE = fill.spl", &[]).complains("fill.spl:7").exits(8);
}

#[test]
fn the_terminal_and_the_report_list_each_statement() {
    let folder = Folder::new();
    let ran = folder.run(&format!("{TABLE}\n{FILL}CALL fill(3, total);"), &["--report", "r.html"]);
    assert!(
        ran.exits(0).lines().iter().any(|line| line.starts_with("ampsim.fill 6 3 3 ")),
        "{}",
        ran.out
    );
    assert!(String::from_utf8(folder.read("r.html")).unwrap().contains(">ampsim.fill<"));
}

/// `sale` is hashed on a column that no statement seeks.
const SHOP: &str = "SET block_bytes = 4000;
CREATE MULTISET TABLE sale (id INTEGER, shop INTEGER, cents INTEGER) PRIMARY INDEX (id);
INSERT INTO sale SELECT n, n MOD 400, n FROM generate_series(1, 4000) AS g (n);
CREATE MULTISET TABLE shop (id INTEGER, cents INTEGER) PRIMARY INDEX (id);
INSERT INTO shop SELECT n, 0 FROM generate_series(1, 120) AS g (n);
CREATE TRIGGER guard AFTER DELETE ON sale (ABORT;);
CREATE PROCEDURE totals (IN most INTEGER) BEGIN
  DECLARE v INTEGER;
  FOR s AS SELECT id FROM shop WHERE id <= most DO
    SELECT SUM(cents) INTO v FROM sale WHERE shop = s.id;
  END FOR;
END;
";

#[test]
fn the_advisor_tunes_for_the_statements_in_a_procedure() {
    let folder = Folder::new().with("setup.sql", SHOP).with("work.sql", "CALL totals(10);");
    let advise = ["advise", "setup.sql", "--workload", "work.sql", "--emit", "advice.sql"];
    folder.ampsim(&advise).exits(0);
    let advice = String::from_utf8(folder.read("advice.sql")).unwrap();
    assert!(advice.contains("PRIMARY INDEX ( shop )"), "{advice}");
    let after = ["run", "setup.sql", "advice.sql", "-c", "DELETE sale;"];
    folder.ampsim(&after).complains("3514");
}

#[test]
fn lint_plans_the_statements_of_a_procedure_and_runs_none() {
    let procedure = "CREATE PROCEDURE purge (IN v INTEGER) BEGIN
        IF v > 0 THEN DELETE FROM later; ELSE DELETE FROM sale WHERE id + 1 = v; END IF; END;";
    let ran =
        run(&format!("{SHOP}{procedure}\n.LINT CALL purge(8);\nSELECT COUNT(*) FROM sale;"), &[]);
    assert_eq!(ran.exits(0).shows("hidden index: ").lines().last().unwrap(), "4000");
}

#[test]
fn lint_finds_a_statement_that_runs_for_each_of_many_rows() {
    let lint = |most| {
        let statistics = "COLLECT STATISTICS COLUMN (id) ON shop;";
        run(&format!("{SHOP}{statistics}\n.LINT CALL totals({most});"), &[]).out
    };
    assert!(lint(120).contains("row by row: line 4 of ampsim.totals"), "{}", lint(120));
    assert!(!lint(20).contains("row by row"));
}

#[test]
fn an_expression_follows_a_time_zone_that_its_procedure_sets() {
    let script = "CREATE PROCEDURE hours (t TIMESTAMP(0), OUT r VARCHAR(20)) BEGIN
          DECLARE zone_hours INTEGER DEFAULT 0;
          SET r = '';
          WHILE zone_hours < 2 DO
            EXECUTE IMMEDIATE 'SET TIME ZONE ' || TRIM(zone_hours);
            SET r = r || SUBSTR(CAST(t AS VARCHAR(19)), 11, 3);
            SET zone_hours = zone_hours + 1;
          END WHILE;
        END;
        CALL hours (TIMESTAMP '2024-02-06 12:00:00', r);";
    assert_eq!(run(script, &["--format", "json"]).exits(0).json()[1]["rows"], json!([[" 12 13"]]));
}
