//! What one statement gives back: rows, or a count of the rows that it changed.

use amp::{Batch, DataType, Value};

use super::{Cell, Column};

/// The result of one statement of a request.
#[derive(Clone, Debug)]
pub struct Response {
    pub(crate) kind: StatementKind,
    pub(crate) columns: Vec<Column>,
    pub(crate) batches: Vec<Batch>,
    pub(crate) activity_count: u64,
    pub(crate) changes: RowChanges,
}

/// The rows that a statement changed, by the kind of change. Only a MERGE makes more than one kind.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct RowChanges {
    pub inserted: u64,
    pub updated: u64,
    pub deleted: u64,
    /// The last number that an identity column gave.
    pub generated_key: Option<i128>,
}

impl std::ops::AddAssign for RowChanges {
    fn add_assign(&mut self, other: Self) {
        self.inserted += other.inserted;
        self.updated += other.updated;
        self.deleted += other.deleted;
        self.generated_key = other.generated_key.or(self.generated_key);
    }
}

macro_rules! statement_kinds {
    ($($kind:ident $name:literal $banner:literal,)*) => {
        /// What a statement did.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum StatementKind {
            $(#[doc = $banner] $kind,)*
        }

        impl StatementKind {
            /// As the query log's `StatementType` has it.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$kind => $name,)*
                }
            }

            /// The sentence with which BTEQ reports it.
            pub fn banner(self) -> &'static str {
                match self {
                    $(Self::$kind => $banner,)*
                }
            }
        }
    };
}

statement_kinds! {
    Select "Select" "Query completed.",
    Insert "Insert" "Insert completed.",
    Update "Update" "Update completed.",
    Delete "Delete" "Delete completed.",
    Merge "Merge Into" "Merge completed.",
    Explain "Explain" "Help information returned.",
    Help "Help" "Help information returned.",
    Show "Show" "Text of DDL statement returned.",
    CreateTable "Create Table" "Table has been created.",
    AlterTable "Alter Table" "Table has been modified.",
    DropTable "Drop Table" "Table has been dropped.",
    CreateIndex "Create Index" "Index has been created.",
    DropIndex "Drop Index" "Index has been dropped.",
    CreateView "Create View" "View has been created.",
    ReplaceView "Replace View" "View has been replaced.",
    DropView "Drop View" "View has been dropped.",
    CreateMacro "Create Macro" "Macro has been created.",
    ReplaceMacro "Replace Macro" "Macro has been replaced.",
    DropMacro "Drop Macro" "Macro has been dropped.",
    Call "Call" "Procedure has been executed.",
    CreateProcedure "Create Procedure" "Procedure has been created.",
    ReplaceProcedure "Replace Procedure" "Procedure has been replaced.",
    DropProcedure "Drop Procedure" "Procedure has been dropped.",
    CreateFunction "Create Function" "Function has been created.",
    ReplaceFunction "Replace Function" "Function has been replaced.",
    DropFunction "Drop Function" "Function has been dropped.",
    CreateTrigger "Create Trigger" "Trigger has been created.",
    ReplaceTrigger "Replace Trigger" "Trigger has been replaced.",
    DropTrigger "Drop Trigger" "Trigger has been dropped.",
    AlterRoutine "Alter" "Object has been altered.",
    CreateDatabase "Create Database" "Database has been created.",
    CreateUser "Create User" "User has been created.",
    ModifyDatabase "Modify Database" "Database/User has been modified.",
    DeleteDatabase "Delete Database" "Tables, views, and macros have been dropped.",
    DropDatabase "Drop Database" "Database/User has been dropped.",
    Rename "Rename" "Object has been renamed.",
    Comment "Comment Set" "Comment has been set.",
    Grant "Grant" "Grant accepted.",
    Revoke "Revoke" "Revoke accepted.",
    CollectStatistics "Collect Statistics" "Update completed.",
    DropStatistics "Drop Statistics" "Update completed.",
    BeginTransaction "Begin Transaction" "Begin transaction accepted.",
    EndTransaction "End Transaction" "End transaction accepted.",
    Commit "Commit Work" "COMMIT done.",
    Rollback "Rollback" "ROLLBACK done.",
    Database "Database" "New default database accepted.",
    Set "Set Session" "Setting accepted.",
    Accepted "Null" "Statement accepted.",
    AmpDown "AMP Down" "The AMP is down.",
    AmpUp "AMP Up" "The AMP has recovered.",
    Reconfigure "Reconfig" "Reconfiguration completed.",
}

/// Rows that the Parsing Engine has of its own, such as those of HELP or of a DBC view.
#[derive(Clone, Debug, Default)]
pub(crate) struct Listing {
    pub columns: Vec<(String, DataType)>,
    pub rows: Vec<Vec<Value>>,
}

impl Response {
    /// What the statement did.
    pub fn kind(&self) -> StatementKind {
        self.kind
    }

    /// Empty unless the statement returns rows.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The rows, in order. They are held in columns, and each becomes cells only as it is reached.
    pub fn rows(&self) -> impl Iterator<Item = Vec<Cell>> + '_ {
        self.rows_from(0)
    }

    /// The same, without the first `skipped`.
    pub fn rows_from(&self, skipped: usize) -> impl Iterator<Item = Vec<Cell>> + '_ {
        self.batches_from(skipped).flat_map(move |(batch, first)| {
            (first..batch.rows).map(move |row| {
                let values = batch.columns.iter().map(|column| column.value(row));
                values
                    .zip(&self.columns)
                    .map(|(value, column)| Cell::new(value, column.ty))
                    .collect()
            })
        })
    }

    /// The rows that the statement returned or changed.
    pub fn activity_count(&self) -> u64 {
        self.activity_count
    }

    /// The batches that have rows past the first `skipped`, each with the first such row.
    pub(crate) fn batches_from(&self, mut skipped: usize) -> impl Iterator<Item = (&Batch, usize)> {
        self.batches.iter().filter_map(move |batch| {
            let first = skipped.min(batch.rows);
            skipped -= first;
            (first < batch.rows).then_some((batch, first))
        })
    }

    /// The number that the table's identity column gave to the last row that took one from this
    /// statement. The rows that its triggers inserted do not count.
    pub fn generated_key(&self) -> Option<i128> {
        self.changes.generated_key
    }

    pub(crate) fn done(kind: StatementKind, activity_count: u64) -> Self {
        Self {
            kind,
            columns: Vec::new(),
            batches: Vec::new(),
            activity_count,
            changes: RowChanges::default(),
        }
    }

    pub(crate) fn listing(kind: StatementKind, Listing { columns, rows }: Listing) -> Self {
        let column = |(name, ty): (String, _)| Column {
            name: name.into(),
            title: None,
            ty,
            format: None,
            nullable: true,
        };
        let batches = vec![Batch::from_rows(columns.len(), &rows)];
        Self {
            columns: columns.into_iter().map(column).collect(),
            batches,
            ..Self::done(kind, rows.len() as u64)
        }
    }

    /// One row of one column, which may hold many lines.
    pub(crate) fn text(kind: StatementKind, text: String) -> Self {
        let columns = vec![("Request Text".to_owned(), DataType::TEXT)];
        Self::listing(kind, Listing { columns, rows: vec![vec![text.into()]] })
    }
}
