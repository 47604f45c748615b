//! Go.

mod packages;
mod runners;
mod sources;

use super::Ecosystem;

pub(super) const ECOSYSTEM: Ecosystem = Ecosystem {
    name: "Go",
    extensions: &["go"],
    runners: &runners::GoRunners,
    sources: &sources::GoSources,
    packages: &packages::GoPackages,
};
