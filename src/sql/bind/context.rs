//! What the binder is given, and what it gives back.

use std::sync::Arc;

use amp::{DataType, RequestContext, Value};

use super::TransitionTable;
use crate::error::Result;
use crate::sql::catalog::{Column, Routine, Table, View, same_name};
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
    /// As in `=T> step=2; =S> job=load;`, or empty.
    pub query_band: &'a str,
    pub parameters: &'a [Parameter],
    /// Those of the trigger that holds the statement, under the names that it gives them.
    pub transition_tables: &'a [TransitionTable],
    pub strict: strict::Check<'a>,
    /// A definition that was made earlier is taken as it is, even if a new one would be refused.
    pub is_restoring: bool,
}

impl Context<'_> {
    /// For SQL made of a table's stored expressions, whose meaning must not depend on `strict`.
    pub fn lenient(&self) -> Self {
        Self { strict: strict::Check::default(), ..*self }
    }
}

/// The value of a `:name`, from a macro call or a USING clause, of a `?`, or of a routine's
/// variable.
#[derive(Clone, Debug)]
pub struct Parameter {
    /// A `?` has none, and is found by its position.
    pub name: Option<String>,
    pub value: Value,
    /// With none declared, the value is typed by where it stands.
    pub ty: Option<DataType>,
    /// A variable needs no colon. Its name is in here.
    pub variable: Option<Arc<Variable>>,
}

/// A procedure's variable or parameter, or a column of the row of a FOR loop or a trigger.
#[derive(Debug)]
pub struct Variable {
    pub column: Column,
    /// The label of its block, or the name of its row.
    qualifier: Option<String>,
    needs_qualifier: bool,
}

impl Variable {
    pub fn new(column: Column, label: Option<&str>) -> Self {
        Self { column, qualifier: label.map(str::to_owned), needs_qualifier: false }
    }

    pub fn field(column: Column, row: &str) -> Self {
        Self { column, qualifier: Some(row.to_owned()), needs_qualifier: true }
    }

    fn is_called(&self, qualifier: Option<&str>, name: &str) -> bool {
        let is_qualified_by =
            |written| self.qualifier.as_ref().is_some_and(|known| same_name(known, written));
        same_name(&self.column.name, name)
            && qualifier.map_or(!self.needs_qualifier, is_qualified_by)
    }
}

/// The columns of a trigger's old row and then of its new one, as far as it names them. All are
/// NULL.
pub fn transition_rows(names: &parser::ast::TransitionNames, table: &Table) -> Vec<Parameter> {
    let rows = names.old_row.iter().chain(&names.new_row);
    let fields = rows.flat_map(|row| {
        table.columns.iter().map(|column| Variable::field(column.clone(), row.as_str()))
    });
    fields.map(|field| Parameter::of_variable(Arc::new(field), Value::Null)).collect()
}

/// The position of the innermost variable of that name.
pub fn find_variable(
    parameters: &[Parameter],
    qualifier: Option<&str>,
    name: &str,
) -> Option<usize> {
    let is_called = |variable: &Arc<Variable>| variable.is_called(qualifier, name);
    parameters.iter().rposition(|parameter| parameter.variable.as_ref().is_some_and(is_called))
}

/// The position of what `:name` stands for.
pub fn named_parameter(parameters: &[Parameter], name: &parser::ast::Ident) -> Option<usize> {
    let name = name.as_str();
    let is_named = |parameter: &Parameter| {
        parameter.name.as_ref().is_some_and(|declared| same_name(declared, name))
    };
    (find_variable(parameters, None, name))
        .or_else(|| parameters.iter().position(is_named))
        .or_else(|| {
            name.split_once('.')
                .and_then(|(row, field)| find_variable(parameters, Some(row), field))
        })
}

impl Parameter {
    /// The name of a value that a procedure has computed for a `?` of its dynamic SQL.
    pub const COMPUTED: &str = "?";

    pub fn declared(name: &str, value: Value, ty: DataType) -> Self {
        Self { name: Some(name.to_owned()), value, ty: Some(ty), variable: None }
    }

    pub fn of_variable(variable: Arc<Variable>, value: Value) -> Self {
        Self { name: None, value, ty: Some(variable.column.ty), variable: Some(variable) }
    }
}

/// Finds what a name in FROM stands for.
pub trait Objects {
    fn find(&self, database: Option<&str>, default_database: &str, name: &str) -> Result<Object>;

    /// The SQL functions that a call of this name may mean.
    fn functions(&self, _database: &str, _name: &str) -> &[Arc<Routine>] {
        &[]
    }

    /// If so, a write that updates or deletes its rows also gives their old values.
    fn has_triggers(&self, _table: &Table) -> bool {
        false
    }

    /// The `?` at this position stands where a value of this type would.
    fn note_marker(&self, _position: usize, _ty: DataType) {}

    /// The value of the parameter at this position has been put into the plan.
    fn note_parameter(&self, _position: usize) {}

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
    pub nullable: bool,
}
