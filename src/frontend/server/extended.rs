//! The extended protocol: a statement is parsed, bound to values as a portal, and executed.

use std::collections::HashMap;

use pgwire::messages::PgWireFrontendMessage as Incoming;
use pgwire::messages::data::{NoData, ParameterDescription};
use pgwire::messages::extendedquery::{
    Bind, BindComplete, Close, CloseComplete, Describe, Execute, Parse, ParseComplete,
    PortalSuspended, TARGET_TYPE_BYTE_STATEMENT,
};
use pgwire::messages::response::EmptyQueryResponse;

use super::connection::Connection;
use super::driver::DriverRequest;
use super::markers::Template;
use super::reply::{self, Answer, Failure, Stop};
use super::values::{Format, PgType, is_readable_in_binary, without_zone};
use crate::engine::outcome::{Cell, Column};
use crate::engine::session::Description;

/// For each connection.
const MAX_STATEMENTS: usize = 10_000;
const MAX_STATEMENT_BYTES: usize = 128 << 20;
const MAX_PORTALS: usize = 100;

/// By name. The unnamed statement and portal have an empty one.
#[derive(Default)]
pub struct Prepared {
    statements: HashMap<String, Statement>,
    statement_bytes: usize,
    portals: HashMap<String, Portal>,
}

struct Statement {
    template: Template,
    is_for_driver: bool,
    /// The types that the client gave its parameters.
    declared: Vec<Option<PgType>>,
    /// The same as it gave them, with the types that ampsim lacks.
    oids: Vec<u32>,
    /// Those that their places suggest, once that has been asked.
    inferred: Option<Vec<Option<PgType>>>,
    /// Those of its columns, as the client was last told. It may not ask again.
    described: Option<Vec<PgType>>,
}

struct Portal {
    statement: String,
    sql: String,
    values: Vec<Cell>,
    is_as_sent: bool,
    is_for_driver: bool,
    formats: Vec<i16>,
    described: Option<Vec<PgType>>,
    /// Once it has run.
    answer: Option<Answer>,
}

impl Prepared {
    pub fn deallocate(&mut self, name: Option<&str>) {
        match name {
            Some(name) => {
                let removed = self.statements.remove(name);
                self.statement_bytes -=
                    removed.map_or(0, |statement| statement.template.text.len());
            }
            None => (self.statements, self.statement_bytes) = Default::default(),
        }
    }

    pub fn close_portals(&mut self) {
        self.portals.clear();
    }

    fn statement(&mut self, name: &str) -> Result<&mut Statement, Failure> {
        let missing =
            || Failure::new("26000", format!("There is no prepared statement \"{name}\"."));
        self.statements.get_mut(name).ok_or_else(missing)
    }

    fn portal(&mut self, name: &str) -> Result<&mut Portal, Failure> {
        self.portals
            .get_mut(name)
            .ok_or_else(|| Failure::new("34000", format!("There is no portal \"{name}\".")))
    }
}

impl Statement {
    fn parameter_type(&self, position: usize) -> Option<PgType> {
        self.declared[position].or_else(|| self.inferred.as_ref()?[position])
    }
}

fn name_of(name: &Option<String>) -> &str {
    name.as_deref().unwrap_or_default()
}

fn past_limit(what: String) -> Stop {
    Failure::new("54000", format!("A connection has at most {what}.")).into()
}

impl Connection<'_, '_> {
    pub fn parse(&mut self, Parse { name, query, type_oids, .. }: Parse) -> Result<(), Stop> {
        let (name, prepared) = (name.unwrap_or_default(), &mut self.prepared);
        if !name.is_empty() && prepared.statements.contains_key(&name) {
            return Err(Failure::new(
                "42P05",
                format!("The statement \"{name}\" is already prepared."),
            )
            .into());
        }
        prepared.deallocate(Some(&name));
        if prepared.statements.len() >= MAX_STATEMENTS
            || prepared.statement_bytes + query.len() > MAX_STATEMENT_BYTES
        {
            return Err(past_limit(format!(
                "{MAX_STATEMENTS} prepared statements, of 128 MiB in all"
            )));
        }
        let is_for_driver = DriverRequest::of(&query).is_some();
        if is_for_driver && parser::script::split(&query).nth(1).is_some() {
            return Err(Failure::new("42601", "This statement must be prepared by itself.").into());
        }
        let template = Template::new(query)?;
        let mut declared: Vec<_> = type_oids.iter().copied().map(PgType::with_oid).collect();
        declared.resize(declared.len().max(template.parameters()), None);
        prepared.statement_bytes += template.text.len();
        prepared.statements.insert(
            name,
            Statement {
                template,
                is_for_driver,
                declared,
                oids: type_oids,
                inferred: None,
                described: None,
            },
        );
        Ok(self.transport.send(&ParseComplete::new())?)
    }

    pub fn bind(&mut self, bind: Bind) -> Result<(), Stop> {
        let name = name_of(&bind.statement_name);
        let statement = self.prepared.statement(name)?;
        if bind.parameters.len() != statement.declared.len() {
            let (given, taken) = (bind.parameters.len(), statement.declared.len());
            return Err(Failure::new(
                "08P01",
                format!("The statement has {taken} parameters, not {given}."),
            )
            .into());
        }
        // Text of no declared type is typed by its place as the request runs. Only these cannot be.
        let needs_type = |(at, value): (usize, &Option<bytes::Bytes>)| {
            let is_special = |text: &str| text.starts_with("\\x") || without_zone(text) != text;
            let is_binary = Format::of(&bind.parameter_format_codes, at) == Format::Binary;
            statement.declared[at].is_none()
                && value
                    .as_ref()
                    .is_some_and(|bytes| is_binary || str::from_utf8(bytes).is_ok_and(is_special))
        };
        if statement.inferred.is_none() && bind.parameters.iter().enumerate().any(needs_type) {
            self.describe_statement(name)?;
        }
        let statement = self.prepared.statement(name)?;
        let value = |(at, bytes): (usize, &Option<bytes::Bytes>)| {
            let Some(bytes) = bytes else { return Ok(Cell::Null) };
            let (ty, format) = (
                statement.parameter_type(at).unwrap_or(PgType::Text),
                Format::of(&bind.parameter_format_codes, at),
            );
            if let Some(&oid) = statement.oids.get(at)
                && format == Format::Binary
                && !is_readable_in_binary(oid)
            {
                let message =
                    format!("Parameter ${} has a type that ampsim lacks (OID {oid}).", at + 1);
                return Err(Failure::new("0A000", message));
            }
            let as_written = || {
                PgType::Text
                    .decode(bytes, format)
                    .filter(|_| statement.declared[at].is_none() && format == Format::Text)
            };
            let unreadable = || {
                Failure::new(
                    "22P02",
                    format!("Parameter ${} is no value of type {}.", at + 1, ty.name()),
                )
            };
            ty.decode(bytes, format).or_else(as_written).ok_or_else(unreadable)
        };
        let values: Vec<Cell> =
            bind.parameters.iter().enumerate().map(value).collect::<Result<_, _>>()?;
        let (sql, values) = statement.template.fill(&statement.declared, &values);
        let portal = Portal {
            statement: name.to_owned(),
            is_as_sent: sql.len() == statement.template.text.len(),
            is_for_driver: statement.is_for_driver,
            sql,
            values,
            formats: bind.result_column_format_codes,
            described: statement.described.clone(),
            answer: None,
        };
        self.prepared.portals.insert(bind.portal_name.unwrap_or_default(), portal);
        if self.prepared.portals.len() > MAX_PORTALS {
            return Err(past_limit(format!("{MAX_PORTALS} open portals")));
        }
        Ok(self.transport.send(&BindComplete::new())?)
    }

    pub fn describe(&mut self, describe: &Describe) -> Result<(), Stop> {
        let name = name_of(&describe.name);
        if describe.target_type != TARGET_TYPE_BYTE_STATEMENT {
            return self.describe_portal(name);
        }
        let columns = self.describe_statement(name)?;
        let statement = self.prepared.statement(name)?;
        statement.described = Some(reply::types_of(&columns));
        let oid = |at| statement.parameter_type(at).unwrap_or(PgType::Text).oid();
        self.transport
            .send(&ParameterDescription::new((0..statement.declared.len()).map(oid).collect()))?;
        self.send_columns(&columns, &[])
    }

    /// Infers its parameters' types, and gives its columns.
    fn describe_statement(&mut self, name: &str) -> Result<Vec<Column>, Stop> {
        let Statement { template, declared, .. } = self.prepared.statement(name)?;
        let (sql, values) = template.fill(declared, &vec![Cell::Null; declared.len()]);
        let Description { markers, columns } = self.description(&sql, &values)?;
        let statement = self.prepared.statement(name)?;
        let mut inferred = vec![None; statement.declared.len()];
        for (parameter, ty) in statement.template.order().zip(markers) {
            inferred[parameter] = inferred[parameter].or(ty.map(PgType::of));
        }
        statement.inferred = Some(inferred);
        Ok(columns)
    }

    fn description(&mut self, sql: &str, values: &[Cell]) -> Result<Description, Stop> {
        match DriverRequest::of(sql) {
            Some(request) if request.returns_rows() => {
                let answer = self.driver_request(request, sql, values)?;
                Ok(Description { markers: Vec::new(), columns: answer.columns().to_vec() })
            }
            Some(_) => Ok(Description::default()),
            None => Ok(self.session.describe(sql, values).map_err(Failure::from)?),
        }
    }

    /// If it is about to be executed, it runs now: only that tells for sure what it returns.
    fn describe_portal(&mut self, name: &str) -> Result<(), Stop> {
        let next = self.receive()?;
        let runs_next =
            matches!(&next, Incoming::Execute(execute) if name_of(&execute.name) == name);
        self.next = Some(next);
        if runs_next {
            self.run_portal(name)?;
        }
        let portal = self.prepared.portal(name)?;
        let columns = match &portal.answer {
            Some(answer) => answer.columns().to_vec(),
            None => {
                let (sql, values) = (portal.sql.clone(), portal.values.clone());
                self.description(&sql, &values)?.columns
            }
        };
        let (portal, types) = (self.prepared.portal(name)?, reply::types_of(&columns));
        portal.described = Some(types.clone());
        let (statement, formats) = (portal.statement.clone(), portal.formats.clone());
        if let Some(statement) = self.prepared.statements.get_mut(&statement) {
            statement.described = Some(types);
        }
        self.send_columns(&columns, &formats)
    }

    fn send_columns(&mut self, columns: &[Column], formats: &[i16]) -> Result<(), Stop> {
        Ok(match columns {
            [] => self.transport.send(&NoData::new()),
            _ => self.transport.send(&reply::row_description(columns, formats)),
        }?)
    }

    /// The protocol has room for one result: the one with rows, or else the last.
    fn run_portal(&mut self, name: &str) -> Result<(), Stop> {
        let portal = self.prepared.portal(name)?;
        if portal.answer.is_some() {
            return Ok(());
        }
        let (sql, values, is_as_sent) =
            (portal.sql.clone(), std::mem::take(&mut portal.values), portal.is_as_sent);
        let for_driver = portal.is_for_driver.then(|| DriverRequest::of(&sql)).flatten();
        let mut answers = self.request((&sql, &values), for_driver, is_as_sent)?;
        let has_rows = |answer: &Answer| !answer.columns().is_empty();
        if let results @ 2.. = answers.iter().filter(|answer| has_rows(answer)).count() {
            let message = format!(
                "The request has run and has {results} results, but a prepared statement can \
                 return only one."
            );
            let hint = Some("Send it as a simple query, with no parameters.".to_owned());
            return Err(Failure { hint, ..Failure::new("0A000", message) }.into());
        }
        let answer = answers
            .iter()
            .position(has_rows)
            .map(|at| answers.remove(at))
            .or_else(|| answers.pop());
        self.prepared.portal(name)?.answer = answer;
        Ok(())
    }

    pub fn execute(&mut self, execute: &Execute) -> Result<(), Stop> {
        let name = name_of(&execute.name);
        self.run_portal(name)?;
        let Portal { answer, described, formats, sql, .. } = self.prepared.portal(name)?;
        let is_empty = |answer: &Answer| {
            answer.columns().is_empty()
                && matches!(DriverRequest::of(sql), Some(DriverRequest::Empty))
        };
        let Some(answer) = answer.as_mut().filter(|answer| !is_empty(answer)) else {
            return Ok(self.transport.send(&EmptyQueryResponse::new())?);
        };
        let types = described.clone().unwrap_or_else(|| reply::types_of(answer.columns()));
        if types.len() != answer.columns().len() {
            return Err(
                Failure::new("0A000", "The result has other columns than were described.").into()
            );
        }
        let most =
            usize::try_from(execute.max_rows).ok().filter(|rows| *rows > 0).unwrap_or(usize::MAX);
        if !answer.send_rows(self.transport, &reply::encodings(types, formats), most)? {
            self.transport.send(&PortalSuspended::new())?;
        }
        Ok(())
    }

    pub fn close(&mut self, close: &Close) -> Result<(), Stop> {
        match close.target_type {
            TARGET_TYPE_BYTE_STATEMENT => self.prepared.deallocate(Some(name_of(&close.name))),
            _ => drop(self.prepared.portals.remove(name_of(&close.name))),
        }
        Ok(self.transport.send(&CloseComplete::new())?)
    }
}
