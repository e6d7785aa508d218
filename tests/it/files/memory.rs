//! Rows that the process has no memory for are refused, and the session goes on.

use std::process::Command;

use super::Folder;
use super::compressed::gzip;

#[test]
fn loading_and_generating_stop_at_a_cap_on_the_address_space() {
    let rows = gzip(&format!("1,{}\n", "w".repeat(50_000)).repeat(100));
    let folder = Folder::new().with("f.gz", [gzip("id,w\n"), rows.repeat(200)].concat());
    let script = "CREATE MULTISET TABLE t (id INTEGER, w VARCHAR(50000));\n.LOAD t FROM f.gz
CREATE MULTISET TABLE g (id BIGINT);\n.ASSUME g ROWS 9000000\n.GENERATE g\n.TPCH 1\nSELECT 7 AS a;";
    let capped = ["-c", r#"ulimit -v 320000 && exec "$@""#, "sh", env!("CARGO_BIN_EXE_ampsim")];
    let run = ["run", "--threads", "2", "--format", "csv", "-c", script];
    let output = Command::new("sh").args(capped).args(run).current_dir(folder.path("")).output();
    let output = output.unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    assert_eq!(said.matches("Failure 9902").count(), 3, "{said}");
    assert_eq!(output.stdout, b"a\n7\n");
}
