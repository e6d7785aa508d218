//! AMPs that fail and recover.

use super::*;
use crate::AmpId;

fn with_fallback(amps: usize) -> Rig {
    Rig::new(
        amps,
        TableLayout { fallback: true, ..layout(hashed_on(0, true)) },
        (0..400).map(|n| row(n, 0, 0)),
    )
}

#[test]
fn a_table_with_no_fallback_fails_only_on_the_down_amp() {
    let mut rig = Rig::new(2, layout(hashed_on(0, true)), (0..40).map(|n| row(n, 0, 0)));
    let reachable = rig.machine.subtable_size_per_amp(rig.table.id, None)[0].rows;
    rig.machine.amp_down(AmpId(1)).unwrap();
    assert_eq!(code(&rig.read(rig.table_read(None))), Some(Code::AmpDown));
    let found = (0..40).filter(|&key| rig.read(rig.table_read(keys([key]))).answer.is_ok());
    assert_eq!(found.count() as u64, reachable);
}

#[test]
fn recovery_copies_only_the_blocks_that_changed() {
    let mut rig = with_fallback(2);
    rig.machine.amp_down(AmpId(0)).unwrap();
    rig.write(rig.addition(rig.table_read(keys([7])), 1, 1)).answer.unwrap();
    rig.machine.commit();
    let cost = rig.machine.amp_up(AmpId(0), &rig.options).unwrap().counters();
    assert_eq!((cost.block_reads, cost.block_writes, cost.cross_amp_messages), (1, 1, 1));
    rig.machine.check_table(rig.table.id).unwrap();
}
