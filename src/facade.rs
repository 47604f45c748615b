use std::path::PathBuf;

use crate::config::Env;
use crate::task::{Request, Resumption, Session, carry_out};
use crate::types::{Answerer, Approval, Approver, Decision, Error, Options, Outcome, Work};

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
}

enum Start {
    New(Work),
    Resumed(Resumption),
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
        Self { start, options: Options::default(), repository: ".".into(), approver: None, answerer: None }
    }

    /// A folder in the repository. The default is the current one.
    pub fn repository(self, folder: impl Into<PathBuf>) -> Self {
        Self { repository: folder.into(), ..self }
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
        Self { approver: Some(Box::new(std::sync::Mutex::new(decide))), ..self }
    }

    /// Answers the model's questions. Without it, or where it gives `None`, the run ends as
    /// [`Status::Blocked`](crate::Status::Blocked).
    pub fn answer_with(self, answer: impl FnMut(&str) -> Option<String> + Send + 'static) -> Self {
        Self { answerer: Some(Box::new(std::sync::Mutex::new(answer))), ..self }
    }

    /// Does the work, and blocks until it has ended.
    ///
    /// # Errors
    ///
    /// Wrong input or set-up, found before the run began. Whatever goes wrong later is in the [`Outcome`].
    pub fn run(self) -> Result<Outcome, Error> {
        let Self { start, options, repository, approver, answerer } = self;
        let session = Session { approver, answerer, ..Session::new(repository, Env::of_process([])) };
        // A thread of its own, since the caller's may belong to an async runtime, which forbids starting another.
        let worker = std::thread::spawn(move || match start {
            Start::New(work) => carry_out(session, Request::new(work), options),
            Start::Resumed(resumption) => carry_out(session, Request::Resume(resumption), options),
        });
        worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}
