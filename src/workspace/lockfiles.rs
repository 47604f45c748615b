//! Whether the lockfiles that a change bears on still agree with their manifests.

use std::path::Path;

use super::manifests::{Manifests, has_new_demands};
use super::steps::{SetUp, StepRunner, in_folder};
use crate::ecosystem::all_packages;
use crate::ecosystem::packages::{LockfileCheck, Manifest};
use crate::ecosystem::tree::{file_name, folder_of};
use crate::types::Result;
use crate::types::text::{headline, pattern};

pub(crate) fn is_lockfile(path: &str) -> bool {
    all_packages().any(|packages| packages.names().is_lockfile(path))
}

pub(super) struct Question {
    lockfile: String,
    /// `None` where no package manager is known to answer.
    check: Option<LockfileCheck>,
}

pub(super) fn questions(manifests: &Manifests) -> Vec<Question> {
    let mut questions = Vec::new();
    for packages in all_packages() {
        let manifests = manifests.of(packages);
        for lockfile in manifests.iter().filter(|manifest| manifest.is_in_tree) {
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
                questions.push(Question { lockfile: lockfile.path.clone(), check });
            }
        }
    }
    questions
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
    for Question { lockfile, check } in questions {
        let doubt = format!("whether {lockfile} is up to date");
        let Some(check) = check else {
            answers.doubts.push(doubt);
            continue;
        };
        let finished = runner.run(&format!("Checking {lockfile}"), &in_folder(folder_of(lockfile), check.line))?;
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
