//! Open transactions that change the same blocks, though never the same rows.

use std::collections::{BTreeMap, BTreeSet};

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::Savepoint;

const SESSIONS: u32 = 3;

/// By key, the second column.
type Rows = BTreeMap<i32, i32>;

#[test]
fn any_of_several_transactions_on_one_block_can_roll_back() {
    for seed in 0..20 {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let indexes = vec![
            index(4, Placement::Global, hashed_on(2, true)),
            index(8, Placement::Local, hashed_on(1, false)),
        ];
        let table = TableLayout { indexes, fallback: true, ..layout(hashed_on(0, true)) };
        let mut rig = Rig::new(2, table, []);
        // Each session has the keys that leave its number as a remainder.
        let mut committed = vec![Rows::new(); SESSIONS as usize];
        let mut current = committed.clone();
        for _ in 0..200 {
            let session = random.random_range(0..SESSIONS);
            rig.machine.switch_to(session, BTreeSet::new);
            let (rows, kept) = (&mut current[session as usize], &mut committed[session as usize]);
            let first = random.random_range(0..25);
            let some = (first..first + [1, 1, 12][random.random_range(0..3)])
                .map(|n| n * SESSIONS as i32 + session as i32);
            let some: Vec<i32> = some.collect();
            match random.random_range(0..10) {
                0..4 => {
                    let new = some.iter().filter(|key| !rows.contains_key(key));
                    let new: Vec<Row> = new.map(|&key| row(key, 0, key)).collect();
                    rig.insert(&new).answer.unwrap();
                    some.iter().for_each(|&key| _ = rows.entry(key).or_insert(0));
                }
                4..6 => {
                    rig.write(rig.addition(rig.table_read(keys(some.clone())), 1, 1))
                        .answer
                        .unwrap();
                    some.iter()
                        .for_each(|&key| _ = rows.entry(key).and_modify(|value| *value += 1));
                }
                6..8 => {
                    rig.write(rig.deletion(rig.table_read(keys(some.clone())))).answer.unwrap();
                    rows.retain(|key, _| !some.contains(key));
                }
                8 => {
                    rig.machine.commit();
                    *kept = rows.clone();
                }
                _ => {
                    rig.machine.roll_back_to(Savepoint::default(), &rig.options).answer.unwrap();
                    *rows = kept.clone();
                }
            }
            let all: Rows = current.iter().flatten().map(|(key, value)| (*key, *value)).collect();
            let expected: Vec<Row> =
                all.iter().map(|(&key, &value)| row(key, value, key)).collect();
            assert_eq!(rig.all_rows(), expected, "seed {seed}");
            assert_eq!(rig.machine.check_table(rig.table.id), Ok(()), "seed {seed}");
        }
    }
}
