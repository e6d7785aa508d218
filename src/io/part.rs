//! What every reader gives: a stretch of a file's rows as columns, with the bad rows set apart.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use amp::Batch;
use amp::cluster::Workers;

use super::remarks::Remarks;
use crate::error::{Code, Error, Result};
use crate::sql::catalog::Column;

/// What a reader has of the request.
pub struct Reading {
    pub workers: Workers,
    pub cancel: Option<Arc<AtomicBool>>,
}

impl Reading {
    pub fn check_cancel(&self) -> Result<()> {
        match &self.cancel {
            Some(cancel) if cancel.load(Ordering::Relaxed) => Err(Code::Cancelled.into()),
            _ => Ok(()),
        }
    }
}

/// A field of the file, and the table's column that it fills.
pub struct Wanted {
    pub field: usize,
    pub column: Column,
}

pub struct Part {
    pub batch: Batch,
    /// Each row's line in the file, or in Parquet its number.
    pub lines: Vec<u64>,
    pub bad_rows: Vec<BadRow>,
    pub remarks: Remarks,
}

#[derive(Debug)]
pub struct BadRow {
    pub line: u64,
    pub fault: Fault,
    /// The whole row, as text.
    pub record: String,
}

/// What is wrong with a row.
#[derive(Debug)]
pub struct Fault {
    pub error: Error,
    pub column: Option<Arc<str>>,
    pub value: Option<String>,
    /// The value has two readings. Only an option settles that, so the row cannot be set aside.
    pub is_ambiguous: bool,
}

/// The first fault of each bad row of a batch.
pub type Faults = BTreeMap<usize, Fault>;

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self { error, column: None, value: None, is_ambiguous: false }
    }
}

impl Fault {
    pub fn of_value(self, column: &Column, value: Option<&str>) -> Self {
        Self { column: Some(column.name.clone()), value: value.map(str::to_owned), ..self }
    }
}

impl Part {
    /// Takes the rows that have faults out of the batch.
    pub fn set_apart(mut self, faults: Faults, record: impl Fn(&Batch, usize) -> String) -> Self {
        if faults.is_empty() {
            return self;
        }
        let kept: Vec<u32> = (0..self.batch.rows)
            .filter(|row| !faults.contains_key(row))
            .map(|row| row as u32)
            .collect();
        let bad = |(row, fault)| BadRow {
            line: self.lines[row],
            fault,
            record: record(&self.batch, row),
        };
        self.bad_rows.extend(faults.into_iter().map(bad));
        self.bad_rows.sort_by_key(|row| row.line);
        let lines = kept.iter().map(|&row| self.lines[row as usize]).collect();
        Self { batch: self.batch.take(&kept), lines, ..self }
    }
}
