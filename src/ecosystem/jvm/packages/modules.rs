//! The modules of a Maven build. Maven takes one that the build lacks from what the user once installed.

use std::collections::BTreeSet;

use roxmltree::{Document, Node};

use crate::ecosystem::packages::Project;
use crate::ecosystem::runners;
use crate::ecosystem::tree::joined;

/// An artifact's id and version.
type Coordinates = (String, String);

#[derive(Default)]
struct Reactor {
    built: BTreeSet<Coordinates>,
    /// The dependencies and parents. The version is empty where a property or another file gives it.
    asked_for: BTreeSet<Coordinates>,
}

/// Whether the change asks for a module of the base that it no longer builds.
pub(super) fn asks_for_a_lost_module(project: &Project<'_>) -> bool {
    let [before, after] = [project.base, project.tree].map(Reactor::of);
    after.asked_for.iter().any(|wanted| before.builds(wanted) && !after.builds(wanted))
}

impl Reactor {
    fn of(root: runners::Project<'_>) -> Self {
        let mut reactor = Self::default();
        let mut seen = BTreeSet::new();
        let mut folders = vec![root.folder.to_owned()];
        while let Some(folder) = folders.pop() {
            let text = root.files.text(&joined(&folder, "pom.xml"));
            let Ok(document) = Document::parse(&text) else { continue };
            let pom = document.root_element();
            let (id, own_version) = coordinates(pom);
            let parent = pom.children().find(|node| node.has_tag_name("parent"));
            let inherited = parent.filter(|_| own_version.is_empty()).map(|parent| coordinates(parent).1);
            reactor.built.insert((id, inherited.unwrap_or(own_version)));
            let named = |name: &'static str| pom.descendants().filter(move |node| node.has_tag_name(name));
            reactor.asked_for.extend(named("dependency").chain(parent).map(coordinates));
            let modules = named("module").filter_map(|node| Some(joined(&folder, node.text()?.trim())));
            folders.extend(modules.filter(|module| seen.insert(module.clone())));
        }
        reactor
    }

    fn builds(&self, (id, version): &Coordinates) -> bool {
        self.built
            .iter()
            .any(|built| built.0 == *id && (built.1 == *version || built.1.is_empty() || version.is_empty()))
    }
}

fn coordinates(element: Node<'_, '_>) -> Coordinates {
    let text = |name: &str| element.children().find(|node| node.has_tag_name(name))?.text().map(str::trim);
    let version = text("version").filter(|version| !version.contains("${"));
    (text("artifactId").unwrap_or_default().into(), version.unwrap_or_default().into())
}
