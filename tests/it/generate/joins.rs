//! Generated keys meet, at any fraction and in any order.

use super::{captured, rows, rows_of, succeed};
use crate::front::run;

/// Generates the tables one by one, in both orders, and gives the rows of the queries, which must
/// agree.
#[track_caller]
fn in_both_orders(set_up: &str, tables: &[&str], fraction: f64, queries: &str) -> Vec<String> {
    let generate = |table: &&str| format!(".GENERATE {table} FRACTION {fraction}\n");
    let orders: [String; 2] =
        [tables.iter().map(generate).collect(), tables.iter().rev().map(generate).collect()];
    let [first, second] = orders.map(|commands| rows(&format!("{set_up}{commands}{queries}")));
    assert_eq!(first, second);
    first
}

#[test]
fn sparse_and_text_keys_meet() {
    for (ty, key) in [("INTEGER", "K / 8 * 32 + K MOD 8"), ("VARCHAR(12)", "'ord-' || TRIM(K * 7)")]
    {
        let orders = format!(
            "CREATE TABLE orders (o_orderkey {ty} NOT NULL) UNIQUE PRIMARY INDEX (o_orderkey)"
        );
        let items =
            format!("CREATE MULTISET TABLE item (l_orderkey {ty}) PRIMARY INDEX (l_orderkey)");
        let set_up = captured(&orders, &key.replace('K', "n"), 2000, "COLUMN o_orderkey")
            + &captured(
                &items,
                &key.replace('K', "(1 + n MOD 2000)"),
                6000,
                "USING MAXINTERVALS 37 COLUMN l_orderkey",
            );
        let joined = "SELECT COUNT(*), COUNT(DISTINCT o_orderkey) FROM item JOIN orders \
            ON l_orderkey = o_orderkey;";
        assert_eq!(
            in_both_orders(&set_up, &["orders", "item"], 1.0, joined),
            ["6000|2000"],
            "{ty}"
        );
        assert_eq!(in_both_orders(&set_up, &["orders", "item"], 0.03, joined), ["180|60"], "{ty}");
    }
}

#[test]
fn keys_of_two_columns_meet() {
    let part = "CREATE TABLE part (p_partkey INTEGER NOT NULL) UNIQUE PRIMARY INDEX (p_partkey)";
    let offers = "CREATE MULTISET TABLE offer (ps_partkey INTEGER, ps_suppkey INTEGER) \
        PRIMARY INDEX (ps_partkey)";
    let items =
        "CREATE MULTISET TABLE item (l_partkey INTEGER, l_suppkey INTEGER) NO PRIMARY INDEX";
    let pair = "1 + n MOD 500, (n MOD 2000) * 7 MOD 301";
    let statistics = |prefix| {
        "COLUMN P_partkey, COLUMN P_suppkey, COLUMN (P_partkey, P_suppkey)".replace('P', prefix)
    };
    let set_up = captured(part, "n", 500, "COLUMN p_partkey")
        + &captured(offers, pair, 2000, &statistics("ps"))
        + &captured(items, pair, 6000, &statistics("l"));
    let joined = "SELECT COUNT(*), COUNT(DISTINCT p_partkey) FROM item, offer, part
                  WHERE l_partkey = ps_partkey AND l_suppkey = ps_suppkey AND l_partkey = \
                  p_partkey;";
    assert_eq!(in_both_orders(&set_up, &["part", "offer", "item"], 1.0, joined), ["6000|500"]);
    assert_eq!(in_both_orders(&set_up, &["part", "offer", "item"], 0.1, joined), ["600|50"]);
}

#[test]
fn assumed_keys_meet_by_name_or_by_count_and_a_code_table_stays_whole() {
    let set_up = "CREATE TABLE customers (id INTEGER NOT NULL) UNIQUE PRIMARY INDEX (id);
        CREATE TABLE product (sku CHAR(8) NOT NULL) UNIQUE PRIMARY INDEX (sku);
        CREATE TABLE region (region_cd SMALLINT NOT NULL) UNIQUE PRIMARY INDEX (region_cd);
        CREATE MULTISET TABLE sale (cust_id BIGINT, item VARCHAR(20), region_cd SMALLINT, qty \
        INTEGER) NO PRIMARY INDEX;
        .ASSUME customers ROWS 4000000\n.ASSUME product ROWS 900000\n.ASSUME region ROWS \
        12\n.ASSUME sale ROWS 50000000
        .ASSUME sale COLUMN cust_id DISTINCT 3000000\n.ASSUME sale COLUMN item DISTINCT 900000
        .ASSUME sale COLUMN qty DISTINCT 700\n";
    let joined = "SELECT COUNT(*), COUNT(DISTINCT id), COUNT(DISTINCT sku), COUNT(DISTINCT \
        r.region_cd), COUNT(DISTINCT qty)
        FROM sale s JOIN customers ON cust_id = id JOIN product ON item = sku JOIN region r ON \
        s.region_cd = r.region_cd;";
    let tables = ["sale", "customers", "product", "region"];
    assert_eq!(in_both_orders(set_up, &tables, 0.0001, joined), ["5000|300|90|12|700"]);
}

#[test]
fn a_frequent_key_has_its_parent_and_one_for_unknown_has_none() {
    let shops = "CREATE TABLE shop (shop_id INTEGER NOT NULL) UNIQUE PRIMARY INDEX (shop_id)";
    let sales = "CREATE MULTISET TABLE sale (shop_id INTEGER) NO PRIMARY INDEX";
    let shop = "CASE n MOD 5 WHEN 0 THEN -1 WHEN 1 THEN 777 ELSE 1 + n / 5 END";
    let set_up = captured(shops, "n", 1500, "COLUMN shop_id")
        + &captured(sales, shop, 5000, "COLUMN shop_id");
    let queries = "SELECT COUNT(*) FROM sale WHERE shop_id = -1;
        SELECT COUNT(*), SUM(CASE WHEN shop_id = 777 THEN 1 END) FROM sale WHERE shop_id IN \
        (SELECT shop_id FROM shop);";
    assert_eq!(in_both_orders(&set_up, &["shop", "sale"], 0.05, queries), ["50", "200|50"]);
}

#[test]
fn a_generated_table_meets_real_rows() {
    let tables = "CREATE TABLE shop (shop_id INTEGER NOT NULL) UNIQUE PRIMARY INDEX (shop_id);
        CREATE MULTISET TABLE sale (shop_id INTEGER) NO PRIMARY INDEX;
        INSERT INTO shop SELECT n * n FROM generate_series(1, 1000) AS g (n);
        INSERT INTO sale SELECT shop_id FROM shop, generate_series(1, 3) AS g (n);\nANALYZE;";
    for table in ["shop", "sale"] {
        let joined = "SELECT COUNT(*) FROM sale JOIN shop ON sale.shop_id = shop.shop_id;";
        assert_eq!(
            rows(&format!("{tables}\nDELETE FROM {table};\n.GENERATE {table}\n{joined}")),
            ["3000"]
        );
    }
}

#[test]
fn checked_foreign_keys_hold_and_need_their_parents() {
    let set_up = "CREATE TABLE dept (a INTEGER NOT NULL, b CHAR(2) NOT NULL, PRIMARY KEY (a, b));
        CREATE TABLE staff (n INTEGER NOT NULL PRIMARY KEY, boss INTEGER REFERENCES staff (n), x \
        INTEGER, y CHAR(2),
          FOREIGN KEY (x, y) REFERENCES dept (a, b));
        .ASSUME dept ROWS 4000\n.ASSUME staff ROWS 20000\n.ASSUME staff COLUMN boss DISTINCT 2000 \
        NULLS 10\n";
    let count = "SELECT COUNT(*), COUNT(DISTINCT boss) FROM staff JOIN dept ON x = a AND y = b;";
    assert_eq!(rows(&format!("{set_up}.GENERATE staff, dept FRACTION 0.1\n{count}")), ["2000|200"]);
    run(&format!("{set_up}.GENERATE staff"), &[])
        .exits(8)
        .complains(".GENERATE ampsim.dept, ampsim.staff");
}

#[test]
fn a_parent_that_is_too_small_for_its_child_is_reported() {
    let ran = succeed(
        "CREATE TABLE shop (shop_id INTEGER NOT NULL) UNIQUE PRIMARY INDEX (shop_id);
         CREATE MULTISET TABLE sale (shop_id INTEGER) NO PRIMARY INDEX;
         .ASSUME shop ROWS 500\n.ASSUME sale ROWS 2000\n.GENERATE sale\n.GENERATE shop FRACTION 0.2
         SELECT COUNT(*) FROM sale WHERE shop_id IN (SELECT shop_id FROM shop);",
    );
    assert_eq!(rows_of(&ran), ["400"]);
    ran.complains("400 of the 500 values of sale (shop_id) are not in shop (shop_id)");
}
