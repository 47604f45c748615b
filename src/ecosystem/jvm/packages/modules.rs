//! The modules of a Maven build. Maven takes one that the build lacks from what the user once installed.

use std::collections::BTreeSet;

use roxmltree::{Document, Node};

use crate::ecosystem::jvm::pom::{self, child, text_of};
use crate::ecosystem::packages::Project;
use crate::ecosystem::runners;
use crate::ecosystem::tree::joined;

/// The group and the version are empty where they are not known.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Coordinates {
    group: String,
    id: String,
    version: String,
}

#[derive(Default)]
struct Reactor {
    built: BTreeSet<Coordinates>,
    /// The dependencies and parents.
    asked_for: BTreeSet<Coordinates>,
}

/// Whether the change asks for a module of the base that it no longer builds.
pub(super) fn asks_for_a_lost_module(project: &Project<'_>) -> bool {
    let [before, after] = [project.base, project.tree].map(Reactor::of);
    after.asked_for.iter().any(|wanted| before.builds(wanted) && !after.builds(wanted))
}

/// Whether the build asks for a project outside it whose code has changed, and which no check installs.
pub(super) fn asks_for_a_changed_project(project: &Project<'_>) -> bool {
    if project.changed.is_empty() || project.checks.iter().any(|check| check.contains(" install")) {
        return false;
    }
    // A mere parent has no code, and is read from the tree.
    let is_changed = |folder: &str| {
        let has_code = runners::Project { folder, ..project.base }.paths().any(|path| path.starts_with("src/main/"));
        project.changes(&joined(folder, "src/main")) || (has_code && project.changes(&joined(folder, "pom.xml")))
    };
    let folders = project.tree.files.paths.iter().filter_map(|path| path.strip_suffix("/pom.xml"));
    let own = Reactor::of(project.tree);
    let mut others: Vec<_> = (folders.filter(|folder| !runners::is_sample(folder)))
        .map(|folder| (folder, Reactor::of(runners::Project { folder, ..project.tree })))
        .collect();
    let mut wanted = Vec::from_iter(own.asked_for.iter().filter(|it| !own.builds(it)).cloned());
    while let Some(next) = wanted.pop() {
        for (folder, other) in others.extract_if(.., |(_, other)| other.builds(&next)) {
            if is_changed(folder) && !other.built.is_subset(&own.built) {
                return true;
            }
            wanted.extend(other.asked_for);
        }
    }
    false
}

impl Reactor {
    fn of(root: runners::Project<'_>) -> Self {
        let texts = poms(root);
        let documents: Vec<_> = texts.iter().filter_map(|text| pom::parse(text)).collect();
        let mut reactor = Self::default();
        let mut managed = Vec::new();
        for pom in documents.iter().map(Document::root_element) {
            let property = |name: &str| {
                let mut poms = [pom].into_iter().chain(documents.iter().map(Document::root_element));
                poms.find_map(|pom| text_of(child(pom, "properties")?, name)).map(String::from)
            };
            let coordinates = |element| coordinates(element, &property);
            let parent = child(pom, "parent");
            let or_inherited = |name| coordinates(parent.filter(|_| child(pom, name).is_none()).unwrap_or(pom));
            let (group, version) = (or_inherited("groupId").group, or_inherited("version").version);
            reactor.built.insert(Coordinates { group, version, ..coordinates(pom) });
            for element in pom.descendants().filter(|node| node.has_tag_name("dependency")).chain(parent) {
                let is_managed = element.ancestors().any(|node| node.has_tag_name("dependencyManagement"));
                if is_managed && text_of(element, "scope") != Some("import") {
                    managed.push(coordinates(element));
                } else {
                    reactor.asked_for.insert(coordinates(element));
                }
            }
        }
        managed.retain(|it| reactor.asked_for.iter().any(|used| used.id == it.id));
        reactor.asked_for.extend(managed);
        reactor
    }

    fn builds(&self, wanted: &Coordinates) -> bool {
        let may_be = |a: &str, b: &str| a == b || a.is_empty() || b.is_empty();
        let fits = |it: &Coordinates| may_be(&it.group, &wanted.group) && may_be(&it.version, &wanted.version);
        self.built.iter().any(|built| built.id == wanted.id && fits(built))
    }
}

/// The texts of the root's and its modules'.
fn poms(root: runners::Project<'_>) -> Vec<String> {
    let mut texts = Vec::new();
    let mut seen = BTreeSet::new();
    let mut folders = vec![root.folder.to_owned()];
    while let Some(folder) = folders.pop() {
        let text = root.files.text(&joined(&folder, "pom.xml"));
        if let Some(document) = pom::parse(&text) {
            let modules = document.descendants().filter(|node| node.has_tag_name("module"));
            let paths = modules.filter_map(|node| Some(joined(&folder, node.text()?.trim())));
            folders.extend(paths.filter(|path| seen.insert(path.clone())));
        }
        texts.push(text);
    }
    texts
}

fn coordinates(element: Node<'_, '_>, property: &dyn Fn(&str) -> Option<String>) -> Coordinates {
    let value = |key| {
        let written = text_of(element, key).unwrap_or_default();
        let name = written.strip_prefix("${").and_then(|rest| rest.strip_suffix('}'));
        name.map_or(Some(written.into()), property).filter(|value| !value.contains("${")).unwrap_or_default()
    };
    let id = text_of(element, "artifactId").unwrap_or_default().into();
    Coordinates { group: value("groupId"), id, version: value("version") }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::Reactor;
    use crate::ecosystem::runners::Project;
    use crate::ecosystem::tree::TreeFiles;

    #[test]
    fn properties_are_filled_in_and_unused_managed_versions_ask_for_nothing() {
        let dependency = |id, version| format!("<dependency><artifactId>{id}</artifactId>{version}</dependency>");
        let managed = dependency("rates", "<version>${rates}</version>") + &dependency("unused", "");
        let pom = format!(
            "<project><properties><rates>1</rates></properties>{}<dependencyManagement>{managed}</dependencyManagement></project>",
            dependency("rates", "")
        );
        let files = TreeFiles { paths: &["pom.xml".into()], read: &|_| Some(pom.clone()) };
        let reactor = Reactor::of(Project { files, folder: "", user_root: Path::new("") });
        let asked_for = Vec::from_iter(reactor.asked_for.iter().map(|it| format!("{}:{}", it.id, it.version)));
        assert_eq!(asked_for, ["rates:", "rates:1"]);
    }
}
