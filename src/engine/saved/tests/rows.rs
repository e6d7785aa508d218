//! A mix of every kind of change keeps a table whole, in memory and in its file.

use std::collections::BTreeMap;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{open, run};
use crate::engine::outcome::{Cell, Response, StatementKind};
use crate::engine::session::Session;

/// The table's `id`, with its `k` and `v`.
type Model = BTreeMap<i64, (i64, i64)>;

const INDEXES: [(&str, &str); 4] = [
    ("CREATE INDEX by_k (k) ON t", "DROP INDEX by_k ON t"),
    ("CREATE UNIQUE INDEX by_id (id, k) ON t", "DROP INDEX by_id ON t"),
    ("CREATE INDEX ordered ON t (k, v DESC) INCLUDE (id)", "DROP INDEX ordered ON t"),
    (
        "CREATE JOIN INDEX high AS SELECT v, id FROM t WHERE k > 2 PRIMARY INDEX (v)",
        "DROP JOIN INDEX high",
    ),
];

/// One random write, made to both.
fn write(session: &mut Session, model: &mut Model, random: &mut ChaCha8Rng) {
    let (id, k) = (random.random_range(0..60), random.random_range(0..6));
    match random.random_range(0..5) {
        0 | 1 => {
            let clashes = model.range(id..id + 4).next().is_some();
            let outcome = session.execute(&format!(
                "INSERT INTO t SELECT n, {k}, n * 2 FROM generate_series({id}, {id} + 3) AS g(n)"
            ));
            assert_eq!(outcome.error().is_some(), clashes, "{:?}", outcome.error());
            model.extend((id..id + 4).filter(|_| !clashes).map(|id| (id, (k, id * 2))));
        }
        2 => {
            drop(run(session, &format!("UPDATE t SET v = v + 1, k = (k + 1) MOD 6 WHERE k = {k}")));
            model
                .values_mut()
                .filter(|row| row.0 == k)
                .for_each(|row| *row = ((k + 1) % 6, row.1 + 1));
        }
        3 => {
            drop(run(session, "UPDATE t SET id = 62 - id"));
            *model = model.iter().map(|(id, row)| (62 - id, *row)).collect();
        }
        _ => {
            drop(run(session, &format!("DELETE FROM t WHERE id BETWEEN {id} AND {id} + 5")));
            model.retain(|kept, _| !(id..=id + 5).contains(kept));
        }
    }
}

#[track_caller]
fn administer(
    session: &mut Session,
    work: impl FnOnce(&mut crate::engine::dispatch::Dispatcher) -> crate::error::Result<u64>,
) {
    let outcome = session
        .perform("", |dispatcher| Ok(Response::done(StatementKind::Accepted, work(dispatcher)?)));
    assert_eq!(outcome.error(), None);
}

#[test]
fn writes_rollbacks_index_changes_saves_failures_and_growth_keep_a_table_whole() {
    const QUERIES: [&str; 3] = [
        "SELECT * FROM t ORDER BY id",
        "SELECT v FROM t WHERE k = 3",
        "SELECT k FROM t WHERE id = 9",
    ];
    for seed in 0..6 {
        let random = &mut ChaCha8Rng::seed_from_u64(seed);
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("db");
        let (mut session, mut model, mut has_index) = (open(&path), Model::new(), [false; 4]);
        drop(run(
            &mut session,
            "CREATE MULTISET TABLE t, FALLBACK (id INTEGER NOT NULL, k INTEGER, v BIGINT) UNIQUE \
             PRIMARY INDEX (id)",
        ));
        for turn in 0..100 {
            match random.random_range(0..10) {
                0 => {
                    drop(run(&mut session, "BT"));
                    let mut undone = model.clone();
                    drop(run(&mut session, "UPDATE t SET v = 0, id = id + 100"));
                    undone.clear();
                    write(&mut session, &mut undone, random);
                    drop(session.execute("ABORT"));
                }
                1 => {
                    let index = random.random_range(0..INDEXES.len());
                    drop(run(
                        &mut session,
                        if has_index[index] { INDEXES[index].1 } else { INDEXES[index].0 },
                    ));
                    has_index[index] ^= true;
                }
                2 => {
                    let counts = |session: &mut Session| {
                        QUERIES.map(|sql| run(session, sql).per_amp().to_vec())
                    };
                    let before = counts(&mut session);
                    session.system.store().unwrap().close().unwrap();
                    drop(session);
                    session = open(&path);
                    assert_eq!(counts(&mut session), before, "seed {seed}, turn {turn}");
                    if seed % 2 == 0 {
                        session.system.store().unwrap().defer_syncs();
                    }
                }
                3 => {
                    let amp = random.random_range(0..session.system.amps());
                    administer(&mut session, |dispatcher| dispatcher.amp_down(amp).map(|()| 0));
                    (0..3).for_each(|_| write(&mut session, &mut model, random));
                    assert_eq!(
                        run(&mut session, "SELECT * FROM t").activity_count(),
                        model.len() as u64
                    );
                    administer(&mut session, |dispatcher| dispatcher.amp_up(amp));
                }
                4 => administer(&mut session, |dispatcher| {
                    dispatcher.reconfigure(random.random_range(2..10))
                }),
                _ => write(&mut session, &mut model, random),
            }
            let expected: Vec<Vec<Cell>> = model
                .iter()
                .map(|(id, (k, v))| [*id, *k, *v].map(Cell::Integer).to_vec())
                .collect();
            assert_eq!(
                run(&mut session, QUERIES[0]).rows().collect::<Vec<_>>(),
                expected,
                "seed {seed}, turn {turn}"
            );
            let table = session.catalog().table(None, "t").unwrap().id();
            assert_eq!(
                session.system.lock().runtime.machine.check_table(table),
                Ok(()),
                "seed {seed}, turn {turn}"
            );
        }
    }
}
