//! The second tier: the agent against real servers, which catch what a stand-in of our own making would not.
//!
//! Each test is `#[ignore]`d and names what it needs. `.ci/run` installs that and runs them, except those in a
//! module `slow`, which only `.ci/full` runs.

mod act;
mod builds;
mod evals;
mod gitea;
mod gitea_server;
mod local_models;
mod mcp;
mod openapi;
mod otlp;
mod runners;
mod sdks;
#[cfg(target_os = "linux")]
mod set_up_network;
mod workflows;

use std::net::TcpListener;
use std::path::PathBuf;

/// A counterpart's program. A missing one fails the test; nothing is skipped.
fn program(name: &str) -> PathBuf {
    let path = std::env::var_os("PATH").unwrap();
    let found = std::env::split_paths(&path).map(|folder| folder.join(name)).find(|file| file.is_file());
    found.unwrap_or_else(|| panic!("this test needs {name}: run it with PATH=\"$(.ci/tools {name}):$PATH\""))
}

/// For a server that cannot choose its own port and report it.
fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}
