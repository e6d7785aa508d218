//! Nothing that was reported as committed is lost, and no end is silent.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};

use super::saved::{DB, rows, with_parts};
use super::{Folder, PARTS, run};

/// Transaction `n` adds row `n` to `entry`, and `n` to the total.
const LEDGER: &str =
    "CREATE MULTISET TABLE entry, FALLBACK (id INTEGER NOT NULL, n INTEGER NOT NULL, m INTEGER)
        UNIQUE PRIMARY INDEX (id) UNIQUE INDEX (n) INDEX (m);
    CREATE TABLE total (id INTEGER, amount BIGINT);
    INSERT INTO total VALUES (1, 0);";

/// Half the transactions are followed by a wait for the disk, and the others share a sync.
fn transactions(first: i64, random: &mut ChaCha8Rng) -> Vec<String> {
    let transaction = |n| {
        let then = if random.random() { ".SAVE" } else { "" };
        format!(
            "BT; INSERT INTO entry VALUES ({n}, {n}, 7);\n\
             UPDATE total SET amount = amount + {n};\nET;\nSELECT 'committed', {n};\n{then}\n"
        )
    };
    (first..first + 400).map(transaction).collect()
}

/// What a rewriting of the whole file has begun and not yet put in its place.
fn partial_file(folder: &Folder) -> Option<PathBuf> {
    let mut files = fs::read_dir(folder.0.path()).unwrap().map(|file| file.unwrap().path());
    files.find(|path| !["db", "db.lock", "log"].iter().any(|name| path.ends_with(name)))
}

#[test]
fn a_process_killed_at_any_moment_keeps_every_reported_commit_and_no_part_of_another() {
    let (folder, random) = (Folder::new(), &mut ChaCha8Rng::seed_from_u64(8));
    let check = "SELECT COUNT(*), COALESCE(SUM(id), 0) FROM entry;
        SELECT amount FROM total;
        SELECT /*+ IndexScan(entry) */ COUNT(*) FROM entry WHERE m = 7;
        SELECT COUNT(*) FROM generate_series(1, 3000) AS g (k) JOIN entry ON n = k;";
    let (mut stored, mut cut_rewrites, mut reports) = (0, 0, 0);
    for kill in 0..500 {
        if kill % 20 == 0 {
            drop(fs::remove_file(folder.0.path().join("db")));
            folder.run(LEDGER, DB).exits(0);
            stored = 0;
        }
        // Another number of AMPs has the whole file written again.
        let (mut script, rewrites) = (transactions(stored + 1, random), kill % 10 == 9);
        if rewrites {
            script.insert(2, format!(".RECONFIG {}\n", 2 + kill % 3));
        }
        let log = File::create(folder.0.path().join("log")).unwrap();
        let mut writer = folder.command(&[&["run", "-c", &script.concat()], DB].concat());
        let writer = writer.stdout(log.try_clone().unwrap()).stderr(Stdio::null());
        let mut writer = writer.spawn().unwrap();
        let is_under_way = || match rewrites {
            true => partial_file(&folder).is_some(),
            false => log.metadata().unwrap().len() > 0,
        };
        while !is_under_way() && writer.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_micros(200));
        }
        let longest_us = if rewrites { 10_000 } else { 40_000 };
        std::thread::sleep(Duration::from_micros(random.random_range(0..longest_us)));
        writer.kill().and_then(|()| writer.wait()).unwrap();

        let shown = String::from_utf8(folder.read("log")).unwrap();
        let requests = shown.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        let reported = requests.filter_map(|request| request["rows"][0][1].as_i64()).max();
        reports += usize::from(reported.is_some());
        if let Some(partial) = partial_file(&folder) {
            cut_rewrites += 1;
            fs::remove_file(partial).unwrap();
        }
        let found = rows(&folder.run(check, DB));
        let count = found[0][0][0].as_i64().unwrap();
        assert!(count >= reported.unwrap_or(stored), "kill {kill}: {count} of {reported:?}");
        let sum = count * (count + 1) / 2;
        let expected = [json!([[count, sum]]), json!([[sum]]), json!([[count]]), json!([[count]])];
        assert_eq!(found, expected, "kill {kill}");
        stored = count;
    }
    assert!(cut_rewrites > 0 && reports > 0, "{cut_rewrites} rewrites cut, {reports} reports");
}

#[test]
#[cfg(unix)]
fn a_full_disk_fails_the_commit_and_loses_no_earlier_one() {
    let folder = with_parts();
    // A limit on the size of files, in units of 512 bytes, fails a write as a full disk would.
    let limit = (folder.read("db").len() + (3 << 19)) / 512;
    let script = "INSERT INTO part VALUES (101, 1);
        INSERT INTO part SELECT n, n FROM generate_series(1000, 300000) AS g (n);
        INSERT INTO part VALUES (102, 1);";
    let mut limited = std::process::Command::new("sh");
    let setup = format!("trap '' XFSZ; ulimit -f {limit}; exec \"$@\"");
    limited.args([
        "-c",
        &setup,
        "sh",
        env!("CARGO_BIN_EXE_ampsim"),
        "run",
        "--db",
        "db",
        "-c",
        script,
    ]);
    super::Ran::of(limited.current_dir(&folder.0)).exits(8).complains("Cannot save");
    assert_eq!(rows(&folder.run("SELECT COUNT(*), MAX(id) FROM part", DB)), [json!([[102, 102]])]);
}

#[test]
fn readers_share_a_file_and_cannot_change_it() {
    let (folder, read_only) = (with_parts(), [DB, &["--read-only"]].concat());
    let saved = folder.read("db");
    // Nobody reads its rows, so it stays in the middle of writing them.
    let listing = "SELECT n FROM generate_series(1, 50000) AS g (n)";
    let mut first = folder.command(&["run", "--db", "db", "--read-only", "-c", listing]);
    let mut first = first.stdout(Stdio::piped()).spawn().unwrap();
    BufReader::new(first.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    let script =
        "CREATE VOLATILE TABLE v AS (SELECT * FROM part) WITH DATA ON COMMIT PRESERVE ROWS;
        .RECONFIG 3\nSELECT COUNT(*) FROM v";
    assert_eq!(rows(&folder.run(script, &read_only)).pop(), Some(json!([[100]])));
    let refused = folder.run("DELETE FROM part;\nSELECT COUNT(*) FROM part", &read_only);
    assert_eq!(refused.exits(8).complains("read-only").json()[1]["rows"], json!([[100]]));
    first.kill().and_then(|()| first.wait()).unwrap();
    assert_eq!(folder.read("db"), saved);
}

#[test]
fn save_and_open_destroy_a_system_only_when_told_to() {
    let folder = with_parts();
    let (saved, other) = (folder.read("db"), "CREATE TABLE other (id INTEGER);\n");
    folder.run(&format!("{other}.SAVE 'db'"), &[]).exits(8).complains("holds another system");
    folder.run(&format!("{other}.OPEN 'db'"), &[]).exits(8).complains("not saved");
    folder.run(&format!("{other}.OPEN 'db' DISCARD\nSELECT * FROM part"), &[]).exits(0);
    folder.run(&format!("{other}.SAVE 'copy'\n.SAVE 'copy'\n.OPEN 'db'"), &[]).exits(0);
    assert_eq!(folder.read("db"), saved);
    folder.run(&format!(".OPEN 'db'\n{other}.SAVE 'db'"), &[]).exits(0);
    folder.run("SELECT * FROM part, other", DB).exits(0);
    folder.run(".SAVE 'db' REPLACE", &[]).exits(0);
    folder.run("SELECT * FROM part", DB).exits(8);
}

#[test]
fn a_rollback_at_the_end_of_a_session_is_reported() {
    for ending in ["", ".LOGOFF", ".QUIT"] {
        run(&format!("{PARTS}BT;\nDELETE FROM part;\n{ending}"), &[]).complains("was rolled back");
    }
}

#[test]
fn a_closed_pipe_is_a_failure_only_if_it_cuts_the_script_short() {
    let listing = "SELECT n FROM generate_series(1, 50000) AS g (n);\n";
    for (script, status) in [(listing.to_owned(), 0), (listing.repeat(2), 8)] {
        let mut command = Folder::new().command(&["run", "-c", &script]);
        let command = command.current_dir(".").stdout(Stdio::piped()).stderr(Stdio::null());
        let mut process = command.spawn().unwrap();
        BufReader::new(process.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
        assert_eq!(process.wait().unwrap().code(), Some(status));
    }
}
