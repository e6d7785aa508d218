//! Constructors that apply Teradata's implicit conversions and result types, and refuse misuse.
//!
//! Each folds its result if the operands are constants, so the optimizer sees plain constants.

mod arithmetic;
mod coerce;
mod comparison;
mod literal;
mod partitioning;
mod predicate;

pub use coerce::common_type;
pub use comparison::Comparison;
pub use partitioning::RangeSpec;
