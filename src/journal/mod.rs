//! A run's record: one append-only file of JSON lines, from which everything else about the run is derived.

mod candidate;
mod conversation;
mod disk_space;
mod file;
#[cfg(test)]
mod properties;
mod publication;
mod record;
mod rewind;
mod runs;
mod spent;
mod start;
mod state;
mod stored;

pub(crate) use candidate::Candidate;
pub(crate) use conversation::{Conversation, open_calls};
pub(crate) use disk_space::require_disk_space;
pub(crate) use file::{Journal, read_folder};
pub(crate) use publication::{Branch, Publication};
pub(crate) use record::{Entry, Exchange, Held, Nudge, Pending, Record, Written};
pub(crate) use rewind::standing;
pub(crate) use runs::Runs;
pub(crate) use start::{FollowUp, Start, StartPoint, Thread};
pub(crate) use state::State;
pub(crate) use stored::StoredOptions;
