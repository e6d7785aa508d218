//! The clauses of a query, each against an answer worked out by hand from two small tables.

use crate::support::Db;

/// Di has no department, Ed no pay, and Legal no staff.
const STAFF: &str = "
    CREATE MULTISET TABLE emp (id INTEGER NOT NULL, name VARCHAR(8), dept INTEGER, pay INTEGER, \
    boss INTEGER)
      UNIQUE PRIMARY INDEX (id);
    CREATE MULTISET TABLE dept (dept INTEGER NOT NULL, label VARCHAR(8));
    INSERT INTO emp VALUES (1, 'Al', 10, 100, NULL), (2, 'Bo', 10, 200, 1), (3, 'Cy', 20, 200, 1),
      (4, 'Di', NULL, 400, 3), (5, 'Ed', 20, NULL, 4);
    INSERT INTO dept VALUES (10, 'Sales'), (20, 'Plant'), (30, 'Legal');";

fn staff() -> Db {
    Db::holding(STAFF)
}

#[test]
fn joins() {
    staff().check(&[
        (
            "SELECT name, label FROM emp e JOIN dept d ON e.dept = d.dept AND pay > 100 ORDER BY 1",
            "Bo|Sales; Cy|Plant",
        ),
        (
            "SELECT label, COUNT(id) FROM emp RIGHT JOIN dept USING (dept) GROUP BY 1 ORDER BY 1",
            "Legal|0; Plant|2; Sales|2",
        ),
        (
            "SELECT dept, id FROM emp FULL JOIN dept USING (dept) WHERE id = 4 OR id IS NULL \
             ORDER BY 1",
            "NULL|4; 30|NULL",
        ),
        ("SELECT * FROM dept NATURAL JOIN emp WHERE id = 3", "20|Plant|3|Cy|200|1"),
        (
            "SELECT dept, emp.dept FROM emp RIGHT JOIN dept USING (dept) WHERE label = 'legal'",
            "30|NULL",
        ),
        ("SELECT COUNT(*) FROM emp CROSS JOIN dept, dept AS other", "45"),
        (
            "SELECT n, one FROM (VALUES (1), (9)) v (n) LEFT JOIN (SELECT id, 1 AS one FROM emp) e \
             ON n = id ORDER BY 1",
            "1|1; 9|NULL",
        ),
    ]);
}

#[test]
fn a_table_named_only_outside_from_is_joined_in() {
    staff().check(&[
        (
            "SELECT name FROM emp WHERE emp.dept = dept.dept AND dept.label = 'Plant' ORDER BY 1",
            "Cy; Ed",
        ),
        ("SELECT COUNT(emp.id) FROM emp AS e", "25"),
        ("SELECT dept.* WHERE dept.dept = 30", "30|Legal"),
    ]);
}

#[test]
fn aliases_stand_for_their_expressions_unless_a_column_has_the_name() {
    staff().check(&[
        ("SELECT twice + 1, pay * 2 AS twice FROM emp WHERE twice > 400", "801|800"),
        ("SELECT -id AS pay FROM emp WHERE pay = 100", "-1"),
        (
            "SELECT id * 10 AS tens, label FROM emp JOIN dept d ON d.dept = tens AND id = 3",
            "30|Legal",
        ),
        ("SELECT CAST(g AS VARCHAR(2)) FROM generate_series(9, 10) AS g ORDER BY g", "9; 10"),
        ("SELECT -id AS id FROM emp WHERE id < 3 ORDER BY id", "-2; -1"),
        ("SELECT pay / 300 AS band, COUNT(*) AS n FROM emp GROUP BY band HAVING n > 1", "0|3"),
        ("SELECT (SELECT MAX(pay) FROM emp) AS most, COUNT(*) FROM emp WHERE pay < most", "400|3"),
    ]);
}

#[test]
fn grouping() {
    staff().check(&[
        (
            "SELECT dept, SUM(pay), COUNT(pay) FROM emp GROUP BY 1 ORDER BY 1",
            "NULL|400|1; 10|300|2; 20|200|1",
        ),
        ("SELECT (id MOD 2) * 10, COUNT(*) FROM emp GROUP BY id MOD 2 ORDER BY 1", "0|2; 10|3"),
        ("SELECT dept FROM emp GROUP BY dept ORDER BY MAX(id) DESC", "20; NULL; 10"),
        ("SELECT 'many' FROM emp HAVING COUNT(*) > 4", "many"),
        ("SELECT COUNT(*), SUM(pay) FROM emp WHERE id > 9", "0|NULL"),
        ("SELECT COUNT(*), MAX(7)", "1|7"),
        ("SELECT COUNT(DISTINCT pay), COUNT(*) FILTER (WHERE dept = 10) FROM emp", "3|2"),
        ("SELECT DISTINCT pay / 100 FROM emp ORDER BY -(pay / 100)", "NULL; 4; 2; 1"),
        ("SELECT PERCENTILE_DISC(0.25) WITHIN GROUP (ORDER BY pay DESC) FROM emp", "400"),
    ]);
}

#[test]
fn grouping_sets() {
    staff().check(&[
        (
            "SELECT GROUPING(dept), dept, SUM(pay) FROM emp GROUP BY ROLLUP (dept) ORDER BY 1, 2",
            "0|NULL|400; 0|10|300; 0|20|200; 1|NULL|900",
        ),
        // Five pairs, three departments, four rates of pay and one total.
        (
            "SELECT g, COUNT(*) FROM (SELECT GROUPING(dept, pay) AS g FROM emp GROUP BY CUBE \
             (dept, pay)) c GROUP BY 1 ORDER BY 1",
            "0|5; 1|3; 2|4; 3|1",
        ),
        (
            "SELECT dept, SUM(dept) FROM emp WHERE id < 3 GROUP BY GROUPING SETS ((dept), ()) \
             ORDER BY 1",
            "NULL|20; 10|20",
        ),
        ("SELECT 'all', COUNT(*) FROM emp GROUP BY ROLLUP (1) ORDER BY 1", "NULL|5; all|5"),
        ("SELECT COUNT(*) FROM emp WHERE id > 9 GROUP BY ROLLUP (dept)", "0"),
        (
            "SELECT (SELECT label FROM dept d WHERE d.dept = e.dept), COUNT(*) FROM emp e \
             WHERE id < 3 GROUP BY ROLLUP (e.dept) ORDER BY 1",
            "NULL|2; Sales|2",
        ),
    ]);
}

#[test]
fn subqueries_stand_in_any_clause() {
    staff().check(&[
        (
            "SELECT label, (SELECT COUNT(*) FROM emp e WHERE e.dept = d.dept) FROM dept d \
             ORDER BY 1",
            "Legal|0; Plant|2; Sales|2",
        ),
        (
            "SELECT label FROM dept d WHERE NOT EXISTS (SELECT * FROM emp WHERE dept = d.dept)",
            "Legal",
        ),
        ("SELECT label FROM dept WHERE dept NOT IN (SELECT dept FROM emp)", ""),
        ("SELECT label FROM dept WHERE dept NOT IN (SELECT dept FROM emp WHERE id < 4)", "Legal"),
        (
            "SELECT id FROM emp WHERE (dept, pay) IN (SELECT dept, MAX(pay) FROM emp GROUP BY 1) \
             ORDER BY 1",
            "2; 3",
        ),
        ("SELECT id FROM emp WHERE pay >= ALL (SELECT pay FROM emp WHERE id < 5)", "4"),
        ("SELECT dept FROM emp GROUP BY 1 HAVING SUM(pay) < (SELECT 250)", "20"),
        (
            "SELECT dept FROM emp e GROUP BY 1 \
             HAVING EXISTS (SELECT 1 FROM emp WHERE pay = SUM(e.pay)) ORDER BY 1",
            "NULL; 20",
        ),
        (
            "SELECT dept + 10 FROM emp GROUP BY dept + 10 \
             HAVING dept + 10 IN (SELECT MAX(dept) FROM dept)",
            "30",
        ),
        ("SELECT SUM(CASE WHEN id IN (SELECT boss FROM emp) THEN pay END) FROM emp", "700"),
        (
            "SELECT id FROM emp QUALIFY ROW_NUMBER() OVER (ORDER BY id DESC) = (SELECT COUNT(*) \
             FROM dept)",
            "3",
        ),
        ("SELECT id FROM emp WHERE (dept, pay) = (SELECT MIN(dept), MIN(pay) * 2 FROM emp)", "2"),
        ("SELECT (SELECT e.id) FROM emp e WHERE id = 2", "2"),
        (
            "SELECT label, id FROM dept d LEFT JOIN emp e ON e.dept = d.dept \
             AND id IN (SELECT boss FROM emp) ORDER BY 1",
            "Legal|NULL; Plant|3; Sales|1",
        ),
    ]);
}

#[test]
fn set_operations() {
    staff().check(&[
        ("SELECT dept FROM emp UNION SELECT dept FROM dept ORDER BY dept", "NULL; 10; 20; 30"),
        ("SELECT 1 UNION SELECT 1 UNION ALL SELECT 1", "1; 1"),
        ("SELECT 1 UNION ALL SELECT 1 UNION SELECT 1", "1"),
        ("SELECT dept FROM emp MINUS SELECT dept FROM dept", "NULL"),
        ("SELECT dept FROM emp INTERSECT SELECT NULL", "NULL"),
        ("SELECT dept FROM emp EXCEPT ALL SELECT dept FROM dept ORDER BY 1", "NULL; 10; 20"),
        (
            "SELECT pay FROM emp INTERSECT ALL VALUES (200), (200), (200), (100) ORDER BY 1",
            "100; 200; 200",
        ),
        ("SELECT 'a', 1 UNION ALL SELECT 'long', 2.5 ORDER BY 2", "a|1.0; long|2.5"),
    ]);
}

#[test]
fn common_tables() {
    let mut db = staff();
    db.check(&[
        (
            "WITH b AS (SELECT n + 1 AS n FROM a), a (n) AS (SELECT COUNT(*) FROM emp) \
             SELECT n FROM b",
            "6",
        ),
        (
            "WITH emp AS (SELECT * FROM emp WHERE id < 3) SELECT COUNT(*) FROM emp, emp AS again",
            "4",
        ),
        (
            "WITH r AS (SELECT id, RANDOM(1, 1000000) AS x FROM emp) SELECT COUNT(*) FROM r a \
             JOIN r b USING (id, x)",
            "5",
        ),
        (
            "SELECT (WITH m AS (SELECT id FROM emp WHERE dept = d.dept) SELECT COUNT(*) FROM m a, \
             m b) FROM dept d ORDER BY dept",
            "4; 4; 0",
        ),
        (
            "WITH RECURSIVE chain (id, path) AS (SELECT id, name FROM emp WHERE boss IS NULL \
             UNION ALL
               SELECT e.id, path || '>>>>' || name FROM chain c JOIN emp e ON e.boss = c.id)
             SELECT path FROM chain WHERE id = 5",
            "Al>>>>Cy>>>>Di>>>>Ed",
        ),
        (
            "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 200) \
             SELECT SUM(i) FROM n",
            "20100",
        ),
    ]);
    db.run(
        "CREATE RECURSIVE VIEW doubling (x) AS (SELECT 1 UNION ALL SELECT x * 2 FROM doubling \
         WHERE x < 5)",
    );
    db.check(&[("SELECT x FROM doubling ORDER BY 1", "1; 2; 4; 8")]);
}

#[test]
fn windows() {
    staff().check(&[
        ("SELECT SUM(pay) OVER (ORDER BY id) FROM emp WHERE id < 3", "300; 300"),
        (
            "SELECT SUM(pay) OVER (ORDER BY id ROWS UNBOUNDED PRECEDING) FROM emp ORDER BY id",
            "100; 300; 500; 900; 900",
        ),
        (
            "SELECT SUM(pay) OVER (ORDER BY pay RANGE UNBOUNDED PRECEDING) FROM emp ORDER BY id",
            "100; 500; 500; 900; NULL",
        ),
        ("SELECT LAST_VALUE(id) OVER (ORDER BY id) FROM emp WHERE id < 3 ORDER BY 1", "1; 2"),
        ("SELECT RANK() OVER (ORDER BY 1) FROM emp WHERE id < 3", "1; 1"),
        (
            "SELECT name, RANK() OVER (PARTITION BY dept ORDER BY pay DESC) AS r FROM emp \
             QUALIFY r = 2 ORDER BY 1",
            "Al|2; Ed|2",
        ),
        (
            "SELECT dept, SUM(pay) * 100 / SUM(SUM(pay)) OVER () FROM emp GROUP BY 1 ORDER BY 1",
            "NULL|44; 10|33; 20|22",
        ),
        (
            "SELECT ROW_NUMBER() OVER (ORDER BY id RESET WHEN pay <= LAG(pay) OVER (ORDER BY id)) \
             FROM emp ORDER BY id",
            "1; 2; 1; 2; 3",
        ),
        (
            "SELECT RANK(pay), CSUM(pay, id), MDIFF(pay, 1, id) FROM emp WHERE id < 4 ORDER BY id",
            "3|100|NULL; 1|300|100; 1|500|0",
        ),
    ]);
}

#[test]
fn first_rows() {
    staff().check(&[
        ("SELECT TOP 2 id FROM emp ORDER BY pay, id", "5; 1"),
        ("SELECT id FROM emp ORDER BY pay NULLS LAST, id LIMIT 2 OFFSET 3", "4; 5"),
        ("SELECT TOP 2 WITH TIES pay FROM emp ORDER BY pay DESC", "400; 200; 200"),
        ("SELECT pay FROM emp ORDER BY pay DESC OFFSET 1 FETCH FIRST 1 ROW WITH TIES", "200; 200"),
        ("SELECT TOP 40 PERCENT id FROM emp ORDER BY id", "1; 2"),
        ("SELECT TOP 40.1 PERCENT id FROM emp ORDER BY id", "1; 2; 3"),
        ("SELECT SUM(id) FROM (SELECT TOP 2 id FROM emp ORDER BY id DESC) last_two", "9"),
        ("(SELECT id FROM emp ORDER BY id DESC) LIMIT 1", "5"),
    ]);
}

#[test]
fn samples() {
    staff().check(&[
        (
            "SELECT s, COUNT(*) FROM (SELECT SAMPLEID AS s FROM emp SAMPLE 1, 3) x GROUP BY 1 \
             ORDER BY 1",
            "1|1; 2|3",
        ),
        ("SELECT COUNT(DISTINCT id) FROM (SELECT id FROM emp SAMPLE .4) x", "2"),
        ("SELECT DISTINCT dept FROM emp WHERE id < 3 SAMPLE 2", "10"),
        (
            "SELECT dept, SAMPLEID FROM emp SAMPLE WHEN dept = 10 THEN 1 \
             WHEN dept = 20 THEN .5, .5 END ORDER BY 2",
            "10|1; 20|2; 20|3",
        ),
    ]);
}

#[test]
fn pivot_and_unpivot() {
    staff().check(&[
        (
            "SELECT boss, s_total, p_total FROM (SELECT boss, dept, pay FROM emp WHERE id < 4) e
             PIVOT (SUM(pay) AS total FOR dept IN (10 AS s, 20 AS p)) x ORDER BY 1",
            "NULL|100|NULL; 1|200|200",
        ),
        (
            "SELECT * FROM (SELECT id, dept, pay FROM emp WHERE id > 3) e UNPIVOT (v FOR k IN \
             (dept, pay AS 'wage')) x ORDER BY 1",
            "4|wage|400; 5|dept|20",
        ),
        ("SELECT COUNT(*) FROM emp UNPIVOT INCLUDE NULLS (v FOR k IN (dept, pay)) x", "10"),
    ]);
}

#[test]
fn predicates() {
    staff().check(&[
        ("SELECT id FROM emp WHERE name LIKE ANY ('a%', '%y') ORDER BY 1", "1; 3"),
        ("SELECT id FROM emp WHERE name NOT LIKE ALL ('%d%', '_o') ORDER BY 1", "1; 3"),
        ("SELECT id FROM emp WHERE name (CASESPECIFIC) IN ('al', 'Bo')", "2"),
        ("SELECT id FROM emp WHERE (dept, pay) > (10, 100) ORDER BY 1", "2; 3; 5"),
        ("SELECT id FROM emp WHERE (dept, pay) NOT IN ((10, 100), (20, 200)) ORDER BY 1", "2; 4"),
        ("SELECT id FROM emp WHERE pay NOT BETWEEN 150 AND 300 ORDER BY 1", "1; 4"),
        ("SELECT id FROM emp WHERE (id + 1, id) OVERLAPS (2, 4) ORDER BY 1", "2; 3"),
        (
            "SELECT COUNT(CASE RANDOM(1, 2) WHEN 1 THEN 'a' WHEN 2 THEN 'b' END) \
             FROM generate_series(1, 200)",
            "200",
        ),
    ]);
}

#[test]
fn series() {
    staff().check(&[
        ("SELECT g FROM generate_series(10, 1, -4) AS g ORDER BY 1", "2; 6; 10"),
        ("SELECT COUNT(*) FROM generate_series(2, 1)", "0"),
        (
            "SELECT id, generate_series(1, 2) AS n FROM emp WHERE id < 3 ORDER BY 1, n",
            "1|1; 1|2; 2|1; 2|2",
        ),
        ("SELECT generate_series(1, 3), generate_series(7, 8) ORDER BY 1", "1|7; 2|8; 3|NULL"),
        (
            "SELECT * FROM generate_series(DATE '2024-01-31', DATE '2024-03-30', \
             INTERVAL '1' MONTH) ORDER BY 1",
            "2024-01-31; 2024-02-29",
        ),
    ]);
}

#[test]
fn partition_numbers() {
    let mut db = Db::holding(
        "CREATE TABLE p (k INTEGER, a INTEGER) PRIMARY INDEX (k)
           PARTITION BY (RANGE_N(k BETWEEN 1 AND 30 EACH 10), CASE_N(a < 0, a < 5, NO CASE));
         INSERT INTO p VALUES (25, 3);",
    );
    // The third of three ranges, and the second of three cases: (3 - 1) * 3 + 2.
    db.check(&[("SELECT PARTITION, PARTITION#L1, p.PARTITION#L2, PARTITION#L3 FROM p", "8|3|2|0")]);
}

#[test]
fn a_format_writes_and_reads_text() {
    let mut db = Db::holding(
        "CREATE TABLE d (day DATE FORMAT 'DD/MM/YYYY');
         INSERT INTO d VALUES ('03/02/2024');",
    );
    db.check(&[
        (
            "SELECT day, CAST(day AS CHAR(10)), 'on ' || day FROM d",
            "2024-02-03|03/02/2024|on 03/02/2024",
        ),
        ("SELECT day (FORMAT 'YYYYMM') (CHAR(6)), TRIM(7 (FORMAT '999')) FROM d", "202402|007"),
        ("SELECT CAST('20240203' AS DATE FORMAT 'YYYYMMDD'), 'ab' (UPPERCASE)", "2024-02-03|AB"),
    ]);
}

#[test]
fn unnamed_columns_get_teradata_s_titles() {
    let outcome =
        staff().run("SELECT dept, COUNT(*), MAX(pay), dept + 1, 2 (NAMED two) FROM emp GROUP BY 1");
    let names: Vec<_> = outcome.columns().iter().map(|column| column.name()).collect();
    assert_eq!(names, ["dept", "Count(*)", "Maximum(pay)", "(dept+1)", "two"]);
}

#[test]
fn faults_have_teradata_s_codes() {
    staff().check_errors(&[
        ("SELECT name, SUM(pay) FROM emp GROUP BY dept", 3504),
        ("SELECT dept FROM emp GROUP BY 1 HAVING pay > 0", 3504),
        ("SELECT SUM(pay) OVER () FROM emp GROUP BY dept", 3504),
        ("SELECT (SELECT e.pay) FROM emp e GROUP BY dept", 3504),
        ("SELECT SUM(MAX(pay)) FROM emp", 3568),
        ("SELECT SUM(pay) AS s FROM emp WHERE s > 0", 3569),
        ("SELECT id FROM emp WHERE RANK() OVER (ORDER BY id) = 1", 5479),
        ("SELECT id FROM emp ORDER BY 2", 3637),
        ("SELECT COUNT(*) FROM emp GROUP BY 1", 3883),
        ("SELECT 1, 2 UNION SELECT 1", 3653),
        ("SELECT 1 UNION SELECT 'a'", 3654),
        ("SELECT (SELECT id FROM emp)", 3669),
        ("SELECT dept FROM emp, dept", 3809),
        ("SELECT 1 FROM emp a, emp b JOIN dept d ON a.dept = d.dept", 3782),
        ("SELECT a AS b, b AS a FROM emp", 5628),
        ("SELECT 1 FROM emp, emp", 3706),
        ("WITH a AS (SELECT * FROM b), b AS (SELECT * FROM a) SELECT * FROM a", 3706),
    ]);
}

#[test]
fn a_mistyped_name_is_underlined_and_corrected() {
    let mut db = staff();
    for (sql, wrong, meant) in [
        ("SELECT nmae FROM emp", "nmae", "name"),
        ("SELECT e.lable FROM dept e", "lable", "label"),
        ("SELECT stafff.id FROM emp AS staff", "stafff", "staff"),
        ("WITH totals AS (SELECT 1) SELECT * FROM total", "total", "totals"),
        ("SELECT CUONT(id) FROM emp", "CUONT", "COUNT"),
    ] {
        let error = db.error(sql);
        assert_eq!(error.span().map(|span| &sql[span]), Some(wrong));
        assert_eq!(error.hint(), Some(format!("Did you mean {meant}?").as_str()));
    }
}

#[test]
fn a_request_that_expands_without_bound_is_refused() {
    let mut db = staff();
    let doubling_aliases: String =
        (1..40).map(|n| format!(", a{0} + a{0} AS a{n}", n - 1)).collect();
    db.run("CREATE VIEW v0 AS SELECT id FROM emp");
    for n in 1..11 {
        db.run(&format!(
            "CREATE VIEW v{n} AS SELECT * FROM v{0} UNION ALL SELECT * FROM v{0}",
            n - 1
        ));
    }
    db.check_errors(&[
        (&format!("SELECT id AS a0{doubling_aliases} FROM emp"), 9901),
        ("SELECT * FROM v10 a, v10 b", 9901),
        ("SELECT 1 FROM emp GROUP BY CUBE (id, id, id, id, id, id, id, id, id, id, id)", 9901),
    ]);
    // Each common table is computed once, so this chain is not exponential.
    let chain: String = (1..30)
        .map(|n| format!(", c{n} AS (SELECT * FROM c{0} UNION SELECT * FROM c{0})", n - 1))
        .collect();
    db.check(&[(&format!("WITH c0 AS (SELECT 7 AS n){chain} SELECT * FROM c29"), "7")]);
}

#[test]
fn width_bucket_has_no_more_buckets_than_an_integer_can_number() {
    let mut db = Db::new(1);
    assert_eq!(db.row("SELECT WIDTH_BUCKET(2, 0, 1, 2147483646)"), "2147483647");
    assert_eq!(db.code("SELECT WIDTH_BUCKET(-1, 0, 1, 2147483647)"), 9134);
}
