//! Several sessions of one system: what they share, and what is each one's own.

use std::sync::Barrier;

use ampsim::{Config, System};

use crate::support::Db;

const LOCKED: u16 = 7423;
const DEADLOCK: u16 = 2631;
const CANCELLED: u16 = 9903;
const NO_SUCH_OBJECT: u16 = 3807;

fn two_sessions() -> (Db, Db) {
    let system = System::new(Config::default().amps(3).threads(1)).unwrap();
    (Db(system.session()), Db(system.session()))
}

#[test]
fn sessions_on_two_threads_see_committed_tables_and_not_each_others_volatile_ones() {
    let (system, barrier) = (System::new(Config::default().amps(4)).unwrap(), Barrier::new(2));
    let work = |me: &str, other: &str, number: u32| {
        let mut db = Db(system.session());
        db.script(&format!(
            "CREATE TABLE kept_{me} (n INTEGER);
             CREATE VOLATILE TABLE scratch_{me} (n INTEGER) ON COMMIT PRESERVE ROWS;
             CREATE VOLATILE TABLE scratch (n INTEGER) ON COMMIT PRESERVE ROWS;
             INSERT INTO scratch VALUES ({number});"
        ));
        (1..=100).for_each(|n| drop(db.run(&format!("INSERT INTO kept_{me} VALUES ({n})"))));
        barrier.wait();
        assert_eq!(db.row(&format!("SELECT SUM(n) FROM kept_{other}")), "5050");
        assert_eq!(db.code(&format!("SELECT * FROM scratch_{other}")), NO_SUCH_OBJECT);
        assert_eq!(db.row("SELECT n FROM scratch"), number.to_string());
    };
    std::thread::scope(|threads| {
        threads.spawn(|| work("a", "b", 1));
        threads.spawn(|| work("b", "a", 2));
    });
}

#[test]
fn the_default_database_and_settings_belong_to_a_session_and_outlast_a_rollback() {
    let (mut a, mut b) = two_sessions();
    a.script(
        "CREATE DATABASE shop AS PERM = 1000000;\nBT;\nDATABASE shop;\nSET spill = off;\nROLLBACK",
    );
    assert_eq!((a.row("SELECT DATABASE"), a.row("SHOW spill")), ("shop".into(), "off".into()));
    assert_eq!((b.row("SELECT DATABASE"), b.row("SHOW spill")), ("ampsim".into(), "on".into()));
    drop(b.run("DROP DATABASE shop"));
    assert_eq!(a.row("SELECT DATABASE"), "ampsim");
}

#[test]
fn each_session_has_its_own_rows_in_a_global_temporary_table() {
    let (mut a, mut b) = two_sessions();
    a.script(
        "CREATE GLOBAL TEMPORARY TABLE cart (n INTEGER) UNIQUE INDEX (n) ON COMMIT PRESERVE ROWS;
         INSERT INTO cart VALUES (1), (2);
         BT;
         INSERT INTO cart VALUES (3);",
    );
    b.script("INSERT INTO cart VALUES (2), (40)");
    assert_eq!(a.row("SELECT SUM(n) FROM cart"), "6");
    a.script("ROLLBACK");
    assert_eq!(
        (a.row("SELECT SUM(n) FROM cart"), b.row("SELECT SUM(n) FROM cart")),
        ("3".into(), "42".into())
    );
    assert_eq!(a.code("DROP TABLE cart"), LOCKED);
    drop(b);
    drop(a.run("DROP TABLE cart"));
}

#[test]
fn two_open_transactions_end_each_its_own_way() {
    let (mut a, mut b) = two_sessions();
    a.script(
        "CREATE TABLE x (n INTEGER);\nCREATE TABLE y (n INTEGER);\nBT;\nINSERT INTO x VALUES (1)",
    );
    b.script("BT;\nINSERT INTO y VALUES (2)");
    a.script("INSERT INTO x VALUES (3);\nROLLBACK");
    b.script("INSERT INTO y VALUES (4);\nET");
    assert_eq!(a.row("SELECT (SELECT COUNT(*) FROM x), (SELECT SUM(n) FROM y)"), "0|6");
}

#[test]
fn a_wait_blocks_its_thread_until_the_holder_commits_or_it_is_cancelled() {
    let (mut a, mut b) = two_sessions();
    a.script("CREATE TABLE x (n INTEGER);\nBT;\nINSERT INTO x VALUES (1)");
    assert_eq!(b.code("LOCKING x FOR READ NOWAIT SELECT * FROM x"), LOCKED);
    let cancel = b.0.cancel_handle();
    std::thread::scope(|threads| {
        let waiter = threads.spawn(|| b.code("SELECT * FROM x"));
        while !waiter.is_finished() {
            cancel.cancel();
        }
        assert_eq!(waiter.join().unwrap(), CANCELLED);
    });
    std::thread::scope(|threads| {
        let waiter = threads.spawn(|| b.row("SELECT SUM(n) FROM x"));
        a.script("INSERT INTO x VALUES (2);\nET");
        assert_eq!(waiter.join().unwrap(), "3");
    });
}

#[test]
fn transfers_on_many_threads_keep_the_total() {
    let system = System::new(Config::default().amps(3).threads(1)).unwrap();
    let mut db = Db(system.session());
    db.script(
        "CREATE TABLE purse (id INTEGER NOT NULL, coins INTEGER) UNIQUE PRIMARY INDEX (id);
         INSERT INTO purse SELECT n, 100 FROM generate_series(0, 3) AS g (n);",
    );
    let transfer = |session: &mut ampsim::Session, from: usize, to: usize| {
        let add = |id, coins| format!("UPDATE purse SET coins = coins + {coins} WHERE id = {id}");
        let requests = ["BT".to_owned(), add(from, -7), add(to, 7), "ET".to_owned()];
        requests.iter().try_for_each(|sql| session.execute(sql).into_result().map(drop))
    };
    std::thread::scope(|threads| {
        for client in 0..6 {
            let mut db = Db(system.session());
            threads.spawn(move || {
                for turn in 0..40 {
                    while let Err(error) = transfer(&mut db.0, (client + turn) % 4, turn * 3 % 4) {
                        assert_eq!(error.code(), DEADLOCK);
                    }
                    assert_eq!(db.row("SELECT SUM(coins) FROM purse"), "400");
                }
            });
        }
    });
}

#[test]
fn dropping_a_session_rolls_it_back() {
    let (mut a, mut b) = two_sessions();
    a.script("CREATE TABLE x (n INTEGER);\nBT;\nINSERT INTO x VALUES (1);\nDROP TABLE x");
    drop(a);
    assert_eq!(b.row("SELECT COUNT(*) FROM x"), "0");
    drop(b.run("CREATE TABLE y (n INTEGER)"));
}

#[test]
fn a_volatile_table_hides_a_later_permanent_one_until_it_goes() {
    let (mut a, mut b) = two_sessions();
    a.script("CREATE VOLATILE TABLE t (n INTEGER)");
    b.script("CREATE TABLE t (n INTEGER);\nINSERT INTO t VALUES (7)");
    assert_eq!(a.row("SELECT COUNT(*) FROM t"), "0");
    a.script("DROP TABLE t");
    assert_eq!(a.row("SELECT n FROM t"), "7");
}

#[test]
fn nowait_is_heeded_by_a_request_that_has_run_before() {
    let mut reader = Db::new(2);
    let mut owner = Db(reader.0.system().session());
    reader.0.set_waits_for_locks(false);
    reader.run("CREATE TABLE berth (id INTEGER)");
    let query = "LOCKING TABLE berth FOR READ NOWAIT SELECT id FROM berth";
    reader.run(query);
    owner.script("BT;\nDROP TABLE berth");
    assert!(reader.error(query).message().contains("NOWAIT"));
}

#[test]
fn a_user_logs_on_with_its_own_time_zone_and_dateform() {
    let folder = tempfile::tempdir().unwrap();
    let config = Config::default().amps(2).threads(1).set("clock", "2024-03-01 02:00:00");
    let open = || System::open(folder.path().join("port.db"), config.clone()).unwrap();
    Db(open().session()).run(
        "CREATE USER pilot AS PERM = 0, PASSWORD = secret, TIME ZONE = -'03:30', \
         DATEFORM = INTEGERDATE",
    );
    let system = open();
    let log_on = |config: &Config| Db(system.session_with(&config.clone().user("pilot")).unwrap());
    // 02:00 in UTC is 22:30 of the day before.
    let today = "SELECT CAST(CURRENT_DATE AS VARCHAR(10))";
    let mut db = log_on(&config);
    assert_eq!(db.row(today), "24/02/29");
    assert_eq!(db.script("SET TIME ZONE LOCAL").row(today), "24/03/01");
    assert_eq!(db.script("SET TIME ZONE USER").row(today), "24/02/29");
    assert_eq!(Db(system.session()).row(today), "2024-03-01");
    assert_eq!(log_on(&config.clone().set("dateform", "ansidate")).row(today), "2024-02-29");

    let listed = "SELECT TimeZoneHour, TimeZoneMinute, DefaultDateForm FROM DBC.UsersV \
                  WHERE UserName = 'pilot'";
    assert_eq!(db.row(listed), "-3|-30|I");
    assert!(db.error("MODIFY USER pilot AS TIME ZONE = '25:00'").message().contains("25:00"));
    db.run("MODIFY USER pilot AS TIME ZONE = LOCAL, DATEFORM = NULL");
    assert_eq!(log_on(&config).row(today), "2024-03-01");
}

#[test]
fn a_volatile_table_hides_the_name_of_another_sessions_table_but_not_its_foreign_key() {
    let (mut a, mut b) = two_sessions();
    a.script(
        "CREATE TABLE p (n INTEGER NOT NULL PRIMARY KEY);
         INSERT INTO p VALUES (1);
         CREATE VOLATILE TABLE c (n INTEGER) ON COMMIT PRESERVE ROWS;",
    );
    b.script("CREATE TABLE c (n INTEGER REFERENCES p (n));\nINSERT INTO c VALUES (1);");
    assert_eq!(a.row("SELECT COUNT(*) FROM c"), "0");
    assert_eq!(a.code("DELETE FROM p"), 2700);
}

#[test]
fn a_rollback_brings_back_its_rows_whoever_emptied_the_table() {
    // Two rows fill a block, so these orders empty the first block, the last, or both.
    let orders = (0..256).map(|n| [n % 4, n / 4 % 4, n / 16 % 4, n / 64]);
    for [first, second, third, other] in orders.filter(|ids| (0..4).all(|id| ids.contains(&id))) {
        let system = System::new(Config::default().amps(1)).unwrap();
        let (mut a, mut b) = (Db(system.session()), Db(system.session()));
        a.script(&format!(
            "CREATE MULTISET TABLE t (id INTEGER NOT NULL, pad CHAR(60000)) UNIQUE PRIMARY INDEX (id);
             INSERT INTO t VALUES (0, ''), (1, ''), (2, ''), (3, '');
             BT;
             DELETE FROM t WHERE id = {first};
             DELETE FROM t WHERE id IN ({second}, {third});"
        ));
        b.run(&format!("DELETE FROM t WHERE id = {other}"));
        a.run("ROLLBACK");
        let left: Vec<_> = (0..4).filter(|id| *id != other).map(|id| id.to_string()).collect();
        assert_eq!(a.rows("SELECT id FROM t ORDER BY 1"), left);
    }
}
