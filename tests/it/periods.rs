//! PERIOD: its predicates and operators, EXPAND ON and NORMALIZE.

use std::collections::BTreeSet;

use crate::front::Folder;
use crate::support::Db;

const DAY_0: &str = "DATE '2031-05-01'";

/// Every period within five days, with its bounds as numbers.
fn all_periods(amps: usize) -> (Db, Vec<(i32, i32)>) {
    let mut db = Db::new(amps);
    db.run("CREATE TABLE span (b INT, e INT, p PERIOD(DATE)) UNIQUE PRIMARY INDEX (p)");
    let pairs: Vec<_> = (0..5).flat_map(|b| (b + 1..=5).map(move |e| (b, e))).collect();
    for (b, e) in &pairs {
        db.run(&format!(
            "INSERT INTO span VALUES ({b}, {e}, PERIOD({DAY_0} + {b}, {DAY_0} + {e}))"
        ));
    }
    (db, pairs)
}

fn days((begin, end): (i32, i32)) -> BTreeSet<i32> {
    (begin..end).collect()
}

#[test]
fn predicates_agree_with_sets_of_days() {
    type Rule = fn((i32, i32), (i32, i32)) -> bool;
    let rules: [(&str, Rule); 9] = [
        ("OVERLAPS", |a, b| !days(a).is_disjoint(&days(b))),
        ("CONTAINS", |a, b| days(a).is_superset(&days(b))),
        ("NOT CONTAINS", |a, b| !days(a).is_superset(&days(b))),
        ("MEETS", |a, b| a.1 == b.0 || b.1 == a.0),
        ("PRECEDES", |a, b| days(a).last() < days(b).first()),
        ("SUCCEEDS", |a, b| days(a).first() > days(b).last()),
        ("IMMEDIATELY PRECEDES", |a, b| a.1 == b.0),
        ("EQUALS", |a, b| a == b),
        ("<", |a, b| a < b),
    ];
    let (mut db, pairs) = all_periods(3);
    for (word, rule) in rules {
        let matches = pairs.iter().flat_map(|a| pairs.iter().map(move |b| (*a, *b)));
        let expected: Vec<_> = matches
            .filter(|(a, b)| rule(*a, *b))
            .map(|(a, b)| format!("{}|{}|{}|{}", a.0, a.1, b.0, b.1))
            .collect();
        let sql = format!(
            "SEL x.b, x.e, y.b, y.e FROM span x, span y WHERE x.p {word} y.p ORDER BY x.p, y.p"
        );
        assert_eq!(db.rows(&sql), expected, "{word}");
    }
}

#[test]
fn operators_agree_with_their_bounds() {
    let (mut db, _) = all_periods(2);
    let overlap = "x.b < y.e AND y.b < x.e";
    for (word, exists, begin, end) in [
        ("P_INTERSECT", overlap.to_owned(), "GREATEST(x.b, y.b)", "LEAST(x.e, y.e)"),
        ("LDIFF", format!("{overlap} AND x.b < y.b"), "x.b", "y.b"),
        ("RDIFF", format!("{overlap} AND x.e > y.e"), "y.e", "x.e"),
        ("P_NORMALIZE", overlap.replace('<', "<="), "LEAST(x.b, y.b)", "GREATEST(x.e, y.e)"),
    ] {
        let expected =
            format!("CASE WHEN {exists} THEN PERIOD({DAY_0} + {begin}, {DAY_0} + {end}) END");
        let sql = format!(
            "SEL COUNT(*) FROM span x, span y WHERE (x.p {word} y.p) IS NOT DISTINCT FROM \
             {expected}"
        );
        assert_eq!(db.row(&sql), "225", "{word}");
    }
}

#[test]
fn a_period_is_a_key_whatever_its_zone() {
    let mut db = Db::new(4);
    db.script(
        "CREATE TABLE call_log (p PERIOD(TIMESTAMP(0) WITH TIME ZONE)) UNIQUE PRIMARY INDEX (p);
        INSERT INTO call_log VALUES (PERIOD '(2031-05-01 10:00:00+02:00, 2031-05-01 \
        11:00:00+02:00)')",
    );
    let in_utc = "PERIOD '(2031-05-01 08:00:00+00:00, 2031-05-01 09:00:00+00:00)'";
    assert_eq!(
        db.row(&format!("SEL BEGIN(p), INTERVAL(p) MINUTE FROM call_log WHERE p = {in_utc}")),
        "2031-05-01 10:00:00+02:00|60"
    );
    assert_eq!(db.code(&format!("INSERT INTO call_log VALUES ({in_utc})")), 2801);
    assert_eq!(db.code("SEL PERIOD(DATE '2031-05-02', DATE '2031-05-01')"), 9105);
    assert_eq!(
        db.row("SEL PERIOD(DATE '2031-05-02', UNTIL_CHANGED) + INTERVAL '1' MONTH"),
        "('2031-06-02', '9999-12-31')"
    );
}

#[test]
fn expansion_gives_each_day_once_and_moves_no_row() {
    let (mut db, pairs) = all_periods(4);
    let sql = format!("SEL b, e, BEGIN(d) - {DAY_0} FROM span EXPAND ON p AS d ORDER BY 1, 2, 3");
    let expected: Vec<_> =
        pairs.iter().flat_map(|&(b, e)| (b..e).map(move |day| format!("{b}|{e}|{day}"))).collect();
    assert_eq!(db.rows(&sql), expected);
    let plan = db.run(&format!("EXPLAIN {sql}")).explain().unwrap().to_owned();
    assert!(plan.contains("EXPAND") && !plan.contains("redistributed"), "{plan}");
}

#[test]
fn expand_on_a_number_counts_the_columns_of_a_star() {
    let mut db = Db::new(2);
    db.run("CREATE TABLE trip (n INT, booked PERIOD(DATE))");
    db.run(&format!("INS trip (1, PERIOD({DAY_0}, {DAY_0} + 2))"));
    let list = format!("trip.*, PERIOD({DAY_0}, {DAY_0} + 3), PERIOD({DAY_0}, {DAY_0} + 4)");
    let sql = |number: u8| format!("SEL {list} FROM trip EXPAND ON {number} AS d");
    assert_eq!([2, 3, 4].map(|number| db.rows(&sql(number)).len()), [2, 3, 4]);
    assert!(db.error(&sql(5)).to_string().contains("column 5"));
}

#[test]
fn anchors_follow_the_calendar() {
    let mut db = Db::new(2);
    // 2031-05-01 is a Thursday.
    for (by, expected) in [
        ("ANCHOR MONDAY FOR PERIOD '(2031-01-01, 2031-05-13)'", "2031-05-05 2031-05-12"),
        ("ANCHOR QUARTER_END", "2031-06-30 2031-09-30"),
        ("ANCHOR PERIOD QUARTER_BEGIN", "2031-04-01 2031-07-01"),
        ("ANCHOR YEAR_BEGIN", ""),
        ("INTERVAL '2' MONTH", "2031-05-01 2031-07-01 2031-09-01"),
    ] {
        let sql = format!(
            "SEL BEGIN(d) EXPAND ON PERIOD '(2031-05-01, 2031-10-01)' AS d BY {by} ORDER BY 1"
        );
        assert_eq!(db.rows(&sql).join(" "), expected, "{by}");
    }
}

#[test]
fn normalize_joins_runs() {
    let mut db = Db::new(3);
    db.run("CREATE MULTISET TABLE shift (n INT, who CHAR(3), p PERIOD(DATE))");
    for (b, e) in [(0, 6), (1, 2), (1, 2), (4, 7), (7, 8), (9, 10)] {
        db.run(&format!("INS shift ({b}, 'ann', PERIOD({DAY_0} + {b}, {DAY_0} + {e}))"));
    }
    let bounds = format!("SEL BEGIN(p) - {DAY_0}, END(p) - {DAY_0}");
    assert_eq!(
        db.rows(&format!("{bounds} FROM (SEL NORMALIZE who, p FROM shift) d ORDER BY 1")),
        ["0|8", "9|10"]
    );
    let counted = format!(
        "{bounds}, n FROM TABLE (TD_SYSFNLIB.TD_NORMALIZE_OVERLAP(NEW VARIANT_TYPE(shift.who), \
         shift.p)
        RETURNS (who CHAR(3), p PERIOD(DATE), n INT) HASH BY who LOCAL ORDER BY who, p) d \
        ORDER BY 1"
    );
    assert_eq!(db.rows(&counted), ["0|7|4", "7|8|1", "9|10|1"]);
}

#[test]
fn periods_and_documents_survive_every_file() {
    let folder = Folder::new();
    let columns = "(n INT, p PERIOD(TIMESTAMP(0)), j JSON(50) CHARACTER SET UNICODE)";
    let fill = format!(
        "CREATE TABLE t {columns};
        INS t (1, PERIOD '(2031-05-01 10:00:00, 2031-05-02 00:00:00)', '{{\"k\":[1.50,\"ж\"]}}');"
    );
    folder.run(&fill, &["--db", "s.ampsim"]).exits(0);
    for format in ["csv", "json", "parquet", "xlsx"] {
        let script = format!(
            ".EXPORT {format} FILE = 'f.{format}'\nSEL * FROM t;\n.EXPORT RESET
            CREATE VOLATILE TABLE u {columns} ON COMMIT PRESERVE ROWS;\n.LOAD u FROM 'f.{format}'
            SEL CAST(p AS VARCHAR(60)) || j.k[0] || j.k[1] FROM u;"
        );
        folder
            .run(&script, &["--db", "s.ampsim"])
            .exits(0)
            .shows("('2031-05-01 10:00:00', '2031-05-02 00:00:00')1.50ж");
    }
}
