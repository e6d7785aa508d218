//! Parquet from other programs. `fixtures/write.py` writes the files, and holds the values expected
//! here.

use std::path::Path;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{Folder, Reports, loaded, loaded_into};

const LAYOUTS: [&str; 6] =
    ["duckdb_v2", "pyarrow_brotli", "pyarrow_gzip", "pyarrow_lz4", "pyarrow_zstd", "pyarrow_none"];

fn fixture(name: &str) -> Vec<u8> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it/files/fixtures");
    std::fs::read(folder.join(name).with_extension("parquet")).unwrap()
}

#[test]
fn duckdbs_types_load_with_their_values() {
    let first = "1|true|-128|255|9223372036854775807|18446744073709551615|-12.34|\
                 1234567890123456789012345678.0123456789|0.5|0.1|Żółw|00FF|\
                 1969-12-31|23:59:59.123456|2024-02-29 12:00:00.000001|\
                 2024-02-29 10:00:00.000000+00:00|\
                 00112233-4455-6677-8899-aabbccddeeff";
    let nulls = |count| "|?".repeat(count);
    let rows = [first.to_owned(), format!("2{}|{}", nulls(9), nulls(6)), format!("3{}", nulls(16))];
    assert_eq!(loaded(fixture("duckdb"), "").rows(), rows);
}

#[test]
fn pyarrows_types_load_with_their_values() {
    let first = "1|4294967295|-12.34|Żółw|red|00FF|1969-12-31|23:59:59.123|2024-02-29 \
        12:00:00.000001|\
                 2024-02-29 12:00:00.000+00:00|?";
    let reports = loaded(fixture("pyarrow"), "");
    assert_eq!(reports.rows(), [first, "2|?|?||?|?|?|?|?|?|?", "3|?|?|?|?|?|?|?|?|?|?"]);
    assert_eq!(reports.columns()[..3], ["id SMALLINT", "count32 BIGINT", "price DECIMAL(9,2)"]);
}

#[test]
fn every_codec_and_encoding_loads() {
    let rows: Vec<_> = (0..300).map(|n| format!("{n}|row {n}")).collect();
    for layout in LAYOUTS {
        assert_eq!(
            loaded_into("n BIGINT, word VARCHAR(7)", fixture(layout), "").rows(),
            rows,
            "{layout}"
        );
    }
}

#[test]
fn what_sql_cannot_hold_is_named() {
    let file = fixture("pyarrow_odd");
    loaded(&file, "").refuses(&["column tags", "LIST", "IGNORE (tags)"]);
    loaded(&file, "IGNORE (tags)").refuses(&["row 2, column ratio, value 'NaN'"]);
    assert_eq!(loaded(&file, "IGNORE (tags) REJECTS 1").rows(), ["1|1.5", "3|2.0"]);
    loaded_into("id INTEGER, ratio INTEGER", &file, "IGNORE (tags)")
        .refuses(&["row 1, column ratio, value '1.5'"]);
}

#[test]
fn a_damaged_file_gives_rows_or_an_error_and_never_a_panic() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let (mut folder, mut script) = (Folder::new(), String::new());
    for (name, round) in
        LAYOUTS.iter().chain(&["duckdb"]).flat_map(|name| (0..40).map(move |n| (name, n)))
    {
        let mut file = fixture(name);
        let at = random.random_range(0..file.len());
        match round % 8 {
            0 => file.truncate(at),
            1..4 => file[at..].iter_mut().take(4).for_each(|byte| *byte = 0xFF),
            _ => file[at] ^= 1 << random.random_range(0..8),
        }
        folder = folder.with(&format!("{name}{round}.parquet"), file);
        script += &format!(".LOAD {name}{round} FROM {name}{round}.parquet\n");
    }
    let reports = Reports::of(&folder, &script);
    assert_eq!(reports.records.len(), 7 * 40, "{}", reports.ran.err);
    assert!(
        !reports.ran.err.contains("panicked") && !reports.ran.err.contains("9904"),
        "{}",
        reports.ran.err
    );
    assert!(reports.records.iter().step_by(8).all(|truncated| truncated["error"].is_object()));
}

#[test]
fn a_page_that_claims_two_gigabytes_is_refused_before_it_is_unpacked() {
    let mut file = fixture("pyarrow_zstd");
    // After PAR1, the page's type and the mark of the next field, comes its unpacked size.
    file[7..14].copy_from_slice(&[0xFE, 0xFF, 0xFF, 0xFF, 0x0F, 0x15, 0x02]);
    loaded(file, "").refuses(&["cannot be read as Parquet", "256 MiB"]);
}

#[test]
fn timestamps_keep_far_years_and_lose_nanoseconds_only_on_request() {
    for file in ["pyarrow_int96", "pyarrow_nanos"].map(fixture) {
        let options = "IGNORE (single, exact)";
        loaded(&file, "IGNORE (single, exact) REJECTS 1").ran.complains("row 2, column fine");
        let rows = [
            "0001-01-01 00:00:00.000000|2023-11-14 22:13:20.000001",
            "2999-12-31 01:02:03.000004|2023-11-14 22:13:20.000000",
        ];
        assert_eq!(loaded(&file, &format!("{options} ROUND")).rows(), rows);
    }
}

#[test]
fn numbers_are_not_rounded_to_fit() {
    let file = fixture("pyarrow_nanos");
    for (column, others, first) in [("single", "exact", "19.99"), ("exact", "single", "1.25")] {
        let options = format!("IGNORE (far, fine, {others}) REJECTS 1");
        let reports = loaded_into(&format!("{column} DECIMAL(4,2)"), &file, &options);
        assert_eq!(reports.rows(), [first]);
    }
}

#[test]
fn a_page_that_fails_its_checksum_is_refused() {
    let mut file = fixture("pyarrow_nanos");
    let value = file.windows(4).position(|bytes| bytes == 19.99_f32.to_le_bytes()).unwrap();
    file[value] ^= 1;
    loaded(file, "ROUND").refuses(&["checksum"]);
}

#[test]
fn columns_that_are_decoded_apart_keep_their_rows_together() {
    let folder = Folder::new();
    let export = ".EXPORT PARQUET FILE = f.parquet
        SELECT n, 'row ' || TRIM(n) AS word, TRIM(n MOD 3) AS kind
        FROM generate_series(1, 40000) AS g(n) ORDER BY n;\n.EXPORT RESET";
    folder.run(export, &[]).exits(0);
    let load = "CREATE TABLE t (n SMALLINT, word VARCHAR(9), kind CHAR(1));
        .LOAD t FROM f.parquet REJECTS 8000
        SELECT COUNT(*), MAX(n) FROM t WHERE word = 'row ' || TRIM(n) AND kind = TRIM(n MOD 3);";
    let on_threads = |script: &str| {
        let ran = folder.run(script, &["--format", "json", "--threads", "3"]);
        Reports { records: ran.json(), ran }
    };
    assert_eq!(on_threads(load).rows(), ["32767|32767"]);
    on_threads(
        "CREATE TABLE t (n SMALLINT, word VARCHAR(9), kind CHAR(1));\n.LOAD t FROM \
        f.parquet\nSELECT * FROM t;",
    )
    .refuses(&["row 32768, column n"]);
}
