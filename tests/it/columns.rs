//! The quick ways in which columns are encoded, filtered, hashed, moved and sorted give what the
//! plain ones would.

use amp::arrow::BooleanBuffer;
use amp::{Column, DataType, RowLayout, Value, row_hashes};
use ampsim::JoinMethod;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::support::Db;

#[test]
fn texts_that_differ_in_one_byte_have_different_codes() {
    for length in 0..40 {
        let marked = |at: usize| format!("{}b{}", "a".repeat(at), "a".repeat(length - at));
        let mut texts: Vec<String> = (0..=length).map(marked).collect();
        texts.extend(["a".repeat(length), "a".repeat(length + 1), "\0".repeat(length + 1)]);
        let rows = texts.iter().map(|text| Some(text.as_str())).chain([None]);
        let rows = rows.collect::<Vec<_>>().repeat(4);
        let encoded = Column::encoded(&rows);
        assert!(matches!(encoded, Column::Dict(_)));
        assert_eq!(encoded, Column::from_texts(rows));
    }
}

#[test]
fn a_dictionary_holds_at_most_256_texts() {
    for count in [256, 257] {
        let texts: Vec<String> = (0..count * 4).map(|row| (row % count).to_string()).collect();
        let plain = Column::from_texts(texts.iter().map(Some));
        assert_eq!(matches!(plain.narrowed(), Column::Dict(_)), count == 256);
        assert_eq!(plain.narrowed(), plain);
    }
}

#[test]
fn integers_are_narrowed_only_if_all_fit() {
    let (low, high) = (i64::from(i32::MIN), i64::from(i32::MAX));
    for value in [i64::MIN, low - 1, low, -1, high, high + 1, i64::MAX] {
        let wide = Column::from_i64s(vec![0, value], None);
        assert_eq!(matches!(wide.narrowed(), Column::Int32(_)), (low..=high).contains(&value));
        assert_eq!(wide.narrowed(), wide);
    }
}

#[test]
fn an_integer_hashes_alike_in_every_width() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut values: Vec<i32> = (0..50_000).map(|_| random.random()).collect();
    values.extend((-10..10).chain([i32::MIN, i32::MAX]));
    let wide = Column::from_i64s(values.iter().map(|&value| value.into()).collect(), None);
    let hashes = |column: &Column| row_hashes(&[(column, DataType::BigInt)], column.len());
    assert_eq!(hashes(&Column::from_i32s(values, None)), hashes(&wide));
}

#[test]
fn a_filter_keeps_its_rows_at_every_density_and_offset() {
    let mut random = ChaCha8Rng::seed_from_u64(2);
    for density in [0.0, 0.01, 0.1, 0.5, 0.99, 1.0] {
        for (offset, rows) in [(0, 63), (0, 64), (3, 65), (13, 1000), (64, 1024)] {
            let flags: Vec<bool> = (0..1100).map(|_| random.random_bool(density)).collect();
            let keep = BooleanBuffer::from(&flags[..]).slice(offset, rows);
            let numbers = 0..rows as i32;
            let kept = numbers.clone().filter(|&row| flags[offset + row as usize]).collect();
            let filtered = Column::from_i32s(numbers.collect(), None).filter(&keep);
            assert_eq!(filtered, Column::from_i32s(kept, None));
        }
    }
}

#[test]
fn a_text_is_sized_by_its_characters_wherever_its_bytes_lie() {
    let layout = RowLayout::of_types([DataType::varchar(40)]);
    let (ascii, long) = ("only plain letters in this", "an é among more than twelve bytes");
    for odd in ["é", long] {
        let rows = [ascii, odd, "ab"].map(|text| vec![Value::from(text)]);
        let sizes = [26, odd.chars().count() as u32, 2].map(|bytes| layout.size_with(bytes));
        assert_eq!(layout.row_sizes(&amp::Batch::from_rows(1, &rows)), sizes);
    }
}

#[test]
fn moved_rows_stay_whole_and_are_stored_in_hash_order() {
    for amps in [1, 3, 200] {
        let mut db = Db::new(amps);
        // Some rows share a hash with thousands of others, and the rest with none.
        db.script(
            "CREATE MULTISET TABLE t (k INTEGER, n INTEGER, wide BIGINT, odd INTEGER, s VARCHAR(30))
               PRIMARY INDEX (k);
             INSERT INTO t SELECT CASE WHEN n MOD 4 = 0 THEN 7 ELSE n END, n, n * 5000000000,
               NULLIF(n MOD 2, 0), 'the row numbered ' || TRIM(n)
             FROM generate_series(1, 12000) AS g(n);",
        );
        let whole = "SELECT COUNT(*), SUM(n) FROM t WHERE wide = n * 5000000000
            AND COALESCE(odd, 0) = n MOD 2 AND s = 'the row numbered ' || TRIM(n)";
        assert_eq!(db.row(whole), format!("12000|{}", 12_000 * 12_001 / 2));
        let stored = db.rows("SELECT HASHROW(k) FROM t WHERE HASHAMP(HASHBUCKET(HASHROW(k))) = 0");
        assert!(stored.len() > 1 && stored.is_sorted(), "{amps} AMPs");
    }
}

#[test]
fn a_merge_finds_its_rows_however_sparse_they_are() {
    let mut db = Db::new(2);
    // The pairs (a, b) and (b, a) have one hash, so some keys that meet are not equal.
    db.script(
        "CREATE MULTISET TABLE many (a INTEGER, b INTEGER) PRIMARY INDEX (a, b);
         INSERT INTO many SELECT n MOD 30, n / 30 MOD 30 FROM generate_series(0, 2699) AS g(n);
         CREATE MULTISET TABLE few (a INTEGER, b INTEGER) PRIMARY INDEX (a, b);",
    );
    for every in [1, 2, 7, 100] {
        db.run("DELETE FROM few");
        db.run(&format!(
            "INSERT INTO few SELECT DISTINCT a, b FROM many WHERE (30 * b + a) MOD {every} = 0"
        ));
        let join = "/*+ MergeJoin(many few) */ SELECT COUNT(*), SUM(many.a - few.a)
            FROM many JOIN few ON many.a = few.a AND many.b = few.b";
        assert_eq!(db.joins(join), [JoinMethod::Merge]);
        assert_eq!(db.row(join), format!("{}|0", 3 * 900_usize.div_ceil(every)));
    }
}

#[test]
fn latin_text_stays_latin_in_capitals_and_in_hexadecimal() {
    let mut db = Db::holding(
        "CREATE TABLE sign (s VARCHAR(3) CHARACTER SET LATIN UPPERCASE);
         INSERT INTO sign VALUES ('µé€');",
    );
    assert_eq!(db.row("SELECT s, CHAR2HEXINT(UPPER(s)), INITCAP(s) FROM sign"), "µÉ€|B5C980|µé€");
}
