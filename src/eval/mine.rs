//! Makes tasks of the commits whose tests fail before them and pass after them.

use std::fs;
use std::path::Path;

use serde::Serialize;

use super::stage::git;
use super::task::{File, Manifest};
use super::{Grading, Task};
use crate::files::temporary_folder;
use crate::git::{Entry, Mode, Repo, Store};
use crate::proof::{changed_test_files, detect_tests_in};
use crate::types::text::{from_saved, headline};
use crate::types::{CommitId, Context, Error, Result};

pub(crate) struct Miner<'a> {
    pub repo: Repo,
    pub out: &'a Path,
    /// Its options name the test and set-up commands.
    pub grader: Grading<'a>,
}

/// What became of one commit.
#[derive(Debug, Serialize)]
pub(crate) struct Mined {
    pub commit: CommitId,
    pub id: String,
    /// Why it makes no task.
    pub skipped: Option<String>,
}

impl Miner<'_> {
    /// The commits with one parent, the newest first.
    pub fn commits(&self, revisions: &[String]) -> Result<Vec<CommitId>> {
        let mut args = vec!["rev-list", "--min-parents=1", "--max-parents=1", "--end-of-options"];
        args.extend(revisions.iter().map(String::as_str).chain(["--"]));
        let listing = git(&self.repo.root, &args, self.grader.cancel);
        self.grader.cancel.check()?;
        let hint = "name commits as `git log` takes them, such as v1.0..main";
        Ok(listing.map_err(|error| Error::usage(error.to_string(), hint))?.lines().map(CommitId::new).collect())
    }

    /// Stops once `limit` of the commits are tasks, counting those that `out` has from an earlier time.
    pub fn mine(&self, commits: &[CommitId], limit: usize, mut progress: impl FnMut(&Mined)) -> Result<Vec<Mined>> {
        let objects = temporary_folder("agent-mine-")?;
        let store = Store::open(self.repo.clone(), objects.path())?;
        fs::create_dir_all(self.out).context(format!("create {}", self.out.display()))?;
        let mut all: Vec<Mined> = Vec::new();
        for commit in commits {
            if all.iter().filter(|mined| mined.skipped.is_none()).count() >= limit {
                break;
            }
            let show = ["show", "--no-patch", "--no-show-signature", "--encoding=UTF-8", "--format=%B", commit, "--"];
            let message = git(&self.repo.root, &show, self.grader.cancel)?;
            let id = name(commit, &message);
            let folder = self.out.join(&id);
            let skipped = if folder.exists() { None } else { self.make(&store, commit, &message, &folder)? };
            let mined = Mined { commit: commit.clone(), id, skipped };
            progress(&mined);
            all.push(mined);
        }
        Ok(all)
    }

    /// Writes the task to `folder`, or says why the commit makes none.
    fn make(&self, store: &Store, commit: &CommitId, message: &str, folder: &Path) -> Result<Option<String>> {
        let skip = |why: &str| Ok(Some(why.to_owned()));
        let Some(parent) = self.repo.commit_of(&format!("{commit}^"))? else { return skip("its parent is not here") };
        let before = store.tree_of(&parent)?;
        let after = store.tree_of(commit)?;
        let options = self.grader.options;
        if message.trim().is_empty() {
            return skip("it has no message");
        }
        let settings =
            store.read(&after, "agent.toml")?.and_then(|bytes| from_saved(&bytes).parse::<toml::Table>().ok());
        let configured = |key: &str| Some(settings.as_ref()?.get("checks")?.get(key)?.as_str()?.to_owned());
        let setup = options.checks.setup.clone().or(configured("setup"));
        let Some(test) = options
            .checks
            .test
            .clone()
            .or(configured("test"))
            .map_or_else(|| detect_tests_in(store, &after, ""), |test| Ok(Some(test)))?
        else {
            return skip("no test command was detected, and --test names none");
        };
        let test_changes = changed_test_files(store, &test, &before, &after)?;
        let remove: Vec<_> =
            test_changes.iter().filter(|change| change.after.is_none()).map(|gone| gone.path.clone()).collect();
        if test_changes.len() == remove.len() {
            return skip("it changes no test file");
        }
        let undone: Vec<_> = test_changes.iter().map(|change| (change.path.clone(), change.before.clone())).collect();
        let solution = store.patch(&before, &store.with_entries(&after, &undone)?)?;
        if solution.is_empty() {
            return skip("it changes only tests");
        }

        // The task is tried as `agent eval` will run it, and takes its name only then.
        let draft =
            tempfile::Builder::new().prefix(".draft-").tempdir_in(self.out).context("create a task's folder")?;
        let root = &draft.path().canonicalize().context("find a task's folder")?;
        export(store, store.entries(&before)?.to_vec(), &root.join("repo"))?;
        export(
            store,
            test_changes.into_iter().filter_map(|change| Some((change.path, change.after?))),
            &root.join("hidden"),
        )?;
        let manifest = toml::to_string(&Manifest { test, setup, remove, timeout: None }).context("encode task.toml")?;
        for (name, bytes) in
            [("task.md", format!("{message}\n").into()), ("task.toml", manifest.into()), ("solution.patch", solution)]
        {
            fs::write::<_, Vec<u8>>(root.join(name), bytes).context(format!("write {name}"))?;
        }
        if let Some(flaw) = self.grader.validate(&Task::read(root, root)?)?.flaw {
            return Ok(Some(flaw));
        }
        fs::rename(root, folder).context(format!("create {}", folder.display()))?;
        Ok(None)
    }
}

fn export(store: &Store, entries: impl IntoIterator<Item = (String, Entry)>, folder: &Path) -> Result<()> {
    fs::create_dir(folder).context(format!("create {}", folder.display()))?;
    let mut files = entries.into_iter().filter(|(_, entry)| entry.mode != Mode::Submodule);
    files.try_for_each(|(path, entry)| File { path, mode: entry.mode, bytes: store.blob(&entry.id)? }.write_in(folder))
}

fn name(commit: &CommitId, message: &str) -> String {
    let subject = headline(message, 60).to_lowercase();
    let words = subject.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).take(5);
    words.fold(format!("{commit:.10}"), |name, word| format!("{name}-{word}"))
}
