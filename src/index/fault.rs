//! Why the index cannot be used, which decides whether it is built anew.

use std::path::Path;

use rusqlite::ErrorCode;

use crate::types::Error;

pub(super) enum Fault {
    Damaged,
    Storage(String),
    Other(Error),
}

impl Fault {
    pub fn into_error(self, folder: &Path) -> Error {
        let cause = match self {
            Self::Other(error) => return error,
            Self::Damaged => "it is damaged".into(),
            Self::Storage(cause) => cause,
        };
        Error::outside(format!("cannot use the index in {}: {cause}", folder.display()))
            .with_hint("free some disk space there, or set AGENT_HOME to a folder of yours")
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

impl From<std::io::Error> for Fault {
    fn from(error: std::io::Error) -> Self {
        Self::Storage(error.to_string())
    }
}

impl From<rusqlite::Error> for Fault {
    fn from(error: rusqlite::Error) -> Self {
        use ErrorCode::{CannotOpen, DatabaseBusy, DiskFull, OutOfMemory, PermissionDenied, ReadOnly, SystemIoFailure};
        match error.sqlite_error_code() {
            Some(
                CannotOpen | DatabaseBusy | DiskFull | OutOfMemory | PermissionDenied | ReadOnly | SystemIoFailure,
            ) => Self::Storage(error.to_string()),
            _ => Self::Damaged,
        }
    }
}
