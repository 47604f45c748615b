//! Builds an agent, and runs it as a black box in the sandbox. Only the patch that it leaves is believed.

use std::fs;
use std::num::NonZeroU16;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;
use tempfile::TempDir;

use super::paired::Side;
use super::proxy::Proxy;
use crate::config::{EvolveSettings, Settings};
use crate::eval::{Grading, Task};
use crate::files::temporary_folder;
use crate::process::Finished;
use crate::task::{Project, Session};
use crate::types::limits::DIFF;
use crate::types::text::{fenced, shell_word};
use crate::types::{CommitId, Context, Error, Event, Options, REPLAY, Reason, Result};
use crate::workspace::{PrivateCheckout, Role, Workspace};

const BUILD: &str = "cargo build --locked";
const BINARY: &str = "target/debug/agent";
const USUAL_SECONDS: u64 = 1800;
/// A build runs in a sandbox already.
const OWN_SETTINGS: &str = r#"export AGENT_HOME="$HOME/.cache/agent" AGENT_SANDBOX=none"#;
/// Where the history is withheld, a build needs a repository to work in.
const OWN_REPOSITORY: &str = "[ -d .git ] || { git init -q && git add -A && \
    git -c user.name=agent -c user.email=agent@users.noreply.github.com commit -qm Base; } >/dev/null";

/// How the parent or the child failed: it did not build, hung or crashed.
pub(super) type Failure = String;

/// The parent's and the child's.
pub(super) struct Builds<'a> {
    pub session: &'a Session,
    settings: EvolveSettings,
    /// The binaries and the recordings, which the sandbox may read.
    folder: TempDir,
}

/// What a build made of a task.
pub(super) struct Output {
    pub patch: Vec<u8>,
    /// As the build itself reports.
    pub reached_a_limit: bool,
}

/// Where a build gets the model's replies.
#[derive(Clone, Copy)]
pub(super) enum Replies<'a> {
    Recorded(&'a Path),
    Live(&'a Proxy),
}

/// What a build is asked to do.
pub(super) struct Job<'a> {
    pub text: &'a str,
    pub has_setup: bool,
    pub steps: u32,
    pub replies: Replies<'a>,
}

impl<'a> Builds<'a> {
    pub fn new(session: &'a Session, settings: &EvolveSettings) -> Result<Self> {
        Ok(Self { session, settings: settings.clone(), folder: temporary_folder("agent-evolve-")? })
    }

    pub fn keep_recording(&self, name: &str, journal: &Path) -> Result<PathBuf> {
        let copy = self.folder.path().join(format!("{name}.jsonl"));
        fs::copy(journal, &copy).context(format!("copy {}", journal.display()))?;
        Ok(copy)
    }

    /// Builds `commit`. A child must also get through the demonstration task.
    pub fn build(&self, workspace: &Workspace, commit: &CommitId, side: Side) -> Result<Result<PathBuf, Failure>> {
        // Where a child's code has run, it may have spoilt the build cache.
        let (name, role) = if side == Side::Child { ("child", Role::Proof) } else { ("parent", Role::Base) };
        self.session.observer.see(Event::Note(&format!("Building the {name}")));
        let mut checkout = workspace.checkout(role, &self.session.cancel)?;
        checkout.load(&workspace.store.tree_of(commit)?)?;
        if let Some(failure) = checkout.provision()? {
            return Ok(Err(format!("The {name}'s set-up failed: {failure}")));
        }
        let limit = Duration::from_secs(workspace.rules.timeout_seconds);
        let built = checkout
            .shell
            .command(self.settings.build.as_deref().unwrap_or(BUILD))
            .timeout(limit)
            .run(&self.session.cancel)?;
        let made = checkout.worktree.dir.join(self.settings.binary.as_deref().unwrap_or(BINARY));
        let is_its_own =
            made.canonicalize().is_ok_and(|real| real.starts_with(&checkout.worktree.dir) && real.is_file());
        if !built.succeeded() || !is_its_own {
            return Ok(Err(failure_of(&format!("The {name} does not build"), &built)));
        }
        let binary = self.folder.path().join(name);
        fs::copy(&made, &binary).context(format!("copy {}", made.display()))?;
        if side == Side::Parent {
            return Ok(Ok(binary));
        }
        let demonstration = format!("{OWN_SETTINGS}; {} demo --yes", shell_word(&made.to_string_lossy()));
        let shown = checkout.shell.command(&demonstration).timeout(self.timeout()).run(&self.session.cancel)?;
        Ok(if shown.succeeded() {
            Ok(binary)
        } else {
            Err(failure_of(&format!("The {name} fails `agent demo`"), &shown))
        })
    }

    /// Whether `binary` solves `task`, by the judge's own run of the task's tests.
    pub fn solves(
        &self,
        binary: &Path,
        task: &Task,
        steps: u32,
        replies: Replies<'_>,
    ) -> Result<Result<bool, Failure>> {
        let stage = task.stage(&self.session.cancel)?;
        let session = stage.session(&self.session.env, &self.session.cancel);
        let job = Job { text: &task.text, has_setup: task.setup.is_some(), steps, replies };
        let mut options = Options::default();
        // What these need is installed before the build starts, since it has no network.
        options.checks.test = Some(task.test.clone());
        options.checks.setup.clone_from(&task.setup);
        let grading = Grading { env: &self.session.env, options: &Options::default(), cancel: &self.session.cancel };
        let solved = self.run(&session, &options, binary, &job).and_then(|ended| match ended {
            // The tests of a replayed run may have passed before it.
            Ok(output) if output.patch.is_empty() => Ok(Ok(false)),
            Ok(output) => Ok(Ok(grading.fault_of(task, &stage, &output.patch)?.is_none())),
            Err(failure) => Ok(Err(failure)),
        });
        stage.clean_up(&self.session.env).and(solved)
    }

    /// What `binary` makes in the repository of `session`.
    pub fn run(
        &self,
        session: &Session,
        options: &Options,
        binary: &Path,
        job: &Job<'_>,
    ) -> Result<Result<Output, Failure>> {
        let mut project = Project::find(session, options)?;
        self.confine(&mut project.settings, job.replies);
        let workspace = project.workspace(session)?;
        let mut checkout = workspace.checkout(Role::Work, &session.cancel)?;
        checkout.load(&workspace.store.tree_of(&workspace.base)?)?;
        // Scored as unsolved, an outage on one side would be a win for the other.
        if let (Some(failure), Replies::Live(_)) = (checkout.provision()?, job.replies) {
            let cause = format!("the set-up of a task to measure on failed: {failure}");
            return Err(Error::outside(cause).with_hint("run `agent evolve` again, or mend that task"));
        }
        let mut words =
            vec![binary.to_string_lossy().into_owned(), "task".into(), "-".into(), "--yes".into(), "--json".into()];
        words.push(format!("--max-steps={}", job.steps));
        words.extend(options.checks.test.as_ref().map(|test| format!("--test={test}")));
        if job.has_setup {
            // Set-up has run here already, and inside there is no network to run it again with.
            words.push("--setup=true".into());
        }
        let variables = match job.replies {
            Replies::Recorded(file) => vec![("AGENT_MODEL", format!("{REPLAY}{}", file.display()))],
            Replies::Live(proxy) => {
                proxy.begin_run(job.steps);
                let url = format!("http://127.0.0.1:{}/v1", proxy.port);
                vec![
                    ("AGENT_MODEL", "compat:lent".into()),
                    ("AGENT_BASE_URL", url),
                    ("AGENT_API_KEY", proxy.key.clone()),
                ]
            }
        };
        let variables: Vec<_> = variables.into_iter().map(|(name, value)| (name.into(), value)).collect();
        let words: Vec<_> = words.iter().map(|word| shell_word(word)).collect();
        let line = format!("{OWN_SETTINGS}; {OWN_REPOSITORY}; {} 2>/dev/null", words.join(" "));
        let finished = checkout
            .shell
            .command_with(&line, &variables)
            .input(job.text)
            .timeout(self.timeout())
            .run(&session.cancel)?;
        let may_fail = match job.replies {
            // A recording runs out when the agent asks for more steps than it had.
            Replies::Recorded(_) => true,
            Replies::Live(proxy) => proxy.check().map(|()| proxy.is_spent())?,
        };
        let is_orderly =
            matches!(finished.code(), Some(0 | 1 | 3 | 5)) || (may_fail && matches!(finished.code(), Some(2 | 6)));
        match serde_json::from_slice::<Value>(&finished.stdout) {
            Ok(outcome) if is_orderly => {
                let reasons = Vec::<Reason>::deserialize(&outcome["reasons"]).unwrap_or_default();
                Ok(Ok(Output { patch: self.patch_of(&checkout, &outcome)?, reached_a_limit: is_a_limit(&reasons) }))
            }
            _ => Ok(Err(failure_of("It did not end a task in order", &finished))),
        }
    }

    fn patch_of(&self, checkout: &PrivateCheckout, outcome: &Value) -> Result<Vec<u8>> {
        let line = match (outcome["commit"].as_str(), outcome["patch"].as_str()) {
            (Some(commit), _) => format!("git diff-tree -r -p --binary --end-of-options HEAD {}", shell_word(commit)),
            (None, Some(file)) => format!("cat -- {}", shell_word(file)),
            (None, None) => return Ok(Vec::new()),
        };
        let reader = checkout.shell.command(&format!("{line} 2>/dev/null")).merged(DIFF.bytes as usize);
        Ok(reader.timeout(self.timeout()).run(&self.session.cancel)?.stdout)
    }

    /// Whatever the user allows their own commands, a build has no network but the way to the model.
    fn confine(&self, settings: &mut Settings, replies: Replies<'_>) {
        let sandbox = &mut settings.sandbox;
        (sandbox.network, sandbox.ports, sandbox.variables, sandbox.write) = Default::default();
        sandbox.hosts.clear();
        sandbox.read.push(self.folder.path().into());
        if let Replies::Live(proxy) = replies {
            sandbox.ports.extend(NonZeroU16::new(proxy.port));
        }
    }

    fn timeout(&self) -> Duration {
        Duration::from_secs(self.settings.timeout.map_or(USUAL_SECONDS, u64::from))
    }
}

pub(super) fn is_a_limit(reasons: &[Reason]) -> bool {
    reasons.iter().any(|it| matches!(it, Reason::StepLimit | Reason::CostLimit | Reason::TimeLimit | Reason::Stuck))
}

fn failure_of(what: &str, finished: &Finished) -> Failure {
    format!("{what} ({}).\n{}", finished.ending(), fenced("", &finished.excerpt(1500)))
}
