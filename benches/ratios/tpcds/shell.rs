//! ampsim's command line as a child process, which can load files and is timed as DuckDB is.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::Value;

use crate::timing::{THREADS, seconds};

pub struct Shell {
    process: Child,
    replies: BufReader<ChildStdout>,
}

impl Shell {
    pub fn start() -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ampsim"));
        command.args(["--format", "json", "--threads", &THREADS.to_string()]);
        let started = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut process = started.expect("ampsim starts");
        Self { replies: BufReader::new(process.stdout.take().expect("it is piped")), process }
    }

    /// The seconds until a request's or a dot command's record has arrived, and its rows.
    pub fn run(&mut self, request: &str) -> (f64, Value) {
        let requests = self.process.stdin.as_mut().expect("its input is piped");
        let line = format!("{request}{}\n", if request.starts_with('.') { "" } else { ";" });
        let mut reply = String::new();
        let time = seconds(|| {
            requests.write_all(line.as_bytes()).expect("ampsim listens");
            self.replies.read_line(&mut reply).expect("ampsim replies");
        });
        let mut record: Value = serde_json::from_str(&reply).expect("the reply is JSON");
        assert!(record["error"].is_null(), "{request}\nfailed: {}", record["error"]);
        (time, record["rows"].take())
    }
}

impl Drop for Shell {
    fn drop(&mut self) {
        drop(self.process.stdin.take());
        self.process.wait().expect("ampsim ends");
    }
}
