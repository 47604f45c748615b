//! Which packages of a monorepo a change can affect. A package depends on another as soon as it mentions it, since one
//! edge too many costs a test run, and one too few a wrong verdict.

use std::collections::{BTreeMap, BTreeSet};

use regex::Regex;

use super::runners::{Project, is_sample};
use super::tree::{file_name, folder_of, folders};
use super::{ALL, is_source};
use crate::types::text::is_listed;

/// Folders that may have a manifest, and only serve the package around them.
const BESIDE_A_PACKAGE: &str = "test tests fuzz bench benches benchmark benchmarks";

pub(super) struct Affected<'a> {
    /// The folders of the packages.
    pub packages: BTreeSet<&'a str>,
    /// Whether a changed file lies in no package, and so selects all.
    pub is_everything: bool,
}

/// The packages that hold the `changed` paths, and those that depend on them.
pub(super) fn affected_packages<'a>(root: Project<'a>, changed: &[String]) -> Affected<'a> {
    let all = packages(root);
    let owner = |path: &str| folders(path).chain([""]).find_map(|folder| all.get(folder).copied());
    let Some(mut affected) = changed.iter().map(|path| owner(path)).collect::<Option<BTreeSet<_>>>() else {
        return Affected { packages: all, is_everything: true };
    };
    if affected.is_empty() || all.contains("") {
        return Affected { packages: affected, is_everything: false };
    }
    let mut files = BTreeMap::<&str, Vec<&String>>::new();
    for path in root.files.paths.iter().filter(|path| is_manifest(path) || is_source(path) || is_settings(path)) {
        files.entry(owner(path).unwrap_or_default()).or_default().push(path);
    }
    let mut newest = affected.clone();
    while !newest.is_empty() && affected.len() < all.len() {
        let Some(mentions) = Mentions::of(root, &newest) else {
            return Affected { packages: all, is_everything: true };
        };
        let depends = |package: &&str| {
            let mut own = files.get(package).into_iter().flatten();
            own.any(|path| mentions.is_in(path, &root.files.text(path)))
        };
        newest = all.difference(&affected).copied().filter(depends).collect();
        affected.extend(&newest);
    }
    let mut root_sources = files.get("").into_iter().flatten().filter(|path| is_source(path));
    let mentions = Mentions::of(root, &affected);
    if root_sources.any(|path| mentions.as_ref().is_none_or(|it| it.is_in(path, &root.files.text(path)))) {
        affected.insert("");
    }
    Affected { packages: affected, is_everything: false }
}

fn packages(root: Project<'_>) -> BTreeSet<&str> {
    let manifests = root.files.paths.iter().filter(|path| is_manifest(path));
    let mut all: BTreeSet<_> = manifests.map(|path| folder_of(path)).filter(|folder| !is_sample(folder)).collect();
    all.retain(|folder| !folder.split('/').any(|name| is_listed(BESIDE_A_PACKAGE, name)));
    // A root with other packages below it also holds what they share, so a change there can affect any of them.
    if all.len() > 1 {
        all.remove("");
    }
    all
}

fn is_manifest(path: &str) -> bool {
    ALL.iter().any(|ecosystem| ecosystem.runners.manifests().contains(&file_name(path)))
}

/// Such as `tsconfig.json` and `jest.config.json`, which can map a name to another package's folder.
fn is_settings(path: &str) -> bool {
    file_name(path).contains("config") || file_name(path) == "Makefile"
}

struct Mentions {
    in_manifests: Regex,
    in_sources: Regex,
}

impl Mentions {
    /// `None` if there are too many names for one pattern.
    fn of(root: Project<'_>, packages: &BTreeSet<&str>) -> Option<Self> {
        let mut names = BTreeSet::new();
        for project in packages.iter().map(|folder| Project { folder, ..root }) {
            names.extend(ALL.iter().flat_map(|ecosystem| ecosystem.runners.names_of(project)));
            names.extend([project.folder.to_owned(), file_name(project.folder).to_owned()]);
        }
        let spellings =
            names.iter().map(|name| name.split(['-', '_']).map(regex::escape).collect::<Vec<_>>().join("[-_]"));
        let name = format!("(?:{})", spellings.collect::<Vec<_>>().join("|"));
        let in_manifests = Regex::new(&format!(r"(?i)(^|[^[:word:]-]){name}($|[^[:word:]-])")).ok()?;
        let in_sources =
            format!(r#"["'`]{name}["'`/]|(import|from|use) +{name}(?-u:\b)|\.\./([^\s"']*/)?{name}(?-u:\b)"#);
        Some(Self { in_manifests, in_sources: Regex::new(&in_sources).ok()? })
    }

    fn is_in(&self, path: &str, text: &str) -> bool {
        if is_manifest(path) { self.in_manifests.is_match(text) } else { self.in_sources.is_match(text) }
    }
}
