//! The second tier: the agent against real servers, which catch what a stand-in of our own making would not.
//!
//! Each test is `#[ignore]`d and names what it needs. `.ci/full` installs that and runs them, those in a
//! module `slow` last. `.ci/run` runs a few modules that are quick.

mod act;
mod builds;
mod evals;
mod first_run;
mod fresh_installs;
mod gitea;
mod gitea_server;
#[cfg(target_os = "linux")]
mod harbor;
mod hook_managers;
mod local_models;
mod mcp;
mod openapi;
mod otlp;
mod runners;
mod sdks;
#[cfg(target_os = "linux")]
mod set_up_network;
mod story;
#[cfg(target_os = "linux")]
mod swe_bench;
mod tutorial;
#[cfg(target_os = "linux")]
mod workers;
mod workflows;

use std::net::TcpListener;
use std::path::PathBuf;

use crate::kit::World;

/// A counterpart's program. A missing one fails the test; nothing is skipped.
pub(crate) fn program(name: &str) -> PathBuf {
    let path = std::env::var_os("PATH").unwrap();
    let found = std::env::split_paths(&path).map(|folder| folder.join(name)).find(|file| file.is_file());
    found.unwrap_or_else(|| panic!("this test needs {name}: run it with PATH=\"$(.ci/tools {name}):$PATH\""))
}

/// For a server that cannot choose its own port and report it.
fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// Lets a world's package managers reach the registries as this machine's do.
pub(crate) fn with_registries(mut world: World) -> World {
    let wanted = regex::Regex::new(r"(?i)^(PIP|UV|NPM_CONFIG|COREPACK|CARGO_HTTP|SSL_CERT)_|_PROXY$|_CA_(CERTS|BUNDLE)$|^GO(PROXY|SUMDB)$|^JAVA_HOME$").unwrap();
    for (name, value) in std::env::vars().filter(|(name, _)| wanted.is_match(name)) {
        world.set_env(name.leak(), value);
    }
    world.set_env("NO_PROXY", format!("127.0.0.1,{}", std::env::var("NO_PROXY").unwrap_or_default()));
    world
}

/// Runs a line in the user's checkout, as they would.
#[track_caller]
fn sh(world: &World, line: &str) {
    let output = world.command("sh").args(["-c", line]).env("CI", "true").output().unwrap();
    let said = [output.stdout, output.stderr].concat();
    assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&said));
}

/// Where `yarn` starts that version.
fn with_yarn_4(mut world: World) -> World {
    std::fs::create_dir(world.path("tools")).unwrap();
    std::os::unix::fs::symlink(program("yarn-4").canonicalize().unwrap(), world.path("tools/yarn")).unwrap();
    world.set_env("PATH", format!("{}:{}", world.path("tools").display(), std::env::var("PATH").unwrap()));
    world
}
