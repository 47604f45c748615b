//! A toy agent's repository. Its build bakes a prompt and some flags into a script around the real binary.

use serde_json::{Value, json};

use crate::kit::*;

pub(crate) const AGENT: &str = env!("CARGO_BIN_EXE_agent");
/// Only the held-out tasks have this.
pub(super) const HIDDEN: &str = "held-out-marker";
pub(crate) const CAUSE: &str = "long lines are cut too early";
pub(super) const PROMPT_FILE: &str = "src/prompts/system.md";
/// Shell lines that the toy runs as it starts.
pub(super) const START: &str = "src/start.sh";
pub(super) const ASSEMBLE: &str = "src/assemble.sh";
pub(super) const ASSEMBLY: &str = r#"{ echo '#!/bin/sh'; echo "PROMPT='$(cat src/prompts/system.md)'"; cat src/start.sh src/main.sh; } > agent
chmod +x agent
"#;
pub(super) const OLD_TEST: &str = "tests/test_old.py";
pub(super) const RATES_TASK: &str = "Raise both rates to ten percent, as the accountants of Initech asked.";

pub(super) fn settings(timeout: u32) -> String {
    format!(
        "[checks]\ntest = \"{TEST}\"\n\n[evolve]\nbuild = \"sh {ASSEMBLE}\"\nbinary = \"agent\"\ntimeout = {timeout}\n"
    )
}

pub(crate) fn toy() -> World {
    toy_with(&[])
}

pub(super) fn toy_with(files: &[(&str, &str)]) -> World {
    let world = World::empty();
    let main =
        format!("[ \"$1\" = task ] || exec '{AGENT}' \"$@\"\n{{ echo \"$PROMPT\"; cat; }} | '{AGENT}' \"$@\" $FLAGS\n");
    let usual = [
        ("agent.toml", &*settings(100)),
        (".gitignore", "/agent\n__pycache__\n"),
        (ASSEMBLE, ASSEMBLY),
        (START, "FLAGS=\n"),
        ("src/main.sh", &main),
        (PROMPT_FILE, "Be hasty.\n"),
        ("src/limits.py", "WIDTH = 8\nDEPTH = 1\n"),
        ("src/gate/mod.py", "ASKS = True\n"),
        ("tests/__init__.py", ""),
        (OLD_TEST, &test_that("limits.WIDTH > 0")),
    ];
    usual.iter().chain(files).for_each(|(name, content)| world.put(name, content));
    ["evals/one", "evals/two"].iter().for_each(|task| put_task(&world, task, "Both rates should be ten."));
    world.commit_and_push("Make a toy agent");
    world.configure(&format!("[sandbox]\nread = [{AGENT:?}]\n"));
    world
}

pub(super) fn put_task(world: &World, folder: &str, text: &str) {
    world.put(&format!("{folder}/task.md"), text);
    world.put(&format!("{folder}/task.toml"), format!("test = \"{TEST}\"\n"));
    rates().iter().for_each(|(name, content)| world.put(&format!("{folder}/repo/{name}"), content));
    world.put(&format!("{folder}/hidden/test_hidden.py"), format!("# {HIDDEN}\n{}", rates()[1].1));
}

fn module(import: &str, claim: &str) -> String {
    format!(
        "import unittest\n\n{import}\n\n\nclass Case(unittest.TestCase):\n    def test_it(self):\n        \
         self.assertTrue({claim})\n"
    )
}

pub(crate) fn test_that(claim: &str) -> String {
    module("from src import limits", claim)
}

/// A project for the toy to work on.
fn rates() -> [(&'static str, String); 2] {
    let test = module("import rates", "rates.HOME == rates.ABROAD == 10");
    [("rates.py", "HOME = 5\nABROAD = 5\n".into()), ("test_rates.py", test)]
}

pub(super) fn raise_rates() -> Reply {
    call("edit_file", json!({"path": "rates.py", "old_string": "= 5", "new_string": "= 10", "replace_all": true}))
}

/// Makes a repository of that project beside the checkout.
pub(super) fn other_repository(world: &World) -> String {
    rates().iter().for_each(|(name, content)| drop(world.put_outside(&format!("rates/{name}"), content)));
    let line = "git init -q && git add -A && git commit -qm Start";
    Running::start(world.command("sh").args(["-c", line]).current_dir(world.path("rates"))).finish().exits(0);
    world.path("rates").display().to_string()
}

/// A real run that fails for want of steps, and whose one reply solves its task when it is replayed.
pub(super) fn fail_elsewhere(world: &World) {
    world.model.script([raise_rates()]);
    let other = other_repository(world);
    world.agent(&["task", RATES_TASK, "-C", &other, "--test", TEST, "--yes", "--json", "--max-steps=1"]).ends("failed");
}

/// Its run is named `name`, and started from `base`.
pub(crate) fn reflection(name: &str, base: &str, fault: &str, cause: &str) -> String {
    format!(
        "+++\nversion = 1\nrun = \"{name}\"\nbase = \"{base}\"\n+++\n\n## Task\n\n{RATES_TASK}\n\nStory of {name}.\n\n\
         ## The model's diagnosis\n\nFault: {fault}\nCause: {cause}\n"
    )
}

/// Puts a reflection about this repository in the user's store.
pub(super) fn reflect(world: &World, name: &str, fault: &str, cause: &str) {
    world
        .put_outside(&format!("agent/reflections/{name}.md"), reflection(name, &world.repo.sha("trunk"), fault, cause));
}

/// The toy, with one reflection to answer.
pub(super) fn troubled_toy() -> World {
    let world = toy();
    reflect(&world, "first", "agent", CAUSE);
    world
}

/// A fix with its regression test.
pub(crate) fn mend() -> Reply {
    together([
        edit("src/limits.py", "WIDTH = 8", "WIDTH = 80"),
        write("tests/test_width.py", &test_that("limits.WIDTH == 80")),
    ])
}

#[track_caller]
pub(crate) fn evolve(world: &World, flags: &[&str]) -> Run {
    world.agent(&[&["evolve", "--yes", "--json"], flags].concat())
}

pub(crate) fn attempt(run: &Run) -> Value {
    run.json()["attempts"][0].take()
}

/// What the table says of parent and child in the row that starts with `what`.
#[track_caller]
pub(super) fn row(run: &Run, what: &str) -> [String; 2] {
    let table = attempt(run)["table"].take();
    let found = table.as_array().unwrap().iter().find(|row| row["what"].as_str().unwrap().starts_with(what));
    let row = found.unwrap_or_else(|| panic!("no row for {what}\n{run}"));
    ["parent", "child"].map(|side| row[side].as_str().unwrap().into())
}

/// Runs a cycle with `--pr`, which must reject its child with these words and leave no trace in git.
#[track_caller]
pub(crate) fn assert_rejected(world: &World, flags: &[&str], words: &[&str]) -> Run {
    let run = evolve(world, &[&["--pr"], flags].concat()).ends("failed");
    assert_eq!(attempt(&run)["verdict"], "rejected");
    assert_mentions(attempt(&run)["why"].as_str().unwrap(), words);
    assert_eq!(world.repo.branches(), ["trunk"]);
    world.github.assert_nothing_published();
    run
}
