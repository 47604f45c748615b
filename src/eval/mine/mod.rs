//! Makes tasks of the commits whose tests fail before them and pass after them.

mod draft;
mod fairness;
mod history;
mod wording;

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::task::{Manifest, Provenance};
use super::{Grading, Stage, Task};
use crate::files::temporary_folder;
use crate::git::{Repo, Store};
use crate::proof::{Survey, detect_tests_in, test_changes};
use crate::task::Session;
use crate::types::text::headline;
use crate::types::{CommitId, Context, Error, ErrorKind, Event, Observer, Result};
use crate::workspace::has_installed_dependencies;
use draft::Draft;
use fairness::Sides;
pub(crate) use history::History;
use history::{Commit, message_of};
use wording::Issues;

/// After so many commits in a row whose tests cannot run, older ones will hardly do better.
const MOST_BROKEN: usize = 8;
const NO_TESTS: &str = "no test command was detected";

pub(crate) struct Miner<'a> {
    pub repo: &'a Repo,
    pub out: &'a Path,
    /// Its options name the test and set-up commands.
    pub grader: Grading<'a>,
    /// It is told of each commit whose tests are run.
    pub observer: &'a dyn Observer,
}

/// What became of one commit.
#[derive(Debug, Serialize)]
pub(crate) struct Mined {
    pub commit: CommitId,
    pub id: String,
    /// Why it makes no task.
    pub skipped: Option<String>,
    /// Why its task may be unfair.
    pub flags: Vec<String>,
    /// Whether its tests were run.
    #[serde(skip)]
    pub was_tried: bool,
}

/// What is known so far, from one commit to the next.
struct Mining<'a> {
    miner: &'a Miner<'a>,
    history: &'a History,
    store: Store,
    issues: Issues<'a>,
    /// The user's checkout, if it has dependencies to lend.
    lender: Option<PathBuf>,
    /// The commits of the merges that made a task.
    merged: HashSet<CommitId>,
    /// The changed lines of each change that was tried, since a backport repeats them.
    tried: HashSet<Vec<u8>>,
    /// One for all commits, so that little is installed or compiled twice.
    stage: Option<Stage>,
    have_tests_run: bool,
    broken_in_a_row: usize,
}

impl Miner<'_> {
    /// Stops once `limit` of the commits are tasks, counting those that `out` has from an earlier time.
    pub fn mine(&self, history: &History, limit: usize, mut progress: impl FnMut(&Mined)) -> Result<Vec<Mined>> {
        let Grading { env, cancel, .. } = self.grader;
        let objects = temporary_folder("agent-mine-")?;
        let store = Store::open(self.repo.clone(), objects.path())?;
        if self.repo.common_dir.join("shallow").exists() {
            self.observer
                .see(Event::Warning("This clone is shallow. `git fetch --unshallow` brings the older commits."));
        }
        let Some(tip) = history.commits.first() else { return Ok(Vec::new()) };
        let mut mining = Mining {
            miner: self,
            history,
            lender: if has_installed_dependencies(&store, &tip.id)? { Some(self.repo.root.clone()) } else { None },
            store,
            issues: Issues::new(self.repo, env, self.observer, cancel),
            merged: HashSet::new(),
            tried: HashSet::new(),
            stage: None,
            have_tests_run: false,
            broken_in_a_row: 0,
        };
        if mining.manifest(&tip.id)?.is_none() {
            return Err(Error::usage(NO_TESTS, "name one with --test, or as `checks.test` in agent.toml"));
        }
        fs::create_dir_all(self.out).context(format!("create {}", self.out.display()))?;
        let mut all: Vec<Mined> = Vec::new();
        let mut tasks = 0;
        for commit in &history.commits {
            let mined = mining.examine(commit)?;
            progress(&mined);
            tasks += usize::from(mined.skipped.is_none());
            all.push(mined);
            if mining.broken_in_a_row > 0 && !mining.have_tests_run {
                mining.require_tests_to_run(&tip.id)?;
            }
            if mining.broken_in_a_row >= MOST_BROKEN {
                self.observer.see(Event::Warning(&format!(
                    "The tests of {MOST_BROKEN} commits in a row cannot run, so older ones are not tried. --setup can \
                     install what they need."
                )));
            }
            if tasks >= limit || mining.broken_in_a_row >= MOST_BROKEN {
                break;
            }
        }
        Ok(all)
    }
}

impl Mining<'_> {
    fn examine(&mut self, commit: &Commit) -> Result<Mined> {
        let Miner { repo, out, grader: Grading { cancel, .. }, .. } = *self.miner;
        let mut mined = Mined {
            commit: commit.id.clone(),
            id: format!("{:.10}", commit.id),
            skipped: None,
            flags: Vec::new(),
            was_tried: false,
        };
        if self.merged.contains(&commit.id) {
            return Ok(Mined { skipped: Some("it is part of a merge that made a task".into()), ..mined });
        }
        let Some(work) = self.history.work_in(repo, commit, cancel)? else {
            return Ok(Mined { skipped: Some("it merges more than one piece of work".into()), ..mined });
        };
        let commits = [&commit.id].into_iter().chain(work.iter().filter(|id| **id != commit.id));
        let messages = commits.map(|id| message_of(repo, id, cancel)).collect::<Result<Vec<_>>>()?;
        mined.id = name(&commit.id, &wording::of_messages(&messages));
        match existing(out, &commit.id) {
            Some(folder) => {
                let task = Task::read(&folder, out)?;
                mined.id = task.id;
                mined.flags = task.mined.map(|mined| mined.flags).unwrap_or_default();
            }
            None => mined.skipped = self.make(commit, &messages, &mut mined)?,
        }
        if mined.skipped.is_none() {
            self.merged.extend(work);
        }
        Ok(mined)
    }

    /// Writes the task, or says why the commit makes none.
    fn make(&mut self, commit: &Commit, messages: &[String], mined: &mut Mined) -> Result<Option<String>> {
        let Miner { repo, out, observer, .. } = *self.miner;
        let skip = |why: &str| Ok(Some(why.to_owned()));
        let Some(parent) = commit.parents.first().filter(|parent| repo.has_commit(parent)) else {
            return skip("its parent is not here");
        };
        let text = wording::of_messages(messages);
        if text.is_empty() {
            return skip("it has no message");
        }
        let Some(mut manifest) = self.manifest(&commit.id)? else { return skip(NO_TESTS) };
        let store = &self.store;
        let before = &store.tree_of(parent)?;
        let after = &store.tree_of(&commit.id)?;
        let tests = test_changes(store, &manifest.test, before, after)?;
        manifest.remove = tests.files.iter().filter(|it| it.after.is_none()).map(|gone| gone.path.clone()).collect();
        if tests.files.len() == manifest.remove.len() && tests.inline.is_empty() {
            return skip("it changes no test file");
        }
        let solution = store.patch(before, &tests.code_tree)?;
        if solution.is_empty() {
            return skip("it changes only tests");
        }
        if !self.tried.insert(changed_lines(&store.patch(before, after)?)) {
            return skip("it repeats another change");
        }

        mined.was_tried = true;
        observer.see(Event::Note(&format!("{:.10} {}", commit.id, headline(&text, 70))));
        let draft = Draft::new(out, store, before)?;
        draft.hide(store, &tests)?;
        draft.write("solution.patch", &solution)?;
        manifest.known_failures = match self.survey(&draft, &text, &manifest)? {
            Survey::Tells { known_failures } => known_failures,
            Survey::Fails(why) => {
                self.broken_in_a_row = 0;
                return Ok(Some(why));
            }
            Survey::CannotRun(why) => {
                self.broken_in_a_row += 1;
                return Ok(Some(format!("its tests cannot run: {why}")));
            }
        };
        self.have_tests_run = true;
        self.broken_in_a_row = 0;

        let messages = messages.join("\n\n");
        let (closed, reports): (Vec<_>, Vec<_>) = self.issues.closed_by(&messages)?.into_iter().unzip();
        let text = if reports.is_empty() { text } else { reports.join("\n\n") };
        mined.flags = Sides { store: &self.store, before, with_code: &tests.code_tree, after }.flags(&text)?;
        if let Some(provenance) = &mut manifest.mined {
            provenance.numbers = wording::numbers_in(&messages);
            provenance.numbers.extend(closed.into_iter().filter(|it| !wording::numbers_in(&messages).contains(it)));
            provenance.flags.clone_from(&mined.flags);
        }
        draft.describe(&text, &manifest)?;
        draft.keep_as(&out.join(&mined.id))?;
        Ok(None)
    }

    /// With the checks that `agent task` would have at `commit`, or else those that it has now. `None` with no tests.
    fn manifest(&self, commit: &CommitId) -> Result<Option<Manifest>> {
        let Miner { repo, grader: Grading { env, options, cancel }, .. } = *self.miner;
        let session = Session { cancel: cancel.clone(), ..Session::new(repo.root.clone(), env.clone()) };
        let has_settings = repo.file_at(commit, "agent.toml")?.is_some();
        let settings_at = |commit| session.settings_at(Some(repo), Some(commit), options);
        let then = if has_settings { settings_at(commit).ok() } else { None };
        let rules = then.map_or_else(|| settings_at("HEAD"), Ok)?.rules;
        let tree = self.store.tree_of(commit)?;
        let test = rules.test.map_or_else(|| detect_tests_in(&self.store, &tree, ""), |test| Ok(Some(test)))?;
        let provenance = Provenance {
            commit: commit.clone(),
            numbers: Vec::new(),
            checkout: self.lender.clone(),
            flags: Vec::new(),
        };
        Ok(test.map(|test| Manifest {
            test,
            setup: rules.setup,
            remove: Vec::new(),
            timeout: None,
            known_failures: rules.known_failures,
            mined: Some(provenance),
        }))
    }

    /// If the tests cannot run even on the newest commit, the fault is in the set-up.
    fn require_tests_to_run(&mut self, tip: &CommitId) -> Result<()> {
        let manifest = self.manifest(tip)?.ok_or_else(|| Error::outside(NO_TESTS))?;
        let draft = Draft::new(self.miner.out, &self.store, &self.store.tree_of(tip)?)?;
        if let Survey::CannotRun(why) = self.survey(&draft, "None", &manifest)? {
            let hint = "install what they need in this checkout, or give --test or --setup; `agent doctor` tries them";
            return Err(Error::usage(format!("the tests cannot start, even on {tip:.10}: {why}"), hint));
        }
        self.have_tests_run = true;
        Ok(())
    }

    fn survey(&mut self, draft: &Draft, text: &str, manifest: &Manifest) -> Result<Survey> {
        let grader = self.miner.grader;
        let task = &draft.describe(text, manifest)?;
        let mut survey = || match &mut self.stage {
            Some(stage) => stage.move_on_to(&draft.root, grader.cancel).and_then(|()| grader.survey(task, stage)),
            none => grader.survey(task, none.insert(task.stage(grader.cancel)?)),
        };
        match survey() {
            // An old commit may have settings or files that cannot be used. That is no reason to stop.
            Err(error) if error.kind() != ErrorKind::Interrupted => Ok(Survey::CannotRun(error.to_string())),
            survey => survey,
        }
    }
}

impl Drop for Mining<'_> {
    fn drop(&mut self) {
        let _ = self.stage.take().map(|stage| stage.clean_up(self.miner.grader.env));
    }
}

/// The folder of the task that was made of `commit` at an earlier time.
fn existing(suite: &Path, commit: &CommitId) -> Option<PathBuf> {
    let start = format!("{commit:.10}");
    let mut entries = fs::read_dir(suite).ok()?.flatten();
    entries.find(|entry| entry.file_name().to_string_lossy().starts_with(&start)).map(|entry| entry.path())
}

fn changed_lines(patch: &[u8]) -> Vec<u8> {
    let lines = patch.split_inclusive(|byte| *byte == b'\n');
    lines.filter(|line| line.starts_with(b"+") || line.starts_with(b"-")).flatten().copied().collect()
}

fn name(commit: &CommitId, message: &str) -> String {
    let subject = headline(message, 60).to_lowercase();
    let words = subject.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).take(5);
    words.fold(format!("{commit:.10}"), |name, word| format!("{name}-{word}"))
}
