//! Random settings, statistics and hints. None of them may change an answer.

use super::dice::{Dice, joined};
use super::schema::{Table, names};

const SWITCH: &[&str] = &["on", "on", "off"];

const SETTINGS: &[(&str, &[&str])] = &[
    ("enable_nestedjoin", SWITCH),
    ("enable_mergejoin", SWITCH),
    ("enable_hashjoin", SWITCH),
    ("enable_productjoin", SWITCH),
    ("enable_bnl", SWITCH),
    ("enable_dynamic_partition_elimination", SWITCH),
    ("enable_sliding_window", SWITCH),
    ("enable_rowidjoin", SWITCH),
    ("enable_starjoin", SWITCH),
    ("enable_in_list_join", SWITCH),
    ("in_list_threshold", &["1", "2", "5000"]),
    ("enable_bit_mapping", SWITCH),
    ("enable_nusi_range", SWITCH),
    ("enable_null_lookup", SWITCH),
    ("bnl_residuals", SWITCH),
    ("bnl_keeps_order", SWITCH),
    ("bnl_narrowing", SWITCH),
    ("fk_batch_casts", SWITCH),
    ("swap_outer_join", SWITCH),
    ("skew_join", SWITCH),
    ("partial_aggregation", SWITCH),
    ("spill", SWITCH),
    ("enable_partial_group_by", SWITCH),
    ("enable_union_pushdown", SWITCH),
    ("enable_with_pushdown", SWITCH),
    ("enable_staged_rollup", SWITCH),
    ("enable_inclusion_rewrite", SWITCH),
    ("enable_check_elimination", SWITCH),
    ("enable_window_by_value", SWITCH),
    ("enable_direct_merge", SWITCH),
    ("enable_common_steps", SWITCH),
    ("force_rewrites", SWITCH),
    ("enable_column_elimination", SWITCH),
    ("pe_drives_writes", &["on", "off", "off"]),
    ("join_geography", &["cheapest", "redistribute", "duplicate"]),
    ("primary_key_layout", &["hash_all", "hash_first"]),
    ("bnl_batch_size", &["1", "2", "7", "1024"]),
    ("fetch_rows", &["1", "3", "1024"]),
    ("block_bytes", &["64", "200", "512", "130048"]),
    ("message_bytes", &["16", "32768"]),
    ("work_memory_bytes", &["1", "300", "67108864", "67108864"]),
    ("cache_bytes", &["0", "2000"]),
    ("latency_us", &["0", "20", "1000"]),
    ("block_us", &["1", "200", "5000"]),
];

pub const PROFILES: &[&str] = &["default", "default", "teradata", "yugabyte", "analyticdb"];

/// One request that changes some settings.
pub fn settings(dice: &Dice) -> String {
    joined(dice.some(SETTINGS, 2..=10), "; ", |(name, values)| {
        format!("SET {name} = {}", dice.pick(values))
    })
}

pub fn statistics(dice: &Dice, table: &Table) -> String {
    let groups = dice.some(&table.columns, 1..=6).into_iter().map(|column| column.name);
    let columns = joined(groups.chain([names(&table.columns[..2])]), ", ", |group| {
        format!("COLUMN ({group})")
    });
    format!("COLLECT STATISTICS {columns} ON {}", table.name)
}

/// A comment of hints on the aliases of some FROM clauses, or nothing.
pub fn hints(dice: &Dice, joins: &[Vec<String>]) -> String {
    if joins.is_empty() || dice.chance(45) {
        return String::new();
    }
    let hint = |_| {
        let aliases = if dice.chance(25) { joins.concat() } else { dice.pick(joins) };
        let some = dice.some(&aliases, 2..=4);
        match dice.roll(0..=9) {
            _ if some.len() < 2 => format!("Rows({} #{})", some[0], dice.pick(&[1, 1_000_000])),
            0..=4 => {
                let method =
                    dice.pick(&["NestLoop", "NestLoop", "MergeJoin", "HashJoin", "ProductJoin"]);
                format!("{method}({})", some.join(" "))
            }
            5 | 6 => format!(
                "Leading({})",
                some.into_iter().reduce(|a, b| format!("({a} {b})")).unwrap()
            ),
            7 => format!("Rows({} #{})", some.join(" "), dice.pick(&[1, 1_000_000])),
            _ => format!("{}({})", dice.pick(&["Duplicate", "Redistribute"]), some[0]),
        }
    };
    format!("/*+ {} */ ", joined(0..dice.roll(1..=3), " ", hint))
}
