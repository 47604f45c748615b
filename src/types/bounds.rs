use globset::GlobBuilder;
use serde::{Deserialize, Serialize};

/// The paths that a run may not change. Each list holds globs from the root.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Bounds {
    pub closed: Vec<String>,
    /// A file here may be created, but one that the run started with may not be changed.
    pub kept: Vec<String>,
    /// If there are any, all else is closed.
    pub only: Vec<String>,
    /// Completes "PATH cannot be changed: …".
    pub why: String,
}

impl Bounds {
    pub fn forbids(&self, path: &str, was_there: bool) -> bool {
        let is_in = |globs: &[String], any_case| {
            globs.iter().any(|glob| {
                let built = GlobBuilder::new(glob).literal_separator(true).case_insensitive(any_case).build();
                built.is_ok_and(|glob| glob.compile_matcher().is_match(path))
            })
        };
        is_in(&self.closed, true)
            || (was_there && is_in(&self.kept, true))
            || !(self.only.is_empty() || is_in(&self.only, false))
    }
}
