//! A command that decides, and what the base commit shows of it.

use std::path::Path;

use super::facts::CheckKind;
use super::stored_tree::StoredTree;
use super::test_files::is_documentation;
use crate::config::Rules;
use crate::ecosystem::steps::Steps;
use crate::ecosystem::suite::Suite;
use crate::ecosystem::tree::{TreeFiles, extension};
use crate::ecosystem::{DetectedSuite, detect_suites, suites_of_changed_projects};
use crate::git::Store;
use crate::shell::Script;
use crate::types::{Result, TreeId};

#[derive(Clone)]
pub(super) struct Check {
    /// As the user wrote it.
    pub command: String,
    /// As it is run.
    pub line: String,
    pub kind: CheckKind,
    pub steps: Steps,
    /// `None` for a check that is judged by its exit code alone.
    pub suite: Option<Suite>,
}

impl Check {
    pub fn new(command: &str, kind: CheckKind, base: TreeFiles<'_>) -> Self {
        let line = Script::without_hidden_failures(command);
        let suite = if kind == CheckKind::Other { None } else { Some(Suite::of(&line, base)) };
        Self { command: command.into(), steps: Steps::of(command, base), line, kind, suite }
    }

    /// All the checks of a change to the `changed` paths: the suites, the main one first, and then the others.
    pub fn all(rules: &Rules, base: TreeFiles<'_>, changed: &[String], user_root: &Path) -> Vec<Self> {
        let mut checks =
            Vec::from_iter(rules.test.iter().map(|command| Self::new(command, CheckKind::MainSuite, base)));
        if let Some(folder) = &rules.detected_in {
            let changed: Vec<_> = changed.iter().filter(|path| !is_documentation(path)).cloned().collect();
            let mut suites = detect_suites(base, folder, user_root);
            suites.extend(suites_of_changed_projects(base, &changed, &suites, user_root));
            for suite in suites.iter().filter(|suite| Some(&suite.command) != rules.test.as_ref()) {
                let is_changed = changed.iter().any(|path| is_code_of(suite, path));
                let kind = if is_changed { CheckKind::ChangedSuite } else { CheckKind::UnchangedSuite };
                checks.push(Self::new(&suite.command, kind, base));
            }
        }
        checks.extend(rules.extra.iter().map(|command| Self::new(command, CheckKind::Other, base)));
        checks
    }
}

/// The main test command of the project around `folder`, judging by the files of `tree`.
pub(crate) fn detect_tests_in(store: &Store, tree: &TreeId, folder: &str) -> Result<Option<String>> {
    let suites = detect_suites(StoredTree::open(store, tree)?.files(), folder, &store.repo.root);
    Ok(suites.into_iter().next().map(|suite| suite.command))
}

fn is_code_of(suite: &DetectedSuite, path: &str) -> bool {
    let is_its_language = suite.extensions.is_empty() || suite.extensions.contains(&extension(path));
    is_its_language && Path::new(path).starts_with(&suite.folder)
}
