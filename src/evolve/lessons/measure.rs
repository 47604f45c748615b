//! The paired test of lessons: the same agent, with and without them, on tasks that did not teach them.

use std::path::Path;
use std::sync::Arc;

use super::super::Evolve;
use super::super::paired::{Measured, PairedTest, Side, SideResult, USUAL_COST};
use super::super::sequential::{Aim, Score};
use super::groups::Group;
use super::memory::HeldOut;
use super::records::Subject;
use crate::config::Settings;
use crate::eval::mine::{History, Miner};
use crate::eval::{self, Grading, Runner, Task};
use crate::git::Repo;
use crate::task::Session;
use crate::types::likeness::are_alike;
use crate::types::text::count;
use crate::types::{CheckOptions, CommitId, Error, ErrorKind, Event, Options, REPLAY, Result};

const MINED_TASKS: usize = 20;

pub(super) struct LessonsTest<'a> {
    pub evolve: &'a Evolve,
    pub session: &'a Session,
    pub settings: &'a Settings,
    pub repo: &'a Repo,
    pub base: &'a CommitId,
    /// What the model was shown.
    pub shown: &'a [Group],
    /// The file's text before the change, if there was one, and after it.
    pub without: Option<Vec<u8>>,
    pub with: Vec<u8>,
}

impl LessonsTest<'_> {
    /// The result, or why there is none.
    pub fn run(&self, held_out: Option<&HeldOut>) -> Result<Result<Measured, String>> {
        let Self { evolve, session, .. } = *self;
        let Some(held_out) = held_out else {
            return Ok(Err("`--suite` or `--mine` runs tasks with and without them".into()));
        };
        if self.settings.model.as_ref().is_some_and(|model| model.starts_with(REPLAY)) || evolve.judge_pairs == 0 {
            return Ok(Err("that takes a live model, and a budget of some pairs".into()));
        }
        let all = match held_out {
            HeldOut::Suite(suite) => eval::load(suite)?,
            HeldOut::Mined => match self.mine() {
                Err(error) if error.kind() == ErrorKind::Usage => {
                    session.observer.see(Event::Warning(&error.to_string()));
                    Vec::new()
                }
                mined => mined?,
            },
        };
        let mut tasks = Vec::new();
        for task in all {
            let has_taught = self.shown.iter().flat_map(|group| &group.0).any(|record| is_about(&record.about, &task));
            if !has_taught && !changes_the_file(&task)? {
                tasks.push(task);
            }
        }
        if tasks.is_empty() {
            return Ok(Err("there is no task that did not teach them".into()));
        }
        session.observer.see(Event::Note(&format!("Measuring the lessons on {}", count(tasks.len(), "task"))));
        let measured = self.run_pairs(&tasks)?;
        Ok(if measured.pairs == 0 { Err("no pair of runs could be finished".into()) } else { Ok(measured) })
    }

    fn run_pairs(&self, tasks: &[Task]) -> Result<Measured> {
        let Self { evolve, session, .. } = *self;
        let given = evolve.options.clone();
        let options = Options {
            sandbox: given.sandbox,
            models: given.models,
            limits: given.limits,
            escalate: given.escalate,
            worker: given.worker,
            no_retrieval: given.no_retrieval,
            ..Options::default()
        };
        let runner =
            Runner::new(self.settings.env.clone(), options.clone(), Some(self.repo.root.clone()), Arc::new(()))?;
        let mut cost = 0.0;
        let test = PairedTest { most_pairs: evolve.judge_pairs, tasks, aim: Aim::Better, observer: &*session.observer };
        test.run::<Error>(|task, side| {
            if cost >= evolve.judge_cost.unwrap_or(USUAL_COST) {
                return Ok(SideResult::Stop);
            }
            let mut task = task.clone();
            task.instructions = if side == Side::Child { Some(self.with.clone()) } else { self.without.clone() };
            let record = runner.measure(&task, &session.cancel)?;
            if record.is_outage() {
                let grading = Grading { env: &self.settings.env, options: &options, cancel: &session.cancel };
                if let Some(flaw) = grading.validate(&task)?.flaw {
                    session.observer.see(Event::Warning(&format!("The task {} is left out: {flaw}", task.id)));
                    return Ok(SideResult::Unusable);
                }
                let cause = format!("the paired test stopped at {}: {}", task.id, record.why.unwrap_or_default());
                return Err(Error::outside(cause).with_hint("`agent evolve --lessons` takes these lessons up again"));
            }
            if evolve.judge_cost.is_some() && record.steps > 0 && record.usage.cost_usd.is_none() {
                let hint = "give it under [models] in config.toml, or limit the test with --judge-pairs";
                return Err(Error::usage("--judge-cost cannot be kept, since the model's price is unknown", hint));
            }
            cost += record.usage.cost_usd.unwrap_or(0.0);
            Ok(SideResult::Scored(Score {
                solved: (record.passed == Some(true)).into(),
                steps: record.steps,
                usage: record.usage,
            }))
        })
    }

    /// The newest tasks of the history. Those of an earlier time are in the cache.
    fn mine(&self) -> Result<Vec<Task>> {
        let Self { repo, settings, session: Session { cancel, observer, .. }, .. } = *self;
        observer.see(Event::Note("Mining tasks from the history"));
        let given = &self.evolve.options;
        let checks = CheckOptions { extra: Vec::new(), ..given.checks.clone() };
        let options = &Options { checks, sandbox: given.sandbox, ..Options::default() };
        let out = &settings.home.suites().join(repo.key());
        let miner = Miner { repo, out, grader: Grading { env: &settings.env, options, cancel }, observer: &**observer };
        let mined = miner.mine(&History::read(repo, &[self.base.to_string()], cancel)?, MINED_TASKS, |_| {})?;
        let ids: Vec<_> = mined.into_iter().filter(|mined| mined.skipped.is_none()).map(|mined| mined.id).collect();
        if ids.is_empty() { Ok(Vec::new()) } else { eval::select(eval::load(out)?, &ids) }
    }
}

fn is_about(subject: &Subject, task: &Task) -> bool {
    let is_same_work = task.mined.as_ref().is_some_and(|mined| {
        subject.commits.iter().any(|commit| *commit == *mined.commit)
            || mined.numbers.iter().any(|number| subject.numbers.contains(number))
    });
    let [ours, theirs] = [&subject.task, &task.text].map(|text| text.trim().lines().next().unwrap_or_default());
    is_same_work || subject.task.contains(&task.text) || are_alike(&subject.task, &task.text) || are_alike(ours, theirs)
}

/// Such a solution would not apply once the file is replaced.
fn changes_the_file(task: &Task) -> Result<bool> {
    Ok(String::from_utf8_lossy(&task.solution()?.unwrap_or_default()).contains("diff --git a/AGENTS.md "))
}

/// The folder at the top of `repo` that must be kept from whoever writes the lessons, if the suite lies in it.
pub(super) fn folder_to_withhold(suite: &Path, repo: &Repo) -> Result<Option<String>> {
    let folder = repo.folder_of(suite);
    if folder.is_empty() || !repo.tracks(&folder)? {
        return Ok(None);
    }
    if folder.contains('/') {
        let cause = format!("the suite {folder} cannot be kept from the model that writes the lessons");
        return Err(Error::usage(cause, "move it to the top of the repository, or out of it"));
    }
    Ok(Some(folder))
}
