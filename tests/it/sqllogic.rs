//! The sqllogictest runner: on the files of tests/sqllogic, and on records that it must not let
//! pass.

#[path = "../../examples/sqllogictest/runner.rs"]
mod runner;

use std::path::Path;

#[test]
fn the_files_pass_on_any_number_of_amps() {
    for amps in [1, 7] {
        let tally =
            runner::run_folder(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/sqllogic"), amps)
                .unwrap();
        assert!(
            tally.passed > 0 && tally.wrong.is_empty() && tally.explained.is_empty(),
            "{tally}"
        );
    }
}

#[test]
fn a_record_is_passed_skipped_explained_or_wrong() {
    let script = "query I\nSELECT 1\n----\n1\n\n\
                  onlyif mysql # DIV\nquery I\nSELECT 4 DIV 2\n----\n2\n\n\
                  query I\nSELECT 1 / 0\n----\nNULL\n\n\
                  query I\nSELECT 1\n----\n2\n\n\
                  statement ok\nSELECT * FROM missing\n";
    let mut tally = runner::Tally::default();
    tally.run_script("mixed", script, 2).unwrap();
    assert_eq!(
        (tally.passed, tally.skipped, tally.explained.len(), tally.wrong.len()),
        (1, 1, 1, 2)
    );
}

#[test]
fn a_shell_command_is_refused() {
    assert!(runner::Tally::default().run_script("shell", "system ok\ntrue\n", 1).is_err());
}
