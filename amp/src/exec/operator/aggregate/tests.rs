//! Aggregates in one phase and in two, against their textbook definitions.

use super::*;
use crate::AggregateFunction::*;
use crate::exec::operator::testing::{Dice, Row, Table, assert_close, key_of};
use crate::key::value_key;
use crate::{AggregateFunction, CALLS, Code, IntervalField, IntervalType, SortOrder, Value};

/// A call of any function, on a table whose first two columns are an INTEGER and a FLOAT.
pub(in crate::exec::operator) fn any_call(table: &Table, dice: &mut Dice) -> AggregateCall {
    let functions = CALLS.iter().filter_map(|call| AggregateFunction::named(call.name));
    let functions: Vec<_> =
        functions.filter(|function| !matches!(function, StringAgg(_))).collect();
    let function =
        if dice.flip() { dice.pick(&functions) } else { dice.pick(&[Count, Sum, Avg, Min, Max]) };
    let (number, any) = (table.column(dice.below(2)), table.column(dice.below(table.types.len())));
    let fraction = Expr::constant(dice.pick(&[0.0, 0.25, 0.5, 1.0]), DataType::Float);
    let args = match function {
        Count if dice.flip() => vec![],
        Count | Min | Max => vec![any],
        PercentileCont(_) => vec![number, fraction],
        PercentileDisc(_) => vec![any, fraction],
        Sum | Avg | VarPop | VarSamp | StddevPop | StddevSamp | Skew | Kurtosis => vec![number],
        _ => vec![table.column(1), table.column(0)],
    };
    AggregateCall::new(function, args, false).unwrap()
}

pub(in crate::exec::operator) fn by_definition(call: &AggregateCall, rows: &[Row]) -> Value {
    let columns: Vec<usize> = call.columns().copied().collect();
    let mut rows: Vec<&Row> =
        rows.iter().filter(|row| columns.iter().all(|&at| !row[at].is_null())).collect();
    let key = |row: &&Row| value_key(&row[columns[0]], call.args[0].ty);
    if call.distinct {
        rows.sort_by_key(key);
        rows.dedup_by_key(|row| key(row));
    }
    let floats = |at: usize| -> Vec<f64> {
        rows.iter()
            .map(|row| row[at].as_float().unwrap_or_else(|| row[at].as_int().unwrap() as f64))
            .collect()
    };
    let fraction = || call.args[1].as_constant().unwrap().as_float().unwrap();
    match call.function {
        Count | RegrCount => Value::Int(rows.len() as i128),
        _ if rows.is_empty() => Value::Null,
        Sum if call.ty != DataType::Float => {
            Value::Int(rows.iter().filter_map(|row| row[columns[0]].as_int()).sum())
        }
        Min => rows.iter().copied().min_by_key(key).unwrap()[columns[0]].clone(),
        Max => rows.iter().copied().rev().max_by_key(key).unwrap()[columns[0]].clone(),
        PercentileDisc(_) => {
            rows.sort_by_key(key);
            rows[((fraction() * rows.len() as f64).ceil() as usize).max(1) - 1][columns[0]].clone()
        }
        PercentileCont(_) => {
            let (mut x, at) = (floats(columns[0]), fraction() * (rows.len() - 1) as f64);
            x.sort_by(f64::total_cmp);
            Value::Float(x[at as usize] + at.fract() * (x[at.ceil() as usize] - x[at as usize]))
        }
        function => {
            let value =
                statistic(function, &floats(columns[0]), &floats(columns[columns.len() - 1]));
            value.is_finite().then_some(value).into()
        }
    }
}

/// Not finite where it is undefined.
fn statistic(function: AggregateFunction, y: &[f64], x: &[f64]) -> f64 {
    let n = x.len() as f64;
    let (mean_x, mean_y) = (x.iter().sum::<f64>() / n, y.iter().sum::<f64>() / n);
    let moment = |p: i32, q: i32| -> f64 {
        x.iter().zip(y).map(|(x, y)| (x - mean_x).powi(p) * (y - mean_y).powi(q)).sum()
    };
    let (xx, xy, yy) = (moment(2, 0), moment(1, 1), moment(0, 2));
    let deviation = (xx / (n - 1.0)).sqrt();
    match function {
        Sum => x.iter().sum(),
        Avg | RegrAvgX => mean_x,
        RegrAvgY => mean_y,
        VarPop | CovarPop => xy / n,
        VarSamp | CovarSamp => xy / (n - 1.0),
        StddevPop => (xx / n).sqrt(),
        StddevSamp => deviation,
        Skew => n / (n - 1.0) / (n - 2.0) * moment(3, 0) / deviation.powi(3),
        Kurtosis => {
            n * (n + 1.0) / (n - 1.0) / (n - 2.0) / (n - 3.0) * moment(4, 0) / deviation.powi(4)
                - 3.0 * (n - 1.0).powi(2) / (n - 2.0) / (n - 3.0)
        }
        Corr => xy / (xx * yy).sqrt(),
        RegrSlope => xy / xx,
        RegrIntercept => mean_y - xy / xx * mean_x,
        RegrR2 if xx != 0.0 && yy == 0.0 => 1.0,
        RegrR2 => xy * xy / (xx * yy),
        RegrSxx => xx,
        RegrSxy => xy,
        _ => yy,
    }
}

fn run(groups: &[Expr], calls: &[AggregateCall], phase: Phase, batches: &[Batch]) -> Result<Batch> {
    let mut aggregator = Aggregator::new(groups, calls, phase);
    batches.iter().try_for_each(|rows| aggregator.push(rows, &mut EvalContext::default()))?;
    aggregator.finish()
}

#[test]
fn one_phase_and_two_agree_with_the_definitions() {
    for seed in 0..400 {
        let dice = &mut Dice::new(seed);
        let types = [vec![DataType::Integer, DataType::Float], dice.types(3)].concat();
        let table = dice.table(&types, 120);
        let groups: Vec<Expr> = (2..2 + dice.below(4)).map(|at| table.column(at)).collect();
        let mut calls: Vec<AggregateCall> =
            (0..dice.below(5)).map(|_| any_call(&table, dice)).collect();
        calls
            .iter_mut()
            .for_each(|call| call.distinct = call.args.len() == 1 && dice.below(5) == 0);

        let mut lists: Vec<Vec<Row>> = vec![Vec::new(); groups.is_empty().into()];
        for row in &table.rows {
            let belongs = |list: &&mut Vec<Row>| {
                groups.iter().all(|by| key_of(by, &list[0]) == key_of(by, row))
            };
            match lists.iter_mut().find(belongs) {
                Some(list) => list.push(row.clone()),
                None => lists.push(vec![row.clone()]),
            }
        }
        let result = |list: &Vec<Row>| -> Row {
            let spelling = (2..2 + groups.len()).map(|at| list[0][at].clone());
            spelling.chain(calls.iter().map(|call| by_definition(call, list))).collect()
        };
        let (expected, batches) =
            (lists.iter().map(result).collect::<Vec<_>>(), dice.batches(&table));
        assert_close(
            &Table::rows_of(&run(&groups, &calls, Phase::Complete, &batches).unwrap()),
            &expected,
            seed,
        );

        if calls.iter().all(AggregateCall::splits) {
            let partial = |share| run(&groups, &calls, Phase::Partial, share).unwrap().compact();
            let partials: Vec<Batch> = batches.chunks(2).chain([&[][..]]).map(partial).collect();
            assert_eq!(partials[0].columns.len(), partial_types(&groups, &calls).len());
            assert_close(
                &Table::rows_of(&run(&groups, &calls, Phase::Final, &partials).unwrap()),
                &expected,
                seed,
            );
        }
    }
}

fn of_values<T: Into<Value> + Copy>(
    function: AggregateFunction,
    ty: DataType,
    values: &[T],
    fraction: Option<f64>,
) -> Result<Value, Code> {
    let fraction = fraction.map(|fraction| Expr::constant(fraction, DataType::Float));
    let call = AggregateCall::new(
        function,
        [Expr::column(0, ty)].into_iter().chain(fraction).collect(),
        false,
    );
    let rows = Batch::new(vec![values.iter().map(|&value| value.into()).collect()], values.len());
    let result =
        run(&[], &[call.unwrap()], Phase::Complete, &[rows]).map_err(|error| error.code)?;
    Ok(result.columns[0].value(0))
}

#[test]
fn only_the_final_sum_must_fit_its_type() {
    let (wide, most) = (DataType::decimal(38, 0), 10_i128.pow(38) - 1);
    assert_eq!(of_values(Sum, DataType::Integer, &[i32::MAX, 1, -1], None), Ok(i32::MAX.into()));
    assert_eq!(of_values(Sum, DataType::Integer, &[i32::MAX, 1], None), Err(Code::NumericOverflow));
    assert_eq!(of_values(Sum, wide, &[most, most, most, -most, -most], None), Ok(most.into()));
    assert_eq!(of_values(Sum, wide, &[most; 3], None), Err(Code::NumericOverflow));
    assert_eq!(of_values(Avg, wide, &[1_i128 << 126; 4], None), Ok(2_f64.powi(126).into()));
    assert_eq!(of_values(Sum, DataType::Float, &[f64::MAX; 2], None), Err(Code::NumericOverflow));
}

#[test]
fn means_of_decimals_dates_and_intervals_keep_their_units() {
    let days = DataType::Interval(IntervalType::new(IntervalField::Day, IntervalField::Day));
    let day = IntervalField::Day.unit();
    assert_eq!(of_values(Avg, DataType::decimal(5, 2), &[100, 150], None), Ok(1.25.into()));
    assert_eq!(of_values(Avg, DataType::Date, &[-3, 0], None), Ok((-2).into()));
    assert_eq!(of_values(Avg, days, &[day, 4 * day], None), Ok((2 * day).into()));
    assert_eq!(of_values(Sum, days, &[99 * day; 100], None), Ok((9900 * day).into()));
    assert_eq!(of_values(Sum, days, &[99 * day; 102], None), Err(Code::IntervalOverflow));
}

#[test]
fn variance_keeps_its_digits_far_from_zero() {
    assert_eq!(
        of_values(VarSamp, DataType::Float, &[1e12 + 1.0, 1e12 + 2.0, 1e12 + 3.0], None),
        Ok(1.0.into())
    );
}

#[test]
fn a_percentile_follows_its_order_and_its_exact_fraction() {
    let hundred: Vec<i32> = (1..=100).collect();
    let seventh = |order| of_values(PercentileDisc(order), DataType::Integer, &hundred, Some(0.07));
    assert_eq!(seventh(SortOrder::ASCENDING), Ok(7.into()));
    assert_eq!(seventh(SortOrder::DESCENDING), Ok(94.into()));
    assert_eq!(
        of_values(PercentileCont(SortOrder::ASCENDING), DataType::Date, &[10, 20], None),
        Ok(15.into())
    );
}
