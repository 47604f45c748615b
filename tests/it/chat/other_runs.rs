//! A chat about a run that began otherwise, and a chat that is published without one.

use super::{chat, users_file};
use crate::kit::*;
use crate::workers::{MEND, employ};

fn open(world: &World, run: &Run, lines: &str) -> Run {
    world.start(&["chat", &run.field("run"), "--json"]).send(lines).finish().exits(0)
}

#[test]
fn a_task_that_is_only_looked_at_and_applied_stays_what_it_was() {
    let world = World::shop();
    world.model.script([fix()]);
    let task = world.task(&[]).ends("verified");
    assert_eq!(open(&world, &task, "/diff\n/apply\n").json(), task.json());
    assert_eq!(users_file(&world, CALCULATOR), fixed_calculator());
    assert_eq!(world.resume(&[]).ends("verified").field("commit"), task.field("commit"));
}

#[test]
fn a_failed_task_is_talked_to_its_end() {
    let world = World::shop();
    world.model.script([set_rate("0.05", "0.07"), set_rate("0.07", "0.10"), say("Give a tenth off")]);
    let task = world.task(&["--max-steps", "1"]).ends("failed");
    let run = world.start(&["chat", &task.field("run"), "--max-steps", "5", "--json"]).send("Ten\n/commit\n").finish();
    assert_eq!(world.committed(&run.ends("verified"), CALCULATOR), fixed_calculator());
    assert_mentions(&world.model.told(0), &["now at the terminal", "Ten"]);
}

#[test]
#[ignore = "takes long"]
fn a_model_takes_over_from_a_worker_and_from_a_diff() {
    for is_a_diff in [false, true] {
        let world = World::shop();
        let first = if is_a_diff {
            world.put(CALCULATOR, fixed_calculator());
            let diff = world.put_outside("fix.diff", world.repo.git(&["diff"]));
            world.repo.git(&["checkout", "--", "."]);
            world.agent(&["apply", &diff, "--test", TEST, "--yes", "--json"])
        } else {
            employ(&world, MEND);
            world.task(&[])
        };
        let first = first.ends("verified");
        world.model.script([write("NEWS.md", "Ten.\n"), say("Tell the news")]);
        let second = open(&world, &first, "Add news\n/commit\n").ends("verified");
        assert_mentions(&world.model.briefing(), &["in a conversation", "already holds work", "Add news"]);
        let log = world.repo.git(&["log", "-1", "--format=%P %s", &first.field("branch")]);
        assert_eq!(log.trim(), format!("{} Tell the news", first.field("commit")));
        assert_eq!(second.field("branch"), first.field("branch"));
    }
}

#[test]
fn resume_with_pr_proves_and_publishes_a_chat_and_refuses_one_that_fails() {
    let world = World::shop();
    world.model.script([set_rate("0.05", "0.07"), say("Try seven"), set_rate("0.07", "0.10"), say("Give a tenth off")]);
    assert_matches(&chat(&world, &["Fix it"], &["--yes"]).stderr, r"agent resume \S+ --pr");
    world.resume(&["--pr"]).ends("failed");
    world.github.assert_nothing_published();
    let run = world.resume(&["--pr", "--message", "Ten"]).ends("verified");
    assert_eq!(world.github.only_pull()["title"], "Give a tenth off");
    assert_eq!(world.committed(&run, CALCULATOR), fixed_calculator());
    assert_eq!(world.model.requests().len(), 4);
}

#[test]
fn a_question_after_the_commit_leaves_the_chat_verified() {
    let world = World::shop();
    world.model.script([fix(), say("Raise the rate"), say("Because of Diwali.")]);
    chat(&world, &["Fix it", "/commit", "Why?"], &["--yes", "--json"]).ends("verified");
}

#[test]
fn work_that_follows_an_answer_is_not_hidden_behind_the_ending_before_it() {
    let world = World::shop();
    world.model.script([ask("Which rate?"), fix(), say("Raise the rate")]);
    chat(&world, &["Fix it"], &["--yes"]);
    assert_eq!(chat(&world, &["Ten"], &["--json"]).field("status"), "waiting");
}

#[test]
fn commit_publishes_nothing_for_a_flag_of_a_task_or_of_a_try_that_failed() {
    let world = World::shop();
    world.model.script([say("Raise it."), set_rate("0.05", "0.07"), say("Try seven"), set_rate("0.07", "0.10")]);
    let planned = world.task(&["--plan", "--pr"]).ends("planned");
    open(&world, &planned, "Go\n");
    world.resume(&["--pr"]).ends("failed");
    open(&world, &planned, "Ten\n/commit\n").ends("verified");
    world.github.assert_nothing_published();

    let planned = world.task(&["--plan", "--pr"]).ends("planned");
    world.model.script([fix()]);
    open(&world, &planned, "Go\n/commit\n").ends("verified");
    world.github.assert_nothing_published();
}

#[test]
fn a_command_that_opens_a_chat_is_not_its_task() {
    let world = World::shop();
    world.model.script([fix(), say("Done.")]);
    let run = chat(&world, &["!echo private-host", "Fix the rate", "/pr"], &["--yes", "--json"]);
    assert_eq!(run.field("branch"), "agent/fix-rate");
    assert_omits(&world.github.only_pull().to_string(), &["private-host"]);
}

#[test]
fn tests_that_a_worker_froze_stay_frozen_for_the_model() {
    let world = World::shop();
    let module =
        world.put_outside("module", test_module(&[("rate", "self.assertEqual(shop.DIWALI_DISCOUNT_RATE, 0.1)")]));
    employ(&world, &format!("case $start in 1) cp {module} test_more.py;; *) {MEND};; esac"));
    let task = world.task(&["--tdd"]).ends("verified");
    world.model.script([edit("test_more.py", "0.1)", "shop.DIWALI_DISCOUNT_RATE)")]);
    open(&world, &task, "Loosen it\n");
    assert_mentions(&world.model.told(0), &["frozen"]);
}

#[test]
fn a_flag_that_the_chat_itself_is_given_outlasts_its_first_message() {
    let world = World::shop();
    world.model.script([set_rate("0.05", "0.07"), set_rate("0.07", "0.10"), say("Give a tenth off")]);
    let task = world.task(&["--max-steps", "1"]).ends("failed");
    let mut running = world.start(&["chat", &task.field("run"), "--max-steps", "5", "--pr", "--json"]);
    let run = running.send("Ten\n/commit\n").finish().ends("verified");
    assert_eq!(world.github.only_pull()["head"]["ref"], run.field("branch"));
}
