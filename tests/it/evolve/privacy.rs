//! What came from another repository is published only with consent.

use serde_json::json;

use super::toy::*;
use crate::kit::*;

fn toy_with_a_strangers_reflection() -> World {
    let world = toy();
    world.put_outside(
        "agent/reflections/a.md",
        reflection("Initech", &"a".repeat(40), "agent", "Initech's lines are cut"),
    );
    world
}

/// All that a cycle with a talkative model sends to GitHub.
fn published(flags: &[&str]) -> String {
    let world = toy_with_a_strangers_reflection();
    world.model.script([
        call("update_plan", json!({"steps": [{"text": "Reproduce the case of Initech"}]})),
        mend(),
        say("Widen lines for Initech\n\nInitech has long ones."),
    ]);
    evolve(&world, &[&["--pr"], flags].concat()).ends("verified");
    format!("{}\n{}", world.github.only_pull(), world.github.repo.git(&["log", "--all", "--patch", "--decorate"]))
}

#[test]
fn nothing_of_a_strangers_reflection_is_published() {
    assert_omits(&published(&[]).to_lowercase(), &["initech"]);
}

#[test]
fn with_consent_its_cause_and_the_models_words_are() {
    assert_mentions(&published(&["--allow-quotes"]), &["Initech's lines are cut", "Initech has long ones"]);
}

#[test]
fn a_child_that_copies_from_it_needs_consent_too() {
    let copying = || {
        let world = toy_with_a_strangers_reflection();
        world.model.script([mend(), write("src/example.txt", RATES_TASK)]);
        world
    };
    assert_rejected(&copying(), &[], &["src/example.txt", "--allow-quotes"]);
    evolve(&copying(), &["--allow-quotes"]).ends("verified");
}
