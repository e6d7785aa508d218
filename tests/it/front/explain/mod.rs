//! `ampsim explain`. The plans in Teradata's words were written for these tests.

mod mechanisms;
mod own_plans;
mod pasted;
mod steps;

use serde_json::Value;

use super::{Folder, Ran};

const SLOW_PLAN: &str = include_str!("../../../../examples/slow_plan.txt");

fn explain(text: impl AsRef<[u8]>, flags: &[&str]) -> Ran {
    Folder::new().with("plan.txt", text).ampsim(&[&["explain", "plan.txt"], flags].concat())
}

fn steps(text: impl AsRef<[u8]>) -> Vec<Value> {
    explain(text, &["--format", "json"]).exits(0).json()
}

/// The words of each step in these plans that `ampsim explain` does not understand.
pub fn not_understood(plans: &str) -> Vec<String> {
    let mut read = steps(plans);
    read.retain(|step| step["understood"] != true);
    fields(&read, "unread text")
}

/// Some fields of each record, parted by `|`.
fn fields(records: &[Value], names: &str) -> Vec<String> {
    let field = |value: &Value| match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    let line = |record: &Value| {
        names.split(' ').map(|name| field(&record[name])).collect::<Vec<_>>().join("|")
    };
    records.iter().map(line).collect()
}

#[test]
fn a_spool_whose_number_is_too_long_is_left_unread() {
    let read = steps(
        "1) First, we do an all-AMPs RETRIEVE step from d.t by way of an all-rows scan into Spool \
         2 (all_amps). The result rows are put into Spool 99999999999999999999999, which is built \
         locally on the AMPs.",
    );
    assert_eq!(fields(&read, "spool understood"), ["2|false"]);
}

#[test]
fn json_escapes_what_would_drive_a_terminal() {
    let plan = "1) First, we do an all-AMPs RETRIEVE step from d.a\u{202e}b into Spool 1.";
    explain(plan, &["--format", "json"]).exits(0).shows(r"a\u202eb");
}
