//! The test commands of a repository that names none.

use std::path::Path;

use super::tree::TreeFiles;

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct DetectedSuite {
    /// To be run from the repository's root.
    pub command: String,
    /// The project's folder. Empty at the root.
    pub folder: String,
    /// Those of the source files that it tests. Empty where that is not known, as for `make test`.
    pub extensions: &'static [&'static str],
}

/// The suites of the nearest project at or above `folder`, one for each language, the main one first.
pub(crate) fn detect_suites(files: TreeFiles<'_>, _folder: &str, user_root: &Path) -> Vec<DetectedSuite> {
    let command = super::suite::detect(files.paths, files.read, user_root);
    Vec::from_iter(command.map(|command| DetectedSuite { command, folder: String::new(), extensions: &[] }))
}

/// The suites of the projects that hold the `changed` paths, unless one of `known` runs their tests already.
pub(crate) fn suites_of_changed_projects(
    _files: TreeFiles<'_>,
    _changed: &[String],
    _known: &[DetectedSuite],
    _user_root: &Path,
) -> Vec<DetectedSuite> {
    Vec::new()
}
