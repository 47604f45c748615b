//! Marks a change against tests that its author never saw. `docs/eval.md` gives the rule.

use std::path::PathBuf;
use std::time::Duration;

use super::bench::{Bench, Deciding, Subject};
use super::memory::{Memory, Recall};
use super::runners::{Scope, Suite, Verdict};
use super::test_files::TestFiles;
use super::trial::Trial;
use super::variants::Variants;
use super::{paths, reader};
use crate::git::{Change, Entry, Store};
use crate::types::text::{clip, list};
use crate::types::{Cancel, Error, Result};
use crate::workspace::{Role, Workspace};

pub(crate) struct Grader<'a> {
    pub workspace: &'a Workspace,
    pub command: &'a str,
    pub base_tree: &'a str,
    /// The files that are laid over a tree before it is tested.
    pub hidden: &'a [(String, Option<Entry>)],
    /// The tree that shows which tests there are: a known solution, or else the base.
    pub reference: &'a str,
    /// A folder for verdicts that nothing else reads.
    pub verdicts: PathBuf,
}

impl Grader<'_> {
    /// Why `tree` does not pass, or `None` if it does. An error says nothing about the tree.
    pub fn fault_of(&self, tree: &str, cancel: &Cancel) -> Result<Option<String>> {
        let (store, command) = (&*self.workspace.store, self.command);
        let test_files = test_files(store, command, self.base_tree)?;
        let (tree, reaches) = self.prepared(&test_files, tree)?;
        if !reaches.is_empty() {
            return Ok(Some(format!("the source reaches into the test framework: {}", list(&reaches, 3))));
        }
        let checkout = self.workspace.checkout(Role::Proof, cancel)?;
        let memory = Memory::new(self.verdicts.clone(), checkout.fingerprint());
        let limit = Duration::from_secs(self.workspace.rules.timeout_seconds);
        let mut bench = Bench { checkout, memory, long_outputs: Default::default(), limit, cancel: cancel.clone() };
        let tests = Deciding { command: command.into(), suite: Suite::new(command, &reader(store, self.base_tree)) };
        let mut run = |tree: &str| {
            bench.test(&tests, Scope::All, Subject { tree, name: "the result", recall: Recall::None, observer: &() })
        };
        let trial = run(&tree)?;
        if !trial.passed() && !trial.cannot_start {
            return Ok(Some(trial.summary()));
        }
        let (reference, _) = self.prepared(&test_files, self.reference)?;
        let reference = if reference == tree { trial.clone() } else { run(&reference)? };
        if trial.cannot_start && reference.cannot_start {
            let cause = format!("`{command}` cannot start here ({}): {}", trial.ending, clip(trial.output.trim(), 600));
            return Err(Error::outside(cause).with_hint("install what it needs, or give the task a `setup`"));
        }
        if trial.passed() { self.omission(&test_files, &trial, &reference) } else { Ok(Some(trial.summary())) }
    }

    /// `tree` as it is tested, and where its source reaches into the test framework.
    fn prepared(&self, test_files: &TestFiles, tree: &str) -> Result<(String, Vec<String>)> {
        let store = &self.workspace.store;
        let variants = Variants::of(store, test_files, self.base_tree, tree)?;
        let restored = store.changes(tree, variants.overlay.as_deref().unwrap_or(tree))?.into_iter();
        // Where hidden tests decide, the visible ones are the author's to update. How tests are run never is.
        let restored = restored.filter(|change| self.hidden.is_empty() || test_files.steers_runner(&change.path));
        let restored: Vec<_> = restored.map(|change| (change.path, change.after)).collect();
        Ok((store.with_entries(&store.with_entries(tree, &restored)?, self.hidden)?, variants.reaches))
    }

    /// What a run that ended well left out.
    fn omission(&self, test_files: &TestFiles, trial: &Trial, reference: &Trial) -> Result<Option<String>> {
        if trial.results.runner.is_none() && reference.results.runner.is_none() {
            return Ok(None);
        }
        let mut sources = Vec::new();
        for (path, entry) in self.hidden.iter().filter_map(|(path, entry)| Some((path, entry.as_ref()?))) {
            let text = String::from_utf8_lossy(&self.workspace.store.blob(&entry.id)?).into_owned();
            sources.extend(test_files.is_test_source(path, &text).then_some((path, text)));
        }
        let decides = |id: &&str| {
            sources.is_empty() || sources.iter().any(|(path, text)| id.contains(*path) || text.contains(own_name(id)))
        };
        let absent: Vec<_> =
            reference.ran().filter(decides).filter(|id| trial.verdict(id) != Some(Verdict::Passed)).collect();
        Ok(if !absent.is_empty() {
            Some(format!("did not run: {}", list(&absent, 3)))
        } else if !trial.with(Verdict::Passed).any(|id| decides(&id)) {
            Some(if sources.is_empty() { "no test ran" } else { "no hidden test ran" }.into())
        } else {
            (reference.results.complete && !trial.results.complete).then(|| "the runner was cut short".into())
        })
    }
}

/// The files that differ from `base_tree` to `tree`, and that judge as a whole.
pub(crate) fn changed_test_files(store: &Store, command: &str, base_tree: &str, tree: &str) -> Result<Vec<Change>> {
    let test_files = test_files(store, command, base_tree)?;
    let (before, after) = (reader(store, base_tree), reader(store, tree));
    let mut changes = store.changes(base_tree, tree)?;
    changes.retain(|Change { path, .. }| test_files.is_judge(path, before(path).as_deref(), after(path).as_deref()));
    Ok(changes)
}

fn test_files(store: &Store, command: &str, base_tree: &str) -> Result<TestFiles> {
    Ok(TestFiles::new(Some(command), &[], &paths(store, base_tree)?, &reader(store, base_tree)))
}

/// A test's name as its source spells it, without its file, class or parameters.
fn own_name(id: &str) -> &str {
    let id = id.split('[').next().unwrap_or(id);
    let name = id.rsplit("::").next().and_then(|name| name.rsplit(" > ").next()).unwrap_or(id).trim();
    if name.contains(' ') { name } else { name.rsplit(['.', '/']).next().unwrap_or(name) }
}
