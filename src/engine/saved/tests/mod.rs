//! A system that is reopened from its file is the one that was left, and damage is refused.

mod definitions;
mod rows;

use std::fs;
use std::path::Path;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{Access, Store};
use crate::engine::outcome::{Cell, Outcome};
use crate::engine::session::{Config, Session, System};

fn new_system() -> System {
    let config = Config::default().amps(4).threads(1).set("block_bytes", "200");
    System::new(config.set("clock", "2026-03-04 05:06:07")).unwrap()
}

fn open(path: &Path) -> Session {
    Store::open(path, Access::ReadWrite, new_system()).unwrap().session()
}

#[track_caller]
fn run(session: &mut Session, sql: &str) -> Outcome {
    session.execute(sql).into_result().unwrap_or_else(|error| panic!("{sql}: {error}"))
}

#[test]
fn a_file_that_is_cut_or_has_a_flipped_bit_is_refused_or_gives_the_same_rows() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("db");
    let mut session = open(&path);
    for sql in [
        "CREATE TABLE t (id INTEGER NOT NULL, name VARCHAR(9)) UNIQUE PRIMARY INDEX (id) \
         INDEX (name)",
        "INSERT INTO t VALUES (1, 'one'), (2, NULL), (3, 'three')",
        "COLLECT STATISTICS COLUMN (name) ON t",
        "UPDATE t SET name = 'last' WHERE id = 3",
    ] {
        drop(run(&mut session, sql));
    }
    let rows = |session: &mut Session| -> Vec<Vec<Cell>> {
        run(session, "SELECT * FROM t ORDER BY 1").rows().collect()
    };
    let expected = rows(&mut session);
    let as_if_killed = fs::read(&path).unwrap();
    drop(session);
    let (random, like) = (&mut ChaCha8Rng::seed_from_u64(1), new_system());
    for whole in [fs::read(&path).unwrap(), as_if_killed] {
        let is_refused = |bytes: &[u8]| {
            fs::write(&path, bytes).unwrap();
            let opened = Store::read(&path, &like);
            assert_eq!(fs::read(&path).unwrap(), bytes);
            opened.map(|system| assert_eq!(rows(&mut system.session()), expected)).is_err()
        };
        assert!(!is_refused(&whole));
        // Most of a page is unused, and is zero.
        let used: Vec<usize> = (0..whole.len()).filter(|at| whole[*at] != 0).collect();
        let mut refusals = 0;
        for _ in 0..200 {
            let at = used[random.random_range(0..used.len())];
            let mut flipped = whole.clone();
            flipped[at] ^= 1 << random.random_range(0..8);
            refusals += usize::from(is_refused(&flipped)) + usize::from(is_refused(&whole[..at]));
        }
        assert!(refusals > 200, "{refusals} refusals");
    }
}

#[test]
fn the_file_does_not_grow_with_the_number_of_commits() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("db");
    let mut session = open(&path);
    drop(run(
        &mut session,
        "CREATE TABLE t AS (SELECT n, 0 AS v FROM generate_series(1, 500) AS g (n)) WITH DATA",
    ));
    let mut size_after = |commits| {
        (0..commits).for_each(|_| drop(run(&mut session, "UPDATE t SET v = 1 - v")));
        fs::metadata(&path).unwrap().len()
    };
    let (early, late) = (size_after(10), size_after(150));
    assert!(late <= 2 * early, "{early} bytes, and then {late}");
}
