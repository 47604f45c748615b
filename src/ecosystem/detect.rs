//! The test commands of a repository that names none.

use std::collections::BTreeSet;
use std::path::Path;

use super::declared::declared_checks;
use super::graph::{Affected, Changed, affected_packages, is_manifest};
use super::runners::{Project, is_sample};
use super::steps::{Step, Steps};
use super::tree::{TreeFiles, extension, file_name, folder_of, joined};
use super::{ALL, Ecosystem};
use crate::shell::Target;
use crate::types::text::{pattern, shell_word};

const MAKEFILES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];

const ANY_LANGUAGE: &[&str] = &[];

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct DetectedSuite {
    /// To be run from the repository's root.
    pub command: String,
    /// The project's folder. Empty at the root.
    pub folder: String,
    /// Those of the source files that it tests. Empty where that is not known, as for `make test`.
    pub extensions: &'static [&'static str],
    /// Whether it runs the suites of a workspace's members, and nothing else.
    pub is_only_its_members: bool,
    /// Whether it tests a package that a change touches, or one that depends on such a package.
    pub is_affected: bool,
}

impl DetectedSuite {
    fn new(command: String, folder: &str, extensions: &'static [&'static str]) -> Self {
        Self { command, folder: folder.into(), extensions, is_only_its_members: false, is_affected: false }
    }

    /// Whether `path` is a source file, a manifest or a lockfile of its language.
    pub fn is_in_its_language(&self, path: &str) -> bool {
        let is_for_packages = |language: Ecosystem| {
            language.runners.manifests().contains(&file_name(path)) || language.packages.names().is_lockfile(path)
        };
        self.has_its_extension(path) || language_of(self).is_some_and(is_for_packages)
    }

    pub fn has_as_code(&self, path: &str) -> bool {
        self.has_its_extension(path) && Path::new(path).starts_with(&self.folder)
    }

    fn has_its_extension(&self, path: &str) -> bool {
        self.extensions.is_empty() || self.extensions.contains(&extension(path))
    }
}

/// The suites of the nearest project at or above `folder`, one for each language, the main one first. Then those of
/// the outermost projects inside it that are in another language.
pub(crate) fn detect_suites(files: TreeFiles<'_>, folder: &str, user_root: &Path) -> Vec<DetectedSuite> {
    let start = Project { files, folder, user_root };
    let mut found = start.outwards().map(suites_of).find(|suites| !suites.is_empty()).unwrap_or_default();
    let nearest = found.first().map(|suite| suite.folder.clone());
    let languages: Vec<_> = found.iter().map(|suite| suite.extensions).collect();

    let mut manifests = Vec::from(MAKEFILES);
    manifests.extend(ALL.iter().flat_map(|ecosystem| ecosystem.runners.manifests()));
    let paths = files.paths.iter().filter(|path| manifests.contains(&file_name(path)));
    let folders: BTreeSet<_> = paths.map(|path| folder_of(path)).filter(|folder| !is_sample(folder)).collect();
    let mut inner: Vec<DetectedSuite> = Vec::new();
    for project in folders.into_iter().map(|folder| Project { folder, ..start }) {
        let is_below_nearest = nearest.as_ref().is_none_or(|nearest| project.below(nearest).is_some());
        if is_below_nearest && inner.iter().all(|outer| project.below(&outer.folder).is_none()) {
            inner.extend(suites_of(project).into_iter().filter(|suite| !languages.contains(&suite.extensions)));
        }
    }
    // A makefile may run any of them already.
    if !languages.contains(&ANY_LANGUAGE) {
        found.extend(inner.into_iter().filter(|suite| nearest.is_none() || suite.extensions != ANY_LANGUAGE));
    }
    if found.is_empty() {
        let declared = declared_checks(files, &[], user_root).into_iter().find(|check| check.runs_tests);
        found.extend(declared.map(|check| DetectedSuite::new(check.command, "", ANY_LANGUAGE)));
    }
    found
}

/// The suites for a change, in a run that starts in `folder`: those of the project there, and
/// those of the packages that the change affects. Where `folder` only gathers packages, the others' are left out.
pub(crate) fn suites_of_change(
    files: TreeFiles<'_>,
    folder: &str,
    changed: &Changed<'_>,
    user_root: &Path,
) -> Vec<DetectedSuite> {
    let start = Project { files, folder, user_root };
    let detected = detect_suites(files, folder, user_root);
    let affected = affected_packages(Project { folder: "", ..start }, changed);
    let is_affected =
        |suite: &DetectedSuite| affected.packages.iter().any(|it| Path::new(it).starts_with(&suite.folder));
    let mut suites = detected.clone();
    if !affected.is_everything {
        let has_own_suite =
            detected.iter().any(|suite| Path::new(folder).starts_with(&suite.folder) && !suite.is_only_its_members);
        suites.retain(|suite| match suite.is_only_its_members {
            true => changed.paths.iter().any(|path| may_add_a_suite_to(suite, path, start)),
            false => has_own_suite || is_affected(suite) || !affected.all.contains(&*suite.folder),
        });
    }
    let manifests = affected.packages.iter().map(|package| joined(package, "manifest"));
    let paths: Vec<_> = changed.paths.iter().cloned().chain(manifests).collect();
    let known = Vec::from_iter(suites.iter().map(|suite| suite.command.as_str()));
    suites.extend(suites_of_projects_with(files, &paths, &known, &affected, user_root));
    if suites.is_empty() {
        suites = detected;
    }
    suites.extend(suites_of_optional_parts(start, changed.paths, &affected));
    suites.into_iter().map(|suite| DetectedSuite { is_affected: is_affected(&suite), ..suite }).collect()
}

fn suites_of_optional_parts(start: Project<'_>, changed: &[String], affected: &Affected<'_>) -> Vec<DetectedSuite> {
    let mut suites = Vec::new();
    for Ecosystem { runners, extensions, .. } in ALL {
        let owner =
            |path| Project { folder: folder_of(path), ..start }.outwards().find(|it| it.has_any(runners.manifests()));
        let owners: BTreeSet<_> = changed.iter().filter_map(|path| Some(owner(path)?.folder)).collect();
        for folder in owners.union(&affected.packages).filter(|folder| !is_sample(folder)) {
            let found = runners.detect_optional_part(Project { folder, ..start }, owners.contains(folder));
            suites.extend(
                found.map(|(build, command)| DetectedSuite::new(in_folder(build, &command), folder, extensions)),
            );
        }
    }
    suites
}

/// The suites that the `added` tests and manifests have only after a change, and that none of `commands` runs.
pub(crate) fn new_suites([before, after]: [Project<'_>; 2], added: &[String], commands: &[&str]) -> Vec<DetectedSuite> {
    let mut suites = suites_of_projects_with(after.files, added, commands, &Affected::default(), after.user_root);
    suites.retain(|suite| {
        let earlier = suites_of(Project { folder: &suite.folder, ..before });
        let has_a_new_test = added.iter().any(|path| !is_manifest(path) && suite.has_as_code(path));
        has_a_new_test && earlier.iter().all(|it| it.extensions != suite.extensions)
    });
    suites.extend(suites_of_optional_parts(after, added, &Affected::default()));
    suites.retain(|suite| !commands.contains(&suite.command.as_str()));
    suites
}

/// Whether `path` is the manifest of a member that has no suite yet, so that only the workspace's would run a new one.
fn may_add_a_suite_to(workspace: &DetectedSuite, path: &str, start: Project<'_>) -> bool {
    Path::new(path).starts_with(&workspace.folder)
        && language_of(workspace).is_some_and(|it| it.runners.manifests().contains(&file_name(path)))
        && suites_of(Project { folder: folder_of(path), ..start }).is_empty()
}

fn language_of(suite: &DetectedSuite) -> Option<Ecosystem> {
    ALL.into_iter().find(|ecosystem| ecosystem.extensions == suite.extensions)
}

/// The suites of the projects that hold the `changed` paths, unless one of `known` runs their tests already.
fn suites_of_projects_with(
    files: TreeFiles<'_>,
    changed: &[String],
    known: &[&str],
    affected: &Affected<'_>,
    user_root: &Path,
) -> Vec<DetectedSuite> {
    let mut visited = BTreeSet::new();
    let mut candidates = Vec::new();
    for path in changed {
        let start = Project { files, folder: folder_of(path), user_root };
        for project in
            start.outwards().filter(|project| !is_sample(project.folder) || affected.all.contains(project.folder))
        {
            if !visited.insert(project.folder) {
                break;
            }
            let suites = suites_of(project);
            if !suites.is_empty() {
                candidates
                    .extend(suites.into_iter().filter(|suite| affected.is_everything || !suite.is_only_its_members));
                break;
            }
        }
    }
    // The outer ones first, because they may cover the others.
    candidates.sort_by(|a, b| a.folder.cmp(&b.folder));
    let steps_of = |command: &str| Steps::of(command, files).list;
    let mut commands: Vec<_> = known.iter().copied().map(steps_of).collect();
    candidates.retain(|suite| {
        let project = Project { files, folder: &suite.folder, user_root };
        let is_run_by = |language| commands.iter().any(|steps| run_tests_of(steps, &language, project, changed));
        let is_covered = known.contains(&suite.command.as_str()) || language_of(suite).is_some_and(is_run_by);
        if !is_covered {
            commands.push(steps_of(&suite.command));
        }
        !is_covered
    });
    candidates
}

fn run_tests_of(steps: &[Step], ecosystem: &Ecosystem, project: Project<'_>, changed: &[String]) -> bool {
    let starts_there = |step: &Step| {
        // A package's own script is for its language to judge.
        let is_in_manifest = step.file.iter().any(|file| ecosystem.runners.manifests().contains(&file_name(file)));
        step.folder == project.folder && !is_in_manifest && ecosystem.runners.runner_of(step, project.files).is_some()
    };
    steps.iter().any(starts_there) || ecosystem.runners.covers(steps, project, changed)
}

fn suites_of(project: Project<'_>) -> Vec<DetectedSuite> {
    let suite =
        |command: &str, extensions| DetectedSuite::new(in_folder(project.folder, command), project.folder, extensions);
    let mut main = Vec::new();
    let mut others = Vec::new();
    for Ecosystem { runners, extensions, .. } in ALL {
        if !project.folder.is_empty() && !project.has_any(runners.manifests()) {
            continue;
        }
        let Some(found) = runners.detect(project) else { continue };
        let is_only_its_members = runners.is_only_its_members(project);
        let list = if found.has_manifest { &mut main } else { &mut others };
        list.push(DetectedSuite { is_only_its_members, ..suite(&found.command, extensions) });
    }
    main.extend(others);
    let has_target =
        |file: &&str| project.has(file) && pattern!(r"(?m)^test\s*:([^=]|$)").is_match(&project.text(file));
    if MAKEFILES.iter().any(has_target) {
        let by_make = suite("make test", if main.is_empty() { ANY_LANGUAGE } else { &["sh", "bash"] });
        if main.is_empty() || runs_a_shell_test(&by_make.command, project.files) {
            main.push(by_make);
        }
    }
    main
}

fn in_folder(folder: &str, command: &str) -> String {
    match folder {
        "" => command.into(),
        folder if folder.starts_with('-') => format!("cd {} && {command}", shell_word(&format!("./{folder}"))),
        folder => format!("cd {} && {command}", shell_word(folder)),
    }
}

/// A test script, or one whose output is compared. No language's runner would find either.
fn runs_a_shell_test(command: &str, files: TreeFiles<'_>) -> bool {
    Steps::of(command, files).list.iter().any(|step| match step.command.target() {
        Target::ShellFile(word) | Target::File(word) => {
            step.is_followed
                && (step.command.is_output_used || pattern!(r"(^|/)tests?/|[_-]test\.|test_").is_match(&word.text))
        }
        _ => false,
    })
}
