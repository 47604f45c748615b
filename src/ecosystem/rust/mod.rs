//! Rust, with Cargo.

mod packages;
mod runners;
mod sources;

use super::Ecosystem;

pub(super) const ECOSYSTEM: Ecosystem = Ecosystem {
    name: "Rust",
    extensions: &["rs"],
    runners: &runners::RustRunners,
    sources: &sources::RustSources,
    packages: &packages::RustPackages,
};
