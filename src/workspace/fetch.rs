//! The commands that fetch dependencies where no `checks.setup` is given. None runs a script of the project's.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use super::PrivateCheckout;
use super::manifests::{Ecosystem, demands, file_name};
use super::relocation::ADDED_PACKAGES;
use crate::types::Result;
use crate::types::text::shell_word;

pub(super) struct Step {
    pub line: String,
    /// What a person is told that it does.
    pub title: String,
    /// Whether the checks would be wrong without it. What the change did not ask for may not be needed at all.
    pub is_required: bool,
}

/// What one project needs.
#[derive(Default)]
struct Need {
    is_changed: bool,
    requirements: BTreeSet<String>,
}

impl PrivateCheckout {
    pub(super) fn fetches(&self, manifests: &[&String]) -> Result<Vec<Step>> {
        let base = self.store.tree_of(&self.head)?;
        let mut needs = BTreeMap::<_, Need>::new();
        for path in manifests {
            let Some(ecosystem) = Ecosystem::of(path) else { continue };
            let text = fs::read_to_string(self.worktree.dir.join(path)).unwrap_or_default();
            let before = self.store.read(&base, path)?.unwrap_or_default();
            let (old, new) = (demands(path, &String::from_utf8_lossy(&before)), demands(path, &text));
            let is_lockfile = ecosystem.lockfiles().contains(&file_name(path));
            let project = self.project_of(path, ecosystem);
            // Cargo would fetch as it builds, but the checks have no network.
            let is_unlocked = ecosystem == Ecosystem::Cargo
                && !new.is_empty()
                && !self.worktree.dir.join(project).join("Cargo.lock").exists();
            let lacks = |locked: &str| self.lacks_dependencies(project, ecosystem, locked);
            if old != new || (is_lockfile && lacks(&text)) || (is_unlocked && lacks("\nsource = ")) {
                let need = needs.entry((project, ecosystem)).or_default();
                need.is_changed |= old != new;
                if ecosystem == Ecosystem::Python && !is_lockfile {
                    need.requirements.extend(new.difference(&old).cloned());
                }
            }
        }
        let steps = needs.into_iter().filter_map(|((project, ecosystem), need)| {
            let command = self.fetch_command(project, ecosystem, &need)?;
            let enter = project.to_str().filter(|folder| !folder.is_empty());
            let enter = enter.map(|folder| format!("cd {} && ", shell_word(&format!("./{folder}"))));
            let title = format!("Fetching the {ecosystem:?} dependencies of ./{}", project.display());
            Some(Step { title, line: enter.unwrap_or_default() + &command, is_required: need.is_changed })
        });
        Ok(steps.collect())
    }

    /// The nearest folder with a lockfile or installed packages, or else the outermost with a manifest.
    fn project_of<'a>(&self, path: &'a str, ecosystem: Ecosystem) -> &'a Path {
        let folders = || Path::new(path).ancestors().skip(1);
        let has = |folder: &Path, name: &str| self.worktree.dir.join(folder).join(name).exists();
        let locked = folders().find(|folder| ecosystem.lockfiles().iter().any(|name| has(folder, name)));
        let installed =
            || folders().filter(|folder| ecosystem == Ecosystem::Node && has(folder, "node_modules")).last();
        let outermost = || folders().filter(|folder| has(folder, ecosystem.manifest())).last();
        locked.or_else(installed).or_else(outermost).unwrap_or(Path::new(""))
    }

    /// Only for the root and for folders that a check names: a repository may hold many examples and fixtures.
    fn lacks_dependencies(&self, project: &Path, ecosystem: Ecosystem, lockfile: &str) -> bool {
        let name = project.to_string_lossy();
        let is_checked =
            name.is_empty() || self.rules.test.iter().chain(&self.rules.extra).any(|line| line.contains(&*name));
        let has = |name: &str| self.worktree.dir.join(project).join(name).exists();
        is_checked
            && match ecosystem {
                Ecosystem::Cargo => lockfile.contains("\nsource = ") && !has("vendor"),
                Ecosystem::Go => !has("vendor"),
                Ecosystem::Node => !has("node_modules") && !has(".pnp.cjs"),
                Ecosystem::Python => self.environment(project).is_none(),
            }
    }

    /// The private virtual environment that serves `project`, as a word for the shell.
    fn environment(&self, project: &Path) -> Option<String> {
        let supplied = self.dependencies.paths.iter().map(|path| self.worktree.dir.join(path));
        let environments: Vec<_> = supplied.filter(|path| path.join("pyvenv.cfg").exists()).collect();
        let beside = |folder: &Path| environments.iter().find(|path| path.parent() == Some(folder));
        let nearest = self.worktree.dir.join(project).ancestors().find_map(beside).or(environments.first())?;
        Some(shell_word(&nearest.to_string_lossy()))
    }

    fn fetch_command(&self, project: &Path, ecosystem: Ecosystem, need: &Need) -> Option<String> {
        let has = |name: &str| self.worktree.dir.join(project).join(name).exists();
        let command = match ecosystem {
            // The repository's Cargo configuration could name a program to run in place of the compiler.
            Ecosystem::Cargo => {
                "export RUSTC=rustc RUSTC_WRAPPER= RUSTC_WORKSPACE_WRAPPER= && { cargo fetch --offline 2>/dev/null || cargo fetch; }"
            }
            Ecosystem::Go => "go mod download",
            Ecosystem::Node if has("pnpm-lock.yaml") => {
                "pnpm install --ignore-scripts --ignore-pnpmfile --no-frozen-lockfile --package-import-method=clone-or-copy"
            }
            Ecosystem::Node if has(".yarnrc.yml") => "yarn install --mode=skip-build --no-immutable",
            Ecosystem::Node if has("yarn.lock") => "yarn install --ignore-scripts --non-interactive",
            Ecosystem::Node => "npm install --ignore-scripts --no-save --no-audit --no-fund",
            Ecosystem::Python => return self.python_command(project, need, has("uv.lock")),
        };
        Some(command.into())
    }

    /// Wheels only, because building a source package runs its code. uv comes last, as it ignores pip's index settings.
    fn python_command(&self, project: &Path, need: &Need, is_locked: bool) -> Option<String> {
        let environment = self.environment(project);
        if is_locked {
            let place = environment.map(|path| format!("UV_PROJECT_ENVIRONMENT={path} ")).unwrap_or_default();
            return Some(format!("{place}uv sync --inexact --no-install-workspace --no-build"));
        }
        let packages = need.requirements.iter().map(|name| shell_word(name)).reduce(|all, next| all + " " + &next)?;
        let install = format!("install --only-binary :all: {packages}");
        Some(match environment {
            Some(path) => format!(
                "if [ -x {path}/bin/pip ]; then {path}/bin/python -I -m pip {install}; \
                 elif python3 -I -m pip --python {path}/bin/python --version >/dev/null 2>&1; \
                 then python3 -I -m pip --python {path}/bin/python {install}; \
                 else uv pip {install} --python {path}/bin/python; fi"
            ),
            None => {
                let folder = shell_word(&self.worktree.dir.join(ADDED_PACKAGES).to_string_lossy());
                format!("python3 -I -m pip {install} --target {folder}")
            }
        })
    }
}
