//! Makes a system again from its records.

use std::io::Read;
use std::sync::Arc;

use amp::storage::SubtableRecord;
use amp::{AmpId, Batch, Machine, ShareRecord};

use super::frame::{Fault, read_header, read_record};
use super::record::{Record, RowsRecord, TableRecord};
use super::version_1;
use crate::engine::session::{Config, System, SystemState};
use crate::error::Error;
use crate::sql::catalog::{Edit, Object, SessionCatalog, Statistics, Table};

/// The settings, seed and threads are those of `like`.
pub fn read_system(file: &mut impl Read, like: &System) -> Result<System, Fault> {
    let is_version_1 = read_header(file)? == 1;
    let Record::System { amp_history, definitions, plans_run } = read_record(file)? else {
        return Err(out_of_order());
    };
    let history: Vec<usize> = amp_history.into_iter().map(|amps| amps as usize).collect();
    let machine = Machine::with_history(&history, like.threads()).map_err(Error::from)?;
    // The definitions were written for the default settings.
    let blank = System::new(Config::default().threads(1))?;
    blank.lock().runtime.machine = machine;
    blank.session().restore_catalog(&definitions)?;
    let mut system = blank.lock().fork();
    (system.requests, system.sessions, system.runtime.plans_run) = (0, 0, plans_run);

    let (mut table, mut rows) = (None, Vec::new());
    let mut misplaced = version_1::Misplaced::default();
    loop {
        match (read_record(file)?, &table) {
            (Record::Table(record), _) if rows.is_empty() => {
                table = Some(restore_table(&mut system, *record, is_version_1)?)
            }
            (Record::Rows(record), Some(_)) => rows.push(record),
            (Record::Share { amp, index, block_rows, highest_uniqueness }, Some(table)) => {
                let position = |position: u32| {
                    table
                        .layout
                        .indexes
                        .get(position as usize)
                        .map(|own| own.id)
                        .ok_or_else(out_of_order)
                };
                let index = index.map(position).transpose()?;
                let types =
                    system.runtime.machine.stored_types(table.id(), index).map_err(Error::from)?;
                let mut subtable = subtable(
                    std::mem::take(&mut rows),
                    types.len(),
                    block_rows,
                    highest_uniqueness,
                )?;
                if is_version_1 {
                    version_1::upgrade_rows(&mut subtable.rows, types)?;
                }
                let amp = Some(amp as usize)
                    .filter(|amp| *amp < system.runtime.machine.amps())
                    .map(AmpId::new)
                    .ok_or_else(out_of_order)?;
                let share = ShareRecord { amp, index, subtable };
                if is_version_1 && version_1::is_ordered_by_text(table) {
                    misplaced.keep(table, share);
                    continue;
                }
                system.runtime.machine.import(table.id(), &share).map_err(Error::from)?;
                system.runtime.machine.commit();
            }
            (Record::End, _) if rows.is_empty() && file.read(&mut [0])? == 0 => break,
            _ => return Err(out_of_order()),
        }
    }
    misplaced.restore(&mut system.runtime.machine)?;
    system.runtime.machine.commit();
    system.has_unsaved_changes = false;
    Ok(like.like(system))
}

fn restore_table(
    system: &mut SystemState,
    record: TableRecord,
    is_version_1: bool,
) -> Result<Arc<Table>, Fault> {
    let TableRecord {
        database,
        name,
        created,
        altered,
        next_identities,
        statistics,
        source_statistics,
    } = record;
    let table = Table::clone(SessionCatalog::new(&system.catalog).table(Some(&database), &name)?);
    let source = source_statistics.map(|source| Arc::new(Statistics::from(source)));
    let mut statistics = Statistics { source, ..statistics.into() };
    let fits = |own: &Statistics| {
        own.histograms
            .iter()
            .flat_map(|histogram| &histogram.columns)
            .all(|column| *column < table.columns.len())
    };
    if next_identities.len() != table.columns.len()
        || !fits(&statistics)
        || !statistics.source.as_deref().is_none_or(fits)
    {
        return Err(Fault::damaged(format!("the record of {name} does not fit its columns")));
    }
    if is_version_1 {
        version_1::upgrade_statistics(&mut statistics, &table)?;
    }
    for (column, next) in next_identities.into_iter().enumerate().filter(|(_, next)| next.is_some())
    {
        system.runtime.machine.set_next_identity(table.id(), column, next);
    }
    let table = Arc::new(Table { created, altered, statistics, ..table });
    system.catalog.apply(Edit::Put(Object::Table(Arc::clone(&table))));
    Ok(table)
}

fn subtable(
    records: Vec<RowsRecord>,
    width: usize,
    block_rows: Vec<u32>,
    highest_uniqueness: u32,
) -> Result<SubtableRecord, Fault> {
    let parts = records
        .into_iter()
        .map(|record| record.into_rows(width))
        .collect::<Option<(Vec<_>, Vec<_>)>>();
    let (ids, batches) = parts
        .filter(|(ids, _)| !ids.is_empty())
        .ok_or_else(|| Fault::damaged("some rows do not fit their table"))?;
    Ok(SubtableRecord {
        rows: Batch::concat(&batches),
        ids: ids.concat(),
        block_rows,
        highest_uniqueness,
    })
}

fn out_of_order() -> Fault {
    Fault::damaged("its records are out of order")
}
