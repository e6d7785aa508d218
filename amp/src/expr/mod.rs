//! Scalar expressions: the typed tree, the rules that type it, and its evaluation on batches.

pub mod constraint;
mod context;
mod convert;
mod display;
mod eval;
mod fold;
mod format;
mod functions;
pub mod json;
mod kernel;
mod operands;
mod range_n;
mod row_list;
mod table_function;
#[cfg(test)]
mod tests;
mod tree;
mod typing;
mod walk;
mod zone;

pub use context::{Alert, EvalContext, RequestContext};
pub use convert::{cast_column, cast_value, fit_text, is_latin, parse_value};
pub use eval::{evaluate, select};
pub use format::{Format, format_width};
pub use functions::{Category, PeriodEdge, ScalarFunction};
pub use operands::Operands;
pub use range_n::{Extra, PartitionRange, RangeN};
pub use table_function::{Anchor, TableFunction};
pub use tree::{
    ArithmeticOp, Callable, CastOptions, CompareOp, Expr, ExprKind, Function, Truncation, ValueSet,
};
pub use typing::{Comparison, RangeSpec, common_type};
pub use zone::{EnteredZone, SessionZone};
