//! Batch evaluation against a plain reading of each row, over every width and encoding of column.

use std::ops::Bound;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::*;

const ROWS: usize = 150;
const WORDS: [&str; 6] = ["", "amp", "AMP  ", "ample", "a_p", "a text too long for its view"];

fn text(text: &str) -> Expr {
    Expr::text_literal(text, SessionMode::Teradata)
}

fn int(column: usize) -> Expr {
    Expr::column(column, DataType::BigInt)
}

fn word() -> Expr {
    Expr::column(2, DataType::varchar(30))
}

fn run(expr: &Expr, batch: &Batch) -> Result<Column> {
    evaluate(expr, batch, &mut EvalContext::default())
}

/// Builds a random expression together with its value in each row, worked out in plain Rust.
struct Model {
    random: ChaCha8Rng,
    ints: [Vec<Option<i64>>; 2],
    words: Vec<Option<&'static str>>,
}

type Modelled<T> = (Expr, Vec<Option<T>>);

fn zip<A: Copy, B: Copy, T>(a: &[A], b: &[B], combine: impl Fn(A, B) -> T) -> Vec<T> {
    a.iter().zip(b).map(|(&a, &b)| combine(a, b)).collect()
}

impl Model {
    fn new(seed: u64) -> Model {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut column = |limit| -> Vec<Option<i64>> {
            (0..ROWS)
                .map(|_| random.random_bool(0.8).then(|| random.random_range(0..limit)))
                .collect()
        };
        let words =
            column(6).iter().map(|index| index.map(|index| WORDS[index as usize])).collect();
        Model { ints: [column(4), column(12)], words, random }
    }

    fn batch(&self) -> Batch {
        let ints = self.ints.iter().map(|ints| ints.iter().map(|&int| Value::from(int)).collect());
        Batch::new(ints.chain([Column::from_texts(self.words.clone())]).collect(), ROWS)
    }

    fn number(&mut self, depth: u32) -> Modelled<i64> {
        match self.random.random_range(0..if depth == 0 { 4 } else { 8 }) {
            column @ 0..2 => (int(column), self.ints[column].clone()),
            2 | 3 => {
                let value = Some(self.random.random_range(-1..6)).filter(|&value| value >= 0);
                (Expr::constant(value, DataType::BigInt), vec![value; ROWS])
            }
            choice => {
                let ((a, x), (b, y)) = (self.number(depth - 1), self.number(depth - 1));
                let (expr, values) = match choice {
                    4 => (
                        Expr::arithmetic(ArithmeticOp::Subtract, a, b),
                        zip(&x, &y, |x, y| Some(x? - y?)),
                    ),
                    5 => (Expr::coalesce(vec![a, b]), zip(&x, &y, Option::or)),
                    6 => {
                        (Expr::call("NULLIF", vec![a, b]), zip(&x, &y, |x, y| x.filter(|_| x != y)))
                    }
                    _ => {
                        let (condition, truth) = self.condition(depth - 1);
                        let chosen =
                            |row: usize| if truth[row] == Some(true) { x[row] } else { y[row] };
                        (Expr::case(vec![(condition, a)], Some(b)), (0..ROWS).map(chosen).collect())
                    }
                };
                (expr.unwrap(), values)
            }
        }
    }

    fn condition(&mut self, depth: u32) -> Modelled<bool> {
        let ((a, x), (b, y)) = (self.number(depth / 2), self.number(0));
        let words = |test: fn(&str) -> bool| self.words.iter().map(|word| word.map(test)).collect();
        let (expr, truth) = match self.random.random_range(0..if depth == 0 { 7 } else { 14 }) {
            0 => (Expr::compare(CompareOp::Lt, a, b), zip(&x, &y, |x, y| Some(x? < y?))),
            1 => (Expr::compare(CompareOp::IsDistinctFrom, a, b), zip(&x, &y, |x, y| Some(x != y))),
            2 => (Ok(a.null_test()), x.iter().map(|x| Some(x.is_none())).collect()),
            3 => {
                let items = vec![Expr::integer(1), Expr::integer(3), Expr::null(DataType::Null)];
                (
                    Expr::in_list(a, items),
                    x.iter().map(|x| matches!(x, Some(1 | 3)).then_some(true)).collect(),
                )
            }
            4 => (
                Expr::compare(CompareOp::Eq, text("Amp"), word()),
                words(|word| ["amp", "AMP  "].contains(&word)),
            ),
            5 => {
                (Expr::like(word(), text("A_p%"), None), words(|word| WORDS[1..5].contains(&word)))
            }
            6 => {
                let items = vec![text(&WORDS[5].to_uppercase()), text(" ")];
                (Expr::in_list(word(), items), words(|word| word.is_empty() || word == WORDS[5]))
            }
            choice => {
                let ((p, x), (q, y)) = (self.condition(depth - 1), self.condition(depth - 1));
                let connect = |decisive: bool| {
                    zip(&x, &y, |x, y| {
                        if x == Some(decisive) || y == Some(decisive) {
                            Some(decisive)
                        } else {
                            x.and(y)
                        }
                    })
                };
                match choice {
                    7..10 => (Ok(Expr::and([p, q])), connect(false)),
                    10..13 => (Ok(Expr::or([p, q])), connect(true)),
                    _ => (Ok(p.negated()), x.iter().map(|x| x.map(|x| !x)).collect()),
                }
            }
        };
        (expr.unwrap(), truth)
    }
}

#[test]
fn batches_agree_with_a_model_of_each_row() {
    for seed in 0..400 {
        let mut model = Model::new(seed);
        let (condition, truth) = model.condition(3);
        let expected: Column = truth.iter().map(|&truth| Value::from(truth)).collect();
        let passing: Vec<u32> =
            (0..ROWS as u32).filter(|&row| truth[row as usize] == Some(true)).collect();
        let folded = condition.clone().fold(&mut EvalContext::default());
        for (expr, batch) in [(&condition, model.batch()), (&folded, model.batch().compact())] {
            assert_eq!(run(expr, &batch).unwrap(), expected, "seed {seed}");
            assert_eq!(
                select(expr, &batch, &mut EvalContext::default()).unwrap(),
                passing,
                "seed {seed}"
            );
            for (start, rows) in [(3, 1), (5, 2), (67, 70)] {
                assert_eq!(
                    run(expr, &batch.slice(start, rows)).unwrap(),
                    expected.slice(start, rows)
                );
            }
        }
    }
}

#[test]
fn a_guarded_division_never_sees_its_zero() {
    let batch = Batch::from_rows(1, &[vec![0.into()], vec![4.into()], vec![Value::Null]]);
    let quotient = Expr::arithmetic(ArithmeticOp::Divide, Expr::integer(8), int(0)).unwrap();
    let nonzero = Expr::compare(CompareOp::NotEq, int(0), Expr::integer(0)).unwrap();
    let is_two = Expr::compare(CompareOp::Eq, quotient.clone(), Expr::integer(2)).unwrap();
    assert_eq!(run(&quotient, &batch).unwrap_err().code, Code::DivisionByZero);
    assert_eq!(
        select(&Expr::and([nonzero.clone(), is_two]), &batch, &mut EvalContext::default()),
        Ok(vec![1])
    );
    let guarded = Expr::case(vec![(nonzero, quotient)], None).unwrap();
    assert!(run(&guarded, &batch).unwrap().values().eq([Value::Null, 2.into(), Value::Null]));
}

#[test]
fn an_unused_dictionary_value_cannot_fail_a_cast() {
    let stored = Column::from_texts(["7"; 20].into_iter().chain(["x"]).map(Some)).compact();
    let number = Expr::column(0, DataType::varchar(1)).convert(DataType::Integer).unwrap();
    assert_eq!(
        run(&number, &Batch::new(vec![stored.slice(0, 20)], 20)),
        Ok(Column::repeat(&7.into(), 20))
    );
}

#[test]
fn products_widen_past_64_bits() {
    let price = Expr::column(0, DataType::decimal(18, 2));
    let square = Expr::arithmetic(ArithmeticOp::Multiply, price.clone(), price).unwrap();
    let large = 10_i128.pow(17) + 1;
    let squares =
        run(&square, &Batch::from_rows(1, &[vec![3.into()], vec![large.into()]])).unwrap();
    assert_eq!(square.ty, DataType::decimal(36, 4));
    assert!(squares.values().eq([9.into(), Value::Int(large * large)]));
}

#[test]
fn a_comparison_converts_the_constant_where_that_loses_nothing() {
    let is_bare = |ty: DataType, constant: Result<Expr>| {
        let comparison =
            Expr::compare(CompareOp::Lt, Expr::column(0, ty), constant.unwrap()).unwrap();
        let [left, right] = comparison.children()[..] else { return false };
        left.as_column().is_some() && right.as_constant().is_some()
    };
    assert!(is_bare(DataType::Integer, Expr::number_literal("2.00")));
    assert!(is_bare(DataType::ByteInt, Expr::number_literal("5000000000")));
    assert!(is_bare(DataType::decimal(15, 2), Expr::number_literal("24")));
    assert!(is_bare(DataType::Integer, Ok(text(" 12"))));
    assert!(is_bare(DataType::Date, Ok(text("2024-01-01"))));
    assert!(is_bare(DataType::Date, Expr::number_literal("1240101")));
    assert!(is_bare(DataType::char(3), Ok(text("longer"))));
    assert!(!is_bare(DataType::Integer, Expr::number_literal("2.5")));
    assert!(!is_bare(DataType::char(3), Expr::number_literal("12")));
}

#[test]
fn random_streams_and_clock_readings_differ_by_amp_and_repeat_by_seed() {
    let draws = |name: &str, amp: u32| {
        let mut context =
            RequestContext::new(7, 1, 0, BucketMap::new(2)).for_step(0, Some(AmpId(amp)));
        let call = Expr::call(name, Vec::new()).unwrap();
        evaluate(&call, &Batch::new(Vec::new(), 50), &mut context)
            .unwrap()
            .values()
            .collect::<Vec<_>>()
    };
    for name in ["RANDOM", "GEN_RANDOM_UUID", "CLOCK_TIMESTAMP"] {
        assert_eq!(draws(name, 0), draws(name, 0));
        let distinct: std::collections::BTreeSet<_> =
            draws(name, 0).into_iter().chain(draws(name, 1)).collect();
        assert_eq!(distinct.len(), 100);
    }
}

fn ranges(ty: DataType, specs: Vec<RangeSpec<usize>>, extra: Extra) -> std::sync::Arc<RangeN> {
    match Expr::range_n(Expr::column(0, ty), specs, extra).unwrap().kind {
        ExprKind::Call { function: Function::RangeN(ranges), .. } => ranges,
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_range_of_values_touches_exactly_its_values_partitions() {
    let bound = |value| Some(Expr::integer(value));
    let specs = vec![
        RangeSpec { start: bound(1), end: None, each: bound(4) },
        RangeSpec { start: bound(11), end: Some(bound(12)), each: None },
        RangeSpec { start: bound(15), end: Some(None), each: None },
    ];
    let ranges = ranges(DataType::Integer, specs, Extra::NoRangeAndUnknown);
    let number = |value: i32| ranges.partition_of(&value.into()).unwrap();
    assert_eq!([0, 1, 4, 5, 10, 11, 13, 15].map(number), [6, 1, 1, 2, 3, 4, 6, 5]);
    assert_eq!((ranges.partition_of(&Value::Null), ranges.partitions()), (Some(7), 7));
    for (low, high) in (0..17).flat_map(|low| (low..17).map(move |high| (low, high))) {
        let between = ranges
            .partitions_between(Bound::Included(&low.into()), Bound::Excluded(&(high + 1).into()));
        let touched: Vec<u64> = between.into_iter().flatten().collect();
        assert!((low..=high).all(|value| touched.contains(&number(value))));
        assert!(
            touched.iter().all(
                |&partition| partition == 6 || (low..=high).map(number).any(|n| n == partition)
            )
        );
    }
}

#[test]
fn monthly_ranges_follow_the_calendar() {
    let date = |text| Expr::date_literal(text).ok();
    let each = Expr::interval_literal("1", Some((IntervalField::Month, IntervalField::Month))).ok();
    let spec = RangeSpec { start: date("2024-01-15"), end: Some(date("2024-12-31")), each };
    let ranges = ranges(DataType::Date, vec![spec], Extra::None);
    let number = |text| ranges.partition_of(&parse_value(text, DataType::Date).unwrap());
    assert_eq!(
        ["2024-01-14", "2024-02-14", "2024-02-15", "2024-12-31"].map(number),
        [None, Some(1), Some(2), Some(12)]
    );
}
