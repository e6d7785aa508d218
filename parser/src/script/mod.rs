//! Scripts: cutting them into SQL requests and dot commands, and reading BTEQ's commands.

mod arguments;
mod bteq;
mod command;
mod condition;
mod line_command;
mod passwords;
mod request_end;
mod split;

pub use bteq::{bteq_commands, parse_command};
pub use command::*;
pub(crate) use passwords::STRAY_QUOTE;
pub use passwords::{mask_passwords, mask_quoted_passwords};
pub use request_end::Boundaries;
pub use split::{Item, ItemKind, Items, is_complete, split, starts_request};
