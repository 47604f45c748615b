//! `agent resume --message`: a plan, a stuck run and a finished one all hear more.

use serde_json::json;

use crate::kit::*;
use crate::workers::{MEND, employ};

fn news() -> [Reply; 2] {
    [write("NEWS.md", "Diwali is 10%.\n"), say("<commit>Tell the news</commit>")]
}

fn finished(world: &World, flags: &[&str]) -> Run {
    world.model.script([fix(), say("<commit>Give a tenth off</commit>")]);
    world.task(flags).ends("verified")
}

fn subjects(repo_log: String) -> Vec<String> {
    repo_log.lines().map(Into::into).collect()
}

#[test]
fn a_plan_is_revised_and_stays_a_plan() {
    let world = World::shop();
    let plan = call("update_plan", json!({"steps": ["Raise the rate", "Rename the module"]}));
    world.model.script([plan, say("Two steps."), fix(), say("Only raise the rate."), fix()]);
    world.task(&["--plan"]).ends("planned");
    let revised = world.resume(&["--message", "Drop step 2."]).ends("planned");
    assert_eq!(revised.field("summary"), "Only raise the rate.");
    assert_mentions(&world.model.told(2), &["only plans"]);
    world.resume(&[]).ends("verified");
}

#[test]
fn a_hint_gives_a_run_that_is_stuck_or_out_of_steps_a_fresh_start() {
    for (flags, reads, reason) in [(&["--max-steps", "2"][..], 2, "step_limit"), (&[], 6, "stuck")] {
        let world = World::shop();
        world.model.script((0..reads).map(|_| read("README.md")).chain([fix()]));
        assert_eq!(world.task(flags).ends("failed").json()["reasons"], json!([reason]));
        world.resume(&["--message", "It is in the calculator."]).ends("verified");
        assert_mentions(&world.model.told(reads - 1), &["It is in the calculator."]);
    }
}

#[test]
fn a_finished_run_gains_commits_on_its_branch_and_pull_request() {
    let world = World::shop();
    let first = finished(&world, &["--pr", "--title", "Mend Diwali", "--branch", "fix/diwali"]);
    // The first try breaks a test, and goes back to the model as it would before any commit.
    world.model.script([set_rate("0.10", "0.11"), say("Try more"), set_rate("0.11", "0.10")].into_iter().chain(news()));
    let second = world.resume(&["--message", "Add news."]).ends("verified");
    assert_mentions(&world.model.told(1), &["Add news.", "one more commit"]);
    world.model.script([write("NEWS.md", "Ten.\n"), say("Done.")]);
    let third = world.resume(&["--message", "Shorter."]).ends("verified");

    let log = world.github.repo.git(&["log", "--format=%s", "fix/diwali"]);
    assert_eq!(subjects(log), ["Update NEWS.md", "Tell the news", "Mend Diwali", "Open the shop"]);
    assert_eq!(world.repo.sha("fix/diwali"), third.field("commit"));
    assert_eq!(second.json()["pr"], first.json()["pr"]);
    assert_mentions(
        world.github.only_pull()["body"].as_str().unwrap(),
        &["Tell the news", &third.field("commit")[..12]],
    );
    assert_eq!(world.resume(&[]).ends("verified").field("commit"), third.field("commit"));
}

#[test]
fn a_message_that_changes_nothing_or_fails_leaves_the_branch_as_it_was() {
    let world = World::shop();
    let first = finished(&world, &[]);
    world.model.script([say("It is ten already.")]);
    assert_mentions(&world.resume(&["--message", "Make it ten."]).ends("no_change").field("summary"), &["ten already"]);
    world.model.script([set_rate("0.10", "0.11")]);
    let failed = world.resume(&["--message", "Make it eleven.", "--max-steps", "1"]).ends("failed");
    assert_eq!(failed.json()["commit"], json!(null));
    assert_eq!(world.repo.sha(&first.field("branch")), first.field("commit"));
}

#[test]
fn a_branch_that_is_checked_out_is_never_moved() {
    for flags in [&["--pr"][..], &[]] {
        let world = World::shop();
        let first = finished(&world, flags);
        let branch = first.field("branch");
        world.repo.git(&["switch", "--quiet", &branch]);
        world.model.script(news());
        let second = world.resume(&["--message", "Add news."]).ends("verified");
        assert_eq!(
            (world.repo.sha("HEAD"), world.repo.git(&["status", "--porcelain"])),
            (first.field("commit"), String::new())
        );
        let holder = if flags.is_empty() { &world.repo } else { &world.github.repo };
        assert_eq!(holder.sha(&second.field("branch")), second.field("commit"));
        assert_eq!(second.field("branch") == branch, !flags.is_empty());
    }
}

#[test]
fn no_token_is_spent_on_a_commit_that_could_not_be_added() {
    let world = World::shop();
    let first = finished(&world, &["--pr"]);
    world.resume(&["--message", " "]).is_refused(&["empty"]);
    world.colleague(&first.field("branch"), &[("NEWS.md", "Theirs.\n")])();
    world.resume(&["--message", "Add news."]).is_refused(&["someone has changed", "--base"]);
    world.github.edit_pull("state", "closed");
    world.resume(&["--message", "Add news."]).is_refused(&["merged or closed"]);
    assert_eq!(world.model.requests().len(), 2);
}

#[test]
fn a_pull_request_that_opens_with_several_commits_names_them_all() {
    let world = World::shop();
    finished(&world, &[]);
    world.model.script(news());
    world.resume(&["--message", "Add news."]).ends("verified");
    world.resume(&["--pr"]).ends("verified");
    let pull = world.github.only_pull();
    assert_eq!(pull["title"], "Give a tenth off");
    assert_mentions(pull["body"].as_str().unwrap(), &["Tell the news"]);
}

#[test]
fn it_replaces_a_diff_that_waits_unless_that_is_decided_too_and_answers_a_question() {
    let world = World::shop();
    world.model.script([set_rate("0.05", "0.07"), fix(), ask("Any news?")]);
    world.task_without_yes(&[]).ends("waiting");
    world.resume(&["--message", "Ten, not seven."]).ends("waiting");
    assert_matches(&world.model.told(0), "(?s)Not done.*Ten, not seven");
    world.resume(&["--approve", "--message", "Then ask me."]).ends("blocked");
    assert_matches(&world.model.told(1), "(?s)Edited.*Then ask me");
    world.resume(&["--message", "None."]).ends("verified");
    assert_mentions(&world.model.told(2), &["The user answers: None."]);
}

#[test]
fn it_outlasts_a_rewind_to_the_start_and_a_new_attempt() {
    let world = World::shop();
    world.model.script([read("README.md"), read("README.md"), read(CALCULATOR), fix()]);
    world.task(&["--max-steps", "1"]).ends("failed");
    world
        .resume(&["--from", "0", "--message", "Look at the rate.", "--max-steps", "2", "--attempts", "2"])
        .ends("verified");
    for step in [1, 3] {
        assert_eq!(world.model.steps()[step].to_string().matches("Look at the rate.").count(), 1, "step {step}");
    }
}

#[test]
fn a_worker_hears_it_at_every_later_start() {
    let world = World::shop().without_model();
    employ(&world, &format!("case $start in 1) {MEND};; 2) echo 'def (' > news.py;; 3) echo Ten > NEWS.md;; esac"));
    let first = world.task(&[]).ends("verified");
    let second = world.resume(&["--message", "Add news."]).ends("verified");
    assert_mentions(&std::fs::read_to_string(world.path("told3")).unwrap(), &["Add news."]);
    assert_eq!(world.repo.sha(&format!("{}^", second.field("commit"))), first.field("commit"));
}

#[test]
fn a_dispute_outlasts_a_message() {
    let world = World::shop();
    let blind = test_module(&[("rate", "self.assertEqual(shop.DIWALI_DISCOUNT_RATE, 0.2)")]);
    world.model.script([fix(), say("Give a tenth off"), write("test_blind.py", &blind), say("Written.")]);
    assert_eq!(world.task(&["--cross-check", "--pr"]).ends("needs_review").json()["reasons"], json!(["disputed"]));
    world.model.script(news());
    assert_eq!(world.resume(&["--message", "Add news."]).ends("needs_review").json()["reasons"], json!(["disputed"]));
    assert_eq!(world.github.only_pull()["draft"], true);
}

#[test]
fn it_is_refused_while_the_time_is_used_up() {
    let world = World::shop();
    world.model.script([shell("sleep 600")]);
    world.task(&["--max-time", "2"]).ends("failed");
    world.resume(&["--message", "No nap."]).is_refused(&["--max-time"]);
}
