//! A session with shorthands that panic, with the SQL, on whatever was not expected.

use ampsim::{Config, Counters, Error, JoinMethod, Outcome, Session, System};

pub struct Db(pub Session);

impl Db {
    pub fn new(amps: usize) -> Self {
        Self::with(Config::default().amps(amps).threads(1))
    }

    pub fn with(config: Config) -> Self {
        Self(System::new(config).unwrap().session())
    }

    /// One request, which must succeed.
    #[track_caller]
    pub fn run(&mut self, sql: &str) -> Outcome {
        let outcome = self.0.execute(sql);
        assert!(outcome.error().is_none(), "{sql}\nfailed: {:?}", outcome.error());
        outcome
    }

    /// Requests that each end in a semicolon at the end of a line.
    #[track_caller]
    pub fn script(&mut self, sql: &str) -> &mut Self {
        for request in sql.split(";\n").filter(|request| !request.trim().is_empty()) {
            drop(self.run(request));
        }
        self
    }

    /// Each row as its values with `|` between them, in the order returned.
    #[track_caller]
    pub fn rows(&mut self, sql: &str) -> Vec<String> {
        rows_of(&self.run(sql))
    }

    /// The only row.
    #[track_caller]
    pub fn row(&mut self, sql: &str) -> String {
        let mut rows = self.rows(sql);
        assert_eq!(rows.len(), 1, "{sql}\ngave {rows:?}");
        rows.remove(0)
    }

    #[track_caller]
    pub fn counters(&mut self, sql: &str) -> Counters {
        *self.run(sql).counters()
    }

    /// The methods of its joins, in the order of the steps.
    #[track_caller]
    pub fn joins(&mut self, sql: &str) -> Vec<JoinMethod> {
        self.run(sql).steps().filter_map(|step| step.join_method()).collect()
    }

    /// One request, which must fail.
    #[track_caller]
    pub fn error(&mut self, sql: &str) -> Error {
        match self.0.execute(sql).into_result() {
            Ok(_) => panic!("{sql}\ndid not fail"),
            Err(error) => error,
        }
    }

    #[track_caller]
    pub fn code(&mut self, sql: &str) -> u16 {
        self.error(sql).code()
    }
}

pub fn rows_of(outcome: &Outcome) -> Vec<String> {
    outcome
        .rows()
        .map(|row| row.iter().map(ToString::to_string).collect::<Vec<_>>().join("|"))
        .collect()
}
