//! A model that cannot go on honestly says so, and the answer reaches it.

use serde_json::json;

use crate::kit::*;

const QUESTION: &str = "The report says a tenth and the leaflet a fifth. Which is right?";
const ANSWER: &str = "The leaflet is last year's.";

#[test]
fn unattended_the_run_is_blocked_until_it_is_answered() {
    let world = World::shop();
    world.model.script([together([fix(), ask(QUESTION), write("NOTES.md", "A tenth.\n")])]);
    let blocked = world.task(&["--pr"]).ends("blocked").exits(7);
    assert_eq!(json!([blocked.json()["question"], blocked.json()["reflection"]]), json!([QUESTION, null]));
    assert_mentions(&blocked.stderr, &[QUESTION, "--answer"]);
    assert!(world.files_under("agent/reflections").is_empty());
    world.github.assert_nothing_published();

    world.agent(&["runs", "clean"]).exits(0);
    assert_eq!(world.resume(&[]).ends("blocked").field("question"), QUESTION);
    world.resume(&["--answer", " "]).is_refused(&["empty"]);
    assert_eq!(world.model.requests().len(), 1);

    let run = world.resume(&["--answer", ANSWER]).ends("verified");
    assert_mentions(&world.model.told(0), &[ANSWER]);
    assert_eq!(world.changed(&run), ["NOTES.md", CALCULATOR]);
    assert_eq!((world.github.pulls().len(), &run.json()["question"]), (1, &json!(null)));
    world.resume(&["--answer", ANSWER]).is_refused(&["no question"]);
}

#[test]
fn a_terminal_asks_even_with_yes_and_enter_leaves_it_for_later() {
    let world = World::shop();
    world.model.script([ask("Which \u{1b}[2Jrate?"), ask("Which sale?"), fix()]);
    let mut terminal = world.start_at_terminal(&["task", TASK, "--test", TEST, "--yes"]);
    terminal.wait_for("Your answer").send("A tenth\n").wait_for("│ Which sale?").wait_for("Your answer");
    assert_omits(&terminal.send("\n").finish().exits(7).stdout, &["\u{1b}[2J"]);
    assert_mentions(&world.model.told(0), &["A tenth"]);

    world.start_at_terminal(&["resume"]).wait_for("Your answer").send("Diwali\n").finish().exits(0);
    assert_mentions(&world.model.told(1), &["Diwali"]);
}

#[test]
fn a_question_with_no_words_is_refused_to_the_model() {
    let world = World::shop();
    world.model.script([ask(" "), call("ask_user", json!({})), fix()]);
    world.task(&[]).ends("verified");
    assert_mentions(&world.model.told(0), &["empty"]);
    assert_mentions(&world.model.told(1), &["question"]);
}

#[test]
fn a_later_attempt_and_the_cross_check_know_the_answer_and_only_the_former_may_ask() {
    let world = World::shop();
    world.model.script([
        ask(QUESTION),
        read(CALCULATOR),
        fix(),
        say("Raise the rate"),
        ask("And now?"),
        say("No test"),
    ]);
    world.task(&["--attempts", "2", "--max-steps", "2", "--cross-check"]).ends("blocked");
    world.resume(&["--answer", ANSWER]).ends("verified");

    let steps = world.model.steps();
    for fresh in [&steps[2], &steps[4]] {
        assert_eq!(fresh["messages"].as_array().unwrap().len(), 2);
        assert_mentions(&fresh["messages"].to_string(), &[QUESTION, ANSWER]);
    }
    assert_omits(&steps[4]["tools"].to_string(), &["ask_user"]);
    assert_mentions(&steps[5]["messages"].to_string(), &["nobody to ask"]);
}

#[test]
fn in_a_chat_with_no_terminal_the_next_line_answers() {
    let world = World::shop();
    world.model.script([ask(QUESTION), say("Then it is a tenth.")]);
    let run = world.start(&["chat", "--test", TEST]).send(&format!("{TASK}\n{ANSWER}\n")).finish().exits(0);
    assert_mentions(&run.output(), &[QUESTION]);
    assert_mentions(&world.model.told(0), &[ANSWER]);
}
