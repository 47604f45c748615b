use std::collections::BTreeMap;
use std::ffi::OsString;

/// How to start a shell line.
pub(crate) struct Launch {
    pub words: Vec<OsString>,
    /// A command that ends what killing the process would leave running.
    pub clean_up: Option<Vec<OsString>>,
    /// The whole environment of the program in `words`.
    pub env: BTreeMap<String, OsString>,
}

/// Keeps the ways to the host's ports open until it is dropped.
pub(crate) type PortForwarding = Option<Box<dyn Send + Sync>>;
