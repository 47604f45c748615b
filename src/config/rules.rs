use serde::{Deserialize, Serialize};

/// What judges a run. It is fixed at the start, from the user and the base commit, and the journal keeps it.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Rules {
    pub test: Option<String>,
    /// Where `test` was detected: the folder that the run started in, from the root. Other suites may then run too.
    pub detected_in: Option<String>,
    pub extra: Vec<String>,
    pub setup: Option<String>,
    /// `checks.install = false`.
    pub installs_nothing: bool,
    pub timeout_seconds: u64,
    /// The time budget for taking hunks back. With none it follows the proof's own time, and 0 turns that off.
    pub unpinned_seconds: Option<u64>,
    pub known_failures: Vec<String>,
    pub approval_hook: Option<String>,
    pub users_approval_hook: Option<String>,
    pub commands: CommandRules,
    pub hooks: HookRules,
    /// Globs of secret files that the user lets the model and the checks have.
    pub allowed_secret_files: Vec<String>,
    pub withheld: Option<String>,
}

impl Rules {
    /// The test command and the extra checks.
    pub fn checks(&self) -> Vec<&str> {
        self.test.iter().chain(&self.extra).map(String::as_str).collect()
    }

    /// Each must approve.
    pub fn approval_hooks(&self) -> impl Iterator<Item = &String> {
        self.users_approval_hook.iter().chain(&self.approval_hook)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct HookRules {
    pub before_tool: Vec<String>,
    pub after_tool: Vec<String>,
}

/// Rules for the parts of a command, on top of the built-in ones.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct CommandRules {
    pub allow: Vec<String>,
    pub ask: Vec<String>,
    pub deny: Vec<String>,
}
