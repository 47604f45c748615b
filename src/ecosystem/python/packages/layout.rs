//! What kind of Python project a folder holds, and which environment serves it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::environments::{self, active, stand_in_for};
use super::requirements::parse_toml;
use crate::ecosystem::packages::{Manifest, Project};
use crate::ecosystem::runners::{self, is_sample};
use crate::ecosystem::steps::{Step, Steps};
use crate::ecosystem::tree::{TreeFiles, file_name, folder_of, joined};
use crate::types::text::pattern;

pub(super) const PROJECT_MARKS: &str =
    "pyproject.toml setup.py setup.cfg Pipfile tox.ini requirements.txt requirements-dev.txt manage.py";
const BUILD_FILES: [&str; 3] = ["pyproject.toml", "setup.py", "setup.cfg"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Manager {
    Pip,
    Uv,
    Poetry,
    Pdm,
    Hatch,
}

pub(super) enum Environment {
    /// The private copy of one in the user's checkout.
    Copied(PathBuf),
    /// One that is active, or that a check names by its whole path.
    Outside,
    /// One that set-up makes at this path, which is whole or given from the project's folder.
    New(String),
}

impl Manager {
    /// The one that a check starts, or else the lockfile's, or else one that has sources of which pip knows nothing.
    pub fn of(project: &Project<'_>) -> Self {
        let all = [(Self::Uv, "uv.lock"), (Self::Poetry, "poetry.lock"), (Self::Pdm, "pdm.lock"), (Self::Hatch, "")];
        let started = all.iter().find(|(manager, _)| manager.is_started(project));
        let locked = all.iter().find(|(_, lockfile)| !lockfile.is_empty() && project.has(lockfile));
        let with_sources = || {
            let manifest = project.tree.text("pyproject.toml");
            let table = pattern!(r"(?m)^\[+tool\.(uv|poetry|pdm)\.(sources?|index)\b").captures(&manifest)?;
            all.iter().find(|(manager, _)| manager.program() == &table[1])
        };
        let found = started.or(locked).or_else(with_sources);
        found.filter(|_| project.has("pyproject.toml")).map_or(Self::Pip, |(manager, _)| *manager)
    }

    pub fn program(self) -> &'static str {
        match self {
            Self::Pip => "pip",
            Self::Uv => "uv",
            Self::Poetry => "poetry",
            Self::Pdm => "pdm",
            Self::Hatch => "hatch",
        }
    }

    pub fn is_started(self, project: &Project<'_>) -> bool {
        let starts = ["run", "test"].map(|verb| format!("{} {verb}", self.program()));
        let makefile = project.steps.iter().any(|step| step.command.program() == "make");
        let recipes = if makefile { project.tree.text("Makefile") } else { String::new() };
        project.checks.iter().chain([&&*recipes]).any(|line| starts.iter().any(|start| line.contains(start)))
            && !self.is_only_for_others(project)
    }

    /// One check may go through several projects, each with its own manager.
    fn is_only_for_others(self, project: &Project<'_>) -> bool {
        let starts_it = |step: &Step| {
            step.command.program() == self.program() || step.wrappers.iter().any(|it| file_name(it) == self.program())
        };
        let is_for_another = |step: &Step| {
            let owner = project_around(runners::Project { folder: &step.folder, ..project.tree });
            owner.folder != project.tree.folder && owner.has("pyproject.toml")
        };
        let steps = project.checks.iter().flat_map(|line| Steps::of(line, project.tree.files).list);
        let steps: Vec<_> = steps.filter(starts_it).collect();
        !steps.is_empty() && steps.iter().all(is_for_another)
    }
}

impl Environment {
    pub fn of(project: &Project<'_>) -> Self {
        let own = Self::of_the_user(project);
        let Some(original) = own.original(project).filter(|_| project.is_fresh) else { return own };
        Self::New(stand_in_for(&original, project.tree.user_root, project.checkout).to_string_lossy().into())
    }

    /// Where the user has it, if that is known.
    pub fn original(&self, project: &Project<'_>) -> Option<PathBuf> {
        match self {
            Self::Copied(copy) => Some(project.tree.user_root.join(copy.strip_prefix(project.checkout).ok()?)),
            Self::Outside => active(project.variables).map(Into::into),
            Self::New(_) => None,
        }
    }

    /// The one that serves unless the install is to be fresh.
    pub fn of_the_user(project: &Project<'_>) -> Self {
        let mut copies = project.environments.iter();
        let started =
            project.steps.iter().filter_map(|step| Some(joined(&step.folder, &step.command.words.first()?.text)));
        let started = Vec::from_iter(started.map(|program| project.checkout.join(program)));
        if let Some(copy) = copies.clone().find(|copy| started.iter().any(|program| program.starts_with(copy))) {
            return Self::Copied(copy.clone());
        }
        if let Some(active) = active(project.variables).filter(|_| !Manager::Uv.is_started(project)) {
            let within = active.strip_prefix(project.tree.user_root).map(|path| project.checkout.join(path));
            return copies.find(|copy| within.as_ref() == Ok(copy)).cloned().map_or(Self::Outside, Self::Copied);
        }
        let beside = |folder: &Path| copies.clone().find(|copy| copy.parent() == Some(folder));
        if let Some(copy) = project.dir().ancestors().find_map(beside) {
            return Self::Copied(copy.clone());
        }
        let programs = || project.steps.iter().filter_map(|step| step.command.words.first()).map(|word| &word.text);
        if programs().any(|path| path.starts_with(['/', '~']) && file_name(path).starts_with("py")) {
            return Self::Outside;
        }
        if !expects_an_environment_in_the_tree(project) {
            let folder = environments::beside(project.checkout).join(project.tree.folder).join(".venv");
            return Self::New(folder.to_string_lossy().into());
        }
        let names_venv = programs().any(|path| path.trim_start_matches("./").starts_with("venv/"));
        Self::New(if names_venv { "venv" } else { ".venv" }.into())
    }
}

/// The one whose environment serves `folder`.
pub(super) fn project_around(folder: runners::Project<'_>) -> runners::Project<'_> {
    let marks: Vec<_> = PROJECT_MARKS.split_whitespace().collect();
    let is_project =
        |outer: &runners::Project<'_>| outer.has_any(&marks) && !matches!(file_name(outer.folder), "test" | "tests");
    let nearest = folder.outwards().find(is_project);
    let is_workspace = |outer: &runners::Project<'_>| outer.text("pyproject.toml").contains("tool.uv.workspace");
    let workspace = folder.outwards().find(is_workspace).filter(|_| nearest.is_none_or(|it| !it.has("uv.lock")));
    workspace.or(nearest).unwrap_or(runners::Project { folder: "", ..folder })
}

/// Any other project may run a linter that would read one there, as flake8 does.
fn expects_an_environment_in_the_tree(project: &Project<'_>) -> bool {
    let recipes = project.tree.text("Makefile");
    let mut texts = project.steps.iter().flat_map(|step| step.command.texts()).chain([&*recipes]);
    matches!(Manager::of(project), Manager::Uv | Manager::Pdm) || texts.any(|text| pattern!("(?i)venv").is_match(text))
}

/// Whether pip can install the project itself.
pub(super) fn is_package(project: &Project<'_>) -> bool {
    let manifest = parse_toml(&project.tree.text("pyproject.toml"));
    let tool = &manifest["tool"];
    if tool["poetry"]["package-mode"] == false || tool["uv"]["package"] == false || tool["pdm"]["distribution"] == false
    {
        return false;
    }
    let has_a_name = [&manifest["project"], &tool["poetry"], &tool["flit"]["metadata"]].iter().any(|it| !it.is_null())
        || project.tree.text("setup.cfg").contains("[metadata]");
    let has_a_backend = manifest.get("build-system").is_some() || project.has("poetry.lock");
    project.has("setup.py") || (has_a_backend && has_a_name)
}

/// Whether Poetry takes the base for a package, and finds none. Such an application is installed with `--no-root`.
pub(super) fn base_lacks_its_package(project: &Project<'_>) -> bool {
    let manifest = parse_toml(&project.base.text("pyproject.toml"));
    let [own, poetry] = [&manifest["project"], &manifest["tool"]["poetry"]];
    let setting = |key: &str| own[key].as_str().or(poetry[key].as_str());
    let module = setting("name").unwrap_or_default().to_lowercase().replace(['-', '.'], "_");
    let is_its_module = |path: &str| path.trim_start_matches("src/").split(['/', '.']).next() == Some(&module);
    let has_its_module = !poetry["packages"].is_null() || project.base.paths().any(is_its_module);
    poetry["package-mode"] != false && !(has_its_module && setting("readme").is_none_or(|file| project.base.has(file)))
}

/// `python -m venv` brings an old one, and the other managers' environments do not.
pub(super) fn starts_with_setuptools(project: &Project<'_>) -> bool {
    Manager::of(project) == Manager::Pip
        && !project.has("hatch.toml")
        && !project.tree.text("pyproject.toml").contains("[tool.hatch.envs")
}

/// Whether its build leaves files that the tests import: compiled extensions, or a module with its version.
pub(super) fn generates_files(project: &Project<'_>) -> bool {
    let sign = pattern!(concat!(
        r"ext[-_]modules|Extension\(|cythonize|cffi_modules|setuptools[-_]rust|maturin|mesonpy|scikit_build",
        r"|version[-_]file|write_to|\.hooks\.|tool\.poetry\.build",
    ));
    is_package(project) && BUILD_FILES.iter().any(|file| sign.is_match(&project.tree.text(file)))
}

/// Whether the change may alter its commands, plugins or packages, which the user's environment has as they were.
pub(super) fn is_packaged_otherwise(project: &Project<'_>) -> bool {
    const PLACES: &str = "/project/scripts /project/gui-scripts /project/entry-points /tool/poetry/scripts /tool/poetry/plugins \
        /build-system /tool/setuptools /tool/hatch/build /tool/poetry/packages /tool/flit /tool/uv/build-backend";
    let differs = |manifest: &&Manifest| match manifest.name() {
        "pyproject.toml" => {
            let [before, after] = [&manifest.before, &manifest.after].map(|text| parse_toml(text));
            PLACES.split(' ').any(|place| before.pointer(place) != after.pointer(place))
        }
        "setup.py" | "setup.cfg" => manifest.before.contains("entry_points") && manifest.before != manifest.after,
        _ => false,
    };
    project.manifests.iter().any(differs)
}

/// Whether the change could keep it from building.
pub(super) fn may_no_longer_build(project: &Project<'_>) -> bool {
    let is_edited = |name: &&str| !project.base.text(name).lines().eq(project.tree.text(name).lines());
    is_package(project)
        && (["setup.py", "setup.cfg"].iter().any(is_edited)
            || has_other_metadata(project)
            || is_laid_out_otherwise(project))
}

/// Such as its version or licence, which the backend checks and tests can read. Requirements are installed apart.
fn has_other_metadata(project: &Project<'_>) -> bool {
    let [before, after] = [project.base, project.tree].map(|tree| {
        let manifest = parse_toml(&tree.text("pyproject.toml"));
        let tables = [&manifest["project"], &manifest["tool"]["poetry"]].into_iter().filter_map(Value::as_object);
        let entries = tables.flatten().filter(|(key, _)| !key.ends_with("dependencies") && *key != "group");
        BTreeSet::from_iter(entries.map(|(key, value)| format!("{key} {value}")))
    });
    before != after || has_other_dynamic_version(project)
}

fn has_other_dynamic_version(project: &Project<'_>) -> bool {
    let assignment = pattern!(r"(?mi)^_*version\w*\s*[:=].*");
    let versions = |path: &str, files: TreeFiles<'_>| match file_name(path) {
        "VERSION" | "VERSION.txt" | "version.txt" => files.text(path).trim().to_owned(),
        name if name.ends_with(".py") => {
            assignment.find_iter(&files.text(path)).map(|line| line.as_str().trim()).collect()
        }
        _ => String::new(),
    };
    let is_static = !parse_toml(&project.tree.text("pyproject.toml"))["project"]["version"].is_null();
    let mut own = project.changed.iter().filter(|path| Path::new(path).starts_with(project.tree.folder));
    !is_static && own.any(|path| versions(path, project.base.files) != versions(path, project.tree.files))
}

/// The same for the projects inside it, such as a workspace's members. A copy of one may also leave out a new file.
pub(super) fn member_may_no_longer_build(project: &Project<'_>) -> bool {
    let manifests = project.manifests.iter().filter(|it| BUILD_FILES.contains(&it.name()));
    let folders = BTreeSet::from_iter(manifests.map(|it| folder_of(&it.path)).filter(|it| !is_sample(it)));
    folders.into_iter().filter(|folder| *folder != project.tree.folder && project.changes(folder)).any(|folder| {
        let member = project.nested(folder);
        let has_new_files = member.tree.paths().any(|path| !member.base.has(path) && !path.starts_with("tests/"));
        may_no_longer_build(&member) || has_new_files
    })
}

/// A build reads more than its settings: the files that they name, and with setuptools every name at the top.
fn is_laid_out_otherwise(project: &Project<'_>) -> bool {
    let settings = BUILD_FILES.map(|file| project.tree.text(file)).concat();
    let is_a_module = pattern!(r"^(src/)?\w+(/|\.py$)");
    let is_no_package = pattern!(r"^(tests?|docs?|examples?|scripts|tools|benchmarks|conftest|test_\w+)(/|\.py)");
    let [before, after] = [project.base, project.tree].map(|tree| -> BTreeSet<_> {
        let modules = tree.paths().filter(|path| !is_no_package.is_match(path)).filter_map(|it| is_a_module.find(it));
        modules.map(|found| found.as_str()).collect()
    });
    let is_a_package = |name: &&str| name.ends_with('/');
    // Loose modules count only where there is no package.
    let has_packages = before.iter().any(is_a_package);
    before.symmetric_difference(&after).any(|name| is_a_package(name) || !has_packages)
        || project.base.paths().any(|path| !project.tree.has(path) && settings.contains(path))
}

/// Whether its tests cannot run from the sources alone.
pub(super) fn must_be_installed(project: &Project<'_>) -> bool {
    let settings = BUILD_FILES.map(|file| project.tree.text(file)).concat();
    let has_entry_points = pattern!(r"entry[-_]points|console_scripts|\.scripts\]").is_match(&settings);
    let is_on_the_path =
        settings.contains("pythonpath") || project.checks.iter().any(|line| line.contains("PYTHONPATH"));
    let is_top_module = pattern!(r"^(src/)?\w+/(__init__|_*version_*|__about__)\.py$");
    let modules: Vec<_> = project.tree.paths().filter(|path| is_top_module.is_match(path)).collect();
    generates_files(project)
        || has_entry_points
        || (!is_on_the_path && modules.iter().any(|path| path.starts_with("src/")))
        || modules.iter().any(|path| reads_metadata(project, path))
}

/// Whether its code could read the base's version or licence, in an environment where nothing may be installed.
pub(super) fn reads_changed_metadata(project: &Project<'_>) -> bool {
    is_package(project)
        && has_other_metadata(project)
        && project.tree.paths().any(|path| path.ends_with(".py") && reads_metadata(project, path))
}

fn reads_metadata(project: &Project<'_>, path: &str) -> bool {
    pattern!(r"importlib(\.|_| import )metadata|pkg_resources").is_match(&project.tree.text(path))
}
