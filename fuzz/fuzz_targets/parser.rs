//! Any text is split, parsed and highlighted without a panic, and each error points into its text.

#![no_main]

use parser::script::{ItemKind, parse_command, split};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let script = String::from_utf8_lossy(bytes);
    parser::highlight(&script).for_each(drop);
    for item in split(&script) {
        let error = match item.kind {
            ItemKind::Sql => parser::parse_request(item.text).err(),
            ItemKind::Command => parse_command(item.text).err(),
        };
        if let Some(error) = error {
            let marked = item.text.get(error.span.start..error.span.end);
            assert!(marked.is_some(), "{error:?} lies outside");
        }
    }
});
