//! JavaScript and TypeScript, on Node.js.

mod packages;
mod runners;
mod sources;
mod workspace;

use super::Ecosystem;

pub(super) const ECOSYSTEM: Ecosystem = Ecosystem {
    name: "JavaScript",
    extensions: &["js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx"],
    runners: &runners::NodeRunners,
    sources: &sources::NodeSources,
    packages: &packages::NodePackages,
};

/// What Node and its loaders add to the name of a module to find its file.
pub(super) const MODULE_ENDINGS: &[&str] = &["", ".js", ".ts", ".cjs", ".mjs", "/index.js", "/index.ts"];
