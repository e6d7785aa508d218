//! The rewrites keep answers and errors. `tests/plans/` shows where they fire.

mod answers;
mod evaluation;
