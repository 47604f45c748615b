//! `agent evolve --lessons`, in a repository that is not the agent's and whose tests are red.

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
