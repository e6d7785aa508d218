//! The `ampsim` binary, driven as a user drives it.

mod bteq;
mod bteq_rules;
mod commands;
mod durability;
mod experiment;
pub mod explain;
mod findings;
mod interleaving;
mod lessons;
mod published;
#[cfg(unix)]
mod repl;
mod report;
mod run;
mod saved;
mod saved_wide;
mod server;
mod triage;
mod utilities;

use std::fs;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

const PARTS: &str = "\
CREATE TABLE part (id INTEGER NOT NULL, qty INTEGER) UNIQUE PRIMARY INDEX (id);
INSERT INTO part SELECT n, n MOD 2 FROM generate_series(1, 100) AS g (n);
";

/// A scratch folder in which the binary runs.
pub struct Folder(TempDir);

/// What a run left.
#[derive(Debug)]
pub struct Ran {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn with(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub fn path(&self, name: &str) -> std::path::PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ampsim"));
        command.args(arguments).current_dir(&self.0).env("AMPSIM_HISTORY", "history");
        command.env_remove("NO_COLOR").env_remove("CLICOLOR").env_remove("CLICOLOR_FORCE");
        command
    }

    pub fn ampsim(&self, arguments: &[&str]) -> Ran {
        Ran::of(&mut self.command(arguments))
    }

    pub fn run(&self, script: &str, flags: &[&str]) -> Ran {
        self.ampsim(&[&["run", "-c", script], flags].concat())
    }
}

pub fn run(script: &str, flags: &[&str]) -> Ran {
    Folder::new().run(script, flags)
}

impl Ran {
    fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [out, err] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { status: output.status.code().unwrap(), out, err }
    }

    pub fn json(&self) -> Vec<Value> {
        self.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// The lines of standard output but for banners and empty lines, with single blanks between
    /// words.
    pub fn lines(&self) -> Vec<String> {
        let lines = self.out.lines().filter(|line| !line.is_empty() && !line.starts_with("***"));
        lines.map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
    }

    #[track_caller]
    pub fn shows(&self, text: &str) -> &Self {
        assert!(self.out.contains(text), "no {text:?} in\n{}{}", self.out, self.err);
        self
    }

    #[track_caller]
    pub fn complains(&self, text: &str) -> &Self {
        assert!(self.err.contains(text), "no {text:?} in\n{}", self.err);
        self
    }

    #[track_caller]
    pub fn exits(&self, status: i32) -> &Self {
        assert_eq!(self.status, status, "{}{}", self.out, self.err);
        self
    }
}
