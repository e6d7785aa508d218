//! Tables of cases. Every case runs, and all that went wrong are reported together.

use crate::support::{Db, rows_of};

impl Db {
    /// A system of four AMPs, after the script.
    #[track_caller]
    pub fn holding(script: &str) -> Self {
        let mut db = Self::new(4);
        db.script(script);
        db
    }

    /// Each query with its rows, which have `; ` between them.
    #[track_caller]
    pub fn check(&mut self, cases: &[(&str, &str)]) {
        let wrong = cases.iter().filter_map(|(sql, expected)| {
            let outcome = self.0.execute(sql);
            let found =
                outcome.error().map_or_else(|| rows_of(&outcome).join("; "), ToString::to_string);
            (found != *expected).then(|| format!("{sql}\n  gave {found}\n  not  {expected}\n"))
        });
        report(&wrong.collect::<String>());
    }

    /// Each request with the code of its error.
    #[track_caller]
    pub fn check_errors(&mut self, cases: &[(&str, u16)]) {
        let wrong = cases.iter().filter_map(|(sql, code)| match self.0.execute(sql).error() {
            Some(error) if error.code() == *code => None,
            found => Some(format!("{sql}\n  gave {found:?}\n  not  {code}\n")),
        });
        report(&wrong.collect::<String>());
    }
}

#[track_caller]
fn report(wrong: &str) {
    assert!(wrong.is_empty(), "\n{wrong}");
}
