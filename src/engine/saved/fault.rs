//! Why a file is not a system that can be opened.

use std::io::{self, ErrorKind};
use std::path::Path;

use crate::error::{Code, Error};

#[derive(Debug)]
pub enum Fault {
    Foreign,
    Newer(u32),
    Damaged(String),
    Unreadable(io::Error),
    TooLarge,
}

impl Fault {
    pub fn damaged(detail: impl ToString) -> Self {
        Self::Damaged(detail.to_string())
    }

    pub fn of_file(self, path: &Path) -> Error {
        let reason = match self {
            Self::Foreign => "is not a saved ampsim system".to_owned(),
            Self::Newer(version) => {
                format!("has format version {version}, which needs a newer ampsim")
            }
            Self::Damaged(detail) => format!("is damaged: {}", detail.trim_end_matches('.')),
            Self::Unreadable(error) => return failed("read", path, error),
            Self::TooLarge => {
                let message = format!(
                    "{} would not fit in the real memory that this process may have.",
                    path.display()
                );
                return Error::new(Code::OutOfMemory, message);
            }
        };
        Error::new(Code::File, format!("{} {reason}. It has not been changed.", path.display()))
    }
}

pub fn failed(verb: &str, path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::new(Code::File, format!("Cannot {verb} {}: {cause}.", path.display()))
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            ErrorKind::UnexpectedEof => Self::damaged("it is cut short"),
            ErrorKind::InvalidData => Self::damaged(error),
            _ => Self::Unreadable(error),
        }
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        if error.is(Code::OutOfMemory) { Self::TooLarge } else { Self::damaged(error.message()) }
    }
}

impl From<amp::Error> for Fault {
    fn from(error: amp::Error) -> Self {
        Error::from(error).into()
    }
}

impl From<redb::Error> for Fault {
    fn from(error: redb::Error) -> Self {
        match error {
            redb::Error::Io(error) => error.into(),
            other => Self::damaged(other),
        }
    }
}
