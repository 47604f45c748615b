//! The Maven modules that only a profile lists.

use roxmltree::Node;

use crate::ecosystem::jvm::pom::{parse, text_of};
use crate::ecosystem::runners::Project;
use crate::ecosystem::tree::joined;

/// The outermost build that has `module`, and the profiles without which it may leave the module out.
pub(super) fn build_of(module: Project<'_>) -> (Project<'_>, Vec<String>) {
    let mut build = module;
    let mut profiles = Vec::new();
    for outer in module.outwards().skip(1) {
        let text = outer.text("pom.xml");
        let Some(pom) = parse(&text) else { continue };
        let lists_it = |node: &Node<'_, '_>| {
            let path = node.text().unwrap_or_default().trim().trim_end_matches("/pom.xml");
            node.has_tag_name("module") && joined(outer.folder, path) == build.folder
        };
        // `None` comes first: one listing that needs no profile is enough.
        let Some(profile) = pom.descendants().filter(lists_it).map(profile_to_ask_for).min() else { continue };
        profiles.extend(profile);
        build = outer;
    }
    (build, profiles)
}

fn profile_to_ask_for(listing: Node<'_, '_>) -> Option<String> {
    let profile = listing.ancestors().find(|node| node.has_tag_name("profile"))?;
    let is_default = |node| text_of(node, "activeByDefault") == Some("true");
    let id = text_of(profile, "id")?;
    (!profile.descendants().any(is_default)).then(|| id.into())
}
