//! What the binder is given, and what it gives back.

use std::sync::Arc;

use amp::{DataType, RequestContext, Value};

use crate::error::Result;
use crate::sql::catalog::{Table, View};
use crate::sql::plan::Request;
use crate::sql::settings::Settings;
use crate::sql::strict;

/// Everything outside a statement that gives it its meaning.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub objects: &'a dyn Objects,
    /// The default database.
    pub database: &'a str,
    pub settings: &'a Settings,
    /// The clock, seed and hash map, for the constants that the binder itself must evaluate.
    pub request: &'a RequestContext,
    pub user: &'a str,
    pub session_id: u32,
    pub parameters: &'a [Parameter],
    pub strict: strict::Check<'a>,
    /// A definition that a file of format version 1 kept is taken as it is, even past a limit.
    pub is_restoring: bool,
}

impl Context<'_> {
    /// For SQL made of a table's stored expressions, whose meaning must not depend on `strict`.
    pub fn lenient(&self) -> Self {
        Self { strict: strict::Check::default(), ..*self }
    }
}

/// The value of a `:name`, from a macro call or a USING clause, or of a `?`.
#[derive(Clone, Debug)]
pub struct Parameter {
    /// A `?` has none, and is found by its position.
    pub name: Option<String>,
    pub value: Value,
    /// With none declared, the value is typed by where it stands.
    pub ty: Option<DataType>,
}

impl Parameter {
    pub fn declared(name: &str, value: Value, ty: DataType) -> Self {
        Self { name: Some(name.to_owned()), value, ty: Some(ty) }
    }
}

/// Finds what a name in FROM stands for.
pub trait Objects {
    fn find(&self, database: Option<&str>, default_database: &str, name: &str) -> Result<Object>;

    /// The rows of a virtual table that [`find`](Self::find) gave, with only these of its columns.
    /// Rows that are not sought may be left out.
    fn virtual_rows(
        &self,
        _table: &str,
        _columns: &[&str],
        _sought: &[SoughtColumn],
    ) -> Vec<Vec<Value>> {
        Vec::new()
    }
}

pub enum Object {
    Table(Arc<Table>),
    View(Arc<View>),
    Virtual(VirtualTable),
}

/// A table whose rows the Parsing Engine makes, such as a dictionary view.
pub struct VirtualTable {
    pub name: &'static str,
    pub columns: Vec<VirtualColumn>,
}

/// A query needs only the rows in which the column has one of the names, in any case and with any
/// blanks around it.
pub struct SoughtColumn<'a> {
    pub column: &'static str,
    pub names: &'a [String],
}

pub struct VirtualColumn {
    pub name: &'static str,
    pub ty: DataType,
    pub is_always_null: bool,
}

#[derive(Clone, Debug)]
pub struct Bound {
    pub request: Request,
    /// Empty for a statement that changes rows.
    pub columns: Vec<ResultColumn>,
}

#[derive(Clone, Debug)]
pub struct ResultColumn {
    /// The alias or column name, or else the expression as Teradata words it, such as `Sum(kg)`.
    pub name: Arc<str>,
    /// A heading that takes the place of the name.
    pub title: Option<Arc<str>>,
    pub ty: DataType,
    pub format: Option<Arc<str>>,
}
