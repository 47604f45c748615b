//! Keeps git's search for untracked files to where there are some.

use super::program::Git;
use crate::types::Result;

/// Git holds each name that it meets against each of the paths.
const MOST_PATHS: usize = 300;

pub(super) enum Scope {
    Everything,
    Paths(Vec<String>),
}

impl Scope {
    /// The `wanted` ones of `paths`, if those are known and few.
    pub fn of(paths: Option<Vec<String>>, wanted: impl Fn(&String) -> bool) -> Self {
        match paths.map(|paths| Vec::from_iter(paths.into_iter().filter(wanted))) {
            Some(paths) if paths.len() <= MOST_PATHS => Self::Paths(paths),
            _ => Self::Everything,
        }
    }

    pub fn is_empty(&self) -> bool {
        matches!(self, Self::Paths(paths) if paths.is_empty())
    }

    /// Nothing runs for an empty scope.
    pub fn run(&self, git: &Git, args: impl IntoIterator<Item = String>) -> Result<Vec<u8>> {
        let mut args = Vec::from_iter(args);
        match self {
            Self::Everything => {}
            Self::Paths(paths) if paths.is_empty() => return Ok(Vec::new()),
            Self::Paths(paths) => args.extend(paths.iter().map(|path| format!(":(literal){path}"))),
        }
        git.bytes(&Vec::from_iter(args.iter().map(String::as_str)))
    }
}
