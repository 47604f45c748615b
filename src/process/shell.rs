use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use super::guard::{Guard, OUTPUT_KEPT};
use super::spawn::Process;
use crate::ecosystem::package_names;
use crate::ecosystem::packages::Patterns;
use crate::sandbox::{Backend, Launch, Sandbox};
use crate::types::Observer;
use crate::types::text::pattern;

/// With each language's own, the user's variables that commands get. A `*` stands for any ending.
const PASSED_ON: &str = "PATH HOME USER LOGNAME SHELL LANG LANGUAGE LC_* TZ GIT_CONFIG_NOSYSTEM";
const PROXIES: &str = "HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY";
/// Nothing may wait for a person or colour its output, and root has no right to give files away here.
const FIXED: &str = "CI=true TERM=dumb NO_COLOR=1 PAGER=cat GIT_PAGER=cat GIT_EDITOR=true GIT_TERMINAL_PROMPT=0 TAR_OPTIONS=--no-same-owner";

/// Runs what the model or the repository wrote, in one private checkout.
pub(crate) struct Shell {
    guard: Guard,
    env: BTreeMap<String, OsString>,
}

impl Shell {
    /// The user's variables that commands get.
    pub fn inherited() -> BTreeMap<String, OsString> {
        let passed_on: Patterns = PASSED_ON
            .split_whitespace()
            .chain(package_names(|names| names.variables))
            .chain(package_names(|names| names.tool_variables))
            .chain(package_names(|names| names.search_variables))
            .collect();
        let inherited = std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value)));
        inherited.filter(|(name, _)| passed_on.is_match(name)).collect()
    }

    pub fn new(sandbox: Sandbox, mut env: BTreeMap<String, OsString>, observer: Arc<dyn Observer>) -> Self {
        env.extend(assigned(FIXED.split_whitespace().chain(package_names(|names| names.fixed_variables))));
        env.insert("TMPDIR".into(), sandbox.policy.scratch.clone().into());
        Self { guard: Guard::new(sandbox, observer), env }
    }

    pub fn program() -> &'static str {
        if Path::new("/bin/bash").exists() { "/bin/bash" } else { "/bin/sh" }
    }

    pub fn command<'a>(&self, line: &str) -> Process<'a> {
        self.command_with(line, &[])
    }

    pub fn command_with<'a>(&self, line: &str, variables: &[(String, String)]) -> Process<'a> {
        self.process(self.guard.clone(), line, variables)
    }

    /// A command that installs dependencies: the only kind that always has the network.
    pub fn set_up<'a>(&self, line: &str) -> Process<'a> {
        let mut guard = self.guard.clone();
        guard.sandbox.policy.network = true;
        self.process(guard, line, &[])
    }

    fn process<'a>(&self, mut guard: Guard, line: &str, variables: &[(String, String)]) -> Process<'a> {
        let Sandbox { policy, backend } = &guard.sandbox;
        let mut env = self.env.clone();
        env.extend(variables.iter().map(|(name, value)| (name.clone(), value.into())));
        if policy.network {
            env.extend(package_sources());
        } else if *backend != Backend::None {
            env.extend(assigned(package_names(|names| names.offline_variables)));
        }
        let Launch { words, sweep, env } = guard.sandbox.launch(Self::program(), line, env);
        let mut process = Process::of_words(&words).dir(&policy.dir);
        process.command.env_clear().envs(env);
        guard.sweep = sweep;
        process.guard = Some(guard);
        process.merged(OUTPUT_KEPT)
    }
}

fn assigned(assignments: impl Iterator<Item = &'static str>) -> impl Iterator<Item = (String, OsString)> {
    assignments.filter_map(|assignment| assignment.split_once('=')).map(|(name, value)| (name.into(), value.into()))
}

/// The user's proxies and registries, with any user name and password taken out.
fn package_sources() -> BTreeMap<String, OsString> {
    let known: Vec<_> = PROXIES.split_whitespace().chain(package_names(|names| names.registry_variables)).collect();
    let login = pattern(r"(^|://)[^/\s]*@");
    let mut sources = BTreeMap::new();
    for (name, value) in std::env::vars_os() {
        if let (Some(name), Some(value)) = (name.to_str(), value.to_str())
            && known.iter().any(|known| name.eq_ignore_ascii_case(known))
        {
            sources.insert(name.into(), login.replace_all(value, "$1").into_owned().into());
        }
    }
    sources
}
