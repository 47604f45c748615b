//! Which packages of a monorepo a change can affect. A package depends on another as soon as it mentions it, since one
//! edge too many costs a test run, and one too few a wrong verdict.

use std::collections::{BTreeMap, BTreeSet};

use regex::Regex;

use super::all::is_component;
use super::packages::Packages;
use super::runners::{Project, is_beside, is_sample};
use super::tree::{extension, file_name, folder_of, folders, joined};
use super::{ALL, all_packages, is_source};
use crate::types::text::{is_listed, pattern};

#[derive(Default)]
pub(super) struct Affected<'a> {
    /// The folders of all packages.
    pub all: BTreeSet<&'a str>,
    pub packages: BTreeSet<&'a str>,
    /// Those of them that only lie in or around another, and may well not use it.
    pub only_nested: BTreeSet<&'a str>,
    /// Whether the change reaches a file that lies in no package, and so selects all.
    pub is_everything: bool,
}

pub(crate) struct Changed<'a> {
    pub paths: &'a [String],
    /// These count only in a package, where one may be a template or a test's data.
    pub prose: &'a [String],
    /// The base's symbolic links, each with the path that it leads to.
    pub links: &'a [(String, String)],
}

/// The packages that hold what has changed, and those that depend on them.
pub(super) fn affected_packages<'a>(root: Project<'a>, changed: &Changed<'_>) -> Affected<'a> {
    let all = packages(root);
    with_dependents(root, &all, changed).unwrap_or(Affected {
        packages: all.clone(),
        all,
        is_everything: true,
        ..Affected::default()
    })
}

/// `None` for everything.
fn with_dependents<'a>(root: Project<'_>, all: &BTreeSet<&'a str>, changed: &Changed<'_>) -> Option<Affected<'a>> {
    let found =
        |packages, only_nested| Some(Affected { all: all.clone(), packages, only_nested, is_everything: false });
    let mut only_nested = BTreeSet::new();
    let owner = |path: &str| folders(path).chain([""]).find_map(|folder| all.get(folder).copied());
    let mut affected = changed.paths.iter().map(|path| owner(path)).collect::<Option<BTreeSet<_>>>()?;
    affected.extend(changed.prose.iter().filter_map(|path| owner(path)));
    let sharing = changed.paths.iter().filter_map(|path| members_of_unlocked_workspace(root, path)).flatten();
    affected.extend(sharing.filter_map(|member| all.get(member)));
    if affected.is_empty() || all.contains("") {
        return found(affected, only_nested);
    }
    let mut files = BTreeMap::<&str, Vec<&String>>::new();
    let may_lead_to_one =
        |path: &&String| is_listed("json yml yaml toml ini", extension(path)) && owner(path).is_some();
    for path in root.files.paths.iter().filter(|path| may_name_a_package(path) || may_lead_to_one(path)) {
        files.entry(owner(path).unwrap_or_default()).or_default().push(path);
    }
    let mut shared = files.remove("").unwrap_or_default();
    let settings = shared.iter().filter(|path| is_settings(path)).map(|path| root.files.text(path));
    let with_aliases: Vec<_> =
        settings.filter(|text| pattern!("alias|paths|moduleNameMapper").is_match(text)).collect();
    // A compiler's settings and a makefile only list the packages, where other settings may load one for all.
    let may_load_one =
        |path: &str| !pattern!(r"^([jt]sconfig|Makefile)").is_match(file_name(path)) && !lists_dependencies(path);
    shared.retain(|path| may_load_one(path) && !is_sample(folder_of(path)));
    let mut newest = affected.clone();
    while !newest.is_empty() {
        let mentions = Mentions::of(root, &newest)?;
        let depend = |paths: &Vec<&String>| paths.iter().any(|path| mentions.is_in(path, &root.files.text(path)));
        // Under such a name, any package may import it.
        let has_an_alias = |package: &&str| with_aliases.iter().any(|text| text.contains(package));
        if depend(&shared) || newest.iter().any(has_an_alias) {
            return None;
        }
        let leads_there = |target: &str| owner(&format!("{target}/")).is_some_and(|package| newest.contains(package));
        let linked = changed.links.iter().filter(|(_, target)| leads_there(target)).map(|(link, _)| owner(link));
        let linked: BTreeSet<_> = linked.flatten().collect();
        let depends = |package: &&str| linked.contains(package) || files.get(package).is_some_and(depend);
        let is_nested = |folder: &&str| newest.iter().any(|other| is_nested_with(Project { folder, ..root }, other));
        let (dependents, others): (BTreeSet<_>, BTreeSet<_>) = all.difference(&affected).copied().partition(depends);
        let nested = BTreeSet::from_iter(others.into_iter().filter(is_nested));
        newest = &dependents | &nested;
        only_nested.extend(nested);
        affected.extend(&newest);
    }
    found(affected, only_nested)
}

/// One package inside another reaches it by `..` or `./`, which names nothing. A mere list of members uses none of them.
fn is_nested_with(package: Project<'_>, other: &str) -> bool {
    let only_lists = || ALL.iter().any(|ecosystem| ecosystem.runners.is_only_its_members(package));
    package.below(other).is_some()
        || (Project { folder: other, ..package }.below(package.folder).is_some() && !only_lists())
}

/// Members share what is installed for any of them. Where there is a lockfile, its change says so.
fn members_of_unlocked_workspace<'a>(root: Project<'a>, manifest: &'a str) -> Option<Vec<&'a str>> {
    let language = ALL.iter().find(|it| it.runners.manifests().contains(&file_name(manifest)))?;
    let member = Project { folder: folder_of(manifest), ..root };
    let workspace = member.outwards().find(|outer| language.runners.members(*outer).contains(&member.folder))?;
    let is_locked = language.packages.names().lockfiles.iter().any(|lockfile| workspace.has(lockfile.name));
    (!is_locked).then(|| language.runners.members(workspace))
}

fn packages(root: Project<'_>) -> BTreeSet<&str> {
    let manifests = root.files.paths.iter().filter(|path| makes_a_project(path));
    let mut all: BTreeSet<_> = manifests.map(|path| folder_of(path)).filter(|folder| !is_sample(folder)).collect();
    // The tests themselves may be a package, as `tests` and `test/e2e` often are in Go.
    let is_tests = |folder: &str| is_listed("test tests", file_name(folder)) && !is_beside(folder_of(folder));
    let leads_outside = |folder: &str| {
        let mut names = ALL.iter().flat_map(|ecosystem| ecosystem.runners.manifests());
        names.any(|name| root.files.text(&joined(folder, name)).contains("../.."))
    };
    all.retain(|folder| {
        !is_beside(folder)
            || is_tests(folder)
            || root.files.text("go.work").contains(folder)
            || (is_tests(folder_of(folder)) && leads_outside(folder))
    });
    for project in all.clone().into_iter().map(|folder| Project { folder, ..root }) {
        all.extend(ALL.iter().flat_map(|ecosystem| ecosystem.runners.members(project)));
    }
    // A root with other packages below it also holds what they share, so a change there can affect any of them.
    if all.len() > 1 {
        all.remove("");
    }
    all
}

pub(crate) fn makes_a_project(path: &str) -> bool {
    ALL.iter().any(|ecosystem| ecosystem.runners.manifests().contains(&file_name(path)))
}

fn may_name_a_package(path: &str) -> bool {
    lists_dependencies(path) || is_source(path) || is_component(path) || is_settings(path)
}

/// Also those that make no folder a package, such as `requirements-dev.txt`.
fn lists_dependencies(path: &str) -> bool {
    let lists = |it: &dyn Packages| is_listed(it.names().project_marks, file_name(path)) || it.is_other_manifest(path);
    makes_a_project(path) || all_packages().any(lists)
}

/// Such as `tsconfig.json` and `jest.config.json`, which can map a name to another package's folder.
fn is_settings(path: &str) -> bool {
    pattern!(r"config|^Makefile$|^\.\w+rc\b").is_match(file_name(path))
}

struct Mentions {
    in_manifests: Regex,
    in_sources: Regex,
    in_data: Regex,
}

impl Mentions {
    /// `None` if there are too many names for one pattern.
    fn of(root: Project<'_>, packages: &BTreeSet<&str>) -> Option<Self> {
        let mut names = BTreeSet::new();
        for project in packages.iter().map(|folder| Project { folder, ..root }) {
            names.extend(ALL.iter().flat_map(|ecosystem| ecosystem.runners.names_of(project)));
            names.extend([
                project.folder.to_owned(),
                project.folder.replace('/', "."),
                file_name(project.folder).to_owned(),
            ]);
        }
        let spellings =
            names.iter().map(|name| name.split(['-', '_']).map(regex::escape).collect::<Vec<_>>().join("[-_]"));
        let name = format!("(?:{})", spellings.collect::<Vec<_>>().join("|"));
        let in_manifests = Regex::new(&format!(r"(?i)(^|[^[:word:]-]){name}($|[^[:word:]-])")).ok()?;
        let by_its_path = format!(r#"\.\./([^\s"']*/)?{name}(?-u:\b)"#);
        let in_sources = format!(r#"["'`]{name}["'`/]|(import|from|use) +{name}(?-u:\b)|{by_its_path}"#);
        Some(Self { in_manifests, in_sources: Regex::new(&in_sources).ok()?, in_data: Regex::new(&by_its_path).ok()? })
    }

    fn is_in(&self, path: &str, text: &str) -> bool {
        if lists_dependencies(path) {
            self.in_manifests.is_match(text)
        } else if may_name_a_package(path) {
            self.in_sources.is_match(text)
        } else {
            self.in_data.is_match(text)
        }
    }
}
