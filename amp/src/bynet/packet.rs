//! A packet: rows that are ready to send, with the load that they make.

use crate::cluster::{Load, MessageKind};
use crate::storage::spool::Page;
use crate::storage::{Delta, RowBuffer, Shipment};
use crate::{Batch, RowLayout};

/// What travels: rows or lookup keys, and how they are sized.
#[derive(Clone, Copy)]
pub struct Cargo<'a> {
    pub(super) kind: MessageKind,
    pub(super) layout: &'a RowLayout,
}

impl<'a> Cargo<'a> {
    pub fn rows(layout: &'a RowLayout) -> Self {
        Self { kind: MessageKind::Rows, layout }
    }

    pub fn keys(layout: &'a RowLayout) -> Self {
        Self { kind: MessageKind::Lookup, layout }
    }

    pub fn pack<T: Batches>(self, content: T) -> Packet<T> {
        let batches = content.batches();
        let rows = batches.iter().map(|batch| batch.rows as u64).sum();
        let bytes = batches.iter().map(|batch| self.layout.total_bytes(batch)).sum();
        Packet { load: Load { kind: self.kind, rows, bytes }, content }
    }
}

/// Rows in any of the forms in which they are packed.
pub trait Batches {
    fn batches(&self) -> &[Batch];
}

impl Batches for Batch {
    fn batches(&self) -> &[Batch] {
        std::slice::from_ref(self)
    }
}

impl Batches for &Batch {
    fn batches(&self) -> &[Batch] {
        std::slice::from_ref(*self)
    }
}

impl Batches for RowBuffer {
    fn batches(&self) -> &[Batch] {
        RowBuffer::batches(self)
    }
}

/// Its content comes out only by sending it.
#[derive(Clone, Copy)]
#[must_use]
pub struct Packet<T> {
    pub(super) load: Load,
    pub(super) content: T,
}

impl<T> Packet<T> {
    pub fn rows(&self) -> u64 {
        self.load.rows
    }

    fn of_rows(rows: u64, bytes: u64, content: T) -> Self {
        Self { load: Load { rows, bytes, ..Load::NO_ROWS }, content }
    }
}

impl Default for Packet<Vec<Batch>> {
    fn default() -> Self {
        Self::of_rows(0, 0, Vec::new())
    }
}

impl Packet<Vec<Batch>> {
    pub fn push(&mut self, more: Packet<Batch>) {
        self.load.rows += more.load.rows;
        self.load.bytes += more.load.bytes;
        self.content.push(more.content);
    }
}

impl From<Page> for Packet<Vec<Batch>> {
    fn from(Page { rows, bytes }: Page) -> Self {
        Self::of_rows(rows.iter().map(|batch| batch.rows as u64).sum(), bytes, rows)
    }
}

impl<'a> From<&'a Delta> for Packet<&'a Delta> {
    fn from(delta: &'a Delta) -> Self {
        Self::of_rows(delta.rows(), delta.bytes(), delta)
    }
}

impl From<Shipment> for Packet<Shipment> {
    fn from(shipment: Shipment) -> Self {
        Self::of_rows(shipment.rows, shipment.bytes, shipment)
    }
}
