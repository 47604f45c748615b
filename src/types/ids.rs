//! Each kind of id is a type, so that one cannot be passed for another.

use std::borrow::Borrow;
use std::fmt;
use std::ops::Deref;
use std::path::Path;

use serde::{Deserialize, Serialize};

macro_rules! id {
    ($(#[$about:meta])* $name:ident) => {
        $(#[$about])*
        #[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(transparent)]
        pub(crate) struct $name(String);

        impl $name {
            pub fn new(text: impl Into<String>) -> Self {
                Self(text.into())
            }
        }

        impl Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl AsRef<str> for $name {
            fn as_ref(&self) -> &str {
                &self.0
            }
        }

        impl AsRef<Path> for $name {
            fn as_ref(&self) -> &Path {
                self.0.as_ref()
            }
        }

        impl Borrow<str> for $name {
            fn borrow(&self) -> &str {
                &self.0
            }
        }

        impl From<$name> for String {
            fn from(id: $name) -> Self {
                id.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

id! {
    /// A git tree's hash.
    TreeId
}

id! {
    /// A git commit's whole hash, as opposed to any name for it.
    CommitId
}

id! {
    /// Such as `20261225-0412-k3f9`.
    RunId
}

id! {
    /// A test's name in its runner's report. Several tests may share one.
    TestId
}

/// With the run's id, it ends the message of each commit that a run makes.
pub(crate) const RUN_TRAILER: &str = "Agent-Run: ";

pub(crate) fn is_by_a_run(commit_message: &str) -> bool {
    commit_message.lines().any(|line| line.starts_with(RUN_TRAILER))
}
