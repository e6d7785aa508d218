//! The shortcuts that keep real time linear. Each must leave the answer and the counts as they are.
//!
//! Most tests compare a query with a twin that has the same plan, but is written so that the
//! shortcut does not apply.

use ampsim::{Config, Counters};

use crate::support::{Db, rows_of};

fn small_blocks(amps: usize) -> Db {
    Db::with(Config::default().amps(amps).threads(1).set("block_bytes", "2000"))
}

#[track_caller]
fn assert_twins(db: &mut Db, query: &str, twin: &str) -> Vec<String> {
    let (outcome, expected) = (db.run(query), db.run(twin));
    assert_eq!(rows_of(&outcome), rows_of(&expected), "{query}");
    assert_eq!(outcome.counters(), expected.counters(), "{query}");
    rows_of(&outcome)
}

fn list(items: impl IntoIterator<Item = String>, separator: &str) -> String {
    items.into_iter().collect::<Vec<_>>().join(separator)
}

#[test]
fn a_long_list_of_rows_has_three_truth_values() {
    let mut db = Db::new(2);
    db.script(
        "CREATE TABLE seat (id INTEGER, line INTEGER, tag VARCHAR(5));
         INSERT INTO seat VALUES (1, 7, 'T7 '), (2, 7, 't8'), (3, NULL, 't9'), (4, NULL, 'x'),
             (5, 40, NULL), (6, 99, NULL), (7, NULL, NULL), (8, 70, 'y'), (9, 0, 'z')",
    );
    let pairs = list((1..=50).map(|n| format!("({n}, 't{n}')")), ", ");
    let pairs = format!("({pairs}, (70, NULL), (id - 9, 'z'))");
    let mut ids = |condition: String| {
        db.rows(&format!("SELECT id FROM seat WHERE {condition} ORDER BY id")).join(" ")
    };
    assert_eq!(ids(format!("(line, tag) IN {pairs}")), "1 9");
    // Row 4 could be (70, NULL).
    assert_eq!(ids(format!("(line, tag) NOT IN {pairs}")), "2 6");
    for op in ["IN", "NOT IN"] {
        assert_eq!(ids(format!("((line, tag) {op} {pairs}) IS NULL")), "3 4 5 7 8");
    }
    assert_eq!(ids(format!("(line, tag (CASESPECIFIC)) IN {pairs}")), "9");
    // The division is never reached where the line is 0.
    let quotients = list((1..=50).map(|n| format!("({n}, {})", 70 / n)), ", ");
    assert_eq!(ids(format!("(line, 70 / line) IN ({quotients})")), "1 2 5");
}

#[test]
fn far_tokens_and_matches_are_found_in_any_order() {
    let mut db = Db::new(2);
    let text = list((1..=300).map(|n| format!("é{n}")), ",;");
    db.script(&format!(
        "CREATE TABLE note (id INTEGER, body VARCHAR(4000) CHARACTER SET UNICODE);
         INSERT INTO note VALUES (0, '{text}'), (1, 'é0,{text}')"
    ));
    let mut count = |condition: &str| {
        db.row(&format!(
            "SELECT COUNT(*) FROM note, generate_series(1, 400) AS g (n) WHERE {condition}"
        ))
    };
    assert_eq!(count("STRTOK(body, ',;', n) = 'é' || TRIM(n - id)"), "601");
    assert_eq!(count("STRTOK(body, ',;', n) IS NULL"), "199");
    assert_eq!(count("id = 0 AND STRTOK(body, ',', n) = ';é' || TRIM(n)"), "299");
    assert_eq!(count("REGEXP_SUBSTR(body, '[0-9]+', 1, n) = TRIM(n - id)"), "601");
    assert_eq!(count("id = 0 AND REGEXP_SUBSTR(body, '[0-9]+', 3, n) = TRIM(n + 1)"), "299");
    // Nine tokens take 4 characters with their delimiters, and ninety take 5.
    assert_eq!(count("id = 0 AND REGEXP_INSTR(body, 'é', 1, n) = 487 + (n - 100) * 6"), "201");
}

#[test]
fn a_set_table_is_charged_for_every_row_of_a_crowded_value() {
    let mut db = small_blocks(2);
    db.script(
        "CREATE SET TABLE visit (site INTEGER, id INTEGER, page VARCHAR(9)) PRIMARY INDEX (site);
         INSERT INTO visit SELECT n MOD 2, n, NULLIF('p' || TRIM(n), 'p5')
             FROM generate_series(1, 3000) AS g (n)",
    );
    for added in 0..120 {
        let counters = db.counters(&format!("INSERT INTO visit VALUES (1, {}, 'new')", -added));
        assert_eq!(counters.row_comparisons, 1500 + added as u64);
    }
    for row in ["1, 2999, 'P2999 '", "0, 2, 'p2'", "1, 5, NULL", "1, -3, 'NEW'", "1, -119, 'new'"] {
        assert_eq!(db.code(&format!("INSERT INTO visit VALUES ({row})")), 2802, "{row}");
    }
    assert_eq!(db.code("UPDATE visit SET id = 4, page = 'p4' WHERE id = 2"), 2802);
    // A changed row does not meet its old self, and a deleted row is no duplicate.
    assert_eq!(db.counters("UPDATE visit SET page = 'P2' WHERE id = 2").row_comparisons, 1499);
    db.script(
        "DELETE FROM visit WHERE id = 7;
         INSERT INTO visit SELECT 1, n, 'p' || TRIM(n) FROM generate_series(7, 9, 2) AS g (n)",
    );
    assert_eq!(db.row("SELECT COUNT(*) FROM visit WHERE id IN (7, 9)"), "2");
}

#[test]
fn every_round_of_a_deep_recursion_pays_for_its_scan() {
    let mut db = small_blocks(3);
    db.script(
        "CREATE TABLE link (id INTEGER NOT NULL, up INTEGER) UNIQUE PRIMARY INDEX (id);
         INSERT INTO link SELECT n, n - 2 FROM generate_series(1, 600) AS g (n)",
    );
    let scan = db.counters("SELECT COUNT(*) FROM link WHERE up < -5").base_reads;
    let joins = [
        "walk JOIN link ON link.up = walk.id",
        "walk LEFT JOIN link ON link.up = walk.id",
        "link RIGHT JOIN walk ON link.up = walk.id AND link.id > walk.id",
    ];
    for settings in ["swap_outer_join = on", "swap_outer_join = off", "enable_hashjoin = off"] {
        db.script(&format!("SET enable_mergejoin = off;\nSET {settings}"));
        for join in joins {
            let mut walk = |rounds: u64| -> Counters {
                let outcome = db.run(&format!(
                    "WITH RECURSIVE walk (id, depth) AS (
                         SELECT id, 0 FROM link WHERE up = 0
                         UNION ALL SELECT link.id, depth + 1 FROM {join} WHERE depth < {rounds})
                     SELECT id FROM walk"
                ));
                let mut ids: Vec<u64> =
                    rows_of(&outcome).iter().map(|id| id.parse().unwrap()).collect();
                ids.sort_unstable();
                assert_eq!(ids, (0..=rounds).map(|depth| 2 * depth + 2).collect::<Vec<_>>());
                *outcome.counters()
            };
            let [three, four, forty] = [3, 4, 40].map(&mut walk);
            let context = format!("{join} with {settings}");
            assert_eq!(forty.base_reads - four.base_reads, 36 * scan, "{context}");
            assert_eq!(forty.rows_read - four.rows_read, 36 * 600, "{context}");
            // A round's work differs a little with the AMP that holds its row.
            let rounds = (forty.cpu_us - four.cpu_us) / (four.cpu_us - three.cpu_us);
            assert!((rounds - 36.0).abs() < 0.5, "{rounds} rounds of {context}");
        }
    }
}

fn readings() -> Db {
    let mut db = small_blocks(3);
    db.script(
        "CREATE MULTISET TABLE reading (id INTEGER, meter INTEGER, taken INTEGER,
             level DECIMAL(9,2), site VARCHAR(9), remark VARCHAR(9)) PRIMARY INDEX (id);
         INSERT INTO reading SELECT n, NULLIF(n MOD 4, 3), NULLIF(n * 7 MOD 61, 5),
             NULLIF(n MOD 13, 0) * 0.25, SUBSTR('abc', 1, 1 + n MOD 3), TRIM(n * n MOD 1009)
         FROM generate_series(1, 160) AS g (n)",
    );
    db
}

/// Runs the query, in which `@` stands for an inequality, under each join method. Its twin hides
/// the inequality by reading both tables on one side of it.
fn assert_inequality_twins(db: &mut Db, query: &str) {
    for method in ["hashjoin", "mergejoin", "productjoin"] {
        for other in ["hashjoin", "mergejoin", "productjoin"] {
            db.script(&format!(
                "SET enable_{other} = {}",
                if other == method { "on" } else { "off" }
            ));
        }
        for op in ["<", "<=", ">", ">="] {
            let plain = format!("b.taken {op} a.taken");
            let hidden = format!("SIGN(b.taken - a.taken) {op} a.taken - a.taken");
            let rows = assert_twins(db, &query.replace('@', &plain), &query.replace('@', &hidden));
            assert!(!rows.is_empty(), "{query}");
        }
    }
}

#[test]
fn an_aggregate_over_an_inequality_pays_for_every_pair() {
    let db = &mut readings();
    for (value, key) in [
        ("MAX(b.level)", "b.meter = a.meter AND"),
        ("MIN(b.remark)", "b.site = a.site AND"),
        ("SUM(b.level * 2) + COUNT(b.level)", "b.meter = a.meter AND"),
        ("AVG(b.level)", "b.site = a.site AND"),
        ("COUNT(*)", ""),
    ] {
        let subquery = format!("SELECT {value} FROM reading b WHERE {key} @");
        assert_inequality_twins(db, &format!("SELECT id, ({subquery}) FROM reading a"));
        for (from, groups) in [("a, reading b", "a.site"), ("b, reading a", "a.remark")] {
            let joined = format!("FROM reading {from} WHERE {key} @");
            assert_inequality_twins(db, &format!("SELECT {groups}, {value} {joined} GROUP BY 1"));
        }
    }
}

#[test]
fn an_aggregate_may_read_the_mark_of_an_exists() {
    let later = "EXISTS (SELECT 1 FROM reading b WHERE b.meter = a.meter AND @)";
    let count = format!("SELECT SUM(CASE WHEN {later} THEN 1 END) FROM reading a");
    assert_inequality_twins(&mut readings(), &count);
}

#[test]
fn a_value_that_matches_nothing_is_never_computed() {
    let mut db = readings();
    // No row comes after those taken at 60.
    let sum = "SELECT SUM(60 / (60 - b.taken)) FROM reading b WHERE b.taken < a.taken";
    assert_eq!(db.row(&format!("SELECT COUNT(({sum})) FROM reading a WHERE taken = 60")), "3");
}

#[test]
fn exists_over_an_inequality_pays_for_the_pairs_that_it_would_try() {
    let db = &mut readings();
    for test in ["EXISTS", "NOT EXISTS", "a.id = 1 OR EXISTS"] {
        for (outer, inner) in [("a.id < 100", "b.id > 0"), ("a.id > 0", "b.id < 100")] {
            let subquery =
                format!("SELECT 1 FROM reading b WHERE b.meter = a.meter AND {inner} AND @");
            assert_inequality_twins(
                db,
                &format!("SELECT id FROM reading a WHERE {outer} AND ({test} ({subquery}))"),
            );
        }
    }
}

#[test]
fn a_lookup_by_name_finds_what_a_search_of_the_whole_view_does() {
    let mut db = Db::new(2);
    db.script(
        r#"CREATE DATABASE yard AS PERM = 1000000;
         CREATE TABLE Crane (id INTEGER NOT NULL, tons INTEGER CHECK (tons > 0))
             UNIQUE PRIMARY INDEX (id);
         CREATE TABLE yard.crane (id INTEGER, model INTEGER REFERENCES ampsim.crane (id));
         CREATE TABLE "ſhip" (id INTEGER, crane INTEGER REFERENCES crane (id));
         CREATE VIEW hook AS SELECT id FROM crane;
         CREATE JOIN INDEX by_tons AS SELECT tons, id FROM crane PRIMARY INDEX (tons);
         COLLECT STATISTICS COLUMN (id) ON yard.crane;
         COLLECT STATISTICS COLUMN (id) ON crane"#,
    );
    let queries = [
        "TablesV WHERE TableName@ = 'CRANE '",
        "TablesV WHERE TableName@ IN ('by_tons', 'ship', 'none') AND DatabaseName@ = 'AMPSIM'",
        "TablesV WHERE TableName@ = 'hook' OR DatabaseName@ = 'yard'",
        "ColumnsV WHERE UPPER(TRIM(TableName@)) = 'SHIP'",
        "ColumnsV WHERE (DatabaseName@, TableName@) IN (('yard', 'crane'), ('ampsim', 'hook'))",
        "IndicesV WHERE 'yard' = DatabaseName@",
        "StatsV WHERE TableName@ = 'crane'",
        "ShowColChecksV WHERE TableName@ = 'crane'",
        "TableSizeV WHERE TableName@ = 'crane'",
        "AllSpaceV WHERE TableName@ IN ('all', 'crane') AND DatabaseName@ = 'yard'",
        "DatabasesV WHERE DatabaseName@ = 'Yard'",
        "UsersV WHERE UserName@ = 'ampsim'",
        "All_RI_ParentsV WHERE ParentTable@ = 'crane'",
        "All_RI_ChildrenV WHERE ChildDB@ = 'yard' AND ChildTable@ = 'crane'",
        "TablesV t JOIN DBC.ColumnsV c ON c.TableName@ = t.TableName WHERE t.TableName@ = 'hook'",
        "TablesV t LEFT JOIN DBC.IndicesV i ON i.TableName@ = t.TableName AND t.TableName@ = \
         'crane'",
        "TablesV t FULL JOIN DBC.IndicesV i ON i.TableName@ = t.TableName AND i.TableName@ = \
         'crane'",
        "TablesV t WHERE NOT EXISTS (SELECT 1 FROM DBC.StatsV s WHERE t.TableName@ = 'crane')",
    ];
    let numbered = "SELECT * FROM (SELECT TableName, RANK() OVER (ORDER BY TableName) AS place
        FROM DBC.TablesV) AS d WHERE TableName@ = 'hook'";
    let queries = queries.map(|query| format!("SELECT * FROM DBC.{query}"));
    for query in queries.iter().map(String::as_str).chain([numbered]) {
        let mut sorted = |suffix: &str| {
            let mut rows = db.rows(&query.replace('@', suffix));
            rows.sort();
            rows
        };
        let found = sorted("");
        assert!(!found.is_empty(), "{query}");
        assert_eq!(found, sorted(" || ''"), "{query}");
    }
}

#[test]
fn a_lookup_by_name_handles_no_row_of_another_table() {
    let mut db = Db::new(2);
    db.script("CREATE TABLE dock (id INTEGER, depth INTEGER)");
    let lookups = [
        "SELECT ColumnName FROM DBC.ColumnsV WHERE DatabaseName = DATABASE AND TableName = 'dock'",
        "SELECT ColumnName FROM DBC.TablesV t JOIN DBC.ColumnsV c ON c.TableName = t.TableName
         WHERE TRIM(t.TableName) IN ('dock', 'quay')",
    ];
    let alone = lookups.map(|lookup| db.counters(lookup));
    db.script(&list((0..20).map(|n| format!("CREATE TABLE berth{n} (id INTEGER)")), ";\n"));
    assert_eq!(lookups.map(|lookup| db.counters(lookup)), alone);
}
