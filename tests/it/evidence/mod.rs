//! What the proof says beyond its verdict.

mod body;
mod cross_check;
mod real;
mod red;
mod unpinned;

use crate::kit::*;

const ORDERS: &str = "order_service.py";

/// `before` on `trunk`, and `after` laid over it on the branch `change`, which is checked out.
fn change(before: &[(&str, &str)], after: &[(&str, &str)]) -> World {
    let world = World::empty();
    // So that no result depends on the machine's speed.
    world.configure("[checks]\nunpinned_budget = 600\n");
    before.iter().for_each(|(name, content)| world.put(name, content));
    world.commit_and_push("Open the shop");
    commit_change(&world, after);
    world
}

fn commit_change(world: &World, files: &[(&str, &str)]) {
    world.repo.git(&["switch", "--create", "change"]);
    files.iter().for_each(|(name, content)| world.put(name, content));
    world.repo.commit_all("Change the shop");
}

#[track_caller]
fn verify(world: &World, command: &str) -> Run {
    world.agent(&["verify", "--base", "trunk", "--test", command, "--json"])
}

fn pull_body(world: &World) -> String {
    world.github.only_pull()["body"].as_str().unwrap().into()
}

fn unit_test(imports: &str, body: &str) -> String {
    format!("import unittest\n{imports}\n\nclass Case(unittest.TestCase):\n    def test_it(self):\n        {body}\n")
}

const CRATE: [(&str, &str); 3] = [
    (".gitignore", "target/\n"),
    ("Cargo.toml", "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2021\"\n"),
    ("Cargo.lock", "version = 4\n\n[[package]]\nname = \"shop\"\nversion = \"0.1.0\"\n"),
];

fn crate_with<'a>(files: &[(&'a str, &'a str)]) -> Vec<(&'a str, &'a str)> {
    [&CRATE, files].concat()
}
