//! The list of languages.

use super::language::Ecosystem;
use super::tree::extension;
use super::{go, jvm, node, packages, python, rust};
use crate::types::text::is_listed;

pub(crate) const ALL: [Ecosystem; 5] =
    [python::ECOSYSTEM, rust::ECOSYSTEM, go::ECOSYSTEM, node::ECOSYSTEM, jvm::ECOSYSTEM];

/// The extensions of source files in languages that have no module.
const OTHER_SOURCES: &str = "c h cc cpp cxx hpp rb cs swift php sh lua pl";

/// What is known of each language's packages, and then of those that have no module.
pub(crate) fn all_packages() -> impl Iterator<Item = &'static dyn packages::Packages> {
    let others: &dyn packages::Packages = &packages::OtherPackages;
    ALL.into_iter().map(|ecosystem| ecosystem.packages).chain([others])
}

/// One list of names, from all of them.
pub(crate) fn package_names(list: fn(&packages::Names) -> &'static str) -> impl Iterator<Item = &'static str> {
    all_packages().flat_map(move |packages| list(packages.names()).split_whitespace())
}

pub(crate) fn is_source(path: &str) -> bool {
    is_other_source(path) || ALL.iter().any(|ecosystem| ecosystem.extensions.contains(&extension(path)))
}

pub(super) fn is_other_source(path: &str) -> bool {
    is_listed(OTHER_SOURCES, extension(path))
}

/// Such as `Cart.vue`, which holds code among markup.
pub(super) fn is_component(path: &str) -> bool {
    ALL.iter().any(|ecosystem| is_listed(ecosystem.sources.conventions().components, extension(path)))
}
