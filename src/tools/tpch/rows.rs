//! The generator's rows as batches, one function for each table.

use std::fmt::{Display, Write};

use amp::{Batch, Column};
use arrow_array::builder::StringViewBuilder;
use tpchgen::dates::TPCHDate;
use tpchgen::decimal::TPCHDecimal;
use tpchgen::distribution::Distributions;
use tpchgen::generators::{
    CustomerGenerator, LineItemGenerator, NationGenerator, OrderGenerator, PartGenerator,
    PartSuppGenerator, RegionGenerator, SupplierGenerator,
};
use tpchgen::text::TextPool;

/// Generated rows, and the columns that have been taken from them so far.
struct Columns<R> {
    rows: Vec<R>,
    columns: Vec<Column>,
}

impl<R> Columns<R> {
    fn of(rows: impl Iterator<Item = R>) -> Self {
        Self { rows: rows.collect(), columns: Vec::new() }
    }

    fn add(mut self, make: impl FnOnce(&[R]) -> Column) -> Self {
        self.columns.push(make(&self.rows).narrowed());
        self
    }

    fn number(self, field: impl Fn(&R) -> i64) -> Self {
        self.add(|rows| Column::from_i64s(rows.iter().map(field).collect(), None))
    }

    fn amount(self, field: impl Fn(&R) -> TPCHDecimal) -> Self {
        self.number(|row| field(row).into_inner())
    }

    fn date(self, field: impl Fn(&R) -> TPCHDate) -> Self {
        self.number(|row| field(row).to_unix_epoch().into())
    }

    fn text(self, field: impl Fn(&R) -> &str) -> Self {
        self.add(|rows| {
            Column::encoded(&rows.iter().map(|row| Some(field(row))).collect::<Vec<_>>())
        })
    }

    /// Text that the generator puts together only when it is printed.
    fn printed(self, field: impl Fn(&R) -> &dyn Display) -> Self {
        self.add(|rows| {
            let (mut texts, mut text) =
                (StringViewBuilder::with_capacity(rows.len()), String::new());
            for row in rows {
                text.clear();
                // Writing to a String cannot fail.
                let _ = write!(text, "{}", field(row));
                texts.append_value(&text);
            }
            Column::Text(texts.finish())
        })
    }

    fn batch(self) -> Batch {
        Batch::new(self.columns, self.rows.len())
    }
}

/// The words and weights that values are drawn from.
pub fn lists() -> &'static Distributions {
    Distributions::static_default()
}

pub fn region(_scale: f64, _part: i32, _parts: i32, pool: &TextPool) -> Batch {
    let rows =
        Columns::of(RegionGenerator::new_with_distributions_and_text_pool(lists(), pool).iter());
    rows.number(|row| row.r_regionkey).text(|row| row.r_name).text(|row| row.r_comment).batch()
}

pub fn nation(_scale: f64, _part: i32, _parts: i32, pool: &TextPool) -> Batch {
    let rows =
        Columns::of(NationGenerator::new_with_distributions_and_text_pool(lists(), pool).iter());
    rows.number(|row| row.n_nationkey)
        .text(|row| row.n_name)
        .number(|row| row.n_regionkey)
        .text(|row| row.n_comment)
        .batch()
}

pub fn supplier(scale: f64, part: i32, parts: i32, pool: &TextPool) -> Batch {
    let generator = SupplierGenerator::new_with_distributions_and_text_pool;
    Columns::of(generator(scale, part, parts, lists(), pool).iter())
        .number(|row| row.s_suppkey)
        .printed(|row| &row.s_name)
        .printed(|row| &row.s_address)
        .number(|row| row.s_nationkey)
        .printed(|row| &row.s_phone)
        .amount(|row| row.s_acctbal)
        .text(|row| &row.s_comment)
        .batch()
}

pub fn customer(scale: f64, part: i32, parts: i32, pool: &TextPool) -> Batch {
    let generator = CustomerGenerator::new_with_distributions_and_text_pool;
    Columns::of(generator(scale, part, parts, lists(), pool).iter())
        .number(|row| row.c_custkey)
        .printed(|row| &row.c_name)
        .printed(|row| &row.c_address)
        .number(|row| row.c_nationkey)
        .printed(|row| &row.c_phone)
        .amount(|row| row.c_acctbal)
        .text(|row| row.c_mktsegment)
        .text(|row| row.c_comment)
        .batch()
}

pub fn part(scale: f64, part: i32, parts: i32, pool: &TextPool) -> Batch {
    let generator = PartGenerator::new_with_distributions_and_text_pool;
    Columns::of(generator(scale, part, parts, lists(), pool).iter())
        .number(|row| row.p_partkey)
        .printed(|row| &row.p_name)
        .printed(|row| &row.p_mfgr)
        .printed(|row| &row.p_brand)
        .text(|row| row.p_type)
        .number(|row| row.p_size.into())
        .text(|row| row.p_container)
        .amount(|row| row.p_retailprice)
        .text(|row| row.p_comment)
        .batch()
}

pub fn partsupp(scale: f64, part: i32, parts: i32, pool: &TextPool) -> Batch {
    Columns::of(PartSuppGenerator::new_with_text_pool(scale, part, parts, pool).iter())
        .number(|row| row.ps_partkey)
        .number(|row| row.ps_suppkey)
        .number(|row| row.ps_availqty.into())
        .amount(|row| row.ps_supplycost)
        .text(|row| row.ps_comment)
        .batch()
}

pub fn orders(scale: f64, part: i32, parts: i32, pool: &TextPool) -> Batch {
    let generator = OrderGenerator::new_with_distributions_and_text_pool;
    Columns::of(generator(scale, part, parts, lists(), pool).iter())
        .number(|row| row.o_orderkey)
        .number(|row| row.o_custkey)
        .text(|row| row.o_orderstatus.as_str())
        .amount(|row| row.o_totalprice)
        .date(|row| row.o_orderdate)
        .text(|row| row.o_orderpriority)
        .printed(|row| &row.o_clerk)
        .number(|row| row.o_shippriority.into())
        .text(|row| row.o_comment)
        .batch()
}

pub fn lineitem(scale: f64, part: i32, parts: i32, pool: &TextPool) -> Batch {
    let generator = LineItemGenerator::new_with_distributions_and_text_pool;
    Columns::of(generator(scale, part, parts, lists(), pool).iter())
        .number(|row| row.l_orderkey)
        .number(|row| row.l_partkey)
        .number(|row| row.l_suppkey)
        .number(|row| row.l_linenumber.into())
        .amount(|row| TPCHDecimal(row.l_quantity * 100))
        .amount(|row| row.l_extendedprice)
        .amount(|row| row.l_discount)
        .amount(|row| row.l_tax)
        .text(|row| row.l_returnflag)
        .text(|row| row.l_linestatus)
        .date(|row| row.l_shipdate)
        .date(|row| row.l_commitdate)
        .date(|row| row.l_receiptdate)
        .text(|row| row.l_shipinstruct)
        .text(|row| row.l_shipmode)
        .text(|row| row.l_comment)
        .batch()
}
