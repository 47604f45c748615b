//! JavaScript and TypeScript, on Node.js.

mod packages;
mod runners;
mod sources;
pub(super) mod workspace;

use super::Ecosystem;

pub(super) const ECOSYSTEM: Ecosystem = Ecosystem {
    name: "JavaScript",
    extensions: &["js", "mjs", "cjs", "jsx", "ts", "mts", "cts", "tsx"],
    runners: &runners::NodeRunners,
    sources: &sources::NodeSources,
    packages: &packages::NodePackages,
};
