//! From reflections to a pull request, and what the archive remembers.

use rustix::process::Signal;
use serde_json::json;

use super::toy::*;
use crate::kit::*;

#[test]
fn an_accepted_child_becomes_a_pull_request_that_anyone_can_judge_again() {
    let world = troubled_toy();
    let parent = world.repo.sha("trunk");
    world.model.script([
        mend(),
        say("<commit>Widen the lines</commit>\n<pull_request>Eight columns hid the failure.</pull_request>"),
    ]);
    let run = evolve(&world, &["--pr"]).ends("verified");

    assert_mentions(&world.model.briefing(), &["Story of first", "regression test"]);
    assert_eq!(world.changed(&run), ["src/limits.py", "tests/test_width.py"]);
    assert_eq!([world.repo.sha("trunk"), world.github.repo.sha("trunk")], [&*parent; 2], "it never merges");
    let (pull, attempt, child) = (world.github.only_pull(), attempt(&run), run.field("commit"));
    assert_eq!(world.github.repo.sha(&run.field("branch")), child);
    assert_eq!((&pull["title"], &pull["draft"]), (&json!("Widen the lines"), &json!(false)));
    let (body, id) = (pull["body"].as_str().unwrap(), attempt["reflections"][0].as_str().unwrap());
    assert_mentions(body, &[id, CAUSE, "Eight columns", "| Parent | Child |", &format!("--judge {child:.12}")]);
    assert_omits(body, &["Widen the lines"]);
    assert_matches(body, r"test_width.*\| fails \| passes \|");

    let archive = world.agent(&["evolve", "--archive", "--json"]).exits(0).json();
    assert_eq!(archive["attempts"], json!([attempt]));
    assert_eq!(
        [&attempt["parent"], &attempt["child"], &attempt["pr"]],
        [&json!(parent), &json!(child), &pull["html_url"]]
    );

    let again = world.without_model().agent(&["evolve", "--json", "--judge", &child, "--base", &parent]);
    assert_eq!(row(&again.ends("verified"), "New test"), ["fails", "passes"]);
}

#[test]
fn faults_of_the_task_or_the_repository_teach_nothing() {
    let world = toy();
    assert_mentions(&world.agent(&["evolve"]).exits(5).stdout, &["nothing to learn"]);
    reflect(&world, "vague", "task", "the request contradicts itself");
    reflect(&world, "broken", "repository", "its tests need a database");
    evolve(&world, &[]).ends("no_change");
    assert!(world.model.requests().is_empty());
}

#[test]
fn a_diagnosis_that_only_repeats_its_form_blames_nobody() {
    let world = toy();
    reflect(&world, "echo", "one of task, repository, model", "the kind of fault in ten words\nA call was repeated");
    assert_eq!(attempt(&evolve(&world, &[]).ends("failed"))["cause"], "A call was repeated");
}

#[test]
fn the_repository_is_the_current_one_or_named_by_a_flag_or_a_setting() {
    let mut world = toy();
    let (other, own) = (other_repository(&world), world.repo.path.display().to_string());
    let from_elsewhere = |world: &World, flags: &[&str]| {
        Running::start(world.command(AGENT).args(["evolve", "--json"]).args(flags).current_dir(&other)).finish()
    };
    from_elsewhere(&world, &[]).is_refused(&["own repository", "-C", "evolve.repository", "--lessons"]);
    from_elsewhere(&world, &["-C", &own]).ends("no_change");

    world.configure(&format!("[evolve]\nrepository = {own:?}\n"));
    reflect(&world, "first", "agent", CAUSE);
    let run = from_elsewhere(&world, &["--yes"]).ends("failed");
    assert_eq!(attempt(&run)["parent"], world.repo.sha("trunk"));

    world.set_env("AGENT_SANDBOX", "none");
    from_elsewhere(&world, &[]).is_refused(&["sandbox"]);
}

#[test]
fn a_wrong_suite_is_refused_before_the_model_is_asked() {
    let world = troubled_toy();
    evolve(&world, &["--suite", "nowhere"]).is_refused(&["suite", "nowhere"]);
    assert!(world.model.requests().is_empty());
}

#[test]
fn the_commonest_cause_comes_first_and_none_is_tried_twice() {
    let world = toy_with(&[("reflections/kept.md", &reflection("kept", "", "agent", "a long line was cut early"))]);
    reflect(&world, "same", "agent", CAUSE);
    reflect(&world, "rare", "agent", "search skips nested folders");
    ["a", "b", "c"].iter().for_each(|name| reflect(&world, name, "task", "the request contradicts itself"));

    let first = evolve(&world, &[]).ends("failed");
    assert_eq!(attempt(&first)["reflections"].as_array().unwrap().len(), 2);
    assert_mentions(&world.model.briefing(), &["Story of kept", "Story of same"]);
    assert_omits(&world.model.briefing(), &["Story of rare", "contradicts itself"]);

    reflect(&world, "again", "agent", "cuts long lines too early");
    let rest = evolve(&world, &["--cycles", "3"]).ends("failed").json();
    assert_eq!(rest["attempts"].as_array().unwrap().len(), 1);
    assert_eq!(rest["attempts"][0]["cause"], "search skips nested folders");
    evolve(&world, &[]).ends("no_change");
}

#[test]
fn a_cycle_waits_for_approval_and_only_the_judge_gives_it_a_branch() {
    let world = troubled_toy();
    world.model.script([mend()]);
    let waiting = world.agent(&["evolve", "--json"]).ends("waiting");
    assert_eq!(attempt(&waiting)["verdict"], "pending");

    world.resume(&["--yes", "--pr"]).exits(0);
    assert_eq!(world.repo.branches(), ["trunk"]);
    world.github.assert_nothing_published();

    let run = world.agent(&["evolve", "--json"]).ends("verified");
    assert_eq!(attempt(&run)["id"], attempt(&waiting)["id"]);
    assert_eq!(world.repo.sha(&run.field("branch")), run.field("commit"));
}

#[test]
fn a_run_that_an_older_release_left_for_the_judge_gets_no_branch_from_resume() {
    let world = troubled_toy();
    world.model.script([mend()]);
    let journal = world.journal(&world.agent(&["evolve", "--json"]).ends("waiting"));
    let added_since = regex::Regex::new(r#""subject":(null|"[^"]*"),"hold":"[^"]*","holes":\[\],"#).unwrap();
    let text = std::fs::read_to_string(&journal).unwrap();
    assert!(added_since.is_match(&text));
    std::fs::write(&journal, &*added_since.replace_all(&text, "")).unwrap();

    assert_mentions(&world.resume(&["--yes"]).exits(0).field("summary"), &["agent evolve"]);
    assert_eq!(world.repo.branches(), ["trunk"]);
}

#[test]
fn an_outage_of_the_model_or_of_github_does_not_use_up_a_cause() {
    let world = troubled_toy();
    world.model.script([http_error(401, "invalid_api_key"), mend()]);
    evolve(&world, &["--pr"]).exits(6);
    world.github.deny_pushes();
    world.github.deny_forks();
    let refused = evolve(&world, &["--pr"]);
    assert_ne!(refused.json()["status"], "verified");
    let archive = world.agent(&["evolve", "--archive", "--json"]).json();
    assert_eq!(archive["attempts"].as_array().unwrap().len(), 1);
    assert_eq!(archive["attempts"][0]["verdict"], "pending");
}

#[test]
fn an_attempt_that_stays_pending_lets_other_causes_go_first() {
    let world = troubled_toy();
    let outage = || {
        world.model.script([http_error(401, "invalid_api_key")]);
        attempt(&evolve(&world, &[]).exits(6))["cause"].clone()
    };
    assert_eq!(outage(), CAUSE);
    reflect(&world, "other", "agent", "search skips nested folders");
    assert_eq!([(); 4].map(|()| outage()), [CAUSE, CAUSE, CAUSE, "search skips nested folders"]);
}

#[test]
fn watching_starts_a_cycle_when_a_reflection_arrives() {
    let world = toy();
    world.model.script([mend()]);
    let mut watching = Running::start(world.command("sh").args(["-c", "exec \"$0\" evolve --watch --yes 2>&1", AGENT]));
    watching.wait_for("Waiting for a reflection");
    reflect(&world, "first", "agent", CAUSE);
    watching.wait_for(": accepted").wait_for("Waiting for a reflection").signal(Signal::INT);
    watching.finish().exits(130);
    assert_eq!(world.repo.branches().len(), 2);
}

#[test]
fn a_version_1_archive_is_listed_and_obeyed_and_a_newer_one_is_refused() {
    let (world, stored) = (troubled_toy(), include_str!("../../fixtures/attempt-v1.json"));
    world.put_outside("agent/evolve/old.json", stored);
    let listed = world.agent(&["evolve", "--archive", "--json"]).exits(0).json();
    for (name, value) in serde_json::from_str::<serde_json::Value>(stored).unwrap().as_object().unwrap() {
        assert_eq!(listed["attempts"][0].get(name), Some(value), "{name}");
    }
    assert_mentions(&world.agent(&["evolve", "--archive"]).stdout, &["accepted", CAUSE, "agent/widen"]);
    evolve(&world, &[]).ends("no_change");

    world.put_outside("agent/evolve/old.json", stored.replace("\"version\": 1", "\"version\": 2"));
    evolve(&world, &[]).is_refused(&["old.json", "newer"]);
}

#[test]
fn a_proposer_that_reaches_its_own_limit_does_not_use_up_the_cause() {
    let world = troubled_toy();
    world.model.script([read("src/limits.py")]);
    let stopped = evolve(&world, &["--max-steps=1", "--cycles=3"]).ends("failed").json();
    assert_eq!(
        (stopped["attempts"].as_array().unwrap().len(), &stopped["attempts"][0]["verdict"]),
        (1, &json!("unfinished"))
    );

    reflect(&world, "other", "model", "search skips nested folders");
    assert_eq!(attempt(&evolve(&world, &[]).ends("failed"))["cause"], "search skips nested folders");
    world.model.script([mend()]);
    assert_eq!(attempt(&evolve(&world, &[]).ends("verified"))["cause"], CAUSE);
}
