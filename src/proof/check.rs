//! A command that decides, and what the base commit shows of it.

use std::path::Path;

use super::facts::CheckKind;
use super::test_files::is_documentation;
use crate::config::Rules;
use crate::ecosystem::steps::Steps;
use crate::ecosystem::suite::Suite;
use crate::ecosystem::tree::{TreeFiles, file_name};
use crate::ecosystem::{Changed, DeclaredCheck, DetectedSuite, declared_checks, detect_suites, suites_of_change};
use crate::git::Store;
use crate::shell::Script;
use crate::types::{Result, TreeId};
use crate::workspace::StoredTree;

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
    /// What was detected, if an earlier check seems to run its tests too.
    pub covered: Option<DetectedSuite>,
}

impl Check {
    pub fn new(command: &str, kind: CheckKind, base: TreeFiles<'_>) -> Self {
        let line = Script::without_hidden_failures(command);
        let suite = Some(Suite::of(&line, base)).filter(|suite| kind != CheckKind::Other || suite.has_a_runner());
        Self { command: command.into(), steps: Steps::of(command, base), line, kind, suite, covered: None }
    }

    /// All the checks of a change to the `changed` paths: the suites, the main one first, and then the others.
    pub fn all(rules: &Rules, stored: &StoredTree<'_>, changed: &[String]) -> Result<Vec<Self>> {
        let base = stored.files();
        let user_root = &stored.store.repo.root;
        let mut main = rules.test.clone();
        let mut checks = Vec::new();
        if let Some(folder) = &rules.detected_in {
            // Tests may read anything else that lies among the documents, such as an API's schema.
            let (prose, changed): (Vec<_>, Vec<_>) =
                changed.iter().cloned().partition(|path| is_documentation(file_name(path)));
            let links = &stored.links()?;
            let suites = suites_of_change(base, folder, &Changed { paths: &changed, prose: &prose, links }, user_root);
            let is_changed = |suite: &&DetectedSuite| changed.iter().any(|path| suite.has_as_code(path));
            let is_touched = |suite: &&DetectedSuite| changed.iter().any(|it| Path::new(it).starts_with(&suite.folder));
            let is_dependent =
                |suite: &DetectedSuite| suite.is_affected && changed.iter().any(|it| suite.is_in_its_language(it));
            let is_main = |suite: &DetectedSuite| Some(&suite.command) == rules.test.as_ref();
            // In a monorepo, the change may have nothing to do with the suite that was detected first.
            if !suites.iter().any(is_main) && detect_suites(base, folder, user_root).iter().any(is_main) {
                let uncovered = || suites.iter().filter(|suite| !suite.seems_covered);
                let nearest = uncovered().find(is_changed).or(uncovered().find(is_touched));
                main = nearest.or(suites.first()).map(|suite| suite.command.clone());
            }
            for suite in suites.iter().filter(|suite| Some(&suite.command) != main.as_ref()) {
                let kind = if is_changed(&suite) {
                    CheckKind::ChangedSuite
                } else if (is_touched(&suite) && !suite.folder.is_empty()) || is_dependent(suite) {
                    CheckKind::AffectedSuite
                } else {
                    CheckKind::UnchangedSuite
                };
                let covered = suite.seems_covered.then(|| suite.clone());
                let check = Self { covered, ..Self::new(&suite.command, kind, base) };
                // No report could name the tests of an unknown runner.
                if !suite.seems_covered || check.suite.as_ref().is_some_and(Suite::has_a_runner) {
                    checks.push(check);
                }
            }
            let further = suites.iter().flat_map(|suite| &suite.further);
            checks.extend(further.map(|command| Self::new(command, CheckKind::FurtherSuite, base)));
        }
        checks.splice(..0, main.map(|command| Self::new(&command, CheckKind::MainSuite, base)));
        checks.extend(rules.extra.iter().map(|command| Self::new(command, CheckKind::Other, base)));
        Ok(checks)
    }
}

/// The main test command of the project around `folder`, judging by the files of `tree`.
pub(crate) fn detect_tests_in(store: &Store, tree: &TreeId, folder: &str) -> Result<Option<String>> {
    let suites = detect_suites(StoredTree::open(store, tree)?.files(), folder, &store.repo.root);
    Ok(suites.into_iter().next().map(|suite| suite.command))
}

/// What a repository's own files say of how it is checked.
#[derive(Default)]
pub(crate) struct FoundChecks {
    pub suites: Vec<DetectedSuite>,
    /// The linters and type checkers that neither those nor the known commands run.
    pub linters: Vec<DeclaredCheck>,
}

pub(crate) fn find_checks_in(store: &Store, tree: &TreeId, known: &[&str]) -> Result<FoundChecks> {
    let stored = StoredTree::open(store, tree)?;
    let suites = detect_suites(stored.files(), "", &store.repo.root);
    let known: Vec<_> = suites.iter().map(|suite| suite.command.as_str()).chain(known.iter().copied()).collect();
    let mut linters = declared_checks(stored.files(), &known, &store.repo.root);
    linters.retain(|check| !check.runs_tests);
    Ok(FoundChecks { suites, linters })
}
