//! A change, and its division into tests and code.

use std::collections::BTreeSet;
use std::fmt;

use crate::ecosystem::sources::Part;

pub(crate) struct FileChange {
    pub path: String,
    pub before: Option<Vec<u8>>,
    pub after: Option<Vec<u8>>,
}

/// One side's version of a path, its absence included, or a mixture of both.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Content {
    Base,
    Candidate,
    Mixed(Vec<u8>),
}

#[derive(Debug, Default)]
pub(crate) struct Split {
    /// Edits to the candidate that restore the base's tests and remove new ones.
    pub overlay: Vec<(String, Content)>,
    /// Edits to the base that bring in the candidate's tests.
    pub reverse: Vec<(String, Content)>,
    /// Edits to the candidate that restore the scripts and configuration of the other checks.
    pub check_overlay: Vec<(String, Content)>,
    /// `path: what`, for source that newly reaches into the test framework or forges its report or ending.
    pub reaches: Vec<String>,
    /// Whether anything changed that is neither a test nor documentation.
    pub code_changed: bool,
    /// Whether all of that is comments, docstrings and the project's version number.
    pub changes_only_prose_or_version: bool,
    /// The changed files that are neither tests nor documentation.
    pub product: Vec<String>,
    /// The files that only their text makes tests.
    pub doubtful_helpers: Vec<String>,
    /// The files with a changed inline test whose earlier form cannot be put back.
    pub unrestorable: Vec<String>,
    /// The changed files in which no test can be seen.
    pub plain_files: Vec<String>,
    /// The documents with an edited or deleted code block that the overlay does not put back. A test may run it.
    pub edited_documents: Vec<String>,
    /// The source files that lose an inline test which is in no other file.
    pub files_losing_tests: Vec<String>,
    /// The inline tests that leave their files, whether or not another gains them.
    pub leaving_tests: Vec<DeclaredTest>,
    /// What the change takes out of the build.
    pub unbuilt_parts: Vec<Part>,
    /// The changed Python files that have tests beside other code.
    pub mixed_modules: Vec<String>,
    /// Whether a file changed that is none of source, test, manifest and documentation.
    pub data_changed: bool,
    /// Files that newly end with an exit, which is a reach if something imports them: the path, and the reach.
    pub final_exits: Vec<(String, String)>,
    /// Whether the changed files have the same doctests as before, word for word, in whichever file.
    pub keeps_examples: bool,
    /// `path::name` of each test that has lost assertions, and of each helper that has lost all of them.
    pub weakened_tests: Vec<String>,
    /// Those that the change deletes or renames.
    pub deleted_tests: Vec<DeclaredTest>,
    /// Those that it edits or moves, or whose file gains or changes anything.
    pub maybe_rewritten_tests: Vec<KeptTest>,
    /// The source files that lose an example which is in no other file.
    pub files_losing_examples: Vec<String>,
    /// The words with a number, such as `sha1`, in the earlier text and paths of the changed test files.
    pub numbered_words: BTreeSet<String>,
    /// What looks like a test in one of `plain_files`, and is edited.
    pub edited_shared_tests: Vec<DeclaredTest>,
    /// The test files that may be product all the same, so that restoring them would hide a part of the change.
    pub maybe_product: Vec<String>,
    pub new_tests: Vec<DeclaredTest>,
    /// The files in which the settings or scripts of a linter, a type checker or another check changed.
    pub changed_check_settings: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct DeclaredTest {
    pub path: String,
    /// The classes and groups around it.
    pub scope: Vec<String>,
    /// A function's name or a title, as it stands in the runner's id.
    pub name: String,
}

/// A test that both sides have, perhaps in different places.
#[derive(Debug)]
pub(crate) struct KeptTest {
    pub before: DeclaredTest,
    pub after: DeclaredTest,
}

impl fmt::Display for DeclaredTest {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}::{}", self.path, self.name)
    }
}

/// A [`FileChange`] as text.
#[derive(Clone, Copy)]
pub(super) struct Change<'a> {
    pub path: &'a str,
    pub old: Option<&'a str>,
    pub new: Option<&'a str>,
}
