//! Files in and out, through the binary.

mod bad_rows;
mod compressed;
mod exactness;
mod exports;
#[cfg(target_os = "linux")]
mod memory;
mod overwrites;
mod parquet;
mod spellings;
mod text;
mod workbooks;

use serde_json::Value;

use crate::front::{Folder, Ran};

/// What each request and load of a script reported.
struct Reports {
    records: Vec<Value>,
    ran: Ran,
}

/// Runs a script beside the file `f.csv`.
fn with_file(content: impl AsRef<[u8]>, script: &str) -> Reports {
    Reports::of(&Folder::new().with("f.csv", content), script)
}

/// Loads the file into a new table `t`, and selects all of it.
fn loaded(content: impl AsRef<[u8]>, options: &str) -> Reports {
    with_file(content, &format!(".LOAD t FROM 'f.csv' {options}\nSELECT * FROM t ORDER BY 1;"))
}

/// As [`loaded`], for a table that has these columns already.
fn loaded_into(columns: &str, content: impl AsRef<[u8]>, options: &str) -> Reports {
    let load = format!(".LOAD t FROM 'f.csv' {options}");
    with_file(content, &format!("CREATE TABLE t ({columns});\n{load}\nSELECT * FROM t ORDER BY 1;"))
}

/// Each row as its values with `|` between them. NULL is `?`.
fn rows_of(record: &Value) -> Vec<String> {
    let text = |value: &Value| match value {
        Value::Null => "?".to_owned(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    let row = |row: &Value| row.as_array().unwrap().iter().map(text).collect::<Vec<_>>().join("|");
    record["rows"].as_array().unwrap().iter().map(row).collect()
}

impl Reports {
    fn of(folder: &Folder, script: &str) -> Self {
        let ran = folder.run(script, &["--format", "json"]);
        Self { records: ran.json(), ran }
    }

    fn last(&self) -> &Value {
        self.records.last().unwrap()
    }

    /// Of the last request, in a script where all went well.
    #[track_caller]
    fn rows(&self) -> Vec<String> {
        self.ran.exits(0);
        rows_of(self.last())
    }

    /// Of the last request, each as its name and type.
    #[track_caller]
    fn columns(&self) -> Vec<String> {
        self.ran.exits(0);
        let column =
            |column: &Value| ["name", "type"].map(|key| column[key].as_str().unwrap()).join(" ");
        self.last()["columns"].as_array().unwrap().iter().map(column).collect()
    }

    /// The first failure has these words in its message or hint, and no row was loaded.
    #[track_caller]
    fn refuses(&self, words: &[&str]) {
        let error = self.records.iter().find_map(|record| record.get("error"));
        let error = error.unwrap_or_else(|| panic!("nothing failed in {}", self.ran.out));
        let said = ["message", "hint"].map(|key| error[key].as_str().unwrap_or_default()).join(" ");
        words.iter().for_each(|word| assert!(said.contains(word), "no {word:?} in {said:?}"));
        assert_eq!(rows_of(self.last()), [""; 0]);
        self.ran.exits(8);
    }
}
