//! Join indexes over several tables and with aggregates. An answer that is read from one must be
//! the answer that its tables give.

use ampsim::{Config, Outcome};

use crate::front::Folder;
use crate::support::{Db, rows_of};

const ROUTES: &str = "CREATE JOIN INDEX routes AS SELECT s.id, s.flag, trip, ship_id, tons
    FROM ship s JOIN voyage v ON s.id = v.ship_id PRIMARY INDEX (id)";
const FLEET: &str = "CREATE JOIN INDEX fleet AS SELECT s.id, s.flag, trip, tons
    FROM ship s LEFT JOIN voyage v ON s.id = v.ship_id PRIMARY INDEX (id)";
const BY_PORT: &str = "CREATE JOIN INDEX by_port AS SELECT port, ship_id, SUM(tons) AS all_tons,
    MIN(tons) AS least, MAX(tons) AS most FROM voyage GROUP BY 1, 2 PRIMARY INDEX (ship_id)";
const JOINED: &str = "SELECT s.id, flag, trip, tons FROM ship s JOIN voyage v ON s.id = v.ship_id";
const OUTER: &str =
    "SELECT s.id, flag, trip, tons FROM ship s LEFT JOIN voyage v ON s.id = v.ship_id";
const TOTALS: &str = "SELECT port, COUNT(*), COUNT(tons), SUM(tons), MIN(tons), MAX(tons), \
    AVG(tons) FROM voyage \
     GROUP BY 1";

/// Each ship but the last has 4 voyages, and the last none.
fn harbour(ships: usize) -> Db {
    let mut db = Db::with(Config::default().amps(4).threads(1).profile("teradata"));
    db.script(&format!(
        "SET block_bytes = 1024;
         CREATE TABLE ship (id INTEGER NOT NULL, flag INTEGER, notes CHAR(60)) UNIQUE PRIMARY \
         INDEX (id);
         CREATE MULTISET TABLE voyage (trip INTEGER NOT NULL, ship_id INTEGER, port INTEGER, tons \
         INTEGER, log CHAR(60)) UNIQUE PRIMARY INDEX (trip);
         INSERT INTO ship SELECT n, n MOD 5, 'x' FROM generate_series(1, {ships}) g (n);
         INSERT INTO voyage SELECT n, n MOD {busy} + 1, n MOD 2, n, 'y' FROM generate_series(1, 4 \
         * {busy}) g (n);
         COLLECT STATISTICS COLUMN (id), COLUMN (flag) ON ship;
         COLLECT STATISTICS COLUMN (ship_id), COLUMN (port) ON voyage",
        busy = ships - 1
    ));
    db
}

fn reads(outcome: &Outcome, index: &str) -> bool {
    outcome.steps().any(|step| step.summary().contains(&format!("ampsim.{index}")))
}

/// Whether the query reads the index. Either way, it must answer as it does without one.
#[track_caller]
fn uses(db: &mut Db, index: &str, query: &str) -> bool {
    let outcome = db.run(query);
    let plain = db.run(&format!("/*+ Set(enable_joinindex off) */ {query}"));
    assert!(!reads(&plain, index), "{query}");
    let [mut found, mut expected] = [&outcome, &plain].map(rows_of);
    found.sort();
    expected.sort();
    assert_eq!(found, expected, "{query}");
    reads(&outcome, index)
}

const WRITES: &[&str] = &[
    "INSERT INTO voyage VALUES (1000, 21, 7, NULL, 'first of its ship')",
    "INSERT INTO voyage VALUES (1001, 21, 7, 5, 'second')",
    "DELETE FROM voyage WHERE trip = 1001",
    "INSERT INTO voyage VALUES (1002, 50, NULL, 9, 'no such ship yet')",
    "INSERT INTO ship VALUES (50, NULL, 'late')",
    "INSERT INTO voyage SELECT trip + 2000, ship_id, port, -tons, log FROM voyage WHERE trip < 9",
    "UPDATE voyage SET tons = tons + 100 WHERE ship_id < 4",
    "UPDATE voyage SET ship_id = ship_id + 1 WHERE trip MOD 3 = 0",
    "UPDATE ship SET id = id + 1 WHERE id > 15",
    "UPDATE voyage FROM ship s SET port = s.flag WHERE s.id = voyage.ship_id AND s.flag = 2",
    "DELETE FROM voyage WHERE ship_id IN (2, 3)",
    "DELETE FROM ship WHERE flag = 4",
    "UPDATE ship SET flag = 9 WHERE id = 99 ELSE INSERT ship VALUES (99, 8, 'new')",
    "UPDATE ship SET flag = 9 WHERE id = 99 ELSE INSERT ship VALUES (99, 8, 'new')",
    "MERGE INTO voyage v USING (SELECT id * 7 AS trip, id FROM ship) s ON v.trip = s.trip
     WHEN MATCHED THEN UPDATE SET ship_id = s.id, tons = 1
     WHEN NOT MATCHED THEN INSERT VALUES (s.trip, s.id, 3, 2, 'merged')",
    "MERGE INTO voyage v USING ship s ON v.trip = s.id WHEN MATCHED THEN DELETE",
    "BT; DELETE FROM voyage WHERE port = 1; INSERT INTO ship VALUES (77, 1, ''); ROLLBACK",
];

#[test]
fn every_kind_of_write_keeps_every_kind_of_index_right() {
    for (definition, index, query) in
        [(ROUTES, "routes", JOINED), (FLEET, "fleet", OUTER), (BY_PORT, "by_port", TOTALS)]
    {
        let (mut db, mut plain) = (harbour(21), harbour(21));
        db.run(definition);
        for write in WRITES {
            let [changed, expected] =
                [&mut db, &mut plain].map(|db| db.run(write).activity_count());
            assert_eq!(changed, expected, "{write}");
            assert!(uses(&mut db, index, query), "after {write}");
        }
        assert_eq!(db.code("INSERT INTO voyage SELECT 5000, id, 0, 0, '' FROM ship"), 2801);
        assert!(uses(&mut db, index, query));
        db.script("DELETE FROM voyage ALL;\nINSERT INTO voyage VALUES (1, 1, 1, 1, '')");
        uses(&mut db, index, query);
        assert_eq!(
            db.run(&format!("COLLECT SUMMARY STATISTICS ON {index}")).counters().rows_read,
            { db.rows(query).len() as u64 }
        );
    }
}

#[test]
fn one_inserted_row_costs_the_same_however_large_the_tables_are() {
    let by_flag = "CREATE JOIN INDEX j AS SELECT flag, SUM(tons) AS t, MAX(tons) AS m
        FROM ship JOIN voyage ON id = ship_id GROUP BY 1";
    let next_trip = "CREATE JOIN INDEX j AS SELECT a.trip, b.trip AS later, b.tons
        FROM voyage a LEFT JOIN voyage b ON b.trip = a.trip + 0 AND a.trip = b.trip";
    for definition in [ROUTES, FLEET, BY_PORT, by_flag, next_trip] {
        let [small, large] = [100, 600].map(|ships| {
            let mut db = harbour(ships);
            db.run(definition);
            db.counters("INSERT INTO voyage VALUES (90000, 7, 1, 5, 'z')")
        });
        // A row hash may lie across two blocks at one size and not at the other.
        assert!(large.block_reads <= small.block_reads + 2, "{definition}\n{small:?}\n{large:?}");
        assert!(large.rows_read <= small.rows_read + 30, "{definition}\n{small:?}\n{large:?}");
        assert!(large.base_reads < 12, "{definition}\n{large:?}");
    }
}

#[test]
fn a_write_pays_only_for_what_it_changes() {
    let (mut db, mut plain) = (harbour(41), harbour(41));
    db.run(ROUTES);
    for unrelated in ["UPDATE ship SET notes = 'z' WHERE id = 3", "DELETE FROM ship WHERE id = 0"] {
        assert_eq!(db.counters(unrelated).block_reads, plain.counters(unrelated).block_reads);
    }
    // The index has a row for each of the ship's 4 voyages, which goes and comes again.
    let outcome = db.run("UPDATE ship SET flag = 9 WHERE id = 3");
    let upkeep = outcome.steps().filter(|step| step.summary().contains("ampsim.routes"));
    assert_eq!(upkeep.filter_map(|step| step.rows()).collect::<Vec<_>>(), [4, 4]);
    assert_eq!(outcome.activity_count(), 1);
    assert_eq!(db.counters("DELETE FROM ship ALL").block_reads, 0);
}

#[test]
fn an_index_serves_a_query_in_whole_or_in_part() {
    let mut db = harbour(61);
    db.script(&format!(
        "{ROUTES};\nCREATE TABLE nation (flag INTEGER, name VARCHAR(9));
         INSERT INTO nation VALUES (1, 'one'), (2, 'two'), (2, 'again');
         CREATE VIEW sailings AS {JOINED};\nCREATE MULTISET TABLE copied (a INTEGER, b INTEGER)"
    ));
    for query in [
        "SELECT trip FROM voyage, ship WHERE ship_id = id AND tons > 200 AND flag <> 1",
        "SELECT flag, SUM(tons) FROM sailings GROUP BY 1",
        "SELECT name, trip FROM ship s, nation n, voyage WHERE ship_id = id AND n.flag = s.flag",
        "SELECT name, trip FROM sailings s LEFT JOIN nation n ON n.flag = s.flag",
        "SELECT name FROM nation n WHERE EXISTS (SELECT 1 FROM sailings s WHERE s.flag = n.flag)",
        "SELECT notes, tons FROM ship JOIN voyage ON id = ship_id WHERE id = 5",
        "SELECT trip, RANK() OVER (PARTITION BY id ORDER BY tons) FROM sailings",
    ] {
        assert!(uses(&mut db, "routes", query), "{query}");
    }
    // The index has 240 rows, and its tables 301.
    assert_eq!(db.counters("INSERT INTO copied SELECT id, tons FROM sailings").rows_read, 240);
    for query in
        [OUTER, "SELECT trip FROM voyage", "SELECT trip FROM ship JOIN voyage ON id = port"]
    {
        assert!(!uses(&mut db, "routes", query), "{query}");
    }
    // One AMP holds a ship's 4 rows.
    let outcome = db.run("SELECT trip FROM sailings WHERE id = 5");
    assert_eq!((outcome.steps().count(), outcome.counters().rows_read), (1, 4));
}

#[test]
fn an_outer_join_index_serves_only_the_same_outer_join_or_the_inner_one() {
    let mut db = harbour(61);
    db.run(FLEET);
    for query in [
        JOINED,
        "SELECT trip FROM voyage RIGHT JOIN ship ON ship_id = id WHERE id > 50",
        &format!("{OUTER} WHERE trip IS NULL"),
        "SELECT ship_id FROM ship JOIN voyage ON id = ship_id",
    ] {
        assert!(uses(&mut db, "fleet", query), "{query}");
    }
    for query in [
        &format!("{OUTER} AND tons > 100"),
        "SELECT ship_id, trip FROM ship LEFT JOIN voyage ON id = ship_id",
        "SELECT id, trip FROM voyage LEFT JOIN ship ON id = ship_id",
    ] {
        assert!(!uses(&mut db, "fleet", query), "{query}");
    }
}

#[test]
fn an_aggregate_index_is_rolled_up() {
    let mut db = harbour(61);
    db.run(BY_PORT);
    for query in [
        "SELECT COUNT(*), SUM(tons), MAX(tons) FROM voyage WHERE port = 5",
        "SELECT port + 1, SUM(ship_id), COUNT(DISTINCT ship_id) FROM voyage GROUP BY 1",
        "SELECT flag, SUM(tons), SUM(flag), COUNT(*) FROM voyage JOIN ship ON id = ship_id \
         GROUP BY 1",
        "SELECT port, SUM(tons) FROM voyage WHERE ship_id = 4 GROUP BY 1 HAVING COUNT(*) > 1",
    ] {
        assert!(uses(&mut db, "by_port", query), "{query}");
    }
    for query in [
        "SELECT port FROM voyage",
        "SELECT SUM(tons) FROM voyage WHERE tons > 9",
        "SELECT SUM(tons + 1) FROM voyage",
        "SELECT STDDEV_POP(port) FROM voyage",
    ] {
        assert!(!uses(&mut db, "by_port", query), "{query}");
    }
}

#[test]
fn a_total_does_not_remember_the_rows_that_have_left_it() {
    let mut db = Db::new(2);
    db.script(
        "SET block_bytes = 256;
         CREATE MULTISET TABLE t (id INTEGER, word VARCHAR(5), x FLOAT, pad CHAR(99));
         CREATE JOIN INDEX j AS SELECT word, SUM(x) AS s FROM t GROUP BY 1;
         INSERT INTO t VALUES (1, 'AB', 1e20, '');
         INSERT INTO t SELECT n, 'ab', 1, '' FROM generate_series(2, 41) g (n);
         INSERT INTO t VALUES (1, 'ab', 1e20, '');
         DELETE FROM t WHERE id = 1",
    );
    let query = "SELECT word, CAST(SUM(x) AS INTEGER) FROM t GROUP BY 1";
    assert!(uses(&mut db, "j", query));
    assert_eq!(db.row(query), "ab|40");
}

#[test]
fn a_sparse_index_with_expressions_and_partitions_serves_what_it_holds() {
    let mut db = harbour(61);
    db.run(
        "CREATE JOIN INDEX heavy AS SELECT trip, flag, tons, tons * port AS fee
         FROM ship, voyage WHERE id = ship_id AND tons > 100
         PRIMARY INDEX (trip) PARTITION BY RANGE_N(flag BETWEEN 0 AND 4 EACH 1, NO RANGE OR \
         UNKNOWN)",
    );
    let from = "FROM ship JOIN voyage ON id = ship_id WHERE";
    assert!(uses(&mut db, "heavy", &format!("SELECT SUM(tons * port) {from} tons >= 200")));
    assert!(!uses(&mut db, "heavy", &format!("SELECT trip {from} tons >= 100")));
    // Of 140 rows, a fifth has each flag.
    assert_eq!(db.counters(&format!("SELECT trip {from} tons > 100 AND flag = 2")).rows_read, 28);
    let why = db.run(&format!("EXPLAIN WHY SELECT trip {from} tons >= 100"));
    let words: Vec<&str> = why.explain().unwrap().split_whitespace().collect();
    assert!(words.join(" ").contains("it holds only the rows where voyage.tons > 100"));
}

#[test]
fn the_tables_under_an_index_are_guarded() {
    let mut db = harbour(21);
    db.run(ROUTES);
    for refused in [
        "DROP TABLE ship",
        "RENAME TABLE voyage TO trips",
        "ALTER TABLE voyage DROP tons",
        "ALTER TABLE voyage RENAME tons TO load",
        "ALTER TABLE voyage ADD tons BIGINT",
    ] {
        assert_eq!(db.code(refused), 5467, "{refused}");
    }
    for refused in [
        "SELECT * FROM routes",
        "DELETE FROM routes",
        "INSERT INTO routes VALUES (1, 1, 1, 1, 1)",
        "DROP TABLE routes",
        "ALTER TABLE routes ADD x INTEGER",
        "RENAME TABLE routes TO other",
        "CREATE TABLE other AS routes WITH NO DATA",
    ] {
        assert!(db.error(refused).message().contains("join index"), "{refused}");
    }
    db.script("ALTER TABLE voyage DROP port;\nALTER TABLE voyage ADD id INTEGER");
    db.run("INSERT INTO voyage VALUES (999, 21, 4, '', 0)");
    assert!(uses(&mut db, "routes", JOINED));
    db.script("DROP JOIN INDEX routes;\nDROP TABLE ship");
}

#[test]
fn a_definition_that_cannot_be_kept_up_is_refused() {
    let mut db = harbour(3);
    for query in [
        "SELECT id, trip FROM ship FULL JOIN voyage ON id = ship_id",
        "SELECT port, AVG(tons) AS a FROM voyage GROUP BY 1",
        "SELECT port, COUNT(DISTINCT tons) AS a FROM voyage GROUP BY 1",
        "SELECT port, SUM(tons) + 1 AS a FROM voyage GROUP BY 1",
        "SELECT port, SUM(tons) AS a FROM voyage GROUP BY 1 HAVING a > 1",
        "SELECT port, SUM(tons) AS a FROM voyage GROUP BY ROLLUP (port)",
        "SELECT port, SUM(tons) AS a FROM voyage GROUP BY 1 PRIMARY INDEX (a)",
        "SELECT id, trip + RANDOM(1, 9) AS r FROM ship, voyage",
        "SELECT id, trip FROM ship, voyage WHERE id IN (SELECT port FROM voyage)",
        "SELECT id, trip FROM ship, voyage UNIQUE PRIMARY INDEX (trip)",
    ] {
        assert_eq!(db.code(&format!("CREATE JOIN INDEX j AS {query}")), 5464, "{query}");
    }
}

#[test]
fn an_index_is_an_object_with_its_own_statistics_and_size() {
    let mut db = harbour(21);
    db.script(&format!("{BY_PORT};\nCOLLECT STATISTICS COLUMN (ship_id) ON by_port"));
    assert_eq!(db.rows("HELP STATISTICS by_port").len(), 2);
    let listed = "FROM DBC.TablesV WHERE TableName = 'by_port'";
    assert_eq!(db.row(&format!("SELECT TableKind {listed}")), "I");
    assert_eq!(db.row("SELECT TableName, JoinIdxName FROM DBC.JoinIndicesV"), "voyage|by_port");
    let size =
        "SELECT COUNT(*) FROM DBC.TableSizeV WHERE TableName = 'by_port' AND CurrentPerm > 0";
    assert_eq!(db.row(size), "4");
    // Its 5 columns, and the counts of rows and of tons.
    assert_eq!(db.rows("HELP JOIN INDEX by_port").len(), 7);
    let shown = db.row("SHOW JOIN INDEX by_port");
    db.script("BT;\nDROP JOIN INDEX by_port;\nROLLBACK");
    assert!(uses(&mut db, "by_port", TOTALS));
    db.script("DROP JOIN INDEX by_port;\nCREATE DATABASE other AS PERM = 0;\nDATABASE other");
    assert_eq!(db.script(&shown).row("SHOW JOIN INDEX ampsim.by_port"), shown);
    db.run("DELETE DATABASE ampsim");
}

const SHELVES: &str = "
CREATE TABLE shelf (id INTEGER NOT NULL, room INTEGER, notes CHAR(200)) UNIQUE PRIMARY INDEX (id);
CREATE TABLE book (id INTEGER GENERATED BY DEFAULT AS IDENTITY, shelf_id INTEGER, pages INTEGER);
CREATE JOIN INDEX by_room AS SELECT room, SUM(pages) AS p FROM shelf JOIN book ON shelf.id = \
shelf_id GROUP BY 1;
";
const ROOMS: &str = "SELECT room, COUNT(*), SUM(pages) FROM shelf JOIN book ON shelf.id = \
    shelf_id GROUP BY 1 ORDER BY 1;";

#[test]
fn an_index_follows_loads_and_partition_drops_and_is_saved() {
    let folder = Folder::new().with("books.csv", "shelf_id,pages\n1,10\n2,20\n3,40\n9,80\n");
    let load = ".LOAD book FROM 'books.csv'\n";
    let shelves = "INSERT INTO shelf VALUES (1, 7, ''), (2, 7, ''), (3, 8, '');\n";
    folder.run(&format!("{SHELVES}{shelves}{load}"), &["--db", "s.ampsim"]).exits(0);
    let script = format!(
        "{load}.RECONFIG 3
         ALTER TABLE shelf MODIFY PRIMARY INDEX PARTITION BY RANGE_N(id BETWEEN 1 AND 3 EACH 1);
         ALTER TABLE shelf MODIFY PRIMARY INDEX DROP RANGE BETWEEN 1 AND 1 WITH DELETE;"
    );
    folder.run(&script, &["--db", "s.ampsim"]).exits(0);
    let script = format!("{ROOMS}\nSELECT COUNT(DISTINCT id) FROM book;");
    let ran =
        folder.run(&script, &["--db", "s.ampsim", "--profile", "teradata", "--format", "json"]);
    ran.exits(0);
    assert_eq!(ran.json()[0]["rows"], serde_json::json!([[7, 2, 40], [8, 2, 80]]));
    assert_eq!(ran.json()[1]["rows"], serde_json::json!([[8]]));
    // One row for each room.
    assert_eq!(ran.json()[0]["counters"]["rows_read"], 2);
}

#[test]
fn an_index_is_planned_from_assumed_statistics_and_filled_with_generated_rows() {
    let assumed = ".ASSUME shelf ROWS 100
        .ASSUME shelf COLUMN room DISTINCT 5
        .ASSUME book ROWS 2000
        .ASSUME book COLUMN shelf_id DISTINCT 100\n";
    let folder = Folder::new();
    let planned = folder.run(&format!("{SHELVES}{assumed}EXPLAIN {ROOMS}"), &[]);
    planned.exits(0).shows("ampsim.by_room");
    assert!(planned.lines().join(" ").contains("to be 5 rows"), "{}", planned.out);
    let script = format!(
        "{SHELVES}{assumed}.GENERATE * FRACTION 1\n{ROOMS}\nSET enable_joinindex = off;\n{ROOMS}"
    );
    let records = folder.run(&script, &["--format", "json"]).exits(0).json();
    let [.., with, _, without] = &records[..] else { panic!("too few requests") };
    assert_eq!(with["counters"]["rows_read"], 5);
    assert_eq!(with["rows"], without["rows"]);
}

#[test]
fn a_query_does_without_an_index_whose_rows_are_on_a_down_amp() {
    let script =
        "CREATE TABLE t, FALLBACK (id INTEGER NOT NULL, g INTEGER) UNIQUE PRIMARY INDEX (id);
        INSERT INTO t SELECT n, n MOD 20 FROM generate_series(1, 20000) AS g (n);
        CREATE JOIN INDEX counted AS SELECT g, COUNT(*) AS n FROM t GROUP BY g;
        .AMP DOWN 2
        SELECT g, COUNT(*) FROM t GROUP BY g;";
    let requests = crate::front::run(script, &["--format", "json"]).exits(0).json();
    assert_eq!(requests.last().unwrap()["activity_count"], 20);
}
