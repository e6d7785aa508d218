//! Writes a system as records.

use std::io::{self, Write};

use amp::{Machine, ShareRecord};

use super::frame::{write_header, write_record};
use super::record::{Record, RowsRecord, TableRecord};
use crate::engine::dictionary::catalog_script;
use crate::engine::session::System;
use crate::sql::catalog::{Table, TableKind};

/// Rows are written in records of about so many bytes, and at most so many values.
const RECORD_BYTES: usize = 8 << 20;
const RECORD_VALUES: usize = 1 << 18;

pub fn write_system(out: &mut impl Write, system: &System) -> io::Result<()> {
    let state = system.lock();
    let (machine, catalog, plans_run) =
        (&state.runtime.machine, &state.catalog, &state.runtime.plans_run);
    write_header(out)?;
    let amp_history = machine.bucket_map().history().iter().map(|amps| *amps as u32).collect();
    write_record(
        out,
        &Record::System {
            amp_history,
            definitions: catalog_script(catalog),
            plans_run: *plans_run,
        },
    )?;
    for table in
        catalog.tables().filter(|table| !table.is_volatile() && table.kind != TableKind::System)
    {
        let next_identities = (0..table.columns.len())
            .map(|column| machine.next_identity(table.id(), column))
            .collect();
        let Table { database, name, created, altered, .. } = Table::clone(table);
        let statistics = (&table.statistics).into();
        let source_statistics = table.statistics.source.as_deref().map(Into::into);
        let record = TableRecord {
            database,
            name,
            created,
            altered,
            next_identities,
            statistics,
            source_statistics,
        };
        write_record(out, &Record::Table(record.into()))?;
        // A global temporary table's rows belong to the session.
        if table.kind == TableKind::Permanent {
            write_shares(out, machine, table)?;
        }
    }
    write_record(out, &Record::End)
}

fn write_shares(out: &mut impl Write, machine: &Machine, table: &Table) -> io::Result<()> {
    for ShareRecord { amp, index, subtable } in
        machine.export(table.id()).map_err(io::Error::other)?
    {
        let rows = &subtable.rows;
        let by_bytes = RECORD_BYTES / (rows.memory_bytes() / rows.rows.max(1)).max(1);
        let at_once = by_bytes.min(RECORD_VALUES / rows.columns.len().max(1)).max(1);
        for (ids, start) in subtable.ids.chunks(at_once).zip((0..).step_by(at_once)) {
            write_record(out, &Record::Rows(RowsRecord::new(ids, &rows.slice(start, ids.len()))))?;
        }
        let index = table
            .layout
            .indexes
            .iter()
            .position(|own| Some(own.id) == index)
            .map(|position| position as u32);
        let (block_rows, highest_uniqueness) = (subtable.block_rows, subtable.highest_uniqueness);
        write_record(
            out,
            &Record::Share { amp: amp.index() as u32, index, block_rows, highest_uniqueness },
        )?;
    }
    Ok(())
}
