//! What a language's tools need of a private home.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

pub(crate) type Variables = BTreeMap<String, OsString>;

pub(crate) struct Homes {
    pub private: PathBuf,
    pub users: PathBuf,
    /// Without a sandbox, commands use the user's own package caches and logins.
    pub is_sandboxed: bool,
}

/// Something to put at `path` in a private home, unless it is there.
pub(crate) enum HomeFile {
    Text { path: PathBuf, text: String },
    Link { path: PathBuf, target: PathBuf },
    Copy { path: PathBuf, from: PathBuf },
}

/// The folder that set-up installs in beside a private checkout, which is also the `HOME` of sandboxed commands.
pub(crate) fn home_beside(checkout: &Path) -> PathBuf {
    checkout.with_extension("home")
}
