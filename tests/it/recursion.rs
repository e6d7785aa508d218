//! The set operators of a recursive query: which rows are its seed, and which duplicates go.

use crate::support::Db;

const STEP: &str = "SELECT n + 1 FROM r WHERE n < 3";

fn query(definition: &str) -> String {
    format!(
        "WITH RECURSIVE r (n) AS ({}) SELECT n FROM r ORDER BY n",
        definition.replace("step", STEP)
    )
}

#[test]
fn a_seed_is_any_set_operation_and_the_rounds_keep_their_duplicates() {
    let mut db = Db::new(3);
    db.script("CREATE MULTISET TABLE s (n INTEGER);\nINSERT INTO s VALUES (1), (1), (2);\n");
    for (definition, expected) in [
        ("SELECT n FROM s UNION SELECT 3 UNION ALL step", "1 2 2 3 3 3"),
        ("(SELECT n FROM s UNION SELECT 3) UNION ALL step", "1 2 2 3 3 3"),
        ("SELECT n FROM s UNION SELECT 2 UNION ALL SELECT 2 UNION ALL step", "1 2 2 2 3 3 3"),
        ("SELECT n FROM s EXCEPT SELECT 2 UNION ALL step", "1 2 3"),
        ("SELECT n FROM s EXCEPT ALL SELECT 1 UNION ALL step", "1 2 2 3 3"),
        ("SELECT n FROM s INTERSECT SELECT n FROM s UNION ALL step", "1 2 2 3 3"),
        ("SELECT 2 UNION ALL (SELECT n FROM s UNION SELECT 1) UNION ALL step", "1 2 2 2 3 3 3"),
        ("SELECT 1 UNION ALL step UNION ALL SELECT 2", "1 2 2 3 3"),
        ("SELECT 1 UNION ALL (SELECT 2 UNION ALL step)", "1 2 2 3 3"),
        ("SELECT 2 UNION ALL (step UNION ALL step)", "2 3 3"),
        ("((SELECT 2 UNION ALL step) UNION ALL step)", "2 3 3"),
        ("SELECT n FROM s UNION step", "1 2 3"),
        ("SELECT n FROM s UNION ALL step UNION SELECT 0", "0 1 2 3"),
        ("SELECT 2.5 UNION ALL SELECT 2.25 UNION ALL step", "2.25 2.50 3.25 3.50"),
        ("SELECT 2.5 UNION ALL step UNION ALL SELECT 2.25", "2.25 2.50 3.25 3.50"),
    ] {
        assert_eq!(db.rows(&query(definition)).join(" "), expected, "{definition}");
    }
}

#[test]
fn operators_that_a_round_cannot_apply_are_refused() {
    let mut db = Db::new(1);
    for definition in [
        "SELECT 1 UNION step UNION ALL SELECT 1",
        "SELECT 1 UNION ALL (SELECT 2 UNION step)",
        "SELECT 1 UNION ALL step EXCEPT SELECT 2",
    ] {
        assert_eq!(db.code(&query(definition)), 9900, "{definition}");
    }
}
