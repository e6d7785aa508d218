//! How much the optimizer's choice costs against the best plan that hints can force.
//!
//! Each case is a join of 2 to 4 generated tables with collected statistics. The alternatives are
//! every order of the tables, with each join in turn forced to every method and geography, and all
//! joins to each method. An alternative counts only if the rules of the design allow each of its
//! joins, which EXPLAIN WHY tells. NestLoop with a move is a row id join. Each plan feature is also
//! switched off in turn. Every tenth case is a star, which `Leading(t1 t2)` forces. Pass a number
//! to see that case in full.

use ampsim::{Config, Session, System};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

const CASES: u64 = 200;
const COLUMNS: [&str; 3] = ["id", "a", "b"];

struct Case {
    amps: usize,
    set_up: Vec<String>,
    /// For each table but the first, the earlier one that it joins.
    parents: Vec<usize>,
    query: String,
    is_star: bool,
}

fn pick<T: Copy>(random: &mut ChaCha8Rng, choices: &[T]) -> T {
    *choices.choose(random).expect("there are choices")
}

/// A fact table whose primary index, or a NUSI, is the keys of two dimensions.
fn generate_star(random: &mut ChaCha8Rng) -> Case {
    let indexes = pick(random, &["PRIMARY INDEX (a, b)", "PRIMARY INDEX (id) INDEX (a, b)"]);
    let mut set_up = vec![format!("SET block_bytes = {}", pick(random, &[4_096, 130_048]))];
    let mut conditions = Vec::new();
    let sizes = [60_000, pick(random, &[60, 500]), pick(random, &[60, 500])];
    for (table, rows) in sizes.into_iter().enumerate() {
        let indexes = if table == 0 { indexes } else { "UNIQUE PRIMARY INDEX (id)" };
        set_up.extend([
            format!(
                "CREATE MULTISET TABLE t{table} (id INTEGER NOT NULL, a INTEGER, b INTEGER, f \
                INTEGER, pad CHAR(100)) {indexes}"
            ),
            format!(
                "INSERT INTO t{table} SELECT n, RANDOM(1, {}), RANDOM(1, {}), RANDOM(0, 999), \
                'x' FROM generate_series(1, {rows}) AS g(n)",
                sizes[1], sizes[2]
            ),
            format!(
                "COLLECT STATISTICS COLUMN (id), COLUMN (a), COLUMN (b), COLUMN (f) ON \
                t{table}"
            ),
        ]);
        if table > 0 {
            let passing = pick(random, &[20, 100, 500]);
            conditions
                .push(format!("t0.{} = t{table}.id AND t{table}.f < {passing}", COLUMNS[table]));
        }
    }
    let query = format!(
        "SELECT MAX(t0.pad), MAX(t1.f + t2.f) FROM t0, t1, t2 WHERE {}",
        conditions.join(" AND ")
    );
    Case { amps: pick(random, &[2, 8, 32]), set_up, parents: vec![0, 0], query, is_star: true }
}

fn generate(seed: u64) -> Case {
    let random = &mut ChaCha8Rng::seed_from_u64(seed);
    if seed % 10 == 9 {
        return generate_star(random);
    }
    let sizes: Vec<u64> = (0..random.random_range(2..=4))
        .map(|_| pick(random, &[8, 60, 500, 4_000, 20_000, 60_000]))
        .collect();
    let parents: Vec<usize> = (1..sizes.len()).map(|table| random.random_range(0..table)).collect();
    let mut targets = vec![[1_000; 2]; sizes.len()];
    let mut used = vec![0; sizes.len()];
    let mut conditions = Vec::new();
    for (table, &parent) in (1..).zip(&parents) {
        // One of the two refers to the other's key, so that no join multiplies rows without end.
        let (from, to) = if used[parent] < 2 && random.random_bool(0.5) {
            (parent, table)
        } else {
            (table, parent)
        };
        targets[from][used[from]] = sizes[to];
        used[from] += 1;
        conditions.push(format!("t{from}.{} = t{to}.id", COLUMNS[used[from]]));
    }

    let mut set_up = Vec::new();
    for (table, rows) in sizes.iter().enumerate() {
        let primary = pick(
            random,
            &[
                "UNIQUE PRIMARY INDEX (id)",
                "UNIQUE PRIMARY INDEX (id)",
                "PRIMARY INDEX (id)",
                "PRIMARY INDEX (a)",
            ],
        );
        let secondary = pick(
            random,
            &[
                "",
                "",
                "INDEX (b)",
                if primary.ends_with("(a)") { "UNIQUE INDEX (id)" } else { "INDEX (a)" },
            ],
        );
        let width = pick(random, &[4, 40, 200]);
        let [a, b] = targets[table].map(|values| match pick(random, &[0, 0, 0, 10, 40]) {
            0 => format!("RANDOM(1, {values})"),
            percent => {
                format!("CASE WHEN n MOD 100 < {percent} THEN 1 ELSE RANDOM(1, {values}) END")
            }
        });
        set_up.extend([
            format!(
                "CREATE MULTISET TABLE t{table} (id INTEGER NOT NULL, a INTEGER, b INTEGER, \
                 f INTEGER, pad CHAR({width})) {primary} {secondary}"
            ),
            format!(
                "INSERT INTO t{table} SELECT n, {a}, {b}, RANDOM(0, 999), 'x' \
                 FROM generate_series(1, {rows}) AS g(n)"
            ),
            format!(
                "COLLECT STATISTICS COLUMN (id), COLUMN (a), COLUMN (b), COLUMN (f) ON t{table}"
            ),
        ]);
        match pick(random, &[0, 0, 0, 0, 1, 2, 3]) {
            1 => conditions.push(format!("t{table}.f < {}", pick(random, &[20, 100, 500]))),
            2 if *rows >= 4_000 => conditions.push(format!("t{table}.f = 7")),
            3 => conditions.push(format!("t{table}.id <= {}", rows / 4)),
            _ => {}
        }
    }
    let tables: Vec<String> = (0..sizes.len()).map(|table| format!("t{table}")).collect();
    let read: Vec<String> = tables
        .iter()
        .map(|table| format!("MAX({table}.{})", pick(random, &["f", "f", "pad"])))
        .collect();
    let query = format!(
        "SELECT {} FROM {} WHERE {}",
        read.join(", "),
        tables.join(", "),
        conditions.join(" AND ")
    );
    Case { amps: pick(random, &[2, 8, 8, 32, 128]), set_up, parents, query, is_star: false }
}

fn names(set: u32) -> String {
    (0..4)
        .filter(|table| set & (1 << table) != 0)
        .map(|table| format!("t{table}"))
        .collect::<Vec<_>>()
        .join(" ")
}

/// Every join tree over a linked set of tables, as its joins' left and right sets.
fn trees(case: &Case, set: u32) -> Vec<Vec<(u32, u32)>> {
    if set.is_power_of_two() {
        return vec![Vec::new()];
    }
    let is_linked = |set: u32| {
        let links = (1..)
            .zip(&case.parents)
            .filter(|(table, parent)| set & (1 << table) != 0 && set & (1 << **parent) != 0);
        links.count() as u32 + 1 == set.count_ones()
    };
    let mut all = Vec::new();
    for (left, right) in (1..set).map(|left| (left, set & !left)) {
        if left & !set == 0 && left < right && is_linked(left) && is_linked(right) {
            for below_left in trees(case, left) {
                all.extend(
                    trees(case, right).iter().map(|below_right| {
                        [&below_left[..], below_right, &[(left, right)]].concat()
                    }),
                );
            }
        }
    }
    all
}

/// The hints of each alternative.
fn alternatives(case: &Case) -> Vec<String> {
    const METHODS: [&str; 4] = ["NestLoop", "MergeJoin", "HashJoin", "ProductJoin"];
    const FEATURES: [&str; 8] = [
        "enable_dynamic_partition_elimination",
        "enable_sliding_window",
        "enable_rowidjoin",
        "enable_starjoin",
        "enable_nusi_range",
        "skew_join",
        "enable_partial_group_by",
        "enable_inclusion_rewrite",
    ];
    let mut all = FEATURES.map(|feature| format!("Set({feature} off)")).to_vec();
    all.push("Set(force_rewrites on)".into());
    all.extend(case.is_star.then(|| "Leading(t1 t2)".into()));
    for joins in trees(case, (1 << (case.parents.len() + 1)) - 1) {
        let each = |hint: &str| {
            joins
                .iter()
                .map(|(left, right)| format!("{hint}({}) ", names(left | right)))
                .collect::<String>()
        };
        // In a tree of at most four tables, each join has one table on a side, or two pairs.
        let order: String = joins
            .iter()
            .filter(|(left, right)| (left | right).count_ones() < 4)
            .map(|(left, right)| {
                let (first, second) = if left.count_ones() < right.count_ones() {
                    (right, left)
                } else {
                    (left, right)
                };
                format!("Leading({} {}) ", names(*first), names(*second))
            })
            .collect();
        all.extend(METHODS.map(|method| format!("{order}{}", each(method))));
        for (left, right) in &joins {
            let moves = ["Duplicate", "Redistribute"]
                .map(|how| [left, right].map(|side| format!("{how}({})", names(*side))));
            for method in METHODS {
                let moves = moves.as_flattened().iter().map(String::as_str).chain([""]);
                all.extend(
                    moves.map(|moved| format!("{order}{method}({}) {moved}", names(left | right))),
                );
            }
        }
    }
    all
}

fn simulated_us(session: &mut Session, sql: &str) -> f64 {
    session
        .execute(sql)
        .into_result()
        .map_or(f64::INFINITY, |outcome| outcome.counters().simulated_us)
}

/// The chosen plan's time over the best alternative's, and that alternative's hints.
fn regret(case: &Case, session: &mut Session) -> (f64, String) {
    let chosen = simulated_us(session, &case.query);
    let (candidates, mut alternatives) = (alternatives(case), Vec::<(f64, String)>::new());
    for hints in candidates {
        let hints = format!("/*+ {hints} */");
        let outcome = session.execute(&format!("{hints} EXPLAIN WHY {}", case.query));
        let text =
            outcome.explain().unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ");
        let estimate = text
            .rsplit_once("total estimated time is ")
            .and_then(|(_, rest)| rest.split(' ').next()?.parse::<f64>().ok());
        alternatives.extend(
            estimate
                .filter(|_| outcome.notices().is_empty() && !text.contains("against the rule"))
                .map(|seconds| (seconds * 1e6, hints)),
        );
    }
    // Equal estimates mean one plan under two hints. One estimated at ten times the measured choice
    // is not run.
    alternatives.sort_by(|a, b| a.0.total_cmp(&b.0));
    alternatives.dedup_by(|a, b| a.0 == b.0);
    alternatives.retain(|(estimate, _)| *estimate < 10.0 * chosen);
    let measured = alternatives
        .into_iter()
        .map(|(_, hints)| (simulated_us(session, &format!("{hints} {}", case.query)), hints));
    let (best, hints) = measured.fold((chosen, String::new()), |best, alternative| {
        if alternative.0 < best.0 { alternative } else { best }
    });
    (chosen / best, hints)
}

fn main() {
    let shown: Option<u64> = std::env::args().skip(1).find_map(|argument| argument.parse().ok());
    let mut ratios = Vec::new();
    for seed in shown.map_or(0..CASES, |seed| seed..seed + 1) {
        let case = generate(seed);
        let mut session = System::new(Config::default().amps(case.amps).threads(1))
            .expect("the configuration is valid")
            .session();
        case.set_up
            .iter()
            .for_each(|sql| drop(session.execute(sql).into_result().expect("the set-up runs")));
        let (ratio, hints) = regret(&case, &mut session);
        if ratio > 1.5 {
            println!("case {seed}: {ratio:.2} times {hints}");
        }
        for hints in ["", &hints].iter().filter(|_| shown.is_some()) {
            let outcome = session.execute(&format!("{hints} EXPLAIN ANALYZE {}", case.query));
            println!(
                "{} AMPs\n{}\n{hints} {}\n{}",
                case.amps,
                case.set_up.join(";\n"),
                case.query,
                outcome.explain().unwrap_or_default()
            );
        }
        ratios.push(ratio);
    }
    ratios.sort_by(f64::total_cmp);
    let within = ratios.iter().filter(|ratio| **ratio <= 1.5).count() as f64 / ratios.len() as f64;
    let (median, worst) = (ratios[ratios.len() / 2], ratios[ratios.len() - 1]);
    println!(
        "{} joins: {:.1}% within 1.5 times the best, median {median:.2}, worst {worst:.2}",
        ratios.len(),
        100.0 * within
    );
}
