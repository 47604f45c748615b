//! The one way into the tree: scope, syntax, diff, approval, atomic write. Whatever a command changed comes this way too.

mod admission;
mod amendment;
mod approval;
mod command;
mod credentials;
mod hook_checkout;
mod hooks;
mod ignored_moves;
mod review;
mod scope;
mod stop;
mod working_copy;

pub(crate) use admission::{Gate, Surprises};
pub(crate) use approval::Approvals;
pub(crate) use command::Policy;
#[cfg(any(test, fuzzing))]
pub(crate) use command::fuzzing;
pub(crate) use credentials::{Credentials, is_move};
pub(crate) use hooks::Hooks;
pub(crate) use ignored_moves::moved_to_ignored;
pub(crate) use review::Review;
pub(crate) use scope::Target;
pub(crate) use stop::Stop;
pub(crate) use working_copy::WorkingCopy;
