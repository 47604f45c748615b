//! A model at work, with its tools.

mod briefing;
mod calls;
mod conclusion;
mod context;
mod delegate;
mod ending;
mod parts;
mod repetition;
mod retrieval;
mod steps;

pub(crate) use ending::Ending;
pub(crate) use parts::Agent;
