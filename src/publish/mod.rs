//! Commit, branch, push, pull request. Each step is journalled and can be repeated without making a second of anything.

mod body;
mod branch;
mod description;
mod destination;
mod proof_text;
mod steps;

pub(crate) use branch::require_unmoved_branch;
pub(crate) use description::{Description, is_branch_for};
pub(crate) use destination::{Destination, collide, remote_with_token};
pub(crate) use proof_text::ProofText;
pub(crate) use steps::{Committed, Publisher, commit};
