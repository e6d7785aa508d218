//! The rewrites keep answers and errors. `tests/plans/` shows where they fire.

mod answers;
mod checks;
mod early_groups;
mod evaluation;
mod guards;
mod merges;
mod union_branches;
mod windows;

use crate::support::{Db, rows_of};

/// A query's rows with a feature off, which must also be its rows, and its types, with the feature
/// forced. Also gives the plan when forced.
#[track_caller]
fn same_when_forced(db: &mut Db, setting: &str, sql: &str) -> (Vec<String>, String) {
    let [plain, forced] = [format!("{setting} off"), "force_rewrites on".into()]
        .map(|hint| format!("/*+ Set({hint}) */ {sql}"));
    let plan = explained(db, &format!("EXPLAIN {forced}"));
    let [plain, forced] = [plain, forced].map(|sql| db.run(&sql));
    assert_eq!(rows_of(&forced), rows_of(&plain), "{sql}");
    assert_eq!(format!("{:?}", forced.columns()), format!("{:?}", plain.columns()), "{sql}");
    (rows_of(&plain), plan)
}

/// The text of an EXPLAIN, on one line.
#[track_caller]
fn explained(db: &mut Db, sql: &str) -> String {
    db.run(sql).explain().unwrap().split_whitespace().collect::<Vec<_>>().join(" ")
}
