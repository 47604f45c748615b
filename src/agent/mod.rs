//! A model at work, with its tools.

mod attachments;
mod briefing;
mod calls;
mod conclusion;
mod context;
mod conventions;
mod delegate;
mod ending;
mod house_rules;
mod parts;
mod questions;
mod repetition;
mod retrieval;
mod skills;
mod steps;
mod turns;
mod users_command;
mod worker_steps;

pub(crate) use ending::Ending;
pub(crate) use parts::{Agent, Harness};
pub(crate) use questions::{answer, open_question};
pub(crate) use turns::{break_off, cut_in, is_an_answer, say};
pub(crate) use worker_steps::Next;
