//! The one reader of shell text. It runs nothing, and says when it cannot tell what a line does.

mod command;
mod grammar;
mod pipelines;
mod script;
mod targets;
#[cfg(test)]
mod tests;
mod wrappers;

pub(crate) use command::{Command, Word};
pub(crate) use script::Script;
pub(crate) use targets::Target;
pub(crate) use wrappers::Inner;
