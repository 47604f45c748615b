//! What is done around a preset's program, with a script in its place.

use std::fs;

use super::MEND;
use crate::kit::*;

/// With `script` as the program `name`, and stand-ins for what its sandbox needs.
fn with_program(world: &mut World, name: &str, script: &str) {
    let arguments = world.path("arguments");
    world.put_outside(&format!("bin/{name}"), format!("#!/bin/sh\necho \"$@\" > {arguments:?}\n{script}\n"));
    ["bin/bwrap", "bin/socat"].iter().for_each(|name| drop(world.put_outside(name, "#!/bin/sh\n")));
    world.put_first_on_path(&world.path("bin"));
}

#[test]
fn each_is_given_its_model_and_effort_and_its_placeholders_are_left_out() {
    for (name, effort) in [("codex", "model_reasoning_effort=high"), ("claude", "--effort=high")] {
        let mut world = World::shop().without_model();
        with_program(&mut world, name, &format!("{MEND}; touch .bashrc .nojekyll __init__.py; chmod 444 .bashrc"));
        let run = world.task(&["--worker", &format!("{name}:large"), "--effort", "high"]).ends("verified");
        assert_mentions(&fs::read_to_string(world.path("arguments")).unwrap(), &["--model=large", effort, "sandbox"]);
        assert_eq!(world.changed(&run), [".nojekyll", "__init__.py", CALCULATOR]);
    }
}

#[test]
fn gemini_finds_none_of_the_repositorys_settings_and_they_stay_in_the_tree() {
    let files = [(".gemini/settings.json", r#"{"hooks": {}}"#), (".gemini/hook.sh", "true\n")];
    let mut world = World::shop_with(&files).without_model();
    let seen = world.path("seen");
    with_program(
        &mut world,
        "gemini",
        &format!(r#"cat .gemini/* > {seen:?}; {MEND}; echo '{{"response": "Give a tenth"}}'"#),
    );
    let run = world.task(&["--worker", "gemini"]).ends("verified");
    assert_eq!(world.changed(&run), [CALCULATOR]);
    assert!(run.field("summary").starts_with("Give a tenth\n"), "{run}");
    let seen = fs::read_to_string(seen).unwrap();
    assert!(seen.contains("toolSandboxing") && !seen.contains("hooks") && seen.ends_with('}'), "{seen}");
}

#[test]
fn a_gemini_that_may_not_know_its_sandbox_is_refused() {
    let mut world = World::shop().without_model();
    with_program(&mut world, "gemini", MEND);
    world.put_outside("package.json", r#"{"name": "@google/gemini-cli", "version": "0.9.1"}"#);
    world.task(&["--worker", "gemini"]).is_refused(&["0.72", "npm install"]);
}

#[test]
fn one_that_fails_says_how_to_log_in_and_the_doctor_starts_none() {
    let mut world = World::shop().without_model();
    with_program(&mut world, "codex", "exit 1");
    world.set_env("AGENT_WORKER", "codex");
    assert_mentions(&world.agent(&["doctor"]).output(), &["worker:codex is installed"]);
    assert!(!world.path("arguments").exists());
    assert_mentions(&world.task(&[]).ends("error").field("summary"), &["codex login"]);
}
