//! The cost of one small request from SQL text, and of starting the program.

use std::process::Command;

use rusqlite::Connection;

use crate::timing::{RUNS, THREADS, interleaved, median, report, run, seconds, session};

const REQUESTS: usize = 100_000;
const TABLE: &str =
    "CREATE TABLE part (id INTEGER NOT NULL PRIMARY KEY, qty INTEGER, name VARCHAR(20))";

/// Each id once, in scattered order.
fn requests(sql: impl Fn(usize) -> String) -> Vec<String> {
    (0..REQUESTS).map(|number| sql(number * 7919 % REQUESTS)).collect()
}

fn on_sqlite(connection: &Connection, requests: &[String]) -> f64 {
    seconds(|| {
        for sql in requests {
            let mut statement = connection.prepare(sql).expect("SQLite reads it");
            let row = statement
                .raw_query()
                .next()
                .expect("SQLite runs it")
                .map(|row| row.get::<_, String>(1));
            std::hint::black_box(row);
        }
    })
}

fn on_ampsim(session: &mut ampsim::Session, requests: &[String]) -> f64 {
    requests.iter().map(|sql| run(session, sql)).sum()
}

pub fn against_sqlite() {
    let inserts =
        requests(|id| format!("INSERT INTO part VALUES ({id}, {}, 'part {id}')", id % 100));
    let lookups = requests(|id| format!("SELECT qty, name FROM part WHERE id = {id}"));
    let fill_sqlite = || {
        let connection = Connection::open_in_memory().expect("SQLite opens");
        connection.execute(TABLE, []).expect("SQLite makes the table");
        (on_sqlite(&connection, &inserts), connection)
    };
    let mut ends = Vec::new();
    let mut fill = |amps| {
        let mut session = session(amps, THREADS);
        run(&mut session, TABLE);
        let thousands: Vec<f64> =
            inserts.chunks(1000).map(|thousand| on_ampsim(&mut session, thousand)).collect();
        ends.push((thousands[thousands.len() - 1], thousands[0]));
        (thousands.iter().sum::<f64>(), session)
    };
    report(
        "100,000 single-row INSERTs against SQLite",
        interleaved(|| fill(8).0, || fill_sqlite().0),
    );
    let (mut few, mut many, sqlite) = (fill(8).1, fill(4096).1, fill_sqlite().1);
    let (lasts, firsts) = ends[1..=RUNS].iter().copied().unzip();
    report("the last thousand against the first", (median(lasts), median(firsts)));
    report(
        "100,000 UPI lookups against SQLite",
        interleaved(|| on_ampsim(&mut few, &lookups), || on_sqlite(&sqlite, &lookups)),
    );
    report(
        "the same lookups, 4,096 AMPs against 8",
        interleaved(|| on_ampsim(&mut many, &lookups), || on_ampsim(&mut few, &lookups)),
    );
}

pub fn start_up() {
    let start = || {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ampsim"));
        seconds(|| {
            assert!(
                command
                    .args(["run", "-c", "SELECT 1"])
                    .output()
                    .expect("ampsim starts")
                    .status
                    .success()
            )
        })
    };
    println!(
        "start-up to the first answer: {:.1} ms",
        1e3 * median((0..3 * RUNS).map(|_| start()).collect())
    );
}
