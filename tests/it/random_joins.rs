//! Random joins under every method, held against nested loops over plain vectors.

use ampsim::{Config, JoinMethod};
use proptest::prelude::*;
use proptest::test_runner::{RngAlgorithm, TestRng, TestRunner};

use crate::support::{Db, rows_of};

/// The columns `id`, `k` and `v`. `id` is unique and never NULL.
type Row = [Option<i64>; 3];

const DESIGNS: [&str; 7] = [
    "UNIQUE PRIMARY INDEX (id)",
    "PRIMARY INDEX (k)",
    "PRIMARY INDEX (k, v)",
    "PRIMARY INDEX (v) UNIQUE INDEX (id) INDEX (k)",
    "PRIMARY INDEX (k) PARTITION BY RANGE_N(v BETWEEN 0 AND 3 EACH 2, NO RANGE, UNKNOWN)",
    "PRIMARY INDEX (id) INDEX (k)",
    "NO PRIMARY INDEX",
];
const SWITCHES: [&str; 5] = ["nestedjoin", "mergejoin", "hashjoin", "productjoin", "bnl"];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Inner,
    Left,
    Right,
    Full,
    Exists,
    NotExists,
}

/// A comparison of a column of an earlier table with one of the table being joined.
#[derive(Clone, Copy, Debug)]
struct Test {
    earlier: prop::sample::Index,
    columns: (usize, usize),
    op: &'static str,
}

#[derive(Clone, Debug)]
struct Case {
    tables: Vec<(&'static str, Vec<Row>)>,
    joins: Vec<(Kind, Vec<Test>)>,
    /// A value for `t0.id`, which makes a NESTED join possible.
    first_id: Option<i64>,
    statistics: bool,
    geography: &'static str,
    batch_size: usize,
}

fn case() -> impl Strategy<Value = Case> {
    let value = || prop::option::weighted(0.8, 0..5i64);
    let rows = prop::collection::vec((value(), value()), 0..14).prop_map(|rows| {
        (0..).zip(rows).map(|(id, (k, v))| [Some(id), k, v]).collect::<Vec<Row>>()
    });
    let op = prop::sample::select(&["=", "=", "=", "=", "<", "<>"][..]);
    let column = || prop::sample::select(&[0, 1, 1, 2][..]);
    let test = (any::<prop::sample::Index>(), (column(), column()), op)
        .prop_map(|(earlier, columns, op)| Test { earlier, columns, op });
    use Kind::*;
    let join = (
        prop::sample::select(&[Inner, Inner, Left, Right, Full, Exists, NotExists][..]),
        prop::collection::vec(test, 1..3),
    );
    let tables = prop::collection::vec((prop::sample::select(&DESIGNS[..]), rows), 4);
    let geography = prop::sample::select(&["cheapest", "redistribute", "duplicate"][..]);
    let batch_size = prop::sample::select(&[1, 2, 3, 10, 1024][..]);
    (
        tables,
        prop::collection::vec(join, 1..4),
        prop::option::weighted(0.3, 0..4i64),
        any::<bool>(),
        geography,
        batch_size,
    )
        .prop_map(|(mut tables, mut joins, first_id, statistics, geography, batch_size)| {
            tables.truncate(joins.len() + 1);
            // Subqueries are written in WHERE, so they come after the joins.
            joins.sort_by_key(|(kind, _)| matches!(kind, Exists | NotExists));
            Case { tables, joins, first_id, statistics, geography, batch_size }
        })
}

impl Case {
    fn load(&self, config: Config) -> Db {
        // Blocks of four rows, so that these small tables span several.
        let mut db = Db::with(config.set("block_bytes", "128").set("fetch_rows", "3"));
        for (number, (design, rows)) in self.tables.iter().enumerate() {
            drop(db.run(&format!(
                "CREATE MULTISET TABLE t{number} (id INTEGER NOT NULL, k INTEGER, \
                 v BIGINT) {design}"
            )));
            let values: Vec<String> =
                rows.iter().map(|row| format!("({})", text(row).replace('|', ", "))).collect();
            if !values.is_empty() {
                drop(db.run(&format!("INSERT INTO t{number} VALUES {}", values.join(", "))));
            }
            if self.statistics {
                drop(db.run(&format!(
                    "COLLECT STATISTICS COLUMN (id), COLUMN (k), COLUMN (v) ON t{number}"
                )));
            }
        }
        drop(db.run(&format!(
            "SET join_geography = {}; SET bnl_batch_size = {}",
            self.geography, self.batch_size
        )));
        db
    }

    /// The tables whose columns a join's condition may name.
    fn visible(&self, joined: usize) -> usize {
        1 + self.joins[..joined]
            .iter()
            .filter(|(kind, _)| !matches!(kind, Kind::Exists | Kind::NotExists))
            .count()
    }

    fn sql(&self) -> String {
        let names = ["id", "k", "v"];
        let (mut from, mut conditions) =
            ("t0".to_string(), Vec::from_iter(self.first_id.map(|id| format!("t0.id = {id}"))));
        for (joined, (kind, tests)) in self.joins.iter().enumerate() {
            let table = joined + 1;
            let test = |test: &Test| {
                let earlier = test.earlier.index(self.visible(joined));
                format!(
                    "t{earlier}.{} {} t{table}.{}",
                    names[test.columns.0], test.op, names[test.columns.1]
                )
            };
            let on = tests.iter().map(test).collect::<Vec<_>>().join(" AND ");
            match kind {
                Kind::Exists => {
                    conditions.push(format!("EXISTS (SELECT 1 FROM t{table} WHERE {on})"))
                }
                Kind::NotExists => {
                    conditions.push(format!("NOT EXISTS (SELECT 1 FROM t{table} WHERE {on})"))
                }
                _ => from += &format!(" {kind:?} JOIN t{table} ON {on}"),
            }
        }
        conditions.push("1 = 1".into());
        format!("SELECT * FROM {from} WHERE {}", conditions.join(" AND "))
    }

    fn expected(&self) -> Vec<String> {
        let mut rows: Vec<Vec<Row>> = self.tables[0].1.iter().map(|row| vec![*row]).collect();
        for (joined, (kind, tests)) in self.joins.iter().enumerate() {
            let (table, visible) = (&self.tables[joined + 1].1, self.visible(joined));
            let matches = |left: &[Row], right: &Row| {
                tests.iter().all(|test| {
                    match (
                        left[test.earlier.index(visible)][test.columns.0],
                        right[test.columns.1],
                        test.op,
                    ) {
                        (Some(a), Some(b), "=") => a == b,
                        (Some(a), Some(b), "<") => a < b,
                        (Some(a), Some(b), _) => a != b,
                        _ => false,
                    }
                })
            };
            let mut next = Vec::new();
            for left in &rows {
                let partners: Vec<&Row> =
                    table.iter().filter(|right| matches(left, right)).collect();
                match (kind, partners.is_empty()) {
                    (Kind::Exists, false) | (Kind::NotExists, true) => next.push(left.clone()),
                    (Kind::Exists | Kind::NotExists, _) => {}
                    (Kind::Left | Kind::Full, true) => {
                        next.push([&left[..], &[[None; 3]]].concat())
                    }
                    _ => next
                        .extend(partners.into_iter().map(|right| [&left[..], &[*right]].concat())),
                }
            }
            let unmatched = table.iter().filter(|right| {
                matches!(kind, Kind::Right | Kind::Full)
                    && !rows.iter().any(|left| matches(left, right))
            });
            next.extend(unmatched.map(|right| [vec![[None; 3]; visible], vec![*right]].concat()));
            rows = next;
        }
        rows.retain(|row| self.first_id.is_none() || row[0][0] == self.first_id);
        sorted(rows.iter().map(|row| text(row.as_flattened())).collect())
    }
}

fn text(values: &[Option<i64>]) -> String {
    values
        .iter()
        .map(|value| value.map_or("NULL".into(), |value| value.to_string()))
        .collect::<Vec<_>>()
        .join("|")
}

fn sorted(mut rows: Vec<String>) -> Vec<String> {
    rows.sort();
    rows
}

/// The query with every method on, and then with each alone.
fn under_each_method(sql: &str) -> impl Iterator<Item = String> {
    let alone = |kept| {
        SWITCHES
            .iter()
            .filter(move |switch| *switch != kept)
            .map(|switch| format!("Set(enable_{switch} off) "))
            .collect::<String>()
    };
    std::iter::once(sql.to_string())
        .chain(SWITCHES.iter().map(move |kept| format!("/*+ {}*/ {sql}", alone(kept))))
}

fn for_cases(cases: u32, check: impl Fn(Case)) {
    let config = ProptestConfig {
        cases,
        failure_persistence: None,
        max_shrink_iters: 200,
        ..ProptestConfig::default()
    };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let result = runner.run(&case(), |case| {
        check(case);
        Ok(())
    });
    result.unwrap();
}

#[test]
fn every_method_gives_the_rows_of_plain_nested_loops() {
    let used = std::cell::RefCell::new(Vec::new());
    for_cases(100, |case| {
        let expected = case.expected();
        for amps in [1, 2, 7, 64] {
            let mut db = case.load(Config::default().amps(amps).threads(1));
            for sql in under_each_method(&case.sql()) {
                let outcome = db.run(&sql);
                assert_eq!(sorted(rows_of(&outcome)), expected, "{sql}\non {amps} AMPs");
                used.borrow_mut().extend(outcome.steps().filter_map(|step| step.join_method()));
            }
        }
    });
    use JoinMethod::*;
    for method in [Nested, Merge, Bnl, NestedLoop, Hash, Product] {
        assert!(used.borrow().contains(&method), "no case ran a {method:?} join");
    }
}

#[test]
fn threads_change_no_row_and_no_count() {
    let script = |db: &mut Db| {
        db.script(
            "CREATE MULTISET TABLE sale (id INTEGER NOT NULL, shop INTEGER, price FLOAT) UNIQUE \
             PRIMARY INDEX (id);
             CREATE MULTISET TABLE shop (id INTEGER NOT NULL, town INTEGER) UNIQUE PRIMARY INDEX \
             (id) INDEX (town);
             INSERT INTO sale SELECT n, RANDOM(1, 5000), RANDOM(1, 1000) / 7e0 FROM \
             generate_series(1, 60000) AS g(n);
             INSERT INTO shop SELECT n, RANDOM(1, 40) FROM generate_series(1, 5000) AS g(n)",
        );
        let query = "SELECT town, SUM(price), COUNT(*) FROM sale JOIN shop ON sale.shop = shop.id \
            WHERE town < 30 GROUP BY town";
        let outcomes = under_each_method(query)
            .filter(|sql| sql.contains("enable_productjoin") || sql == query)
            .map(|sql| db.run(&sql));
        outcomes
            .map(|outcome| {
                (rows_of(&outcome), outcome.steps().map(|step| step.per_amp()).collect::<Vec<_>>())
            })
            .collect::<Vec<_>>()
    };
    let [one, four] =
        [1, 4].map(|threads| script(&mut Db::with(Config::default().amps(7).threads(threads))));
    assert_eq!(one, four);

    for_cases(20, |case| {
        let [mut one, mut four] =
            [1, 4].map(|threads| case.load(Config::default().amps(7).threads(threads)));
        for sql in under_each_method(&case.sql()) {
            let (one, four) = (one.run(&sql), four.run(&sql));
            assert_eq!(
                (rows_of(&one), one.per_amp(), one.parsing_engine()),
                (rows_of(&four), four.per_amp(), four.parsing_engine()),
                "{sql}"
            );
        }
    });
}
