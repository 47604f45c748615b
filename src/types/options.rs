//! What a run is asked to do, and its flags in groups. The comments on the flags are their help.

use std::path::PathBuf;

use clap::{Args, value_parser};
use serde::{Deserialize, Serialize};

use super::Effort;

const CHECKS: &str = "Checks";
const MODEL: &str = "Model";
const SANDBOX: &str = "Sandbox";
const PUBLISHING: &str = "Publishing";

/// What a run is asked to do.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(crate) enum Work {
    /// A task in words, for a model.
    Task { text: String },
    /// A ready-made unified diff.
    Diff {
        #[serde(skip)]
        bytes: Vec<u8>,
    },
    /// A ready-made replacement in one file.
    Edit { path: String, old: String, new: String },
    /// No change: an open pull request is proved again as it is.
    Proof,
}

/// What contains the commands of a run.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub(crate) enum SandboxMode {
    #[default]
    Auto,
    // As much of the system's sandbox as works, though that be only its file rules.
    Partial,
    Container,
    None,
}

#[derive(Debug, Clone, Default, PartialEq, Args)]
pub(crate) struct Options {
    /// Approve every diff and command; the approval hook and the tests still decide
    #[arg(long, short)]
    pub yes: bool,
    /// Take the task from a GitHub issue, and close it with the pull request
    #[arg(long, value_name = "N|URL")]
    pub issue: Option<String>,
    /// The branch to start from and to merge into [default: the current one]
    #[arg(long, value_name = "BRANCH")]
    pub base: Option<String>,
    /// Start from the working tree as it is, not from HEAD
    #[arg(long)]
    pub include_dirty: bool,
    /// Explore, print a plan and change nothing; `agent resume` carries it out
    #[arg(long)]
    pub plan: bool,
    /// Write tests first; once they fail they are frozen, and the code follows
    #[arg(long)]
    pub tdd: bool,
    /// Have a fresh context write tests from the task alone, and hold the change to them
    #[arg(long)]
    pub cross_check: bool,
    #[arg(skip)]
    pub chat: bool,
    #[command(flatten)]
    pub checks: CheckOptions,
    #[command(flatten)]
    pub sandbox: SandboxOptions,
    #[command(flatten)]
    pub models: ModelOptions,
    /// Have another agent do the work: codex, claude, gemini, a command line, or none [default: AGENT_WORKER]
    #[arg(long, value_name = "NAME|CMD", conflicts_with = "escalate", help_heading = MODEL)]
    pub worker: Option<String>,
    #[command(flatten)]
    pub limits: Limits,
    /// The model for every attempt after the first
    #[arg(long, value_name = "PROVIDER:NAME", requires = "attempts", help_heading = MODEL)]
    pub escalate: Option<String>,
    /// Put no search results in the first request
    #[arg(long, help_heading = MODEL)]
    pub no_retrieval: bool,
    /// Attach a picture, such as a design or a screenshot; may be repeated
    #[arg(id = "image", long, value_name = "FILE", help_heading = MODEL)]
    pub images: Vec<PathBuf>,
    #[command(flatten)]
    pub publishing: Publishing,
}

#[derive(Debug, Clone, Default, PartialEq, Args)]
pub(crate) struct CheckOptions {
    /// The test command that decides [default: detected]
    #[arg(long, value_name = "CMD", help_heading = CHECKS)]
    pub test: Option<String>,
    /// The folder that `test` was detected in, where an earlier run detected it.
    #[arg(skip)]
    pub detected_in: Option<String>,
    /// One more command that must pass, such as a linter; may be repeated
    #[arg(id = "check", long, value_name = "CMD", help_heading = CHECKS)]
    pub extra: Vec<String>,
    /// The command that prepares a private checkout [default: checks.setup]
    #[arg(long, value_name = "CMD", help_heading = CHECKS)]
    pub setup: Option<String>,
    /// The task is meant to change what existing tests expect
    #[arg(long, help_heading = CHECKS)]
    pub allow_test_edits: bool,
    /// For a run whose proof nobody reads.
    #[arg(skip)]
    pub skips_unpinned: bool,
    /// With no `test`, there is none.
    #[arg(skip)]
    pub detects_no_tests: bool,
    /// It takes the place of the user's sandbox, and of the agent's own installs.
    #[arg(skip)]
    pub prepared_image: Option<PreparedImage>,
}

/// A container image in which the project is installed already.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct PreparedImage {
    pub name: String,
    /// Where it has the project. The checkout is mounted over that.
    pub project: PathBuf,
    /// Shell text that runs before each command.
    pub activation: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Args)]
pub(crate) struct SandboxOptions {
    /// What contains commands, tests and hooks [default: auto]
    #[arg(id = "sandbox", long, value_name = "MODE", help_heading = SANDBOX)]
    pub mode: Option<SandboxMode>,
    /// Let commands and tests reach the network
    #[arg(long, help_heading = SANDBOX)]
    pub allow_network: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Args)]
pub(crate) struct ModelOptions {
    /// The model, on openai, anthropic, gemini, groq, ollama, compat or replay [default: AGENT_MODEL]
    #[arg(long, value_name = "PROVIDER:NAME", help_heading = MODEL)]
    pub model: Option<String>,
    /// A model to go on with when the one before is down, out of quota or refuses the key; may be repeated
    #[arg(id = "fallback", long, value_name = "PROVIDER:NAME", help_heading = MODEL)]
    pub fallbacks: Vec<String>,
    /// How hard the model thinks: low, medium, high, or another level of its provider's; attempts rise to it
    #[arg(long, value_name = "LEVEL", help_heading = MODEL)]
    pub effort: Option<Effort>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Args)]
pub(crate) struct Limits {
    /// Stop after N replies of the model [default: 50]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..), help_heading = MODEL)]
    pub max_steps: Option<u32>,
    /// Stop once this much is spent [default: 5, where the price is known]
    #[arg(long, value_name = "USD", value_parser = dollars, help_heading = MODEL)]
    pub max_cost: Option<f64>,
    /// Stop after this much time at work
    #[arg(id = "max_time", long = "max-time", value_name = "SECONDS", value_parser = value_parser!(u64).range(1..), help_heading = MODEL)]
    pub max_seconds: Option<u64>,
    /// Up to N attempts from the base, each with its own step limit; the proof picks the winner
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..), help_heading = MODEL)]
    pub attempts: Option<u32>,
}

#[derive(Debug, Clone, Default, PartialEq, Args)]
pub(crate) struct Publishing {
    /// Push the branch and open a pull request
    #[arg(long, help_heading = PUBLISHING)]
    pub pr: bool,
    /// Another machine will push the commit and open the pull request.
    #[arg(skip)]
    pub pr_follows: bool,
    /// Push the branch, and open no pull request
    #[arg(long, help_heading = PUBLISHING)]
    pub push: bool,
    /// Open the pull request as a draft
    #[arg(long, help_heading = PUBLISHING)]
    pub draft: bool,
    /// The new branch [default: agent/<slug>]
    #[arg(long, value_name = "NAME", help_heading = PUBLISHING)]
    pub branch: Option<String>,
    /// The subject of the commit and the title of the pull request
    #[arg(long, value_name = "TEXT", help_heading = PUBLISHING)]
    pub title: Option<String>,
    /// The description of the change
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, help_heading = PUBLISHING)]
    pub body: Option<String>,
}

pub(crate) fn dollars(text: &str) -> Result<f64, &'static str> {
    match text.trim_start_matches('$').parse::<f64>() {
        Ok(amount) if amount.is_finite() && amount > 0.0 => Ok(amount),
        _ => Err("give an amount above 0, such as 2.50"),
    }
}

impl Publishing {
    pub fn is_for_a_pull(&self) -> bool {
        self.pr || self.pr_follows
    }
}

impl Limits {
    pub fn steps(&self) -> u32 {
        self.max_steps.unwrap_or(50)
    }

    pub fn cost(&self) -> f64 {
        self.max_cost.unwrap_or(5.0)
    }
}

impl Options {
    /// As [`Self::worker`], it has a model do the work whatever the settings say.
    pub const NO_WORKER: &str = "none";

    /// These options, with those given to `agent resume` laid over them.
    pub fn resumed_with(self, new: Self) -> Self {
        let allow_test_edits = self.checks.allow_test_edits || new.checks.allow_test_edits;
        Self {
            yes: self.yes || new.yes,
            cross_check: self.cross_check || new.cross_check,
            checks: CheckOptions { allow_test_edits, ..self.checks },
            sandbox: SandboxOptions {
                mode: new.sandbox.mode.or(self.sandbox.mode),
                allow_network: self.sandbox.allow_network || new.sandbox.allow_network,
            },
            models: ModelOptions {
                model: new.models.model.or(self.models.model),
                fallbacks: if new.models.fallbacks.is_empty() { self.models.fallbacks } else { new.models.fallbacks },
                effort: new.models.effort.or(self.models.effort),
            },
            limits: Limits {
                max_steps: new.limits.max_steps.or(self.limits.max_steps),
                max_cost: new.limits.max_cost.or(self.limits.max_cost),
                max_seconds: new.limits.max_seconds.or(self.limits.max_seconds),
                attempts: new.limits.attempts.or(self.limits.attempts),
            },
            escalate: new.escalate.or(self.escalate),
            worker: new.worker.or(self.worker),
            no_retrieval: self.no_retrieval || new.no_retrieval,
            publishing: Publishing {
                pr: self.publishing.pr || new.publishing.pr,
                pr_follows: self.publishing.pr_follows && !new.publishing.pr,
                push: self.publishing.push || new.publishing.push,
                draft: self.publishing.draft || new.publishing.draft,
                branch: new.publishing.branch.or(self.publishing.branch),
                title: new.publishing.title.or(self.publishing.title),
                body: new.publishing.body.or(self.publishing.body),
            },
            ..self
        }
    }
}
