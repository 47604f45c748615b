//! Java and Kotlin, with Maven or Gradle.

mod packages;
mod pom;
mod runners;
mod sources;

use super::Ecosystem;

pub(super) const ECOSYSTEM: Ecosystem = Ecosystem {
    name: "Java",
    extensions: &["java", "kt", "scala", "groovy"],
    runners: &runners::JvmRunners,
    sources: &sources::JvmSources,
    packages: &packages::JvmPackages,
};
