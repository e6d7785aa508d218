//! An iterated request: one text, run once for each of many records.

use parser::script::mask_passwords;

use super::Session;
use super::request::Values;
use crate::engine::outcome::{Cell, Outcome};
use crate::error::Error;

impl Session {
    /// Runs the request once for each record, whose values are as for
    /// [`execute_with`](Self::execute_with). All succeed or fail together, as one request.
    ///
    /// Each record costs what it would alone. Records that have the same plan share their steps,
    /// which hold the sums, and those that return no rows share a response.
    ///
    /// ```
    /// use ampsim::{Config, System};
    ///
    /// let mut session = System::new(Config::default())?.session();
    /// session.execute("CREATE TABLE part (id INTEGER)").into_result()?;
    /// let records: Vec<_> = (1..=50).map(|id| vec![id.into()]).collect();
    /// let outcome = session.execute_many("INSERT INTO part VALUES (?)", &records).into_result()?;
    /// assert_eq!((outcome.activity_count(), outcome.steps().count()), (50, 1));
    /// # Ok::<(), ampsim::Error>(())
    /// ```
    #[must_use = "the request may have failed"]
    pub fn execute_many(&mut self, sql: &str, records: &[Vec<Cell>]) -> Outcome {
        let sql = &*mask_passwords(sql);
        let outcome = self.request(sql, |session, request| {
            session.calls.clear();
            let parsed = parser::parse_request(sql)?;
            if parsed.explain.is_some() {
                return Err(Error::unsupported("EXPLAIN of a request with many records"));
            }
            for (number, record) in (1..).zip(records.chunks(1)) {
                let earlier = request.outcome.extent();
                (session.run_parsed(request, &parsed, sql, Values::Records(record)))
                    .map_err(|error| name_record(error, number, records.len()))?;
                request.outcome.fold_since(earlier);
            }
            session.check_calls_are_alone(request, records.len())
        });
        self.run_calls(sql, outcome)
    }
}

fn name_record(error: Error, number: usize, records: usize) -> Error {
    let which = format!("The request failed at record {number} of {records}.");
    let hint = error.hint().map_or_else(|| which.clone(), |hint| format!("{hint} {which}"));
    error.with_hint(hint)
}
