//! What set-up has to do for some checks, going by a tree's files alone.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::dependencies::Dependencies;
use super::manifests::{Manifests, has_new_demands};
use super::steps::{Purpose, Step, in_project};
use crate::config::Rules;
use crate::ecosystem::packages::{
    Activation, Manifest, OwnPackagesUnless, Packages, Patterns, Project, Recipe, Variables,
};
use crate::ecosystem::runners::{self, is_sample};
use crate::ecosystem::steps::{self, Steps};
use crate::ecosystem::tree::{TreeFiles, file_name, folder_of, folders, joined};
use crate::ecosystem::{all_packages, package_names};
use crate::shell::{Command, Script};
use crate::types::text::is_listed;

/// The programs that use no project's packages.
const PLAIN_PROGRAMS: &str = ": . [ awk basename cat cd chmod cmp command cp cut diff dirname echo exit export false find \
    git grep head ln ls mkdir mv printf pwd rm sed set sleep sort source tail tee test touch tr trap true wc";

#[derive(Default)]
pub(super) struct Plan {
    pub installs: Vec<Step>,
    pub builds: Vec<Step>,
    pub activations: Vec<Activation>,
    pub doubts: Vec<String>,
    /// Each prints names, as [`Packages::undeclared_imports`] says.
    pub import_probes: Vec<String>,
    pub own_packages: Vec<OwnPackagesUnless>,
}

pub(super) struct Planner<'a> {
    pub rules: &'a Rules,
    pub files: TreeFiles<'a>,
    pub base_files: TreeFiles<'a>,
    pub changed: &'a [String],
    pub manifests: &'a Manifests,
    pub checkout: &'a Path,
    pub dependencies: &'a Dependencies,
    /// The user's, as commands get them.
    pub variables: &'a Variables,
}

/// How sure it is that the checks use a project's packages.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Need {
    /// Only checks that are not about to run do.
    #[default]
    NotNow,
    /// No check says so, but it is locked or installed at the root, or the change alters it.
    Unlikely,
    /// A check runs a program there that no language knows.
    Likely,
    Certain,
}

#[derive(Default)]
struct Usage<'a> {
    need: Need,
    checks: Vec<&'a str>,
    steps: Vec<&'a steps::Step>,
}

struct Check<'a> {
    line: &'a str,
    steps: Steps,
    is_about_to_run: bool,
}

impl Plan {
    pub fn guesses_a_build(&self) -> bool {
        self.builds.iter().any(|step| step.is_guessed)
    }
}

impl Planner<'_> {
    /// A project is installed for all the run's checks at once, but only if one of `lines` uses it.
    pub fn plan(&self, lines: &[&str]) -> Plan {
        let mut all = self.rules.checks();
        all.extend(lines.iter().filter(|line| !self.rules.checks().contains(line)));
        let check_of =
            |line| Check { line, steps: Steps::of(line, self.files), is_about_to_run: lines.contains(&line) };
        let checks: Vec<_> = all.into_iter().map(check_of).collect();
        let environments = self.dependencies.environments_in(self.checkout);
        let running: Vec<_> = checks.iter().filter(|it| it.is_about_to_run).flat_map(|it| &it.steps.list).collect();
        let mut plan = Plan::default();
        for packages in all_packages() {
            for (folder, usage) in self.usages(packages, &checks).into_iter().filter(|(_, it)| it.need > Need::NotNow) {
                let need = usage.need;
                let project = Project { running: &running, ..self.project(packages, folder, usage, &environments) };
                self.add(&mut plan, packages, &project, need);
            }
        }
        if let Some(line) = &self.rules.setup {
            let step = Step::of(Purpose::SetUp, format!("Setting up: {line}"), line);
            let used = all_packages().filter(|packages| !self.manifests.of(*packages).is_empty());
            let script = used.map(|packages| packages.names().before_set_up).collect::<String>() + &step.script;
            plan.installs.push(Step { script, reads_sources: !self.only_installs(line), ..step });
        }
        plan
    }

    fn add(&self, plan: &mut Plan, packages: &dyn Packages, project: &Project<'_>, need: Need) {
        let language = packages.names().title;
        let folder = project.tree.folder;
        let step_of = |purpose, title: String, recipe: Recipe| Step {
            script: in_project(self.checkout, folder, &recipe.script),
            inputs: recipe.inputs,
            unless: recipe.unless.map(|line| in_project(self.checkout, folder, &line)),
            only_with: recipe.only_with.map(|file| project.dir().join(file)),
            is_guessed: recipe.is_guessed,
            is_run_by_ci: recipe.is_run_by_ci,
            is_optional: recipe.is_optional || need < Need::Certain,
            whole_of: if recipe.is_whole { Some(format!("{language} {folder}")) } else { None },
            reads_sources: recipe.reads_sources,
            fault_of_sources: recipe.fault_of_sources,
            ..Step::of(purpose, format!("{title}: {}", recipe.shown), &recipe.shown)
        };
        let place = if folder.is_empty() { String::new() } else { format!(" of {folder}") };
        let install =
            |recipe| step_of(Purpose::Install, format!("Installing the {language} dependencies{place}"), recipe);
        if self.rules.setup.is_none()
            && ((project.is_changed && self.rules.installs_nothing) || packages.leaves_out_a_change(project))
        {
            plan.doubts.push(format!("how the checks do with the changed {language} dependencies of ./{folder}"));
        }
        plan.doubts.extend(packages.doubts(project));
        if self.rules.setup.is_none() && need >= Need::Likely {
            let probe = packages.undeclared_imports(project);
            plan.import_probes.extend(probe.map(|line| in_project(self.checkout, folder, &line)));
        }
        if need >= Need::Likely && !self.changed.is_empty() && !project.is_fresh && !self.rules.installs_nothing {
            plan.own_packages.push(packages.own_packages(project));
        }
        plan.installs.extend(packages.empty_environment(project).map(install));
        if self.rules.setup.is_some() {
            // It may not remove what the change dropped.
            if project.is_changed && packages.holds_dropped_dependencies(project) {
                plan.installs.extend(packages.installs(project).into_iter().take(1).map(install));
            }
        } else if !self.rules.installs_nothing {
            plan.installs.extend(packages.installs(project).into_iter().map(install));
            let builds = packages.builds(project).into_iter();
            plan.builds.extend(builds.map(|recipe| step_of(Purpose::Build, format!("Building ./{folder}"), recipe)));
            if need >= Need::Likely {
                plan.activations.extend(packages.activation(project));
            }
        }
    }

    /// By the projects' folders.
    fn usages<'a>(&'a self, packages: &dyn Packages, checks: &'a [Check<'a>]) -> BTreeMap<&'a str, Usage<'a>> {
        let manifests = self.manifests.of(packages);
        let mut usages = BTreeMap::<&str, Usage<'_>>::new();
        for check in checks {
            for step in &check.steps.list {
                let Some(need) = need_of(packages, step) else { continue };
                let mut found: Vec<_> =
                    self.folders_of(step).flat_map(|it| self.projects_around(packages, it)).collect();
                let has_manifest = |folder: &&str| manifests.iter().any(|it| folder_of(&it.path) == *folder);
                if need < Need::Certain || found.iter().any(has_manifest) {
                    found.retain(has_manifest);
                }
                let line = check.line;
                for folder in found {
                    let usage = usages.entry(folder).or_default();
                    if check.is_about_to_run {
                        usage.need = usage.need.max(need);
                    }
                    if !usage.checks.contains(&line) {
                        usage.checks.push(line);
                        let is_its_own =
                            |it: &&steps::Step| std::ptr::eq(*it, step) || Path::new(&it.folder).starts_with(folder);
                        usage.steps.extend(check.steps.list.iter().filter(is_its_own));
                    }
                }
            }
        }
        for manifest in manifests.iter().filter(|it| it.is_in_tree && !is_sample(folder_of(&it.path))) {
            let names = packages.names();
            let is_installed = self.dependencies.paths.iter().any(|path| is_listed(names.dependency_folders, path));
            let is_at_the_root = !manifest.path.contains('/') && (names.is_lockfile(&manifest.path) || is_installed);
            let is_altered = !manifest.before.is_empty() && has_new_demands(packages, manifest);
            if is_at_the_root || is_altered {
                for folder in self.projects_around(packages, folder_of(&manifest.path)).into_iter().take(1) {
                    usages.entry(folder).or_insert(Usage { need: Need::Unlikely, ..Usage::default() });
                }
            }
        }
        usages
    }

    /// The one that it runs in, and those that its arguments lead into.
    fn folders_of<'a>(&'a self, step: &'a steps::Step) -> impl Iterator<Item = &'a str> {
        let paths = self.files.paths;
        let named = step.command.arguments().iter().filter_map(move |word| {
            let path = joined(&step.folder, word.text.rsplit('=').next()?.split("::").next()?);
            if self.files.has(&path) {
                return Some(folder_of(&paths[paths.partition_point(|known| *known < path)]));
            }
            let prefix = format!("{path}/");
            let inside = paths.get(paths.partition_point(|known| *known < prefix))?;
            if inside.starts_with(&prefix) { Some(&inside[..path.len()]) } else { None }
        });
        named.filter(|folder| !is_sample(folder)).chain([step.folder.as_str()])
    }

    fn projects_around<'a>(&'a self, packages: &dyn Packages, folder: &'a str) -> Vec<&'a str> {
        packages.projects_around(self.folder(folder)).into_iter().map(|project| project.folder).collect()
    }

    fn folder<'a>(&'a self, folder: &'a str) -> runners::Project<'a> {
        runners::Project { files: self.files, folder, user_root: &self.dependencies.root }
    }

    fn project<'a>(
        &'a self,
        packages: &dyn Packages,
        folder: &'a str,
        Usage { checks, steps, .. }: Usage<'a>,
        environments: &'a [PathBuf],
    ) -> Project<'a> {
        let mut manifests = self.manifests.of(packages);
        let is_locked = |inner: &str| {
            packages.names().lockfiles.iter().any(|lockfile| self.files.has(&joined(inner, lockfile.name)))
        };
        let is_its_own = |manifest: &&Manifest| {
            Path::new(&manifest.path).starts_with(folder)
                && !folders(&manifest.path).take_while(|inner| inner.len() > folder.len()).any(is_locked)
        };
        manifests.retain(is_its_own);
        Project {
            tree: self.folder(folder),
            base: runners::Project { files: self.base_files, ..self.folder(folder) },
            changed: self.changed,
            checkout: self.checkout,
            is_changed: manifests.iter().any(|manifest| has_new_demands(packages, manifest)),
            is_fresh: self.dependencies.is_fresh,
            has_own_set_up: self.rules.setup.is_some(),
            manifests,
            copied: &self.dependencies.paths,
            environments,
            variables: self.variables,
            checks,
            steps,
            running: &[],
        }
    }

    fn only_installs(&self, line: &str) -> bool {
        let script = Script::parse(line);
        let is_install = |command: &Command| {
            let words = command.texts();
            let is_known = matches!(words[..], ["cd", _])
                || all_packages().any(|packages| packages.is_install(&words, &self.manifests.of(packages)));
            is_known && !command.expands && !command.has_glob()
        };
        script.is_plain && script.assignments.is_empty() && script.commands.iter().all(is_install)
    }
}

fn need_of(packages: &dyn Packages, step: &steps::Step) -> Option<Need> {
    let program = step.command.program();
    let script_of = |marks: &str| {
        step.file.as_ref().is_some_and(|file| is_listed(marks, file_name(file)) && folder_of(file) == step.folder)
    };
    // The step that started a package's own script has spoken for it.
    if script_of(packages.names().project_marks) {
        return None;
    }
    if Patterns::from_iter(packages.names().programs.split_whitespace()).is_match(program) {
        return Some(Need::Certain);
    }
    let is_known = step.is_followed
        || is_listed(PLAIN_PROGRAMS, program)
        || Patterns::from_iter(package_names(|names| names.programs)).is_match(program)
        || all_packages().any(|other| script_of(other.names().project_marks));
    if is_known { None } else { Some(Need::Likely) }
}
