//! A model at work, with its tools.

mod attachments;
mod briefing;
mod calls;
mod conclusion;
mod context;
mod conventions;
mod delegate;
mod ending;
mod parts;
mod questions;
mod repetition;
mod retrieval;
mod steps;

pub(crate) use ending::Ending;
pub(crate) use parts::Agent;
pub(crate) use questions::{answer, open_question};
