//! A table's definition, with every default resolved. Its expressions are text, and are bound to
//! its own columns as it is read.

use std::sync::Arc;

use amp::step::Check;
use amp::{
    ColumnLayout, DataType, Expr, Identity, IndexId, IndexLayout, KeyLayout, Placement,
    RequestContext, SortOrder, TableId, TableLayout,
};
use bincode::{Decode, Encode};
use parser::ast;

use super::statistics::{StatisticsRecord, ValueRecord, records, values};
use crate::error::{Error, Result};
use crate::sql::bind;
use crate::sql::catalog::{
    CheckConstraint, Column, ForeignKey, Generated, Index, IndexKind, KeyConstraint, OnCommit,
    SessionRules, Sql, Statistics, Table, TableKind,
};

#[derive(Encode, Decode)]
pub struct TableRecord {
    id: u32,
    /// For a global temporary table, whether a commit leaves its rows.
    preserves_temporary_rows: Option<bool>,
    is_set: bool,
    fallback: bool,
    block_bytes: u32,
    columns: Vec<(ColumnRecord, StorageRecord)>,
    primary: KeyRecord,
    partitioning: Vec<String>,
    indexes: Vec<IndexRecord>,
    checks: Vec<CheckRecord>,
    foreign_keys: Vec<ForeignKeyRecord>,
    options: Vec<String>,
    statistics: StatisticsRecord,
    /// Those from which its rows were generated.
    source_statistics: Option<StatisticsRecord>,
    altered: i64,
}

#[derive(Encode, Decode)]
pub struct ColumnRecord {
    name: String,
    #[bincode(with_serde)]
    ty: DataType,
    nullable: bool,
    default: Option<String>,
    format: Option<String>,
    title: Option<String>,
    uppercase: bool,
    /// For an identity column, whether it is GENERATED ALWAYS.
    is_always_generated: Option<bool>,
    comment: Option<String>,
    compress: Option<Vec<String>>,
    options: Vec<String>,
}

/// What the AMPs know of a column besides its type.
#[derive(Encode, Decode)]
struct StorageRecord {
    compress: Option<Vec<ValueRecord>>,
    identity: Option<IdentityRecord>,
}

#[derive(Encode, Decode)]
struct IdentityRecord {
    start: i64,
    increment: i64,
    min: Option<i128>,
    max: Option<i128>,
    cycle: bool,
}

#[derive(Encode, Decode)]
struct KeyRecord {
    name: Option<String>,
    /// If it enforces a constraint, whether that is the PRIMARY KEY.
    is_primary_key: Option<bool>,
    hash_columns: Vec<usize>,
    /// Each with whether it descends, and whether NULLs come first.
    order_columns: Vec<(usize, bool, bool)>,
    unique: bool,
}

#[derive(Encode, Decode)]
struct IndexRecord {
    id: u32,
    kind: IndexKindRecord,
    key: KeyRecord,
    included: Vec<usize>,
    /// Whether ORDER BY says VALUES rather than HASH, and of which key column.
    ordering: Option<(bool, usize)>,
    alias: Option<String>,
    condition: Option<String>,
}

#[derive(Encode, Decode)]
enum IndexKindRecord {
    Usi,
    Nusi,
    Ordered,
    Join,
    /// A NUSI whose rows lie as its ORDER BY says. Those of `Nusi` lie by hash, whatever it says.
    ReorderedNusi,
}

#[derive(Encode, Decode)]
struct CheckRecord {
    name: Option<String>,
    column: Option<usize>,
    condition: String,
    /// The rules of the session that made it.
    is_ansi: bool,
    casespecific: bool,
    has_integer_dates: bool,
    user: String,
    database: String,
}

#[derive(Encode, Decode)]
struct ForeignKeyRecord {
    name: Option<String>,
    columns: Vec<usize>,
    parent: u32,
    parent_columns: Vec<usize>,
    checked: bool,
}

fn text_of(sql: &Sql<ast::Expr>) -> String {
    sql.text.clone()
}

fn parsed(text: String) -> Result<Sql<ast::Expr>> {
    Ok(Sql { ast: parser::stored::parse_expression(&text)?, text })
}

fn all_parsed(texts: Vec<String>) -> Result<Vec<Sql<ast::Expr>>> {
    texts.into_iter().map(parsed).collect()
}

impl TableRecord {
    pub fn of(table: &Table) -> Self {
        let layout = &table.layout;
        let columns = table.columns.iter().map(ColumnRecord::of);
        let foreign_key = |key: &ForeignKey| {
            let ForeignKey { name, columns, parent, parent_columns, checked } = key.clone();
            ForeignKeyRecord { name, columns, parent: parent.0, parent_columns, checked }
        };
        Self {
            id: layout.id.0,
            preserves_temporary_rows: match table.kind {
                TableKind::GlobalTemporary(on_commit) => Some(on_commit == OnCommit::PreserveRows),
                _ => None,
            },
            is_set: layout.is_set,
            fallback: layout.fallback,
            block_bytes: layout.block_bytes,
            columns: columns.zip(layout.columns.iter().map(StorageRecord::of)).collect(),
            primary: KeyRecord::of(&layout.primary, &table.primary_name, table.primary_constraint),
            partitioning: table.partitioning.iter().map(text_of).collect(),
            indexes: table.indexes.iter().zip(&layout.indexes).map(IndexRecord::of).collect(),
            checks: table.checks.iter().map(CheckRecord::of).collect(),
            foreign_keys: table.foreign_keys.iter().map(foreign_key).collect(),
            options: table.options.clone(),
            statistics: (&table.statistics).into(),
            source_statistics: table.statistics.source.as_deref().map(Into::into),
            altered: table.altered,
        }
    }

    pub fn into_table(
        self,
        database: String,
        name: String,
        constants: &RequestContext,
    ) -> Result<Table> {
        let (mut columns, mut column_layouts) = (Vec::new(), Vec::new());
        for (column, storage) in self.columns {
            let column = column.into_column()?;
            column_layouts.push(storage.into_layout(&column));
            columns.push(column);
        }
        let indexes = self.indexes.into_iter().map(IndexRecord::into_index);
        let (indexes, index_layouts) = indexes.collect::<Result<(Vec<_>, Vec<_>)>>()?;
        let (primary, primary_name, primary_constraint) = self.primary.into_key();
        let mut layout = TableLayout {
            id: TableId(self.id),
            label: format!("{database}.{name}"),
            columns: column_layouts,
            primary,
            indexes: index_layouts,
            is_set: self.is_set,
            fallback: self.fallback,
            block_bytes: self.block_bytes,
            column_partitioning: None,
        };
        let kind = match self.preserves_temporary_rows {
            None => TableKind::Permanent,
            Some(true) => TableKind::GlobalTemporary(OnCommit::PreserveRows),
            Some(false) => TableKind::GlobalTemporary(OnCommit::DeleteRows),
        };
        let foreign_key = |ForeignKeyRecord { name, columns, parent, parent_columns, checked }| {
            ForeignKey { name, columns, parent: TableId(parent), parent_columns, checked }
        };
        let source = self.source_statistics.map(|source| Arc::new(source.into()));
        let mut table = Table {
            columns,
            primary_name,
            primary_constraint,
            indexes,
            checks: self.checks.into_iter().map(CheckRecord::into_check).collect::<Result<_>>()?,
            foreign_keys: self.foreign_keys.into_iter().map(foreign_key).collect(),
            partitioning: all_parsed(self.partitioning)?,
            options: self.options,
            statistics: Statistics { source, ..self.statistics.into() },
            ..Table::new(database, name, kind, Arc::new(layout.clone()), self.altered)
        };
        bind::stored_table_expressions(constants, &mut table, &mut layout)
            .map_err(Error::unplaced)?;
        Ok(Table { layout: Arc::new(layout), ..table })
    }
}

impl ColumnRecord {
    pub fn of(column: &Column) -> Self {
        Self {
            name: column.name.to_string(),
            ty: column.ty,
            nullable: column.nullable,
            default: column.default.as_ref().map(text_of),
            format: column.format.as_deref().map(str::to_owned),
            title: column.title.as_deref().map(str::to_owned),
            uppercase: column.uppercase,
            is_always_generated: column.identity.map(|generated| generated == Generated::Always),
            comment: column.comment.clone(),
            compress: column.compress.as_ref().map(|list| list.iter().map(text_of).collect()),
            options: column.options.clone(),
        }
    }

    pub fn into_column(self) -> Result<Column> {
        let generated = |always| if always { Generated::Always } else { Generated::ByDefault };
        Ok(Column {
            name: self.name.into(),
            ty: self.ty,
            nullable: self.nullable,
            default: self.default.map(parsed).transpose()?,
            format: self.format.map(Into::into),
            title: self.title.map(Into::into),
            uppercase: self.uppercase,
            identity: self.is_always_generated.map(generated),
            comment: self.comment,
            compress: self.compress.map(all_parsed).transpose()?,
            options: self.options,
        })
    }
}

impl StorageRecord {
    fn of(layout: &ColumnLayout) -> Self {
        let identity = |Identity { start, increment, min, max, cycle }| IdentityRecord {
            start,
            increment,
            min,
            max,
            cycle,
        };
        Self {
            compress: layout.compress.as_ref().map(records),
            identity: layout.identity.map(identity),
        }
    }

    fn into_layout(self, column: &Column) -> ColumnLayout {
        let identity = |IdentityRecord { start, increment, min, max, cycle }| Identity {
            start,
            increment,
            min,
            max,
            cycle,
        };
        ColumnLayout {
            label: column.name.to_string(),
            ty: column.ty,
            nullable: column.nullable,
            compress: self.compress.map(values),
            identity: self.identity.map(identity),
        }
    }
}

impl KeyRecord {
    fn of(key: &KeyLayout, name: &Option<String>, constraint: Option<KeyConstraint>) -> Self {
        let ordering =
            |&(column, order): &(usize, SortOrder)| (column, order.descending, order.nulls_first);
        Self {
            name: name.clone(),
            is_primary_key: constraint.map(|kind| kind == KeyConstraint::PrimaryKey),
            hash_columns: key.hash_columns.clone(),
            order_columns: key.order_columns.iter().map(ordering).collect(),
            unique: key.unique,
        }
    }

    fn into_key(self) -> (KeyLayout, Option<String>, Option<KeyConstraint>) {
        let ordering =
            |(column, descending, nulls_first)| (column, SortOrder { descending, nulls_first });
        let constraint = self.is_primary_key.map(|is_primary_key| match is_primary_key {
            true => KeyConstraint::PrimaryKey,
            false => KeyConstraint::Unique,
        });
        let key = KeyLayout {
            partitioning: Vec::new(),
            hash_columns: self.hash_columns,
            order_columns: self.order_columns.into_iter().map(ordering).collect(),
            unique: self.unique,
        };
        (key, self.name, constraint)
    }
}

impl IndexRecord {
    fn of((index, layout): (&Index, &IndexLayout)) -> Self {
        Self {
            id: index.id.0,
            kind: match index.kind {
                IndexKind::Usi => IndexKindRecord::Usi,
                IndexKind::Nusi if layout.reordered_key.is_some() => IndexKindRecord::ReorderedNusi,
                IndexKind::Nusi => IndexKindRecord::Nusi,
                IndexKind::Ordered => IndexKindRecord::Ordered,
                IndexKind::Join => IndexKindRecord::Join,
            },
            key: KeyRecord::of(&layout.key, &index.name, index.constraint),
            included: layout.included.clone(),
            ordering: index.ordering.map(|(by, column)| (by == "VALUES", column)),
            alias: index.alias.clone(),
            condition: index.condition.as_ref().map(text_of),
        }
    }

    fn into_index(self) -> Result<(Index, IndexLayout)> {
        let (kind, placement) = match self.kind {
            IndexKindRecord::Usi => (IndexKind::Usi, Placement::Global),
            IndexKindRecord::Nusi | IndexKindRecord::ReorderedNusi => {
                (IndexKind::Nusi, Placement::Local)
            }
            IndexKindRecord::Ordered => (IndexKind::Ordered, Placement::Global),
            IndexKindRecord::Join => (IndexKind::Join, Placement::Global),
        };
        let (id, (key, name, constraint)) = (IndexId(self.id), self.key.into_key());
        let is_reordered = matches!(self.kind, IndexKindRecord::ReorderedNusi);
        let reordered_key = (self.ordering)
            .filter(|(_, at)| is_reordered && *at < key.hash_columns.len())
            .map(|(by_values, at)| key.led_by(at, by_values));
        let ordering = self
            .ordering
            .map(|(by_values, column)| (if by_values { "VALUES" } else { "HASH" }, column));
        let condition = self.condition.map(parsed).transpose()?;
        let index = Index { id, name, kind, constraint, ordering, alias: self.alias, condition };
        Ok((
            index,
            IndexLayout {
                id,
                placement,
                key,
                reordered_key,
                included: self.included,
                condition: None,
            },
        ))
    }
}

impl CheckRecord {
    fn of(check: &CheckConstraint) -> Self {
        let SessionRules { is_ansi, casespecific, has_integer_dates, user, database } =
            check.rules.clone().unwrap_or_default();
        Self {
            name: check.name.clone(),
            column: check.column,
            condition: text_of(&check.condition),
            is_ansi,
            casespecific,
            has_integer_dates,
            user,
            database,
        }
    }

    fn into_check(self) -> Result<CheckConstraint> {
        let Self { is_ansi, casespecific, has_integer_dates, user, database, .. } = self;
        let rules = SessionRules { is_ansi, casespecific, has_integer_dates, user, database };
        Ok(CheckConstraint {
            name: self.name,
            column: self.column,
            condition: parsed(self.condition)?,
            rules: Some(rules),
            check: Check { condition: Expr::boolean(true), label: String::new() },
        })
    }
}
