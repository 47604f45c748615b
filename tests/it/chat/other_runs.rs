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
