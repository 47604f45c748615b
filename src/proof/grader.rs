//! Marks a change against tests that its author never saw. `docs/eval.md` gives the rule.

use super::candidate::Candidate;
use super::check::Check;
use super::executor::{Job, TestExecutor};
use super::facts::CheckKind;
use super::stored_tree::StoredTree;
use super::test_files::TestFiles;
use super::test_run::{TestRun, own_name};
use crate::config::Rules;
use crate::ecosystem::Verdict;
use crate::git::{Change, Entry, Store};
use crate::types::text::{clip, from_saved, list};
use crate::types::{Cancel, Error, Result, TreeId};
use crate::workspace::{Role, Workspace};

pub(crate) struct Grader<'a> {
    pub workspace: &'a Workspace,
    pub command: &'a str,
    pub base_tree: &'a TreeId,
    /// The files that are laid over a tree before it is tested.
    pub hidden: &'a [(String, Option<Entry>)],
    /// The tree that shows which tests there are: a known solution, or else the base.
    pub reference: &'a TreeId,
}

/// A tree as it is tested.
struct Prepared {
    tree: TreeId,
    test_files: TestFiles,
    /// Where its source reaches into the test framework.
    reaches: Vec<String>,
}

impl Grader<'_> {
    /// Why `tree` does not pass, or `None` if it does. An error says nothing about the tree.
    pub fn fault_of(&self, tree: &TreeId, cancel: &Cancel) -> Result<Option<String>> {
        let command = self.command;
        let Prepared { tree, test_files, reaches } = self.prepared(tree)?;
        if !reaches.is_empty() {
            return Ok(Some(format!("the source reaches into the test framework: {}", list(&reaches, 3))));
        }
        let base = StoredTree::open(&self.workspace.store, self.base_tree)?;
        let check = Check::new(command, CheckKind::MainSuite, base.files());
        let mut executor = TestExecutor::new(self.workspace.checkout(Role::Proof, cancel)?, None, cancel);

        let run = executor.run(Job::new(&check, &tree, "the result", &()))?;
        if !run.passed() && !run.cannot_start {
            return Ok(Some(run.summary()));
        }
        let reference = executor.run(Job::new(&check, &self.prepared(self.reference)?.tree, "the reference", &()))?;
        if run.cannot_start && reference.cannot_start {
            let cause = format!("`{command}` cannot start here ({}): {}", run.ending, clip(run.output.trim(), 600));
            return Err(Error::outside(cause).with_hint("install what it needs, or give the task a `setup`"));
        }
        if run.passed() { self.omission(&test_files, &run, &reference) } else { Ok(Some(run.summary())) }
    }

    fn prepared(&self, tree: &TreeId) -> Result<Prepared> {
        let store = &self.workspace.store;
        let candidate = candidate(store, self.command, self.base_tree, tree)?;
        let (base, difference) = candidate.compare_with(self.base_tree)?;
        let test_files = candidate.test_files;
        let restored = store.changes(tree, base.variants.overlay.as_ref().unwrap_or(tree))?.into_iter();
        // Where hidden tests decide, the visible ones are the author's to update. How tests are run never is.
        let restored = restored.filter(|change| self.hidden.is_empty() || test_files.steers_runner(&change.path));
        let restored: Vec<_> = restored.map(|change| (change.path, change.after)).collect();
        let tree = store.with_entries(&store.with_entries(tree, &restored)?, self.hidden)?;
        Ok(Prepared { tree, test_files, reaches: difference.reaches })
    }

    /// What a run that ended well left out.
    fn omission(&self, test_files: &TestFiles, run: &TestRun, reference: &TestRun) -> Result<Option<String>> {
        if !run.has_report() && !reference.has_report() {
            return Ok(None);
        }
        let mut sources = Vec::new();
        for (path, entry) in self.hidden {
            let Some(entry) = entry else { continue };
            let text = from_saved(&self.workspace.store.blob(&entry.id)?);
            if test_files.is_test_source(path, &text) {
                sources.push((path, text));
            }
        }
        let decides = |id: &&str| {
            sources.is_empty() || sources.iter().any(|(path, text)| id.contains(*path) || text.contains(own_name(id)))
        };
        let absent: Vec<_> = reference.ran().filter(decides).filter(|id| !run.passes(id)).collect();
        Ok(if !absent.is_empty() {
            Some(format!("did not run: {}", list(&absent, 3)))
        } else if !run.with(Verdict::Passed).any(|id| decides(&id)) {
            Some(if sources.is_empty() { "no test ran" } else { "no hidden test ran" }.into())
        } else if reference.results.complete && !run.results.complete {
            Some("the runner was cut short".into())
        } else {
            None
        })
    }
}

/// The files that differ from `base_tree` to `tree`, and that belong to the tests as a whole.
pub(crate) fn changed_test_files(
    store: &Store,
    command: &str,
    base_tree: &TreeId,
    tree: &TreeId,
) -> Result<Vec<Change>> {
    let Candidate { mut changes, test_files, .. } = candidate(store, command, base_tree, tree)?;
    let text = |tree: &TreeId, path: &str| Some(from_saved(&store.read(tree, path).ok()??));
    changes.retain(|Change { path, .. }| {
        test_files.is_test_file(path, text(base_tree, path).as_deref(), text(tree, path).as_deref())
    });
    Ok(changes)
}

fn candidate<'a>(store: &'a Store, command: &str, base_tree: &'a TreeId, tree: &'a TreeId) -> Result<Candidate<'a>> {
    Candidate::new(store, &Rules { test: Some(command.into()), ..Rules::default() }, base_tree, tree)
}
