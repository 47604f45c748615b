//! All that the agent knows of each language's tools. A new language is one module and one line in [`ALL`].

mod check_files;
mod detect;
mod go;
mod jvm;
mod node;
pub(crate) mod packages;
mod python;
mod results;
pub(crate) mod runners;
mod rust;
pub(crate) mod sources;
pub(crate) mod steps;
pub(crate) mod suite;
pub(crate) mod tree;

pub(crate) use check_files::CheckFiles;
pub(crate) use detect::{DetectedSuite, detect_suites, suites_of_changed_projects};
pub(crate) use results::{Results, TestResult, Verdict};

pub(crate) const ALL: [Ecosystem; 5] =
    [python::ECOSYSTEM, rust::ECOSYSTEM, go::ECOSYSTEM, node::ECOSYSTEM, jvm::ECOSYSTEM];

#[derive(Clone, Copy)]
pub(crate) struct Ecosystem {
    pub name: &'static str,
    /// Those of its source files.
    pub extensions: &'static [&'static str],
    pub runners: &'static dyn runners::Runners,
    pub sources: &'static dyn sources::Sources,
    pub packages: &'static dyn packages::Packages,
}

/// What is known of each language's packages, and then of those that have no module.
pub(crate) fn all_packages() -> impl Iterator<Item = &'static dyn packages::Packages> {
    let others: &dyn packages::Packages = &packages::OtherPackages;
    ALL.into_iter().map(|ecosystem| ecosystem.packages).chain([others])
}

/// One list of names, from all of them.
pub(crate) fn package_names(list: fn(&packages::Names) -> &'static str) -> impl Iterator<Item = &'static str> {
    all_packages().flat_map(move |packages| list(packages.names()).split_whitespace())
}
