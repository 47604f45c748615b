//! Runs tasks through the real pipeline, several at a time, and keeps each result as it comes.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Instant;

use super::predictions::patch_as_text;
use super::{Grading, Record, Results, Stage, Task, image};
use crate::config::{Env, RepoFiles, Settings};
use crate::git::{Repo, Store};
use crate::journal::Runs;
use crate::model;
use crate::task::{Request, carry_out, find_worker};
use crate::types::text::{closest, list};
use crate::types::{Cancel, Error, Event, Observer, Options, Result, RunId, SandboxMode, Status, Usage, Work};
use crate::workers::anchored;

const UNSANDBOXED: &str = "With no sandbox the agent's commands can read the hidden tests, so a pass shows little.";
const WITH_A_WORKER: &str =
    "A worker runs outside the sandbox, and so could read the hidden tests if it looked for them.";

/// `I/N`: every Nth task, from the Ith on.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Shard {
    index: usize,
    count: usize,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
        let shard = numbers.map(|(index, count)| Self { index, count });
        shard.filter(|shard| (1..=shard.count).contains(&shard.index)).ok_or("give I/N with I from 1 to N, such as 2/4")
    }
}

impl Shard {
    pub fn of(self, tasks: Vec<Task>) -> Vec<Task> {
        tasks.into_iter().skip(self.index - 1).step_by(self.count).collect()
    }
}

/// The tasks that `only` names, or all if it names none.
pub(crate) fn select(mut tasks: Vec<Task>, only: &[String]) -> Result<Vec<Task>> {
    let ids = || tasks.iter().map(|task| task.id.as_str());
    if let Some(unknown) = only.iter().find(|id| !ids().any(|known| known == *id)) {
        let hint = closest(unknown, ids()).map_or_else(
            || format!("it has {}", list(&ids().collect::<Vec<_>>(), 10)),
            |id| format!("did you mean {id}?"),
        );
        return Err(Error::usage(format!("the suite has no task {unknown}"), hint));
    }
    tasks.retain(|task| only.is_empty() || only.contains(&task.id));
    Ok(tasks)
}

/// Does `work` on `jobs` threads, and hands each result to `done` on this one. The first error stops them all.
pub(crate) fn in_parallel<T: Send>(
    tasks: &[Task],
    jobs: NonZeroUsize,
    cancel: &Cancel,
    work: impl Fn(&Task, &Cancel) -> Result<T> + Sync,
    mut done: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    let next = &AtomicUsize::new(0);
    let stop = &cancel.child();
    let work = &work;
    let (sender, receiver) = mpsc::channel();
    let mut ending = Ok(());
    std::thread::scope(|scope| {
        for sender in vec![sender; jobs.get().min(tasks.len())] {
            scope.spawn(move || {
                while let Some(task) = tasks.get(next.fetch_add(1, Ordering::Relaxed))
                    && !stop.is_cancelled()
                {
                    let _ = sender.send(work(task, stop));
                }
            });
        }
        // What was finished when the stop came is still handed on.
        for result in receiver {
            if let Err(error) = result.and_then(&mut done)
                && ending.is_ok()
            {
                stop.cancel();
                ending = Err(error);
            }
        }
    });
    ending.and(cancel.check())
}

pub(crate) struct Runner {
    env: Env,
    options: Options,
    settings: Settings,
    observer: Arc<dyn Observer>,
    /// Where the user is. Its history has the solutions of mined tasks.
    checkout: Option<PathBuf>,
}

impl Runner {
    pub fn new(env: Env, options: Options, checkout: Option<PathBuf>, observer: Arc<dyn Observer>) -> Result<Self> {
        let files = RepoFiles { settings: None, dotenv_tracked: true };
        let settings = Settings::resolve(env.clone(), &options, checkout.as_deref().unwrap_or(Path::new(".")), &files)?;
        if settings.sandbox.mode == SandboxMode::None {
            observer.see(Event::Warning(UNSANDBOXED));
        }
        if settings.worker.is_some() {
            observer.see(Event::Warning(WITH_A_WORKER));
        }
        // Each task runs in a folder of its own.
        let worker = settings.worker.as_deref().map(|spec| anchored(spec, Path::new("."))).or(options.worker.clone());
        Ok(Self { env, options: Options { yes: true, worker, ..options }, settings, observer, checkout })
    }

    /// The results so far: those in `out`, if they were made the same way. A model that is not set up is found here.
    pub fn begin(&self, planned: &[Task], out: Option<&Path>, cancel: &Cancel) -> Result<Results> {
        let settings = &self.settings;
        if planned.iter().any(|task| task.image.is_some()) {
            if self.options.sandbox.mode.is_some_and(|mode| mode != SandboxMode::Container) {
                let hint = "leave out --sandbox, or do without the images by giving --repos or --clone-from";
                return Err(Error::usage("an instance that names an image runs in a container of it", hint));
            }
            image::engine()?;
        }
        let name = match &self.options.worker {
            Some(spec) if settings.worker.is_some() => find_worker(spec, settings, &self.options)?.name,
            _ => model::connect(settings.model.as_deref(), settings, &*self.observer, cancel)?.name().into(),
        };
        // What the environment and the user's settings decide belongs to the arm as much as a flag does.
        let mut effective = self.options.clone();
        effective.models.fallbacks.clone_from(&settings.fallbacks);
        effective.models.effort.clone_from(&settings.effort);
        effective.sandbox.mode = Some(settings.sandbox.mode).filter(|mode| *mode != SandboxMode::Auto);
        effective.sandbox.allow_network = settings.sandbox.network;
        let mut results = Results::new(&name, &effective)?;
        if let Some(file) = out.filter(|file| file.exists()) {
            let earlier = Results::read(file)?;
            let differences = earlier.differences(&results);
            if !differences.is_empty() {
                let cause = format!("{} was made with other flags ({})", file.display(), list(&differences, 5));
                return Err(Error::usage(cause, "repeat those to go on, or give --out a new file"));
            }
            results = earlier;
        }
        for task in planned {
            results.planned.insert(task.id.clone());
            if let Some(record) = results.get(&task.id)
                && task.digest()? != record.digest
            {
                self.observer.see(Event::Warning(&format!("{} has changed, so its result is dropped.", task.id)));
                results.tasks.retain(|record| record.id != task.id);
            }
        }
        Ok(results)
    }

    /// The tasks with no result yet, and those that an outage stopped.
    pub fn remaining(results: &Results, mut tasks: Vec<Task>) -> Vec<Task> {
        tasks.retain(|task| results.get(&task.id).is_none_or(Record::is_outage));
        tasks
    }

    /// `progress` hears of each record once it is in `results`.
    pub fn run(
        &self,
        tasks: &[Task],
        jobs: NonZeroUsize,
        results: &mut Results,
        cancel: &Cancel,
        mut progress: impl FnMut(&Results, &Record) -> Result<()>,
    ) -> Result<()> {
        in_parallel(
            tasks,
            jobs,
            cancel,
            |task, cancel| self.measure(task, cancel),
            |record| {
                results.put_new_run(record.clone());
                progress(results, &record)
            },
        )
    }

    pub fn measure(&self, task: &Task, cancel: &Cancel) -> Result<Record> {
        let mut record = Record {
            id: task.id.clone(),
            digest: task.digest()?,
            passed: if task.is_graded() { Some(false) } else { None },
            status: Status::Error,
            steps: 0,
            usage: Usage::default(),
            seconds: 0.0,
            run: None,
            why: None,
            patch: None,
            grader_failed: false,
            lost_usage: None,
        };
        let staged = match &task.image {
            Some(name) => image::stage(task, name, cancel),
            None => task.stage(cancel),
        };
        let measured = staged.and_then(|stage| {
            let attempt = self.attempt(task, &stage, &mut record, cancel);
            stage.clean_up(&self.env).and(attempt)
        });
        if let Err(error) = measured {
            cancel.check()?;
            record.status = Status::Error;
            record.why = Some(error.to_string());
        }
        Ok(record)
    }

    fn attempt(&self, task: &Task, stage: &Stage, record: &mut Record, cancel: &Cancel) -> Result<()> {
        let mut session = stage.session(&self.env, cancel);
        session.observer = Arc::clone(&self.observer);
        session.hidden.extend(self.checkout.clone());
        let mut options = self.options.clone();
        options.checks.test = task.visible_test()?.or(options.checks.test);
        options.checks.skips_unpinned = true;
        options.checks.setup = task.setup.clone().or(options.checks.setup);
        if let Some(name) = &task.image {
            image::adapt(task, name, &mut session, &mut options)?;
        }
        let began = Instant::now();
        let outcome = carry_out(session, Request::new(Work::Task { text: task.text.clone() }), options)?;
        cancel.check()?;
        record.seconds = (began.elapsed().as_secs_f64() * 100.0).round() / 100.0;
        record.status = outcome.status;
        record.steps = outcome.steps;
        record.usage = outcome.usage;
        if outcome.status == Status::Error {
            record.why = Some(outcome.summary);
        }
        // The run's last tree counts, whether or not it was committed.
        let home = &self.settings.home;
        record.run = Some(outcome.run.clone());
        let journal = Runs(home.runs()).reopen(&RunId::new(outcome.run))?;
        let base = &journal.state().start.base_tree;
        let tree = &journal.state().candidate.tree;
        let store = Store::open(Repo::discover(&stage.repo, cancel)?, &home.objects())?;
        if task.is_graded() {
            let patch = store.patch(base, tree)?;
            let fault = Grading { env: &self.env, options: &self.options, cancel }.fault_of(task, stage, &patch)?;
            record.passed = Some(fault.is_none());
            record.why = fault.map(|fault| record.why.take().unwrap_or(fault));
        } else {
            record.patch = Some(patch_as_text(task, &store, base, tree)?);
        }
        Ok(())
    }
}
