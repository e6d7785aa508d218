//! What a write refuses, and what it pays to find out.

use super::*;
use crate::Identity;

#[test]
fn uniqueness_is_judged_when_the_statement_ends() {
    let indexes = vec![index(4, Placement::Global, hashed_on(1, true))];
    let mut rig = Rig::new(
        3,
        TableLayout { indexes, ..layout(hashed_on(0, true)) },
        (0..50).map(|n| row(n, n, 0)),
    );
    for column in [0, 1] {
        assert_eq!(rig.write(rig.addition(rig.table_read(None), column, 1)).activity_count, 50);
    }
    assert_eq!(rig.all_rows(), (1..=50).map(|n| row(n, n, 0)).collect::<Vec<_>>());
    assert_eq!(code(&rig.insert(&[row(1, 99, 0)])), Some(Code::DuplicatePrimaryKey));
    assert_eq!(code(&rig.insert(&[row(99, 1, 0)])), Some(Code::SecondaryIndexViolation));
    let null_key = |b: i32| vec![Value::Null, b.into(), 0.into(), "x".into()];
    assert_eq!(code(&rig.insert(&[null_key(98), null_key(99)])), Some(Code::DuplicatePrimaryKey));
}

#[test]
fn a_unique_index_spares_a_set_table_the_comparisons() {
    let mut rig =
        Rig::new(2, TableLayout { is_set: true, ..layout(hashed_on(0, true)) }, [row(1, 1, 1)]);
    let done = rig.load(&[row(1, 1, 1), row(2, 2, 2), row(2, 2, 2)]);
    assert_eq!((done.activity_count, done.counters().row_comparisons), (1, 0));
    assert_eq!(code(&rig.load(&[row(1, 1, 2)])), Some(Code::DuplicatePrimaryKey));
}

#[test]
fn a_check_refuses_false_but_not_unknown() {
    let mut table = layout(hashed_on(0, false));
    table.columns[2].nullable = false;
    let mut rig = Rig::new(2, table, []);
    let checks = vec![Check { condition: compare(CompareOp::Gt, 1, 0), label: "t.b".into() }];
    let mut insert = |b: Value, c: Value| {
        let write = rig.insertion(&[vec![1.into(), b, c, "x".into()]]);
        code(&rig.write(Write { checks: checks.clone(), ..write }))
    };
    assert_eq!(insert(0.into(), 1.into()), Some(Code::CheckViolation));
    assert_eq!(insert(1.into(), Value::Null), Some(Code::NullInNotNull));
    assert_eq!(insert(Value::Null, 1.into()), None);
}

#[test]
fn an_identity_column_numbers_the_nulls_until_its_type_ends() {
    let mut table = layout(hashed_on(0, true));
    table.columns[0].identity =
        Some(Identity { start: i64::from(i32::MAX) - 10, increment: 10, ..Identity::default() });
    let mut rig = Rig::new(2, table, []);
    let blank = || vec![Value::Null, 0.into(), 0.into(), "x".into()];
    assert_eq!(code(&rig.insert(&[blank(), blank(), blank()])), Some(Code::IdentityOverLimit));
    rig.insert(&[blank(), row(5, 0, 0), blank()]).answer.unwrap();
    assert_eq!(rig.all_rows(), [row(5, 0, 0), row(i32::MAX - 10, 0, 0), row(i32::MAX, 0, 0)]);
}

/// From column `from` of the table being written to column `to` of table 1.
fn reference(
    from: usize,
    to: usize,
    path: Option<Path>,
    batch_size: Option<usize>,
) -> Vec<ReferenceCheck> {
    let key = vec![Expr::column(from, INT)];
    vec![ReferenceCheck {
        table: TableId(1),
        columns: vec![to],
        path,
        key,
        batch_size,
        label: "fk".into(),
    }]
}

#[test]
fn a_table_may_refer_to_itself() {
    let mut rig = Rig::new(3, layout(hashed_on(0, true)), []);
    let root = vec![1.into(), Value::Null, 0.into(), "x".into()];
    let parents = reference(1, 0, Some(Path::Base), Some(8));
    rig.write(Write { parents, ..rig.insertion(&[row(3, 2, 0), row(2, 1, 0), root]) })
        .answer
        .unwrap();
    let mut write = |write: fn(&Rig) -> Write| {
        code(&rig.write(Write { children: reference(0, 1, None, Some(8)), ..write(&rig) }))
    };
    assert_eq!(
        write(|rig| rig.deletion(rig.table_read(keys([2])))),
        Some(Code::ForeignKeyViolation)
    );
    assert_eq!(
        write(|rig| rig.addition(rig.table_read(keys([2])), 0, 7)),
        Some(Code::ForeignKeyViolation)
    );
    assert_eq!(write(|rig| rig.addition(rig.table_read(None), 0, 0)), None);
    assert_eq!(write(|rig| rig.deletion(rig.table_read(keys([2, 3])))), None);
}
