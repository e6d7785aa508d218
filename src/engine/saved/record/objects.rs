//! Databases, views, macros and routines. Each of the last three is its text, with all that the
//! text left to the session that made it.

use amp::{RequestContext, SessionMode};
use bincode::{Decode, Encode};
use parser::ast;

use super::column_partitioning::ColumnPartitioningRecord;
use super::join_index::JoinIndexRecord;
use super::table::{ColumnRecord, TableRecord};
use crate::error::{Error, Result};
use crate::sql::catalog::{
    Authors, Database, Definition, Macro, Object, Right, Routine, View, Wildcard,
};

/// The creator, and the last to alter.
pub type AuthorsRecord = [Option<String>; 2];

#[derive(Encode, Decode)]
pub struct DatabaseRecord {
    name: String,
    owner: String,
    is_user: bool,
    /// PERM, SPOOL and TEMPORARY.
    limits: [Option<u64>; 3],
    fallback: bool,
    default_database: Option<String>,
    comment: Option<String>,
    authors: AuthorsRecord,
}

#[derive(Encode, Decode)]
pub struct ObjectRecord {
    database: String,
    name: String,
    comment: Option<String>,
    created: i64,
    authors: AuthorsRecord,
    kind: KindRecord,
}

#[derive(Encode, Decode)]
enum KindRecord {
    Table(Box<TableRecord>),
    /// With what each `*` stands for: its place, and each column's table and name.
    View(TextRecord, Vec<(u64, Vec<(String, String)>)>),
    Macro(TextRecord),
    ColumnPartitionedTable(Box<TableRecord>, ColumnPartitioningRecord),
    Routine(TextRecord, RoutineRecord),
    /// A table that is partitioned on the current date, with the moment that this stands for.
    ResolvedTable(i64, Box<TableRecord>, Option<ColumnPartitioningRecord>),
    /// With the moment that the current date stands for in its partitioning, if that uses it.
    JoinIndex(Option<i64>, Box<TableRecord>, JoinIndexRecord),
    /// A table, after the ids of its error table and of the rows of its paused load.
    Loading([Option<u32>; 2], Box<KindRecord>),
    /// Any object, after the privileges on it.
    Granted(Vec<RightRecord>, Box<KindRecord>),
}

#[derive(Encode, Decode)]
struct RightRecord {
    grantee: String,
    code: String,
    grantor: String,
    is_grantable: bool,
}

/// What a routine's text does not say.
#[derive(Encode, Decode)]
struct RoutineRecord {
    result: Option<ColumnRecord>,
    is_ansi: bool,
    is_enabled: bool,
    sequence: u64,
}

#[derive(Encode, Decode)]
struct TextRecord {
    /// The statement before the object's name, the name, and the rest.
    parts: [String; 3],
    default_database: String,
    /// A view's columns, or the parameters of a macro or a routine.
    columns: Vec<ColumnRecord>,
}

impl DatabaseRecord {
    pub fn of(database: &Database) -> Self {
        Self {
            name: database.name.clone(),
            owner: database.owner.clone(),
            is_user: database.is_user,
            limits: [database.perm_bytes, database.spool_bytes, database.temporary_bytes],
            fallback: database.fallback,
            default_database: database.default_database.clone(),
            comment: database.comment.clone(),
            authors: database.authors.names(),
        }
    }

    pub fn into_database(self) -> Database {
        let mut database = Database::new(&self.name, &self.owner);
        [database.perm_bytes, database.spool_bytes, database.temporary_bytes] = self.limits;
        (database.is_user, database.fallback) = (self.is_user, self.fallback);
        (database.default_database, database.comment) = (self.default_database, self.comment);
        database.authors = Authors::named(self.authors);
        database
    }
}

impl RightRecord {
    fn of(right: &Right) -> Self {
        let Right { grantee, code, grantor, is_grantable } = right.clone();
        Self { grantee, code, grantor, is_grantable }
    }

    fn into_right(self) -> Right {
        let Self { grantee, code, grantor, is_grantable } = self;
        Right { grantee, code, grantor, is_grantable }
    }
}

impl RoutineRecord {
    fn of(routine: &Routine) -> Self {
        Self {
            result: routine.result.as_ref().map(ColumnRecord::of),
            is_ansi: routine.mode == SessionMode::Ansi,
            is_enabled: routine.is_enabled,
            sequence: routine.sequence,
        }
    }

    fn into_routine(self, text: TextRecord) -> Result<Routine> {
        let TextRecord { parts: [before_name, name, after_name], default_database, columns } = text;
        let mut routine =
            Routine::new(Definition { before_name, name, after_name }, default_database)?;
        routine.parameters =
            columns.into_iter().map(ColumnRecord::into_column).collect::<Result<_>>()?;
        routine.result = self.result.map(ColumnRecord::into_column).transpose()?;
        routine.mode = if self.is_ansi { SessionMode::Ansi } else { SessionMode::Teradata };
        (routine.is_enabled, routine.sequence) = (self.is_enabled, self.sequence);
        Ok(routine)
    }
}

impl ObjectRecord {
    pub fn of(object: &Object) -> Self {
        let text = |text: &Definition, default_database: &str, columns: &[_]| TextRecord {
            parts: [&text.before_name, &text.name, &text.after_name].map(String::clone),
            default_database: default_database.to_owned(),
            columns: columns.iter().map(ColumnRecord::of).collect(),
        };
        let (created, kind) = match object {
            Object::Table(table) => {
                let record = TableRecord::of(table).into();
                let columns = table.layout.column_partitioning.as_ref();
                let kind = match (table.resolved_clock, columns.map(ColumnPartitioningRecord::of)) {
                    (clock, _) if let Some(index) = &table.join_index => {
                        KindRecord::JoinIndex(clock, record, JoinIndexRecord::of(index))
                    }
                    (Some(clock), columns) => KindRecord::ResolvedTable(clock, record, columns),
                    (None, Some(columns)) => KindRecord::ColumnPartitionedTable(record, columns),
                    (None, None) => KindRecord::Table(record),
                };
                let ids = [table.loading.error_table, table.loading.paused_rows];
                match ids.map(|id| id.map(|id| id.0)) {
                    [None, None] => (table.created, kind),
                    ids => (table.created, KindRecord::Loading(ids, kind.into())),
                }
            }
            Object::View(view) => {
                let wildcard = |star: &Wildcard| (star.offset as u64, star.columns.clone());
                let text = text(&view.text, &view.default_database, &view.described);
                let wildcards = view.wildcards.iter().map(wildcard).collect();
                (view.created, KindRecord::View(text, wildcards))
            }
            Object::Macro(body) => {
                let text = text(&body.text, &body.default_database, &body.parameters);
                (body.created, KindRecord::Macro(text))
            }
            Object::Routine(routine) => {
                let text = text(&routine.text, &routine.default_database, &routine.parameters);
                (routine.created, KindRecord::Routine(text, RoutineRecord::of(routine)))
            }
        };
        let kind = match &**object.rights() {
            [] => kind,
            rights => {
                KindRecord::Granted(rights.iter().map(RightRecord::of).collect(), kind.into())
            }
        };
        Self {
            database: object.database().to_owned(),
            name: object.name().to_owned(),
            comment: object.comment().map(str::to_owned),
            created,
            authors: object.authors().names(),
            kind,
        }
    }

    /// It looks at no other object, so objects can be read in any order.
    pub fn into_object(self, constants: &RequestContext) -> Result<Object> {
        let Self { database, name, comment, created, authors, kind } = self;
        if let KindRecord::Granted(rights, kind) = kind {
            let plain = Self { database, name, comment, created, authors, kind: *kind };
            let mut object = plain.into_object(constants)?;
            object.set_rights(rights.into_iter().map(RightRecord::into_right).collect());
            return Ok(object);
        }
        if let KindRecord::Loading(ids, kind) = kind {
            let plain = Self { database, name, comment, created, authors, kind: *kind };
            let mut object = plain.into_object(constants)?;
            if let Object::Table(table) = &mut object {
                let loading = &mut std::sync::Arc::make_mut(table).loading;
                [loading.error_table, loading.paused_rows] = ids.map(|id| id.map(amp::TableId));
            }
            return Ok(object);
        }
        let authors = Authors::named(authors);
        let table = |record: TableRecord,
                     columns: Option<ColumnPartitioningRecord>,
                     constants: RequestContext| {
            let mut table = record.into_table(database.clone(), name.clone(), &constants)?;
            (table.comment, table.created, table.authors) =
                (comment.clone(), created, authors.clone());
            if let Some(columns) = columns {
                std::sync::Arc::make_mut(&mut table.layout).column_partitioning =
                    Some(columns.into_partitioning(table.columns.len())?);
            }
            Ok(Object::Table(table.into()))
        };
        let (record, wildcards) = match kind {
            KindRecord::Table(record) => return table(*record, None, constants.clone()),
            KindRecord::ColumnPartitionedTable(record, columns) => {
                return table(*record, Some(columns), constants.clone());
            }
            KindRecord::ResolvedTable(clock, record, columns) => {
                return table(*record, columns, constants.at(clock));
            }
            KindRecord::JoinIndex(clock, record, definition) => {
                let constants =
                    &clock.map_or_else(|| constants.clone(), |clock| constants.at(clock));
                let mut table = record.into_table(database, name, constants)?;
                (table.comment, table.created, table.authors) = (comment, created, authors);
                table.join_index = Some(definition.into_definition(&table, constants)?.into());
                return Ok(Object::Table(table.into()));
            }
            KindRecord::Loading(..) | KindRecord::Granted(..) => {
                return Err(Error::internal("an object is not unwrapped"));
            }
            KindRecord::View(record, wildcards) => (record, wildcards),
            KindRecord::Macro(record) => (record, Vec::new()),
            KindRecord::Routine(text, record) => {
                let mut routine = record.into_routine(text)?;
                (routine.database, routine.name, routine.comment) = (database, name, comment);
                (routine.created, routine.authors) = (created, authors);
                return Ok(Object::Routine(routine.into()));
            }
        };
        let TextRecord { parts: [before_name, written, after_name], default_database, columns } =
            record;
        let columns = columns.into_iter().map(ColumnRecord::into_column).collect::<Result<_>>()?;
        let text = Definition { before_name, name: written, after_name };
        let source = text.statement();
        let request = parser::stored::parse_request(&source)?;
        let definition = request.statements.first().and_then(|statement| match &statement.kind {
            ast::StatementKind::Definition(definition) => Some(&**definition),
            _ => None,
        });
        match definition {
            Some(ast::Definition::CreateView(create)) => {
                let wildcard = |(offset, columns)| Wildcard { offset: offset as usize, columns };
                let view = View {
                    database,
                    name,
                    described: columns,
                    wildcards: wildcards.into_iter().map(wildcard).collect(),
                    comment,
                    created,
                    authors,
                    ..View::new(create, text, default_database)
                };
                Ok(Object::View(view.into()))
            }
            Some(ast::Definition::CreateMacro(create)) => {
                let body = Macro::new(create, (&source, &request.hints), text, default_database);
                let body = Macro {
                    database,
                    name,
                    parameters: columns,
                    comment,
                    created,
                    authors,
                    ..body
                };
                Ok(Object::Macro(body.into()))
            }
            _ => Err(Error::syntax(format!("the text of {name} makes no view or macro"))),
        }
    }
}
