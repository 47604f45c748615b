//! The flags that `task`, `apply` and `resume` share. A new one is a field here and a field in [`Options`].

use std::path::PathBuf;

use clap::Args;

use crate::types::{Options, SandboxMode};

const CHECKS: &str = "Checks";
const MODEL: &str = "Model";
const SANDBOX: &str = "Sandbox";
const PUBLISHING: &str = "Publishing";

#[derive(Debug, Args)]
pub(super) struct Flags {
    /// Approve every diff and command; the approval hook and the tests still decide
    #[arg(long, short)]
    yes: bool,
    /// Take the task from a GitHub issue, and close it with the pull request
    #[arg(long, value_name = "N|URL")]
    issue: Option<String>,
    /// The branch to start from and to merge into [default: the current one]
    #[arg(long, value_name = "BRANCH")]
    base: Option<String>,
    /// Start from the working tree as it is, not from HEAD
    #[arg(long)]
    include_dirty: bool,
    /// Explore, print a plan and change nothing; `agent resume` carries it out
    #[arg(long)]
    plan: bool,
    /// Write tests first; once they fail they are frozen, and the code follows
    #[arg(long)]
    tdd: bool,

    #[command(flatten)]
    checks: CheckFlags,

    /// The model, on openai, anthropic, gemini, groq, ollama, compat or replay [default: AGENT_MODEL]
    #[arg(long, value_name = "PROVIDER:NAME", help_heading = MODEL)]
    model: Option<String>,
    /// A model to go on with when the one before is down, out of quota or refuses the key; may be repeated
    #[arg(long, value_name = "PROVIDER:NAME", help_heading = MODEL)]
    fallback: Vec<String>,
    /// Stop after N replies of the model [default: 50]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..), help_heading = MODEL)]
    max_steps: Option<u32>,
    /// Stop once this much is spent [default: 5, where the price is known]
    #[arg(long, value_name = "USD", value_parser = dollars, help_heading = MODEL)]
    max_cost: Option<f64>,
    /// Stop after this much time at work
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..), help_heading = MODEL)]
    max_time: Option<u64>,
    /// Up to N attempts from the base, each with its own step limit; the proof picks the winner
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..), help_heading = MODEL)]
    attempts: Option<u32>,
    /// The model for every attempt after the first
    #[arg(long, value_name = "PROVIDER:NAME", requires = "attempts", help_heading = MODEL)]
    escalate: Option<String>,
    /// Put no search results in the first request
    #[arg(long, help_heading = MODEL)]
    no_retrieval: bool,
    /// Attach a picture, such as a design or a screenshot; may be repeated
    #[arg(long, value_name = "FILE", help_heading = MODEL)]
    image: Vec<PathBuf>,

    /// Push the branch and open a pull request
    #[arg(long, help_heading = PUBLISHING)]
    pr: bool,
    /// Push the branch, and open no pull request
    #[arg(long, help_heading = PUBLISHING)]
    push: bool,
    /// Open the pull request as a draft
    #[arg(long, help_heading = PUBLISHING)]
    draft: bool,
    /// The new branch [default: agent/<slug>]
    #[arg(long, value_name = "NAME", help_heading = PUBLISHING)]
    branch: Option<String>,
    /// The subject of the commit and the title of the pull request
    #[arg(long, value_name = "TEXT", help_heading = PUBLISHING)]
    title: Option<String>,
    /// The description of the change
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, help_heading = PUBLISHING)]
    body: Option<String>,
}

/// The flags that `verify` takes too.
#[derive(Debug, Args)]
pub(super) struct CheckFlags {
    /// The test command that decides [default: detected]
    #[arg(long, value_name = "CMD", help_heading = CHECKS)]
    test: Option<String>,
    /// One more command that must pass, such as a linter; may be repeated
    #[arg(long, value_name = "CMD", help_heading = CHECKS)]
    check: Vec<String>,
    /// The command that prepares a private checkout [default: checks.setup]
    #[arg(long, value_name = "CMD", help_heading = CHECKS)]
    setup: Option<String>,
    /// The task is meant to change what existing tests expect
    #[arg(long, help_heading = CHECKS)]
    allow_test_edits: bool,
    /// What contains commands, tests and hooks [default: auto]
    #[arg(long, value_name = "MODE", help_heading = SANDBOX)]
    sandbox: Option<SandboxMode>,
    /// Let commands and tests reach the network
    #[arg(long, help_heading = SANDBOX)]
    allow_network: bool,
}

pub(super) fn dollars(text: &str) -> Result<f64, &'static str> {
    let amount = text.trim_start_matches('$').parse().ok();
    amount.filter(|amount: &f64| amount.is_finite() && *amount > 0.0).ok_or("give an amount above 0, such as 2.50")
}

/// Shared flags that make no sense for one command.
pub(super) struct Misfit {
    pub command: &'static str,
    pub flags: &'static [&'static str],
    pub why: &'static str,
}

const NOT_FOR_CYCLES: &[&str] =
    &["issue", "include-dirty", "plan", "tdd", "allow-test-edits", "branch", "title", "body", "image"];

pub(super) const MISFITS: &[Misfit] = &[
    Misfit {
        command: "chat",
        flags: &["issue", "plan", "tdd", "title", "max-time", "attempts", "escalate"],
        why: "in a chat you decide that",
    },
    Misfit { command: "evolve", flags: NOT_FOR_CYCLES, why: "the reflections and the judge decide that" },
    Misfit { command: "serve", flags: NOT_FOR_CYCLES, why: "the reflections and the judge decide that" },
    Misfit {
        command: "action",
        flags: &["issue", "include-dirty", "plan", "pr", "push", "branch", "title", "body", "image"],
        why: "the event decides that",
    },
    Misfit {
        command: "apply",
        flags: &[
            "issue",
            "plan",
            "tdd",
            "model",
            "fallback",
            "max-steps",
            "max-cost",
            "attempts",
            "escalate",
            "image",
            "no-retrieval",
        ],
        why: "it has no task and no model",
    },
    Misfit {
        command: "eval",
        flags: &["issue", "base", "include-dirty", "plan", "image", "pr", "push", "draft", "branch", "title", "body"],
        why: "the suite gives each task, and nothing is published",
    },
    Misfit {
        command: "resume",
        flags: &["issue", "base", "include-dirty", "plan", "tdd", "test", "check", "setup", "image"],
        why: "that is fixed when a run starts, so start a new one",
    },
];

impl From<Flags> for Options {
    fn from(flags: Flags) -> Self {
        Self {
            pr: flags.pr,
            push: flags.push,
            draft: flags.draft,
            branch: flags.branch,
            base: flags.base,
            title: flags.title,
            body: flags.body,
            issue: flags.issue,
            yes: flags.yes,
            plan: flags.plan,
            tdd: flags.tdd,
            include_dirty: flags.include_dirty,
            model: flags.model,
            fallbacks: flags.fallback,
            max_steps: flags.max_steps,
            max_cost: flags.max_cost,
            max_seconds: flags.max_time,
            attempts: flags.attempts,
            escalate: flags.escalate,
            no_retrieval: flags.no_retrieval,
            images: flags.image,
            ..flags.checks.into()
        }
    }
}

impl From<CheckFlags> for Options {
    fn from(flags: CheckFlags) -> Self {
        Self {
            test: flags.test,
            checks: flags.check,
            setup: flags.setup,
            allow_test_edits: flags.allow_test_edits,
            sandbox: flags.sandbox,
            allow_network: flags.allow_network,
            ..Self::default()
        }
    }
}
