//! No output replaces what the run reads, or a file that is read-only.

use std::fs;

use super::Folder;

const DATA: &str = "id\n1\n";

#[test]
fn no_command_writes_over_an_input() {
    let readers = [
        ".LOAD u FROM 'in.html'",
        ".IMPORT VARTEXT FILE = in.html",
        ".RUN FILE = in.html, SKIP = 2",
    ];
    let writers = [
        ".UNLOAD t TO './in.html'",
        ".EXPORT JSON FILE = in.html",
        ".EXPORT REPORT FILE = in.html",
        ".REPORT in.html",
        ".ADVISE EMIT 'in.html'",
    ];
    let folder = Folder::new().with("in.html", DATA);
    for (reader, writer) in readers.iter().flat_map(|reader| writers.map(|writer| (reader, writer)))
    {
        let script = format!("CREATE TABLE t (a INTEGER);\n{reader}\n{writer}\nSELECT 7;");
        folder.run(&script, &[]).exits(8).complains("it is an input of this run");
        assert_eq!(folder.read("in.html"), DATA.as_bytes());
    }
}

#[test]
fn a_file_that_is_read_while_its_export_is_open_is_spared() {
    let folder = Folder::new().with("f.csv", DATA);
    let script = ".EXPORT CSV FILE = f.csv\n.LOAD t FROM f.csv\nSELECT 7 AS a;";
    folder.run(script, &[]).exits(8).complains("it is an input of this run");
    assert_eq!(folder.read("f.csv"), DATA.as_bytes());
}

#[test]
fn an_experiment_spares_a_file_that_its_set_up_loads() {
    let experiment =
        "setup = \".LOAD t FROM 'out/results.csv'\"\n[queries]\nall = 'SELECT * FROM t'";
    let folder = Folder::new().with("out/results.csv", DATA).with("e.toml", experiment);
    folder.ampsim(&["experiment", "e.toml", "--out", "out"]).exits(8).complains("is an input");
    assert_eq!(folder.read("out/results.csv"), DATA.as_bytes());
}

#[test]
fn a_run_may_write_again_what_it_wrote_and_then_read() {
    let script = "CREATE TABLE t (a INTEGER);\n.UNLOAD t TO f.csv\n.LOAD t FROM f.csv
INSERT INTO t VALUES (3);\n.UNLOAD t TO f.csv";
    let folder = Folder::new().with("f.csv", "old");
    folder.run(script, &[]).exits(0);
    assert_eq!(folder.read("f.csv"), b"a\n3\n");
}

#[test]
fn a_read_only_file_stays() {
    let folder = Folder::new().with("f.html", DATA);
    let mut permissions = fs::metadata(folder.path("f.html")).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(folder.path("f.html"), permissions).unwrap();
    for writer in [".EXPORT CSV FILE = f.html", ".EXPORT DATA FILE = f.html", ".REPORT f.html"] {
        folder.run(&format!("{writer}\nSELECT 7;"), &[]).exits(8).complains("it is read-only");
        assert_eq!(folder.read("f.html"), DATA.as_bytes());
    }
}

#[cfg(unix)]
#[test]
fn a_link_is_written_through_and_permissions_are_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = Folder::new().with("old", DATA);
    fs::set_permissions(folder.path("old"), PermissionsExt::from_mode(0o640)).unwrap();
    for (link, target) in [("to_old", "old"), ("to_new", "new")] {
        symlink(target, folder.path(link)).unwrap();
        folder.run(&format!(".EXPORT CSV FILE = {link}\nSELECT 7 AS a;"), &[]).exits(0);
        assert_eq!(folder.read(target), b"a\n7\n");
    }
    assert_eq!(fs::metadata(folder.path("old")).unwrap().permissions().mode() & 0o777, 0o640);
}

#[cfg(unix)]
#[test]
fn a_file_that_the_shell_adds_output_to_is_not_replaced() {
    let folder = Folder::new().with("log", DATA);
    let log = fs::File::options().append(true).open(folder.path("log")).unwrap();
    let script = ".EXPORT CSV FILE = '/dev/stdout'\nSELECT 7 AS a;";
    let output = folder.command(&["run", "-c", script]).stdout(log).output().unwrap();
    assert_eq!(output.status.code(), Some(8));
    assert!(folder.read("log").starts_with(DATA.as_bytes()));
}

#[test]
fn a_system_is_saved_again_under_the_name_that_made_its_file() {
    let folder = Folder::new().with("inner/other", DATA);
    folder.run(".SAVE 'inner/../copy'\n.SAVE 'inner/../copy'", &[]).exits(0);
}
