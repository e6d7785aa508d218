//! Random writes, rollbacks, index changes, failures, reconfigurations and saves, against a list of
//! rows.

use std::collections::BTreeSet;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::key::value_key;
use crate::{AmpId, Savepoint, SortOrder};

const TEXT: DataType = DataType::varchar(20);
/// Column `c` is a partition number up to this.
const PARTITIONS: i32 = 6;

struct Trial {
    rig: Rig,
    random: ChaCha8Rng,
    rows: Vec<Row>,
    down: Option<AmpId>,
    savepoints: Vec<(Savepoint, Vec<Row>, TableLayout, Vec<crate::ShareRecord>)>,
}

#[test]
fn tables_agree_with_a_list_of_rows() {
    for seed in 0..28 {
        let mut trial = Trial::new(seed);
        for _ in 0..45 {
            trial.act();
            trial.check();
        }
    }
}

#[test]
fn a_block_of_many_small_changes_keeps_its_rows() {
    let indexes = vec![index(4, Placement::Local, hashed_on(2, false))];
    let mut rig =
        Rig::new(1, TableLayout { indexes, block_bytes: 9000, ..layout(hashed_on(0, true)) }, []);
    let rows: Vec<Row> = (0..500).map(|n| row(n, n, n % 7)).collect();
    for row in rows.chunks(1) {
        rig.insert(row).answer.unwrap();
    }
    assert_eq!(rig.all_rows(), rows);
    rig.machine.check_table(rig.table.id).unwrap();
}

fn ordered(key: KeyLayout, column: usize) -> KeyLayout {
    KeyLayout { order_columns: vec![(column, SortOrder::DESCENDING)], ..key }
}

fn indexes() -> [IndexLayout; 6] {
    let sparse = Some(compare(CompareOp::Lt, 2, 3));
    [
        index(4, Placement::Global, KeyLayout { hash_columns: vec![0, 1], ..hashed_on(0, true) }),
        index(8, Placement::Local, hashed_on(1, false)),
        index(12, Placement::Local, hashed_on(3, false)),
        index(16, Placement::Local, ordered(KeyLayout::default(), 1)),
        IndexLayout {
            included: vec![0],
            ..index(20, Placement::Global, ordered(hashed_on(2, false), 3))
        },
        IndexLayout { condition: sparse, ..index(24, Placement::Global, hashed_on(1, false)) },
    ]
}

fn key_of(row: &Row, columns: impl Iterator<Item = usize>) -> Row {
    columns.map(|column| value_key(&row[column], if column == 3 { TEXT } else { INT })).collect()
}

fn is_allowed(table: &TableLayout, rows: &[Row]) -> bool {
    let distinct = |columns: Vec<usize>| {
        rows.iter().map(|row| key_of(row, columns.iter().copied())).collect::<BTreeSet<_>>().len()
            == rows.len()
    };
    let mut keys = table.indexes.iter().map(|index| &index.key).chain([&table.primary]);
    let fits = |row: &Row| (1..=PARTITIONS.into()).contains(&row[2].as_int().unwrap());
    keys.all(|key| !key.unique || distinct(key.columns().collect()))
        && (!table.is_set || distinct((0..4).collect()))
        && (table.primary.partitioning.is_empty() || rows.iter().all(fits))
}

impl Trial {
    fn new(seed: u64) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let primary = match seed % 7 {
            0 => hashed_on(0, true),
            1 => hashed_on(3, false),
            2 => KeyLayout::default(),
            3 => partitioned_by(2, PARTITIONS as u64, hashed_on(0, false)),
            4 => ordered(hashed_on(2, true), 0),
            5 => ordered(hashed_on(1, false), 3),
            _ => partitioned_by(2, PARTITIONS as u64, KeyLayout::default()),
        };
        let is_set = !primary.hash_columns.is_empty() && random.random_bool(0.5);
        let mut table = TableLayout { is_set, fallback: seed % 4 != 3, ..layout(primary) };
        table.columns[3].ty = TEXT;
        let rig = Rig::new(random.random_range(1..6), table, []);
        Self { rig, random, rows: Vec::new(), down: None, savepoints: Vec::new() }
    }

    fn random_row(&mut self) -> Row {
        let random = &mut self.random;
        let b = random.random_bool(0.9).then(|| random.random_range(0..12));
        let text =
            ["", "a", "A ", "longer than a view", "Longer than a view"][random.random_range(0..5)];
        vec![
            random.random_range(0..600).into(),
            b.into(),
            random.random_range(1..=PARTITIONS).into(),
            text.into(),
        ]
    }

    fn act(&mut self) {
        match self.random.random_range(0..16) {
            0..5 => {
                let rows: Vec<Row> =
                    (0..self.random.random_range(1..14)).map(|_| self.random_row()).collect();
                self.write(self.rig.insertion(&rows), [self.rows.clone(), rows].concat());
            }
            5..9 => self.update_or_delete(),
            9 | 10 => self.change_layout(),
            11 => {
                let Rig { machine, table, .. } = &self.rig;
                self.savepoints.push((
                    machine.savepoint(),
                    self.rows.clone(),
                    table.clone(),
                    self.rig.records(),
                ));
            }
            12 => {
                let Some((savepoint, rows, table, records)) = self.savepoints.pop() else { return };
                self.rig.machine.delete_all(table.id, &self.rig.options).answer.unwrap();
                self.rig.machine.roll_back_to(savepoint, &self.rig.options).answer.unwrap();
                (self.rows, self.rig.table) = (rows, table);
                assert_eq!(self.rig.records(), records);
            }
            _ => self.change_machine(),
        }
    }

    fn write(&mut self, write: Write, expected: Vec<Row>) {
        let before = self.rig.records();
        let done = self.rig.write(write);
        assert_ne!(code(&done), Some(Code::Internal), "{:?}", done.answer);
        assert_eq!(
            done.answer.is_ok(),
            is_allowed(&self.rig.table, &expected),
            "{:?}",
            done.answer
        );
        let received = done.per_amp().iter().map(|amp| amp.rows_received()).sum::<u64>();
        if done.answer.is_ok() {
            assert_eq!(received, done.counters().rows_moved);
            self.rows = expected;
        } else {
            assert_eq!(self.rig.records(), before);
        }
    }

    fn update_or_delete(&mut self) {
        let (chosen, column) =
            (self.random.random_range(1..=PARTITIONS), self.random.random_range(0..4));
        let filter = Some(compare(CompareOp::Eq, Field::Column(2), chosen));
        let read = TableRead { filter, ..self.rig.table_read(None) };
        let (mut hit, rest): (Vec<Row>, Vec<Row>) =
            self.rows.iter().cloned().partition(|row| row[2] == chosen.into());
        if column == 3 {
            return self.write(self.rig.deletion(read), rest);
        }
        hit.iter_mut()
            .for_each(|row| row[column] = row[column].as_int().map(|value| value + 1).into());
        self.write(self.rig.addition(read, column, 1), [hit, rest].concat());
    }

    fn change_layout(&mut self) {
        let mut table = self.rig.table.clone();
        match indexes().get(self.random.random_range(0..7)) {
            Some(index) if table.index(index.id).is_some() => {
                table.indexes.retain(|other| other.id != index.id)
            }
            Some(index) => table.indexes.push(index.clone()),
            None => table.fallback ^= self.down.is_none(),
        }
        let allowed = is_allowed(&table, &self.rows);
        assert_eq!(self.rig.alter(|old| *old = table).answer.is_ok(), allowed);
    }

    /// Making a reconfigured map walks a million buckets, so a trial makes at most one.
    fn change_machine(&mut self) {
        let Rig { machine, table, options } = &mut self.rig;
        machine.commit();
        self.savepoints.clear();
        if let Some(amp) = self.down.take() {
            machine.amp_up(amp, options).unwrap().answer.unwrap();
        } else if machine.bucket_map().history().len() == 1 && self.random.random_bool(0.1) {
            machine.reconfigure(self.random.random_range(1..7), options).unwrap().answer.unwrap();
        } else if table.fallback && machine.amps() > 1 && self.random.random_bool(0.7) {
            let amp = AmpId::new(self.random.random_range(0..machine.amps()));
            machine.amp_down(amp).unwrap();
            self.down = Some(amp);
        } else if machine.bucket_map().history().len() == 1 {
            self.reopen();
        }
    }

    fn reopen(&mut self) {
        let (records, id) = (self.rig.records(), self.rig.table.id);
        let mut machine =
            Machine::with_history(self.rig.machine.bucket_map().history(), 1).unwrap();
        machine.create_table(Arc::new(self.rig.table.clone())).unwrap();
        records.iter().for_each(|record| machine.import(id, record).unwrap());
        machine.commit();
        for index in self.rig.table.indexes.iter().map(|index| Some(index.id)).chain([None]) {
            assert_eq!(machine.subtable_size(id, index), self.rig.machine.subtable_size(id, index));
        }
        assert_eq!(machine.table_bytes_per_amp(id), self.rig.machine.table_bytes_per_amp(id));
        self.rig.machine = machine;
        assert_eq!(self.rig.records(), records);
    }

    /// Also seeks some row's key by each path that has hash columns.
    fn check(&mut self) {
        self.rig.machine.check_table(self.rig.table.id).unwrap();
        self.rows.sort();
        assert_eq!(self.rig.all_rows(), self.rows);
        let Some(sought) = self.rows.iter().rfind(|row| !row[1].is_null()) else { return };
        let table = self.rig.table.clone();
        let dense = table.indexes.iter().filter(|index| index.condition.is_none());
        for (path, key) in dense
            .map(|index| (Path::Index(index.id), &index.key))
            .chain([(Path::Base, &table.primary)])
        {
            let key_in = |row: &Row| key_of(row, key.hash_columns.iter().copied());
            if !key.hash_columns.is_empty() {
                let seek = Some(Seek { keys: vec![key_in(sought)], ..keys([]).unwrap() });
                let (mut found, _) = self.rig.rows(TableRead { path, ..self.rig.table_read(seek) });
                found.sort();
                assert!(
                    found.iter().eq(self.rows.iter().filter(|row| key_in(row) == key_in(sought)))
                );
            }
        }
    }
}
