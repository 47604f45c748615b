//! Another agent's command line. It is the user's own program, and runs outside the sandbox.

mod command;
mod environment;
mod presets;
mod start;

pub(crate) use command::{WorkerCommand, anchored};
pub(crate) use start::{Ended, Left, WorkerInput};
