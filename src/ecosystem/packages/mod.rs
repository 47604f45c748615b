//! What a language's package managers keep where, and how they are asked. Nothing here starts a process.

mod home;
mod language;
mod names;
mod others;
mod project;

pub(crate) use home::{HomeFile, Homes, Variables, home_beside};
pub(crate) use language::Packages;
pub(crate) use names::{Lockfile, Names, Patterns};
pub(super) use others::OtherPackages;
pub(crate) use project::{
    Activation, BuildFolder, LockfileCheck, Manifest, Origin, OwnPackages, OwnPackagesUnless, Project, Recipe, Startup,
    StartupFile,
};
