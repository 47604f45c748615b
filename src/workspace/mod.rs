//! The private checkouts of a run. They are leased for the run and reused by the next, so that build caches stay warm.

mod budget;
mod checkouts;
mod containment;
mod copy_manifest;
mod dependencies;
mod files;
mod home;
mod installation;
mod lease;
mod lockfiles;
mod manifests;
mod private_checkout;
mod relocation;
mod steps;
mod written_files;

pub(crate) use budget::{remove_idle, trim_idle};
pub(crate) use checkouts::{Role, Workspace};
pub(crate) use containment::Containment;
pub(crate) use lockfiles::is_lockfile;
pub(crate) use private_checkout::PrivateCheckout;
