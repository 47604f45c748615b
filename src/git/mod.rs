//! Git. libgit2 reads objects in-process; the git program does the rest, because only it honours filters, signing,
//! credentials and every repository format.

mod checkout;
mod grep;
mod ignored;
mod litter;
mod making;
mod patch;
mod program;
mod remote;
mod repo;
mod staging;
mod stamp;
mod stand_in;
mod store;
mod submodules;
mod working;

pub(crate) use checkout::{Checkout, Snapshot, remove};
pub(crate) use remote::Remote;
pub(crate) use repo::Repo;
pub(crate) use store::{Change, Entry, Mode, Store};
