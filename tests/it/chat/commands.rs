//! `!command`, `/model` and `/effort`, and what a command shows.

use super::chat;
use crate::kit::*;

#[test]
fn a_command_shows_its_exit_code_and_the_end_of_its_output() {
    let world = World::shop();
    world.model.script([shell("seq 1001 1020; exit 3"), say("It failed.")]);
    let run = chat(&world, &["Try it"], &["--yes"]);
    assert_matches(&run.stderr, r"15 earlier lines\n +1016\n(.*\n){3} +1020\n +exit 3\n");
    assert_mentions(&world.model.briefing(), &["in a conversation"]);
    assert_omits(&world.model.briefing(), &["You work alone"]);
}

#[test]
fn the_users_own_command_needs_no_approval_and_meets_the_gate() {
    let world = World::shop();
    world.model.script([say("I saw it."), shell("touch asked"), say("Very well.")]);
    let broken = format!("!echo 'def (' > {CALCULATOR}");
    let lines =
        ["!seq 1001 1020; echo mine > notes.txt", &broken, "Did you see?", "Touch it", "/diff", "/undo", "/diff"];
    let run = chat(&world, &lines, &[]);
    assert_mentions(
        &run.stdout,
        &["1001", "[exit 0]", "syntax error", "not approved", "+mine", "Nothing has been changed"],
    );
    assert_mentions(&world.model.briefing(), &["the user ran", "1020", "Did you see?"]);
    assert_eq!(world.repo.git(&["status", "--porcelain"]), "");
}

#[test]
fn the_model_and_the_effort_change_for_later_turns_and_later_chats() {
    let world = World::shop();
    let lines = [
        "/model compat:first",
        "One",
        "/model nowhere:x",
        "/effort hihg",
        "/model compat:second",
        "/effort low",
        "Two",
    ];
    let run = chat(&world, &lines, &[]);
    assert_mentions(&run.output(), &["nowhere", "did you mean high", "The model is compat:second"]);
    chat(&world, &["Three"], &[]);
    let sent: Vec<_> =
        world.model.steps().iter().map(|step| format!("{} {}", step["model"], step["reasoning_effort"])).collect();
    assert_eq!(sent, [r#""first" null"#, r#""second" "low""#, r#""second" "low""#]);
}

#[test]
fn a_command_with_words_that_it_does_not_take_does_nothing() {
    let world = World::shop();
    world.model.script([fix(), say("Raise the rate")]);
    let run = chat(&world, &["Fix it", "/apply only the test"], &["--yes"]);
    assert_mentions(&run.stdout, &["takes nothing after it"]);
    assert_eq!(world.repo.git(&["status", "--porcelain"]), "");
}
