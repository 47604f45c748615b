use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::thread;

use super::cancel::{CancelHandle, CancelOnDrop};
use super::events::{Callback, Event, Listener};
use crate::config::Env;
use crate::task::{self, Request, Resumption, Session};
use crate::types::{
    Answerer, Approval, Approver, Cancel, Context, Decision, Error, Options, Outcome, Publishing, Work, dollars,
};

/// One change to a repository, from its description to its pull request.
///
/// It goes through the same gates as the `agent` command, and takes the same settings from the environment, `.env`,
/// `agent.toml` and `config.toml`.
#[must_use = "a task does nothing until it is run"]
pub struct Task {
    start: Start,
    options: Options,
    repository: PathBuf,
    approver: Option<Box<dyn Approver>>,
    answerer: Option<Box<dyn Answerer>>,
    on_event: Callback,
    cancel: Cancel,
}

enum Start {
    New(Work),
    Resumed(Resumption),
    Verify { revision: String },
}

impl Task {
    /// A task in words, for the model.
    pub fn new(text: impl Into<String>) -> Self {
        Self::of(Work::Task { text: text.into() })
    }

    /// Replaces the one place where `old` occurs in the file at `path`. No model is needed.
    pub fn edit(path: impl Into<String>, old: impl Into<String>, new: impl Into<String>) -> Self {
        Self::of(Work::Edit { path: path.into(), old: old.into(), new: new.into() })
    }

    /// Applies a unified diff. No model is needed.
    pub fn apply(diff: impl Into<Vec<u8>>) -> Self {
        Self::of(Work::Diff { bytes: diff.into() })
    }

    /// Runs the proof for a branch or commit, whoever wrote it, as `agent verify` does. No model is needed, nothing is
    /// written to the repository, and [`Outcome::run`] is empty.
    pub fn verify(revision: impl Into<String>) -> Self {
        Self::at(Start::Verify { revision: revision.into() })
    }

    /// Goes on with a run that was cancelled, crashed, met an outage or a limit, or waits for an approval. `run` is its
    /// [`Outcome::run`]. It keeps its base and its test command; the model and the limits may be given anew.
    pub fn resume(run: impl Into<String>) -> Self {
        Self::at(Start::Resumed(Resumption { run: Some(run.into()), ..Resumption::default() }))
    }

    /// Goes on with a run that is [`Status::Blocked`](crate::Status::Blocked), under the settings that it began with.
    /// `run` is its [`Outcome::run`].
    pub fn answer(run: impl Into<String>, answer: impl Into<String>) -> Self {
        let resumption = Resumption { run: Some(run.into()), answer: Some(answer.into()), ..Resumption::default() };
        Self::at(Start::Resumed(resumption))
    }

    fn of(work: Work) -> Self {
        Self::at(Start::New(work))
    }

    fn at(start: Start) -> Self {
        Self {
            start,
            options: Options::default(),
            repository: ".".into(),
            approver: None,
            answerer: None,
            on_event: Box::new(drop),
            cancel: Cancel::default(),
        }
    }

    /// A folder in the repository. The default is the current one.
    pub fn repository(self, folder: impl Into<PathBuf>) -> Self {
        Self { repository: folder.into(), ..self }
    }

    /// The branch to start from and to merge into, or to verify against. The defaults are those of `--base`.
    pub fn base(mut self, branch: impl Into<String>) -> Self {
        self.options.base = Some(branch.into());
        self
    }

    /// The deciding test command.
    pub fn test(mut self, command: impl Into<String>) -> Self {
        self.options.checks.test = Some(command.into());
        self
    }

    /// The model, as `provider:name`.
    pub fn model(mut self, model: impl Into<String>) -> Self {
        self.options.models.model = Some(model.into());
        self
    }

    /// How hard the model thinks: `low`, `medium`, `high`, or another level of its provider's.
    ///
    /// # Errors
    ///
    /// `level` cannot be one.
    pub fn effort(mut self, level: &str) -> Result<Self, Error> {
        self.options.models.effort = Some(level.parse().map_err(|why| Error::usage("the effort is not valid", why))?);
        Ok(self)
    }

    /// The most replies that the model may give. The default is 50.
    pub fn max_steps(mut self, steps: u32) -> Self {
        self.options.limits.max_steps = Some(steps);
        self
    }

    /// The most that the run may cost, in US dollars. The default is 5, where the price is known.
    pub fn max_cost(mut self, usd: f64) -> Self {
        self.options.limits.max_cost = Some(usd);
        self
    }

    /// Has another agent do the work: `codex`, `claude`, `gemini`, or a command line. It runs outside the sandbox.
    pub fn worker(mut self, worker: impl Into<String>) -> Self {
        self.options.worker = Some(worker.into());
        self
    }

    /// The name of the new branch.
    pub fn branch(mut self, name: impl Into<String>) -> Self {
        self.options.publishing.branch = Some(name.into());
        self
    }

    /// The title of the commit and of the pull request.
    pub fn title(mut self, title: impl Into<String>) -> Self {
        self.options.publishing.title = Some(title.into());
        self
    }

    /// The description in the pull request. The proof is added to it.
    pub fn body(mut self, body: impl Into<String>) -> Self {
        self.options.publishing.body = Some(body.into());
        self
    }

    /// Has a fresh context write tests from the task alone, and holds the change to them. It needs a task in words.
    pub fn cross_check(mut self) -> Self {
        self.options.cross_check = true;
        self
    }

    /// Pushes the branch and opens a pull request.
    pub fn pull_request(mut self) -> Self {
        self.options.publishing.pr = true;
        self
    }

    /// Decides each diff, and each command that is not plainly read-only. Without it, the first of them ends the run
    /// as [`Status::Waiting`](crate::Status::Waiting).
    pub fn approve_with(self, decide: impl FnMut(&Approval) -> Decision + Send + 'static) -> Self {
        Self { approver: Some(Box::new(Mutex::new(decide))), ..self }
    }

    /// Answers the model's questions. Without it, or where it gives `None`, the run ends as
    /// [`Status::Blocked`](crate::Status::Blocked).
    pub fn answer_with(self, answer: impl FnMut(&str) -> Option<String> + Send + 'static) -> Self {
        Self { answerer: Some(Box::new(Mutex::new(answer))), ..self }
    }

    /// Hears of progress. `hear` is called on the task's threads, one event at a time, and the task waits for it.
    pub fn on_event(self, hear: impl FnMut(Event) + Send + 'static) -> Self {
        Self { on_event: Box::new(hear), ..self }
    }

    /// A handle that stops this task.
    pub fn cancel_handle(&self) -> CancelHandle {
        CancelHandle(self.cancel.clone())
    }

    /// Does the work, and blocks until it has ended. In async code, [`Self::run_async`] lets other tasks go on.
    ///
    /// # Errors
    ///
    /// Wrong input or set-up, found before the run began. Whatever goes wrong later is in the [`Outcome`].
    pub fn run(self) -> Result<Outcome, Error> {
        // A thread of its own, since the caller's may belong to an async runtime, which forbids starting another.
        thread::spawn(move || self.run_on_this_thread()).join().unwrap_or_else(|panic| resume_unwind(panic))
    }

    /// The same without blocking, under Tokio or any other runtime. Dropping the future cancels the task, which then
    /// winds down in the background; to know when it has, [cancel](CancelHandle::cancel) it and await it.
    ///
    /// # Errors
    ///
    /// As for [`Self::run`].
    pub async fn run_async(self) -> Result<Outcome, Error> {
        let _cancels = CancelOnDrop(self.cancel_handle());
        let (sender, receiver) = tokio::sync::oneshot::channel();
        thread::spawn(move || drop(sender.send(catch_unwind(AssertUnwindSafe(|| self.run_on_this_thread())))));
        receiver.await.context("wait for the task")?.unwrap_or_else(|panic| resume_unwind(panic))
    }

    fn run_on_this_thread(self) -> Result<Outcome, Error> {
        let Self { start, options, repository, approver, answerer, on_event, cancel } = self;
        check_limits(&options)?;
        let listener = Arc::new(Listener::new(on_event));
        let observer = listener.clone();
        let session = Session { approver, answerer, observer, cancel, ..Session::new(repository, Env::of_process([])) };
        let request = match start {
            Start::Verify { revision } => return verify(&session, &revision, &options),
            Start::New(work) => Request::new(work),
            Start::Resumed(resumption) => {
                refuse_a_chat(&session, &resumption)?;
                Request::Resume(resumption)
            }
        };
        let run = task::prepare(session, request, options)?;
        listener.send(Some(Event::Started { run: run.journal.state().start.run.to_string() }));
        let outcome = task::run_to_the_end(run);
        listener.send(None);
        outcome
    }
}

fn check_limits(options: &Options) -> Result<(), Error> {
    if options.limits.max_steps == Some(0) {
        return Err(Error::usage("max_steps is 0", "give 1 or more"));
    }
    dollars(&options.limits.cost().to_string()).map(drop).map_err(|hint| Error::usage("max_cost is not valid", hint))
}

fn verify(session: &Session, revision: &str, options: &Options) -> Result<Outcome, Error> {
    if options.publishing != Publishing::default() || options.cross_check || options.worker.is_some() {
        let hint = "leave out branch, title, body, pull_request, cross_check and worker";
        return Err(Error::usage("Task::verify only runs the checks, and makes no change", hint));
    }
    task::verify(session, Some(revision), None, options)
}

/// Its turns are a person's.
fn refuse_a_chat(session: &Session, resumption: &Resumption) -> Result<(), Error> {
    let Some(chat) = task::earlier_chat(session, resumption.run.as_deref())? else { return Ok(()) };
    let run = &chat.start.run;
    Err(Error::usage(format!("run {run} is a chat"), format!("go on with `agent chat {run}`")))
}
