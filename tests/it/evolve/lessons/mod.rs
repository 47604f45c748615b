//! `agent evolve --lessons`, in a repository that is not the agent's and whose tests are red.

mod measuring;
mod people;
mod stale;

use super::toy::{evolve, reflect, reflection};
use crate::kit::*;

const RULES: &str = "# Rules\n\nNever round prices.\n\n## Lessons\n\n- Rates live in the calculator.\n";

#[test]
fn only_this_repositorys_reflections_are_learnt_from() {
    let world = World::shop();
    world.put_outside("agent/reflections/a.md", reflection("stranger", &"a".repeat(40), "model", "it guessed"));
    evolve(&world, &["--lessons"]).ends("no_change");
    assert!(world.model.requests().is_empty());

    reflect(&world, "ours", "repository", "the tests are hard to find");
    world.model.script([write("AGENTS.md", "## Lessons\n\n- The tests are in test_suite.py.\n")]);
    let run = evolve(&world, &["--lessons", "--pr"]).ends("verified");
    assert_mentions(&world.model.briefing(), &["Story of ours"]);
    assert_omits(&world.model.briefing(), &["stranger"]);
    assert_eq!(world.changed(&run), ["AGENTS.md"]);
    assert_eq!(world.github.only_pull()["head"]["ref"], run.field("branch"));
}

#[test]
fn lessons_stay_short_new_and_in_their_place() {
    let world = World::shop_with(&[("AGENTS.md", RULES)]);
    reflect(&world, "ours", "model", "it guessed");
    let many: String = (0..200).map(|number| format!("- This is lesson {number}.\n")).collect();
    let merged = RULES.replace("in the calculator", "in the calculator, as fractions");
    let refused = [
        (fix(), "AGENTS.md alone"),
        (shell("echo more >> README.md"), "AGENTS.md alone"),
        (write("AGENTS.md", &format!("{RULES}{many}")), "3000 bytes"),
        (write("AGENTS.md", &format!("{RULES}* rates live in the Calculator\n")), "already"),
        (edit("AGENTS.md", "Never round prices.\n", ""), "only lessons may be removed"),
    ];
    let (replies, reasons): (Vec<_>, Vec<_>) = refused.into_iter().unzip();
    world.model.script(replies.into_iter().chain([write("AGENTS.md", &merged)]));
    let run = evolve(&world, &["--lessons"]).ends("verified");

    reasons.iter().enumerate().for_each(|(reply, why)| assert_mentions(&world.model.told(reply), &[why]));
    assert_eq!(world.changed(&run), ["AGENTS.md"]);
    assert_eq!(world.committed(&run, "AGENTS.md"), merged);
}

#[test]
fn lessons_wait_for_approval_like_any_change() {
    let world = World::shop();
    reflect(&world, "ours", "model", "it guessed");
    world.model.script([write("AGENTS.md", RULES)]);
    world.agent(&["evolve", "--lessons", "--json"]).ends("waiting");
    assert_eq!(world.committed(&world.resume(&["--approve"]).ends("verified"), "AGENTS.md"), RULES);
}

#[test]
fn a_linked_file_gains_lessons_and_keeps_the_rules_that_follow_them() {
    let rules = "## Lessons\n- Read first.\n# Security\nNever log cards.\n";
    let world = World::shop_with(&[("RULES.md", rules)]);
    std::os::unix::fs::symlink("RULES.md", world.repo.path.join("AGENTS.md")).unwrap();
    world.commit_and_push("Link the rules");
    reflect(&world, "ours", "model", "it guessed");
    world
        .model
        .script([edit("AGENTS.md", "Never log cards.\n", ""), edit("AGENTS.md", "first.", "first.\n- Never guess.")]);
    assert_eq!(world.changed(&evolve(&world, &["--lessons"]).ends("verified")), ["RULES.md"]);
    assert_mentions(&world.model.told(0), &["only lessons may be removed"]);
}

#[test]
fn the_commonest_cause_of_the_whole_history_comes_first_and_what_gave_no_lesson_is_not_paid_for_again() {
    let world = World::shop();
    let base = world.repo.sha("trunk");
    let causes = ["slow network", "wrong port", "huge logs", "stale lock", "odd locale", "full disk", "old compiler"];
    for (day, cause) in ["the tests are hard to find", "tests were hard to find"].iter().chain(&causes).enumerate() {
        let text = reflection(&format!("day{day}"), &base, "repository", cause);
        let dated = text.replacen("run =", &format!("created = \"2026-12-0{day}\"\nrun ="), 1);
        world.put_outside(&format!("agent/reflections/{day}.md"), dated);
    }
    evolve(&world, &["--lessons"]).ends("no_change");
    assert_mentions(&world.model.briefing(), &["[1] Seen 2 times, in the failed run day1, the failed run day0", "[8]"]);

    let asked = world.model.requests().len();
    assert_mentions(&evolve(&world, &["--lessons"]).ends("no_change").stderr, &["nothing to learn"]);
    assert_eq!(world.model.requests().len(), asked);
}

#[test]
fn a_success_teaches_only_if_it_wasted_steps_or_needed_a_person() {
    let world = World::shop();
    world.model.script([shell("python3 -m unittest"), fix(), say("Raise the rate")]);
    world.task(&[]).ends("verified");
    evolve(&world, &["--lessons"]).ends("no_change");
    assert_eq!(world.model.steps().len(), 3);

    let misses = [shell("make check"), shell("./run-tests"), edit(CALCULATOR, "not there", "x")];
    world.model.script(misses.into_iter().chain([ask("Which rate?"), fix(), say("Raise the rate")]));
    world.task(&[]).ends("blocked");
    world.resume(&["--answer", "Rates are in the README."]).ends("verified");
    evolve(&world, &["--lessons"]).ends("no_change");
    let shown = world.model.steps()[9].to_string();
    assert_mentions(&shown, &["3 wasted steps", "make check", "Which rate?", "Rates are in the README."]);
}

#[test]
fn what_version_1_remembered_is_obeyed() {
    let mut world = World::shop();
    let stored = include_str!("../../../fixtures/lessons-v1.json");
    let file = world.put_outside("memory/lessons.json", stored);
    world.set_env("AGENT_LESSONS_FOLDER", world.path("memory"));
    world.github.add_pull(BOT, "acme", "agent/fix", "<!-- agent:end of proof -->");
    world.github.review_pull(41, "maintainer", "", "Name the rate.");
    evolve(&world, &["--lessons"]).ends("no_change");
    assert!(world.model.requests().is_empty());

    std::fs::write(file, stored.replace("\"version\": 1", "\"version\": 2")).unwrap();
    evolve(&world, &["--lessons"]).is_refused(&["lessons.json", "newer"]);
}

#[test]
fn a_new_file_keeps_the_instructions_whose_place_it_takes_and_a_branch_is_paid_for_once() {
    let world = World::shop_with(&[("CLAUDE.md", "Never log cards.\n")]);
    reflect(&world, "ours", "model", "it guessed");
    world.model.script([write("AGENTS.md", RULES), write("AGENTS.md", &format!("@CLAUDE.md\n\n{RULES}"))]);
    evolve(&world, &["--lessons"]).ends("verified");
    assert_mentions(&world.model.told(0), &["must have the line `@CLAUDE.md`"]);
    evolve(&world, &["--lessons"]).ends("no_change");
    assert_eq!(world.model.steps().len(), 3);
}

#[test]
fn records_are_given_up_after_three_failed_runs() {
    let world = World::shop();
    reflect(&world, "ours", "model", "it guessed");
    world.model.go_on_with(|_, _| read(CALCULATOR));
    for status in ["failed", "failed", "failed", "no_change"] {
        evolve(&world, &["--lessons", "--max-steps=1"]).ends(status);
    }
}
