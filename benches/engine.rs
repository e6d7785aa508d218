//! Criterion benchmarks of each part of the engine, from hashing to whole TPC-H queries.

use std::hint::black_box;

use amp::{Column, DataType};
use ampsim::{Config, Session, System, tpch};
use criterion::{BatchSize, Criterion, Throughput, criterion_group, criterion_main};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const ROWS: u64 = 1_000_000;

fn session(set_up: &[String]) -> Session {
    let mut session =
        System::new(Config::default()).expect("the default configuration is valid").session();
    run(&mut session, "SET plan_cache = off");
    set_up.iter().for_each(|sql| run(&mut session, sql));
    session
}

fn run(session: &mut Session, sql: &str) {
    drop(black_box(
        session.execute(sql).into_result().unwrap_or_else(|error| panic!("{sql}\nfailed: {error}")),
    ));
}

/// A table with a unique `id`, and a `k` that refers to it in scattered order.
fn table(name: &str, rows: u64) -> [String; 2] {
    [
        format!(
            "CREATE MULTISET TABLE {name} (id INTEGER NOT NULL, k INTEGER, v INTEGER) UNIQUE \
             PRIMARY INDEX (id)"
        ),
        format!(
            "INSERT INTO {name} SELECT n, RANDOM(1, {rows}), n MOD 100 FROM generate_series(1, \
             {rows}) AS g(n)"
        ),
    ]
}

fn hashing(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("hashing");
    group.throughput(Throughput::Elements(ROWS));
    let integers = Column::from_i64s((0..ROWS as i64).collect(), None);
    let texts = Column::from_texts((0..ROWS).map(|number| Some(format!("Customer#{number:09}"))));
    for (name, column, ty) in
        [("integer", integers, DataType::BigInt), ("text", texts, DataType::varchar(20))]
    {
        group.bench_function(name, |bencher| {
            bencher.iter(|| amp::row_hashes(&[(&column, ty)], column.len()))
        });
    }
}

fn steps(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("steps");
    group.sample_size(20);
    let [create, fill] = table("loaded", ROWS);
    group.bench_function("load", |bencher| {
        bencher.iter_batched_ref(
            || session(std::slice::from_ref(&create)),
            |session| run(session, &fill),
            BatchSize::PerIteration,
        );
    });
    let mut session =
        session(&[table("big", ROWS), table("other", ROWS), table("small", 1000)].concat());
    let requests = [
        ("lookup", "SELECT v FROM big WHERE id = 77"),
        ("scan", "SELECT SUM(k) FROM big WHERE v < 50"),
        (
            "redistribution",
            "/*+ Set(partial_aggregation off) */ SELECT v, SUM(k) FROM big GROUP BY v",
        ),
        ("aggregation/few groups", "SELECT v, SUM(v) FROM big GROUP BY v"),
        ("aggregation/many groups", "SELECT k FROM big GROUP BY k HAVING SUM(v) < 0"),
        ("join/nested", "SELECT other.v FROM big JOIN other ON big.k = other.id WHERE big.id = 77"),
        (
            "join/merge in place",
            "SELECT MAX(big.v + other.v) FROM big JOIN other ON big.id = other.id",
        ),
        (
            "join/merge",
            "/*+ MergeJoin(big other) */ SELECT MAX(other.v) FROM big JOIN other \
             ON big.k = other.id",
        ),
        (
            "join/hash",
            "/*+ HashJoin(big other) */ SELECT MAX(other.v) FROM big JOIN other \
             ON big.k = other.id",
        ),
        (
            "join/bnl",
            "/*+ Leading((small big)) NestLoop(small big) */ SELECT MAX(big.v) FROM small JOIN big \
             ON small.k = big.id",
        ),
        ("join/product", "SELECT COUNT(*) FROM small a JOIN small b ON a.k < b.k"),
    ];
    for (name, sql) in requests {
        group.bench_function(name, |bencher| bencher.iter(|| run(&mut session, sql)));
    }
}

fn parsing(criterion: &mut Criterion) {
    let long = tpch::query(2, 1.0).expect("there is a query 2");
    for (name, sql) in [
        ("parsing/lookup", "SELECT qty, name FROM part WHERE id = 77"),
        ("parsing/TPC-H Q2", &long),
    ] {
        criterion
            .bench_function(name, |bencher| bencher.iter(|| parser::parse_request(black_box(sql))));
    }
}

fn planning(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("planning");
    group.sample_size(10);
    let columns: String = (1..64).map(|number| format!(", k{number} INTEGER")).collect();
    let set_up = (0..64).flat_map(|number| {
        let rows = 50 * (1 + number * 7 % 40);
        let values = format!(", RANDOM(1, {rows})").repeat(63);
        [
            format!(
                "CREATE MULTISET TABLE t{number} (id INTEGER NOT NULL{columns}) \
                 UNIQUE PRIMARY INDEX (id)"
            ),
            format!(
                "INSERT INTO t{number} SELECT n{values} FROM generate_series(1, {rows}) AS g(n)"
            ),
        ]
    });
    let mut session = session(&set_up.collect::<Vec<_>>());
    let chain = |table: usize| format!("t{}.k1 = t{table}.id", table - 1);
    let star = |table: usize| format!("t0.k{table} = t{table}.id");
    let clique = |table: usize| format!("t0.id = t{table}.id");
    for (shape, link) in
        [("chain", chain as fn(usize) -> String), ("star", star), ("clique", clique)]
    {
        for tables in [12, 64] {
            let from: Vec<String> = (0..tables).map(|table| format!("t{table}")).collect();
            let links: Vec<String> = (1..tables).map(link).collect();
            let sql = format!(
                "EXPLAIN SELECT COUNT(*) FROM {} WHERE {}",
                from.join(", "),
                links.join(" AND ")
            );
            group.bench_function(format!("{shape} of {tables}"), |bencher| {
                bencher.iter(|| run(&mut session, &sql))
            });
        }
    }
}

fn tpch_queries(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("tpch");
    group.sample_size(10);
    // Loaded only if one of these benchmarks is asked for.
    let mut loaded = None;
    for number in [1, 3, 5, 6] {
        let sql = tpch::query(number, 1.0).expect("the query exists");
        group.bench_function(format!("Q{number}"), |bencher| {
            let session = loaded.get_or_insert_with(|| {
                let mut session = session(&[]);
                tpch::create(&mut session, 1.0, |_| {}).expect("TPC-H loads");
                session
            });
            bencher.iter(|| run(session, &sql));
        });
    }
}

criterion_group!(benches, hashing, steps, parsing, planning, tpch_queries);
criterion_main!(benches);
