//! The loops behind the operators. A column of one row stands for that value in every row.

mod arithmetic;
mod call;
mod choose;
mod columns;
mod compare;
pub(super) mod datetime;
mod interval;
mod like;
pub(super) mod period;

pub(super) use arithmetic::{arithmetic, fits, multiply_narrow, negate};
pub(super) use call::{Call, Row, bad_argument};
pub(super) use choose::choose;
pub(super) use columns::{broadcast, per_distinct, row_count};
pub(super) use compare::{compare, in_list};
pub(super) use like::like;
