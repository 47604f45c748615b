//! The private checkouts of a run. They are leased for the run and reused by the next, so that build caches stay warm.

mod activation;
mod budget;
mod checkouts;
mod containment;
mod copy_manifest;
mod dependencies;
mod exposure;
mod files;
mod home;
mod hook_environments;
mod installation;
mod lease;
mod lockfiles;
mod manifests;
mod plan;
mod private_checkout;
mod registries;
mod relocation;
mod role;
mod secret_values;
mod set_up_network;
mod shared;
mod stale_builds;
mod steps;
mod stored_tree;

pub(crate) use budget::{remove_idle, trim_idle};
pub(crate) use checkouts::{CheckoutOpener, Lease, Workspace};
pub(crate) use containment::Containment;
pub(crate) use dependencies::has_installed_dependencies;
pub(crate) use home::LentFile;
pub(crate) use hook_environments::{PRE_COMMIT_SETTINGS, programs_of_hooks};
pub(crate) use manifests::{is_lockfile, is_manifest};
pub(crate) use private_checkout::{GitView, PrivateCheckout};
pub(crate) use role::Role;
pub(crate) use secret_values::remember_secret_files;
pub(crate) use stored_tree::StoredTree;
