//! The commands that set a checkout up, and how they are run.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::files::digest;
use super::set_up_network::SetUpNetwork;
use crate::config::Rules;
use crate::ecosystem::packages::{OwnPackages, home_beside};
use crate::process::{Finished, Proxied, Shell};
use crate::types::text::{fenced, pattern, shell_word};
use crate::types::{Cancel, Event, Observer, Result};

const FAILURE_BYTES: usize = 4000;
const WARNING_BYTES: usize = 1000;

/// How getting a checkout ready went.
#[derive(Clone, Default, Debug, PartialEq)]
pub(crate) struct SetUp {
    /// A set-up that failed, with its output.
    pub failure: Option<String>,
    /// Those that their package manager says do not agree with the manifests.
    pub stale_lockfiles: Vec<String>,
    /// What the verdict needs and could not be found out.
    pub doubts: Vec<String>,
    pub own_packages: OwnPackages,
    /// The failures that the checks ran after all the same, with their output.
    pub warnings: Vec<String>,
}

pub(super) struct Step {
    pub purpose: Purpose,
    /// What a person is told that it does.
    pub title: String,
    /// The command of the script that a failure names.
    pub shown: String,
    pub script: String,
    /// What the script reads beside the manifests.
    pub inputs: Vec<String>,
    /// A line that runs first, offline. If it succeeds, there is nothing to do.
    pub unless: Option<String>,
    /// A file without which there is nothing to do.
    pub only_with: Option<PathBuf>,
    /// Whether the checks may run after it has failed.
    pub is_optional: bool,
    /// Whether it is a build that no install would run.
    pub is_guessed: bool,
    pub is_run_by_ci: bool,
    /// The project of which it is the whole install.
    pub whole_of: Option<String>,
    /// Whether what it makes may depend on more of the tree than its manifests.
    pub reads_sources: bool,
    /// A pattern for the output of a failure that the checks will show as well.
    pub fault_of_sources: Option<&'static str>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    /// It is `checks.setup`.
    SetUp,
    Install,
    Build,
}

pub(super) enum Ended {
    Well,
    /// It did what it could on this tree, and may do more on another.
    AtFaultOfSources,
    Badly(SetUp),
}

impl SetUp {
    pub(super) fn add(&mut self, other: Self) {
        self.failure = self.failure.take().or(other.failure);
        self.stale_lockfiles.extend(other.stale_lockfiles);
        self.doubts.extend(other.doubts);
        self.own_packages = self.own_packages.max(other.own_packages);
        self.warnings.extend(other.warnings);
    }
}

impl Step {
    pub fn of(purpose: Purpose, title: String, line: &str) -> Self {
        Self {
            purpose,
            title,
            shown: line.into(),
            script: line.into(),
            inputs: Vec::new(),
            unless: None,
            only_with: None,
            is_optional: false,
            is_guessed: false,
            is_run_by_ci: false,
            whole_of: None,
            reads_sources: false,
            fault_of_sources: None,
        }
    }

    pub fn id(&self) -> String {
        digest(&(&self.script, &self.inputs))
    }
}

/// Where set-up puts the package managers that the user lacks.
pub(super) fn tools_folder(checkout: &Path) -> PathBuf {
    home_beside(checkout).join(".local/share/agent-tools")
}

/// `script`, as it runs in a project's `folder`, with the variables that recipes count on.
pub(super) fn in_project(checkout: &Path, folder: &str, script: &str) -> String {
    let [tools, startup] = [tools_folder(checkout), checkout.with_extension("startup")];
    let [tools, startup] = [tools, startup].map(|path| shell_word(&path.to_string_lossy()));
    let folder = shell_word(&format!("./{folder}"));
    format!("tools={tools} startup={startup}; export PATH=\"$tools/bin:$PATH\"; cd {folder} || exit\n{script}")
}

/// Runs commands with the network.
pub(super) struct StepRunner {
    pub shell: Shell,
    pub checkout: PathBuf,
    pub rules: Rules,
    /// `None` where the network is all or nothing, or the user has allowed it all.
    pub network: Option<SetUpNetwork>,
    pub observer: Arc<dyn Observer>,
    pub cancel: Cancel,
}

impl StepRunner {
    pub fn run(&self, title: &str, line: &str) -> Result<Finished> {
        let run = |way: Option<Proxied<'_>>| {
            self.observer.see(Event::Note(title));
            // This starts a terminal's spinner. What an installer prints may hold a registry's login.
            self.observer.see(Event::Output(&[]));
            self.shell.set_up(line, way).timeout(Duration::from_secs(self.rules.timeout_seconds)).run(&self.cancel)
        };
        let Some(network) = &self.network else { return run(None) };
        let (mut finished, refusal) = network.lend(|way| run(Some(way)))?;
        if let Some(refusal) = refusal {
            self.warn(&refusal);
            finished.blocked = Some(refusal);
        }
        Ok(finished)
    }

    pub fn run_offline(&self, line: &str) -> Result<Finished> {
        self.shell.command(line).timeout(Duration::from_secs(self.rules.timeout_seconds)).run(&self.cancel)
    }

    pub fn warn(&self, warning: &str) {
        self.observer.see(Event::Warning(warning));
    }

    pub fn take(&self, step: &Step) -> Result<Ended> {
        if let Some(line) = &step.unless
            && self.run_offline(line)?.succeeded()
        {
            return Ok(Ended::Well);
        }
        let finished = self.run(&step.title, &step.script)?;
        if finished.succeeded() {
            return Ok(Ended::Well);
        }
        if step.fault_of_sources.is_some_and(|fault| pattern(fault).is_match(&finished.text())) {
            return Ok(Ended::AtFaultOfSources);
        }
        let shown = relative(&step.shown, &self.checkout);
        let complaint = |bytes| {
            let output = relative(&finished.excerpt(bytes), &self.checkout);
            format!("`{shown}` failed ({}):\n{}", finished.ending(), fenced("", &output))
        };
        if !step.is_optional {
            return Ok(Ended::Badly(SetUp { failure: Some(complaint(FAILURE_BYTES)), ..SetUp::default() }));
        }
        self.warn(&format!(
            "{}\nThe checks run without it. If they need it, set `checks.setup`.",
            complaint(WARNING_BYTES)
        ));
        let doubts = vec![format!("whether the checks need what `{shown}` fails to make")];
        Ok(Ended::Badly(SetUp { doubts, warnings: vec![complaint(FAILURE_BYTES)], ..SetUp::default() }))
    }
}

/// `text` with paths as the tools take them, and the same from one checkout to the next.
pub(super) fn relative(text: &str, checkout: &Path) -> String {
    let [checkout, home] = [checkout, &home_beside(checkout)].map(|folder| format!("{}/", folder.display()));
    text.replace(&checkout, "").replace(&home, "~/")
}
