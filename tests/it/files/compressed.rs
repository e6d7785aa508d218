//! gzip, zstd and pipes.

use std::io::{Read, Write};

use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;

use super::{Folder, loaded, loaded_into};

pub fn gzip(text: &str) -> Vec<u8> {
    let mut out = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    out.write_all(text.as_bytes()).unwrap();
    out.finish().unwrap()
}

fn zstd(text: &str) -> Vec<u8> {
    zstd::encode_all(text.as_bytes(), 1).unwrap()
}

#[test]
fn compressed_text_loads_whole_or_not_at_all() {
    for compress in [gzip, zstd] {
        let file = [compress("id,w\n1,a\n"), compress("2,b\n")].concat();
        assert_eq!(loaded(&file, "").rows(), ["1|a", "2|b"]);
        loaded_into("id INT, w CHAR(1)", &file[..file.len() - 2], "").refuses(&["Cannot read"]);
        assert_eq!(loaded(compress("{\"id\":5}"), "").rows(), ["5"]);
    }
}

#[test]
fn an_output_is_compressed_if_its_name_says_so() {
    let folder = Folder::new();
    let script = ".EXPORT TSV FILE = a.zst\nSELECT 1 AS a, 2 AS b;
.EXPORT REPORT FILE = r.txt.gz\nSELECT 'first' AS a;\nSELECT 'second' AS b;";
    folder.run(script, &[]).exits(0);
    assert_eq!(zstd::decode_all(&folder.read("a.zst")[..]).unwrap(), b"a\tb\n1\t2\n");
    let mut report = String::new();
    MultiGzDecoder::new(&folder.read("r.txt.gz")[..]).read_to_string(&mut report).unwrap();
    assert!(report.contains("first") && report.contains("second"), "{report}");
}

#[cfg(unix)]
#[test]
fn a_pipe_loads_though_its_rows_are_read_twice() {
    use std::process::Stdio;
    let folder = Folder::new();
    let script = ".LOAD t FROM '/dev/stdin'\nSELECT SUM(n) AS total FROM t;";
    let mut command = folder.command(&["run", "--format", "csv", "-c", script]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(&gzip("n\n20\n22\n")).unwrap();
    assert_eq!(child.wait_with_output().unwrap().stdout, b"total\n42\n");
}
