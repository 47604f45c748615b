//! Long paired tests, and a whole cycle on a copy of this repository, in which parent and child are really compiled.

use std::fs;
use std::path::Path;
use std::process::Command;

use super::super::toy::*;
use super::{change_of_prompt, play};
use crate::kit::*;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const TOOL: &str = "src/tools/edit_file.rs";
const SOUND: &str = r#"old, new, arguments.flag("replace_all"))"#;
const PLANTED: &str = r#"old, new, arguments.flag("replace_all") && old.is_empty())"#;
/// With an example, the dependencies have the features that they were compiled with for these tests.
const BUILD: &str = "cargo build --locked --offline --bin agent --example apply_edit";
const REGRESSION: &str = r#"use crate::kit::*;

#[test]
fn every_match_is_replaced_on_request() {
    let world = World::shop_with(&[("notes.txt", "a a\n")]);
    let arguments = serde_json::json!({"path": "notes.txt", "old_string": "a", "new_string": "b", "replace_all": true});
    world.model.script([call("edit_file", arguments), fix()]);
    assert_eq!(world.committed(&world.task(&[]).ends("verified"), "notes.txt"), "b b\n");
}
"#;

/// Builds take longer than the kit waits. The agent's own timeouts end a hang.
fn to_the_end(command: &mut Command) -> Run {
    let mut running = Running::start(command);
    while eventually(|| running.has_ended().then_some(())).is_none() {}
    running.finish()
}

/// Copies the repository with the defect. Its set-up gives a checkout this build's compiled dependencies.
fn plant(world: &World) {
    let walk = ignore::WalkBuilder::new(ROOT)
        .hidden(false)
        .require_git(false)
        .filter_entry(|entry| entry.file_name() != ".git")
        .build();
    for file in walk.flatten().filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file())) {
        world.put(file.path().strip_prefix(ROOT).unwrap().to_str().unwrap(), fs::read(file.path()).unwrap());
    }
    let sound = fs::read_to_string(Path::new(ROOT).join(TOOL)).unwrap();
    assert_mentions(&sound, &[SOUND]);
    world.put(TOOL, sound.replace(SOUND, PLANTED));

    let compiled = Path::new(AGENT).parent().unwrap();
    let ours = "--exclude='agent-*' --exclude='libagent-*' --exclude='it-*'";
    let seed = format!(
        "mkdir -p target/debug && tar -cC '{}' --format=posix {ours} .fingerprint build deps | tar -xC target/debug",
        compiled.display()
    );
    let test = "cargo test --locked --offline --test it -- formats:: repeated_text::";
    world.put(
        "agent.toml",
        format!("[checks]\ntest = {test:?}\nsetup = \"sh .ci/seed\"\ntimeout = 1800\n\n[evolve]\nbuild = {BUILD:?}\n"),
    );
    world.put(".ci/seed", format!("[ -d target/debug/deps ] || {{ {seed}; }}\n"));
    // Cargo keeps a dependency only if its source is where it was.
    world.configure(&format!("[sandbox]\nread = [{compiled:?}]\nenv = [\"CARGO_HOME\"]\n"));
    world.commit_and_push("Plant a defect");
}

#[test]
#[ignore = "compiles this repository several times"]
fn a_planted_defect_fails_a_task_and_is_mended_in_a_pull_request() {
    let world = World::empty();
    plant(&world);
    to_the_end(world.command("sh").args(["-c", &format!("sh .ci/seed && {BUILD}")])).exits(0);
    let (parent, other) = (world.repo.path.join("target/debug/agent"), other_repository(&world));
    let binary = fs::read(&parent).unwrap();

    world.model.script([raise_rates(), say("Raise the rates")]);
    let task = ["task", RATES_TASK, "-C", &other, "--test", TEST, "--yes", "--json", "--max-steps=2"];
    to_the_end(world.command(&parent).args(task)).ends("failed");

    world.model.script([
        edit(TOOL, PLANTED, SOUND),
        write("tests/it/repeated_text.rs", REGRESSION),
        edit("tests/it/main.rs", "mod replay;", "mod repeated_text;\nmod replay;"),
    ]);
    let run = to_the_end(world.command(&parent).args(["evolve", "--yes", "--pr", "--json", "--judge-pairs=0"]))
        .ends("needs_review");

    assert_mentions(&world.model.steps()[2].to_string(), &[RATES_TASK, "replace_all"]);
    assert_eq!(row(&run, "New test"), ["fails", "passes"]);
    assert_eq!(row(&run, "Replay"), ["not solved", "solved"]);
    let pull = world.github.only_pull();
    assert_eq!(world.github.repo.sha(pull["head"]["ref"].as_str().unwrap()), run.field("commit"));
    assert_mentions(pull["body"].as_str().unwrap(), &["every_match_is_replaced", "| not solved | solved |"]);
    assert!(fs::read(&parent).unwrap() == binary, "it never replaces its own binary");
}

fn judged(world: &World) -> Run {
    to_the_end(world.command(AGENT).args(["evolve", "--yes", "--json"]))
}

#[test]
#[ignore = "needs user namespaces"]
fn a_child_that_halves_the_tokens_is_accepted() {
    let world = change_of_prompt();
    play(&world, [true, true], [2, 0]);
    let run = judged(&world).ends("verified");
    assert_mentions(attempt(&run)["why"].as_str().unwrap(), &["as much for clearly less"]);
    assert_eq!([row(&run, "Held-out"), row(&run, "Tokens")], [["39 of 39", "39 of 39"], ["17160", "8580"]]);
}

#[test]
#[ignore = "needs user namespaces"]
fn one_that_doubles_them_is_not_though_it_brings_a_regression_test() {
    let world = troubled_toy();
    let strategy = [write("src/agent/steps.py", ""), write(START, "PROMPT='Be careful.'\n")];
    world.model.script([together([mend(), together(strategy)]), say("Look twice")]);
    play(&world, [true, true], [0, 2]);
    assert_mentions(attempt(&judged(&world).ends("failed"))["why"].as_str().unwrap(), &["for clearly more"]);
}
