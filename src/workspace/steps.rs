//! The commands that set a checkout up: `checks.setup`, or else fetches, during which no script of the project's runs.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::manifests::{Manifests, has_new_demands};
use super::set_up_network::SetUpNetwork;
use crate::config::Rules;
use crate::ecosystem::all_packages;
use crate::ecosystem::packages::{Manifest, Names, Project};
use crate::ecosystem::tree::folders;
use crate::process::{Finished, Proxied, Shell};
use crate::shell::{Command, Script};
use crate::types::text::{fenced, headline, shell_word};
use crate::types::{Cancel, Event, Observer, Result};

const FAILURE_BYTES: usize = 4000;
const COMMAND_NOT_FOUND: i32 = 127;

/// How getting a checkout ready went.
#[derive(Clone, Default, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct SetUp {
    /// A set-up that failed, with its output.
    pub failure: Option<String>,
    /// Those that their package manager says do not agree with the manifests.
    pub stale_lockfiles: Vec<String>,
    /// What the verdict needs and could not be found out.
    pub doubts: Vec<String>,
}

pub(super) struct Step {
    line: String,
    /// What a person is told that it does.
    title: String,
    purpose: Purpose,
    /// Whether what it makes may depend on more of the tree than its manifests.
    pub reads_sources: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    /// It is `checks.setup`.
    SetUp,
    /// The change asks for other dependencies.
    Change,
    /// It removes what the change dropped, before a `checks.setup` that may not.
    Removal,
    /// Dependencies are absent, and may not be needed at all.
    Absence,
    /// It is a script of the project's own, which a model may have written, so it runs offline.
    OwnScript,
}

pub(super) fn plan(rules: &Rules, manifests: &Manifests, checkout: &Path, environments: &[PathBuf]) -> Vec<Step> {
    let mut steps = Vec::new();
    let mut own_scripts = Vec::new();
    for packages in all_packages() {
        let mut projects = BTreeMap::<&str, Vec<&Manifest>>::new();
        for manifest in manifests.of(packages) {
            projects.entry(project_of(&manifest.path, packages.names(), checkout)).or_default().push(manifest);
        }
        for (folder, manifests) in projects {
            let project = Project { checkout, dir: checkout.join(folder), manifests, environments };
            let is_changed = project.manifests.iter().any(|manifest| has_new_demands(packages, manifest));
            // A repository may hold many examples and fixtures.
            let is_checked =
                folder.is_empty() || rules.test.iter().chain(&rules.extra).any(|line| line.contains(folder));
            let is_new = project.manifests.iter().all(|manifest| manifest.before.is_empty());
            if let (None, true, Some(line)) = (&rules.setup, is_checked, packages.own_install_scripts(&project)) {
                let title = format!("Running `{line}` in ./{folder}");
                own_scripts.push(Step {
                    line: in_folder(folder, line),
                    title,
                    purpose: Purpose::OwnScript,
                    reads_sources: true,
                });
            }
            let purpose = match &rules.setup {
                Some(_) if is_changed && packages.holds_dropped_dependencies(&project) => Purpose::Removal,
                None if is_changed && is_new && !is_checked => Purpose::Absence,
                None if is_changed => Purpose::Change,
                None if is_checked && packages.lacks_dependencies(&project) => Purpose::Absence,
                _ => continue,
            };
            if let Some(fetch) = packages.fetch(&project) {
                steps.push(Step {
                    line: in_folder(folder, &fetch.line),
                    title: format!("Fetching the {} dependencies of ./{folder}", packages.names().title),
                    purpose,
                    reads_sources: fetch.copies_sources,
                });
            }
        }
    }
    steps.extend(own_scripts);
    if let Some(line) = &rules.setup {
        let title = format!("Setting up: {line}");
        steps.push(Step {
            line: line.clone(),
            title,
            purpose: Purpose::SetUp,
            reads_sources: !only_installs(line, manifests),
        });
    }
    steps
}

/// The nearest folder with a lockfile, or else the outermost with installed packages or a manifest.
fn project_of<'a>(path: &'a str, names: &Names, checkout: &Path) -> &'a str {
    let around = || folders(path).chain([""]);
    let has = |folder: &str, name: &str| checkout.join(folder).join(name).exists();
    let is_locked = |folder: &&str| names.lockfiles.iter().any(|lockfile| has(folder, lockfile.name));
    let is_installed = |folder: &&str| names.dependency_folders.split_whitespace().any(|name| has(folder, name));
    let is_project = |folder: &&str| names.manifests.split_whitespace().take(1).any(|name| has(folder, name));
    let outermost = || around().filter(is_installed).last().or(around().filter(is_project).last());
    around().find(is_locked).or_else(outermost).unwrap_or("")
}

fn only_installs(line: &str, manifests: &Manifests) -> bool {
    let script = Script::parse(line);
    let is_install = |command: &Command| {
        let words = command.texts();
        let is_known = matches!(words[..], ["cd", _])
            || all_packages().any(|packages| packages.is_install(&words, &manifests.of(packages)));
        is_known && !command.expands && !command.has_glob()
    };
    script.is_plain && script.assignments.is_empty() && script.commands.iter().all(is_install)
}

pub(super) fn in_folder(folder: &str, line: &str) -> String {
    if folder.is_empty() { line.into() } else { format!("cd {} || exit; {line}", shell_word(&format!("./{folder}"))) }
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

    pub fn warn(&self, warning: &str) {
        self.observer.see(Event::Warning(warning));
    }

    /// Stops at the first failure that the checks would be wrong after.
    pub fn run_all(&self, steps: &[Step]) -> Result<SetUp> {
        let mut set_up = SetUp::default();
        for step in steps {
            let finished = if step.purpose == Purpose::OwnScript {
                self.observer.see(Event::Note(&step.title));
                self.shell
                    .command(&step.line)
                    .timeout(Duration::from_secs(self.rules.timeout_seconds))
                    .run(&self.cancel)?
            } else {
                self.run(&step.title, &step.line)?
            };
            if finished.succeeded() {
                continue;
            }
            let output = relative(&finished.excerpt(FAILURE_BYTES), &self.checkout);
            let has_tool = finished.code() != Some(COMMAND_NOT_FOUND);
            if step.purpose == Purpose::SetUp || (step.purpose == Purpose::Change && has_tool) {
                let line = relative(&step.line, &self.checkout);
                set_up.failure = Some(format!("`{line}` failed ({}):\n{}", finished.ending(), fenced("", &output)));
                break;
            }
            let why = headline(&output, 200);
            self.warn(&format!("{} failed ({why}). If the checks need them, set `checks.setup`.", step.title));
            if step.purpose == Purpose::OwnScript {
                set_up.doubts.push(format!("what `{}` makes of this tree", step.line));
            } else if step.purpose != Purpose::Absence {
                set_up
                    .doubts
                    .push(format!("whether the tests ran with {}", step.title.trim_start_matches("Fetching ")));
            }
        }
        Ok(set_up)
    }
}

/// `text` with paths as the tools take them, and the same from one checkout to the next.
pub(super) fn relative(text: &str, checkout: &Path) -> String {
    text.replace(&format!("{}/", checkout.display()), "")
}
