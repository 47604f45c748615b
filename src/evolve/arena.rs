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
use crate::eval::{self, Task};
use crate::files::temporary_folder;
use crate::process::Finished;
use crate::task::{Project, Session};
use crate::types::limits::DIFF;
use crate::types::text::{fenced, shell_word};
use crate::types::{CommitId, Context, Event, Options, Reason, Result};
use crate::workspace::{PrivateCheckout, Role, Workspace};

const BUILD: &str = "cargo build --locked";
const BINARY: &str = "target/debug/agent";
const USUAL_SECONDS: u64 = 1800;
/// It is in a sandbox already.
const OWN_SETTINGS: &str = r#"export AGENT_HOME="$HOME/.cache/agent" AGENT_SANDBOX=none"#;
/// Where the history is withheld, it needs a repository to work in.
const OWN_REPOSITORY: &str = "[ -d .git ] || { git init -q && git add -A && \
    git -c user.name=agent -c user.email=agent@users.noreply.github.com commit -qm Base; } >/dev/null";

/// How a contestant broke the rules: it did not build, hung or crashed.
pub(super) type Foul = String;

pub(super) struct Arena<'a> {
    pub session: &'a Session,
    settings: EvolveSettings,
    /// The contestants and the recordings, which the sandbox may read.
    folder: TempDir,
}

/// What a contestant left.
pub(super) struct Left {
    pub patch: Vec<u8>,
    /// By its own word.
    pub reached_a_limit: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Voice<'a> {
    Recorded(&'a Path),
    Live(&'a Proxy),
}

/// What a contestant is asked to do.
pub(super) struct Errand<'a> {
    pub text: &'a str,
    pub test: Option<&'a str>,
    pub setup: Option<&'a str>,
    pub steps: u32,
    pub voice: Voice<'a>,
}

impl<'a> Arena<'a> {
    pub fn new(session: &'a Session, settings: &EvolveSettings) -> Result<Self> {
        Ok(Self { session, settings: settings.clone(), folder: temporary_folder("agent-evolve-")? })
    }

    pub fn keep_recording(&self, name: &str, journal: &Path) -> Result<PathBuf> {
        let copy = self.folder.path().join(format!("{name}.jsonl"));
        fs::copy(journal, &copy).context(format!("copy {}", journal.display()))?;
        Ok(copy)
    }

    /// Builds `commit`. A child must also get through the demonstration task.
    pub fn build(&self, workspace: &Workspace, commit: &CommitId, side: Side) -> Result<Result<PathBuf, Foul>> {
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
            return Ok(Err(foul(&format!("The {name} does not build"), &built)));
        }
        let binary = self.folder.path().join(name);
        fs::copy(&made, &binary).context(format!("copy {}", made.display()))?;
        if side == Side::Parent {
            return Ok(Ok(binary));
        }
        let demonstration = format!("{OWN_SETTINGS}; {} demo --yes", shell_word(&made.to_string_lossy()));
        let shown = checkout.shell.command(&demonstration).timeout(self.limit()).run(&self.session.cancel)?;
        Ok(if shown.succeeded() { Ok(binary) } else { Err(foul(&format!("The {name} fails `agent demo`"), &shown)) })
    }

    /// Whether `binary` solves `task`, by the judge's own run of the task's tests.
    pub fn solves(&self, binary: &Path, task: &Task, steps: u32, voice: Voice<'_>) -> Result<Result<bool, Foul>> {
        let stage = task.stage(&self.session.cancel)?;
        let session = stage.session(&self.session.env, &self.session.cancel);
        let errand = Errand { text: &task.text, test: Some(&task.test), setup: task.setup.as_deref(), steps, voice };
        let mut options = Options::default();
        // What these need is installed before the contestant starts, since it has no network.
        options.checks.test = Some(task.test.clone());
        options.checks.setup.clone_from(&task.setup);
        match self.send(&session, &options, binary, &errand)? {
            // The tests of a replayed run may have passed before it.
            Ok(left) if left.patch.is_empty() => Ok(Ok(false)),
            Ok(left) => eval::grade(task, &stage, &left.patch, &self.session.env, &self.session.cancel).map(Ok),
            Err(foul) => Ok(Err(foul)),
        }
    }

    /// What `binary` makes in the repository of `session`.
    pub fn send(
        &self,
        session: &Session,
        options: &Options,
        binary: &Path,
        errand: &Errand<'_>,
    ) -> Result<Result<Left, Foul>> {
        let mut project = Project::find(session, options)?;
        self.confine(&mut project.settings, errand.voice);
        let workspace = project.workspace(session)?;
        let mut checkout = workspace.checkout(Role::Work, &session.cancel)?;
        checkout.load(&workspace.store.tree_of(&workspace.base)?)?;
        checkout.provision()?;
        let mut words =
            vec![binary.to_string_lossy().into_owned(), "task".into(), "-".into(), "--yes".into(), "--json".into()];
        words.push(format!("--max-steps={}", errand.steps));
        words.extend(errand.test.map(|test| format!("--test={test}")));
        // Set-up has run here already, and inside there is no network to run it again with.
        words.extend(errand.setup.map(|_| "--setup=true".into()));
        let variables = match errand.voice {
            Voice::Recorded(file) => vec![("AGENT_MODEL", format!("replay:{}", file.display()))],
            Voice::Live(proxy) => {
                proxy.admit(errand.steps);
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
            .input(errand.text)
            .timeout(self.limit())
            .run(&session.cancel)?;
        let may_fail = match errand.voice {
            // A recording runs out when the agent asks for more steps than it had.
            Voice::Recorded(_) => true,
            Voice::Live(proxy) => proxy.check().map(|()| proxy.is_spent())?,
        };
        let is_orderly =
            matches!(finished.code(), Some(0 | 1 | 3 | 5)) || (may_fail && matches!(finished.code(), Some(2 | 6)));
        match serde_json::from_slice::<Value>(&finished.stdout) {
            Ok(outcome) if is_orderly => {
                let reasons = Vec::<Reason>::deserialize(&outcome["reasons"]).unwrap_or_default();
                Ok(Ok(Left { patch: self.patch_of(&checkout, &outcome)?, reached_a_limit: is_a_limit(&reasons) }))
            }
            _ => Ok(Err(foul("It did not end a task in order", &finished))),
        }
    }

    fn patch_of(&self, checkout: &PrivateCheckout, outcome: &Value) -> Result<Vec<u8>> {
        let line = match (outcome["commit"].as_str(), outcome["patch"].as_str()) {
            (Some(commit), _) => format!("git diff-tree -r -p --binary --end-of-options HEAD {}", shell_word(commit)),
            (None, Some(file)) => format!("cat -- {}", shell_word(file)),
            (None, None) => return Ok(Vec::new()),
        };
        let reader = checkout.shell.command(&format!("{line} 2>/dev/null")).merged(DIFF.bytes as usize);
        Ok(reader.timeout(self.limit()).run(&self.session.cancel)?.stdout)
    }

    /// Whatever the user allows their own commands, a contestant has no network but the way to the model.
    fn confine(&self, settings: &mut Settings, voice: Voice<'_>) {
        let sandbox = &mut settings.sandbox;
        (sandbox.network, sandbox.ports, sandbox.variables, sandbox.write) = Default::default();
        sandbox.hosts.clear();
        sandbox.read.push(self.folder.path().into());
        if let Voice::Live(proxy) = voice {
            sandbox.ports.extend(NonZeroU16::new(proxy.port));
        }
    }

    fn limit(&self) -> Duration {
        Duration::from_secs(self.settings.timeout.map_or(USUAL_SECONDS, u64::from))
    }
}

pub(super) fn is_a_limit(reasons: &[Reason]) -> bool {
    reasons.iter().any(|it| matches!(it, Reason::StepLimit | Reason::CostLimit | Reason::TimeLimit | Reason::Stuck))
}

fn foul(what: &str, finished: &Finished) -> Foul {
    format!("{what} ({}).\n{}", finished.ending(), fenced("", &finished.excerpt(1500)))
}
