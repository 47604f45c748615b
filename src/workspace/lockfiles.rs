//! Whether the lockfiles that a change bears on still agree with their manifests, and how they are made to.

use std::path::Path;

use super::manifests::{Manifests, has_new_demands};
use super::steps::{SetUp, StepRunner, in_project};
use crate::ecosystem::all_packages;
use crate::ecosystem::packages::{LockfileCheck, Manifest, Packages};
use crate::ecosystem::tree::{file_name, folder_of, joined};
use crate::types::Result;
use crate::types::text::{headline, pattern};

pub(super) struct Question {
    lockfile: String,
    /// `None` where no package manager is known to answer.
    check: Option<LockfileCheck>,
    /// Installs that package manager, if it is missing.
    provide: String,
    /// What an update may write: the lockfile, and the manifests beside it.
    files: Vec<String>,
    /// Whether the answer depends on more than the manifests.
    pub reads_sources: bool,
}

pub(super) fn questions(manifests: &Manifests, may_install: bool) -> Vec<Question> {
    let mut questions = Vec::new();
    for packages in all_packages() {
        let manifests = manifests.of(packages);
        let absent = absent_lockfiles(packages, &manifests);
        for lockfile in manifests.iter().copied().filter(|manifest| manifest.is_in_tree).chain(&absent) {
            let Some(kind) = packages.names().lockfile(&lockfile.path) else { continue };
            let root = folder_of(&lockfile.path);
            let mut sources = manifests.iter().filter(|manifest| kind.is_made_from(&manifest.path));
            let has_project = sources.clone().any(|source| source.is_in_tree && folder_of(&source.path) == root);
            let is_updated = has_new_demands(packages, lockfile);
            let is_affected =
                sources.any(|source| has_new_demands(packages, source) && belongs_to(root, source, &manifests));
            if !has_project || !(is_updated || is_affected) {
                continue;
            }
            let check = packages.lockfile_check(lockfile);
            if check.is_some() || !is_updated {
                let beside = kind.manifests.split_whitespace().map(|name| joined(root, name));
                let tracked = beside.filter(|path| manifests.iter().any(|it| it.is_in_tree && it.path == *path));
                questions.push(Question {
                    lockfile: lockfile.path.clone(),
                    check,
                    provide: if may_install { packages.provide_manager(lockfile, &manifests) } else { String::new() },
                    files: tracked.chain([lockfile.path.clone()]).collect(),
                    reads_sources: lockfile.name() == packages.names().lockfile_of_sources,
                });
            }
        }
    }
    questions
}

/// Those that a project's first dependency calls for.
fn absent_lockfiles(packages: &dyn Packages, manifests: &[&Manifest]) -> Vec<Manifest> {
    let names = packages.names();
    let Some(kind) = names.lockfile(names.lockfile_of_sources) else { return Vec::new() };
    let sources = manifests.iter().filter(|manifest| kind.is_made_from(&manifest.path));
    let paths = sources.map(|source| joined(folder_of(&source.path), kind.name));
    let absent = paths.filter(|path| !manifests.iter().any(|known| known.is_in_tree && known.path == *path));
    absent.map(|path| Manifest { path, before: String::new(), after: String::new(), is_in_tree: false }).collect()
}

/// A manifest further down counts if it could be a workspace's member, or a local package that another one names.
fn belongs_to(root: &str, manifest: &Manifest, all: &[&Manifest]) -> bool {
    let folder = folder_of(&manifest.path);
    let could_include = |other: &&Manifest| {
        let is_workspace = other.name().contains("workspace") || other.after.contains("workspace");
        (is_workspace && folder_of(&other.path) == root)
            || (folder_of(&other.path) != folder && other.after.contains(file_name(folder)))
    };
    folder == root || (Path::new(folder).starts_with(root) && all.iter().any(could_include))
}

/// The checkout must be loaded again afterwards.
pub(super) fn ask(questions: &[Question], runner: &StepRunner) -> Result<SetUp> {
    let mut answers = SetUp::default();
    for Question { lockfile, check, provide, .. } in questions {
        let doubt = format!("whether {lockfile} is up to date");
        let Some(check) = check else {
            answers.doubts.push(doubt);
            continue;
        };
        let script = in_project(&runner.checkout, folder_of(lockfile), &format!("{provide}{}", check.line));
        let finished = runner.run(&format!("Checking {lockfile}"), &script)?;
        let output = finished.text();
        if pattern(check.stale).is_match(&output) {
            answers.stale_lockfiles.push(lockfile.clone());
        } else if !finished.succeeded() {
            runner.warn(&format!("Could not find out {doubt} ({}: {}).", finished.ending(), headline(&output, 200)));
            answers.doubts.push(doubt);
        }
    }
    Ok(answers)
}

/// Gives the files that the package managers may have written for the `stale` lockfiles. One that fails, as for a
/// package that does not exist, leaves its lockfile stale.
pub(super) fn update(questions: &[Question], stale: &[String], runner: &StepRunner) -> Result<Vec<String>> {
    let mut written = Vec::new();
    for Question { lockfile, check, provide, files, .. } in questions {
        let (Some(check), true) = (check, stale.contains(lockfile)) else { continue };
        let script = in_project(&runner.checkout, folder_of(lockfile), &format!("{provide}{}", check.update));
        let finished = runner.run(&format!("Updating {lockfile}"), &script)?;
        if finished.succeeded() {
            written.extend(files.iter().cloned());
        } else {
            runner.warn(&format!("Could not update {lockfile} ({}):\n{}", finished.ending(), finished.excerpt(1000)));
        }
    }
    Ok(written)
}
