//! Python.

mod packages;
mod runners;
mod sources;
mod tox;

use super::Ecosystem;

pub(super) const ECOSYSTEM: Ecosystem = Ecosystem {
    name: "Python",
    extensions: &["py", "pyi", "pyx"],
    runners: &runners::PythonRunners,
    sources: &sources::PythonSources,
    packages: &packages::PythonPackages,
};
