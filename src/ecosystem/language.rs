use super::{packages, runners, sources};

/// What one language's module provides.
#[derive(Clone, Copy)]
pub(crate) struct Ecosystem {
    pub name: &'static str,
    /// Those of its source files.
    pub extensions: &'static [&'static str],
    pub runners: &'static dyn runners::Runners,
    pub sources: &'static dyn sources::Sources,
    pub packages: &'static dyn packages::Packages,
}
