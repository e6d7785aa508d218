//! Every rewritten query must give the rows that SQLite gives, which runs a subquery once for each
//! row.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rusqlite::types::ValueRef;

use crate::support::Db;

/// `t` and `s` have NULLs and repeats in every column but `id`, `n` has no NULL, and `e` no row.
const TABLES: [(&str, &str, &str); 4] = [
    ("t", "", "(1,1,1),(2,1,2),(3,2,NULL),(4,NULL,3),(5,3,0),(6,NULL,NULL),(7,4,4),(8,1,1)"),
    ("s", "", "(1,1,2),(2,1,2),(3,2,1),(4,2,NULL),(5,NULL,3),(6,3,3),(7,5,0)"),
    ("n", " NOT NULL", "(1,1,1),(2,1,3),(3,3,0),(4,6,2)"),
    ("e", "", ""),
];

struct Engines {
    ours: Db,
    sqlite: rusqlite::Connection,
}

impl Engines {
    fn new() -> Self {
        let (mut ours, sqlite) = (Db::new(4), rusqlite::Connection::open_in_memory().unwrap());
        for (name, rule, rows) in TABLES {
            let create = format!(
                "CREATE TABLE {name} (id INTEGER NOT NULL PRIMARY KEY, a INTEGER{rule}, \
                 b INTEGER{rule})"
            );
            let insert = (!rows.is_empty()).then(|| format!("INSERT INTO {name} VALUES {rows}"));
            for sql in [create].into_iter().chain(insert) {
                ours.run(&sql);
                sqlite.execute(&sql, []).unwrap();
            }
        }
        Engines { ours, sqlite }
    }

    /// `reference` says the same in SQLite's dialect.
    fn check_against(&mut self, sql: &str, reference: &str) {
        let mut statement =
            self.sqlite.prepare(reference).unwrap_or_else(|error| panic!("{reference}: {error}"));
        let width = statement.column_count();
        let cell =
            |value: ValueRef| value.as_i64().map_or("NULL".to_owned(), |value| value.to_string());
        let expected = statement.query_map([], |row| {
            Ok((0..width).map(|at| cell(row.get_ref_unwrap(at))).collect::<Vec<_>>().join("|"))
        });
        let mut expected: Vec<String> = expected.unwrap().map(Result::unwrap).collect();
        let mut rows = self.ours.rows(sql);
        expected.sort();
        rows.sort();
        assert_eq!(rows, expected, "{sql}");
    }

    fn check(&mut self, sql: &str) {
        self.check_against(sql, sql);
    }

    /// As a filter, as a negated one, under an OR, and for all three truth values.
    fn check_condition(&mut self, condition: &str, reference: &str) {
        for query in [
            "SELECT id FROM t WHERE #",
            "SELECT id FROM t WHERE NOT (#)",
            "SELECT id FROM t WHERE t.id = 1 OR (#)",
            "SELECT id, CASE WHEN # THEN 1 WHEN NOT (#) THEN 0 END FROM t",
        ] {
            self.check_against(&query.replace('#', condition), &query.replace('#', reference));
        }
    }
}

#[test]
fn in_keeps_its_rules_for_null() {
    let mut engines = Engines::new();
    for table in ["s", "n", "e"] {
        for correlation in ["", " WHERE x.b = t.b", " WHERE x.b > t.b"] {
            for (tested, listed) in [
                ("t.a", "x.a"),
                ("t.id", "x.a"),
                ("(t.a, t.b)", "x.a, x.b"),
                ("(t.id, t.b)", "x.id, x.b"),
            ] {
                let condition =
                    format!("{tested} IN (SELECT {listed} FROM {table} x{correlation})");
                engines.check_condition(&condition, &condition);
            }
        }
    }
}

#[test]
fn any_and_all_follow_their_definitions() {
    let mut engines = Engines::new();
    for table in ["s", "n", "e"] {
        for filter in ["1 = 1", "x.b = t.b"] {
            for (op, opposite) in [("<", ">="), (">=", "<"), ("<>", "=")] {
                let some = |test: String| {
                    format!("EXISTS (SELECT 1 FROM {table} x WHERE {filter} AND {test})")
                };
                let (hit, unknown) =
                    (some(format!("t.a {op} x.a")), some(format!("(t.a {op} x.a) IS NULL")));
                let any = format!("(CASE WHEN {hit} THEN 1 WHEN NOT {unknown} THEN 0 END)");
                let list = format!("(SELECT x.a FROM {table} x WHERE {filter})");
                engines.check_condition(&format!("t.a {op} ANY {list}"), &any);
                engines
                    .check_condition(&format!("t.a {opposite} ALL {list}"), &format!("NOT {any}"));
            }
        }
    }
}

#[test]
fn correlation_crosses_every_operator() {
    let mut engines = Engines::new();
    for value in [
        "SELECT COUNT(*) FROM s WHERE s.a = t.a",
        "SELECT COUNT(*) + 10 FROM s WHERE s.a < t.a",
        "SELECT COUNT(*) FROM s WHERE s.a = t.a HAVING COUNT(*) <> 1",
        "SELECT COUNT(*) FROM s WHERE t.a IS NULL",
        "SELECT COUNT(DISTINCT s.b) FROM s WHERE s.a = t.a OR t.a IS NULL",
        "SELECT SUM(s.b * t.b) FROM s WHERE s.a = t.a",
        "SELECT COALESCE(s.b, 9) FROM s WHERE s.id = t.id",
        "SELECT t.a FROM s WHERE s.id = t.b",
        "SELECT t.a + 1",
        "SELECT s.id FROM s WHERE s.a = t.a ORDER BY s.id DESC LIMIT 1",
        "SELECT s.id FROM s WHERE s.a >= t.a ORDER BY s.id LIMIT 1 OFFSET 1",
        "SELECT MAX(c) FROM (SELECT COUNT(*) AS c FROM s WHERE s.a <= t.a GROUP BY s.b) g",
        "SELECT SUM(c + 1) FROM (SELECT COUNT(*) AS c FROM s WHERE s.a = t.a) g",
        "SELECT MAX(r) FROM (SELECT RANK() OVER (ORDER BY s.id) AS r FROM s WHERE s.a = t.a) w",
        "SELECT SUM(v) FROM (SELECT t.b AS v FROM n) o",
        "SELECT SUM(v) FROM (SELECT s.b AS v FROM s WHERE s.a = t.a UNION ALL SELECT n.b FROM n) u",
        "SELECT COUNT(*) FROM (SELECT s.b FROM s WHERE s.a = t.a UNION SELECT n.b FROM n WHERE n.a \
         > t.b) u",
        "SELECT COUNT(*) FROM (SELECT s.a FROM s EXCEPT SELECT n.a FROM n WHERE n.b = t.b) u",
        "SELECT COUNT(n.id) * 100 + COUNT(*) FROM s LEFT JOIN n ON n.a = s.a AND n.b = t.b",
        "SELECT COUNT(n.id) * 100 + COUNT(*) FROM s FULL JOIN n ON n.a = s.a AND n.b > t.b",
        "SELECT COUNT(*) FROM s WHERE NOT EXISTS (SELECT 1 FROM n WHERE n.a = s.a AND n.b = t.b)",
        "SELECT SUM((SELECT COUNT(*) FROM n WHERE n.a = s.a AND n.b < t.b)) FROM s",
        "SELECT COUNT(*) FROM s WHERE s.a NOT IN (SELECT n.a + t.a FROM n)",
    ] {
        engines.check(&format!("SELECT id, ({value}) FROM t"));
        engines
            .check(&format!("SELECT t.id, o.id FROM t, n o WHERE t.b = o.b AND o.id >= ({value})"));
    }
}

#[test]
fn conditions_move_only_where_the_answer_stays() {
    let mut engines = Engines::new();
    for kind in ["INNER", "LEFT", "RIGHT", "FULL"] {
        for on in ["", " AND t.b = 1", " AND v.b = 2", " AND t.a IN (1, 2)", " AND 1 = 0"] {
            for filter in [
                "1 = 1",
                "t.a = 1",
                "v.a > 1",
                "v.b IS NULL",
                "v.c = 7",
                "(t.b = 1 AND v.b = 2) OR (t.b = 0 AND v.b = 3)",
            ] {
                engines.check(&format!(
                    "SELECT t.id, v.id, v.c FROM t {kind} \
                     JOIN (SELECT id, a, b, COALESCE(b, 7) AS c FROM s) v ON t.a = v.a{on} \
                     WHERE {filter}"
                ));
            }
        }
    }
    for sql in [
        "SELECT * FROM (SELECT a, b, RANK() OVER (PARTITION BY a ORDER BY id) AS r FROM t) w \
         WHERE a = 1 AND b = 1",
        "SELECT * FROM (SELECT id FROM t ORDER BY id LIMIT 3) l WHERE id > 1",
        "SELECT * FROM (SELECT COUNT(*) AS c FROM t WHERE a > 2 AND a < 1) g",
        "SELECT * FROM (SELECT COUNT(*) AS c FROM t) g WHERE 1 = 0",
        "SELECT * FROM (SELECT a, 1 AS k FROM t UNION ALL SELECT b, 2 FROM s) u WHERE k = 2 \
         AND a >= 2",
        "SELECT COUNT(*) FROM (SELECT a FROM t UNION ALL SELECT a FROM s LIMIT 6 OFFSET 7) u",
        "SELECT id FROM t WHERE NOT (a = 1 OR a = 2 OR a = NULL)",
        "SELECT id FROM t WHERE a >= 2 AND a <= 2 AND a IN (1, 2)",
        "SELECT COUNT(DISTINCT a), SUM(DISTINCT a), COUNT(*), SUM(b), MIN(b) FROM t",
        "SELECT COUNT(DISTINCT a), COUNT(*), SUM(b) FROM e",
        "SELECT b, COUNT(DISTINCT a), COUNT(a) FROM t GROUP BY b",
        "SELECT a, COUNT(DISTINCT a), COUNT(DISTINCT b) FROM t GROUP BY a",
        "SELECT t.id FROM t LEFT JOIN s ON s.a = t.a",
        "SELECT DISTINCT t.id FROM t JOIN s ON s.a = t.a",
    ] {
        engines.check(sql);
    }
}

/// Writes conditions whose subqueries name any of the tables around them.
struct Generator {
    random: ChaCha8Rng,
    aliases: Vec<String>,
    next_alias: usize,
}

impl Generator {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices.choose(&mut self.random).unwrap()
    }

    fn column(&mut self) -> String {
        format!(
            "{}.{}",
            self.aliases.choose(&mut self.random).unwrap().clone(),
            self.pick(&["id", "a", "a", "b"])
        )
    }

    /// `@` in `select` stands for the subquery's own table.
    fn subquery(&mut self, select: &str, depth: u32) -> String {
        self.next_alias += 1;
        let (table, alias) =
            (self.pick(&["t", "s", "s", "n", "e"]), format!("x{}", self.next_alias));
        self.aliases.push(alias.clone());
        let link = format!(
            "{alias}.{} {} {}",
            self.pick(&["a", "b"]),
            self.pick(&["=", "=", "<"]),
            self.column()
        );
        let filter =
            format!("{link} {} {}", self.pick(&["AND", "AND", "OR"]), self.condition(depth - 1));
        self.aliases.pop();
        format!("(SELECT {} FROM {table} {alias} WHERE {filter})", select.replace('@', &alias))
    }

    fn condition(&mut self, depth: u32) -> String {
        let (column, op) = (self.column(), self.pick(&["=", "<>", "<", ">="]));
        let not = self.pick(&["", "NOT "]);
        match self.random.random_range(if depth == 0 { 0..3 } else { 2..8 }) {
            0 => format!("{column} {op} {}", self.random.random_range(0..4)),
            1 => format!("{column} IS {not}NULL"),
            2 => format!("{column} {op} {}", self.column()),
            3 => format!("{not}EXISTS {}", self.subquery("*", depth)),
            4 => format!("{column} {not}IN {}", self.subquery("@.b", depth)),
            5 => {
                let total = self.pick(&["COUNT(*)", "MAX(@.b)", "COUNT(DISTINCT @.a)"]);
                format!("{column} {op} {}", self.subquery(total, depth))
            }
            _ => {
                let connective = self.pick(&["AND", "OR"]);
                format!(
                    "{not}({} {connective} {})",
                    self.condition(depth - 1),
                    self.condition(depth - 1)
                )
            }
        }
    }
}

#[test]
fn random_nested_subqueries_agree_with_sqlite() {
    let mut engines = Engines::new();
    let aliases = vec!["t".to_owned(), "s".to_owned()];
    let mut generator = Generator { random: ChaCha8Rng::seed_from_u64(1), aliases, next_alias: 0 };
    for _ in 0..200 {
        let kind = generator.pick(&["INNER", "LEFT", "FULL"]);
        let (on, filter) = (generator.condition(0), generator.condition(3));
        engines.check(&format!(
            "SELECT t.id, s.id FROM t {kind} JOIN s ON t.a = s.a AND {on} WHERE {filter}"
        ));
    }
}
