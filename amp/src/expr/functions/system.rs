//! Functions of the machine: the row hash and hash map, and seeded random values.

use arrow_array::BinaryViewArray;
use rand::RngExt;
use rand_distr::{Normal, Zipf};

use super::definition::{Dependency, ScalarFunction, function};
use super::signature::{FLOAT, INTEGER, Param, Returns};
use crate::expr::kernel::{Call, Row, bad_argument, broadcast};
use crate::{
    AmpId, Bucket, BucketMap, Code, Column, DataType, Error, EvalContext, Result, RowHash, Value,
    row_hashes,
};

pub static HASH: &[ScalarFunction] = &[
    function("HASHROW", "[value, ...]", "The row hash that these values have as a primary index.")
        .example("HASHROW(1)", "79B69E37")
        .typed(&[Param::Any], Returns::Type(DataType::Byte(4)))
        .sees_nulls()
        .never_fails()
        .by_batch(hash_row),
    function(
        "HASHBUCKET",
        "[row_hash]",
        "The bucket of a row hash; with no argument, the highest bucket.",
    )
    .example("HASHBUCKET(HASHROW(1))", "498537")
    .typed(&[Param::Bytes], INTEGER)
    .never_fails()
    .by_row(hash_bucket),
    function(
        "HASHAMP",
        "[bucket]",
        "The AMP that owns a bucket; with no argument, the highest AMP.",
    )
    .example("HASHAMP(HASHBUCKET(HASHROW(NULL)))", "0")
    .typed(&[Param::Int], INTEGER)
    .depends_on(Dependency::Request)
    .by_batch(|call, context| amp_of(call, context, BucketMap::amp_of_bucket)),
    function(
        "HASHBAKAMP",
        "[bucket]",
        "The AMP that holds a bucket's fallback copy; with no argument, the highest AMP.",
    )
    .example("HASHBAKAMP() - HASHAMP()", "0")
    .typed(&[Param::Int], INTEGER)
    .depends_on(Dependency::Request)
    .by_batch(|call, context| amp_of(call, context, BucketMap::fallback_amp_of_bucket)),
];

pub static RANDOM: &[ScalarFunction] = &[
    function(
        "RANDOM",
        "[low, high]",
        "An integer from `low` to `high`; with no arguments, a FLOAT in [0, 1).",
    )
    .example("RANDOM(7, 7)", "7")
    .typed(
        &[Param::Int],
        Returns::Rule(|args| match args {
            [] => Ok(DataType::Float),
            [low, high] if low.ty == DataType::BigInt || high.ty == DataType::BigInt => {
                Ok(DataType::BigInt)
            }
            [_, _] => Ok(DataType::Integer),
            _ => Err(Error::new(Code::ArgumentTypes, "RANDOM takes two bounds, or none.")),
        }),
    )
    .depends_on(Dependency::EachCall)
    .by_batch(random),
    function("RANDOM_UNIFORM", "low, high", "A FLOAT spread evenly from `low` to `high`.")
        .example("FLOOR(RANDOM_UNIFORM(2, 2.5))", "2")
        .typed(&[Param::Float], FLOAT)
        .depends_on(Dependency::EachCall)
        .by_batch(|call, context| {
            let between =
                |row: &Row, share: f64| row.float(0) + share * (row.float(1) - row.float(0));
            call.each_row(true, |row| Ok(between(row, context.random().random()).into()))
        }),
    function("RANDOM_NORMAL", "mean, deviation", "A FLOAT from a normal distribution.")
        .example("RANDOM_NORMAL(10, 0)", "10")
        .typed(&[Param::Float], FLOAT)
        .depends_on(Dependency::EachCall)
        .by_batch(|call, context| {
            call.each_row(true, |row| {
                let normal =
                    Normal::new(row.float(0), row.float(1)).ok().filter(|_| row.float(1) >= 0.0);
                let normal =
                    normal.ok_or_else(|| bad_argument("a deviation cannot be negative"))?;
                Ok(context.random().sample(normal).into())
            })
        }),
    function(
        "RANDOM_ZIPF",
        "n, exponent",
        "An integer k from 1 to `n`, with odds of 1 / k to the `exponent`.",
    )
    .example("RANDOM_ZIPF(1, 1.2)", "1")
    .typed(&[Param::Int, Param::Float], INTEGER)
    .depends_on(Dependency::EachCall)
    .by_batch(|call, context| {
        call.each_row(true, |row| {
            let zipf = Zipf::new(row.float(0), row.float(1)).ok().filter(|_| row.float(1) <= 100.0);
            let zipf = zipf.ok_or_else(|| {
                bad_argument("Zipf needs n of 1 or more, and an exponent from 0 to 100")
            })?;
            Ok((context.random().sample(zipf) as i64).into())
        })
    }),
    function(
        "RANDOM_NULL",
        "value, share",
        "NULL for that share of the rows (0 to 1), and `value` for the rest.",
    )
    .example("RANDOM_NULL(5, 1)", "NULL")
    .typed(&[Param::Any, Param::Float], Returns::First)
    .depends_on(Dependency::EachCall)
    .by_batch(|call, context| {
        call.each_row(true, |row| match row.float(1) {
            share @ 0.0..=1.0 if context.random().random_bool(share) => Ok(Value::Null),
            0.0..=1.0 => Ok(row.value(0)),
            _ => Err(bad_argument("a share is from 0 to 1")),
        })
    }),
    function("GEN_RANDOM_UUID", "", "A version 4 UUID, drawn from the seed.")
        .aliases(&["UUID_GENERATE_V4"])
        .example("SUBSTR(GEN_RANDOM_UUID(), 15, 1)", "4")
        .typed(&[Param::Any], Returns::Type(DataType::Uuid))
        .depends_on(Dependency::EachCall)
        .never_fails()
        .by_batch(|call, context| {
            let (fixed_bits, version_and_variant) = (0xF << 76 | 0b11 << 62, 4 << 76 | 0b10 << 62);
            let uuid = |_| context.random().random::<i128>() & !fixed_bits | version_and_variant;
            Ok(Column::from_i128s((0..call.rows).map(uuid).collect(), None))
        }),
];

fn hash_row(call: &Call, _: &mut EvalContext) -> Result<Column> {
    if call.columns.is_empty() {
        return Ok(Column::repeat(&vec![0xFF_u8; 4].into(), 1));
    }
    let columns: Vec<Column> =
        call.columns.iter().map(|column| broadcast(column.clone(), call.rows)).collect();
    let typed: Vec<_> =
        columns.iter().zip(call.args).map(|(column, arg)| (column, arg.ty)).collect();
    let hashes = row_hashes(&typed, call.rows);
    Ok(Column::Bytes(BinaryViewArray::from_iter_values(
        hashes.iter().map(|hash| hash.0.to_be_bytes()),
    )))
}

fn hash_bucket(row: &Row) -> Result<Value> {
    let mut hash = [0xFF; 4];
    if row.arity() > 0 {
        hash = std::array::from_fn(|index| row.bytes(0).get(index).copied().unwrap_or(0));
    }
    Ok(RowHash(u32::from_be_bytes(hash)).bucket().0.into())
}

fn amp_of(
    call: &Call,
    context: &EvalContext,
    owner: fn(&BucketMap, Bucket) -> AmpId,
) -> Result<Column> {
    let map = context.bucket_map();
    call.each_int(|row| {
        if row.arity() == 0 {
            return Ok(map.amps() as i128 - 1);
        }
        let bucket = u32::try_from(row.int(0)).ok().filter(|&bucket| bucket < Bucket::COUNT);
        Ok(owner(map, Bucket(bucket.ok_or_else(|| bad_argument("a bucket is from 0 to 1048575"))?))
            .0
            .into())
    })
}

fn random(call: &Call, context: &mut EvalContext) -> Result<Column> {
    let stream = context.random();
    call.each_row(true, |row| match row.arity() {
        0 => Ok(stream.random::<f64>().into()),
        _ if row.int(0) > row.int(1) => {
            Err(bad_argument("RANDOM's lower bound is above its upper bound"))
        }
        _ => Ok(stream.random_range(row.int(0)..=row.int(1)).into()),
    })
}
