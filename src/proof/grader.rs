//! Marks a change against tests that its author never saw. `docs/eval.md` gives the rule.

use std::collections::BTreeSet;

use super::candidate::Candidate;
use super::check::Check;
use super::compare::{has_name, is_known};
use super::executor::{Job, TestExecutor};
use super::facts::CheckKind;
use super::test_files::{TestFiles, graft, inline_tests};
use super::test_run::{TestRun, own_name};
use crate::config::Rules;
use crate::ecosystem::TestStatus;
use crate::git::{Change, Entry, Mode, Store};
use crate::types::text::{clip, fenced, from_saved, list};
use crate::types::{Cancel, Error, Result, TreeId};
use crate::workspace::{Role, StoredTree, Workspace};

const PASSES_AS_IT_IS: &str = "it passes with no change";

pub(crate) struct Grader<'a> {
    pub workspace: &'a Workspace,
    pub command: &'a str,
    pub base_tree: &'a TreeId,
    /// The files that are laid over a tree before it is tested.
    pub hidden: &'a [(String, Option<Entry>)],
    /// Source files whose inline tests take the place of a tree's own.
    pub inline: &'a [(String, String)],
    pub known_failures: &'a [String],
    /// The tree that shows which tests there are: a known solution, or else the base.
    pub reference: &'a TreeId,
}

/// Whether the hidden tests tell the base from the reference.
pub(crate) enum Survey {
    /// They do, once these tests, which fail on the reference, are excused.
    Tells { known_failures: Vec<String> },
    /// Why they do not.
    Fails(String),
    /// Why nothing can pass, whatever the change.
    CannotRun(String),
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
        let (check, mut executor) = self.executor(Role::Proof, cancel)?;
        let run = executor.run(Job::new(&check, &tree, "the result", &()))?;
        if !self.ended_well(&run) && !run.cannot_start {
            return Ok(Some(run.summary()));
        }
        let reference = executor.run(Job::new(&check, &self.prepared(self.reference)?.tree, "the reference", &()))?;
        if run.cannot_start && reference.cannot_start {
            let cause = format!("`{command}` cannot start here ({}): {}", run.ending, clip(run.output.trim(), 600));
            return Err(Error::outside(cause).with_hint("install what it needs, or give the task a `setup`"));
        }
        self.fault_in(&test_files, &run, &reference)
    }

    /// Both trees are tested twice, since a test that fails only at times tells nothing.
    pub fn survey(&self, cancel: &Cancel) -> Result<Survey> {
        let Prepared { tree, test_files, reaches } = self.prepared(self.reference)?;
        if !reaches.is_empty() {
            return Ok(Survey::Fails(format!("its solution reaches into the test framework: {}", list(&reaches, 3))));
        }
        let (check, mut executor) = self.executor(Role::Survey, cancel)?;
        let unsolved = self.prepared(self.base_tree)?.tree;
        let on_the_base = Job::new(&check, &unsolved, "the base", &());
        let before = executor.run(on_the_base)?;
        if before.passed() && tree != *self.base_tree {
            return Ok(Survey::Fails(PASSES_AS_IT_IS.into()));
        }
        let job = Job::new(&check, &tree, "the reference", &());
        let after = executor.run(job)?;
        if after.cannot_start || (after.has_report() && !after.works()) {
            let output = fenced("", &clip(after.output.trim(), 1500));
            return Ok(Survey::CannotRun(format!(
                "`{}` passes no test ({}):\n{output}",
                self.command,
                after.summary()
            )));
        }
        let mut failing = after.failing();
        let judged = |failing: &BTreeSet<&str>, runs: &[&TestRun], before: &TestRun| -> Result<Survey> {
            let listed = self.known_failures.iter().map(String::as_str);
            let known_failures: Vec<_> = listed.chain(failing.iter().copied()).map(String::from).collect();
            let grader = Grader { known_failures: &known_failures, ..*self };
            for run in runs {
                if let Some(fault) = grader.fault_in(&test_files, run, &after)? {
                    return Ok(Survey::Fails(format!("it fails with its solution: {fault}")));
                }
            }
            Ok(match grader.fault_in(&test_files, before, &after)? {
                Some(_) => Survey::Tells { known_failures },
                None => Survey::Fails(PASSES_AS_IT_IS.into()),
            })
        };
        match judged(&failing, &[&after], &before)? {
            Survey::Tells { .. } => {}
            other => return Ok(other),
        }
        let again = executor.run(Job { is_repeat: true, ..job })?;
        failing.extend(again.failing());
        let before_again = executor.run(Job { is_repeat: true, ..on_the_base })?;
        let fails_each_time = |id: &&str| before_again.failing().contains(id) && !failing.contains(id);
        if !before.failing().is_empty() && !before.failing().iter().any(fails_each_time) && before.results.complete {
            return Ok(Survey::Fails("the tests that it fixes fail only at times".into()));
        }
        judged(&failing, &[&after, &again], &before_again)
    }

    fn executor(&self, role: Role, cancel: &Cancel) -> Result<(Check, TestExecutor)> {
        let base = StoredTree::open(&self.workspace.store, self.base_tree)?;
        let check = Check::new(self.command, CheckKind::MainSuite, base.files());
        Ok((check, TestExecutor::new(self.workspace.checkout(role, cancel)?, None, cancel)))
    }

    fn ended_well(&self, run: &TestRun) -> bool {
        let failing = run.failing();
        let has_only_known_failures = !failing.is_empty() && failing.iter().all(|id| is_known(self.known_failures, id));
        run.passed() || (has_only_known_failures && run.code.is_some() && run.results.complete)
    }

    fn fault_in(&self, test_files: &TestFiles, run: &TestRun, reference: &TestRun) -> Result<Option<String>> {
        if self.ended_well(run) { self.omission(test_files, run, reference) } else { Ok(Some(run.summary())) }
    }

    fn prepared(&self, tree: &TreeId) -> Result<Prepared> {
        let store = &self.workspace.store;
        let candidate = candidate(store, self.command, self.base_tree, tree)?;
        let (base, difference) = candidate.compare_with(self.base_tree)?;
        let test_files = candidate.test_files;
        let restored = store.changes(tree, base.variants.overlay.as_ref().unwrap_or(tree))?.into_iter();
        // Where hidden tests decide, the visible ones are the author's to update. How tests are run never is.
        let has_no_hidden_tests = self.hidden.is_empty() && self.inline.is_empty();
        let restored = restored.filter(|change| has_no_hidden_tests || test_files.steers_runner(&change.path));
        let restored: Vec<_> = restored.map(|change| (change.path, change.after)).collect();
        let mut tree = store.with_entries(&store.with_entries(tree, &restored)?, self.hidden)?;
        for (path, tests) in self.inline {
            tree = with_inline_tests(store, &tree, path, tests)?;
        }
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
        let has_no_sources = sources.is_empty() && self.inline.is_empty();
        let decides = |id: &&str| {
            let is_hidden = sources.iter().any(|(path, text)| id.contains(*path) || text.contains(own_name(id)))
                || self.inline.iter().any(|(_, text)| has_name(text, own_name(id)));
            (is_hidden || has_no_sources) && !is_known(self.known_failures, id)
        };
        let absent: Vec<_> = reference.ran().filter(decides).filter(|id| !run.passes(id)).collect();
        Ok(if !absent.is_empty() {
            Some(format!("did not run: {}", list(&absent, 3)))
        } else if !run.with(TestStatus::Passed).any(|id| decides(&id)) {
            Some(if has_no_sources { "no test ran" } else { "no hidden test ran" }.into())
        } else if reference.results.complete && !run.results.complete {
            Some("the runner was cut short".into())
        } else {
            None
        })
    }
}

/// The part of a change that tests it.
pub(crate) struct TestChanges {
    /// The files that belong to the tests as a whole.
    pub files: Vec<Change>,
    /// Each source file whose inline tests changed: its old code, with its new tests.
    pub inline: Vec<(String, String)>,
    /// The change without all that.
    pub code_tree: TreeId,
}

pub(crate) fn test_changes(store: &Store, command: &str, base_tree: &TreeId, tree: &TreeId) -> Result<TestChanges> {
    let Candidate { changes, test_files, .. } = candidate(store, command, base_tree, tree)?;
    let text = |tree: &TreeId, path: &str| Some(from_saved(&store.read(tree, path).ok()??));
    let mut found = TestChanges { files: Vec::new(), inline: Vec::new(), code_tree: tree.clone() };
    for change in changes {
        let path = &change.path;
        let [old, new] = [base_tree, tree].map(|tree| text(tree, path));
        if test_files.is_test_file(path, old.as_deref(), new.as_deref()) {
            found.files.push(change);
        } else if let (Some(old), Some(new)) = (old, new)
            && inline_tests(path, &old) != inline_tests(path, &new)
            && let Some(tests) = graft(path, &old, &new)
        {
            found.code_tree = with_inline_tests(store, &found.code_tree, path, &old)?;
            found.inline.push((change.path, tests));
        }
    }
    let undone: Vec<_> = found.files.iter().map(|change| (change.path.clone(), change.before.clone())).collect();
    found.code_tree = store.with_entries(&found.code_tree, &undone)?;
    Ok(found)
}

/// `tree`, in which the file `path` has the inline tests of the text `tests`. If it is gone, they do not run.
fn with_inline_tests(store: &Store, tree: &TreeId, path: &str, tests: &str) -> Result<TreeId> {
    let Some(Entry { mode: mode @ (Mode::File | Mode::Executable), id }) = store.entry(tree, path)? else {
        return Ok(tree.clone());
    };
    let Some(text) = graft(path, &String::from_utf8_lossy(&store.blob(&id)?), tests) else { return Ok(tree.clone()) };
    store.with_entries(tree, &[(path.into(), Some(Entry { mode, id: store.write_blob(text.as_bytes())? }))])
}

fn candidate<'a>(store: &'a Store, command: &str, base_tree: &'a TreeId, tree: &'a TreeId) -> Result<Candidate<'a>> {
    Candidate::new(store, &Rules { test: Some(command.into()), ..Rules::default() }, base_tree, tree)
}
