//! The counts of the plans that go through indexes, by arithmetic.
//!
//! A row of `tile` takes 100 bytes and so does a block, so each base read is one row. A NUSI's
//! block holds nine row ids of one INTEGER value: 32 bytes for the first, and 8 for each further
//! one.

use ampsim::{Config, Counters, JoinMethod};

use crate::support::Db;

const ROWS: u64 = 900;

/// Ids run from 0, and `x`, `y` and `z` are the id's ones, tens and hundreds.
fn tiles(amps: usize, indexes: &str) -> Db {
    let config = Config::default().amps(amps).threads(1).profile("teradata");
    let mut db = Db::with(config.set("block_bytes", "100"));
    db.script(&format!(
        "CREATE MULTISET TABLE tile (id INTEGER NOT NULL, x INTEGER NOT NULL, y INTEGER NOT NULL, \
           z INTEGER NOT NULL, lot INTEGER NOT NULL, note CHAR(66) NOT NULL) {indexes};
         INSERT INTO tile SELECT n, n MOD 10, n / 10 MOD 10, n / 100, n / 9, 'plain' \
           FROM generate_series(0, {ROWS} - 1) AS g(n);
         COLLECT STATISTICS COLUMN (id), COLUMN (x), COLUMN (y), COLUMN (z), COLUMN (lot) ON tile;
         SET block_bytes = 10000;
         CREATE MULTISET TABLE pick (n INTEGER NOT NULL, tag INTEGER) PRIMARY INDEX (tag)"
    ));
    db
}

/// Puts the numbers in one block of `pick`.
fn pick(db: &mut Db, numbers: &str) {
    let rows: Vec<String> = numbers.split(' ').map(|number| format!("({number}, 1)")).collect();
    db.script(&format!("INSERT INTO pick VALUES {}", rows.join(", ")));
    db.script("COLLECT STATISTICS COLUMN (n) ON pick");
}

/// The counts of a query that must give so many rows.
#[track_caller]
fn counts(db: &mut Db, sql: &str, rows: usize) -> Counters {
    let outcome = db.run(sql);
    assert_eq!(outcome.rows().count(), rows, "{sql}");
    *outcome.counters()
}

#[track_caller]
fn reads(db: &mut Db, sql: &str, rows: usize) -> (u64, u64) {
    let counters = counts(db, sql, rows);
    (counters.index_reads, counters.base_reads)
}

fn plan(db: &mut Db, sql: &str) -> String {
    let outcome = db.run(&format!("EXPLAIN {sql}"));
    outcome.explain().unwrap().split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn a_value_ordered_nusi_reads_one_stretch_and_a_hash_ordered_one_all_its_blocks() {
    // Each of the 100 lots has nine rows, and so one block of the index.
    let range = "SELECT note FROM tile WHERE lot BETWEEN 40 AND 42";
    let db = &mut tiles(1, "PRIMARY INDEX (id) INDEX (lot) ORDER BY VALUES (lot)");
    assert_eq!(reads(db, range, 27), (3, 27));
    assert_eq!(reads(db, "SELECT lot FROM tile WHERE lot > 97", 18), (2, 0));
    assert_eq!(reads(db, "SELECT note FROM tile WHERE lot IN (5, 70)", 18), (2, 18));
    db.script("SET enable_nusi_range = off");
    assert_eq!(reads(db, range, 27), (0, ROWS));
    let db = &mut tiles(1, "PRIMARY INDEX (id) INDEX (lot)");
    assert_eq!(reads(db, range, 27), (100, 27));
}

#[test]
fn a_nusi_ordered_by_the_hash_of_one_column_is_sought_by_that_column_alone() {
    let db = &mut tiles(1, "PRIMARY INDEX (id) INDEX (x, lot) ORDER BY HASH (lot)");
    let (index_reads, base_reads) = reads(db, "SELECT note FROM tile WHERE lot = 7", 9);
    // Nine rows of 36 bytes, two to a block.
    assert_eq!((index_reads, base_reads), (5, 9));
}

#[test]
fn bit_mapping_fetches_only_the_rows_that_every_nusi_names() {
    let db = &mut tiles(1, "PRIMARY INDEX (id) INDEX (x) INDEX (y)");
    // Each value has 90 row ids, which are ten blocks.
    let both = "SELECT note FROM tile WHERE x = 3 AND y = 4";
    assert_eq!(reads(db, both, 9), (10 + 10, 9));
    assert_eq!(reads(db, "SELECT note FROM tile WHERE x = 3 OR y = 4", 171), (0, ROWS));
    db.script("SET enable_bit_mapping = off");
    assert_eq!(reads(db, both, 9), (10, 90));
}

#[test]
fn bit_mapping_moves_no_row() {
    let db = &mut tiles(3, "PRIMARY INDEX (id) INDEX (x) INDEX (y)");
    let counters = counts(db, "SELECT note FROM tile WHERE x IN (3, 5) AND y = 4", 18);
    assert_eq!((counters.base_reads, counters.rows_moved), (18, 0));
}

#[test]
fn a_row_id_join_reads_each_index_block_and_base_row_once() {
    let db = &mut tiles(1, "PRIMARY INDEX (id) INDEX (lot)");
    pick(db, "7 7 50");
    let join = "SELECT note FROM pick JOIN tile ON n = lot";
    assert_eq!(db.joins(join), [JoinMethod::Nested, JoinMethod::RowId]);
    assert_eq!(reads(db, join, 27), (2, 1 + 18));
    assert_eq!(
        reads(db, "SELECT note FROM tile WHERE lot IN (SELECT n FROM pick)", 18),
        (2, 1 + 18)
    );
    assert_eq!(reads(db, "SELECT lot FROM pick JOIN tile ON n = lot", 27), (2, 1));
    db.script("SET enable_rowidjoin = off");
    assert_eq!(reads(db, join, 27), (0, 1 + ROWS));
}

#[test]
fn rows_go_to_every_amp_for_a_nusi_and_to_two_for_a_usi() {
    let db = &mut tiles(4, "PRIMARY INDEX (x, y, z) UNIQUE INDEX (id) INDEX (lot)");
    pick(db, "7 50 2000");
    let counters = counts(db, "SELECT note FROM pick JOIN tile ON n = lot", 18);
    assert_eq!((counters.rows_moved, counters.base_reads), (3 * (4 - 1), 1 + 18));

    let outer = "SELECT n, note FROM pick LEFT JOIN tile ON n = id AND y = 0 ORDER BY n";
    assert_eq!(db.joins(outer), [JoinMethod::Nested, JoinMethod::RowId]);
    let rows: Vec<String> = db.rows(outer).iter().map(|row| row.trim_end().to_owned()).collect();
    assert_eq!(rows, ["7|plain", "50|NULL", "2000|NULL"]);
    let amp = |key: &str| format!("HASHAMP(HASHBUCKET(HASHROW({key})))");
    let (home, index, base) = (amp("tag"), amp("n"), amp("x, y, z"));
    let hops = db.row(&format!(
        "SELECT COUNT(NULLIF({home}, {index})) + COUNT(CASE WHEN id = n AND {index} <> {base} \
         THEN 1 END) \
         FROM pick LEFT JOIN tile ON n = id"
    ));
    let counters = db.counters(outer);
    assert_eq!((counters.rows_moved.to_string(), counters.base_reads), (hops, 1 + 2));
}

#[test]
fn a_star_join_reads_one_block_for_each_row_of_the_product() {
    let db = &mut tiles(1, "PRIMARY INDEX (x, y, z)");
    pick(db, "2 5");
    let star =
        "SELECT note FROM tile, pick a, pick b, pick c WHERE x = a.n AND y = b.n AND z = c.n";
    assert_eq!(db.joins(star), [JoinMethod::Product, JoinMethod::Product, JoinMethod::Merge]);
    assert_eq!(reads(db, star, 8), (0, 3 + 2 * 2 * 2));
    let listed = "SELECT note FROM tile, pick WHERE x = n AND y IN (1, 3, 4) AND z = 6";
    // A hash does not tell its columns apart, so three different digits reach six rows.
    assert_eq!(reads(db, listed, 6), (0, 1 + 2 * 3 * 6));
    db.script("SET enable_in_list_join = off");
    assert_eq!(reads(db, listed, 6), (0, 1 + ROWS));
    db.script("SET enable_starjoin = off");
    assert_eq!(reads(db, star, 8), (0, 3 + ROWS));
}

#[test]
fn in_lists_stand_for_tables_up_to_1024_combinations() {
    let db = &mut tiles(1, "PRIMARY INDEX (x, y, id)");
    pick(db, "2");
    db.script(
        "INSERT INTO tile SELECT id + 900 * n, x, y, z, lot, note FROM tile, generate_series(1, \
         5) AS g(n);
         COLLECT STATISTICS ON tile",
    );
    let mut joins = |ids: usize| {
        let ids: Vec<String> = (0..ids).map(|id| (3 * id).to_string()).collect();
        let ids = ids.join(", ");
        db.joins(&format!(
            "EXPLAIN SELECT note FROM tile, pick WHERE x = n AND y IN (1, 3) AND id IN ({ids})"
        ))
        .len()
    };
    assert_eq!([joins(512), joins(513)], [3, 1]);
}

#[test]
fn a_long_in_list_is_spooled_and_joined() {
    let db = &mut tiles(1, "UNIQUE PRIMARY INDEX (id)");
    db.script("SET in_list_threshold = 3");
    let (short, long) = ("id IN (1, 20, 300)", "id IN (1, 20, 300, 4000)");
    let select = |condition: &str| format!("SELECT note FROM tile WHERE {condition}");
    assert_eq!(db.joins(&select(short)), []);
    assert_eq!(db.joins(&select(long)), [JoinMethod::Merge]);
    // No block's range of hashes holds that of 4000. Each spool is a header and one block.
    let counters = counts(db, &select(long), 3);
    assert_eq!((counters.base_reads, counters.spool_writes), (3, 2 + 2));
    counts(db, &select("NULLIF(x, 0) NOT IN (1, 2, 3, 4)"), 450);
    counts(db, &select("x NOT IN (1, 2, 3, 4)"), 540);
    counts(db, &select("x NOT IN (1, 2, 3, 4, NULL)"), 0);
    counts(db, &select("x IN (1, 2, 3, 4) AND 10 / x > 2"), 270);
    db.script("SET enable_in_list_join = off");
    assert_eq!(db.joins(&select(long)), []);
}

#[test]
fn is_null_is_sought_like_a_value_and_finds_no_zero() {
    let db = &mut Db::with(Config::default().amps(4).threads(1).set("block_bytes", "100"));
    db.script(
        "CREATE MULTISET TABLE bolt (a INTEGER, b INTEGER, c INTEGER, note CHAR(70)) \
           PRIMARY INDEX (a) UNIQUE INDEX (b) INDEX (c);
         INSERT INTO bolt SELECT NULLIF(n, 7), NULLIF(n, 8), NULLIF(n, 9), 'x' \
           FROM generate_series(0, 299) AS g(n);
         COLLECT STATISTICS COLUMN (c) ON bolt",
    );
    // NULL and 0 have one hash, so both their blocks are read.
    let outcome = db.run("SELECT b FROM bolt WHERE a IS NULL");
    assert_eq!(
        (outcome.steps().map(|step| step.amps()).max(), outcome.counters().base_reads),
        (Some(1), 2)
    );
    assert_eq!(db.row("SELECT b FROM bolt WHERE a IS NULL"), "7");
    assert_eq!(db.rows("SELECT b FROM bolt WHERE a IS NULL OR a = 0 ORDER BY 1"), ["0", "7"]);
    for (column, found) in [("b", "8"), ("c", "9")] {
        let sql = format!("SELECT a FROM bolt WHERE {column} IS NULL");
        assert_eq!((db.row(&sql), db.counters(&sql).base_reads), (found.to_owned(), 1));
    }
    db.script("SET enable_null_lookup = off");
    assert_eq!(reads(db, "SELECT b FROM bolt WHERE a IS NULL", 1), (0, 300));
}

#[test]
fn a_lookup_join_seeks_a_null_part_of_its_key() {
    for indexes in ["PRIMARY INDEX (a, b)", "PRIMARY INDEX (id) UNIQUE INDEX (a, b)"] {
        let db = &mut Db::new(4);
        db.script(&format!(
            "CREATE MULTISET TABLE slot (id INTEGER, a INTEGER, b INTEGER) {indexes};
             CREATE TABLE peg (id INTEGER NOT NULL, a INTEGER) UNIQUE PRIMARY INDEX (id);
             INSERT INTO slot VALUES (1, 5, NULL), (2, 5, 0), (3, NULL, NULL);
             INSERT INTO peg VALUES (1, 5), (2, NULL)"
        ));
        let sql = |id| {
            format!(
                "SELECT s.id FROM peg p LEFT JOIN slot s ON s.a = p.a AND s.b IS NULL WHERE \
                 p.id = {id}"
            )
        };
        assert_eq!(db.joins(&sql(1)), [JoinMethod::Nested]);
        assert_eq!([db.row(&sql(1)), db.row(&sql(2))], ["1", "NULL"]);
    }
}

#[test]
fn a_frequent_value_of_two_columns_stays_where_it_is() {
    let db = &mut Db::with(
        Config::default().amps(16).threads(1).profile("teradata").set("block_bytes", "1000"),
    );
    db.script(
        "CREATE MULTISET TABLE trip (id INTEGER, a INTEGER, b CHAR(5), note CHAR(80));
         CREATE MULTISET TABLE route (id INTEGER, b CHAR(5), a INTEGER, note CHAR(80));
         INSERT INTO trip SELECT n, CASE WHEN n <= 600 THEN 1 ELSE n END, 'k', 'x' FROM \
         generate_series(1, 1000) AS g(n);
         INSERT INTO route SELECT -n, 'K', n, 'y' FROM generate_series(1, 1000) AS g(n);
         COLLECT STATISTICS COLUMN (a), COLUMN (b), COLUMN (b, a) ON trip",
    );
    let join = "SELECT t.note, r.note FROM trip t JOIN route r ON t.a = r.a AND t.b = r.b";
    assert!(plan(db, join).contains("(t.a, t.b) IN ((1, 'K'))"), "{}", plan(db, join));
    let leaving = |db: &mut Db, table: &str| -> u64 {
        let amp = |key: &str| format!("HASHAMP(HASHBUCKET(HASHROW({key})))");
        let sql = format!(
            "SELECT COUNT(*) FROM {table} WHERE a > 1 AND {} <> {}",
            amp("id"),
            amp("a, b")
        );
        db.row(&sql).parse().unwrap()
    };
    // The one matching route is copied to the 15 other AMPs.
    let moved = leaving(db, "trip") + leaving(db, "route") + 15;
    assert_eq!(counts(db, join, 1000).rows_moved, moved);
}

#[test]
fn nusis_on_the_same_columns_are_told_apart_by_their_order() {
    let db = &mut tiles(
        1,
        "PRIMARY INDEX (id) INDEX (lot) INDEX (lot) ORDER BY VALUES INDEX (id) ORDER BY VALUES",
    );
    for repeated in ["(lot)", "(lot) ORDER BY HASH (lot)", "(lot) ORDER BY VALUES (lot)", "(id)"] {
        assert!(
            db.error(&format!("CREATE INDEX {repeated} ON tile")).to_string().contains("exists")
        );
    }
    let range = "SELECT note FROM tile WHERE lot BETWEEN 40 AND 42";
    db.script("DROP INDEX (lot) ORDER BY VALUES (lot) ON tile");
    assert_eq!(reads(db, range, 27), (100, 27));
    db.script("CREATE INDEX (lot) ORDER BY VALUES ON tile;\nDROP INDEX (lot) ON tile");
    assert_eq!(reads(db, range, 27), (3, 27));
    // The columns after a dropped one change their positions.
    db.script("ALTER TABLE tile DROP x");
    assert_eq!(reads(db, range, 27), (3, 27));
    db.script("CREATE TABLE spare AS tile WITH DATA AND STATISTICS");
    assert_eq!(reads(db, &range.replace("tile", "spare"), 27), (3, 27));
}

#[test]
fn imported_skew_is_split_whether_or_not_its_value_is_named() {
    let figures =
        "/* NumOfRows */ 1000000, /* NumOfDistinctVals */ 12, /* MinVal */ 1, /* MaxVal */ 20";
    let imports = [
        (
            "/* HighModeFreq */ 400000, /* NumOfBiasedValues */ 1, /* BiasedValAndFreq[1] */ \
             7, 400000",
            "7",
        ),
        (
            "/* HighModeFreq */ 400000, /* NumOfEHIntervals */ 1, /* Interval[1] */ 20, 3, \
             400000, 1, 11, 600000",
            "3",
        ),
        ("/* HighModeFreq */ 400000", ":*"),
    ];
    for (skew, value) in imports {
        let db = &mut Db::with(Config::default().amps(50).threads(1).profile("teradata"));
        db.script(&format!(
            "CREATE MULTISET TABLE trip (id INTEGER, halt_no INTEGER, note CHAR(200));
             CREATE MULTISET TABLE halt_site (id INTEGER, halt_no INTEGER, note CHAR(200));
             COLLECT STATISTICS COLUMN halt_no ON trip VALUES ({figures}, {skew});
             COLLECT STATISTICS COLUMN halt_no ON halt_site VALUES (/* NumOfRows */ 900000, /* \
             NumOfDistinctVals */ 900000)"
        ));
        let join = "SELECT * FROM trip t JOIN halt_site h ON t.halt_no = h.halt_no";
        let text = plan(db, join);
        assert!(
            text.contains(&format!("(\"t.halt_no IN ({value})\") to qualify skewed rows")),
            "{text}"
        );
        // 400,000 rows stay, and their one partner goes to each of 50 AMPs.
        for rows in ["400,000", "600,000", "50", "899,999"] {
            assert!(text.contains(&format!("to be {rows} rows")), "{rows}: {text}");
        }
        db.script("SET skew_join = off");
        assert!(!plan(db, join).contains("split"));
    }
}

#[test]
fn a_repeated_request_seeks_its_own_value_in_every_index_of_a_bit_map() {
    let mut db = Db::new(1);
    db.script(
        "CREATE MULTISET TABLE seat, DATABLOCKSIZE = 512 BYTES
           (id INTEGER, deck INTEGER, x INTEGER, y INTEGER, note CHAR(300))
           PRIMARY INDEX (id) INDEX (deck, x) INDEX (deck, y);
         INSERT INTO seat SELECT n, n MOD 2, n / 2 MOD 5, n / 10 MOD 5, 'n'
           FROM generate_series(0, 499) g(n);\n",
    );
    for deck in [0, 1] {
        let query = format!("SELECT note FROM seat WHERE deck = {deck} AND x = 3 AND y = 4");
        let outcome = db.run(&query);
        assert!(outcome.plan_text().contains("BMSMS"));
        assert_eq!(outcome.activity_count(), 500 / (2 * 5 * 5));
    }
}
