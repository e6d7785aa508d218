//! The statements that set a session up: SET, RESET, SHOW of a setting, DATABASE and query bands.

use std::sync::Arc;

use amp::DataType;
use parser::ast::{self, SessionStatement};

use super::Session;
use super::request::Request;
use super::statement::Text;
use crate::engine::dictionary::{settings_listing, with_binder};
use crate::engine::outcome::{Listing, Notice, Response, StatementKind};
use crate::error::{Error, Result};
use crate::sql::bind;
use crate::sql::settings::{SETTINGS, Setting};

impl Session {
    pub(super) fn set_up(
        &mut self,
        request: &mut Request,
        statement: &SessionStatement,
        text: Text,
    ) -> Result<Response> {
        let mut settings = self.settings.clone();
        let note = match statement {
            SessionStatement::Set { name, value } if name.is("search_path") => {
                let first = value.split(',').next().unwrap_or_default().trim();
                if self.catalog().database(first).is_ok() {
                    self.catalog.set_default_database(first)?;
                }
                Some(format!(
                    "Names are looked up in one database, {}.",
                    self.catalog().default_database()
                ))
            }
            SessionStatement::Set { name, value } => {
                settings.set(name.as_str(), value).map_err(|e| e.at(name.span))?
            }
            SessionStatement::Reset(Some(name)) => settings
                .reset(name.as_str(), &self.logon_settings())
                .map_err(|error| error.at(name.span))?,
            SessionStatement::Reset(None) => {
                settings = self.logon_settings();
                None
            }
            SessionStatement::ShowSetting(name) => return self.show_setting(name.as_ref()),
            SessionStatement::Database(name) => {
                self.catalog
                    .set_default_database(name.as_str())
                    .map_err(|error| error.at(name.span))?;
                return Ok(Response::done(StatementKind::Database, 0));
            }
            SessionStatement::TimeZone(Some(zone)) => {
                let dispatcher = self.dispatcher(request, &[], text.scope);
                let written = with_binder(&dispatcher, |binder, _| bind::constant(binder, zone))?;
                settings.time_zone = super::zone::zone_of(written).map_err(|e| e.at(zone.span))?;
                None
            }
            SessionStatement::QueryBand(band) => {
                self.bands.set(band)?;
                // A transaction's band is often set by the very request that it is to label.
                if band.for_transaction {
                    request.origin.band = self.bands.logged();
                }
                None
            }
            SessionStatement::ReadUncommitted(on) => {
                settings.read_uncommitted = *on;
                None
            }
            SessionStatement::HelpStats(on) => {
                self.suggests_statistics = *on;
                None
            }
            SessionStatement::Inert(phrase) => Some(format!("{phrase} has no effect here.")),
            SessionStatement::EndQueryLogging => Some("Every request is always logged.".to_owned()),
            SessionStatement::TimeZone(None) => {
                settings.time_zone = self.initial_settings.time_zone.clone();
                None
            }
            SessionStatement::UserTimeZone => {
                settings.time_zone = self.logon_settings().time_zone;
                None
            }
            SessionStatement::BeginQueryLogging => None,
        };
        if settings.transaction_mode != self.settings.transaction_mode
            && self.has_open_transaction(&request.state)
        {
            return Err(Error::syntax("the transaction mode cannot change inside a transaction"));
        }
        self.settings = settings;
        self.apply_hints(request, text.hints);
        note.into_iter().for_each(|note| request.outcome.add_notice(Notice::Note(note)));
        Ok(Response::done(StatementKind::Set, 0))
    }

    fn show_setting(&self, name: Option<&ast::Ident>) -> Result<Response> {
        let listing = match name {
            None => settings_listing(SETTINGS, &self.settings),
            Some(name) => {
                let setting = Setting::named(name.as_str()).map_err(|error| error.at(name.span))?;
                let columns = vec![(setting.name.to_owned(), DataType::TEXT)];
                Listing { columns, rows: vec![vec![setting.value(&self.settings).into()]] }
            }
        };
        Ok(Response::listing(StatementKind::Help, listing))
    }
}

/// The `name=value;` pairs that label a session's requests in the query log.
#[derive(Debug, Default)]
pub(super) struct QueryBands {
    session: Vec<(String, String)>,
    transaction: Vec<(String, String)>,
    /// Both as one text, worked out when either changes.
    logged: Option<Arc<str>>,
}

impl QueryBands {
    pub fn logged(&self) -> Option<Arc<str>> {
        self.logged.clone()
    }

    pub fn end_transaction(&mut self) {
        if !self.transaction.is_empty() {
            self.transaction.clear();
            self.word();
        }
    }

    fn set(&mut self, band: &ast::QueryBand) -> Result<()> {
        let old = if band.for_transaction { &mut self.transaction } else { &mut self.session };
        let mut pairs = if band.update { old.clone() } else { Vec::new() };
        for pair in band.band.split(';').map(str::trim).filter(|pair| !pair.is_empty()) {
            let (name, value) = pair
                .split_once('=')
                .ok_or_else(|| Error::syntax("a query band is a list of name=value;"))?;
            pairs.retain(|(other, _)| !other.eq_ignore_ascii_case(name.trim()));
            pairs.push((name.trim().to_owned(), value.trim().to_owned()));
        }
        *old = pairs;
        self.word();
        Ok(())
    }

    /// As in `=T> step=2; =S> job=load;`.
    fn word(&mut self) {
        let part = |(mark, pairs): (&str, &Vec<(String, String)>)| {
            let text: String =
                pairs.iter().map(|(name, value)| format!("{name}={value};")).collect();
            (!pairs.is_empty()).then(|| format!("{mark} {text}"))
        };
        let parts: Vec<String> = [("=T>", &self.transaction), ("=S>", &self.session)]
            .into_iter()
            .filter_map(part)
            .collect();
        self.logged = (!parts.is_empty()).then(|| parts.join(" ").into());
    }
}
