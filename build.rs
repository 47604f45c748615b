//! Tells a release build which commit it is made from, so that `agent evolve` can start from there.

use std::path::Path;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // A build for development would be made anew after every commit.
    if std::env::var("PROFILE").as_deref() != Ok("release") || !Path::new(".git").exists() {
        return;
    }
    if let (Some(commit), Some(log)) = (git(&["rev-parse", "HEAD"]), git(&["rev-parse", "--git-path", "logs/HEAD"])) {
        println!("cargo::rustc-env=AGENT_COMMIT={commit}");
        println!("cargo::rerun-if-changed={log}");
    }
}

#[expect(clippy::disallowed_methods, reason = "the library's spawner is not built yet")]
fn git(args: &[&str]) -> Option<String> {
    let output = std::process::Command::new("git").args(args).output().ok()?;
    if output.status.success() { Some(String::from_utf8(output.stdout).ok()?.trim().into()) } else { None }
}
