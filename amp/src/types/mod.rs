//! Types, values and the columns that hold them; the row hash; row sizes on paper.

mod batch;
mod bits;
mod bucket_map;
mod column;
mod data_type;
pub mod decimal;
mod dict;
mod gather;
mod hash;
pub mod key;
mod layout;
mod number;
mod permutation;
pub mod temporal;
mod value;

pub use batch::Batch;
pub(crate) use bits::{kept_rows, test_each, test_pairs};
pub use bucket_map::{AmpId, BucketMap};
pub(crate) use column::text_builder;
pub use column::{Column, Int128Array};
pub use data_type::{
    CaseRule, Charset, DataType, IntervalField, IntervalType, PeriodType, SessionMode, TextKind,
    TextType,
};
pub use dict::DictColumn;
pub use gather::NO_ROW;
pub use hash::{Bucket, RowHash, row_hash_of_values, row_hashes};
pub use key::SortOrder;
pub(crate) use layout::is_ascii;
pub use layout::{ColumnLayout, RowLayout};
pub use number::Number;
pub(crate) use permutation::{Permutation, order_by_hash};
pub use value::Value;

/// The Arrow types that a [`Column`] is made of.
pub mod arrow {
    pub use arrow_array::{
        Array, BinaryViewArray, BooleanArray, Float64Array, Int32Array, Int64Array, StringViewArray,
    };
    pub use arrow_buffer::{BooleanBuffer, NullBuffer};
}
