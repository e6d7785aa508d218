//! SET, HELP, SHOW and the other statements about a session.

use super::Parser;
use super::query::starts_query;
use crate::Feature;
use crate::ast::{
    Help, HelpColumn, Ident, ObjectKind, ObjectName, QueryBand, SessionStatement, Show,
    StatementKind,
};
use crate::error::Parsed;
use crate::lexer::Lexeme;

/// What may follow SET SESSION to no effect.
const INERT_SESSION_OPTIONS: [&str; 5] = [
    "ACCOUNT = <string> FOR SESSION|REQUEST",
    "COLLATION ASCII|HOST",
    "OVERRIDE REPLICATION ON|OFF",
    "CHARACTER SET UNICODE PASS THROUGH ON|OFF",
    "FOR NO? CONCURRENT ISOLATED LOADING",
];

impl Parser<'_> {
    pub fn session_statement(&mut self) -> Parsed<SessionStatement> {
        let start = self.position;
        match self.take(self.peek()) {
            "DATABASE" => self.name().map(SessionStatement::Database),
            "RESET" if self.eat("ALL") => Ok(SessionStatement::Reset(None)),
            "RESET" => Ok(SessionStatement::Reset(Some(self.setting_name()?))),
            "DIAGNOSTIC" => self.diagnostic(start),
            _ => self.set(start),
        }
    }

    fn set(&mut self, start: usize) -> Parsed<SessionStatement> {
        self.eat("SESSION");
        if self.eat_inert(&INERT_SESSION_OPTIONS).is_some() {
            return Ok(SessionStatement::Inert(self.normalised_since(start)));
        }
        self.refuse(&[
            ("COLLATION", Feature::Collation),
            ("LOCAL", Feature::TransactionSetting),
            ("TRANSACTION READ ONLY", Feature::TransactionSetting),
            ("ROLE", Feature::Administration),
            ("CALENDAR", Feature::Administration),
            ("FUNCTION TRACE", Feature::ExternalRoutine),
            ("CURRENT VALIDTIME", Feature::Temporal),
            ("VALIDTIME", Feature::Temporal),
        ])?;
        if self.eat("DATABASE") {
            return self.name().map(SessionStatement::Database);
        }
        if self.eat_pattern("CHARACTERISTICS? AS? TRANSACTION ISOLATION LEVEL") {
            return self.isolation_level();
        }
        if self.eat("QUERY_BAND") {
            return self.query_band().map(SessionStatement::QueryBand);
        }
        if self.eat("TIME ZONE") {
            if self.eat_any(&["USER", "DEFAULT"]) {
                return Ok(SessionStatement::UserTimeZone);
            }
            let zone = if self.eat("LOCAL") { None } else { Some(self.value()?) };
            return Ok(SessionStatement::TimeZone(zone));
        }
        let name = self.setting_name()?;
        if name.is("DATEFORM") {
            self.eat_any(&["TO", "="]);
        } else if !self.eat("TO") {
            self.expect("=")?;
        }
        Ok(if self.eat("DEFAULT") {
            SessionStatement::Reset(Some(name))
        } else {
            SessionStatement::Set { name, value: self.setting_value()? }
        })
    }

    /// Locks give more than PostgreSQL's two middle levels ask for.
    fn isolation_level(&mut self) -> Parsed<SessionStatement> {
        let reads_uncommitted = self.eat_choice(&[
            ("READ UNCOMMITTED", true),
            ("RU", true),
            ("SERIALIZABLE", false),
            ("SR", false),
            ("READ COMMITTED", false),
            ("REPEATABLE READ", false),
        ]);
        let expected = || self.expected("READ UNCOMMITTED or SERIALIZABLE");
        reads_uncommitted.map(SessionStatement::ReadUncommitted).ok_or_else(expected)
    }

    /// Settings are ampsim's own, so Teradata's reserved words do not matter.
    fn setting_name(&mut self) -> Parsed<Ident> {
        if self.at_name() { self.word() } else { self.name() }
    }

    /// A string, or tokens that touch, such as `off`, `-1` and `64MiB`.
    pub fn setting_value(&mut self) -> Parsed<String> {
        match self.kind() {
            Lexeme::String => return self.string(),
            Lexeme::QuotedName => return Ok(self.word()?.text),
            _ if self.at_statement_end() => return Err(self.expected("a value")),
            _ => {}
        }
        let start = self.advance();
        while !self.at_statement_end() && !self.at(",") && self.is_adjacent() {
            self.advance();
        }
        Ok(self.since(start).text(self.source).to_owned())
    }

    fn query_band(&mut self) -> Parsed<QueryBand> {
        self.expect("=")?;
        let band = if self.eat("NONE") { String::new() } else { self.string()? };
        self.query_band_options(band)
    }

    pub fn query_band_options(&mut self, band: String) -> Parsed<QueryBand> {
        let update = self.eat("UPDATE");
        self.expect("FOR")?;
        let for_transaction = self.eat_choice(&[("SESSION", false), ("TRANSACTION", true)]);
        let for_transaction =
            for_transaction.ok_or_else(|| self.expected("SESSION or TRANSACTION"))?;
        self.eat("VOLATILE");
        Ok(QueryBand { band, update, for_transaction })
    }

    fn diagnostic(&mut self, start: usize) -> Parsed<SessionStatement> {
        self.refuse(&[
            ("DUMP", Feature::QueryCapture),
            ("SET", Feature::QueryCapture),
            ("HELP", Feature::QueryCapture),
        ])?;
        let name = if self.kind() == Lexeme::String { self.string()? } else { self.name()?.text };
        let on = !self.eat("NOT");
        self.expect("ON FOR SESSION")?;
        Ok(if name.eq_ignore_ascii_case("HELPSTATS") {
            SessionStatement::HelpStats(on)
        } else {
            SessionStatement::Inert(self.normalised_since(start))
        })
    }

    pub fn query_logging(&mut self) -> Parsed<SessionStatement> {
        let ends = self.take(self.at("END"));
        self.refuse(&[("QUERY CAPTURE", Feature::QueryCapture)])?;
        self.expect("QUERY LOGGING")?;
        self.skip_statement();
        Ok(if ends {
            SessionStatement::EndQueryLogging
        } else {
            SessionStatement::BeginQueryLogging
        })
    }

    pub fn help(&mut self) -> Parsed<Help> {
        self.advance();
        if self.eat("SESSION") {
            return Ok(Help::Session);
        }
        if self.eat("ERROR TABLE FOR") {
            return self.object_name().map(Help::ErrorTable);
        }
        if self.eat("ERROR TABLE") {
            return Ok(Help::Object { kind: ObjectKind::Table, name: self.object_name()? });
        }
        if self.eat("COLUMN") {
            return self.help_columns().map(Help::Columns);
        }
        if self.eat_pattern("TEMPORARY? INDEX") {
            return Ok(Help::Index { table: self.object_name()?, columns: self.optional_names()? });
        }
        if self.eat("CONSTRAINT") {
            let (table, name) = self.qualified_name()?;
            return Ok(Help::Constraint { table, name });
        }
        if self.kind() == Lexeme::String {
            return Err(self.unsupported(Feature::OnlineHelp));
        }
        let is_volatile = self.eat("VOLATILE");
        let kind = self.object_kind();
        let kind = kind.ok_or_else(|| {
            self.unknown_object("TABLE, COLUMN, INDEX, STATISTICS, DATABASE or SESSION")
        })?;
        if is_volatile && self.at_statement_end() {
            return Ok(Help::VolatileTables);
        }
        Ok(Help::Object { kind, name: self.described_name(kind)? })
    }

    fn help_columns(&mut self) -> Parsed<Vec<HelpColumn>> {
        let written = self.list(|parser| {
            if parser.eat("*") {
                return Ok((None, None));
            }
            if let Some(table) = parser.wildcard_table()? {
                return Ok((Some(table), None));
            }
            let column = parser.column_name()?;
            Ok((column.table.map(|table| *table), Some(column.name)))
        })?;
        let from = self.after("FROM", Self::object_name)?;
        let complete = |(table, column): (Option<ObjectName>, _)| {
            let table = table.or_else(|| from.clone()).ok_or_else(|| self.expected("FROM"))?;
            Ok(HelpColumn { table, column })
        };
        written.into_iter().map(complete).collect()
    }

    pub fn show(&mut self) -> Parsed<StatementKind> {
        self.advance();
        self.refuse(&[
            ("IN XML", Feature::OutputFormat),
            ("QUERY LOGGING", Feature::Administration),
        ])?;
        if self.eat("ERROR TABLE FOR") {
            return Ok(StatementKind::Show(Show::ErrorTable(self.object_name()?)));
        }
        self.eat_any(&["TEMPORARY", "QUALIFIED"]);
        let changes_rows =
            matches!(self.peek(), "INSERT" | "INS" | "UPDATE" | "UPD" | "DELETE" | "DEL" | "MERGE");
        if changes_rows || starts_query(self.peek()) {
            return Ok(StatementKind::Show(Show::Statement(Box::new(self.statement()?))));
        }
        if !self.at_statement_end() && matches!(self.ahead(1).text, "" | ";") && !self.at("TABLE") {
            let name = if self.eat("ALL") { None } else { Some(self.setting_name()?) };
            return Ok(StatementKind::Session(SessionStatement::ShowSetting(name)));
        }
        let kinds = [
            ("TABLE", ObjectKind::Table),
            ("ERROR TABLE", ObjectKind::Table),
            ("VIEW", ObjectKind::View),
            ("MACRO", ObjectKind::Macro),
            ("JOIN INDEX", ObjectKind::JoinIndex),
        ];
        let kind = self.eat_choice(&kinds).or_else(|| self.routine_kind());
        let kind = kind.ok_or_else(|| {
            self.unknown_object("TABLE, VIEW, MACRO, JOIN INDEX, STATISTICS or a setting")
        })?;
        Ok(StatementKind::Show(Show::Object { kind, name: self.described_name(kind)? }))
    }
}
