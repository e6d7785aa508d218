//! The eight tables: their columns, their primary indexes and the statistics that are collected on
//! them.

use amp::Batch;
use tpchgen::text::TextPool;

use super::rows;

pub struct TpchTable {
    pub name: &'static str,
    columns: &'static [(&'static str, &'static str)],
    primary_index: &'static str,
    /// Keys of several columns that queries join on.
    column_groups: &'static [&'static str],
    /// 0 for a table that does not grow with the scale.
    pub(super) rows_at_scale_1: f64,
    /// The rows of one part, from the scale, the part's number, the number of parts and the text.
    pub(super) generate: fn(f64, i32, i32, &TextPool) -> Batch,
}

const KEY: &str = "INTEGER";
const AMOUNT: &str = "DECIMAL(15,2)";

pub static TABLES: [TpchTable; 8] = [
    TpchTable {
        name: "region",
        columns: &[("r_regionkey", KEY), ("r_name", "CHAR(25)"), ("r_comment", "VARCHAR(152)")],
        primary_index: "UNIQUE PRIMARY INDEX (r_regionkey)",
        column_groups: &[],
        rows_at_scale_1: 0.0,
        generate: rows::region,
    },
    TpchTable {
        name: "nation",
        columns: &[
            ("n_nationkey", KEY),
            ("n_name", "CHAR(25)"),
            ("n_regionkey", KEY),
            ("n_comment", "VARCHAR(152)"),
        ],
        primary_index: "UNIQUE PRIMARY INDEX (n_nationkey)",
        column_groups: &[],
        rows_at_scale_1: 0.0,
        generate: rows::nation,
    },
    TpchTable {
        name: "supplier",
        columns: &[
            ("s_suppkey", KEY),
            ("s_name", "CHAR(25)"),
            ("s_address", "VARCHAR(40)"),
            ("s_nationkey", KEY),
            ("s_phone", "CHAR(15)"),
            ("s_acctbal", AMOUNT),
            ("s_comment", "VARCHAR(101)"),
        ],
        primary_index: "UNIQUE PRIMARY INDEX (s_suppkey)",
        column_groups: &[],
        rows_at_scale_1: 10_000.0,
        generate: rows::supplier,
    },
    TpchTable {
        name: "customer",
        columns: &[
            ("c_custkey", KEY),
            ("c_name", "VARCHAR(25)"),
            ("c_address", "VARCHAR(40)"),
            ("c_nationkey", KEY),
            ("c_phone", "CHAR(15)"),
            ("c_acctbal", AMOUNT),
            ("c_mktsegment", "CHAR(10)"),
            ("c_comment", "VARCHAR(117)"),
        ],
        primary_index: "UNIQUE PRIMARY INDEX (c_custkey)",
        column_groups: &[],
        rows_at_scale_1: 150_000.0,
        generate: rows::customer,
    },
    TpchTable {
        name: "part",
        columns: &[
            ("p_partkey", KEY),
            ("p_name", "VARCHAR(55)"),
            ("p_mfgr", "CHAR(25)"),
            ("p_brand", "CHAR(10)"),
            ("p_type", "VARCHAR(25)"),
            ("p_size", "INTEGER"),
            ("p_container", "CHAR(10)"),
            ("p_retailprice", AMOUNT),
            ("p_comment", "VARCHAR(23)"),
        ],
        primary_index: "UNIQUE PRIMARY INDEX (p_partkey)",
        column_groups: &[],
        rows_at_scale_1: 200_000.0,
        generate: rows::part,
    },
    TpchTable {
        name: "partsupp",
        columns: &[
            ("ps_partkey", KEY),
            ("ps_suppkey", KEY),
            ("ps_availqty", "INTEGER"),
            ("ps_supplycost", AMOUNT),
            ("ps_comment", "VARCHAR(199)"),
        ],
        primary_index: "PRIMARY INDEX (ps_partkey)",
        column_groups: &["ps_partkey, ps_suppkey"],
        rows_at_scale_1: 800_000.0,
        generate: rows::partsupp,
    },
    TpchTable {
        name: "orders",
        columns: &[
            ("o_orderkey", KEY),
            ("o_custkey", KEY),
            ("o_orderstatus", "CHAR(1)"),
            ("o_totalprice", AMOUNT),
            ("o_orderdate", "DATE"),
            ("o_orderpriority", "CHAR(15)"),
            ("o_clerk", "CHAR(15)"),
            ("o_shippriority", "INTEGER"),
            ("o_comment", "VARCHAR(79)"),
        ],
        primary_index: "UNIQUE PRIMARY INDEX (o_orderkey)",
        column_groups: &[],
        rows_at_scale_1: 1_500_000.0,
        generate: rows::orders,
    },
    TpchTable {
        name: "lineitem",
        columns: &[
            ("l_orderkey", KEY),
            ("l_partkey", KEY),
            ("l_suppkey", KEY),
            ("l_linenumber", "INTEGER"),
            ("l_quantity", AMOUNT),
            ("l_extendedprice", AMOUNT),
            ("l_discount", AMOUNT),
            ("l_tax", AMOUNT),
            ("l_returnflag", "CHAR(1)"),
            ("l_linestatus", "CHAR(1)"),
            ("l_shipdate", "DATE"),
            ("l_commitdate", "DATE"),
            ("l_receiptdate", "DATE"),
            ("l_shipinstruct", "CHAR(25)"),
            ("l_shipmode", "CHAR(10)"),
            ("l_comment", "VARCHAR(44)"),
        ],
        primary_index: "PRIMARY INDEX (l_orderkey)",
        column_groups: &["l_partkey, l_suppkey"],
        rows_at_scale_1: 6_000_000.0,
        generate: rows::lineitem,
    },
];

impl TpchTable {
    pub fn definition(&self) -> String {
        format!(
            "CREATE MULTISET TABLE {} ({}) {}",
            self.name,
            self.columns(" CASESPECIFIC"),
            self.primary_index
        )
    }

    /// The column definitions, with an attribute for those that hold text.
    pub fn columns(&self, text_attribute: &str) -> String {
        let column = |(name, ty): &(&str, &str)| {
            format!("{name} {ty}{} NOT NULL", if ty.contains("CHAR") { text_attribute } else { "" })
        };
        self.columns.iter().map(column).collect::<Vec<_>>().join(", ")
    }

    pub fn column_names(&self) -> impl Iterator<Item = &'static str> {
        self.columns.iter().map(|(name, _)| *name)
    }

    /// On every column but the free text and the prices, which have as many values as there are
    /// rows.
    pub(super) fn collect_statistics(&self) -> String {
        let is_free = |name: &&str| {
            ["comment", "address", "price"].iter().any(|ending| name.ends_with(ending))
        };
        let subjects = self
            .column_names()
            .filter(|name| !is_free(name))
            .chain(self.column_groups.iter().copied());
        let subjects: Vec<String> = subjects.map(|columns| format!("COLUMN ({columns})")).collect();
        format!("COLLECT STATISTICS {} ON {}", subjects.join(", "), self.name)
    }
}
