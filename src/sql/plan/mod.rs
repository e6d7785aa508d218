//! The logical plan: what a request computes, with names resolved and every expression typed.
//!
//! The binder builds it, the rewrites simplify it, and the optimizer turns it into steps. A column
//! has one [`ColumnId`] in the whole request, so operators can move without renumbering anything.

mod build;
mod changed_rows;
mod columns;
mod conditions;
mod properties;
mod walk;

use std::sync::Arc;

use amp::step::{Adjustment, Check, DuplicateRows, JoinKind, Sampling, Series};
use amp::{AggregateCall, Expr, Field, WindowCall};

pub use changed_rows::{ChangedRows, Sequel};
pub use columns::{ColumnId, ColumnSet, Columns};
pub use conditions::{Equality, compares_as_grouped, is_risky, reads_any, reads_only, uncast};
pub use properties::can_be_null;
pub use walk::deeper;

use crate::sql::catalog::Table;

pub type Scalar = Expr<ColumnId>;
pub type SortKey = amp::step::SortKey<ColumnId>;

/// One bound SELECT, INSERT, UPDATE, DELETE or MERGE.
#[derive(Clone, Debug)]
pub struct Request {
    pub columns: Columns,
    /// Plans that are computed once, into a spool, when first read. Each may read those before it.
    pub shared: Vec<(SharedId, Rows)>,
    pub body: Body,
}

#[derive(Clone, Debug)]
pub enum Body {
    /// A `Sort` at the top of the plan, under any limit and projection, orders the answer.
    Query(Rows),
    /// Run in order. A MERGE has several, which read one shared plan.
    Writes(Vec<Write>),
}

/// A plan, and which of its columns are wanted in which order. A column may be wanted twice.
#[derive(Clone, Debug)]
pub struct Rows {
    pub plan: Plan,
    pub columns: Vec<ColumnId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SharedId(pub u32);

#[derive(Clone, Debug)]
pub struct Write {
    pub table: Arc<Table>,
    /// Laid out as the change needs them, and already of the columns' types.
    pub rows: Rows,
    pub change: Change,
    pub checks: Vec<Check>,
    /// It is a WHEN clause of a MERGE.
    pub is_merge: bool,
    pub kept: KeptRows,
}

/// What triggers need of the rows that a write changes.
#[derive(Clone, Debug, Default)]
pub struct KeptRows {
    /// The transition tables that take them, as they were and as they are.
    pub old: Option<Arc<Table>>,
    pub new: Option<Arc<Table>>,
    /// The new rows are the request's answer.
    pub returns_new: bool,
}

#[derive(Clone, Debug)]
pub enum Change {
    /// Every column of the table; NULL asks for the next number of an identity column.
    Insert { duplicates: DuplicateRows },
    /// The table's locator, then a new value for each of `columns`.
    Update { columns: Vec<usize> },
    /// The table's locator.
    Delete,
    /// Every column of a join index.
    Adjust(Adjustment),
}

#[derive(Clone, Debug)]
pub enum Plan {
    Scan(Scan),
    /// Rows of expressions that name no column. No rows is the empty relation; one row of no
    /// columns is what a SELECT with no FROM reads.
    Values {
        columns: Vec<ColumnId>,
        rows: Vec<Vec<Scalar>>,
    },
    Series {
        column: ColumnId,
        series: Series,
    },
    /// Reads a shared plan or, inside a recursive branch, the rows that the last round added. Each
    /// column is given with its position there.
    Shared {
        id: SharedId,
        columns: Vec<(ColumnId, usize)>,
        names: Vec<String>,
    },
    /// The rows for which every condition is true.
    Filter {
        input: Box<Plan>,
        conditions: Vec<Scalar>,
    },
    /// Exactly these columns. One that passes through keeps its id.
    Project {
        input: Box<Plan>,
        columns: Vec<(ColumnId, Scalar)>,
    },
    Join(Box<Join>),
    /// The input's columns, and the subquery's result for each row. None is left after the
    /// rewrites.
    Subquery(Box<Subquery>),
    /// The groups, then the calls. A group that is a bare column may keep its id.
    Aggregate {
        input: Box<Plan>,
        groups: Vec<(ColumnId, Scalar)>,
        calls: Vec<(ColumnId, AggregateCall<ColumnId>)>,
    },
    /// The input's columns, then the calls.
    Window {
        input: Box<Plan>,
        partition: Vec<Scalar>,
        order: Vec<SortKey>,
        calls: Vec<(ColumnId, WindowCall<ColumnId>)>,
    },
    /// The input's columns, then the number of the sample.
    Sample {
        input: Box<Plan>,
        sampling: Sampling,
        sample_id: ColumnId,
    },
    /// Each row once for each value that a table function makes of it.
    Expand {
        input: Box<Plan>,
        expansion: Expansion,
    },
    Sort {
        input: Box<Plan>,
        keys: Vec<SortKey>,
    },
    Limit {
        input: Box<Plan>,
        skip: u64,
        keep: Option<u64>,
    },
    /// UNION ALL. Each branch's columns already have the types of `columns`.
    Union {
        columns: Vec<ColumnId>,
        branches: Vec<Rows>,
    },
    /// The seed's rows, then the rows of `round`, which reads `id`, until a round adds none.
    Recursive {
        id: SharedId,
        columns: Vec<ColumnId>,
        seed: Box<Rows>,
        round: Box<Rows>,
    },
}

/// A table function's call, and the two columns that it adds.
#[derive(Clone, Debug)]
pub struct Expansion {
    pub function: amp::TableFunction,
    pub args: Vec<Scalar>,
    /// Counts each row's values from 1.
    pub number: ColumnId,
    pub value: ColumnId,
}

#[derive(Clone, Debug)]
pub struct Scan {
    pub table: Arc<Table>,
    /// What a hint may call it: its alias or name, then those of the views and derived tables
    /// around it.
    pub names: Vec<String>,
    pub columns: Vec<(ColumnId, Field)>,
    /// It stands in a CROSS JOIN, so a product is what the writer meant.
    pub is_cross_joined: bool,
    /// It reads the rows that a MERGE matches. A subquery or the source may scan that table too.
    pub is_merge_target: bool,
}

/// The left columns, then the right ones or the mark, as the kind says.
#[derive(Clone, Debug)]
pub struct Join {
    pub kind: JoinKind,
    pub left: Plan,
    pub right: Plan,
    /// Two rows match when all of these are true.
    pub conditions: Vec<Scalar>,
    /// The column that a mark join adds.
    pub mark: Option<ColumnId>,
    /// It was written as a RIGHT JOIN, with `left` on the right.
    pub written_as_right: bool,
}

#[derive(Clone, Debug)]
pub struct Subquery {
    pub input: Plan,
    /// May name columns of `input`, and of any enclosing subquery's input.
    pub query: Plan,
    pub test: SubqueryTest,
    pub result: ColumnId,
}

#[derive(Clone, Debug)]
pub enum SubqueryTest {
    Exists,
    /// This column of the query's one row: NULL with no row, an error with two.
    Value(ColumnId),
    /// TRUE if the condition is true for some row of the query, else NULL if it is NULL for some,
    /// else FALSE. IN is an `Any`; `x op ALL` is NOT of the `Any` of its opposite.
    Any(Scalar),
}
