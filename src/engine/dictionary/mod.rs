//! The data dictionary: what names mean to the binder, and what HELP, SHOW and the DBC views tell
//! of them.

pub mod calendar;
mod codes;
mod column_partitions;
mod dbc;
mod help;
mod listing;
mod locking;
mod routines;
mod show;

use std::cell::RefCell;
use std::sync::Arc;

use amp::{DataType, TextType, Value};
use parser::ast;

pub use help::{help, settings_listing};
pub use locking::modifiers;
pub use show::{compress_list, foreign_key, index_text, object_text};

use crate::engine::dispatch::{Dispatcher, PlanContext, Purpose};
use crate::engine::outcome::{Response, StatementKind};
use crate::error::{Code, Error, Result};
use crate::sql::bind;
use crate::sql::catalog::{
    Column, DBC, Object, Routine, SessionCatalog, Table, TableKind, same_name,
};
use crate::sql::settings::DateForm;
use dbc::DbcView;

/// Resolves the names of one statement, and remembers what they named.
pub struct Names<'a> {
    context: PlanContext<'a>,
    used: RefCell<Vec<Object>>,
    /// The database and the name of what was not found.
    missing: RefCell<Option<(String, String)>>,
    marker_types: RefCell<Vec<(usize, DataType)>>,
    is_recorded: bool,
}

impl<'a> Names<'a> {
    pub fn new(context: PlanContext<'a>) -> Self {
        let (used, missing, marker_types) = Default::default();
        Self { context, used, missing, marker_types, is_recorded: true }
    }

    /// For binding that is no part of the statement's plan.
    pub fn unrecorded(context: PlanContext<'a>) -> Self {
        Self { is_recorded: false, ..Self::new(context) }
    }

    pub fn binder(&self) -> bind::Context<'_> {
        let context = self.context;
        bind::Context {
            objects: self,
            database: context
                .statement
                .scope
                .database
                .unwrap_or(context.catalog.default_database()),
            settings: context.statement.settings,
            request: &context.statement.constants,
            user: context.catalog.user(),
            session_id: context.statement.origin.session,
            query_band: context.statement.origin.band.as_deref().unwrap_or_default(),
            parameters: context.statement.scope.parameters,
            transition_tables: context.statement.scope.transition_tables,
            strict: context.statement.strict,
            is_restoring: context.statement.purpose == Purpose::Restore,
        }
    }

    /// The positions of `?` markers, each with the type that its place suggests.
    pub fn into_marker_types(self) -> Vec<(usize, DataType)> {
        self.marker_types.into_inner()
    }

    pub fn into_used(self) -> Vec<Object> {
        self.used.into_inner()
    }
}

impl bind::Objects for Names<'_> {
    fn find(
        &self,
        database: Option<&str>,
        default_database: &str,
        name: &str,
    ) -> Result<bind::Object> {
        let resolved = self.context.catalog.resolve_from(default_database, database, name);
        if resolved.is_err() && same_name(database.unwrap_or(default_database), DBC) {
            self.context.statement.consulted.borrow_mut().has_current_state = true;
            return Ok(bind::Object::Virtual(dbc_view(name)?.table()));
        }
        let object = resolved.inspect_err(|_| {
            self.missing.replace(Some((database.unwrap_or(default_database).into(), name.into())));
        })?;
        self.used.borrow_mut().push(object.clone());
        match object {
            Object::Table(table) => {
                table.check_is_table().map(|()| bind::Object::Table(Arc::clone(table)))
            }
            Object::View(view) => Ok(bind::Object::View(Arc::clone(view))),
            Object::Macro(_) | Object::Routine(_) => Err(object.is_not("table or view")),
        }
    }

    fn functions(&self, database: &str, name: &str) -> &[Arc<Routine>] {
        self.context.catalog.functions(database, name)
    }

    fn has_triggers(&self, table: &Table) -> bool {
        !self.context.catalog.triggers(table).is_empty()
    }

    fn note_marker(&self, position: usize, ty: DataType) {
        self.marker_types.borrow_mut().push((position, ty));
    }

    fn note_parameter(&self, position: usize) {
        if self.is_recorded {
            self.context.statement.consulted.borrow_mut().parameters.push(position);
        }
    }

    fn virtual_rows(
        &self,
        table: &str,
        columns: &[&str],
        sought: &[bind::SoughtColumn],
    ) -> Vec<Vec<Value>> {
        DbcView::named(table)
            .map(|view| view.rows(self.context, columns, sought))
            .unwrap_or_default()
    }
}

fn dbc_view(name: &str) -> Result<DbcView> {
    DbcView::named(name).ok_or_else(|| {
        Error::new(Code::NoSuchObject, format!("Object 'DBC.{name}' does not exist."))
            .with_hint("HELP DATABASE DBC lists the views that ampsim has.")
            .suggesting(name, dbc_view_names())
    })
}

pub fn dbc_view_names() -> impl Iterator<Item = &'static str> {
    DbcView::all().map(DbcView::name)
}

/// For binding that runs nothing.
pub fn with_binder<T>(
    dispatcher: &Dispatcher,
    bind: impl FnOnce(&bind::Context, &SessionCatalog) -> Result<T>,
) -> Result<T> {
    bind(&Names::new(dispatcher.planning()).binder(), dispatcher.catalog)
}

/// Binds what is about to be planned, and makes ready the tables that it names.
pub fn bind_to_run<T>(
    dispatcher: &mut Dispatcher,
    bind: impl FnOnce(&bind::Context) -> Result<T>,
) -> Result<T> {
    let names = Names::new(dispatcher.planning());
    let bound = bind(&names.binder());
    let mut assumed = Vec::new();
    let (used, missing) = (names.used.into_inner(), names.missing.into_inner());
    check_settled(dispatcher, &used)?;
    if let Some((database, name)) = &missing {
        dispatcher.check_definition_is_settled(database, name)?;
    }
    let bound = bound?;
    used.iter().filter_map(Object::as_table).try_for_each(|table| table.check_not_loading())?;
    used.iter().for_each(|object| dispatcher.note_use(object));
    for object in &used {
        if let Object::View(view) = object {
            let database = Some(&*view.default_database);
            let of_view = modifiers(dispatcher.planning(), &view.locks, database);
            dispatcher.modifiers.extend(of_view.map_err(Error::unplaced)?);
        }
    }
    for table in used.iter().filter_map(Object::as_table) {
        if table.kind == TableKind::System {
            dispatcher.fill_for_free(table, calendar::rows)?;
        } else if table.statistics.assumed && dispatcher.row_count(table) == 0 {
            let name = table.qualified_name();
            if !assumed.contains(&name) {
                assumed.push(name);
            }
        }
    }
    if dispatcher.statement.runs_steps() {
        assumed.iter().for_each(|name| {
            dispatcher.warn(format!("{name} holds no rows: its statistics are assumed."))
        });
    } else if !assumed.is_empty() {
        let tables = assumed.join(", ");
        dispatcher.notify(format!(
            "Every figure is an estimate, from the assumed statistics of {tables}."
        ));
    }
    dispatcher.statement.consulted.get_mut().objects = used;
    Ok(bound)
}

/// What another transaction is defining may yet make a statement's binding right, or wrong.
pub fn check_settled(dispatcher: &mut Dispatcher, used: &[Object]) -> Result<()> {
    let is_shared = |object: &&Object| !object.as_table().is_some_and(|table| table.is_volatile());
    let mut shared = used.iter().filter(is_shared);
    shared.try_for_each(|object| {
        dispatcher.check_definition_is_settled(object.database(), object.name())
    })
}

/// SHOW TABLE, VIEW, MACRO or JOIN INDEX.
pub fn show_object(
    context: PlanContext,
    kind: ast::ObjectKind,
    name: &ast::ObjectName,
) -> Result<Response> {
    let catalog = context.catalog;
    let text = match kind {
        _ if name.database.as_ref().is_some_and(|database| database.is(DBC)) => {
            let view = dbc_view(name.name.as_str()).map_err(|error| error.at(name.span()))?.name();
            return Err(Error::unsupported("SHOW of a DBC view")
                .with_hint(format!("HELP VIEW DBC.{view} lists its columns.")));
        }
        ast::ObjectKind::JoinIndex if let Ok((table, index)) = catalog.join_index_named(name) => {
            show::index_text(table, index)
        }
        kind => definition(context, catalog.object_of_kind(kind, name)?),
    };
    Ok(Response::text(StatementKind::Show, text))
}

/// The definition of each object that a statement used: tables, then views, the innermost first.
pub fn show_used(context: PlanContext, mut used: Vec<Object>) -> Response {
    let tables: Vec<Object> = used.extract_if(.., |object| object.as_table().is_some()).collect();
    let mut texts: Vec<String> = Vec::new();
    for text in tables.iter().chain(used.iter().rev()).map(|object| definition(context, object)) {
        if !texts.contains(&text) {
            texts.push(text);
        }
    }
    Response::text(StatementKind::Show, texts.join("\n\n"))
}

/// The text that would make the object again in this session, whose DATEFORM may not be that of its
/// columns.
fn definition(context: PlanContext, object: &Object) -> String {
    let (Object::Table(table), DateForm::Integer) = (object, context.statement.settings.dateform)
    else {
        return show::object_text(context.catalog, object);
    };
    let mut table = Table::clone(table);
    for column in table.columns.iter_mut().filter(|column| column.ty == DataType::Date) {
        column.format.get_or_insert_with(|| DataType::Date.default_format().into());
    }
    show::object_text(context.catalog, &Object::Table(Arc::new(table)))
}

/// The columns of a table that would hold the query's rows, under `names` if there are any.
pub fn describe_query(
    binder: &bind::Context,
    query: &ast::Query,
    names: &[String],
) -> Result<Vec<Column>> {
    let results = bind::query(binder, query)?.columns;
    if !names.is_empty() && names.len() != results.len() {
        let message =
            format!("The view names {} columns, but its query has {}.", names.len(), results.len());
        return Err(Error::new(Code::InvalidDefinition, message));
    }
    let column = |(position, result): (usize, bind::ResultColumn)| {
        // The types of NULL and of '' are not types that a column can be declared with.
        let ty = match result.ty {
            DataType::Null => DataType::Integer,
            DataType::Text(text) => DataType::Text(TextType { length: text.length.max(1), ..text }),
            ty => ty,
        };
        let name = names.get(position).map_or(&*result.name, String::as_str);
        Column { format: result.format, ..Column::new(name, ty) }
    };
    Ok(results.into_iter().enumerate().map(column).collect())
}
