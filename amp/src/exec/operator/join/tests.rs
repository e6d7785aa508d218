//! Every method, kind and held side, against plain nested loops.

use super::*;
use crate::exec::operator::testing::{Dice, Row, Table, key_of};
use crate::step::{JoinKey, JoinKind};
use crate::{Code, Column, CompareOp, DataType, Expr, ExprKind, RowHash, Value};

const KINDS: [JoinKind; 7] = {
    use JoinKind::*;
    [Inner, Left, Full, Semi, Anti, Mark, Single]
};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Method {
    Hash,
    Product,
    Merge,
}

/// The first column on the left is less than the first on the right.
fn residual(left_width: usize) -> Expr {
    let column = |position| Box::new(Expr::column(position, DataType::Integer));
    Expr::new(
        ExprKind::Compare { op: CompareOp::Lt, left: column(0), right: column(left_width) },
        DataType::Boolean,
    )
}

fn nested_loops(pairing: &Pairing, left: &Table, right: &Table) -> Result<Vec<Row>, Code> {
    let matches = |l: &Row, r: &Row| {
        let equal = |key: &JoinKey| {
            let value = key_of(&key.left, l);
            value == key_of(&key.right, r) && (key.nulls_match || !value.is_null())
        };
        pairing.keys.iter().all(equal)
            && (pairing.residual.is_none() || (!l[0].is_null() && l[0] < r[0]))
    };
    let output = |l: &Row, r: &Row| -> Row {
        pairing.output.iter().map(|&at| l.iter().chain(r).nth(at).unwrap().clone()).collect()
    };
    let (nulls, mut rows) = (vec![Value::Null; left.types.len()], Vec::new());
    for l in &left.rows {
        let partners: Vec<&Row> = right.rows.iter().filter(|r| matches(l, r)).collect();
        match (pairing.kind, partners.len()) {
            (JoinKind::Single, 2..) => return Err(Code::SubqueryRows),
            (JoinKind::Mark, count) => {
                rows.push([output(l, &nulls), vec![Value::Bool(count > 0)]].concat())
            }
            (JoinKind::Inner | JoinKind::Semi, 0) | (JoinKind::Anti, 1..) => {}
            (JoinKind::Semi, _) | (_, 0) => rows.push(output(l, &nulls)),
            _ => rows.extend(partners.iter().map(|r| output(l, r))),
        }
    }
    if pairing.kind == JoinKind::Full {
        let unmatched = right.rows.iter().filter(|r| !left.rows.iter().any(|l| matches(l, r)));
        rows.extend(unmatched.map(|r| output(&nulls, r)));
    }
    Ok(rows)
}

/// A poor hash of the first key alone, so that many keys collide.
fn hash(pairing: &Pairing, row: &Row) -> RowHash {
    RowHash(match pairing.keys.first().map(|key| key_of(&key.left, row)) {
        Some(Value::Int(value)) => value.rem_euclid(31) as u32,
        Some(Value::Text(text)) => text.len() as u32,
        _ => 0,
    })
}

fn join(
    method: Method,
    pairing: &Pairing,
    side: Side,
    tables: [&Table; 2],
    dice: &mut Dice,
) -> Result<Vec<Row>> {
    let [build, streamed] = if side == Side::Left { tables } else { [tables[1], tables[0]] };
    let hashes = |rows: &Batch| {
        Table::rows_of(rows).iter().map(|row| hash(pairing, row)).collect::<Vec<_>>()
    };
    let (context, rows) = (&mut EvalContext::default(), dice.batch(build.types.len(), &build.rows));
    let build = match method {
        Method::Hash => BuildSide::hashed(pairing, side, rows, context)?,
        Method::Product => BuildSide::unindexed(pairing, side, rows, context)?,
        Method::Merge => {
            BuildSide::in_hash_order(pairing, side, rows.clone(), hashes(&rows), context)?
        }
    };
    let (mut probe, mut joined) = (Probe::new(&build, pairing, &streamed.types), Vec::new());
    let emit = &mut |rows: Batch| {
        assert!((1..=3 * CHUNK_ROWS).contains(&rows.rows));
        joined.extend(Table::rows_of(&rows));
        Ok(())
    };
    for rows in dice.batches(streamed) {
        match method {
            Method::Merge => probe.merge(&rows, &hashes(&rows), context, emit)?,
            _ => probe.push(&rows, context, emit)?,
        }
    }
    probe.finish(context, emit)?;
    Ok(joined)
}

#[test]
fn every_method_agrees_with_nested_loops() {
    for seed in 0..420 {
        let dice = &mut Dice::new(seed);
        let types = [vec![DataType::Integer], dice.types(3)].concat();
        let (mut left, mut right) = (dice.table(&types, 45), dice.table(&types, 45));
        let (kind, key_count) = (KINDS[seed as usize % 7], dice.pick(&[0, 1, 1, 1, 2, 2, 3]));
        let key = |at: usize| JoinKey {
            left: left.column(at),
            right: right.column(at),
            compare_as: types[at],
            nulls_match: dice.flip(),
        };
        let keys = (1..=key_count).map(key).collect();
        let output = (0..if kind.emits_right() { 8 } else { 4 })
            .rev()
            .filter(|_| dice.below(4) > 0)
            .collect();
        let pairing = Pairing { kind, keys, residual: dice.flip().then(|| residual(4)), output };

        for method in [Method::Hash, Method::Product, Method::Merge] {
            if method == Method::Merge {
                left.rows.sort_by_key(|row| hash(&pairing, row));
                right.rows.sort_by_key(|row| hash(&pairing, row));
            }
            let expected = nested_loops(&pairing, &left, &right);
            let mut run = |side| {
                join(method, &pairing, side, [&left, &right], dice).map_err(|error| error.code)
            };
            assert_eq!(run(Side::Right), expected, "seed {seed}, {method:?}");
            let sorted = |mut rows: Vec<Row>| {
                rows.sort();
                rows
            };
            assert_eq!(
                run(Side::Left).map(sorted),
                expected.map(sorted),
                "seed {seed}, {method:?}"
            );
        }
    }
}

fn on_first_column(kind: JoinKind) -> Pairing {
    let column = Expr::column(0, DataType::Integer);
    let key = JoinKey {
        left: column.clone(),
        right: column,
        compare_as: DataType::Integer,
        nulls_match: false,
    };
    Pairing { kind, keys: vec![key], residual: None, output: vec![0] }
}

fn integers(values: impl Iterator<Item = i32>) -> Batch {
    let values: Vec<i32> = values.collect();
    Batch { rows: values.len(), columns: vec![Column::from_i32s(values, None)] }
}

#[test]
fn a_merge_leaps_over_a_larger_side_and_can_start_again() {
    let (pairing, context) = (on_first_column(JoinKind::Inner), &mut EvalContext::default());
    let hashes = (0..65_536).map(RowHash).collect();
    let build =
        BuildSide::in_hash_order(&pairing, Side::Right, integers(0..65_536), hashes, context)
            .unwrap();
    let (mut probe, wanted) =
        (Probe::new(&build, &pairing, &[DataType::Integer]), [5, 30_000, 65_535, 8]);
    let (rows, mut joined) = (integers(wanted.into_iter()), Vec::new());
    let emit = &mut |rows| {
        joined.push(rows);
        Ok(())
    };
    probe.merge(&rows, &wanted.map(|key| RowHash(key as u32)), context, emit).unwrap();
    // Each leap doubles and then halves, at most 16 times each.
    assert!(probe.finish(context, emit).unwrap().comparisons <= 4 * 2 * 16);
    assert_eq!(joined, [rows]);
}

#[test]
fn a_semi_join_makes_no_pairs_of_duplicates() {
    let (pairing, context) = (on_first_column(JoinKind::Semi), &mut EvalContext::default());
    let rows = integers(std::iter::repeat_n(7, 30_000));
    for side in [Side::Left, Side::Right] {
        let build = BuildSide::hashed(&pairing, side, rows.clone(), context).unwrap();
        let mut probe = Probe::new(&build, &pairing, &[DataType::Integer]);
        probe.push(&rows, context, &mut |_| Ok(())).unwrap();
        assert_eq!(
            probe.finish(context, &mut |_| Ok(())),
            Ok(Work { rows: 60_000, comparisons: 30_000 })
        );
    }
}

#[test]
fn a_refused_chunk_stops_an_exploding_join() {
    let (rows, mut chunks) = (integers(std::iter::repeat_n(7, 30_000)), 0);
    let refuse = &mut |_| {
        chunks += 1;
        Err(Code::Cancelled.into())
    };
    let pairing = on_first_column(JoinKind::Left);
    let outcome = join_in_order(&pairing, &rows, rows.clone(), &mut EvalContext::default(), refuse);
    assert_eq!((outcome, chunks), (Err(Code::Cancelled.into()), 1));
}
