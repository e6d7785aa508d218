//! A rewrite must not change which rows an expression is evaluated on, how often, or under which
//! case rule.

use crate::support::Db;

/// `child` has 2,000 rows, of which every tenth has no parent. `parent` has 100.
fn family() -> Db {
    let mut db = Db::new(8);
    db.run("CREATE TABLE parent (id INTEGER NOT NULL, kind INTEGER) UNIQUE PRIMARY INDEX (id)");
    db.run(
        "CREATE TABLE child (id INTEGER NOT NULL, parent_id INTEGER, plain INTEGER, \
         FOREIGN KEY (parent_id) REFERENCES WITH NO CHECK OPTION parent (id)) \
         UNIQUE PRIMARY INDEX (id)",
    );
    db.run("INSERT INTO parent SELECT n, n MOD 50 FROM generate_series(1, 100) g(n)");
    db.run(
        "INSERT INTO child SELECT n, CASE WHEN n MOD 10 > 0 THEN n MOD 100 END, n MOD 100 \
         FROM generate_series(1, 2000) g(n)",
    );
    db
}

#[test]
fn an_expression_does_not_fail_on_rows_that_an_inner_query_removes() {
    let mut db = family();
    // Only the children whose `plain` is 0 have no parent by it.
    let joined = "(SELECT c.id, c.plain FROM child c JOIN parent p ON c.plain = p.id) v";
    assert_eq!(db.rows(&format!("SELECT COUNT(*) FROM {joined} WHERE 99 / plain = 99")), ["20"]);
    let filtered = "(SELECT 99 / plain AS share FROM child WHERE plain <> 0) v";
    assert_eq!(db.rows(&format!("SELECT COUNT(*) FROM {filtered} WHERE share = 99")), ["20"]);
    assert_eq!(
        db.rows(
            "SELECT MAX((SELECT 99 / c.plain FROM child c WHERE c.id = p.id + 100)) FROM parent p \
             WHERE id < 100"
        ),
        ["99"]
    );
}

#[test]
fn a_scalar_subquery_fails_only_for_an_outer_row_that_finds_two() {
    let mut db = family();
    let sql = |filter| {
        format!(
            "SELECT (SELECT c.id FROM child c WHERE c.plain = p.id) FROM parent p WHERE {filter}"
        )
    };
    assert_eq!(db.rows(&sql("id = 100")), ["NULL"]);
    assert_eq!(db.code(&sql("id = 99")), 3669);
}

#[test]
fn a_random_value_is_drawn_once_for_each_row() {
    let mut db = family();
    let drawn = "(SELECT id, RANDOM(1, 1000) AS r FROM child) v";
    assert_eq!(db.rows(&format!("SELECT COUNT(*) FROM {drawn} WHERE r = r + 0")), ["2000"]);
    assert_eq!(
        db.rows(&format!(
            "SELECT COUNT(*) FROM {drawn} WHERE (SELECT COUNT(*) FROM parent WHERE id <= r) = 0"
        )),
        ["0"]
    );
}

#[test]
fn text_that_is_equal_but_spelled_differently_is_kept_apart() {
    let mut db = Db::new(8);
    db.run("CREATE MULTISET TABLE blind (id INTEGER, word VARCHAR(5) NOT CASESPECIFIC)");
    db.run("CREATE MULTISET TABLE exact (id INTEGER, word VARCHAR(5) CASESPECIFIC)");
    db.run("INSERT INTO blind VALUES (1, 'a'), (2, 'A'), (3, 'a  ')");
    db.run("INSERT INTO exact VALUES (1, 'a'), (2, 'A')");
    let mut each = |table, query| db.rows(&format!("SELECT ({query}) FROM {table} o ORDER BY id"));
    assert_eq!(each("exact", "SELECT COUNT(*) FROM blind i WHERE i.word = o.word"), ["2", "1"]);
    assert_eq!(
        each("blind", "SELECT SUM(id) FROM exact i WHERE i.word >= o.word"),
        ["1", "3", "1"]
    );
    assert_eq!(
        each("blind", "SELECT COUNT(*) FROM exact i WHERE i.id <= CHAR_LENGTH(o.word)"),
        ["1", "1", "2"]
    );
    assert_eq!(
        db.rows("SELECT COUNT(*) FROM blind b JOIN exact e ON b.word = e.word WHERE b.word = 'a'"),
        ["3"]
    );
}
