//! Reading a table by a path: the base rows, an index alone, or an index and then the base rows.
//!
//! The *first hop* reads the subtable that the path names. A local index's base rows lie on the
//! same AMP, and are part of that hop. A global index's lie on others, so its first hop gives
//! locators, which a second hop takes to the base rows.

mod base_rows;
mod bit_map;
mod columns;
mod cursor;
mod keys;
mod lookup;
mod selection;

pub use base_rows::Locators;
pub use cursor::{Cursor, HashesSought};

use crate::cluster::Env;
use crate::step::{Lookup, Path, TableRead};
use crate::storage::Shape;
use crate::{DataType, Error, Expr, Field, KeyLayout, Result, TableLayout, Value};
use columns::ColumnSelection;
use selection::Selection;

/// Rows go through operators in pieces of at most this many, which stay in cache.
pub const PIECE_ROWS: usize = 8192;
/// A seek costs about as much real time as scanning this many rows.
pub const ROWS_PER_SEEK: u64 = 16;

pub struct Access<'a> {
    read: &'a TableRead,
    table: &'a TableLayout,
    base_shape: &'a Shape,
    /// The subtable that the path names, and its key.
    shape: &'a Shape,
    key: &'a KeyLayout,
    first: Selection,
    /// What is taken from the base row that an index row names.
    base: Option<Selection>,
    /// The other NUSIs that must name a base row before it is fetched.
    bit_maps: Vec<Access<'a>>,
    /// A lookup's key.
    sought: &'a [Expr],
    /// What is taken from base rows, if they are column-partitioned.
    by_columns: Option<ColumnSelection<'a>>,
}

impl<'a> Access<'a> {
    pub fn new(env: Env<'a>, read: &'a TableRead) -> Result<Self> {
        let stored = env.stored(read.table)?;
        let (table, base_shape) = (&*stored.layout, &stored.base);
        let asked = Selection::new(table, &read.fields, read.filter.as_ref());
        let (Path::Index(id) | Path::IndexOnly(id)) = read.path else {
            let key = &table.primary;
            return Ok(Self {
                read,
                table,
                base_shape,
                shape: base_shape,
                key,
                first: asked,
                base: None,
                bit_maps: Vec::new(),
                sought: &[],
                by_columns: ColumnSelection::new(table, read),
            });
        };
        let index =
            table.index(id).ok_or_else(|| Error::internal(format_args!("no index {}", id.0)))?;
        let (first, base) = if read.path == Path::IndexOnly(id) {
            (asked, None)
        } else {
            // What the index row can decide spares a base row.
            let is_early = |term: &&Expr<Field>| {
                term.columns().all(|&field| index.carries(field))
                    && !term.can_fail()
                    && !term.is_volatile()
            };
            let early =
                Expr::and(read.filter.iter().flat_map(Expr::conjuncts).filter(is_early).cloned());
            let fields: Vec<Field> =
                table.locator().into_iter().chain(index.key.columns().map(Field::Column)).collect();
            (Selection::new(table, &fields, Some(&early)), Some(asked))
        };
        let bit_maps = read.seek.iter().flat_map(|seek| &seek.bit_maps);
        Ok(Self {
            read,
            table,
            base_shape,
            shape: stored.shape(Some(id))?,
            key: index.stored_key(),
            first,
            by_columns: base.as_ref().and_then(|_| ColumnSelection::new(table, read)),
            base,
            bit_maps: bit_maps.map(|read| Self::new(env, read)).collect::<Result<_>>()?,
            sought: &[],
        })
    }

    pub fn for_lookup(env: Env<'a>, lookup: &'a Lookup) -> Result<Self> {
        Ok(Self { sought: &lookup.key, ..Self::new(env, &lookup.read)? })
    }

    /// Whether a lookup wants the rows with NULL in this part of its key.
    pub fn seeks_null(&self, part: usize) -> bool {
        self.sought.get(part).and_then(Expr::as_constant).is_some_and(Value::is_null)
    }

    /// The columns of the read.
    pub fn types(&self) -> &[DataType] {
        self.base.as_ref().unwrap_or(&self.first).types()
    }

    /// The read's columns; or, if it [leaves the AMP](Self::leaves_amp), a locator and then the
    /// index's key.
    pub fn first_hop_types(&self) -> &[DataType] {
        if self.leaves_amp() { self.first.types() } else { self.types() }
    }

    pub fn locator_types(&self) -> impl Iterator<Item = DataType> {
        self.table.locator().into_iter().map(|field| self.table.field_type(field))
    }

    pub fn leaves_amp(&self) -> bool {
        self.base.is_some() && !self.shape.local
    }

    pub fn keys_name_an_amp(&self) -> bool {
        !self.shape.local && !self.key.hash_columns.is_empty()
    }
}
