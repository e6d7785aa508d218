//! Where `strict` answers as Teradata does, beside what the same request gives by default.

use ampsim::{Config, Notice};

use crate::front::run;
use crate::support::{Db, rows_of};

const TABLES: &str = "
    CREATE MULTISET TABLE crate_log (id INTEGER, short_tag VARCHAR(3), long_tag VARCHAR(9), fixed \
    CHAR(6), kg DECIMAL(4,1), seen TIMESTAMP(3));
    INSERT INTO crate_log VALUES (1, 'oak', 'oakwood', 'ab', 1.5, TIMESTAMP '2021-05-06 \
    07:08:09.125');
    INSERT INTO crate_log VALUES (200, 'Elm', 'elm', '', 2.6, TIMESTAMP '2021-05-07 07:08:09.000');
    CREATE MULTISET TABLE target (id INTEGER, tag VARCHAR(4), seen TIMESTAMP(0));
";

fn session(strict: bool) -> Db {
    let mut db = Db::with(
        Config::default().amps(3).threads(1).strict(strict).set("clock", "2021-05-06 13:04:05"),
    );
    db.script(TABLES);
    db
}

/// The rows with a blank between them, or the code of the error.
fn answer(db: &mut Db, sql: &str) -> String {
    let outcome = db.0.execute(sql);
    outcome
        .error()
        .map_or_else(|| rows_of(&outcome).join(" "), |error| format!("error {}", error.code()))
}

/// Each case is a request, its answer by default, and its answer under `strict`.
#[track_caller]
fn check(cases: &[(&str, &str, &str)]) {
    let (mut lenient, mut strict) = (session(false), session(true));
    for (sql, by_default, in_teradata) in cases {
        assert_eq!(answer(&mut lenient, sql), *by_default, "by default: {sql}");
        assert_eq!(answer(&mut strict, sql), *in_teradata, "under strict: {sql}");
    }
}

#[test]
fn a_set_operation_has_the_types_of_its_first_select() {
    let union = |first: &str, later: &str| {
        format!(
            "SELECT {first} FROM crate_log WHERE id = 1 UNION SELECT {later} FROM crate_log \
             ORDER BY 1"
        )
    };
    check(&[
        (&union("short_tag", "long_tag"), "elm oak oakwood", "elm oak"),
        (&union("long_tag", "short_tag"), "Elm oak oakwood", "Elm oak oakwood"),
        (&union("'x'", "'yes'"), "x yes", "x y"),
        (&union("id", "kg"), "1.0 1.5 2.6", "1 2"),
        (&union("7", "id"), "1 7 200", "error 2616"),
        (&union("NULL", "kg"), "NULL 1.5 2.6", "NULL 1 2"),
        (&union("NULL", "short_tag"), "NULL Elm oak", "error 3654"),
        (&union("short_tag", "NULL"), "NULL oak", "NULL oak"),
        (&union("DATE '2020-01-01'", "'2020-01-01'"), "2020-01-01", "error 3654"),
        ("SELECT short_tag FROM crate_log EXCEPT SELECT long_tag FROM crate_log", "oak", ""),
        (
            "SELECT short_tag FROM crate_log INTERSECT SELECT long_tag FROM crate_log ORDER BY 1",
            "Elm",
            "Elm oak",
        ),
    ]);
}

#[test]
fn a_recursive_query_has_the_types_of_its_seed() {
    let walk = |seed: &str, rounds: u32, result: &str| {
        format!(
            "WITH RECURSIVE r (n, trail) AS (SELECT {seed}, short_tag FROM crate_log WHERE id = 1
             UNION ALL SELECT n + 1, '>' || trail FROM r WHERE n < {rounds}) SELECT {result} FROM \
             r WHERE n = {rounds}"
        )
    };
    check(&[
        (&walk("1", 3, "trail"), ">>oak", ">>o"),
        (&walk("1", 130, "n"), "130", "error 2616"),
        (&walk("id", 130, "n"), "130", "130"),
    ]);
}

#[test]
fn a_set_operation_warns_only_when_a_value_is_cut() {
    let mut db = session(true);
    for (later, warns) in [
        ("long_tag FROM crate_log", true),
        ("long_tag FROM crate_log WHERE id = 200", false),
        ("fixed FROM crate_log", false),
        ("'maple' FROM crate_log", true),
        ("'maple' FROM target", false),
    ] {
        let outcome = db.run(&format!("SELECT short_tag FROM crate_log UNION ALL SELECT {later}"));
        let warning = "Values in column 1 of a set operation were cut to VARCHAR(3), \
            its type in the first SELECT.";
        assert_eq!(
            outcome.notices(),
            Vec::from_iter(warns.then(|| Notice::Warning(warning.into()))),
            "{later}"
        );
    }
}

#[test]
fn a_large_literal_is_a_decimal() {
    check(&[
        ("SELECT 2147483647 / 4, -2147483648 / 3", "536870911|-715827882", "536870911|-715827882"),
        ("SELECT 2147483651 / 4, -2147483651 / 4", "536870912|-536870912", "536870913|-536870913"),
        ("SELECT '80000003'XI8 / 4", "536870912", "536870912"),
        ("SELECT TYPE(12345678901)", "BIGINT", "DECIMAL(11,0)"),
        (&format!("SELECT SIGN({})", "9".repeat(39)), "1", "error 3706"),
        (
            "SELECT RANDOM(5000000000, 5000000000), COUNT(*) FROM generate_series(5000000001, \
             5000000003) g",
            "5000000000|3",
            "5000000000|3",
        ),
    ]);
}

#[test]
fn a_percentile_has_the_type_of_its_argument() {
    let lowest = format!("-{}", "9".repeat(38));
    check(&[
        (
            "SELECT PERCENTILE_CONT(0.25) WITHIN GROUP (ORDER BY id DESC) FROM crate_log",
            "150.25",
            "150",
        ),
        (
            "SELECT TYPE(MEDIAN(kg)), TYPE(MEDIAN(id)) FROM crate_log",
            "FLOAT|FLOAT",
            "DECIMAL(4,1)|INTEGER",
        ),
        ("SELECT DISTINCT MEDIAN(id * 2 + 1 / id) OVER () FROM crate_log", "201.5", "202"),
        (
            "SELECT CAST(MEDIAN(id * 2 + 9007199254740990) - 9007199254740000 AS INTEGER) MOD 2 \
             FROM crate_log",
            "0",
            "1",
        ),
        (
            &format!(
                "SELECT SIGN(PERCENTILE_CONT(0.75) WITHIN GROUP (ORDER BY {lowest} * SIGN(9 - \
                 id))) FROM crate_log"
            ),
            "1",
            "1",
        ),
    ]);
}

#[test]
fn count_is_a_decimal_in_ansi_mode() {
    let plain = "SELECT COUNT(*) / 3 FROM crate_log";
    let windowed = "SELECT DISTINCT COUNT(id) OVER () / 3 FROM crate_log";
    check(&[
        (plain, "0", "0"),
        (windowed, "0", "0"),
        ("SET transaction_mode = ansi", "", ""),
        (plain, "0", "1"),
        (windowed, "0", "1"),
    ]);
}

#[test]
fn decode_is_case_specific() {
    check(&[(
        "SELECT DECODE(short_tag, 'elm', 1, 'oak', 2, 3) FROM crate_log ORDER BY id",
        "2 1",
        "2 3",
    )]);
}

#[test]
fn a_char_loses_its_pad_in_a_shorter_varchar_or_if_it_is_blank() {
    let length = |ty: &str| {
        format!("SELECT CHARACTER_LENGTH(CAST(fixed AS {ty})) FROM crate_log ORDER BY id")
    };
    check(&[
        (&length("VARCHAR(4)"), "4 4", "2 0"),
        (&length("VARCHAR(9)"), "6 6", "6 0"),
        ("INSERT INTO target (id, tag) SELECT id, fixed FROM crate_log", "", ""),
        ("SELECT CHARACTER_LENGTH(tag) FROM target ORDER BY id", "4 4", "2 0"),
    ]);
}

#[test]
fn fractional_digits_are_never_dropped() {
    let as_text = |conversion: &str| {
        format!(
            "SELECT {conversion} FROM (SELECT CAST(seen AS VARCHAR(30)) AS t FROM crate_log WHERE \
             id = 1) d"
        )
    };
    check(&[
        ("SELECT CAST(seen AS TIME(1)) FROM crate_log WHERE id = 1", "07:08:09.1", "error 7454"),
        (
            "SELECT CAST(seen AS TIME(3)) FROM crate_log WHERE id = 1",
            "07:08:09.125",
            "07:08:09.125",
        ),
        ("INSERT INTO target (id, seen) SELECT id, seen FROM crate_log", "", "error 7454"),
        ("UPDATE target SET seen = CURRENT_TIMESTAMP", "", "error 7454"),
        ("INSERT INTO target (id, seen) VALUES (3, '2021-05-06 07:08:09.0')", "", "error 6760"),
        ("SELECT CAST('07:08:09.12' AS TIME(1))", "07:08:09.1", "error 6758"),
        (
            "SELECT CAST('06.05.2021 07:08:09' AS TIMESTAMP(0) FORMAT 'DD.MM.YYYYBHH:MI:SS')",
            "2021-05-06 07:08:09",
            "2021-05-06 07:08:09",
        ),
        (&as_text("CAST(t AS TIMESTAMP(2))"), "2021-05-06 07:08:09.12", "error 6760"),
        (&as_text("CAST(t AS TIMESTAMP(3))"), "2021-05-06 07:08:09.125", "2021-05-06 07:08:09.125"),
        (&as_text("TRYCAST(t AS TIMESTAMP(2))"), "2021-05-06 07:08:09.12", "NULL"),
    ]);
    let error = session(true).error("UPDATE target SET seen = CURRENT_TIMESTAMP");
    assert!(error.hint().is_some_and(|hint| hint.contains("CURRENT_TIMESTAMP(0)")), "{error:?}");
}

#[test]
fn an_interval_has_four_leading_digits_and_a_difference_needs_a_qualifier() {
    check(&[
        ("SELECT INTERVAL '10000' DAY", "10000", "error 3706"),
        ("SELECT INTERVAL '49' DAY * id FROM crate_log ORDER BY id", "49 9800", "49 9800"),
        ("SELECT INTERVAL '50' DAY * id FROM crate_log ORDER BY id", "50 10000", "error 7453"),
        ("SELECT EXTRACT(HOUR FROM MAX(seen) - MIN(seen)) FROM crate_log", "23", "error 5407"),
        (
            "SELECT EXTRACT(HOUR FROM ((MAX(seen) - MIN(seen)) DAY TO SECOND)) FROM crate_log",
            "23",
            "23",
        ),
    ]);
}

#[test]
fn time_is_a_number() {
    check(&[(
        "SELECT TYPE(TIME), CAST(TIME AS INTEGER), TIME || ''",
        "TIME(0) WITH TIME ZONE|130405|13:04:05+00:00",
        "FLOAT|130405|13:04:05",
    )]);
}

#[test]
fn what_strict_cannot_model_is_refused_rather_than_ignored() {
    let user = |name: &str, option: &str| {
        format!("CREATE USER {name} AS PERM = 1000, PASSWORD = secret, {option}")
    };
    check(&[
        (&user("ann", "COLLATION = EBCDIC"), "", "error 9900"),
        (&user("ben", "COLLATION = ASCII"), "", ""),
        (&user("cy", "DATEFORM = INTEGERDATE"), "", ""),
        (&user("di", "TIME ZONE = -'05:00'"), "", ""),
        ("CREATE TABLE a (n BIGINT CHECK (n < 5000000000))", "", ""),
        ("CREATE TABLE b (n BIGINT CHECK (n / 5000000000 = 0))", "", "error 9900"),
        (
            "CREATE TABLE c (n BIGINT) PRIMARY INDEX (n) PARTITION BY n / 5000000000 + 1",
            "",
            "error 9900",
        ),
    ]);
}

#[test]
fn lint_lists_the_places_that_would_be_answered_differently() {
    let lint = |requests: &[&str]| run(&format!("{TABLES}{};\n.LINT", requests.join(";\n")), &[]);
    let differing = [
        "SELECT short_tag FROM crate_log UNION SELECT long_tag FROM crate_log",
        "WITH RECURSIVE r (t) AS (SELECT long_tag FROM crate_log UNION ALL SELECT t || 'x' FROM r \
         WHERE t = 'elm') SELECT t FROM r",
        "SELECT id / (5000000000 + 1) FROM crate_log",
        "SELECT MEDIAN(kg) FROM crate_log",
        "SELECT DECODE(short_tag, 'elm', 1, 'oak', 2) FROM crate_log",
        "SELECT CAST(fixed AS VARCHAR(2)) FROM crate_log",
        "SELECT TIME",
    ];
    lint(&differing).exits(0).shows(&format!("differently in {} places.", differing.len()));
    let alike = [
        "SELECT long_tag, id FROM crate_log UNION SELECT 'elm', 1 FROM crate_log",
        "SELECT COUNT(*) / 2, MEDIAN(id * 1E0) FROM crate_log WHERE id < 5000000000",
        "SELECT DECODE(short_tag, '1', 'a', 'b'), CAST(long_tag AS VARCHAR(2)), \
         CAST(seen AS TIMESTAMP(6)) FROM crate_log",
        "SELECT TIME",
    ];
    lint(&alike).exits(0).shows("differently in 1 place.");
}
