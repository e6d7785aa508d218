//! Seeded random tables for the operators' tests, in every physical form that a column can take.

use std::cmp::Ordering;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::key::value_key;
use crate::step::SortKey;
use crate::{Batch, CaseRule, Column, DataType, Expr, SortOrder, Value};

pub type Row = Vec<Value>;

pub struct Table {
    pub types: Vec<DataType>,
    pub rows: Vec<Row>,
}

impl Table {
    pub fn rows_of(batch: &Batch) -> Vec<Row> {
        (0..batch.rows).map(|row| batch.row(row)).collect()
    }

    pub fn column(&self, column: usize) -> Expr {
        Expr::column(column, self.types[column])
    }

    pub fn sorted(&self, keys: &[SortKey]) -> Vec<Row> {
        let mut rows = self.rows.clone();
        rows.sort_by(|a, b| compare(keys, a, b));
        rows
    }
}

/// The comparison key of a column reference.
pub fn key_of(column: &Expr, row: &Row) -> Value {
    value_key(&row[*column.as_column().unwrap()], column.ty)
}

pub fn compare(keys: &[SortKey], a: &Row, b: &Row) -> Ordering {
    let by_key = |key: &SortKey| match (key_of(&key.expr, a), key_of(&key.expr, b)) {
        (a, b) if (a.is_null() || b.is_null()) && key.order.nulls_first => {
            b.is_null().cmp(&a.is_null())
        }
        (a, b) if a.is_null() || b.is_null() => a.is_null().cmp(&b.is_null()),
        (a, b) if key.order.descending => b.cmp(&a),
        (a, b) => a.cmp(&b),
    };
    keys.iter().map(by_key).fold(Ordering::Equal, Ordering::then)
}

/// Equal, but for the rounding of floats.
pub fn assert_close(actual: &[Row], expected: &[Row], seed: u64) {
    assert_eq!(actual.len(), expected.len(), "seed {seed}");
    for (actual, expected) in actual.iter().zip(expected) {
        let close = |(a, b): (&Value, &Value)| match (a, b) {
            (Value::Float(a), Value::Float(b)) => (a - b).abs() <= 1e-9 * b.abs().max(1.0),
            _ => a == b,
        };
        let same = actual.len() == expected.len() && actual.iter().zip(expected).all(close);
        assert!(same, "seed {seed}: {actual:?} is not {expected:?}");
    }
}

pub struct Dice(ChaCha8Rng);

impl Dice {
    pub fn new(seed: u64) -> Dice {
        Dice(ChaCha8Rng::seed_from_u64(seed))
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.0.random_range(0..limit)
    }

    pub fn flip(&mut self) -> bool {
        self.below(2) == 0
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    pub fn types(&mut self, count: usize) -> Vec<DataType> {
        use DataType::*;
        let (blind, wide) = (DataType::varchar(30), DataType::decimal(38, 0));
        let all = [
            Integer,
            Integer,
            BigInt,
            wide,
            Float,
            Boolean,
            VarByte(9),
            blind,
            blind.with_case(CaseRule::Specific),
        ];
        (0..count).map(|_| self.pick(&all)).collect()
    }

    /// The columns have few distinct values, and about half have NULLs.
    pub fn table(&mut self, types: &[DataType], max_rows: usize) -> Table {
        let shapes: Vec<(bool, usize)> =
            types.iter().map(|_| (self.flip(), self.pick(&[2, 5, 40]))).collect();
        let rows = self.below(max_rows);
        let mut value = |(&ty, &(nullable, variety)): (&DataType, &(bool, usize))| {
            if nullable && self.below(5) == 0 {
                Value::Null
            } else {
                nth_value(ty, self.below(variety))
            }
        };
        let rows = (0..rows).map(|_| types.iter().zip(&shapes).map(&mut value).collect()).collect();
        Table { types: types.to_vec(), rows }
    }

    pub fn sort_key(&mut self, table: &Table, column: usize) -> SortKey {
        SortKey {
            expr: table.column(column),
            order: SortOrder { descending: self.flip(), nulls_first: self.flip() },
        }
    }

    pub fn batch(&mut self, width: usize, rows: &[Row]) -> Batch {
        let columns = Batch::from_rows(width, rows).columns.into_iter();
        let vary = |column: Column| if self.flip() { column.compact() } else { column };
        Batch::new(columns.map(vary).collect(), rows.len())
    }

    pub fn batches(&mut self, table: &Table) -> Vec<Batch> {
        table
            .rows
            .chunks(self.pick(&[1, 7, 40, 500]))
            .map(|rows| self.batch(table.types.len(), rows))
            .collect()
    }
}

fn nth_value(ty: DataType, n: usize) -> Value {
    const TEXTS: [&str; 10] = [
        "a",
        "b",
        "A ",
        "",
        "a\0",
        "abcdefg",
        "abcdefgh",
        "ABCDEFGH ",
        "abcdefgh and a tail",
        "abcdefgh and a tale",
    ];
    let cycle = |values: &[i128]| Value::Int(values[n % values.len()]);
    match ty {
        DataType::Integer => Value::Int(n as i128 - 3),
        DataType::BigInt => {
            cycle(&[0, 1, i64::MIN.into(), i64::MAX.into(), (i64::MIN + 2).into(), 1 << 40, -1])
        }
        DataType::Decimal { .. } => {
            cycle(&[0, 5, 1 << 64, (1 << 64) + 5, -(1 << 100), i64::MAX.into()])
        }
        DataType::Float => Value::Float([0.0, -1.5, -0.0, 2.25, -7.0, 1024.0][n % 6]),
        DataType::Boolean => Value::Bool(n % 2 == 1),
        DataType::Text(_) => TEXTS[n % TEXTS.len()].into(),
        _ => TEXTS[n % TEXTS.len()].as_bytes().to_vec().into(),
    }
}
