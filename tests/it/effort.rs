//! `--effort`. How each provider spells it is in the model's own tests.

use serde_json::{Value, json};

use crate::kit::*;

fn efforts(world: &World) -> Value {
    world.model.steps().iter().map(|step| step["reasoning_effort"].clone()).collect()
}

#[test]
fn it_comes_from_a_flag_a_variable_or_the_users_settings_and_lasts_through_a_resume() {
    let mut world = World::shop_with(&[("agent.toml", "effort = 'max'\n")]);
    let pause = |world: &World, flags: &[&str]| {
        world.model.script([fix()]);
        world.task_without_yes(flags).ends("waiting");
    };
    pause(&world, &[]);
    world.configure("effort = 'low'\n");
    pause(&world, &[]);
    world.set_env("AGENT_EFFORT", "Medium");
    pause(&world, &[]);
    pause(&world, &["--effort", "high"]);
    world.resume(&["--approve"]).ends("verified");
    assert_eq!(efforts(&world), json!([null, "low", "medium", "high", "high"]));
}

#[test]
fn attempts_start_low_and_rise_to_it() {
    for (most, expected) in [("xhigh", json!(["low", "medium", "xhigh"])), ("minimal", json!(["minimal"; 3].to_vec()))]
    {
        let world = World::shop();
        world.model.script([read(CALCULATOR), read(CALCULATOR), read(CALCULATOR)]);
        world.task(&["--effort", most, "--attempts", "3", "--max-steps", "1"]).ends("failed");
        assert_eq!(efforts(&world), expected);
    }
}

#[test]
fn one_that_is_refused_is_dropped_with_a_warning() {
    let world = World::shop();
    world.model.script([http_error(400, "unknown parameter reasoning_effort"), fix()]);
    assert_mentions(&world.task(&["--effort", "ultra"]).ends("verified").stderr, &["without the effort `ultra`"]);
    assert_eq!(efforts(&world), json!(["ultra", null, null]));
}

#[test]
fn one_that_is_too_high_gives_way_to_the_highest_that_is_offered() {
    let world = World::shop();
    world.model.script([http_error(400, "reasoning_effort must be one of low, medium, high"), fix()]);
    world.task(&["--effort", "max"]).ends("verified");
    assert_eq!(efforts(&world), json!(["max", "high", "high"]));
}

#[test]
fn a_slip_is_refused() {
    let mut world = World::shop();
    world.task(&["--effort", "hihg"]).is_refused(&["did you mean high"]);
    world.set_env("AGENT_EFFORT", "very high");
    world.task(&[]).is_refused(&["AGENT_EFFORT", "one word"]);
}
