//! The packages that the user has, and that a fresh install of the change may lack.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use super::installed::installed_in;
use super::requirements::{all_installable, declared, includes, name_of, possibly_declared};
use crate::ecosystem::packages::{Manifest, Startup};
use crate::types::text::pattern;

/// Python hides what is `dropped`, with all that it needs, unless something that is `kept` needs it too.
#[derive(Default)]
pub(super) struct Dropped {
    pub dropped: BTreeSet<String>,
    pub kept: BTreeSet<String>,
}

impl Dropped {
    pub fn of(startup: &Startup<'_>) -> Self {
        let included = |text: fn(&Manifest) -> &str| -> BTreeSet<String> {
            startup.manifests.iter().flat_map(|manifest| includes(&manifest.path, text(manifest))).collect()
        };
        // A file that is no longer included asks for nothing.
        let orphaned = &included(|manifest| &manifest.before) - &included(|manifest| &manifest.after);
        let after = |it: &Manifest| if orphaned.contains(&it.path) { String::new() } else { it.after.clone() };
        let mut dropped = BTreeSet::new();
        let mut replaced = Vec::new();
        let changed: Vec<_> = startup.manifests.iter().filter(|manifest| manifest.before != after(manifest)).collect();
        if changed.is_empty() {
            return Self::default();
        }
        for manifest in changed {
            let (Manifest { path, before, .. }, after) = (manifest, &after(manifest));
            dropped.extend(&declared(path, before) - &declared(path, after));
            if path.ends_with(".lock") {
                dropped.extend(&locked(before) - &locked(after));
            }
            replaced
                .extend(all_installable(path, after).difference(&all_installable(path, before)).map(|it| name_of(it)));
        }
        dropped.extend(needed_by_the_users_versions(startup, replaced));
        let kept = startup.manifests.iter().flat_map(|manifest| possibly_declared(&manifest.path, &after(manifest)));
        Self { dropped, kept: kept.collect() }
    }
}

fn locked(lockfile: &str) -> BTreeSet<String> {
    pattern!(r#"(?m)^name = "([^"]+)""#).captures_iter(lockfile).map(|found| name_of(&found[1])).collect()
}

/// An upgrade leaves these installed, whether or not the new versions of the packages `names` ask for them.
fn needed_by_the_users_versions(startup: &Startup<'_>, mut names: Vec<String>) -> BTreeSet<String> {
    let copies = startup.environments.iter();
    let installed: BTreeMap<_, _> =
        copies.flat_map(|copy| installed_in(copy, startup.checkout, startup.users_checkout)).collect();
    let mut needed = BTreeSet::new();
    while let Some(name) = names.pop() {
        let text =
            installed.get(&name).and_then(|it| fs::read_to_string(it.folder.join("METADATA")).ok()).unwrap_or_default();
        let lines = text.lines().filter_map(|line| line.strip_prefix("Requires-Dist:"));
        names
            .extend(lines.filter(|line| !line.contains("extra =")).map(name_of).filter(|it| needed.insert(it.clone())));
    }
    needed
}
