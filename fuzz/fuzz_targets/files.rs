//! Any bytes are loaded or refused, with no panic and no internal error.
//!
//! An input is a file as it is, so any file can be a seed. Its length picks the options.

#![no_main]

use std::sync::LazyLock;

use ampsim::{Config, System};
use tempfile::NamedTempFile;

const INTERNAL_ERROR: u16 = 9904;
const TABLE: &str = "CREATE TABLE t (id INTEGER NOT NULL, n DECIMAL(9,2), ratio FLOAT, word \
    VARCHAR(8), born DATE, clock TIME, seen TIMESTAMP WITH TIME ZONE, yes BOOLEAN, raw VARBYTE(4)) \
    UNIQUE PRIMARY INDEX (id);";
const OPTIONS: [&str; 7] = [
    "",
    "REJECTS 99",
    "REJECTS 99 HEADER DATES DMY DECIMAL ','",
    "REJECTS 99 NO HEADER SKIP 1 NULL 'NA'",
    "REJECTS 99 FORMAT SPREADSHEET DATES YMD",
    "REJECTS 99 FORMAT JSON",
    "REJECTS 99 ENCODING 'windows-1252' NO QUOTES",
];

static FILE: LazyLock<NamedTempFile> = LazyLock::new(|| NamedTempFile::new().unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    std::fs::write(FILE.path(), bytes).unwrap();
    let options = if bytes.starts_with(b"PAR1") {
        "REJECTS 99"
    } else {
        OPTIONS[bytes.len() % OPTIONS.len()]
    };
    let load = format!(".LOAD t FROM '{}' {options}\nSELECT * FROM t;", FILE.path().display());
    for script in [load.clone(), format!("{TABLE}\n{load}")] {
        let mut session = System::new(Config::default().amps(1).threads(1)).unwrap().session();
        if let Some(error) = ampsim::first_failure(&mut session, &script) {
            assert_ne!(error.code(), INTERNAL_ERROR, "{error}");
        }
    }
});
