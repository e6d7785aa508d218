//! A condition keeps its place where moving it would draw again, fail, or see another spelling.

use crate::support::Db;

#[test]
fn a_row_of_a_random_sample_has_all_its_partners_or_none() {
    let mut db = Db::holding(
        "CREATE TABLE a (k INTEGER NOT NULL) UNIQUE PRIMARY INDEX (k);
         INSERT INTO a SELECT n FROM generate_series(1, 20000) AS g (n);",
    );
    for (sample, partners) in [
        ("SELECT a.k FROM a JOIN a b ON a.k = b.k WHERE RANDOM(0, 1) = 1", 10),
        ("SELECT a.k FROM a JOIN a b ON a.k = b.k AND RANDOM(0, 1) = 1", 10),
        ("SELECT a.k FROM a LEFT JOIN a b ON a.k = b.k + 1 WHERE RANDOM(0, b.k) >= b.k / 2", 10),
        ("SELECT k FROM a WHERE RANDOM(0, 1) = 1", 200),
    ] {
        let counts = db.rows(&format!(
            "SELECT DISTINCT COUNT(*) FROM ({sample}) d \
             JOIN (SELECT n MOD 15 + 1 AS k FROM generate_series(1, 15 * {partners}) AS g (n)) c \
             ON c.k = d.k GROUP BY d.k"
        ));
        assert_eq!(counts, [partners.to_string()], "{sample}");
    }
    assert_eq!(db.code("SELECT k FROM a WHERE (k, k) = (SELECT k, k FROM a SAMPLE 1)"), 9900);
}

#[test]
fn nothing_divides_by_a_zero_that_a_derived_table_drops() {
    let mut db = Db::holding(
        "CREATE TABLE a (k INTEGER, x INTEGER);
         CREATE TABLE b (k INTEGER, y INTEGER CHECK (y > 0));
         INSERT INTO a VALUES (1, 5), (2, 0);
         INSERT INTO b VALUES (1, 2), (3, 2);",
    );
    for query in [
        "SELECT x FROM (SELECT a.x, b.y FROM a JOIN b ON a.k = b.k) d WHERE 10 / x = y",
        "SELECT DISTINCT x FROM (SELECT a.x FROM a JOIN b ON a.k = b.k) d \
         LEFT JOIN b c ON 10 / d.x = c.y WHERE COALESCE(c.k, 1) > 0",
        "SELECT x FROM (SELECT x FROM a WHERE k IN (SELECT k FROM b)) d \
         WHERE 10 / x IN (SELECT y FROM b)",
        "SELECT x FROM (SELECT a.x FROM a JOIN b ON a.k + 0 = b.k) d WHERE 10 / x > 0 \
         UNION ALL SELECT k FROM b WHERE y < 0",
    ] {
        assert_eq!(db.rows(query), ["5"], "{query}");
    }
}

#[test]
fn equal_values_keep_their_own_zones_and_bytes() {
    let mut db = Db::holding(
        "CREATE MULTISET TABLE p (k INTEGER, d PERIOD(TIMESTAMP(0) WITH TIME ZONE));
         INSERT INTO p VALUES \
           (1, PERIOD(TIMESTAMP '2020-01-01 10:00:00+00:00', TIMESTAMP '2020-01-02 10:00:00+00:00')), \
           (2, PERIOD(TIMESTAMP '2020-01-01 12:00:00+02:00', TIMESTAMP '2020-01-02 12:00:00+02:00'));
         CREATE TABLE s (h INTEGER);
         INSERT INTO s VALUES (0), (1), (2);
         CREATE TABLE parent (k VARBYTE(4) NOT NULL PRIMARY KEY);
         CREATE TABLE child (k VARBYTE(4) REFERENCES parent (k));
         INSERT INTO parent VALUES ('01'XB);
         INSERT INTO child VALUES ('0100'XB);",
    );
    let hours = "SELECT COUNT(*) FROM s WHERE h <= EXTRACT(TIMEZONE_HOUR FROM BEGIN(d))";
    assert_eq!(db.rows(&format!("SELECT k, ({hours}) FROM p ORDER BY 1")), ["1|1", "2|3"]);
    let peers = "SELECT k, COUNT(*) OVER (PARTITION BY d) FROM p \
        QUALIFY CAST(d AS VARCHAR(60)) LIKE '%+02%'";
    assert_eq!(db.row(peers), "2|2");
    assert_eq!(db.row("SELECT BYTES(q.k) FROM child c JOIN parent q ON c.k = q.k"), "1");
    db.error("(SELECT h FROM s ORDER BY h) FETCH FIRST 1 ROWS WITH TIES");
}
