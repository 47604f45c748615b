use serde::{Deserialize, Serialize};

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
}

/// What contains the commands of a run.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub(crate) enum SandboxMode {
    #[default]
    Auto,
    Container,
    None,
}

/// Where a change to the agent itself stands with its judge.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Judging {
    /// It is committed, and gets no branch yet.
    Awaited,
    Passed,
    Unmeasured,
}

/// The flags of a run. The journal keeps them, so that a resumed run goes on as it began.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Options {
    pub pr: bool,
    pub push: bool,
    pub draft: bool,
    pub branch: Option<String>,
    pub base: Option<String>,
    pub title: Option<String>,
    pub body: Option<String>,
    pub issue: Option<String>,
    pub test: Option<String>,
    pub checks: Vec<String>,
    pub setup: Option<String>,
    pub bounds: Option<super::Bounds>,
    /// A folder at the top of the repository that no checkout gets, nor the history that would show it.
    pub withheld: Option<String>,
    /// Whether every test that fails on the base may stay red.
    pub excuses_old_failures: bool,
    /// Whether the model's words stay out of the commit and the pull request.
    pub discreet: bool,
    pub judging: Option<Judging>,
    pub yes: bool,
    pub plan: bool,
    pub tdd: bool,
    pub chat: bool,
    pub include_dirty: bool,
    pub no_retrieval: bool,
    pub allow_test_edits: bool,
    pub model: Option<String>,
    pub fallbacks: Vec<String>,
    pub max_steps: Option<u32>,
    pub max_cost: Option<f64>,
    pub max_seconds: Option<u64>,
    pub attempts: Option<u32>,
    /// The model for every attempt after the first.
    pub escalate: Option<String>,
    #[serde(skip)]
    pub images: Vec<std::path::PathBuf>,
    pub sandbox: Option<SandboxMode>,
    pub allow_network: bool,
}

impl Options {
    pub fn publishes(&self) -> bool {
        self.pr || self.push
    }

    pub fn step_limit(&self) -> u32 {
        self.max_steps.unwrap_or(50)
    }

    pub fn cost_limit(&self) -> f64 {
        self.max_cost.unwrap_or(5.0)
    }

    /// These options, with those given to `agent resume` laid over them.
    pub fn resumed_with(self, new: Self) -> Self {
        Self {
            pr: self.pr || new.pr,
            push: self.push || new.push,
            draft: self.draft || new.draft,
            branch: new.branch.or(self.branch),
            title: new.title.or(self.title),
            body: new.body.or(self.body),
            allow_test_edits: self.allow_test_edits || new.allow_test_edits,
            no_retrieval: self.no_retrieval || new.no_retrieval,
            yes: self.yes || new.yes,
            model: new.model.or(self.model),
            fallbacks: if new.fallbacks.is_empty() { self.fallbacks } else { new.fallbacks },
            max_steps: new.max_steps.or(self.max_steps),
            max_cost: new.max_cost.or(self.max_cost),
            max_seconds: new.max_seconds.or(self.max_seconds),
            attempts: new.attempts.or(self.attempts),
            escalate: new.escalate.or(self.escalate),
            judging: new.judging.or(self.judging),
            sandbox: new.sandbox.or(self.sandbox),
            allow_network: self.allow_network || new.allow_network,
            ..self
        }
    }
}
