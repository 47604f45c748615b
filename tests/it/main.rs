//! The `agent` binary as a user meets it, against real git and real processes. Only the network is faked.
#![allow(clippy::disallowed_methods, clippy::unwrap_used)]

mod kit;

mod apply;
mod approval;
mod architecture;
mod cheats;
mod checkout;
mod config;
mod crashes;
mod demo;
mod doctor;
mod endings;
mod environments;
mod examples;
mod formats;
mod gate;
mod github_faults;
mod limits;
mod long_runs;
mod model_faults;
mod policy;
mod processes;
mod proof;
mod pull_request;
mod real;
mod replay;
mod repositories;
mod runs;
mod sandbox;
mod secrets;
mod setup;
mod tdd;
mod tools;
mod verify;
