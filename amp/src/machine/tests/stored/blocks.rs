//! How rows fill blocks, and what each kind of read and write costs.

use super::*;
use crate::SortOrder;

fn numbered(rows: i32) -> impl Iterator<Item = Row> {
    (0..rows).map(|n| row(n, n + 1000, n % 5 + 1))
}

#[test]
fn a_load_fills_blocks_and_an_insert_splits_one_in_half() {
    let mut rig = Rig::new(1, layout(hashed_on(0, true)), numbered(30));
    assert_eq!(rig.block_rows(), [10, 10, 10]);
    let cost = rig.insert(&[row(30, 0, 0)]).counters();
    assert_eq!(
        (cost.block_reads, cost.base_writes, cost.journal_writes, cost.messages),
        (1, 2, 1, 2)
    );
    let mut blocks = rig.block_rows();
    blocks.sort();
    assert_eq!(blocks, [5, 6, 10, 10]);
    let size = rig.machine.subtable_size(rig.table.id, None).unwrap();
    assert_eq!((size.rows, size.blocks, size.bytes, size.distinct_hashes), (31, 4, 31 * 30, 31));
}

#[test]
fn a_table_with_no_primary_index_is_dealt_evenly_and_grows_at_its_end() {
    let mut rig = Rig::new(2, layout(KeyLayout::default()), numbered(40));
    for row in numbered(4) {
        rig.insert(&[row]).answer.unwrap();
    }
    assert_eq!(rig.block_rows(), [10, 10, 2, 10, 10, 2]);
}

#[test]
fn a_seek_rejects_synonyms_and_ignores_case() {
    let pair = KeyLayout { hash_columns: vec![0, 1], unique: true, ..KeyLayout::default() };
    let mut rig = Rig::new(3, layout(pair), [row(1, 2, 0), row(2, 1, 0)]);
    let seek = |key: Row| Some(Seek { keys: vec![key], ..keys([]).unwrap() });
    assert_eq!(rig.rows(rig.table_read(seek(vec![2.into(), 1.into()]))).0, [row(2, 1, 0)]);
    let mut rig = Rig::new(3, layout(hashed_on(3, true)), [row(1, 2, 0)]);
    assert_eq!(rig.rows(rig.table_read(seek(vec!["X ".into()]))).0, [row(1, 2, 0)]);
}

#[test]
fn partitions_are_read_alone_and_an_unknown_one_costs_a_probe_each() {
    // Five of nine partitions hold 20 rows, which is two blocks, each.
    let mut rig = Rig::new(1, layout(partitioned_by(2, 9, hashed_on(0, false))), []);
    rig.alter(|table| table.block_bytes = 320).answer.unwrap();
    rig.load(&numbered(100).collect::<Vec<_>>()).answer.unwrap();
    let (rows, cost) =
        rig.rows(TableRead { partitions: Some(vec![2..=3, 7..=9]), ..rig.table_read(None) });
    assert_eq!((rows.len(), cost.base_reads), (40, 4));
    let (rows, cost) = rig.rows(rig.table_read(keys([42])));
    assert_eq!((rows.len(), cost.base_reads), (1, 5));
    assert_eq!(code(&rig.insert(&[row(1, 1, 10)])), Some(Code::PartitioningViolation));
}

#[test]
fn a_range_of_an_ordering_column_follows_its_direction_and_leaves_out_null() {
    for order in [SortOrder::ASCENDING, SortOrder::DESCENDING] {
        let key = KeyLayout { order_columns: vec![(1, order)], ..hashed_on(0, true) };
        let with_null = vec![7.into(), Value::Null, 0.into(), "x".into()];
        let mut rig = Rig::new(2, layout(key), (0..99).map(|n| row(7, n, 0)).chain([with_null]));
        let range = (Bound::Unbounded, Bound::Excluded(15.into()));
        let (rows, cost) = rig.rows(rig.table_read(Some(Seek { range, ..keys([7]).unwrap() })));
        let mut expected: Vec<Row> = (0..15).map(|n| row(7, n, 0)).collect();
        if order.descending {
            expected.reverse();
        }
        assert_eq!((rows, cost.base_reads), (expected, 2));
    }
}

#[test]
fn index_rows_take_their_published_sizes() {
    let mut rig = Rig::new(1, layout(hashed_on(0, true)), numbered(100));
    let indexes = [
        index(4, Placement::Global, hashed_on(1, true)),
        index(8, Placement::Local, hashed_on(2, false)),
    ];
    let built = rig.alter(|table| {
        table.indexes = indexes.into();
        table.block_bytes = 4000;
    });
    assert_eq!((built.counters().base_reads, built.counters().index_writes), (10, 2));
    let bytes = |id| rig.machine.subtable_size(rig.table.id, Some(IndexId(id))).unwrap().bytes;
    assert_eq!(bytes(4), 100 * (4 + 28));
    assert_eq!(bytes(8), 100 * 8 + 5 * (4 + 20));
}

#[test]
fn a_local_index_counts_each_value_once_over_all_amps() {
    let indexes = vec![index(4, Placement::Local, hashed_on(2, false))];
    let rig = Rig::new(8, TableLayout { indexes, ..layout(hashed_on(0, true)) }, numbered(1000));
    assert_eq!(
        rig.machine.subtable_size(rig.table.id, Some(IndexId(4))).unwrap().distinct_hashes,
        5
    );
}

#[test]
fn a_write_reads_and_writes_each_block_once() {
    let mut rig = Rig::new(1, layout(hashed_on(0, true)), numbered(100));
    let cost = |done: Execution| {
        (done.activity_count, done.counters().block_reads, done.counters().base_writes)
    };
    assert_eq!(cost(rig.write(rig.addition(rig.table_read(keys([5])), 1, 1))), (1, 1, 1));
    let all = rig.write(rig.addition(rig.table_read(None), 1, 1));
    // A journal record of 24 bytes and the old row, for each.
    assert_eq!(all.counters().journal_writes, 100 * (24 + 30) / 300);
    assert_eq!(cost(all), (100, 10, 10));
    assert_eq!(cost(rig.write(rig.deletion(rig.table_read(keys([5]))))), (1, 1, 1));
}

#[test]
fn one_row_costs_a_read_and_a_write_in_each_subtable_and_as_much_again_with_fallback() {
    let indexes = vec![
        index(4, Placement::Global, hashed_on(1, true)),
        index(8, Placement::Local, hashed_on(2, false)),
    ];
    for (fallback, copies) in [(false, 1), (true, 2)] {
        let table = TableLayout {
            indexes: indexes.clone(),
            fallback,
            block_bytes: 9000,
            ..layout(hashed_on(0, true))
        };
        let mut rig = Rig::new(4, table, numbered(100));
        let cost = rig.insert(&[row(500, 500, 1)]).counters();
        // The NUSI is not journaled.
        assert_eq!((cost.block_reads, cost.block_writes), (3 * copies, (3 + 2) * copies));
        assert_eq!(cost.fallback_writes, 3 * (copies - 1));
        let unindexed = rig.write(rig.addition(rig.table_read(keys([5])), 2, 1)).counters();
        assert_eq!((unindexed.index_reads, unindexed.index_writes), (1, 1));
    }
}

#[test]
fn a_rollback_reads_the_journal_and_restores_each_block() {
    let mut rig = Rig::new(1, layout(hashed_on(0, true)), numbered(100));
    let (before, savepoint) = (rig.records(), rig.machine.savepoint());
    rig.write(rig.addition(rig.table_read(None), 1, 1)).answer.unwrap();
    let cost = rig.machine.roll_back_to(savepoint, &rig.options).counters();
    assert_eq!((cost.journal_reads, cost.base_reads, cost.base_writes), (18, 10, 10));
    assert_eq!(rig.records(), before);
}

#[test]
fn deleting_all_rows_opens_no_block() {
    let mut rig = Rig::new(4, layout(hashed_on(0, true)), numbered(100));
    let done = rig.machine.delete_all(rig.table.id, &rig.options);
    assert_eq!(
        (done.activity_count, done.counters().block_reads, done.counters().block_writes),
        (100, 0, 4)
    );
    assert!(rig.all_rows().is_empty());
}
