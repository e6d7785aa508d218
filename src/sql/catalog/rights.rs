//! The privileges that GRANT has given on an object. They are listed, and never enforced.

use std::sync::Arc;

/// In the order in which they were given.
pub type Rights = Arc<[Right]>;

#[derive(Clone, Debug)]
pub struct Right {
    pub grantee: String,
    /// Teradata's code for the privilege, such as `R` for SELECT.
    pub code: String,
    pub grantor: String,
    /// It was given WITH GRANT OPTION.
    pub is_grantable: bool,
}
