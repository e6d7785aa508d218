//! Rows that a command makes up itself, with no request and no cost behind them.

use std::io::Write;

use serde::Serialize;
use serde_json::Serializer;

use super::json::TerminalSafe;
use super::{Format, Printer, table, write_csv};
use crate::engine::outcome::{Listing, Response, StatementKind};

impl Printer {
    /// Each record is an object on a line of its own.
    pub fn json_lines(&mut self, records: impl IntoIterator<Item = impl Serialize>) {
        self.console.write(|out| {
            records.into_iter().try_for_each(|record| {
                record.serialize(&mut Serializer::with_formatter(&mut *out, TerminalSafe))?;
                writeln!(out)
            })
        });
    }

    /// As JSON, each row is an object on a line of its own.
    pub fn listing(&mut self, listing: Listing) {
        let response = Response::listing(StatementKind::Select, listing);
        let options = &self.options;
        let (mut csv, to_terminal) = (self.csv_writer(), self.console.is_terminal());
        self.console.write(|out| match options.format {
            Format::Table => table::write(out, &response, &options.table, u64::MAX),
            Format::Csv => write_csv(out, &mut csv, &response, u64::MAX, to_terminal),
            Format::Json => response.rows().try_for_each(|row| {
                let fields = response.columns().iter().map(|column| column.name()).zip(row);
                let mut json = Serializer::with_formatter(&mut *out, TerminalSafe);
                serde::Serializer::collect_map(&mut json, fields)?;
                writeln!(out)
            }),
        });
    }
}
