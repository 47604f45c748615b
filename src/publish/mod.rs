//! Commit, branch, push, pull request. Each step is journalled and can be repeated without making a second of anything.

mod body;
mod branch;
pub(crate) mod carryover;
mod description;
mod destination;
pub(crate) mod last_words;
mod message;
mod proof_text;
mod pull_request;
mod steps;
mod trailers;

pub(crate) use body::description_of;
pub(crate) use branch::{require_extendable_branch, require_unmoved_branch};
pub(crate) use description::{Description, is_branch_for, issue_of_branch};
pub(crate) use destination::{Destination, collide, remote_with_token};
pub(crate) use message::{adopted_message, draft_message};
pub(crate) use proof_text::ProofText;
pub(crate) use steps::{Committed, Publisher, commit, existing_commit};
