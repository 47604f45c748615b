//! `agent demo` is a new user's first command.

use crate::kit::*;

fn newcomer() -> World {
    let mut world = World::empty().without_model();
    world.unset_env("GITHUB_TOKEN");
    std::fs::remove_file(world.path("home/.gitconfig")).unwrap();
    std::fs::remove_dir_all(world.path("shop/.git")).unwrap();
    world
}

#[test]
fn it_needs_no_key_or_repository_and_says_that_the_replies_are_recorded() {
    let world = newcomer();
    let run = world.agent(&["demo"]).exits(0);

    assert_mentions(&run.stderr, &["recorded", "+DIWALI_DISCOUNT_RATE = 0.10"]);
    world.assert_snapshot("demo", &run.stdout);
    assert!(world.files_under("shop").is_empty(), "it wrote to the current folder");
}

#[test]
fn json_gives_the_outcome_of_a_real_run() {
    let world = newcomer();
    let outcome = world.agent(&["demo", "--json"]).ends("verified").json();
    world.assert_snapshot("demo_json", &format!("{outcome:#}"));
}

#[test]
fn at_a_terminal_it_asks_unless_told_yes() {
    let world = newcomer();
    world.start_at_terminal(&["demo"]).wait_for("= 0.10").wait_for(PROMPT).send("y\n").finish().exits(0);
    assert_omits(&world.start_at_terminal(&["demo", "--yes"]).finish().exits(0).stdout, &[PROMPT]);
}

#[test]
fn live_uses_the_configured_model() {
    let world = World::empty();
    world.model.script([fix()]);
    let run = world.agent(&["demo", "--live", "--json"]).ends("verified");

    assert_eq!(world.model.requests().len(), 2);
    assert_omits(&run.stderr, &["recorded"]);
}
