use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use super::finished::Finished;
use super::guard::{Guard, OUTPUT_KEPT};
use super::lasting_shell::{self, LastingShell};
use super::spawn::{Process, Watcher};
use crate::ecosystem::packages::Patterns;
use crate::ecosystem::{all_packages, package_names};
use crate::sandbox::{Access, Backend, Launch, Policy, Sandbox};
use crate::types::secrets::without_login;
use crate::types::text::{pattern, shell_word};
use crate::types::{Cancel, Context, Observer, Result};

/// With each language's own, the user's variables that commands get. A `*` stands for any ending.
const PASSED_ON: &str = "PATH HOME USER LOGNAME SHELL LANG LANGUAGE LC_* TZ GIT_CONFIG_NOSYSTEM";
const PROXIES: &str = "HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY";
/// Nothing may wait for a person, and root has no right to give files away here. `NO_COLOR` and `TERM` stay unset, as in
/// CI, since the tests of a program that colours its output depend on them.
const FIXED: &str = "CI=true PAGER=cat GIT_PAGER=cat GIT_EDITOR=true GIT_TERMINAL_PROMPT=0 TAR_OPTIONS=--no-same-owner";

/// Runs what the model or the repository wrote, in one private checkout.
#[derive(Clone)]
pub(crate) struct Shell {
    guard: Guard,
    env: BTreeMap<String, OsString>,
    /// Shell text that runs before each command, and leads it to what set-up installed.
    pub activation: String,
}

/// A network of nothing but ports on this host's loopback.
pub(crate) struct Proxied<'a> {
    /// That of an HTTP proxy.
    pub proxy_port: u16,
    pub ports: &'a [u16],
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

    /// The user's registries, with any user name and password taken out.
    pub fn registries() -> BTreeMap<String, OsString> {
        without_logins(package_names(|names| names.registry_variables))
    }

    pub fn new(sandbox: Sandbox, mut env: BTreeMap<String, OsString>, observer: Arc<dyn Observer>) -> Self {
        env.extend(assigned(FIXED.split_whitespace().chain(package_names(|names| names.fixed_variables))));
        env.insert("TMPDIR".into(), sandbox.policy.scratch.clone().into());
        Self { guard: Guard::new(sandbox, observer), env, activation: String::new() }
    }

    /// For a program of the user's own: in no sandbox, but with nothing left running once it has ended.
    pub fn outside(dir: &Path, env: BTreeMap<String, OsString>) -> Self {
        let sandbox = Sandbox { backend: Backend::None, policy: Policy { dir: dir.into(), ..Policy::default() } };
        Self { guard: Guard::new(sandbox, Arc::new(())), env, activation: String::new() }
    }

    /// A script that gives a shell of the user's what these commands have beyond the user's own environment.
    pub fn as_script(&self) -> String {
        let own =
            self.env.iter().filter(|(name, value)| *name != "TMPDIR" && std::env::var_os(name).as_ref() != Some(value));
        let exports = own.map(|(name, value)| format!("export {name}={}\n", shell_word(&value.to_string_lossy())));
        exports.chain([self.activation.clone()]).collect()
    }

    /// The folders beside the checkout in which its commands write.
    pub fn own_folders(&self) -> impl Iterator<Item = PathBuf> {
        let policy = &self.guard.sandbox.policy;
        [policy.scratch.clone()].into_iter().chain(policy.home.clone())
    }

    /// The same, but its commands may also write in `folder`.
    pub fn writing_in(mut self, folder: &Path) -> Self {
        self.guard.sandbox.policy.rules.push((folder.into(), Access::Write));
        self
    }

    pub fn program() -> &'static str {
        if Path::new("/bin/bash").exists() { "/bin/bash" } else { "/bin/sh" }
    }

    pub fn command<'a>(&self, line: &str) -> Process<'a> {
        self.command_with(line, &[])
    }

    pub fn command_with<'a>(&self, line: &str, variables: &[(String, String)]) -> Process<'a> {
        let mut env = self.environment(&self.guard);
        env.extend(variables.iter().map(|(name, value)| (name.clone(), value.into())));
        self.process(self.guard.clone(), line, env)
    }

    /// Runs `line` in the `lasting` shell, which is started if there is none.
    pub fn run_in(
        &self,
        lasting: &mut Option<LastingShell>,
        line: &str,
        timeout: Duration,
        watcher: Watcher<'_>,
        cancel: &Cancel,
    ) -> Result<Finished> {
        let start = || {
            let mut process = Self { activation: String::new(), ..self.clone() }.command(lasting_shell::LINE);
            let guard = process.guard.take().unwrap_or_else(|| self.guard.clone());
            LastingShell::start(process, guard).context("start a shell")
        };
        let shell = lasting.take().map_or_else(start, Ok)?;
        let finished;
        (finished, *lasting) = shell.run(&format!("{}{line}", self.activation), timeout, watcher, cancel)?;
        Ok(finished)
    }

    /// How many commands it and its clones have made.
    pub fn started(&self) -> usize {
        self.guard.started.load(Ordering::Relaxed)
    }

    /// Whether a server that one command starts could be reached from another sandbox.
    pub fn shares_loopback(&self) -> bool {
        self.guard.sandbox.policy.network || self.guard.sandbox.backend == Backend::None
    }

    /// Whether its commands could meet those of another sandbox, at a port or in a service on this host.
    pub fn shares_services(&self) -> bool {
        self.shares_loopback() || !self.guard.sandbox.policy.ports.is_empty()
    }

    /// A command that installs dependencies: the only kind that always has a network. With no `way`, it has all of it.
    pub fn set_up<'a>(&self, line: &str, way: Option<Proxied<'_>>) -> Process<'a> {
        let mut guard = self.guard.clone();
        let Some(Proxied { proxy_port, ports }) = way else {
            guard.sandbox.policy.network = true;
            let env = self.environment(&guard);
            return self.process(guard, line, env);
        };
        let ports = guard.sandbox.policy.ports.iter().chain(ports).chain([&proxy_port]);
        guard.sandbox.policy.ports = Vec::from_iter(BTreeSet::from_iter(ports.copied()));
        guard.sandbox.policy.is_proxied = true;
        let mut env = self.env.clone();
        env.extend(Self::registries());
        for name in PROXIES.split_whitespace() {
            let value = if name == "NO_PROXY" {
                "localhost,127.0.0.1".into()
            } else {
                format!("http://127.0.0.1:{proxy_port}")
            };
            env.extend([name.into(), name.to_lowercase()].map(|name| (name, value.clone().into())));
        }
        all_packages().for_each(|packages| packages.set_proxy_variables(proxy_port, &mut env));
        self.process(guard, line, env)
    }

    /// One of git's hooks, which gets `variables` beside those of any command, and may read `files`.
    pub fn hook<'a>(&self, line: &str, variables: &BTreeMap<String, OsString>, files: &[PathBuf]) -> Process<'a> {
        let mut guard = self.guard.clone();
        guard.sandbox.policy.rules.extend(files.iter().map(|file| (file.clone(), Access::Read)));
        let mut env = variables.clone();
        // Many a hook stands aside in CI.
        env.extend(self.environment(&guard).into_iter().filter(|(name, _)| name != "CI"));
        self.process(guard, line, env)
    }

    fn environment(&self, guard: &Guard) -> BTreeMap<String, OsString> {
        let Sandbox { policy, backend } = &guard.sandbox;
        let mut env = self.env.clone();
        if policy.network {
            env.extend(Self::registries());
            env.extend(without_logins(PROXIES.split_whitespace()));
        } else if *backend != Backend::None {
            env.extend(assigned(package_names(|names| names.offline_variables)));
        }
        env
    }

    fn process<'a>(&self, mut guard: Guard, line: &str, env: BTreeMap<String, OsString>) -> Process<'a> {
        guard.started.fetch_add(1, Ordering::Relaxed);
        let Launch { words, clean_up, env } =
            guard.sandbox.launch(Self::program(), &format!("{}{line}", self.activation), env);
        let mut process = Process::of_words(&words).dir(&guard.sandbox.policy.dir);
        process.command.env_clear().envs(env);
        guard.clean_up = clean_up;
        process.guard = Some(guard);
        process.merged(OUTPUT_KEPT)
    }
}

fn assigned(assignments: impl Iterator<Item = &'static str>) -> impl Iterator<Item = (String, OsString)> {
    assignments.filter_map(|assignment| assignment.split_once('=')).map(|(name, value)| (name.into(), value.into()))
}

/// The user's variables of these names, in any case.
fn without_logins(names: impl Iterator<Item = &'static str>) -> BTreeMap<String, OsString> {
    let known: Patterns = names.collect();
    // A proxy is often written with no scheme.
    let login = pattern!(r"^[^/\s]*@");
    let mut sources = BTreeMap::new();
    for (name, value) in std::env::vars_os() {
        if let (Some(name), Some(value)) = (name.to_str(), value.to_str())
            && known.is_match(&name.to_ascii_uppercase())
        {
            sources.insert(name.into(), without_login(&login.replace(value, "")).into());
        }
    }
    sources
}
