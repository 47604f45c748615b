//! Which of a repository's suites a change needs.

use std::collections::BTreeSet;
use std::path::Path;

use super::all::is_other_source;
use super::detect::{DetectedSuite, MAKEFILES, detect_suites, has_a_test_target, in_folder, language_of, suites_of};
use super::graph::{Affected, Changed, affected_packages, makes_a_project};
use super::runners::{Project, is_beside, is_sample};
use super::steps::{Step, Steps};
use super::suite::Suite;
use super::tree::{TreeFiles, extension, file_name, folder_of, joined};
use super::{ALL, Ecosystem};
use crate::types::text::pattern;

pub(crate) struct NewSuite {
    pub command: String,
    pub test_files: Vec<String>,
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
    let root = affected.is_everything.then_some(&"");
    let manifests = affected.packages.iter().chain(root).map(|package| joined(package, "manifest"));
    let mut paths: Vec<_> = changed.paths.iter().cloned().chain(manifests).collect();
    paths.extend(makefiles_that_may_use(start, changed.paths).cloned());
    let known = Vec::from_iter(suites.iter().map(|suite| suite.command.as_str()));
    suites.extend(suites_of_projects_with(files, &paths, &known, &affected, user_root));
    if suites.is_empty() {
        suites = detected;
    }
    for suite in &mut suites {
        let mut dependents = affected.packages.difference(&affected.only_nested);
        suite.is_affected = dependents.any(|package| Path::new(package).starts_with(&suite.folder));
    }
    let for_other_sources = commands_for_other_sources(start, changed.paths, &suites);
    if let Some(main) = suites.first_mut() {
        main.further.extend(for_other_sources);
    }
    // A build alone must not pass for tests.
    if !suites.is_empty() {
        suites.extend(suites_of_optional_parts(start, changed.paths, &affected));
    }
    // The others' reports say whether these must run.
    suites.sort_by_key(|suite| suite.seems_covered);
    suites
}

/// The nearest `make test` of each source in a language that has no module, such as C beside some tools in Python.
fn commands_for_other_sources(start: Project<'_>, changed: &[String], suites: &[DetectedSuite]) -> BTreeSet<String> {
    let sources = changed.iter().filter(|path| is_other_source(path) && extension(path) != "sh");
    let projects =
        sources.filter(|path| !is_sample(folder_of(path))).map(|path| Project { folder: folder_of(path), ..start });
    let nearest = projects.filter_map(|project| project.outwards().find(|outer| has_a_test_target(*outer)));
    let mut commands = BTreeSet::from_iter(nearest.map(|project| in_folder(project.folder, "make test")));
    commands.retain(|command| {
        suites.iter().all(|suite| suite.command != *command) && Suite::of(command, start.files).runs_other_programs()
    });
    commands
}

/// Those of the projects that have no manifest and reach out of their folders, if a source like theirs has changed.
fn makefiles_that_may_use<'a>(start: Project<'a>, changed: &[String]) -> impl Iterator<Item = &'a String> {
    let paths = if changed.iter().any(|path| is_other_source(path)) { start.files.paths } else { &[] };
    paths.iter().filter(|path| MAKEFILES.contains(&file_name(path))).filter(move |path| {
        let suites = suites_of(Project { folder: folder_of(path), ..start });
        suites.first().is_some_and(|suite| suite.extensions.is_empty()) && start.files.text(path).contains("..")
    })
}

/// Commands for the affected modules that have no tests, or that their build leaves out.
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
    suites.dedup_by(|a, b| a.command == b.command);
    suites
}

/// The suites that exist only after a change to `changed`, which adds `tests`, and that none of `commands` runs.
pub(crate) fn new_suites(
    [before, after]: [Project<'_>; 2],
    changed: &[String],
    tests: &[String],
    commands: &[&str],
) -> Vec<NewSuite> {
    let tests_of = |suite: &DetectedSuite| Vec::from_iter(tests.iter().filter(|path| suite.has_as_code(path)).cloned());
    let paths = Vec::from_iter(changed.iter().filter(|path| makes_a_project(path)).chain(tests).cloned());
    let mut suites = suites_of_projects_with(after.files, &paths, commands, &Affected::default(), after.user_root);
    suites.retain(|suite| {
        let earlier = suites_of(Project { folder: &suite.folder, ..before });
        let has_a_manifest = paths.iter().any(|path| makes_a_project(path) && folder_of(path) == suite.folder);
        let is_no_fixture = !tests_of(suite).is_empty() || (has_a_manifest && !is_beside(&suite.folder));
        !suite.seems_covered && is_no_fixture && earlier.iter().all(|it| it.extensions != suite.extensions)
    });
    suites.extend(suites_of_optional_parts(after, changed, &Affected::default()));
    suites.retain(|suite| !commands.contains(&suite.command.as_str()));
    suites.into_iter().map(|suite| NewSuite { test_files: tests_of(&suite), command: suite.command }).collect()
}

/// The commands with which a project is tested only after a change to `changed`, where that edits how it is tested.
pub(crate) fn new_commands([before, after]: [Project<'_>; 2], changed: &[String]) -> Vec<String> {
    let says_how_to_test = |path: &String| {
        pattern!(r"^\.github/workflows/|^\.gitlab-ci\.yml$|(^|/)(tox\.(ini|toml)|Makefile)$|\.(sh|mk)$").is_match(path)
            || (file_name(path) == "pyproject.toml" && after.files.text(path).contains("tool.tox"))
    };
    if !changed.iter().any(says_how_to_test) {
        return Vec::new();
    }
    let mut suites = detect_suites(after.files, "", after.user_root);
    suites.extend(suites_of_projects_with(after.files, changed, &[], &Affected::default(), after.user_root));
    let mut commands = BTreeSet::new();
    for suite in suites {
        let earlier = suites_of(Project { folder: &suite.folder, ..before });
        if let Some(earlier) = earlier.into_iter().find(|it| it.extensions == suite.extensions) {
            commands.extend(suite.commands().filter(|command| earlier.commands().all(|it| it != *command)).cloned());
        }
    }
    commands.into_iter().collect()
}

/// Whether `path` is the manifest of a member that has no suite yet, so that only the workspace's would run a new one.
fn may_add_a_suite_to(workspace: &DetectedSuite, path: &str, start: Project<'_>) -> bool {
    Path::new(path).starts_with(&workspace.folder)
        && language_of(workspace).is_some_and(|it| it.runners.manifests().contains(&file_name(path)))
        && suites_of(Project { folder: folder_of(path), ..start }).is_empty()
}

/// The suites of the projects that hold the `changed` paths, but for those whose commands are `known`.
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
    candidates.retain(|suite| !known.contains(&suite.command.as_str()));
    for suite in &mut candidates {
        let project = Project { files, folder: &suite.folder, user_root };
        let is_run_by = |language| commands.iter().any(|steps| run_tests_of(steps, &language, project, changed));
        suite.seems_covered = language_of(suite).is_some_and(is_run_by);
        if !suite.seems_covered {
            commands.push(steps_of(&suite.command));
        }
    }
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
