//! Forms that Teradata engineers write every day, and that standard SQL lacks.

use crate::support::Db;

fn staff() -> Db {
    Db::holding(
        "CREATE TABLE staff (id INTEGER, team INTEGER, name VARCHAR(9), skills VARCHAR(20));
         INSERT INTO staff VALUES (1, 10, 'Cy', 'sql,,c'), (2, 10, 'ann', NULL), (3, 20, 'Bo', \
         'go'), (4, 10, NULL, ',')",
    )
}

#[test]
fn a_subquery_gives_two_rows_only_to_the_rows_that_reach_it() {
    let colleague = "(SELECT o.id FROM staff o WHERE o.team = staff.team)";
    let anyone = "(SELECT id FROM staff)";
    let each = |value: String| format!("SELECT {value} FROM staff ORDER BY id");
    let mut db = staff();
    db.check(&[
        (&each(format!("CASE WHEN team = 20 THEN {colleague} END")), "NULL; NULL; 3; NULL"),
        (&each(format!("CASE team WHEN 10 THEN 0 ELSE {colleague} END")), "0; 0; 3; 0"),
        (&each(format!("COALESCE(NULLIF(team, 20), {colleague}, {anyone})")), "10; 10; 3; 10"),
        (
            &each(format!("CASE WHEN id > 0 THEN 0 WHEN 1 / (id - 1) = {anyone} THEN 1 END")),
            "0; 0; 0; 0",
        ),
        (
            &format!(
                "SELECT CASE WHEN COUNT(*) = 1 THEN {colleague} END FROM staff GROUP BY team \
                 ORDER BY 1"
            ),
            "NULL; 3",
        ),
        (&each(format!("DECODE(team, 20, {colleague}, 10, 0, {anyone})")), "0; 0; 3; 0"),
        (
            &each(format!("NVL2(NULLIF(team, 10), {colleague}, NVL2(id, 0, {anyone}))")),
            "0; 0; 3; 0",
        ),
        (
            &format!(
                "SELECT staff.id, b.id FROM staff LEFT JOIN staff b
                 ON b.id = CASE WHEN (SELECT MAX(team) FROM staff) = staff.team THEN {colleague} \
                 END ORDER BY 1"
            ),
            "1|NULL; 2|NULL; 3|3; 4|NULL",
        ),
        (
            "SELECT COUNT(b.id) FROM staff a LEFT JOIN staff b
             ON b.id = CASE WHEN b.team = 10 THEN (SELECT o.id FROM staff o WHERE o.id = a.id) END",
            "3",
        ),
        // An alias and an aggregate's argument are computed for every row.
        (
            "SELECT CASE WHEN id = 1 THEN n END, (SELECT o.id FROM staff o WHERE o.id = staff.id) \
             AS n
             FROM staff WHERE id < 3 ORDER BY id",
            "1|1; NULL|2",
        ),
        (
            "SELECT CASE WHEN COUNT(*) = 4 THEN SUM((SELECT o.id FROM staff o WHERE o.id = \
             staff.id)) END FROM staff",
            "10",
        ),
    ]);
    assert_eq!(db.code(&each(format!("CASE WHEN id = 1 THEN {colleague} END"))), 3669);
}

#[test]
fn xmlagg_joins_text_with_blanks_in_the_order_asked_for() {
    let mut db = staff();
    db.check(&[
        (
            "SELECT team, TRIM(TRAILING ',' FROM (XMLAGG(name || ',' ORDER BY name) (VARCHAR(99))))
             FROM staff GROUP BY 1 ORDER BY 1",
            "10|ann, Cy; 20|Bo",
        ),
        (
            "SELECT LISTAGG(name, '/') WITHIN GROUP (ORDER BY team DESC, id DESC) FROM staff",
            "Bo/ann/Cy",
        ),
        (
            "SELECT STRING_AGG(DISTINCT TRIM(team), '+' ORDER BY TRIM(team)), COUNT(DISTINCT id) \
             FROM staff",
            "10+20|4",
        ),
        (
            "SELECT STRING_AGG(name, '' ORDER BY id) FROM staff GROUP BY ROLLUP (team) \
             ORDER BY team",
            "CyannBo; Cyann; Bo",
        ),
        ("SELECT XMLAGG(id * 5 ORDER BY id * 5) FROM staff", "5 10 15 20"),
        ("SELECT XMLAGG(name) FROM staff WHERE id > 3", "NULL"),
        ("SELECT XMLAGG(name) FROM staff WHERE id > 4", "NULL"),
    ]);
    assert_eq!(db.code("SELECT XMLAGG(name) OVER () FROM staff"), 9900);
}

#[test]
fn a_list_is_split_into_a_row_for_each_token() {
    let split = |args: &str| {
        format!(
            "SELECT d.* FROM TABLE (STRTOK_SPLIT_TO_TABLE({args})
             RETURNS (id INTEGER, n INTEGER, token VARCHAR(9) CHARACTER SET UNICODE)) AS d ORDER \
             BY 1, 2"
        )
    };
    staff().check(&[
        (&split("staff.id, staff.skills, ','"), "1|1|sql; 1|2|c; 3|1|go"),
        (
            "SELECT s.name, d.token FROM staff s,
             TABLE (STRTOK_SPLIT_TO_TABLE(s.id, UPPER(s.skills), ',') RETURNS (id INTEGER, n \
             INTEGER, token VARCHAR(9))) d
             WHERE d.id = s.id ORDER BY s.id, n",
            "Cy|SQL; Cy|C; Bo|GO",
        ),
        (&split("7, 'a-b c', '- '"), "7|1|a; 7|2|b; 7|3|c"),
        (
            &format!(
                "WITH s AS (SELECT * FROM staff WHERE id > 1) {}",
                split("s.team, s.skills, ','")
            ),
            "20|1|go",
        ),
    ]);
}

#[test]
fn a_window_of_months_rolls_forward() {
    let months = |first: u32, last: &str| {
        format!(
            "RANGE BETWEEN DATE '2024-{first:02}-01' AND DATE '2024-{last}' EACH INTERVAL '1' MONTH"
        )
    };
    let alter = |change: String| format!("ALTER TABLE sale MODIFY PRIMARY INDEX {change}");
    let mut db = Db::holding(
        "CREATE TABLE sale (id INTEGER, sold DATE) PRIMARY INDEX (id)
         PARTITION BY RANGE_N(sold BETWEEN '2024-01-01' AND '2024-03-31' EACH INTERVAL '1' MONTH);
         CREATE TABLE old_sale (id INTEGER, sold DATE);
         INSERT INTO sale VALUES (1, '2024-01-15'), (2, '2024-02-15'), (3, '2024-03-15')",
    );
    db.check_errors(&[
        (&alter(format!("DROP {}", months(1, "01-31"))), 5728),
        (&alter(format!("DROP {} WITH DELETE", months(1, "01-20"))), 9910),
        (&alter(format!("DROP {} WITH DELETE", months(1, "03-31"))), 9910),
        (&alter(format!("DROP {} WITH INSERT INTO sale", months(1, "01-31"))), 9910),
        (&alter(format!("ADD {}", months(3, "04-30"))), 9910),
    ]);
    db.run(&alter(format!(
        "DROP {} ADD {} WITH INSERT INTO old_sale",
        months(1, "01-31"),
        months(4, "05-31")
    )));
    db.run("INSERT INTO sale VALUES (5, '2024-05-31')");
    db.check(&[
        ("SELECT id, PARTITION FROM sale ORDER BY 1", "2|1; 3|2; 5|4"),
        ("SELECT id FROM old_sale", "1"),
    ]);
    db.run(&alter(format!("DROP {} WITH DELETE", months(3, "04-30"))));
    db.check(&[("SELECT id, PARTITION FROM sale ORDER BY 1", "2|1; 5|2")]);
}

#[test]
fn a_dropped_range_s_rows_move_to_no_range() {
    Db::holding(
        "CREATE TABLE t (id INTEGER, n INTEGER) PRIMARY INDEX (id)
         PARTITION BY (CASE_N(id > 0), RANGE_N(n BETWEEN *, 10, 20 AND 39 EACH 10, NO RANGE));
         INSERT INTO t VALUES (1, 5), (2, 15), (3, 35);
         ALTER TABLE t MODIFY DROP RANGE#L2 BETWEEN * AND 9 WITH DELETE",
    )
    .check(&[("SELECT PARTITION#L2 FROM t ORDER BY id", "4; 1; 3")]);
}

#[test]
fn a_check_and_a_primary_index_can_be_modified() {
    let mut db = Db::holding(
        "CREATE MULTISET TABLE t (a INTEGER, CONSTRAINT small CHECK (a < 5));
         ALTER TABLE t MODIFY CONSTRAINT small CHECK (a < 9);
         INS t (a = 8);
         ALTER TABLE t MODIFY NO PRIMARY INDEX",
    );
    assert_eq!(db.code("INS t (9)"), 5317);
    db.check(&[
        ("SELECT a FROM t", "8"),
        ("SELECT TableKind FROM DBC.TablesV WHERE TableName = 't'", "O"),
    ]);
}

#[test]
fn a_timestamp_s_date_is_the_session_s_unless_a_zone_is_named() {
    let date =
        |at: &str| format!("SELECT CAST(TIMESTAMP '2024-03-01 01:00:00+02:00' AS DATE {at})");
    Db::holding("SET clock = '2024-05-17 23:00:00'").check(&[
        (&date(""), "2024-02-29"),
        (&date("AT LOCAL"), "2024-02-29"),
        (&date("AT SOURCE TIME ZONE"), "2024-03-01"),
        (&date("AT 1"), "2024-03-01"),
        ("SELECT CURRENT_DATE, CURRENT_DATE AT 'GMT+2'", "2024-05-17|2024-05-18"),
    ]);
}

#[test]
fn a_pattern_means_what_it_does_in_pcre() {
    let mut db = Db::new(1);
    for (pattern, left) in [
        (r"\<|\>", "a[b]{2}&~-"),
        ("[][]", "<ab>{2}&~-"),
        ("[^a-z[]", "a[b"),
        ("[&&~~]", "<a[b]>{2}-"),
        (r"{\d{1}}", "<a[b]>&~-"),
        (r"[\w-~]", "<[]>{}&"),
        (r"[\--9]", "<a[b]>{}&~"),
        ("[[:alpha:][:digit:]]", "<[]>{}&~-"),
    ] {
        assert_eq!(
            db.row(&format!("SELECT REGEXP_REPLACE('<a[b]>{{2}}&~-', '{pattern}', '')")),
            left,
            "{pattern}"
        );
    }
}

#[test]
fn the_x_flag_ignores_blanks_and_comments_only_outside_brackets() {
    let mut db = Db::new(1);
    for (pattern, left) in [("[ b]", "a#c"), ("[#]", "a bc"), ("a # no [ class\n [ ] b", "#c")] {
        let replaced = format!("SELECT REGEXP_REPLACE('a b#c', '{pattern}', '', 1, 0, 'x')");
        assert_eq!(db.row(&replaced), left, "{pattern}");
    }
    assert_eq!(db.row("SELECT REGEXP_SIMILAR('ab', 'a b # both', 'x')"), "1");
    assert_eq!(db.row("SELECT REGEXP_SIMILAR('abc', 'a b # both', 'x')"), "0");
    assert_eq!(db.row("SELECT REGEXP_SIMILAR('a #', 'a #')"), "1");
}

#[test]
fn a_view_s_star_does_not_take_in_a_later_column() {
    let mut db = staff();
    db.script(
        "CREATE VIEW v AS SELECT * FROM staff WHERE id = 3;\nALTER TABLE staff ADD age INTEGER",
    );
    db.run("UPDATE v SET team = 30");
    assert_eq!(db.row("SELECT * FROM v"), "3|30|Bo|go");
}

#[test]
fn a_text_function_reads_a_value_in_its_format() {
    Db::holding(
        "CREATE TABLE t (d DATE FORMAT 'DD/MM/YYYY', n INTEGER FORMAT '999');\nINS t \
         ('31/01/2024', 5)",
    )
    .check(&[(
        "SELECT OREPLACE(d, '/', ''), LEFT(d, 2), CONCAT('x', n), LENGTH(n), LPAD(n, 4, \
         '*') FROM t",
        "31012024|31|x005|3|*005",
    )]);
}

#[test]
fn a_new_type_may_not_cut_a_column_s_values() {
    let mut db = Db::holding(
        "CREATE TABLE t (id INTEGER, s VARCHAR(5), m DECIMAL(5,2), at TIMESTAMP(3));\nINS t (1, \
         'abcde', 1.25, NULL)",
    );
    for change in [
        "ADD s VARCHAR(4)",
        "ADD m DECIMAL(9,1)",
        "ALTER m TYPE INTEGER",
        "ADD m CHAR(2)",
        "ADD at TIMESTAMP(0)",
    ] {
        assert_eq!(db.code(&format!("ALTER TABLE t {change}")), 9910, "{change}");
    }
    db.run("ALTER TABLE t ADD s VARCHAR(6), ADD m DECIMAL(6,3)");
    assert_eq!(db.row("SELECT s, m FROM t"), "abcde|1.250");
}

#[test]
fn older_and_looser_spellings_are_read() {
    let mut db = staff();
    db.script("SET clock = '2024-05-17 10:11:12';\nSET QUERY_BAND = 'job=load;' FOR SESSION");
    db.check(&[
        ("SEL UNIQUE team FROM staff WHERE id > = 2 AND id < > 3", "10"),
        ("SEL 'a' ¦¦ 'b' offset, 2 window FROM staff WHERE id = 1", "ab|2"),
        ("SEL MAX(n) FROM (SEL COUNT(*) OVER (PARTITION BY (team, id / 3)) n FROM staff) d", "2"),
        (
            "SEL TIME (FORMAT '99:99:99') (CHAR(8)), CAST(TIME '01:02:03' AS TIMESTAMP(0))",
            "10:11:12|2024-05-17 01:02:03",
        ),
        ("SEL NVP('x:1;xy:2|xy:3', 'xy', '; |', ':', 2)", "3"),
        (
            "SEL MAX(GetQueryBandValue(QueryBand, 0, 'Job')), MAX(GetQueryBandValue(QueryBand, 1, \
             'job')) FROM DBC.QryLogV",
            "load|",
        ),
    ]);
}
