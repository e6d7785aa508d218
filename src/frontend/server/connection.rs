//! One client's session: its messages in turn, and the running of its requests.

use pgwire::messages::PgWireFrontendMessage as Incoming;
use pgwire::messages::response::{EmptyQueryResponse, ReadyForQuery, TransactionStatus};

use super::catalog::PgCatalog;
use super::clients::Client;
use super::driver::{DriverRequest, is_teradata_ending};
use super::extended::Prepared;
use super::reply::{self, Answer, Failure, Stop};
use super::transport::{End, Transport};
use super::{Server, logon};
use crate::engine::outcome::{Cell, Outcome};
use crate::engine::session::Session;

pub struct Connection<'a, 't> {
    server: &'a Server,
    pub transport: &'t mut Transport<'a>,
    pub session: Session,
    pub block: Block,
    pub prepared: Prepared,
    pub catalog: PgCatalog,
    /// A message that has been read ahead.
    pub next: Option<Incoming>,
}

/// A transaction that the client has opened with PostgreSQL's BEGIN. Drivers expect one that fails
/// to refuse all work until it is ended, so that what follows cannot commit by itself.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Block {
    None,
    Open,
    Failed,
}

pub fn serve(server: &Server, client: &Client) {
    let mut transport = Transport::new(&client.socket);
    let end = match logon::log_on(server, client, &mut transport) {
        Ok(session) => {
            let (prepared, catalog, next) = Default::default();
            let transport = &mut transport;
            Connection { server, transport, session, block: Block::None, prepared, catalog, next }
                .run()
        }
        Err(end) => end,
    };
    let farewell = match end {
        End::Fatal(failure) => failure,
        End::Closed if server.clients.is_closed() => {
            Failure::new("57P01", "The server is stopping.")
        }
        End::Closed => return,
    };
    _ = farewell.send(&mut transport, "FATAL").and_then(|()| transport.flush());
}

impl Connection<'_, '_> {
    /// Dropping the session then rolls it back, and frees its locks.
    fn run(mut self) -> End {
        let mut step = self.send_ready();
        while step.is_ok() {
            step = self.take_message();
        }
        step.err().unwrap_or(End::Closed)
    }

    pub fn receive(&mut self) -> Result<Incoming, End> {
        self.next.take().map_or_else(|| self.transport.receive(), Ok)
    }

    fn take_message(&mut self) -> Result<(), End> {
        let handled = match self.receive()? {
            Incoming::Query(query) => {
                let ran = self.simple_query(&query.query);
                self.report(ran)?;
                return self.send_ready();
            }
            Incoming::Sync(_) => return self.send_ready(),
            Incoming::Flush(_) => return self.transport.flush(),
            Incoming::Terminate(_) => return Err(End::Closed),
            Incoming::Parse(parse) => self.parse(parse),
            Incoming::Bind(bind) => self.bind(bind),
            Incoming::Describe(describe) => self.describe(&describe),
            Incoming::Execute(execute) => self.execute(&execute),
            Incoming::Close(close) => self.close(&close),
            _ => return Err(End::protocol("The message has no place here.")),
        };
        if self.report(handled)? {
            return Ok(());
        }
        // After a failure, the protocol passes over all messages up to the next Sync.
        loop {
            match self.receive()? {
                Incoming::Sync(_) => return self.send_ready(),
                Incoming::Terminate(_) => return Err(End::Closed),
                _ => {}
            }
        }
    }

    /// Tells the client of a failure. Returns whether there was none.
    fn report(&mut self, result: Result<(), Stop>) -> Result<bool, End> {
        match result {
            Ok(()) => Ok(true),
            Err(Stop::Connection(end)) => Err(end),
            Err(Stop::Request(failure)) => {
                if self.block == Block::Open {
                    self.control("ROLLBACK");
                    self.block = Block::Failed;
                }
                failure.send(self.transport, "ERROR").map(|()| false)
            }
        }
    }

    fn send_ready(&mut self) -> Result<(), End> {
        let status = match self.block {
            Block::Failed => TransactionStatus::Error,
            _ if self.session.is_in_transaction() => TransactionStatus::Transaction,
            _ => TransactionStatus::Idle,
        };
        if status != TransactionStatus::Transaction {
            self.prepared.close_portals();
        }
        self.transport.send(&ReadyForQuery::new(status))?;
        self.transport.flush()
    }

    fn simple_query(&mut self, sql: &str) -> Result<(), Stop> {
        // Statements that the server answers itself cannot be one request with the others.
        let first = DriverRequest::of(sql);
        let is_for_driver = first.is_some();
        let requests = match first {
            Some(DriverRequest::Empty) => {
                return Ok(self.transport.send(&EmptyQueryResponse::new())?);
            }
            Some(_) => parser::script::split(sql).map(|item| item.text).collect(),
            None => vec![sql],
        };
        for request in &requests {
            let is_as_sent = requests.len() == 1 && sql.starts_with(request);
            let for_driver = is_for_driver.then(|| DriverRequest::of(request)).flatten();
            let answers = self.request((request, &[]), for_driver, is_as_sent)?;
            for mut answer in answers {
                if !answer.columns().is_empty() {
                    self.transport.send(&reply::row_description(answer.columns(), &[]))?;
                }
                let encodings = reply::encodings(reply::types_of(answer.columns()), &[]);
                answer.send_rows(self.transport, &encodings, usize::MAX)?;
            }
        }
        Ok(())
    }

    /// `is_as_sent` says whether a place in `sql` is the same place in the client's text.
    pub fn request(
        &mut self,
        (sql, values): (&str, &[Cell]),
        for_driver: Option<DriverRequest>,
        is_as_sent: bool,
    ) -> Result<Vec<Answer>, Stop> {
        let for_driver = match self.block {
            Block::Failed if is_teradata_ending(sql) => Some(DriverRequest::Rollback),
            _ => for_driver,
        };
        if self.block == Block::Failed
            && !for_driver.as_ref().is_some_and(DriverRequest::ends_transaction)
        {
            let message = "The transaction has failed. End it with ROLLBACK.";
            return Err(Failure::new("25P02", message).into());
        }
        if self.server.clients.is_closed() {
            return Err(End::Closed.into());
        }
        if let Some(request) = for_driver {
            return self.driver_request(request, sql, values).map(|answer| vec![answer]);
        }
        self.catalog = PgCatalog::default();
        let earlier_failures = self.session.failed_transactions();
        let outcome = self.session.execute_with(sql, values);
        let answers = self.answers(outcome, is_as_sent.then_some(sql))?;
        // Otherwise the client's COMMIT would succeed, with its earlier work gone.
        if self.block == Block::Open && self.session.failed_transactions() > earlier_failures {
            let message =
                "A procedure handled a failure, but that had rolled back the transaction.";
            return Err(Failure::new("40000", message).into());
        }
        if self.session.is_in_postgres_block() {
            self.block = Block::Open;
        } else if !self.session.is_in_transaction() {
            self.block = Block::None;
        }
        Ok(answers)
    }

    /// For a statement that drivers write, which `strict` is not to judge.
    pub fn control(&mut self, sql: &str) -> Outcome {
        let was_strict = std::mem::replace(&mut self.session.settings.strict, false);
        let outcome = self.session.execute(sql);
        self.session.settings.strict = was_strict;
        outcome
    }

    /// Nothing is reported until the commits that it may have seen are on disk.
    pub fn answers(&mut self, outcome: Outcome, sent: Option<&str>) -> Result<Vec<Answer>, Stop> {
        if let Some(store) = self.server.store.as_ref().filter(|store| !store.is_synced()) {
            store.sync().map_err(|error| End::Fatal(error.into()))?;
        }
        reply::send_notices(self.transport, &outcome)?;
        let outcome = outcome.into_result().map_err(|error| {
            let before = error.span().zip(sent).and_then(|(span, sql)| sql.get(..span.start));
            Failure { position: before.map(|text| 1 + text.chars().count()), ..error.into() }
        })?;
        Ok(Answer::all_of(outcome))
    }
}
