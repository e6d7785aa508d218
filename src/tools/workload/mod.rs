//! A workload: its requests, and what each statement asks of the tables. The lint and the advisor
//! both judge by this one analysis.

mod analysis;
mod edit;
mod requests;
mod usage;
mod variables;

pub use analysis::{Analysis, FilteredScan, Stored};
pub use edit::{Edit, edited, outer_tokens, starts_with_word};
pub use requests::{Kind, Query, Workload};
pub use usage::{Key, Link, Usage, key_of};
pub use variables::Variable;
