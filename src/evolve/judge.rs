//! Decides on a child whose tests have passed. An error or a timeout of the child's rejects it.

use std::path::{Path, PathBuf};

use super::archive::{Row, Verdict};
use super::builds::{Builds, Replies};
use super::paired::{PairedTest, Side, SideResult, USUAL_COST};
use super::proxy::Proxy;
use super::replay::Replay;
use super::sequential::{Aim, Decision, Score};
use super::{Evolve, policy};
use crate::config::Settings;
use crate::eval::{self, File, Task};
use crate::files::temporary_folder;
use crate::git::{Mode, Store};
use crate::journal::Runs;
use crate::model;
use crate::reflection::Reflection;
use crate::types::text::{count, shorten};
use crate::types::threads::both;
use crate::types::{CommitId, Context, Error, Event, Outcome, REPLAY, Result, Status};
use crate::workspace::Workspace;

pub(super) struct Ruling {
    pub verdict: Verdict,
    pub why: String,
    pub table: Vec<Row>,
}

pub(super) struct Judge<'a> {
    pub evolve: &'a Evolve,
    pub settings: &'a Settings,
    pub builds: &'a Builds<'a>,
    pub workspace: Workspace,
    /// What the proposer was shown.
    pub reflections: &'a [Reflection],
    /// Whether those may be quoted in public.
    pub may_quote: bool,
}

struct Parent<'a> {
    commit: &'a CommitId,
    /// It is built when it is first needed.
    binary: Option<PathBuf>,
}

/// Why the judge does not get to the end.
enum Stop {
    Rejected(String),
    /// It says nothing about the child.
    Error(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

impl Judge<'_> {
    pub fn rule(&self, outcome: &Outcome) -> Result<Ruling> {
        let mut table = Vec::new();
        match self.weigh(outcome, &mut table) {
            Ok((verdict, why)) => Ok(Ruling { verdict, why, table }),
            Err(Stop::Rejected(why)) => Ok(Ruling { verdict: Verdict::Rejected, why, table }),
            Err(Stop::Error(error)) => Err(error),
        }
    }

    fn weigh(&self, outcome: &Outcome, table: &mut Vec<Row>) -> Result<(Verdict, String), Stop> {
        let (Status::Verified, Some(commit), Some(tests)) = (outcome.status, &outcome.commit, &outcome.tests) else {
            return Err(Stop::Rejected(format!("Its run ended as {}. {}", outcome.status, outcome.summary)));
        };
        let base = &CommitId::new(&outcome.base);
        let commit = &CommitId::new(commit);
        if let Some(objection) = self.objection(base, commit)? {
            return Err(Stop::Rejected(objection));
        }
        table.push(Row::new("The tests that pass on the parent", "pass", "pass"));
        let regressions: Vec<_> = tests.fixed.iter().filter(|id| tests.new.contains(id)).collect();
        table.extend(regressions.iter().take(10).map(|id| Row::new(&format!("New test {id}"), "fails", "passes")));
        let touches = |is_such: fn(&str) -> bool| outcome.files.iter().any(|path| is_such(path));
        if regressions.is_empty() && !touches(policy::is_strategy) {
            return Err(Stop::Rejected("No new test fails on the parent and passes on the child.".into()));
        }
        let mut parent = Parent { commit: base, binary: None };
        let child = self.build_and_replay(&mut parent, commit, table)?;
        let mended = format!("It passes {} that the parent fails.", count(regressions.len(), "new test"));
        if !touches(policy::is_strategy) {
            return Ok((Verdict::Accepted, mended));
        }
        // A test can pin any wording of a prompt, so there it shows nothing.
        if regressions.is_empty() || touches(policy::is_prompt) {
            return self.measure(&mut parent, &child, Aim::Better, table);
        }
        let (verdict, why) = self.measure(&mut parent, &child, Aim::NoWorse, table)?;
        Ok((verdict, format!("{mended} {why}")))
    }

    /// The gate has said this already, unless the child came from elsewhere.
    fn objection(&self, base: &CommitId, commit: &CommitId) -> Result<Option<String>> {
        let store = &self.workspace.store;
        let bounds = policy::bounds();
        let before = store.tree_of(base)?;
        let after = store.tree_of(commit)?;
        for change in store.changes(&before, &after)? {
            let old = store.read(&before, &change.path)?;
            let new = store.read(&after, &change.path)?;
            if let Some(why) = bounds.objection(&change.path, old.as_deref(), new.as_deref()) {
                return Ok(Some(why));
            }
            if !self.may_quote && self.quotes(&new.unwrap_or_default(), &old.unwrap_or_default()) {
                return Ok(Some(format!(
                    "{} quotes a reflection from another repository. --allow-quotes permits that.",
                    change.path
                )));
            }
        }
        Ok(None)
    }

    /// Whether `new` gains a telling line of the task, the failure or the diff that a reflection holds.
    fn quotes(&self, new: &[u8], old: &[u8]) -> bool {
        let new = String::from_utf8_lossy(new);
        let old = String::from_utf8_lossy(old);
        let lines = self.reflections.iter().flat_map(|reflection| reflection.story().lines());
        let mut telling = lines.map(|line| line.trim_start_matches(['+', '-']).trim()).filter(|line| line.len() >= 40);
        telling.any(|line| new.contains(line) && !old.contains(line))
    }

    /// Returns the child's binary. The parent is built, and gets its replays, while the child is built.
    fn build_and_replay(
        &self,
        parent: &mut Parent<'_>,
        commit: &CommitId,
        table: &mut Vec<Row>,
    ) -> Result<PathBuf, Stop> {
        let replays = Replay::of(self.reflections, &Runs(self.settings.home.runs()), self.builds)?;
        let replay_to_parent = || -> Result<Vec<bool>> {
            let mut solved = Vec::new();
            for (_, replay) in &replays {
                solved.push(match replay {
                    Some(it) => self.parent_solves(parent, &it.task, it.steps, Replies::Recorded(&it.recording))?,
                    None => false,
                });
            }
            Ok(solved)
        };
        let (by_parent, child) = both(replay_to_parent, || self.builds.build(&self.workspace, commit, Side::Child));
        let child = child?.map_err(Stop::Rejected)?;
        for ((id, replay), parent_solves) in replays.iter().zip(by_parent?) {
            let what = format!("Replay of reflection {id}");
            let Some(Replay { task, steps, recording }) = replay else {
                table.push(Row::new(&what, "cannot be replayed", "cannot be replayed"));
                continue;
            };
            self.builds.session.observer.see(Event::Note(&what));
            let child_solves = self.child_solves(&child, task, *steps, Replies::Recorded(recording))?;
            let word = |solves| if solves { "solved" } else { "not solved" };
            table.push(Row::new(&what, word(parent_solves), word(child_solves)));
            if parent_solves && !child_solves {
                return Err(Stop::Rejected("It fails a replay that the parent solves.".into()));
            }
        }
        Ok(child)
    }

    fn measure(
        &self,
        parent: &mut Parent<'_>,
        child: &Path,
        aim: Aim,
        table: &mut Vec<Row>,
    ) -> Result<(Verdict, String), Stop> {
        let evolve = self.evolve;
        let session = self.builds.session;
        let unmeasured = |why: &str| (Verdict::Unmeasured, format!("It is unmeasured: {why}."));
        let model = match model::connect(self.settings.model.as_deref(), self.settings, &(), &session.cancel) {
            Ok(model) if !model.name().starts_with(REPLAY) => model,
            Err(error) if self.settings.model.is_some() => return Err(error.into()),
            _ => return Ok(unmeasured("only a live model can show that a change of prompt or strategy helps")),
        };
        if !self.workspace.reaches_ports() {
            return Ok(unmeasured("without user namespaces, a sandboxed child cannot be lent the model"));
        }
        let exported = temporary_folder("agent-evolve-")?;
        let suite = match &evolve.suite {
            Some(suite) => suite.clone(),
            None => export(&self.workspace.store, parent.commit, exported.path())?,
        };
        let mut tasks = if suite.is_dir() || evolve.suite.is_some() { eval::load(&suite)? } else { Vec::new() };
        tasks.retain(|task| !self.was_shown(task));
        if tasks.is_empty() || evolve.judge_pairs == 0 {
            return Ok(unmeasured("there is no held-out task to run"));
        }
        let proxy = Proxy::start(model, evolve.judge_cost, USUAL_COST, &session.cancel)?;
        let most_steps = evolve.options.limits.steps();
        let test = PairedTest { most_pairs: evolve.judge_pairs, tasks: &tasks, aim, observer: &*session.observer };
        let measured = test.run::<Stop>(|task, side| {
            let solved = match side {
                Side::Parent => self.parent_solves(parent, task, most_steps, Replies::Live(&proxy))?,
                Side::Child => self.child_solves(child, task, most_steps, Replies::Live(&proxy))?,
            };
            if proxy.is_spent() {
                return Ok(SideResult::Stop);
            }
            let (steps, usage) = proxy.spent_by_the_run();
            Ok(SideResult::Scored(Score { solved: solved.into(), steps, usage }))
        })?;
        table.extend_from_slice(&measured.rows);
        if measured.decision.is_some_and(Decision::accepts) {
            Ok((Verdict::Accepted, measured.sentence()))
        } else if aim == Aim::NoWorse && measured.is_open() {
            Ok(unmeasured("the paired test did not show that nothing is lost"))
        } else {
            Err(Stop::Rejected(measured.sentence()))
        }
    }

    /// Whether the proposer has seen `task` in a reflection.
    fn was_shown(&self, task: &Task) -> bool {
        let text = task.text.trim();
        let start = &text[..text.floor_char_boundary(2000)];
        self.reflections.iter().any(|shown| shown.text.contains(start))
    }

    /// A child that crashes is rejected.
    fn child_solves(&self, binary: &Path, task: &Task, steps: u32, replies: Replies<'_>) -> Result<bool, Stop> {
        let solved = self.builds.solves(binary, task, steps, replies)?;
        solved.map_err(|failure| Stop::Rejected(format!("On {}: {failure}", shorten(&task.id, 200))))
    }

    /// A parent that crashes has only failed the task.
    fn parent_solves(&self, parent: &mut Parent<'_>, task: &Task, steps: u32, replies: Replies<'_>) -> Result<bool> {
        let binary = match parent.binary.take() {
            Some(binary) => binary,
            None => self.builds.build(&self.workspace, parent.commit, Side::Parent)?.context("judge the child")?,
        };
        let binary = parent.binary.insert(binary);
        Ok(self.builds.solves(binary, task, steps, replies)?.unwrap_or(false))
    }
}

/// Writes the suite of `commit` into `folder`, and returns where it is.
fn export(store: &Store, commit: &CommitId, folder: &Path) -> Result<PathBuf> {
    for entry in store.listing(&store.tree_of(commit)?)?.under(policy::SUITE) {
        if matches!(entry.mode, Mode::File | Mode::Executable) {
            File { path: entry.path.into(), mode: entry.mode, bytes: store.blob(entry.id)? }.write_in(folder)?;
        }
    }
    Ok(folder.join(policy::SUITE))
}
