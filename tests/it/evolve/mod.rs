//! `agent evolve`, mostly on a toy agent that is built in an instant.

mod bad_children;
mod cycle;
mod lessons;
mod measuring;
mod own_source;
mod privacy;
mod real;
pub(crate) mod toy;
