//! Collecting, showing, dropping and importing statistics.

use crate::support::Db;

const TABLE: &str = "CREATE MULTISET TABLE sale (id INTEGER NOT NULL, shop INTEGER, \
    label VARCHAR(9), price DECIMAL(7,2), sold DATE, weight FLOAT) PRIMARY INDEX (id) \
    PARTITION BY RANGE_N(id BETWEEN 1 AND 4000 EACH 1000) INDEX by_shop (shop)";

/// 2,000 rows. Half are of shop 0, a quarter have no shop, and the other 500 are of a shop each.
fn sales() -> Db {
    let mut db = Db::new(4);
    db.run(TABLE);
    db.run(
        "INSERT INTO sale SELECT n, CASE WHEN n MOD 2 = 0 THEN 0 WHEN n MOD 4 = 1 THEN n END, \
         CASE n MOD 3 WHEN 0 THEN 'it''s' WHEN 1 THEN 'IT''S' ELSE 'other' END, (n - 1000) * 0.25, \
         DATE '2024-01-01' + n MOD 400, n / 7E0 FROM generate_series(1, 2000) g(n)",
    );
    db
}

fn figures(db: &mut Db, column: &str) -> String {
    db.row(&format!(
        "SELECT RowCount, UniqueValueCount, NullCount, HighModeFreq FROM DBC.StatsV \
         WHERE ColumnName = '{column}'"
    ))
}

fn estimate(db: &mut Db, filter: &str) -> u64 {
    let outcome = db.run(&format!("EXPLAIN SELECT * FROM sale WHERE {filter}"));
    outcome.steps().filter_map(|step| step.estimated_rows()).last().unwrap()
}

/// The unique values and the names, without the date and time.
fn help(db: &mut Db, sql: &str) -> Vec<String> {
    db.rows(sql).iter().map(|row| row.splitn(3, '|').last().unwrap().to_owned()).collect()
}

#[test]
fn collecting_counts_values_as_the_columns_compare_them() {
    let mut db = sales();
    let cost = db.counters(
        "COLLECT STATISTICS INDEX by_shop, COLUMN label, COLUMN (shop, label), COLUMN PARTITION \
         ON sale",
    );
    assert!(cost.rows_read >= 3 * 2000);
    assert_eq!(figures(&mut db, "shop"), "2000|501|500|1000");
    // 666 rows have n MOD 3 = 0, and 667 have 1.
    assert_eq!(figures(&mut db, "label"), "2000|2|0|1333");
    assert!(figures(&mut db, "shop,label").starts_with("2000|502|500|"));
    assert_eq!(figures(&mut db, "PARTITION"), "2000|2|0|1000");
}

#[test]
fn estimates_follow_the_histogram() {
    let mut db = sales();
    db.run("ANALYZE sale");
    for (filter, rows) in [
        ("shop = 0", 1000),
        ("shop = 5", 1),
        ("shop IS NULL", 500),
        ("label = 'It''s'", 1333),
        ("price > 200.00", 200),
        ("sold < DATE '2024-01-11'", 50),
    ] {
        let estimate = estimate(&mut db, filter);
        assert!(estimate.abs_diff(rows) <= rows / 10, "{filter}: {estimate}");
    }
}

#[test]
fn statistics_stay_as_they_are_until_refreshed_or_dropped() {
    let mut db = sales();
    assert_eq!(db.code("HELP STATISTICS sale"), 3624);
    assert_eq!(db.code("COLLECT STATISTICS ON sale"), 3624);
    db.run("COLLECT STATISTICS USING MAXINTERVALS 20 COLUMN id, COLUMN (label) AS tags ON sale");
    db.run("DELETE FROM sale WHERE id > 1500");
    assert_eq!(help(&mut db, "HELP STATISTICS sale"), ["2,000|*", "2,000|id", "2|tags"]);
    assert_eq!(help(&mut db, "HELP CURRENT STATISTICS sale"), ["1,500|*", "1,500|id", "2|tags"]);
    db.run("COLLECT SUMMARY STATISTICS ON sale");
    assert_eq!(help(&mut db, "HELP STATISTICS sale"), ["1,500|*", "2,000|id", "2|tags"]);
    db.run("COLLECT STATISTICS ON sale");
    db.run("DROP STATISTICS COLUMN tags ON sale");
    assert_eq!(help(&mut db, "HELP STATISTICS sale"), ["1,500|*", "1,500|id"]);
    assert_eq!(
        db.row("SHOW STATISTICS ON sale"),
        "COLLECT STATISTICS USING MAXINTERVALS 20 COLUMN ( id ) ON ampsim.sale;"
    );
    assert_eq!(db.code("DROP STATISTICS COLUMN shop ON sale"), 3624);
    db.run("DROP STATISTICS ON sale");
    assert_eq!(db.code("SHOW STATISTICS ON sale"), 3624);
}

#[test]
fn a_sample_is_scaled_to_the_table() {
    let mut db = sales();
    let cost = db.counters("COLLECT STATISTICS USING SAMPLE 10 PERCENT COLUMN id ON sale");
    assert_eq!(cost.rows_to_pe, 200);
    assert_eq!(figures(&mut db, "id"), "2000|2000|0|1");
}

#[test]
fn exported_statistics_give_an_empty_table_the_same_figures_and_estimates() {
    let mut loaded = sales();
    loaded.run("ANALYZE sale");
    loaded.run(
        "COLLECT STATISTICS USING SAMPLE 50 PERCENT AND MAXINTERVALS 10 COLUMN (PARTITION, \
        sold, label) AS mixed ON sale",
    );
    let text = loaded.row("SHOW STATISTICS VALUES ON sale");
    let mut empty = Db::new(4);
    empty.run(TABLE);
    empty.script(&text);
    assert_eq!(empty.row("SHOW STATISTICS VALUES ON sale"), text);
    for filter in ["shop = 0", "price < -10.00", "weight > 100", "label = 'other'", "1 = 1"] {
        assert_eq!(estimate(&mut empty, filter), estimate(&mut loaded, filter), "{filter}");
    }
}

#[test]
fn statistics_are_copied_by_column_name() {
    let mut db = sales();
    db.run("COLLECT STATISTICS COLUMN shop ON sale");
    db.run("CREATE TABLE twin (shop INTEGER, id INTEGER)");
    db.run("COLLECT STATISTICS ON twin FROM sale");
    assert_eq!(help(&mut db, "HELP STATISTICS twin"), ["2,000|*", "501|shop"]);
    db.run("CREATE TABLE other (shop DATE)");
    assert_eq!(db.code("COLLECT STATISTICS ON other FROM sale"), 9909);
}

#[test]
fn import_goes_by_labels_and_passes_over_the_rest() {
    let mut db = Db::new(4);
    db.run(TABLE);
    db.run(
        "COLLECT STATISTICS COLUMN ( shop ) ON sale VALUES (
         /** SummaryInfo **/ /* Data Type and Length: 'I:4' */
         /* TimeStamp */ TIMESTAMP '2020-05-01 10:00:00-00:00', /* Version */ 6, /* UsageType */ \
         'D',
         /* NumOfRows */ 5000000000, /* NumOfDistinctVals */ 12, /* NumOfBiasedValues */ 1,
         /* NumOfEHIntervals */ 1, /* MinVal */ 1, /* MaxVal */ 20, /* HighModeFreq */ 4000000000,
         /* BiasedValAndFreq[1] */ 7, 4000000000,
         /* Interval[1] */ 20, 3, 500000000, 1, 10, 500000000,
         /** History **/ /* TimeStamp */ TIMESTAMP '2019-05-01 10:00:00-00:00', /* NumOfRows */ 8)",
    );
    assert_eq!(figures(&mut db, "shop"), "5000000000|12|0|4000000000");
    assert_eq!(
        [7, 3, 4].map(|shop| estimate(&mut db, &format!("shop = {shop}"))),
        [4_000_000_000, 500_000_000, 50_000_000]
    );
    db.run(
        "COLLECT SUMMARY STATISTICS ON sale VALUES (
         /* TimeStamp */ TIMESTAMP '2020-01-01 00:00:00', /* RowCount */ 5,
         /* TimeStamp */ TIMESTAMP '2021-01-01 00:00:00', /* RowCount */ 7000)",
    );
    assert_eq!(help(&mut db, "HELP STATISTICS sale")[0], "7,000|*");
}

#[test]
fn import_reads_values_as_teradata_prints_them() {
    let mut db = Db::new(4);
    db.run("CREATE TABLE t (f FLOAT, d DATE)");
    for (columns, value, shown) in [
        ("f", "-1.25000000000000E 002", "-1.25E2"),
        ("d", "1200131", "DATE '2020-01-31'"),
        ("d, PARTITION", "DATE '2020-01-31', 7", "7, DATE '2020-01-31'"),
    ] {
        db.run(&format!(
            "COLLECT STATISTICS COLUMN ({columns}) ON t VALUES (/* MaxValueLength */ 25, /* \
             MinVal[0] */ {value},
             /* MaxVal[0] */ {value}, /* NumOfDistinctVals */ 1, /* NumOfRows */ \
             1.00000000000000E 001)"
        ));
        let text = db.rows(&format!("SHOW STATISTICS VALUES COLUMN ({columns}) ON t")).concat();
        let figure = |label: &str| {
            text.split(label).nth(1).unwrap().trim_start_matches([' ', '*', '/']).to_owned()
        };
        assert!(
            figure("MaxVal").starts_with(shown) && figure("NumOfRows").starts_with("10"),
            "{text}"
        );
    }
}

#[test]
fn figures_that_cannot_be_read_are_refused() {
    let mut db = Db::new(4);
    db.run(TABLE);
    for values in [
        "10, 2",
        "/* NumOfRows */ -1, /* NumOfDistinctVals */ 2",
        "/* NumOfRows */ 1, /* NumOfDistinctVals */ 2",
        "/* NumOfRows */ 9, /* NumOfDistinctVals */ 2, /* NumOfBiasedValues */ 2, /** Biased \
         **/ 1, 8",
    ] {
        assert_eq!(
            db.code(&format!("COLLECT STATISTICS COLUMN shop ON sale VALUES ({values})")),
            9907,
            "{values}"
        );
    }
    assert_eq!(db.code("COLLECT STATISTICS USING MAXINTERVALS 5 COLUMN shop ON sale"), 3706);
    assert_eq!(db.code("COLLECT STATISTICS COLUMN shoq ON sale"), 5628);
}

#[test]
fn with_no_statistics_a_nusi_tells_its_values_and_guesses_add_up() {
    for amps in [1, 8, 32] {
        let mut db = Db::new(amps);
        db.run(TABLE);
        db.run("INSERT INTO sale (id, shop) SELECT n, n MOD 10 FROM generate_series(1, 4000) g(n)");
        assert_eq!(estimate(&mut db, "shop = 5"), 4000 / 10, "{amps} AMPs");
        assert_eq!(estimate(&mut db, "price = 1 OR weight = 2"), 2 * 4000 / 10);
    }
}

#[test]
fn collecting_on_a_join_index_points_to_its_table() {
    let mut db = sales();
    db.run("CREATE JOIN INDEX by_day AS SELECT sold, id FROM sale PRIMARY INDEX (sold)");
    assert!(
        format!("{:?}", db.run("COLLECT STATISTICS COLUMN (sold) ON by_day").notices())
            .contains("sale")
    );
    assert!(db.error("HELP STATISTICS by_day").message().contains("is a join index"));
}
