//! Random values have the distribution that they claim, and follow the seed.

use ampsim::Config;

use crate::support::Db;

const DRAWS: f64 = 20_000.0;

/// Each aggregate over the draws, whose column is `x`.
fn measure<const N: usize>(draw: &str, aggregates: [&str; N]) -> [f64; N] {
    let mut db = Db::new(4);
    db.run(&format!(
        "CREATE TABLE t AS (SELECT n, {draw} AS x FROM generate_series(1, \
         {DRAWS}) AS g (n)) WITH DATA"
    ));
    aggregates.map(|aggregate| {
        db.row(&format!("SELECT CAST({aggregate} AS FLOAT) FROM t")).parse().unwrap()
    })
}

/// Within four standard deviations of a binomial count.
#[track_caller]
fn assert_share(count: f64, share: f64) {
    let deviation = (DRAWS * share * (1.0 - share)).sqrt();
    assert!((count - DRAWS * share).abs() < 4.0 * deviation, "{count} is not {share} of {DRAWS}");
}

#[test]
fn uniform_values_fill_their_range_evenly() {
    let [least, most, low] = measure(
        "RANDOM_UNIFORM(10, 30)",
        ["MIN(x)", "MAX(x)", "COUNT(CASE WHEN x < 15 THEN 1 END)"],
    );
    assert!(least >= 10.0 && most < 30.0);
    assert_share(low, 0.25);
    let [least, most, sixes] =
        measure("RANDOM(1, 6)", ["MIN(x)", "MAX(x)", "COUNT(CASE WHEN x = 6 THEN 1 END)"]);
    assert_eq!([least, most], [1.0, 6.0]);
    assert_share(sixes, 1.0 / 6.0);
}

#[test]
fn normal_values_lie_within_one_deviation_68_times_in_100() {
    let counts =
        ["COUNT(CASE WHEN x < 100 THEN 1 END)", "COUNT(CASE WHEN x BETWEEN 85 AND 115 THEN 1 END)"];
    let [below, near] = measure("RANDOM_NORMAL(100, 15)", counts);
    assert_share(below, 0.5);
    assert_share(near, 0.6827);
}

#[test]
fn zipf_values_have_odds_of_one_over_a_power_of_their_rank() {
    let counts = [
        "COUNT(CASE WHEN x = 1 THEN 1 END)",
        "COUNT(CASE WHEN x = 3 THEN 1 END)",
        "MIN(x)",
        "MAX(x)",
    ];
    let [first, third, least, most] = measure("RANDOM_ZIPF(20, 1.5)", counts);
    let odds = |rank: i32| f64::from(rank).powf(-1.5);
    let all: f64 = (1..=20).map(odds).sum();
    assert_share(first, odds(1) / all);
    assert_share(third, odds(3) / all);
    assert_eq!([least, most], [1.0, 20.0]);
}

#[test]
fn a_share_of_values_is_null_and_the_rest_are_kept() {
    let [kept, same] =
        measure("RANDOM_NULL(n, 0.3)", ["COUNT(x)", "COUNT(CASE WHEN x = n THEN 1 END)"]);
    assert_share(kept, 0.7);
    assert_eq!(kept, same);
}

#[test]
fn the_seed_decides_the_values_and_the_threads_do_not() {
    for draw in [
        "RANDOM_UNIFORM(0, 1)",
        "RANDOM_NORMAL(0, 1)",
        "RANDOM_ZIPF(100, 1)",
        "RANDOM_NULL(n, 0.5)",
    ] {
        let rows = |seed, threads| {
            let mut db = Db::with(Config::default().amps(4).threads(threads).seed(seed));
            db.run("CREATE TABLE t AS (SELECT n FROM generate_series(1, 200) AS g (n)) WITH DATA");
            db.rows(&format!("SELECT n, {draw} FROM t ORDER BY n"))
        };
        assert_eq!(rows(1, 1), rows(1, 2), "{draw}");
        assert_ne!(rows(1, 1), rows(2, 1), "{draw}");
    }
}
