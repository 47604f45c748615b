//! The test commands of a repository that names none.

use std::collections::BTreeSet;
use std::path::Path;

use super::declared::declared_checks;
use super::runners::{Project, is_sample};
use super::steps::Steps;
use super::tree::{TreeFiles, extension, file_name, folder_of};
use super::{ALL, Ecosystem};
use crate::shell::Target;
use crate::types::text::{is_listed, pattern, shell_word};

pub(super) const MAKEFILES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];

const ANY_LANGUAGE: &[&str] = &[];

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct DetectedSuite {
    /// To be run from the repository's root.
    pub command: String,
    /// Other ways in which the project runs its tests. They may not work here.
    pub further: Vec<String>,
    /// The project's folder. Empty at the root.
    pub folder: String,
    /// Those of the source files that it tests. Empty where that is not known, as for `make test`.
    pub extensions: &'static [&'static str],
    /// Whether it runs the suites of a workspace's members, and nothing else.
    pub is_only_its_members: bool,
    /// Whether it tests a package that a change touches, or one that depends on such a package.
    pub is_affected: bool,
    /// Whether another suite's command seems to run its tests too.
    pub seems_covered: bool,
}

impl DetectedSuite {
    pub(super) fn new(command: String, folder: &str, extensions: &'static [&'static str]) -> Self {
        let folder = folder.into();
        Self {
            command,
            further: Vec::new(),
            folder,
            extensions,
            is_only_its_members: false,
            is_affected: false,
            seems_covered: false,
        }
    }

    /// The main one first.
    pub fn commands(&self) -> impl Iterator<Item = &String> {
        [&self.command].into_iter().chain(&self.further)
    }

    /// Whether `path` is a source file, a manifest or a lockfile of its language.
    pub fn is_in_its_language(&self, path: &str) -> bool {
        let is_its_own = |language: Ecosystem| {
            language.runners.manifests().contains(&file_name(path))
                || language.packages.names().is_lockfile(path)
                || is_listed(language.sources.conventions().components, extension(path))
        };
        self.has_its_extension(path) || language_of(self).is_some_and(is_its_own)
    }

    pub fn has_as_code(&self, path: &str) -> bool {
        self.has_its_extension(path) && Path::new(path).starts_with(&self.folder)
    }

    pub fn has_its_extension(&self, path: &str) -> bool {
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

pub(super) fn language_of(suite: &DetectedSuite) -> Option<Ecosystem> {
    ALL.into_iter().find(|ecosystem| ecosystem.extensions == suite.extensions)
}

pub(super) fn suites_of(project: Project<'_>) -> Vec<DetectedSuite> {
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
        let further = found.further.iter().map(|command| in_folder(project.folder, command)).collect();
        list.push(DetectedSuite { is_only_its_members, further, ..suite(&found.command, extensions) });
    }
    main.extend(others);
    if has_a_test_target(project) {
        let by_make = suite("make test", if main.is_empty() { ANY_LANGUAGE } else { &["sh", "bash"] });
        if main.is_empty() || runs_a_shell_test(&by_make.command, project.files) {
            main.push(by_make);
        }
    }
    main
}

pub(super) fn has_a_test_target(project: Project<'_>) -> bool {
    MAKEFILES.iter().any(|file| project.has(file) && pattern!(r"(?m)^test\s*:([^=]|$)").is_match(&project.text(file)))
}

pub(super) fn in_folder(folder: &str, command: &str) -> String {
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
